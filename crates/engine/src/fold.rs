//! Combines the values of equal keys in a hash table, before they are sorted.
//!
//! A large table misses the cache on nearly every probe. So records wait in a batch while their
//! slots are fetched, and are folded in afterwards.

use crate::budget::{self, Budget, HUGE_PAGE, Loan};
use crate::bytes;
use memmap2::MmapMut;
use std::hash::BuildHasher;
use std::io;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

const BATCH: usize = 128;

/// The first table, and the first store of long keys, are this small and come outside the budget.
const FIRST_SLOTS: usize = 1 << 12;
const FIRST_KEY_STORE: usize = 256 << 10;

/// Longer keys go straight to the sorter, so that a batch always fits an empty key store.
const LONGEST_KEY: usize = FIRST_KEY_STORE / BATCH - 4;

/// A table grows to this many keys before it is asked whether it pays.
const TRIAL_KEYS: usize = 1 << 19;

/// A key in two words. Under 16 bytes: the bytes, zeros, and last the length plus one. Otherwise: its
/// hash, then [`LONG`] with the place of its length and bytes. A free slot's second word is zero.
type Key = [u64; 2];

const LONG: u64 = 0xff << 56;

/// For each length under 16, the mask that keeps a key's bytes.
const MASKS: [Key; 16] = {
    let (mut masks, mut len) = ([[0; 2]; 16], 0);
    while len < 16 {
        let mask = (1u128 << (8 * len)) - 1;
        masks[len] = [mask as u64, (mask >> 64) as u64];
        len += 1;
    }
    masks
};

#[derive(Clone, Copy)]
struct Slot<S: Copy> {
    key: Key,
    /// Set where the slot is taken.
    state: MaybeUninit<S>,
}

impl<S: Copy> Slot<S> {
    fn is_taken(&self) -> bool {
        self.key[1] != 0
    }

    #[inline(always)]
    fn state(&mut self) -> &mut S {
        assert!(self.is_taken());
        // SAFETY: a slot gets its key and its state together.
        unsafe { self.state.assume_init_mut() }
    }
}

/// Zeroed memory, with the loan that covers it.
struct Lent {
    memory: MmapMut,
    _loan: Option<Loan>,
}

impl Lent {
    fn first(bytes: usize) -> io::Result<Self> {
        Ok(Self { memory: budget::map(bytes)?, _loan: None })
    }

    fn borrow(budget: &Arc<Budget>, bytes: usize) -> io::Result<Option<Self>> {
        let Some(loan) = budget.lend(bytes) else { return Ok(None) };
        Ok(Some(Self { memory: budget::map(bytes)?, _loan: Some(loan) }))
    }
}

/// An open-addressed array of `1 << bits` slots.
struct Slots<S> {
    lent: Lent,
    bits: u32,
    state: PhantomData<S>,
}

impl<S: Copy> Slots<S> {
    fn new(lent: Lent, bits: u32) -> Self {
        assert!(lent.memory.len() >= size_of::<Slot<S>>() << bits && align_of::<Slot<S>>() <= 4096);
        Self { lent, bits, state: PhantomData }
    }

    #[inline(always)]
    fn all(&mut self) -> &mut [Slot<S>] {
        // SAFETY: `new` checked size and alignment. The memory was zeroed, which is a free slot, and is
        // only ever written as slots.
        unsafe { std::slice::from_raw_parts_mut(self.lent.memory.as_mut_ptr().cast(), 1 << self.bits) }
    }

    /// The top bits choose the slot, so that growing reads and writes in order.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> (64 - self.bits)) as usize
    }

    /// The first slot from `hash` on that is free or `matches`.
    #[inline(always)]
    fn find(&mut self, hash: u64, matches: impl Fn(Key) -> bool) -> &mut Slot<S> {
        let (mut at, slots) = (self.home(hash), self.all());
        while !matches(slots[at].key) && slots[at].is_taken() {
            at = (at + 1) & (slots.len() - 1);
        }
        &mut slots[at]
    }

    /// How many keys it holds well. Large tables run fuller, as fresh memory costs more than probes.
    fn capacity(&self) -> usize {
        if self.bits < 20 { 1 << (self.bits - 2) } else { (1 << self.bits) / 4 * 3 }
    }

    /// Moves the taken slots to the front, which leaves the array fit only to be read or cleared.
    fn compact(&mut self) -> &mut [Slot<S>] {
        let (slots, mut taken) = (self.all(), 0);
        for at in 0..slots.len() {
            slots[taken] = slots[at];
            taken += usize::from(slots[taken].is_taken());
        }
        &mut slots[..taken]
    }
}

/// The bytes of a long key, in the store or the batch that holds them.
#[inline(always)]
fn long_key(key: Key, store: &[u8]) -> &[u8] {
    let (len, rest) = store[(key[1] & !LONG) as usize..].split_at(4);
    &rest[..u32::from_le_bytes([len[0], len[1], len[2], len[3]]) as usize]
}

/// Calls `spill` with a key's bytes.
#[inline(always)]
fn with_key<T>(key: Key, store: &[u8], spill: impl FnOnce(&[u8]) -> T) -> T {
    if key[1] >= LONG {
        return spill(long_key(key, store));
    }
    let bytes = (u128::from(key[1]) << 64 | u128::from(key[0])).to_le_bytes();
    spill(&bytes[..usize::from(bytes[15]) - 1])
}

/// The key that a fold is for, should it have to name it.
#[derive(Clone, Copy)]
pub struct FoldKey<'a> {
    key: Key,
    store: &'a [u8],
}

impl FoldKey<'_> {
    /// The key's bytes.
    pub fn to_vec(self) -> Vec<u8> {
        with_key(self.key, self.store, <[u8]>::to_vec)
    }
}

/// Folds values of type `S` by key. The fold must be associative and commutative.
///
/// Keys leave through a `spill` function, maybe several times each: when the table cannot grow, when
/// keys repeat too seldom for it to pay, and at the end.
pub struct FoldTable<S: Copy> {
    budget: Arc<Budget>,
    hasher: foldhash::fast::RandomState,
    seeds: Key,
    slots: Slots<S>,
    len: usize,
    keys: Lent,
    keys_len: usize,
    /// The waiting records with their hashes, those with long keys apart.
    short: Vec<(u64, Key, S)>,
    long: Vec<(u64, Key, S)>,
    long_keys: Vec<u8>,
    /// Records and keys that came since the table last grew or drained.
    recent: (usize, usize),
    /// How many more records skip the table.
    bypass: usize,
}

impl<S: Copy> FoldTable<S> {
    pub(crate) fn new(budget: Arc<Budget>) -> io::Result<Self> {
        let hasher = foldhash::fast::RandomState::default();
        Ok(Self {
            budget,
            seeds: [hasher.hash_one(0), hasher.hash_one(1)],
            hasher,
            slots: Slots::new(Lent::first(FIRST_SLOTS * size_of::<Slot<S>>())?, FIRST_SLOTS.ilog2()),
            len: 0,
            keys: Lent::first(FIRST_KEY_STORE)?,
            keys_len: 0,
            short: Vec::with_capacity(BATCH),
            long: Vec::new(),
            long_keys: Vec::new(),
            recent: (0, 0),
            bypass: 0,
        })
    }

    #[inline(always)]
    fn hash_short(seeds: Key, key: Key) -> u64 {
        let product = u128::from(key[0] ^ seeds[0]) * u128::from(key[1] ^ seeds[1]);
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// Adds a value under a key. `fold` merges its second argument into its first.
    #[inline(always)]
    pub fn add<E: From<io::Error>>(
        &mut self,
        key: &[u8],
        state: S,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(mask) = MASKS.get(key.len()) else { return self.add_long(key, state, fold, spill) };
        let loaded = u128::from_le_bytes(bytes::load(key));
        let key = [loaded as u64 & mask[0], (loaded >> 64) as u64 & mask[1] | (key.len() as u64 + 1) << 56];
        let hash = Self::hash_short(self.seeds, key);
        self.fetch(hash);
        self.short.push((hash, key, state));
        if self.short.len() < BATCH { Ok(()) } else { self.settle(fold, spill) }
    }

    #[inline(always)]
    fn fetch(&mut self, hash: u64) {
        let home = self.slots.home(hash);
        let slot = self.slots.all().as_ptr().wrapping_add(home);
        bytes::prefetch(slot);
        bytes::prefetch(slot.wrapping_add(2).cast::<u8>().wrapping_sub(1));
    }

    #[inline(never)]
    fn add_long<E: From<io::Error>>(
        &mut self,
        key: &[u8],
        state: S,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        mut spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        if key.len() > LONGEST_KEY {
            return spill(key, state);
        }
        let hash = self.hasher.hash_one(key);
        self.fetch(hash);
        self.long.push((hash, [hash, LONG | self.long_keys.len() as u64], state));
        self.long_keys.extend_from_slice(&(key.len() as u32).to_le_bytes());
        bytes::append(&mut self.long_keys, key);
        if self.long.len() < BATCH { Ok(()) } else { self.settle(fold, spill) }
    }

    /// Empties the batch.
    #[inline(never)]
    fn settle<E: From<io::Error>>(
        &mut self,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        mut spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        let waiting = self.short.len() + self.long.len();
        if self.bypass == 0 && (self.len + waiting > self.slots.capacity() || self.keys_are_full()) {
            self.make_room(&mut spill)?;
        }
        if self.bypass > 0 {
            self.bypass = self.bypass.saturating_sub(waiting);
            for &(_, key, state) in self.short.iter().chain(&self.long) {
                with_key(key, &self.long_keys, |key| spill(key, state))?;
            }
        } else {
            let before = self.len;
            self.fold_short(&fold)?;
            self.fold_long(&fold)?;
            self.recent = (self.recent.0 + waiting, self.recent.1 + self.len - before);
        }
        self.short.clear();
        self.long.clear();
        self.long_keys.clear();
        Ok(())
    }

    #[inline(always)]
    fn fold_short<E>(&mut self, fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>) -> Result<(), E> {
        for &(hash, key, state) in &self.short {
            let slot = self.slots.find(hash, |other| (other[0] ^ key[0]) | (other[1] ^ key[1]) == 0);
            if slot.is_taken() {
                fold(slot.state(), state, FoldKey { key, store: &self.long_keys })?;
            } else {
                *slot = Slot { key, state: MaybeUninit::new(state) };
                self.len += 1;
            }
        }
        Ok(())
    }

    fn fold_long<E>(&mut self, fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>) -> Result<(), E> {
        for &(hash, ..) in &self.long {
            let found = self.slots.find(hash, |other| other[0] == hash).key;
            bytes::prefetch(self.keys.memory.as_ptr().wrapping_add((found[1] & !LONG) as usize));
        }
        for &(hash, key, state) in &self.long {
            let (text, store) = (long_key(key, &self.long_keys), &mut self.keys.memory);
            let slot =
                self.slots.find(hash, |other| other[0] == hash && other[1] >= LONG && long_key(other, store) == text);
            if slot.is_taken() {
                fold(slot.state(), state, FoldKey { key, store: &self.long_keys })?;
            } else {
                *slot = Slot { key: [hash, LONG | self.keys_len as u64], state: MaybeUninit::new(state) };
                let stored = &self.long_keys[(key[1] & !LONG) as usize..][..4 + text.len()];
                bytes::copy(&mut store[self.keys_len..], stored);
                self.keys_len += stored.len();
                self.len += 1;
            }
        }
        Ok(())
    }

    fn keys_are_full(&self) -> bool {
        self.keys_len + self.long_keys.len() > self.keys.memory.len()
    }

    #[cold]
    fn make_room<E: From<io::Error>>(&mut self, spill: impl FnMut(&[u8], S) -> Result<(), E>) -> Result<(), E> {
        let (records, new_keys) = std::mem::take(&mut self.recent);
        let hits = records - new_keys;
        // While a table is small, even keys that will repeat often are mostly new.
        let promising = self.len < TRIAL_KEYS || hits >= records / 64;
        if promising && self.grow()? {
            return Ok(());
        }
        if hits < records / 4 {
            self.bypass = 16 * self.len;
        }
        self.slots.compact();
        self.drain(0..self.len, spill)?;
        self.slots.all().fill(Slot { key: [0; 2], state: MaybeUninit::uninit() });
        (self.len, self.keys_len) = (0, 0);
        Ok(())
    }

    /// Makes room for a batch, if the budget allows.
    fn grow(&mut self) -> io::Result<bool> {
        if self.keys_are_full() {
            let Some(mut keys) = Lent::borrow(&self.budget, 2 * self.keys.memory.len())? else { return Ok(false) };
            keys.memory[..self.keys_len].copy_from_slice(&self.keys.memory[..self.keys_len]);
            self.keys = keys;
        }
        if self.len + 2 * BATCH > self.slots.capacity() {
            let bits = self.slots.bits + 1;
            let Some(lent) = Lent::borrow(&self.budget, size_of::<Slot<S>>() << bits)? else { return Ok(false) };
            for slot in std::mem::replace(&mut self.slots, Slots::new(lent, bits)).compact() {
                let hash = if slot.key[1] >= LONG { slot.key[0] } else { Self::hash_short(self.seeds, slot.key) };
                *self.slots.find(hash, |_| false) = *slot;
            }
        }
        Ok(true)
    }

    /// Spills some of the slots, which have been compacted.
    fn drain<E>(&mut self, which: Range<usize>, mut spill: impl FnMut(&[u8], S) -> Result<(), E>) -> Result<(), E> {
        let (slots, store) = (&mut self.slots.all()[which], &self.keys.memory);
        for at in 0..slots.len() {
            if let Some(later) = slots.get(at + 16).filter(|later| later.key[1] >= LONG) {
                bytes::prefetch(store.as_ptr().wrapping_add((later.key[1] & !LONG) as usize));
            }
            let state = *slots[at].state();
            with_key(slots[at].key, store, |key| spill(key, state))?;
        }
        Ok(())
    }

    /// Spills every key.
    pub fn finish<E: From<io::Error>>(
        mut self,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        mut spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        self.settle(fold, &mut spill)?;
        self.slots.compact();
        // The table shrinks from its end as the runs grow, so that they can have its pages.
        let (slot, mut kept) = (size_of::<Slot<S>>(), self.slots.lent.memory.len());
        while self.len > 0 {
            // SAFETY: the slots past `len` are free or spilled, and the table ends with this call.
            unsafe { budget::release(&self.slots.lent.memory, self.len * slot..kept) };
            kept = kept.min((self.len * slot).next_multiple_of(HUGE_PAGE));
            let rest = self.len.saturating_sub(HUGE_PAGE.div_ceil(slot));
            self.drain(rest..self.len, &mut spill)?;
            self.len = rest;
        }
        Ok(())
    }
}
