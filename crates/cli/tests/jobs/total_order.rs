//! `howdah.output.total-order`: the parts, joined in order, are what one reducer writes, and are of about equal size.

use std::process::Command;

use howdah_testkit::{Outcome, Scratch};

use crate::support::{names, run, with_input};

const ORDERED: &str = "-D howdah.output.total-order=true -D mapreduce.job.reduces=8";

/// Lines of a key and their own number. A third of them have the key 5000.
fn skewed_lines() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |number| format!("{}\t{number:05}\n", if number % 3 == 0 { 5000 } else { random.u32(..10_000) });
    (0..24_000).map(line).collect()
}

/// Runs `command` with one reducer and with eight in a total order, and returns the eight parts.
#[track_caller]
fn ordered_parts(scratch: &Scratch, command: &str) -> Vec<String> {
    let line = |settings, output| command.replace("SETTINGS", settings).replace("OUT", output);
    run(scratch, &line("", "one")).success();
    run(scratch, &line(ORDERED, "eight")).success();
    assert!(scratch.output("eight") == scratch.output("one"), "{command}");
    let parts: Vec<_> = scratch.parts("eight").into_values().map(|part| String::from_utf8(part).unwrap()).collect();
    assert_eq!(parts.len(), 8);
    run(scratch, "fs -rm -r -skipTrash one eight").success();
    parts
}

#[track_caller]
fn assert_even(parts: &[String]) {
    let sizes: Vec<_> = parts.iter().map(String::len).collect();
    let mean = sizes.iter().sum::<usize>() / sizes.len();
    assert!(sizes.iter().all(|&size| size <= mean * 5 / 4), "{sizes:?}");
}

#[test]
fn a_sort_divides_a_heavy_key_in_any_input_and_at_any_budget() {
    let (scratch, mut lines) = (Scratch::new(), skewed_lines());
    scratch.write("plain", lines.concat());
    Outcome::of(Command::new("gzip").arg("-k").arg(scratch.join("plain"))).success();
    lines.sort();
    scratch.write("sorted", lines.concat());

    let parts = ordered_parts(&scratch, "example sort SETTINGS plain OUT");
    assert_even(&parts);
    assert!(parts.iter().filter(|part| part.contains("\n5000\t")).count() >= 3);
    for rest in [
        "sorted",
        "plain.gz",
        "-D howdah.memory=1m -D mapreduce.input.fileinputformat.split.maxsize=9000 plain",
        "-D mapreduce.map.maxattempts=2 -D mapreduce.reduce.maxattempts=2 plain",
    ] {
        assert!(ordered_parts(&scratch, &format!("example sort SETTINGS {rest} OUT")) == parts, "{rest}");
    }
}

#[test]
fn values_that_fold_give_one_line_for_each_key() {
    let scratch = Scratch::new();
    scratch.write("in", skewed_lines().concat());
    assert_even(&ordered_parts(&scratch, "example wordcount SETTINGS in OUT"));
}

#[test]
fn streaming_follows_the_jobs_key_order_and_gives_a_reducer_whole_keys() {
    let scratch = Scratch::new();
    scratch.write("in", skewed_lines().concat());
    let falling = "streaming SETTINGS -D mapreduce.partition.keycomparator.options=-nr \
        -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
        -input in -output OUT";
    let parts = ordered_parts(&scratch, &format!("{falling} -mapper cat"));
    assert!(parts[0].starts_with("999"), "{:.20}", parts[0]);
    assert_even(&parts);
    // These records are equal, so the shuffle could have stored them once.
    assert_even(&ordered_parts(&scratch, &format!("{falling} -mapper 'cut -f 1'")));

    let parts = ordered_parts(&scratch, &format!("{falling} -mapper 'cut -f 1' -combiner cat -reducer 'uniq -c'"));
    assert!(parts.iter().all(|part| !part.is_empty()));
}

#[test]
fn fewer_records_than_parts_leave_some_parts_empty() {
    let scratch = with_input();
    ordered_parts(&scratch, "example sort SETTINGS in OUT");
    scratch.write("in", "");
    ordered_parts(&scratch, "example sort SETTINGS in OUT");
}

#[test]
fn what_cannot_be_ordered_is_refused() {
    let scratch = with_input();
    let job = format!("streaming {ORDERED} -input in -output out -mapper cat");
    let refused = run(&scratch, &format!("{job} -reducer NONE"));
    assert!(refused.code != 0 && refused.stderr.contains("total-order needs reducers"), "{}", refused.stderr);
    let refused = run(&scratch, &format!("{job} -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"));
    assert!(refused.code != 0 && refused.stderr.contains("chooses each key's reducer itself"), "{}", refused.stderr);
    assert_eq!(names(scratch.path()), ["in"]);
}
