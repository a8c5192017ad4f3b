//! `-files` and `-archives`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use howdah_testkit::Scratch;

use crate::support::{names, run, with_input};

/// Runs a mapper that prints the named files.
fn print(scratch: &Scratch, options: &str, files: &str) -> howdah_testkit::Outcome {
    run(scratch, &format!("streaming {options} -input in -output out -reducer NONE -mapper 'cat {files}'"))
}

#[test]
fn files_directories_and_archives_arrive_under_their_names() {
    let scratch = with_input();
    scratch.write("data/plain.txt", "plain\n");
    scratch.write("data/tree/deep/leaf", "leaf\n");
    let script = "cd data && tar cf ../a.tar tree && tar czf ../b.tgz tree && python3 -m zipfile -c ../c.zip tree";
    assert!(scratch.command("sh").args(["-c", script]).status().unwrap().success());
    let options = "-files data/plain.txt,data/plain.txt#alias,data/tree -archives a.tar,b.tgz#b,c.zip#c";
    print(&scratch, options, "plain.txt alias tree/deep/leaf a.tar/tree/deep/leaf b/tree/deep/leaf c/tree/deep/leaf")
        .success();
    assert_eq!(scratch.output("out"), "plain\t\n".repeat(2) + &"leaf\t\n".repeat(4));
}

#[test]
fn a_task_cannot_change_the_original() {
    let scratch = with_input();
    let script = scratch.write("job.sh", "#!/bin/sh\nchmod u+w job.sh data; echo changed > data; cat\n");
    scratch.write("data", "original");
    let mode = || fs::metadata(&script).unwrap().permissions().mode();
    let before = mode();
    run(&scratch, "streaming -files job.sh,data -input in -output out -mapper job.sh").success();
    assert_eq!((scratch.read("data").as_str(), mode()), ("original", before));
}

#[test]
fn a_directory_that_holds_the_spill_directory_can_be_shipped() {
    let scratch = with_input();
    scratch.write("tree/leaf", "leaf\n");
    print(&scratch, "-D mapreduce.cluster.local.dir=tree/spill -files tree", "tree/leaf").success();
    assert_eq!(scratch.output("out"), "leaf\t\n");
}

#[test]
fn bad_side_files_are_refused_by_name() {
    let scratch = with_input();
    for name in ["one/x", "two/x", "a.rar", "bad.zip"] {
        scratch.write(name, "text");
    }
    for (options, message) in [
        ("-files one/x,two/x", "two side files are called x"),
        ("-files one/x#../x", "\"../x\" cannot be a name"),
        ("-archives a.rar", "must end in .zip"),
        ("-archives bad.zip", "bad.zip: invalid Zip archive"),
        ("-D mapreduce.job.cache.files=nope", "nope does not exist"),
    ] {
        let job = print(&scratch, options, "");
        assert!(job.code != 0 && job.stderr.contains(message), "{options}: {}", job.stderr);
    }
    assert_eq!(names(scratch.path()), ["a.rar", "bad.zip", "in", "one", "two"]);
}
