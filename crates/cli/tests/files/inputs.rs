//! Finding input files: odd names, hidden files, links, and what is said about each.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use howdah_testkit::{Outcome, Scratch};

use crate::plans::plan;
use crate::{link, run, scratch_with};

const RECURSIVE: &str = "-Dmapreduce.input.fileinputformat.input.dir.recursive=true";

#[test]
fn a_directory_is_read_in_name_order_and_hidden_data_is_logged() {
    let scratch = scratch_with(&["d/c", "d/a", "d/B", "d/b", "d/_log", "d/.a.crc"]);
    scratch.write("d/_SUCCESS", "");
    assert_eq!(plan(&scratch, "", "d"), "d/B:0+3 d/a:0+3 d/b:0+3 d/c:0+3");
    let log = run(&scratch, "splits d").failure(0, "d/_log").stderr;
    assert!(!log.contains("_SUCCESS") && !log.contains(".crc"), "{log}");
}

#[test]
fn no_files_is_a_warning() {
    let scratch = scratch_with(&["d/_log"]);
    assert_eq!(
        run(&scratch, "splits --json d").failure(0, "WARN input.FileInputFormat: The input holds no files").text(),
        "[]\n"
    );
}

#[test]
fn every_missing_input_is_named() {
    let scratch = scratch_with(&["a", "_h"]);
    let root = scratch.path().display();
    let message = format!("Input path does not exist: file:{root}/b\nInput Pattern file:{root}/c* matches 0 files\n");
    run(&scratch, "splits a,b,c*").failure(1, &message);
    run(&scratch, "splits _h").failure(1, "Input path is hidden");
    run(&scratch, "splits _*").failure(1, "jobs skip names that start with _");
    run(&scratch, "splits 'a, a'").failure(1, "\" a\" has a name that starts with a space");
    run(&scratch, "splits a,").failure(2, "input path 2 of \"a,\" is empty");
}

#[test]
fn surprises_in_patterns_are_logged() {
    let scratch = scratch_with(&["_hid/x", "a"]);
    run(&scratch, "splits */x").failure(0, "takes input from the hidden directory");
    run(&scratch, "splits {a,nope}").failure(0, "Nothing matches nope");
    run(&scratch, "splits a,a").failure(0, "Reading once for each mention");
    assert!(!run(&scratch, "splits _hid/x").success().stderr.contains("WARN"));
}

#[test]
fn bad_patterns_are_refused() {
    let scratch = scratch_with(&["d/a"]);
    run(&scratch, "splits **/a").failure(1, "dir.recursive=true");
    run(&scratch, "splits [a").failure(1, "Illegal file pattern");
    run(&scratch, "splits {a").failure(1, "Illegal file pattern");
    run(&scratch, &format!("splits {}", "{a,b}".repeat(30))).failure(1, "10000 alternatives");
}

#[test]
fn a_sub_directory_is_named_with_both_remedies() {
    let scratch = scratch_with(&["d/sub/a"]);
    let message = format!("Not a file: file:{}/d/sub", scratch.path().display());
    run(&scratch, "splits d")
        .failure(1, &message)
        .failure(1, RECURSIVE.trim_start_matches("-D"))
        .failure(1, "ignore.subdirs=true");
}

#[test]
fn odd_names_are_read_as_they_are() {
    for name in
        ["a b ", "%20", "100%", "#", "?", "new\nline", "é日本", "2024-01-01T10:00:00.log", "a:b", "a[1]", "[a", "{x}"]
    {
        let scratch = Scratch::new();
        scratch.write(name, "x");
        for input in [&format!("'{name}'"), "*", "."] {
            assert_eq!(plan(&scratch, "", input), format!("{name}:0+1"));
        }
    }
    let scratch = scratch_with(&["a,b", r"d/a\b"]);
    assert_eq!(plan(&scratch, "", r"'a\,b' d"), r"d/a\b:0+5 a,b:0+3");
    assert_eq!(plan(&scratch, "", r"'d/a\b'"), r"d/a\b:0+5");
}

#[test]
fn a_name_that_is_not_utf8_is_read() {
    let scratch = Scratch::new();
    let name = OsStr::from_bytes(b"d/caf\xe9");
    scratch.write(name, "x");
    for input in [name, "d".as_ref(), "d/caf?".as_ref()] {
        assert!(scratch.run(["splits".as_ref(), input]).success().text().ends_with("files: 1, bytes: 1\n"));
    }
    assert_eq!(run(&scratch, "fs -ls -C d").success().stdout, b"d/caf\xe9\n");
}

#[test]
fn a_job_reads_odd_names_through_their_directory() {
    let scratch = Scratch::new();
    for (name, text) in
        [(&b"d/caf\xe9"[..], "1\n"), (b"d/10:00.log", "2\n"), (b"d/${x}", "3\n"), (b"d/a,b\\c[1]", "4\n")]
    {
        scratch.write(OsStr::from_bytes(name), text);
    }
    run(&scratch, "streaming -input d -output out -mapper cat").success();
    assert_eq!(scratch.output("out"), "1\t\n2\t\n3\t\n4\t\n");
    assert_eq!(plan(&scratch, "-Dy=10:00.log", "'d/${y}'"), "d/10:00.log:0+2");
}

#[test]
fn a_name_that_is_also_a_pattern_for_another_file_is_refused() {
    let scratch = scratch_with(&["a[1]", "a1"]);
    run(&scratch, "splits a[1]").failure(1, "a[1] exists, but as a pattern it matches");
    run(&scratch, "fs -rm a[1]").failure(1, "a[1] exists, but as a pattern it matches");
    assert_eq!(plan(&scratch, "", r"'a\[1\]' a1"), "a[1]:0+4 a1:0+2");
}

#[test]
fn the_working_directory_is_never_a_pattern() {
    let scratch = scratch_with(&["run[1]/in/a", "run1/in/wrong"]);
    let outcome = Outcome::of(scratch.howdah(["splits", "in/*"]).current_dir(scratch.join("run[1]")));
    assert!(outcome.success().text().contains("run[1]/in/a"));
}

#[test]
fn links_are_followed_but_not_into_nothing_or_round_a_loop() {
    let scratch = scratch_with(&["real/a", "d/b"]);
    link(&scratch, "d/file", "../real/a");
    link(&scratch, "d/dir", "../real");
    link(&scratch, "d/.#lock", "nowhere");
    assert_eq!(plan(&scratch, RECURSIVE, "d"), "d/dir/a:0+6 d/file:0+6 d/b:0+3");
    link(&scratch, "real/up", "../d");
    run(&scratch, &format!("splits {RECURSIVE} d")).failure(1, "d/dir/up is a loop");
    link(&scratch, "real/gone", "nowhere");
    run(&scratch, "splits real").failure(1, "real/gone is a symbolic link that leads nowhere");
}

#[test]
fn a_pipe_is_not_taken_for_an_empty_file() {
    let scratch = Scratch::new();
    Outcome::of(scratch.command("mkfifo").arg("pipe")).success();
    run(&scratch, "splits pipe").failure(1, "is a pipe or a device");
}

#[test]
fn hdfs_without_a_cluster_is_an_error() {
    let scratch = scratch_with(&["a"]);
    run(&scratch, "splits hdfs:///a").failure(1, "--hadoop-tmp-dir file:///");
    run(&scratch, "splits file://a").failure(2, "three slashes");
}
