//! What shows of an output while a job runs, and after it has failed, been killed or lost a race.

use std::process::Child;

use howdah_testkit::Scratch;
use howdah_testkit::buckets::{self, Bucket, Fault, Proxy, Request};

use crate::{
    Parts, assert_nothing_left, assert_whole, both_clouds, example, finish, is_completion, keys_but_input, lines,
    put_input, start, writes_success,
};

const CLAIM: &str = ".out.howdah-claim";

/// A sort into three parts, whose requests go through a proxy.
struct Job {
    scratch: Scratch,
    proxy: Proxy,
    /// The bucket without the proxy.
    bucket: Bucket,
    proxied: Bucket,
    args: Vec<String>,
    parts: Parts,
}

impl Job {
    fn new(bucket: Bucket) -> Self {
        let (scratch, (proxy, proxied)) = (Scratch::new(), bucket.behind_proxy());
        put_input(&scratch, &bucket, "in/a", &lines(1, 300));
        let settings = ["mapreduce.job.reduces=3"];
        scratch.run(example("sort", &settings, "in", "out")).success();
        let args = example("sort", &settings, &bucket.uri("in"), &bucket.uri("out"));
        Self { parts: scratch.parts("out"), scratch, proxy, bucket, proxied, args }
    }

    /// Starts the job, and returns when it is held at a request that `is_wanted`.
    fn hold_at(&self, is_wanted: fn(&Request) -> bool) -> Child {
        self.proxy.set_rule(move |request| is_wanted(request).then_some(Fault::Hold));
        let child = start(&mut self.proxied.howdah(&self.scratch, &self.args));
        self.proxy.wait_until_held();
        child
    }

    fn go_on(&self) {
        self.proxy.clear_rule();
        self.proxy.release();
    }

    fn kill(&self, mut child: Child) {
        child.kill().unwrap();
        child.wait().unwrap();
        self.proxy.discard_held();
    }

    fn run_again(&self) -> howdah_testkit::Outcome {
        self.bucket.run(&self.scratch, &self.args)
    }
}

fn reads_input(request: &Request) -> bool {
    request.target.ends_with("/in/a")
}

fn completes_last_part(request: &Request) -> bool {
    is_completion(request) && request.target.contains("00002")
}

#[test]
fn nothing_shows_early_success_comes_last_and_nothing_is_copied() {
    for bucket in both_clouds() {
        let job = Job::new(bucket);
        let child = job.hold_at(is_completion);
        assert_eq!(keys_but_input(&job.bucket), [CLAIM]);
        job.go_on();
        finish(child).success();
        assert_whole(&job.bucket, &job.parts);

        let requests = job.proxy.requests();
        assert!(requests.iter().rposition(is_completion) < requests.iter().position(writes_success));
        assert!(requests.iter().all(|request| request.headers.iter().all(|(name, _)| !name.contains("copy-source"))));
        job.run_again().failure(1, "already exists");
    }
}

#[test]
fn of_two_jobs_for_one_output_the_second_is_refused() {
    for bucket in both_clouds() {
        let job = Job::new(bucket);
        let first = job.hold_at(reads_input);
        job.run_again().failure(1, "is writing it from");
        job.go_on();
        finish(first).success();
        assert_whole(&job.bucket, &job.parts);
    }
}

#[test]
fn a_job_that_has_lost_its_claim_leaves_the_next_jobs_output_alone() {
    let job = Job::new(buckets::s3());
    let first = job.hold_at(reads_input);
    job.bucket.delete(CLAIM);
    job.run_again().success();
    job.go_on();
    finish(first).failure(1, "lost its claim");
    assert_whole(&job.bucket, &job.parts);
}

#[test]
fn a_file_that_someone_has_put_there_meanwhile_fails_the_job_and_stays() {
    let job = Job::new(buckets::s3());
    let child = job.hold_at(reads_input);
    job.bucket.put("out/part-r-00001", "theirs");
    job.go_on();
    finish(child).failure(1, "it was made while this job ran");
    assert_eq!(job.bucket.read("out/part-r-00001"), "theirs");
    job.bucket.delete("out/part-r-00001");
    assert_nothing_left(&job.bucket);
}

#[test]
fn the_next_run_reclaims_what_a_killed_job_has_left() {
    for point in [reads_input, is_completion, completes_last_part, writes_success] {
        for bucket in both_clouds() {
            let job = Job::new(bucket);
            job.kill(job.hold_at(point));
            assert_eq!(job.bucket.get("out/_SUCCESS"), None);
            job.run_again().success();
            assert_whole(&job.bucket, &job.parts);
        }
    }
}

#[test]
fn a_dead_jobs_claim_costs_neither_a_whole_output_nor_anothers_file() {
    let job = Job::new(buckets::s3());
    job.kill(job.hold_at(|request| request.method == "DELETE" && request.target.ends_with(CLAIM)));
    job.run_again().failure(1, "already exists");
    job.bucket.delete("out/_SUCCESS");
    job.bucket.put("out/part-r-00000", "theirs");
    job.run_again().failure(1, "already exists");
    assert_eq!(job.bucket.read("out/part-r-00000"), "theirs");
}

#[test]
fn a_job_that_cannot_publish_takes_back_what_has_shown() {
    let job = Job::new(buckets::s3());
    let refusal =
        Fault::Answer { status: 403, headers: Vec::new(), body: "<Error><Code>AccessDenied</Code></Error>".into() };
    job.proxy.set_rule(move |request| completes_last_part(request).then(|| refusal.clone()));
    job.proxied
        .run(&job.scratch, &job.args)
        .failure(1, "part-r-00002: the server answered 403 Forbidden (AccessDenied)");
    assert_nothing_left(&job.bucket);
}

#[test]
fn a_job_whose_task_fails_leaves_nothing() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    bucket.put("in/a", lines(1, 300));
    scratch.write("reduce.sh", r#"cat; [ "$mapreduce_task_partition" != 2 ]"#);
    let (input, output) = (bucket.uri("in"), bucket.uri("out"));
    let options = ["-input", &input, "-output", &output, "-mapper", "cat", "-reducer", "sh reduce.sh"];
    let args = [&["streaming", "-Dmapreduce.job.reduces=3", "-files", "reduce.sh"][..], &options].concat();
    bucket.run(&scratch, args).failure(1, "reduce.sh");
    assert_nothing_left(&bucket);
}
