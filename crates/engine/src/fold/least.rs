//! Keeps the least few values of each key, so that the others need not be sorted.
//!
//! Values are comparable bytes, as keys are, and of any length. So this finds the first, the last or the top ten by
//! whatever the caller puts at the start of a value. As with folding, it only saves work: a key's values may leave the
//! table at any time, and whoever reads the merge must take the least of those that arrive.

use std::io;
use std::sync::Arc;

use super::DENSE_BITS;
use super::batch::{BATCH, Batch, Hasher, Key, LONGEST_KEY, Pending};
use super::cells::{Cell, Cells, Offered, prefix};
use super::memory::SlotAddresses;
use super::table::Table;
use crate::budget::Budget;
use crate::bytes;

/// If more values than this are wanted for a key, all go to the sorter. Pruning needs memory for each, without a loan.
const MOST_WANTED: usize = 1 << 15;

/// A batch ends once its values have this many bytes.
const BATCH_BYTES: usize = 128 << 10;

/// Longer values go straight to the sorter, which spares two copies of them.
const LONGEST_VALUE: usize = 256 << 10;

/// The table takes this many values before it must show that it pays: at first, every key has too few.
const TRIAL: usize = 1 << 20;

/// It pays if it spares the sorter one record in this many.
const ONE_SPARED_IN: usize = 16;

/// A table that did not pay is bypassed by this many records for each value that it held.
const BYPASS_PER_VALUE: usize = 16;

/// A value that waits in a batch.
#[derive(Clone, Copy)]
struct Waiting {
    prefix: u64,
    start: u32,
    end: u32,
}

/// One worker's table. Values leave through `spill`: when the budget ends, when too few are dropped, and at the end.
pub struct Least {
    budget: Arc<Budget>,
    hasher: Hasher,
    table: Table<Cell>,
    addresses: SlotAddresses,
    cells: Cells,
    batch: Batch<Waiting>,
    /// The values of the batch.
    values: Vec<u8>,
    /// How many values have been added to keys that had too few, and how many records have come in all.
    held: usize,
    records: usize,
    /// How many more records are to pass the table by.
    bypass: usize,
}

impl Least {
    pub(super) fn new(budget: Arc<Budget>, hasher: Hasher, wanted: usize) -> io::Result<Self> {
        let table = Table::new(budget.clone(), hasher.clone(), DENSE_BITS)?;
        Ok(Self {
            addresses: table.addresses(),
            table,
            cells: Cells::new(budget.clone(), wanted.max(1)),
            budget,
            hasher,
            batch: Batch::new(),
            values: Vec::new(),
            held: 0,
            records: 0,
            bypass: if wanted > MOST_WANTED { usize::MAX } else { 0 },
        })
    }

    /// Adds a value under a key.
    #[inline(always)]
    pub fn add<E: From<io::Error>>(
        &mut self,
        key: &[u8],
        value: &[u8],
        mut spill: impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.bypass > 0 || key.len() > LONGEST_KEY || value.len() > LONGEST_VALUE {
            self.bypass = self.bypass.saturating_sub(1);
            return spill(key, value);
        }
        let start = self.values.len() as u32;
        bytes::append(&mut self.values, value);
        let state = Waiting { prefix: prefix(value), start, end: self.values.len() as u32 };
        let hash = self.hasher.of_text(key);
        self.addresses.fetch::<Cell>(hash, 0..2);
        match Key::short(key) {
            Some(key) => self.batch.push_short(Pending { key, hash, state }),
            None => self.batch.push_long(hash, key, state),
        };
        if self.batch.len() < BATCH && self.values.len() < BATCH_BYTES { Ok(()) } else { self.flush(&mut spill) }
    }

    #[inline(never)]
    fn flush<E: From<io::Error>>(&mut self, spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>) -> Result<(), E> {
        if !self.table.reserve(self.batch.text.len())? {
            self.start_afresh(spill)?;
            // An empty table has room for one batch without a loan.
            self.table.reserve(self.batch.text.len())?;
        }
        let has_memory = self.offer_batch(spill)?;
        self.records += self.batch.len();
        self.batch.clear();
        self.values.clear();
        let pays = self.held < TRIAL || self.records - self.held >= self.records / ONE_SPARED_IN;
        if !has_memory || !pays {
            self.start_afresh(spill)?;
        }
        self.addresses = self.table.addresses();
        Ok(())
    }

    /// Offers each waiting value to its key's cell, and returns whether there was memory for all of them.
    #[inline(always)]
    fn offer_batch<E: From<io::Error>>(
        &mut self,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<bool, E> {
        let block = &self.batch.text;
        let mut has_memory = true;
        for records in [&self.batch.short, &self.batch.long] {
            // Most values fail at the bar. The cells of the others are fetched now, and changed in a second pass.
            let (mut passed, mut passed_count) = ([(0, 0); BATCH], 0);
            for (number, record) in records.iter().enumerate() {
                let slot = self.table.find_or_add(record, block, Cell::EMPTY);
                let cell = *self.table.state_at(slot);
                passed[passed_count] = (number, slot);
                passed_count += usize::from(record.state.prefix <= cell.bar);
            }
            for &(_, slot) in &passed[..passed_count] {
                self.cells.fetch(*self.table.state_at(slot));
            }
            for &(number, slot) in &passed[..passed_count] {
                let Pending { key, state, .. } = records[number];
                let value = &self.values[state.start as usize..state.end as usize];
                match self.cells.offer(self.table.state_at(slot), value)? {
                    Offered::Added => self.held += 1,
                    Offered::Surplus => {}
                    Offered::NoMemory => {
                        has_memory = false;
                        key.with_text(|| block, |key| spill(key, value))?;
                    }
                }
            }
        }
        Ok(has_memory)
    }

    /// Spills every value, and gives the memory back.
    #[cold]
    fn start_afresh<E: From<io::Error>>(
        &mut self,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        // A table that only ran out of memory, and dropped many values, is worth filling again at once.
        if self.records - self.held < self.records / 4 {
            self.bypass = BYPASS_PER_VALUE * self.held;
        }
        self.held = 0;
        self.records = 0;
        let empty = Table::new(self.budget.clone(), self.hasher.clone(), DENSE_BITS)?;
        std::mem::replace(&mut self.table, empty).finish_with(
            &mut self.cells,
            |cells, later| cells.fetch(later),
            |cells, key, cell| cells.take_least(cell, |value| spill(key, value)),
        )?;
        self.cells.clear();
        Ok(())
    }

    /// Spills all that it holds.
    pub fn finish<E: From<io::Error>>(mut self, mut spill: impl FnMut(&[u8], &[u8]) -> Result<(), E>) -> Result<(), E> {
        self.flush(&mut spill)?;
        self.start_afresh(&mut spill)
    }
}
