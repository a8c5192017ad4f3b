//! A directory for one test, and the howdah command inside it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::{Outcome, signals};

/// The `howdah` executable that was built with the running test.
pub fn howdah_exe() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().join("howdah")
}

fn has_hadoop_installed() -> bool {
    let is_on_path = env::split_paths(&env::var_os("PATH").unwrap()).any(|bin| bin.join("hadoop").exists());
    is_on_path || Path::new("/etc/hadoop").exists() || Path::new("/etc/default/hadoop").exists()
}

/// A working directory, with a `HOWDAH_HOME` of its own beside it. Both are removed on drop.
#[derive(Debug)]
pub struct Scratch {
    root: TempDir,
    work: PathBuf,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// An empty one.
    pub fn new() -> Self {
        let root = TempDir::with_prefix("howdah-test-").unwrap();
        let work = root.path().canonicalize().unwrap().join("work");
        fs::create_dir(&work).unwrap();
        Self { root, work }
    }

    /// The working directory.
    pub fn path(&self) -> &Path {
        &self.work
    }

    /// The `HOWDAH_HOME` of its commands.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// A path in the working directory.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.work.join(name)
    }

    /// Writes a file, and makes the directories above it.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Reads a text file.
    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.join(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Any program, set to run here, with none of the caller's Hadoop or howdah settings but the cache's place.
    /// It ignores no signal just because the tests were started so, and finds none of the caller's cloud logins.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("HADOOP_") || (text.starts_with("HOWDAH_") && text != "HOWDAH_CACHE") {
                command.env_remove(&name);
            }
        }
        // howdah would find the configuration of a Hadoop that is installed here, and the tests would use its cluster.
        if has_hadoop_installed() {
            let empty = self.root.path().join("no-site");
            fs::create_dir_all(&empty).unwrap();
            command.env("HADOOP_CONF_DIR", empty);
        }
        self.keep_from_clouds(&mut command);
        signals::restore_defaults(&mut command);
        command.current_dir(&self.work).env("HOWDAH_HOME", self.home());
        command
    }

    /// Hides the caller's logins, and points every metadata service at a port of loopback where nothing listens.
    fn keep_from_clouds(&self, command: &mut Command) {
        let prefixes = ["AWS_", "GOOGLE_", "CLOUDSDK_", "GCE_", "AZURE_", "IDENTITY_", "MSI_", "STORAGE_EMULATOR_"];
        for (name, _) in env::vars_os() {
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(&name);
            }
        }
        let logins = self.root.path().join("no-logins");
        for name in ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR"] {
            command.env(name, logins.join(name));
        }
        let nowhere = "127.0.0.1:1";
        command.env("AWS_EC2_METADATA_DISABLED", "true").env("GCE_METADATA_HOST", nowhere);
        for name in ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AZURE_POD_IDENTITY_AUTHORITY_HOST", "AZURE_AUTHORITY_HOST"] {
            command.env(name, format!("http://{nowhere}"));
        }
        // A test that names a bucket but no server must not reach the real service.
        for name in ["AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST"] {
            command.env(name, format!("http://{nowhere}"));
        }
    }

    /// The howdah command, set to run here.
    pub fn howdah(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.command(howdah_exe());
        command.args(args);
        command
    }

    /// Runs howdah here to its end.
    #[track_caller]
    pub fn run(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
        Outcome::of(&mut self.howdah(args))
    }

    /// The files at any depth under an output directory, by relative name, but for those that start with `_` or `.`.
    #[track_caller]
    pub fn parts(&self, directory: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
        let directory = self.join(directory);
        let mut parts = BTreeMap::new();
        for entry in fs::read_dir(&directory).unwrap_or_else(|error| panic!("{}: {error}", directory.display())) {
            let path = entry.unwrap().path();
            let name = path.file_name().unwrap().to_string_lossy().into_owned();
            if name.starts_with(['_', '.']) {
                continue;
            }
            if path.is_dir() {
                parts.extend(self.parts(path).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
            } else {
                parts.insert(name, fs::read(path).unwrap());
            }
        }
        parts
    }

    /// The parts of an output directory, joined in name order, as text.
    #[track_caller]
    pub fn output(&self, directory: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&self.parts(directory).into_values().flatten().collect::<Vec<_>>()).into_owned()
    }
}
