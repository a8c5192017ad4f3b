//! Hadoop reads howdah's archives, and howdah reads Hadoop's.

use howdah_testkit::{Outcome, Scratch, hadoop};

use crate::{run, tree, words, write_archive};

/// These run on each archive, for which `#` stands.
const READING: &str = r#"
fs -ls -R har://#
fs -ls -d har://# har://file-localhost#/plain har://file-:#/empty
fs -cat har://#/plain 'har://#/a b+c' har://#/100% har://#/%41 har://#/é世🐘 har://#/empty
fs -cat 'har://#/sub*/{one,deep/t?o}' 'har://#/~*'
fs -tail har://#/plain
fs -stat '%n %b %F %Y %u %g %a %r %o' 'har://#/*'
fs -du har://#
fs -count har://# har://#/plain har://#/nothing
fs -checksum har://#/plain
fs -find har://# -name 't*'
fs -cat har://#/absent
fs -cat har://#/nothing
"#;

const REFUSED: &str = "
fs -ls har://@/in
fs -ls har://@/absent.har
fs -rm -skipTrash har://@/ours.har/plain
fs -mkdir har://@/ours.har/new
fs -touchz har://@/ours.har/new
fs -put in/plain har://@/ours.har/new
fs -mv har://@/ours.har/plain har://@/ours.har/new
fs -setrep 2 har://@/ours.har/plain
fs -truncate 1 har://@/ours.har/plain
fs -appendToFile in/plain har://@/ours.har/plain
archive
archive -archiveName
archive -archiveName x.zip -p in .
archive -archiveName a/x.har -p in .
archive -archiveName new.har in .
archive -archiveName new.har -p in
archive -archiveName new.har -p @/in @/in/plain .
archive -archiveName new.har -p in absent .
archive -archiveName new.har -p in -r many .
archive -archiveName new.har -p in in/plain
archive -archiveName ours.har -p in .
";

const OLD_VERSIONS: &str = "
fs -ls -R har://@/1.har har://@/2.har
fs -cat 'har://@/1.har/*' 'har://@/2.har/*'
";

/// Sources at several depths, and a pattern.
const SOME: &str = "-p @ 'in/sub dir/deep' 'in/p*' in/nothing .";

/// The exit code, and the lines of both streams in any order, without the log and the hints.
fn essence(outcome: &Outcome) -> (i32, Vec<String>) {
    let text = outcome.text();
    let messages = outcome.stderr.lines().filter(|line| !line.starts_with("20") && !line.starts_with("hint: "));
    let mut lines: Vec<_> = text.lines().chain(messages).map(str::to_owned).collect();
    lines.sort();
    (outcome.code, lines)
}

/// The lines of an index, but for what depends on the order in which a disk lists files.
fn index(scratch: &Scratch, archive: &str) -> Vec<Vec<String>> {
    let mut lines = Vec::new();
    for line in scratch.read(format!("{archive}/_index")).lines() {
        let mut fields: Vec<_> = line.split(' ').map(str::to_owned).collect();
        fields[3].clear();
        fields[5..].sort();
        lines.push(fields);
    }
    lines
}

#[test]
fn heavy_both_read_both_archives_alike() {
    let scratch = tree();
    for version in [1, 2] {
        let root = if version == 1 { "/" } else { "%2F" };
        let index = format!("{root} dir none 0 0 a+%41 \n{root}a+%41 file part-0 2 3 \n");
        write_archive(&scratch, version, &index);
        std::fs::rename(scratch.join("x.har"), scratch.join(format!("{version}.har"))).unwrap();
    }
    for number in 0..2100 {
        scratch.write(format!("many/{number}"), format!("{number}\n"));
    }
    run(&scratch, "archive -archiveName ours.har -p in .").success();
    run(&scratch, &format!("archive -archiveName some-ours.har {SOME}")).success();
    run(&scratch, "archive -Dhar.partfile.size=3000 -archiveName many.har -p many .").success();

    let only_hadoop = [
        "archive -archiveName theirs.har -p in .".to_owned(),
        format!("archive -archiveName some-theirs.har {SOME}"),
        "fs -get har://@/ours.har by-hadoop".to_owned(),
    ];
    let both = [
        &READING.replace('#', "@/ours.har"),
        &READING.replace('#', "@/theirs.har"),
        "fs -ls -R -C har://@/some-ours.har har://@/some-theirs.har\n",
        "fs -cat 'har://@/many.har/*'\n",
        OLD_VERSIONS,
        REFUSED,
    ]
    .concat();
    let both: Vec<_> = both.lines().filter(|line| !line.is_empty()).collect();
    let lines = only_hadoop.iter().map(String::as_str).chain(both.iter().copied());
    let outcomes = hadoop::batch_with(&scratch, &[hadoop::archives_jar()], lines.map(|line| words(&scratch, line)));
    let (prepared, expected) = outcomes.split_at(only_hadoop.len());
    for outcome in prepared {
        outcome.clone().success();
    }

    let mut differences = String::new();
    for (line, expected) in both.iter().zip(expected) {
        let actual = run(&scratch, line);
        // The batch prints an exception that Hadoop's own `main` would report in two lines.
        let is_same = match actual.stderr.split_once(" in archives\n") {
            Some((name, cause)) => {
                actual.code == expected.code && expected.stderr.contains(&format!("{name}: {cause}"))
            }
            None => essence(&actual) == essence(expected),
        };
        if !is_same {
            differences += &format!("{line}\n  howdah: {:?}\n  Hadoop: {:?}\n", essence(&actual), essence(expected));
        }
    }
    assert!(differences.is_empty(), "{differences}");

    run(&scratch, "fs -get har://@/theirs.har by-howdah").success();
    assert_eq!(scratch.parts("by-hadoop"), scratch.parts("in"));
    assert_eq!(scratch.parts("by-howdah"), scratch.parts("in"));
    assert!(scratch.join("by-hadoop/nothing").is_dir() && scratch.join("by-howdah/nothing").is_dir());
    assert_eq!(index(&scratch, "ours.har"), index(&scratch, "theirs.har"));
    let paths = |archive| -> Vec<_> { index(&scratch, archive).into_iter().map(|line| line[0].clone()).collect() };
    assert_eq!(paths("some-ours.har"), paths("some-theirs.har"));
    // An offset may have a digit more or less, so only the version and the hash codes are compared.
    let hashes = |archive| -> Vec<_> {
        scratch.read(format!("{archive}/_masterindex")).split(' ').take(4).map(str::to_owned).collect()
    };
    assert_eq!(hashes("ours.har"), hashes("theirs.har"));
}
