//! The file system.

use std::io::{Read, Write};
use std::sync::Arc;

use howdah_core::ErrorKind;
use howdah_store::{CreateOptions, FileSystem, Files, Path};
use howdah_testkit::sandbox::{self, eventually};
use howdah_testkit::{Scratch, hadoop};

use crate::noise;

const BLOCK: u64 = 1 << 20;
const SMALL_BLOCKS: CreateOptions =
    CreateOptions { overwrite: true, mode: None, replication: None, block_size: Some(BLOCK) };

/// HDFS, and a new directory on it.
fn hdfs() -> (Arc<dyn FileSystem>, Path) {
    let files = Files::new(&crate::configuration()).unwrap();
    let directory = Path::parse(sandbox::shared().upload(&Scratch::new(), &[])).unwrap();
    (files.of(&directory).unwrap(), files.qualify(&directory).unwrap())
}

#[test]
fn any_range_of_a_file_of_several_blocks_reads_back() {
    let (hdfs, directory) = hdfs();
    let (path, bytes) = (directory.join("noise"), noise(2 * BLOCK + 777));
    hdfs.write(&path, &bytes, SMALL_BLOCKS).unwrap();
    let status = hdfs.existing(&path).unwrap();
    assert_eq!((status.len, status.block_size), (bytes.len() as u64, BLOCK));
    assert_eq!(hdfs.block_hosts(&status).unwrap(), [["localhost"]; 3]);
    assert_eq!(hdfs.list_located(&directory).unwrap()[0].block_hosts, Some(hdfs.block_hosts(&status).unwrap()));

    let (file, end, mut random) = (hdfs.open(&path).unwrap(), status.len, fastrand::Rng::with_seed(1));
    let edges = [0..0, 0..u64::MAX, BLOCK - 1..BLOCK + 1, BLOCK..2 * BLOCK, end - 1..end + 9, end + 1..end + 2];
    let others = std::iter::repeat_with(|| random.u64(..end)).take(10).map(|start| start..start + 100_000);
    for range in edges.into_iter().chain(others) {
        let mut read = Vec::new();
        Arc::clone(&file).stream(range.clone()).read_to_end(&mut read).unwrap();
        assert!(read == bytes[range.start.min(end) as usize..range.end.min(end) as usize], "{range:?}");
    }
}

#[test]
fn a_closed_file_is_whole_and_free_for_the_next_writer() {
    let (hdfs, directory) = hdfs();
    for length in [0, 1, 511, BLOCK, BLOCK + 1].into_iter().chain(100..130) {
        let (path, bytes) = (directory.join(length.to_string()), noise(length));
        hdfs.write(&path, &bytes, SMALL_BLOCKS).unwrap();
        assert_eq!(hdfs.existing(&path).unwrap().len, length);
        // The NameNode refuses to append to a file that is still open.
        for more in [&b""[..], b"more"] {
            let mut file = hdfs.append(&path).unwrap();
            file.write_all(more).unwrap();
            file.close().unwrap();
        }
        assert!(hdfs.read(&path).unwrap() == [&bytes[..], b"more"].concat(), "{length}");
    }
}

#[test]
fn writes_and_appends_of_any_size_add_up() {
    let (hdfs, directory) = hdfs();
    let (path, bytes, mut random) = (directory.join("file"), noise(3 * BLOCK), fastrand::Rng::with_seed(2));
    let mut file = hdfs.create(&path, SMALL_BLOCKS).unwrap();
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let most = 1 << random.u32(..20);
        let piece = rest.split_off(..random.usize(..=most).min(rest.len())).unwrap();
        file.write_all(piece).unwrap();
        if random.u32(..8) == 0 {
            file.close().unwrap();
            file = hdfs.append(&path).unwrap();
        }
    }
    file.close().unwrap();
    assert!(hdfs.read(&path).unwrap() == bytes);
}

#[test]
fn a_file_that_is_replaced_under_its_reader_is_not_mixed_with_the_new_one() {
    let (hdfs, directory) = hdfs();
    let path = directory.join("file");
    hdfs.write(&path, b"old", SMALL_BLOCKS).unwrap();
    let file = hdfs.open(&path).unwrap();
    hdfs.write(&path, b"new", SMALL_BLOCKS).unwrap();
    let error = eventually("the DataNode has dropped the old block", || {
        let mut text = String::new();
        Arc::clone(&file).stream(0..3).read_to_string(&mut text).inspect(|_| assert_eq!(text, "old")).err()
    });
    assert!(error.to_string().contains("was replaced or cut while it was being read"), "{error}");
}

#[test]
fn a_file_that_is_being_appended_to_is_not_read_short() {
    let (hdfs, directory) = hdfs();
    let path = directory.join("log");
    hdfs.write(&path, b"old", SMALL_BLOCKS).unwrap();
    let appending = hdfs.append(&path).unwrap();
    assert!(hdfs.read(&path).unwrap_err().message().contains("is still being written"));
    appending.close().unwrap();
    assert_eq!(hdfs.read(&path).unwrap(), b"old");
}

#[test]
fn failures_have_their_kind() {
    let (hdfs, directory) = hdfs();
    let [a, b, absent] = ["a", "b", "absent"].map(|name| directory.join(name));
    for path in [&a, &b] {
        hdfs.write(path, b"x", CreateOptions::default()).unwrap();
    }
    assert_eq!(hdfs.write(&a, b"y", CreateOptions::default()).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(hdfs.rename(&a, &b).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(hdfs.rename(&absent, &directory.join("c")).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(hdfs.read(&absent).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(hdfs.list(&absent).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(hdfs.status(&a.join("below")).unwrap(), None);
    assert!(hdfs.read(&directory).unwrap_err().message().ends_with("Is a directory"));
    assert!(hdfs.mkdirs(&directory.join("10:00"), None).unwrap_err().message().ends_with("it holds a colon"));
    assert!(!hdfs.delete(&absent, true).unwrap());

    let scratch = Scratch::new();
    let mut stranger = sandbox::shared().howdah(&scratch, ["fs", "-rm", &a.to_string()]);
    howdah_testkit::Outcome::of(stranger.env("HADOOP_USER_NAME", "stranger")).failure(1, "denied: user=stranger");
}

#[test]
fn a_listing_longer_than_one_answer_is_whole_and_sorted() {
    let (hdfs, directory) = hdfs();
    let mut names: Vec<_> = (0..1001).map(|index| format!("{index:04}")).chain(["é".to_owned()]).collect();
    for name in names.iter() {
        hdfs.mkdirs(&directory.join(name), None).unwrap();
    }
    names.sort();
    let listed: Vec<_> = hdfs.list(&directory).unwrap().iter().map(|entry| entry.path.name().to_owned()).collect();
    assert_eq!(listed, names.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(hdfs.delete(&directory, true).unwrap());
}

#[test]
fn hadoop_and_howdah_see_the_same_files() {
    let (scratch, sandbox) = (Scratch::new(), sandbox::shared());
    let bytes = noise(300_000);
    scratch.write("ours é%#", &bytes);
    scratch.write("theirs", &bytes);
    let root = sandbox.upload(&scratch, &["ours é%#"]);
    let [ours, theirs, first, second] = ["ours é%#", "theirs", "first", "second"].map(|name| format!("{root}/{name}"));
    let changes: [&[&str]; 7] = [
        &["-cp", &ours, &first],
        &["-cp", &ours, &second],
        &["-concat", &first, &second, &ours],
        &["-chmod", "1640", &first],
        &["-chown", "ann:staff", &first],
        &["-setrep", "2", &first],
        &["-touch", "-m", "-t", "20200102:030405", &first],
    ];
    for change in changes.iter() {
        sandbox.run(&scratch, [&["fs"], *change].concat()).success();
    }
    sandbox.run(&scratch, ["fs", "-put", "ours é%#", &root]).success();

    let questions: [&[&str]; 5] = [
        &["fs", "-ls", "-R", &root],
        &["fs", "-count", "-q", &root],
        &["fs", "-cat", &first, &ours, &theirs],
        &["fs", "-stat", "%b %o %r %a %u %g %Y", &first],
        &["fs", "-du", &root],
    ];
    let put: &[&str] = &["fs", "-put", "theirs", &theirs];
    let answers = hadoop::batch_with(&scratch, &[sandbox.conf_dir()], [put].into_iter().chain(questions));
    assert!(answers[3].stdout == bytes.repeat(5));
    for (question, answer) in questions.into_iter().zip(&answers[1..]) {
        let (ours, answer) = (sandbox.run(&scratch, question).success(), answer.clone().success());
        assert!(ours.stdout == answer.stdout, "{question:?}\n{}\n{}", ours.text(), answer.text());
    }
}

#[test]
fn a_quota_that_is_used_up_is_a_full_disk() {
    let (hdfs, directory) = hdfs();
    hadoop::source(&Scratch::new(), "Quota", include_str!("Quota.java"), [directory.to_string()]).success();
    let too_large = hdfs.write(&directory.join("file"), b"x", SMALL_BLOCKS).unwrap_err();
    let too_many = hdfs.mkdirs(&directory.join("a/b"), None).unwrap_err();
    for error in [too_large, too_many] {
        assert!(error.kind() == ErrorKind::StorageFull && error.message().contains("is exceeded"), "{error}");
    }
}
