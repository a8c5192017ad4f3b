//! Where in its file a record stands, for errors and for `_rejects`.

use howdah_core::error::{Position, RecordLocation};
use howdah_core::{Error, ErrorKind, Result};
use howdah_format::split::FileRange;
use howdah_format::{Batch, InputFormat};

use super::{Attempt, Progress};
use crate::spec::MAX_BAD_RECORDS;

/// A batch, and where it has come from.
#[derive(Clone, Copy)]
pub struct BatchInFile<'a> {
    /// The attempt that reads it.
    pub attempt: &'a Attempt,
    /// The format that it was read in.
    pub format: &'a InputFormat,
    /// The range that it is a part of.
    pub range: &'a FileRange,
    /// Its records.
    pub batch: Batch<'a>,
    /// It is told while earlier lines are counted, which may take a while.
    pub progress: &'a Progress,
}

impl BatchInFile<'_> {
    /// Adds to `error` the place of the record with this index, and blames the record for it.
    pub fn locate(&self, error: Error, index: usize) -> Error {
        let in_batch = if self.batch.lines { self.batch.spans[index].key.0 } else { 0 };
        self.at(error, self.batch.place_of(index), self.batch.offset + u64::from(in_batch))
    }

    /// Sets aside the record with this index, or fails by `error` if the job does not allow that.
    pub fn reject(&self, error: Error, index: usize, with_key: bool) -> Result {
        let batch = self.batch;
        let mut record = Vec::new();
        if let Some(table) = batch.table {
            record.extend_from_slice(&table.record(index));
        } else {
            let span = &batch.spans[index];
            if with_key && !batch.lines {
                batch.types.0.print(batch.key(span, &mut [0; 8]), &mut record)?;
                record.push(b'\t');
            }
            batch.types.1.print(batch.value(span), &mut record)?;
        }
        self.set_aside(self.locate(error, index), &record)
    }

    /// Sets aside the rows of a table that could not be read, or fails on the first if the job does not allow that.
    pub fn reject_bad_rows(&self) -> Result {
        for bad in self.batch.table.map_or(&[][..], |table| &table.bad_rows) {
            self.set_aside(self.at(bad.error.clone(), bad.place, self.batch.offset), &bad.record)?;
        }
        Ok(())
    }

    fn set_aside(&self, mut error: Error, record: &[u8]) -> Result {
        if error.hint().is_none() {
            error = error.with_hint(format!("to set such records aside, add -D {MAX_BAD_RECORDS}=N"));
        }
        self.attempt.reject(error, record)
    }

    /// `place` is how much of the batch's extent comes before the record. `offset` stands in if lines cannot be counted.
    fn at(&self, error: Error, place: u64, offset: u64) -> Error {
        let batch = self.batch;
        let before_batch = batch.table.and_then(|table| table.rows_before).or_else(|| {
            let before_range = self.attempt.ctx().records_before(self.format, self.range, self.progress)?;
            Some(before_range + batch.before)
        });
        let position = match (before_batch.map(|before| before + place + 1), batch.table) {
            (Some(number), Some(table)) => table.position(number),
            (Some(number), None) if batch.lines => Position::Line(number),
            (Some(number), None) => Position::Record(number),
            (None, _) => Position::Byte(offset),
        };
        error.or_kind(ErrorKind::BadData).at_record(RecordLocation { file: self.range.path.to_string(), position })
    }
}
