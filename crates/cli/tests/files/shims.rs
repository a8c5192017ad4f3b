//! howdah under Hadoop's names.

use std::os::unix::fs::PermissionsExt;

use howdah_testkit::{Outcome, Scratch, howdah_exe};

use crate::{names, run, scratch_with};

/// Runs a script whose `PATH` has the shims, then the scratch directory's `stock/bin`, then only the system's tools.
fn script(scratch: &Scratch, text: &str) -> Outcome {
    run(scratch, "shims shims").success();
    let path = format!("{0}/shims/bin:{0}/stock/bin:/usr/bin:/bin", scratch.path().display());
    Outcome::of(scratch.command("sh").args(["-ec", text]).env("PATH", path).env("HOWDAH", howdah_exe()))
}

fn install(scratch: &Scratch, program: &str, body: &str) {
    // Written by another process, since a file that this one has open for writing while it forks cannot be run.
    scratch.write("body", format!("#!/bin/sh\n{body}\n"));
    script(scratch, &format!("mkdir -p stock/bin; cp body stock/bin/{program}")).success();
    std::fs::set_permissions(scratch.join("stock/bin").join(program), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn an_old_script_runs_unchanged() {
    let scratch = Scratch::new();
    scratch.write("words", "b\na\n");
    let text = "export HADOOP_HOME=$PWD/shims
        hadoop version | head -1
        hdfs dfs -mkdir in
        hadoop fs -put words in
        hadoop jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-*.jar -input in -output one -mapper cat
        yarn jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming.jar -input one -output two -mapper cat
        mapred streaming -input two -output three -mapper cat
        hadoop dfs -cat 'three/part-*'
        mapred job -list all | head -1
        hadoop job -list | head -1
        yarn application -list >/dev/null";
    assert_eq!(script(&scratch, text).success().text(), "Hadoop 3.5.0\na\t\nb\t\nTotal jobs:3\nTotal jobs:0\n");
}

#[test]
fn other_commands_go_to_a_stock_installation() {
    let scratch = Scratch::new();
    script(&scratch, "hdfs namenode -format").failure(1, "`hdfs namenode` is not part of howdah");
    script(&scratch, "hadoop fs -getfacl .").failure(1, "`hadoop fs -getfacl` is not part of howdah");
    install(&scratch, "hadoop", "echo \"stock ${HADOOP_HOME-no home}: $*\"; exit 7");
    let outcome = script(&scratch, "HADOOP_HOME=$PWD/shims hadoop --config . distch a 'b c'");
    assert_eq!((outcome.code, outcome.text().as_str()), (7, "stock no home: --config . distch a b c\n"));
    assert_eq!(script(&scratch, "hdfs dfs -getfacl .").text(), "stock no home: fs -getfacl .\n");
}

#[test]
fn a_wrapper_around_howdah_is_not_called_for_ever() {
    let scratch = Scratch::new();
    install(&scratch, "hadoop", "exec \"$HOWDAH\" \"$@\"");
    script(&scratch, "hadoop distch a b").failure(1, "no stock Hadoop was found");
}

#[test]
fn a_real_installation_is_not_overwritten() {
    let scratch = scratch_with(&["real/bin/yarn"]);
    run(&scratch, "shims real").failure(1, "bin/yarn exists, and is not a shim");
    assert_eq!(
        (names(&scratch, "real/bin"), scratch.read("real/bin/yarn")),
        (vec!["yarn".into()], "real/bin/yarn".into())
    );
}
