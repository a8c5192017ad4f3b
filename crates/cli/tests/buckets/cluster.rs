//! Jobs on YARN that read and write a bucket. The cluster itself has no connector for it.

use std::process::Command;

use howdah_testkit::buckets::{self, Bucket, Fault};
use howdah_testkit::{Outcome, Scratch, sandbox};

use crate::{
    assert_nothing_left, assert_whole, finish, is_completion, keys_but_input, lines, put_input, start, writes_success,
};

const MANY: &str = "-Dhowdah.container=many";

/// The command `words`, then the bucket's settings, then `args`.
fn on_cluster(scratch: &Scratch, bucket: &Bucket, words: &[&str], args: &[&str]) -> Command {
    let mut command = sandbox::shared().howdah(scratch, words);
    command.args(bucket.options()).args(args);
    command
}

fn streaming(scratch: &Scratch, bucket: &Bucket, script: &str) -> Command {
    scratch.write("task.sh", script);
    let (input, output) = (bucket.uri("in"), bucket.uri("out"));
    let settings = [MANY, "-Dmapreduce.job.maps=1", "-Dmapreduce.reduce.maxattempts=2", "-files", "task.sh"];
    let options = ["-input", &input, "-output", &output, "-mapper", "sh task.sh", "-reducer", "sh task.sh"];
    on_cluster(scratch, bucket, &["streaming"], &[&settings[..], &options].concat())
}

#[test]
fn two_steps_run_in_one_container_each() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    put_input(&scratch, &bucket, "in/a", "one two two\n");
    scratch.run(["example", "grep", "in", "out", "[a-z]+"]).success();
    let args = ["-Dhowdah.container=single", &bucket.uri("in"), &bucket.uri("out"), "[a-z]+"];
    Outcome::of(&mut on_cluster(&scratch, &bucket, &["example", "grep"], &args)).success();
    assert_whole(&bucket, &scratch.parts("out"));
}

#[test]
fn many_containers_publish_only_the_attempts_that_count() {
    let (scratch, (proxy, bucket)) = (Scratch::new(), buckets::s3().behind_proxy());
    bucket.put("in/a", "key\tvalue\n");
    // The first attempt at the reducer is killed with its upload started, and has no time to abort that.
    let script = r#"id=$mapreduce_task_attempt_id
        echo "${id##*_}" > "${mapreduce_task_output_dir#file:}/side-$mapreduce_task_ismap"
        cat
        case $id in *_r_*_0) seq 1000000; kill -9 $PPID;; esac"#;
    proxy.set_rule(|request| is_completion(request).then_some(Fault::Hold));
    let mut client = start(&mut streaming(&scratch, &bucket, script));
    sandbox::eventually("the job to publish", || {
        (proxy.is_holding() || client.try_wait().unwrap().is_some()).then_some(())
    });
    assert_eq!(keys_but_input(&bucket), [".out.howdah-claim"]);
    assert_eq!(crate::uploads(&bucket), ["out/part-00000", "out/part-00000", "out/side-false", "out/side-true"]);
    proxy.clear_rule();
    proxy.release();
    finish(client).success();
    let parts = [("part-00000", "key\tvalue\n"), ("side-false", "1\n"), ("side-true", "0\n")];
    assert_whole(&bucket, &parts.map(|(name, text)| (name.to_owned(), text.into())).into());
}

#[test]
fn the_client_finishes_publishing_when_the_master_dies() {
    let (scratch, (proxy, bucket)) = (Scratch::new(), buckets::s3().behind_proxy());
    put_input(&scratch, &bucket, "in/a", &lines(1, 300));
    let reducers = "-Dmapreduce.job.reduces=2";
    scratch.run(["example", "sort", reducers, "in", "out"]).success();
    proxy.set_rule(|request| writes_success(request).then_some(Fault::Hold));
    let args = [MANY, reducers, "-Dmapreduce.am.max-attempts=1", &bucket.uri("in"), &bucket.uri("out")];
    let mut client = start(&mut on_cluster(&scratch, &bucket, &["example", "sort"], &args));
    sandbox::eventually("the job to publish", || {
        (proxy.is_holding() || client.try_wait().unwrap().is_some()).then_some(())
    });
    assert!(client.try_wait().unwrap().is_none(), "{}", finish(client).stderr);

    // The claim names the process that is publishing, which is this job's master.
    let claim: serde_json::Value = serde_json::from_str(&bucket.read(".out.howdah-claim")).unwrap();
    let master = claim["process"]["id"].to_string();
    assert_ne!(master, client.id().to_string());
    proxy.clear_rule();
    Outcome::of(Command::new("kill").args(["-9", &master])).success();
    proxy.discard_held();
    finish(client).success();
    assert_whole(&bucket, &scratch.parts("out"));
}

#[test]
fn a_job_that_fails_in_many_containers_leaves_nothing() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    bucket.put("in/a", "key\tvalue\n");
    let script = r#"cat; $mapreduce_task_ismap && echo side > "${mapreduce_task_output_dir#file:}/side""#;
    Outcome::of(&mut streaming(&scratch, &bucket, script)).failure(1, "task.sh");
    assert_nothing_left(&bucket);
}
