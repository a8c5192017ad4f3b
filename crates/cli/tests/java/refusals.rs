//! What cannot be run gets an error that names the cause.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use howdah_testkit::{Outcome, Scratch};

use crate::support::{class_entries, files_under, jar, job, jobs_classes, jobs_jar, run_job, with_words, write_jar};

#[test]
fn a_missing_jar() {
    let scratch = Scratch::new();
    scratch.run(["jar"]).failure(255, "RunJar jarFile [mainClass] args...");
    assert!(scratch.run(["jar", "--help"]).success().text().contains("Usage: howdah jar <JAR>"));
    let message = format!("JAR does not exist or is not a normal file: {}", scratch.join("no.jar").display());
    scratch.run(["jar", "no.jar", "Main"]).failure(255, &message);
}

#[test]
fn a_damaged_jar() {
    let scratch = Scratch::new();
    let whole = fs::read(jobs_jar()).unwrap();
    let mut flipped = whole.clone();
    flipped[100] ^= 0xff;
    for (name, bytes) in [("empty.jar", &[][..]), ("cut.jar", &whole[..whole.len() / 2]), ("flipped.jar", &flipped)] {
        scratch.write(name, bytes);
        scratch.run(["jar", name, "jobs.Probe"]).failure(1, &format!("{name} is damaged or is not a jar"));
    }
}

#[test]
fn an_entry_that_points_outside_the_jar() {
    let scratch = Scratch::new();
    for name in ["../escaped.txt", "lib/../../escaped.txt", scratch.join("escaped.txt").to_str().unwrap()] {
        write_jar(&scratch.join("app.jar"), [(name, "")]);
        scratch.run(["jar", "app.jar", "Main"]).failure(1, "points outside the jar");
    }
    assert!(!scratch.join("escaped.txt").exists());
}

#[test]
fn an_unknown_main_class() {
    let scratch = Scratch::new();
    let candidates = "these classes have a main method: jobs.Probe, jobs.Run";
    Outcome::of(&mut jar(&scratch, jobs_jar(), "")).failure(255, candidates);
    Outcome::of(&mut jar(&scratch, jobs_jar(), "Probe")).failure(1, "no such class").failure(1, candidates);
    Outcome::of(&mut jar(&scratch, jobs_classes(), "jobs.Chain"))
        .failure(1, "no public static main")
        .failure(1, candidates);
}

#[test]
fn classes_for_a_newer_java() {
    let scratch = Scratch::new();
    let mut entries = class_entries(&jobs_classes(), "");
    for (_, class) in entries.iter_mut() {
        class[7] = 200;
    }
    write_jar(&scratch.join("new.jar"), entries);
    scratch
        .run(["jar", "new.jar", "jobs.Probe"])
        .failure(1, "set JAVA_HOME to a newer Java, or compile with --release");
}

#[test]
fn a_missing_or_unfit_jdk() {
    let scratch = Scratch::new();
    let probe = || jar(&scratch, jobs_jar(), "jobs.Probe");
    Outcome::of(probe().env_remove("JAVA_HOME").env("PATH", scratch.path())).failure(1, "no JDK found");
    Outcome::of(probe().env("JAVA_HOME", scratch.path())).failure(1, "which has no bin/java");

    scratch.write("bin/java", "");
    scratch.write("release", "JAVA_VERSION=\"11.0.2\"\n");
    Outcome::of(probe().env("JAVA_HOME", scratch.path())).failure(2, "set JAVA_HOME to Java 17 or later");
    scratch.write("release", "JAVA_VERSION=\"17.0.2\"\n");
    Outcome::of(probe().env("JAVA_HOME", scratch.path())).failure(1, "has no javac: it is not a JDK");
}

#[test]
fn hadoop_env_sh_with_crlf_line_ends() {
    let scratch = Scratch::new();
    scratch.write("conf/hadoop-env.sh", "export HADOOP_CLASSPATH=lib.jar\r\n");
    scratch.run(["--config", "conf", "classpath"]).failure(2, "HADOOP_CLASSPATH ends in a carriage return");
}

#[test]
fn a_fetch_that_fails_leaves_no_jars_behind() {
    let scratch = Scratch::new();
    scratch.write("jdk/bin/java", "");
    scratch.write("jdk/release", "JAVA_VERSION=\"17\"\n");
    let fetch = || {
        let mut command = scratch.howdah(["classpath"]);
        Outcome::of(command.envs([("HOWDAH_CACHE", "cache"), ("PATH", "bin"), ("JAVA_HOME", "jdk")]))
    };
    fetch().failure(1, "Maven (mvn) is not on the PATH");

    let script =
        "#!/bin/sh\nfor last; do :; done\n: > \"${last#*=}/half.jar\"\necho '[ERROR] the mirror is down'\nexit 1\n";
    fs::set_permissions(scratch.write("bin/mvn", script), fs::Permissions::from_mode(0o755)).unwrap();
    fetch().failure(1, "the mirror is down");
    assert_eq!(files_under(&scratch.join("cache")), [scratch.join("cache/hadoop-3.5.0/.lock")]);
    fetch().failure(1, "the mirror is down");
}

#[test]
fn a_cluster_that_is_not_there() {
    let scratch = with_words();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let options = format!("-Dmapreduce.framework.name=yarn -Dyarn.resourcemanager.address={address}");
    Outcome::of(&mut job(&scratch, &format!("OldApi {options} in out"))).failure(1, "Cannot reach the ResourceManager");
    assert!(!scratch.join("out").exists());
}

#[test]
fn settings_that_only_native_tasks_can_honour() {
    for (key, value) in [("howdah.output.total-order", "true"), ("howdah.bad-records.max", "5")] {
        run_job(&with_words(), &format!("Misbehave -D{key}={value} in out"))
            .failure(2, &format!("{key}={value} is not supported"));
    }
}

#[test]
fn a_negative_number_of_reducers() {
    run_job(&with_words(), "Misbehave -Dmapreduce.job.reduces=-1 in out").failure(1, "mapreduce.job.reduces is -1");
}
