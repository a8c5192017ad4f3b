//! The process that stands between the console and a run's command. It outlives the console, and so can always
//! record how the command ended. Being the parent, it can also signal it with no fear of a reused process id.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use howdah_core::{Context, Result};
use howdah_runtime::task::JobState;
use rustix::process::{Pid, Signal, kill_process_group, setsid};

use super::directory::RunDir;

const TICK: Duration = Duration::from_millis(20);
/// How long a command may take to clean up after SIGTERM.
const GRACE: Duration = Duration::from_secs(20);

/// Runs the command of the run in `dir`, with this process's output as its own.
pub fn supervise(dir: PathBuf) -> Result {
    // Leaves the console's terminal, and with it Ctrl-C and the hang-up.
    setsid()?;
    let run = RunDir::open(dir)?;
    match execute(&run) {
        Ok(status) if status.success() => run.end(JobState::Succeeded, "The command succeeded."),
        Ok(_) if run.kill_requested() => run.end(JobState::Killed, "The command was killed."),
        Ok(status) => run.end(JobState::Failed, format!("The command ended with {status}.")),
        Err(error) => run.end(JobState::Failed, error),
    }
    Ok(())
}

fn execute(run: &RunDir) -> Result<ExitStatus> {
    let invocation = run.take_invocation()?;
    let mut child = invocation
        .command()?
        .env("HOWDAH_JOB_TAG", &run.id)
        .process_group(0)
        .spawn()
        .context(|| format!("cannot start {}", invocation.executable.display()))?;
    let mut asked: Option<Instant> = None;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let signal = match asked {
            None => run.kill_requested().then_some(Signal::TERM),
            Some(at) => (at.elapsed() > GRACE).then_some(Signal::KILL),
        };
        if let Some(signal) = signal {
            kill_process_group(Pid::from_child(&child), signal)?;
            asked.get_or_insert_with(Instant::now);
        }
        std::thread::sleep(TICK);
    }
}
