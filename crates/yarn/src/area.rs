//! The user's private directories on the cluster.

use howdah_core::{Error, ErrorKind, Result};
use howdah_store::{FileSystem, Path};

use crate::staging::places::ROOT;

pub(super) const PRIVATE: u32 = 0o700;

/// Makes `dir`, or checks that it is the user's, and closes it to everyone else. Whoever could write in it could
/// have their own code run as this user.
pub(super) fn claim(fs: &dyn FileSystem, dir: &Path, user: &str) -> Result {
    let status = match fs.status(dir)? {
        Some(status) => status,
        None => fs.mkdirs(dir, Some(PRIVATE)).and_then(|()| fs.existing(dir))?,
    };
    // A bucket has no owners or modes. Its own policy says who may write in it.
    if fs.creates_atomically() && status.is_dir {
        return Ok(());
    }
    if status.owner != user || !status.is_dir {
        let message =
            format!("the staging directory {dir} belongs to {}, and must be a directory of {user}", status.owner);
        return Err(Error::new(ErrorKind::PermissionDenied, message).with_hint(format!("remove it, or set {ROOT}")));
    }
    if status.mode & 0o777 != PRIVATE { fs.set_permission(dir, PRIVATE) } else { Ok(()) }
}
