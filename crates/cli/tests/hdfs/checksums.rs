//! `fs -checksum` prints what Hadoop's does.

use howdah_testkit::{Scratch, hadoop, sandbox};

#[test]
fn both_kinds_of_checksum_equal_hadoop_s() {
    let (scratch, sandbox) = (Scratch::new(), sandbox::shared());
    scratch.write("empty", "");
    scratch.write("small", "x");
    scratch.write("large", crate::noise((2 << 20) + 777));
    let root = sandbox.upload(&scratch, &["empty", "small", "large"]);
    for (name, setting) in [("blocks", "-Ddfs.bytes-per-checksum=1024"), ("crc32", "-Ddfs.checksum.type=CRC32")] {
        let target = format!("{root}/{name}");
        sandbox.run(&scratch, ["fs", "-Ddfs.blocksize=1m", setting, "-put", "large", &target]).success();
    }
    let all = format!("{root}/*");
    for mode in ["-Ddfs.checksum.combine.mode=MD5MD5CRC", "-Ddfs.checksum.combine.mode=COMPOSITE_CRC"] {
        // Each mode has a JVM of its own, since Hadoop keeps a file system with the settings that it first had.
        let command = ["fs", mode, "-checksum", &all];
        let theirs = hadoop::batch_with(&scratch, &[sandbox.conf_dir()], [command]).remove(0).success();
        assert_eq!(sandbox.run(&scratch, command).success().text(), theirs.text());
    }
}
