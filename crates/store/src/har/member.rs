//! A file in an archive, as a stretch of its part.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use super::index::Extent;
use crate::ReadFile;

pub(super) struct Member {
    part: Arc<dyn ReadFile>,
    start: u64,
    len: u64,
}

impl Member {
    /// `part` must hold all of `extent`.
    pub(super) fn open(part: Arc<dyn ReadFile>, extent: &Extent) -> Arc<dyn ReadFile> {
        Arc::new(Self { part, start: extent.start, len: extent.len })
    }

    fn in_part(&self, range: Range<u64>) -> Range<u64> {
        let end = range.end.min(self.len);
        self.start + range.start.min(end)..self.start + end
    }
}

impl ReadFile for Member {
    fn len(&self) -> u64 {
        self.len
    }

    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send> {
        self.part.clone().stream(self.in_part(range))
    }

    fn stream_early(self: Arc<Self>, range: Range<u64>) -> Option<Box<dyn Read + Send>> {
        self.part.clone().stream_early(self.in_part(range))
    }
}

/// The hosts of each block of a file, given those of its part. A file starts anywhere in a block of the part, so each
/// of its own blocks gets the hosts that have its middle, and with that most of it.
pub(super) fn block_hosts(part_hosts: &[Vec<String>], block_size: u64, extent: &Extent) -> Vec<Vec<String>> {
    let block_size = block_size.max(1);
    let mut hosts = Vec::new();
    for offset in (0..extent.len.max(1)).step_by(block_size as usize) {
        let middle = extent.start + offset + (extent.len - offset).min(block_size) / 2;
        let block = (middle / block_size) as usize;
        hosts.extend(part_hosts.get(block).or(part_hosts.last()).cloned());
        if block + 1 >= part_hosts.len() {
            break;
        }
    }
    hosts
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[test]
    fn a_block_has_the_hosts_of_most_of_its_bytes() {
        let part_hosts = ["a", "b", "c"].map(|host| vec![host.to_owned()]);
        for (start, len, expected) in [(0, 0, "a"), (90, 5, "a"), (90, 40, "b"), (10, 290, "abc"), (60, 200, "bc")] {
            let extent = Extent { part: OsStr::new("part-0").into(), start, len };
            assert_eq!(block_hosts(&part_hosts, 100, &extent).concat().concat(), expected, "{start}+{len}");
        }
    }
}
