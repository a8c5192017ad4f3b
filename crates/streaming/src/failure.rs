//! Says why a child failed, and what to do about it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use howdah_core::error::FailedCommand;
use howdah_core::{Error, ErrorKind};

use super::lookup::Found;
use super::phase::StreamingAttempt;
use super::processor::Role;
use super::words;

/// The key that lets a child stop reading. The spelling is Hadoop's.
pub const MAY_STOP_AFTER: &str = "stream.minRecWrittenToEnableSkip_";

/// The first words are Hadoop's, which scripts and people search for.
pub fn exited(status: ExitStatus, line: &str) -> Error {
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or_default();
    let signal = status.signal().and_then(signal_hook::low_level::signal_name);
    let killed = signal.map(|name| format!(" (killed by {name})")).unwrap_or_default();
    let error = Error::user_code(format!("PipeMapRed.waitOutputThreads(): subprocess failed with code {code}{killed}"));
    match code {
        1 if words::possible_names(line).any(|name| name.ends_with("grep")) => error.with_hint(
            "grep exits with 1 when no line matches; to accept that, add -D stream.non.zero.exit.is.failure=false",
        ),
        127 => error.with_hint("a shell exits with 127 when it cannot find a program"),
        137 => error.with_hint("the system kills a program in this way when memory runs out"),
        _ => error,
    }
}

pub fn stopped_reading(role: Role) -> Error {
    Error::user_code(format!("Broken pipe: the {} ended without reading all of its input", role.option()))
        .with_hint(format!("if the rest may be dropped, add -D {MAY_STOP_AFTER}=0"))
}

pub fn timed_out(role: Role, timeout: Duration) -> Error {
    let (seconds, role) = (timeout.as_secs_f64(), role.option());
    Error::user_code(format!("Timed out after {seconds} secs: the {role} neither read nor wrote anything")).with_hint(
        "have it print reporter:status: lines to stderr, or raise mapreduce.task.timeout (milliseconds; 0 for none)",
    )
}

pub fn outlived(role: Role, timeout: Duration) -> Error {
    let (seconds, role) = (timeout.as_secs_f64(), role.option());
    Error::user_code(format!(
        "Timed out after {seconds} secs: the {role} has exited, but a process that it started still holds its stdout open"
    ))
    .with_hint("stop that process, or start it with >/dev/null")
}

/// Adds the command and the end of its stderr.
pub fn with_evidence(error: Error, role: Role, task: &StreamingAttempt<'_>, stderr: Vec<String>) -> Error {
    if error.kind() == ErrorKind::Cancelled {
        return error;
    }
    let missing_file = stderr.iter().find_map(|line| unshipped_file(line, task));
    let line = task.rules().stderr.secrets.redact_message(task.command_line(role));
    let error = error.with_command(FailedCommand { role: role.option().to_owned(), line, stderr });
    match missing_file {
        Some(name) => {
            error.with_hint(format!("each task has a directory of its own; ship {name} there with -files {name}"))
        }
        None => error,
    }
}

/// The file that `line` complains of missing, if the client's directory has it.
fn unshipped_file(line: &str, task: &StreamingAttempt<'_>) -> Option<String> {
    let suffix = match line {
        _ if line.contains("No module named") => ".py",
        _ if line.contains("No such file") || line.contains("not found") => "",
        _ => return None,
    };
    let mut names = words::possible_names(line).map(|name| format!("{name}{suffix}"));
    names.find(|name| matches!(task.places().file(name), Some(Found::Unshipped(_))) && !task.has_file(name))
}
