//! Jobs on YARN that replace their output.

use howdah_testkit::Scratch;
use howdah_testkit::sandbox::{self, eventually};
use howdah_testkit::table::Table;

use crate::client::{Client, MANY, SINGLE};
use crate::held::{Held, kill, parent_of};

const REPLACE: &str = "-Dhowdah.output.mode=replace";

fn check_both_modes(layout: &str) {
    let parent = sandbox::strict().upload(&Scratch::new(), &[]);
    let table = Table::at(parent, |scratch, args| sandbox::strict().howdah(scratch, args));
    table.check_both_modes(&["-Dmapreduce.framework.name=yarn", layout]);
}

#[test]
fn both_modes_work_in_one_container() {
    check_both_modes(SINGLE);
}

#[test]
fn both_modes_work_in_many_containers() {
    check_both_modes(MANY);
}

/// A client whose `@/out` holds an earlier job's output.
fn with_old_output() -> Client {
    let client = Client::new();
    client.run(&["example", "wordcount", "-Dmapreduce.framework.name=local", "@/in", "@/out"]).success();
    client
}

#[test]
fn a_master_swaps_the_output_in_without_its_client() {
    let client = with_old_output();
    let generic = ["streaming", REPLACE, MANY, "-Dmapreduce.job.maps=1", "-Dmapreduce.job.reduces=0"];
    let job = ["-background", "-input", "@/in/a.txt", "-output", "@/out", "-mapper", "/bin/cat"];
    client.run(&[&generic[..], &job].concat()).success();
    eventually("the new output", || {
        (client.list("@") == ["in", "out"] && client.list("@/out") == ["_SUCCESS", "part-00000"]).then_some(())
    });
    assert_eq!(client.parts("out")["part-00000"], client.scratch.read("in/a.txt").as_bytes());
}

#[test]
fn a_job_that_fails_keeps_the_old_output() {
    let client = with_old_output();
    let before = client.parts("out");
    let mut job = Held::start_with(client, "@/out", &[REPLACE, MANY, "-Dmapreduce.map.maxattempts=1"]);
    job.task();
    assert_eq!(job.client.list("@/out"), ["_SUCCESS", "part-r-00000"]);
    job.release("false");
    job.ends_with(1, "failed");
    assert_eq!(job.client.parts("out"), before);
    eventually("the draft to go", || (job.client.list("@") == ["in", "out"]).then_some(()));
}

#[test]
#[ignore = "waits for a second master"]
fn a_second_master_publishes_to_a_shared_directory() {
    let client = Client::new();
    client.scratch.write("out/part-r-00000", "old");
    let output = format!("file://{}", client.scratch.join("out").display());
    let mut job = Held::start_with(client, &output, &[REPLACE, MANY]);
    job.task();
    kill(job.hadoops_master());
    job.task();
    job.release("cat");
    job.ends_with(0, "completed successfully");
    assert_eq!(job.client.list(&output), ["_SUCCESS", "part-00000"]);
    assert_eq!(job.client.scratch.output("out"), job.client.scratch.read("in/a.txt"));
}

#[test]
fn the_client_swaps_the_output_in_when_the_master_dies() {
    let mut job = Held::start_with(with_old_output(), "@/out", &[REPLACE, MANY]);
    job.task();
    let supervisor = parent_of(job.hadoops_master());
    // Both wait for this lock of another machine's job.
    let lock = "@/.out.howdah-lock/other";
    job.client.run(&["fs", "-mkdir", "-p", lock]).success();
    job.release("cat");
    eventually("the client to wait", || job.client.log().contains("Waiting for another job").then_some(()));
    kill(supervisor);
    assert_eq!(job.client.list("@/out"), ["_SUCCESS", "part-r-00000"]);
    job.client.run(&["fs", "-rmdir", lock]).success();
    job.ends_with(0, "completed successfully");
    job.leaves(&["in", "out"]);
}
