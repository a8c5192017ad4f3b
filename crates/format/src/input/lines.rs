//! Reads the records of one range of a text file, as Hadoop's `LineRecordReader` does.
//!
//! A range leaves the record that it starts in to the range before, and finishes the one that it ends in.

use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::counters::Counters;
use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::cutter::{Cut, Cutter, Literal};
use super::file::TextStream;
use super::formats::xml;
use super::{InputFile, RecordReader};
use crate::batch::BATCH_SIZE;
use crate::codec::Codec;
use crate::split::FileRange;
use crate::{OwnedBatch, Span, record_limit, record_too_large};

pub(super) const DELIMITER: &str = "textinputformat.record.delimiter";
const MAX_LENGTH: &str = "mapreduce.input.linerecordreader.line.maxlength";

/// The group of the counters that Hadoop does not have.
const COUNTER_GROUP: &str = "Text Input";

/// How far to read when only the end of a record is wanted.
const SHORT_READ: usize = 4096;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a record of text becomes.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Shape {
    /// The offset and the text.
    Line,
    /// The text before and after the first separator.
    KeyValue(Literal),
    /// The text from the first begin mark through the terminator, and an empty value.
    Element(Literal),
    /// The key that the cutter marked, and an empty value.
    Marked,
}

/// The settings of the formats that read text.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LineFormat {
    cutter: Cutter,
    shape: Shape,
    /// A record is dropped if it is this long with its terminator.
    max_length: usize,
    /// A longer record that is not dropped is an error.
    record_limit: usize,
}

impl LineFormat {
    /// A format that drops no record for its length.
    pub(super) fn new(cutter: Cutter, shape: Shape, record_limit: usize) -> Self {
        Self { cutter, shape, max_length: usize::MAX, record_limit }
    }

    /// Lines, whatever the settings for text say.
    pub(crate) fn plain(record_limit: usize) -> Self {
        Self::new(Cutter::LineEnds, Shape::Line, record_limit)
    }

    /// Records that end at line ends, or at the delimiter that `conf` sets.
    pub(super) fn from_conf(conf: &Configuration, shape: Shape) -> Result<Self> {
        let cutter = Literal::from_conf(conf, DELIMITER)?.map_or(Cutter::LineEnds, Cutter::Delimiter);
        let Ok(max_length @ 1..) = usize::try_from(conf.get_int(MAX_LENGTH, i64::MAX)?) else {
            return Err(Error::usage(format!("{MAX_LENGTH} must be at least 1")));
        };
        Ok(Self { cutter, shape, max_length, record_limit: record_limit(conf)? })
    }

    /// Whether a part of `range` can be read without reading all that comes before it.
    pub(super) fn divisible(&self, range: &FileRange) -> bool {
        match Codec::of(range.path.as_std()) {
            Some(codec) => codec.splittable() && self.cutter.is_context_free(),
            None => !matches!(self.cutter, Cutter::Patterns(_)),
        }
    }

    pub(crate) fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        let start = range.start;
        let lines = Lines::open(self, file, range)?;
        Ok(Box::new(LineReader { format: self.clone(), lines, start }))
    }

    fn types(&self) -> (Type, Type) {
        let key = if matches!(self.shape, Shape::Line) { Type::Long } else { Type::Text };
        (key, Type::Text)
    }
}

struct LineReader {
    format: LineFormat,
    /// `None` if the range has no records.
    lines: Option<Lines>,
    start: u64,
}

impl RecordReader for LineReader {
    fn fill(&mut self, batch: &mut OwnedBatch, counters: &mut Counters) -> Result<bool> {
        let Some(lines) = &mut self.lines else { return Ok(false) };
        let mut counts = LineCounts::default();
        let filled = lines.fill(&self.format, batch, &mut counts);
        if counts.lone_crs > 0 {
            counters.add(COUNTER_GROUP, "Lines ended by a lone CR", counts.lone_crs as i64);
        }
        if counts.dropped > 0 {
            counters.add(COUNTER_GROUP, "Lines dropped as too long", counts.dropped as i64);
        }
        filled
    }

    fn types(&self) -> (Type, Type) {
        self.format.types()
    }

    fn offset(&self) -> u64 {
        self.lines.as_ref().map_or(self.start, |lines| lines.offset)
    }
}

/// Oddities in the text that a user may want to know of.
#[derive(Default)]
struct LineCounts {
    lone_crs: u64,
    dropped: u64,
}

/// The place that reading has reached in one range.
struct Lines {
    text: TextStream,
    /// Text that has been read and is in no batch yet.
    carry: Vec<u8>,
    /// The offset of `carry[0]`.
    offset: u64,
    /// Records that start before this offset are passed over.
    first: u64,
    /// Whether the range takes the whole file, wherever it ends.
    whole: bool,
}

impl Lines {
    /// Returns `None` if the range has no records because the file is read whole, by the range that starts at 0.
    fn open(format: &LineFormat, file: &mut InputFile, range: Range<u64>) -> Result<Option<Self>> {
        let mut carry = Vec::new();
        if range.start == 0 {
            let text = file.text_from_start(range.end, &mut carry)?;
            let whole = format.cutter.safe_start(file, 0)?.is_none();
            return Ok(Some(Self { text, carry, offset: 0, first: 0, whole }));
        }
        let Some(offset) = format.cutter.safe_start(file, range.start)? else { return Ok(None) };
        let first = range.start + format.cutter.width() as u64;
        Ok(Some(Self { text: file.text(offset..range.end)?, carry, offset, first, whole: false }))
    }

    /// Records that start at or after this offset belong to the next range.
    fn next_range_start(&self, format: &LineFormat) -> u64 {
        if self.whole { u64::MAX } else { self.text.range_end().saturating_add(format.cutter.width() as u64) }
    }

    /// Fills `batch`. Returns false at the end of the range.
    fn fill(&mut self, format: &LineFormat, batch: &mut OwnedBatch, counts: &mut LineCounts) -> Result<bool> {
        while self.offset < self.next_range_start(format) && !(self.text.is_exhausted() && self.carry.is_empty()) {
            let cut = self.read_records(format, batch, counts)?;
            if self.offset < self.first {
                // Starting again at the first wanted record keeps the batch free of anything else.
                let wanted = batch.spans.iter().map(start_of).find(|&start| self.offset + start as u64 >= self.first);
                self.carry_over(batch, wanted.unwrap_or(cut.rest));
                continue;
            }
            let limit = self.next_range_start(format).saturating_sub(self.offset);
            let owned = batch.spans.partition_point(|span| u64::from(span.key.0) < limit);
            let end = batch.spans.get(owned).map_or(cut.rest, start_of);
            batch.spans.truncate(owned);
            batch.plain = cut.plain;
            format.finish(batch, end, counts)?;
            self.carry_over(batch, end);
            if batch.plain && batch.bytes().last() != Some(&b'\n') {
                batch.extend(b"\n");
            }
            if !batch.spans.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves the text from `rest` on out of the batch.
    fn carry_over(&mut self, batch: &mut OwnedBatch, rest: usize) {
        self.carry.clear();
        self.carry.extend_from_slice(&batch.bytes()[rest..]);
        self.offset += rest as u64;
        batch.len = rest;
    }

    /// Reads until a record is complete, or until the start of an unwanted one can be thrown away.
    fn read_records(&mut self, format: &LineFormat, batch: &mut OwnedBatch, counts: &mut LineCounts) -> Result<Cut> {
        batch.reset(self.offset, format.types());
        batch.extend(&self.carry);
        let mut from = 0;
        loop {
            let wanted = self.read_size(format, batch.len);
            batch.len += self.text.read(batch.spare(wanted))?;
            let bytes = &batch.buffer[..batch.len];
            let last = self.text.is_exhausted();
            let mut cut = format.cutter.cut(bytes, from, last, &mut batch.spans);
            if last && cut.rest < bytes.len() {
                batch.spans.push(Span::line(cut.rest, bytes.len()));
                cut.rest = bytes.len();
            }
            if last || !batch.spans.is_empty() {
                return Ok(cut);
            }
            // No record is complete yet. The next search starts where a terminator could have been cut in two.
            from = bytes.len().saturating_sub(format.cutter.width());
            if self.offset >= self.first && from >= format.max_length.saturating_add(BYTE_ORDER_MARK.len()) {
                // The record is already too long to keep, so the rest of it is passed over and never held in memory.
                counts.dropped += 1;
                self.first = self.offset + from as u64;
            }
            if self.offset < self.first {
                // What is kept is the middle of a record, whatever its offset.
                self.first = self.first.max(self.offset + from as u64 + 1);
                return Ok(Cut { rest: from, plain: false });
            }
            if from > format.record_limit {
                return Err(format.too_large());
            }
        }
    }

    /// A full batch inside the range, and little at its edges. `held` bytes are in the batch already.
    fn read_size(&self, format: &LineFormat, held: usize) -> usize {
        let in_range = if self.offset < self.first {
            0
        } else {
            self.next_range_start(format).saturating_sub(self.text.position())
        };
        let wanted = in_range.saturating_add(held.max(SHORT_READ) as u64);
        wanted.min(self.text.left()).min(BATCH_SIZE as u64) as usize
    }
}

fn start_of(span: &Span) -> usize {
    span.key.0 as usize
}

impl LineFormat {
    fn too_large(&self) -> Error {
        match self.cutter {
            Cutter::Patterns(_) if self.record_limit == xml::PATTERN_LIMIT => record_too_large(self.record_limit)
                .with_hint("that is the limit with slowmatch; plain begin and end marks allow larger records"),
            _ => record_too_large(self.record_limit),
        }
    }

    /// Turns the cut records, which end at `end`, into those of this format.
    fn finish(&self, batch: &mut OwnedBatch, end: usize, counts: &mut LineCounts) -> Result {
        let bytes = &batch.buffer[..end];
        let spans = &mut batch.spans;
        if batch.offset == 0 && bytes.starts_with(BYTE_ORDER_MARK) {
            batch.plain = false;
            let (start, end) = spans[0].value;
            spans[0].value.0 = start.max(BYTE_ORDER_MARK.len() as u32).min(end);
            if bytes == BYTE_ORDER_MARK {
                spans.clear();
            }
        }
        if !batch.plain && matches!(self.cutter, Cutter::LineEnds) {
            let is_lone = |span: &&Span| {
                let terminator = &bytes[span.value.1 as usize..];
                terminator.starts_with(b"\r") && !terminator.starts_with(b"\r\n")
            };
            counts.lone_crs += spans.iter().filter(is_lone).count() as u64;
        }
        if end >= self.max_length {
            let dropped = drop_long(spans, end, self.max_length);
            counts.dropped += dropped as u64;
            batch.plain &= dropped == 0;
        }
        if end > self.record_limit
            && spans.iter().any(|span| (span.value.1 - span.value.0) as usize > self.record_limit)
        {
            return Err(self.too_large());
        }
        batch.lines = matches!(self.shape, Shape::Line);
        batch.plain &= batch.lines;
        match &self.shape {
            Shape::Line => Ok(()),
            Shape::KeyValue(separator) => {
                for span in spans {
                    split_pair(separator, bytes, span);
                }
                Ok(())
            }
            Shape::Element(begin) => xml::keep_elements(begin, self.cutter.width(), bytes, spans),
            Shape::Marked => xml::keep_marked(&self.cutter, bytes, spans),
        }
    }
}

/// Removes the records that reach `max_length` with their terminator, and returns how many that were.
fn drop_long(spans: &mut Vec<Span>, end: usize, max_length: usize) -> usize {
    let count = spans.len();
    let mut kept = 0;
    for i in 0..count {
        let next_start = spans.get(i + 1).map_or(end, start_of);
        if next_start - (spans[i].value.0 as usize) < max_length {
            spans[kept] = spans[i];
            kept += 1;
        }
    }
    spans.truncate(kept);
    count - kept
}

#[inline]
fn split_pair(separator: &Finder, bytes: &[u8], span: &mut Span) {
    let (start, end) = span.value;
    *span = match separator.find(&bytes[start as usize..end as usize]).map(|found| start + found as u32) {
        Some(at) => Span { key: (start, at), value: (at + separator.needle().len() as u32, end) },
        None => Span { key: (start, end), value: (end, end) },
    };
}
