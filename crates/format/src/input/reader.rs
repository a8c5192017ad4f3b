//! Reads ranges of files, one after another, in a job's input format.

use std::mem;
use std::sync::Arc;

use howdah_core::counters::{BYTES_READ, Counters};
use howdah_core::wire::Type;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{Files, Path};

use super::{InputFile, InputFormat, ReadAhead, RecordReader};
use crate::split::FileRange;
use crate::{Batch, OwnedBatch};

/// Reads the records of a range of a file in batches. However a file is cut into ranges, each record comes once.
pub struct Reader {
    format: InputFormat,
    files: Files,
    read_ahead: Option<Arc<ReadAhead>>,
    /// The file of the latest range. It stays open, because the next range is often in the same file.
    file: Option<InputFile>,
    /// The reader of the open range, until that has been read.
    records: Option<Box<dyn RecordReader>>,
    types: (Type, Type),
    /// The buffers behind [`next_batch`](Self::next_batch).
    batch: OwnedBatch,
    /// The extent of the open range's batches so far.
    extent: u64,
    range_length: u64,
    /// The length of the ranges that were finished since the last report.
    unreported_bytes: u64,
    /// What the format has counted since the last report.
    unreported_counters: Counters,
}

impl Reader {
    pub(super) fn new(format: InputFormat, files: Files) -> Self {
        Self {
            format,
            files,
            read_ahead: None,
            file: None,
            records: None,
            types: (Type::Long, Type::Text),
            batch: OwnedBatch::default(),
            extent: 0,
            range_length: 0,
            unreported_bytes: 0,
            unreported_counters: Counters::new(),
        }
    }

    /// Uses what `read_ahead` has fetched, and keeps that going.
    pub fn with_read_ahead(self, read_ahead: Arc<ReadAhead>) -> Self {
        Self { read_ahead: Some(read_ahead), ..self }
    }

    /// Starts on `range`, and gives up any range that is still open.
    pub fn open(&mut self, range: &FileRange) -> Result {
        self.records = None;
        let format = self.format.format_of(&range.path);
        let file = match self.file.take() {
            Some(file) if *file.path() == range.path => file,
            _ => InputFile::open(&self.files, range, self.format.as_text)?,
        };
        let file = self.file.insert(file);
        if file.len() < range.end() {
            let cause = format!("has {} bytes, but had at least {} when the job started", file.len(), range.end());
            return Err(Error::new(ErrorKind::Unreadable, cause)
                .with_hint("input must not change while a job reads it")
                .context(&range.path));
        }
        if let Some(streams) = self.read_ahead.as_ref().and_then(|ahead| ahead.take(&self.files, range)) {
            file.use_early(streams);
        }
        file.restart_count();
        let records = format.open(file, range.start..range.end());
        let records = records.context(|| &range.path).map_err(|error| blame_file(error, &range.path))?;
        self.range_length = range.length;
        self.extent = 0;
        self.types = records.types();
        self.records = Some(records);
        Ok(())
    }

    /// The next records of the range, or `None` at its end.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        let mut batch = mem::take(&mut self.batch);
        let filled = self.next_owned(&mut batch);
        self.batch = batch;
        Ok(filled?.then(|| self.batch.batch()))
    }

    /// Reads the next records of the range straight into `batch`. Returns false at its end.
    ///
    /// After an error the range is closed, so those who share the reader find it at its end.
    pub fn next_owned(&mut self, batch: &mut OwnedBatch) -> Result<bool> {
        let (Some(records), Some(file)) = (&mut self.records, &self.file) else { return Ok(false) };
        let mut filled = records.fill(batch, &mut self.unreported_counters);
        if matches!(filled, Ok(true)) {
            batch.before = self.extent;
            self.extent += batch.batch().extent();
            if !self.format.gives_rows {
                filled = batch.print_rows().map(|()| true);
            }
        }
        let offset = records.offset();
        if !matches!(filled, Ok(true)) {
            self.records = None;
            self.unreported_bytes += self.range_length;
        }
        filled
            .context(|| format!("{} after byte {offset}", file.path()))
            .map_err(|error| blame_file(error, file.path()))
    }

    /// The types of the keys and values in the range that was opened last.
    pub fn types(&self) -> (Type, Type) {
        self.types
    }

    /// How many stored bytes of the open range have been read. At its end, that is its length.
    pub fn bytes_read(&self) -> u64 {
        match (&self.records, &self.file) {
            (Some(_), Some(file)) => file.bytes_read().min(self.range_length),
            _ => self.range_length,
        }
    }

    /// Adds what has been counted since the last call: the bytes of finished ranges, and the format's own counters.
    pub fn report(&mut self, counters: &mut Counters) {
        counters.count(BYTES_READ, mem::take(&mut self.unreported_bytes));
        counters.merge(&mem::take(&mut self.unreported_counters));
    }
}

/// The store's own failures have a kind already, so any other is due to what the file holds.
fn blame_file(error: Error, path: &Path) -> Error {
    error.or_kind(ErrorKind::BadData).in_file(path)
}
