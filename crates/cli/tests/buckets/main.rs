//! Object stores, on MinIO and Azurite: the file system, jobs that read and write it, and their commit under faults.

mod cluster;
mod committing;
mod faults;
mod files;
mod har;
mod jobs;
mod rejects;
mod replacing;

use std::collections::BTreeMap;
use std::process::{Child, Command, Stdio};

use howdah_testkit::buckets::{self, Bucket, Request};
use howdah_testkit::{Outcome, Scratch};

type Parts = BTreeMap<String, Vec<u8>>;

/// A new bucket on each server.
fn both_clouds() -> [Bucket; 2] {
    [buckets::s3(), buckets::azure()]
}

/// So many lines of a key, a tab and 80 more bytes. The same `seed` gives the same lines.
fn lines(seed: u64, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let filler = "x".repeat(72);
    (0..count).map(|number| format!("{:016x}\t{number:07} {filler}\n", random.u64(..))).collect()
}

/// Writes a file both in the bucket and in the working directory, where a local job can give the expected output.
fn put_input(scratch: &Scratch, bucket: &Bucket, key: &str, content: &str) {
    bucket.put(key, content);
    scratch.write(key, content);
}

/// The arguments of `howdah example NAME`.
fn example(name: &str, settings: &[&str], input: &str, output: &str) -> Vec<String> {
    let mut args = vec!["example".to_owned(), name.to_owned()];
    args.extend(settings.iter().map(|setting| format!("-D{setting}")));
    args.extend([input.to_owned(), output.to_owned()]);
    args
}

/// The keys of the bucket but those of the input, which is always `in`.
fn keys_but_input(bucket: &Bucket) -> Vec<String> {
    bucket.keys().into_iter().filter(|key| !key.starts_with("in/")).collect()
}

/// The keys of the bucket's unfinished uploads. MinIO lists those of all its buckets, unless it is asked about one key.
fn uploads(bucket: &Bucket) -> Vec<String> {
    let mut keys = bucket.uploads();
    keys.dedup();
    let mut own = Vec::new();
    for key in keys {
        let answer = bucket.request("GET", "", &[("prefix", &key), ("uploads", "")], b"");
        own.extend(std::iter::repeat_n(key, String::from_utf8_lossy(answer.body()).matches("<Upload>").count()));
    }
    own
}

/// Asserts that `out` holds exactly `parts` and `_SUCCESS`, and that nothing else is left in the bucket.
#[track_caller]
fn assert_whole(bucket: &Bucket, parts: &Parts) {
    assert_parts(bucket, parts);
    assert_eq!(keys_but_input(bucket).len(), parts.len() + 1, "{:?}", bucket.keys());
    assert_eq!(uploads(bucket), [""; 0]);
}

/// Asserts that `out` holds exactly `parts` and `_SUCCESS`.
#[track_caller]
fn assert_parts(bucket: &Bucket, parts: &Parts) {
    let mut expected: Vec<_> = parts.keys().map(|name| format!("out/{name}")).collect();
    expected.push("out/_SUCCESS".into());
    expected.sort();
    assert_eq!(bucket.keys().into_iter().filter(|key| key.starts_with("out/")).collect::<Vec<_>>(), expected);
    for (name, content) in parts {
        assert!(bucket.get(&format!("out/{name}")).as_ref() == Some(content), "{name} differs");
    }
}

#[track_caller]
fn assert_nothing_left(bucket: &Bucket) {
    assert_eq!(keys_but_input(bucket), [""; 0]);
    assert_eq!(uploads(bucket), [""; 0]);
}

fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

/// Whether the request completes an upload, on either cloud.
fn is_completion(request: &Request) -> bool {
    (request.method == "POST" && request.target.contains("uploadId=")) || request.target.contains("comp=blocklist")
}

fn writes_success(request: &Request) -> bool {
    request.method == "PUT" && request.target.ends_with("/out/_SUCCESS")
}
