//! `collect`.

use std::sync::mpsc;

use howdah::ErrorKind;
use howdah::prelude::*;

use crate::{Define, numbers, refused};

#[test]
fn the_driver_gets_the_pairs_in_the_order_of_the_parts() {
    for (total_order, expected) in [(false, [2, 4, 6, 1, 3, 5]), (true, [1, 2, 3, 4, 5, 6])] {
        let (sender, collected) = mpsc::channel();
        let define = |job: &mut Job| {
            numbers(job).reducers(2).shuffle().collect(move |number, ()| sender.send(number).map_err(Error::msg))
        };
        let out = howdah::test(define).set("howdah.output.total-order", total_order).run("6\n5\n4\n3\n2\n1").unwrap();
        assert_eq!(Vec::from_iter(collected), expected);
        assert!(out.files.is_empty());
    }
}

#[test]
fn a_job_that_collects_may_take_its_operands_itself() {
    let (sender, collected) = mpsc::channel();
    let define = |job: &mut Job| {
        let lines = job.lines_of(job.args()).map(|line, out: &mut Emit<Text, ()>| out.emit(line, ()));
        lines.collect(move |line, ()| sender.send(line.to_vec()).map_err(Error::msg))
    };
    howdah::test(define).without_output().input("b").run("a").unwrap();
    assert_eq!(Vec::from_iter(collected), [b"b", b"a"]);
}

#[test]
fn an_error_or_a_panic_in_the_driver_fails_the_job() {
    let cases: [Define; 2] = [
        |job| numbers(job).collect(|_, ()| Err(Error::msg("no room"))),
        |job| numbers(job).collect(|_, ()| panic!("no room")),
    ];
    for define in cases {
        let error = howdah::test(define).run("1").unwrap_err();
        assert!(error.kind() == ErrorKind::UserCode && error.message().contains("no room"), "{error}");
    }
}

#[test]
fn settings_that_need_an_output_or_a_last_shuffle_are_refused() {
    let define: Define = |job| numbers(job).shuffle().repeat(1, |data| data).collect(|_, ()| Ok(()));
    for (key, value) in [
        ("howdah.bad-records.max", "1"),
        ("howdah.output.total-order", "true"),
        ("mapreduce.output.fileoutputformat.outputdir", "out"),
    ] {
        refused(howdah::test(define).set(key, value).run("1"), &format!("{key}={value} contradicts"));
    }
}
