//! An object store in memory: flat keys, no rename, no directories, and uploads that show only when completed.
//!
//! It uses only what `howdah-store` makes public, as a real store would.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::commit::{self, AttemptOutput, Committer, Protocol, Writers};
use howdah_store::{CreateOptions, FileStatus, FileSystem, Files, Node, Path, ReadFile, Store, WriteFile};
use parking_lot::Mutex;

/// Uploads are held in this process's memory, so one that has died leaves none to abort.
const BY_UPLOAD: Protocol =
    Protocol { begin: UploadCommitter::begin, abort_abandoned: |_, _, _| Ok(()), is_abandoned: None, share: None };

pub const STORE: Store = Store { scheme: "mem", connect: Bucket::connect, commit: BY_UPLOAD };

#[derive(Clone, Default)]
struct Bucket {
    objects: Arc<Mutex<BTreeMap<Path, Vec<u8>>>>,
}

impl Bucket {
    fn connect(_root: &Path, _conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
        Ok(Arc::new(Self::default()))
    }

    fn keys_below(&self, prefix: &Path) -> Vec<Path> {
        self.objects.lock().keys().filter(|key| *key != prefix && key.starts_with(prefix)).cloned().collect()
    }
}

fn describe(path: &Path, len: Option<usize>) -> FileStatus {
    FileStatus {
        path: path.clone(),
        len: len.unwrap_or(0) as u64,
        is_dir: len.is_none(),
        block_size: 32 << 20,
        replication: 1,
        modified: 0,
        accessed: 0,
        mode: 0o777,
        owner: String::new(),
        group: String::new(),
        node: Node::Plain,
        version: None,
        block_hosts: None,
    }
}

fn missing(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("no object {path}"))
}

impl FileSystem for Bucket {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        let len = self.objects.lock().get(path).map(Vec::len);
        let exists = len.is_some() || path.parent().is_none() || !self.keys_below(path).is_empty();
        Ok(exists.then(|| describe(path, len)))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        self.existing(dir)?;
        let mut entries = BTreeMap::new();
        for key in self.keys_below(dir) {
            let name = key.as_std().strip_prefix(dir.as_std()).unwrap().iter().next().unwrap();
            entries.insert(name.to_owned(), self.existing(&dir.join(name))?);
        }
        Ok(entries.into_values().collect())
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        let bytes = self.objects.lock().get(path).cloned().ok_or_else(|| missing(path))?;
        Ok(Arc::new(Object(bytes)))
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        Ok(Box::new(Upload {
            bucket: self.clone(),
            key: path.clone(),
            overwrite: options.overwrite,
            bytes: Vec::new(),
        }))
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        let below = self.keys_below(path);
        if !below.is_empty() && !recursive {
            return Err(Error::msg(format!("{path} is not empty")));
        }
        let mut objects = self.objects.lock();
        let before = objects.len();
        objects.retain(|key, _| !key.starts_with(path));
        Ok(objects.len() < before)
    }

    fn creates_atomically(&self) -> bool {
        true
    }
}

struct Object(Vec<u8>);

impl ReadFile for Object {
    fn len(&self) -> u64 {
        self.0.len() as u64
    }

    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send> {
        let end = range.end.min(self.len());
        Box::new(Cursor::new(self.0[range.start.min(end) as usize..end as usize].to_vec()))
    }
}

struct Upload {
    bucket: Bucket,
    key: Path,
    overwrite: bool,
    bytes: Vec<u8>,
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for Upload {
    fn close(self: Box<Self>) -> Result {
        let mut objects = self.bucket.objects.lock();
        if !self.overwrite && objects.contains_key(&self.key) {
            return Err(Error::new(ErrorKind::AlreadyExists, format!("{} exists", self.key)));
        }
        objects.insert(self.key, self.bytes);
        Ok(())
    }
}

/// Holds every file back under its final key, and completes them all when the job is published.
struct UploadCommitter {
    files: Files,
    output: Path,
    marks_success: bool,
    committed: Bucket,
}

impl UploadCommitter {
    fn begin(files: &Files, conf: &Configuration, output: &Path, _owner: &str) -> Result<Arc<dyn Committer>> {
        let marks_success = commit::marks_success(conf)?;
        Ok(Arc::new(Self { files: files.clone(), output: output.clone(), marks_success, committed: Bucket::default() }))
    }
}

impl Committer for UploadCommitter {
    fn begin_attempt(&self, _attempt: &str, _writers: Writers) -> Result<Box<dyn AttemptOutput>> {
        // No other program can reach this process's memory, so every file comes through `files`.
        let held = Bucket::default();
        let files = self.files.with_mount(&self.output, Arc::new(held.clone()));
        Ok(Box::new(UploadAttempt { dir: self.output.clone(), files, held, committed: self.committed.clone() }))
    }

    fn bytes(&self) -> Result<u64> {
        Ok(self.committed.objects.lock().values().map(|bytes| bytes.len() as u64).sum())
    }

    fn finish(&self) -> Result {
        Ok(())
    }

    fn publish(&self) -> Result {
        commit::check_absent(&self.files, &self.output)?;
        let bucket = self.files.of(&self.output)?;
        for (key, bytes) in self.committed.objects.lock().iter() {
            bucket.write(key, bytes, CreateOptions::default())?;
        }
        if self.marks_success {
            bucket.write(&self.output.join(commit::SUCCESS), b"", CreateOptions::default())?;
        }
        Ok(())
    }
}

struct UploadAttempt {
    dir: Path,
    files: Files,
    held: Bucket,
    committed: Bucket,
}

impl AttemptOutput for UploadAttempt {
    fn dir(&self) -> &Path {
        &self.dir
    }

    fn files(&self) -> &Files {
        &self.files
    }

    fn commit(self: Box<Self>) -> Result {
        for (key, bytes) in self.held.objects.lock().iter() {
            self.committed.write(key, bytes, CreateOptions::default())?;
        }
        Ok(())
    }
}
