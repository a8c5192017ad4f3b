//! On a cluster the driver submits through Hadoop's own client.

use howdah_testkit::{Outcome, Scratch, hadoop, sandbox};

use crate::directories::{CELLS, CSV, project, with_libjars};
use crate::support::{jar, job, job_id, kill_both, start_waiting, with_words};

/// Runs small jobs inside their application master, which saves starting a JVM for each task.
const UBER: &str = "-Dmapreduce.job.ubertask.enable=true";

fn on_sandbox(scratch: &Scratch, code: impl AsRef<std::path::Path>, line: &str) -> Outcome {
    let outcome = Outcome::of(sandbox::shared().configure(&mut jar(scratch, code, line))).success();
    assert!(outcome.stderr.contains("This job runs on YARN"), "{}", outcome.stderr);
    outcome
}

#[test]
fn wordcount_gives_the_local_result_and_has_a_record() {
    let (scratch, sandbox) = (with_words(), sandbox::shared());
    let directory = sandbox.upload(&scratch, &["in"]);
    let outcome = on_sandbox(&scratch, hadoop::examples_jar(), &format!("wordcount {directory}/in {directory}/out"));
    Outcome::of(&mut jar(&scratch, hadoop::examples_jar(), "wordcount in out")).success();
    assert_eq!(sandbox.parts(&format!("{directory}/out")), scratch.parts("out"));

    // Without the cluster's configuration, only the record can answer.
    let status = scratch.run(["job", "-status", &job_id(&outcome)]).success().text();
    assert!(status.contains("SUCCEEDED") && status.contains("Map input records=2800"), "{status}");
}

#[test]
#[ignore = "starts JVMs for a path that the Java template's test takes too"]
fn pi_gives_the_local_estimate() {
    let scratch = Scratch::new();
    let remote = on_sandbox(&scratch, hadoop::examples_jar(), &format!("pi {UBER} 2 100"));
    let local = Outcome::of(&mut jar(&scratch, hadoop::examples_jar(), "pi 2 100")).success();
    assert_eq!(remote.text().lines().last().unwrap(), local.text().lines().last().unwrap());
}

#[test]
fn a_directory_of_classes_takes_its_libraries_along() {
    let (scratch, sandbox) = (Scratch::new(), sandbox::shared());
    scratch.write("in.csv", CSV);
    let directory = sandbox.upload(&scratch, &["in.csv"]);
    for (classes, start) in [("target/classes", "Cells".to_owned()), ("plain", with_libjars())] {
        let output = format!("{directory}/{classes}");
        on_sandbox(&scratch, project().join(classes), &format!("{start} {UBER} {directory}/in.csv {output}"));
        assert_eq!(sandbox.parts(&output)["part-r-00000"], CELLS.as_bytes());
    }
}

#[test]
fn mrjob_runs_a_third_party_output_format() {
    let (scratch, sandbox) = (crate::mrjob::with_poem(), sandbox::shared());
    let output = sandbox.upload(&scratch, &[]) + "/out";
    let mut command = crate::mrjob::example(&scratch, "mr_nick_nack");
    Outcome::of(sandbox.configure(command.args(["-D", "mapreduce.job.maps=1", "-o", &output, "poem.txt"]))).success();
    assert_eq!(sandbox.parts(&output), crate::mrjob::BY_LETTER.map(|(part, text)| (part.into(), text.into())).into());
}

#[test]
fn a_local_job_reads_and_writes_hdfs() {
    let (scratch, sandbox) = (with_words(), sandbox::shared());
    let directory = sandbox.upload(&scratch, &["in"]);
    let mut command = job(&scratch, &format!("StaticState -jt local {directory}/in {directory}/out"));
    assert!(Outcome::of(sandbox.configure(&mut command)).success().stderr.contains("runs on this machine"));
    let parts = sandbox.parts(&format!("{directory}/out"));
    crate::placement::assert_isolated(&String::from_utf8(parts.into_values().flatten().collect()).unwrap());
}

#[test]
fn a_killed_local_job_does_not_block_its_output_on_hdfs() {
    let (scratch, sandbox) = (Scratch::new(), sandbox::shared());
    scratch.write("in", "wait\n");
    let directory = sandbox.upload(&scratch, &["in"]);
    let mut command = job(&scratch, &format!("Misbehave -jt local {directory}/in {directory}/out"));
    let first = start_waiting(&scratch, sandbox.configure(&mut command));
    Outcome::of(&mut command).failure(1, "already exists");
    kill_both(first);
    scratch.write("go", "");
    Outcome::of(&mut command).success();
    assert_eq!(sandbox.parts(&format!("{directory}/out"))["part-r-00000"], b"wait\t1\n");
}
