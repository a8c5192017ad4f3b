//! A job on buckets leaves no key in what it logs or records.

use howdah_testkit::buckets::{self, ACCOUNT_KEY, SECRET_KEY};
use howdah_testkit::sandbox;

use crate::support::{User, holding, with_object};

#[test]
fn a_local_job_leaves_no_key() {
    let (input, output) = (with_object(buckets::s3()), buckets::azure());
    let options = output.options();
    let user = User::with_keys(&input).env("HADOOP_ROOT_LOGGER", "TRACE");
    let (from, to) = (input.uri("a"), output.uri("out"));
    let job =
        ["streaming", &options[0], &options[1], "-input", &from, "-output", &to, "-mapper", "sh -c 'cat; env >&2'"];
    let dry_run = user.run(&[&["--dry-run", "dry"], &job[..]].concat()).success();
    let run = user.run(&job).success();
    assert_eq!(output.read("out/part-00000"), "one two one\t\n");
    assert_ne!(holding(user.scratch.home(), "fs_s3a_secret_key=<redacted>"), "");
    for key in [SECRET_KEY, ACCOUNT_KEY] {
        for text in [&dry_run.stderr, &dry_run.text(), &run.stderr] {
            assert!(!text.contains(key), "{text}");
        }
        assert_eq!(holding(user.scratch.home(), key) + &holding(user.scratch.join("dry"), key), "");
    }
}

#[test]
fn keys_in_a_path_are_refused_and_not_repeated() {
    let user = User::of(format!("s3a://me:{SECRET_KEY}@logs/a"));
    let message = user.is_refused("must not hold credentials");
    assert!(!message.contains(SECRET_KEY), "{message}");
}

#[test]
fn containers_get_the_keys_of_the_configuration_and_not_those_of_the_environment() {
    let (bucket, sandbox) = (with_object(buckets::s3()), sandbox::shared());
    let user = User::of("").env("HADOOP_CONF_DIR", sandbox.conf_dir());
    let user = user.env("AWS_ACCESS_KEY_ID", buckets::ACCESS_KEY).env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
    let count = |options: &[&str]| {
        let endpoint = format!("-Dfs.s3a.endpoint={}", bucket.endpoint());
        // The sandbox may have been started with logins in its environment. This keeps containers from the others.
        let only_keys = "-Dfs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider,\
                         com.amazonaws.auth.EnvironmentVariableCredentialsProvider";
        let start = ["example", "wordcount", "-Dhowdah.container=single", &endpoint, only_keys];
        user.run(&[&start[..], options, &[&bucket.uri("a"), &bucket.uri("out")]].concat())
    };
    let refused = count(&[]).failure(1, "a YARN container has neither the variables nor the logins");
    let keys = bucket.configure(&user.scratch).join("core-site.xml");
    let counted = count(&["-conf", keys.to_str().unwrap()]).success();
    assert_eq!(bucket.read("out/part-r-00000"), "one\t2\ntwo\t1\n");
    for outcome in [refused, counted] {
        let logs = sandbox.path().join("logs/containers").join(outcome.job_id().replace("job", "application"));
        assert_eq!(holding(logs, SECRET_KEY) + &holding(user.scratch.home(), SECRET_KEY), "");
        assert!(!outcome.stderr.contains(SECRET_KEY));
    }
}
