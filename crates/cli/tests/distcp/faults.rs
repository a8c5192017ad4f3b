//! Kills, failing servers and listings that no local tree could give.

use std::process::Stdio;

use howdah_testkit::Scratch;
use howdah_testkit::buckets::{self, Fault, Request};

use crate::buckets::{command_line, distcp};
use crate::{FAILED, contents, copied_and_skipped, make_old, noise, scratch_with};

fn answer(status: u16, body: String) -> Option<Fault> {
    Some(Fault::Answer { status, headers: Vec::new(), body })
}

fn denied() -> Option<Fault> {
    answer(403, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>".into())
}

fn is_flat_listing(request: &Request) -> bool {
    request.target.contains("list-type") && !request.target.contains("delimiter")
}

/// A listing of files of one byte.
fn listing(keys: &[&str]) -> Option<Fault> {
    let entries: String =
        keys.iter().map(|key| format!("<Contents><Key>{key}</Key><Size>1</Size></Contents>")).collect();
    answer(200, format!("<ListBucketResult>{entries}</ListBucketResult>"))
}

fn tree() -> Scratch {
    let scratch = Scratch::new();
    for number in 0..40 {
        scratch.write(format!("in/{}/{number}", number % 3), noise(number, 1000));
    }
    scratch.write("in/large", noise(99, 18 << 20));
    scratch
}

#[test]
fn passing_faults_change_nothing() {
    let faults = Fault::PASSING;
    let scratch = tree();
    let (proxy, bucket) = buckets::s3().behind_proxy();
    proxy.set_rule(move |request| (request.number % 5 == 1).then(|| faults[request.number / 5 % faults.len()].clone()));
    distcp(&bucket, &scratch, "in @t").success();
    distcp(&bucket, &scratch, "@t down").success();
    assert!(contents(&scratch.join("down")) == contents(&scratch.join("in")));
}

#[test]
fn after_a_kill_each_file_is_whole_or_absent_and_an_update_goes_on() {
    let scratch = tree();
    let direct = buckets::s3();
    let (proxy, bucket) = direct.behind_proxy();
    let kill_when_held = |line| {
        let mut copy = bucket.howdah(&scratch, command_line(&bucket, line)).stderr(Stdio::null()).spawn().unwrap();
        proxy.wait_until_held();
        copy.kill().and_then(|()| copy.wait()).unwrap();
        proxy.clear_rule();
        proxy.discard_held();
    };
    proxy.set_rule(|request| request.target.contains("partNumber=2").then_some(Fault::Hold));
    kill_when_held("-m 1 in @t");
    assert_eq!(direct.keys().len(), 40);
    assert_eq!(copied_and_skipped(distcp(&direct, &scratch, "-update in @t")), (1, 40));
    assert_eq!(direct.uploads(), [""; 0]);

    proxy.set_rule(|request| (request.method == "GET" && request.target.ends_with("/large")).then_some(Fault::Hold));
    kill_when_held("-m 1 @t down");
    assert!(!scratch.join("down/large").exists());
    assert_eq!(copied_and_skipped(distcp(&direct, &scratch, "-update @t down")), (1, 40));
    assert!(contents(&scratch.join("down")) == contents(&scratch.join("in")));
}

#[test]
fn a_file_that_changes_while_it_is_uploaded_is_copied_again() {
    let scratch = scratch_with(&["in/a"]);
    let (proxy, bucket) = buckets::s3().behind_proxy();
    proxy.set_rule(|request| (request.method == "PUT").then_some(Fault::Hold));
    let copy = bucket.howdah(&scratch, command_line(&bucket, "in @t")).stderr(Stdio::piped()).spawn().unwrap();
    proxy.wait_until_held();
    make_old(&scratch.write("in/a", "AAAA"));
    proxy.clear_rule();
    proxy.release();
    assert_eq!(copied_and_skipped(copy.wait_with_output().unwrap().into()), (1, 0));
    assert_eq!(bucket.read("t/a"), "AAAA");
}

#[test]
fn nothing_is_deleted_when_a_listing_or_a_copy_is_denied() {
    let scratch = scratch_with(&["out/extra", "in/a"]);
    let (proxy, bucket) = buckets::s3().behind_proxy();
    bucket.put("t/extra", "old");
    bucket.put("t/d/b", "b");
    proxy.set_rule(|request| {
        let is_below = request.target.contains("list-type") && request.target.contains("prefix=t%2Fd");
        if is_flat_listing(request) || is_below { denied() } else { None }
    });
    scratch.write("out/d/b", "b");
    scratch.write("out/more", "more");
    distcp(&bucket, &scratch, "-update -delete -i @t out").failure(FAILED, "nothing was deleted");
    assert_eq!(contents(&scratch.join("out")), ["d/b=b", "extra=old", "more=more"]);

    proxy.set_rule(|request| if request.method == "PUT" { denied() } else { None });
    distcp(&bucket, &scratch, "-update -delete -i in @t").failure(FAILED, "File copy failed");
    assert_eq!(bucket.keys(), ["t/d/b", "t/extra"]);
}

#[test]
fn a_listing_in_another_order_deletes_nothing_that_the_source_has() {
    let scratch = scratch_with(&["out/extra"]);
    let (proxy, bucket) = buckets::s3().behind_proxy();
    for key in ["a-b", "a/x"] {
        bucket.put(&format!("t/{key}"), "1");
        scratch.write(format!("out/{key}"), "1");
    }
    proxy.set_rule(|request| if is_flat_listing(request) { listing(&["t/a/x", "t/a-b"]) } else { None });
    distcp(&bucket, &scratch, "-update -delete @t out").success();
    assert_eq!(contents(&scratch.join("out")), ["a-b=1", "a/x=1"]);
}

#[test]
fn an_empty_object_with_the_name_of_a_directory_is_its_marker() {
    let scratch = Scratch::new();
    let (proxy, bucket) = buckets::s3().behind_proxy();
    bucket.put("t/d/x", "1");
    let body = "<ListBucketResult><Contents><Key>t/d</Key><Size>0</Size></Contents>\
                <Contents><Key>t/d/x</Key><Size>1</Size></Contents></ListBucketResult>";
    proxy.set_rule(|request| if is_flat_listing(request) { answer(200, body.into()) } else { None });
    distcp(&bucket, &scratch, "@t out").success();
    assert_eq!(contents(&scratch.join("out")), ["d/x=1"]);
}

#[test]
fn a_key_that_is_no_path_stays_inside_the_target() {
    let scratch = scratch_with(&["place/"]);
    let (proxy, bucket) = buckets::s3().behind_proxy();
    bucket.put("t/first", "1");
    // MinIO stores no such keys, as Amazon's S3 does.
    proxy.set_rule(|request| match &request.target {
        _ if is_flat_listing(request) => listing(&["t/../up", "t//root", "t/first"]),
        target if target.contains("delimiter") && target.contains("prefix=t%2F..") => listing(&["t/../up"]),
        target if target.contains("delimiter") && !target.contains("max-keys") => answer(
            200,
            "<ListBucketResult><Contents><Key>t/first</Key><Size>1</Size></Contents>\
             <CommonPrefixes><Prefix>t/../</Prefix></CommonPrefixes></ListBucketResult>"
                .into(),
        ),
        _ => None,
    });
    let outcome = distcp(&bucket, &scratch, "-i @t place/out");
    assert_eq!(contents(scratch.path()), ["place/out/first=1", "place/out/．．/"], "{}", outcome.stderr);
    assert_eq!(outcome.counter("Files Failed"), 1);
}
