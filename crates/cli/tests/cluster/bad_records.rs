//! The limit on bad records is for the whole job, however many containers it has.

use howdah_testkit::Outcome;

use crate::client::{Client, MANY, SINGLE};

/// Runs a job whose two tasks each reject their third line.
fn run(client: &Client, layout: &str, max: u32, reducer: &str) -> Outcome {
    client.scratch.write("map.awk", r#"NR == 3 { print "reporter:reject:3,third" > "/dev/stderr"; next } { print }"#);
    let limit = format!("-Dhowdah.bad-records.max={max}");
    let generic = [layout, &limit, "-Dmapreduce.job.maps=1", "-Dmapreduce.map.maxattempts=1", "-files", "map.awk"];
    let options = ["-input", "@/in", "-output", "@/out", "-mapper", "awk -f map.awk", "-reducer", reducer];
    client.run(&[&["streaming"], &generic[..], &options].concat())
}

#[track_caller]
fn assert_both_are_set_aside(client: &Client, outcome: Outcome) {
    assert_eq!(outcome.success().counter("Map skipped records"), 2);
    let rejects = client.run(&["fs", "-cat", "@/out/_rejects/*"]).success().text();
    assert_eq!(rejects.matches(r#".txt","line":3,"cause":"third","record":"w"#).count(), 2, "{rejects}");
    assert_eq!(client.run(&["fs", "-cat", "@/out/part-*"]).success().text().lines().count(), 798);
}

#[test]
fn one_container_sets_records_aside() {
    let client = Client::new();
    assert_both_are_set_aside(&client, run(&client, SINGLE, 2, "cat"));
}

#[test]
fn tasks_in_many_containers_share_one_limit() {
    let client = Client::new();
    run(&client, MANY, 1, "NONE").failure(1, "more bad records than the 1 that howdah.bad-records.max allows");
    assert_eq!(client.list("@"), ["in"]);
    assert_both_are_set_aside(&client, run(&client, MANY, 2, "cat"));
}
