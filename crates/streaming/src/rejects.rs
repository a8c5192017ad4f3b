//! The records that a mapper refuses, each by a line `reporter:reject:N,CAUSE` on its stderr.
//!
//! The mapper gives only the record's number, so that it need not escape the record or know its file. The record is
//! found by reading the split again, which costs nothing until there is one to find.

use std::collections::BTreeMap;

use howdah_core::{Error, ErrorKind, Result};
use howdah_format::split::FileRange;
use howdah_format::{OwnedBatch, Reader};
use howdah_runtime::executor::{Attempt, BatchInFile, Progress};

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
        let (range, index) = finder.find(number)?;
        let (word, bit) = ((number / 64) as usize, 1 << (number % 64));
        self.done.resize(self.done.len().max(word + 1), 0);
        if self.done[word] & bit != 0 {
            return Ok(());
        }
        self.done[word] |= bit;

        let (attempt, batch) = (self.attempt, finder.batch.batch());
        let (format, progress) = (&attempt.ctx().spec().input_format, &Progress::default());
        BatchInFile { attempt, format, range, batch, progress }.reject(Error::bad_data(cause), index, self.has_keys)
    }
}

/// A second reader of the split, which follows the mapper's rejections.
struct Finder<'a> {
    attempt: &'a Attempt,
    reader: Reader,
    range: Option<&'a FileRange>,
    later_ranges: &'a [FileRange],
    batch: OwnedBatch,
    /// How many records of the split come before the batch.
    before_batch: u64,
}

impl<'a> Finder<'a> {
    fn new(attempt: &'a Attempt, later_ranges: &'a [FileRange]) -> Self {
        let spec = attempt.ctx().spec();
        let reader = spec.input_format.reader(&spec.files);
        Self { attempt, reader, range: None, later_ranges, batch: OwnedBatch::default(), before_batch: 0 }
    }

    /// Reads on until the batch holds the record with this number, and returns its index there.
    fn find(&mut self, number: u64) -> Result<(&'a FileRange, usize)> {
        loop {
            let (index, count) = (number - self.before_batch - 1, self.batch.batch().record_count() as u64);
            if let Some(range) = self.range.filter(|_| index < count) {
                return Ok((range, index as usize));
            }
            self.before_batch += count;
            self.attempt.ctx().check()?;
            while !self.reader.next_owned(&mut self.batch)? {
                self.range = self.later_ranges.split_off_first();
                let Some(range) = self.range else {
                    let cause = format!("the mapper rejects record {number}, but its input has {}", self.before_batch);
                    return Err(Error::new(ErrorKind::UserCode, cause));
                };
                self.reader.open(range)?;
            }
        }
    }
}
