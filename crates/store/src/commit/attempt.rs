//! The two ways in which an attempt's files get into a directory, on a store that can rename.

use std::collections::BTreeSet;
use std::sync::Arc;

use howdah_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use super::{ATTEMPTS, AttemptOutput};
use crate::{CreateOptions, FileStatus, FileSystem, Files, Node, Path, ReadFile, WriteFile};

/// The directory in which the files of committed attempts gather.
pub(super) struct Destination {
    pub files: Files,
    pub fs: Arc<dyn FileSystem>,
    pub dir: Path,
    /// Why the directory may hold files of an attempt that has failed. It must then never be published.
    damage: Mutex<Option<Error>>,
    /// The subdirectories from which an aborted attempt's files were removed.
    emptied: Mutex<BTreeSet<Path>>,
}

impl Destination {
    pub fn new(files: &Files, dir: &Path) -> Result<Self> {
        Ok(Self {
            files: files.clone(),
            fs: files.of(dir)?,
            dir: dir.clone(),
            damage: Mutex::default(),
            emptied: Mutex::default(),
        })
    }

    pub fn check_undamaged(&self) -> Result {
        match &*self.damage.lock() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    fn mark_damaged(&self, error: &Error) {
        self.damage.lock().get_or_insert_with(|| error.clone());
    }

    /// Removes the directories that only aborted attempts have used. That is not safe while attempts run, since one
    /// may be about to create a file there.
    pub fn remove_emptied_directories(&self) {
        // In reverse order, each directory comes before its parent.
        for dir in self.emptied.lock().iter().rev() {
            // This fails, as it should, if a committed attempt has a file there.
            let _ = self.fs.delete(dir, false);
        }
    }
}

/// The error for a file of the output that more than one task has written.
pub fn written_twice(path: &Path) -> Error {
    Error::user_code(format!("two tasks wrote an output file called {}", path.name().display()))
        .with_hint("put $mapreduce_task_id in the name of each file that a task writes")
}

/// An attempt that writes straight into the destination, which costs no directory and no rename. It notes each file
/// that it creates, so that an abort can remove them.
pub(super) struct DirectAttempt {
    files: Files,
    recorder: Arc<Recorder>,
}

/// The destination's file system, as one [`DirectAttempt`] sees it.
struct Recorder {
    destination: Arc<Destination>,
    created: Mutex<BTreeSet<Path>>,
}

impl DirectAttempt {
    pub fn begin(destination: Arc<Destination>) -> Self {
        let recorder = Arc::new(Recorder { destination: destination.clone(), created: Mutex::default() });
        Self { files: destination.files.with_mount(&destination.dir, recorder.clone()), recorder }
    }
}

impl AttemptOutput for DirectAttempt {
    fn dir(&self) -> &Path {
        &self.recorder.destination.dir
    }

    fn files(&self) -> &Files {
        &self.files
    }

    fn commit(self: Box<Self>) -> Result {
        self.recorder.created.lock().clear();
        Ok(())
    }
}

impl Drop for DirectAttempt {
    fn drop(&mut self) {
        let created = self.recorder.created.lock().clone();
        for path in &created {
            if let Err(error) = self.recorder.delete(path, false) {
                self.recorder.destination.mark_damaged(&error);
            }
        }
    }
}

impl FileSystem for Recorder {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        self.destination.fs.status(path)
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        self.destination.fs.list(dir)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        self.destination.fs.open(path)
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        // An attempt may replace its own file, but never one that another task has committed.
        let is_own = self.created.lock().contains(path);
        let options = CreateOptions { overwrite: options.overwrite && is_own, ..options };
        match self.destination.fs.create(path, options) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && !is_own => Err(written_twice(path)),
            Err(error) => Err(error),
            Ok(file) => {
                self.created.lock().insert(path.clone());
                Ok(file)
            }
        }
    }

    fn append(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        self.destination.fs.append(path)
    }

    fn mkdirs(&self, dir: &Path, mode: Option<u32>) -> Result {
        self.destination.fs.mkdirs(dir, mode)
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        let Destination { fs, dir, emptied, .. } = &*self.destination;
        let existed = fs.delete(path, recursive)?;
        self.created.lock().remove(path);
        emptied.lock().extend(path.ancestors().take_while(|ancestor| ancestor != dir && ancestor.starts_with(dir)));
        Ok(existed)
    }
}

/// An attempt with a directory of its own, whose contents a commit moves into the destination.
pub(super) struct StagedAttempt {
    destination: Arc<Destination>,
    dir: Path,
    /// False once the directory is known not to exist.
    needs_removal: bool,
}

impl StagedAttempt {
    pub fn begin(destination: Arc<Destination>, attempt: &str) -> Result<Self> {
        let dir = destination.dir.join(ATTEMPTS).join(attempt);
        // A shell redirects only into a directory that exists. On other stores, writers make it themselves.
        if dir.is_local() {
            destination.fs.mkdirs(&dir, None)?;
        }
        Ok(Self { destination, dir, needs_removal: true })
    }
}

impl AttemptOutput for StagedAttempt {
    fn dir(&self) -> &Path {
        &self.dir
    }

    fn files(&self) -> &Files {
        &self.destination.files
    }

    fn commit(mut self: Box<Self>) -> Result {
        let fs = &*self.destination.fs;
        if fs.status(&self.dir)?.is_none() {
            self.needs_removal = false;
            return Ok(());
        }
        let merged = merge_into(fs, &self.dir, &self.destination.dir);
        if let Err(error) = &merged {
            // Some files may have moved, and other attempts may have added to the directories among them.
            self.destination.mark_damaged(error);
        }
        merged
    }
}

impl Drop for StagedAttempt {
    fn drop(&mut self) {
        if self.needs_removal {
            // If this fails, the committer tries again when it finishes, and reports the error then.
            let _ = self.destination.fs.delete(&self.dir, true);
        }
    }
}

/// Moves the entries of `from` into `to`, and merges the directories that both have.
fn merge_into(fs: &dyn FileSystem, from: &Path, to: &Path) -> Result {
    for entry in fs.list(from)? {
        let target = to.join(entry.path.name());
        match fs.rename(&entry.path, &target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if !is_real_dir(&entry) || !is_real_dir(&fs.existing(&target)?) {
                    return Err(written_twice(&target));
                }
                merge_into(fs, &entry.path, &target)?;
            }
            other => other?,
        }
    }
    Ok(())
}

/// Merging through a link that a task has left would move files into or out of the directory that it leads to.
fn is_real_dir(status: &FileStatus) -> bool {
    status.is_dir && status.node != Node::Link
}
