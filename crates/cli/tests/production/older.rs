//! Hadoop 3.3.6, set up as a long-lived cluster is: logs are aggregated, the ResourceManager forgets old jobs, and
//! there is an encryption zone whose key is in a file, not a KMS.

use howdah_core::conf::Configuration;
use howdah_testkit::sandbox::{Sandbox, eventually};
use howdah_testkit::{Outcome, Scratch, hadoop};

use crate::{count_words, open_directory, streaming, take_turn};

#[test]
#[ignore = "fetches another Hadoop, and starts a cluster of it"]
fn hadoop_3_3_6() {
    let _turn = take_turn();
    let scratch = Scratch::new();
    let keys = format!("jceks://file{}", scratch.join("keys.jceks").display());
    hadoop::class(&scratch, "org.apache.hadoop.crypto.key.KeyShell", ["create", "key", "-provider", &keys]).success();
    let sandbox = Sandbox::start(&[
        "--hadoop=3.3.6",
        "-Dyarn.log-aggregation-enable=true",
        "-Dyarn.nodemanager.log-aggregation.compression-type=gz",
        "-Dyarn.resourcemanager.max-completed-applications=1",
        &format!("-Dhadoop.security.key.provider.path={keys}"),
    ]);
    scratch.write("lines", "a\n");
    let root = open_directory(&sandbox, &scratch, &["lines"]);
    let failed = Outcome::of(&mut streaming(&sandbox, &scratch, &root, "many", "echo out of cheese >&2; exit 3"));
    assert!(failed.code != 0 && failed.stderr.contains("out of cheese"), "{}", failed.stderr);
    count_words(&sandbox, |_| {});

    let id = failed.job_id();
    let ask = |args: &[&str]| sandbox.run(&Scratch::new(), [&["job"], args].concat());
    eventually("the ResourceManager has forgotten the job", || {
        (!ask(&["-list", "all"]).success().text().contains(&id)).then_some(())
    });
    let on_node = sandbox.path().join("logs/containers").join(id.replace("job", "application"));
    eventually("the node has handed its logs over", || (!on_node.exists()).then_some(()));
    let status = ask(&["-status", &id]).text();
    assert!(status.contains("FAILED") && status.contains("out of cheese"), "{status}");
    let logs = ask(&["-logs", &id]).success().text();
    assert!(logs.contains("out of cheese") && logs.contains("MRAppMaster"), "{logs}");

    a_zone_without_a_kms_is_refused(&sandbox, &scratch, &root);
}

fn a_zone_without_a_kms_is_refused(sandbox: &Sandbox, scratch: &Scratch, root: &str) {
    let hdfs = Configuration::load(Some(&sandbox.conf_dir())).unwrap().get_or("fs.defaultFS", "").unwrap();
    hadoop::source(scratch, "Zone", include_str!("Zone.java"), [hdfs]).success();
    let (input, output) = (format!("{root}/lines"), format!("{root}/out"));
    let commands: [&[&str]; 4] = [
        &["fs", "-cat", "/zone/file"],
        &["fs", "-put", "lines", "/zone"],
        &["example", "wordcount", "/zone/file", &output],
        &["example", "wordcount", &input, "/zone/out"],
    ];
    for command in commands {
        sandbox.run(scratch, command).failure(1, "the key provider jceks://file");
    }
    assert_eq!(sandbox.run(scratch, ["fs", "-ls", "-C", "/zone"]).success().text(), "/zone/file\n");
}
