//! Tidying up after a many-container job removes only what that job has made.

use howdah_core::conf::Configuration;
use howdah_testkit::Scratch;
use howdah_testkit::sandbox::eventually;
use rustix::process::Signal;

use crate::client::{Client, MANY};
use crate::held::{Held, is_alive, kill, parent_of, send};

/// Stops the howdah process around Hadoop's master, so that the test can act between the job's end and its tidying up.
fn stop_supervisor(job: &Held) -> i32 {
    let supervisor = parent_of(job.hadoops_master());
    send(Signal::STOP, supervisor);
    supervisor
}

#[test]
fn an_empty_directory_that_is_made_before_the_job_starts_is_kept() {
    let client = Client::new();
    // The NodeManager's launch script runs this command, after the client's check and before the master starts.
    let make_output =
        format!("-Dyarn.app.mapreduce.am.admin.user.env.MADE=`mkdir {}`", client.scratch.join("out").display());
    let output = format!("file://{}", client.scratch.join("out").display());
    client.run(&["example", "wordcount", MANY, &make_output, "@/in/a.txt", &output]).failure(1, "already exists");
    assert!(client.scratch.join("out").is_dir());
}

#[test]
#[ignore = "a job in many containers, for a rule that the other tests here take too"]
fn an_empty_directory_that_replaces_the_failed_jobs_own_is_kept() {
    let mut job = Held::start(&[MANY, "-Dmapreduce.map.maxattempts=1"]);
    job.task();
    job.kill_client();
    let supervisor = stop_supervisor(&job);
    job.release("false");
    eventually("Hadoop has aborted the job", || (!job.client.is_staged(&job.id)).then_some(()));
    job.client.run(&["fs", "-rmdir", "@/out"]).success();
    job.client.run(&["fs", "-mkdir", "@/out"]).success();

    send(Signal::CONT, supervisor);
    eventually("the master's container has ended", || (!is_alive(supervisor)).then_some(()));
    assert_eq!(job.client.list("@"), ["in", "out"]);
    assert!(!job.client.is_staged(&format!("{}.output", job.id)));
}

#[test]
fn a_file_that_someone_puts_in_the_output_of_a_running_job_is_kept() {
    let mut job = Held::start(&[MANY, "-Dmapreduce.am.max-attempts=1"]);
    job.task();
    job.client.run(&["fs", "-cp", "@/in/a.txt", "@/out/mine"]).success();
    kill(job.hadoops_master());
    job.ends_with(1, "Hadoop's application master ended");
    assert_eq!(job.client.list("@/out"), ["mine"]);
}

/// Hadoop 3.3 would obey the setting, and leave the job's claim in a committed output. The sandbox's 3.5 ignores it.
#[test]
fn hadoop_is_never_told_to_leave_its_temporary_files() {
    const KEY: &str = "mapreduce.fileoutputcommitter.cleanup.skipped";
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    scratch.run(["--dry-run", "dry", "example", "wordcount", MANY, &format!("-D{KEY}=true"), "in", "out"]).success();
    let mut job_xml = Configuration::empty();
    job_xml.add_file(scratch.join("dry/job.xml")).unwrap();
    assert_eq!(job_xml.raw(KEY), Some("false"));
}
