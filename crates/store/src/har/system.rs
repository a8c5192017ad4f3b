//! The archives of one store as a [`FileSystem`].

use std::sync::Arc;

use howdah_core::{Error, ErrorKind, Result};

use super::archive::{Archive, changed, version_of};
use super::cache::{Cache, check_unchanged};
use super::index::Extent;
use super::member::{self, Member};
use super::{SUFFIX, not_allowed};
use crate::{Capacity, CreateOptions, FileStatus, FileSystem, Node, Path, ReadFile, WriteFile};

pub(crate) struct HarFileSystem {
    store: Arc<dyn FileSystem>,
    store_root: Path,
    cache: Arc<Cache>,
    /// The path or pattern that this was made for.
    subject: Path,
}

/// What a path leads into.
enum Place {
    Archive(Arc<Archive>),
    /// The store's own directories, through which a pattern such as `*.har` finds its archives.
    Above,
    /// An archive that a pattern could have matched, but that does not exist.
    Nothing,
}

fn is_named_as_archive(path: &Path) -> bool {
    path.name().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// Those of `path` and its ancestors that may be archives, the innermost first.
fn candidates(path: &Path) -> impl Iterator<Item = Path> {
    std::iter::successors(Some(path.clone()), Path::parent).filter(is_named_as_archive)
}

fn missing(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("File {path} does not exist"))
}

impl HarFileSystem {
    pub(crate) fn new(store: Arc<dyn FileSystem>, store_root: Path, cache: Arc<Cache>, subject: Path) -> Self {
        Self { store, store_root, cache, subject }
    }

    fn on_store(&self, path: &Path) -> Path {
        self.store_root.with_path(path.as_std())
    }

    /// Hadoop tries only the last name that ends in `.har`, and so cannot name an archived file that has that suffix.
    fn place_of(&self, path: &Path) -> Result<Place> {
        let mut outermost = None;
        for dir in candidates(path) {
            if let Some(archive) = self.cache.archive(&*self.store, &self.on_store(&dir))? {
                return Ok(Place::Archive(archive));
            }
            outermost = Some(dir);
        }
        let invalid = |what: String| Error::msg(format!("Invalid path for the Har Filesystem. {what}"));
        match outermost {
            Some(dir) if self.subject.starts_with(&dir) || self.store.status(&self.on_store(&dir))?.is_some() => {
                Err(invalid(format!("No index file in {dir}")))
            }
            Some(_) => Ok(Place::Nothing),
            None if candidates(&self.subject).next().is_some() => Ok(Place::Above),
            None => Err(invalid(format!("har://{}{}", path.authority().unwrap_or_default(), path.as_std().display()))
                .with_hint("the path must lead into a directory whose name ends in .har")),
        }
    }

    /// Calls `work` with the part that holds the file `path`, and the file's place in it.
    fn with_part<T>(&self, path: &Path, work: impl FnOnce(&FileStatus, &Extent) -> Result<T>) -> Result<T> {
        let Place::Archive(archive) = self.place_of(path)? else { return Err(missing(path)) };
        let entry = archive.find(path).ok_or_else(|| missing(path))?;
        let extent = entry.extent.as_ref().ok_or_else(|| Error::msg("Is a directory").context(path))?;
        work(archive.part_of(path, extent)?, extent)
    }

    fn list_above(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        let mut dirs = Vec::new();
        for entry in self.store.list(&self.on_store(dir))? {
            dirs.extend(directory_above(dir.join(entry.path.name()), entry));
        }
        Ok(dirs)
    }
}

/// A directory of the store under its `har:` name. The store's files have none.
fn directory_above(path: Path, status: FileStatus) -> Option<FileStatus> {
    status.is_dir.then_some(FileStatus { path, node: Node::Plain, ..status })
}

impl FileSystem for HarFileSystem {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        match self.place_of(path)? {
            Place::Archive(archive) => {
                archive.find(path).map(|entry| archive.describe(path.clone(), entry)).transpose()
            }
            Place::Above => {
                let status = self.store.status(&self.on_store(path))?;
                Ok(status.and_then(|status| directory_above(path.clone(), status)))
            }
            Place::Nothing => Ok(None),
        }
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        let archive = match self.place_of(dir)? {
            Place::Archive(archive) => archive,
            Place::Above => return self.list_above(dir),
            Place::Nothing => return Err(missing(dir)),
        };
        if archive.find(dir).ok_or_else(|| missing(dir))?.extent.is_some() {
            return Err(Error::msg("Not a directory").context(dir));
        }
        archive.children(dir).iter().map(|entry| archive.describe(dir.join(entry.name()), entry)).collect()
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        self.with_part(path, |part, extent| Ok(Member::open(self.cache.part(&*self.store, part)?, extent)))
    }

    fn open_unverified(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        self.with_part(path, |part, extent| {
            let open = self.store.open_unverified(&part.path)?;
            check_unchanged(&*self.store, part)?;
            Ok(Member::open(open, extent))
        })
    }

    fn open_known(&self, file: &FileStatus) -> Result<Arc<dyn ReadFile>> {
        self.with_part(&file.path, |part, extent| {
            // Another process may have listed the file, before this one read the index.
            if file.len != extent.len || (file.version.is_some() && file.version != version_of(part, extent)) {
                return Err(changed(&file.path));
            }
            Ok(Member::open(self.cache.part(&*self.store, part)?, extent))
        })
    }

    fn block_hosts(&self, file: &FileStatus) -> Result<Vec<Vec<String>>> {
        self.with_part(&file.path, |part, extent| match &part.block_hosts {
            Some(hosts) => Ok(member::block_hosts(hosts, part.block_size, extent)),
            None => Ok(member::block_hosts(&self.store.block_hosts(part)?, part.block_size, extent)),
        })
    }

    fn permits(&self, path: &Path, access: u32) -> Result<bool> {
        let writes = access & 2 != 0;
        Ok(!writes && self.status(path)?.is_some())
    }

    fn checksum(&self, _path: &Path) -> Result<Option<(String, Vec<u8>)>> {
        Ok(None)
    }

    fn capacity(&self, path: &Path) -> Result<Capacity> {
        let archive = candidates(path).last().unwrap_or_else(|| path.clone());
        self.store.capacity(&self.on_store(&archive))
    }

    fn parallel_files(&self) -> usize {
        self.store.parallel_files()
    }

    // All that would change an archive is refused, under the name that it has in Hadoop's message.

    fn create(&self, _path: &Path, _options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        Err(Error::new(ErrorKind::PermissionDenied, "Har: create not allowed."))
    }

    fn delete(&self, _path: &Path, _recursive: bool) -> Result<bool> {
        Err(not_allowed("delete"))
    }

    fn append(&self, _path: &Path) -> Result<Box<dyn WriteFile>> {
        Err(not_allowed("append"))
    }

    fn rename(&self, _from: &Path, _to: &Path) -> Result {
        Err(not_allowed("rename"))
    }

    fn truncate(&self, _path: &Path, _len: u64) -> Result<bool> {
        Err(not_allowed("truncate"))
    }

    fn mkdirs(&self, _dir: &Path, _mode: Option<u32>) -> Result {
        Err(not_allowed("mkdirs"))
    }

    fn set_permission(&self, _path: &Path, _mode: u32) -> Result {
        Err(not_allowed("setPermission"))
    }

    fn set_owner(&self, _path: &Path, _owner: Option<&str>, _group: Option<&str>) -> Result {
        Err(not_allowed("setowner"))
    }

    fn set_times(&self, _path: &Path, _modified: Option<i64>, _accessed: Option<i64>) -> Result {
        Err(not_allowed("setTimes"))
    }

    fn set_replication(&self, _path: &Path, _replication: u32) -> Result {
        Err(not_allowed("setReplication"))
    }
}
