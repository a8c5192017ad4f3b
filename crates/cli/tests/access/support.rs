//! A user with settings, variables and files, who tries to read one object.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use howdah_testkit::buckets::{self, Bucket};
use howdah_testkit::{Outcome, Scratch};

/// What the object `a` holds.
pub const TEXT: &str = "one two one\n";

pub fn with_object(bucket: Bucket) -> Bucket {
    bucket.put("a", TEXT);
    bucket
}

pub struct User {
    pub scratch: Scratch,
    object: String,
    settings: Vec<(String, String)>,
    variables: Vec<(String, OsString)>,
}

impl User {
    /// One who has no login, and wants to read `object`.
    pub fn of(object: impl Into<String>) -> Self {
        Self { scratch: Scratch::new(), object: object.into(), settings: Vec::new(), variables: Vec::new() }
    }

    /// One who knows only where the bucket's server is.
    pub fn without_keys(bucket: &Bucket) -> Self {
        let mut user = Self::with_keys(bucket);
        user.settings.retain(|(key, _)| key.ends_with("endpoint"));
        user
    }

    pub fn with_keys(bucket: &Bucket) -> Self {
        Self { settings: bucket.settings(), ..Self::of(bucket.uri("a")) }
    }

    pub fn wanting(self, object: impl Into<String>) -> Self {
        Self { object: object.into(), ..self }
    }

    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Writes a file, and names it in a variable.
    pub fn file(self, variable: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.scratch.write(variable, content);
        self.env(variable, path)
    }

    /// Puts a stand-in for a cloud's command on the `PATH`. It notes its arguments in the file `NAME.args`.
    pub fn program(self, name: &str, prints: &str) -> Self {
        // Another thread's child could hold a file open that this process has written, which then cannot be run.
        let source = self.scratch.write("source", format!("#!/bin/sh\necho \"$@\" >>{name}.args\necho '{prints}'\n"));
        fs::set_permissions(&source, fs::Permissions::from_mode(0o755)).unwrap();
        Outcome::of(self.scratch.command("cp").args(["source", name])).success();
        let path = format!("{}:{}", self.scratch.path().display(), std::env::var("PATH").unwrap());
        self.env("PATH", path)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.scratch.howdah(args);
        command.env("HADOOP_CONF_DIR", buckets::write_site(&self.scratch, "site", &self.settings));
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    #[track_caller]
    pub fn reads(self) -> Self {
        assert_eq!(self.run(&["fs", "-cat", &self.object]).success().text(), TEXT);
        self
    }

    /// Returns the whole message.
    #[track_caller]
    pub fn is_refused(&self, cause: &str) -> String {
        let outcome = self.run(&["fs", "-cat", &self.object]);
        assert!(outcome.code != 0 && outcome.stderr.contains(cause), "{cause:?} is not in\n{}", outcome.stderr);
        outcome.stderr
    }
}

/// The files under `directory` that hold `text`.
pub fn holding(directory: impl AsRef<std::ffi::OsStr>, text: &str) -> String {
    let found = Outcome::of(Command::new("grep").args(["-r", "-l", "-F", "-e", text]).arg(directory));
    assert_eq!(found.stderr, "");
    found.text()
}
