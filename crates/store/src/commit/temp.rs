//! Temporary directories on any file system.
//!
//! A local one is a [`Lease`], whose lock shows that its owner lives. Other stores have no locks, so there a local
//! lease stands in for the directory, and holds a note of its path.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use howdah_core::os::{self, Lease, Pool};
use howdah_core::{Error, ErrorKind, Result};

use crate::{Files, Path, memory};

/// The file, in a stand-in, that names the remote directory.
const NOTE: &str = "remote";

/// How the name of a remote directory starts. Its owner's name follows.
const PREFIX: &str = ".howdah-";

/// A private, hidden directory. It is removed on drop or, if the process is killed first, by a later job.
pub struct TempDir {
    path: Path,
    /// The directory itself, or its stand-in. Always `Some` until the drop.
    lease: Option<Lease>,
    /// The way to the directory, if it is remote.
    remote: Option<Files>,
}

impl TempDir {
    /// Whether `path` lies in such a directory, or in memory, and so ends with the run that made it.
    pub fn holds(path: &Path) -> bool {
        // The name of a local pool starts in the same way.
        let is_own = |name: &OsStr| name.as_bytes().starts_with(PREFIX.as_bytes());
        path.scheme() == Some(memory::STORE.scheme) || path.as_std().iter().any(is_own)
    }

    /// A directory inside a local one.
    pub fn inside(parent: &std::path::Path) -> Result<Self> {
        let lease = Pool::inside(parent).lease()?;
        Ok(Self { path: Path::local(lease.path()), lease: Some(lease), remote: None })
    }

    /// A directory from which a rename can reach `target`. On a remote file system it is named after `owner`, and
    /// what an earlier attempt of the same owner left there is removed.
    pub fn near(files: &Files, target: &Path, owner: &str) -> Result<Self> {
        let parent = existing_ancestor(files, target)?;
        if target.is_local() {
            return Self::inside(parent.as_std());
        }
        let stand_ins = Pool::named(&os::disk_temp_dir(), "howdah-remote");
        for abandoned in stand_ins.abandoned() {
            reclaim(files, abandoned, &parent);
        }
        let path = parent.join(format!("{PREFIX}{owner}"));
        let lease = stand_ins.add()?;
        fs::write(lease.path().join(NOTE), path.to_os_string().as_bytes())?;
        remove(files, &path)?;
        files.of(&path)?.mkdirs(&path, Some(0o700))?;
        Ok(Self { path, lease: Some(lease), remote: Some(files.clone()) })
    }

    /// Removes the directory that `owner`, who has died on any machine, made [`near`](Self::near) `target`.
    pub(super) fn remove_abandoned(files: &Files, target: &Path, owner: &str) -> Result {
        if target.is_local() {
            Pool::inside(existing_ancestor(files, target)?.as_std()).remove_abandoned();
            return Ok(());
        }
        let fs = files.of(target)?;
        // Others may have made some of the target's parents since, so it can be in any of them.
        for ancestor in target.ancestors() {
            let dir = ancestor.join(format!("{PREFIX}{owner}"));
            if fs.status(&dir)?.is_some() {
                return remove(files, &dir);
            }
        }
        Ok(())
    }

    /// The directory. A local one starts with a hidden lock file in it.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempDir {
    fn drop(&mut self) {
        if let (Some(files), Some(lease)) = (&self.remote, self.lease.take())
            && remove(files, &self.path).is_err()
        {
            // The note stays, so that a later job tries again.
            lease.abandon();
        }
    }
}

/// The missing parents of an output are made only when it is published, so that a failed job leaves none.
fn existing_ancestor(files: &Files, target: &Path) -> Result<Path> {
    let fs = files.of(target)?;
    for ancestor in target.ancestors() {
        match fs.status(&ancestor)? {
            Some(found) if found.is_dir => return Ok(ancestor),
            Some(_) => {
                return Err(Error::new(
                    ErrorKind::Misconfigured,
                    format!("Parent path is not a directory: {ancestor}"),
                ));
            }
            None => {}
        }
    }
    Err(Error::msg(format!("{target} has no parent directory")))
}

/// Removes the directory of a dead process, if it is on the file system of `here`. Others might be unreachable.
fn reclaim(files: &Files, stand_in: Lease, here: &Path) {
    let Ok(note) = fs::read(stand_in.path().join(NOTE)) else { return };
    let Ok(dir) = Path::parse(OsStr::from_bytes(&note)) else { return };
    // A note that a crash cut short names some parent of the directory.
    if !dir.name().as_bytes().starts_with(PREFIX.as_bytes()) {
        return;
    }
    let is_removed = dir.same_file_system(here) && remove(files, &dir).is_ok();
    if !is_removed {
        stand_in.abandon();
    }
}

fn remove(files: &Files, path: &Path) -> Result {
    files.of(path)?.delete(path, true)?;
    Ok(())
}
