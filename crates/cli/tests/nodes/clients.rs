//! The two clients, howdah and Hadoop's own, behind one way to start a command and watch it.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::{env, fs};

use howdah_testkit::{Outcome, Scratch, cached, hadoop, howdah_exe, running_job};

use crate::cluster::Cluster;
use crate::{HANG_LIMIT, wait_until};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Howdah,
    Hadoop,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Self::Howdah => "howdah",
            Self::Hadoop => "hadoop",
        }
    }
}

/// A command that has been started. Its streams are the files, or pipes, `in`, `out` and `err` of its directory.
pub struct Running {
    directory: PathBuf,
    /// Hadoop's commands have no process of their own.
    process: Option<RefCell<Child>>,
}

impl Running {
    /// Its exit code, once it has ended.
    pub fn code(&self) -> Option<i32> {
        match &self.process {
            Some(process) => Some(process.borrow_mut().try_wait().unwrap()?.code().unwrap_or(128)),
            None => fs::read_to_string(self.directory.join("code")).ok()?.strip_suffix('\n')?.parse().ok(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.code().is_some()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.directory.join("err")).unwrap_or_default()).into_owned()
    }

    pub fn job_id(&self) -> Option<String> {
        running_job(&self.log())
    }
}

pub struct Clients<'a> {
    pub cluster: &'a dyn Cluster,
    scratch: Scratch,
    /// Hadoop's client, which runs one command at a time.
    jvm: RefCell<Child>,
    commands_run: Cell<u32>,
}

impl<'a> Clients<'a> {
    pub fn new(cluster: &'a dyn Cluster) -> Self {
        let scratch = Scratch::new();
        fs::create_dir(scratch.join("tmp")).unwrap();
        let jvm = RefCell::new(start_jvm(cluster, &scratch));
        Self { cluster, scratch, jvm, commands_run: Cell::new(0) }
    }

    /// Where howdah keeps its temporary files.
    pub fn temporary_dir(&self) -> PathBuf {
        self.scratch.join("tmp")
    }

    /// Starts a command, whose streams are in `directory`.
    pub fn start(&self, client: Client, directory: &Path, args: &[String]) -> Running {
        fs::create_dir_all(directory).unwrap();
        fs::write(directory.join("args"), args.join("\0")).unwrap();
        if !directory.join("in").exists() {
            fs::write(directory.join("in"), "").unwrap();
        }
        if client == Client::Hadoop {
            writeln!(self.jvm.borrow_mut().stdin.as_mut().unwrap(), "{}", directory.display()).unwrap();
            return Running { directory: directory.to_owned(), process: None };
        }
        // The shell opens the streams, because opening a pipe waits for its other end.
        let mut shell = self.scratch.command("sh");
        shell.args(["-c", r#"exec "$@" <"$0/in" >"$0/out" 2>"$0/err""#]).arg(directory);
        shell.arg(env::var_os("HOWDAH_FAULTS_CLIENT").map_or_else(howdah_exe, PathBuf::from)).args(args);
        shell.env("HADOOP_CONF_DIR", self.cluster.conf_dir()).env("TMPDIR", self.temporary_dir());
        let process = self.cluster.as_client(shell).spawn().unwrap();
        Running { directory: directory.to_owned(), process: Some(RefCell::new(process)) }
    }

    /// Ends a command that hangs.
    pub fn abandon(&self, running: &Running) {
        match &running.process {
            Some(process) => end(&mut process.borrow_mut()),
            None => end(&mut self.jvm.replace(start_jvm(self.cluster, &self.scratch))),
        }
    }

    /// Runs a command to its end, with `input` as its standard input. One that hangs gets the exit code 124.
    pub fn run_with_input(&self, client: Client, args: &[impl ToString], input: &[u8]) -> Outcome {
        let name = format!("command-{}", self.commands_run.replace(self.commands_run.get() + 1));
        self.scratch.write(format!("{name}/in"), input);
        let directory = self.scratch.join(name);
        let running = self.start(client, &directory, &args.iter().map(ToString::to_string).collect::<Vec<_>>());
        wait_until(HANG_LIMIT, || running.has_ended());
        let code = running.code().unwrap_or_else(|| {
            self.abandon(&running);
            124
        });
        let outcome =
            Outcome { code, stdout: fs::read(directory.join("out")).unwrap_or_default(), stderr: running.log() };
        fs::remove_dir_all(directory).unwrap();
        outcome
    }

    /// Runs a command of Hadoop's client, which is the judge of what is on the cluster.
    pub fn hadoop(&self, args: &[&str]) -> Outcome {
        self.run_with_input(Client::Hadoop, args, b"")
    }

    #[track_caller]
    pub fn upload(&self, path: &str, content: &[u8]) {
        let parent = path.rsplit_once('/').unwrap().0;
        self.hadoop(&["fs", "-mkdir", "-p", parent]).success();
        self.run_with_input(Client::Hadoop, &["fs", "-put", "-f", "-", path], content).success();
    }

    /// The paths at any depth under the directories that match `pattern`.
    pub fn list(&self, pattern: &str) -> Vec<String> {
        let listed = self.hadoop(&["fs", "-ls", "-R", "-C", pattern]);
        assert!(listed.code == 0 || listed.stderr.contains("No such file"), "{}", listed.stderr);
        listed.text().lines().map(str::to_owned).collect()
    }
}

impl Drop for Clients<'_> {
    fn drop(&mut self) {
        end(self.jvm.get_mut());
    }
}

fn end(process: &mut Child) {
    let _ = process.kill();
    let _ = process.wait();
}

fn start_jvm(cluster: &dyn Cluster, scratch: &Scratch) -> Child {
    const SOURCE: &str = include_str!("Client.java");
    let classes = cached("faults-client", SOURCE, |directory| {
        // This layout follows `System.err` from one command to the next, as the cluster's does not.
        fs::write(directory.join("log4j.properties"), include_str!("../../../testkit/oracle/log4j.properties"))
            .unwrap();
        fs::write(directory.join("Client.java"), SOURCE).unwrap();
        hadoop::compile(&[directory.join("Client.java")], &[], directory);
    });
    let mut java = hadoop::java(scratch, &[classes, cluster.conf_dir()]);
    java.arg("Client");
    cluster.as_client(java).stdin(Stdio::piped()).spawn().unwrap()
}
