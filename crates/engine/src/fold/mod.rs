//! Combines the values of equal keys in hash tables, before they are sorted.
//!
//! To *fold* is to merge two values of a key into one, as a word count adds `("the", 1)` to `("the", 41)`. A billion
//! words then reach the sorter as one record for each distinct word. Folding only saves work: a key may leave a table
//! at any time and enter it again, and whoever reads the merge folds what is left. In this module to *spill* a key is
//! to pass it on to the sorter, which need not mean a disk.
//!
//! Where a key is folded depends on how soon keys repeat, which each table measures as it goes (see `adaptive`):
//!
//! | Keys repeat | They go to | Because |
//! | --- | --- | --- |
//! | Soon, as words do | The worker's own table | A cache line that cores share costs more than one from memory |
//! | After a long time | Shards that all workers share | Each is then sorted once, not once for each worker |
//! | Hardly ever | The sorter | A table would cost time and save none |
//!
//! Keys that are small numbers need no hash table: see `dense`.
//!
//! A large table misses the cache on nearly every probe. So records wait in batches while their slots are fetched, and
//! a shard is locked once for each batch.
//!
//! Two more tables are made of the same parts. `least` keeps the least few values of each key, and `lookup` holds the
//! small side of a join.

mod adaptive;
mod arena;
mod batch;
mod dense;
mod least;
mod lookup;
mod memory;
mod table;

use std::io;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::budget::{Budget, Loan};
use adaptive::{AdaptiveTable, GrowthPolicy};
pub use batch::FoldKey;
use batch::{BATCH, Batch, Hasher, Key, LONGEST_KEY, Pending};
pub use dense::DenseFolder;
pub use least::Least;
pub use lookup::{Lookup, LookupBuilder, Matches, Probes};
use memory::{SlotAddresses, first_bytes};
use table::Table;

/// A worker's own table gives way to the shards if there are about 750,000 equally common keys, or more.
const OWN_POLICY: GrowthPolicy = GrowthPolicy { initial_keys: 60_000, one_hit_in: 16, bypass_per_key: 256 };

/// The policy for all shards together.
const SHARED_POLICY: GrowthPolicy = GrowthPolicy { initial_keys: 500_000, one_hit_in: 64, bypass_per_key: 16 };

/// From `1 << DENSE_BITS` slots on, a table is filled further before it grows. All shards count as one table.
const DENSE_BITS: u32 = 20;

/// With this many shards for each worker, few batches find theirs locked.
const SHARDS_PER_WORKER: usize = 4;
const MAX_SHARDS: usize = 256;

/// The most records in a batch for a shard: enough that fetching its lock from another core costs little.
const SHARED_BATCH: usize = 2 * BATCH;

/// How many bytes of a worker's records may wait for busy shards, before the worker waits too. A small budget lowers
/// it.
const BACKLOG: usize = 2 << 20;

/// The tables in which some workers fold values of type `S` by key.
pub struct Folds<S: Copy>(Arc<Shared<S>>);

struct Shared<S: Copy> {
    budget: Arc<Budget>,
    hasher: Hasher,
    shards: Vec<Shard<S>>,
    dense_pages: dense::HandedIn<S>,
    least_shards: Arc<least::Shards>,
    adders: Arc<Adders>,
}

/// Which of `count` shards holds a key. These bits of its hash are too low to choose a slot.
#[inline(always)]
fn shard_of(hash: u64, count: usize) -> usize {
    (hash >> 24) as usize & (count - 1)
}

/// A shared table, which is made once the budget can lend its first memory. It has its cache lines to itself.
#[repr(align(128))]
struct Shard<S: Copy>(Mutex<Option<(AdaptiveTable<S>, Loan)>>);

impl<S: Copy> Shared<S> {
    /// One of `count` tables that together have this `policy`.
    fn table(&self, policy: GrowthPolicy, count: usize) -> io::Result<AdaptiveTable<S>> {
        let table = Table::new(self.budget.clone(), self.hasher.clone(), DENSE_BITS - count.ilog2())?;
        Ok(AdaptiveTable::new(table, GrowthPolicy { initial_keys: policy.initial_keys / count, ..policy }))
    }
}

impl<S: Copy> Folds<S> {
    pub(crate) fn new(budget: Arc<Budget>, workers: usize) -> Self {
        let count = (SHARDS_PER_WORKER * workers).next_power_of_two().min(MAX_SHARDS);
        let shards = (0..count).map(|_| Shard(Mutex::new(None))).collect();
        Self(Arc::new(Shared {
            budget,
            hasher: Hasher::new(),
            shards,
            dense_pages: Mutex::default(),
            least_shards: Arc::new(least::Shards::new(count)),
            adders: Arc::default(),
        }))
    }

    /// As [`folder`](Self::folder), to keep the `wanted` least values of each key. All workers must want as many.
    pub fn least(&self, wanted: usize) -> io::Result<Least> {
        let Shared { budget, hasher, least_shards, adders, .. } = &*self.0;
        Least::new(budget.clone(), hasher.clone(), least_shards.clone(), adders, wanted)
    }

    /// A folder for one worker. [`Folder::finish`] waits for all other folders, so a thread may have only one at a
    /// time.
    pub fn folder(&self) -> io::Result<Folder<S>> {
        let shared = self.0.clone();
        let own = shared.table(OWN_POLICY, 1)?;
        let outbox = || Outbox { batch: Batch::new(), addresses: own.table.addresses() };
        let own_outbox = outbox();
        let outboxes = shared.shards.iter().map(|_| outbox()).collect();
        let outbox_bytes = BACKLOG.min(shared.budget.working / 8) / shared.shards.len();
        let batch_records = (outbox_bytes / size_of::<Pending<S>>()).clamp(1, SHARED_BATCH);
        let batch_mask = (1 << batch_records.ilog2()) - 1;
        Ok(Folder {
            hasher: shared.hasher.clone(),
            own,
            own_outbox,
            outboxes,
            outbox_bytes,
            batch_mask,
            membership: shared.adders.join(),
            shared,
        })
    }
}

/// The workers that may still add to the shards.
#[derive(Default)]
struct Adders {
    count: Mutex<usize>,
    all_added: Condvar,
}

impl Adders {
    fn join(self: &Arc<Self>) -> Membership {
        *self.count.lock() += 1;
        Membership(self.clone())
    }

    fn wait_for_all(&self) {
        self.all_added.wait_while(&mut self.count.lock(), |count| *count > 0);
    }
}

/// Counts a worker among the [`Adders`], until it leaves or is dropped.
struct Membership(Arc<Adders>);

impl Membership {
    fn leave(self) -> Arc<Adders> {
        self.0.clone()
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        *self.0.count.lock() -= 1;
        self.0.all_added.notify_all();
    }
}

/// A worker's records for one table, and where that table lay when the worker last saw it.
struct Outbox<S> {
    batch: Batch<S>,
    addresses: SlotAddresses,
}

impl<S: Copy> Outbox<S> {
    /// Starts to fetch the slot for a record that `push` adds, and returns how many records wait.
    #[inline(always)]
    fn add(&mut self, hash: u64, push: impl FnOnce(&mut Batch<S>) -> usize) -> usize {
        self.addresses.fetch::<S>(hash, 0..2);
        push(&mut self.batch)
    }
}

/// Folds one worker's values by key. The fold must be associative and commutative.
///
/// Keys leave through the `spill` function of any of the workers, maybe several times each: when a table cannot grow,
/// when keys repeat too seldom for it to pay, and at the end.
pub struct Folder<S: Copy> {
    hasher: Hasher,
    own: AdaptiveTable<S>,
    own_outbox: Outbox<S>,
    /// One for each shard, used while the worker's own table is bypassed.
    outboxes: Vec<Outbox<S>>,
    /// How many bytes one of those may hold before the worker waits for its shard.
    outbox_bytes: usize,
    /// A shard is offered its records whenever their count is a multiple of this plus one, which is a power of two.
    batch_mask: usize,
    shared: Arc<Shared<S>>,
    membership: Membership,
}

impl<S: Copy> Folder<S> {
    /// Adds a value under a key. `fold` merges its second argument into its first.
    #[inline(always)]
    pub fn add<E: From<io::Error>>(
        &mut self,
        key: &[u8],
        state: S,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(key) = Key::short(key) else { return self.add_long(key, state, fold, spill) };
        let hash = self.hasher.of_short(key);
        self.route(hash, false, |batch| batch.push_short(Pending { key, hash, state }), fold, spill)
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
        let hash = self.hasher.of_long(key);
        self.route(hash, true, |batch| batch.push_long(hash, key, state), fold, spill)
    }

    #[inline(always)]
    fn route<E: From<io::Error>>(
        &mut self,
        hash: u64,
        is_long: bool,
        push: impl FnOnce(&mut Batch<S>) -> usize,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.own.bypass == 0 {
            return if self.own_outbox.add(hash, push) < BATCH { Ok(()) } else { self.flush_own(fold, spill) };
        }
        let shard = shard_of(hash, self.outboxes.len());
        let outbox = &mut self.outboxes[shard];
        let due =
            outbox.add(hash, push) & self.batch_mask == 0 || is_long && outbox.batch.text.len() > self.outbox_bytes;
        if due { self.flush_shared(shard, false, fold, spill) } else { Ok(()) }
    }

    #[inline(never)]
    fn flush_own<E: From<io::Error>>(
        &mut self,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        self.own.add(&self.own_outbox.batch, fold, spill)?;
        self.own_outbox.batch.clear();
        self.own_outbox.addresses = self.own.table.addresses();
        Ok(())
    }

    /// Empties the outbox for a shard. If the shard is busy, the records stay for a later try, unless the outbox is
    /// full or this is the `last` try.
    #[inline(never)]
    fn flush_shared<E: From<io::Error>>(
        &mut self,
        number: usize,
        last: bool,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        let shared = &*self.shared;
        let Outbox { batch, addresses } = &mut self.outboxes[number];
        let Shard(shard) = &shared.shards[number];
        let count = shared.shards.len();
        let urgent = last || batch.bytes() > self.outbox_bytes;
        let Some(mut locked) = (if urgent { Some(shard.lock()) } else { shard.try_lock() }) else { return Ok(()) };
        if locked.is_none()
            && let Some(loan) = shared.budget.lend(first_bytes::<S>())
        {
            *locked = Some((shared.table(SHARED_POLICY, count)?, loan));
        }
        if let Some((shard @ AdaptiveTable { bypass: 0, .. }, _)) = &mut *locked {
            shard.add(batch, fold, spill)?;
            *addresses = shard.table.addresses();
        } else {
            // The shard is being bypassed, or the budget had no memory for it.
            if let Some((shard, _)) = &mut *locked {
                shard.bypass = shard.bypass.saturating_sub(batch.len());
            }
            drop(locked);
            *addresses = addresses.unneeded();
            batch.spill(spill)?;
        }
        self.own.bypass = self.own.bypass.saturating_sub(batch.len());
        batch.clear();
        Ok(())
    }

    /// Whether keys have lately repeated soon enough for the worker's own table.
    #[inline(always)]
    pub fn keys_repeat_soon(&self) -> bool {
        self.own.bypass == 0
    }

    /// Spills this worker's own keys. Then it waits until no other folder may add, and helps to spill the shards.
    pub fn finish<E: From<io::Error>>(
        mut self,
        fold: impl Fn(&mut S, S, FoldKey) -> Result<(), E>,
        mut spill: impl FnMut(&[u8], S) -> Result<(), E>,
    ) -> Result<(), E> {
        self.flush_own(&fold, &mut spill)?;
        for number in 0..self.outboxes.len() {
            if !self.outboxes[number].batch.is_empty() {
                self.flush_shared(number, true, &fold, &mut spill)?;
            }
        }
        let adders = self.membership.leave();
        self.own.table.finish(&mut spill)?;
        adders.wait_for_all();
        for Shard(shard) in &self.shared.shards {
            // The lock is released at once, so that other workers can pass on to the next shard.
            let taken = shard.lock().take();
            if let Some((shard, _loan)) = taken {
                shard.table.finish(&mut spill)?;
            }
        }
        Ok(())
    }
}
