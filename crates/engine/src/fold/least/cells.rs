//! The values that a [`Least`](super::Least) table holds for each key.
//!
//! A key's values lie in one *cell*: its capacity, how many values it has, and then each value after its length. They
//! are in no order. New ones are appended until there are twice as many as are wanted, and then the cell is *pruned*,
//! so the work for a value does not grow with the number wanted.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::budget::{Budget, Loan};
use crate::bytes;
use crate::fold::arena::{Arena, FIRST_BLOCK, NOWHERE, Place, read_u32, write_u32};

/// Where a cell has its capacity and its count, and where its values start.
const CAPACITY: usize = 0;
const COUNT: usize = 4;
const HEADER: usize = 8;

/// The size of a value's length.
const LENGTH: usize = 4;

const LARGEST_CELL: usize = 1 << 30;

/// What a key's slot says of its cell.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// A value whose [`prefix`] is greater than this is not among the least, which is known without a look at the cell.
    pub bar: u64,
    place: Place,
    used: u32,
}

impl Cell {
    pub const EMPTY: Self = Self { bar: u64::MAX, place: NOWHERE, used: 0 };
}

/// The first eight bytes as a number. A value never has a greater prefix than a greater value has.
#[inline(always)]
pub(super) fn prefix(value: &[u8]) -> u64 {
    match value.first_chunk() {
        Some(first) => u64::from_be_bytes(*first),
        None => bytes::word::<7>(value, value.len()) & !0xff,
    }
}

/// What became of a value that was offered to a cell.
pub(super) enum Offered {
    /// The cell had fewer values than are wanted.
    Added,
    /// The cell had enough, so the sorter is spared one.
    Surplus,
    NoMemory,
}

pub(super) struct Cells {
    /// How many values are wanted for each key.
    wanted: usize,
    arena: Arena,
    budget: Arc<Budget>,
    loans: Vec<Loan>,
    /// While a cell is pruned: the prefix of each value, and where it lies.
    candidates: Vec<(u64, Range<u32>)>,
}

impl Cells {
    pub fn new(budget: Arc<Budget>, wanted: usize) -> Self {
        Self { wanted, arena: Arena::default(), budget, loans: Vec::new(), candidates: Vec::new() }
    }

    /// Frees every cell.
    pub fn clear(&mut self) {
        self.arena = Arena::default();
        self.loans.clear();
    }

    /// Fetches the start of a cell and its end.
    #[inline(always)]
    pub fn fetch(&self, cell: Cell) {
        self.arena.fetch(cell.place, 0);
        self.arena.fetch(cell.place, cell.used as usize);
    }

    #[inline(always)]
    pub fn offer(&mut self, cell: &mut Cell, value: &[u8]) -> io::Result<Offered> {
        let (capacity, count) = match cell.place {
            NOWHERE => (0, 0),
            place => {
                (read_u32(self.arena.at(place), CAPACITY) as usize, read_u32(self.arena.at(place), COUNT) as usize)
            }
        };
        // Where one value is wanted, it is simply replaced.
        let replaces = self.wanted == 1 && count == 1;
        if replaces {
            let held = &self.arena.at(cell.place)[HEADER + LENGTH..cell.used as usize];
            if prefix(value).cmp(&cell.bar).then_with(|| value.cmp(held)).is_ge() {
                return Ok(Offered::Surplus);
            }
        }
        let start = if replaces { HEADER } else { HEADER.max(cell.used as usize) };
        let end = start + LENGTH + value.len();
        if end > capacity && !self.enlarge(cell, end)? {
            return Ok(Offered::NoMemory);
        }

        let piece = self.arena.at_mut(cell.place);
        write_u32(piece, COUNT, (count + usize::from(!replaces)) as u32);
        write_u32(piece, start, value.len() as u32);
        piece[start + LENGTH..end].copy_from_slice(value);
        cell.used = end as u32;
        if self.wanted == 1 {
            cell.bar = prefix(value);
        } else if count + 1 == 2 * self.wanted {
            self.prune(cell);
        }
        Ok(if count < self.wanted { Offered::Added } else { Offered::Surplus })
    }

    /// Moves a cell to where it has room for `needed` bytes and more, if the budget allows.
    #[inline(always)]
    fn enlarge(&mut self, cell: &mut Cell, needed: usize) -> io::Result<bool> {
        // The old place is not used again, so a cell grows by a factor. That also leaves room for a longer value.
        let spare = if self.wanted == 1 { needed / 8 } else { needed };
        let capacity = (needed + spare).next_multiple_of(8);
        if capacity > LARGEST_CELL {
            return Ok(false);
        }
        // Only the first block is as small as that, and it counts as part of a new table.
        let may_take = |size| size == FIRST_BLOCK || self.budget.lend(size).map(|loan| self.loans.push(loan)).is_some();
        let Some(place) = self.arena.allocate(capacity, may_take)? else { return Ok(false) };
        if cell.place != NOWHERE {
            self.arena.copy(cell.place, place, cell.used as usize);
        }
        write_u32(self.arena.at_mut(place), CAPACITY, capacity as u32);
        cell.place = place;
        Ok(true)
    }

    /// Drops all but the least values of a cell that has more than are wanted.
    #[inline(never)]
    fn prune(&mut self, cell: &mut Cell) {
        let piece = &mut self.arena.at_mut(cell.place)[..cell.used as usize];
        self.candidates.clear();
        for value in values(piece) {
            self.candidates.push((prefix(&piece[value.clone()]), value.start as u32..value.end as u32));
        }
        let bytes_of = |range: &Range<u32>| &piece[range.start as usize..range.end as usize];
        let (_, greatest_kept, _) = self.candidates.select_nth_unstable_by(self.wanted - 1, |a, b| {
            a.0.cmp(&b.0).then_with(|| bytes_of(&a.1).cmp(bytes_of(&b.1)))
        });
        cell.bar = greatest_kept.0;
        self.candidates.truncate(self.wanted);

        // Taken from left to right, no value overwrites one that has yet to move.
        self.candidates.sort_unstable_by_key(|(_, range)| range.start);
        let mut used = HEADER;
        for (_, range) in &self.candidates {
            piece.copy_within(range.start as usize - LENGTH..range.end as usize, used);
            used += LENGTH + range.len();
        }
        write_u32(piece, COUNT, self.wanted as u32);
        cell.used = used as u32;
    }

    /// Gives the least values of a cell to `take`. The cell cannot be used afterwards.
    #[inline(always)]
    pub fn take_least<E>(&mut self, mut cell: Cell, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        if cell.place == NOWHERE {
            return Ok(());
        }
        if read_u32(self.arena.at(cell.place), COUNT) as usize > self.wanted {
            self.prune(&mut cell);
        }
        let piece = &self.arena.at(cell.place)[..cell.used as usize];
        values(piece).try_for_each(|value| take(&piece[value]))
    }
}

/// Where the values lie in the used part of a cell.
#[inline(always)]
fn values(piece: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = HEADER;
    std::iter::from_fn(move || {
        if end == piece.len() {
            return None;
        }
        let start = end + LENGTH;
        end = start + read_u32(piece, end) as usize;
        Some(start..end)
    })
}
