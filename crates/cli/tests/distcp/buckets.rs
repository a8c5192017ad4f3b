//! To, from and between object stores.

use std::fs;

use howdah_testkit::buckets::{self, Bucket};
use howdah_testkit::{Outcome, Scratch};

use crate::{FAILED, INVALID, contents, copied_and_skipped, make_old, noise, scratch_with, words};

/// The words of `howdah distcp LINE`, in which `@` stands for the root of the bucket.
pub fn command_line(bucket: &Bucket, line: &str) -> Vec<String> {
    words(&format!("distcp {}", line.replace('@', &bucket.uri(""))))
}

#[track_caller]
pub fn distcp(bucket: &Bucket, scratch: &Scratch, line: &str) -> Outcome {
    bucket.run(scratch, command_line(bucket, line))
}

fn a_tree_goes_up_across_and_down(bucket: &Bucket) {
    let scratch = scratch_with(&["in/a/x", "in/a-b", "in/a.c/y", "in/empty/", "in/odd %2F#+é", "in/_SUCCESS"]);
    scratch.write("in/large", noise(1, 20 << 20));
    scratch.write("in/nothing", "");
    assert_eq!(copied_and_skipped(distcp(bucket, &scratch, "-p in @up")), (7, 0));
    assert_eq!(copied_and_skipped(distcp(bucket, &scratch, "@up @across")), (7, 0));
    assert_eq!(copied_and_skipped(distcp(bucket, &scratch, "@across down")), (7, 0));
    assert!(contents(&scratch.join("down")) == contents(&scratch.join("in")));
    for line in ["in @up", "@up @across", "@across down"] {
        assert_eq!(copied_and_skipped(distcp(bucket, &scratch, &format!("-update -delete {line}"))), (0, 7), "{line}");
    }

    // Changes of equal length, made at once and dated in the past.
    make_old(&scratch.write("in/a-b", "CHANGE"));
    make_old(&scratch.write("in/large", noise(2, 20 << 20)));
    fs::remove_file(scratch.join("in/a/x")).unwrap();
    fs::remove_dir_all(scratch.join("in/a.c")).unwrap();
    for line in ["in @up", "@up @across", "@across down"] {
        assert_eq!(copied_and_skipped(distcp(bucket, &scratch, &format!("-update -delete {line}"))), (2, 3), "{line}");
    }
    assert!(contents(&scratch.join("down")) == contents(&scratch.join("in")));
}

#[test]
fn a_tree_goes_through_s3() {
    a_tree_goes_up_across_and_down(&buckets::s3());
}

#[test]
fn a_tree_goes_through_azure() {
    a_tree_goes_up_across_and_down(&buckets::azure());
}

#[test]
fn a_tree_goes_from_one_cloud_to_another() {
    let (scratch, s3, azure) = (Scratch::new(), buckets::s3(), buckets::azure());
    s3.put("in/d/a", "text");
    let line = words(&format!("distcp {} -update {} {}", azure.options().join(" "), s3.uri("in"), azure.uri("out")));
    assert_eq!(copied_and_skipped(s3.run(&scratch, &line)), (1, 0));
    assert_eq!(azure.read("out/d/a"), "text");
    assert_eq!(copied_and_skipped(s3.run(&scratch, &line)), (0, 1));
}

#[test]
fn a_small_file_costs_one_request_and_an_unchanged_one_none() {
    const FILES: usize = 1100;
    /// Looking up the source or the target, and the two pages of its listing.
    const OVERHEAD: usize = 4;

    let scratch = Scratch::new();
    for number in 0..FILES {
        scratch.write(format!("in/{}/{number}", number % 50), number.to_string());
    }
    let (proxy, bucket) = buckets::s3().behind_proxy();
    let requests_of = |line| {
        let before = proxy.requests().len();
        distcp(&bucket, &scratch, line).success();
        proxy.requests().len() - before
    };
    for (line, most) in [("in @t", FILES), ("@t down", FILES), ("-update in @t", 0), ("-update @t down", 0)] {
        let requests = requests_of(line);
        assert!(requests <= most + OVERHEAD, "{line} made {requests} requests");
    }
    assert_eq!(contents(&scratch.join("down")), contents(&scratch.join("in")));

    fs::create_dir(scratch.join("none")).unwrap();
    // Two requests delete the files, and each of the 50 directories is looked at.
    assert!(requests_of("-update -delete none @t") < FILES / 4);
    assert_eq!(bucket.keys(), ["t/"]);
}

#[test]
fn tags_that_are_no_digests_cause_no_copy() {
    let (scratch, bucket) = (scratch_with(&["in/a", "in/b"]), buckets::s3());
    let kms = format!("-Dfs.s3a.encryption.algorithm=SSE-KMS -Dfs.s3a.encryption.key={}", buckets::KMS_KEY);
    distcp(&bucket, &scratch, &format!("{kms} in @t")).success();
    assert_eq!(copied_and_skipped(distcp(&bucket, &scratch, "-update in @t")), (0, 2));
}

#[test]
fn a_file_and_a_directory_never_get_one_name() {
    let (scratch, bucket) = (scratch_with(&["file/a", "dir/b/x"]), buckets::s3());
    for key in ["t/a.txt", "t/a/x", "t/b", "t/b.txt"] {
        bucket.put(key, "old");
    }
    distcp(&bucket, &scratch, "-update file @t").failure(FAILED, "Target is dir, Source is file");
    distcp(&bucket, &scratch, "-update dir @t").failure(FAILED, "Target is file, Source is dir");
    distcp(&bucket, &scratch, "-atomic file @new").failure(INVALID, "-atomic needs a store that renames");
    assert_eq!(bucket.keys(), ["t/a.txt", "t/a/x", "t/b", "t/b.txt"]);
}
