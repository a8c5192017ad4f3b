//! Files under a hidden, temporary name, and deleting them when they are given up or the process is told to stop.

use std::collections::BTreeMap;
use std::sync::{Arc, Once};
use std::thread;
use std::time::Duration;

use howdah_core::os::DeferredSignals;
use howdah_core::{Error, Result};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use crate::{CreateOptions, FileSystem, Path, WriteFile};

/// How the name of a draft starts.
const PREFIX: &str = "._COPYING_";

/// How long the clean-up waits for files that are being created.
const PATIENCE: Duration = Duration::from_secs(2);
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// Every draft of this process.
static DRAFTS: Mutex<BTreeMap<Path, Arc<dyn FileSystem>>> = Mutex::new(BTreeMap::new());
/// Shared by each thread from before it makes a draft until it has listed it, so that the clean-up misses none.
static CREATING: RwLock<()> = RwLock::new(());

/// Marks the drafts of one piece of work, so that whoever takes it up after a kill can remove them, and no others.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct DraftTag(u32);

impl DraftTag {
    /// The tag of the work that `description` stands for.
    pub fn of(description: &[u8]) -> Self {
        Self(crc32fast::hash(description))
    }

    /// Whether `path` is a draft with this tag.
    pub fn marks(self, path: &Path) -> bool {
        let name = path.name().as_encoded_bytes();
        name.starts_with(PREFIX.as_bytes()) && name.starts_with(self.prefix().as_bytes())
    }

    fn prefix(self) -> String {
        format!("{PREFIX}{:08x}_", self.0)
    }
}

/// A hidden file beside its target. It is deleted on drop, unless it has been renamed.
pub(crate) struct Draft {
    fs: Arc<dyn FileSystem>,
    path: Path,
    target: Path,
    overwrite: bool,
    is_renamed: bool,
}

impl Draft {
    pub fn create(
        fs: Arc<dyn FileSystem>,
        target: &Path,
        options: CreateOptions,
        tag: Option<DraftTag>,
    ) -> Result<(Self, Box<dyn WriteFile>)> {
        let prefix = tag.map_or_else(|| PREFIX.to_owned(), DraftTag::prefix);
        let name = format!("{prefix}{:016x}", getrandom::u64().map_err(Error::msg)?);
        let path = target.join("..").join(name);
        let _creating = CREATING.read();
        let created = fs.create(&path, CreateOptions { overwrite: false, ..options });
        let file = created.map_err(|error| naming_target(&error, &path, target))?;
        DRAFTS.lock().insert(path.clone(), fs.clone());
        Ok((Self { fs, path, target: target.clone(), overwrite: options.overwrite, is_renamed: false }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `error` with the target's name in place of the hidden one, which the user does not know.
    pub fn explain(&self, error: &Error) -> Error {
        naming_target(error, &self.path, &self.target)
    }

    /// Gives the file the name of its target, in one step.
    pub fn rename(mut self) -> Result {
        if self.overwrite {
            self.fs.replace(&self.path, &self.target)?;
        } else {
            self.fs.rename(&self.path, &self.target)?;
        }
        self.is_renamed = true;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_renamed
            && let Err(error) = self.fs.delete(&self.path, false)
        {
            log::warn!(target: "fs.FileSystem", "An unfinished file is left behind: {error}");
        }
        DRAFTS.lock().remove(&self.path);
    }
}

fn naming_target(error: &Error, draft: &Path, target: &Path) -> Error {
    error.reworded(error.message().replace(&draft.to_string(), &target.to_string()))
}

/// From now on, a signal that ends the process first deletes every unfinished [`NewFile`](crate::NewFile).
///
/// A thread of its own does the deleting. The writing threads cannot, since they may be waiting on a pipe.
pub fn delete_drafts_on_signal() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let signals = DeferredSignals::start();
        thread::spawn(move || watch(signals));
    });
}

fn watch(signals: DeferredSignals) {
    while signals.received().is_none() {
        thread::sleep(SIGNAL_INTERVAL);
    }
    // Both locks are held until the signal, raised again by the drop, has ended the process.
    let _no_new_drafts = CREATING.try_write_for(PATIENCE);
    let drafts = DRAFTS.lock();
    for (path, fs) in drafts.iter() {
        let _ = fs.delete(path, false);
    }
    drop(signals);
}
