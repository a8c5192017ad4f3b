//! Cuts partitions into key ranges, and merges them on all cores.
//!
//! A merge is sequential, so a job with one reducer would use one core. But the keys from `a` up to `h` can be merged
//! apart from those from `h` up to `p`: each thread finds its range in every run, through the run's index, and merges
//! only that. A key's records all lie in one range, so a reducer still sees whole groups. The `sequencer` joins the
//! output of the ranges in order.
//!
//! The cuts are chosen by sampling the indexes, so that ranges hold about equally many bytes. They affect only the
//! speed, never the result.

use std::io;
use std::ops::Range;

use parking_lot::Mutex;

use crate::index::STRIDE;
use crate::merge::Merge;
use crate::run::Run;
use crate::sequencer::{Sequencer, StopOnPanic, Turn};
use crate::sorted::Sorted;
use crate::threads::Threads;

/// Index marks sampled for each range: more make the ranges more even.
const SAMPLES: u64 = 16;

/// A range is worth a thread from this size on.
const LEAST_RANGE: u64 = 256 << 10;

/// Stored keys from `from` up to `to`. Any byte string is a valid cut, as it never parts equal keys.
struct KeyRange {
    partition: u32,
    from: Vec<u8>,
    to: Option<Vec<u8>>,
}

impl Sorted {
    /// Keys of a partition in order, each with a weight: how many times `step` bytes of records it stands for.
    fn sample(&self, partition: u32, step: u64) -> Vec<(&[u8], u64)> {
        let start = self.store.layout.start_of(partition);
        let end = self.end_of(partition);
        let mut samples = Vec::new();
        for (number, extent) in self.extents(partition).enumerate() {
            let run = extent.run;
            // Runs of similar data would all be sampled at the same keys, so each starts at a different phase.
            let phase = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) % step;
            let first_mark = run.index.rank(&start).max(run.index.before_offset(extent.start));
            let end_mark = match &end {
                Some(end) => run.index.rank(end),
                None => run.index.before_offset(extent.end),
            };
            for (mark, (offset, key)) in (first_mark..).zip(run.index.marks(first_mark..end_mark)) {
                let next_offset = run.index.offset(mark + 1).unwrap_or(run.len);
                let weight = (next_offset + phase) / step - (offset + phase) / step;
                if weight > 0 {
                    samples.push((key, weight));
                }
            }
        }
        samples.sort_unstable();
        samples
    }

    /// Cuts a partition into ranges of about `size` bytes.
    fn cut(&self, partition: u32, size: u64) -> Vec<KeyRange> {
        let mut ranges = Vec::new();
        let mut from = self.store.layout.start_of(partition);
        let mut weight = 0;
        for (key, sample_weight) in self.sample(partition, (size / SAMPLES).max(1)) {
            if weight >= SAMPLES && *key > *from {
                ranges.push(KeyRange { partition, from, to: Some(key.to_vec()) });
                from = key.to_vec();
                weight = 0;
            }
            weight += sample_weight;
        }
        ranges.push(KeyRange { partition, from, to: self.end_of(partition) });
        ranges
    }

    /// The ranges of all `partitions`, in order.
    fn cut_all(&self, partitions: Range<u32>, size: u64, threads: usize) -> Vec<KeyRange> {
        let partitions: Vec<u32> = partitions.collect();
        let ranges = Threads::up_to(threads).map(&partitions, |&partition| self.cut(partition, size));
        ranges.into_iter().flatten().collect()
    }

    /// How many bytes a range should hold, if a thread has `output_memory` for output that waits for its turn.
    fn range_size(&self, output_memory: usize) -> u64 {
        // Finding a range's ends scans about one stride of every run, which should be a small part of the work.
        let worth_finding = (self.runs.len() as u64 * 16 * STRIDE).max(LEAST_RANGE);
        let size = worth_finding.min(output_memory as u64 / 2);
        // Thinned indexes make that scan longer. For spilled runs it then outweighs the limit on output, since
        // otherwise the bytes read would grow with the square of the input.
        let read_to_locate: u64 = self.runs.iter().map(Run::read_to_locate).sum();
        size.max(8 * read_to_locate)
    }

    /// Merges `partitions` on up to `threads` threads, as if one thread did it.
    ///
    /// Each thread makes a `state`, then calls `produce` for one key range after another; a key's
    /// records are never parted. What `produce` emits for a partition reaches `consume` in key order
    /// and one call at a time, followed by `None`. Different partitions are consumed side by side.
    /// Returns the states, or the first error.
    pub fn in_order<S: Send, C: Default + Send, E: From<io::Error> + Send>(
        &self,
        partitions: Range<u32>,
        threads: usize,
        state: impl Fn() -> S + Sync,
        produce: impl Fn(&mut S, &mut Merge<'_>, &mut Turn<'_, C, E>) -> Result<(), E> + Sync,
        consume: impl Fn(u32, Option<&mut C>) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        let output_memory = self.store.budget.working / 2;
        let size = self.range_size(output_memory);
        let is_only_read = self.start_reading(partitions.clone())?;
        // For each run, the offset from which its memory is next to be freed.
        let mut free_from = Vec::new();
        if is_only_read {
            let first_key = self.store.layout.start_of(partitions.start);
            free_from.extend(self.extents(partitions.start).map(|extent| extent.clear_of(&first_key)));
        }
        let free_from = Mutex::new(free_from);

        let ranges = self.cut_all(partitions, size, threads);
        let queue_limit = output_memory.min(2 * size as usize) * threads;
        let sequencer = Sequencer::new(ranges.iter().map(|range| range.partition).collect(), queue_limit, &consume);

        let merge_ranges = |state: &mut S| -> Result<(), E> {
            let mut merge = self.store.merge(&self.runs);
            let mut last_partition = None;
            while let Some(mut turn) = sequencer.claim(last_partition) {
                last_partition = Some(turn.partition());
                let range = &ranges[turn.range];
                merge.open(self.extents(range.partition), &range.from, range.to.as_deref())?;
                if is_only_read && merge.bytes() > 4 * size {
                    // SAFETY: these partitions are read only here, and each range once.
                    unsafe { merge.free_as_read(&range.from, range.to.as_deref()) };
                }
                produce(state, &mut merge, &mut turn)?;
                let first_unfinished = turn.finish()?;
                // If another thread is freeing memory, what it leaves is freed after a later range.
                if is_only_read
                    && let Some(unfinished) = ranges.get(first_unfinished)
                    && let Some(mut free_from) = free_from.try_lock()
                {
                    for (extent, start) in self.extents(unfinished.partition).zip(free_from.iter_mut()) {
                        // SAFETY: these partitions are read only here, the ranges before `unfinished` are done, and
                        // `start` lies past what the partition before them reads.
                        *start = unsafe { extent.run.release(*start..extent.around(&unfinished.from).start) };
                    }
                }
            }
            Ok(())
        };

        // Even a single range is worth a second thread, to consume, if it is large.
        let useful_threads = ranges.len() + usize::from(self.bytes() > 16 * size);
        let states = Threads::up_to(threads.min(useful_threads)).run(|| {
            let _guard = StopOnPanic(&sequencer);
            let mut state = state();
            match merge_ranges(&mut state) {
                Ok(()) => sequencer.consume_rest(),
                Err(error) => sequencer.stop(Some(error)),
            }
            state
        });
        match sequencer.take_error() {
            Some(error) => Err(error),
            None => Ok(states),
        }
    }
}
