//! The records that a mapper refuses, each by a line `reporter:reject:N,CAUSE` on its stderr.
//!
//! The mapper gives only the record's number, so that it need not escape the record or know its file. The record is
//! found by reading the split again, which costs nothing until there is one to find.

use std::collections::BTreeMap;

use howdah_core::error::{Position, RecordLocation};
use howdah_core::{Error, ErrorKind, Result};
use howdah_format::split::FileRange;
use howdah_format::{OwnedBatch, Reader, Span};
use howdah_runtime::executor::{Attempt, Progress};

/// The causes that a mapper has given, by the number of each record in its input, from 1.
pub type Rejections = BTreeMap<u64, String>;

/// Sets aside the records that one attempt's mapper refuses.
pub struct Rejecter<'a> {
    attempt: &'a Attempt,
    ranges: &'a [FileRange],
    /// Whether the mapper is given keys as well as values.
    has_keys: bool,
    finder: Option<Finder<'a>>,
    /// Those that the finder had already passed. They wait for the end, so the split is read again twice at most.
    passed: Rejections,
    /// A bit for each record, which is set once it has been set aside.
    done: Vec<u64>,
}

impl<'a> Rejecter<'a> {
    pub fn new(attempt: &'a Attempt, ranges: &'a [FileRange], has_keys: bool) -> Self {
        Self { attempt, ranges, has_keys, finder: None, passed: Rejections::new(), done: Vec::new() }
    }

    /// Takes what the mapper has refused since the last call.
    pub fn add(&mut self, rejections: Rejections) -> Result {
        for (number, cause) in rejections {
            if self.finder.as_ref().is_some_and(|finder| number <= finder.before_batch) {
                self.passed.entry(number).or_insert(cause);
            } else {
                self.set_aside(number, cause)?;
            }
        }
        Ok(())
    }

    /// Follows the mapper's end.
    pub fn finish(mut self) -> Result {
        self.finder = None;
        let passed = std::mem::take(&mut self.passed);
        self.add(passed)
    }

    fn set_aside(&mut self, number: u64, cause: String) -> Result {
        let finder = self.finder.get_or_insert_with(|| Finder::new(self.attempt, self.ranges));
        let (range, span) = finder.find(number)?;
        let (word, bit) = ((number / 64) as usize, 1 << (number % 64));
        self.done.resize(self.done.len().max(word + 1), 0);
        if self.done[word] & bit != 0 {
            return Ok(());
        }
        self.done[word] |= bit;

        let batch = finder.batch.batch();
        let mut record = Vec::new();
        if self.has_keys && !batch.lines {
            batch.types.0.print(batch.key(&span, &mut [0; 8]), &mut record)?;
            record.push(b'\t');
        }
        batch.types.1.print(batch.value(&span), &mut record)?;

        let location = RecordLocation { file: range.path.to_string(), position: finder.position(range, &span, number) };
        let error = Error::bad_data(cause).at_record(location);
        self.attempt.reject(error.with_hint("to set such records aside, add -D howdah.bad-records.max=N"), &record)
    }
}

/// A second reader of the split, which follows the mapper's rejections.
struct Finder<'a> {
    attempt: &'a Attempt,
    reader: Reader,
    range: Option<&'a FileRange>,
    later_ranges: &'a [FileRange],
    batch: OwnedBatch,
    /// How many records of the split come before the batch, and before its range.
    before_batch: u64,
    before_range: u64,
}

impl<'a> Finder<'a> {
    fn new(attempt: &'a Attempt, later_ranges: &'a [FileRange]) -> Self {
        let spec = attempt.ctx().spec();
        let reader = spec.input_format.reader(&spec.files);
        Self {
            attempt,
            reader,
            range: None,
            later_ranges,
            batch: OwnedBatch::default(),
            before_batch: 0,
            before_range: 0,
        }
    }

    /// Reads on until the batch holds the record with this number.
    fn find(&mut self, number: u64) -> Result<(&'a FileRange, Span)> {
        loop {
            let spans = self.batch.batch().spans;
            if let (Some(range), Some(&span)) = (self.range, spans.get((number - self.before_batch - 1) as usize)) {
                return Ok((range, span));
            }
            self.before_batch += spans.len() as u64;
            self.attempt.ctx().check()?;
            while !self.reader.next_owned(&mut self.batch)? {
                self.range = self.later_ranges.split_off_first();
                let Some(range) = self.range else {
                    let cause = format!("the mapper rejects record {number}, but its input has {}", self.before_batch);
                    return Err(Error::new(ErrorKind::UserCode, cause));
                };
                self.reader.open(range)?;
                self.before_range = self.before_batch;
            }
        }
    }

    /// Where in its file the record is that has just been found.
    fn position(&self, range: &FileRange, span: &Span, number: u64) -> Position {
        let (ctx, batch) = (self.attempt.ctx(), self.batch.batch());
        let earlier = ctx.records_before(&ctx.spec().input_format, range, &Progress::default());
        match earlier.map(|earlier| earlier + number - self.before_range) {
            Some(in_file) if batch.lines => Position::Line(in_file),
            Some(in_file) => Position::Record(in_file),
            None if batch.lines => Position::Byte(batch.offset + u64::from(span.key.0)),
            None => Position::Byte(batch.offset),
        }
    }
}
