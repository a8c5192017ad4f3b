//! Runs the tests under `crates/console/web/tests` in headless Chromium: `/usr/bin/chromium`, or the one that `CHROMIUM` names.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use howdah_testkit::{Outcome, Scratch, buckets, cached, hadoop, python, refuse_if_quick, sandbox};

use crate::server::{Server, column, text};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const WORDS: &str = "to be or\nnot to be\n";

fn web(name: &str) -> PathBuf {
    Path::new(CRATE).join("../console/web").join(name)
}

/// Runs one file of tests, from a copy that lies beside Playwright.
fn run(file: &str, server: &Server, settings: &[(&str, &str)]) {
    refuse_if_quick("a browser");
    let installed = cached("playwright", fs::read(web("package-lock.json")).unwrap(), |dir| {
        for name in ["package.json", "package-lock.json"] {
            fs::copy(web(name), dir.join(name)).unwrap();
        }
        Outcome::of(Command::new("npm").args(["ci", "--omit=dev"]).current_dir(dir)).success();
    });
    let copy = Scratch::new();
    symlink(installed.join("node_modules"), copy.join("node_modules")).unwrap();
    for source in [web("package.json"), web("tests/browser.js"), web("tests").join(file)] {
        fs::copy(&source, copy.join(source.file_name().unwrap())).unwrap();
    }
    let mut node = copy.command("node");
    node.args(["--test-reporter=spec", file]).env("CONSOLE_ADDRESS", &server.address).envs(settings.iter().copied());
    let report = Outcome::of(&mut node).success().text();
    assert!(report.contains("fail 0") && !report.contains("pass 0"), "{report}");
}

/// The Java template's word count, in a jar with no main class in its manifest.
fn jar() -> String {
    let source = Path::new(CRATE).join("templates/java/WordCount.java");
    let dir = cached("console-jar", fs::read(&source).unwrap(), |dir| {
        hadoop::compile(&[source], &[], &dir.join("classes"));
        let mut jar = Command::new(hadoop::jdk_tool("jar"));
        Outcome::of(jar.args(["cf", "words.jar", "-C", "classes", "."]).current_dir(dir)).success();
    });
    dir.join("words.jar").display().to_string()
}

#[test]
fn heavy_the_pages_work() {
    let scratch = Scratch::new();
    scratch.write("sales.csv", "city,paid,<b>note</b>\nRome,2.5,\n");
    scratch.run(["example", "sum", "sales.csv", "totals.parquet", "city", "paid"]).success();
    run("pages.test.js", &Server::start(&scratch, &[]), &[("CONSOLE_ROOT", scratch.path().to_str().unwrap())]);
}

#[test]
fn heavy_the_file_pages_work_on_a_bucket() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(b"unpacked\n").unwrap();
    bucket.put("logs/a.gz", gzip.finish().unwrap());
    let serve = ["serve", "--port", "0", "--root", ".", "--root", &bucket.uri("")];
    run("bucket.test.js", &Server::spawn(&mut bucket.howdah(&scratch, serve)), &[("CONSOLE_BUCKET", bucket.name())]);
    assert_eq!(bucket.keys(), ["logs/a.gz", "notes & 100% #1/"]);
}

#[test]
fn heavy_jobs_run_on_this_machine() {
    let scratch = Scratch::new();
    scratch.write("words.txt", WORDS);
    let data = scratch.path().to_str().unwrap();
    let settings = [("CONSOLE_PLACE", "This machine"), ("CONSOLE_DATA", data), ("CONSOLE_JAR", &jar())];
    run("submit.test.js", &Server::start(&scratch, &[]), &settings);
}

#[test]
fn heavy_python_jobs_run() {
    let scratch = Scratch::new();
    scratch.write("words.txt", WORDS);
    let interpreter = python::with_howdah().join("python");
    run("python.test.js", &Server::start(&scratch, &[]), &[("CONSOLE_PYTHON", interpreter.to_str().unwrap())]);
}

#[test]
fn heavy_jobs_run_on_the_cluster() {
    let (scratch, cluster) = (Scratch::new(), sandbox::shared());
    scratch.write("words.txt", WORDS);
    let data = cluster.upload(&scratch, &["words.txt"]);
    let server = Server::spawn(&mut cluster.howdah(&scratch, ["serve", "--port", "0"]));
    run("submit.test.js", &server, &[("CONSOLE_PLACE", "Cluster"), ("CONSOLE_DATA", &data), ("CONSOLE_JAR", &jar())]);

    // A console that has no record of these jobs learns of them, and of the kill, from the cluster.
    let own = server.get(&format!("jobs?search={data}/killed"));
    let (elsewhere, id) = (Scratch::new(), text(&own["jobs"][0]["id"]));
    let other = Server::spawn(&mut cluster.howdah(&elsewhere, ["serve", "--port", "0"]));
    let listed = || other.get(&format!("jobs?search={id}&state=killed"))["total"] == 1;
    sandbox::eventually("the killed job", || listed().then_some(()));
    assert_eq!(other.get(&format!("jobs/{id}"))["state"], "KILLED");

    other.call("POST", &format!("files/directory?path={data}/new")).ok();
    other.call_with("PUT", &format!("files/content?path={data}/new/a"), "sent\n").ok();
    other.call("POST", &format!("files/rename?path={data}/new/a&to={data}/new/b")).ok();
    assert_eq!(column(&other.get(&format!("files?path={data}/new"))["entries"], "name"), ["b"]);
    assert_eq!(cluster.run(&scratch, ["fs", "-cat", &format!("{data}/new/b")]).text(), "sent\n");
    other.call("DELETE", &format!("files?path={data}/new")).ok();
    other.call("GET", &format!("files?path={data}/new")).refused(404, "does not exist");
}
