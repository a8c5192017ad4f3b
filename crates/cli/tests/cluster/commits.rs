//! An attempt that has failed, been killed or been superseded never commits, however far it got.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use howdah_testkit::sandbox::eventually;
use howdah_testkit::{Outcome, hadoop};
use rustix::process::Signal;

use crate::client::{Client, MANY, SINGLE};
use crate::held::{Held, is_alive, kill, parent_of, send};

/// Copies its input, and leaves a file that is named after the attempt beside the parts. That needs a `file:` output.
const SIGNED_COPY: &str = "#!/bin/sh\n\
    dir=${mapreduce_task_output_dir#file:}\n\
    mkdir -p $dir && touch $dir/$mapreduce_task_attempt_id && cat\n";

fn local_output(client: &Client) -> String {
    format!("file://{}", client.scratch.join("out").display())
}

/// The ends of the names that `SIGNED_COPY` has left in the output, such as `m_000000_1`.
fn signatures(client: &Client) -> Vec<String> {
    let mut signatures = Vec::new();
    for name in client.list(&local_output(client)) {
        if name.starts_with("attempt_") {
            signatures.push(name.splitn(4, '_').last().unwrap().to_owned());
        }
    }
    signatures
}

#[test]
#[ignore = "a long fault run: a map and a reducer each need a second JVM"]
fn an_attempt_whose_jvm_fails_commits_nothing() {
    let client = Client::new();
    let scratch = &client.scratch;
    scratch.write("copy.sh", SIGNED_COPY);
    let source = scratch.write("FailsOnce.java", include_str!("FailsOnce.java"));
    hadoop::compile(&[source], &[], &scratch.join("classes"));
    let mut jar = scratch.command(hadoop::jdk_tool("jar"));
    Outcome::of(jar.args(["cf", "faults.jar", "-C", "classes", "."])).success();

    let generic = [
        "streaming",
        MANY,
        "-libjars",
        "faults.jar",
        "-Dmapreduce.job.map.output.collector.class=FailsOnce$Collector",
        "-Dmapreduce.job.reduce.shuffle.consumer.plugin.class=FailsOnce$Fetcher",
        "-Dmapreduce.job.maps=1",
    ];
    let output = local_output(&client);
    let job =
        ["-input", "@/in/a.txt", "-output", &output, "-file", "copy.sh", "-mapper", "copy.sh", "-reducer", "copy.sh"];
    let log = client.run(&[&generic[..], &job].concat()).success().stderr;
    assert!(log.contains("the map's disk is broken") && log.contains("the reducer's disk is broken"), "{log}");
    assert_eq!(scratch.read("out/part-00000").lines().count(), scratch.read("in/a.txt").lines().count());
    assert_eq!(signatures(&client), ["m_000000_1", "r_000000_1"]);
}

/// The stopped JVM stands for a node that the master cannot reach, and for the slower of two speculative attempts.
#[test]
fn an_attempt_that_is_killed_commits_nothing_though_its_task_has_finished() {
    let mut job = Held::start(&[MANY]);
    let task = job.task();
    send(Signal::STOP, parent_of(task));
    job.release("head -n 1");
    eventually("the first attempt's task has finished", || (!is_alive(task)).then_some(()));

    job.release("cat");
    let attempt = format!("{}_m_000000_0", job.id.replace("job", "attempt"));
    job.client.run(&["job", "-kill-task", &attempt]).success();
    job.ends_with(0, "completed successfully");
    job.leaves(&["in", "out"]);
}

/// The file in which the sandbox's NodeManager keeps the process id of the job's first master.
fn pid_file_of_first_master(job: &Held) -> PathBuf {
    let name = format!("container_*{}_01_000001.pid", job.id.trim_start_matches("job_"));
    let found = Outcome::of(Command::new("find").arg(job.client.sandbox.path()).args(["-name", &name]));
    found.text().lines().next().expect("the master's pid file").into()
}

#[test]
fn a_superseded_master_publishes_nothing() {
    let client = Client::new();
    let output = local_output(&client);
    let mut job =
        Held::start_with(client, &output, &[SINGLE, "-Dmapreduce.jobhistory.intermediate-done-dir=@/history"]);
    let first = job.task();
    send(Signal::STOP, first);

    // The cluster gives the master up when the shell around it dies. As on a lost node, the master itself lives on,
    // because the NodeManager's signals go to a stand-in.
    let mut stand_in = Command::new("cat").stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    std::fs::write(pid_file_of_first_master(&job), stand_in.id().to_string()).unwrap();
    kill(parent_of(first));
    let second = job.task();
    send(Signal::STOP, second);
    stand_in.wait().unwrap();

    job.release("cat");
    send(Signal::CONT, first);
    eventually("the first master ends", || (!is_alive(first)).then_some(()));
    let has_published = job.client.scratch.join("out").exists();
    let left_on_hdfs = job.client.list("@");
    send(Signal::CONT, second);
    assert!(!has_published);
    assert_eq!(left_on_hdfs, ["in"], "the first master has written a history");

    job.ends_with(0, "completed successfully");
    assert_eq!(job.client.scratch.read("out/part-00000"), job.client.scratch.read("in/a.txt"));
}

#[test]
fn two_tasks_that_write_one_name_fail_the_job() {
    let client = Client::new();
    let script = "#!/bin/sh\ndir=${mapreduce_task_output_dir#file:}/side\nmkdir -p $dir && cat > $dir/same\n";
    client.scratch.write("same.sh", script);
    let generic = ["streaming", MANY, "-Dmapreduce.job.reduces=0", "-Dmapreduce.map.maxattempts=1"];
    let output = local_output(&client);
    let job =
        ["-Dmapreduce.job.maps=1", "-input", "@/in", "-output", &output, "-file", "same.sh", "-mapper", "same.sh"];
    client.run(&[&generic[..], &job].concat()).failure(1, "two tasks wrote an output file called same");
}

#[test]
#[ignore = "a long fault run: it waits for Hadoop to speculate"]
fn of_a_stuck_attempt_and_its_speculative_twin_only_the_twin_commits() {
    let client = Client::new();
    // More than a pipe holds, so that an attempt that does not read is seen to make no progress.
    client.scratch.write("in/long", "a line\n".repeat(1 << 20));
    client.run(&["fs", "-put", "in/long", "@/in"]).success();
    let stick = "case $mapreduce_task_attempt_id in *_m_000000_0) sleep 240; exit 1;; esac\ncat";
    client.scratch.write("copy.sh", SIGNED_COPY.replace("&& cat", &format!("\n{stick}")));
    let generic = ["streaming", MANY, "-Dmapreduce.job.reduces=0", "-Dmapreduce.job.maps=1"];
    let output = local_output(&client);
    let job = ["-input", "@/in/{long,a.txt}", "-output", &output, "-file", "copy.sh", "-mapper", "copy.sh"];
    let log = client.run(&[&generic[..], &job].concat()).success().stderr;
    assert!(!log.contains("Status : FAILED"), "{log}");
    let signatures = signatures(&client);
    assert!(signatures.len() == 2 && signatures[0] == "m_000000_1", "{signatures:?}");
    assert_eq!(client.scratch.read("out/part-00000").lines().count(), 1 << 20);
}
