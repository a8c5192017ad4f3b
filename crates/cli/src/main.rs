//! The `howdah` command.

mod classpath;
mod dispatch;
mod example;
mod global;
mod jar;
mod job;
mod new;
mod sandbox;
mod serve;
mod streaming;

use std::process::ExitCode;

use howdah::{Error, ErrorKind};

use crate::global::Global;

fn main() -> ExitCode {
    howdah::conf::logging::init();
    dispatch::run(std::env::args_os().skip(1).collect()).unwrap_or_else(|error| report(&error))
}

/// Prints a failure and picks the exit status. A closed pipe gets the status of SIGPIPE, and no message.
fn report(error: &Error) -> ExitCode {
    if error.kind() == ErrorKind::BrokenPipe && error.message().starts_with("Broken pipe") {
        return ExitCode::from(141);
    }
    eprintln!("howdah: {error}");
    ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}
