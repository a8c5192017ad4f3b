//! Commands and jobs under each vendor's settings, on the sandbox.

use std::process::Command;

use howdah_testkit::{Outcome, hadoop};

use crate::site::Site;

const LOCAL: &str = "-jt local";
const SINGLE: &str = "-Dhowdah.container=single";
const MANY: &str = "-Dhowdah.container=many";
const HDP: &str = include_str!("hdp.txt");

/// Runs `fs` commands, and each kind of job on this machine, with `hdfs` as the name of the sandbox's file system.
#[track_caller]
fn works_on_this_machine(site: &Site, hdfs: &str) {
    let home = format!("{hdfs}@HOME@");
    site.run(&format!("fs -put in/a.txt {home}/put")).success();
    site.run(&format!("fs -mv {home}/put {home}/moved")).success();
    assert_eq!(site.run(&format!("fs -cat {home}/moved")).success().text(), site.scratch.read("in/a.txt"));
    site.run(&format!("fs -rm {home}/moved")).success();
    site.run(&format!("fs -test -e {home}/moved")).failure(1, "");

    for (place, dir) in [("local", "file://@DISK@"), ("hdfs", &home)] {
        site.count_with_rust(LOCAL, &format!("{dir}/in"), &format!("{dir}/rust-{place}"));
        site.count_with_streaming(LOCAL, &format!("{dir}/in"), &format!("{dir}/streaming-{place}"));
    }
    site.count_with_java(LOCAL, "file://@DISK@/in", "file://@DISK@/java");
}

/// Puts the archive that stands for a vendor's MapReduce jars into `dir`.
fn upload_framework(site: &Site, dir: &str) {
    let mut tar = Command::new("tar");
    Outcome::of(tar.current_dir(site.scratch.path()).args(["-czf", "mr-framework.tar.gz", "count.awk"])).success();
    site.run(&format!("fs -mkdir -p {dir}")).success();
    site.run(&format!("fs -put mr-framework.tar.gz {dir}")).success();
}

#[test]
fn emr() {
    let site = Site::on_sandbox(include_str!("emr.txt"));
    works_on_this_machine(&site, "");
    site.count_with_rust(SINGLE, "@HOME@/in", "@HOME@/single");
    site.count_with_streaming(MANY, "@HOME@/in", "@HOME@/many");

    // A class among the options sends a Streaming job to Java, where the old API reads the committer's name.
    let java =
        "-inputformat org.apache.hadoop.mapred.TextInputFormat -combiner org.apache.hadoop.mapred.lib.IdentityReducer";
    let job = format!("{LOCAL} {java}");
    site.count_with_streaming(&job, "@HOME@/in", "@HOME@/old-api");

    site.scratch.write("packed/a.lzo", "not text\n");
    let job =
        format!("jar {} wordcount {LOCAL} file://@DISK@/packed file://@DISK@/never", hadoop::examples_jar().display());
    site.run(&job).failure(1, "A .lzo file needs the LZO codec");
}

#[test]
fn dataproc() {
    let site = Site::on_sandbox(include_str!("dataproc.txt"));
    works_on_this_machine(&site, "");
    assert!(site.scratch.join("mnt/2/hadoop/mapred/local").is_dir());
    site.count_with_streaming(SINGLE, "@HOME@/in", "@HOME@/single");
    site.count_with_rust(&format!("{MANY} -Dmapreduce.job.reduces=1"), "@HOME@/in", "@HOME@/many");
}

#[test]
fn cloudera() {
    let site = Site::on_sandbox(include_str!("cloudera.txt"));
    upload_framework(&site, "@HOME@");
    works_on_this_machine(&site, "hdfs://nameservice1:8020");
    site.run("fs -ls hdfs://nameservice1:9000/").failure(1, "nameservice1 is the logical name");
    // The sandbox's NodeManager does not know the name service, so the job is staged under the NameNode's address.
    let home = "hdfs://nameservice1:8020@HOME@";
    site.count_with_streaming(&format!("{SINGLE} -fs @HDFS@"), &format!("{home}/in"), &format!("{home}/single"));
    site.count_with_rust(&format!("{MANY} -fs @HDFS@"), &format!("{home}/in"), &format!("{home}/many"));
}

#[test]
fn hdp() {
    let site = Site::on_sandbox(HDP);
    // Only Hadoop's own JVMs on the cluster need the version.
    works_on_this_machine(&site, "");
    site.count_with_rust(SINGLE, "@HOME@/in", "@HOME@/single");
    site.run(&format!("example wordcount {MANY} @HOME@/in @HOME@/never")).failure(2, "export HDP_VERSION");

    upload_framework(&site, "@HOME@/hdp/apps/3.1.5.0-152");
    site.scratch.write("conf/hadoop-env.sh", "export HADOOP_OPTS=\"-Dhdp.version=3.1.5.0-152 $HADOOP_OPTS\"\n");
    site.count_with_rust(MANY, "@HOME@/in", "@HOME@/many");

    site.scratch.write("conf/hadoop-env.sh", "export HADOOP_OPTS=\"-Dhdp.version=$HDP_VERSION $HADOOP_OPTS\"\n");
    let job = format!("jar {} wordcount @HOME@/in/a.txt @HOME@/java", hadoop::examples_jar().display());
    Outcome::of(site.command(&job).env("HDP_VERSION", "3.1.5.0-152")).success();
    assert_eq!(site.run("fs -cat @HOME@/java/part-*").success().text(), "a\t2\nb\t1\nc\t1\n");
}

#[test]
fn hdinsight() {
    let site = Site::on_sandbox(&format!("{HDP}{}", include_str!("hdinsight.txt")));
    works_on_this_machine(&site, "hdfs://mycluster");
    let options = format!("{SINGLE} -Dyarn.app.mapreduce.am.staging-dir=@HDFS@@HOME@/staging");
    site.count_with_rust(&options, "hdfs://mycluster@HOME@/in", "hdfs://mycluster@HOME@/single");
}
