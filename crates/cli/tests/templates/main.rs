//! `howdah new`: each template is generated, built, tested, and run by the commands of its launch configurations.

mod mistakes;

use std::fs;
use std::process::Command;

use howdah_testkit::{Outcome, Scratch, python, sandbox};
use serde_json::Value;

/// A line of the sample's word count.
const COUNTED: &str = "\ncarries\t2\n";

/// A shell command in the project `my-job`.
fn inside(scratch: &Scratch, script: &str) -> Command {
    let mut command = scratch.cargo_shell(script);
    command.current_dir(scratch.join("my-job"));
    command
}

/// The command that VS Code runs for a launch configuration.
fn launch(scratch: &Scratch, title: &str) -> Command {
    let file: Value = serde_json::from_str(&scratch.read("my-job/.vscode/launch.json")).unwrap();
    let entry = file["configurations"].as_array().unwrap().iter().find(|entry| entry["name"] == title).unwrap();
    inside(scratch, entry["command"].as_str().unwrap())
}

#[track_caller]
fn check(language: &str, test: &str, passed: &str) {
    let (scratch, cluster) = (Scratch::new(), sandbox::shared());
    scratch.run(["new", "my-job", "--lang", language]).success();
    let path = if language == "python" { python::path_with_howdah() } else { std::env::var("PATH").unwrap() };
    let tested = Outcome::of(inside(&scratch, test).env("PATH", &path)).success();
    assert!((tested.text() + &tested.stderr).contains(passed), "{}{}", tested.text(), tested.stderr);

    // A configured cluster does not draw the local run away.
    let local = Outcome::of(cluster.configure(launch(&scratch, "Run locally").env("PATH", &path))).success();
    assert!(local.text().contains(COUNTED), "{}", local.text());
    assert!(scratch.output("my-job/output").contains(COUNTED));

    let remote = Outcome::of(cluster.configure(launch(&scratch, "Run on Hadoop").env("PATH", &path))).success();
    assert!(remote.stderr.contains("Submitted application application_"), "{}", remote.stderr);
    assert_eq!(remote.text().split_once('\n').unwrap().1, local.text().split_once('\n').unwrap().1);
}

#[test]
fn rust_builds_passes_its_test_and_runs_in_both_places() {
    check("rust", "cargo test --release", "1 passed");
}

#[test]
fn java_builds_passes_its_test_and_runs_in_both_places() {
    check("java", "mvn --batch-mode test", "Tests run: 1, Failures: 0, Errors: 0");
}

#[test]
fn python_passes_its_test_and_runs_in_both_places() {
    check("python", "python3 -m pytest", "1 passed");
}

#[test]
fn streaming_passes_its_test_and_runs_in_both_places() {
    check("streaming", "python3 -m unittest", "Ran 1 test");
}

#[test]
fn with_no_cluster_hadoop_fails_and_local_runs_twice() {
    let scratch = Scratch::new();
    scratch.run(["new", "my-job", "--lang", "streaming"]).success();
    let refused = Outcome::of(&mut launch(&scratch, "Run on Hadoop"));
    assert!(refused.code != 0 && refused.stderr.contains("no cluster is configured"), "{}", refused.stderr);
    for _ in 0..2 {
        Outcome::of(&mut launch(&scratch, "Run locally")).success();
    }
    assert_eq!(scratch.parts("my-job/output").len(), 2);
}

#[test]
fn the_other_ides_get_well_formed_files_that_run_the_same_script() {
    let scratch = Scratch::new();
    scratch.run(["new", "my-job", "--lang", "streaming"]).success();
    let values =
        "import sys, xml.etree.ElementTree as t; print(*(e.get('value') for e in t.parse(sys.argv[1]).iter()))";
    for (title, place) in [("Run locally", "local"), ("Run on Hadoop", "hadoop")] {
        for file in [format!("my-job/.run/{title}.run.xml"), format!("my-job/.howdah/{title}.launch")] {
            let found = Outcome::of(scratch.command("python3").args(["-c", values, &file])).success().text();
            assert!(found.contains(&format!(".howdah/run.sh {place}")), "{file}: {found}");
        }
    }
}

#[test]
fn here_adds_only_launch_configurations_and_overwrites_nothing() {
    let scratch = Scratch::new();
    scratch.run(["new", "--here"]).failure(2, "--lang");
    scratch.write("pom.xml", "<project/>");
    scratch.write(".vscode/launch.json", "mine");
    scratch.run(["new", "--here"]).failure(2, "--main");
    let said = scratch.run(["new", "--here", "--main", "a.Outer$Driver"]).success().text();
    assert!(said.contains("Kept your .vscode/launch.json") && said.contains("Added .howdah/run.sh"), "{said}");
    assert_eq!(scratch.read(".vscode/launch.json"), "mine");
    assert!(scratch.read(".howdah/run.sh").contains("howdah jar target/classes 'a.Outer$Driver' "));
    assert_eq!(scratch.parts(".").into_keys().collect::<Vec<_>>(), ["pom.xml"]);
}

#[test]
fn here_takes_a_mapper_for_a_streaming_project() {
    let scratch = Scratch::new();
    scratch.write("mapper.py", "");
    scratch.run(["new", "--here"]).success();
    assert!(scratch.read(".howdah/run.sh").contains("howdah streaming "));
}

#[test]
fn a_bad_name_or_library_makes_nothing() {
    let scratch = Scratch::new();
    scratch.run(["new", "my job"]).failure(2, "cannot name a project");
    scratch.run(["new", "howdah"]).failure(2, "Cargo cannot build");
    scratch.run(["new", "job", "--library", "nowhere"]).failure(1, "howdah's source is not in nowhere");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);

    scratch.run(["new", "job", "--library", "https://git.example/howdah.git"]).success();
    scratch.run(["new", "job"]).failure(1, "--here");
    assert!(scratch.read("job/Cargo.toml").contains(r#"howdah = { git = "https://git.example/howdah.git" }"#));
}
