//! A step's mappers, as workers for the executor.

use std::sync::Arc;

use howdah_core::counters::{self, Counters};
use howdah_core::{Result, catch_panic};
use howdah_engine::{Folds, Shuffle};
use howdah_format::InputFormat;
use howdah_runtime::executor::{Attempt, Grain, MapInput, MapPhase, PartBuffer, Progress, Worker};
use howdah_runtime::task::{IoCounts, TaskContext, TaskKind};

use super::datum::{self, Datum};
use super::emit::{Adapter, Emit, Partitioner, Routing};
use super::feed::Feed;
use super::stage::{MapSide, Stage};

/// The most memory that one turn at a shared range fills. Each turn makes a run, and small runs merge slowly.
const LARGEST_TURN: usize = 6 << 20;

/// Maps all that a feed gives.
pub(super) type MapFn<K, V> = dyn Fn(&mut Feed<'_>, &mut Emit<'_, K, V>) -> Result + Send + Sync;

/// The mapper of one input.
pub(super) struct Mapper<K: Datum, V: Datum> {
    pub run: Box<MapFn<K, V>>,
    /// Whether it must see each task whole.
    pub whole_tasks: bool,
}

impl<K: Datum, V: Datum> Mapper<K, V> {
    /// The mapper whose pairs go through `adapter`.
    pub fn adapt<K2: Datum, V2: Datum>(self, adapter: Arc<impl Adapter<K, V, K2, V2>>) -> Mapper<K2, V2> {
        let run = move |feed: &mut Feed, out: &mut Emit<K2, V2>| adapter.run(out, |inner| (self.run)(feed, inner));
        Mapper { run: Box::new(run), whole_tasks: self.whole_tasks }
    }
}

/// The mappers of a step, one for each input.
pub(super) struct Mappers<K: Datum, V: Datum> {
    pub mappers: Vec<Mapper<K, V>>,
    pub partitioner: Option<Box<Partitioner<K>>>,
    /// How many of each key's values the reducer reads, if values are sorted and it reads only the least.
    pub values_wanted: Option<usize>,
}

impl<K: Datum, V: Datum> Mappers<K, V> {
    pub fn new(mappers: Vec<Mapper<K, V>>) -> Self {
        Self { mappers, partitioner: None, values_wanted: None }
    }

    /// Whether pairs wait in a table, which loses their order.
    fn use_table(&self) -> bool {
        datum::combines::<V>() || self.values_wanted.is_some()
    }
}

impl<K: Datum, V: Datum> MapSide for Mappers<K, V> {
    fn run(&self, stage: &Stage, phase: &MapPhase) -> Result {
        let ctx = phase.ctx();
        let formats = stage.input_formats(ctx.spec())?;
        let pieces = phase.cut(|task, range| {
            let input = task.split.input as usize;
            if self.mappers[input].whole_tasks {
                Grain::Task
            } else if formats[input].divisible(range) {
                Grain::Byte
            } else {
                Grain::Record
            }
        });
        let new_driver = || Driver::new(self, stage, ctx, &formats);

        let Some(shuffle) = phase.shuffle() else {
            return phase.run(&pieces, || Ok(PartWorker { driver: new_driver(), buffer: PartBuffer::new(ctx) }));
        };
        if ctx.may_retry(TaskKind::Map) {
            return phase.run(&pieces, || Ok(RetryWorker { driver: new_driver(), shuffle }));
        }
        let folds = shuffle.folds(pieces.threads());
        phase.run(&pieces, || {
            let driver = new_driver();
            let out = driver.emit_to_shuffle(shuffle, &folds)?;
            Ok(ShuffleWorker { driver, out })
        })
    }
}

/// Calls the mappers on one thread. Each of the workers below has one, and adds a destination for the pairs.
struct Driver<'a, K: Datum, V: Datum> {
    mappers: &'a Mappers<K, V>,
    stage: &'a Stage,
    ctx: &'a TaskContext,
    formats: &'a [InputFormat],
    feed: Feed<'a>,
    progress: Progress,
}

impl<'a, K: Datum, V: Datum> Driver<'a, K, V> {
    fn new(mappers: &'a Mappers<K, V>, stage: &'a Stage, ctx: &'a TaskContext, formats: &'a [InputFormat]) -> Self {
        let progress = Progress::default();
        Self { mappers, stage, ctx, formats, feed: Feed::new(ctx, formats, progress.clone()), progress }
    }

    /// Forgets all that a failed mapper has left half read or half counted.
    fn reset(&mut self) {
        *self = Self::new(self.mappers, self.stage, self.ctx, self.formats);
    }

    fn emit_to_shuffle(&self, shuffle: &Shuffle, folds: &Folds<V::Ref<'static>>) -> Result<Emit<'a, K, V>> {
        let routing = Routing {
            reducers: self.ctx.spec().reducers,
            partitioner: self.mappers.partitioner.as_deref(),
            key_is_last: !self.stage.sorts_values,
            values_wanted: self.mappers.values_wanted,
        };
        Emit::to_shuffle(self.ctx, self.stage, &self.progress, shuffle, folds, routing)
    }

    /// Maps all that the feed gives, and books the counts to `attempt`.
    fn map(&mut self, attempt: &Attempt, input: MapInput<'_>, out: &mut Emit<K, V>) -> Result {
        let mapper = &self.mappers.mappers[input.task.split.input as usize];
        out.attempt = attempt.handle();
        let mapped = catch_panic(|| (mapper.run)(&mut self.feed, out));
        out.check_no_failure()?;
        mapped.map_err(|error| self.feed.locate(error))?;

        let mut counters = Counters::new();
        let input_records = self.feed.report(&mut counters);
        counters.count(counters::MAP_INPUT_RECORDS, input_records);
        let output_records = out.report(counters::MAP_OUTPUT_RECORDS, self.stage.counter_names(), &mut counters);
        attempt.add_counts(IoCounts { input_bytes: 0, input_records, output_records }, &counters);
        Ok(())
    }
}

/// The shuffle's source for a turn at the piece of `rank`, or for all of the piece as turn 0. A key's values reach
/// the reducer in the order of their sources.
fn source(rank: u32, turn: u32) -> u64 {
    u64::from(rank) << 32 | u64::from(turn)
}

/// The usual worker. Its fold table and its sort buffer last for the whole phase, and mix the pairs of many tasks.
struct ShuffleWorker<'a, K: Datum, V: Datum> {
    driver: Driver<'a, K, V>,
    out: Emit<'a, K, V>,
}

impl<'a, K: Datum, V: Datum> ShuffleWorker<'a, K, V> {
    /// Pairs that go through a table have no order, so they can all stay in one source, which makes for large runs.
    fn begin_source(&mut self, source: u64) -> Result {
        if self.driver.mappers.use_table() {
            return Ok(());
        }
        self.out.begin_source(source)
    }

    /// Pairs that go through a table make no run for each turn, so for them a turn is one batch.
    fn bytes_per_turn(&self) -> usize {
        if self.driver.mappers.use_table() {
            return 1;
        }
        (self.driver.ctx.memory() / 16 / self.driver.ctx.workers()).min(LARGEST_TURN)
    }
}

impl<'a, K: Datum, V: Datum> Worker<MapInput<'a>> for ShuffleWorker<'a, K, V> {
    fn run(&mut self, attempt: &Attempt, input: MapInput<'a>) -> Result {
        let _watch = attempt.watch(&self.driver.progress);
        self.driver.feed.start(attempt, input);
        let Some(shared) = input.shared else {
            self.begin_source(source(input.rank, 0))?;
            return self.driver.map(attempt, input, &mut self.out);
        };
        let bytes = self.bytes_per_turn();
        let mut previous_turn = None;
        while let Some(turn) = self.driver.feed.take_turn(shared, bytes)? {
            // Turns that follow each other can stay in one run.
            if previous_turn != Some(turn - 1) {
                self.begin_source(source(input.rank, turn))?;
            }
            previous_turn = Some(turn);
            self.driver.map(attempt, input, &mut self.out)?;
        }
        Ok(())
    }

    fn finish(self) -> Result {
        let counters = self.out.finish()?;
        self.driver.ctx.add_counters(&counters);
        Ok(())
    }
}

/// The worker for tasks that may be tried again. A fold cannot be undone, so each attempt folds in a table of its own,
/// and empties that into a source of its own, which can be dropped.
struct RetryWorker<'a, K: Datum, V: Datum> {
    driver: Driver<'a, K, V>,
    shuffle: &'a Shuffle,
}

impl<'a, K: Datum, V: Datum> Worker<MapInput<'a>> for RetryWorker<'a, K, V> {
    fn run(&mut self, attempt: &Attempt, input: MapInput<'a>) -> Result {
        let mut out = self.driver.emit_to_shuffle(self.shuffle, &self.shuffle.folds(1))?;
        out.begin_source(source(input.rank, 0))?;
        let watch = attempt.watch(&self.driver.progress);
        self.driver.feed.start(attempt, input);
        self.driver.map(attempt, input, &mut out)?;
        // Emptying a large table takes time, which is no fault of the mapper's.
        drop(watch);
        attempt.add_counts(IoCounts::default(), &out.finish()?);
        Ok(())
    }

    fn abandon(&mut self, input: MapInput<'a>) -> Result {
        self.driver.reset();
        let mut writer = self.shuffle.writer();
        writer.begin(source(input.rank, 0))?;
        writer.abandon();
        Ok(writer.finish()?)
    }
}

/// The worker of a map-only job, in which each task writes a part.
struct PartWorker<'a, K: Datum, V: Datum> {
    driver: Driver<'a, K, V>,
    buffer: PartBuffer,
}

impl<'a, K: Datum, V: Datum> Worker<MapInput<'a>> for PartWorker<'a, K, V> {
    fn run(&mut self, attempt: &Attempt, input: MapInput<'a>) -> Result {
        let driver = &mut self.driver;
        self.buffer.write_part(attempt, |sink| {
            let _watch = attempt.watch(&driver.progress);
            let mut out = Emit::to_part(driver.ctx, driver.stage, &driver.progress, sink);
            driver.feed.start(attempt, input);
            driver.map(attempt, input, &mut out)?;
            out.finish()?;
            Ok(())
        })
    }

    fn abandon(&mut self, _input: MapInput<'a>) -> Result {
        self.driver.reset();
        self.buffer = PartBuffer::new(self.driver.ctx);
        Ok(())
    }
}
