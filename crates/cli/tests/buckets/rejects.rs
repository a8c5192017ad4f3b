//! Records that are set aside are published with the rest of a bucket's output, or not at all.

use howdah_testkit::buckets::{self, Bucket};
use howdah_testkit::{Outcome, Scratch, sandbox};

use crate::{assert_nothing_left, assert_whole, both_clouds};

/// The arguments of a job in a total order, two of whose four lines are bad.
fn job(scratch: &Scratch, bucket: &Bucket, settings: &[&str]) -> Vec<String> {
    bucket.put("in/a", "b\nbad\nbad\na\n");
    scratch.write("map.awk", r#"/bad/ { print "reporter:reject:" NR ",no" > "/dev/stderr"; next } { print }"#);
    let (input, output) = (bucket.uri("in"), bucket.uri("out"));
    let generic = ["-Dhowdah.output.total-order=true", "-Dmapreduce.job.maps=1", "-files", "map.awk"];
    let options = ["-input", &input, "-output", &output, "-mapper", "awk -f map.awk", "-numReduceTasks", "2"];
    let mut args = vec!["streaming".to_owned()];
    args.extend(bucket.options());
    args.extend([settings, &generic, &options].concat().into_iter().map(str::to_owned));
    args
}

#[track_caller]
fn assert_published(bucket: &Bucket) {
    let file = bucket.uri("in/a");
    let reject = |line| format!("{{\"file\":\"{file}\",\"line\":{line},\"cause\":\"no\",\"record\":\"bad\"}}\n");
    let rejects = reject(2) + &reject(3);
    let files = [("_rejects/part-00000.jsonl", &*rejects), ("part-00000", "a\t\n"), ("part-00001", "b\t\n")];
    assert_whole(bucket, &files.map(|(name, text)| (name.to_owned(), text.into())).into());
}

#[test]
fn rejects_are_published_only_with_the_output() {
    for bucket in both_clouds() {
        let scratch = Scratch::new();
        scratch.run(job(&scratch, &bucket, &["-Dhowdah.bad-records.max=1"])).failure(1, "more bad records than");
        assert_nothing_left(&bucket);
        scratch.run(job(&scratch, &bucket, &["-Dhowdah.bad-records.max=2"])).success();
        assert_published(&bucket);
    }
}

#[test]
#[ignore = "starts four JVMs, for paths that the tests of side files and of HDFS take too"]
fn many_containers_publish_rejects_and_nothing_of_the_sample() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    let args = job(&scratch, &bucket, &["-Dhowdah.bad-records.max=2", "-Dhowdah.container=many"]);
    Outcome::of(&mut sandbox::shared().howdah(&scratch, args)).success();
    assert_published(&bucket);
}
