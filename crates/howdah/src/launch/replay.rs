//! Running one task of a recorded job again, in the executable that holds its code.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use super::serve;
use crate::conf::{Configuration, MASK};
use crate::history::{Record, Store};
use crate::os::DeferredSignals;
use crate::task::{AttemptId, Cancel, Rebuild, Submission, task_thread};
use crate::{Error, Result, local, spec, streaming};

pub(super) const FLAG: &str = "--howdah-replay";
const LOGGER: &str = "howdah.Replay";

/// The command that runs the task of `attempt` again on this machine, in the job's working directory.
/// What `-D` has set in `conf` stands in for the values that the record has masked.
pub fn replay_command(record: &Record, attempt: AttemptId, conf: &Configuration) -> Result<Command> {
    let recorded = record.origin.replay_with.as_ref().filter(|_| record.job.backend != crate::history::Backend::Jvm);
    let recorded =
        recorded.ok_or_else(|| Error::msg(format!("the program of {} cannot replay a task", attempt.job)))?;
    // howdah itself may have been moved or upgraded since.
    let (recorded, current) = (Path::new(recorded), std::env::current_exe()?);
    let mut command = Command::new(if recorded.file_name() == current.file_name() { &current } else { recorded });
    command.arg(FLAG).arg(attempt.to_string()).env("HOWDAH_HOME", crate::history::home()?);
    let given = conf.iter().filter(|(key, _)| conf.origin(key).is_none());
    command.args(given.map(|(key, value)| format!("{key}={value}")));
    if Path::new(&record.origin.directory).is_dir() {
        command.current_dir(&record.origin.directory);
    }
    Ok(command)
}

pub(super) fn serve(attempt: &str, settings: impl Iterator<Item = OsString>, rebuild: Rebuild) -> Result<ExitCode> {
    let attempt: AttemptId = attempt.parse()?;
    let record =
        Store::open()?.get(attempt.job)?.ok_or_else(|| Error::msg(format!("{} has no record", attempt.job)))?;
    let settings: Vec<_> = settings.collect();
    let given = Configuration::from_pairs(settings.iter().filter_map(|setting| setting.to_str()?.split_once('=')));
    let (mut conf, tasks) = (unmasked(&record.configuration()?, &given, attempt)?, record.tasks()?);
    conf.set("mapreduce.job.maps", tasks.len());
    let submission = serve::restore(conf, record.job.api, tasks, rebuild)?;
    log::info!(target: LOGGER, "Running {} again; its output is thrown away", attempt.task());
    let counters = run_until_interrupted(&submission, attempt, record.status.started)?;
    log::info!(target: LOGGER, "{} succeeded", attempt.task());
    log::info!(target: LOGGER, "{counters}");
    Ok(ExitCode::SUCCESS)
}

/// Takes the values that the record has masked from `given`, else from today's site files. With a mask in its place, a
/// command would be another program, so a value that neither has is an error.
fn unmasked(recorded: &Configuration, given: &Configuration, attempt: AttemptId) -> Result<Configuration> {
    let site = Configuration::load(None)?;
    let (masked_site, mut conf, mut missing) = (site.redacted(), recorded.clone(), Vec::new());
    for (key, masked) in recorded.iter().filter(|(key, value)| value.contains(MASK) && *key != spec::NAME) {
        match (given.raw(key), site.raw(key).filter(|_| masked_site.raw(key) == Some(masked))) {
            (Some(value), _) => {
                log::info!(target: LOGGER, "Taking {key} from -D");
                conf.set(key, streaming::stored_form(key, value));
            }
            (None, Some(value)) => conf.set(key, value),
            (None, None) => missing.push(key),
        }
    }
    if missing.is_empty() {
        return Ok(conf);
    }
    let options: String = missing.iter().map(|key| format!("-D {key}=VALUE ")).collect();
    let (keys, job, task) = (missing.join(", "), attempt.job, attempt.task());
    Err(Error::usage(format!("cannot replay {task}: its record has masked a secret in {keys}"))
        .with_hint(format!("give each whole value again: howdah job {options}-replay {job} {task}")))
}

fn run_until_interrupted(
    submission: &Submission,
    attempt: AttemptId,
    started: u64,
) -> Result<crate::counters::Counters> {
    let (signals, cancel) = (DeferredSignals::start(), Cancel::new());
    std::thread::scope(|scope| {
        let task =
            task_thread("replay").spawn_scoped(scope, || local::replay(submission, attempt, started, &cancel))?;
        while !task.is_finished() {
            signals.received().into_iter().for_each(|signal| cancel.kill(format!("interrupted by {signal}")));
            std::thread::sleep(Duration::from_millis(10));
        }
        task.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
