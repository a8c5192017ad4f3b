//! A total order on a cluster. In many containers its cuts come from a sample.

use std::process::Command;

use howdah_testkit::Outcome;

use crate::client::{Client, MANY, SINGLE};

const ORDERED: [&str; 2] = ["-Dhowdah.output.total-order=true", "-Dmapreduce.job.reduces=4"];

/// A client whose `big` has lines of a key and their own number. Half of them have one key.
fn with_skewed_input(count: u32, is_sorted: bool) -> Client {
    let mut random = fastrand::Rng::with_seed(1);
    let key = |number: u32| if number.is_multiple_of(2) { 400_000 } else { random.u32(..1_000_000) };
    let mut lines: Vec<_> = (0..count).map(key).zip(0..).map(|(key, n)| format!("{key:06}\t{n:050}\n")).collect();
    if is_sorted {
        lines.sort();
    }
    let client = Client::new();
    client.scratch.write("big", lines.concat());
    client.run(&["fs", "-put", "big", "@/big"]).success();
    client
}

/// Runs a job that writes `@/out` in many containers, and compares it with a local one. Returns its largest part's size
/// as a multiple of the mean.
#[track_caller]
fn largest_part(client: &Client, command: &[&str], rest: &[&str]) -> f64 {
    let args = [command, &[MANY], &ORDERED, rest].concat();
    client.run_locally(&args).success();
    let outcome = client.run(&args).success();
    assert_eq!(outcome.stderr.matches("Running job:").count(), 1, "{}", outcome.stderr);
    assert!(client.list("@").iter().all(|name| !name.starts_with('.')), "the sample was left behind");

    let parts: Vec<_> = client.parts("out").into_values().collect();
    assert!(parts.concat() == client.scratch.output("out").as_bytes(), "the joined parts differ");
    parts.iter().map(Vec::len).max().unwrap() as f64 / (parts.concat().len() / 4) as f64
}

#[test]
fn one_container_cuts_where_this_machine_does() {
    let args = ["example", "sort", SINGLE, ORDERED[0], ORDERED[1], "@/in", "@/out"];
    let outcome = Client::new().same_as_local(&args);
    assert!(!outcome.stderr.contains("samples"), "{}", outcome.stderr);
}

#[test]
#[ignore = "starts a JVM for each of several reducers"]
fn many_containers_divide_a_heavy_key_of_sorted_input() {
    let client = with_skewed_input(30_000, true);
    let rest = ["-Dmapreduce.input.fileinputformat.split.maxsize=400000", "-Dhowdah.container.many.input=1g"];
    assert!(largest_part(&client, &["example", "sort"], &[&rest[..], &["@/big", "@/out"]].concat()) < 1.25);
}

#[test]
#[ignore = "starts some thirty JVMs, and sorts input that is larger than its sample"]
fn many_containers_give_even_parts_from_any_input() {
    for is_sorted in [false, true] {
        let client = with_skewed_input(600_000, is_sorted);
        let options = ["-Dmapreduce.job.maps=3", "-input", "@/big", "-output", "@/out", "-mapper", "cat"];
        assert!(largest_part(&client, &["streaming"], &options) < 1.25);
    }

    let client = with_skewed_input(100_000, true);
    Outcome::of(Command::new("gzip").arg(client.scratch.join("big"))).success();
    client.run(&["fs", "-put", "big.gz", "@/big.gz"]).success();
    assert!(largest_part(&client, &["example", "sort"], &["@/big.gz", "@/out"]) < 1.25);

    // Each of these words but one comes once, and the counts of that one must meet in one reducer.
    assert!(largest_part(&with_skewed_input(100_000, false), &["example", "wordcount"], &["@/big", "@/out"]) < 1.5);
}

#[test]
fn a_mapper_that_fails_on_the_sample_fails_the_job() {
    let client = Client::new();
    let options = ["-Dmapreduce.map.maxattempts=1", "-input", "@/in", "-output", "@/out", "-mapper", "false"];
    client.run(&[&["streaming", MANY], &ORDERED[..], &options].concat()).failure(1, "subprocess failed with code 1");
    assert_eq!(client.list("@"), ["in"]);
}
