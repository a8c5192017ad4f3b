//! Some rows of a table, and where in their file they stand.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use howdah_core::Error;
use howdah_core::error::Position;
use howdah_table::{Column, DataType, Fault, json};

/// A row that the job cannot be given.
#[derive(Debug)]
pub struct BadRow {
    /// How many of the batch's lines or rows come before it.
    pub place: u64,
    /// What is wrong with it.
    pub error: Error,
    /// Its text. For a binary file it is the wanted columns as JSON, without the value that is wrong.
    pub record: Vec<u8>,
}

/// Rows that follow each other in one file. There may be none.
#[derive(Debug)]
pub struct TableBatch {
    /// The good rows, as structs.
    pub rows: Column,
    /// The others, in order.
    pub bad_rows: Vec<BadRow>,
    /// How many lines of a text file the batch covers, or how many rows of any other.
    pub extent: u64,
    /// How many rows of the file come before the batch, if the format records that.
    pub rows_before: Option<u64>,
    /// The text of the rows, in a text format, and the byte by which its lines are counted.
    pub(super) text: Vec<u8>,
    pub(super) line_end: Option<u8>,
    /// Where the batch starts in `text`, and how many lines it covers before that, such as a header.
    first_line: (usize, u64),
    /// Where each row lies in `text`. In a binary format it starts at the row's place, and there are none while no row
    /// has been taken out.
    pub(super) spans: Vec<Range<u32>>,
    /// An offset in `text` and how many lines come before it, from which the next count can go on.
    counted: Cell<(usize, u64)>,
    /// Whether a program gets a row as fields between tabs, and not as JSON.
    pub(super) prints_fields: bool,
}

impl Default for TableBatch {
    fn default() -> Self {
        Self {
            rows: Column::new(&DataType::Null),
            bad_rows: Vec::new(),
            extent: 0,
            rows_before: None,
            text: Vec::new(),
            line_end: None,
            first_line: (0, 0),
            spans: Vec::new(),
            counted: Cell::default(),
            prints_fields: false,
        }
    }
}

impl TableBatch {
    /// Forgets the rows. The text's buffer stays as it is, so that it need not be zeroed again.
    pub(super) fn reset(&mut self) {
        self.spans.clear();
        *self =
            Self { text: std::mem::take(&mut self.text), spans: std::mem::take(&mut self.spans), ..Self::default() };
    }

    pub(crate) fn size(&self) -> usize {
        self.rows.size() + self.text.len() + self.bad_rows.iter().map(|bad| bad.record.len()).sum::<usize>()
    }

    /// How many of the batch's lines or rows come before one of the good `rows`.
    pub fn place_of(&self, row: usize) -> u64 {
        match (self.spans.get(row), self.line_end) {
            (Some(span), Some(_)) => self.lines_before(span.start as usize),
            (Some(span), None) => span.start.into(),
            (None, _) => row as u64,
        }
    }

    /// The position of the line or row with this `number`, from 1.
    pub fn position(&self, number: u64) -> Position {
        if self.line_end.is_some() { Position::Line(number) } else { Position::Record(number) }
    }

    /// The text of one of the good `rows`, or in a binary file its wanted columns as JSON.
    pub fn record(&self, row: usize) -> Cow<'_, [u8]> {
        if self.line_end.is_some() {
            return Cow::Borrowed(&self.text[self.spans[row].start as usize..self.spans[row].end as usize]);
        }
        let mut printed = Vec::new();
        // A value that cannot be printed cuts the record short, which still shows which it is.
        json::print(&self.rows, row, &mut printed).ok();
        Cow::Owned(printed)
    }

    /// Says that the batch's text starts at `start`, after so many lines that it covers too.
    pub(super) fn count_lines_from(&mut self, start: usize, line_end: u8, lines_skipped: u64) {
        self.line_end = Some(line_end);
        self.first_line = (start, lines_skipped);
        self.counted.set(self.first_line);
    }

    pub(super) fn lines_before(&self, offset: usize) -> u64 {
        let (from, lines) = Some(self.counted.get()).filter(|&(from, _)| from <= offset).unwrap_or(self.first_line);
        let lines =
            lines + memchr::memchr_iter(self.line_end.unwrap_or(b'\n'), &self.text[from..offset]).count() as u64;
        self.counted.set((offset, lines));
        lines
    }

    /// Notes that the text at `span` is no row.
    pub(super) fn refuse_text(&mut self, span: Range<usize>, error: Error) {
        self.bad_rows.push(BadRow { place: self.lines_before(span.start), error, record: self.text[span].to_vec() });
    }

    /// Moves the rows with `faults` to the bad ones.
    #[cold]
    pub(super) fn take_out(&mut self, mut faults: Vec<Fault>) {
        faults.sort_by_key(|fault| fault.row);
        faults.dedup_by_key(|fault| fault.row);
        let count = self.rows.len() as u32;
        if self.spans.is_empty() {
            self.spans.extend((0..count).map(|row| row..row));
        }
        let mut faults = faults.into_iter().peekable();
        let mut kept = Vec::new();
        for row in 0..count {
            match faults.next_if(|fault| fault.row == row as usize) {
                Some(Fault { row, error }) => {
                    self.bad_rows.push(BadRow {
                        place: self.place_of(row),
                        error,
                        record: self.record(row).into_owned(),
                    });
                }
                None => kept.push(row),
            }
        }
        self.rows = self.rows.take(&kept);
        self.spans = kept.iter().map(|&row| self.spans[row as usize].clone()).collect();
        self.bad_rows.sort_by_key(|bad| bad.place);
    }
}
