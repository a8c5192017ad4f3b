//! Replacing an output in a bucket, where old and new files show side by side for a moment.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use howdah_testkit::buckets::{self, Bucket, Fault, Proxy, Request};
use howdah_testkit::table::{MODES, Table, records};
use howdah_testkit::{Outcome, sandbox};

use crate::{both_clouds, finish, is_completion, start, uploads, writes_success};

const DAYS: [&str; 2] = ["dt=1", "dt=2"];

fn table_in(bucket: &Bucket) -> Table {
    let bucket = bucket.clone();
    Table::at(bucket.uri("store"), move |scratch, args| bucket.howdah(scratch, args))
}

/// Kills `job` at the first request that `is_wanted`, which the server has or has not seen, as `fault` says. Returns
/// false if there was no such request.
fn kill_at(
    proxy: &Proxy,
    job: &mut Command,
    fault: Fault,
    is_wanted: impl Fn(&Request) -> bool + Send + Sync + 'static,
) -> bool {
    proxy.set_rule(move |request| is_wanted(request).then(|| fault.clone()));
    let mut child = start(job);
    while !proxy.is_holding() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(2));
    }
    let is_held = proxy.is_holding();
    child.kill().unwrap();
    let outcome = finish(child);
    proxy.clear_rule();
    proxy.discard_held();
    assert!(is_held || outcome.code == 0, "{}", outcome.stderr);
    is_held
}

fn completes_last_day(request: &Request) -> bool {
    is_completion(request) && request.target.contains("2/part")
}

fn deletes_old_parts(request: &Request) -> bool {
    request.target.contains("?delete") || (request.method == "DELETE" && request.target.ends_with("part-r-00000"))
}

#[test]
fn both_modes_replace_what_they_should() {
    for bucket in both_clouds() {
        table_in(&bucket).check_both_modes(&[]);
        assert_eq!(uploads(&bucket), [""; 0]);
    }
}

#[test]
fn the_runs_of_a_backfill_all_survive() {
    for bucket in both_clouds() {
        table_in(&bucket).check_backfill();
    }
}

#[test]
fn what_is_not_an_output_or_is_an_input_is_refused() {
    let bucket = buckets::s3();
    let table = table_in(&bucket);
    bucket.put("store/out/a/notes.txt", "precious");
    table.write("replace", &DAYS, 0).failure(1, "is not a job's output");
    bucket.put("store/out/_SUCCESS", "");
    let input = table.uri().replace("s3a:", "s3:") + "/a";
    let mut job = table.command(&["example", "sort", "-Dhowdah.output.mode=replace", &input, &table.uri()]);
    Outcome::of(&mut job).failure(2, "holds the job's input");
    assert_eq!(bucket.keys(), ["store/out/_SUCCESS", "store/out/a/notes.txt"]);
}

#[test]
fn a_job_that_cannot_publish_restores_the_old_output() {
    let (proxy, bucket) = buckets::s3().behind_proxy();
    let table = table_in(&bucket);
    table.write("create", &DAYS, 0).success();
    let before = table.snapshot();
    let body = "<Error><Code>AccessDenied</Code></Error>".into();
    let refusal = Fault::Answer { status: 403, headers: Vec::new(), body };
    proxy.set_rule(move |request| completes_last_day(request).then(|| refusal.clone()));
    for mode in MODES {
        table.write(mode, &DAYS, 1).failure(1, "AccessDenied");
        assert_eq!(table.snapshot(), before);
        assert_eq!(uploads(&bucket), [""; 0]);
    }
}

#[test]
fn a_killed_swap_is_undone_until_all_new_files_show_and_then_finished() {
    let points = [completes_last_day, deletes_old_parts, writes_success];
    for (point, surviving_version) in points.into_iter().zip([0, 1, 1]) {
        let (proxy, bucket) = buckets::s3().behind_proxy();
        let table = table_in(&bucket);
        table.write("create", &DAYS, 0).success();
        assert!(kill_at(&proxy, &mut table.job("replace", &DAYS, 1, &[]), Fault::Hold, point));
        assert!(!table.snapshot().is_marked());
        table.write("replace-partitions", &["dt=3"], 2).success();
        table.assert_whole(&[records(&DAYS, surviving_version), records(&["dt=3"], 2)]);
        assert_eq!(uploads(&bucket), [""; 0]);
    }
}

#[test]
fn a_dead_jobs_swap_spares_what_has_been_put_there_since() {
    let (proxy, bucket) = buckets::s3().behind_proxy();
    let table = table_in(&bucket);
    table.write("create", &DAYS, 0).success();
    assert!(kill_at(&proxy, &mut table.job("replace", &DAYS, 1, &[]), Fault::Hold, deletes_old_parts));
    Outcome::of(&mut table.command(&["fs", "-rm", "-r", &table.uri()])).success();
    bucket.put("store/out/notes.txt", "precious");
    table.write("replace", &DAYS, 2).failure(1, "is not a job's output");
    assert_eq!(bucket.keys(), ["store/out/notes.txt"]);
}

#[test]
fn many_containers_replace_partitions() {
    let bucket = buckets::s3();
    let table = table_in(&bucket);
    table.write("create", &DAYS, 0).success();
    let options = [bucket.options(), vec!["-Dmapreduce.framework.name=yarn".into(), "-Dhowdah.container=many".into()]];
    let options = Vec::from_iter(options.iter().flatten().map(String::as_str));
    let mut job = table.job("replace-partitions", &["dt=2", "dt=3"], 1, &options);
    let log = Outcome::of(sandbox::shared().configure(&mut job)).success().stderr;
    assert!(log.contains("in many containers"), "{log}");
    sandbox::eventually("the job's claim to go", || bucket.keys().iter().all(|key| !key.contains("/.")).then_some(()));
    table.assert_whole(&[records(&["dt=1"], 0), records(&["dt=2", "dt=3"], 1)]);
}

/// Each kill comes just before or just after a request.
fn kill_jobs(bucket: &Bucket, mode: &str) {
    let (proxy, bucket) = bucket.behind_proxy();
    let table = table_in(&bucket);
    table.write("create", &DAYS, 0).success();
    let earlier = proxy.requests().len();
    table.write(mode, &["dt=1", "dt=2", "dt=3"], 0).success();
    let requests = proxy.requests().len() - earlier;
    proxy.stop_logging();

    let mut random = fastrand::Rng::with_seed(18);
    let (unmarked, replaced) = table.check_kills(mode, 100, |job| {
        let (point, sent) = (random.usize(..requests), AtomicUsize::new(0));
        let fault = if random.bool() { Fault::Hold } else { Fault::HoldAfter };
        kill_at(&proxy, job, fault, move |_| sent.fetch_add(1, Relaxed) == point)
    });
    println!("{mode} on {}: {unmarked} kills left no _SUCCESS and {replaced} the new data", table.uri());
    assert!(unmarked > 0 && replaced > 0);
    assert_eq!(uploads(&bucket), [""; 0]);
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_kills_of_replace_on_s3() {
    kill_jobs(&buckets::s3(), "replace");
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_kills_of_replace_partitions_on_s3() {
    kill_jobs(&buckets::s3(), "replace-partitions");
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_kills_of_replace_on_azure() {
    kill_jobs(&buckets::azure(), "replace");
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_kills_of_replace_partitions_on_azure() {
    kill_jobs(&buckets::azure(), "replace-partitions");
}
