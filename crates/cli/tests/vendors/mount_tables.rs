//! `viewfs:` beside Hadoop's own client.

use howdah_testkit::{buckets, hadoop};

use crate::site::{STREAMING, Site};

/// The table `c` links to HDFS and to local files, and `/data` exists only in it. Three more tables follow.
const TABLE: &str = "
    fs.defaultFS=viewfs://c
    fs.viewfs.mounttable.c.link./data/in=@HDFS@@HOME@/in
    fs.viewfs.mounttable.c.link./data/work=@HDFS@@HOME@/work
    fs.viewfs.mounttable.c.link./disk=file://@DISK@/in
    fs.viewfs.mounttable.c.link./homes=@HDFS@@HOME@/homes
    fs.viewfs.mounttable.c.link./tmp=@HDFS@/tmp
    fs.viewfs.mounttable.c.homedir=/homes
    fs.viewfs.mounttable.default.link./only=@HDFS@@HOME@/in
    fs.viewfs.mounttable.whole.linkMergeSlash=@HDFS@@HOME@
    fs.viewfs.mounttable.rest.linkFallback=@HDFS@@HOME@/work
    fs.viewfs.mounttable.rest.link./deep/in=@HDFS@@HOME@/in
";

/// A table of local links, for what needs no cluster.
const LOCAL_TABLE: &str = "
    fs.defaultFS=viewfs://c
    fs.viewfs.mounttable.c.link./data/in=file://@DISK@/in
    fs.viewfs.mounttable.c.link./data/work=file://@DISK@
";

/// Each is run by both clients, with the same exit code and output. They leave `/data/work` empty.
const COMMANDS: &str = "
    -ls /data/in
    -ls -R viewfs://c/data/in
    -ls -C /data /disk viewfs:///data/in/*.txt
    -ls -C viewfs://default/only viewfs://whole/in
    -ls /nowhere
    -stat '%F %a %n' /data /data/in/a.txt
    -cat /data/in/?.txt /disk/b.txt
    -count /data/in
    -du /data/in
    -test -d /data
    -test -e /data/other
    -mkdir /new
    -mkdir -p /data
    -chmod 777 /data
    -rm -r /data
    -rm -r /data/work
    -put in/a.txt /data/work/a
    -cp /disk/b.txt /data/work/b
    -mv /data/work/a /data/work/c
    -mv /data/work/c /data/in/c
    -Dfs.viewfs.rename.strategy=SAME_FILESYSTEM_ACROSS_MOUNTPOINT -Dfs.viewfs.impl.disable.cache=true -mv /data/work/c /homes/c
    -rm /homes/c
    -mkdir -p dir/sub
    -ls -C dir
    -ls -C -R /homes
    -rm -r /homes/*
    -put in/a.txt viewfs://rest/deep/beside
    -ls -C viewfs://rest/ viewfs://rest/deep
    -cat viewfs://rest/deep/beside viewfs://rest/b viewfs://rest/deep/in/b.txt
    -rm -r /data/work/*
";

fn site() -> Site {
    let site = Site::on_sandbox(TABLE);
    site.run("fs -mkdir @HDFS@@HOME@/work @HDFS@@HOME@/homes").success();
    site
}

#[test]
fn commands_and_a_job_do_what_hadoops_do() {
    let site = site();
    let mut lines: Vec<_> = COMMANDS.trim().lines().map(|line| format!("fs {}", line.trim())).collect();
    let mapper = "-mapper 'printenv mapreduce_map_input_file' -reducer cat";
    lines.push(format!("streaming -jt local {mapper} -input /data/in -input /disk -output /data/work/names"));
    lines.extend(["fs -cat /data/work/names/part-00000", "fs -rm -r /data/work/names"].map(String::from));

    let commands = lines.iter().map(|line| site.words(line));
    let theirs = hadoop::batch_with(&site.scratch, &[site.scratch.join("conf")], commands);
    for (line, theirs) in lines.iter().zip(theirs) {
        let ours = site.run(line);
        assert_eq!(
            (ours.code, ours.text()),
            (theirs.code, theirs.text()),
            "{line}\n{}\n{}",
            ours.stderr,
            theirs.stderr
        );
        for phrase in ["InternalDir of ViewFileSystem is readonly", "Renames across Mount points not supported"] {
            assert!(ours.stderr.contains(phrase) || !theirs.stderr.contains(phrase), "{line}\n{}", ours.stderr);
        }
    }
}

#[test]
fn jobs_are_staged_and_committed_below_mount_points() {
    let site = site();
    let single = site.count_with_streaming("-Dhowdah.container=single", "/data/in", "/data/work/single");
    assert_eq!(single.counter("Map input records"), 7);
    assert_eq!(single.counter("HDFS: Number of bytes read"), 14);
    let many = site.count_with_rust("-Dhowdah.container=many", "/data/in", "/data/work/many");
    site.count_with_java("-jt local", "/data/in", "/data/work/java");
    for job in [single, many] {
        let staged = format!("fs -ls -d /tmp/hadoop-yarn/staging/*/.staging/{}", job.job_id());
        howdah_testkit::sandbox::eventually("staging is removed", || (site.run(&staged).code != 0).then_some(()));
    }
    let left = site.run("fs -ls -C /data/work").success().text();
    assert_eq!(left, "/data/work/java\n/data/work/many\n/data/work/single\n");
    site.run("example wordcount /data/in /data/work/many")
        .failure(1, "Output directory viewfs://c/data/work/many already exists");
}

#[test]
fn what_is_deleted_goes_to_the_trash_of_its_own_store() {
    let site = site();
    let trash = "fs -Dfs.trash.interval=10 -Ddfs.user.home.dir.prefix=@HOME@/homes";
    site.run(&format!("{trash} -rm -r /data/in")).failure(1, "is readonly");
    site.run(&format!("{trash} -rm /data/in/a.txt")).success();
    site.run("fs -test -e /homes/*/.Trash/Current@HOME@/in/a.txt").success();
    site.run(&format!("{trash} -Dfs.viewfs.trash.force-inside-mount-point=true -rm /data/in/b.txt"))
        .failure(1, "force-inside-mount-point=true is not supported");
}

#[test]
fn a_pattern_leads_through_mount_points_and_a_job_writes_only_below_one() {
    let site = Site::local(&format!("{LOCAL_TABLE}fs.viewfs.mounttable.c.link./data/away=ofs://ozone1/volume"));
    assert_eq!(site.run("fs -ls -C /data").success().text(), "/data/away\n/data/in\n/data/work\n");
    site.run("fs -ls /data/away").failure(1, "No FileSystem for scheme \"ofs\"");
    site.count_with_rust("", "/*/i?/*.txt", "/data/work/rust");
    site.count_with_streaming("", "/data/in", "/data/work/new/streaming");
    assert!(site.scratch.join("new/streaming/_SUCCESS").exists());
    site.run(&format!("streaming {STREAMING} -input /data/in -output /data/out")).failure(1, "is readonly");
    site.run("fs -touchz /data/file").failure(1, "is readonly");
}

#[test]
fn a_link_may_lead_to_a_bucket() {
    let bucket = buckets::s3();
    let mut settings = format!("{LOCAL_TABLE}fs.viewfs.mounttable.c.link./cloud={}\n", bucket.uri("below"));
    for (key, value) in bucket.settings() {
        settings += &format!("{key}={value}\n");
    }
    let site = Site::local(&settings);
    site.run("fs -mkdir -p /cloud").success();
    site.run("fs -cp /data/in /cloud/in").success();
    site.count_with_rust("", "/cloud/in", "/cloud/out");
    site.run(&format!("fs -test -e {}", bucket.uri("below/out/_SUCCESS"))).success();
    site.run("fs -rm -r /cloud/in").success();
    assert_eq!(site.run("fs -ls -C /cloud").success().text(), "/cloud/out\n");
}

#[test]
fn the_deepest_link_covers_a_path() {
    let site = Site::local(&format!("{LOCAL_TABLE}fs.viewfs.mounttable.c.link./data/in/x/more=file://@DISK@/other"));
    site.scratch.write("other/c.txt", "e\n");
    let listing = site.run("fs -ls -C -R /data/in").success().text();
    assert_eq!(listing, "/data/in/a.txt\n/data/in/b.txt\n/data/in/x\n/data/in/x/more\n/data/in/x/more/c.txt\n");
    assert!(site.run("fs -du -s /data/in").success().text().starts_with("16 "));
    assert!(site.run("fs -df").success().text().contains("viewfs://c "));
}

#[test]
fn what_howdah_cannot_follow_is_refused_by_name() {
    for (setting, path, cause) in [
        ("linkRegex.^/(a)=file:///$1", "/data/in", "linkRegex.^/(a) is not supported"),
        ("linkNfly.minReplication./both=file:///a,file:///b", "/both", "minReplication./both is not supported"),
        ("linkMergeSlash=file:///", "/data/in", "must be the only link"),
        ("link./loop=viewfs://c/loop", "/loop", "a link must name a store"),
        ("link.relative=file:///", "/data/in", "must be an absolute path"),
        ("lnk./a=file:///", "/data/in", "Invalid entry in Mount table"),
    ] {
        let site = Site::local(&format!("{LOCAL_TABLE}fs.viewfs.mounttable.c.{setting}"));
        site.run(&format!("fs -ls {path}")).failure(1, cause);
    }
    for class in ["fs.viewfs.ViewFileSystemOverloadScheme", "hdfs.ViewDistributedFileSystem"] {
        let site = Site::local(&format!("{LOCAL_TABLE}fs.hdfs.impl=org.apache.hadoop.{class}"));
        site.run("fs -ls hdfs://c:8020/data/in").failure(1, &format!("{class} is not supported"));
        site.run("fs -Dfs.hdfs.impl= -fs viewfs://c -ls /data/in").success();
    }
}
