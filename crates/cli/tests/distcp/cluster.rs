//! On HDFS, from this machine and as a job on YARN.

use howdah_testkit::{Outcome, Scratch, buckets, sandbox};

use crate::{FAILED, contents, copied_and_skipped, make_old, noise, scratch_with, words};

const HERE: &str = "distcp -Dmapreduce.framework.name=local";

/// A directory on the shared cluster, for which `@` stands in command lines.
struct Place {
    scratch: Scratch,
    dir: String,
}

impl Place {
    /// It holds the tree `in`, which is also on this machine.
    fn new() -> Self {
        let scratch = scratch_with(&["in/a", "in/d/b", "in/empty/"]);
        scratch.write("in/large", noise(1, 3 << 20));
        let dir = sandbox::shared().upload(&scratch, &["in"]);
        Self { scratch, dir }
    }

    /// Runs a howdah command, in which `%` stands for the working directory.
    #[track_caller]
    fn run(&self, line: &str) -> Outcome {
        let line = line.replace('@', &self.dir).replace(" %/", &format!(" file://{}/", self.scratch.path().display()));
        sandbox::shared().run(&self.scratch, words(&line))
    }

    #[track_caller]
    fn assert_equals_source(&self, dir: &str) {
        self.run(&format!("{HERE} -overwrite -delete {dir} %/fetched")).success();
        assert!(contents(&self.scratch.join("fetched")) == contents(&self.scratch.join("in")));
    }
}

#[test]
fn a_local_path_keeps_the_copy_on_this_machine() {
    let place = Place::new();
    let outcome = place.run("distcp %/in @/up").success();
    assert!(outcome.stderr.contains("runs on this machine and not on YARN") && !outcome.stderr.contains("Running job"));
    place.assert_equals_source("@/up");

    make_old(&place.scratch.write("in/a", "AAAA"));
    assert_eq!(copied_and_skipped(place.run("distcp -update %/in @/up")), (1, 2));
    assert_eq!(copied_and_skipped(place.run("distcp -update @/up %/fetched")), (1, 2));
    place.assert_equals_source("@/up");
}

#[test]
fn files_with_other_blocks_are_equal_unless_those_are_preserved() {
    let place = Place::new();
    place.run(&format!("{HERE} -Ddfs.blocksize=1m @/in @/out")).success();
    assert_eq!(copied_and_skipped(place.run(&format!("{HERE} -update @/in @/out"))), (0, 3));
    place.run("fs -setrep 2 @/in/a").success();
    place.run("fs -chown ann:staff @/in/a").success();
    assert_eq!(copied_and_skipped(place.run(&format!("{HERE} -Ddfs.blocksize=1m -update -p @/in @/out"))), (3, 0));
    let describe =
        |dir| place.run(&format!("fs -stat '%o %r %u %g %a %Y' {dir}/a {dir}/large {dir}/d")).success().text();
    assert_eq!(describe("@/out"), describe("@/in"));
}

#[test]
fn a_job_copies_in_several_tasks_and_deletes_afterwards() {
    let place = Place::new();
    place.scratch.write("old/a", "OLD!");
    place.scratch.write("old/extra", "extra");
    place.run("fs -put old @/out").success();
    let outcome = place.run("distcp -Dhowdah.container=many -m 2 -update -delete -log @/log -v @/in @/out").success();
    assert!(outcome.stderr.contains("number of splits:2"), "{}", outcome.stderr);
    assert_eq!(copied_and_skipped(outcome), (3, 0));
    assert_eq!(place.run("fs -cat @/log/part-m-00000").text().matches("FILE_COPIED").count(), 3);
    place.assert_equals_source("@/out");

    // With nothing to copy or to compare, no job is needed.
    assert!(
        !place.run("distcp -update -skipcrccheck -pt @/in/empty @/out/empty").success().stderr.contains("Running job")
    );
}

#[test]
fn a_job_copies_to_a_bucket_and_back_atomically() {
    let (place, bucket) = (Place::new(), buckets::s3());
    let (options, uri) = (bucket.options().join(" "), bucket.uri("t"));
    place.run(&format!("distcp {options} -m 1 @/in {uri}")).success().job_id();
    assert_eq!(bucket.keys(), ["t/a", "t/d/b", "t/empty/", "t/large"]);
    place.run(&format!("distcp {options} -m 1 -atomic {uri} @/back")).success().job_id();
    place.assert_equals_source("@/back");
    assert_eq!(place.run("fs -ls -C @").text().lines().count(), 2);
}

#[test]
fn a_job_that_fails_deletes_nothing() {
    let place = Place::new();
    let (proxy, bucket) = buckets::s3().behind_proxy();
    bucket.put("t/a", "new");
    let denied = buckets::Fault::Answer { status: 403, headers: Vec::new(), body: String::new() };
    proxy.set_rule(move |request| request.target.ends_with("/t/a").then(|| denied.clone()));
    let line = format!("distcp {} -update -delete {} @/in", bucket.options().join(" "), bucket.uri("t"));
    place.run(&line).failure(FAILED, "File copy failed");
    place.assert_equals_source("@/in");
}
