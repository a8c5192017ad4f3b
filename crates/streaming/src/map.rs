//! The map phase: one mapper for each split.

use std::cell::Cell;

use howdah_core::Result;
use howdah_core::counters::{self, Counters};
use howdah_core::wire::Type;
use howdah_format::{Batch, Reader};
use howdah_runtime::executor::{Attempt, BatchInFile, MapInput, MapPhase, Progress, Worker};
use howdah_runtime::task::{IoCounts, MapTask, TaskKind};

use super::child::Child;
use super::collect::Collector;
use super::fields::Selection;
use super::part::Part;
use super::phase::{AttemptRunner, Keys, PhaseSetup, StreamingAttempt};
use super::pipe::{Framing, Sink, Types};
use super::processor::{BuiltIn, Processor, Role};
use super::program::{self, StreamingProgram};
use super::rejects::Rejecter;

pub fn run(plan: &StreamingProgram, phase: &MapPhase) -> Result {
    let ctx = phase.ctx();
    let setup = PhaseSetup::new(plan, ctx, TaskKind::Map)?;
    phase.run(&phase.whole_tasks(), || {
        let reader = ctx.reader(&ctx.spec().input_format);
        let collector = match (&plan.reducing, phase.shuffle()) {
            (Some(reducing), Some(shuffle)) => Some(Collector::new(plan, reducing, ctx, shuffle)),
            _ => None,
        };
        Ok(MapWorker {
            runner: AttemptRunner::new(&setup),
            mapper: Mapper { plan, reader, piece: Vec::new() },
            collector,
        })
    })?;
    if let Some(reducing) = &plan.reducing {
        reducing.partitioner.warn_if_fields_were_missing();
    }
    Ok(())
}

struct MapWorker<'a> {
    runner: AttemptRunner<'a>,
    mapper: Mapper<'a>,
    /// `None` in a map-only job.
    collector: Option<Collector<'a>>,
}

impl Worker<MapInput<'_>> for MapWorker<'_> {
    fn run(&mut self, attempt: &Attempt, input: MapInput<'_>) -> Result {
        self.runner.run(attempt, input_keys(input.task), |task| {
            let mut counters = Counters::new();
            let io = match &mut self.collector {
                Some(collector) => self.mapper.map_to_shuffle(task, input.task, collector, &mut counters)?,
                None => self.mapper.map_to_part(task, input.task, &mut counters)?,
            };
            self.mapper.reader.report(&mut counters);
            counters.count(counters::MAP_OUTPUT_RECORDS, io.output_records);
            attempt.add_counts(io, &counters);
            Ok(())
        })
    }

    fn abandon(&mut self, _input: MapInput<'_>) -> Result {
        if let Some(collector) = &mut self.collector {
            collector.abandon();
        }
        // This empties the reader's counts, which the next attempt would otherwise report as its own.
        self.mapper.reader.report(&mut Counters::new());
        Ok(())
    }

    fn finish(self) -> Result {
        if let Some(collector) = self.collector {
            collector.writer.finish()?;
        }
        Ok(())
    }
}

/// The keys that tell a mapper what it reads.
fn input_keys(task: &MapTask) -> Keys {
    let Some(range) = task.split.ranges.first() else { return Keys::new() };
    vec![
        ("mapreduce.map.input.file", range.path.to_os_string()),
        ("mapreduce.map.input.start", range.start.to_string().into()),
        ("mapreduce.map.input.length", range.length.to_string().into()),
    ]
}

struct Mapper<'a> {
    plan: &'a StreamingProgram,
    reader: Reader,
    /// A batch as the child is to read it.
    piece: Vec<u8>,
}

impl Mapper<'_> {
    fn map_to_shuffle(
        &mut self,
        task: &StreamingAttempt<'_>,
        input: &MapTask,
        collector: &mut Collector<'_>,
        counters: &mut Counters,
    ) -> Result<IoCounts> {
        let declared = self.plan.map_types;
        let check_types =
            |_: &mut _, read| if read == declared { Ok(()) } else { Err(program::type_mismatch(declared, read)) };
        let mut collection = collector.begin(task, input.rank)?;
        let input_records = self.run(task, input, &mut collection, check_types, counters)?;
        let output_records = collection.finish(counters)?;
        Ok(IoCounts { input_bytes: 0, input_records, output_records })
    }

    fn map_to_part(
        &mut self,
        task: &StreamingAttempt<'_>,
        input: &MapTask,
        counters: &mut Counters,
    ) -> Result<IoCounts> {
        let adopt_types = |part: &mut Part, read| {
            part.chunker.types = read;
            Ok(())
        };
        let mut part = Part::create(task, self.plan.map_types)?;
        let input_records = self.run(task, input, &mut part, adopt_types, counters)?;
        let output_records = part.close()?;
        Ok(IoCounts { input_bytes: 0, input_records, output_records })
    }

    /// Maps a split into `sink`, and returns how many records it read. The identity mapper tells `retype` their types.
    fn run<S: Sink>(
        &mut self,
        task: &StreamingAttempt<'_>,
        input: &MapTask,
        sink: &mut S,
        retype: impl Fn(&mut S, Types) -> Result,
        counters: &mut Counters,
    ) -> Result<u64> {
        let Self { plan, reader, piece } = self;
        let advance = |amount| task.ctx().advance(TaskKind::Map, amount);
        let read = match &plan.mapper {
            Processor::Command(_) => {
                let layout = &plan.map_input;
                let mut child = Child::start(task, Role::Map, &plan.map_output)?;
                let mut rejecter = Rejecter::new(task.attempt(), &input.split.ranges, !layout.ignore_key);
                // An empty split has this counter too.
                child.count(counters::MAP_INPUT_RECORDS, 0);
                let offered = Cell::new(0);
                let offer = |amount| offered.set(offered.get() + amount);
                let read = each_batch(task.attempt(), reader, input, offer, |batch| {
                    child.add_progress(offered.take());
                    child.count(counters::MAP_INPUT_RECORDS, batch.spans.len() as u64);
                    rejecter.add(child.take_rejections())?;
                    // Under `keyonlytext` Hadoop gives a mapper the offsets of the lines, and so loses all the data.
                    let is_line_for_key = layout.framing == Framing::KeyOnlyText && batch.lines && layout.ignore_key;
                    if batch.plain && (is_line_for_key || layout.framing == Framing::Text && layout.ignore_key) {
                        return child.feed(batch.bytes, sink);
                    }
                    piece.clear();
                    if is_line_for_key {
                        each_record(batch, |_, line| layout.write((batch.types.1, Type::Null), line, &[], piece))?;
                    } else {
                        each_record(batch, |key, value| layout.write(batch.types, key, value, piece))?;
                    }
                    child.feed(piece, sink)
                })?;
                child.add_progress(offered.take());
                counters.merge(&child.finish(sink)?);
                rejecter.add(child.take_rejections())?;
                rejecter.finish()?;
                return Ok(read);
            }
            Processor::BuiltIn(BuiltIn::Fields(selection)) => {
                let mut selection = selection.clone();
                let keyed = !task.ctx().spec().input_format.is_text();
                each_batch(task.attempt(), reader, input, advance, |batch| {
                    select(&mut selection, keyed, batch, sink).map(|()| true)
                })?
            }
            Processor::BuiltIn(_) => each_batch(task.attempt(), reader, input, advance, |batch| {
                retype(sink, batch.types)?;
                each_record(batch, |key, value| sink.record(key, value)).map(|()| true)
            })?,
        };
        counters.count(counters::MAP_INPUT_RECORDS, read);
        Ok(read)
    }
}

/// Reads a split for as long as `take` wants more, and returns how many records that was. `advance` hears of the
/// bytes of each batch that has been taken.
fn each_batch(
    attempt: &Attempt,
    reader: &mut Reader,
    input: &MapTask,
    advance: impl Fn(u64),
    mut take: impl FnMut(&Batch<'_>) -> Result<bool>,
) -> Result<u64> {
    let ctx = attempt.ctx();
    let (format, progress) = (&ctx.spec().input_format, &Progress::default());
    let mut records = 0;
    for range in &input.split.ranges {
        reader.open(range)?;
        let mut reported = 0;
        while let Some(batch) = reader.next_batch()? {
            ctx.check()?;
            BatchInFile { attempt, format, range, batch, progress }.reject_bad_rows()?;
            records += batch.spans.len() as u64;
            if !take(&batch)? {
                return Ok(records);
            }
            let read = reader.bytes_read().clamp(reported, range.length);
            advance(read - reported);
            reported = read;
        }
        advance(range.length - reported);
    }
    Ok(records)
}

#[inline(always)]
pub fn each_record(batch: &Batch<'_>, mut take: impl FnMut(&[u8], &[u8]) -> Result) -> Result {
    let mut offset = [0; 8];
    batch.spans.iter().try_for_each(|span| take(batch.key(span, &mut offset), batch.value(span)))
}

/// Selects among the fields of each value, after those of its key if `keyed`.
fn select(selection: &mut Selection, keyed: bool, batch: &Batch<'_>, sink: &mut impl Sink) -> Result {
    let mut text = Vec::new();
    each_record(batch, |key, value| {
        text.clear();
        if keyed {
            batch.types.0.print(key, &mut text)?;
        }
        let key_length = text.len();
        batch.types.1.print(value, &mut text)?;
        let (key, value) = selection.select(keyed.then(|| &text[..key_length]), &text[key_length..]);
        sink.record(key, value)
    })
}
