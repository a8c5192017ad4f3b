//! `howdah jar`.

use std::ffi::OsString;
use std::process::ExitCode;

use howdah::{Error, Result};

use crate::Global;

/// Runs the command.
pub fn run(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    if args.first().is_some_and(|jar| howdah::jvm::is_streaming_jar(jar.as_ref())) {
        return crate::streaming::run(global, args[1..].to_vec());
    }
    Err(Error::usage("this build has no jar command"))
}

/// Runs `CLASSNAME ARGS`; `args` starts with the class.
pub fn run_class(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    run(global, args)
}
