//! A bucket as a file system.

use std::io::{Read, Write};
use std::sync::Arc;
use std::thread;

use howdah_core::ErrorKind;
use howdah_core::conf::Configuration;
use howdah_store::{CreateOptions, FileSystem, Files, Path};
use howdah_testkit::buckets::{self, Bucket, Fault};
use howdah_testkit::{Scratch, hadoop};

use crate::{both_clouds, is_completion, lines};

const OVERWRITE: CreateOptions = CreateOptions { overwrite: true, mode: None, replication: None, block_size: None };

fn connect(bucket: &Bucket) -> (Arc<dyn FileSystem>, Path) {
    howdah_cloud::register();
    let root = Path::parse(bucket.uri("")).unwrap();
    (Files::new(&Configuration::from_pairs(bucket.settings())).unwrap().of(&root).unwrap(), root)
}

/// The names in a directory, with a slash after each directory's.
fn names(fs: &dyn FileSystem, dir: &Path) -> Vec<String> {
    let entries = fs.list(dir).unwrap().into_iter();
    entries.map(|entry| format!("{}{}", entry.path.name().display(), if entry.is_dir { "/" } else { "" })).collect()
}

#[test]
fn any_name_is_written_listed_and_read_as_it_is() {
    let mut odd = [" lead", "100%", "a b", "a#b", "a%20b", "a&<b>", "a+b", "a?b=c", "café", "trail "];
    odd.sort_unstable();
    for bucket in both_clouds() {
        let (fs, root) = connect(&bucket);
        let dir = root.join("d +%");
        for name in odd {
            fs.write(&dir.join(name), name.as_bytes(), OVERWRITE).unwrap();
            assert_eq!(bucket.read(&format!("d +%/{name}")), name);
            assert_eq!(fs.read(&dir.join(name)).unwrap(), name.as_bytes());
        }
        assert_eq!(names(&*fs, &dir), odd);
        fs.rename(&dir, &root.join("e#")).unwrap();
        assert_eq!(names(&*fs, &root.join("e#")), odd);
        assert!(fs.delete(&root.join("e#"), true).unwrap());
        assert_eq!(bucket.keys(), [""; 0]);
    }
}

#[test]
fn directories_behave_as_on_a_disk() {
    for bucket in both_clouds() {
        let (fs, root) = connect(&bucket);
        let (dir, file) = (root.join("a/b"), root.join("a/b/file"));
        assert_eq!(fs.status(&dir).unwrap(), None);
        assert_eq!(fs.list(&dir).unwrap_err().kind(), ErrorKind::NotFound);
        fs.mkdirs(&dir, None).unwrap();
        assert!(fs.existing(&dir).unwrap().is_dir && fs.existing(&root.join("a")).unwrap().is_dir);
        assert_eq!(names(&*fs, &dir), [""; 0]);

        fs.write(&file, b"", OVERWRITE).unwrap();
        assert_eq!((names(&*fs, &root.join("a")), names(&*fs, &dir)), (vec!["b/".into()], vec!["file".into()]));
        assert_eq!(fs.mkdirs(&file, None).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert!(fs.mkdirs(&file.join("below"), None).unwrap_err().message().contains("not a directory"));
        assert!(fs.delete(&dir, false).unwrap_err().message().contains("not empty"));
        assert!(fs.open(&dir).is_err_and(|error| error.message().contains("Is a directory")));

        assert!(fs.delete(&file, false).unwrap() && fs.delete(&dir, false).unwrap());
        assert_eq!(names(&*fs, &root), ["a/"]);
        assert!(fs.delete(&root.join("a"), false).unwrap() && !fs.delete(&root.join("a"), true).unwrap());
        assert_eq!(bucket.keys(), [""; 0]);
    }
}

/// MinIO can hold neither kind of key.
#[test]
fn a_key_with_an_empty_segment_or_with_keys_below_it_is_not_overlooked() {
    let bucket = buckets::azure();
    for (key, content) in [("d//b", "1"), ("d/both", "2"), ("d/both/c", "3"), ("d/marked", ""), ("d/marked/e", "4")] {
        bucket.put(key, content);
    }
    let (fs, root) = connect(&bucket);
    assert_eq!(names(&*fs, &root.join("d")), ["both", "both/", "marked/", "／/"]);
    assert_eq!(names(&*fs, &root.join("d/both")), ["c"]);
    assert_eq!(fs.read(&root.join("d/／/b")).unwrap(), b"1");
    assert!(fs.existing(&root.join("d/marked")).unwrap().is_dir);

    let scratch = Scratch::new();
    let count =
        |settings: &[&str]| bucket.run(&scratch, crate::example("wordcount", settings, &bucket.uri("d"), "out"));
    count(&[]).failure(1, "Not a file");
    count(&["mapreduce.input.fileinputformat.input.dir.recursive=true"]).success();
    assert_eq!(scratch.output("out"), "1\t1\n2\t1\n3\t1\n4\t1\n");
    fs.delete(&root.join("d"), true).unwrap();
    assert_eq!(bucket.keys(), [""; 0]);
}

#[test]
fn more_than_a_page_of_keys_is_listed_and_deleted_in_few_requests() {
    let (proxy, bucket) = buckets::s3().behind_proxy();
    let expected: Vec<_> = (0..1100).map(|number| format!("{number:04}")).collect();
    thread::scope(|scope| {
        for share in expected.chunks(275) {
            scope.spawn(|| {
                for name in share.iter() {
                    bucket.put(&format!("d/{name}"), "");
                }
            });
        }
    });
    let (fs, root) = connect(&bucket);
    assert_eq!(names(&*fs, &root.join("d")), expected);
    let flat = fs.list_flat(&root).unwrap().map(|file| file.unwrap().path.name().display().to_string());
    assert_eq!(flat.collect::<Vec<_>>(), expected);
    fs.delete(&root.join("d"), true).unwrap();
    assert_eq!(bucket.keys(), [""; 0]);
    assert!(proxy.requests().len() < 15, "{:#?}", proxy.requests());
}

#[test]
fn a_file_shows_only_when_closed_and_never_replaces_unasked() {
    let large = lines(1, 100_000);
    for bucket in both_clouds() {
        let (fs, root) = connect(&bucket);
        for (name, content) in [("small", "text"), ("large", large.as_str())] {
            let begin = || {
                let mut file = fs.create(&root.join(name), CreateOptions::default()).unwrap();
                file.write_all(content.as_bytes()).unwrap();
                file
            };
            drop(begin());
            let (winner, loser) = (begin(), begin());
            assert_eq!(bucket.get(name), None);
            winner.close().unwrap();
            assert_eq!(loser.close().unwrap_err().kind(), ErrorKind::AlreadyExists);
            assert!(fs.read(&root.join(name)).unwrap() == content.as_bytes());
        }
        let mut middle = String::new();
        fs.open(&root.join("large")).unwrap().stream(5..9_000_000).read_to_string(&mut middle).unwrap();
        assert!(middle == large[5..9_000_000]);
        assert_eq!(crate::uploads(&bucket), [""; 0]);
    }
}

#[test]
fn a_write_whose_answer_is_lost_is_not_taken_for_anothers() {
    let large = lines(1, 100_000);
    for bucket in both_clouds() {
        let (proxy, bucket) = bucket.behind_proxy();
        let (fs, root) = connect(&bucket);
        for (name, content) in [("small", "text"), ("large", large.as_str())] {
            let first = std::sync::Once::new();
            proxy.set_rule(move |request| {
                let mut fault = None;
                if is_completion(request) || request.target.ends_with("/small") {
                    first.call_once(|| fault = Some(Fault::CutAfter));
                }
                fault
            });
            fs.write(&root.join(name), content.as_bytes(), CreateOptions::default()).unwrap();
            assert!(bucket.read(name) == content);
        }
        assert_eq!(proxy.requests().iter().filter(|request| is_completion(request)).count(), 2);
    }
}

#[test]
fn hadoop_and_howdah_see_each_others_directories() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    let (fs, root) = connect(&bucket);
    fs.mkdirs(&root.join("ours/empty"), None).unwrap();
    fs.write(&root.join("ours/a b+c"), b"text", OVERWRITE).unwrap();
    let first = [vec![bucket.configure(&scratch)], hadoop::s3a_and_distcp()].concat();
    let (theirs, everything) = (bucket.uri("theirs/empty"), bucket.uri("*"));
    let commands = [vec!["fs", "-mkdir", "-p", &theirs], vec!["fs", "-count", &everything]];
    let counted = hadoop::batch_with(&scratch, &first, commands).remove(1).success().text();
    assert_eq!(bucket.run(&scratch, ["fs", "-count", &everything]).success().text(), counted);
    assert_eq!(bucket.keys(), ["ours/a b+c", "ours/empty/", "theirs/empty/"]);
    assert_eq!(names(&*fs, &root.join("theirs")), ["empty/"]);
}

fn upload_copy_and_read_back(mebibytes: u32) {
    let bucket = buckets::s3();
    let (fs, root) = connect(&bucket);
    let block = |number: u32| number.to_be_bytes().repeat(1 << 18);
    let mut file = fs.create(&root.join("large"), OVERWRITE).unwrap();
    for number in 0..mebibytes {
        file.write_all(&block(number)).unwrap();
    }
    file.close().unwrap();
    fs.rename(&root.join("large"), &root.join("moved")).unwrap();
    let (mut stream, mut read) = (fs.open(&root.join("moved")).unwrap().stream(0..u64::MAX), block(0));
    for number in 0..mebibytes {
        stream.read_exact(&mut read).unwrap();
        assert!(read == block(number), "mebibyte {number} differs");
    }
    assert_eq!(stream.read(&mut read).unwrap(), 0);
    assert_eq!((bucket.keys(), crate::uploads(&bucket)), (vec!["moved".to_owned()], vec![]));
}

#[test]
fn a_large_object_is_copied_in_ranges() {
    upload_copy_and_read_back(260);
}

#[test]
#[ignore = "needs 18 GB of disk, and minutes"]
fn an_object_above_five_gigabytes_is_written_moved_and_read() {
    // The size of its parts doubles after the first 8,000 MiB.
    upload_copy_and_read_back(8200);
}
