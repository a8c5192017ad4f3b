//! A server that ends with the test process, however that ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::Scratch;

/// Runs the server, and stops it and removes the directory `$0` when standard input closes. The traps keep the shell
/// alive to do so when a signal ends the test's whole process group.
const KEEPER: &str = r#""$@" </dev/null & server=$!
trap '' INT TERM HUP; exec >/dev/null; read -r _; kill $server; wait $server; rm -rf "$0""#;

/// A running server, and a directory that lives as long.
#[derive(Debug)]
pub(crate) struct Tethered {
    keeper: Child,
    root: PathBuf,
}

impl Tethered {
    /// `describe` gets the directory, and adds the server's program and arguments to the command.
    pub(crate) fn spawn(describe: impl FnOnce(&Path, &mut Command)) -> Self {
        crate::refuse_if_quick("a cluster");
        let root = tempfile::TempDir::with_prefix("howdah-server-").unwrap().keep().canonicalize().unwrap();
        let mut command = Scratch::new().command("sh");
        command.current_dir(&root).env("HOWDAH_HOME", root.join("home")).args(["-c", KEEPER]).arg(&root);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(root.join("stderr")).unwrap());
        describe(&root, &mut command);
        Self { keeper: command.spawn().unwrap(), root }
    }

    pub(super) fn path(&self) -> &Path {
        &self.root
    }

    pub(super) fn stdout(&mut self) -> ChildStdout {
        self.keeper.stdout.take().unwrap()
    }

    pub(crate) fn stderr(&self) -> String {
        fs::read_to_string(self.root.join("stderr")).unwrap()
    }
}

impl Drop for Tethered {
    fn drop(&mut self) {
        // Waiting closes standard input first.
        let _ = self.keeper.wait();
    }
}
