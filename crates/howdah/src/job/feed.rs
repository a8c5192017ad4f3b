//! One worker's supply of input batches, and where in the input it stands.

use std::collections::VecDeque;
use std::sync::Weak;

use howdah_core::counters::Counters;
use howdah_core::{Error, ErrorKind, Result};
use howdah_format::split::FileRange;
use howdah_format::{InputFormat, OwnedBatch, Reader};
use howdah_runtime::executor::{Attempt, BatchInFile, MapInput, Progress, RangeReader, SharedRange};
use howdah_runtime::task::TaskContext;

/// Gives a mapper its records, a batch at a time.
pub(super) struct Feed<'a> {
    ctx: &'a TaskContext,
    /// The attempt that the ranges belong to.
    attempt: Weak<Attempt>,
    /// The format of each of the step's inputs.
    formats: &'a [InputFormat],
    /// A reader for each of those, once it has been needed.
    readers: Vec<Option<RangeReader>>,
    /// Which of the inputs is being read.
    input: usize,
    /// The task's place within its input.
    pub rank: u32,
    range: Option<&'a FileRange>,
    later_ranges: &'a [FileRange],
    /// What is left of a turn at a shared range. `None` when the feed reads by itself.
    turn_batches: Option<VecDeque<OwnedBatch>>,
    /// What the reader of a shared range has counted in that turn.
    turn_counters: Counters,
    spare_batches: Vec<OwnedBatch>,
    pub batch: OwnedBatch,
    /// Its count of records read is how many records of the batch have gone to the mapper.
    pub progress: Progress,
    /// The records of earlier batches since the last report.
    pub records: u64,
}

impl<'a> Feed<'a> {
    pub fn new(ctx: &'a TaskContext, formats: &'a [InputFormat], progress: Progress) -> Self {
        Self {
            ctx,
            attempt: Weak::new(),
            formats,
            readers: formats.iter().map(|_| None).collect(),
            input: 0,
            rank: 0,
            range: None,
            later_ranges: &[],
            turn_batches: None,
            turn_counters: Counters::new(),
            spare_batches: Vec::new(),
            batch: OwnedBatch::default(),
            progress,
            records: 0,
        }
    }

    /// Starts on some ranges of a task.
    pub fn start(&mut self, attempt: &Attempt, input: MapInput<'a>) {
        self.attempt = attempt.handle();
        self.input = input.task.split.input as usize;
        self.rank = input.task.split.rank;
        self.range = None;
        self.later_ranges = input.ranges;
        self.turn_batches = None;
    }

    /// Takes a turn of about `bytes` at the started range, which is `shared`. Returns the turn's number, or `None`
    /// once the last turn has been taken.
    pub fn take_turn(&mut self, shared: &SharedRange, bytes: usize) -> Result<Option<u32>> {
        let range = &self.later_ranges[0];
        let format = &self.formats[self.input];
        let Some(turn) = shared.take_turn(self.ctx, format, range, bytes, &mut self.spare_batches)? else {
            return Ok(None);
        };
        self.range = Some(range);
        self.turn_batches = Some(turn.batches.into());
        self.turn_counters = turn.counters;
        Ok(Some(turn.number))
    }

    /// Moves to the next batch that has records, if there is one.
    pub fn refill(&mut self) -> Result<bool> {
        self.records += self.progress.take_read();
        while self.read_batch()? {
            self.with_batch(|batch| batch.reject_bad_rows())?;
            if self.batch.batch().record_count() > 0 {
                return Ok(true);
            }
            self.progress.report();
        }
        Ok(false)
    }

    fn read_batch(&mut self) -> Result<bool> {
        if let Some(batches) = &mut self.turn_batches {
            let Some(next) = batches.pop_front() else { return Ok(false) };
            self.spare_batches.push(std::mem::replace(&mut self.batch, next));
            return Ok(true);
        }
        let format = &self.formats[self.input];
        let reader = self.readers[self.input].get_or_insert_with(|| RangeReader::new(self.ctx, format));
        while self.range.is_none() || !reader.read(self.ctx, &mut self.batch)? {
            self.range = self.later_ranges.split_off_first();
            let Some(range) = self.range else { return Ok(false) };
            reader.open(range)?;
            self.progress.report();
        }
        Ok(true)
    }

    /// The range being read.
    pub fn range(&self) -> Option<&'a FileRange> {
        self.range.or(self.later_ranges.first())
    }

    /// Whether the batch holds the first records of its file.
    pub fn is_at_start_of_file(&self) -> bool {
        self.batch.batch().before == 0 && self.range.is_some_and(|range| range.start == 0)
    }

    /// A reader of its own for the first `length` bytes of the file that `range` is in.
    pub fn read_from_start(&self, range: &FileRange, length: u64) -> Result<Reader> {
        let mut reader = self.formats[self.input].reader(&self.ctx.spec().files);
        if length > 0 {
            reader.open(&FileRange { start: 0, length, ..range.clone() })?;
        }
        Ok(reader)
    }

    /// For reading that is done on the mapper's behalf: it reports progress, and fails once the job has been stopped.
    pub fn check(&self) -> Result {
        self.progress.report();
        self.ctx.check()
    }

    /// Moves the reader's counts into `counters`, and returns how many records have been mapped since the last call.
    pub fn report(&mut self, counters: &mut Counters) -> u64 {
        if let Some(reader) = &mut self.readers[self.input] {
            reader.report(counters);
        }
        counters.merge(&std::mem::take(&mut self.turn_counters));
        std::mem::take(&mut self.records) + self.progress.take_read()
    }

    /// Adds to an error of the mapper's the record that it was given.
    pub fn locate(&self, error: Error) -> Error {
        let taken = self.progress.read() as usize;
        // A reader's errors have their kind already.
        if self.range.is_none() || taken == 0 || error.kind() == ErrorKind::Cancelled || error.record().is_some() {
            return error.or_kind(ErrorKind::UserCode);
        }
        self.with_batch(|batch| batch.locate(error, taken - 1))
    }

    /// Sets aside the record that the mapper was last given, or fails by `error` if the job does not allow that.
    pub fn reject(&self, error: Error) -> Result {
        match (self.progress.read() as usize).checked_sub(1) {
            Some(index) => self.with_batch(|batch| batch.reject(error, index, true)),
            None => Err(error),
        }
    }

    fn with_batch<T>(&self, work: impl FnOnce(BatchInFile) -> T) -> T {
        let attempt = self.attempt.upgrade().expect("a feed is read during its attempt");
        let (format, range) = (&self.formats[self.input], self.range.expect("a batch comes from a range"));
        work(BatchInFile { attempt: &attempt, format, range, batch: self.batch.batch(), progress: &self.progress })
    }
}
