//! `archive`: what goes in, and that it is all or nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use howdah_testkit::{Outcome, Scratch};

use crate::{names, run, tree};

#[test]
fn both_shims_answer() {
    let scratch = tree();
    run(&scratch, "shims shims").success();
    for program in ["hadoop", "mapred"] {
        let mut shim = scratch.command(scratch.join("shims/bin").join(program));
        Outcome::of(shim.args(["archive", "-archiveName", "x.har", "-p", "in", "-r", "2", "plain", program])).success();
        assert_eq!(names(&scratch, &format!("{program}/x.har")), ["_SUCCESS", "_index", "_masterindex", "part-0"]);
        assert_eq!(scratch.read(format!("{program}/x.har/part-0")), "the text of plain\n");
    }
}

#[test]
fn large_and_small_files_fill_several_parts() {
    let scratch = tree();
    scratch.write("in/large", "0123456789abcdef\n".repeat(1 << 20));
    run(&scratch, "archive -Dhar.partfile.size=1000000 -archiveName x.har -p in .").success();
    assert_eq!(names(&scratch, "x.har")[3..], ["part-0", "part-1", "part-2"]);
    run(&scratch, "fs -get har://@/x.har copy").success();
    assert!(scratch.parts("copy") == scratch.parts("in"));
}

#[test]
fn sources_that_overlap_are_stored_once_and_the_archive_is_not_among_them() {
    let scratch = tree();
    run(&scratch, "archive -archiveName x.har -p in 'sub dir/deep/two' 'sub*' 'none*' 'in/sub dir'").success();
    assert_eq!(scratch.read("in/sub dir/x.har/part-0"), "the text of sub dir/deep/two\nthe text of sub dir/one\n");
    assert_eq!(scratch.read("in/sub dir/x.har/_index").lines().count(), 5);
}

#[test]
fn an_empty_directory_makes_an_archive() {
    let scratch = tree();
    run(&scratch, "archive -archiveName x.har -p in/nothing .").success();
    assert_eq!(run(&scratch, "fs -ls har://@/x.har").success().text(), "");
}

#[test]
fn a_failure_leaves_nothing() {
    let fails = |scratch: &Scratch, rest: &str, cause: &str| {
        run(scratch, &format!("archive {rest} .")).failure(255, cause);
        assert_eq!(names(scratch, "."), ["in"], "{rest}");
    };
    let scratch = tree();
    fails(&scratch, "-archiveName x.har -p in plain absent", "in/absent does not exist.");
    fails(&scratch, "-archiveName x.har -p in/nothing ../plain", "is not relative to");
    fails(&scratch, "-archiveName x.har -p 'i*' plain", "the parent cannot be a pattern");
    fails(&scratch, "-Dhowdah.output.mode=replace -archiveName x.har -p in", "does not apply to archive");
    fails(&scratch, "-Dhar.partfile.size=0 -archiveName x.har -p in", "must be at least 1");

    // This is found only when other files have been written.
    Outcome::of(scratch.command("mkfifo").arg("in/z-pipe")).success();
    fails(&scratch, "-Dhar.partfile.size=20 -archiveName x.har -p in", "z-pipe: Is not a regular file");
    symlink("..", scratch.join("in/sub dir/up")).unwrap();
    fails(&scratch, "-archiveName x.har -p in", "is a loop");
    scratch.write(OsStr::from_bytes(b"in/caf\xe9"), "");
    fails(&scratch, "-archiveName x.har -p in", "its name is not UTF-8");
}
