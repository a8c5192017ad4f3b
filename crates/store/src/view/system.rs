//! A mount table as a [`FileSystem`].

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

use howdah_core::{Error, ErrorKind, Result, os};

use super::MountTable;
use crate::glob::List;
use crate::registry::HADOOPS_SCHEME;
use crate::{Capacity, CreateOptions, FileStatus, FileSystem, Files, Node, Path, ReadFile, Summary, WriteFile};

/// Passes each call on to the store that holds its path, and gives what comes back its name in the table.
pub(crate) struct View {
    table: Arc<MountTable>,
    files: Files,
    /// The path that this view was made for. Its store answers the questions that name no path.
    subject: Path,
}

impl View {
    pub(crate) fn new(table: Arc<MountTable>, files: Files, subject: Path) -> Self {
        Self { table, files, subject }
    }

    /// The store of a link's `target`, and the path as that store spells it.
    fn enter(&self, target: &Path) -> Result<(Arc<dyn FileSystem>, Path)> {
        Ok((self.files.of(target)?, self.files.qualify(target)?))
    }

    fn for_reading(&self, path: &Path) -> Result<(Arc<dyn FileSystem>, Path)> {
        if self.table.is_internal(path) {
            return Err(Error::msg(format!("{path} is a directory of the mount table")));
        }
        match self.table.target_of(path)? {
            Some(target) => self.enter(&target),
            None => Err(Error::new(ErrorKind::NotFound, format!("File {path} does not exist"))),
        }
    }

    fn for_writing(&self, path: &Path, operation: &str) -> Result<(Arc<dyn FileSystem>, Path)> {
        self.enter(&self.table.writable(path, operation)?)
    }

    fn for_renaming(&self, from: &Path, to: &Path) -> Result<(Arc<dyn FileSystem>, Path, Path)> {
        let (from, to) = self.table.renamable(from, to)?;
        let (fs, from) = self.enter(&from)?;
        Ok((fs, from, self.files.qualify(&to)?))
    }

    /// Who the user is to Hadoop, which Kerberos or `HADOOP_USER_NAME` may decide. A store of HDFS knows that without
    /// asking its server, and names the user's home directory so.
    fn user(&self) -> OsString {
        for root in self.table.stores() {
            if root.scheme() == Some(HADOOPS_SCHEME)
                && let Ok(hdfs) = self.files.of(&root)
            {
                return hdfs.home().name().to_owned();
            }
        }
        os::user_name().into()
    }

    fn has_mounts_below(&self, dir: &Path) -> bool {
        !self.table.names_below(dir).is_empty()
    }

    /// What the store behind `dir` has there, with the table's own entries laid over it.
    fn list_with(&self, dir: &Path, list: List) -> Result<Vec<FileStatus>> {
        if !self.has_mounts_below(dir) && !self.table.is_internal(dir) {
            let (fs, target) = self.for_reading(dir)?;
            return list_target(&*fs, &target, dir, list);
        }
        let mut entries = BTreeMap::new();
        if let Some(target) = self.table.target_of(dir)? {
            let (fs, target) = self.enter(&target)?;
            if fs.status(&target)?.is_some_and(|found| found.is_dir) {
                for entry in list_target(&*fs, &target, dir, list)? {
                    entries.insert(entry.path.clone(), entry);
                }
            }
        }
        for name in self.table.names_below(dir) {
            let path = dir.join(name);
            if self.table.is_mount_point(&path) {
                // One store that is away must not hide the others. Whoever enters its link gets the error.
                let target = self.status(&path).ok().flatten();
                entries.insert(path.clone(), target.unwrap_or_else(|| table_directory(path)));
            } else if !entries.get(&path).is_some_and(|entry| entry.is_dir) {
                entries.insert(path.clone(), table_directory(path));
            }
        }
        Ok(entries.into_values().collect())
    }
}

/// The entries of `target`, named as those of `dir`.
fn list_target(fs: &dyn FileSystem, target: &Path, dir: &Path, list: List) -> Result<Vec<FileStatus>> {
    if target.is_local() {
        fs.existing(target)?.refuse_loop()?;
    }
    let mut entries = Vec::new();
    for entry in list(fs, target)? {
        entries.push(renamed(dir.join(entry.path.name()), entry));
    }
    Ok(entries)
}

/// Callers follow a symbolic link by its path on this machine, which `path` is not. So a link shows as its target.
fn renamed(path: Path, status: FileStatus) -> FileStatus {
    let node = if status.node == Node::Link { Node::Plain } else { status.node };
    FileStatus { path, node, ..status }
}

/// A directory that exists only in the table. As in Hadoop, it is the user's own, read-only and new.
fn table_directory(path: Path) -> FileStatus {
    let now = os::now_millis() as i64;
    FileStatus {
        path,
        len: 0,
        is_dir: true,
        block_size: 0,
        replication: 0,
        modified: now,
        accessed: now,
        mode: 0o555,
        owner: os::user_name().to_owned(),
        group: uzers::get_effective_groupname().unwrap_or_default().to_string_lossy().into_owned(),
        node: Node::Plain,
        version: None,
        block_hosts: None,
    }
}

impl FileSystem for View {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        if !self.table.is_internal(path)
            && let Some(target) = self.table.target_of(path)?
        {
            let (fs, target) = self.enter(&target)?;
            if let Some(status) = fs.status(&target)? {
                return Ok(Some(renamed(path.clone(), status)));
            }
        }
        let is_in_table = self.table.is_internal(path) || self.has_mounts_below(path);
        Ok(is_in_table.then(|| table_directory(path.clone())))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        self.list_with(dir, |fs, dir| fs.list(dir))
    }

    fn list_located(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        self.list_with(dir, |fs, dir| fs.list_located(dir))
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        let (fs, target) = self.for_reading(path)?;
        fs.open(&target)
    }

    fn open_known(&self, file: &FileStatus) -> Result<Arc<dyn ReadFile>> {
        let (fs, target) = self.for_reading(&file.path)?;
        fs.open_known(&FileStatus { path: target, ..file.clone() })
    }

    fn open_unverified(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        let (fs, target) = self.for_reading(path)?;
        fs.open_unverified(&target)
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        let (fs, target) = self.enter(&self.table.removable(path, "create")?)?;
        fs.create(&target, options)
    }

    fn creates_atomically(&self) -> bool {
        self.for_writing(&self.subject, "create").is_ok_and(|(fs, _)| fs.creates_atomically())
    }

    fn limit_buffers(&self, budget: usize, spill_dir: &std::path::Path) -> usize {
        self.for_reading(&self.subject).map_or(0, |(fs, _)| fs.limit_buffers(budget, spill_dir))
    }

    fn parallel_files(&self) -> usize {
        self.for_reading(&self.subject).map_or(1, |(fs, _)| fs.parallel_files())
    }

    fn clock_lead(&self) -> Option<i64> {
        self.for_reading(&self.subject).ok()?.0.clock_lead()
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        if self.table.target_of(path)?.is_none() && !self.table.is_internal(path) {
            return Ok(false);
        }
        let (fs, target) = self.enter(&self.table.removable(path, "delete")?)?;
        fs.delete(&target, recursive)
    }

    fn append(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        let (fs, target) = self.for_writing(path, "append")?;
        fs.append(&target)
    }

    fn mkdirs(&self, dir: &Path, mode: Option<u32>) -> Result {
        if self.table.is_internal(dir) {
            return Ok(());
        }
        let (fs, target) = self.for_writing(dir, "mkdirs")?;
        fs.mkdirs(&target, mode)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result {
        let is_in_internal_dir = to.parent().is_some_and(|parent| self.table.is_internal(&parent));
        let (fs, from, to) = self.for_renaming(from, to)?;
        // The table's own directories need not exist on the fallback.
        if is_in_internal_dir && let Some(parent) = to.parent() {
            fs.mkdirs(&parent, None)?;
        }
        fs.rename(&from, &to)
    }

    fn replace(&self, from: &Path, to: &Path) -> Result {
        let (fs, from, to) = self.for_renaming(from, to)?;
        fs.replace(&from, &to)
    }

    fn truncate(&self, path: &Path, len: u64) -> Result<bool> {
        let (fs, target) = self.for_writing(path, "truncate")?;
        fs.truncate(&target, len)
    }

    fn set_permission(&self, path: &Path, mode: u32) -> Result {
        let (fs, target) = self.for_writing(path, "setPermission")?;
        fs.set_permission(&target, mode)
    }

    fn set_owner(&self, path: &Path, owner: Option<&str>, group: Option<&str>) -> Result {
        let (fs, target) = self.for_writing(path, "setOwner")?;
        fs.set_owner(&target, owner, group)
    }

    fn set_times(&self, path: &Path, modified: Option<i64>, accessed: Option<i64>) -> Result {
        let (fs, target) = self.for_writing(path, "setTimes")?;
        fs.set_times(&target, modified, accessed)
    }

    fn keep_replicated(&self, dir: &Path) -> Result {
        let (fs, target) = self.for_writing(dir, "setErasureCodingPolicy")?;
        fs.keep_replicated(&target)
    }

    fn set_replication(&self, path: &Path, replication: u32) -> Result {
        let (fs, target) = self.for_writing(path, "setReplication")?;
        fs.set_replication(&target, replication)
    }

    fn capacity(&self, path: &Path) -> Result<Capacity> {
        if !self.table.is_internal(path) {
            let (fs, target) = self.for_reading(path)?;
            return fs.capacity(&target);
        }
        let mut sum = Capacity { total: 0, used: 0, available: 0 };
        for root in self.table.stores() {
            let store = self.files.of(&root)?.capacity(&root)?;
            sum.total += store.total;
            sum.used += store.used;
            sum.available += store.available;
        }
        Ok(sum)
    }

    fn checksum(&self, path: &Path) -> Result<Option<(String, Vec<u8>)>> {
        let (fs, target) = self.for_reading(path)?;
        fs.checksum(&target)
    }

    fn identity(&self, path: &Path) -> Result<String> {
        let (fs, target) = self.for_reading(path)?;
        fs.identity(&target)
    }

    fn block_hosts(&self, file: &FileStatus) -> Result<Vec<Vec<String>>> {
        let (fs, target) = self.for_reading(&file.path)?;
        fs.block_hosts(&FileStatus { path: target, ..file.clone() })
    }

    fn home(&self) -> Path {
        self.subject.with_path("/").join(&self.table.homes).join(self.user())
    }

    fn summary(&self, path: &Path) -> Result<Summary> {
        if !self.has_mounts_below(path) && !self.table.is_internal(path) {
            let (fs, target) = self.for_reading(path)?;
            return fs.summary(&target);
        }
        let mut total = Summary { directories: 1, ..Summary::default() };
        for entry in self.list(path)? {
            let part = self.summary(&entry.path)?;
            total.directories += part.directories;
            total.files += part.files;
            total.len += part.len;
            total.space += part.space;
        }
        Ok(total)
    }

    fn permits(&self, path: &Path, access: u32) -> Result<bool> {
        const WRITE: u32 = 2;
        if self.table.is_internal(path) {
            return Ok(access & WRITE == 0);
        }
        let (fs, target) = self.for_reading(path)?;
        fs.permits(&target, access)
    }

    fn sync_directory(&self, dir: &Path) -> Result {
        if self.table.is_internal(dir) {
            return Ok(());
        }
        let (fs, target) = self.for_reading(dir)?;
        fs.sync_directory(&target)
    }
}
