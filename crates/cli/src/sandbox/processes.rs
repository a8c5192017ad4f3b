//! The sandbox's JVMs: starting, watching and ending them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use howdah_core::{Context, Error, ErrorKind, Result, os};
use howdah_jvm::Installation;
use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::directory::SandboxDir;

const POLL: Duration = Duration::from_millis(100);
/// How long one step of the start may take, on a busy machine.
pub(super) const START_LIMIT: Duration = Duration::from_secs(300);
const STOP_LIMIT: Duration = Duration::from_secs(5);
/// The lines of a log that an error shows.
const LOG_TAIL: usize = 15;

/// These JVMs mostly wait, so a quick start and a small footprint count for more than peak speed.
const JVM_OPTIONS: [&str; 6] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xms64m",
    "-Xmx512m",
    "-Djava.net.preferIPv4Stack=true",
];

struct Jvm {
    name: String,
    child: Child,
    is_frozen: bool,
}

/// Every running JVM, by name. Dropping it ends them, and all that they started.
pub(super) struct Processes<'a> {
    dir: &'a SandboxDir,
    hadoop: &'a Installation,
    classpath: OsString,
    agent: PathBuf,
    running: Vec<Jvm>,
    /// Where the latest start of each begins in its log, which a restart continues.
    log_starts: HashMap<String, u64>,
    stop: Arc<AtomicBool>,
}

impl<'a> Processes<'a> {
    pub(super) fn new(
        dir: &'a SandboxDir,
        hadoop: &'a Installation,
        classpath: &[PathBuf],
        agent: PathBuf,
    ) -> Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&stop))?;
        }
        os::adopt_orphans()?;
        let classpath = env::join_paths(classpath)?;
        Ok(Self { dir, hadoop, classpath, agent, running: Vec::new(), log_starts: HashMap::new(), stop })
    }

    /// Starts a class of package `org.apache.hadoop`, with its output in `logs/NAME.log` and its id in `run/NAME.pid`.
    pub(super) fn start(&mut self, name: &str, class: &str, args: &[impl AsRef<OsStr>]) -> Result {
        let log = File::options().append(true).create(true).open(self.log(name));
        let log = log.context(|| self.log(name).display().to_string())?;
        if !self.log_starts.contains_key(name) {
            log.set_len(0)?;
        }
        self.log_starts.insert(name.to_owned(), log.metadata()?.len());
        let mut java = Command::new(self.hadoop.java());
        for (variable, _) in env::vars_os().filter(|(variable, _)| variable.as_encoded_bytes().starts_with(b"HADOOP_"))
        {
            java.env_remove(variable);
        }
        java.env("JAVA_HOME", self.hadoop.jdk().home()).env("HADOOP_CONF_DIR", self.dir.join("conf"));
        java.args(JVM_OPTIONS).args(self.hadoop.java_options());
        java.arg(format!("-javaagent:{}=daemon", self.agent.display()));
        java.arg(format!("-Djava.io.tmpdir={}", self.dir.path_text("run")));
        java.arg(format!("-Dhadoop.log.dir={}", self.dir.path_text("logs")));
        java.arg("-cp").arg(&self.classpath).arg(format!("org.apache.hadoop.{class}")).args(args);
        // A group of its own keeps Ctrl-C from it: the sandbox does the stopping.
        java.current_dir(self.dir.join("run")).process_group(0);
        java.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);
        os::thaw_when_orphaned(&mut java);
        let child = java.spawn().context(|| self.hadoop.java().display().to_string())?;
        let id = child.id();
        self.running.push(Jvm { name: name.to_owned(), child, is_frozen: false });
        Ok(fs::write(self.pid_file(name), format!("{id}\n"))?)
    }

    /// Kills a JVM, if it runs, with all that it started.
    pub(super) fn kill(&mut self, name: &str) -> Result {
        if let Some(index) = self.running.iter().position(|jvm| jvm.name == name) {
            let mut child = self.forget(index).child;
            os::signal_tree(Pid::from_child(&child), Signal::KILL);
            child.wait()?;
        }
        Ok(())
    }

    /// Freezes or thaws a JVM, with all that it started.
    pub(super) fn set_frozen(&mut self, name: &str, is_frozen: bool) -> Result {
        let Some(jvm) = self.running.iter_mut().find(|jvm| jvm.name == name) else {
            return Err(Error::msg(format!("{name} is stopped")).with_hint(format!("start it with --restart {name}")));
        };
        os::signal_tree(Pid::from_child(&jvm.child), if is_frozen { Signal::STOP } else { Signal::CONT });
        jvm.is_frozen = is_frozen;
        Ok(())
    }

    pub(super) fn is_running(&self, name: &str) -> bool {
        self.running.iter().any(|jvm| jvm.name == name)
    }

    /// Whether it runs and is not frozen.
    pub(super) fn is_awake(&self, name: &str) -> bool {
        self.running.iter().any(|jvm| jvm.name == name && !jvm.is_frozen)
    }

    /// Runs a class to its end. It fails if any other process ends first.
    pub(super) fn run(&mut self, name: &str, class: &str, args: &[&str]) -> Result {
        self.start(name, class, args)?;
        match self.next_exit()? {
            (ended, status) if ended == name && status.success() => Ok(()),
            (ended, status) => Err(self.failure(&ended, &format!("ended with {status}"))),
        }
    }

    /// Waits until `name` is ready, as `is_ready` judges.
    pub(super) fn wait_for(&mut self, name: &str, is_ready: impl Fn(&Self) -> bool) -> Result {
        let started = Instant::now();
        while !is_ready(self) {
            if let Some((ended, status)) = self.pause()? {
                return Err(self.failure(&ended, &format!("ended with {status}")));
            }
            if started.elapsed() > START_LIMIT {
                return Err(self.never_ready(name));
            }
        }
        Ok(())
    }

    /// Waits for any process to end.
    fn next_exit(&mut self) -> Result<(String, ExitStatus)> {
        loop {
            if let Some(exit) = self.pause()? {
                return Ok(exit);
            }
        }
    }

    /// An error that shows the end of the log of `name`, without its stack frames.
    pub(super) fn failure(&self, name: &str, what: &str) -> Error {
        let log = self.read_log(name);
        let lines: Vec<_> = log.lines().filter(|line| !line.starts_with('\t') && !line.contains("_MSG")).collect();
        let tail = lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n");
        Error::msg(format!("{name} {what}:\n{tail}")).with_hint(format!("its log is {}", self.log(name).display()))
    }

    /// The error for a JVM that has used up [`START_LIMIT`].
    pub(super) fn never_ready(&self, name: &str) -> Error {
        self.failure(name, &format!("was not ready after {} s", START_LIMIT.as_secs()))
    }

    /// Sleeps briefly, and returns a process that has ended, if any has. A signal to the sandbox gives a `Cancelled`
    /// error, here and so in every wait.
    pub(super) fn pause(&mut self) -> Result<Option<(String, ExitStatus)>> {
        thread::sleep(POLL);
        if self.stop.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "stopped by a signal"));
        }
        let exit = self.reap();
        os::reap_orphans(&self.running.iter().map(|jvm| jvm.child.id()).collect::<Vec<_>>());
        Ok(exit)
    }

    fn reap(&mut self) -> Option<(String, ExitStatus)> {
        let mut children = self.running.iter_mut().enumerate();
        let (index, status) = children.find_map(|(index, jvm)| Some((index, jvm.child.try_wait().ok()??)))?;
        Some((self.forget(index).name, status))
    }

    fn forget(&mut self, index: usize) -> Jvm {
        let jvm = self.running.remove(index);
        let _ = fs::remove_file(self.pid_file(&jvm.name));
        jvm
    }

    /// What `name` has logged since its latest start.
    pub(super) fn read_log(&self, name: &str) -> String {
        let mut bytes = Vec::new();
        if let (Some(start), Ok(mut log)) = (self.log_starts.get(name), File::open(self.log(name))) {
            let _ = log.seek(SeekFrom::Start(*start)).and_then(|_| log.read_to_end(&mut bytes));
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn log(&self, name: &str) -> PathBuf {
        self.dir.join(format!("logs/{name}.log"))
    }

    fn pid_file(&self, name: &str) -> PathBuf {
        self.dir.join(format!("run/{name}.pid"))
    }
}

impl Drop for Processes<'_> {
    fn drop(&mut self) {
        // When its standard input closes, the agent in each JVM kills its containers and halts.
        for jvm in &mut self.running {
            drop(jvm.child.stdin.take());
            if jvm.is_frozen {
                os::signal_tree(Pid::from_child(&jvm.child), Signal::KILL);
            }
        }
        let started = Instant::now();
        while !self.running.is_empty() {
            if self.reap().is_none() {
                thread::sleep(POLL);
            }
            if started.elapsed() > STOP_LIMIT {
                for jvm in &mut self.running {
                    let _ = jvm.child.kill();
                }
            }
        }
        os::kill_orphans();
    }
}
