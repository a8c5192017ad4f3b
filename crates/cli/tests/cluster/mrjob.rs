//! mrjob's Hadoop runner, with only the `hadoop` command changed.

use howdah_testkit::{Outcome, python};

use crate::client::Client;

fn mrjob(client: &Client, example: &str, runner: &str) -> Outcome {
    let python = python::with_packages(&["mrjob==0.7.4", "setuptools==80.9.0"]);
    let mut command = client.scratch.command(&python);
    command.args(["-m", &format!("mrjob.examples.{example}"), "--no-conf", "-r", runner, "in/a.txt"]);
    if runner == "hadoop" {
        command.arg("--hadoop-bin").arg(client.scratch.join("shims/bin/hadoop"));
        command.arg("--python-bin").arg(python);
    }
    Outcome::of(client.sandbox.configure(&mut command))
}

fn client() -> Client {
    let client = Client::new();
    client.run(&["shims", "shims"]).success();
    client
}

#[test]
fn a_job_of_two_steps_gives_what_it_gives_inline() {
    let client = client();
    let sorted = |outcome: &Outcome| {
        let mut lines: Vec<_> = outcome.text().lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let on_cluster = mrjob(&client, "mr_next_word_stats", "hadoop").success();
    assert!(on_cluster.stderr.contains("Submitted application application_"), "{}", on_cluster.stderr);
    assert!(on_cluster.stderr.contains("Map input records=300"), "{}", on_cluster.stderr);
    assert_eq!(sorted(&on_cluster), sorted(&mrjob(&client, "mr_next_word_stats", "inline").success()));
}

#[test]
fn a_failure_shows_its_traceback() {
    let log = mrjob(&client(), "mr_boom", "hadoop").failure(1, "Probable cause of failure").stderr;
    assert!(log.split_once("Probable cause of failure").unwrap().1.contains("Exception: BOOM"), "{log}");
}
