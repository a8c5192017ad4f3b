//! Writing a file that appears under its name only when it is whole.

use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use howdah_core::{Context, Error, ErrorKind, Result};

use crate::draft::{Draft, DraftTag};
use crate::{CreateOptions, FileStatus, FileSystem, Node, Path, ReadFile, Unsynced, WriteFile};

/// Large enough to make system calls rare, and small enough to stay in the cache.
pub(crate) const COPY_BUFFER: usize = 256 << 10;

/// How much the kernel copies before the copy may be sent on its way to the disk.
const KERNEL_COPY: u64 = 8 << 20;

/// A file that gets its name only from [`commit`](Self::commit). Until then it has a hidden name, which jobs skip,
/// or on an object store none at all.
///
/// If it is dropped instead, what was written is deleted, and whatever had the name is untouched.
pub struct NewFile {
    file: Box<dyn WriteFile>,
    /// `None` if `file` is opened on the target itself: a device, or an upload that shows when it is closed.
    draft: Option<Draft>,
    target: Path,
}

/// A [`NewFile`] that is complete and still hidden, so that many can be synced together before they get their names.
pub struct WholeFile(Hidden);

enum Hidden {
    /// It shows when it is renamed.
    Draft(Draft),
    /// It shows when it is closed.
    Unclosed(Box<dyn WriteFile>),
}

impl NewFile {
    /// Starts `target`, creating any missing parents. A device such as `/dev/stdout` is written, not replaced.
    pub fn create(fs: Arc<dyn FileSystem>, target: &Path, options: CreateOptions) -> Result<Self> {
        let old = fs.status(target)?;
        Self::create_over(fs, target, old.as_ref(), options, None)
    }

    /// As [`create`](Self::create), for a caller who knows that `old` is at `target`.
    pub(crate) fn create_over(
        fs: Arc<dyn FileSystem>,
        target: &Path,
        old: Option<&FileStatus>,
        options: CreateOptions,
        tag: Option<DraftTag>,
    ) -> Result<Self> {
        if old.is_some_and(|old| old.is_dir || !options.overwrite) {
            return Err(Error::new(ErrorKind::AlreadyExists, "File exists").context(target));
        }
        let target = target.clone();
        if old.is_some_and(is_device) {
            return Ok(Self { file: fs.append(&target)?, draft: None, target });
        }
        if fs.creates_atomically() {
            return Ok(Self { file: fs.create(&target, options)?, draft: None, target });
        }
        let (draft, file) = Draft::create(fs, &target, options, tag)?;
        Ok(Self { file, draft: Some(draft), target })
    }

    /// The hidden name that the file has until the commit, if it has one.
    pub fn draft(&self) -> Option<&Path> {
        self.draft.as_ref().map(Draft::path)
    }

    /// Adds the whole of `source`. Between local files the kernel does the copying.
    pub fn copy_from(&mut self, source: Arc<dyn ReadFile>) -> Result {
        if self.is_filled_by_kernel(&*source) {
            return self.copy_by_kernel(&*source, &|_| Ok(()));
        }
        copy_stream(&mut source.stream(0..u64::MAX), self)
    }

    /// Says how long the file will probably be, before its first write.
    pub fn expect_len(&mut self, len: u64) {
        self.file.expect_len(len);
    }

    /// Whether [`copy_by_kernel`](Self::copy_by_kernel) can add `source`.
    pub(crate) fn is_filled_by_kernel(&self, source: &dyn ReadFile) -> bool {
        source.as_file().is_some() && self.file.as_file().is_some()
    }

    /// Adds the whole of `source`, and tells `on_progress` of each piece.
    pub(crate) fn copy_by_kernel(&mut self, source: &dyn ReadFile, on_progress: &dyn Fn(u64) -> Result) -> Result {
        let mut from = source.as_file().expect("the source is local");
        from.rewind()?;
        let mut left = source.len();
        while left > 0 {
            let mut to = self.file.as_file().expect("the target is local");
            let copied = io::copy(&mut from.take(left.min(KERNEL_COPY)), &mut to).context(|| &self.target)?;
            if copied == 0 {
                return Err(Error::msg("the source shrank while it was copied").context(&self.target));
            }
            self.file.has_grown(copied);
            left -= copied;
            on_progress(copied)?;
        }
        Ok(())
    }

    /// Gives the file its name, in one step.
    pub fn commit(self) -> Result {
        self.close()?.commit()
    }

    /// As [`commit`](Self::commit), once the content would survive a power cut. The name does so only after
    /// [`Unsynced::add_name`] and a sync.
    pub fn commit_durably(self) -> Result {
        let Some(draft) = self.draft else { return self.file.close() };
        self.file.close_durably().map_err(|error| draft.explain(&error))?;
        draft.rename()
    }

    /// Finishes the file, and leaves it hidden.
    pub fn close(self) -> Result<WholeFile> {
        let Some(draft) = self.draft else { return Ok(WholeFile(Hidden::Unclosed(self.file))) };
        self.file.close().map_err(|error| draft.explain(&error))?;
        Ok(WholeFile(Hidden::Draft(draft)))
    }
}

/// `/dev/stdout` is a link, which may lead to a regular file.
fn is_device(status: &FileStatus) -> bool {
    status.node == Node::Special || (status.node == Node::Link && status.path.as_std().starts_with("/dev"))
}

impl WholeFile {
    /// Waits until the content of all `files` would survive a power cut.
    pub(crate) fn sync_all<'a>(files: impl IntoIterator<Item = &'a Self>) -> Result {
        let mut unsynced = Unsynced::default();
        for file in files {
            if let Hidden::Draft(draft) = &file.0 {
                unsynced.add_content(draft.path());
            }
        }
        unsynced.sync()
    }

    /// Gives the file its name, in one step.
    pub fn commit(self) -> Result {
        match self.0 {
            Hidden::Draft(draft) => draft.rename(),
            Hidden::Unclosed(file) => file.close(),
        }
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| match &self.draft {
            Some(draft) => draft.explain(&error.into()).into_io(),
            None => error,
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Copies `from` to its end, in pieces much larger than those of [`io::copy`].
pub fn copy_stream(from: &mut dyn Read, to: &mut dyn Write) -> Result {
    io::copy(&mut io::BufReader::with_capacity(COPY_BUFFER, from), to)?;
    Ok(())
}
