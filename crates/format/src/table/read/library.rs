//! What reading through the libraries for Parquet and ORC has in common.

use std::ops::Range;

use bytes::Bytes;
use howdah_core::{Error, ErrorKind, Result, catch_panic};
use howdah_table::arrow::{RecordBatch, column_of};
use howdah_table::{Field, in_column};
use parking_lot::Mutex;

use super::Decoded;
use crate::input::InputFile;

/// How much of a file's end is read at first. It mostly holds the footer, and all of a small file.
const TAIL: u64 = 64 << 10;
const SMALL_FILE: u64 = 256 << 10;

/// The largest footer.
pub(super) const MAX_FOOTER: u64 = 128 << 20;

/// A file, with its end at hand.
pub(super) struct Source {
    /// What messages call the format.
    format: &'static str,
    pub file: InputFile,
    tail_start: u64,
    tail: Bytes,
    /// An error of the store or of our own checks. A library would hand on only its words, and not its kind.
    failure: Mutex<Option<Error>>,
}

impl Source {
    pub fn open(file: &InputFile, format: &'static str) -> Result<Self> {
        let tail_start = if file.len() <= SMALL_FILE { 0 } else { file.len() - TAIL };
        let tail = file.read(tail_start..file.len())?.into();
        Ok(Self { format, file: file.without_memory(), tail_start, tail, failure: Mutex::default() })
    }

    pub fn tail(&self) -> &[u8] {
        &self.tail
    }

    /// Whether all of the file has been read already.
    #[cfg(feature = "parquet")]
    pub fn is_in_memory(&self) -> bool {
        self.tail_start == 0
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > self.file.len() {
            return Err(self.damaged("it points beyond its end"));
        }
        match range.start.checked_sub(self.tail_start) {
            Some(start) => Ok(self.tail.slice(start as usize..(range.end - self.tail_start) as usize)),
            None => Ok(self.file.read(range)?.into()),
        }
    }

    /// Keeps `error` for [`call`](Self::call), and gives the library something to return.
    pub fn fail(&self, error: Error) -> std::io::Error {
        self.failure.lock().get_or_insert(error).clone().into_io()
    }

    /// Calls the library. Both panic on some damaged files.
    pub fn call<T, E: std::fmt::Display>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T> {
        let cause = match catch_panic(|| Ok(work())) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "its data cannot be decoded".to_owned(),
        };
        Err(self.failure.lock().take().unwrap_or_else(|| self.damaged(cause)))
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::BadData, format!("the {} file is damaged: {cause}", self.format))
    }
}

/// The columns that a library is asked for, which it gives in the file's order.
pub(super) struct Projection {
    /// Their places in the file, in order.
    pub places: Vec<usize>,
    /// Each wanted column's place among those, and its type in the file.
    wanted: Vec<(usize, Field)>,
}

impl Projection {
    pub fn new(fields: &[Field], wanted: &[(usize, Field)]) -> Self {
        let mut places: Vec<_> = wanted.iter().map(|(place, _)| *place).collect();
        places.sort_unstable();
        places.dedup();
        let among = |place: &usize| (places.partition_point(|other| other < place), fields[*place].clone());
        Self { wanted: wanted.iter().map(|(place, _)| among(place)).collect(), places }
    }

    pub fn decoded(&self, batch: &RecordBatch) -> Result<Decoded> {
        let mut columns = Vec::new();
        for (place, field) in &self.wanted {
            columns.push(
                column_of(batch.column(*place), &field.data_type).map_err(|error| in_column(error, &field.name))?,
            );
        }
        Ok(Decoded { columns, count: batch.num_rows(), faults: Vec::new() })
    }
}
