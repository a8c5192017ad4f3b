//! Runs the tests under `crates/console/web/tests` in headless browsers: `/usr/bin/chromium` and `/usr/bin/firefox-esr`,
//! or those that `CHROMIUM` and `FIREFOX` name.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use howdah_core::conf::Configuration;
use howdah_testkit::{
    Outcome, Scratch, buckets, cached, example_exe, hadoop, howdah_exe, python, refuse_if_quick, sandbox,
};

use crate::server::{Server, text};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const WORDS: &str = "to be or\nnot to be\n";

fn web(name: &str) -> PathBuf {
    Path::new(CRATE).join("../console/web").join(name)
}

/// Runs one file of tests in the console's directory, from a copy that lies beside the packages that it imports.
fn run(file: &str, scratch: &Scratch, server: &Server, settings: &[(&str, &str)]) {
    refuse_if_quick("a browser");
    let installed = cached("playwright", fs::read(web("package-lock.json")).unwrap(), |dir| {
        for name in ["package.json", "package-lock.json"] {
            fs::copy(web(name), dir.join(name)).unwrap();
        }
        Outcome::of(Command::new("npm").args(["ci", "--omit=dev"]).current_dir(dir)).success();
    });
    let copy = Scratch::new();
    symlink(installed.join("node_modules"), copy.join("node_modules")).unwrap();
    for source in [web("package.json"), web("tests/browser.js"), web("tests/console.js"), web("tests").join(file)] {
        fs::copy(&source, copy.join(source.file_name().unwrap())).unwrap();
    }
    let mut node = scratch.command("node");
    node.arg("--test-reporter=spec").arg(copy.join(file)).envs(settings.iter().copied());
    node.env("CONSOLE_ADDRESS", &server.address).env("CONSOLE_HOWDAH", howdah_exe());
    let report = Outcome::of(&mut node).success().text();
    assert!(report.contains("fail 0") && !report.contains("pass 0"), "{report}");
}

/// Runs one file of tests on a console whose directory is empty.
fn run_afresh(file: &str, settings: &[(&str, &str)]) {
    let scratch = Scratch::new();
    run(file, &scratch, &Server::start(&scratch, &[]), settings);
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
fn heavy_the_form_runs_what_is_typed() {
    run_afresh("form.test.js", &[]);
}

#[test]
fn heavy_the_job_pages_say_what_is_so() {
    run_afresh("jobs.test.js", &[]);
}

#[test]
fn heavy_trouble_shows() {
    run_afresh("trouble.test.js", &[]);
}

#[test]
fn heavy_the_pages_are_accessible() {
    run_afresh("accessibility.test.js", &[]);
}

#[test]
fn heavy_firefox_works() {
    run_afresh("firefox.test.js", &[]);
}

#[test]
fn heavy_the_pages_work_behind_nginx() {
    run_afresh("nginx.test.js", &[("CONSOLE_MANUAL", &format!("{CRATE}/../../docs/console.md"))]);
}

#[test]
fn heavy_compiled_programs_run() {
    refuse_if_quick("a JVM");
    let [examples, rust] = [hadoop::examples_jar(), example_exe("submit")].map(|path| path.display().to_string());
    run_afresh(
        "compiled.test.js",
        &[("CONSOLE_EXAMPLES", &examples), ("CONSOLE_JAR", &jar()), ("CONSOLE_RUST", &rust)],
    );
}

#[test]
fn heavy_the_file_pages_work() {
    let scratch = Scratch::new();
    scratch.write("sales.csv", "city,paid,<b>note</b>\nRome,2.5,\n");
    scratch.run(["example", "sum", "sales.csv", "totals.parquet", "city", "paid"]).success();
    run("files.test.js", &scratch, &Server::start(&scratch, &[]), &[]);
}

#[test]
fn heavy_the_file_pages_work_on_a_bucket() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(b"unpacked\n").unwrap();
    bucket.put("logs/a.gz", gzip.finish().unwrap());
    let serve = ["serve", "--port", "0", "--root", ".", "--root", &bucket.uri("")];
    run(
        "bucket.test.js",
        &scratch,
        &Server::spawn(&mut bucket.howdah(&scratch, serve)),
        &[("CONSOLE_BUCKET", bucket.name())],
    );
    assert_eq!(bucket.keys(), ["logs/a.gz", "notes & 100% #1/"]);
}

#[test]
fn heavy_jobs_run_on_this_machine() {
    let scratch = Scratch::new();
    scratch.write("words.txt", WORDS);
    let data = scratch.path().to_str().unwrap();
    let settings = [("CONSOLE_PLACE", "This machine"), ("CONSOLE_DATA", data), ("CONSOLE_JAR", &jar())];
    run("submit.test.js", &scratch, &Server::start(&scratch, &[]), &settings);
}

#[test]
fn heavy_python_jobs_run() {
    let scratch = Scratch::new();
    scratch.write("words.txt", WORDS);
    let interpreter = python::with_howdah().join("python");
    run(
        "python.test.js",
        &scratch,
        &Server::start(&scratch, &[]),
        &[("CONSOLE_PYTHON", interpreter.to_str().unwrap())],
    );
}

#[test]
fn heavy_jobs_run_on_the_cluster() {
    let (scratch, cluster) = (Scratch::new(), sandbox::shared());
    scratch.write("words.txt", WORDS);
    let data = cluster.upload(&scratch, &["words.txt"]);
    let server = Server::spawn(&mut cluster.howdah(&scratch, ["serve", "--port", "0"]));
    run(
        "submit.test.js",
        &scratch,
        &server,
        &[("CONSOLE_PLACE", "Cluster"), ("CONSOLE_DATA", &data), ("CONSOLE_JAR", &jar())],
    );

    // A console that has no record of these jobs learns of them, and of the kill, from the cluster.
    let own = server.get(&format!("jobs?search={data}/killed"));
    let (elsewhere, id) = (Scratch::new(), text(&own["jobs"][0]["id"]));
    let other = Server::spawn(&mut cluster.howdah(&elsewhere, ["serve", "--port", "0"]));
    let listed = || other.get(&format!("jobs?search={id}&state=killed"))["total"] == 1;
    sandbox::eventually("the killed job", || listed().then_some(()));
    assert_eq!(other.get(&format!("jobs/{id}"))["state"], "KILLED");
}

#[test]
fn heavy_the_file_pages_work_on_hdfs() {
    let (scratch, cluster) = (Scratch::new(), sandbox::shared());
    let data = cluster.upload(&scratch, &[]);
    let name_node = Configuration::load(Some(&cluster.conf_dir())).unwrap().get("fs.defaultFS").unwrap().unwrap();
    let settings = [("CONSOLE_DATA", &*data), ("CONSOLE_NAMENODE", name_node.rsplit(':').next().unwrap())];
    run("hdfs.test.js", &scratch, &Server::start(&scratch, &[]), &settings);
    let listed = cluster.run(&scratch, ["fs", "-ls", "-C", "-R", &data]).success().text();
    assert_eq!(listed, format!("{data}/notes & 100% #1\n{data}/notes & 100% #1/later\n"));
}
