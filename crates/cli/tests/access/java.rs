//! Java jobs on buckets, through Hadoop's own connector.

use std::process::Stdio;

use howdah_testkit::buckets::{self, ACCESS_KEY, Fault, SECRET_KEY};
use howdah_testkit::{Outcome, hadoop, sandbox};

use crate::aws::keys_as_profile;
use crate::support::{User, holding, with_object};

const COUNTS: &str = "one\t2\ntwo\t1\n";

#[test]
fn a_profile_serves_a_job_that_copies_nothing() {
    let (proxy, bucket) = with_object(buckets::s3()).behind_proxy();
    let user = User::of("").env("AWS_ENDPOINT_URL", bucket.endpoint()).env("AWS_REGION", "us-east-1");
    let user = user.file("AWS_SHARED_CREDENTIALS_FILE", keys_as_profile("default"));
    let [input, output] = ["a", "out"].map(|key| format!("s3://{}/{key}", bucket.name()));
    user.run(&["jar", hadoop::examples_jar().to_str().unwrap(), "wordcount", &input, &output]).success();

    assert_eq!(bucket.read("out/part-r-00000"), COUNTS);
    let files: Vec<_> = bucket.keys().into_iter().filter(|key| !key.ends_with('/')).collect();
    assert_eq!((files, bucket.uploads()), (["a", "out/_SUCCESS", "out/part-r-00000"].map(String::from).into(), vec![]));
    assert!(proxy.requests().iter().all(|request| request.header("x-amz-copy-source").is_none()));
    assert_eq!(holding(user.scratch.home(), SECRET_KEY), "");
}

#[test]
fn of_two_jobs_for_one_output_the_later_claim_fails() {
    let bucket = with_object(buckets::s3());
    let (proxy, via) = bucket.behind_proxy();
    proxy.set_rule(|request| {
        (request.method == "PUT" && request.target.ends_with("/howdah-job")).then_some(Fault::Hold)
    });
    let (user, jar) = (User::with_keys(&via), hadoop::examples_jar());
    let mut job = user.command(&["jar", jar.to_str().unwrap(), "wordcount", &bucket.uri("a"), &bucket.uri("out")]);
    let running = job.stderr(Stdio::piped()).spawn().unwrap();
    proxy.wait_until_held();
    let rivals_mark = b"\x00\x0ajob_1_0001";
    bucket.put("out/_temporary/howdah-job", rivals_mark);
    proxy.clear_rule();
    proxy.release();

    Outcome::from(running.wait_with_output().unwrap()).failure(1, "already exists");
    assert_eq!(bucket.get("out/_temporary/howdah-job").unwrap(), rivals_mark);
    assert_eq!(bucket.get("out/_SUCCESS"), None);
}

#[test]
#[ignore = "ships the connector's jars to a job in many containers"]
fn a_cluster_gets_the_connector_with_the_job() {
    let bucket = with_object(buckets::s3());
    let user = User::of("").env("HADOOP_CONF_DIR", sandbox::shared().conf_dir());
    let (jar, options) = (hadoop::examples_jar(), bucket.options());
    let mut job = user.command(&["jar", jar.to_str().unwrap(), "wordcount"]);
    let counted = Outcome::of(job.args(options).args([bucket.uri("a"), bucket.uri("out")])).success();
    assert_eq!(bucket.read("out/part-r-00000"), COUNTS);
    assert!(bucket.read("out/_SUCCESS").contains("magic"));
    assert!(!counted.stderr.contains(SECRET_KEY) && !counted.stderr.contains(ACCESS_KEY));
    assert_eq!(holding(user.scratch.home(), SECRET_KEY), "");
}
