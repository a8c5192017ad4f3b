//! A Rust application submits and follows a job with no `howdah`, `hadoop` or `java` command.

use std::process::Command;

use howdah_testkit::{Outcome, howdah_exe};

use crate::client::Client;

#[test]
fn an_application_submits_itself() {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--workspace", "--example", "submit"]);
    build.args((!cfg!(debug_assertions)).then_some("--release"));
    Outcome::of(&mut build).success();

    let client = Client::new();
    let mut application = Command::new(howdah_exe().with_file_name("examples").join("submit"));
    application.env_clear().env("HOWDAH_HOME", client.scratch.home());
    application.args(["in", "out"].map(|name| format!("{}/{name}", client.home)));
    let report = Outcome::of(client.sandbox.configure(&mut application)).success().text();
    assert!(report.ends_with("SUCCEEDED after reading 800 lines\n"), "{report}");
    assert!(!report.split(' ').next().unwrap().parse::<howdah::task::JobId>().unwrap().is_local(), "{report}");

    client.run_locally(&["example", "wordcount", "@/in", "@/out"]).success();
    assert_eq!(client.parts("out"), client.scratch.parts("out"));
}
