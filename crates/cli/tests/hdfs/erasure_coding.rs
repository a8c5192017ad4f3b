//! Erasure-coded files, on a cluster that encrypts its transfers.

use howdah_core::conf::Configuration;
use howdah_store::{Files, Path};
use howdah_testkit::sandbox::Sandbox;
use howdah_testkit::{Scratch, hadoop};

#[test]
#[ignore = "starts five DataNodes"]
fn they_are_written_read_and_summed_and_a_directory_can_stay_replicated() {
    let sandbox = Sandbox::start(&[
        "--nodes=5",
        "--hdfs-only",
        "-Ddfs.namenode.ec.system.default.policy=RS-3-2-1024k",
        "-Ddfs.block.access.token.enable=true",
        "-Ddfs.encrypt.data.transfer=true",
        "-Ddfs.encrypt.data.transfer.algorithm=rc4",
        "-Ddfs.namenode.redundancy.considerLoad=false",
    ]);
    let (scratch, bytes) = (Scratch::new(), crate::noise((4 << 20) + 777));
    scratch.write("file", &bytes);
    let root = sandbox.upload(&scratch, &[]);
    let [coded, plain, copied] = ["coded", "plain", "plain/file"].map(|name| format!("{root}/{name}"));
    let policy = |path: &str| {
        let source = include_str!("Policy.java");
        let conf = sandbox.conf_dir().display().to_string();
        hadoop::source(&scratch, "Policy", source, [&conf, &root, path]).success().text()
    };
    assert_eq!(policy(&root), "RS-3-2-1024k\n");

    howdah_yarn::register();
    let files = Files::new(&Configuration::load(Some(&sandbox.conf_dir())).unwrap()).unwrap();
    let directory = files.qualify(&Path::parse(&plain).unwrap()).unwrap();
    let hdfs = files.of(&directory).unwrap();
    hdfs.mkdirs(&directory, None).unwrap();
    hdfs.keep_replicated(&directory).unwrap();
    for path in [&coded, &copied] {
        sandbox.run(&scratch, ["fs", "-put", "file", path]).success();
        sandbox.run(&scratch, ["fs", "-appendToFile", "file", path]).success();
    }
    assert_eq!([policy(&coded), policy(&copied)], ["RS-3-2-1024k\n", "null\n"]);

    let commands = [["fs", "-cat", &coded, &copied], ["fs", "-checksum", &coded, &copied]];
    let theirs = hadoop::batch_with(&scratch, &[sandbox.conf_dir()], commands);
    assert!(theirs[0].stdout == bytes.repeat(4));
    for (command, theirs) in commands.into_iter().zip(theirs) {
        assert!(sandbox.run(&scratch, command).success().stdout == theirs.success().stdout, "{command:?}");
    }
}
