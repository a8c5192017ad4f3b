//! The interface of every store of files.

use std::any::Any;
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Error, ErrorKind, Result};

use super::{Capacity, FileStatus, Node, Path, Summary};

/// How to create a file. `None` leaves the choice to the file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct CreateOptions {
    /// Whether an existing file is replaced, rather than an error.
    pub overwrite: bool,
    /// The permission bits.
    pub mode: Option<u32>,
    /// How many copies to keep.
    pub replication: Option<u32>,
    /// The block size in bytes.
    pub block_size: Option<u64>,
}

/// The answer of [`FileSystem::list_flat`].
pub type FlatListing = Box<dyn Iterator<Item = Result<FileStatus>> + Send>;

/// A store of files. Paths are qualified ([`Files::qualify`](super::Files::qualify)), and errors name them.
///
/// A store must have the first five methods, which an object store can offer too: there, a directory is any prefix
/// that has a file below it. Each other method either works from those five, or refuses with an error that names
/// the path and the operation.
pub trait FileSystem: Any + Send + Sync {
    /// Describes `path`; `None` if it does not exist.
    fn status(&self, path: &Path) -> Result<Option<FileStatus>>;

    /// The entries of a directory, sorted by name.
    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>>;

    /// Opens a file for reading ranges of it, with its checksums verified.
    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>>;

    /// Creates a file, and any missing parents.
    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>>;

    /// Deletes a file or a directory, which must be empty unless `recursive`. Returns whether it existed.
    fn delete(&self, path: &Path, recursive: bool) -> Result<bool>;

    // What a store may lack. These refuse unless it has them.

    /// Opens an existing file for writing at its end.
    fn append(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        Err(unsupported(path, "appending"))
    }

    /// Renames a file or a directory. It fails with [`ErrorKind::AlreadyExists`] rather than replace anything.
    fn rename(&self, from: &Path, _to: &Path) -> Result {
        Err(unsupported(from, "renaming"))
    }

    /// Renames a file, replacing in one step the file at `to` if there is one.
    fn replace(&self, from: &Path, _to: &Path) -> Result {
        Err(unsupported(from, "renaming"))
    }

    /// Cuts a file to `len` bytes. Returns false if the file system is still finishing the last block.
    fn truncate(&self, path: &Path, _len: u64) -> Result<bool> {
        Err(unsupported(path, "truncating"))
    }

    /// Moves the blocks of `sources` to the end of `target`.
    fn concat(&self, target: &Path, _sources: &[Path]) -> Result {
        Err(unsupported(target, "concat"))
    }

    /// Sets the permission bits.
    fn set_permission(&self, path: &Path, _mode: u32) -> Result {
        Err(unsupported(path, "setting permissions"))
    }

    /// Sets the owner, the group or both.
    fn set_owner(&self, path: &Path, _owner: Option<&str>, _group: Option<&str>) -> Result {
        Err(unsupported(path, "setting owners"))
    }

    /// Sets either time or both, in milliseconds since the epoch.
    fn set_times(&self, path: &Path, _modified: Option<i64>, _accessed: Option<i64>) -> Result {
        Err(unsupported(path, "setting times"))
    }

    /// The size of the file system that holds `path`.
    fn capacity(&self, path: &Path) -> Result<Capacity> {
        Err(unsupported(path, "reporting the capacity"))
    }

    /// The name of the checksum algorithm and the file's checksum, if the file system keeps one for whole files.
    fn checksum(&self, path: &Path) -> Result<Option<(String, Vec<u8>)>> {
        Err(unsupported(path, "a file checksum"))
    }

    /// A name for the file or directory that is now at `path`. One that is made there later has another.
    fn identity(&self, path: &Path) -> Result<String> {
        Err(unsupported(path, "telling a file from an earlier one of the same name"))
    }

    // What has an answer on every store. A store that knows a better one gives that.

    /// Whether a file from [`create`](Self::create) shows only once it is closed, and never if it is dropped, as on
    /// an object store. Such a file needs no temporary name.
    fn creates_atomically(&self) -> bool {
        false
    }

    /// Creates a directory and any missing parents. An existing directory is fine. A store without directories has
    /// nothing to do, unless a file is in the way.
    fn mkdirs(&self, dir: &Path, _mode: Option<u32>) -> Result {
        match self.status(dir)? {
            Some(found) if !found.is_dir => Err(Error::new(ErrorKind::AlreadyExists, "File exists").context(dir)),
            _ => Ok(()),
        }
    }

    /// Gives each of two directories the other's name, in one step. Returns false, having done nothing, if the store
    /// cannot.
    fn exchange(&self, _one: &Path, _other: &Path) -> Result<bool> {
        Ok(false)
    }

    /// Has the files that are later made below `dir` stored as whole copies, even where erasure coding is the rule.
    fn keep_replicated(&self, _dir: &Path) -> Result {
        Ok(())
    }

    /// Renames a file or a directory into the trash, if the user may delete all of it.
    fn move_to_trash(&self, from: &Path, to: &Path) -> Result {
        self.rename(from, to)
    }

    /// Sets how many copies of a file are kept. As in Hadoop, a store that has no such setting accepts any number.
    fn set_replication(&self, path: &Path, _replication: u32) -> Result {
        self.existing(path)?;
        Ok(())
    }

    /// The hosts that hold each block of a file, in the order of the blocks. The last entry covers the rest of the
    /// file. Hadoop says `localhost` for a store that is equally near to all hosts.
    fn block_hosts(&self, _file: &FileStatus) -> Result<Vec<Vec<String>>> {
        Ok(vec![vec!["localhost".into()]])
    }

    /// Like [`list`](Self::list), for a caller that will ask where the files' blocks are. A store that can tell that
    /// in the same request fills in [`FileStatus::block_hosts`].
    fn list_located(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        self.list(dir)
    }

    /// The user's home directory, where relative paths start and the trash is. Hadoop's default, `/user/NAME`, is
    /// given without a scheme.
    fn home(&self) -> Path {
        let user = uzers::get_effective_username().unwrap_or_default();
        Path::root().join("user").join(user)
    }

    /// The totals of the tree at `path`.
    fn summary(&self, path: &Path) -> Result<Summary> {
        let mut summary = Summary::default();
        let mut pending = vec![self.existing(path)?];
        while let Some(status) = pending.pop() {
            if status.is_dir {
                status.refuse_loop()?;
                summary.directories += 1;
                pending.extend(self.list(&status.path)?);
            } else if status.node != Node::BrokenLink {
                summary.files += 1;
                summary.len += status.len;
            }
        }
        summary.space = summary.len;
        Ok(summary)
    }

    /// Whether the user may use `path` in all the ways of `access`: 4 to read, 2 to write, 1 to enter. A store
    /// without permission bits decides only when it is asked to do the thing, so anything that exists is allowed.
    fn permits(&self, path: &Path, _access: u32) -> Result<bool> {
        Ok(self.status(path)?.is_some())
    }

    /// Like [`open`](Self::open), but a file system may skip its checksums.
    fn open_unverified(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        self.open(path)
    }

    /// Waits until the names in a directory would survive a power cut. A server has logged each already.
    fn sync_directory(&self, _dir: &Path) -> Result {
        Ok(())
    }

    /// For how many minutes the server wants deleted files kept in the trash; 0 leaves it to the client's setting.
    fn trash_interval(&self) -> Result<u64> {
        Ok(0)
    }

    /// The user's trash for `path`, if that cannot be renamed into the home directory, as from an encryption zone.
    fn own_trash(&self, _path: &Path) -> Result<Option<Path>> {
        Ok(None)
    }

    /// The places that [`own_trash`](Self::own_trash) may give, as far as the user may know them.
    fn other_trashes(&self) -> Result<Vec<Path>> {
        Ok(Vec::new())
    }

    /// Tells a store that keeps data in memory on its way to and from a server of the job's `budget`, and where to put
    /// what does not fit. Returns how many bytes of the budget the buffers of all such stores take together.
    fn limit_buffers(&self, _budget: usize, _spill_dir: &std::path::Path) -> usize {
        0
    }

    // What makes copying quick. The defaults give the same results with more requests.

    /// Like [`open`](Self::open), for a file that was just listed or looked up. A store may spare a request by that.
    fn open_known(&self, file: &FileStatus) -> Result<Arc<dyn ReadFile>> {
        self.open(&file.path)
    }

    /// Every file and directory marker below `dir`, fetched as they are taken, in the order of the bytes of their
    /// keys. A key that is no path gives an error, and the listing goes on. Any other error is the last entry.
    ///
    /// It is `None` if the store has no such listing, or not in that order. The caller then lists each directory.
    fn list_flat(&self, _dir: &Path) -> Option<FlatListing> {
        None
    }

    /// Has the server copy `file`, which may be on any store, to `to`. The copy shows only when it is whole. Returns
    /// false, having done nothing, if the server cannot reach `file`.
    fn copy_on_server(&self, _file: &FileStatus, _to: &Path, _overwrite: bool) -> Result<bool> {
        Ok(false)
    }

    /// Deletes many files. Those that are gone already are no error.
    fn delete_files(&self, files: &[Path]) -> Result {
        for file in files {
            self.delete(file, false)?;
        }
        Ok(())
    }

    /// Discards the parts of every unfinished upload to `file`, such as a killed process leaves.
    fn abort_uploads(&self, _file: &Path) -> Result {
        Ok(())
    }

    /// How many small files are best read or written at once.
    fn parallel_files(&self) -> usize {
        4
    }

    /// By how many milliseconds, give or take a second, the clock that dates this store's files is ahead of this
    /// machine's. It is `None` if no answer of a server has told that.
    fn clock_lead(&self) -> Option<i64> {
        None
    }

    // Shorthands, which no store needs to change.

    /// Describes `path`, which must exist.
    fn existing(&self, path: &Path) -> Result<FileStatus> {
        self.status(path)?.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("File {path} does not exist")))
    }

    /// The whole of a file that is known to be small.
    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.stream(0..u64::MAX).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Creates a file that holds `bytes`.
    fn write(&self, path: &Path, bytes: &[u8], options: CreateOptions) -> Result {
        let mut file = self.create(path, options)?;
        file.write_all(bytes)?;
        file.close()
    }
}

fn unsupported(path: &Path, what: &str) -> Error {
    Error::msg(format!("{path}: howdah does not support {what} on this file system"))
}

/// An open file. Any number of threads may read it at once.
pub trait ReadFile: Send + Sync {
    /// The length when it was opened.
    fn len(&self) -> u64;

    /// Whether the length is 0.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Reads `range`, cut at [`len`](Self::len), without a buffer. It fails if the file has shrunk.
    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send>;

    /// Like [`stream`](Self::stream), for a range that will be read later: its start is fetched meanwhile. It is `None`
    /// if the store gains nothing by that, or has no memory to spare now.
    fn stream_early(self: Arc<Self>, _range: Range<u64>) -> Option<Box<dyn Read + Send>> {
        None
    }

    /// The local file, if the kernel may copy it directly.
    fn as_file(&self) -> Option<&File> {
        None
    }
}

/// A file being written, without a buffer. It is complete only once closed.
pub trait WriteFile: Write + Send {
    /// Finishes the file. A store on a server also makes it durable, unless `howdah.output.sync` is false.
    fn close(self: Box<Self>) -> Result;

    /// Finishes the file and, if it is local, waits until its content would survive a power cut.
    fn close_durably(self: Box<Self>) -> Result {
        self.close()
    }

    /// The local file, if the kernel may fill it directly.
    fn as_file(&self) -> Option<&File> {
        None
    }

    /// Tells the writer, before the first write, how long the file will probably be, so that it can size its parts.
    fn expect_len(&mut self, _len: u64) {}

    /// Tells the writer that `count` bytes were added through [`as_file`](Self::as_file).
    fn has_grown(&mut self, _count: u64) {}
}
