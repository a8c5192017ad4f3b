//! Writing and reading on three DataNodes, while they and the NameNode fail.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use howdah_core::conf::Configuration;
use howdah_store::{CreateOptions, FileSystem, Files, Path};
use howdah_testkit::sandbox::{Sandbox, eventually};
use howdah_testkit::{Scratch, hadoop};

use crate::noise;

const MIB: usize = 1 << 20;
const OPTIONS: [&str; 7] = [
    "--nodes=3",
    "--hdfs-only",
    "-Ddfs.client.socket-timeout=3000",
    "-Ddfs.heartbeat.interval=1",
    "-Ddfs.block.access.token.enable=true",
    // A node that has just been busy would be passed over, and a block would get two copies in place of three.
    "-Ddfs.namenode.redundancy.considerLoad=false",
    // The NameNode hears of every block late, so every writer must wait for it.
    "-Ddfs.blockreport.incremental.intervalMsec=200",
];
const REPLACEMENT: &str = "dfs.client.block.write.replace-datanode-on-failure";

/// One test's turn on the cluster, and a directory of its own.
struct Turn {
    sandbox: MutexGuard<'static, Sandbox>,
    directory: Path,
}

impl Turn {
    fn take() -> Self {
        static CLUSTER: OnceLock<Mutex<Sandbox>> = OnceLock::new();
        howdah_yarn::register();
        let cluster = CLUSTER.get_or_init(|| Mutex::new(Sandbox::start(&OPTIONS)));
        let sandbox = cluster.lock().unwrap_or_else(PoisonError::into_inner);
        let files = Files::new(&Configuration::load(Some(&sandbox.conf_dir())).unwrap()).unwrap();
        let directory = files.qualify(&Path::parse(sandbox.upload(&Scratch::new(), &[])).unwrap()).unwrap();
        let turn = Self { sandbox, directory };
        // The test before may have restarted a daemon, and the NameNode may not have heard from every node since.
        let (hdfs, probe) = (turn.client(&[]), turn.directory.join("../probe"));
        eventually("new blocks go to all three nodes", || {
            hdfs.write(&probe, b"x", CreateOptions { overwrite: true, ..with_replication(3) }).unwrap();
            thread::sleep(Duration::from_millis(300));
            (copies_of(&*hdfs, &probe) == 3).then_some(())
        });
        turn
    }

    /// A client that forgets a failed node at once, so that no test's faults steer another's blocks.
    fn client(&self, settings: &[(&str, &str)]) -> Arc<dyn FileSystem> {
        let mut conf = Configuration::load(Some(&self.sandbox.conf_dir())).unwrap();
        conf.set("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 0);
        conf.set("dfs.client.retry.window.base", 10);
        for (key, value) in settings {
            conf.set(key, value);
        }
        Files::new(&conf).unwrap().of(&self.directory).unwrap()
    }

    /// Asserts that Hadoop's client finds `count` files in the directory, and that each holds `bytes`.
    #[track_caller]
    fn assert_hadoop_reads(&self, count: usize, bytes: &[u8]) {
        let cat = ["fs", "-cat", &format!("{}/*", self.directory)];
        let read = hadoop::batch_with(&Scratch::new(), &[self.sandbox.conf_dir()], [cat]).remove(0).success();
        assert_eq!(read.stdout.len(), count * bytes.len());
        assert!(read.stdout.chunks(bytes.len()).all(|file| file == bytes));
    }

    /// The finished blocks of `length` bytes on the disk of DataNode 2.
    fn blocks_on_second_node(&self, length: usize) -> Vec<PathBuf> {
        let (mut blocks, mut pending) = (Vec::new(), vec![self.sandbox.path().join("data/blocks-2")]);
        while let Some(path) = pending.pop() {
            if let Ok(entries) = fs::read_dir(&path) {
                pending.extend(entries.flatten().map(|entry| entry.path()));
            } else if fs::metadata(&path).is_ok_and(|file| file.len() == length as u64) {
                blocks.push(path);
            }
        }
        blocks
    }
}

fn with_replication(replication: u32) -> CreateOptions {
    CreateOptions { replication: Some(replication), ..Default::default() }
}

/// How many copies of a file's first block the NameNode offers.
fn copies_of(hdfs: &dyn FileSystem, path: &Path) -> usize {
    hdfs.block_hosts(&hdfs.existing(path).unwrap()).unwrap()[0].len()
}

/// Starts writers and readers of one large block, causes `fault`, and has them all finish. The NameNode shuffles a
/// block's nodes, so among several the faulty node has every place.
fn carry_on_through(turn: &Turn, fault: impl FnOnce()) {
    let bytes = noise(12 * MIB as u64 + 777);
    let (start, rest) = bytes.split_at(MIB + 5);
    let (hdfs, replacing) = (turn.client(&[]), turn.client(&[(&format!("{REPLACEMENT}.policy"), "ALWAYS")]));
    let finished = turn.directory.join("finished");
    hdfs.write(&finished, &bytes, with_replication(3)).unwrap();
    let mut readers = Vec::new();
    let mut writers = Vec::new();
    for index in 0..8 {
        let mut reader = hdfs.open(&finished).unwrap().stream(0..u64::MAX);
        reader.read_exact(&mut [0; 1000]).unwrap();
        readers.push(reader);
        // With three replicas there is no spare node. With two, the third node takes the place of the faulty one.
        let (client, replication) = if index < 4 { (&hdfs, 3) } else { (&replacing, 2) };
        let mut writer = client.create(&turn.directory.join(index.to_string()), with_replication(replication)).unwrap();
        writer.write_all(start).unwrap();
        writers.push(writer);
    }
    fault();
    thread::scope(|scope| {
        for mut writer in writers {
            scope.spawn(move || {
                writer.write_all(rest).unwrap();
                writer.close().unwrap();
            });
        }
        for mut reader in readers {
            let expected = &bytes[1000..];
            scope.spawn(move || {
                let mut read = Vec::new();
                reader.read_to_end(&mut read).unwrap();
                assert!(read == expected);
            });
        }
    });
    let copies = |file: &howdah_store::FileStatus| file.block_hosts.as_ref().unwrap()[0].len();
    eventually("every new file has two copies", || {
        let files = hdfs.list_located(&turn.directory).unwrap();
        files[..8].iter().all(|file| copies(file) >= 2).then_some(())
    });
}

#[test]
fn a_node_is_killed_within_a_block() {
    let turn = Turn::take();
    carry_on_through(&turn, || turn.sandbox.stop("datanode-2"));
    turn.sandbox.restart("datanode-2");
    turn.assert_hadoop_reads(9, &noise(12 * MIB as u64 + 777));
}

#[test]
fn a_node_freezes_within_a_block() {
    let turn = Turn::take();
    carry_on_through(&turn, || turn.sandbox.freeze("datanode-3"));
    turn.sandbox.thaw("datanode-3");
    turn.assert_hadoop_reads(9, &noise(12 * MIB as u64 + 777));
}

#[test]
fn with_a_node_dead_puts_succeed_and_what_cannot_names_the_node() {
    let (turn, scratch) = (Turn::take(), Scratch::new());
    let bytes = noise(70_000);
    scratch.write("file", &bytes);
    let hdfs = turn.client(&[]);
    let [strict, lenient] = ["strict", "lenient"].map(|name| turn.directory.join(name));
    for path in [&strict, &lenient] {
        hdfs.write(path, &bytes[..1000], with_replication(3)).unwrap();
    }
    // With only two, the third node could take the place of the dead one.
    eventually("the NameNode knows of three copies", || (copies_of(&*hdfs, &strict) == 3).then_some(()));
    let lonely = eventually("a file's only copy is on the second node", || {
        let path = turn.directory.join("../lonely");
        let length = fastrand::usize(100_000..200_000);
        hdfs.write(&path, &vec![0; length], CreateOptions { overwrite: true, ..with_replication(1) }).unwrap();
        (!turn.blocks_on_second_node(length).is_empty()).then_some(path)
    });
    turn.sandbox.stop("datanode-2");

    for index in 0..30 {
        turn.sandbox.run(&scratch, ["fs", "-put", "file", &format!("{}/{index}", turn.directory)]).success();
    }
    let mut appending = turn.client(&[(&format!("{REPLACEMENT}.best-effort"), "true")]).append(&lenient).unwrap();
    appending.write_all(&bytes[1000..]).unwrap();
    appending.close().unwrap();
    // By Hadoop's default policy, an append must have all its replicas.
    let refused = hdfs.append(&strict).err().unwrap();
    assert!(refused.message().contains("no other can take it: DataNode 127.0.0.1:"), "{refused}");
    let unread = hdfs.read(&lonely).unwrap_err();
    assert!(unread.message().contains("DataNode 127.0.0.1:") && unread.message().contains("refused"), "{unread}");

    hdfs.delete(&strict, false).unwrap();
    turn.sandbox.restart("datanode-2");
    turn.assert_hadoop_reads(31, &bytes);
}

#[test]
fn a_writer_outlives_a_pause_and_a_restart_of_the_name_node() {
    let turn = Turn::take();
    let bytes = noise(6 * MIB as u64 + 1);
    let options = CreateOptions { block_size: Some(MIB as u64), ..Default::default() };
    let mut writer = turn.client(&[]).create(&turn.directory.join("file"), options).unwrap();
    writer.write_all(&bytes[..MIB * 3 / 2]).unwrap();
    // Without heartbeats, all three nodes would hang up.
    thread::sleep(Duration::from_secs(4));
    turn.sandbox.stop("namenode");
    thread::scope(|scope| {
        scope.spawn(|| {
            writer.write_all(&bytes[MIB * 3 / 2..]).unwrap();
            writer.close().unwrap();
        });
        turn.sandbox.restart("namenode");
    });
    turn.assert_hadoop_reads(1, &bytes);
}

#[test]
fn a_corrupt_copy_is_passed_and_reported() {
    let turn = Turn::take();
    let (hdfs, path, bytes) = (turn.client(&[]), turn.directory.join("file"), noise(345_678));
    hdfs.write(&path, &bytes, with_replication(3)).unwrap();
    let block = turn.blocks_on_second_node(bytes.len()).remove(0);
    let mut damaged = bytes.clone();
    damaged[200_000] ^= 1;
    fs::write(&block, damaged).unwrap();
    eventually("the NameNode knows of three copies", || (copies_of(&*hdfs, &path) == 3).then_some(()));
    eventually("the NameNode no longer offers the corrupt copy", || {
        assert!(hdfs.read(&path).unwrap() == bytes);
        (copies_of(&*hdfs, &path) == 2).then_some(())
    });
}
