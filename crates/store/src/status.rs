//! What a file system reports about its files.

use howdah_core::{Context, Error, Result};

use super::Path;

/// One file or directory. A symbolic link is described by its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileStatus {
    /// The qualified path.
    pub path: Path,
    /// The size in bytes.
    pub len: u64,
    /// Whether it is a directory.
    pub is_dir: bool,
    /// The block size in bytes, from which splits follow.
    pub block_size: u64,
    /// How many copies are kept.
    pub replication: u32,
    /// The last change, in milliseconds since the epoch.
    pub modified: i64,
    /// The last access, in milliseconds since the epoch.
    pub accessed: i64,
    /// The permission bits and the sticky bit.
    pub mode: u32,
    /// The owner's name.
    pub owner: String,
    /// The group's name.
    pub group: String,
    /// Whether the name is a link or a device.
    pub node: Node,
    /// An object's entity tag, which changes whenever its content does. Other stores have none.
    pub version: Option<String>,
    /// What [`block_hosts`](crate::FileSystem::block_hosts) would answer, if the listing has told that already.
    pub block_hosts: Option<Vec<Vec<String>>>,
}

impl FileStatus {
    /// An object of which only this much is known. That is enough for [`open_known`](crate::FileSystem::open_known).
    pub fn of_object(path: Path, len: u64, version: Option<String>) -> Self {
        Self {
            path,
            len,
            is_dir: false,
            block_size: 0,
            replication: 1,
            modified: 0,
            accessed: 0,
            mode: 0o666,
            owner: String::new(),
            group: String::new(),
            node: Node::Plain,
            version,
            block_hosts: None,
        }
    }

    /// Fails if this is a link to a directory above it, which a walk would follow for ever.
    pub fn refuse_loop(&self) -> Result {
        if self.node != Node::Link {
            return Ok(());
        }
        let target = self.path.as_std().canonicalize().context(|| &self.path)?;
        if self.path.as_std().ancestors().skip(1).any(|above| above.canonicalize().is_ok_and(|dir| dir == target)) {
            return Err(Error::msg(format!("{} is a loop: it links back to {}", self.path, target.display())));
        }
        Ok(())
    }
}

/// What stands behind a name. A store other than the local one has only [`Node::Plain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// A file or a directory.
    Plain,
    /// A symbolic link to a file or a directory.
    Link,
    /// A symbolic link that leads nowhere.
    BrokenLink,
    /// A pipe, a socket or a device: it has no length and cannot be read twice.
    Special,
}

/// The totals of a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Directories, the top one included.
    pub directories: u64,
    /// Files.
    pub files: u64,
    /// Bytes in the files.
    pub len: u64,
    /// Bytes, counting every replica.
    pub space: u64,
    /// The most names that the tree may hold.
    pub quota: Option<u64>,
    /// The most space that the tree may take.
    pub space_quota: Option<u64>,
}

/// The size of a file system, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// All of it.
    pub total: u64,
    /// What is taken.
    pub used: u64,
    /// What is left.
    pub available: u64,
}
