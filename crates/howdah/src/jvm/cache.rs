//! The cache of things that are slow to make and can be made again: Hadoop's jars, the bridge, unpacked jars.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::{Context, Error, Result};

/// `HOWDAH_CACHE`, else `howdah` in the user's cache directory.
pub(super) fn root() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = variable("HOWDAH_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("howdah")))
        .or_else(|| Some(env::home_dir()?.join(".cache/howdah")))
        .ok_or_else(|| Error::usage("there is no home directory for a cache").with_hint("set HOWDAH_CACHE"))?;
    Ok(std::path::absolute(root)?)
}

/// The cache's directory `name`, which `fill` makes if it is not there yet.
///
/// One process fills it while the others wait, and it gets its name only when it is complete.
pub(super) fn directory(name: impl AsRef<Path>, fill: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let directory = root()?.join(name);
    if directory.is_dir() {
        return Ok(directory);
    }
    let place = || format!("cache {}", directory.display());
    let parent = directory.parent().unwrap_or(&directory);
    DirBuilder::new().recursive(true).mode(0o700).create(parent).context(place)?;
    let lock = File::create(directory.with_added_extension("lock")).context(place)?;
    lock.lock().context(place)?;
    if directory.is_dir() {
        return Ok(directory);
    }
    // An interrupted attempt may have left a child that still writes, so each attempt has a directory of its own.
    let attempts = directory.with_added_extension("partial");
    let _ = fs::remove_dir_all(&attempts);
    let attempt = attempts.join(std::process::id().to_string());
    fs::create_dir_all(&attempt).context(place)?;
    let filled = fill(&attempt).and_then(|()| fs::rename(&attempt, &directory).context(place));
    let _ = fs::remove_dir_all(&attempts);
    filled.map(|()| directory)
}
