//! Where mappers and reducers put their pairs.

mod pipe;
mod spool;

use std::sync::Weak;

use howdah_core::counters::{self, Builtin, Counters};
use howdah_core::{Error, Result, partition};
use howdah_engine::{DenseFolder, FoldKey, Folder, Folds, Least, Shuffle, Writer};
use howdah_format::Encoder;
use howdah_runtime::executor::{Attempt, PartSink, Progress};
use howdah_runtime::task::TaskContext;
use howdah_table::Column;

use super::datum::{self, Datum, name_key};
use super::stage::Stage;
pub use pipe::Adapter;
pub(super) use pipe::EachPair;
use pipe::ToPipe;
pub(super) use spool::Spool;

/// Output is passed on in pieces of this size: still in the cache, and large enough to compress well.
const CHUNK: usize = 512 << 10;

/// Pairs between two looks for a kill, for code that emits much and reads little.
const CHECK_EVERY: u64 = 1 << 16;

/// Rows between two looks at how much memory they take, which means a look at each column.
const MEASURE_EVERY: u64 = 16;

/// A counter of the job's own, made by [`Job::counter`](super::Job::counter).
#[derive(Clone, Copy, Debug)]
pub struct Counter(pub(super) usize);

/// Chooses a key's reducer, given how many there are.
pub(super) type Partitioner<K> = dyn Fn(<K as Datum>::Ref<'_>, u32) -> u32 + Send + Sync;

/// Takes the pairs of a mapper or a reducer. Naming its type, as in `out: &mut Emit<Text, Sum<u64>>`, names theirs.
pub struct Emit<'a, K: Datum, V: Datum> {
    to: Destination<'a, K, V>,
    ctx: &'a TaskContext,
    /// The attempt whose pairs it takes at the moment.
    pub(super) attempt: Weak<Attempt>,
    /// It holds the count of pairs emitted. Except in a pipe, it is the same as `progress`.
    emitted: Progress,
    /// What the watchdog sees.
    progress: Progress,
    counts: Vec<i64>,
    /// The first error of `emit`. It is no fault of the record at hand, and ignoring it must not lose output.
    failure: Option<Error>,
}

#[expect(clippy::large_enum_variant, reason = "a box would cost a load for every record")]
enum Destination<'a, K: Datum, V: Datum> {
    Shuffle(ToShuffle<'a, K, V>),
    Part(ToPart<'a>),
    Pipe(ToPipe<'a, K, V>),
}

impl<'a, K: Datum, V: Datum> Emit<'a, K, V> {
    /// Adds a pair. It is copied, so it may borrow from the record at hand.
    #[inline(always)]
    #[rustfmt::skip] // The compiler quotes the next line to whoever passes a wrong type.
    pub fn emit( // Pass what `Emit<K, V>` names. Convert by `.as_bytes()`, `parse(text)?` or `str::from_utf8(text)?`.
        &mut self,
        key: K::Ref<'_>,
        value: V::Ref<'_>,
    ) -> Result {
        let records = self.emitted.count_emitted();
        let emitted = match &mut self.to {
            Destination::Shuffle(shuffle) => shuffle.emit(key, value),
            Destination::Part(part) => part.emit::<K, V>(key, value),
            Destination::Pipe(pipe) => pipe.emit(key, value),
        };
        if emitted.is_ok() && !records.is_multiple_of(CHECK_EVERY) { Ok(()) } else { self.check(emitted) }
    }

    #[cold]
    fn check(&mut self, emitted: Result) -> Result {
        emitted.and_then(|()| self.ctx.check()).map_err(|error| self.fail(error))
    }

    /// Notes an error that is no fault of the record at hand, and returns the first of those.
    #[cold]
    #[doc(hidden)]
    pub fn fail(&mut self, error: Error) -> Error {
        self.failure.get_or_insert(error).clone()
    }

    /// Whether an `emit` has failed. The task then fails, whatever becomes of the record at hand.
    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn ctx(&self) -> &'a TaskContext {
        self.ctx
    }

    /// Fails if an `emit` has failed, whatever the mapper or the reducer made of that.
    pub(super) fn check_no_failure(&mut self) -> Result {
        match self.failure.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Adds to a counter.
    #[inline]
    pub fn count(&mut self, counter: Counter, amount: i64) {
        self.counts[counter.0] += amount;
        self.progress.report();
    }

    /// Says that the task is alive. Code needs this only if it may go for `mapreduce.task.timeout`, by default ten
    /// minutes, without reading a record, emitting a pair or adding to a counter.
    #[inline]
    pub fn progress(&self) {
        self.progress.report();
    }

    fn new(ctx: &'a TaskContext, stage: &Stage, progress: &Progress, to: Destination<'a, K, V>) -> Self {
        let counts = vec![0; stage.counter_names().len()];
        let (emitted, progress) = (progress.clone(), progress.clone());
        Self { to, ctx, attempt: Weak::new(), emitted, progress, counts, failure: None }
    }

    pub(super) fn to_part<'s: 'a>(
        ctx: &'a TaskContext,
        stage: &Stage,
        progress: &Progress,
        sink: PartSink<'s>,
    ) -> Self {
        let part = ToPart { encoder: sink.encoder, stored: stage.is_stored, flush: sink.flush };
        Self::new(ctx, stage, progress, Destination::Part(part))
    }

    pub(super) fn to_shuffle(
        ctx: &'a TaskContext,
        stage: &Stage,
        progress: &Progress,
        shuffle: &Shuffle,
        folds: &Folds<V::Ref<'static>>,
        routing: Routing<'a, K>,
    ) -> Result<Self> {
        let least = routing.values_wanted.map(|wanted| folds.least(wanted).map(Box::new)).transpose()?;
        let sorter = Sorter { writer: shuffle.writer(), routing, value: Vec::new(), spare: Vec::new(), folded: 0 };
        let table = if datum::combines::<V>() { Some(folds.folder()?) } else { None };
        let dense = (table.is_some() && K::from_index(0).is_some()).then(|| folds.dense_folder());
        let (key, value) = Default::default();
        let to = Destination::Shuffle(ToShuffle { table, dense, least, key, value, sorter, bytes: 0 });
        Ok(Self::new(ctx, stage, progress, to))
    }

    /// Makes the pairs that go to the shuffle from now on belong to `source`.
    pub(super) fn begin_source(&mut self, source: u64) -> Result {
        if let Destination::Shuffle(shuffle) = &mut self.to {
            shuffle.sorter.writer.begin(source)?;
        }
        Ok(())
    }

    /// Moves what has been counted into `counters`, and returns how many pairs that was.
    pub(super) fn report(&mut self, output: Builtin, names: &[(String, String)], counters: &mut Counters) -> u64 {
        let records = self.emitted.take_emitted();
        counters.count(output, records);
        for ((group, name), count) in names.iter().zip(&mut self.counts) {
            counters.add(group, name, std::mem::take(count));
        }
        if let Destination::Shuffle(shuffle) = &mut self.to {
            counters.count(counters::MAP_OUTPUT_BYTES, std::mem::take(&mut shuffle.bytes));
            let has_table = shuffle.table.is_some() || shuffle.least.is_some();
            counters.count(counters::COMBINE_INPUT_RECORDS, if has_table { records } else { 0 });
        }
        records
    }

    /// Passes on all that is still held, and returns the counters of doing so.
    pub(super) fn finish(self) -> Result<Counters> {
        let mut counters = Counters::new();
        match self.to {
            Destination::Part(part) => (part.flush)(part.encoder)?,
            Destination::Pipe(_) => {}
            Destination::Shuffle(ToShuffle { table, mut dense, least, mut key, mut sorter, .. }) => {
                if let Some(table) = table {
                    // Finishing the table waits for the other workers, so all have handed in their pages after it.
                    if let Some(dense) = &mut dense {
                        dense.hand_in(fold_indexed::<K, V>)?;
                    }
                    table.finish(fold::<K, V>, |key, value| sorter.push_folded::<V>(key, value))?;
                    if let Some(dense) = dense {
                        dense.finish(fold_indexed::<K, V>, |index, value| {
                            sorter.push_folded::<V>(encode_index::<K>(index, &mut key), value)
                        })?;
                    }
                    counters.count(counters::COMBINE_OUTPUT_RECORDS, sorter.folded);
                }
                if let Some(least) = least {
                    least.finish(|key, value| sorter.push_encoded(key, value))?;
                    counters.count(counters::COMBINE_OUTPUT_RECORDS, sorter.folded);
                }
                sorter.writer.finish()?;
            }
        }
        Ok(counters)
    }
}

impl Emit<'_, (), ()> {
    /// Adds a row to the table that the step writes. `push` adds a value to each column.
    #[inline(always)]
    pub(super) fn emit_row(&mut self, push: impl FnOnce(&mut [Column])) -> Result {
        self.emit_struct(|rows| {
            push(rows.children_mut());
            rows.end_struct();
            Ok(())
        })
    }

    /// Adds a row to the table that the step writes. `push` adds one struct to the rows, or fails and adds nothing.
    #[inline(always)]
    #[doc(hidden)]
    pub fn emit_struct(&mut self, push: impl FnOnce(&mut Column) -> Result) -> Result {
        let records = self.emitted.count_emitted();
        let Destination::Part(part) = &mut self.to else { unreachable!("rows are the last thing that a step makes") };
        let rows = part.encoder.rows().expect("the step's output format takes rows");
        push(rows)?;
        if !records.is_multiple_of(MEASURE_EVERY) || !part.encoder.has_enough_rows(CHUNK) {
            return Ok(());
        }
        let flushed = (part.flush)(part.encoder);
        self.check(flushed)
    }
}

/// How keys find their reducer and their place.
pub(super) struct Routing<'a, K: Datum> {
    pub reducers: u32,
    pub partitioner: Option<&'a Partitioner<K>>,
    /// False when values are sorted too, and so follow the key's bytes.
    pub key_is_last: bool,
    /// If it is set, only so many of each key's least values need to reach the reducer.
    pub values_wanted: Option<usize>,
}

impl<K: Datum> Routing<'_, K> {
    #[inline(always)]
    fn partition(&self, key: K::Ref<'_>) -> Result<u32> {
        match self.partitioner {
            _ if self.reducers == 1 => Ok(0),
            None => Ok(partition::of_hash(K::hadoop_hash(key), self.reducers)),
            Some(choose) => match choose(key, self.reducers) {
                chosen if chosen < self.reducers => Ok(chosen),
                chosen => Err(illegal_partition(chosen, self.reducers)),
            },
        }
    }
}

#[cold]
fn illegal_partition(chosen: u32, reducers: u32) -> Error {
    Error::user_code(format!("Illegal partition {chosen}: the job has {reducers} reducers"))
}

#[inline(always)]
fn fold<K: Datum, V: Datum>(total: &mut V::Ref<'static>, next: V::Ref<'static>, key: FoldKey) -> Result {
    V::fold(total, next).map_err(|error| name_key::<K>(error, "folding", &key.to_vec(), true))
}

#[inline(always)]
fn fold_indexed<K: Datum, V: Datum>(total: &mut V::Ref<'static>, next: V::Ref<'static>, index: usize) -> Result {
    V::fold(total, next)
        .map_err(|error| name_key::<K>(error, "folding", encode_index::<K>(index, &mut Vec::new()), true))
}

#[inline(always)]
fn encode_index<K: Datum>(index: usize, buffer: &mut Vec<u8>) -> &[u8] {
    datum::encode::<K>(K::from_index(index).expect("the index came from a key"), true, buffer)
}

struct ToShuffle<'a, K: Datum, V: Datum> {
    table: Option<Folder<V::Ref<'static>>>,
    /// It takes what it can from `table`, if the keys are integers.
    dense: Option<DenseFolder<V::Ref<'static>>>,
    least: Option<Box<Least>>,
    key: Vec<u8>,
    value: Vec<u8>,
    sorter: Sorter<'a, K>,
    bytes: u64,
}

impl<K: Datum, V: Datum> ToShuffle<'_, K, V> {
    #[inline(always)]
    fn emit(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result {
        if const { datum::combines::<V>() }
            && let Some(index) = K::to_index(key)
            && let Some(dense) = &mut self.dense
            && let Some(value) = V::detach(value)
            && dense.add(index, value, fold_indexed::<K, V>)?
        {
            self.bytes += (size_of::<K::Ref<'static>>() + size_of::<V::Ref<'static>>()) as u64;
            return Ok(());
        }
        let sorter = &mut self.sorter;
        if const { datum::combines::<V>() }
            && let Some(table) = &mut self.table
            && let Some(value) = V::detach(value)
        {
            let encoded = datum::encode::<K>(key, true, &mut self.key);
            self.bytes += (encoded.len() + size_of::<V::Ref<'static>>()) as u64;
            return table.add(encoded, value, fold::<K, V>, |key, value| sorter.push_folded::<V>(key, value));
        }
        if self.least.is_some() {
            return self.emit_to_least(key, value);
        }
        let partition = sorter.routing.partition(key)?;
        let key = datum::encode::<K>(key, sorter.routing.key_is_last, &mut self.key);
        let value = datum::encode::<V>(value, true, &mut sorter.value);
        self.bytes += (key.len() + value.len()) as u64;
        Ok(sorter.writer.push(partition, key, value)?)
    }

    #[inline(never)]
    fn emit_to_least(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result {
        let Self { least: Some(least), sorter, .. } = self else { return Ok(()) };
        let key = datum::encode::<K>(key, sorter.routing.key_is_last, &mut self.key);
        let value = datum::encode::<V>(value, true, &mut self.value);
        self.bytes += (key.len() + value.len()) as u64;
        least.add(key, value, |key, value| sorter.push_encoded(key, value))
    }
}

struct Sorter<'a, K: Datum> {
    writer: Writer,
    routing: Routing<'a, K>,
    value: Vec<u8>,
    spare: Vec<u8>,
    folded: u64,
}

impl<K: Datum> Sorter<'_, K> {
    /// Takes a pair that leaves the fold table. Only now is its key hashed for a partition.
    #[inline]
    fn push_folded<V: Datum>(&mut self, key: &[u8], value: V::Ref<'static>) -> Result {
        self.folded += 1;
        let partition = self.routing.partition(datum::decode::<K>(key, true, &mut self.spare))?;
        Ok(self.writer.push(partition, key, datum::encode::<V>(value, true, &mut self.value))?)
    }

    /// Takes a pair that leaves the table of least values.
    #[inline]
    fn push_encoded(&mut self, key: &[u8], value: &[u8]) -> Result {
        self.folded += 1;
        let partition = self.routing.partition(datum::decode::<K>(key, self.routing.key_is_last, &mut self.spare))?;
        Ok(self.writer.push(partition, key, value)?)
    }
}

/// The way to an output file.
struct ToPart<'a> {
    encoder: &'a mut Encoder,
    /// Whether a later step reads the file, which then holds pairs in their encoding.
    stored: bool,
    /// Empties the encoder.
    flush: &'a mut dyn FnMut(&mut Encoder) -> Result,
}

impl ToPart<'_> {
    #[inline(always)]
    fn emit<K: Datum, V: Datum>(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result {
        if self.encoder.is_text() {
            let (has_key, has_value) = (!K::is_absent(key), !V::is_absent(value));
            self.encoder.write_with(has_key, has_value, |out| K::print(key, out), |out| V::print(value, out));
        } else {
            self.emit_binary::<K, V>(key, value);
        }
        if self.encoder.is_full(CHUNK) { (self.flush)(self.encoder) } else { Ok(()) }
    }

    #[inline(never)]
    fn emit_binary<K: Datum, V: Datum>(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) {
        if self.stored {
            self.encoder.write_with(true, true, |out| K::encode(key, true, out), |out| V::encode(value, true, out));
        } else {
            self.encoder.write_with(true, true, |out| K::write_payload(key, out), |out| V::write_payload(value, out));
        }
    }
}
