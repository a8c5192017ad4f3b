//! Clusters as they are run in production, each a real sandbox of its own: Kerberos, failover, an older Hadoop.

mod encrypted;
mod failover;
mod kerberos;
mod older;
mod sandbox;

use std::process::Command;

use howdah_testkit::sandbox::Sandbox;
use howdah_testkit::{Outcome, Scratch};
use parking_lot::{Mutex, MutexGuard};

/// Each test's cluster takes a few gigabytes, so they run in turn.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
}

/// Counts words on the cluster in one container and in many, and compares the part files with a local run's.
/// `adjust` sees each job's command first. Returns the two jobs' ids.
fn count_words(sandbox: &Sandbox, adjust: impl Fn(&mut Command)) -> [String; 2] {
    let scratch = Scratch::new();
    scratch.write("words", "to be or not\nto be\n".repeat(100));
    scratch.run(["example", "wordcount", "words", "local"]).success();
    assert_eq!(scratch.output("local"), "be\t200\nnot\t100\nor\t100\nto\t200\n");
    let root = open_directory(sandbox, &scratch, &["words"]);
    ["single", "many"].map(|layout| {
        let (input, output) = (format!("{root}/words"), format!("{root}/{layout}"));
        let setting = format!("-Dhowdah.container={layout}");
        let mut command = sandbox.howdah(&scratch, ["example", "wordcount", &setting, &input, &output]);
        adjust(&mut command);
        let outcome = Outcome::of(&mut command).success();
        assert_eq!(outcome.counter("Map input records"), 200, "{layout}");
        assert_eq!(sandbox.parts(&output), scratch.parts("local"), "{layout}");
        outcome.job_id()
    })
}

/// A directory on HDFS that holds `names`, and in which any user may write.
fn open_directory(sandbox: &Sandbox, scratch: &Scratch, names: &[&str]) -> String {
    let root = sandbox.upload(scratch, names);
    sandbox.run(scratch, ["fs", "-chmod", "777", &root]).success();
    root
}

/// A map-only Streaming job over the file `lines` in `root`, whose mapper is the shell script `mapper`.
fn streaming(sandbox: &Sandbox, scratch: &Scratch, root: &str, layout: &str, mapper: &str) -> Command {
    let script = format!("{layout}.sh");
    scratch.write(&script, mapper);
    let mut command = sandbox.howdah(scratch, ["streaming", "-files", &script]);
    command.args([&format!("-Dhowdah.container={layout}"), "-Dmapreduce.job.maps=1", "-Dmapreduce.map.maxattempts=1"]);
    command.args(["-input", &format!("{root}/lines"), "-output", &format!("{root}/{layout}")]);
    command.args(["-mapper", &format!("sh {script}"), "-numReduceTasks", "0"]);
    command
}
