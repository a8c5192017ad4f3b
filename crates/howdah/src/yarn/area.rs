//! The user's private directories on the cluster.

use crate::fs::{FileSystem, Path};
use crate::staging::places::ROOT;
use crate::{Error, ErrorKind, Result};

const PRIVATE: u32 = 0o700;

/// Makes `dir`, or checks that it is the user's, and closes it to everyone else. Whoever could write in it could
/// have their own code run as this user.
pub(super) fn claim(fs: &dyn FileSystem, dir: &Path, user: &str) -> Result {
    let status = match fs.status(dir)? {
        Some(status) => status,
        None => fs.mkdirs(dir, Some(PRIVATE)).and_then(|()| fs.existing(dir))?,
    };
    if status.owner != user || !status.is_dir {
        let message =
            format!("the staging directory {dir} belongs to {}, and must be a directory of {user}", status.owner);
        return Err(Error::new(ErrorKind::PermissionDenied, message).with_hint(format!("remove it, or set {ROOT}")));
    }
    if status.mode & 0o777 != PRIVATE { fs.set_permission(dir, PRIVATE) } else { Ok(()) }
}

/// A job's staging directory, which is removed on drop unless the job has been handed to the cluster.
pub(super) struct JobDir<'a> {
    fs: &'a dyn FileSystem,
    pub path: &'a Path,
}

impl<'a> JobDir<'a> {
    pub fn create(fs: &'a dyn FileSystem, path: &'a Path) -> Result<Self> {
        if fs.status(path)?.is_some() {
            return Err(Error::new(
                ErrorKind::AlreadyExists,
                format!("the job's staging directory {path} already exists"),
            ));
        }
        fs.mkdirs(path, Some(PRIVATE))?;
        Ok(Self { fs, path })
    }

    pub fn hand_over(self) {
        std::mem::forget(self);
    }
}

impl Drop for JobDir<'_> {
    fn drop(&mut self) {
        log::info!(target: "mapreduce.JobSubmitter", "Cleaning up the staging area {}", self.path);
        if let Err(error) = self.fs.delete(self.path, true) {
            log::warn!(target: "mapreduce.JobSubmitter", "{error}");
        }
    }
}
