//! A job that fails or is stopped says why, and leaves nothing behind.

use std::fs;
use std::process::{Child, Command};

use howdah_testkit::{Outcome, Scratch};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{job, job_id, kill_both, run_job, start_waiting};

const IN_WORKERS: &str = "-Dhowdah.java.jvm-per-task=true";

/// A job with one good input, and one with `order` for its mapper.
fn misbehave(order: &str, options: &str) -> (Scratch, Command) {
    let scratch = Scratch::new();
    scratch.write("in/a.txt", "a line that is longer, so that its task comes first\n");
    scratch.write("in/b.txt", format!("{order}\n"));
    scratch.write("side/file.txt", "");
    fs::create_dir(scratch.join("tmp")).unwrap();
    let mut command = job(&scratch, &format!("Misbehave -files side/file.txt -Dhowdah.workers=1 {options} in out"));
    command.env("TMPDIR", scratch.join("tmp"));
    (scratch, command)
}

#[track_caller]
fn assert_clean(scratch: &Scratch) {
    assert!(!scratch.join("out").exists() && !scratch.join("file.txt").is_symlink());
    assert_eq!(fs::read_dir(scratch.join("tmp")).unwrap().count(), 0);
}

fn status(scratch: &Scratch, outcome: &Outcome) -> String {
    scratch.run(["job", "-status", &job_id(outcome)]).text()
}

/// Starts a job, and returns once its second task is waiting.
fn waiting() -> (Scratch, Child) {
    let (scratch, mut command) = misbehave("wait", "-Dmapreduce.job.reduces=0");
    let child = start_waiting(&scratch, &mut command);
    (scratch, child)
}

#[test]
fn a_failure_ends_with_the_users_exception() {
    let (scratch, mut command) = misbehave("throw", "-Dmapreduce.job.reduces=0");
    let outcome = Outcome::of(&mut command).failure(1, "Status : FAILED");
    let last = outcome.stderr.lines().last().unwrap();
    for part in ["b.txt:0+6", "IllegalStateException: the mapper gave up", "(Misbehave.java:"] {
        assert!(last.contains(part), "{last}");
    }
    assert!(!outcome.stderr.contains("due to: NA"));
    assert!(status(&scratch, &outcome).contains("the mapper gave up"));
    assert_clean(&scratch);
}

#[test]
fn a_value_of_the_wrong_class_gets_hadoops_message() {
    let (scratch, mut command) = misbehave("mismatch", "");
    Outcome::of(&mut command).failure(1, "Type mismatch in value from map: expected org.apache.hadoop.io.IntWritable");
    assert_clean(&scratch);
}

#[test]
fn too_many_counters_fail_the_job_only_if_a_limit_is_set() {
    let (scratch, mut command) = misbehave("count", "-Dmapreduce.job.counters.max=120");
    Outcome::of(&mut command).failure(1, "Too many counters");
    assert_clean(&scratch);
    assert_eq!(run_job(&scratch, "Misbehave in out").success().counter("counter 199"), 1);
}

#[test]
fn a_task_that_ends_the_jvm_fails_the_command() {
    for (order, code, cause) in [("exit", 1, "System.exit"), ("halt", 7, "its JVM ended with exit status: 7")] {
        let (scratch, mut command) = misbehave(order, "");
        Outcome::of(&mut command).failure(code, cause);
        assert_clean(&scratch);
    }
}

#[test]
fn a_task_that_fails_in_a_worker_jvm_says_why() {
    for (order, cause) in [
        ("throw", "b.txt:0+6: java.lang.IllegalStateException: the mapper gave up at jobs.Misbehave"),
        ("halt", "b.txt:0+5: java.io.IOException: The task's JVM is gone: it ended with exit code 7"),
        ("count", "Too many counters"),
    ] {
        let (scratch, mut command) = misbehave(order, &format!("{IN_WORKERS} -Dmapreduce.job.counters.max=120"));
        let outcome = Outcome::of(&mut command).failure(1, "failed with state FAILED");
        assert!(outcome.stderr.lines().last().unwrap().contains(cause), "{}", outcome.stderr);
        assert_clean(&scratch);
    }
    let (_scratch, mut unlimited) = misbehave("count", IN_WORKERS);
    assert_eq!(Outcome::of(&mut unlimited).success().counter("counter 199"), 1);
}

#[test]
fn a_worker_jvm_ends_with_its_job() {
    for (signal, code) in [(Signal::TERM, 143), (Signal::KILL, 137)] {
        let (scratch, mut command) = misbehave("wait", IN_WORKERS);
        let child = start_waiting(&scratch, &mut command);
        kill_process(Pid::from_child(&child), signal).unwrap();
        // The streams close when the worker has ended too.
        assert_eq!(Outcome::from(child.wait_with_output().unwrap()).code, code);
        assert!(!scratch.join("out").exists());
    }
}

#[test]
fn a_signal_kills_the_job() {
    let (scratch, child) = waiting();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let outcome = Outcome::from(child.wait_with_output().unwrap()).failure(143, "was killed");
    assert!(status(&scratch, &outcome).contains("KILLED"));
    assert_clean(&scratch);
}

#[test]
fn job_kill_kills_the_job() {
    let (scratch, child) = waiting();
    let listed = scratch.run(["job", "-list"]).success().text();
    let id = listed.split_whitespace().find(|word| word.starts_with("job_")).unwrap();
    scratch.run(["job", "-kill", id]).success();
    Outcome::from(child.wait_with_output().unwrap()).failure(1, "failed with state KILLED");
    assert_clean(&scratch);
}

#[test]
fn the_jvm_cleans_up_and_ends_when_howdah_is_killed() {
    let (scratch, mut child) = waiting();
    child.kill().unwrap();
    // The streams close when the JVM has ended too.
    assert_eq!(Outcome::from(child.wait_with_output().unwrap()).code, 137);
    assert!(!scratch.join("out").exists());

    scratch.write("in/b.txt", "calm\n");
    Outcome::of(job(&scratch, "Misbehave -files side/file.txt in out").env("TMPDIR", scratch.join("tmp"))).success();
    fs::remove_dir_all(scratch.join("out")).unwrap();
    assert_clean(&scratch);
}

#[test]
fn the_same_command_runs_again_after_both_processes_are_killed() {
    for (order, options) in [("wait", ""), ("calm", "-Dwait.at=commit")] {
        let (scratch, mut command) = misbehave(order, &format!("-Dmapreduce.job.reduces=0 {options}"));
        kill_both(start_waiting(&scratch, &mut command));
        assert_eq!(scratch.parts("out").len(), if order == "wait" { 0 } else { 2 });
        scratch.write("go", "");

        scratch.write("out/mine", "kept");
        Outcome::of(&mut command).failure(1, "out/mine may not be that job's").failure(1, "already exists");
        assert_eq!(scratch.read("out/mine"), "kept");
        fs::remove_file(scratch.join("out/mine")).unwrap();

        let again = Outcome::of(&mut command).success();
        assert!(again.stderr.contains("which a killed job had left unfinished"), "{}", again.stderr);
        assert_eq!(scratch.read("out/part-m-00001"), format!("{order}\t1\n"));
        assert_eq!(fs::read_dir(scratch.join("out")).unwrap().count(), 3);
        fs::remove_dir_all(scratch.join("out")).unwrap();
        assert_clean(&scratch);
    }
}

#[test]
fn a_running_job_keeps_its_output_from_a_rival() {
    let (scratch, child) = waiting();
    run_job(&scratch, "Misbehave in/a.txt out").failure(1, "already exists");
    scratch.write("go", "");
    Outcome::from(child.wait_with_output().unwrap()).success();
    assert_eq!(Vec::from_iter(scratch.parts("out").keys()), ["part-m-00000", "part-m-00001"]);
}

#[test]
fn a_job_fails_if_a_rival_takes_its_output_after_the_check() {
    let (scratch, mut command) = misbehave("calm", "-Dwait.at=check");
    let child = start_waiting(&scratch, &mut command);
    scratch.run(["example", "wordcount", "in/b.txt", "out"]).success();
    scratch.write("go", "");
    Outcome::from(child.wait_with_output().unwrap()).failure(1, "already exists");
    assert_eq!(scratch.output("out"), "calm\t1\n");
}

#[test]
fn an_input_that_changes_fails_the_job() {
    let (scratch, child) = waiting();
    scratch.write("in/a.txt", "another line\n");
    scratch.write("go", "");
    Outcome::from(child.wait_with_output().unwrap()).failure(1, "in/a.txt changed while the job read it");
    assert_clean(&scratch);
}

#[test]
fn an_output_that_exists_is_refused_and_kept() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "a\n");
    scratch.write("out/mine", "kept");
    run_job(&scratch, "Misbehave in.txt out").failure(1, "FileAlreadyExistsException");
    assert_eq!(scratch.read("out/mine"), "kept");

    // As Hadoop's own runner has it while a job runs.
    scratch.write("stock/_temporary/0/part", "kept");
    run_job(&scratch, "Misbehave in.txt stock").failure(1, "FileAlreadyExistsException");
    assert_eq!(scratch.read("stock/_temporary/0/part"), "kept");
}

#[test]
fn an_input_that_would_be_misread_is_refused_and_kept() {
    let scratch = Scratch::new();
    scratch.write("wide.txt", b"\xff\xfea\0\n\0");
    run_job(&scratch, "Misbehave wide.txt out").failure(1, "wide.txt is UTF-16 text").failure(1, "iconv -f UTF-16");

    scratch.write("edited.txt", "a\t2\n");
    scratch.write(".edited.txt.crc", b"crc\0\0\0\x02\0\x8b\x87\x9a\x59");
    run_job(&scratch, "Misbehave edited.txt out").failure(1, "Checksum error");
    assert_eq!(scratch.read("edited.txt"), "a\t2\n");
    assert!(!scratch.join("out").exists());
}
