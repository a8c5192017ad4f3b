//! A hash table that takes records a batch at a time.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::batch::{BATCH, FoldKey, Hasher, Key, Pending};
use super::memory::{KeyStore, Slot, SlotAddresses, Slots};
use crate::budget::{Budget, HUGE_PAGE};

/// How many slots from a key's home on have been fetched when its batch arrives.
const NEAR: usize = 3;

pub(super) struct Table<S: Copy> {
    budget: Arc<Budget>,
    hasher: Hasher,
    slots: Slots<S>,
    keys: KeyStore,
    len: usize,
    /// From `1 << dense_bits` slots on it runs three quarters full, as fresh memory then costs more than probes. Below
    /// that it grows when a quarter full, if it can.
    dense_bits: u32,
}

/// The first slot from `at` on that is free or `matches`.
#[inline(always)]
fn find<S: Copy>(slots: &mut [Slot<S>], at: usize, matches: impl Fn(Key) -> bool) -> &mut Slot<S> {
    &mut slots[position(slots, at, matches)]
}

#[inline(always)]
fn position<S: Copy>(slots: &[Slot<S>], mut at: usize, matches: impl Fn(Key) -> bool) -> usize {
    while !matches(slots[at].key()) && !slots[at].key().is_none() {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

/// Puts a record with a short key in the slot that was found for it, and returns how many keys that added.
#[inline(always)]
fn put<S: Copy, E>(
    slot: &mut Slot<S>,
    record: &Pending<S>,
    fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
) -> Result<usize, E> {
    match slot.state() {
        Some(state) => fold(state, record.state, FoldKey { key: &record.key, block: &[] }).map(|()| 0),
        None => {
            *slot = Slot::new(record.key, record.state);
            Ok(1)
        }
    }
}

impl<S: Copy> Table<S> {
    pub fn new(budget: Arc<Budget>, hasher: Hasher, dense_bits: u32) -> io::Result<Self> {
        Ok(Self { budget, hasher, slots: Slots::first()?, keys: KeyStore::new(), len: 0, dense_bits })
    }

    /// How many keys it holds.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn addresses(&self) -> SlotAddresses {
        self.slots.addresses()
    }

    /// Whether one more batch might fill it further than is good.
    pub fn is_crowded(&self) -> bool {
        self.exceeds(if self.slots.bits() < self.dense_bits { 1 } else { 3 })
    }

    fn exceeds(&self, quarters: usize) -> bool {
        self.len + BATCH > quarters << (self.slots.bits() - 2)
    }

    /// Makes room for up to [`BATCH`] keys, of which the long ones have `key_bytes`, if the budget allows.
    pub fn reserve(&mut self, key_bytes: usize) -> io::Result<bool> {
        if self.is_crowded() {
            self.grow()?;
        }
        Ok(!self.exceeds(3) && self.keys.reserve(&self.budget, key_bytes)?)
    }

    #[cold]
    fn grow(&mut self) -> io::Result<()> {
        let Some(larger) = Slots::borrow(&self.budget, self.slots.bits() + 1)? else { return Ok(()) };
        let mut old = std::mem::replace(&mut self.slots, larger);
        let (addresses, slots) = (self.slots.addresses(), self.slots.all());
        for slot in old.compact() {
            *find(slots, addresses.home(self.hasher.of_any(slot.key())), |_| false) = *slot;
        }
        Ok(())
    }

    /// Adds up to [`BATCH`] records with short keys, in room that has been reserved.
    #[inline(always)]
    pub fn add_short<E>(
        &mut self,
        records: &[Pending<S>],
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
    ) -> Result<(), E> {
        let (addresses, slots) = (self.slots.addresses(), self.slots.all());
        // Should a fold fail, other workers go on with the table, which must not be fuller than it counts.
        self.len += records.len();
        let mut added = 0;
        // A key that lies far from its home waits for a second pass, so that their cache misses overlap.
        let (mut far, mut far_count) = ([0u8; BATCH], 0);
        'records: for (i, record) in records.iter().enumerate() {
            let home = addresses.home(record.hash);
            for slot in slots.get_mut(home..home + NEAR).into_iter().flatten() {
                if slot.key().equals(record.key) | slot.key().is_none() {
                    added += put(slot, record, &fold)?;
                    continue 'records;
                }
            }
            addresses.fetch::<S>(record.hash, 2..5);
            far[far_count] = i as u8;
            far_count += 1;
        }
        for record in far[..far_count].iter().map(|&i| &records[usize::from(i)]) {
            added += put(find(slots, addresses.home(record.hash), |key| key.equals(record.key)), record, &fold)?;
        }
        self.len -= records.len() - added;
        Ok(())
    }

    /// Adds records whose keys lie in `block`, in room that has been reserved.
    pub fn add_long<E>(
        &mut self,
        records: &[Pending<S>],
        block: &[u8],
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
    ) -> Result<(), E> {
        let (addresses, slots, keys) = (self.slots.addresses(), self.slots.all(), &mut self.keys);
        for record in records {
            let found = find(slots, addresses.home(record.hash), |key| key.hashes_to(record.hash)).key();
            keys.fetch(found, record.key.stored(block).len());
        }
        for record in records {
            let stored = record.key.stored(block);
            let matches = |key: Key| key.hashes_to(record.hash) && key.stored(keys.block(key)) == stored;
            let slot = find(slots, addresses.home(record.hash), matches);
            match slot.state() {
                Some(state) => fold(state, record.state, FoldKey { key: &record.key, block })?,
                None => {
                    *slot = Slot::new(keys.push(record.hash, stored), record.state);
                    self.len += 1;
                }
            }
        }
        Ok(())
    }

    /// The number of the slot for a record's key, in room that has been reserved. A new key gets the state `initial`.
    /// A long key lies in `block`.
    #[inline(always)]
    pub fn find_or_add<T>(&mut self, record: &Pending<T>, block: &[u8], initial: S) -> usize {
        let (home, slots, keys) = (self.slots.addresses().home(record.hash), self.slots.all(), &mut self.keys);
        let at = if record.key.is_long() {
            let stored = record.key.stored(block);
            position(slots, home, |key| key.hashes_to(record.hash) && key.stored(keys.block(key)) == stored)
        } else {
            position(slots, home, |key| key.equals(record.key))
        };
        if slots[at].key().is_none() {
            let key = if record.key.is_long() { keys.push(record.hash, record.key.stored(block)) } else { record.key };
            slots[at] = Slot::new(key, initial);
            self.len += 1;
        }
        at
    }

    /// The state in a slot that [`find_or_add`](Self::find_or_add) has given since the table last grew.
    #[inline(always)]
    pub fn state_at(&mut self, slot: usize) -> &mut S {
        self.slots.all()[slot].state().expect("the slot is taken")
    }

    /// Spills every key, and starts afresh in the same memory.
    #[cold]
    pub fn drain<E>(&mut self, mut spill: impl FnMut(&[u8], S) -> Result<(), E>) -> Result<(), E> {
        self.slots.compact();
        let spilled = self.spill(0..self.len, &mut (), |(), _| {}, |(), key, state| spill(key, state));
        self.slots.clear();
        self.keys.clear();
        self.len = 0;
        spilled
    }

    /// Spills every key.
    pub fn finish<E>(self, mut spill: impl FnMut(&[u8], S) -> Result<(), E>) -> Result<(), E> {
        self.finish_with(&mut (), |(), _| {}, |(), key, state| spill(key, state))
    }

    /// Spills every key, where states point into `memory`. Each is shown to `fetch` a little before its turn.
    pub fn finish_with<M, E>(
        mut self,
        memory: &mut M,
        fetch: impl Fn(&M, S),
        mut spill: impl FnMut(&mut M, &[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        self.slots.compact();
        // The table shrinks from its end as the runs grow, so that they can have its pages.
        while self.len > 0 {
            self.slots.free_from(self.len);
            let rest = self.len.saturating_sub(HUGE_PAGE.div_ceil(size_of::<Slot<S>>()));
            self.spill(rest..self.len, memory, &fetch, &mut spill)?;
            self.len = rest;
        }
        Ok(())
    }

    /// Spills some of the slots, which have been compacted.
    fn spill<M, E>(
        &mut self,
        which: Range<usize>,
        memory: &mut M,
        fetch: impl Fn(&M, S),
        mut spill: impl FnMut(&mut M, &[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        let slots = &mut self.slots.all()[which];
        for at in 0..slots.len() {
            if let Some(later) = slots.get_mut(at + 16) {
                self.keys.fetch(later.key(), 128);
                if let Some(&mut state) = later.state() {
                    fetch(memory, state);
                }
            }
            let key = slots[at].key();
            if let Some(&mut state) = slots[at].state() {
                key.with_text(|| self.keys.block(key), |key| spill(memory, key, state))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_added_before_a_failed_fold_are_counted() {
        let hasher = Hasher::new();
        let mut table = Table::new(Budget::new(0, 1), hasher.clone(), 20).unwrap();
        let keys = (0..100).chain([0]).map(|byte| Key::short(&[byte]).unwrap());
        let records = Vec::from_iter(keys.map(|key| Pending { key, hash: hasher.of_short(key), state: () }));
        assert!(table.add_short(&records, |_, _, _| Err(())).is_err());
        assert!(table.len() >= table.slots.compact().len());
    }
}
