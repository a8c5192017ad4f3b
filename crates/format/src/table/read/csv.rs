//! Reads the rows of one range of a CSV file.
//!
//! As with lines, a range leaves the row that it starts in to the range before, and finishes the one that it ends in.
//! [`row_start`](super::row_start) finds where that is.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use howdah_core::{Error, Result};
use howdah_table::csv::{Decoder, Dialect, Layout, Marks};
use howdah_table::{DataType, Field, excerpt};

use super::row_start::{self, row_too_large};
use super::settings::Settings;
use super::{Decoded, Rows, TableBatch, TableFile};
use crate::batch::BATCH_SIZE;
use crate::input::{InputFile, TextStream};
use crate::table::TableKind;

/// How much of a file shows its layout, unless its header is longer.
const HEAD: usize = 16 << 10;

/// How far to read when only the end of a row is wanted.
const SHORT_READ: usize = 4096;

/// What the start of a file says of all its ranges.
struct Head {
    layout: Layout,
    fields: Vec<Field>,
    /// The byte by which lines are counted, and how many come before the data.
    line_end: u8,
    lines_before_data: u64,
    /// The furthest place at which a row is known to start.
    known_row_start: AtomicU64,
}

pub(super) struct CsvFile {
    head: Arc<Head>,
    /// If the head has just been read: the text after it, and the head's own.
    start: Option<(TextStream, Vec<u8>)>,
    null: Option<String>,
    row_limit: usize,
}

impl CsvFile {
    pub fn open(
        file: &mut InputFile,
        range: &Range<u64>,
        kind: TableKind,
        settings: &Settings,
        wanted: &[Field],
    ) -> Result<Self> {
        let (null, row_limit) = (settings.csv.null.clone(), settings.csv_row_limit);
        if range.start > 0
            && let Some(head) = file.remembered()
        {
            return Ok(Self { head, start: None, null, row_limit });
        }
        let mut bytes = Vec::new();
        // A compressed file is read whole by its first range.
        let end = if range.start > 0 {
            0
        } else if file.is_compressed() {
            u64::MAX
        } else {
            range.end
        };
        let mut text = file.text_from_start(end, &mut bytes)?;
        let mut size = HEAD;
        let layout = loop {
            let len = bytes.len();
            bytes.resize(size, 0);
            let read = text.read(&mut bytes[len..])?;
            bytes.truncate(len + read);
            let is_all = bytes.len() < size;
            let whole_lines = if is_all { &[&bytes[..], b"\n"].concat() } else { &bytes };
            let layout = Layout::of(whole_lines, kind.usual_separator(), &settings.csv, wanted)?;
            if !layout.names.is_empty() || is_all {
                break Layout { data_start: layout.data_start.min(bytes.len()), ..layout };
            }
            if size > row_limit {
                return Err(row_too_large(row_limit));
            }
            size *= 4;
        };
        let line_end = if bytes.contains(&b'\r') && !bytes.contains(&b'\n') { b'\r' } else { b'\n' };
        let head = Arc::new(Head {
            fields: layout.names.iter().map(|name| Field::new(name, DataType::String)).collect(),
            line_end,
            lines_before_data: memchr::memchr_iter(line_end, &bytes[..layout.data_start]).count() as u64,
            known_row_start: AtomicU64::new(layout.data_start as u64),
            layout,
        });
        file.remember(head.clone());
        Ok(Self { head, start: (range.start == 0).then_some((text, bytes)), null, row_limit })
    }
}

impl TableFile for CsvFile {
    fn fields(&self) -> Option<&[Field]> {
        Some(&self.head.fields)
    }

    fn read(
        self: Box<Self>,
        file: &mut InputFile,
        range: Range<u64>,
        wanted: Vec<(usize, Field)>,
    ) -> Result<Box<dyn Rows>> {
        let Head { layout, line_end, lines_before_data, known_row_start, .. } = &*self.head;
        let data_start = layout.data_start as u64;
        let is_seekable = file.is_seekable()? && !file.is_compressed();
        // The range has the rows that start at these offsets.
        let owned = match range.start {
            0 if is_seekable => 0..range.end + 1,
            0 => 0..u64::MAX,
            _ if is_seekable => range.start + 1..range.end + 1,
            _ => 0..0,
        };
        let (offset, text, carry) = match self.start {
            _ if owned.end <= data_start => (data_start, None, Vec::new()),
            Some((text, mut head)) => (data_start, Some(text), head.split_off(layout.data_start)),
            None => {
                let offset = row_start::at_or_before(file, layout, range.start, self.row_limit, known_row_start)?;
                (offset, Some(file.text(offset..range.end)?), Vec::new())
            }
        };
        Ok(Box::new(CsvRows {
            text,
            carry,
            offset,
            lines_skipped: if owned.contains(&data_start) { *lines_before_data } else { 0 },
            owned,
            dialect: layout.dialect,
            line_end: *line_end,
            row_limit: self.row_limit,
            marks: Marks::default(),
            decoder: Decoder::new(layout.clone(), self.null.as_deref(), wanted),
        }))
    }
}

struct CsvRows {
    /// `None` once the range has been read.
    text: Option<TextStream>,
    /// Text that has been read and is in no batch yet. It starts with a row, at `offset`.
    carry: Vec<u8>,
    offset: u64,
    owned: Range<u64>,
    lines_skipped: u64,
    dialect: Dialect,
    line_end: u8,
    row_limit: usize,
    marks: Marks,
    decoder: Decoder,
}

impl CsvRows {
    /// Reads into `buffer` until it holds a whole row, and returns how much of it is in use.
    fn read_rows(&mut self, text: &mut TextStream, buffer: &mut Vec<u8>) -> Result<usize> {
        let mut len = self.carry.len();
        grow(buffer, len);
        buffer[..len].copy_from_slice(&self.carry);
        loop {
            let in_range = self.owned.end.saturating_sub(text.position()).min(BATCH_SIZE as u64) as usize;
            let wanted = (in_range.max(len).max(SHORT_READ) as u64).min(text.left()) as usize;
            grow(buffer, len + wanted + 1);
            len += text.read(&mut buffer[len..len + wanted])?;
            if text.is_exhausted() && !matches!(buffer[..len], [] | [.., b'\n' | b'\r']) {
                buffer[len] = b'\n';
                len += 1;
            }
            self.marks.scan(self.dialect, &buffer[..len]);
            if self.marks.row_count() > 0 || text.is_exhausted() || len > self.row_limit {
                return Ok(len);
            }
        }
    }

    /// The first whole row that starts at or after `offset` in the file.
    fn first_row_from(&self, offset: u64) -> usize {
        self.marks.rows_before(usize::try_from(offset.saturating_sub(self.offset)).unwrap_or(usize::MAX))
    }

    /// Fails on a row that is too long. Other ranges rely on that, so it can never be set aside as a bad record.
    fn check_sizes(&self, text: &[u8], is_last: bool) -> Result {
        let count = self.marks.row_count();
        let row_end = |row: usize| if row < count { self.marks.row_start(row + 1) } else { text.len() };
        let failure = |row: usize, error: Error| {
            let start = self.marks.row_start(row);
            error.context(format!("the row at byte {}, {}", self.offset + start as u64, excerpt(&text[start..])))
        };
        if text.len() > self.row_limit
            && let Some(row) = (0..=count).find(|&row| row_end(row) - self.marks.row_start(row) > self.row_limit)
        {
            return Err(failure(row, row_too_large(self.row_limit)));
        }
        if is_last && count == 0 && !text.is_empty() {
            return Err(failure(0, Error::bad_data("a quote is never closed").with_hint(row_start::QUOTE_HINT)));
        }
        Ok(())
    }
}

fn grow(buffer: &mut Vec<u8>, len: usize) {
    if buffer.len() < len {
        buffer.resize(len, 0);
    }
}

impl Rows for CsvRows {
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>> {
        let Some(mut stream) = self.text.take() else { return Ok(None) };
        let len = self.read_rows(&mut stream, &mut batch.text)?;
        self.check_sizes(&batch.text[..len], stream.is_exhausted())?;
        let rows = self.first_row_from(self.owned.start)..self.first_row_from(self.owned.end);
        let (start, end) = (self.marks.row_start(rows.start), self.marks.row_start(rows.end));

        let spans = &mut batch.spans;
        let found = |span: Range<usize>| spans.push(span.start as u32..span.end as u32);
        let decoded = self.decoder.decode(&batch.text[..len], &self.marks, rows, found);
        batch.count_lines_from(start, self.line_end, std::mem::take(&mut self.lines_skipped));
        for ragged in decoded.ragged {
            batch.refuse_text(ragged.span, ragged.error);
        }
        batch.extent = batch.lines_before(end);

        batch.text[end..len].clone_into(&mut self.carry);
        self.offset += end as u64;
        if self.offset < self.owned.end && !(stream.is_exhausted() && self.carry.is_empty()) {
            self.text = Some(stream);
        }
        Ok(Some(Decoded { columns: decoded.columns, count: batch.spans.len(), faults: decoded.faults }))
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}
