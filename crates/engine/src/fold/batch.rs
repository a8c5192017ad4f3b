//! Keys as two words, and records that wait for a table.

use std::hash::BuildHasher;

use crate::bytes;

/// How many records wait together: enough for their slots to arrive from memory meanwhile.
pub(super) const BATCH: usize = 128;

/// Longer keys go straight to the sorter.
pub(super) const LONGEST_KEY: usize = 2044;

/// A key in two words. Under 16 bytes: the bytes, zeros, and last the length plus one. Otherwise: its hash, then
/// [`LONG`] with the place of its length and bytes. The second word is never zero.
#[derive(Clone, Copy)]
pub(super) struct Key([u64; 2]);

const LONG: u64 = 0xff << 56;

/// For each length under 16, the mask that keeps a key's bytes.
const MASKS: [[u64; 2]; 16] = {
    let (mut masks, mut len) = ([[0; 2]; 16], 0);
    while len < 16 {
        let mask = (1u128 << (8 * len)) - 1;
        masks[len] = [mask as u64, (mask >> 64) as u64];
        len += 1;
    }
    masks
};

impl Key {
    /// What a free slot holds.
    pub const NONE: Self = Self([0; 2]);

    /// The key, if it has under 16 bytes.
    #[inline(always)]
    pub fn short(text: &[u8]) -> Option<Self> {
        let mask = MASKS.get(text.len())?;
        let loaded = u128::from_le_bytes(bytes::load(text));
        Some(Self([loaded as u64 & mask[0], (loaded >> 64) as u64 & mask[1] | (text.len() as u64 + 1) << 56]))
    }

    /// A key that is kept at `offset` in the block of bytes with the number `block`.
    #[inline(always)]
    pub fn long(hash: u64, block: usize, offset: usize) -> Self {
        Self([hash, LONG | (block << 32 | offset) as u64])
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.0[1] == 0
    }

    #[inline(always)]
    pub fn is_long(self) -> bool {
        self.0[1] >= LONG
    }

    /// Whether it is the same short key as `other`. There is one branch on the answer, not two.
    #[inline(always)]
    pub fn equals(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) == 0
    }

    /// Whether it is a long key with this hash.
    #[inline(always)]
    pub fn hashes_to(self, hash: u64) -> bool {
        self.0[0] == hash && self.is_long()
    }

    /// The number of the block that holds a long key.
    #[inline(always)]
    pub fn block(self) -> usize {
        ((self.0[1] & !LONG) >> 32) as usize
    }

    /// Where in its block a long key starts.
    #[inline(always)]
    pub fn offset(self) -> usize {
        self.0[1] as u32 as usize
    }

    /// A long key as its `block` holds it: four bytes of length, then the key.
    #[inline(always)]
    pub fn stored(self, block: &[u8]) -> &[u8] {
        let rest = &block[self.offset()..];
        &rest[..4 + u32::from_le_bytes(rest.as_chunks().0[0]) as usize]
    }

    /// Calls `take` with the key's bytes. `block` is only asked for a long key.
    #[inline(always)]
    pub fn with_text<'a, T>(self, block: impl FnOnce() -> &'a [u8], take: impl FnOnce(&[u8]) -> T) -> T {
        let inline = (u128::from(self.0[1]) << 64 | u128::from(self.0[0])).to_le_bytes();
        take(if self.is_long() { &self.stored(block())[4..] } else { &inline[..usize::from(inline[15]) - 1] })
    }
}

/// Hashes keys with a random seed, so that no input is slow by design.
#[derive(Clone)]
pub(super) struct Hasher {
    long: foldhash::fast::RandomState,
    seeds: [u64; 2],
}

impl Hasher {
    pub fn new() -> Self {
        let long = foldhash::fast::RandomState::default();
        Self { seeds: [long.hash_one(0), long.hash_one(1)], long }
    }

    #[inline(always)]
    pub fn of_short(&self, Key(words): Key) -> u64 {
        let product = u128::from(words[0] ^ self.seeds[0]) * u128::from(words[1] ^ self.seeds[1]);
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    pub fn of_long(&self, text: &[u8]) -> u64 {
        self.long.hash_one(text)
    }

    #[inline(always)]
    pub fn of_text(&self, text: &[u8]) -> u64 {
        match Key::short(text) {
            Some(key) => self.of_short(key),
            None => self.of_long(text),
        }
    }

    #[inline(always)]
    pub fn of_any(&self, key: Key) -> u64 {
        if key.is_long() { key.0[0] } else { self.of_short(key) }
    }
}

/// The key that a fold is for, should it have to name it.
#[derive(Clone, Copy)]
pub struct FoldKey<'a> {
    pub(super) key: &'a Key,
    pub(super) block: &'a [u8],
}

impl FoldKey<'_> {
    /// The key's bytes.
    pub fn to_vec(self) -> Vec<u8> {
        self.key.with_text(|| self.block, <[u8]>::to_vec)
    }
}

/// A record that waits.
#[derive(Clone, Copy)]
pub(super) struct Pending<S> {
    pub key: Key,
    pub hash: u64,
    pub state: S,
}

/// Waiting records, those with long keys apart.
pub(super) struct Batch<S> {
    pub short: Vec<Pending<S>>,
    pub long: Vec<Pending<S>>,
    /// The block that holds the keys of `long`.
    pub text: Vec<u8>,
}

impl<S: Copy> Batch<S> {
    pub fn new() -> Self {
        Self { short: Vec::new(), long: Vec::new(), text: Vec::new() }
    }

    /// Adds a record, and returns how many with short keys there are.
    #[inline(always)]
    pub fn push_short(&mut self, record: Pending<S>) -> usize {
        self.short.push(record);
        self.short.len()
    }

    /// Adds a record, and returns how many with long keys there are.
    #[inline(always)]
    pub fn push_long(&mut self, hash: u64, key: &[u8], state: S) -> usize {
        self.long.push(Pending { key: Key::long(hash, 0, self.text.len()), hash, state });
        self.text.extend_from_slice(&(key.len() as u32).to_le_bytes());
        bytes::append(&mut self.text, key);
        self.long.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    /// How much memory the records fill.
    pub fn bytes(&self) -> usize {
        self.len() * size_of::<Pending<S>>() + self.text.len()
    }

    pub fn clear(&mut self) {
        self.short.clear();
        self.long.clear();
        self.text.clear();
    }

    /// Gives every record to `spill`.
    pub fn spill<E>(&self, mut spill: impl FnMut(&[u8], S) -> Result<(), E>) -> Result<(), E> {
        let mut all = self.short.iter().chain(&self.long);
        all.try_for_each(|record| record.key.with_text(|| &self.text, |key| spill(key, record.state)))
    }
}
