//! What `fs` and `distcp` do with archives, beyond what Hadoop does.

use howdah_testkit::Scratch;

use crate::{archived_tree, run, tree, write_archive};

#[test]
fn copies_give_back_the_tree() {
    let scratch = archived_tree();
    for (command, target) in [("fs -cp", "copied"), ("distcp", "spread"), ("distcp -update -delete", "spread")] {
        run(&scratch, &format!("{command} har://@/x.har {target}")).success();
        assert_eq!(scratch.parts(target), scratch.parts("in"), "{command}");
        assert!(scratch.join(target).join("nothing").is_dir(), "{command}");
    }
}

#[test]
fn distcp_does_not_delete_the_archive_that_it_reads() {
    let scratch = archived_tree();
    run(&scratch, "distcp -update -delete 'har://@/x.har/sub dir' .").failure(255, "lies inside the target");
    assert!(scratch.join("x.har/part-0").exists());
}

#[test]
fn a_pattern_finds_several_archives() {
    let scratch = Scratch::new();
    for day in ["1", "2"] {
        scratch.write(format!("in/{day}/log"), day);
        run(&scratch, &format!("archive -archiveName day.har -p in/{day} packed/{day}")).success();
    }
    scratch.write("packed/3/no-archive", "");
    for pattern in ["packed/*/day.har/log", "packed/*/*.har/*", "packed/{1,2}/day.har/l?g"] {
        assert_eq!(run(&scratch, &format!("fs -cat 'har://@/{pattern}'")).success().text(), "12");
    }
}

#[test]
fn a_name_that_ends_in_har_need_not_be_an_archive() {
    let scratch = tree();
    scratch.write("in/page.har", "a browser's log");
    run(&scratch, "archive -archiveName x.har -p in all.har").success();
    assert_eq!(run(&scratch, "fs -cat har://@/all.har/x.har/page.har").success().text(), "a browser's log");
}

/// Hadoop writes such an index if one source lies in another.
#[test]
fn the_last_line_for_a_path_counts() {
    let scratch = Scratch::new();
    write_archive(&scratch, 2, "/ dir none 0 0 a \n/ dir none 0 0 a \n/a file part-0 0 2 \n/a file part-0 2 2 \n");
    assert_eq!(run(&scratch, "fs -cat 'har://@/x.har/*'").success().text(), "23");
}

#[test]
fn an_archive_may_lie_behind_a_mount_table() {
    let scratch = tree();
    let table = "-Dfs.viewfs.mounttable.t.link./disk=file://@";
    run(&scratch, &format!("archive {table} -archiveName x.har -p viewfs://t/disk/in viewfs://t/disk")).success();
    for way in ["-cat har://viewfs-t/disk/x.har/plain", "-fs viewfs://t -cat har:///disk/x.har/plain"] {
        assert_eq!(run(&scratch, &format!("fs {table} {way}")).success().text(), "the text of plain\n");
    }
}

#[test]
fn a_malformed_uri_is_explained() {
    let scratch = Scratch::new();
    for (uri, cause) in [("har://data/x.har", "takes three slashes"), ("har://har-file-:/x.har", "invalid Har URI")] {
        let outcome = run(&scratch, &format!("fs -ls {uri}"));
        assert!(outcome.code != 0 && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

/// Work that grew with the square of the index would take hours here.
#[test]
fn an_index_of_100_000_files_is_read() {
    let scratch = Scratch::new();
    let mut index = String::from("/ dir none 0 0 ");
    for number in 0..100_000 {
        index += &format!("{number} ");
    }
    for number in 0..100_000 {
        index += &format!("\n/{number} file part-0 {} 1 ", number % 10);
    }
    write_archive(&scratch, 2, &(index + "\n"));
    assert_eq!(run(&scratch, "fs -cat 'har://@/x.har/9999?'").success().text(), "0123456789");
}
