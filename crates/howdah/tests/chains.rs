//! A submitted job of several steps. There is one test, because the environment belongs to the process.

use std::fs;

use howdah::conf::Configuration;
use howdah::counters::MAP_INPUT_RECORDS;
use howdah::prelude::*;
use howdah::task::JobState;

const INPUT: &str = "1\nx\n1\ny\nz\n2\nw\n";

fn ranked_numbers(job: &mut Job) -> Result<Plan> {
    let bad = job.counter("Rows", "Bad");
    job.lines()
        .map(move |line, out: &mut Emit<u32, Sum<u64>>| {
            match parse(line) {
                Ok(number) => out.emit(number, 1)?,
                Err(_) => out.count(bad, 1),
            }
            Ok(())
        })
        .shuffle()
        .map(|(number, count), out: &mut Emit<Desc<u64>, u32>| out.emit(count, number))
        .shuffle()
        .write()
}

#[test]
fn a_chain_loses_neither_counters_nor_steps() {
    let dir = tempfile::tempdir().unwrap();
    // SAFETY: this is the process's only test, and it has started no thread.
    unsafe { std::env::set_var("HOWDAH_HOME", dir.path().join("home")) };
    let path = |name: &str| dir.path().join(name).display().to_string();
    fs::write(path("in"), INPUT).unwrap();
    let submit = |output| Job::new(Configuration::empty(), [path("in"), path(output)]).submit(ranked_numbers).unwrap();

    let tested = howdah::test(ranked_numbers).run(INPUT).unwrap();
    let run = submit("awaited");
    for counters in [tested.counters, run.wait().unwrap().counters, run.status().unwrap().counters] {
        assert_eq!((counters.get("Rows", "Bad"), counters.value(MAP_INPUT_RECORDS)), (Some(4), 7 + 2));
    }

    drop(submit("dropped"));
    assert_eq!(fs::read_to_string(path("dropped/part-r-00000")).unwrap(), "2\t1\n1\t2\n");

    a_job_that_collects_reads_its_last_operand(&path("in"));
    a_loop_at_its_limit_shows_as_a_failed_job(&path("in"), &path("endless"));
}

fn a_job_that_collects_reads_its_last_operand(input: &str) {
    let (sender, counts) = std::sync::mpsc::channel();
    let run = Job::new(Configuration::empty(), [input, input]).submit(|job| {
        let count = job.lines().map(|_, out: &mut Emit<(), Sum<u64>>| out.emit((), 1)).shuffle();
        count.collect(move |(), count| sender.send(count).map_err(Error::msg))
    });
    assert!(run.unwrap().wait().unwrap().succeeded());
    assert_eq!(Vec::from_iter(counts), [14]);
}

fn a_loop_at_its_limit_shows_as_a_failed_job(input: &str, output: &str) {
    let run = Job::new(Configuration::empty(), [input, output]).submit(|job| {
        let lines = job.lines().map(|line, out: &mut Emit<Text, ()>| out.emit(line, ())).then();
        lines.repeat_until(3, |lines| (lines.clone().distinct(), Until::all(lines, |_, ()| false))).write()
    });
    let run = run.unwrap();
    for status in [run.wait().unwrap(), run.status().unwrap()] {
        assert_eq!((status.state, status.counters.value(MAP_INPUT_RECORDS)), (JobState::Failed, 7 + 7 + 6 + 6));
        assert!(status.failure.unwrap().contains("limit of 3 rounds"));
    }
    assert!(!fs::exists(output).unwrap());
}
