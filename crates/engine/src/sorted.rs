//! The finished runs of a shuffle, read a partition at a time.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::merge::Merge;
use crate::record;
use crate::run::{Extent, Run};
use crate::store::RunStorage;

/// A place in the sorted order, as an offset in each run.
pub(crate) type Cut = Vec<u64>;

/// All records of a shuffle, ready to be merged. As many merges as it had workers fit its budget.
pub struct Sorted {
    pub(crate) store: Arc<RunStorage>,
    pub(crate) runs: Vec<Run>,
    /// Where each partition starts, and then where the last ends. It is empty unless the records have been divided
    /// after sorting, as `divide` explains.
    pub(crate) cuts: Vec<Cut>,
    /// The partitions that have been read.
    reads: Mutex<HashSet<u32>>,
    reads_once: AtomicBool,
}

impl Sorted {
    pub(crate) fn new(store: Arc<RunStorage>, runs: Vec<Run>) -> Self {
        Self { store, runs, cuts: Vec::new(), reads: Mutex::default(), reads_once: false.into() }
    }

    /// Promises that no partition is read twice, which lets [`in_order`](Self::in_order) free memory as it goes.
    pub fn read_once(&self) {
        self.reads_once.store(true, Relaxed);
    }

    /// Notes a read of `partitions`, and returns whether it is their only one ever.
    pub(crate) fn start_reading(&self, partitions: Range<u32>) -> io::Result<bool> {
        let mut reads = self.reads.lock();
        let once = self.reads_once.load(Relaxed);
        if once && partitions.clone().any(|partition| reads.contains(&partition)) {
            return Err(io::Error::other("a partition that was to be read once is being read again"));
        }
        reads.extend(partitions);
        Ok(once)
    }

    /// The part of each run that may hold records of `partition`.
    pub(crate) fn extents(&self, partition: u32) -> impl Iterator<Item = Extent<'_>> {
        let cuts = self.cuts.get(partition as usize..=partition as usize + 1);
        self.runs.iter().enumerate().map(move |(number, run)| match cuts {
            Some([start, end]) => Extent { run, start: start[number], end: end[number] },
            _ => run.whole(),
        })
    }

    /// The stored key at which `partition` ends, unless it reaches to the end of its extents.
    pub(crate) fn end_of(&self, partition: u32) -> Option<Vec<u8>> {
        let layout = self.store.layout;
        (layout.prefix > 0 && partition + 1 < layout.partitions).then(|| layout.start_of(partition + 1))
    }

    /// The records of one partition, in order.
    pub fn merge(&self, partition: u32) -> io::Result<Merge<'_>> {
        self.start_reading(partition..partition + 1)?;
        let mut merge = self.store.merge(&self.runs);
        merge.open(
            self.extents(partition),
            &self.store.layout.start_of(partition),
            self.end_of(partition).as_deref(),
        )?;
        Ok(merge)
    }

    /// Hands out a partition as sorted blocks, for [`Writer::push_block`](crate::Writer::push_block)
    /// in another process. Only a block of one record is larger than `max_bytes`.
    pub fn blocks<E: From<io::Error>>(
        &self,
        partition: u32,
        max_bytes: usize,
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut merge = self.merge(partition)?;
        let mut block = Vec::new();
        while let Some(record) = merge.next()? {
            let full = block.len();
            record::export(&mut block, record);
            if block.len() > max_bytes && full > 0 {
                take(&block[..full])?;
                block.drain(..full);
            }
        }
        if block.is_empty() { Ok(()) } else { take(&block) }
    }

    /// The size of all records as stored.
    pub fn bytes(&self) -> u64 {
        self.runs.iter().map(|run| run.len).sum()
    }

    /// How many bytes went to spill files.
    pub fn spilled_bytes(&self) -> u64 {
        self.store.spilled_bytes.load(Relaxed)
    }
}
