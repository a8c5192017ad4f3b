//! `howdah job`.

use std::ffi::OsString;
use std::process::ExitCode;

use howdah::{Error, Result};

use crate::Global;

/// Runs the command.
pub fn run(_global: &Global, _args: Vec<OsString>) -> Result<ExitCode> {
    Err(Error::usage("this build has no job command"))
}
