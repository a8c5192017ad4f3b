//! What is kept of archives from one call to the next.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use howdah_core::Result;
use parking_lot::Mutex;

use super::archive::{Archive, changed};
use crate::copy::is_unchanged;
use crate::{FileStatus, FileSystem, Path, ReadFile};

/// How many parts stay open. Each local one takes a file descriptor.
const OPEN_PARTS: usize = 16;

/// What is known of a directory that is named like an archive.
#[derive(Default)]
enum Slot {
    #[default]
    Unread,
    Read(Option<Arc<Archive>>),
}

/// The indexes that have been read, and the parts that were opened last. Both go by their paths on their stores.
#[derive(Default)]
pub(crate) struct Cache {
    /// None is dropped, since a job takes the files of all its archives in any order.
    archives: Mutex<HashMap<Path, Arc<Mutex<Slot>>>>,
    parts: Mutex<VecDeque<(Path, Arc<dyn ReadFile>)>>,
}

impl Cache {
    /// The archive `dir`, if it is one. Of the threads that want it, one reads it and the others wait.
    pub(super) fn archive(&self, store: &dyn FileSystem, dir: &Path) -> Result<Option<Arc<Archive>>> {
        let slot = self.archives.lock().entry(dir.clone()).or_default().clone();
        let mut slot = slot.lock();
        if let Slot::Read(archive) = &*slot {
            return Ok(archive.clone());
        }
        let archive = Archive::read(store, dir)?.map(Arc::new);
        *slot = Slot::Read(archive.clone());
        Ok(archive)
    }

    /// Opens a part for all its files, so that a NameNode is not asked about it for each.
    pub(super) fn part(&self, store: &dyn FileSystem, part: &FileStatus) -> Result<Arc<dyn ReadFile>> {
        if let Some((_, open)) = self.parts.lock().iter().find(|(path, _)| *path == part.path) {
            return Ok(open.clone());
        }
        let open = store.open_known(part)?;
        check_unchanged(store, part)?;
        let mut parts = self.parts.lock();
        parts.truncate(OPEN_PARTS - 1);
        parts.push_front((part.path.clone(), open.clone()));
        Ok(open)
    }
}

/// Fails unless a part that has just been opened is still the one of which the index speaks.
pub(super) fn check_unchanged(store: &dyn FileSystem, part: &FileStatus) -> Result {
    // Every read of an object checks its version.
    if part.version.is_some() || is_unchanged(part, &store.existing(&part.path)?) {
        return Ok(());
    }
    Err(changed(&part.path))
}
