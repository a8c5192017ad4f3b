//! Stock Hadoop as the oracle: its own jars and local runner, with nothing of howdah on the class path.
//!
//! A JVM costs seconds, so prefer one [`batch`] to several single commands.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::{Outcome, Scratch, cached, refuse_if_quick};

const VERSION: &str = "3.5.0";

/// Options for Hadoop's own JVMs. They live for seconds, so optimising and verifying their classes does not pay.
pub(crate) const SHORT_LIVED: [&str; 3] =
    ["-XX:TieredStopAtLevel=1", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"];

/// Settings that only save time, and the log layout of Hadoop's own distribution.
const FILES: [(&str, &str); 4] = [
    ("core-site.xml", "<configuration/>"),
    ("mapred-site.xml", include_str!("../oracle/mapred-site.xml")),
    ("log4j.properties", include_str!("../oracle/log4j.properties")),
    ("Batch.java", include_str!("../oracle/Batch.java")),
];

static CLIENT: LazyLock<Vec<PathBuf>> = LazyLock::new(|| jars(VERSION, "client"));
static TOOLS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| jars(VERSION, "tools"));
static SUPPORT: LazyLock<PathBuf> = LazyLock::new(|| {
    cached("oracle", FILES, |directory| {
        for (name, text) in FILES.iter() {
            fs::write(directory.join(name), text).unwrap();
        }
        compile(&[directory.join("Batch.java")], &[], directory);
    })
});

/// The jars of one set (`client`, `daemons`, `tools`, `s3`, `distcp` and so on), fetched the first time.
pub fn jars(version: &str, set: &str) -> Vec<PathBuf> {
    refuse_if_quick("Hadoop's jars");
    let listed = Scratch::new().run(["classpath", "--glob", "--hadoop", version, "--jars", set]).success();
    env::split_paths(listed.text().trim_end()).collect()
}

fn tool(name: &str) -> PathBuf {
    TOOLS.iter().find(|jar| jar.file_name().unwrap().to_string_lossy().starts_with(name)).unwrap().clone()
}

/// Apache's Streaming jar.
pub fn streaming_jar() -> PathBuf {
    tool("hadoop-streaming")
}

/// Apache's jar of example jobs.
pub fn examples_jar() -> PathBuf {
    tool("hadoop-mapreduce-examples")
}

/// Apache's jar of `hadoop archive`, to give as `first` to [`batch_with`].
pub fn archives_jar() -> PathBuf {
    tool("hadoop-archives")
}

/// The jars of S3A and DistCp, to give as `first` to [`java`] or [`batch_with`].
pub fn s3a_and_distcp() -> Vec<PathBuf> {
    [jars(VERSION, "s3"), jars(VERSION, "distcp")].concat()
}

fn classpath(first: &[PathBuf]) -> OsString {
    env::join_paths(first.iter().chain(&*CLIENT)).unwrap()
}

/// A tool of the JDK, such as `java` or `jar`.
pub fn jdk_tool(name: &str) -> PathBuf {
    refuse_if_quick("a JDK");
    env::var_os("JAVA_HOME").map_or_else(|| name.into(), |home| Path::new(&home).join("bin").join(name))
}

/// Compiles sources against Hadoop and `libraries` into the directory `classes`. A warning is an error.
#[track_caller]
pub fn compile(sources: &[PathBuf], libraries: &[PathBuf], classes: &Path) {
    let mut javac = Command::new(jdk_tool("javac"));
    javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8", "-proc:none"]);
    // The two exceptions are about Hadoop's jars, not about the sources.
    javac.args(["-Xlint:all,-path,-classfile", "-Werror", "-cp"]).arg(classpath(libraries));
    Outcome::of(javac.arg("-d").arg(classes).args(sources)).success();
}

/// `java`, ready for a class name, in `scratch`. The entries of `first`, such as a cluster's configuration directory
/// or compiled classes, go before Hadoop's on the class path.
pub fn java(scratch: &Scratch, first: &[PathBuf]) -> Command {
    let mut java = scratch.command(jdk_tool("java"));
    java.args(SHORT_LIVED).args(["-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]).env("LC_ALL", "C.UTF-8");
    java.arg(format!("-Dhadoop.tmp.dir={}", scratch.home().with_file_name("hadoop").display()));
    java.arg("-cp").arg(classpath(&[first, std::slice::from_ref(&SUPPORT)].concat()));
    java
}

/// `hadoop CLASS ARGS`.
pub fn class(scratch: &Scratch, name: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    Outcome::of(java(scratch, &[]).arg(name).args(args))
}

/// `hadoop fs ARGS`.
pub fn fs(scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    class(scratch, "org.apache.hadoop.fs.FsShell", args)
}

/// `hadoop jar ARGS`.
pub fn jar(scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    class(scratch, "org.apache.hadoop.util.RunJar", args)
}

/// `mapred streaming ARGS`.
pub fn streaming(scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    class(scratch, "org.apache.hadoop.streaming.HadoopStreaming", args)
}

/// Runs the class `name` of a Java source text, which is compiled once and cached.
pub fn source(scratch: &Scratch, name: &str, text: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    let classes = cached(name, text, |directory| {
        let file = directory.join(format!("{name}.java"));
        fs::write(&file, text).unwrap();
        compile(&[file], &[], directory);
    });
    Outcome::of(java(scratch, &[classes]).arg(name).args(args))
}

/// Runs commands one after another in one JVM. Each starts with `fs`, `streaming` or the name of a `Tool` class. With
/// the [`archives_jar`], it may also start with `archive`.
pub fn batch(scratch: &Scratch, commands: impl IntoIterator<Item: IntoIterator<Item: AsRef<OsStr>>>) -> Vec<Outcome> {
    batch_with(scratch, &[], commands)
}

/// A [`batch`] with the entries of `first` before Hadoop's on the class path.
pub fn batch_with(
    scratch: &Scratch,
    first: &[PathBuf],
    commands: impl IntoIterator<Item: IntoIterator<Item: AsRef<OsStr>>>,
) -> Vec<Outcome> {
    let exchange = Scratch::new();
    let mut count = 0;
    for command in commands {
        let words: Vec<u8> = command.into_iter().flat_map(|word| [word.as_ref().as_bytes(), b"\0"].concat()).collect();
        exchange.write(format!("{count}.args"), words);
        count += 1;
    }
    Outcome::of(java(scratch, first).arg("Batch").arg(exchange.path())).success();
    let stream = |index, name| fs::read(exchange.join(format!("{index}.{name}"))).unwrap();
    let outcome = |index| Outcome {
        code: exchange.read(format!("{index}.code")).parse().unwrap(),
        stdout: stream(index, "out"),
        stderr: String::from_utf8_lossy(&stream(index, "err")).into_owned(),
    };
    (0..count).map(outcome).collect()
}
