//! Between local directories: the options, and the ways in which howdah is safer than Hadoop.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;

use howdah_testkit::sandbox::eventually;
use howdah_testkit::{Outcome, Scratch};

use crate::{FAILED, INVALID, contents, copied_and_skipped, distcp, make_old, noise, scratch_with, words};

#[test]
fn a_changed_file_of_equal_length_is_copied_whatever_its_time() {
    let scratch = scratch_with(&["in/a", "in/b"]);
    distcp(&scratch, "in out").success();
    assert_eq!(copied_and_skipped(distcp(&scratch, "-update in out")), (0, 2));
    make_old(&scratch.write("in/a", "AAAA"));
    assert_eq!(copied_and_skipped(distcp(&scratch, "-update in out")), (1, 1));
    // With -skipcrccheck no content is read, but the inode still shows that the file was touched.
    make_old(&scratch.write("in/b", "BBBB"));
    distcp(&scratch, "-update -skipcrccheck in out").success();
    assert_eq!(contents(&scratch.join("out")), ["a=AAAA", "b=BBBB"]);
}

#[test]
fn a_dry_run_prints_the_changes_and_makes_none() {
    let scratch = scratch_with(&["in/a", "in/d/b", "in/same", "out/a", "out/gone/c"]);
    scratch.write("out/same", "in/same");
    let before = contents(scratch.path());
    let outcome = distcp(&scratch, "--dry-run -update -delete -p -log log in out").success();
    let text = outcome.text().replace(&format!("file:{}/", scratch.path().display()), "");
    let lines = BTreeSet::from_iter(text.lines());
    let expected = ["copy in/a out/a", "mkdir out/d", "copy in/d/b out/d/b", "delete out/gone/c", "delete out/gone"];
    assert_eq!(lines, BTreeSet::from(expected));
    assert_eq!(copied_and_skipped(outcome), (2, 1));
    distcp(&scratch, "in out --dry-run").failure(INVALID, "--dry-run must come before the paths");
    assert_eq!(contents(scratch.path()), before);
}

#[test]
fn nothing_is_deleted_after_any_doubt() {
    let scratch = scratch_with(&["in/a", "in/z", "out/extra", "out/loop/kept"]);
    distcp(&scratch, "-update -delete -filters absent in out").failure(INVALID, "absent doesn't exist");
    scratch.write("bad", "a)(b\n");
    distcp(&scratch, "-update -delete -filters bad in out").failure(INVALID, "the pattern a)(b");

    symlink(".", scratch.join("in/loop")).unwrap();
    distcp(&scratch, "-update -delete in out").failure(FAILED, "is a loop");
    distcp(&scratch, "-update -delete -i in out").failure(FAILED, "could not be listed, so nothing was deleted");
    fs::remove_file(scratch.join("in/loop")).unwrap();

    symlink("nowhere", scratch.join("in/broken")).unwrap();
    distcp(&scratch, "-update -delete in out").failure(FAILED, "File copy failed");
    distcp(&scratch, "-update -delete -i in out").failure(FAILED, "could not be copied, so nothing was deleted");
    assert_eq!(contents(&scratch.join("out")), ["a=in/a", "extra=out/extra", "loop/kept=out/loop/kept", "z=in/z"]);

    let ignoring = distcp(&scratch, "-update -i -log log -v in out").success();
    assert_eq!(ignoring.counter("Files Failed"), 1);
    let log = scratch.read("log/part-m-00000");
    assert_eq!((log.matches("SKIP: ").count(), log.matches("FAIL: ").count()), (2, 1));
}

#[test]
fn deleting_spares_what_is_filtered_and_what_lies_behind_a_link() {
    let scratch = scratch_with(&["in/a", "out/old/x.keep", "out/old/y", "out/private/z", "outside/b"]);
    symlink("../outside", scratch.join("out/link")).unwrap();
    scratch.write("filters", "\u{feff}.*\\.keep\r\n.*/in/private/.*\r\n");
    distcp(&scratch, "-update -delete -filters filters in out").success();
    assert_eq!(contents(&scratch.join("out")), ["a=in/a", "old/x.keep=out/old/x.keep", "private/z=out/private/z"]);
    assert_eq!(contents(&scratch.join("outside")), ["b=outside/b"]);
}

/// Hadoop copies the file, and then deletes it with its directory.
#[test]
fn a_file_in_a_filtered_directory_survives_deleting() {
    let scratch = scratch_with(&["in/d/a", "out/d/extra"]);
    scratch.write("filters", ".*/in/d\n");
    distcp(&scratch, "-update -delete -filters filters in out").success();
    assert_eq!(contents(&scratch.join("out")), ["d/a=in/d/a"]);
}

#[test]
fn a_filter_may_look_ahead() {
    let scratch = scratch_with(&["in/a.csv", "in/b.txt", "in/d/c.csv", "in/e/f.txt"]);
    scratch.write("filters", "(?!.*\\.csv$).*\n");
    distcp(&scratch, "-filters filters in out").success();
    assert_eq!(contents(&scratch.join("out")), ["a.csv=in/a.csv", "d/c.csv=in/d/c.csv"]);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let scratch = scratch_with(&["in/sub/a"]);
    for (line, message) in [
        ("-update -diff s1 s2 in out", "does not support -diff"),
        ("-async in out", "does not support -async"),
        ("-pugx in out", "does not support -px"),
        ("-Ddistcp.filters.class=My in out", "does not support distcp.filters.class"),
        ("-bogus in out", "-bogus is not an option"),
        ("in in/sub/copy", "is a subdirectory of itself"),
        ("-update in in", "are identical"),
        ("in/sub/a in/sub", "are identical"),
        ("-update -delete in/sub in", "lies inside the target"),
        ("-update -delete in/sub/a in", "lies inside the target"),
    ] {
        distcp(&scratch, line).failure(INVALID, message);
    }
    assert_eq!(contents(scratch.path()), ["in/sub/a=in/sub/a"]);
}

#[test]
fn attributes_are_kept_also_of_directories_and_skipped_files() {
    let scratch = scratch_with(&["in/d/a"]);
    let set_mode = |name, mode| fs::set_permissions(scratch.join(name), Permissions::from_mode(mode)).unwrap();
    let attributes =
        |name| fs::metadata(scratch.join(name)).map(|found| (found.mode() & 0o777, found.mtime())).unwrap();
    for (name, mode) in [("in/d/a", 0o640), ("in/d", 0o750), ("in", 0o711)] {
        set_mode(name, mode);
        make_old(&scratch.join(name));
    }
    distcp(&scratch, "-p in out").success();
    assert_eq!(["out", "out/d", "out/d/a"].map(attributes), ["in", "in/d", "in/d/a"].map(attributes));
    set_mode("in/d/a", 0o600);
    assert_eq!(copied_and_skipped(distcp(&scratch, "-update -pp in out")), (0, 1));
    assert_eq!(attributes("out/d/a").0, 0o600);
}

/// Starts a copy that its bandwidth keeps from ending, and kills it once `has_begun`.
fn kill_slow_copy(scratch: &Scratch, line: &str, has_begun: impl Fn() -> bool) {
    let mut command = scratch.howdah(words(&format!("distcp -bandwidth 0.001 {line}")));
    let mut copy = command.stderr(Stdio::null()).spawn().unwrap();
    eventually("the copy", || has_begun().then_some(()));
    copy.kill().and_then(|()| copy.wait()).unwrap();
}

#[test]
fn an_update_goes_on_after_a_kill_and_removes_only_its_own_leftovers() {
    let scratch = scratch_with(&["other/"]);
    scratch.write("in/d/large", "x".repeat(1 << 20));
    scratch.write("other/d/slow", "y".repeat(1 << 20));
    fs::create_dir(scratch.join("out")).unwrap();
    let drafts = || contents(&scratch.join("out")).iter().filter(|entry| entry.starts_with("d/._COPYING_")).count();
    kill_slow_copy(&scratch, "-update in out", || drafts() == 1);
    kill_slow_copy(&scratch, "-update other out", || drafts() == 2);
    assert!(!scratch.join("out/d/large").exists());

    distcp(&scratch, "-update in out").success();
    assert_eq!((drafts(), scratch.read("out/d/large").len()), (1, 1 << 20));
}

#[test]
fn an_atomic_copy_shows_whole_or_not_at_all() {
    let scratch = scratch_with(&["in/a", "place/"]);
    scratch.write("in/large", noise(1, 1 << 20));
    let has_begun = || fs::read_dir(scratch.join("place")).unwrap().next().is_some();
    kill_slow_copy(&scratch, "-atomic in place/out", has_begun);
    assert!(!scratch.join("place/out").exists());

    symlink("nowhere", scratch.join("in/broken")).unwrap();
    distcp(&scratch, "-atomic in place/out").failure(FAILED, "File copy failed");
    assert!(!scratch.join("place/out").exists());

    fs::remove_file(scratch.join("in/broken")).unwrap();
    distcp(&scratch, "-atomic in place/out").success();
    assert_eq!(contents(&scratch.join("place/out")), contents(&scratch.join("in")));
    assert_eq!(fs::read_dir(scratch.join("place")).unwrap().count(), 1);
}

#[test]
fn the_shims_run_it() {
    let scratch = scratch_with(&["in/a"]);
    scratch.run(["shims", "shims"]).success();
    for program in ["hadoop", "mapred"] {
        Outcome::of(scratch.command(scratch.join("shims/bin").join(program)).args(["distcp", "in", program])).success();
        assert_eq!(contents(&scratch.join(program)), ["a=in/a"]);
    }
}
