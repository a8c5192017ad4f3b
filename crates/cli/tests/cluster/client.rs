//! A user of the shared sandbox, with a directory on this machine and a copy of it on HDFS.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::{Child, Command, Stdio};

use howdah_testkit::sandbox::{self, Sandbox, eventually};
use howdah_testkit::{Outcome, Scratch, running_job};

pub const SINGLE: &str = "-Dhowdah.container=single";
pub const MANY: &str = "-Dhowdah.container=many";

const RECORD_COUNTERS: [&str; 5] =
    ["Map input records", "Map output records", "Reduce input groups", "Reduce input records", "Reduce output records"];

pub struct Client {
    pub scratch: Scratch,
    pub sandbox: &'static Sandbox,
    /// The directory on HDFS, for which `@` stands in arguments.
    pub home: String,
}

/// Lines of a word, a tab, and then a number, a comma and the line's place: many share a key, and no two are equal.
pub fn lines(seed: u64, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |place| format!("w{}é\t{},{seed}{place:04}\n", random.u8(..40), random.i32(-99..999));
    (0..count).map(line).collect()
}

impl Client {
    /// Its input `in` has two files, the later one longer, so that submitted order is not input order.
    pub fn new() -> Self {
        Self::on(sandbox::strict())
    }

    /// The same, on another sandbox than the shared one.
    pub fn on(sandbox: &'static Sandbox) -> Self {
        let scratch = Scratch::new();
        scratch.write("in/a.txt", lines(1, 300));
        scratch.write("in/b c.txt", lines(2, 500));
        Self { home: sandbox.upload(&scratch, &["in"]), scratch, sandbox }
    }

    /// `text`, with the directory on HDFS in place of `@`.
    pub fn path(&self, text: &str) -> String {
        text.replace('@', &self.home)
    }

    /// howdah, set to use the cluster, with no way to find a JVM.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.howdah(&self.scratch, args.iter().map(|arg| self.path(arg)));
        command.env("PATH", self.scratch.join("no-programs")).env_remove("JAVA_HOME");
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    pub fn run_locally(&self, args: &[&str]) -> Outcome {
        self.scratch.run(args.iter().map(|arg| arg.replace('@', ".")))
    }

    /// Starts a job, and returns its client and its id once it has been submitted.
    pub fn start(&self, args: &[&str]) -> (Child, String) {
        let log = File::create(self.scratch.join("log")).unwrap();
        let mut child = self.command(args).stdout(Stdio::null()).stderr(log).spawn().unwrap();
        let id = eventually("the job is submitted", || {
            let (ended, id) = (child.try_wait().unwrap().is_some(), running_job(&self.log()));
            assert!(id.is_some() || !ended, "{}", self.log());
            id
        });
        (child, id)
    }

    /// What the client of the job that was started last has logged.
    pub fn log(&self) -> String {
        self.scratch.read("log")
    }

    pub fn parts(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        self.sandbox.parts(&format!("{}/{name}", self.home))
    }

    /// The names in a directory on HDFS, hidden ones included.
    pub fn list(&self, directory: &str) -> Vec<String> {
        let listed = self.run(&["fs", "-ls", "-C", directory]).success().text();
        listed.lines().map(|line| line.rsplit('/').next().unwrap().to_owned()).collect()
    }

    pub fn staging_root(&self) -> String {
        format!("/tmp/hadoop-yarn/staging/{}/.staging", howdah_core::os::user_name())
    }

    pub fn is_staged(&self, id: &str) -> bool {
        self.list(&self.staging_root()).iter().any(|name| name == id)
    }

    /// Runs a job that writes `@/out` here and on the cluster, and compares the parts and the record counters.
    #[track_caller]
    pub fn same_as_local(&self, args: &[&str]) -> Outcome {
        let (local, remote) = (self.run_locally(args).success(), self.run(args).success());
        let layout = if args.contains(&MANY) { "in many containers" } else { "in one container" };
        assert!(remote.stderr.contains(layout), "{}", remote.stderr);

        let text = |parts: BTreeMap<String, Vec<u8>>| -> Vec<_> {
            parts.into_iter().map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect()
        };
        let expected = text(self.scratch.parts("out"));
        assert!(expected.iter().any(|(_, part)| !part.is_empty()), "the job has no output to compare");
        assert_eq!(text(self.parts("out")), expected);
        assert!(self.list("@/out").contains(&"_SUCCESS".to_owned()));
        assert_eq!(self.list("@"), ["in", "out"]);
        assert!(!self.is_staged(&remote.job_id()));

        // How much is combined before the shuffle depends on how the work is divided.
        let combines = local.counters().iter().any(|((_, name), &n)| name == "Combine input records" && n > 0);
        let compared = |name: &str| RECORD_COUNTERS.contains(&name) && !(combines && name == "Reduce input records");
        for ((_, name), value) in local.counters().iter().filter(|((_, name), _)| compared(name)) {
            assert_eq!(remote.counter(name), *value, "{name}");
        }
        remote
    }
}
