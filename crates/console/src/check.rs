//! What would stop a request, found before it runs.
//!
//! An example or a Streaming job is checked by its own command line, as a dry run. A user's program is never started
//! for that, so only its paths and settings are checked.

use std::collections::HashSet;
use std::io::{Read, Seek};
use std::process::Stdio;
use std::time::{Duration, Instant};

use howdah_core::{Error, ErrorKind, Result};
use howdah_jvm::Jar;
use howdah_runtime::{launch, spec};
use howdah_store::Path;
use howdah_store::commit::{self, Mode};

use crate::request::{JobRequest, ProgramChoice};
use crate::state::Console;
use crate::{again, command, plan, upload};

/// A dry run that takes longer has found nothing to object to.
const DRY_RUN_TIMEOUT: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(5);

/// Fails with the first objection to `request`.
pub fn all(console: &Console, request: &JobRequest) -> Result {
    with_splits(console, request, &plan::splits(console, request))
}

/// As [`all`], for a caller that has planned the splits.
pub fn with_splits(console: &Console, request: &JobRequest, splits: &Result<Option<plan::Splits>>) -> Result {
    let has_dry_run = matches!(request.program, ProgramChoice::Example { .. } | ProgramChoice::Streaming { .. });
    match splits {
        Ok(Some(splits)) => refuse_repeats(&splits.files)?,
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error.clone()),
        _ => {}
    }
    output(console, request)?;
    command::of(console, request)?.with_secrets(&request.secrets)?;
    if has_dry_run {
        return dry_run(console, request);
    }
    if let ProgramChoice::Jar { path, main, .. } = &request.program {
        main_class(&upload::resolve(console, path)?, main.as_deref())?;
    }
    for input in request.inputs(console)? {
        if console.access.files.glob(&input)?.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, format!("Input path does not exist: {input}")));
        }
    }
    request.configuration(console).get_parsed::<u32>(spec::REDUCES).map(drop)
}

/// Hadoop would take the first argument for a missing class, and a class besides the manifest's for an argument.
fn main_class(jar: &std::path::Path, chosen: Option<&str>) -> Result {
    match (Jar::open(jar)?.manifest_main_class()?, chosen) {
        (None, None) => Err(Error::usage("the jar's manifest names no main class").with_hint("choose one")),
        (Some(named), Some(_)) => Err(Error::usage(format!("the jar's manifest names {named}, which always runs"))
            .with_hint("name no main class")),
        _ => Ok(()),
    }
}

/// Hadoop would read such a file twice, and so double every count.
fn refuse_repeats(files: &[Path]) -> Result {
    let mut seen = HashSet::new();
    match files.iter().find(|file| !seen.insert(*file)) {
        Some(file) => Err(Error::usage(format!("{file} is in the input twice")).with_hint("name it once")),
        None => Ok(()),
    }
}

/// Fails with [`ErrorKind::AlreadyExists`] if the output is taken.
fn output(console: &Console, request: &JobRequest) -> Result {
    let Some(output) = request.output(console)? else { return Ok(()) };
    if console.runs.will_write(&output.to_string()) {
        return Err(Error::new(ErrorKind::AlreadyExists, format!("another run is writing {output}")));
    }
    let conf = match &request.program {
        ProgramChoice::Earlier { job } => again::record(console, job)?.configuration()?,
        _ => request.configuration(console),
    };
    console.access.system(&output)?;
    if Mode::from_conf(&conf)? != Mode::Create {
        return Ok(());
    }
    commit::check_absent(&console.access.files, &output).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Error::new(error.kind(), format!("{output} exists already"))
            .with_hint(format!("choose a new output, or set {} if the job is to replace it", Mode::KEY)),
        _ => error,
    })
}

fn dry_run(console: &Console, request: &JobRequest) -> Result {
    let mut request = request.clone();
    // Even a dry run would write the report.
    if let Some(report) = request.properties.get_mut(launch::REPORT) {
        report.clear();
    }
    let mut invocation = command::of(console, &request)?.with_secrets(&request.secrets)?;
    invocation.arguments.splice(..0, ["--loglevel", "ERROR", "--dry-run", spec::CHECK_ONLY].map(String::from));
    let mut log = tempfile::tempfile()?;
    let mut child = invocation.command()?.stdout(Stdio::null()).stderr(log.try_clone()?).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > DRY_RUN_TIMEOUT {
            return Ok(child.kill().and_then(|()| child.wait()).map(drop)?);
        }
        std::thread::sleep(TICK);
    }
    if child.wait()?.success() {
        return Ok(());
    }
    let mut printed = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut printed)?;
    Err(Error::usage(complaint(&String::from_utf8_lossy(&printed))))
}

/// What a command has printed, without the time, the logger and the words that it puts around every failure.
fn complaint(printed: &str) -> &str {
    let text = printed.trim_end().trim_end_matches("Streaming Command Failed!").trim_end();
    let is_logged = text.split(' ').nth(2) == Some("ERROR");
    let text = if is_logged { text.split_once(": ").map_or(text, |(_, message)| message) } else { text };
    text.trim_start_matches("howdah: ").trim_start_matches("Error Launching job : ")
}
