//! Aggregated logs in the indexed format, which sites call `IndexedFormat` or `IFile`.
//!
//! A file starts with the job's mark. Each round of aggregation appends its logs, each compressed by itself, then an
//! index of all rounds so far, the index's length, and the mark again.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_runtime::task::JobId;
use howdah_store::{FileStatus, FileSystem, Path, ReadFile};
use sha2::{Digest, Sha256};

use super::aggregated::Tails;
use super::{serialized, tfile};

const MARK_LENGTH: u64 = 32;
/// The size from which Hadoop too doubts an index.
const MAX_INDEX: u64 = 64 << 20;
/// Ends the name of a small file that exists while a round is being written, or after it has failed.
const MARKER_SUFFIX: &str = "-checksum";

pub(super) fn is_marker(path: &Path) -> bool {
    path.name().to_string_lossy().ends_with(MARKER_SUFFIX)
}

/// Where the last complete round of `path` ends, if its node's marker says that another has been begun.
pub(super) fn complete_length(fs: &dyn FileSystem, path: &Path, neighbours: &[FileStatus]) -> Result<Option<u64>> {
    let name = path.name().to_string_lossy();
    for marker in neighbours {
        let marker_name = marker.path.name().to_string_lossy();
        if marker_name.strip_suffix(MARKER_SUFFIX).is_some_and(|node| name.starts_with(node)) {
            // It holds the length of a file's name in four bytes, the name, and that file's length.
            let content = fs.read(&marker.path)?;
            if let Some((counted_name, length)) = content.split_last_chunk()
                && counted_name.get(4..) == Some(name.as_bytes())
            {
                return Ok(Some(u64::from_be_bytes(*length)));
            }
        }
    }
    Ok(None)
}

pub(super) fn is_indexed(file: &Arc<dyn ReadFile>, job: JobId) -> Result<bool> {
    Ok(bytes(file, 0..MARK_LENGTH)? == mark(job))
}

/// Adds to `tails` the logs in the first `length` bytes of `file`.
pub(super) fn read(file: &Arc<dyn ReadFile>, length: u64, job: JobId, tails: &mut Tails) -> Result {
    let incomplete = || Error::msg("it does not end with an index; its node may still be writing it");
    let index_end = length.saturating_sub(4 + MARK_LENGTH);
    let footer = bytes(file, index_end..length)?;
    let (index_length, last_mark) = footer.split_first_chunk().ok_or_else(incomplete)?;
    let index_length = u64::from(u32::from_be_bytes(*index_length));
    if last_mark != mark(job) || index_length > index_end.min(MAX_INDEX) {
        return Err(incomplete());
    }
    let index = bytes(file, index_end - index_length..index_end)?;
    let objects = serialized::objects(&index).ok_or_else(|| Error::msg("its index is damaged"))?;
    let compression = objects.iter().find_map(|object| object.text("compressName")).unwrap_or("none");
    for log in &objects {
        let (Some(container), Some(name)) = (log.text("containerId"), log.text("fileName")) else { continue };
        let number = |field| log.number(field).ok_or_else(|| Error::msg(format!("its index lacks a {field}")));
        let mut size = number("fileSize")?;
        if size == 0 || !(tails.wanted)(container, name) {
            continue;
        }
        let mut start = number("startIndex")?;
        let end = start.saturating_add(number("fileCompressedSize")?);
        if compression == "none" {
            // The start of a long log need not even be fetched.
            let surplus = tails.surplus(size);
            start = start.saturating_add(surplus).min(end);
            size -= surplus;
        }
        tails.append(container, name, tfile::decompressed(file, start..end, compression.as_bytes())?, size)?;
    }
    Ok(())
}

fn mark(job: JobId) -> Vec<u8> {
    Sha256::digest(job.application()).to_vec()
}

fn bytes(file: &Arc<dyn ReadFile>, range: Range<u64>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Arc::clone(file).stream(range).read_to_end(&mut bytes)?;
    Ok(bytes)
}
