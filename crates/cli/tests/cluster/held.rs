//! A job that waits for the test, which can then kill or stop any of its processes at a known point.

use std::process::Child;

use howdah_testkit::sandbox::eventually;
use rustix::process::{Pid, Signal, kill_process};

use crate::client::Client;

/// A job of one map task, whose mapper says who started it and then waits for the test before it copies or fails.
pub struct Held {
    pub client: Client,
    process: Child,
    pub id: String,
}

impl Held {
    pub fn start(options: &[&str]) -> Self {
        Self::start_with(Client::new(), "@/out", options)
    }

    pub fn start_with(client: Client, output: &str, options: &[&str]) -> Self {
        let script = "#!/bin/sh\n(while [ -d $DIR ] && [ ! -e $DIR/go ]; do sleep 0.1; done) &\n\
            echo $! > $DIR/helper; echo $PPID > $DIR/new; mv $DIR/new $DIR/task\n\
            wait\nexec $(cat $DIR/go)\n";
        client.scratch.write("held.sh", script);
        let dir = format!("DIR={}", client.scratch.path().display());
        let job =
            ["-input", "@/in/a.txt", "-output", output, "-file", "held.sh", "-mapper", "held.sh", "-cmdenv", &dir];
        let generic = ["streaming", "-Dmapreduce.job.maps=1", "-Dmapreduce.job.reduces=0"];
        Self::of(client, &[&generic, options, &job].concat())
    }

    /// Starts a job whose own mapper waits for the file `go`.
    pub fn of(client: Client, args: &[&str]) -> Self {
        let (process, id) = client.start(args);
        Self { client, process, id }
    }

    /// Waits for the next attempt, and returns the howdah process that runs it.
    pub fn task(&self) -> i32 {
        let note = self.client.scratch.join("task");
        let pid = eventually("the mapper runs", || std::fs::read_to_string(&note).ok());
        std::fs::remove_file(note).unwrap();
        pid.trim().parse().unwrap()
    }

    pub fn release(&self, program: &str) {
        std::fs::rename(self.client.scratch.write("draft", program), self.client.scratch.join("go")).unwrap();
    }

    pub fn kill_client(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Hadoop's application master, found among this machine's processes by the job's own log directory.
    pub fn hadoops_master(&self) -> i32 {
        let application = self.id.replace("job", "application");
        let is_master = |pid: &i32| {
            let line = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            let mut words = line.split_terminator('\0');
            words.next().is_some_and(|program| program.ends_with("/java"))
                && words.next_back().is_some_and(|class| class.ends_with("MRAppMaster"))
                && line.contains(&application)
        };
        let pids =
            std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.into_iter().find(is_master).expect("the job's master")
    }

    #[track_caller]
    pub fn ends_with(&mut self, code: i32, message: &str) {
        let exit = self.process.wait().unwrap();
        let log = self.client.log();
        assert!(exit.code() == Some(code) && log.contains(message), "{exit}\n{log}");
        assert!(!self.client.is_staged(&self.id));
        assert!(!self.client.is_staged(&format!("{}.output", self.id)));
    }

    #[track_caller]
    pub fn leaves(&self, names: &[&str]) {
        eventually("only the output is left", || {
            (!self.client.is_staged(&self.id) && self.client.list("@") == names).then_some(())
        });
        if names.contains(&"out") {
            assert_eq!(self.client.list("@/out"), ["_SUCCESS", "part-00000"]);
            assert_eq!(self.client.parts("out")["part-00000"], self.client.scratch.read("in/a.txt").as_bytes());
        }
    }
}

pub fn is_alive(pid: i32) -> bool {
    std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty())
}

pub fn parent_of(pid: i32) -> i32 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap().trim().parse().unwrap()
}

pub fn send(signal: Signal, pid: i32) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

pub fn kill(pid: i32) {
    send(Signal::KILL, pid);
}
