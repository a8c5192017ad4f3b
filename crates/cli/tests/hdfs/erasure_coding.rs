//! Erasure-coded files, on five DataNodes that encrypt their transfers and then fail one after another.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, thread};

use howdah_core::conf::Configuration;
use howdah_store::{CreateOptions, FileSystem, Files, Path};
use howdah_testkit::sandbox::{Sandbox, eventually};
use howdah_testkit::{Outcome, Scratch, hadoop};

const MIB: usize = 1 << 20;
/// Empty, within a cell, within a stripe, one whole group of RS-3-2, and a group with a stripe and a bit after it.
const LENGTHS: [usize; 5] = [0, 777, MIB + 5, 6 * MIB, LONGEST];
const LONGEST: usize = 9 * MIB + 300_001;

struct Cluster {
    sandbox: Sandbox,
    scratch: Scratch,
    root: Path,
    /// Every file holds the start of these.
    bytes: Vec<u8>,
    /// The settings with which a client asks [`start_key_server`]'s server for keys.
    key_settings: [(&'static str, String); 2],
}

/// Stands in for a KMS by giving every file the same key, and returns its URI.
fn start_key_server() -> String {
    const BODY: &str = r#"{"name":"key","versionName":"EK","material":"MDEyMzQ1Njc4OWFiY2RlZg"}"#;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let uri = format!("kms://http@{}/kms", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let mut length = 0;
            for line in stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()) {
                if let Some(value) = line.to_lowercase().strip_prefix("content-length: ") {
                    length = value.parse().unwrap();
                }
            }
            stream.read_exact(&mut vec![0; length]).unwrap();
            let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
            let answer = format!("{head}\r\nContent-Length: {}\r\n\r\n{BODY}", BODY.len());
            stream.get_mut().write_all(answer.as_bytes()).unwrap();
        }
    });
    uri
}

impl Cluster {
    fn start() -> Self {
        howdah_yarn::register();
        let scratch = Scratch::new();
        let keys = format!("jceks://file{}/keys.jceks", scratch.path().display());
        hadoop::class(&scratch, "org.apache.hadoop.crypto.key.KeyShell", ["create", "key", "-provider", &keys])
            .success();
        let sandbox = Sandbox::start(&[
            "--nodes=5",
            "--hdfs-only",
            "-Ddfs.blocksize=2m",
            "-Ddfs.block.access.token.enable=true",
            "-Ddfs.encrypt.data.transfer=true",
            "-Ddfs.encrypt.data.transfer.algorithm=rc4",
            "-Ddfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding",
            "-Ddfs.namenode.redundancy.considerLoad=false",
            // Otherwise the cluster could mend a group before it is read.
            "-Ddfs.namenode.redundancy.interval.seconds=3600",
            &format!("-Dhadoop.security.key.provider.path={keys}"),
        ]);
        let root = sandbox.upload(&scratch, &[]);
        let conf_dir = sandbox.conf_dir().display().to_string();
        hadoop::source(&scratch, "Policy", include_str!("Policy.java"), [&conf_dir, &root]).success();
        let files = Files::new(&Configuration::load(Some(&sandbox.conf_dir())).unwrap()).unwrap();
        let root = files.qualify(&Path::parse(root).unwrap()).unwrap();
        let key_settings = [
            ("dfs.client.ignore.namenode.default.kms.uri", "true".to_owned()),
            ("hadoop.security.key.provider.path", start_key_server()),
        ];
        Self { sandbox, scratch, root, bytes: crate::noise(LONGEST as u64), key_settings }
    }

    /// A client that forgets a failed node at once, so that it meets every fault.
    fn client(&self) -> Arc<dyn FileSystem> {
        let mut conf = Configuration::load(Some(&self.sandbox.conf_dir())).unwrap();
        conf.set("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 0);
        conf.set("dfs.client.retry.window.base", 10);
        conf.set("dfs.client.socket-timeout", 4000);
        for (key, value) in &self.key_settings {
            conf.set(key, value);
        }
        Files::new(&conf).unwrap().of(&self.root).unwrap()
    }

    fn url(&self, name: &str) -> String {
        self.root.join(name).to_string()
    }

    /// Every block on the DataNodes' disks.
    fn block_files(&self) -> Vec<PathBuf> {
        let (mut blocks, mut pending) = (Vec::new(), vec![self.sandbox.path().join("data")]);
        while let Some(path) = pending.pop() {
            if let Ok(entries) = fs::read_dir(&path) {
                pending.extend(entries.flatten().map(|entry| entry.path()));
            } else if path.file_name().unwrap().to_string_lossy().starts_with("blk_") && path.extension().is_none() {
                blocks.push(path);
            }
        }
        blocks
    }

    /// Runs commands of Hadoop's `fs`, all of which must succeed.
    fn hadoop(&self, commands: &[Vec<String>]) -> Vec<Outcome> {
        let mut start = vec!["fs".to_owned()];
        start.extend(self.key_settings.iter().map(|(key, value)| format!("-D{key}={value}")));
        let commands = commands.iter().map(|command| [&start[..], command].concat());
        let outcomes = hadoop::batch_with(&self.scratch, &[self.sandbox.conf_dir()], commands);
        outcomes.into_iter().map(Outcome::success).collect()
    }

    /// Asserts that both clients read these files, each of which has the length that ends its name.
    fn assert_both_read(&self, names: &[String]) {
        let commands: Vec<_> = names.iter().map(|name| vec!["-cat".to_owned(), self.url(name)]).collect();
        let (hdfs, mut random) = (self.client(), fastrand::Rng::with_seed(1));
        for (name, theirs) in names.iter().zip(self.hadoop(&commands)) {
            let length: usize = name.rsplit('-').next().unwrap().parse().unwrap();
            assert!(theirs.stdout == self.bytes[..length], "Hadoop reads {name}");
            let file = hdfs.open(&self.root.join(name)).unwrap();
            assert_eq!(file.len(), length as u64);
            let start = random.usize(..=length);
            let ranges: [Range<usize>; 4] =
                [0..length, start..start + random.usize(..2 * MIB), MIB - 3..MIB + 3, 3 * MIB - 700..3 * MIB + 700];
            for range in ranges {
                let mut read = Vec::new();
                Arc::clone(&file).stream(range.start as u64..range.end as u64).read_to_end(&mut read).unwrap();
                assert!(read == self.bytes[range.start.min(length)..range.end.min(length)], "{range:?} of {name}");
            }
        }
    }

    /// Has both clients write files of every kind, compares their checksums, and returns their names.
    fn write_with_both(&self) -> Vec<String> {
        let hdfs = self.client();
        let mut files = LENGTHS.map(|length| ("rs", length)).to_vec();
        files.extend([("xor", 777), ("xor", 4 * MIB + 9), ("zone", MIB + 9), ("legacy", 777), ("legacy", MIB + 9)]);
        let (mut names, mut commands) = (Vec::new(), Vec::new());
        for (directory, length) in &files {
            let [ours, theirs] = ["ours", "theirs"].map(|writer| format!("{directory}/{writer}-{length}"));
            let mut writer = hdfs.create(&self.root.join(&ours), CreateOptions::default()).unwrap();
            for piece in self.bytes[..*length].chunks(100_003) {
                writer.write_all(piece).unwrap();
            }
            writer.close().unwrap();
            self.scratch.write(length.to_string(), &self.bytes[..*length]);
            commands.push(vec!["-put".to_owned(), length.to_string(), self.url(&theirs)]);
            commands.push(vec!["-checksum".to_owned(), self.url(&ours), self.url(&theirs)]);
            names.extend([ours, theirs]);
        }
        for ((commands, outcomes), (directory, _)) in
            commands.chunks(2).zip(self.hadoop(&commands).chunks(2)).zip(files)
        {
            let sums = outcomes[1].text();
            let ours = self.sandbox.run(&self.scratch, [&["fs".to_owned()], &commands[1][..]].concat());
            assert_eq!(ours.success().text(), sums);
            // In a zone each file has an IV of its own.
            let sums: Vec<_> = sums.lines().map(|line| line.split_once('\t').unwrap().1).collect();
            assert_eq!(sums[0] == sums[1], directory != "zone", "{commands:?}");
        }
        // The checksums leave out the parity. Each block has a twin on some disk, but for the four of each file in the zone.
        let mut blocks: Vec<_> = self.block_files().iter().map(|file| fs::read(file).unwrap()).collect();
        blocks.sort();
        assert_eq!(blocks.chunk_by(|a, b| a == b).filter(|alike| alike.len() % 2 == 1).count(), 8);

        for name in ["rs/appended-2000000", "zone/appended-2000000"] {
            hdfs.write(&self.root.join(name), &self.bytes[..1001], CreateOptions::default()).unwrap();
            hdfs.append(&self.root.join(name)).unwrap().close().unwrap();
            let mut writer = hdfs.append(&self.root.join(name)).unwrap();
            writer.write_all(&self.bytes[1001..2_000_000]).unwrap();
            writer.close().unwrap();
            names.push(name.to_owned());
        }
        names
    }

    fn a_directory_stays_replicated(&self) {
        let (hdfs, plain) = (self.client(), self.root.join("rs/plain"));
        hdfs.mkdirs(&plain, None).unwrap();
        hdfs.keep_replicated(&plain).unwrap();
        let options = CreateOptions { replication: Some(4), ..Default::default() };
        hdfs.write(&plain.join("file"), &self.bytes[..777], options).unwrap();
        assert!(hdfs.read(&plain.join("file")).unwrap() == self.bytes[..777]);
        assert_eq!(hdfs.summary(&plain).unwrap().space, 4 * 777);
        assert_eq!(hdfs.summary(&self.root.join("rs/ours-777")).unwrap().space, 3 * 777);
    }

    fn a_corrupt_block_is_decoded_and_reported(&self) {
        let (hdfs, path, bytes) = (self.client(), self.root.join("rs/corrupt"), &self.bytes[..2 * MIB + 345_678]);
        hdfs.write(&path, bytes, CreateOptions::default()).unwrap();
        let status = hdfs.existing(&path).unwrap();
        let has_nodes = |count| (hdfs.block_hosts(&status).unwrap()[0].len() == count).then_some(());
        eventually("the NameNode knows of five blocks", || has_nodes(5));
        for file in self.block_files().iter().filter(|file| fs::metadata(file).unwrap().len() == 345_678) {
            let mut block = fs::read(file).unwrap();
            block[200_000] ^= 1;
            fs::write(file, block).unwrap();
        }
        assert!(hdfs.read(&path).unwrap() == bytes);
        eventually("the NameNode no longer offers the corrupt block", || has_nodes(4));
    }

    /// Causes `fault` while a file is half written and another half read. Returns the new file's name.
    fn carry_on_through(&self, name: &str, fault: impl FnOnce()) -> String {
        let (hdfs, name) = (self.client(), format!("rs/{name}-{LONGEST}"));
        let options = CreateOptions { block_size: Some(8 * MIB as u64), ..Default::default() };
        let mut writer = hdfs.create(&self.root.join(&name), options).unwrap();
        writer.write_all(&self.bytes[..4 * MIB]).unwrap();
        let mut reader = hdfs.open(&self.root.join(format!("rs/theirs-{LONGEST}"))).unwrap().stream(0..u64::MAX);
        let mut read = vec![0; MIB + 1000];
        reader.read_exact(&mut read).unwrap();
        fault();
        thread::scope(|scope| {
            scope.spawn(|| reader.read_to_end(&mut read).unwrap());
            writer.write_all(&self.bytes[4 * MIB..]).unwrap();
            writer.close().unwrap();
        });
        assert!(read == self.bytes);
        name
    }
}

#[test]
fn they_are_written_and_read_as_by_hadoop_until_too_few_nodes_are_left() {
    let cluster = Cluster::start();
    let Cluster { sandbox, scratch, root, .. } = &cluster;
    let mut names = cluster.write_with_both();
    cluster.a_directory_stays_replicated();
    cluster.a_corrupt_block_is_decoded_and_reported();

    names.push(cluster.carry_on_through("frozen", || sandbox.freeze("datanode-1")));
    sandbox.stop("datanode-1");
    // XOR-2-1 can lose only one node.
    let (xor, mut names): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.starts_with("xor/"));
    cluster.assert_both_read(&xor);

    names.push(cluster.carry_on_through("killed", || sandbox.stop("datanode-2")));
    // The first group finds two of its nodes dead, and the second is asked for without them.
    let put = |name: &str| sandbox.run(scratch, ["fs", "-put", &LONGEST.to_string(), &cluster.url(name)]);
    names.push(format!("rs/late-{LONGEST}"));
    let warnings = put(names.last().unwrap()).success().stderr;
    assert_eq!(warnings.matches("leaving out DataNode 127.0.0.1:").count(), 2, "{warnings}");
    assert!(warnings.contains("only 3 of a group's 5 blocks"), "{warnings}");
    cluster.assert_both_read(&names);

    sandbox.stop("datanode-3");
    let hdfs = cluster.client();
    let unwritten = hdfs.write(&root.join("rs/lost"), &cluster.bytes, CreateOptions::default()).unwrap_err();
    let unread = hdfs.read(&root.join(format!("rs/ours-{LONGEST}"))).unwrap_err();
    for error in [unwritten, unread] {
        assert_eq!(error.message().matches("DataNode 127.0.0.1:").count(), 3, "{error}");
    }
}
