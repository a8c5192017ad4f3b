//! The commands of `shell.txt`: on MinIO and on Azurite with howdah, and on MinIO with Hadoop's shell over S3A.

use std::io::Write;

use howdah_testkit::buckets::{self, Bucket};
use howdah_testkit::{Outcome, Scratch, hadoop};
use regex::Regex;

use crate::{contents, scratch_with, words};

struct Case {
    line: &'static str,
    mark: &'static str,
}

fn cases() -> Vec<Case> {
    let lines = include_str!("shell.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let case = |line: &'static str| match line.split_once(' ') {
        Some((mark @ ("code" | "s3"), line)) => Case { line, mark },
        _ => Case { line, mark: "" },
    };
    lines.map(case).collect()
}

/// One run of all the cases.
struct Side {
    scratch: Scratch,
    bucket: Bucket,
    outcomes: Vec<Outcome>,
}

impl Side {
    fn run(bucket: Bucket, run_all: impl FnOnce(&Scratch, &Bucket, Vec<Vec<String>>) -> Vec<Outcome>) -> Self {
        let scratch =
            scratch_with(&["d/a", "d/sub/c", "d/x y%#+", "logs/01.log", "logs/02.log", "logs/03.log", "leaving"]);
        scratch.write("d/b", "line\n".repeat(500));
        scratch.write("d/_SUCCESS", "");
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        gzip.write_all(b"unpacked\n").unwrap();
        scratch.write("z/a.gz", gzip.finish().unwrap());
        let commands =
            cases().into_iter().map(|case| words(&format!("fs {}", case.line.replace('@', &bucket.uri("top")))));
        let outcomes = run_all(&scratch, &bucket, commands.collect());
        Self { scratch, bucket, outcomes }
    }

    /// What must be equal: the exit code, and the lines in any order, without times, log lines, hints or usage text.
    fn essence(&self, number: usize, case: &Case) -> (i32, Vec<String>) {
        let log = Regex::new(r"^[-0-9]{10} [:,0-9]{12} |^hint: ").unwrap();
        let time = Regex::new(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [:0-9]+").unwrap();
        let outcome = &self.outcomes[number];
        let messages = outcome.stderr.lines().take_while(|line| !line.starts_with("Usage:"));
        let text = outcome.text();
        let lines = text.lines().chain(messages.filter(|line| !log.is_match(line))).filter(|_| case.mark != "code");
        let mut lines: Vec<_> =
            lines.map(|line| time.replace_all(line, "TIME").replace(&self.bucket.uri(""), "/")).collect();
        lines.sort();
        (outcome.code, lines)
    }
}

#[test]
fn the_shell_on_buckets_equals_hadoops() {
    let with_howdah = |scratch: &Scratch, bucket: &Bucket, commands: Vec<Vec<String>>| {
        commands.into_iter().map(|command| bucket.run(scratch, command)).collect()
    };
    let theirs = Side::run(buckets::s3(), |scratch, bucket, commands| {
        hadoop::batch_with(scratch, &[vec![bucket.configure(scratch)], hadoop::s3a_and_distcp()].concat(), commands)
    });
    let mut differences = String::new();
    for (cloud, bucket) in [("s3", buckets::s3()), ("azure", buckets::azure())] {
        let ours = Side::run(bucket, with_howdah);
        for (number, case) in cases().iter().enumerate().filter(|(_, case)| case.mark != "s3" || cloud == "s3") {
            let [howdah, hadoop] = [&ours, &theirs].map(|side| side.essence(number, case));
            if howdah != hadoop {
                differences += &format!("{cloud}: {}\n  howdah: {howdah:?}\n  Hadoop: {hadoop:?}\n", case.line);
            }
        }
        let [howdah, hadoop] = [&ours, &theirs].map(|side| contents(side.scratch.path()));
        if howdah != hadoop {
            differences += &format!("{cloud}: the local files differ\n");
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn what_a_bucket_cannot_do_is_refused_by_name() {
    let (scratch, bucket) = (scratch_with(&["more"]), buckets::s3());
    bucket.put("a", "text");
    for (line, message) in [
        ("-df @", "does not support reporting the capacity"),
        ("-appendToFile more @", "does not support appending"),
        ("-truncate 1 @", "does not support truncating"),
        ("-put more @/below", "Parent path is not a directory"),
    ] {
        bucket.run(&scratch, words(&format!("fs {}", line.replace('@', &bucket.uri("a"))))).failure(1, message);
    }
    assert_eq!((bucket.keys(), bucket.read("a")), (vec!["a".to_owned()], "text".to_owned()));
}

#[test]
fn doctor_and_splits_look_into_a_bucket() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    bucket.put("in/a", "line\n".repeat(500));
    let default = format!("-Dfs.defaultFS={}", bucket.uri(""));
    let report = bucket.run(&scratch, ["doctor", &default, "/in"]).success().text();
    assert_eq!(report.matches(": can be listed").count(), 2, "{report}");
    let refused = bucket.run(&scratch, ["doctor", &default, "-Dfs.s3a.secret.key=wrong-secret"]);
    assert!(refused.code == 1 && refused.text().contains("Bucket           PROBLEM"), "{}", refused.text());

    let splits = bucket.run(&scratch, ["splits", "-Dfs.s3a.block.size=1000", &bucket.uri("in")]).success().text();
    assert_eq!(splits.matches(&bucket.uri("in/a")).count(), 3, "{splits}");
}
