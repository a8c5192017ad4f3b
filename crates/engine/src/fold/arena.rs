//! Memory that is handed out in small pieces, and freed all at once.

use std::io;

use memmap2::MmapMut;

use crate::budget::{self, HUGE_PAGE};
use crate::bytes;

/// Pieces start at multiples of this, which lets 32 bits reach 32 GiB.
const UNIT: usize = 8;

/// Blocks double from this size up to a huge page. A piece that is larger gets a block to itself.
pub(super) const FIRST_BLOCK: usize = 128 << 10;

const UNITS_PER_BLOCK: u32 = (HUGE_PAGE / UNIT) as u32;
const MAX_BLOCKS: usize = (u32::MAX / UNITS_PER_BLOCK) as usize;

/// Where a piece starts: its block, and the unit within that.
pub(super) type Place = u32;

/// No piece starts here.
pub(super) const NOWHERE: Place = u32::MAX;

#[derive(Default)]
pub(super) struct Arena {
    blocks: Vec<MmapMut>,
    /// How much of the last block has been handed out.
    used: usize,
}

impl Arena {
    /// A piece of `len` bytes, unless that takes a new block and `may_take` refuses its size.
    #[inline(always)]
    pub fn allocate(&mut self, len: usize, may_take: impl FnOnce(usize) -> bool) -> io::Result<Option<Place>> {
        let len = len.next_multiple_of(UNIT);
        let fits = self.blocks.last().is_some_and(|block| self.used + len <= block.len().min(HUGE_PAGE));
        if !fits && !self.add_block(len, may_take)? {
            return Ok(None);
        }
        let place = (self.blocks.len() - 1) as u32 * UNITS_PER_BLOCK + (self.used / UNIT) as u32;
        self.used += len;
        Ok(Some(place))
    }

    #[cold]
    fn add_block(&mut self, len: usize, may_take: impl FnOnce(usize) -> bool) -> io::Result<bool> {
        let usual = self.blocks.last().map_or(FIRST_BLOCK, |block| HUGE_PAGE.min(2 * block.len()));
        let size = usual.max(len);
        if self.blocks.len() == MAX_BLOCKS || !may_take(size) {
            return Ok(false);
        }
        self.blocks.push(budget::map(size)?);
        self.used = 0;
        Ok(true)
    }

    /// The piece at `place`, and all that follows it in its block.
    #[inline(always)]
    pub fn at(&self, place: Place) -> &[u8] {
        &self.blocks[(place / UNITS_PER_BLOCK) as usize][offset(place)..]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, place: Place) -> &mut [u8] {
        &mut self.blocks[(place / UNITS_PER_BLOCK) as usize][offset(place)..]
    }

    /// Copies the first `len` bytes of a piece to a later one.
    pub fn copy(&mut self, from: Place, to: Place, len: usize) {
        let (earlier, later) = self.blocks.split_at_mut((to / UNITS_PER_BLOCK) as usize);
        let source = offset(from)..offset(from) + len;
        match earlier.get((from / UNITS_PER_BLOCK) as usize) {
            Some(block) => later[0][offset(to)..][..len].copy_from_slice(&block[source]),
            None => later[0].copy_within(source, offset(to)),
        }
    }

    /// Fetches the cache line that lies `skip` bytes into a piece.
    #[inline(always)]
    pub fn fetch(&self, place: Place, skip: usize) {
        if let Some(block) = self.blocks.get((place / UNITS_PER_BLOCK) as usize) {
            bytes::prefetch(block.as_ptr().wrapping_add(offset(place) + skip));
        }
    }
}

#[inline(always)]
fn offset(place: Place) -> usize {
    (place % UNITS_PER_BLOCK) as usize * UNIT
}

/// The number that starts `at` bytes into a piece.
#[inline(always)]
pub(super) fn read_u32(piece: &[u8], at: usize) -> u32 {
    u32::from_ne_bytes(piece[at..at + 4].as_chunks().0[0])
}

#[inline(always)]
pub(super) fn write_u32(piece: &mut [u8], at: usize, number: u32) {
    piece[at..at + 4].copy_from_slice(&number.to_ne_bytes());
}
