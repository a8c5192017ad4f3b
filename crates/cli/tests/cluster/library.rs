//! A Rust application submits and follows a job with no `howdah`, `hadoop` or `java` command.

use std::process::Command;

use howdah_testkit::{Outcome, example_exe};

use crate::client::Client;

/// One of the library's examples, built and set to run in the client's directory.
pub fn example(client: &Client, name: &str) -> Command {
    let mut application = Command::new(example_exe(name));
    application.env_clear().env("HOWDAH_HOME", client.scratch.home()).current_dir(client.scratch.path());
    application
}

#[test]
fn side_files_of_one_name_and_the_counters_of_two_steps() {
    let client = Client::new();
    client.scratch.write("users/part-r-00000", "1\tAda\n2\tAlan\n");
    client.scratch.write("items/part-r-00000", "1\ttea\n2\tjam\n");
    client.scratch.write("orders", "1 2\n2 1\n9 1\n1 2\n");
    client.run(&["fs", "-put", "orders", "@"]).success();

    let mut application = example(&client, "orders");
    application.args(["users/part-r-00000", "items/part-r-00000", &client.path("@/orders"), &client.path("@/out")]);
    let outcome = Outcome::of(client.sandbox.configure(&mut application)).success();
    assert!(outcome.stderr.contains("runs on YARN"), "{}", outcome.stderr);
    assert_eq!(client.parts("out")["part-r-00000"], b"2\tAda\tjam\n1\tAlan\ttea\n");
    assert_eq!(outcome.counter("Unknown"), 1);
}

#[test]
fn an_application_submits_itself() {
    let client = Client::new();
    let mut application = example(&client, "submit");
    application.args(["in", "out"].map(|name| format!("{}/{name}", client.home)));
    let report = Outcome::of(client.sandbox.configure(&mut application)).success().text();
    assert!(report.ends_with("SUCCEEDED after reading 800 lines\n"), "{report}");
    assert!(!report.split(' ').next().unwrap().parse::<howdah_runtime::task::JobId>().unwrap().is_local(), "{report}");

    client.run_locally(&["example", "wordcount", "@/in", "@/out"]).success();
    assert_eq!(client.parts("out"), client.scratch.parts("out"));
}
