//! How to copy, and what that means for one file.

use howdah_core::Result;
use serde::{Deserialize, Serialize};

use super::DraftTag;
use crate::{CreateOptions, FileStatus, Item, NewFile, Node, Path, Unsynced};

/// The bit of [`FileSystem::permits`](crate::FileSystem::permits) that asks for writing.
const WRITE_ACCESS: u32 = 2;

/// The attributes that a copy takes from its source.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Preserve {
    /// The times of the last change and the last access.
    pub times: bool,
    /// The owner.
    pub owner: bool,
    /// The group.
    pub group: bool,
    /// The permission bits.
    pub mode: bool,
    /// How many replicas a file has.
    pub replication: bool,
    /// The size of a file's blocks.
    pub block_size: bool,
}

impl Preserve {
    /// What `-p` means to the shell.
    pub const USUAL: Self =
        Self { times: true, owner: true, group: true, mode: true, replication: false, block_size: false };

    /// Whether [`apply`](Self::apply) has anything to set.
    pub fn is_any(self) -> bool {
        self.times || self.owner || self.group || self.mode
    }

    /// Gives `target` the times, the permissions and the owners. The rest is fixed when a file is created.
    pub fn apply(self, source: &FileStatus, target: &Item) -> Result {
        if self.times {
            target.fs.set_times(&target.path, Some(source.modified), Some(source.accessed))?;
        }
        if self.mode {
            target.fs.set_permission(&target.path, source.mode)?;
        }
        if self.owner || self.group {
            let (owner, group) = (self.owner.then_some(&*source.owner), self.group.then_some(&*source.group));
            target.fs.set_owner(&target.path, owner, group)?;
        }
        Ok(())
    }

    /// Sets the attributes in which `target`, a file that is not copied again, differs from `source`.
    pub fn update(self, source: &FileStatus, target: &Item) -> Result {
        let old = target.status()?;
        if self.replication && old.replication != source.replication {
            target.fs.set_replication(&target.path, source.replication)?;
        }
        let differing = Self {
            times: self.times && old.modified != source.modified,
            owner: self.owner && old.owner != source.owner,
            group: self.group && old.group != source.group,
            mode: self.mode && old.mode != source.mode,
            ..self
        };
        differing.apply(source, target)
    }
}

/// How to copy.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CopyOptions {
    /// Whether an existing file is replaced, rather than an error.
    pub overwrite: bool,
    /// Whether only a file that the user may write is replaced, as if it were written over in place.
    pub needs_write_access: bool,
    /// The attributes that copies take from their sources.
    pub preserve: Preserve,
    /// Whether the checksums of the sources are verified.
    pub verify: bool,
    /// Whether a copy is compared with its source, where both stores give checksums.
    pub compares_checksums: bool,
    /// Whether a file that changes while it is read is copied again.
    pub needs_steady_source: bool,
    /// The most bytes a second for each thread.
    pub bandwidth: Option<u64>,
    /// How the hidden names of unfinished copies start, so that a later run can tell them from those of others.
    pub draft_tag: Option<DraftTag>,
    /// How many replicas the copies get. `None` leaves it to the file system.
    pub replication: Option<u32>,
    /// How many files are copied at once. `None` leaves it to the stores.
    pub threads: Option<usize>,
    /// Whether sources are deleted once they are copied.
    pub moves: bool,
    /// Whether a copy is on the disk before it gets its name. That of a move always is.
    pub syncs: bool,
}

impl Default for CopyOptions {
    fn default() -> Self {
        Self {
            overwrite: false,
            needs_write_access: false,
            preserve: Preserve::default(),
            verify: true,
            compares_checksums: false,
            needs_steady_source: false,
            bandwidth: None,
            draft_tag: None,
            replication: None,
            threads: None,
            moves: false,
            syncs: true,
        }
    }
}

impl CopyOptions {
    /// How many files to copy at once between `stores`.
    pub fn threads_for<'a>(&self, stores: impl IntoIterator<Item = &'a Item>) -> usize {
        self.threads.or_else(|| stores.into_iter().map(|item| item.fs.parallel_files()).max()).unwrap_or(1)
    }

    /// Fails if a file may not be written at `target`.
    pub fn check_target(&self, target: &Item) -> Result {
        let Some(old) = &target.status else { return Ok(()) };
        if old.is_dir || !self.overwrite {
            return Err(target.error("File exists"));
        }
        if self.needs_write_access && old.node != Node::BrokenLink && !target.fs.permits(&target.path, WRITE_ACCESS)? {
            return Err(target.error("Permission denied"));
        }
        Ok(())
    }

    /// Writes the file `target` through `fill`: all of it, or nothing.
    pub fn write(&self, target: &Item, fill: impl FnOnce(&mut NewFile) -> Result) -> Result {
        self.check_target(target)?;
        let mut names = Unsynced::default();
        names.add_name(&target.path);
        let mut file = self.create(target, None)?;
        fill(&mut file)?;
        if !self.must_sync(target) {
            return file.commit();
        }
        file.commit_durably()?;
        names.sync()
    }

    /// Adds to `unsynced` what is not on the disk yet of a finished copy: its name, and the attributes that it was
    /// given after its content.
    pub fn will_sync(&self, copy: &Path, unsynced: &mut Unsynced) {
        unsynced.add_name(copy);
        if self.preserve.is_any() {
            unsynced.add_content(copy);
        }
    }

    pub(super) fn create(&self, target: &Item, source: Option<&FileStatus>) -> Result<NewFile> {
        let mut options =
            CreateOptions { overwrite: self.overwrite, replication: self.replication, ..CreateOptions::default() };
        if let Some(source) = source {
            options.mode = self.preserve.mode.then_some(source.mode);
            options.block_size = self.preserve.block_size.then_some(source.block_size);
            if self.preserve.replication {
                options.replication = Some(source.replication);
            }
        }
        NewFile::create_over(target.fs.clone(), &target.path, target.status.as_ref(), options, self.draft_tag)
    }

    pub(super) fn is_durable(&self) -> bool {
        self.syncs || self.moves
    }

    /// Whether a copy to `target` needs a sync after it is closed. One on a server has had it by then.
    pub(super) fn must_sync(&self, target: &Item) -> bool {
        target.path.is_local() && self.is_durable()
    }
}
