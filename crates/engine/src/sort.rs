//! Buffers records and sorts them.
//!
//! Records stay where they were pushed. What moves is a 16-byte entry for each: seven key bytes and
//! the record's place. Entries that tie load their next seven bytes, so no comparison follows a pointer.

use crate::budget;
use crate::bytes;
use crate::record::{self, Header, Layout, PADDING, Record, SortKey};
use memmap2::MmapMut;
use std::io;

/// Key bytes in an entry.
const WORD: usize = 7;

/// Up to this many entries, comparing beats another radix pass.
const SMALL: usize = 192;

/// The most bits of a radix pass: its buckets' open cache lines fit the second-level cache.
const RADIX_BITS: u32 = 12;

/// How many entries ahead a pass that visits records fetches them.
const AHEAD: usize = 16;

/// From the top: a word of the key (64 bits), the record's offset (32) and its size (32). Records lie
/// in the order pushed, so comparing whole entries is a stable sort.
type Entry = u128;

/// An entry, and its place in the radix sort's second array.
const PER_RECORD: usize = 2 * size_of::<Entry>();

fn word_of(entry: Entry) -> u64 {
    (entry >> 64) as u64
}

fn offset_of(entry: Entry) -> usize {
    (entry >> 32) as u32 as usize
}

/// Records in memory, which it sorts by partition and key. Equal keys keep their order.
pub struct SortBuffer {
    layout: Layout,
    /// The records, [`PADDING`], and while sorted the entries. Mapped at the first push.
    memory: Option<MmapMut>,
    mapped: usize,
    capacity: usize,
    used: usize,
    count: usize,
    /// What is left of the memory for more records and their entries.
    room: usize,
}

impl SortBuffer {
    /// A buffer that takes `bytes` of memory, or more to hold a single larger record.
    pub fn new(bytes: usize, partitions: u32) -> Self {
        Self::with_layout(bytes, Layout::new(partitions, false))
    }

    pub(crate) fn with_layout(bytes: usize, layout: Layout) -> Self {
        Self {
            layout,
            memory: None,
            mapped: 0,
            capacity: bytes.clamp(4096, record::MAX_RECORD),
            used: 0,
            count: 0,
            room: 0,
        }
    }

    /// Adds a record, or returns false if the buffer is full. An empty buffer is never full.
    #[inline(always)]
    pub fn push(&mut self, partition: u32, key: &[u8], value: &[u8]) -> io::Result<bool> {
        let header = Header::new(self.layout.prefix + key.len(), value.len());
        if header.end + PER_RECORD > self.room {
            if self.count > 0 {
                return Ok(false);
            }
            record::check_size(key, value)?;
            self.make_room(header.end + PER_RECORD)?;
        }
        let memory = self.memory.as_deref_mut().unwrap_or_default();
        self.layout.write(&mut memory[self.used..], header, partition, key, value);
        self.used += header.end;
        self.room -= header.end + PER_RECORD;
        self.count += 1;
        Ok(true)
    }

    #[cold]
    fn make_room(&mut self, needed: usize) -> io::Result<()> {
        let size = self.capacity.max(needed + 2 * PADDING);
        if self.mapped != size {
            (self.memory, self.mapped) = (None, 0);
            (self.memory, self.mapped) = (Some(budget::map(size)?), size);
        }
        self.room = size - 2 * PADDING;
        Ok(())
    }

    /// Whether it holds no record.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The size of the records as a run.
    pub(crate) fn run_len(&self) -> usize {
        self.used
    }

    /// Drops the records and keeps the memory.
    pub fn clear(&mut self) {
        (self.used, self.count, self.room) = (0, 0, 0);
    }

    fn entries_start(&self) -> usize {
        (self.used + PADDING).next_multiple_of(size_of::<Entry>())
    }

    /// Sorts the records. The buffer then counts as full until it is cleared.
    pub fn sort(&mut self) {
        let start = self.entries_start();
        let Some(memory) = &mut self.memory else { return };
        let (records, rest) = memory.split_at_mut(start);
        let (entries, spare) = bytemuck::cast_slice_mut(&mut rest[..self.count * PER_RECORD]).split_at_mut(self.count);
        let mut offset = 0;
        for entry in entries.iter_mut() {
            let header = Header::read(&records[offset..]);
            let word = bytes::word::<WORD>(&records[offset + header.key..], self.layout.sorted_len(header));
            *entry = Entry::from(word) << 64 | (offset << 32 | header.end) as Entry;
            offset += header.end;
            bytes::prefetch(records.as_ptr().wrapping_add(offset + 1024));
        }
        Sorter { records, layout: self.layout, pending: vec![(0..self.count, 0)], ends: Vec::new() }
            .sort(entries, spare);
        self.room = 0;
    }

    /// The sorted records, each with its header and the column in which it differs from the one before.
    #[inline(always)]
    pub(crate) fn stored(&self) -> impl Iterator<Item = (&[u8], Header, u8)> {
        let memory = self.memory.as_deref().unwrap_or_default();
        let entries: &[Entry] = match self.count {
            0 => &[],
            count => bytemuck::cast_slice(&memory[self.entries_start()..][..count * size_of::<Entry>()]),
        };
        let mut before: Option<SortKey> = None;
        entries.iter().enumerate().map(
            #[inline(always)]
            move |(i, &entry)| {
                if let Some(&later) = entries.get(i + AHEAD) {
                    let start = memory.as_ptr().wrapping_add(offset_of(later));
                    let last = (later as u32 as usize - 1).min(191);
                    [0, last / 2, last].into_iter().for_each(|at| bytes::prefetch(start.wrapping_add(at)));
                }
                let record = &memory[offset_of(entry)..];
                let header = Header::read(record);
                let key = SortKey { bytes: &record[header.key..], len: self.layout.sorted_len(header) };
                (record, header, before.replace(key).map_or(0, |before| before.compare(key, 0).0))
            },
        )
    }

    /// The records with their partitions, in order. Call [`sort`](Self::sort) first.
    pub fn records(&self) -> impl Iterator<Item = (u32, Record<'_>)> {
        self.stored().map(|(record, header, column)| {
            let key = &record[header.key..header.value];
            let (value, first) = (&record[header.value..header.end], column != record::EQUAL);
            (self.layout.partition_of(key), Record { key: &key[self.layout.prefix..], value, first })
        })
    }
}

/// A most-significant-digit sort. Its work list stands in for recursion, whose depth keys would choose.
struct Sorter<'a> {
    records: &'a [u8],
    layout: Layout,
    /// Unsorted stretches, each with the count of key bytes before its words. Entries that have equal
    /// words are in the order pushed.
    pending: Vec<(std::ops::Range<usize>, usize)>,
    ends: Vec<u32>,
}

impl Sorter<'_> {
    fn sort(&mut self, all: &mut [Entry], spare: &mut [Entry]) {
        while let Some((range, depth)) = self.pending.pop() {
            let (base, entries) = (range.start, &mut all[range]);
            let Some(&first) = entries.first() else { continue };
            let differing = entries.iter().fold(0, |bits, &entry| bits | (word_of(entry) ^ word_of(first)));
            if differing == 0 {
                self.deepen(entries, base, depth);
            } else if entries.len() <= SMALL || entries.is_sorted() {
                self.finish(entries, base, depth);
            } else {
                self.scatter(entries, &mut spare[..entries.len()], differing, base, depth);
            }
        }
    }

    /// One radix pass, on the highest of the `differing` bits.
    fn scatter(&mut self, entries: &mut [Entry], spare: &mut [Entry], differing: u64, base: usize, depth: usize) {
        let top = u64::BITS - differing.leading_zeros();
        let bits = (entries.len().ilog2() - 1).min(RADIX_BITS).min(top - differing.trailing_zeros());
        let digit = |entry: Entry| (word_of(entry) >> (top - bits)) as usize & ((1 << bits) - 1);
        let mut ends = std::mem::take(&mut self.ends);
        ends.clear();
        ends.resize(1 << bits, 0);
        for (&entry, copy) in entries.iter().zip(spare.iter_mut()) {
            ends[digit(entry)] += 1;
            *copy = entry;
        }
        ends.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
        for &entry in spare.iter() {
            let end = &mut ends[digit(entry)];
            entries[*end as usize] = entry;
            *end += 1;
        }
        let mut start = 0;
        for end in ends.iter().map(|&end| end as usize) {
            match end - start {
                0 | 1 => {}
                ..=SMALL => self.finish(&mut entries[start..end], base + start, depth),
                _ => self.pending.push((base + start..base + end, depth)),
            }
            start = end;
        }
        self.ends = ends;
    }

    /// Sorts by the present words, and passes on the ties.
    fn finish(&mut self, entries: &mut [Entry], mut base: usize, depth: usize) {
        entries.sort_unstable();
        for tied in entries.chunk_by_mut(|a, b| word_of(*a) == word_of(*b)) {
            if tied.len() > 1 {
                self.deepen(tied, base, depth);
            }
            base += tied.len();
        }
    }

    /// Gives entries with equal words their next words, unless their keys have ended.
    fn deepen(&mut self, entries: &mut [Entry], base: usize, depth: usize) {
        if usize::from(word_of(entries[0]) as u8) < WORD {
            return;
        }
        let mut depth = depth + WORD;
        // A long stretch that all keys share is passed in one step.
        while let shared @ WORD.. = self.load(entries, depth) {
            depth += shared;
        }
        self.pending.push((base..base + entries.len(), depth));
    }

    /// Loads the words at `depth`, and returns how many bytes all keys share from there, if that is a word or more.
    #[inline(always)]
    fn load(&self, entries: &mut [Entry], depth: usize) -> usize {
        let rest_of = |entry: Entry| {
            let record = &self.records[offset_of(entry)..];
            let header = Header::read(record);
            (&record[header.key + depth..], self.layout.sorted_len(header) - depth)
        };
        let (first, mut shared) = rest_of(entries[0]);
        for i in 0..entries.len() {
            if let Some(&later) = entries.get(i + AHEAD) {
                bytes::prefetch(self.records.as_ptr().wrapping_add(offset_of(later)));
                bytes::prefetch(self.records.as_ptr().wrapping_add(offset_of(later) + depth + 8));
            }
            let (rest, len) = rest_of(entries[i]);
            entries[i] = Entry::from(bytes::word::<WORD>(rest, len)) << 64 | Entry::from(entries[i] as u64);
            if shared >= WORD && i > 0 {
                shared = bytes::shared(first, rest, shared.min(len));
            }
        }
        shared
    }
}
