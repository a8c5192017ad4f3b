//! Keeps the least few values of each key, so that the others need not be sorted.
//!
//! Values are comparable bytes, as keys are, and of any length. So this finds the first, the last or the top ten by
//! whatever the caller puts at the start of a value. As with folding, it only saves work: a key's values may leave a
//! table at any time, and whoever reads the merge must take the least of those that arrive.
//!
//! A worker starts with a table of its own. If the keys prove too many for its cache, it goes on in shards that all
//! workers share, so that each key is held and sorted once.

mod cells;
mod table;

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::arena::FIRST_BLOCK;
use super::batch::{Hasher, LONGEST_KEY};
use super::memory::first_bytes;
use super::{Adders, BACKLOG, Membership, shard_of};
use crate::budget::{Budget, Loan};
use cells::Cell;
use table::{LeastTable, Outbox};

/// If more values than this are wanted for a key, all go to the sorter. Pruning needs memory for each, without a loan.
const MOST_WANTED: usize = 1 << 15;

/// Longer values go straight to the sorter, which spares two copies of them.
const LONGEST_VALUE: usize = 256 << 10;

/// The records that wait for a worker's own table take about this much at most.
const OWN_OUTBOX_BYTES: usize = 128 << 10;

/// A worker's own table gives way to the shards when it has this many keys.
const OWN_KEYS: usize = 1 << 16;

/// The tables that workers share. Each is made once the budget can lend its first memory.
pub(super) struct Shards(Vec<Mutex<Option<(LeastTable, Loan)>>>);

impl Shards {
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| Mutex::new(None)).collect())
    }
}

/// Keeps one worker's least values.
///
/// They leave through the `spill` function of any of the workers: when the budget ends, when too few are dropped for a
/// table to pay, and at the end.
pub struct Least {
    budget: Arc<Budget>,
    hasher: Hasher,
    wanted: usize,
    /// `None` once it has given way to the shards.
    own: Option<LeastTable>,
    shards: Arc<Shards>,
    /// One for the worker's own table, or one for each shard.
    outboxes: Vec<Outbox>,
    outbox_bytes: usize,
    /// How many more records are to pass the tables by.
    bypass: usize,
    membership: Membership,
}

impl Least {
    pub(super) fn new(
        budget: Arc<Budget>,
        hasher: Hasher,
        shards: Arc<Shards>,
        adders: &Arc<Adders>,
        wanted: usize,
    ) -> io::Result<Self> {
        let wanted = wanted.max(1);
        Ok(Self {
            own: Some(LeastTable::new(budget.clone(), hasher.clone(), wanted, 1)?),
            budget,
            hasher,
            wanted,
            shards,
            outboxes: vec![Outbox::new()],
            outbox_bytes: OWN_OUTBOX_BYTES,
            bypass: if wanted > MOST_WANTED { usize::MAX } else { 0 },
            membership: adders.join(),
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
        let hash = self.hasher.of_text(key);
        let number = shard_of(hash, self.outboxes.len());
        let is_full = self.outboxes[number].push(hash, key, value, self.outbox_bytes);
        if is_full { self.flush(number, &mut spill) } else { Ok(()) }
    }

    /// Empties an outbox.
    #[inline(never)]
    fn flush<E: From<io::Error>>(
        &mut self,
        number: usize,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.bypass = match &mut self.own {
            Some(own) => own.add(&self.outboxes[number], spill)?,
            None => self.add_to_shard(number, spill)?,
        };
        self.outboxes[number].clear(self.outbox_bytes);

        if let Some(mut own) = self.own.take_if(|own| own.key_count() >= OWN_KEYS) {
            own.start_afresh(spill)?;
            self.outboxes = self.shards.0.iter().map(|_| Outbox::new()).collect();
            self.outbox_bytes = BACKLOG.min(self.budget.working / 8) / self.outboxes.len();
        }
        Ok(())
    }

    fn add_to_shard<E: From<io::Error>>(
        &self,
        number: usize,
        spill: &mut impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let mut shard = self.shards.0[number].lock();
        if shard.is_none()
            && let Some(loan) = self.budget.lend(first_bytes::<Cell>() + FIRST_BLOCK)
        {
            let table = LeastTable::new(self.budget.clone(), self.hasher.clone(), self.wanted, self.shards.0.len())?;
            *shard = Some((table, loan));
        }
        if let Some((table, _)) = &mut *shard {
            return table.add(&self.outboxes[number], spill);
        }
        drop(shard);
        self.outboxes[number].spill(spill)?;
        Ok(0)
    }

    /// Spills this worker's own values. Then it waits until no other worker may add, and helps to spill the shards.
    pub fn finish<E: From<io::Error>>(mut self, mut spill: impl FnMut(&[u8], &[u8]) -> Result<(), E>) -> Result<(), E> {
        for number in 0..self.outboxes.len() {
            if !self.outboxes[number].is_empty() {
                self.flush(number, &mut spill)?;
            }
        }
        let adders = self.membership.leave();
        if let Some(own) = &mut self.own {
            own.start_afresh(&mut spill)?;
        }
        adders.wait_for_all();
        for shard in &self.shards.0 {
            // The lock is released at once, so that other workers can pass on to the next shard.
            let taken = shard.lock().take();
            if let Some((mut table, _loan)) = taken {
                table.start_afresh(&mut spill)?;
            }
        }
        Ok(())
    }
}
