//! `map_pairs`, which follows a mapper or a reducer in its step.

use crate::*;

#[test]
fn it_adds_no_step_and_loses_no_count() {
    let define = |job: &mut Job| {
        let seen = job.counter("Pairs", "Seen");
        let twice = move |key: &[u8], (): (), out: &mut Emit<Text, ()>| {
            out.count(seen, 1);
            out.emit(key, ())?;
            out.emit(key, ())
        };
        job.lines()
            .map(move |line, out| twice(line, (), out))
            .map_pairs(twice)
            .shuffle()
            .map_pairs(twice)
            .map_pairs(twice)
            .write()
    };
    let out = howdah::test(define).run("b\na").unwrap();
    assert_eq!(out.text, "a\n".repeat(16) + &"b\n".repeat(16));
    assert_eq!(out.counter("Pairs", "Seen"), 2 + 4 + 8 + 16);
    let records =
        ["Map input", "Map output", "Reduce output"].map(|name| out.counter(FRAMEWORK, &format!("{name} records")));
    assert_eq!(records, [2, 8, 32]);
}

#[test]
fn its_error_fails_the_job_even_if_the_mapper_ignores_it() {
    let refuse_two = |number, (): (), out: &mut Emit<u32, ()>| match number {
        2 => Err(Error::msg("no twos")),
        _ => out.emit(number, ()),
    };
    let careless = |line: &[u8], out: &mut Emit<u32, ()>| {
        let _ = out.emit(parse(line)?, ());
        Ok(())
    };
    let in_mapper = howdah::test(|job| job.lines().map(careless).map_pairs(refuse_two).write()).run("1\n2\n3");
    let in_reducer =
        howdah::test(|job| job.lines().map(careless).shuffle().map_pairs(refuse_two).write()).run("1\n2\n3");
    for result in [in_mapper, in_reducer] {
        let said = assert_fails(result, "mapping key \"2\": no twos");
        assert!(!said.contains("input-1") && !said.contains("reducing"), "{said}");
    }
}

#[test]
fn the_mappers_own_error_still_names_its_line() {
    let result = howdah::test(|job| pairs(job, 0).filter(|_, _| true).count().write()).run("a\t1\tb\na\tx\tb");
    assert_fails(result, "input-1, line 2");
}
