//! One table of least values, and the records that wait for it.

use std::io;
use std::sync::Arc;

use super::cells::{Cell, Cells, Offered, prefix};
use crate::budget::Budget;
use crate::bytes;
use crate::fold::DENSE_BITS;
use crate::fold::batch::{BATCH, Batch, Hasher, Key, Pending};
use crate::fold::table::Table;

/// All shards together take this many values before they must show that they pay: at first, every key has too few.
const TRIAL: usize = 1 << 20;

/// A table pays if it spares the sorter one record in this many.
const ONE_SPARED_IN: usize = 16;

/// A table that did not pay is bypassed by this many records for each value that it held.
const BYPASS_PER_VALUE: usize = 16;

/// Memory is fetched this many records before it is needed.
const AHEAD: usize = 16;

/// Where a waiting value lies.
#[derive(Clone, Copy)]
struct Waiting {
    prefix: u64,
    start: u32,
    end: u32,
}

/// Up to [`BATCH`] records that wait for a table.
pub(super) struct Outbox {
    records: Batch<Waiting>,
    values: Vec<u8>,
}

impl Outbox {
    pub fn new() -> Self {
        Self { records: Batch::new(), values: Vec::new() }
    }

    /// Adds a record, and returns whether the outbox is full, or has more than `most_bytes`.
    #[inline(always)]
    pub fn push(&mut self, hash: u64, key: &[u8], value: &[u8], most_bytes: usize) -> bool {
        let start = self.values.len() as u32;
        bytes::append(&mut self.values, value);
        let state = Waiting { prefix: prefix(value), start, end: self.values.len() as u32 };
        match Key::short(key) {
            Some(key) => self.records.push_short(Pending { key, hash, state }),
            None => self.records.push_long(hash, key, state),
        };
        self.records.len() == BATCH || self.records.bytes() + self.values.len() > most_bytes
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    #[inline(always)]
    fn value(&self, waiting: Waiting) -> &[u8] {
        &self.values[waiting.start as usize..waiting.end as usize]
    }

    /// Gives every record to `spill`.
    pub fn spill<E>(&self, mut spill: impl FnMut(&[u8], &[u8]) -> Result<(), E>) -> Result<(), E> {
        self.records.spill(|key, waiting| spill(key, self.value(waiting)))
    }

    /// Drops the records. The room that a long value has taken goes too, since a worker has many outboxes.
    pub fn clear(&mut self, most_bytes: usize) {
        self.records.clear();
        self.values.clear();
        self.values.shrink_to(2 * most_bytes);
    }
}

pub(super) struct LeastTable {
    budget: Arc<Budget>,
    hasher: Hasher,
    /// How many tables share the keys.
    shards: usize,
    table: Table<Cell>,
    cells: Cells,
    /// How many values have been added to keys that had too few, and how many records have come in all.
    held: usize,
    records: usize,
}

impl LeastTable {
    pub fn new(budget: Arc<Budget>, hasher: Hasher, wanted: usize, shards: usize) -> io::Result<Self> {
        let table = Table::new(budget.clone(), hasher.clone(), DENSE_BITS - shards.ilog2())?;
        Ok(Self { cells: Cells::new(budget.clone(), wanted), budget, hasher, shards, table, held: 0, records: 0 })
    }

    pub fn key_count(&self) -> usize {
        self.table.len()
    }

    /// Takes in the records of `outbox`. Returns how many of the worker's next records should pass all tables by.
    #[inline(never)]
    pub fn add<E: From<io::Error>>(
        &mut self,
        outbox: &Outbox,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let mut bypass = 0;
        if !self.table.reserve(outbox.records.text.len())? {
            bypass = self.start_afresh(spill)?;
            // An empty table has room for one batch without a loan.
            self.table.reserve(outbox.records.text.len())?;
        }
        let mut has_memory = true;
        for records in [&outbox.records.short, &outbox.records.long] {
            has_memory &= self.offer(records, outbox, spill)?;
        }
        let pays = self.held < TRIAL / self.shards || self.records - self.held >= self.records / ONE_SPARED_IN;
        if has_memory && pays { Ok(bypass) } else { self.start_afresh(spill) }
    }

    /// Offers each value to its key's cell, and returns whether there was memory for all of them.
    #[inline(always)]
    fn offer<E: From<io::Error>>(
        &mut self,
        records: &[Pending<Waiting>],
        outbox: &Outbox,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<bool, E> {
        let (addresses, block) = (self.table.addresses(), &outbox.records.text);
        self.records += records.len();
        for record in records.iter().take(AHEAD) {
            addresses.fetch::<Cell>(record.hash, 0..2);
        }
        // Most values fail at the bar. The cells of the others are changed in a second pass.
        let (mut passed, mut passed_count) = ([(0, 0); BATCH], 0);
        for (number, record) in records.iter().enumerate() {
            if let Some(later) = records.get(number + AHEAD) {
                addresses.fetch::<Cell>(later.hash, 0..2);
            }
            let slot = self.table.find_or_add(record, block, Cell::EMPTY);
            passed[passed_count] = (number, slot);
            passed_count += usize::from(record.state.prefix <= self.table.state_at(slot).bar);
        }

        let passed = &passed[..passed_count];
        for &(_, slot) in passed {
            self.cells.fetch(*self.table.state_at(slot));
        }
        let mut has_memory = true;
        for &(number, slot) in passed {
            let Pending { key, state, .. } = records[number];
            match self.cells.offer(self.table.state_at(slot), outbox.value(state))? {
                Offered::Added => self.held += 1,
                Offered::Surplus => {}
                Offered::NoMemory => {
                    has_memory = false;
                    key.with_text(|| block, |key| spill(key, outbox.value(state)))?;
                }
            }
        }
        Ok(has_memory)
    }

    /// Spills every value, and gives the memory back. Returns how many records should now pass the tables by.
    #[cold]
    pub fn start_afresh<E: From<io::Error>>(
        &mut self,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let (held, records) = (std::mem::take(&mut self.held), std::mem::take(&mut self.records));
        let empty = Table::new(self.budget.clone(), self.hasher.clone(), DENSE_BITS - self.shards.ilog2())?;
        std::mem::replace(&mut self.table, empty).finish_with(
            &mut self.cells,
            |cells, later| cells.fetch(later),
            |cells, key, cell| cells.take_least(cell, |value| spill(key, value)),
        )?;
        self.cells.clear();
        // A table that only ran out of memory, and dropped many values, is worth filling again at once.
        Ok(if records - held < records / 4 { BYPASS_PER_VALUE * held * self.shards } else { 0 })
    }
}
