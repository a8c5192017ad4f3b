//! `howdah distcp`, and `fs` on buckets, with Hadoop's DistCp and S3A as the oracles.

mod buckets;
mod cluster;
mod faults;
mod local;
mod oracle;
mod shell;

use std::fs::{self, File, FileTimes};
use std::path::Path;
use std::time::{Duration, SystemTime};

use howdah_testkit::{Outcome, Scratch};

/// Hadoop's exit code for a copy that has failed, -999.
const FAILED: i32 = 25;
/// Its code for bad arguments, -1.
const INVALID: i32 = 255;

/// The words of a command line, split as a shell would split it.
fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

/// Runs `howdah distcp` with the words of `line`.
#[track_caller]
fn distcp(scratch: &Scratch, line: &str) -> Outcome {
    scratch.run(words(&format!("distcp {line}")))
}

/// A scratch directory with these files, each holding its own name. A name that ends in a slash is a directory.
fn scratch_with(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        if name.ends_with('/') {
            fs::create_dir_all(scratch.join(name)).unwrap();
        } else {
            scratch.write(name, name);
        }
    }
    scratch
}

/// All below `top`, sorted: a file as `NAME=CONTENT`, and an empty directory as `NAME/`. Hadoop's checksum files are
/// left out.
fn contents(top: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(top).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        if path.is_dir() {
            let inner = contents(&path);
            found.extend(inner.is_empty().then(|| format!("{name}/")));
            found.extend(inner.iter().map(|entry| format!("{name}/{entry}")));
        } else if !name.ends_with(".crc") {
            found.push(format!("{name}={}", String::from_utf8_lossy(&fs::read(&path).unwrap())));
        }
    }
    found.sort();
    found
}

/// Dates a file in 2020, as a restore from a backup would.
fn make_old(path: &Path) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000);
    File::open(path).unwrap().set_times(FileTimes::new().set_modified(time)).unwrap();
}

/// How many files a run has copied, and how many it has skipped.
#[track_caller]
fn copied_and_skipped(outcome: Outcome) -> (i64, i64) {
    let outcome = outcome.success();
    (outcome.counter("Files Copied"), outcome.counter("Files Skipped"))
}

/// Bytes that are the same for a seed.
fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
