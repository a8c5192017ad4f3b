//! One worker's supply of input batches, and where in the input it stands.

use std::collections::VecDeque;

use howdah_core::counters::Counters;
use howdah_core::error::{Position, RecordLocation};
use howdah_core::{Error, ErrorKind, Result};
use howdah_format::codec::Codec;
use howdah_format::split::FileRange;
use howdah_format::{InputFormat, OwnedBatch, Reader};
use howdah_runtime::executor::{MapInput, Progress, RangeReader, SharedRange};
use howdah_runtime::task::TaskContext;

/// To name a line, the file is read again up to it. Further in than this, an error names only the byte.
const COUNT_LINES_WITHIN: u64 = 4 << 30;
/// The same for a compressed file, which takes far longer to read.
const COUNT_COMPRESSED_WITHIN: u64 = 16 << 20;

/// Gives a mapper its records, a batch at a time.
pub(super) struct Feed<'a> {
    ctx: &'a TaskContext,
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
    /// The records of the range before the batch.
    records_before_batch: u64,
    /// The records of earlier batches since the last report.
    pub records: u64,
}

impl<'a> Feed<'a> {
    pub fn new(ctx: &'a TaskContext, formats: &'a [InputFormat], progress: Progress) -> Self {
        Self {
            ctx,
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
            records_before_batch: 0,
            records: 0,
        }
    }

    /// Starts on some ranges of a task.
    pub fn start(&mut self, input: MapInput<'a>) {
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
        self.records_before_batch = turn.records_before;
        self.turn_batches = Some(turn.batches.into());
        self.turn_counters = turn.counters;
        Ok(Some(turn.number))
    }

    /// Moves to the next batch, if there is one.
    pub fn refill(&mut self) -> Result<bool> {
        let taken = self.progress.take_read();
        self.records_before_batch += taken;
        self.records += taken;

        if let Some(batches) = &mut self.turn_batches {
            let Some(next) = batches.pop_front() else { return Ok(false) };
            self.spare_batches.push(std::mem::replace(&mut self.batch, next));
            return Ok(true);
        }
        let format = &self.formats[self.input];
        let reader = self.readers[self.input].get_or_insert_with(|| RangeReader::new(self.ctx, format));
        while self.range.is_none() || !reader.read(self.ctx, &mut self.batch)? {
            self.range = self.later_ranges.split_off_first();
            self.records_before_batch = 0;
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
        self.records_before_batch == 0 && self.range.is_some_and(|range| range.start == 0)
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
        let taken = self.progress.read();
        // A reader's errors have their kind already.
        let Some(range) = self.range else { return error.or_kind(ErrorKind::UserCode) };
        if taken == 0 || error.kind() == ErrorKind::Cancelled {
            return error.or_kind(ErrorKind::UserCode);
        }
        let batch = self.batch.batch();
        let number = self.records_before_range(range).map(|earlier| earlier + self.records_before_batch + taken);
        let position = match number {
            Some(number) if batch.lines => Position::Line(number),
            Some(number) => Position::Record(number),
            None if batch.lines => Position::Byte(batch.offset + u64::from(batch.spans[taken as usize - 1].key.0)),
            None => Position::Byte(batch.offset),
        };
        error.or_kind(ErrorKind::BadData).at_record(RecordLocation { file: range.path.to_string(), position })
    }

    /// Counts them by reading the file again, unless that would take too long or fails.
    fn records_before_range(&self, range: &FileRange) -> Option<u64> {
        let is_compressed = Codec::of(range.path.as_std()).is_some();
        let limit = if is_compressed { COUNT_COMPRESSED_WITHIN } else { COUNT_LINES_WITHIN };
        if range.start > limit {
            return None;
        }
        let mut reader = self.read_from_start(range, range.start).ok()?;
        let mut count = 0;
        while let Some(batch) = reader.next_batch().ok()? {
            self.check().ok()?;
            count += batch.spans.len() as u64;
        }
        Some(count)
    }
}
