//! A Rust job with a loop, a lookup, several outputs and a bad record, on HDFS and in a bucket.

use howdah_testkit::buckets;
use howdah_testkit::{Outcome, Scratch};

use crate::client::Client;
use crate::library::example;

/// Node 3 learns of node 1 in the first round, and the second changes nothing.
const LINKS: &str = "2 1\n3 2\nnonsense\n8 9\n";
const ONE_BAD_RECORD: &str = "-Dhowdah.bad-records.max=1";

/// Checks a copy of the directory that holds the input and the output.
#[track_caller]
fn assert_islands(scratch: &Scratch, copy: &str) {
    let names = |dir: &str| {
        let entries = std::fs::read_dir(scratch.join(format!("{copy}/{dir}"))).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    };
    assert!(names("").iter().all(|name| !name.starts_with('.')), "{:?}", names(""));
    assert_eq!(names("out"), ["_SUCCESS", "_rejects", "members", "sizes"]);
    // In a bucket, a file that replaces another has its job's id in its name.
    let only_file = |dir: &str, name: &str| {
        let names = names(dir);
        assert!(names.len() == 1 && names[0].starts_with(name), "{names:?}");
        scratch.read(format!("{copy}/{dir}/{}", names[0]))
    };
    assert_eq!(only_file("out/members", "part-m-00000"), "1\t1\n2\t1\n3\t1\n8\t8\n9\t8\n");
    assert_eq!(only_file("out/sizes", "part-r-00000"), "1\t3\n8\t2\n");
    assert!(only_file("out/_rejects", "step-1-part-m-00000").contains("nonsense"));
}

fn on_hdfs(containers: &str) {
    let client = Client::new();
    client.scratch.write("links", LINKS);
    client.run(&["fs", "-put", "links", "@"]).success();
    let mut job = example(&client, "islands");
    job.args([ONE_BAD_RECORD, containers, &client.path("@/links"), &client.path("@/out")]);
    let outcome = Outcome::of(client.sandbox.configure(&mut job)).success();
    assert_eq!(outcome.stderr.matches("runs on YARN").count(), 6, "{}", outcome.stderr);
    client.run(&["fs", "-get", "@", "copy"]).success();
    assert_islands(&client.scratch, "copy");
}

/// Runs the job once with each of `options`.
fn in_bucket(options: &[&[&str]]) {
    let (client, bucket) = (Client::new(), buckets::s3());
    bucket.put("job/links", LINKS);
    for options in options {
        let mut job = example(&client, "islands");
        job.arg(ONE_BAD_RECORD).args(bucket.options()).args(*options);
        job.args([bucket.uri("job/links"), bucket.uri("job/out")]);
        Outcome::of(client.sandbox.configure(&mut job)).success();
    }
    bucket.run(&client.scratch, ["fs", "-get", &bucket.uri("job"), "copy"]).success();
    assert_islands(&client.scratch, "copy");
}

#[test]
fn a_loop_and_its_outputs_run_in_one_container_for_each_step() {
    on_hdfs("-Dhowdah.container=single");
}

#[test]
fn a_job_on_this_machine_writes_and_replaces_several_outputs_in_a_bucket() {
    in_bucket(&[&["-jt", "local"], &["-jt", "local", "-Dhowdah.output.mode=replace"]]);
}

#[test]
#[ignore = "six jobs in many containers take over a minute"]
fn a_loop_and_its_outputs_run_in_many_containers() {
    on_hdfs("-Dhowdah.container=many");
}

#[test]
#[ignore = "six jobs in many containers take over a minute"]
fn many_containers_write_several_outputs_in_a_bucket() {
    in_bucket(&[&["-Dhowdah.container=many"]]);
}
