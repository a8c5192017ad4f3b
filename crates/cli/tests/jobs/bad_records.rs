//! `howdah.bad-records.max`: which records go to `_rejects`, how they are named, and when the job fails.

use std::process::Command;

use howdah_testkit::{Outcome, Scratch};
use serde_json::{Value, json};

use crate::support::{names, run};

/// Rejects each line that starts with `bad`, and passes on the others.
const MAPPER: &str = r#"/^bad/ { print "reporter:reject:" NR ",it is bad, very" > "/dev/stderr"; next } { print }"#;

/// An input of 100,000 lines, in which those with the numbers in `bad` are bad.
fn with_bad_lines(bad: &[u64]) -> Scratch {
    let scratch = Scratch::new();
    let line = |number| format!("{} {number}\n", if bad.contains(&number) { "bad" } else { "good" });
    scratch.write("in", (1..=100_000).map(line).collect::<String>());
    scratch.write("map.awk", MAPPER);
    scratch
}

fn streaming(scratch: &Scratch, max: u32, settings: &str, options: &str) -> Outcome {
    let generic = format!("-D howdah.bad-records.max={max} -D mapreduce.job.maps=3 {settings}");
    run(scratch, &format!("streaming {generic} -input in -output out {options}"))
}

/// All that `out/_rejects` holds, in the order of the lines.
fn rejects(scratch: &Scratch) -> Vec<Value> {
    let mut all: Vec<Value> = Vec::new();
    for name in names(scratch.join("out/_rejects")) {
        all.extend(scratch.read(format!("out/_rejects/{name}")).lines().map(|line| line.parse::<Value>().unwrap()));
    }
    all.sort_by_key(|reject| reject["line"].as_u64());
    all
}

fn lines_of_rejects(scratch: &Scratch) -> Vec<u64> {
    rejects(scratch).iter().map(|reject| reject["line"].as_u64().unwrap()).collect()
}

#[test]
fn up_to_the_limit_records_are_set_aside_and_one_more_fails_the_job() {
    let bad = [1, 40_000, 40_001, 100_000];
    for options in ["-mapper 'awk -f map.awk'", "-mapper 'awk -f map.awk' -reducer NONE"] {
        let scratch = with_bad_lines(&bad);
        streaming(&scratch, 3, "", options)
            .failure(1, "more bad records than the 3 that howdah.bad-records.max allows");
        assert_eq!(names(scratch.path()), ["in", "map.awk"]);

        assert_eq!(streaming(&scratch, 4, "", options).success().counter("Map skipped records"), 4);
        let file = format!("file:{}", scratch.join("in").display());
        let expected =
            bad.map(|n| json!({"file": file, "line": n, "cause": "it is bad, very", "record": format!("bad {n}")}));
        assert_eq!(rejects(&scratch), expected);
        assert_eq!(scratch.output("out").lines().count(), 100_000 - 4);
        // A job that reads the output must not read the rejects.
        assert_eq!(run(&scratch, "example sort out again").success().counter("Map input records"), 100_000 - 4);
    }
}

#[test]
fn by_default_a_rejection_fails_the_job_and_names_the_line() {
    let scratch = with_bad_lines(&[77_777]);
    let job = "streaming -input in -output out -mapper 'awk -f map.awk'";
    run(&scratch, job).failure(1, "/in, line 77777: it is bad, very").failure(1, "-D howdah.bad-records.max=N");
}

#[test]
fn a_job_without_bad_records_has_no_rejects() {
    let scratch = with_bad_lines(&[]);
    streaming(&scratch, 5, "", "-mapper 'awk -f map.awk'").success();
    assert_eq!(names(scratch.join("out")), ["_SUCCESS", "part-00000"]);
}

#[test]
fn what_a_failed_attempt_has_rejected_does_not_count() {
    let scratch = with_bad_lines(&[5, 99_000]);
    scratch.write("flaky.sh", "awk -f map.awk; case $mapreduce_task_attempt_id in *_0) exit 1;; esac");
    let outcome = streaming(&scratch, 2, "-D mapreduce.map.maxattempts=2 -files map.awk", "-mapper 'sh flaky.sh'");
    assert_eq!(outcome.success().counter("Map skipped records"), 2);
    assert_eq!(lines_of_rejects(&scratch), [5, 99_000]);
}

#[test]
fn rejections_may_come_in_any_order_and_twice() {
    let scratch = with_bad_lines(&[]);
    Outcome::of(Command::new("gzip").arg(scratch.join("in"))).success();
    let late = "END { for (n = 0; n < 2; n++) print \"reporter:reject:2\\nreporter:reject:60000\" > \"/dev/stderr\" }";
    scratch.write("map.awk", format!("NR == 60000 {{ print \"reporter:reject:\" NR > \"/dev/stderr\" }} {late}"));
    run(&scratch, "streaming -D howdah.bad-records.max=2 -input in.gz -output out -mapper 'awk -f map.awk'").success();
    assert_eq!(lines_of_rejects(&scratch), [2, 60_000]);
    assert_eq!(rejects(&scratch)[1]["record"], "good 60000");
}

#[test]
fn a_record_that_is_not_utf8_is_kept_exactly() {
    let scratch = Scratch::new();
    scratch.write("in", b"ok\nbad \"\xff\"\n");
    scratch.write("map.awk", MAPPER);
    streaming(&scratch, 1, "", "-mapper 'awk -f map.awk' -cmdenv LC_ALL=C").success();
    let reject = &rejects(&scratch)[0];
    assert_eq!((&reject["record"], &reject["base64"]), (&json!("bad \"\u{fffd}\""), &json!("YmFkICL/Ig==")));
}

#[test]
fn a_rejection_that_cannot_be_honoured_fails_the_job() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    scratch.write("say.sh", "cat; echo \"reporter:reject:$1\" >&2");
    for (options, message) in [
        ("-mapper 'sh say.sh 7,x'", "the mapper rejects record 7, but its input has"),
        ("-mapper 'sh say.sh 0,x'", "N counts the mapper's records from 1"),
        ("-mapper 'sh say.sh why'", "Cannot parse reporter:reject:why"),
        ("-mapper cat -reducer 'sh say.sh 1,x'", "the reducer prints reporter:reject:, which only a mapper can"),
    ] {
        streaming(&scratch, 9, "", options).failure(1, message);
    }
}
