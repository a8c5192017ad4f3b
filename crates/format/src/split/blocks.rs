//! `FileInputFormat`'s splits: equal pieces of each file.

use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::{FileStatus, Path};

use super::settings::{MAPS, MAX_SIZE, MIN_SIZE};
use super::{Api, FileRange, Planner};

/// A file's last split may be this much larger than the others.
const SLOP: f64 = 1.1;

/// The bounds that, with a file's block size, give the size of its splits.
pub(super) struct SizeBounds {
    min: u64,
    max: u64,
    /// Where `max` comes from, in words for the user.
    max_reason: String,
}

impl SizeBounds {
    pub(super) fn new(planner: &Planner) -> Result<Self> {
        let min = planner.settings.min_size;
        if planner.api == Api::New {
            return match planner.settings.max_size()? {
                0 => Err(Error::usage(format!("{MAX_SIZE} is 0, which would make a split of every byte"))),
                max => Ok(Self { min, max, max_reason: MAX_SIZE.into() }),
            };
        }
        let total = planner.total_size;
        let maps = planner.settings.maps;
        Ok(Self { min, max: total / maps, max_reason: format!("{total} bytes of input / {MAPS}={maps}") })
    }

    /// The split size for `file`, and what decides it.
    pub(super) fn split_size(&self, file: &FileStatus) -> (u64, &str) {
        match self.max.min(file.block_size) {
            0 if self.min == 1 => (1, "the smallest possible"),
            size if size < self.min => (self.min, MIN_SIZE),
            size if size == file.block_size => (size, "the block size"),
            size => (size, &self.max_reason),
        }
    }
}

pub(super) fn cut(planner: &mut Planner, listed: &[FileStatus], is_splittable: fn(&Path) -> bool) -> Result {
    let bounds = SizeBounds::new(planner)?;
    for file in listed {
        if file.len == 0 {
            planner.push(vec![FileRange::of(file, 0, 0)], Vec::new(), "an empty file".into())?;
            continue;
        }
        let blocks = planner.block_hosts(file)?;
        let add = |planner: &mut Planner, start: u64, length: u64, reason: Arc<str>| {
            // The old API weighs all blocks of a split, and the new one looks only at the first.
            let weighed = if planner.api == Api::Old { length } else { 1 };
            let hosts = hosts(&blocks, file.block_size, start, weighed);
            planner.push(vec![FileRange::of(file, start, length)], hosts, reason)
        };
        if !is_splittable(&file.path) {
            add(planner, 0, file.len, "the whole file: its format cannot be split".into())?;
            continue;
        }
        let (size, why) = bounds.split_size(file);
        planner.check_room((file.len / size).saturating_sub(1))?;
        let full: Arc<str> = format!("the split size, {size} ({why})").into();
        let mut rest = file.len;
        while rest as f64 / size as f64 > SLOP {
            add(planner, file.len - rest, size, full.clone())?;
            rest -= size;
        }
        let part = if rest == file.len { "the whole file" } else { "the rest of the file" };
        let fit = if rest > size { "at most 10% over" } else { "within" };
        add(planner, file.len - rest, rest, format!("{part}: {fit} {full}").into())?;
    }
    Ok(())
}

/// The hosts that hold most of `length` bytes at `start`, as many as one block has.
pub(super) fn hosts(blocks: &[Vec<String>], block_size: u64, start: u64, length: u64) -> Vec<String> {
    let block_size = block_size.max(1);
    let end = start + length.max(1);
    let index = |offset: u64| ((offset / block_size) as usize).min(blocks.len().saturating_sub(1));
    let mut shares: Vec<(&String, u64)> = Vec::new();
    for (at, block) in blocks.iter().enumerate().take(index(end - 1) + 1).skip(index(start)) {
        let block_start = at as u64 * block_size;
        let share = end.min(block_start + block_size).saturating_sub(start.max(block_start));
        for host in block {
            match shares.iter_mut().find(|(known, _)| *known == host) {
                Some((_, bytes)) => *bytes += share,
                None => shares.push((host, share)),
            }
        }
    }
    shares.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
    shares.into_iter().take(blocks.get(index(start)).map_or(0, Vec::len)).map(|(host, _)| host.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_over_two_blocks_goes_where_most_of_it_is() {
        let blocks = [["a", "b"], ["c", "b"]].map(|hosts| hosts.map(String::from).to_vec());
        assert_eq!(hosts(&blocks, 100, 90, 1), ["a", "b"]);
        assert_eq!(hosts(&blocks, 100, 90, 100), ["b", "c"]);
        assert_eq!(hosts(&blocks, 100, 500, 10), ["c", "b"]);
        assert!(hosts(&[], 100, 0, 10).is_empty());
    }
}
