//! The file system of this machine.

mod file;
mod owners;

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result, os};
use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};

use self::file::{Sink, Source};
use self::owners::Owners;
use super::{Capacity, CreateOptions, FileStatus, FileSystem, Node, Path, ReadFile, WriteFile, crc};

pub(super) struct LocalFileSystem {
    block_size: u64,
    writes_checksums: bool,
    syncs: bool,
    owners: Owners,
}

impl LocalFileSystem {
    pub(super) fn connect(_root: &Path, conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
        Ok(Arc::new(Self::new(conf)?))
    }

    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        let block_size = conf.get_size("fs.local.block.size", 32 << 20)?;
        if block_size == 0 {
            return Err(Error::usage("fs.local.block.size must be at least 1"));
        }
        let writes_checksums = conf.get_bool("howdah.local.crc", false)?;
        Ok(Self { block_size, writes_checksums, syncs: super::wants_sync(conf)?, owners: Owners::default() })
    }

    /// Describes `path`, given the outcome of `lstat` on it.
    fn describe(&self, path: Path, own: io::Result<Metadata>) -> Result<Option<FileStatus>> {
        let own = match own {
            Err(error) if is_missing(&error) => return Ok(None),
            own => own.context(|| &path)?,
        };
        let mut metadata = own;
        let mut node = Node::Plain;
        if metadata.is_symlink() {
            match fs::metadata(path.as_std()) {
                Ok(target) => {
                    metadata = target;
                    node = Node::Link;
                }
                Err(_) => node = Node::BrokenLink,
            }
        }
        if node != Node::BrokenLink && !metadata.is_file() && !metadata.is_dir() {
            node = Node::Special;
        }
        let (owner, group) = self.owners.names(metadata.uid(), metadata.gid());
        let millis = |seconds: i64, nanos: i64| seconds.saturating_mul(1000).saturating_add(nanos / 1_000_000);
        Ok(Some(FileStatus {
            path,
            len: if node == Node::BrokenLink { 0 } else { metadata.len() },
            is_dir: metadata.is_dir(),
            block_size: self.block_size,
            replication: 1,
            modified: millis(metadata.mtime(), metadata.mtime_nsec()),
            accessed: millis(metadata.atime(), metadata.atime_nsec()),
            mode: metadata.mode() & 0o1777,
            owner,
            group,
            node,
            version: None,
            block_hosts: None,
        }))
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Takes the checksums of a renamed file along, and drops those that its new name had.
fn move_checksums(from: &Path, to: &Path) -> Result {
    if fs::rename(crc::beside(from), crc::beside(to)).is_err() {
        crc::discard(from)?;
        crc::discard(to)?;
    }
    Ok(())
}

/// Removes a directory that lists as empty. Checksum files that have lost their files do not keep it alive.
fn remove_empty_dir(dir: &std::path::Path) -> io::Result<()> {
    for entry in fs::read_dir(dir)?.flatten() {
        if crc::is_checksum_file(&entry.path()) {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir(dir)
}

impl FileSystem for LocalFileSystem {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        self.describe(path.clone(), fs::symlink_metadata(path.as_std()))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(dir.as_std()).context(|| dir)? {
            let entry = entry.context(|| dir)?;
            let name = entry.file_name();
            if !crc::is_checksum_name(&name) || entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                entries.extend(self.describe(dir.join(name), entry.metadata())?);
            }
        }
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        Source::open(path, true)
    }

    fn open_unverified(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        Source::open(path, false)
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        let mut open = File::options();
        open.write(true).create(true).truncate(true).mode(options.mode.unwrap_or(0o666));
        let create = || open.clone().create_new(!options.overwrite).open(path.as_std());
        let mut created = create();
        // The parents nearly always exist, so they are made only when that has failed.
        if created.as_ref().is_err_and(is_missing)
            && let Some(parent) = path.parent()
        {
            self.mkdirs(&parent, None)?;
            created = create();
        }
        let file = created.context(|| path)?;
        crc::discard(path)?;
        let mut recorder = None;
        if self.writes_checksums {
            let sums = open.open(crc::beside(path)).context(|| path)?;
            recorder = Some(crc::Recorder::new(sums).context(|| path)?);
        }
        Ok(Box::new(Sink::new(file, path, recorder, self.syncs)))
    }

    fn append(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        let file = File::options().append(true).open(path.as_std()).context(|| path)?;
        crc::discard(path)?;
        // A device or a pipe must not be opened a second time.
        let writes_behind = self.syncs && file.metadata().context(|| path)?.is_file();
        Ok(Box::new(Sink::new(file, path, None, writes_behind)))
    }

    fn mkdirs(&self, dir: &Path, mode: Option<u32>) -> Result {
        DirBuilder::new().recursive(true).mode(mode.unwrap_or(0o777)).create(dir.as_std()).context(|| dir)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result {
        os::rename_no_replace(from.as_std(), to.as_std()).context(|| format!("renaming {from} to {to}"))?;
        move_checksums(from, to)
    }

    fn replace(&self, from: &Path, to: &Path) -> Result {
        fs::rename(from.as_std(), to.as_std()).context(|| format!("renaming {from} to {to}"))?;
        move_checksums(from, to)
    }

    fn exchange(&self, one: &Path, other: &Path) -> Result<bool> {
        os::exchange(one.as_std(), other.as_std()).context(|| format!("exchanging {one} and {other}"))
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        let target = path.as_std();
        let removed = match fs::symlink_metadata(target) {
            Err(error) if is_missing(&error) => return Ok(false),
            Ok(own) if own.is_dir() && recursive => fs::remove_dir_all(target),
            Ok(own) if own.is_dir() && self.list(path)?.is_empty() => remove_empty_dir(target),
            Ok(own) if own.is_dir() => fs::remove_dir(target),
            _ => fs::remove_file(target),
        };
        removed.context(|| path)?;
        crc::discard(path)?;
        Ok(true)
    }

    fn truncate(&self, path: &Path, len: u64) -> Result<bool> {
        File::options().write(true).open(path.as_std()).and_then(|file| file.set_len(len)).context(|| path)?;
        crc::discard(path)?;
        Ok(true)
    }

    fn set_permission(&self, path: &Path, mode: u32) -> Result {
        fs::set_permissions(path.as_std(), Permissions::from_mode(mode)).context(|| path)
    }

    fn set_owner(&self, path: &Path, owner: Option<&str>, group: Option<&str>) -> Result {
        let uid = owner.map(owners::user_id).transpose()?;
        let gid = group.map(owners::group_id).transpose()?;
        std::os::unix::fs::chown(path.as_std(), uid, gid).context(|| path)
    }

    fn set_times(&self, path: &Path, modified: Option<i64>, accessed: Option<i64>) -> Result {
        let time = |millis: Option<i64>| match millis {
            Some(millis) => Timespec { tv_sec: millis.div_euclid(1000), tv_nsec: millis.rem_euclid(1000) * 1_000_000 },
            None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        };
        let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
        rustix::fs::utimensat(CWD, path.as_std(), &times, AtFlags::empty()).map_err(io::Error::from).context(|| path)
    }

    fn home(&self) -> Path {
        Path::local(&std::env::home_dir().unwrap_or_else(|| "/".into()))
    }

    fn identity(&self, path: &Path) -> Result<String> {
        // An inode's number is soon used again, so the time of creation is part of the name.
        let metadata = fs::symlink_metadata(path.as_std()).context(|| path)?;
        let created = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Ok(format!("{}-{}", metadata.ino(), created.unwrap_or_default().as_nanos()))
    }

    fn capacity(&self, path: &Path) -> Result<Capacity> {
        let stats = rustix::fs::statvfs(path.as_std()).map_err(io::Error::from).context(|| path)?;
        let total = stats.f_blocks * stats.f_frsize;
        let available = stats.f_bfree * stats.f_frsize;
        Ok(Capacity { total, used: total.saturating_sub(available), available })
    }

    fn permits(&self, path: &Path, access: u32) -> Result<bool> {
        Ok(rustix::fs::access(path.as_std(), Access::from_bits_truncate(access as _)).is_ok())
    }

    fn sync_directory(&self, dir: &Path) -> Result {
        Ok(os::sync_directory(dir.as_std())?)
    }

    fn checksum(&self, _path: &Path) -> Result<Option<(String, Vec<u8>)>> {
        Ok(None)
    }
}
