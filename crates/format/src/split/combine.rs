//! `CombineFileInputFormat`'s splits: pieces of several files each.

use howdah_core::Result;
use howdah_store::FileStatus;

use super::settings::MAX_SIZE;
use super::{FileRange, Planner, blocks, is_splittable};

/// Cuts files into pieces of at most the largest split size, then fills each split until it reaches that size.
///
/// Pieces are packed in input order. That is Hadoop's plan for one node; on several, Hadoop groups them by node.
pub(super) fn cut(planner: &mut Planner, listed: &[FileStatus]) -> Result {
    let max_size = match planner.settings.max_size()? {
        0 => u64::MAX,
        max_size => max_size,
    };
    // These three describe the split that is being filled.
    let mut ranges: Vec<FileRange> = Vec::new();
    let mut hosts = Vec::new();
    let mut size = 0;
    for file in listed {
        let located = planner.block_hosts(file)?;
        let splittable = is_splittable(&file.path);
        // A local file is one block, whatever its length.
        let block_size = if splittable && !file.path.is_local() { file.block_size.max(1) } else { u64::MAX };
        let mut start = 0;
        loop {
            let left = (file.len - start).min(block_size - start % block_size);
            let length = if splittable { piece(left, max_size) } else { left };
            if size == 0 {
                hosts = blocks::hosts(&located, file.block_size, start, length);
            }
            ranges.push(FileRange::of(file, start, length));
            start += length;
            size += length;
            if size >= max_size {
                let reason = format!("pieces of files, until they reach {max_size} ({MAX_SIZE})");
                // An empty file is on no node, so Hadoop leaves it for the last split.
                let full = ranges.extract_if(.., |range| range.length > 0).collect();
                planner.push(full, std::mem::take(&mut hosts), reason.into())?;
                size = 0;
            }
            if start == file.len {
                break;
            }
        }
    }
    if ranges.is_empty() { Ok(()) } else { planner.push(ranges, hosts, "all the remaining pieces of files".into()) }
}

/// The next piece of a block with `left` bytes to go. The last two pieces are halves, so that neither is tiny.
fn piece(left: u64, max_size: u64) -> u64 {
    if left > max_size && left < max_size.saturating_mul(2) { left / 2 } else { left.min(max_size) }
}
