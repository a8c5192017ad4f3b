//! Jobs that outlive their client.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::process::{Command, ExitCode, Stdio};

use howdah_core::os::DeferredSignals;
use howdah_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::{JobHandle, Place, RunReporter, Style};
use crate::history::ReplayNotes;
use crate::local;
use crate::spec::{Framework, Rebuild, Step, StepSpec};
use crate::task::{JobId, MapTask, Submission};

/// The first argument of the process that runs such a job. The client's own arguments follow it.
pub const FLAG: &str = "--howdah-background";

/// A planned job, on its way to the process that will run it. It holds secrets, so it travels by pipe.
#[derive(Serialize, Deserialize)]
struct Handover {
    spec: StepSpec,
    tasks: Vec<MapTask>,
    notes: ReplayNotes,
}

/// Starts a job that goes on when this process ends.
pub(super) fn submit(submission: Submission) -> Result<JobId> {
    let spec = &submission.step.spec;
    if spec.framework != Framework::Local || spec.dry_run_dir.is_some() {
        return Ok(super::start(submission)?.id());
    }
    let id = hand_over(submission).context(|| "cannot start the job in the background")?;
    super::announce_local(id);
    Ok(id)
}

fn hand_over(Submission { step, tasks }: Submission) -> Result<JobId> {
    // The other process reserves its own.
    drop(step.take_resources()?);
    let (request, sending) = io::pipe()?;
    let (reply, replying) = io::pipe()?;
    // The other arguments are only for the job's record, and for `ps`.
    let mut child = (Command::new(std::env::current_exe()?).arg(FLAG).args(std::env::args_os().skip(1)))
        .stdin(request)
        .stdout(replying)
        .stderr(Stdio::null())
        .spawn()?;
    std::thread::spawn(move || child.wait());

    let mut sending = BufWriter::new(sending);
    let notes = ReplayNotes::of(&step.spec.to_conf());
    serde_json::to_writer(&mut sending, &Handover { spec: StepSpec::clone(&step.spec), tasks, notes })?;
    sending.flush()?;
    drop(sending);
    let line = BufReader::new(reply).lines().next().ok_or_else(|| Error::msg("its process ended at once"))??;
    serde_json::from_str::<Result<JobId, String>>(&line)?.map_err(Error::msg)
}

/// Runs the job that arrives on standard input, and answers on standard output with its id or an error.
pub(super) fn serve(rebuild: Rebuild) -> Result<ExitCode> {
    rustix::process::setsid()?;
    let started = receive_and_start(rebuild);
    let reply = serde_json::to_string(&started.as_ref().map(|(_, job)| job.id()).map_err(Error::to_string))?;
    // The job goes on even if its client has gone.
    let _ = writeln!(io::stdout(), "{reply}");
    rustix::stdio::dup2_stdout(std::fs::File::options().write(true).open("/dev/null")?)?;
    let (run, job) = started?;
    let status = run.conclude(run.wait_and_print(&job, Style::Plain))?;
    Ok(if status.succeeded() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn receive_and_start(rebuild: Rebuild) -> Result<(RunReporter, JobHandle)> {
    let Handover { spec, tasks, notes } = serde_json::from_reader(io::stdin().lock())?;
    let step = Step::rebuild(spec, rebuild)?;
    let spec = step.spec.clone();
    // A signal must not end the process between the job's start and the moment when its handle defers them.
    let _signals = DeferredSignals::start();
    let run = RunReporter::begin_in_foreground(&spec.conf, Style::Plain)?;
    run.describe(&spec, true)?;
    let job = JobHandle::new(local::submit_unattended(Submission { step, tasks }, &notes)?, Place::Here)?;
    let job = run.add(job, &spec);
    Ok((run, job))
}
