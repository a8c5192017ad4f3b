//! The top few, the first and the last.

use std::cmp::Reverse;

use howdah::job::Decoder;

use crate::*;

/// The first `count` rows of each key, by `rank` and then by the whole row.
fn best_of_each<R: Ord>(rows: &[Row], count: usize, rank: fn(&Row) -> R) -> String {
    let mut text = String::new();
    for mut group in by_key(rows).into_values() {
        group.sort_by_key(|&row| (rank(row), row));
        text += &lines(group.into_iter().take(count));
    }
    text
}

#[test]
fn each_keys_top_few_are_found_before_the_shuffle() {
    let rows = rows(5, 40_000, 24);
    for count in [1, 3, 200] {
        let expected = best_of_each(&rows, count, |row| Reverse(row.1));
        let define = |job: &mut Job| pairs(job, 0).top_per_key::<u32>(count, |_, (number, _)| number).write();
        let outputs = on_every_path(define, &[&rows], &expected);
        assert_eq!(shuffled(&outputs[0]), expected.lines().count());
        assert!(shuffled(&outputs[2]) > shuffled(&outputs[0]), "the tiny budget never emptied the table");
    }
}

#[test]
fn first_and_last_go_by_numbers_or_by_text() {
    let rows = rows(6, 10_000, 10);
    let first = best_of_each(&rows, 1, |row| row.1);
    on_every_path(|job| pairs(job, 0).first_per_key::<u32>(|_, (number, _)| number).write(), &[&rows], &first);
    let first = best_of_each(&rows, 1, |row| row.2.clone());
    on_every_path(|job| pairs(job, 0).first_per_key::<Text>(|_, (_, text)| text).write(), &[&rows], &first);
    let last = best_of_each(&rows, 1, |row| Reverse(row.2.clone()));
    on_every_path(|job| pairs(job, 0).shuffle().last_per_key::<Text>(|_, (_, text)| text).write(), &[&rows], &last);
}

#[test]
fn the_top_of_all_has_any_length() {
    let rows = rows(7, 10_000, 12);
    let mut ranked = rows.clone();
    ranked.sort_by_key(|row| (Reverse(row.1), row.clone()));
    for count in [0, 1, 700, usize::MAX] {
        let define = |job: &mut Job| pairs(job, 0).top_by::<u32>(count, |_, (number, _)| number).write();
        on_every_path(define, &[&rows], &lines(ranked.iter().take(count)));
    }

    let mut totals = Vec::from_iter(totals(&rows));
    totals.sort_by_key(|&(key, total)| (total, key));
    let least: String = totals[..50].iter().map(|(key, total)| format!("{key}\t{total}\n")).collect();
    on_every_path(|job| sums(job, 0).top_by::<Desc<u64>>(50, |_, total| total).write(), &[&rows], &least);
}

#[test]
fn keys_and_values_may_be_huge() {
    let mut rows = Vec::new();
    for (number, len) in (0..).zip([10, 300_000, 200_000, 70, 250_000, 100_000].repeat(4)) {
        rows.push(("k".repeat(if number % 5 == 0 { 3000 } else { 1 }), number * 7 % 24, "v".repeat(len)));
    }
    for count in [1, 9] {
        let define = |job: &mut Job| pairs(job, 0).top_per_key::<u32>(count, |_, (number, _)| number).write();
        on_every_path(define, &[&rows], &best_of_each(&rows, count, |row| Reverse(row.1)));
    }
}

/// A type with only the methods that `Datum` requires.
struct Name;

impl Datum for Name {
    type Ref<'a> = &'a [u8];

    fn encode(name: &[u8], last: bool, out: &mut Vec<u8>) {
        Text::encode(name, last, out);
    }

    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> &'a [u8] {
        Text::decode(from, last)
    }

    fn print(name: &[u8], out: &mut Vec<u8>) {
        Text::print(name, out);
    }

    fn hadoop_hash(name: &[u8]) -> i32 {
        Text::hadoop_hash(name)
    }
}

#[derive(Clone, Copy, Datum)]
struct Entry<'a> {
    number: u32,
    text: &'a [u8],
}

#[test]
fn types_of_ones_own_are_ranked() {
    let rows = rows(8, 2000, 6);
    let define = |job: &mut Job| {
        pairs(job, 0)
            .map_pairs(|key, (number, text), out: &mut Emit<Name, Entry<'static>>| {
                out.emit(key, Entry { number, text })
            })
            .last_per_key::<u32>(|_, entry| entry.number)
            .write()
    };
    on_every_path(define, &[&rows], &best_of_each(&rows, 1, |row| Reverse(row.1)));
}
