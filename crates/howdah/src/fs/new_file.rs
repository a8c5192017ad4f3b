//! Writing a file that appears under its name only when it is whole.

use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use super::{CreateOptions, FileSystem, Node, Path, ReadFile, WriteFile};
use crate::{Context, Error, ErrorKind, Result};

/// Large enough to make system calls rare, and small enough to stay in the cache.
const COPY_BUFFER: usize = 256 << 10;

/// A file written under a hidden name, which jobs skip, and renamed by [`commit`](Self::commit).
///
/// If it is dropped instead, the hidden file is deleted and whatever had the final name is untouched.
pub struct NewFile {
    file: Box<dyn WriteFile>,
    draft: Draft,
    target: Path,
    overwrite: bool,
}

/// The hidden file; `None` once renamed, or if the target is a device.
struct Draft(Arc<dyn FileSystem>, Option<Path>);

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.1.as_ref().map(|path| self.0.delete(path, false)) {
            log::warn!(target: "fs.FileSystem", "An unfinished file is left behind: {error}");
        }
    }
}

impl NewFile {
    /// Starts `target`, creating any missing parents. A device such as `/dev/stdout` is written, not replaced.
    pub fn create(fs: Arc<dyn FileSystem>, target: &Path, options: CreateOptions) -> Result<Self> {
        let is_device = match fs.status(target)? {
            Some(old) if old.is_dir || !options.overwrite => {
                return Err(Error::new(ErrorKind::AlreadyExists, "File exists").context(target));
            }
            Some(old) => old.node == Node::Special || old.node == Node::Link && target.as_std().starts_with("/dev"),
            None => false,
        };
        let (file, draft) = if is_device {
            (fs.append(target)?, None)
        } else {
            let name = format!("._COPYING_{:016x}", getrandom::u64().map_err(Error::msg)?);
            let draft = target.join("..").join(name);
            let created = fs.create(&draft, CreateOptions { overwrite: false, ..options });
            (created.map_err(|error| renamed(&error, &draft, target))?, Some(draft))
        };
        Ok(Self { file, draft: Draft(fs, draft), target: target.clone(), overwrite: options.overwrite })
    }

    /// Where the bytes are until the commit.
    pub fn draft(&self) -> Option<&Path> {
        self.draft.1.as_ref()
    }

    /// Adds the whole of `source`. Between local files the kernel does the copying.
    pub fn copy_from(&mut self, source: Arc<dyn ReadFile>) -> Result {
        let (Some(mut from), Some(mut to)) = (source.as_file(), self.file.as_file()) else {
            return pour(&mut source.stream(0..u64::MAX), self);
        };
        from.rewind()?;
        if io::copy(&mut from.take(source.len()), &mut to).context(|| &self.target)? < source.len() {
            return Err(Error::msg("the source shrank while it was copied").context(&self.target));
        }
        Ok(())
    }

    /// Waits until a local file is on the disk, for callers that go on to delete its source.
    pub fn sync(&self) -> Result {
        self.file
            .as_file()
            .filter(|_| self.draft().is_some())
            .map_or(Ok(()), |file| file.sync_data())
            .context(|| &self.target)
    }

    /// Gives the file its name, in one step.
    pub fn commit(self) -> Result {
        let Self { file, mut draft, target, overwrite } = self;
        file.close()?;
        match &draft.1 {
            Some(path) if overwrite => draft.0.replace(path, &target)?,
            Some(path) => draft.0.rename(path, &target)?,
            None => {}
        }
        draft.1 = None;
        Ok(())
    }
}

/// The user knows only the final name.
fn renamed(error: &Error, draft: &Path, target: &Path) -> Error {
    let renamed = Error::new(error.kind(), error.message().replace(&draft.to_string(), &target.to_string()));
    error.hint().into_iter().fold(renamed, Error::with_hint)
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Copies `from` to its end, in pieces much larger than those of [`io::copy`].
pub fn pour(from: &mut dyn Read, to: &mut dyn Write) -> Result {
    io::copy(&mut io::BufReader::with_capacity(COPY_BUFFER, from), to)?;
    Ok(())
}
