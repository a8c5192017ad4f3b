//! Cuts partitions into key ranges, merges them on all cores, and puts their output back in order.

use crate::index::STRIDE;
use crate::merge::Merge;
use crate::sorted::Sorted;
use crate::threads::{lock, on_threads};
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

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
    /// Cuts a partition into ranges of about `size` bytes.
    fn cut(&self, partition: u32, size: u64) -> Vec<KeyRange> {
        let (start, end) = (self.store.layout.start_of(partition), self.end_of(partition));
        let step = (size / SAMPLES).max(1);
        let mut samples: Vec<(&[u8], u64)> = Vec::new();
        for (i, run) in self.runs.iter().enumerate() {
            // Runs of like data would all be sampled at the same keys, were they not out of phase.
            let phase = (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) % step;
            let marks = run.index.rank(&start)..end.as_ref().map_or(run.index.len(), |end| run.index.rank(end));
            let next = (marks.start + 1..).map(|mark| run.index.offset(mark).unwrap_or(run.len));
            let weighed = run
                .index
                .marks(marks)
                .zip(next)
                .map(|((at, key), next)| (key, (next + phase) / step - (at + phase) / step));
            samples.extend(weighed.filter(|&(_, weight)| weight > 0));
        }
        samples.sort_unstable();
        let mut ranges = Vec::new();
        let (mut from, mut weight) = (start, 0);
        for (key, sample_weight) in samples {
            if weight >= SAMPLES && *key > *from {
                let from = std::mem::replace(&mut from, key.to_vec());
                ranges.push(KeyRange { partition, from, to: Some(key.to_vec()) });
                weight = 0;
            }
            weight += sample_weight;
        }
        ranges.push(KeyRange { partition, from, to: end });
        ranges
    }

    /// Merges `partitions` on up to `threads` threads, as if one thread did it.
    ///
    /// Each thread makes a `state`, then calls `produce` for one key range after another; a key's
    /// records are never parted. What `produce` emits reaches `consume`, with its partition, in key
    /// order and one call at a time. Returns the states, or the first error.
    pub fn in_order<S: Send, C: Default + Send, E: From<io::Error> + Send>(
        &self,
        partitions: Range<u32>,
        threads: usize,
        state: impl Fn() -> S + Sync,
        produce: impl Fn(&mut S, &mut Merge<'_>, &mut Turn<'_, C, E>) -> Result<(), E> + Sync,
        mut consume: impl FnMut(u32, &mut C) -> Result<(), E> + Send,
    ) -> Result<Vec<S>, E> {
        let output_memory = self.store.budget.working / 2;
        // A range is large enough that finding its ends in every run costs little, and small enough
        // that its output can wait for its turn.
        let size = (self.runs.len() as u64 * 16 * STRIDE).max(LEAST_RANGE).min(output_memory as u64 / 2);
        let size = if threads > 1 { size } else { u64::MAX / 2 };
        let ranges: Vec<_> = partitions.flat_map(|partition| self.cut(partition, size)).collect();
        let queue = Queue {
            lanes: VecDeque::new(),
            head: 0,
            bytes: 0,
            spare: Vec::new(),
            consume: Some(&mut consume),
            stopped: false,
            error: None,
        };
        let limit = output_memory.min(size.saturating_mul(2) as usize) * threads;
        let sequencer = Sequencer { ranges: &ranges, limit, queue: Mutex::new(queue), changed: Condvar::new() };
        let next = AtomicUsize::new(0);
        let states = on_threads(threads.min(ranges.len()), || {
            let _guard = StopOnPanic(&sequencer);
            let (mut state, mut merge) = (state(), self.store.merge(&self.runs));
            let mut claims = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&i| i < ranges.len());
            let done = claims.try_for_each(|range| {
                merge.open(&ranges[range].from, ranges[range].to.as_deref())?;
                produce(&mut state, &mut merge, &mut Turn { sequencer: &sequencer, range })?;
                sequencer.submit(range, |lane| lane.done = true).map(drop)
            });
            if let Err(error) = done {
                sequencer.stop(Some(error));
            }
            state
        });
        lock(&sequencer.queue).error.take().map_or(Ok(states), Err)
    }
}

/// One key range's place in the output. See [`Sorted::in_order`].
pub struct Turn<'a, C, E> {
    sequencer: &'a Sequencer<'a, C, E>,
    range: usize,
}

impl<C: Default, E: From<io::Error>> Turn<'_, C, E> {
    /// The partition that the range lies in.
    pub fn partition(&self) -> u32 {
        self.sequencer.ranges[self.range].partition
    }

    /// Passes on a chunk that holds `bytes` of memory, and leaves in its place one to refill: a new
    /// one, or one as `consume` left it. Waits while too much output is queued.
    pub fn emit(&mut self, chunk: &mut C, bytes: usize) -> Result<(), E> {
        let full = std::mem::take(chunk);
        *chunk = self
            .sequencer
            .submit(self.range, |lane| lane.chunks.push_back((full, bytes)))?
            .spare
            .pop()
            .unwrap_or_default();
        Ok(())
    }
}

type Consumer<'a, C, E> = &'a mut (dyn FnMut(u32, &mut C) -> Result<(), E> + Send);

/// Orders the chunks. No thread is set aside to consume: whichever finds chunks ready does it.
struct Sequencer<'a, C, E> {
    ranges: &'a [KeyRange],
    /// The most bytes that may wait.
    limit: usize,
    queue: Mutex<Queue<'a, C, E>>,
    changed: Condvar,
}

struct Queue<'a, C, E> {
    /// The waiting output of the ranges from `head` on.
    lanes: VecDeque<Lane<C>>,
    head: usize,
    bytes: usize,
    spare: Vec<C>,
    /// Absent while a thread is consuming.
    consume: Option<Consumer<'a, C, E>>,
    stopped: bool,
    error: Option<E>,
}

struct Lane<C> {
    chunks: VecDeque<(C, usize)>,
    done: bool,
}

impl<'a, C, E: From<io::Error>> Sequencer<'a, C, E> {
    /// Changes a range's lane, consumes what is ready, and waits until there is room for more.
    fn submit(&self, range: usize, change: impl FnOnce(&mut Lane<C>)) -> Result<MutexGuard<'_, Queue<'a, C, E>>, E> {
        let mut queue = lock(&self.queue);
        let at = range - queue.head;
        let lanes = queue.lanes.len().max(at + 1);
        queue.lanes.resize_with(lanes, || Lane { chunks: VecDeque::new(), done: false });
        let queued = queue.lanes[at].chunks.len();
        change(&mut queue.lanes[at]);
        queue.bytes += queue.lanes[at].chunks.range(queued..).map(|&(_, bytes)| bytes).sum::<usize>();
        if let Some(consume) = queue.consume.take() {
            queue = self.consume_ready(queue, consume)?;
        }
        // The head range waits only for its own chunks: the others wait for it.
        let crowded = |queue: &mut Queue<C, E>| {
            let free = range < queue.head || range == queue.head && queue.lanes[0].chunks.is_empty();
            !queue.stopped && queue.bytes > self.limit && !free
        };
        let queue = self.changed.wait_while(queue, crowded).unwrap_or_else(PoisonError::into_inner);
        if queue.stopped { Err(io::Error::other("another range failed").into()) } else { Ok(queue) }
    }

    fn consume_ready<'s>(
        &'s self,
        mut queue: MutexGuard<'s, Queue<'a, C, E>>,
        consume: Consumer<'a, C, E>,
    ) -> Result<MutexGuard<'s, Queue<'a, C, E>>, E> {
        while !queue.stopped
            && let Some(lane) = queue.lanes.front_mut()
        {
            if let Some((mut chunk, bytes)) = lane.chunks.pop_front() {
                let partition = self.ranges[queue.head].partition;
                drop(queue);
                consume(partition, &mut chunk)?;
                queue = lock(&self.queue);
                queue.bytes -= bytes;
                queue.spare.push(chunk);
            } else if lane.done {
                queue.lanes.pop_front();
                queue.head += 1;
            } else {
                break;
            }
            self.changed.notify_all();
        }
        queue.consume = Some(consume);
        Ok(queue)
    }
}

impl<C, E> Sequencer<'_, C, E> {
    fn stop(&self, error: Option<E>) {
        let mut queue = lock(&self.queue);
        if !std::mem::replace(&mut queue.stopped, true) {
            queue.error = error;
        }
        self.changed.notify_all();
    }
}

/// Frees the other threads, which would wait for ever for a range whose thread has panicked.
struct StopOnPanic<'s, 'a, C, E>(&'s Sequencer<'a, C, E>);

impl<C, E> Drop for StopOnPanic<'_, '_, C, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop(None);
        }
    }
}
