//! Fixtures that are slow to make, kept in the build directory between runs.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// A directory that `fill` makes once for each `name` and `recipe`, however many tests ask at the same time.
pub fn cached(name: &str, recipe: impl Hash, fill: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    let root = crate::howdah_exe().with_file_name("testkit");
    let directory = root.join(format!("{name}-{:016x}", hasher.finish()));
    fs::create_dir_all(&root).unwrap();
    let lock = File::create(directory.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    // Filled in place, since a virtual environment cannot be moved.
    let done = directory.with_added_extension("done");
    if !done.exists() {
        let _ = fs::remove_dir_all(&directory);
        fs::create_dir(&directory).unwrap();
        fill(&directory);
        fs::write(done, "").unwrap();
    }
    directory
}
