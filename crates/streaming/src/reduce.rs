//! The reduce phase: one reducer for each partition. Workers that have no partition help to merge the others'.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use howdah_core::counters::{self, Counters};
use howdah_core::{Error, Result};
use howdah_engine::{Merge, Sorted};
use howdah_format::Chunk;
use howdah_runtime::executor::{Attempt, ReducePhase, Worker};
use howdah_runtime::task::{IoCounts, KeyCounter, TaskContext, TaskKind};
use parking_lot::Mutex;

use super::child::Child;
use super::part::{Chunker, PIECE, Part};
use super::phase::{AttemptRunner, Keys, PhaseSetup, StreamingAttempt};
use super::processor::{BuiltIn, Processor, Role};
use super::program::{Reducing, StreamingProgram};

/// Progress is reported after this many records.
const REPORT_EVERY: u64 = 1 << 16;

pub fn run(plan: &StreamingProgram, phase: &ReducePhase) -> Result {
    let job = plan.reducing.as_ref().ok_or_else(|| Error::msg("a map-only job has no reducers"))?;
    let setup = PhaseSetup::new(plan, phase.ctx(), TaskKind::Reduce)?;
    let reducer = Reducer { plan, job, ctx: phase.ctx(), sorted: phase.sorted(), threads: phase.threads_per_task() };
    phase.run(|| ReduceWorker { runner: AttemptRunner::new(&setup), reducer: &reducer })
}

struct ReduceWorker<'a> {
    runner: AttemptRunner<'a>,
    reducer: &'a Reducer<'a>,
}

struct Reducer<'a> {
    plan: &'a StreamingProgram,
    job: &'a Reducing,
    ctx: &'a TaskContext,
    sorted: &'a Sorted,
    /// How many threads merge one partition.
    threads: usize,
}

/// What one merging thread has read.
#[derive(Default)]
struct ReadCounts {
    groups: u64,
    records: u64,
    bytes: u64,
}

impl ReadCounts {
    fn plus(self, other: &Self) -> Self {
        Self {
            groups: self.groups + other.groups,
            records: self.records + other.records,
            bytes: self.bytes + other.bytes,
        }
    }
}

impl Worker<u32> for ReduceWorker<'_> {
    fn run(&mut self, attempt: &Attempt, partition: u32) -> Result {
        self.runner.run(attempt, Keys::new(), |task| {
            let mut counters = Counters::new();
            let (read, written) = match &self.reducer.job.reducer {
                Processor::Command(_) => self.reducer.through_command(task, partition, &mut counters)?,
                Processor::BuiltIn(built_in) => self.reducer.through_built_in(task, partition, built_in)?,
            };
            counters.count(counters::REDUCE_INPUT_GROUPS, read.groups);
            counters.count(counters::REDUCE_INPUT_RECORDS, read.records);
            counters.count(counters::REDUCE_OUTPUT_RECORDS, written);
            let io = IoCounts { input_bytes: read.bytes, input_records: read.records, output_records: written };
            attempt.add_counts(io, &counters);
            Ok(())
        })
    }
}

impl Reducer<'_> {
    fn through_command(
        &self,
        task: &StreamingAttempt<'_>,
        partition: u32,
        counters: &mut Counters,
    ) -> Result<(ReadCounts, u64)> {
        let part = Part::create(task, self.job.types)?;
        let merged = AtomicU64::new(0);
        let advance = |records| _ = merged.fetch_add(records, Relaxed);
        let reducer = Mutex::new((Child::start(task, Role::Reduce, &self.job.output)?, part));
        let threads = self.sorted.in_order(
            partition..partition + 1,
            self.threads,
            <(ReadCounts, Vec<u8>)>::default,
            |(counts, piece), merge, turn| {
                self.each_record(merge, counts, advance, |key, value, times| {
                    self.job.input.write_times(self.plan.map_types, key, value, times, piece)?;
                    let size = piece.len();
                    if size >= PIECE { turn.emit(piece, size) } else { Ok(()) }
                })?;
                let size = piece.len();
                if size > 0 { turn.emit(piece, size) } else { Ok(()) }
            },
            |_, piece: Option<&mut Vec<u8>>| {
                let (child, part) = &mut *reducer.lock();
                if let Some(piece) = piece {
                    child.feed(piece, part)?;
                    child.add_progress(merged.swap(0, Relaxed));
                    piece.clear();
                }
                Ok(())
            },
        )?;
        let (mut child, mut part) = reducer.into_inner();
        child.add_progress(merged.into_inner());
        let read = threads.iter().fold(ReadCounts::default(), |sum, (counts, _)| sum.plus(counts));
        if read.records > 0 {
            counters.merge(&child.finish(&mut part)?);
        } else {
            // Hadoop runs a reducer that has no input, but keeps nothing of it: `wc -l` leaves an empty part.
            child.finish(&mut |_: &[u8], _: &[u8]| Ok(()))?;
        }
        Ok((read, part.close()?))
    }

    fn through_built_in(
        &self,
        task: &StreamingAttempt<'_>,
        partition: u32,
        reducer: &BuiltIn,
    ) -> Result<(ReadCounts, u64)> {
        let advance = |records| self.ctx.advance(TaskKind::Reduce, records);
        let writer = Mutex::new(task.attempt().create_part()?);
        let threads = self.sorted.in_order(
            partition..partition + 1,
            self.threads,
            || (ReadCounts::default(), reducer.start(self.ctx), Chunker::new(self.ctx, self.job.types)),
            |(counts, reducer, chunker), merge, turn| {
                let mut emit = |chunk: &mut Chunk| turn.emit(chunk, chunk.len());
                let mut sink = |key: &[u8], value: &[u8]| chunker.write(key, value, &mut emit);
                self.each_record(merge, counts, advance, |key, value, times| {
                    reducer.reduce(key, value, times, &mut sink)
                })?;
                reducer.finish(&mut sink)?;
                chunker.flush(emit)
            },
            |_, chunk| chunk.map_or(Ok(()), |chunk| writer.lock().append(chunk)),
        )?;
        writer.into_inner().close()?;
        let read = threads.iter().fold(ReadCounts::default(), |sum, (counts, ..)| sum.plus(counts));
        Ok((read, threads.iter().map(|(.., chunker)| chunker.records).sum()))
    }

    /// Gives `take` the records of one range of keys, as the mapper or the combiner wrote them, each with how many times
    /// it comes. `advance` hears how many they were.
    #[inline(always)]
    fn each_record(
        &self,
        merge: &mut Merge<'_>,
        counts: &mut ReadCounts,
        advance: impl Fn(u64),
        mut take: impl FnMut(&[u8], &[u8], u32) -> Result,
    ) -> Result {
        let mut scratch = Vec::new();
        let mut line = Vec::new();
        let mut unreported = 0;
        let mut keys = KeyCounter::default();
        while let Some(record) = merge.next()? {
            let (mut key, mut value) = (self.job.order.decode(record.key, &mut scratch), record.value);
            if self.job.combined_key.is_some() {
                line.clear();
                line.extend_from_slice(key);
                line.extend_from_slice(value);
                (key, value) = self.job.output.split(&line);
            }
            counts.groups += u64::from(record.first);
            keys.count(key, record.first, record.times);
            counts.bytes += (key.len() + value.len()) as u64 * u64::from(record.times);
            take(key, value, record.times)?;
            unreported += u64::from(record.times);
            if unreported >= REPORT_EVERY {
                self.report(counts, &advance, std::mem::take(&mut unreported))?;
            }
        }
        keys.finish(self.ctx);
        self.report(counts, &advance, unreported)
    }

    fn report(&self, counts: &mut ReadCounts, advance: impl Fn(u64), records: u64) -> Result {
        counts.records += records;
        advance(records);
        self.ctx.check()
    }
}
