//! The files that hold a job's code. They outlast only a job that has failed, whose tasks may be replayed.

use std::fs;
use std::path::Path;
use std::time::Duration;

use howdah_core::conf::{Configuration, protect, qualify_side_file};
use howdah_core::{Context, Result, os};
use howdah_runtime::history;
use tempfile::TempDir;

/// The side file of pickled functions.
const FUNCTIONS: &str = "howdah-python-functions";

/// The archive of the user's modules and of howdah's own, for a Python that may not have them.
pub const MODULES: &str = "howdah-python-modules";

const ARCHIVES: &str = "tmparchives";

/// They are removed when this is dropped.
pub struct CodeFiles(TempDir);

impl CodeFiles {
    pub fn new() -> Result<Self> {
        let beside_records = || -> Result<TempDir> {
            let parent = history::home()?.join("python");
            os::create_private_dir(&parent)?;
            remove_old(&parent);
            Ok(TempDir::with_prefix_in("job-", parent)?)
        };
        // A job runs without a record, too.
        let dir = beside_records().or_else(|_| TempDir::with_prefix("howdah-python-"));
        Ok(Self(dir.context(|| "cannot make a directory for the job's code")?))
    }

    /// Saves the pickled functions, and returns the path by which to ship them.
    pub fn save_functions(&self, pickle: &[u8]) -> Result<String> {
        self.save(FUNCTIONS, pickle)
    }

    /// Saves the archive of modules, and adds it to the job's.
    pub fn ship_modules(&self, archive: &[u8], conf: &mut Configuration) -> Result {
        let item = protect(qualify_side_file(&format!("{}#{MODULES}", self.save("modules.zip", archive)?))?);
        let list = conf.raw(ARCHIVES).map_or(item.clone(), |earlier| format!("{earlier},{item}"));
        conf.set(ARCHIVES, list);
        Ok(())
    }

    /// Leaves them for a replay, until they are as old as the oldest record.
    pub fn keep(self) {
        let _ = self.0.keep();
    }

    fn save(&self, name: &str, bytes: &[u8]) -> Result<String> {
        let path = self.0.path().join(name);
        fs::write(&path, bytes).context(|| path.display().to_string())?;
        Ok(path.display().to_string())
    }
}

fn remove_old(parent: &Path) {
    let oldest = Duration::from_secs(history::MAX_AGE_DAYS * 24 * 3600);
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|status| status.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > oldest) {
            let _ = os::remove_tree(&entry.path());
        }
    }
}
