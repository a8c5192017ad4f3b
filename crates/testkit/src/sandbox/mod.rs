//! A real HDFS and YARN for tests, run by `howdah sandbox`.

mod kerberos;
pub mod kms;
pub(crate) mod tether;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Outcome, Scratch, hadoop, refuse_if_quick};
pub use kerberos::Realm;
use tether::Tethered;

/// Options for a sandbox on which many small jobs run at once. With Hadoop's limits they would run one at a time.
pub const SIDE_BY_SIDE: [&str; 4] = [
    // A container's size is only a reservation.
    "-Dyarn.nodemanager.resource.memory-mb=16384",
    "-Dyarn.scheduler.minimum-allocation-mb=128",
    "-Dyarn.scheduler.capacity.maximum-am-resource-percent=0.7",
    "-Dmapreduce.client.submit.file.replication=1",
];

/// The sandbox that the tests of one executable share. It stops when that process ends.
///
/// If `HOWDAH_TEST_SANDBOX` names the directory of a running sandbox, that one is used instead.
pub fn shared() -> &'static Sandbox {
    static SHARED: OnceLock<Sandbox> = OnceLock::new();
    SHARED.get_or_init(|| running_or_new(&[]))
}

/// As [`shared`], with a NodeManager that kills a container which passes its limit on physical or virtual memory.
///
/// By default Hadoop leaves that to cgroups, which a sandbox does not have. Hadoop's own tasks pass the limit on virtual
/// memory, so only howdah's jobs can run here.
pub fn strict() -> &'static Sandbox {
    const OPTIONS: [&str; 2] =
        ["-Dyarn.nodemanager.resource.memory.enforced=false", "-Dyarn.nodemanager.container-monitor.interval-ms=500"];
    static STRICT: OnceLock<Sandbox> = OnceLock::new();
    STRICT.get_or_init(|| running_or_new(&OPTIONS))
}

fn running_or_new(options: &[&str]) -> Sandbox {
    refuse_if_quick("a cluster");
    match env::var_os("HOWDAH_TEST_SANDBOX") {
        Some(directory) => Sandbox::running_in(directory),
        None => Sandbox::start(&[&SIDE_BY_SIDE, options].concat()),
    }
}

/// Waits, for minutes if need be, until `probe` gives a value.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(240) {
        if let Some(value) = probe() {
            return value;
        }
        thread::sleep(Duration::from_millis(200));
    }
    panic!("gave up waiting until {what}");
}

/// A running sandbox. Dropping it stops it and removes its files.
#[derive(Debug)]
pub struct Sandbox {
    directory: PathBuf,
    /// What its clients need besides `HADOOP_CONF_DIR`.
    environment: Vec<(&'static str, OsString)>,
    process: Option<Tethered>,
}

impl Sandbox {
    /// A sandbox of the caller's own, with options of `howdah sandbox` such as `--nodes=3` or `--hadoop=3.3.6`.
    pub fn start(options: &[&str]) -> Self {
        Self::start_with(options, &[])
    }

    /// A sandbox that something else has started, and will stop.
    pub fn running_in(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), environment: Vec::new(), process: None }
    }

    fn start_with(options: &[impl AsRef<OsStr>], environment: &[(&str, OsString)]) -> Self {
        let mut java_options = OsString::from(hadoop::SHORT_LIVED.join(" "));
        if let Some((_, more)) = environment.iter().find(|(name, _)| *name == "JAVA_TOOL_OPTIONS") {
            java_options.push(" ");
            java_options.push(more);
        }
        let mut directory = PathBuf::new();
        let mut process = Tethered::spawn(|root, command| {
            directory = root.join("sandbox");
            command.arg(crate::howdah_exe()).arg("sandbox").arg(&directory).args(options);
            command.envs(environment.iter().cloned()).env("JAVA_TOOL_OPTIONS", java_options).stdout(Stdio::piped());
        });
        let mut ready = String::new();
        BufReader::new(process.stdout()).read_line(&mut ready).unwrap();
        assert!(ready.starts_with("export HADOOP_CONF_DIR="), "the sandbox did not start:\n{}", process.stderr());
        Self { directory, environment: Vec::new(), process: Some(process) }
    }

    /// The sandbox's directory on this machine.
    pub fn path(&self) -> &Path {
        &self.directory
    }

    /// Its `HADOOP_CONF_DIR`. For Hadoop's own client, put it first on the class path.
    pub fn conf_dir(&self) -> PathBuf {
        self.directory.join("conf")
    }

    /// Points any command at the sandbox.
    pub fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("HADOOP_CONF_DIR", self.conf_dir()).envs(self.environment.iter().cloned())
    }

    /// The howdah command, set to run in `scratch` against the sandbox.
    pub fn howdah(&self, scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = scratch.howdah(args);
        self.configure(&mut command);
        command
    }

    /// Runs that command to its end.
    #[track_caller]
    pub fn run(&self, scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
        Outcome::of(&mut self.howdah(scratch, args))
    }

    /// Makes a new directory on HDFS that holds a copy of each of `names` in `scratch`, and returns its absolute path.
    #[track_caller]
    pub fn upload(&self, scratch: &Scratch, names: &[&str]) -> String {
        let directory = format!("/tmp/test-{:016x}", fastrand::u64(..));
        self.run(scratch, ["fs", "-mkdir", &directory]).success();
        if !names.is_empty() {
            self.run(scratch, [&["fs", "-put"], names, &[&directory]].concat()).success();
        }
        directory
    }

    /// The part files of an output directory on HDFS, as [`Scratch::parts`] gives them.
    #[track_caller]
    pub fn parts(&self, directory: &str) -> BTreeMap<String, Vec<u8>> {
        let scratch = Scratch::new();
        self.run(&scratch, ["fs", "-get", directory, "copy"]).success();
        scratch.parts("copy")
    }

    /// Has Hadoop's own client submit a Streaming job over three lines, and returns the job's id without waiting.
    /// `mapper` is a shell script, and each of `settings` is `key=value`.
    #[track_caller]
    pub fn submit_with_hadoop(&self, scratch: &Scratch, settings: &[&str], mapper: &str, reducers: u32) -> String {
        const QUICK: &str = "-Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
        scratch.write("lines", "b\na\nc\n");
        scratch.write("mapper.sh", mapper);
        let root = self.upload(scratch, &["lines"]);
        let mut java = hadoop::java(scratch, &[self.conf_dir()]);
        java.args(["org.apache.hadoop.streaming.HadoopStreaming", "-files", "mapper.sh"]);
        java.args(["-Dmapreduce.job.maps=1", "-Dyarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=100"]);
        for key in ["yarn.app.mapreduce.am.command-opts", "mapreduce.map.java.opts", "mapreduce.reduce.java.opts"] {
            java.arg(format!("-D{key}={QUICK}"));
        }
        java.args(settings.iter().map(|setting| format!("-D{setting}")));
        java.args(["-input", &format!("{root}/lines"), "-output", &format!("{root}/out"), "-mapper", "sh mapper.sh"]);
        java.args(["-numReduceTasks", &reducers.to_string(), "-background"]);
        let log = Outcome::of(self.configure(&mut java)).success().stderr;
        let id = log.split_whitespace().find(|word| word.starts_with("job_"));
        id.unwrap_or_else(|| panic!("no job id in\n{log}")).to_owned()
    }

    /// The process id of a daemon, such as `nodemanager` or `resourcemanager-rm1`.
    #[track_caller]
    pub fn pid(&self, daemon: &str) -> i32 {
        fs::read_to_string(self.directory.join(format!("run/{daemon}.pid"))).unwrap().trim().parse().unwrap()
    }

    /// Kills a daemon, such as `datanode-2`. A NodeManager's containers die with it.
    #[track_caller]
    pub fn stop(&self, daemon: &str) {
        self.control("--stop", daemon);
    }

    /// Freezes a daemon, so that its sockets stay open and silent. A NodeManager's containers freeze with it.
    #[track_caller]
    pub fn freeze(&self, daemon: &str) {
        self.control("--freeze", daemon);
    }

    /// Lets a frozen daemon go on.
    #[track_caller]
    pub fn thaw(&self, daemon: &str) {
        self.control("--thaw", daemon);
    }

    /// Kills a daemon if it runs, starts it again, and waits until it is ready.
    #[track_caller]
    pub fn restart(&self, daemon: &str) {
        self.control("--restart", daemon);
    }

    #[track_caller]
    fn control(&self, option: &str, daemon: &str) {
        Outcome::of(Scratch::new().howdah(["sandbox", option, daemon]).arg(&self.directory)).success();
    }

    /// Kills the first daemon of a `--failover` pair, and waits until the second has taken over.
    #[track_caller]
    pub fn fail_over(&self, daemon: &str) {
        let process = self.process.as_ref().expect("a sandbox of the test's own");
        kill_process(Pid::from_raw(self.pid(daemon)).unwrap(), Signal::KILL).unwrap();
        eventually("the standby is active", || process.stderr().contains(&format!("{daemon} ended; ")).then_some(()));
    }
}
