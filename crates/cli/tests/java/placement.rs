//! Programs that rely on one JVM, as on Hadoop's local runner, and programs that rely on one for each task.

use std::fs;

use howdah_testkit::{Outcome, Scratch};

use crate::support::{compare_with_stock, fixture, job, job_id, jobs_classes, run_job, with_words};

const THREADS: &str = "Tasks run as threads of the driver's JVM";
const TURNS: &str = "Each JVM runs one task at a time";
const DRIVER: &str = "Tasks run one at a time in the driver's JVM";
const NEW_JVMS: &str = "Each task runs in a new JVM";

/// What `StaticState` writes when each of three maps and three reduces has static fields of its own.
pub fn assert_isolated(output: &str) {
    let mut lines: Vec<_> = output.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["int 1, Writable 1\t3", "reducers\t1", "reducers\t1", "reducers\t1"]);
}

#[track_caller]
fn assert_placed(outcome: &Outcome, place: &str, cause: &str) {
    let is_told = outcome.stderr.lines().any(|line| line.contains(place) && line.contains(cause));
    assert!(is_told, "{place}, {cause}: {}", outcome.stderr);
}

fn with_two_files() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in/a", "a\n");
    scratch.write("in/b", "b\n");
    scratch
}

#[test]
fn what_works_on_the_local_runner_gives_its_results() {
    let cases = [
        ("DriverFields", THREADS, ""),
        ("StaticBuffers", TURNS, "static field jobs.StaticBuffers$"),
        ("Tally", DRIVER, "pass values on in the static field jobs.Tally."),
        ("DriverObjects", DRIVER, "static field jobs.DriverObjects.rule"),
        ("DriverRegisters", DRIVER, "the driver calls java.security.Security.setProperty"),
    ];
    let outcomes = compare_with_stock(&with_words(), &cases.map(|(name, _, _)| name));
    for (outcome, (_, place, cause)) in outcomes.iter().zip(cases) {
        assert_placed(outcome, place, cause);
    }
}

#[test]
fn each_task_has_static_fields_of_its_own() {
    let scratch = with_words();
    run_job(&scratch, "StaticState -Dhowdah.workers=1 in jar").success();
    assert_isolated(&scratch.output("jar"));

    let mut by_name = scratch.howdah(["jobs.Run", "StaticState", "-Dhowdah.workers=2", "in", "class"]);
    Outcome::of(by_name.env("HADOOP_CLASSPATH", jobs_classes())).success();
    assert_isolated(&scratch.output("class"));

    run_job(&scratch, "StaticState -Dhowdah.java.isolate-tasks=false in shared").success();
    assert!(scratch.output("shared").contains("int 3, Writable 3"));
}

#[test]
fn what_needs_a_jvm_for_each_task_cannot_tell_the_difference() {
    let scratch = with_two_files();
    for (kind, told, place, cause) in [
        ("Helped", "{start=[2], task=[1]} 11 85 x", TURNS, "jobs.ClusterOnly$Helper."),
        ("Pooled", "served", NEW_JVMS, "POOL cannot be reset"),
        ("Registering", "registered", NEW_JVMS, "registerMBean"),
        ("Guarded", "set up", NEW_JVMS, "isSetUp may say whether the library class org.gadgets.Gadget"),
        ("Unique", "unique", NEW_JVMS, "randomUUID"),
        ("Late", "4 1", NEW_JVMS, "Late.size"),
    ] {
        let outcome = run_job(&scratch, &format!("ClusterOnly -Dhowdah.workers=1 -Dkind={kind} in {kind}")).success();
        assert_eq!(scratch.output(kind), format!("{told}\t2\n"));
        assert_placed(&outcome, place, cause);
    }
}

#[test]
fn a_class_exists_once_and_is_initialised_once() {
    let scratch = with_two_files();
    let mut by_name = scratch.howdah(["jobs.Run", "OneCopy", "in", "out"]);
    assert_placed(&Outcome::of(by_name.env("HADOOP_CLASSPATH", jobs_classes())).success(), THREADS, "");
    assert_eq!(scratch.output("out"), "x 7\t2\n");
}

#[test]
fn native_code_is_loaded_once_and_used_by_one_task_at_a_time() {
    let scratch = with_words();
    Outcome::of(scratch.command("cc").args(["-shared", "-fPIC", "-o", "libecho.so"]).arg(fixture("echo.c"))).success();
    let outcome = run_job(&scratch, "Native -Dhowdah.workers=3 in out").success();
    assert_placed(&outcome, TURNS, "the native method jobs.Native.echo");
    let bytes: usize = ["a", "b", "c"].map(|name| scratch.read(format!("in/{name}.txt")).len()).iter().sum();
    assert_eq!([scratch.output("out"), scratch.output("out-again")], [(); 2].map(|()| format!("bytes\t{bytes}\n")));
}

#[test]
fn a_worker_jvm_has_what_the_driver_has_set() {
    let scratch = with_two_files();
    let shape = "<property><name>jobs.shape</name><value>round</value></property>";
    scratch.write("resources/jobs-default.xml", format!("<configuration>{shape}</configuration>"));
    fs::create_dir(scratch.join("jvms")).unwrap();
    let mut command = job(&scratch, "DriverSettings -Dhowdah.workers=2 in out");
    let outcome = Outcome::of(command.env("HADOOP_CLASSPATH", scratch.join("resources"))).success();

    assert_placed(&outcome, TURNS, "the library class org.gadgets.Gadget");
    assert_eq!(scratch.output("out"), "red de_DE Asia/Tokyo round sesame 9 [id, name]\t2\n");
    assert_eq!((outcome.counter("looks"), outcome.text().as_str()), (2, "printed by a task\nprinted by a task\n"));
    let logs = scratch.run(["job", "-logs", &job_id(&outcome)]).success().text();
    assert_eq!(logs.matches("printed by a task").count(), 2);
    for jvm in fs::read_dir(scratch.join("jvms")).unwrap() {
        assert!(!std::path::Path::new("/proc").join(jvm.unwrap().file_name()).exists());
    }
}

#[test]
fn jobs_that_run_at_once_have_their_own_side_files() {
    let scratch = with_two_files();
    for (name, text) in [("red/plan", "red"), ("blue/plan", "blue"), ("neighbour", "near")] {
        scratch.write(name, text);
    }
    fs::create_dir(scratch.join("jobs")).unwrap();
    run_job(&scratch, "TwoAtOnce -Dhowdah.workers=1 in out").success();
    assert_eq!(scratch.output("red-out"), "red red near\t2\n");
    assert_eq!(scratch.output("blue-out"), "blue blue near\t2\n");
    assert!(!scratch.join("plan").is_symlink() && scratch.read("in/a") == "a\n");
}
