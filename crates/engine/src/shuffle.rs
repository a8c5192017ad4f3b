//! Takes records from many workers, and turns them into runs.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::budget::{Budget, SORT_BUFFER};
use crate::fold::Folds;
use crate::record::{self, RecordLayout};
use crate::sort::SortBuffer;
use crate::sorted::Sorted;
use crate::store::{RunStorage, Spill};

/// How a shuffle runs.
#[derive(Clone, Debug)]
pub struct ShuffleOptions {
    /// The budget in bytes, for all workers together.
    pub memory: usize,
    /// How many writers, and later merges, are alive at once.
    pub workers: usize,
    /// How many partitions there are.
    pub partitions: u32,
    /// Whether a key's values are sorted too. No key may then be a prefix of another.
    pub sort_values: bool,
    /// Where spill files go, in turn.
    pub spill_dirs: Vec<PathBuf>,
}

/// Sorts any amount of records by partition and key, within a memory budget. Clones share the records.
#[derive(Clone)]
pub struct Shuffle {
    store: Arc<RunStorage>,
    workers: usize,
    /// What finished writers left, for the next to reuse.
    idle: Arc<Mutex<Vec<(SortBuffer, Spill)>>>,
}

impl Shuffle {
    /// An empty shuffle.
    pub fn new(options: ShuffleOptions) -> Self {
        Self::with_layout(RecordLayout::new(options.partitions, options.sort_values), options)
    }

    /// An empty shuffle that sorts by key alone, whatever partition a record is pushed to. Until its records have been
    /// [divided](Sorted::divide_evenly), reading any partition gives them all.
    pub fn in_one_sequence(options: ShuffleOptions) -> Self {
        let layout = RecordLayout { partitions: options.partitions, prefix: 0, sort_values: options.sort_values };
        Self::with_layout(layout, options)
    }

    fn with_layout(layout: RecordLayout, options: ShuffleOptions) -> Self {
        let workers = options.workers.max(1);
        let store = RunStorage::new(layout, Budget::new(options.memory, workers), options.spill_dirs);
        Self { store: Arc::new(store), workers, idle: Arc::default() }
    }

    /// A writer for one worker, on source 0.
    pub fn writer(&self) -> Writer {
        let (buffer, spill) = self.idle.lock().pop().unwrap_or_else(|| (self.new_buffer(), None));
        Writer { shuffle: self.clone(), buffer, spill, source: 0 }
    }

    fn new_buffer(&self) -> SortBuffer {
        SortBuffer::with_layout(self.store.budget.working.min(SORT_BUFFER), self.store.layout)
    }

    /// Tables for `workers` to share, which grow on this shuffle's budget.
    pub fn folds<S: Copy>(&self, workers: usize) -> Folds<S> {
        Folds::new(self.store.budget.clone(), workers)
    }

    /// Makes [`finish`](Self::finish), which may have much to merge, fail soon.
    pub fn cancel(&self) {
        self.store.cancelled.store(true, Relaxed);
    }

    /// Ends the shuffle, once every writer has finished.
    pub fn finish(&self) -> io::Result<Sorted> {
        self.idle.lock().clear();
        Ok(Sorted::new(self.store.clone(), self.store.finish(self.workers)?))
    }
}

/// Pushes one worker's records.
///
/// A *source* is a numbered part of the input, such as a split. Equal keys come out by source,
/// then in the order pushed, so the result does not depend on which worker read what. A run never spans sources, so
/// that order costs nothing for each record.
pub struct Writer {
    shuffle: Shuffle,
    buffer: SortBuffer,
    spill: Spill,
    source: u64,
}

impl Writer {
    /// Makes later records belong to `source`.
    pub fn begin(&mut self, source: u64) -> io::Result<()> {
        if source != self.source {
            self.flush()?;
            self.source = source;
        }
        Ok(())
    }

    /// Adds a record.
    #[inline(always)]
    pub fn push(&mut self, partition: u32, key: &[u8], value: &[u8]) -> io::Result<()> {
        self.push_times(partition, key, value, 1)
    }

    /// Adds a record that comes up to [`MAX_TIMES`](crate::MAX_TIMES) times in a row. It is stored, sorted and read
    /// once, with its [`times`](crate::Record::times).
    #[inline(always)]
    pub fn push_times(&mut self, partition: u32, key: &[u8], value: &[u8], times: u32) -> io::Result<()> {
        let pushed = self.buffer.push_times(partition, key, value, times)?;
        if pushed { Ok(()) } else { self.flush_and_push(partition, key, value, times) }
    }

    #[cold]
    fn flush_and_push(&mut self, partition: u32, key: &[u8], value: &[u8], times: u32) -> io::Result<()> {
        self.flush()?;
        self.buffer.push_times(partition, key, value, times).map(drop)
    }

    /// Adds the records of a block from [`Sorted::blocks`], and returns their count.
    pub fn push_block(&mut self, partition: u32, mut block: &[u8]) -> io::Result<u64> {
        let mut count = 0;
        while !block.is_empty() {
            let (key, value, times) = record::import(&mut block)?;
            self.push_times(partition, key, value, times)?;
            count += u64::from(times);
        }
        Ok(count)
    }

    /// Drops every record of the current source.
    pub fn abandon(&mut self) {
        self.buffer.clear();
        self.shuffle.store.discard(self.source);
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        let store = &self.shuffle.store;
        self.buffer.sort();
        let mut run = store.start_run(store.next_rank(self.source), self.buffer.run_len() as u64, &mut self.spill)?;
        run.extend(self.buffer.stored())?;
        store.add(run.finish()?);
        self.buffer.clear();
        Ok(())
    }

    /// Hands over the last records. Those of a writer that is only dropped are lost.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.shuffle.idle.lock().push((self.buffer, self.spill));
        Ok(())
    }
}
