//! Running one task of a recorded job again, in the executable that holds its code.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use howdah_core::conf::{Configuration, MASK, commands};
use howdah_core::counters::Counters;
use howdah_core::os::DeferredSignals;
use howdah_core::{Error, Result};
use howdah_format::split::Api;

use super::backend;
use crate::history::{self, Blanks, JobHistory, JobRecord, PLACEHOLDER, ReplayNotes, Runner};
use crate::local;
use crate::spec::{self, Framework, ProgramKind, Rebuild, Step, StepSpec};
use crate::task::{AttemptId, Cancel, Submission, TaskKind, task_thread};

pub(super) const FLAG: &str = "--howdah-replay";
const CMDENV: &str = "-cmdenv";
const LOGGER: &str = "howdah.Replay";

/// The command that runs the task of `attempt` again on this machine, in the job's working directory.
/// What `-D` has set in `conf`, and the arguments of `-cmdenv` in `variables`, replace what the record has.
pub fn replay_command(
    record: &JobRecord,
    attempt: AttemptId,
    conf: &Configuration,
    variables: &[&str],
) -> Result<Command> {
    let recorded = record.origin.replay_with.as_ref().filter(|_| record.job.backend != Runner::Jvm);
    let recorded =
        recorded.ok_or_else(|| Error::msg(format!("the program of {} cannot replay a task", attempt.job)))?;
    // howdah itself may have been moved or upgraded since.
    let (recorded, current) = (Path::new(recorded), std::env::current_exe()?);
    let is_ours = recorded.file_name() == current.file_name();
    check_replayable(record, attempt, is_ours)?;

    let mut command = Command::new(if is_ours { &current } else { recorded });
    command.arg(FLAG).arg(attempt.to_string()).env("HOWDAH_HOME", history::home()?);
    let given = conf.iter().filter(|(key, _)| conf.origin(key).is_none());
    command.args(given.map(|(key, value)| format!("{key}={value}")));
    command.args(variables.iter().flat_map(|variable| [CMDENV, variable]));
    if Path::new(&record.origin.directory).is_dir() {
        command.current_dir(&record.origin.directory);
    }
    Ok(command)
}

/// Refuses a replay that could not read what the task read. `is_ours` says whether this executable would run it.
fn check_replayable(record: &JobRecord, attempt: AttemptId, is_ours: bool) -> Result {
    let (conf, task) = (record.configuration()?, attempt.task());
    if conf.raw(spec::TEMPORARY_INPUT) == Some("true") {
        let why = "its input was an earlier step's output, which is removed when the chain ends";
        return Err(Error::msg(format!("cannot replay {task}: {why}")).with_hint("run the whole job again"));
    }
    // Without notes the groups must be worked out again, which a program that did not write them cannot do.
    let may_be_grouped = record.job.backend == Runner::Yarn
        && attempt.kind == TaskKind::Map
        && conf.raw("howdah.container") != Some("single");
    if may_be_grouped && !is_ours && record.replay_notes()?.is_none() && record.tasks()?.len() > 1 {
        return Err(Error::msg(format!("cannot replay {task}: its record does not say which splits it read"))
            .with_hint("build the job's program with this version of howdah, and run it again"));
    }
    Ok(())
}

pub(super) fn serve(attempt: &str, arguments: impl Iterator<Item = OsString>, rebuild: Rebuild) -> Result<ExitCode> {
    let attempt: AttemptId = attempt.parse()?;
    let record =
        JobHistory::open()?.get(attempt.job)?.ok_or_else(|| Error::msg(format!("{} has no record", attempt.job)))?;
    let (mut conf, tasks, notes) = (record.configuration()?, record.tasks()?, record.replay_notes()?);
    let masked = match &notes {
        Some(notes) => notes.masked.clone(),
        None => keys_with_masks(&conf)?,
    };
    unmask(&mut conf, masked, &Given::parse(arguments), attempt)?;
    conf.set("mapreduce.job.maps", tasks.len());
    let kind = match record.job.api {
        Api::New => ProgramKind::Compiled,
        Api::Old => ProgramKind::Commands,
    };
    let mut spec = StepSpec::from_conf(conf, kind)?;
    let program = rebuild(&spec)?;
    spec.output_format = program.output_format(&spec)?;
    let submission = Submission { step: Step::new(spec, program), tasks };
    let map_groups = match notes {
        Some(ReplayNotes { map_groups, .. }) => map_groups,
        None if record.job.backend == Runner::Yarn => backend::of(Framework::Yarn)?.map_groups(&submission)?,
        None => None,
    };

    log::info!(target: LOGGER, "Running {} again; its output is thrown away", attempt.task());
    let replay =
        |cancel: &Cancel| local::replay(&submission, map_groups.as_deref(), attempt, record.status.started, cancel);
    let counters = run_until_interrupted(replay)?;
    log::info!(target: LOGGER, "{} succeeded", attempt.task());
    log::info!(target: LOGGER, "{counters}");
    Ok(ExitCode::SUCCESS)
}

/// What the user has given on the command line, but for values that were left as they had been printed.
#[derive(Default)]
struct Given {
    settings: Vec<(String, String)>,
    /// The arguments of `-cmdenv`.
    variables: Vec<String>,
}

impl Given {
    fn parse(arguments: impl Iterator<Item = OsString>) -> Self {
        let mut given = Self::default();
        let mut is_variable = false;
        for argument in arguments {
            let argument = argument.to_string_lossy();
            match argument.split_once('=') {
                Some((_, value)) if value == PLACEHOLDER || value.contains(MASK) => {}
                _ if is_variable => given.variables.push(argument.to_string()),
                Some((key, value)) => given.settings.push((key.to_owned(), value.to_owned())),
                None => {}
            }
            is_variable = argument == CMDENV;
        }
        given
    }
}

/// As [`ReplayNotes::masked`], for a record that has no notes. A site file that gives the same mask is the source.
fn keys_with_masks(recorded: &Configuration) -> Result<BTreeMap<String, Option<String>>> {
    let (site, masked_again) = (Configuration::load(None)?.redacted(), recorded.redacted());
    let mut keys = BTreeMap::new();
    for (key, _) in recorded.iter().filter(|(key, value)| value.contains(MASK) && *key != spec::NAME) {
        let file = site.origin(key).filter(|_| site.raw(key) == masked_again.raw(key));
        keys.insert(key.to_owned(), file.map(String::from));
    }
    Ok(keys)
}

/// Puts real values in place of the `masked` ones: those that are `given`, else those of the files that set them.
/// With a mask in its place, a command would be another program, so a value that neither has is an error.
fn unmask(
    conf: &mut Configuration,
    masked: BTreeMap<String, Option<String>>,
    given: &Given,
    attempt: AttemptId,
) -> Result {
    let mut missing = Vec::new();
    for (key, file) in &masked {
        match file.as_deref().and_then(|file| value_in_file(file, key)) {
            Some(value) => conf.set(key, value),
            None => missing.push(key.as_str()),
        }
    }
    let needed = Blanks::take_from(&mut conf.clone(), missing.iter().copied());
    for (key, value) in &given.settings {
        log::info!(target: LOGGER, "Taking {key} from -D");
        let stored = if commands::is_command_key(key) { commands::encode(value) } else { value.clone() };
        conf.set(key, stored);
        missing.retain(|missing| missing != key);
    }
    let mut blanks = Blanks::take_from(conf, missing);
    for argument in &given.variables {
        let names = conf.add_cmdenv(argument)?;
        blanks.variables.retain(|name| !names.contains(&name.as_str()));
    }
    if blanks.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = blanks.settings.into_keys().chain(blanks.variables).collect();
    Err(Error::usage(format!("cannot replay {}: its record does not hold {}", attempt.task(), names.join(", ")))
        .with_hint(needed.instructions(attempt)))
}

/// What `file` sets `key` to today. If it no longer does, the site files may have moved, so today's are asked.
fn value_in_file(file: &str, key: &str) -> Option<String> {
    let mut conf = Configuration::empty();
    if conf.add_file(file).is_err() || conf.raw(key).is_none() {
        conf = Configuration::load(None).ok()?;
    }
    conf.raw(key).map(String::from)
}

fn run_until_interrupted(replay: impl FnOnce(&Cancel) -> Result<Counters> + Send) -> Result<Counters> {
    let (signals, cancel) = (DeferredSignals::start(), Cancel::new());
    std::thread::scope(|scope| {
        let task = task_thread("replay").spawn_scoped(scope, || replay(&cancel))?;
        while !task.is_finished() {
            if let Some(signal) = signals.received() {
                cancel.kill(format!("interrupted by {signal}"));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        task.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
