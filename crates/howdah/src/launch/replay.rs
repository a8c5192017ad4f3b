//! Running one task of a recorded job again, in the executable that holds its code.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use super::serve;
use crate::conf::{Configuration, MASK};
use crate::history::{Record, Store};
use crate::os::DeferredSignals;
use crate::task::{AttemptId, Cancel, Rebuild, Submission, task_thread};
use crate::{Error, Result, local};

pub(super) const FLAG: &str = "--howdah-replay";
const LOGGER: &str = "howdah.Replay";

/// The command that runs the task of `attempt` again on this machine, in the job's working directory.
pub fn replay_command(record: &Record, attempt: AttemptId) -> Result<Command> {
    let recorded = record.origin.replay_with.as_ref().filter(|_| record.job.backend != crate::history::Backend::Jvm);
    let recorded =
        recorded.ok_or_else(|| Error::msg(format!("the program of {} cannot replay a task", attempt.job)))?;
    // howdah itself may have been moved or upgraded since.
    let (recorded, current) = (Path::new(recorded), std::env::current_exe()?);
    let mut command = Command::new(if recorded.file_name() == current.file_name() { &current } else { recorded });
    command.arg(FLAG).arg(attempt.to_string()).env("HOWDAH_HOME", crate::history::home()?);
    if Path::new(&record.origin.directory).is_dir() {
        command.current_dir(&record.origin.directory);
    }
    Ok(command)
}

pub(super) fn serve(attempt: &str, rebuild: Rebuild) -> Result<ExitCode> {
    let attempt: AttemptId = attempt.parse()?;
    let record =
        Store::open()?.get(attempt.job)?.ok_or_else(|| Error::msg(format!("{} has no record", attempt.job)))?;
    let submission = serve::restore(unmasked(record.configuration()?)?, record.job.api, record.tasks()?, rebuild)?;
    log::info!(target: LOGGER, "Running {} again; its output is thrown away", attempt.task());
    let counters = run_until_interrupted(&submission, attempt)?;
    log::info!(target: LOGGER, "{} succeeded", attempt.task());
    log::info!(target: LOGGER, "{counters}");
    Ok(ExitCode::SUCCESS)
}

/// Takes the secrets that the record lacks from today's site files, where they have them.
fn unmasked(recorded: Configuration) -> Result<Configuration> {
    let site = Configuration::load(None)?;
    let restore = |(key, value): (&str, &str)| {
        let secret = value.contains(MASK).then(|| site.raw(key));
        if secret == Some(None) {
            log::warn!(target: LOGGER, "The record does not keep the secret in {key}, so the task sees {MASK}");
        }
        (key.to_owned(), secret.flatten().unwrap_or(value).to_owned())
    };
    Ok(Configuration::from_pairs(recorded.iter().map(restore)))
}

fn run_until_interrupted(submission: &Submission, attempt: AttemptId) -> Result<crate::counters::Counters> {
    let (signals, cancel) = (DeferredSignals::start(), Cancel::new());
    std::thread::scope(|scope| {
        let task = task_thread("replay").spawn_scoped(scope, || local::replay(submission, attempt, &cancel))?;
        while !task.is_finished() {
            signals.received().into_iter().for_each(|signal| cancel.kill(format!("interrupted by {signal}")));
            std::thread::sleep(Duration::from_millis(10));
        }
        task.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
