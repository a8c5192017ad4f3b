//! What the client prints.

use std::collections::BTreeSet;

use howdah_testkit::{Outcome, hadoop};
use regex::Regex;

use crate::support::{finish, job_id, run, spawn, with_input, words};

/// The client's lines that concern the job, without their times, ids and numbers.
fn outline(outcome: &Outcome) -> Vec<String> {
    let logged =
        Regex::new(r"INFO (mapred\.FileInputFormat|mapreduce\.JobSubmitter|mapreduce\.Job): .*|^\t.*").unwrap();
    let varying = Regex::new(r"job_\w+|\w+://\S*|=\d+$").unwrap();
    // Before the job's own counters, Hadoop's local runner logs those of each task.
    let (before, after) = outcome.stderr.split_once("completed successfully").unwrap();
    let lines = before.lines().filter(|line| !line.starts_with('\t')).chain(after.lines());
    let lines = lines.filter_map(|line| logged.find(line)).map(|found| found.as_str());
    let steady = lines.filter(|line| !line.contains("% reduce"));
    steady.map(|line| varying.replace_all(line, "_").into_owned()).collect()
}

#[test]
fn heavy_the_lines_and_counter_names_are_hadoops() {
    let scratch = with_input();
    let mapper = r#"-mapper "sh -c 'echo reporter:counter:A,x,6 >&2; echo reporter:counter:my,zero,0 >&2; cat'""#;
    for reducer in ["cat", "NONE"] {
        let job = |output| words(&format!("-input in -output {output}-{reducer} {mapper} -reducer {reducer}"));
        let theirs = hadoop::streaming(&scratch, job("theirs")).success();
        let ours = scratch.run(["streaming".to_owned()].into_iter().chain(job("ours"))).success();
        assert_eq!(outline(&ours), outline(&theirs));
        for counter in ["Map input records", "Map output records", "Input split bytes", "x"] {
            assert_eq!(ours.counter(counter), theirs.counter(counter), "{counter}");
        }
    }
}

#[test]
fn it_says_where_the_job_runs_and_how_far_it_is() {
    let scratch = with_input();
    scratch.write("conf/core-site.xml", "<configuration/>");
    let job = run(&scratch, "--config conf example sort -D howdah.memory=64m -D howdah.workers=1 in out").success();
    for expected in [
        "This job runs on this machine (native engine, 1 worker, 64 MiB); default file system file:/; configuration from",
        "mapreduce.Job:  map 0% reduce 0%\n",
        "mapreduce.Job:  map 100% reduce 100%\n",
    ] {
        assert!(job.stderr.contains(expected), "{expected:?} is not in\n{}", job.stderr);
    }
    assert_eq!([job.counter("Bytes Read"), job.counter("Bytes Written")], [12, 12]);
}

#[test]
fn a_failed_job_ends_with_its_cause_even_in_a_quiet_log() {
    let scratch = with_input();
    let mut command = scratch.howdah(words("streaming -input in -output out -mapper false"));
    for level in ["INFO", "ERROR"] {
        let job = Outcome::of(command.env("HADOOP_ROOT_LOGGER", level)).failure(1, "failed with state FAILED");
        let last = job.stderr.lines().rfind(|line| line.contains("mapreduce.Job:")).unwrap();
        assert!(last.contains("failed with code 1"), "{}", job.stderr);
    }
}

#[test]
fn more_counters_than_a_cluster_takes_only_bring_a_warning() {
    let scratch = with_input();
    scratch.write("count.sh", "for n in $(seq 130); do echo reporter:counter:g,c$n,1 >&2; done; cat");
    let job = run(&scratch, "streaming -files count.sh -input in -output out -mapper 'sh count.sh'").success();
    assert!(job.stderr.contains("WARN counters.Limits: Too many counters"), "{}", job.stderr);
    assert_eq!(job.counter("c130"), 1);
}

#[test]
fn jobs_started_together_have_ids_of_their_own() {
    let scratch = with_input();
    let jobs: Vec<_> = (0..12).map(|n| spawn(&mut scratch.howdah(words(&format!("example sort in out{n}"))))).collect();
    let ids: BTreeSet<_> = jobs.into_iter().map(|job| job_id(&finish(job).success())).collect();
    let shape = Regex::new(r"^job_\d+_\d{4}$").unwrap();
    assert!(ids.len() == 12 && ids.iter().all(|id| shape.is_match(id)), "{ids:?}");
}
