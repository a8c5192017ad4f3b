//! A store that lasts as long as one run of a job, and that only its process can reach.
//!
//! It holds what the steps of a job on one machine pass to each other. Files stay in memory up to a limit, and beyond
//! it go to unlinked files, so nothing is left when the process is killed.

mod content;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use self::content::{Content, NewContent, Space};
use crate::commit::{self, Committer, DirectoryCommitter, Protocol};
use crate::{CreateOptions, FileStatus, FileSystem, Files, Path, ReadFile, Store, WriteFile};

/// As for local files, so that a job has the same splits wherever its data waits.
const BLOCK_SIZE: u64 = 32 << 20;

/// Nothing reads a step's directory unless the step has succeeded, so its attempts write there directly.
const IN_PLACE: Protocol = Protocol { begin, abort_abandoned: |_, _, _| Ok(()), ..commit::BY_RENAME };

pub(crate) const STORE: Store = Store { scheme: "memory", connect, commit: IN_PLACE };

/// The stores that are alive, by their roots.
static VOLUMES: Mutex<BTreeMap<Path, Arc<Volume>>> = Mutex::new(BTreeMap::new());

/// One such store. Dropping this removes all its files.
pub struct MemoryStore {
    root: Path,
    volume: Arc<Volume>,
}

impl MemoryStore {
    /// An empty store that keeps `limit` bytes in memory, and the rest on the disk of `spill_dir`.
    pub fn new(limit: usize, spill_dir: PathBuf) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let root = Path::parse(format!("{}://run-{}/", STORE.scheme, COUNT.fetch_add(1, Relaxed) + 1))?;
        let space = Arc::new(Space::new(limit, spill_dir));
        let volume = Arc::new_cyclic(|this| Volume { this: this.clone(), entries: Mutex::default(), space });
        VOLUMES.lock().insert(root.clone(), volume.clone());
        Ok(Self { root, volume })
    }

    /// The directory that all its paths are under.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// How many bytes it may keep in memory.
    pub fn limit(&self) -> usize {
        self.volume.space.limit
    }

    /// How many bytes it has in memory now.
    pub fn held(&self) -> usize {
        self.volume.space.held()
    }
}

impl Drop for MemoryStore {
    fn drop(&mut self) {
        VOLUMES.lock().remove(&self.root);
        self.volume.entries.lock().clear();
    }
}

fn connect(root: &Path, _: &Configuration) -> Result<Arc<dyn FileSystem>> {
    match VOLUMES.lock().get(root) {
        Some(volume) => Ok(volume.clone()),
        None => Err(Error::usage(format!("{root} holds data only between the steps of a job, while that job runs"))),
    }
}

fn begin(files: &Files, conf: &Configuration, output: &Path, _owner: &str) -> Result<Arc<dyn Committer>> {
    files.of(output)?.mkdirs(output, None)?;
    Ok(Arc::new(DirectoryCommitter::new(files, conf, output)?))
}

#[derive(Clone)]
enum Entry {
    Directory,
    File(Arc<Content>),
}

struct Volume {
    this: Weak<Self>,
    /// These keys sort name by name, so all that is below a directory follows it at once.
    entries: Mutex<BTreeMap<PathBuf, Entry>>,
    space: Arc<Space>,
}

impl Volume {
    /// Adds an entry, and the directories above it.
    fn insert(&self, path: &Path, entry: Entry) {
        let mut entries = self.entries.lock();
        for dir in path.as_std().ancestors().skip(1) {
            entries.entry(dir.to_owned()).or_insert(Entry::Directory);
        }
        entries.insert(path.as_std().to_owned(), entry);
    }

    /// All that is below `dir`, at any depth.
    fn below(&self, dir: &Path) -> Vec<(PathBuf, Entry)> {
        let entries = self.entries.lock();
        let tree = entries.range(dir.as_std().to_owned()..).take_while(|(path, _)| path.starts_with(dir.as_std()));
        tree.skip(1).map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }
}

fn describe(path: Path, entry: &Entry) -> FileStatus {
    match entry {
        Entry::Directory => FileStatus { is_dir: true, ..FileStatus::of_object(path, 0, None) },
        Entry::File(content) => {
            FileStatus { block_size: BLOCK_SIZE, ..FileStatus::of_object(path, content.len(), None) }
        }
    }
}

impl FileSystem for Volume {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        Ok(self.entries.lock().get(path.as_std()).map(|entry| describe(path.clone(), entry)))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        self.existing(dir)?;
        let mut children = Vec::new();
        for (path, entry) in self.below(dir) {
            if path.parent() == Some(dir.as_std()) {
                children.push(describe(dir.with_path(path), &entry));
            }
        }
        Ok(children)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        match self.entries.lock().get(path.as_std()) {
            Some(Entry::File(content)) => Ok(content.clone()),
            _ => Err(Error::new(ErrorKind::NotFound, format!("File {path} does not exist"))),
        }
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        if !options.overwrite && self.status(path)?.is_some() {
            return Err(Error::new(ErrorKind::AlreadyExists, "File exists").context(path));
        }
        let volume = self.this.upgrade().expect("the caller holds the volume");
        let target = path.clone();
        let on_close = move |content| volume.insert(&target, Entry::File(Arc::new(content)));
        Ok(Box::new(NewContent::new(self.space.clone(), path, on_close)))
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        let below = self.below(path);
        if !recursive && !below.is_empty() {
            return Err(Error::msg("Directory is not empty").context(path));
        }
        let mut entries = self.entries.lock();
        for (path, _) in &below {
            entries.remove(path);
        }
        Ok(entries.remove(path.as_std()).is_some())
    }

    fn mkdirs(&self, dir: &Path, _mode: Option<u32>) -> Result {
        self.insert(dir, Entry::Directory);
        Ok(())
    }

    fn creates_atomically(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;

    #[test]
    fn files_beyond_the_limit_read_the_same_and_memory_comes_back() {
        let spills = tempfile::tempdir().unwrap();
        let store = MemoryStore::new(1000, spills.path().to_owned()).unwrap();
        let fs = Files::new(&Configuration::empty()).unwrap().of(store.root()).unwrap();
        let bytes: Vec<u8> = (0..3000_u32).map(|number| (number % 251) as u8).collect();
        let paths = ["a/1", "a/2", "a-b/1"].map(|name| store.root().join(name));
        let mut files = paths.each_ref().map(|path| fs.create(path, CreateOptions::default()).unwrap());
        for piece in bytes.chunks(170) {
            for file in &mut files {
                file.write_all(piece).unwrap();
            }
        }
        for file in files {
            file.close().unwrap();
        }

        assert!((1..=1000).contains(&store.held()));
        assert_eq!(std::fs::read_dir(&spills).unwrap().count(), 0);
        for path in &paths {
            for (start, end) in [(0, 3000), (169, 171), (170, 2999), (2000, 9000), (3000, 3001)] {
                let mut read = Vec::new();
                fs.open(path).unwrap().stream(start as u64..end as u64).read_to_end(&mut read).unwrap();
                assert_eq!(read, bytes[start..end.min(3000)]);
            }
        }
        let listed: Vec<_> = fs.list(&store.root().join("a")).unwrap().into_iter().map(|file| file.path).collect();
        assert_eq!(listed, paths[..2]);

        assert!(fs.delete(&store.root().join("a"), true).unwrap());
        assert!(fs.delete(&paths[2], false).unwrap());
        assert_eq!(store.held(), 0);
    }
}
