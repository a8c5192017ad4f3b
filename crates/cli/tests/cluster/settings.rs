//! What a job's settings ask of its containers holds in one container as in many, or the job gets many.

use std::fs::{self, DirEntry, File};

use howdah_testkit::sandbox::eventually;
use howdah_testkit::{Outcome, Scratch};

use crate::client::{Client, MANY, SINGLE};

/// A dry run of a Streaming job over 52 MB, or of a compiled one.
fn dry_run(is_compiled: bool, site: &[(&str, &str)], options: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    File::create(scratch.join("in")).unwrap().set_len(52_000_000).unwrap();
    scratch.write("conf/mapred-site.xml", howdah_core::conf::Configuration::from_pairs(site.iter().copied()).to_xml());
    let command: &[&str] = if is_compiled { &["example", "wordcount"] } else { &["streaming"] };
    let rest: &[&str] =
        if is_compiled { &["in", "out"] } else { &["-input", "in", "-output", "out", "-mapper", "cat"] };
    scratch.run([&["--config", "conf", "--dry-run", "dry"], command, options, rest].concat())
}

#[test]
fn one_containers_size_follows_the_job() {
    let site = [("mapreduce.map.memory.mb", "3072"), ("mapreduce.reduce.memory.mb", "6144")];
    let cases: [(bool, &[_], &[&str], &str); 8] = [
        (true, &[], &[], "memory 4096 MiB, cores 4"),
        (true, &site, &[], "memory 6144 MiB, cores 4"),
        (true, &[], &["-Dmapreduce.map.memory.mb=3072"], "memory 3072 MiB, cores 1"),
        (false, &site, &[], "memory 6144 MiB, cores 2"),
        (false, &site, &["-Dmapreduce.job.reduces=0"], "memory 3072 MiB, cores 1"),
        (false, &site, &["-Dmapreduce.reduce.resource.memory-mb=8Gi"], "memory 8192 MiB, cores 2"),
        (false, &[], &["-Dmapreduce.map.resource.vcores=6"], "memory 1024 MiB, cores 6"),
        (false, &site, &["-Dyarn.app.mapreduce.am.resource.memory=16Gi"], "memory 16384 MiB, cores 4"),
    ];
    for (is_compiled, site, options, size) in cases {
        let log = dry_run(is_compiled, site, options).success().stderr;
        assert!(log.contains(size), "{options:?} should get {size}\n{log}");
    }
}

#[test]
fn what_one_container_cannot_honour_gets_many_or_is_refused() {
    for (key, value) in [
        ("mapreduce.map.env", "YARN_CONTAINER_RUNTIME_TYPE=docker"),
        ("mapreduce.reduce.env", "ONLY_FOR_REDUCERS=1"),
        ("mapreduce.map.resource.yarn.io/gpu", "1"),
        ("mapreduce.reduce.node-label-expression", "blue"),
        ("mapreduce.job.am.node-label-expression", "blue"),
    ] {
        let setting = format!("-D{key}={value}");
        assert!(dry_run(true, &[], &[&setting]).success().stderr.contains("in many containers"), "{key}");
        dry_run(true, &[], &[&setting, SINGLE]).failure(2, key).failure(2, "needs howdah.container=many");
    }
    let docker =
        ["mapred.child.env", "yarn.app.mapreduce.am.env"].map(|key| (key, "YARN_CONTAINER_RUNTIME_TYPE=docker"));
    assert!(dry_run(true, &docker, &[]).success().stderr.contains("in one container"));
}

#[test]
fn variables_expand_alike_in_one_container_and_in_many() {
    for layout in [SINGLE, MANY] {
        let client = Client::new();
        client.scratch.write("show.sh", "#!/bin/sh\ncat >/dev/null\necho $SITES $BOTH $FORMS; echo $PATH\n");
        let generic = [
            "streaming",
            layout,
            "-Dmapreduce.admin.user.env=SITES=s,BOTH=site",
            "-Dmapreduce.map.env=PATH=/opt/x:${PATH},BOTH=job,A=a,FORMS=$A-${SITES}-{{NM_HOST}}",
            "-Dmapreduce.job.maps=1",
            "-Dmapreduce.job.reduces=0",
        ];
        let job = ["-input", "@/in/a.txt", "-output", "@/out", "-file", "show.sh", "-mapper", "show.sh"];
        client.run(&[&generic[..], &job].concat()).success();
        let shown = String::from_utf8(client.parts("out")["part-00000"].clone()).unwrap();
        assert!(shown.starts_with("s site:job a-s-localhost\t\n"), "{layout}: {shown}");
        assert!(shown.matches("/opt/x:").count() == 1 && shown.contains("/usr/bin"), "{layout}: {shown}");
    }
}

#[test]
fn the_masters_variables_take_the_clients_values() {
    let client = Client::new();
    client.scratch.write("show.sh", "#!/bin/sh\ncat >/dev/null\necho $WITHHELD $HADOOP_KEPT\n");
    let variables = "-Dyarn.app.mapreduce.am.env=WITHHELD=$MINE-${MINE}-$NM_HOST,HADOOP_KEPT=$MINE-{{NM_HOST}}";
    let generic = ["streaming", SINGLE, variables, "-Dmapreduce.job.maps=1", "-Dmapreduce.job.reduces=0"];
    let job = ["-input", "@/in/a.txt", "-output", "@/out", "-file", "show.sh", "-mapper", "show.sh"];
    Outcome::of(client.command(&[&generic[..], &job].concat()).env("MINE", "mine")).success();
    assert_eq!(client.parts("out")["part-00000"], b"mine--localhost mine-localhost\t\n");
}

#[test]
fn a_compiled_job_in_one_container_has_its_tasks_variables() {
    let client = Client::new();
    let (endless, variables) = (["1", "1000000000000000"], "-Dmapred.child.env=OF_TASKS=$OF_SITE:@");
    let options = ["example", "pi", SINGLE, variables, "-Dmapreduce.admin.user.env=OF_SITE={{NM_HOST}}"];
    let (mut process, id) = client.start(&[&options[..], &endless].concat());
    let wanted = client.path("\0OF_TASKS=localhost:@\0");
    eventually("a process has the variable", || {
        let environment = |entry: DirEntry| fs::read(entry.path().join("environ")).ok();
        let mut all = fs::read_dir("/proc").unwrap().flatten().filter_map(environment);
        all.find(|variables| String::from_utf8_lossy(variables).contains(&wanted))
    });
    client.run(&["job", "-kill", &id]).success();
    process.wait().unwrap();
}

#[test]
fn the_limit_on_map_tasks_holds() {
    let client = Client::new();
    let run =
        |limit| client.run(&["example", "wordcount", limit, "-Dmapreduce.job.send-token-conf=fs.*", "@/in", "@/out"]);
    run("-Dmapreduce.job.max.map=1").failure(2, "The number of map tasks 2 exceeded limit 1");
    run("-Dmapreduce.job.max.map=2").success();
}
