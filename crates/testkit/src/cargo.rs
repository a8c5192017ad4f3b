//! Building jobs: the library's examples, and crates outside the workspace.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::{Outcome, Scratch, howdah_exe, refuse_if_quick};

/// Builds `targets` of the workspace in the profile of the running test.
pub(crate) fn build(targets: &[&str]) {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--workspace"]).args(targets);
    build.args((!cfg!(debug_assertions)).then_some("--release"));
    // Cargo sets these for a test. The build script of `ring` watches them, and would have much compiled again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") || text == "OUT_DIR" {
            build.env_remove(name);
        }
    }
    Outcome::of(&mut build).success();
}

/// Builds one of the library's examples, and returns its executable.
pub fn example_exe(name: &str) -> PathBuf {
    build(&["--example", name]);
    howdah_exe().with_file_name("examples").join(name)
}

impl Scratch {
    /// A shell script that may call Cargo. An optimised build of the library takes minutes, so `--release` makes a
    /// plain one, which is kept between runs.
    pub fn cargo_shell(&self, script: &str) -> Command {
        refuse_if_quick("a Cargo build of its own");
        let mut shell = self.command("sh");
        shell.args(["-c", script]).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        shell.env("CARGO_TARGET_DIR", howdah_exe().with_file_name("jobs"));
        shell
    }
}
