//! `howdah.output.mode`: what is replaced, what is refused, and what a failure or a kill leaves.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use howdah_testkit::Outcome;
use howdah_testkit::table::{Killer, MODES, Table, records, under_strace};

use crate::support::{Held, finish, names, run, spawn, with_input, words};

const REPLACE: &str = "-D howdah.output.mode=replace";
const PARTITIONS: &str = "replace-partitions";

/// The calls by which a job changes names or waits for the disk. Their spelling differs between processors.
const CHANGES: &str = "/^(rename|mkdir|rmdir|unlink|fsync)";

/// Makes the file system lack the exchange of two names, as NFS does.
const NO_EXCHANGE: &str = "--inject=renameat2:error=EINVAL";

#[test]
fn both_modes_replace_what_they_should() {
    let table = Table::local();
    table.check_both_modes(&[]);
    assert_eq!(names(table.scratch.join("store")), ["out"]);
}

#[test]
fn the_runs_of_a_backfill_all_survive() {
    Table::local().check_backfill();
}

#[test]
fn streaming_jobs_and_jobs_of_several_steps_run_again() {
    let scratch = with_input();
    for (job, expected) in [
        (format!("streaming {REPLACE} -input in -output new/out -mapper cat -reducer 'cut -f2'"), "2\t\n1\t\n3\t\n"),
        (format!("example grep {REPLACE} in new/out [ab]"), "2\tb\n1\ta\n"),
    ] {
        for _ in 0..2 {
            run(&scratch, &job).success();
            assert_eq!(scratch.output("new/out"), expected);
        }
    }
    assert_eq!(names(scratch.join("new")), ["out"]);
}

#[test]
fn only_a_jobs_output_is_replaced() {
    let job = format!("example sort {REPLACE} in out");
    for files in [&["out/_SUCCESS", "out/notes.txt"][..], &["out/a/part-00000.gz", "out/_rejects/x"], &[]] {
        let scratch = with_input();
        fs::create_dir(scratch.join("out")).unwrap();
        for file in files {
            scratch.write(file, "old");
        }
        run(&scratch, &job).success();
        assert_eq!(names(scratch.join("out")), ["_SUCCESS", "part-r-00000"]);
    }
    for file in
        ["out", "out/notes.txt", "out/a/b/notes.txt", "out/.git/HEAD", "out/_delta_log/0.json", "out/1/_SUCCESS"]
    {
        let scratch = with_input();
        scratch.write(file, "precious");
        let refused = run(&scratch, &job).failure(1, "is not a job's output");
        assert!(!refused.stderr.contains("Running job"), "{}", refused.stderr);
        assert_eq!(scratch.read(file), "precious");
    }
}

#[test]
fn a_directory_that_appears_while_the_job_runs_is_checked_too() {
    let scratch = with_input();
    let held = Held(&scratch);
    let line = held.line("new").replace("streaming", &format!("streaming {REPLACE}"));
    let job = spawn(&mut scratch.howdah(words(&line)));
    held.await_mapper("new");
    scratch.write("out/notes.txt", "precious");
    held.release();
    finish(job).failure(1, "is not a job's output");
    assert_eq!(names(scratch.join("out")), ["notes.txt"]);
    assert_eq!(names(scratch.path()), ["flags", "hold.sh", "in", "out", "spill"]);
}

#[test]
fn an_output_that_the_job_reads_is_refused_under_any_name() {
    let scratch = with_input();
    run(&scratch, "example sort in data/out").success();
    let before = scratch.parts("data/out");
    fs::create_dir(scratch.join("links")).unwrap();
    symlink("../data/out/part-r-00000", scratch.join("links/part")).unwrap();
    symlink("data/out", scratch.join("alias")).unwrap();
    symlink("../../in", scratch.join("data/out/_link")).unwrap();
    let mount = format!("-D fs.viewfs.mounttable.t.link./a/b=file://{}", scratch.join("data/out").display());
    for (job, relation) in [
        ("example sort @ data/out data/out", "is also"),
        ("example sort @ data/o*/part-* data/out", "holds"),
        ("example sort @ data data/out", "lies inside"),
        ("example sort @ alias data/out", "is also"),
        ("example sort @ data/out alias", "is also"),
        ("example sort @ links data/out", "holds"),
        ("example sort @ -files data/out/part-r-00000 in data/out", "holds"),
        ("example sort @ -files data/out/_link in data/out", "holds"),
        ("example grep @ data/out data/out a", "is also"),
        (&format!("example sort @ {mount} viewfs://t/a data/out"), "is also"),
        (&format!("example sort @ {mount} data/out viewfs://t/a/b"), "is also"),
    ] {
        let refused = run(&scratch, &job.replace('@', REPLACE)).failure(2, &format!("it {relation} the job's input"));
        assert!(!refused.stderr.contains("Running job"), "{job}: {}", refused.stderr);
    }
    assert_eq!(scratch.parts("data/out"), before);
}

#[test]
fn a_link_and_a_mount_table_lead_to_the_output_which_stays_private() {
    let scratch = with_input();
    scratch.write("data/out/part-00000", "old");
    fs::set_permissions(scratch.join("data/out"), Permissions::from_mode(0o700)).unwrap();
    symlink("data/out", scratch.join("alias")).unwrap();
    let mount = format!("-D fs.viewfs.mounttable.t.link./a=file://{}", scratch.join("data").display());
    for (version, output) in ["alias", "viewfs://t/a/out"].into_iter().enumerate() {
        scratch.write("in", format!("key\t{version}\n"));
        run(&scratch, &format!("example sort {REPLACE} {mount} in {output}")).success();
        assert_eq!(scratch.output("data/out"), scratch.read("in"));
        assert_eq!(fs::metadata(scratch.join("data/out")).unwrap().permissions().mode() & 0o777, 0o700);
    }
    assert!(scratch.join("alias").is_symlink());
}

#[test]
fn a_mode_that_cannot_work_is_refused_before_the_job() {
    let scratch = with_input();
    run(&scratch, "example sort -D howdah.output.mode=overwrite in out").failure(2, "must be create, replace or");
    run(&scratch, &format!("example sort -D howdah.output.mode={PARTITIONS} in out")).failure(2, "in directories");
    run(&scratch, &format!("distcp {REPLACE} in out")).failure(255, "howdah.output.mode=replace is not supported");
    assert_eq!(names(scratch.path()), ["in"]);

    let site =
        "<configuration><property><name>howdah.output.mode</name><value>replace</value></property></configuration>";
    scratch.write("conf/mapred-site.xml", site);
    run(&scratch, "--config conf distcp in out").success();
}

#[test]
fn partitions_that_would_lose_or_mix_data_are_refused() {
    for (old, new, cause) in [
        ("dt=1/hour=1", "dt=1", "would remove dt=1/hour=1"),
        ("dt=1", "dt=1/hour=1", "above that"),
        ("dt=1/hour=1", "dt=2", "its partitions are dt=…/hour=…, and the job's are dt=…"),
        ("visits/dt=1", "visits/dt=2/hour=1", "its partitions are dt=…, and"),
        ("dt=1", "day=2", "the job's are day=…"),
    ] {
        let table = Table::local();
        table.write("create", &[old], 0).success();
        table.write(PARTITIONS, &[new], 1).failure(1, cause);
        table.assert_whole(&[records(&[old], 0)]);
    }
    let scratch = with_input();
    let options = format!("-D howdah.output.mode={PARTITIONS} -D howdah.output.by-key=true");
    run(&scratch, "example sort in flat").success();
    run(&scratch, &format!("example sort {options} in flat")).failure(1, "flat/part-r-00000 above that");
    scratch.write("side.sh", "cat; touch ${mapreduce_task_output_dir#file:}/side");
    run(&scratch, &format!("streaming {options} -files side.sh -input in -output out -mapper 'sh side.sh'"))
        .failure(1, "side outside any partition");
    assert!(!scratch.join("out").exists());
}

#[test]
fn only_the_deepest_partitions_go_and_so_do_stale_rejects() {
    let table = Table::local();
    table.write("create", &["dt=1/c=a", "dt=1/c=b", "errors", "x", "x/y"], 0).success();
    table.scratch.write("store/out/_rejects/part-m-00000.jsonl", "{}");
    let written = ["dt=1/c=b", "dt=2/c=a", "dt=2/c=b", "errors", "x", "x/y"];
    table.write(PARTITIONS, &written, 1).success();
    table.assert_whole(&[records(&["dt=1/c=a"], 0), records(&written, 1)]);
    assert_eq!(names(table.scratch.join("store/out")), ["_SUCCESS", "dt=1", "dt=2", "errors", "x"]);
}

#[test]
fn a_failure_of_any_rename_keeps_the_old_output() {
    for mode in MODES {
        let table = Table::local();
        table.write("create", &["dt=0", "dt=1", "dt=2"], 0).success();
        table.scratch.write("store/out/_rejects/part-m-00000.jsonl", "{}");
        let before = table.snapshot();
        table.fail_to_write(mode);
        let mut failures = 0;
        for number in 1.. {
            assert_eq!(table.snapshot(), before);
            let fault = format!("--inject=/^rename(at)?$:error=EIO:when={number}");
            let job = table.job(mode, &["dt=1", "dt=2", "dt=3"], 1, &[]);
            let outcome = Outcome::of(&mut under_strace(&job, &[NO_EXCHANGE, &fault], &table.scratch.join("trace")));
            if outcome.code != 0 {
                outcome.failure(1, "Input/output error");
                failures += 1;
            } else if table.scratch.read("trace").contains("EIO") {
                // Only the rename of a job's record or of a file of checksums has failed.
                fs::remove_dir_all(table.scratch.join("store/out")).unwrap();
                for (path, content) in &before.0 {
                    table.scratch.write(format!("store/{path}"), content);
                }
            } else {
                break;
            }
        }
        assert!(failures >= 4, "{failures}");
    }
}

/// Returns how many of the kills left the table without its `_SUCCESS`.
fn kill_jobs(mode: &str, count: usize, options: &[&str]) -> usize {
    let table = Table::local();
    table.write("create", &["dt=1", "dt=2"], 0).success();
    let mut killer = Killer::learn(18, &table.job(mode, &["dt=1", "dt=2", "dt=3"], 0, &[]), CHANGES, options);
    let (unmarked, replaced) = table.check_kills(mode, count, |job| killer.kill(job));
    println!("{mode}: of {count} kills, {unmarked} left no _SUCCESS and {replaced} left the new data");
    assert!(replaced > 0 && replaced < count, "{replaced} kills came after the swap");
    assert_eq!(names(table.scratch.join("store")), ["out"]);
    unmarked
}

#[test]
fn a_hundred_kills_of_replace_never_leave_the_output_missing() {
    assert_eq!(kill_jobs("replace", 100, &[]), 0);
}

#[test]
fn a_hundred_kills_of_replace_partitions_leave_the_old_data_or_the_new() {
    assert!(kill_jobs(PARTITIONS, 100, &[]) > 0);
}

#[test]
fn so_do_kills_on_a_file_system_that_cannot_exchange() {
    let unmarked: usize = MODES.iter().map(|mode| kill_jobs(mode, 30, &[NO_EXCHANGE])).sum();
    assert!(unmarked > 0);
}
