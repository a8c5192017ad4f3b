//! `filter`, `distinct` and the counts.

use std::collections::BTreeSet;

use crate::*;

#[test]
fn distinct_pairs_fold_before_the_shuffle() {
    let rows = rows(1, 30_000, 10);
    let expected = BTreeSet::from_iter(&rows);
    let outputs = on_every_path(|job| pairs(job, 0).distinct().write(), &[&rows], &lines(expected.iter().copied()));
    // Only a pair that is too long for the table comes twice, and none of those repeats.
    assert_eq!(shuffled(&outputs[0]), expected.len());
}

#[test]
fn counts_are_of_pairs() {
    let rows = rows(2, 30_000, 14);
    let groups = by_key(&rows);
    let expected: String = groups.iter().map(|(key, rows)| format!("{key}\t{}\n", rows.len())).collect();
    let outputs = on_every_path(|job| pairs(job, 0).count_per_key().write(), &[&rows], &expected);
    assert_eq!(shuffled(&outputs[0]), groups.len());
    on_every_path(|job| pairs(job, 0).count().write(), &[&rows], "30000\n");
    on_every_path(|job| sums(job, 0).count().write(), &[&rows], &format!("{}\n", groups.len()));
    on_every_path(|job| pairs(job, 0).count().write(), &[&[]], "0\n");
}

#[test]
fn a_filter_sees_totals_wherever_it_stands() {
    let rows = rows(3, 5000, 10);
    let large = totals(&rows).into_iter().filter(|(_, total)| *total > 60);
    let expected: String = large.map(|(key, total)| format!("{key}\t{total}\n")).collect();
    let is_large = |_: &[u8], total| total > 60;
    on_every_path(|job| sums(job, 0).filter(is_large).write(), &[&rows], &expected);
    on_every_path(|job| sums(job, 0).shuffle().filter(is_large).write(), &[&rows], &expected);
    on_every_path(|job| sums(job, 0).shuffle().then().filter(is_large).write(), &[&rows], &expected);

    // These pairs have been through a reducer, but are not folded yet.
    let unfolded = |job: &mut Job| {
        let shuffled = pairs(job, 0).shuffle();
        let sums = shuffled.map_pairs(|key, (number, _), out: &mut Emit<Text, Sum<u64>>| out.emit(key, number.into()));
        sums.filter(is_large).write()
    };
    on_every_path(unfolded, &[&rows], &expected);
}

#[test]
fn records_are_filtered_for_every_kind_of_mapper() {
    let source = |job: &Job| job.lines().filter(|line| !line.is_empty()).filter(|line| line[0] != b'#');
    let copy = |line: &[u8], out: &mut Emit<Text, ()>| out.emit(line, ());
    let by_record = |job: &mut Job| source(job).map(copy).write();
    let by_task = |job: &mut Job| {
        let mapped = source(job).map_task(move |lines, out| {
            while let Some(line) = lines.next()? {
                copy(line, out)?;
            }
            Ok(())
        });
        mapped.write()
    };
    let with_header = |job: &mut Job| {
        source(job).map_with_header(|| (), |(), _| Some(()), move |(), _, line, out| copy(line, out)).write()
    };
    let input = "#x\nb\n\n\na\n#y";
    for out in
        [howdah::test(by_record).run(input), howdah::test(by_task).run(input), howdah::test(with_header).run(input)]
    {
        assert_eq!(out.unwrap().text, "b\na\n");
    }
}

#[test]
fn a_key_goes_to_the_part_that_a_plain_shuffle_gives_it() {
    type Call = fn(Mapped<Text, (u32, Text)>) -> Result<Plan>;
    let input = lines(&rows(4, 500, 6));
    for has_partitioner in [false, true] {
        let keys_of_parts = |call: Call| {
            let define = |job: &mut Job| {
                let pairs = pairs(job, 0).reducers(3);
                call(if has_partitioner { pairs.partition_by(|key, parts| key.len() as u32 % parts) } else { pairs })
            };
            let keys = |part: &String| {
                BTreeSet::from_iter(part.lines().map(|line| line.split('\t').next().unwrap().to_owned()))
            };
            Vec::from_iter(howdah::test(define).run(&input).unwrap().parts.iter().map(keys))
        };
        let expected = keys_of_parts(|pairs| pairs.shuffle().write());
        assert_eq!(keys_of_parts(|pairs| pairs.distinct().write()), expected);
        assert_eq!(keys_of_parts(|pairs| pairs.filter(|_, _| true).count_per_key().write()), expected);
        assert_eq!(keys_of_parts(|pairs| pairs.last_per_key::<u32>(|_, (number, _)| number).write()), expected);
    }
}

#[test]
fn a_call_that_would_be_lost_is_refused() {
    assert_fails(howdah::test(|job| pairs(job, 0).reducers(2).count().write()).run(""), "count, which has one reducer");
    let define = |job: &mut Job| {
        pairs(job, 0).sort_values().map_pairs(|key, _, out: &mut Emit<Text, ()>| out.emit(key, ())).shuffle().write()
    };
    assert_fails(howdah::test(define).run(""), "call map_pairs first");
}
