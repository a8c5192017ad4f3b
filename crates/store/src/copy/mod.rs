//! Copies or moves files and trees, within a store or between any two.
//!
//! A file gets its name only when it is whole, and the source of a move goes only when its copy is on the disk. The
//! caller says where each source goes, since commands have different rules for that. [`copy_files`] does the copying,
//! for a [`Transfer`] of whole trees or for any other [`Queue`] of files.

mod compare;
mod file;
mod options;
mod transfer;
mod workers;

use howdah_core::{Error, Result};

pub use self::compare::{has_checksums, same_content};
pub use self::options::{CopyOptions, Preserve};
pub use self::transfer::Transfer;
pub use self::workers::{Failure, FileCopy, Queue, copy_files};
pub use crate::draft::DraftTag;
use crate::{FileStatus, Item, Path};

/// Whether two statuses of one file show the same content. An object's time is no guide, since a listing may give it
/// more exactly than a look-up does.
pub(crate) fn is_unchanged(before: &FileStatus, now: &FileStatus) -> bool {
    match (&before.version, &now.version) {
        (Some(old), Some(new)) => old == new,
        _ => before.len == now.len && before.modified == now.modified,
    }
}

/// Fails if `target` is `source` or lies in it, even by way of links.
pub fn refuse_overlap(source: &Item, target: &Item) -> Result {
    let from = without_links(&source.path);
    let to = without_links(&target.path);
    if from == to {
        Err(Error::msg(format!("`{source}' to `{}': are identical", target.path)))
    } else if to.starts_with(&from) {
        Err(Error::msg(format!("`{source}' to `{target}': is a subdirectory of itself")))
    } else {
        Ok(())
    }
}

/// `path` with the links resolved in the part of it that exists.
pub fn without_links(path: &Path) -> Path {
    if path.is_local() {
        for existing in path.as_std().ancestors() {
            if let (Ok(real), Ok(rest)) = (existing.canonicalize(), path.as_std().strip_prefix(existing)) {
                return path.with_path(real.join(rest));
            }
        }
    }
    path.clone()
}
