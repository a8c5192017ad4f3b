//! Takes a mapper's records into the shuffle, through the combiner if there is one.

use howdah_core::Result;
use howdah_core::counters::{self, Counters};
use howdah_core::wire::{self, Type};
use howdah_engine::{Shuffle, SortBuffer, Writer};
use howdah_runtime::task::TaskContext;

use super::combine::CombinerInput;
use super::phase::StreamingAttempt;
use super::pipe::{Sink, Types};
use super::processor::{BuiltIn, Processor};
use super::program::{Reducing, StreamingProgram};
use super::repeats::Repeats;
use super::sums::Sums;

/// Hadoop's default for the same buffer. A larger one starts the combiner less often, but sorts more slowly.
const COMBINER_BUFFER: usize = 100 << 20;

/// One worker's way into the shuffle.
pub struct Collector<'a> {
    job: &'a Reducing,
    types: Types,
    reducers: u32,
    shuffle: &'a Shuffle,
    pub writer: Writer,
    /// Where records wait for the combiner.
    waiting: Option<(&'a Processor, SortBuffer)>,
    scratch: Vec<u8>,
}

impl<'a> Collector<'a> {
    pub fn new(plan: &StreamingProgram, job: &'a Reducing, ctx: &TaskContext, shuffle: &'a Shuffle) -> Self {
        // Ranges of keys are cut after sorting, so until then all keys are together.
        let reducers = if ctx.spec().partitions_by_range() { 1 } else { ctx.spec().reducers };
        let size = COMBINER_BUFFER.min(ctx.memory() / 4 / ctx.workers());
        let waiting = job.combiner.as_ref().map(|combiner| (combiner, SortBuffer::new(size, reducers)));
        Self { job, types: plan.map_types, reducers, shuffle, writer: shuffle.writer(), waiting, scratch: Vec::new() }
    }

    /// Starts on the output of `task`, whose place in the input is `rank`.
    pub fn begin<'t>(&'t mut self, task: &'t StreamingAttempt<'t>, rank: u32) -> Result<Collection<'t, 'a>> {
        self.writer.begin(rank.into())?;
        let adds = matches!(&self.job.combiner, Some(Processor::BuiltIn(BuiltIn::Aggregate { combining: true })));
        let sums = adds.then(|| Sums::new(self.shuffle)).transpose()?;
        // A record that is stored once for all its repeats would count as one when parts are given equal shares.
        let is_sort = self.job.combiner.is_none() && matches!(self.job.reducer, Processor::BuiltIn(BuiltIn::Identity));
        let needs_each_record = is_sort && task.ctx().spec().partitions_by_range();
        let repeats = (!adds && !needs_each_record).then(|| Repeats::new(self.shuffle)).transpose()?;
        let sorting = Sorting { collector: self, task, counters: Counters::new() };
        Ok(Collection { sorting, sums, repeats, records: 0, bytes: 0 })
    }

    /// Adds a record that needs no more combining.
    fn push_combined(&mut self, key: &[u8], value: &[u8]) -> Result {
        let partition = self.job.partitioner.partition(key, self.reducers);
        Ok(self.writer.push(partition, self.job.order.encode(key, &mut self.scratch), value)?)
    }

    /// Drops all that the current task has written.
    pub fn abandon(&mut self) {
        if let Some((_, buffer)) = &mut self.waiting {
            buffer.clear();
        }
        self.writer.abandon();
    }
}

/// The output of one attempt.
pub struct Collection<'t, 'a> {
    sorting: Sorting<'t, 'a>,
    sums: Option<Sums>,
    repeats: Option<Repeats>,
    records: u64,
    bytes: u64,
}

impl Sink for Collection<'_, '_> {
    #[inline(always)]
    fn record(&mut self, key: &[u8], value: &[u8]) -> Result {
        let (types, sorting) = (self.sorting.collector.types, &mut self.sorting);
        self.records += 1;
        self.bytes += serialized_size(types.0, key) + serialized_size(types.1, value);
        if let Some(repeats) = &mut self.repeats {
            if repeats.add(key, value, |key, value, times| sorting.push_counted(key, value, times))? {
                return Ok(());
            }
            self.stop_counting()?;
        } else if let Some(sums) = &mut self.sums
            && sums.add(key, value, &mut |key: &[u8], sum: &[u8]| sorting.collector.push_combined(key, sum))?
        {
            return Ok(());
        }
        self.sorting.push(key, value, 1)
    }
}

impl Collection<'_, '_> {
    /// Ends the output. Returns how many records the mapper wrote, and adds the other counts to `counters`.
    pub fn finish(mut self, counters: &mut Counters) -> Result<u64> {
        self.stop_counting()?;
        self.sorting.combine()?;
        if let Some(sums) = self.sums {
            counters.count(counters::COMBINE_INPUT_RECORDS, sums.records);
            let written = sums.finish(&mut |key: &[u8], sum: &[u8]| self.sorting.collector.push_combined(key, sum))?;
            counters.count(counters::COMBINE_OUTPUT_RECORDS, written);
        }
        counters.merge(&self.sorting.counters);
        counters.count(counters::MAP_OUTPUT_BYTES, self.bytes);
        Ok(self.records)
    }

    #[cold]
    fn stop_counting(&mut self) -> Result {
        let push = |key: &[u8], value: &[u8], times| self.sorting.push_counted(key, value, times);
        self.repeats.take().map_or(Ok(()), |repeats| repeats.finish(push))
    }
}

/// The way of one attempt's records to the combiner, or to the shuffle if there is none.
struct Sorting<'t, 'a> {
    collector: &'t mut Collector<'a>,
    task: &'t StreamingAttempt<'t>,
    counters: Counters,
}

impl Sorting<'_, '_> {
    #[inline(always)]
    fn push(&mut self, key: &[u8], value: &[u8], times: u32) -> Result {
        loop {
            let Collector { job, reducers, writer, waiting, scratch, .. } = &mut *self.collector;
            let partition = job.partitioner.partition(key, *reducers);
            let key = job.order.encode(key, scratch);
            let Some((_, buffer)) = waiting else { return Ok(writer.push_times(partition, key, value, times)?) };
            if buffer.push_times(partition, key, value, times)? {
                return Ok(());
            }
            self.combine()?;
        }
    }

    #[inline(never)]
    fn push_counted(&mut self, key: &[u8], value: &[u8], times: u32) -> Result {
        self.push(key, value, times)
    }

    /// Runs the combiner once for each partition that has records waiting. What it writes stays in that partition,
    /// and is sorted again.
    #[inline(never)]
    fn combine(&mut self) -> Result {
        let Collector { job, types, writer, waiting: Some((combiner, buffer)), scratch, .. } = &mut *self.collector
        else {
            return Ok(());
        };
        buffer.sort();
        let mut records = buffer.records().peekable();
        while let Some(&(partition, _)) = records.peek() {
            let mut written = 0;
            let mut sink = |key: &[u8], value: &[u8]| {
                written += 1;
                Ok(writer.push(partition, job.order.encode(key, scratch), value)?)
            };
            let mut input = CombinerInput { job, records: &mut records, partition, read: 0 };
            match combiner {
                Processor::BuiltIn(built_in) => input.through_built_in(built_in.start(self.task.ctx()), &mut sink)?,
                Processor::Command(_) => self.counters.merge(&input.through_command(self.task, *types, &mut sink)?),
            }
            self.counters.count(counters::COMBINE_INPUT_RECORDS, input.read);
            self.counters.count(counters::COMBINE_OUTPUT_RECORDS, written);
        }
        drop(records);
        buffer.clear();
        Ok(())
    }
}

/// What `Map output bytes` counts for a key or a value.
#[inline(always)]
fn serialized_size(kind: Type, payload: &[u8]) -> u64 {
    let prefix = match kind {
        Type::Text => wire::vlong_size(payload.len() as i64),
        Type::Bytes | Type::TypedBytes => 4,
        _ => 0,
    };
    (prefix + payload.len()) as u64
}
