//! One archive, as it was when its index was read.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use howdah_core::{Error, ErrorKind, Result};

use super::index::{Entry, Extent, Index};
use super::lines::quoted;
use super::{INDEX, MASTER_INDEX, master};
use crate::{FileStatus, FileSystem, Node, Path};

pub(super) struct Archive {
    /// The archive's directory on its store.
    dir: FileStatus,
    /// The files in that directory, by name. An index can lead to no others.
    files: HashMap<OsString, FileStatus>,
    index: Index,
}

impl Archive {
    /// Reads the index of the archive `dir` on `store`. It is `None` if there is no such directory, or no index in it.
    pub(super) fn read(store: &dyn FileSystem, dir: &Path) -> Result<Option<Self>> {
        let Some(dir) = store.status(dir)?.filter(|found| found.is_dir) else { return Ok(None) };
        let mut files = HashMap::new();
        for file in store.list_located(&dir.path)? {
            if !file.is_dir {
                files.insert(file.path.name().to_owned(), file);
            }
        }
        let named = |name: &str| files.get(&OsString::from(name));
        let (Some(master), Some(index)) = (named(MASTER_INDEX), named(INDEX)) else { return Ok(None) };
        let index = read_index(store, master, index).map_err(|error| match error.kind() {
            ErrorKind::BadData => damaged(&dir.path, error),
            _ => error,
        })?;
        Ok(Some(Self { dir, files, index }))
    }

    /// The entry of a `har:` path in this archive.
    pub(super) fn find(&self, path: &Path) -> Option<&Entry> {
        self.index.find(self.inner(path))
    }

    /// The entries of a `har:` directory in this archive, sorted by name.
    pub(super) fn children(&self, dir: &Path) -> &[Entry] {
        self.index.children(self.inner(dir))
    }

    fn inner<'a>(&self, path: &'a Path) -> &'a [u8] {
        &path.as_std().as_os_str().as_bytes()[self.dir.path.as_std().as_os_str().len()..]
    }

    /// The part that holds the file `path`. It fails unless all of the file is there, which leaves the other files of a
    /// damaged archive readable.
    pub(super) fn part_of(&self, path: &Path, extent: &Extent) -> Result<&FileStatus> {
        let Extent { part, start, len } = extent;
        let problem = match self.files.get(&**part) {
            Some(part) if start.checked_add(*len).is_some_and(|end| end <= part.len) => return Ok(part),
            Some(short) => format!("{len} bytes at offset {start} of {}, which has only {}", part.display(), short.len),
            None => format!("in {}, which is missing", quoted(part.as_bytes())),
        };
        let file = String::from_utf8_lossy(self.inner(path));
        Err(damaged(&self.dir.path, Error::bad_data(format!("{file} is {problem}"))))
    }

    /// As in Hadoop, a file has the attributes of its part, and a directory has those of the archive.
    pub(super) fn describe(&self, path: Path, entry: &Entry) -> Result<FileStatus> {
        let holder = match &entry.extent {
            Some(extent) => self.part_of(&path, extent)?,
            None => &self.dir,
        };
        Ok(FileStatus {
            path,
            len: entry.extent.as_ref().map_or(0, |extent| extent.len),
            is_dir: holder.is_dir,
            block_size: holder.block_size,
            replication: holder.replication,
            modified: entry.modified.unwrap_or(holder.modified),
            accessed: holder.accessed,
            mode: holder.mode,
            owner: holder.owner.clone(),
            group: holder.group.clone(),
            node: Node::Plain,
            version: entry.extent.as_ref().and_then(|extent| version_of(holder, extent)),
            block_hosts: None,
        })
    }
}

/// A file in a bucket's archive has a version as its part has, so that jobs fetch it ahead as they do an object.
pub(super) fn version_of(part: &FileStatus, extent: &Extent) -> Option<String> {
    part.version.as_ref().map(|tag| format!("{tag}@{}", extent.start))
}

fn read_index(store: &dyn FileSystem, master: &FileStatus, index: &FileStatus) -> Result<Index> {
    let version = master::read_version(store.open_known(master)?.stream(0..u64::MAX), index.len)?;
    Index::read(store.open_known(index)?.stream(0..u64::MAX), version)
}

fn damaged(dir: &Path, cause: Error) -> Error {
    cause.context(format!("the archive {dir} is damaged"))
}

/// The error for an archive that has been replaced while it was in use.
pub(super) fn changed(path: &Path) -> Error {
    Error::msg(format!("{path} changed while its archive was being read")).with_hint("run the command again")
}
