//! `write_all`, and the records that earlier steps set aside.

use std::fs;

use howdah::ErrorKind;
use howdah::prelude::*;

use crate::{Define, numbers, refused};

const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
const MODE: &str = "howdah.output.mode";

#[test]
fn each_output_has_its_own_settings() {
    let define: Define = |job| {
        let data = numbers(job).then();
        let by_parity = || data.clone().map(|(number, ()), out: &mut Emit<u64, u64>| out.emit(number % 2, number));
        job.write_all([
            data.clone().output("zipped"),
            data.clone().output("binary").set("mapreduce.job.outputformat.class", "SequenceFileOutputFormat"),
            by_parity().output("early").set("howdah.output.by-key", true).set(COMPRESS, false),
            by_parity().reducers(2).shuffle().output("last").set("howdah.output.by-key", true),
        ])
    };
    let out = howdah::test(define).set(COMPRESS, true).run("3\n2\n1").unwrap();
    let parts: Vec<_> = out.files.keys().zip(&out.parts).map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let expected = [
        ("binary/part-m-00000", "3\n2\n1\n"),
        ("early/0/part-m-00000", "2\n"),
        ("early/1/part-m-00000", "3\n1\n"),
        ("last/0/part-r-00000.deflate", "2\n"),
        ("last/1/part-r-00001.deflate", "3\n1\n"),
        ("zipped/part-m-00000.deflate", "3\n2\n1\n"),
    ];
    assert_eq!(parts, expected);
    assert!(out.files["binary/part-m-00000"].starts_with(b"SEQ"));
}

#[test]
fn a_last_step_without_tasks_still_publishes_the_others() {
    let define: Define = |job| {
        let nothing = job.generate(0, |_, out: &mut Emit<(), ()>| out.emit((), ()));
        job.write_all([numbers(job).output("numbers"), nothing.output("nothing")])
    };
    assert_eq!(howdah::test(define).run("1").unwrap().text_of("numbers"), "1\n");
}

/// Writes `numbers/PARITY` and `inverses` to `dir`. The second step fails on a zero.
fn two_outputs(dir: &std::path::Path) -> impl FnOnce(&mut Job) -> Result<Plan> {
    move |job| {
        let data = numbers(job).then();
        let by_parity = data.clone().map(|(number, ()), out: &mut Emit<u64, u64>| out.emit(number % 2, number));
        let inverses = data.map(|(number, ()), out: &mut Emit<u64, ()>| {
            out.emit(100_u64.checked_div(number).ok_or_else(|| Error::msg("a zero"))?, ())
        });
        let outputs = [by_parity.output("numbers").set("howdah.output.by-key", true), inverses.output("inverses")];
        job.write_all_to(dir.to_str().unwrap(), outputs)
    }
}

#[test]
fn outputs_appear_and_are_replaced_together_or_not_at_all() {
    let parent = tempfile::tempdir().unwrap();
    let dir = parent.path().join("out");
    let run = |mode, input| howdah::test(two_outputs(&dir)).set(MODE, mode).run(input).map(|out| out.text);

    assert!(run("create", "1\n0").is_err());
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 0);
    assert_eq!(run("create", "1\n2").unwrap(), "100\n50\n2\n1\n");
    assert_eq!(run("create", "1").unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert!(run("replace", "5\n0").is_err());
    assert_eq!(run("replace-partitions", "4").unwrap(), "25\n4\n1\n");
    assert_eq!(run("replace", "5").unwrap(), "20\n5\n");
    let mut names: Vec<_> = fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["_SUCCESS", "inverses", "numbers"]);
}

#[test]
fn all_steps_share_the_limit_on_bad_records_and_one_directory_for_them() {
    let define: Define = |job| {
        let again = numbers(job).then();
        job.write_all([numbers(job).output("early"), numbers(job).union(again.into()).output("last")])
    };
    let run = |limit| howdah::test(define).set("howdah.bad-records.max", limit).run("1\nbad");
    let out = run(3).unwrap();
    assert_eq!((out.text.as_str(), out.rejects.lines().filter(|line| line.contains("bad")).count()), ("1\n1\n1\n", 3));
    assert_eq!(run(2).unwrap_err().kind(), ErrorKind::BadData);
}

#[test]
fn outputs_that_cannot_be_written_are_refused_before_any_step_runs() {
    fn failing(job: &Job) -> Dataset<u64, ()> {
        job.lines().map(|_, _| Err(Error::msg("a step has run"))).then()
    }
    let cases: [(Define, &str); 9] = [
        (|job| job.write_all([]), "at least one output"),
        (|job| job.write_all([failing(job).output("a"), failing(job).output("a")]), "are called a"),
        (|job| job.write_all([failing(job).output("../a")]), "cannot be the name"),
        (|job| job.write_all([failing(job).output("_rejects")]), "cannot be the name"),
        (|job| job.write_all([failing(job).output("a").set(MODE, "replace")]), "for one output alone"),
        (|job| job.write_all([failing(job).output("a").set("howdah.memory", "1g")]), "for one output alone"),
        (
            |job| job.write_all([failing(job).output("a").set("mapred.output.format.class", "Odd")]),
            "Odd is not built in",
        ),
        (|job| job.write_all([failing(job).output("a").set("howdah.output.total-order", true)]), "needs reducers"),
        (
            |job| {
                let _forgotten = failing(job).output("a");
                failing(job).write()
            },
            "its output a, and never writes it",
        ),
    ];
    for (define, message) in cases {
        refused(howdah::test(define).run("1"), message);
    }
}
