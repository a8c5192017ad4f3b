//! Joins, with a shuffle and without.

use std::collections::BTreeSet;

use crate::*;

/// A line of a join. A side that has no value prints as nothing.
fn joined(key: &str, left: Option<&Row>, right: Option<&Row>) -> String {
    let side = |row: Option<&Row>| row.map_or(String::new(), |(_, number, text)| format!("{number}\t{text}"));
    format!("{key}\t{}\t{}\n", side(left), side(right))
}

/// The lines for one row of the left side.
fn matches(row: &Row, right: &BTreeMap<&str, Vec<&Row>>, keeps_left: bool) -> String {
    match right.get(row.0.as_str()) {
        Some(others) => others.iter().map(|other| joined(&row.0, Some(row), Some(other))).collect(),
        None if keeps_left => joined(&row.0, Some(row), None),
        None => String::new(),
    }
}

fn in_key_order(left: &[Row], right: &[Row], keeps_left: bool, keeps_right: bool) -> String {
    let (left, right) = (by_key(left), by_key(right));
    let mut text = String::new();
    for key in BTreeSet::from_iter(left.keys().chain(right.keys())) {
        match left.get(key) {
            Some(rows) => text.extend(rows.iter().map(|row| matches(row, &right, keeps_left))),
            None if keeps_right => text.extend(right[key].iter().map(|row| joined(key, None, Some(row)))),
            None => {}
        }
    }
    text
}

#[test]
fn each_kind_of_join_keeps_its_rows_in_order() {
    let (left, right) = (rows(9, 4000, 18), rows(10, 300, 18));
    let inputs = [&left[..], &right];
    on_every_path(|job| pairs(job, 0).join(pairs(job, 1)).write(), &inputs, &in_key_order(&left, &right, false, false));
    let expected = in_key_order(&left, &right, true, false);
    on_every_path(|job| pairs(job, 0).left_join(pairs(job, 1).shuffle()).write(), &inputs, &expected);
    let expected = in_key_order(&left, &right, true, true);
    on_every_path(|job| pairs(job, 0).shuffle().then().outer_join(pairs(job, 1)).write(), &inputs, &expected);
}

#[test]
fn one_key_may_outgrow_the_memory_on_either_side() {
    let row = |key: &str, number, len| (key.to_owned(), number, "v".repeat(len));
    let mut many = Vec::from_iter((0..4000).map(|number| row("hot", number, 1000)));
    many.push(row("later", 0, 1));
    let few = [row("hot", 1, 1), row("later", 2, 1), row("hot", 3, 1)];
    for [left, right] in [[&many[..], &few], [&few, &many]] {
        let expected = in_key_order(left, right, false, false);
        on_every_path(|job| pairs(job, 0).join(pairs(job, 1)).write(), &[left, right], &expected);
    }
}

#[test]
fn sides_that_fold_are_joined_as_totals() {
    let (left, right) = (rows(11, 3000, 10), rows(12, 3000, 10));
    let mut expected = String::new();
    let others = totals(&right);
    for (key, total) in totals(&left) {
        if let Some(other) = others.get(key) {
            expected += &format!("{key}\t{total}\t{other}\n");
        }
    }
    on_every_path(|job| sums(job, 0).join(sums(job, 1)).write(), &[&left, &right], &expected);
    on_every_path(|job| sums(job, 0).join_small(sums(job, 1)).write(), &[&left, &right], &expected);
}

#[test]
fn a_small_join_keeps_the_order_of_its_input_and_shuffles_nothing() {
    let (left, right) = (rows(13, 6000, 18), rows(14, 300, 18));
    let expected = |right: &[Row], keeps_left| {
        let right = by_key(right);
        String::from_iter(left.iter().map(|row| matches(row, &right, keeps_left)))
    };
    let inner = |job: &mut Job| pairs(job, 0).join_small(pairs(job, 1)).write();
    let outputs = on_every_path(inner, &[&left, &right], &expected(&right, false));
    assert_eq!(shuffled(&outputs[0]), 0);
    let outer = |job: &mut Job| pairs(job, 0).left_join_small(pairs(job, 1)).write();
    on_every_path(outer, &[&left, &right], &expected(&right, true));
    on_every_path(outer, &[&left, &[]], &expected(&[], true));

    let sorted = |job: &mut Job| pairs(job, 0).join_small(pairs(job, 1).shuffle()).shuffle().write();
    on_every_path(sorted, &[&left, &right], &in_key_order(&left, &right, false, false));
}

#[test]
fn a_small_side_that_is_too_large_is_refused() {
    let large = Vec::from_iter((0..5000).map(|number| (number.to_string(), number, "v".repeat(1000))));
    let run = |memory| {
        let test = howdah::test(|job| pairs(job, 0).join_small(pairs(job, 1)).count().write());
        test.set("howdah.memory", memory).input("7\t1\ta\n4999\t1\ta").run(lines(&large))
    };
    assert_eq!(run("64m").unwrap().text, "2\n");
    let error = run("4m").unwrap_err();
    assert!(error.message().contains("the small side of join_small does not fit"), "{error}");
    assert!(error.hint().is_some_and(|hint| hint.contains("howdah.memory")), "{error}");
}

#[test]
fn a_fault_after_a_small_join_names_its_own_key() {
    type Side<'a> = (u32, &'a [u8]);
    let run = |panics: bool| {
        let check = move |key: &[u8], _: (Side, Side), out: &mut Emit<Text, ()>| match key {
            b"bad" if panics => panic!("no good"),
            b"bad" => Err(Error::msg("no good")),
            _ => out.emit(key, ()),
        };
        let test = howdah::test(|job| pairs(job, 0).join_small(pairs(job, 1)).map_pairs(check).write());
        test.input("bad\t1\ta\n".to_owned() + &"fine\t1\ta\n".repeat(500)).run("bad\t1\ta\nfine\t1\ta")
    };
    for said in [assert_fails(run(false), "key \"bad\": no good"), assert_fails(run(true), "no good")] {
        assert!(!said.contains("fine") && !said.contains("input-1"), "{said}");
    }
}

#[test]
fn a_loop_looks_keys_up_in_each_rounds_own_data() {
    // Each round replaces what a number points to by what that points to, which doubles the distance.
    let define = |job: &mut Job| {
        let next =
            job.lines().map(|line, out: &mut Emit<u32, u32>| out.emit(parse(line)?, (parse::<u32>(line)? + 1) % 10));
        let far = next.then().repeat(3, |pointers| {
            pointers
                .clone()
                .map_pairs(|from, to, out: &mut Emit<u32, u32>| out.emit(to, from))
                .join_small(pointers)
                .map_pairs(|_, (from, beyond), out: &mut Emit<u32, u32>| out.emit(from, beyond))
        });
        far.write()
    };
    let input = String::from_iter((0..10).map(|number| format!("{number}\n")));
    let expected = String::from_iter((0..10).map(|number| format!("{number}\t{}\n", (number + 8) % 10)));
    assert_eq!(howdah::test(define).run(input).unwrap().text, expected);
}
