//! A table that is built once and then only read: the small side of a join.
//!
//! Records lie in an arena, and each links to the next one with the same key. A slot holds a part of a key's hash and
//! the place of its first record. So a probe misses the cache twice, and [`Probes`] has both fetched ahead of time.
//!
//! If all keys are small numbers, each has the slot of that number. Keys that come in order then miss the cache seldom.

use std::io;

use memmap2::MmapMut;

use super::arena::{Arena, NOWHERE, Place, read_u32, write_u32};
use super::batch::{BATCH, Hasher};
use crate::{budget, bytes, record};

/// Where a record has its link and its two lengths, and where its key starts. Its value follows the key.
const LINK: usize = 0;
const KEY_LEN: usize = 4;
const VALUE_LEN: usize = 8;
const HEADER: usize = 12;

/// A batch of probes ends once it has this many bytes.
const BATCH_BYTES: usize = 128 << 10;

/// A tag and a place. The tag of a free slot is 0.
type Slot = [u32; 2];

#[inline(always)]
fn tag(hash: u64) -> u32 {
    hash as u32 | 1
}

#[inline(always)]
fn key_of(record: &[u8]) -> &[u8] {
    &record[HEADER..][..read_u32(record, KEY_LEN) as usize]
}

/// The number that a key of four or eight bytes is, or `u64::MAX` for any other key.
#[inline(always)]
fn number_of(key: &[u8]) -> u64 {
    match <[u8; 4]>::try_from(key) {
        Ok(bytes) => u32::from_be_bytes(bytes).into(),
        Err(_) => key.try_into().map_or(u64::MAX, u64::from_be_bytes),
    }
}

/// Gathers the records of a [`Lookup`].
pub struct LookupBuilder {
    records: Arena,
    /// The latest record. Until the table is built, each links to the one before it.
    last: Place,
    count: usize,
    /// The greatest [number](number_of) among the keys.
    greatest: u64,
    /// How much more memory it may take.
    room: usize,
}

impl LookupBuilder {
    /// A builder of a table that takes at most `memory` bytes.
    pub fn new(memory: usize) -> Self {
        Self { records: Arena::default(), last: NOWHERE, count: 0, greatest: 0, room: memory }
    }

    /// Adds a record, or returns false if there is no memory for it.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> io::Result<bool> {
        record::check_size(key, value)?;
        let may_take = |size| self.room.checked_sub(size).map(|rest| self.room = rest).is_some();
        let Some(place) = self.records.allocate(HEADER + key.len() + value.len(), may_take)? else { return Ok(false) };
        let record = self.records.at_mut(place);
        write_u32(record, LINK, std::mem::replace(&mut self.last, place));
        write_u32(record, KEY_LEN, key.len() as u32);
        write_u32(record, VALUE_LEN, value.len() as u32);
        bytes::copy(&mut record[HEADER..], key);
        bytes::copy(&mut record[HEADER + key.len()..], value);
        self.count += 1;
        self.greatest = self.greatest.max(number_of(key));
        Ok(true)
    }

    /// The table, unless there is no memory for its slots.
    pub fn finish(self) -> io::Result<Option<Lookup>> {
        // At most half of the slots are taken, so a search for a missing key ends soon.
        let slot_count = 2 * self.count + 1;
        if slot_count * size_of::<Slot>() > self.room {
            return Ok(None);
        }
        let slots = budget::map(slot_count * size_of::<Slot>())?;
        // The last slot stays free, and so ends the search for any key that is not among those numbers.
        let stride = (self.greatest < slot_count as u64 - 1).then(|| u64::MAX / slot_count as u64 + 1);
        let mut lookup = Lookup { hasher: Hasher::new(), stride, records: self.records, slots, slot_count };

        // Records are added from the last to the first, each in front of its key's list, which ends up in order.
        let mut next = self.last;
        let mut batch = Vec::with_capacity(BATCH);
        while next != NOWHERE {
            while next != NOWHERE && batch.len() < BATCH {
                let record = lookup.records.at(next);
                batch.push((next, lookup.hash(key_of(record))));
                next = read_u32(record, LINK);
            }
            lookup.fetch_slots(batch.iter().map(|&(_, hash)| lookup.home(hash)));
            for (place, hash) in batch.drain(..) {
                lookup.prepend(place, hash);
            }
        }
        Ok(Some(lookup))
    }
}

/// The values of each key, in the order in which they were pushed. Any number of threads may read it.
pub struct Lookup {
    hasher: Hasher,
    /// If keys are placed by their numbers: by how much the hashes of neighbouring slots differ.
    stride: Option<u64>,
    records: Arena,
    slots: MmapMut,
    slot_count: usize,
}

impl Lookup {
    #[inline(always)]
    fn slots(&self) -> &[Slot] {
        &bytemuck::cast_slice(&self.slots)[..self.slot_count]
    }

    /// The first slot to probe for `hash`.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slot_count as u128) >> 64) as usize
    }

    /// A prefetch holds the processor up until its page is found. In a tight loop those waits overlap.
    #[inline(always)]
    fn fetch_slots(&self, slots: impl Iterator<Item = usize>) {
        for slot in slots {
            bytes::prefetch(self.slots.as_ptr().cast::<Slot>().wrapping_add(slot));
        }
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        match self.stride {
            Some(stride) => number_of(key).saturating_mul(stride),
            None => self.hasher.of_text(key),
        }
    }

    /// The first slot from `at` on that is free, or that has the tag of `hash` and a record that `matches`.
    #[inline(always)]
    fn find(&self, mut at: usize, hash: u64, matches: impl Fn(Place) -> bool) -> usize {
        let slots = self.slots();
        loop {
            let [found, place] = slots[at];
            if found == 0 || found == tag(hash) && matches(place) {
                return at;
            }
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
    }

    /// The first record of a slot's key.
    #[inline(always)]
    fn first_record(&self, slot: usize) -> Place {
        let [found, place] = self.slots()[slot];
        if found == 0 { NOWHERE } else { place }
    }

    /// Whether the key of a record is the first `len` of `bytes`.
    #[inline(always)]
    fn has_key(&self, place: Place, bytes: &[u8], len: usize) -> bool {
        let record = self.records.at(place);
        read_u32(record, KEY_LEN) as usize == len && bytes::shared(&record[HEADER..], bytes, len) == len
    }

    fn prepend(&mut self, place: Place, hash: u64) {
        let record = self.records.at(place);
        let len = key_of(record).len();
        let slot = self.find(self.home(hash), hash, |other| self.has_key(other, &record[HEADER..], len));
        let later = self.first_record(slot);
        write_u32(self.records.at_mut(place), LINK, later);
        bytemuck::cast_slice_mut(&mut self.slots)[slot] = [tag(hash), place];
    }
}

/// The values that a [`Lookup`] has for one key.
pub struct Matches<'a> {
    records: &'a Arena,
    next: Place,
}

impl Matches<'_> {
    /// Whether there is no further value.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.next == NOWHERE
    }
}

impl<'a> Iterator for Matches<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.is_empty() {
            return None;
        }
        let record = self.records.at(self.next);
        self.next = read_u32(record, LINK);
        self.records.fetch(self.next, 0);
        Some(&record[HEADER + key_of(record).len()..][..read_u32(record, VALUE_LEN) as usize])
    }
}

/// A record that waits in [`Probes`].
struct Probe {
    hash: u64,
    slot: usize,
    key_len: usize,
    value_len: usize,
}

/// One worker's records that wait to be looked up together, so that their cache misses overlap.
pub struct Probes<'a> {
    lookup: &'a Lookup,
    waiting: Vec<Probe>,
    /// Their keys and values.
    bytes: Vec<u8>,
}

impl<'a> Probes<'a> {
    /// An empty batch.
    pub fn new(lookup: &'a Lookup) -> Self {
        Self { lookup, waiting: Vec::with_capacity(BATCH), bytes: Vec::new() }
    }

    /// Adds a record, and returns whether it is time to [`drain`](Self::drain).
    #[inline(always)]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> bool {
        let hash = self.lookup.hash(key);
        self.waiting.push(Probe { hash, slot: self.lookup.home(hash), key_len: key.len(), value_len: value.len() });
        bytes::append(&mut self.bytes, key);
        bytes::append(&mut self.bytes, value);
        self.waiting.len() == BATCH || self.bytes.len() >= BATCH_BYTES
    }

    /// Gives `visit` the key and the value of each waiting record, in order, with what the table has for that key.
    #[inline(always)]
    pub fn drain<E>(&mut self, mut visit: impl FnMut(&[u8], &[u8], Matches<'a>) -> Result<(), E>) -> Result<(), E> {
        let lookup = self.lookup;
        lookup.fetch_slots(self.waiting.iter().map(|probe| probe.slot));
        for probe in &mut self.waiting {
            // An equal tag nearly always means an equal key, so that record is the one to fetch.
            probe.slot = lookup.find(probe.slot, probe.hash, |_| true);
        }
        for probe in &self.waiting {
            let place = lookup.first_record(probe.slot);
            lookup.records.fetch(place, 0);
            lookup.records.fetch(place, HEADER + 32);
        }
        let mut rest = &self.bytes[..];
        let visited = self.waiting.drain(..).try_for_each(|probe| {
            let slot = lookup.find(probe.slot, probe.hash, |place| lookup.has_key(place, rest, probe.key_len));
            let (key, value) = rest[..probe.key_len + probe.value_len].split_at(probe.key_len);
            rest = &rest[key.len() + value.len()..];
            visit(key, value, Matches { records: &lookup.records, next: lookup.first_record(slot) })
        });
        self.bytes.clear();
        visited
    }
}
