//! Reads the global options and hands the rest of the line to a command.

use std::ffi::OsString;
use std::process::ExitCode;

use howdah::{Error, Result};

use crate::{Global, classpath, example, jar, job, new, sandbox, serve, streaming};

/// Runs the command line `args`, which leaves out the program's name.
pub fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (mut global, mut args) = (Global::default(), args.into_iter());
    let name = loop {
        let word = args.next().ok_or_else(|| Error::usage("no command given"))?.to_string_lossy().into_owned();
        let mut value = || args.next().map(Into::into).ok_or_else(|| Error::usage(format!("{word} needs a directory")));
        match word.as_str() {
            "--config" => global.config = Some(value()?),
            "--dry-run" => global.dry_run = Some(value()?),
            _ => break word,
        }
    };
    let run = match name.as_str() {
        "streaming" => streaming::run,
        "jar" => jar::run,
        "classpath" => classpath::run,
        "example" => example::run,
        "job" => job::run,
        "new" => new::run,
        "serve" => serve::run,
        "sandbox" => sandbox::run,
        _ => return jar::run_class(&global, [name.into()].into_iter().chain(args).collect()),
    };
    run(&global, args.collect())
}
