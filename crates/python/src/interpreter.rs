//! Finding the Python that a job's functions were pickled for.

use std::path::{Path, PathBuf};
use std::process::Command;

use howdah_core::os::host_name;
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::task::TaskContext;
use serde::Deserialize;

use crate::code::MODULES;

/// Names the interpreter. If its first part is the name of an archive, it is inside that.
const PYTHON: &str = "howdah.python";

/// What a worker exits with if it is the wrong Python.
pub const WRONG_VERSION: i32 = 78;

/// The worker's program. Any Python can run it as far as the check.
const START: &str = "\
import sys
if '%d.%d' % sys.version_info[:2] != sys.argv[1]:
    sys.stderr.write('%d.%d' % sys.version_info[:2])
    sys.exit(78)
sys.path[:1] = sys.argv[3:]
from howdah._worker import main
main(int(sys.argv[2]))
";

/// The Python that has defined the job.
#[derive(Deserialize)]
pub struct Interpreter {
    executable: PathBuf,
    /// Such as `3.12`. Pickled functions are byte code, which no other version can run.
    version: String,
    /// Its `sys.path`.
    path: Vec<PathBuf>,
}

impl Interpreter {
    /// The command that starts a worker. `terminal` is a descriptor from which a debugger reads, or else -1.
    pub fn command(&self, ctx: &TaskContext, terminal: i32) -> Result<Command> {
        let mut command = Command::new(self.find(ctx)?);
        command.args(["-c", START, &self.version, &terminal.to_string()]);
        match ctx.side_files().get(MODULES) {
            Some(modules) => command.arg(std::path::absolute(modules)?),
            None => command.args(&self.path),
        };
        // Otherwise the order of a set of strings, and so the output, would depend on the worker.
        if std::env::var_os("PYTHONHASHSEED").is_none() {
            command.env("PYTHONHASHSEED", "0");
        }
        Ok(command)
    }

    fn find(&self, ctx: &TaskContext) -> Result<PathBuf> {
        if let Some(named) = ctx.spec().conf.get(PYTHON)? {
            let in_archive =
                named.split_once('/').and_then(|(name, rest)| Some(ctx.side_files().get(name)?.join(rest)));
            return Ok(in_archive.unwrap_or(named.into()));
        }
        if self.executable.is_file() {
            return Ok(self.executable.clone());
        }
        let versioned = format!("python{}", self.version);
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&search_path).map(|dir| dir.join(&versioned)).find(|path| path.is_file());
        Ok(found.unwrap_or("python3".into()))
    }

    /// The error for a `program` that is not the Python that the job needs, as `why` says.
    pub fn unfit(&self, program: &Path, why: &str) -> Error {
        let (version, host, program) = (&self.version, host_name(), program.display());
        let hint = format!(
            "install Python {version} there, or name one with -D {PYTHON}=PATH, or ship a packed environment: \
             -archives env.tar.gz#env -D {PYTHON}=env/bin/python"
        );
        Error::new(ErrorKind::Misconfigured, format!("the job needs Python {version}, but on {host}, {program} {why}"))
            .with_hint(hint)
    }
}
