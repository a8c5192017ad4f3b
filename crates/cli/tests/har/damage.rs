//! A damaged archive gives an error that names the cause, and never wrong or short content.

use std::fs::{self, File};

use howdah_testkit::Scratch;

use crate::{archived_tree, names, run, write_archive};

fn set_len(scratch: &Scratch, name: &str, len: u64) {
    File::options().write(true).open(scratch.join(name)).unwrap().set_len(len).unwrap();
}

#[test]
fn a_bad_index_is_refused_before_anything_is_copied() {
    for (index, cause) in [
        ("/ dir none 0 0 .. \n/.. dir none 0 0 out \n/../out file part-0 0 1 \n", r#""/.." is not a plain path"#),
        ("/ dir none 0 0 \n%2F%2E%2E%2Fout file part-0 0 1 \n", r#"line 2 of _index: "/../out" is not a plain path"#),
        ("/ dir none 0 0 ..%2Fout \n/out file part-0 0 1 \n", r#"lists "/../out" in its directory"#),
        ("/ dir none 0 0 . \n", r#"lists "/." in its directory"#),
        ("/ dir none 0 0 \nout file part-0 0 1 \n", "is not a plain path"),
        ("/ dir none 0 0 \n/a%00 file part-0 0 1 \n", "is not a plain path"),
        ("/ dir none 0 0 a \n/a file ../secret 0 1 \n", r#"/a is in "../secret", which is missing"#),
        ("/ dir none 0 0 a b \n/a file part-0 0 1 \n", r#"lists "/b" in its directory, but has no line for it"#),
        ("/ dir none 0 0 \n/a/b file part-0 0 1 \n", r#"has "/a/b", but no directory that holds it"#),
        ("/ dir none 0 0 a \n/a file part-0 0 1 \n/a/b file part-0 0 1 \n", "but no directory that holds it"),
        ("/a file part-0 0 1 \n", "no line for the root"),
        ("", "no line for the root"),
        ("/ dir none 0 0 a \n/a file part-0 0 -1 \n", r#"the length cannot be "-1""#),
        ("/ dir none 0 0 a \n/a file part-0 99999999999999999999 1 \n", "the offset cannot be"),
        ("/ dir none 0 0 a \n/a file part-0 2 18446744073709551615 \n", "part-0, which has only 10"),
        ("/ dir none 0 0 a \n/a file part-0\n", "the offset is missing"),
        ("/ dir none 0 0 a \n/a link part-0 0 1 \n", r#"the kind cannot be "link""#),
        ("/ dir none 0 0 a \n/a file part-0 0 1", "the file ends in the middle of the line"),
    ] {
        let scratch = Scratch::new();
        scratch.write("secret", "not in the archive");
        write_archive(&scratch, 2, index);
        run(&scratch, "fs -get har://@/x.har copy").failure(1, cause).failure(1, "x.har is damaged");
        assert!(!scratch.join("out").exists(), "{index}");
        assert!(!scratch.join("copy").exists() || names(&scratch, "copy").is_empty(), "{index}");
    }
}

#[test]
fn a_master_index_must_describe_the_whole_index() {
    let scratch = Scratch::new();
    write_archive(&scratch, 2, "/ dir none 0 0 \n");
    for (master, cause) in [
        ("", "_masterindex is empty"),
        ("4 \n0 9 0 16 \n", "Invalid version 4 expected 3"),
        ("2 \n", "_index has 16 bytes, but _masterindex describes 0"),
        ("2 \n0 9 0 9000000000000000000 \n", "_index has 16 bytes, but _masterindex describes 9000000000000000000"),
        ("2 \n0 9 0 16 \n0 9 0 16 \n", "line 3 of _masterindex: the range from 0 to 16 does not go on from byte 16"),
        ("3 \n0 9 0 16 \n", r#"the time cannot be "none""#),
    ] {
        scratch.write("x.har/_masterindex", master);
        run(&scratch, "fs -ls har://@/x.har").failure(1, cause);
    }
}

#[test]
fn a_huge_index_of_zeros_is_not_read_to_its_end() {
    let scratch = Scratch::new();
    write_archive(&scratch, 3, "");
    set_len(&scratch, "x.har/_index", 1 << 40);
    scratch.write("x.har/_masterindex", format!("3 \n0 9 0 {} \n", 1u64 << 40));
    run(&scratch, "fs -ls har://@/x.har").failure(1, "line 1 of _index: a field is longer than any path");
}

#[test]
fn an_absurd_time_can_still_be_listed() {
    let scratch = Scratch::new();
    write_archive(&scratch, 3, &format!("/ dir {}+493+u+g 0 0 \n", i64::MAX));
    assert!(run(&scratch, "fs -ls -d har://@/x.har").success().text().contains(" 9892-"));
}

#[test]
fn a_cut_part_fails_only_the_files_that_it_lacks() {
    let scratch = archived_tree();
    set_len(&scratch, "x.har/part-0", 20);
    assert_eq!(run(&scratch, "fs -cat har://@/x.har/%41").success().text(), "the text of %41\n");
    let cause = "/100% is 17 bytes at offset 16 of part-0, which has only 20";
    assert_eq!(run(&scratch, "fs -cat har://@/x.har/100%").failure(1, cause).text(), "");
    run(&scratch, "example wordcount har://@/x.har/100% out").failure(1, cause);

    fs::remove_file(scratch.join("x.har/part-0")).unwrap();
    run(&scratch, "fs -cat har://@/x.har/%41").failure(1, r#"/%41 is in "part-0", which is missing"#);
    fs::remove_file(scratch.join("x.har/_index")).unwrap();
    run(&scratch, "fs -ls har://@/x.har").failure(1, "No index file in har:");
}

#[test]
fn the_checksums_of_a_part_are_verified() {
    let scratch = Scratch::new();
    scratch.write("in/a", "good");
    run(&scratch, "archive -Dhowdah.local.crc=true -archiveName x.har -p in .").success();
    scratch.write("x.har/part-0", "evil");
    run(&scratch, "fs -cat har://@/x.har/a").failure(1, "Checksum error");
    assert_eq!(run(&scratch, "fs -cat -ignoreCrc har://@/x.har/a").success().text(), "evil");
}
