//! A sparse index of a run, by which merges find key ranges.
//!
//! Records vary in length, so a run cannot be searched directly. The index holds a *mark*, which is a record's offset
//! and key, for every few kilobytes. To find a key, a merge searches the marks and then scans from the last one before
//! the key.

use std::ops::Range;

/// Bytes of a run between marks. A merge scans half of this for each end of its range in each run.
pub(crate) const STRIDE: u64 = 4 << 10;

/// Marks keep this much of a key. Ranges are cut at marks, so a cut is never longer, and then a
/// key sorts before the cut exactly when its mark does.
const MARK_LEN: usize = 256;

/// The offsets and keys of some of a run's records.
#[derive(Default)]
pub(crate) struct Index {
    marks: Vec<Mark>,
    keys: Vec<u8>,
}

struct Mark {
    offset: u64,
    key_start: u32,
    key_len: u32,
}

impl Index {
    pub fn push(&mut self, offset: u64, key: &[u8]) {
        let key = &key[..key.len().min(MARK_LEN)];
        if let Ok(key_start) = self.keys.len().try_into() {
            self.marks.push(Mark { offset, key_start, key_len: key.len() as u32 });
            self.keys.extend_from_slice(key);
        }
    }

    fn key(&self, mark: &Mark) -> &[u8] {
        &self.keys[mark.key_start as usize..][..mark.key_len as usize]
    }

    /// How many marks sort before `key`.
    pub fn rank(&self, key: &[u8]) -> usize {
        self.marks.partition_point(|mark| self.key(mark) < key)
    }

    /// The marks that hold just what a mark would hold of `key`.
    pub fn ties(&self, key: &[u8]) -> Range<usize> {
        let key = &key[..key.len().min(MARK_LEN)];
        self.rank(key)..self.marks.partition_point(|mark| self.key(mark) <= key)
    }

    /// How many marks lie before `offset`.
    pub fn before_offset(&self, offset: u64) -> usize {
        self.marks.partition_point(|mark| mark.offset < offset)
    }

    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn offset(&self, mark: usize) -> Option<u64> {
        self.marks.get(mark).map(|mark| mark.offset)
    }

    /// The offsets and keys of some marks.
    pub fn marks(&self, which: Range<usize>) -> impl Iterator<Item = (u64, &[u8])> {
        self.marks[which].iter().map(|mark| (mark.offset, self.key(mark)))
    }

    pub fn memory(&self) -> usize {
        self.marks.capacity() * size_of::<Mark>() + self.keys.capacity()
    }

    pub fn shrink(&mut self) {
        self.marks.shrink_to_fit();
        self.keys.shrink_to_fit();
    }

    /// Drops every other mark.
    pub fn thin(&mut self) {
        let mut thinned = Self::default();
        for (offset, key) in self.marks(0..self.len()).skip(1).step_by(2) {
            thinned.push(offset, key);
        }
        thinned.shrink();
        *self = thinned;
    }
}
