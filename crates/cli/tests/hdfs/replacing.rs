//! Replacing an output on HDFS, which takes two renames.

use howdah_testkit::table::{Killer, MODES, Table, records};
use howdah_testkit::{Outcome, Scratch, sandbox};

fn table() -> Table {
    let parent = sandbox::shared().upload(&Scratch::new(), &[]);
    Table::at(parent, |scratch, args| sandbox::shared().howdah(scratch, args))
}

#[test]
fn both_modes_replace_what_they_should() {
    let table = table();
    table.check_both_modes(&[]);
    let listed = Outcome::of(&mut table.command(&["fs", "-ls", "-C", &format!("{}/..", table.uri())]));
    assert_eq!(listed.success().text().lines().count(), 1);
}

#[test]
fn the_runs_of_a_backfill_all_survive() {
    table().check_backfill();
}

#[test]
fn the_input_is_known_under_another_name_of_its_name_node() {
    let table = table();
    table.write("create", &["dt=1"], 0).success();
    let root = crate::configuration().get("fs.defaultFS").unwrap().unwrap();
    let other = if root.contains("localhost") {
        root.replace("localhost", "127.0.0.1")
    } else {
        root.replace("127.0.0.1", "localhost")
    };
    assert_ne!(other, root);
    let input = format!("{other}{}/dt=1", table.uri());
    let mut job = table.command(&["example", "sort", "-Dhowdah.output.mode=replace", &input, &table.uri()]);
    Outcome::of(&mut job).failure(2, "holds the job's input");
    table.assert_whole(&[records(&["dt=1"], 0)]);
}

/// Each kill comes just before a request to the NameNode or a DataNode.
#[test]
#[ignore = "takes minutes"]
fn a_hundred_kills_of_each_mode_leave_the_old_data_or_the_new() {
    for mode in MODES {
        let table = table();
        table.write("create", &["dt=1", "dt=2"], 0).success();
        let mut killer = Killer::learn(18, &table.job(mode, &["dt=1", "dt=2", "dt=3"], 0, &[]), "sendto,writev", &[]);
        let (unmarked, replaced) = table.check_kills(mode, 100, |job| killer.kill(job));
        println!("{mode}: of 100 kills, {unmarked} left no _SUCCESS and {replaced} left the new data");
        assert!(unmarked > 0 && replaced > 0);
    }
}
