//! The test jobs, their input, and comparison with stock Hadoop.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use howdah_testkit::sandbox::eventually;
use howdah_testkit::{Outcome, Scratch, cached, hadoop};
use rustix::process::{Pid, Signal, kill_process_group};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// The counters that describe a job rather than its engine.
const EXACT: [&str; 12] = [
    "Map input records",
    "Map output records",
    "Map output bytes",
    "Map output materialized bytes",
    "Combine input records",
    "Combine output records",
    "Reduce input groups",
    "Reduce input records",
    "Reduce output records",
    "Reduce shuffle bytes",
    "Shuffled Maps ",
    "Merged Map outputs",
];

/// The files at any depth under a directory, sorted.
pub fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// A path in this directory of tests.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java").join(name)
}

/// The directory that holds the compiled test jobs as `classes/` and as `jobs.jar`.
fn compiled() -> PathBuf {
    let sources = files_under(&fixture("jobs"));
    let texts: Vec<_> = sources.iter().map(|source| fs::read(source).unwrap()).collect();
    cached("jobs", texts, |directory| {
        hadoop::compile(&sources, &[], &directory.join("classes"));
        write_jar(&directory.join("jobs.jar"), class_entries(&directory.join("classes"), ""));
    })
}

pub fn jobs_jar() -> String {
    compiled().join("jobs.jar").display().to_string()
}

pub fn jobs_classes() -> PathBuf {
    compiled().join("classes")
}

/// The files of a directory as entries of a jar, under `prefix`.
pub fn class_entries(classes: &Path, prefix: &str) -> Vec<(String, Vec<u8>)> {
    let name = |file: &Path| format!("{prefix}{}", file.strip_prefix(classes).unwrap().display());
    files_under(classes).iter().map(|file| (name(file), fs::read(file).unwrap())).collect()
}

pub fn write_jar(path: &Path, entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) {
    let mut zip = ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in entries {
        zip.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap();
}

/// A directory with three files of words in `in/`.
pub fn with_words() -> Scratch {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(6);
    for (name, lines) in [("a", 900), ("b", 1500), ("c", 400)] {
        let mut line = |_| {
            let words = (0..random.usize(1..9)).map(|_| format!("w{}", random.u32(1..40) * random.u32(1..40)));
            words.collect::<Vec<_>>().join(" ") + "\n"
        };
        scratch.write(format!("in/{name}.txt"), (0..lines).map(&mut line).collect::<String>());
    }
    scratch
}

/// `howdah jar JAR` and the words of `line`. The quick compiler is enough for small inputs.
pub fn jar(scratch: &Scratch, jar: impl AsRef<Path>, line: &str) -> Command {
    let mut command = scratch.howdah(["jar".as_ref(), jar.as_ref()]);
    command.args(line.split_whitespace()).env("HADOOP_OPTS", "-XX:TieredStopAtLevel=1");
    command
}

/// The command for one of the test jobs.
pub fn job(scratch: &Scratch, line: &str) -> Command {
    jar(scratch, jobs_jar(), &format!("jobs.Run {line}"))
}

pub fn run_job(scratch: &Scratch, line: &str) -> Outcome {
    Outcome::of(&mut job(scratch, line))
}

/// Starts `Misbehave` in a process group of its own, and returns once it waits for the file `go`.
pub fn start_waiting(scratch: &Scratch, command: &mut Command) -> Child {
    let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut has_stopped = || scratch.join("waiting").exists() || child.try_wait().unwrap().is_some();
    eventually("the job waits", || has_stopped().then_some(()));
    if fs::remove_file(scratch.join("waiting")).is_err() {
        panic!("the job ended early: {}", Outcome::from(child.wait_with_output().unwrap()).stderr);
    }
    child
}

/// Sends SIGKILL to both howdah and its JVM, and returns when both have ended.
pub fn kill_both(child: Child) {
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    assert_eq!(Outcome::from(child.wait_with_output().unwrap()).code, 137);
}

/// Asserts that two runs wrote the same parts to `NAME.howdah` and `NAME.stock`, and counted the same.
#[track_caller]
pub fn assert_same(scratch: &Scratch, name: &str, ours: &Outcome, stock: &Outcome) {
    let parts = scratch.parts(format!("{name}.stock"));
    assert!(parts.values().any(|part| !part.is_empty()), "{name}: Hadoop wrote nothing");
    assert!(scratch.parts(format!("{name}.howdah")) == parts, "{name}: the parts differ");
    let (ours, stock) = (ours.counters(), stock.counters());
    assert_eq!(ours.keys().collect::<Vec<_>>(), stock.keys().collect::<Vec<_>>(), "{name}");
    for (key @ (group, counter), value) in &stock {
        let users = !group.starts_with("File ") && group != "Map-Reduce Framework";
        if users || EXACT.contains(&counter.as_str()) {
            assert_eq!(ours[key], *value, "{name}: {counter}");
        }
    }
}

/// Runs each job on the input `in`, here and on Hadoop's local runner, and compares them. Returns howdah's runs.
pub fn compare_with_stock(scratch: &Scratch, names: &[&str]) -> Vec<Outcome> {
    let commands = names.iter().map(|name| [format!("jobs.{name}"), "in".into(), format!("{name}.stock")]);
    let compare = |(name, stock): (&&str, Outcome)| {
        let ours = run_job(scratch, &format!("{name} -Dhowdah.workers=3 in {name}.howdah")).success();
        let stock = stock.success();
        assert_same(scratch, name, &ours, &stock);
        assert_eq!(ours.text(), stock.text(), "{name}");
        ours
    };
    names.iter().zip(hadoop::batch_with(scratch, &[jobs_jar().into()], commands)).map(compare).collect()
}

/// The id of the first job in a log.
pub fn job_id(outcome: &Outcome) -> String {
    outcome.stderr.split_once("Running job: ").unwrap().1.lines().next().unwrap().to_owned()
}
