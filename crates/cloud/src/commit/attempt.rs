//! The files of attempts, as uploads to their final keys that are held back.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use howdah_core::os::{self, Lease, Pool};
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::commit::{self, AttemptOutput, Writers};
use howdah_store::{CreateOptions, FileStatus, FileSystem, Files, Path, ReadFile, WriteFile, copy_stream};
use parking_lot::Mutex;

use super::output::Output;
use super::swap;
use crate::key;
use crate::multipart::Unfinished;
use crate::upload::Upload;

/// Closed files by their keys. Their last parts may still be on the way, so that no task waits for the server.
type Uploads = Arc<Mutex<BTreeMap<String, Upload>>>;

/// The files of all attempts that this process has committed.
#[derive(Clone)]
pub struct Gathering {
    pub files: Files,
    pub output: Output,
    owner: String,
    committed: Uploads,
}

impl Gathering {
    pub fn new(files: &Files, output: Output, owner: &str) -> Self {
        Self { files: files.clone(), output, owner: owner.to_owned(), committed: Uploads::default() }
    }

    /// Other programs cannot hold back an upload. They get a local directory, whose files are uploaded at the commit.
    pub fn begin_attempt(&self, writers: Writers) -> Result<Box<dyn AttemptOutput>> {
        let local_dir = match writers {
            Writers::Howdah => None,
            Writers::Programs => Some(Pool::inside(&os::disk_temp_dir()).lease()?),
        };
        let mut dir = self.output.path.clone();
        if let Some(lease) = &local_dir {
            dir = Path::local(&lease.path().join("output"));
            self.files.of(&dir)?.mkdirs(&dir, None)?;
        }
        let held = Arc::new(Held { gathering: self.clone(), dir: dir.clone(), closed: Uploads::default() });
        Ok(Box::new(Attempt { files: self.files.with_mount(&dir, held.clone()), held, local_dir }))
    }

    pub fn bytes(&self) -> u64 {
        self.committed.lock().values().map(Upload::len).sum()
    }

    /// Waits until all bytes have arrived.
    pub async fn finish(&self) -> Result<Vec<Unfinished>> {
        let mut uploads = std::mem::take(&mut *self.committed.lock());
        self.output.check_distinct(uploads.keys().map(String::as_str))?;
        let mut finished = Vec::new();
        for upload in uploads.values_mut() {
            finished.push(upload.finish().await?);
        }
        *self.committed.lock() = uploads;
        Ok(finished)
    }

    /// Notes that the uploads have been completed, or that another process will see to them.
    pub fn keep(&self) {
        for upload in self.committed.lock().values_mut() {
            upload.keep();
        }
    }

    /// Aborts the uploads that have not been [kept](Self::keep).
    pub async fn discard(&self) {
        self.committed.lock().clear();
        self.output.bucket.wait_for_aborts().await;
    }
}

struct Attempt {
    files: Files,
    held: Arc<Held>,
    local_dir: Option<Lease>,
}

impl Attempt {
    fn upload_local_files(&self) -> Result {
        let local = self.held.gathering.files.of(&self.held.dir)?;
        let mut pending: Vec<_> = local.status(&self.held.dir)?.into_iter().collect();
        while let Some(entry) = pending.pop() {
            if entry.is_dir {
                entry.refuse_loop()?;
                pending.extend(local.list(&entry.path)?);
                continue;
            }
            let mut file = self.held.create(&entry.path, CreateOptions::default())?;
            copy_stream(&mut local.open(&entry.path)?.stream(0..u64::MAX), &mut file)?;
            file.close()?;
        }
        Ok(())
    }
}

impl AttemptOutput for Attempt {
    fn dir(&self) -> &Path {
        &self.held.dir
    }

    fn files(&self) -> &Files {
        &self.files
    }

    fn commit(self: Box<Self>) -> Result {
        if self.local_dir.is_some() {
            self.upload_local_files()?;
        }
        let closed = std::mem::take(&mut *self.held.closed.lock());
        let Gathering { committed, output, .. } = &self.held.gathering;
        let mut committed = committed.lock();
        if let Some(key) = closed.keys().find(|key| committed.contains_key(*key)) {
            return Err(commit::written_twice(&output.bucket.path(key)));
        }
        committed.extend(closed);
        Ok(())
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.held.closed.lock().clear();
    }
}

/// An attempt's directory as a file system, in which files can be created and deleted, but not read.
struct Held {
    gathering: Gathering,
    dir: Path,
    closed: Uploads,
}

impl Held {
    /// The final key of the file that the attempt calls `path`.
    fn key_of(&self, path: &Path) -> Result<String> {
        let output = &self.gathering.output;
        let key = key::of(&output.path.join(path.as_std().strip_prefix(self.dir.as_std())?))?;
        Ok(match &output.run {
            Some(owner) => swap::signed(&key, owner),
            None => key,
        })
    }
}

impl FileSystem for Held {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        let len = self.closed.lock().get(&self.key_of(path)?).map(Upload::len);
        Ok(len.map(|len| FileStatus::of_object(path.clone(), len, None)))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        Err(unreadable(dir))
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        Err(unreadable(path))
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        let key = self.key_of(path)?;
        if !options.overwrite && self.closed.lock().contains_key(&key) {
            return Err(Error::new(ErrorKind::AlreadyExists, "File exists").context(path));
        }
        let Gathering { output, owner, .. } = &self.gathering;
        let upload = Upload::new(output.bucket.clone(), key.clone(), owner.clone());
        Ok(Box::new(HeldFile { key, upload, closed: self.closed.clone() }))
    }

    fn delete(&self, path: &Path, _recursive: bool) -> Result<bool> {
        Ok(self.closed.lock().remove(&self.key_of(path)?).is_some())
    }
}

fn unreadable(path: &Path) -> Error {
    Error::msg(format!("{path}: output in a bucket cannot be read before its job has succeeded"))
}

struct HeldFile {
    key: String,
    upload: Upload,
    closed: Uploads,
}

impl Write for HeldFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Even one byte needs an upload, which can be started while the task goes on.
        if self.upload.len() == 0 && !bytes.is_empty() {
            drop(self.upload.start());
        }
        self.upload.write(bytes).map_err(Error::into_io)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for HeldFile {
    fn close(mut self: Box<Self>) -> Result {
        self.upload.send_part();
        self.closed.lock().insert(self.key, self.upload);
        Ok(())
    }
}
