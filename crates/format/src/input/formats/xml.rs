//! The records of `StreamXmlRecordReader`: the text from a begin mark through the next end mark.
//!
//! Just after an end mark no record is open, whatever came before. So the text is cut at end marks like any delimited
//! text, and each piece gives the record that starts at its first begin mark.

use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::xml_mark::MarkPattern;
use crate::input::cutter::{Cutter, Literal};
use crate::input::lines::{LineFormat, Shape};
use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::split::FileRange;
use crate::{Format, Span, record_limit};

const BEGIN: &str = "stream.recordreader.begin";
const END: &str = "stream.recordreader.end";
const SLOW_MATCH: &str = "stream.recordreader.slowmatch";

/// How much text must follow a pattern's match before it is trusted not to grow.
const LOOKAHEAD: usize = 4096;

/// The largest record with patterns, whose search starts again at the record's start after every read.
pub(in crate::input) const PATTERN_LIMIT: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
pub(in crate::input) struct XmlInput(LineFormat);

impl Format for XmlInput {
    const NAME: &'static str = "StreamXmlRecordReader";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        let begin = required_mark(conf, BEGIN)?;
        let end = required_mark(conf, END)?;
        let limit = record_limit(conf)?;
        let format = if conf.get_bool(SLOW_MATCH, false)? {
            let patterns = Patterns { begin: pattern(BEGIN, &begin)?, end: pattern(END, &end)? };
            LineFormat::new(Cutter::Patterns(patterns), Shape::Marked, limit.min(PATTERN_LIMIT))
        } else {
            LineFormat::new(Cutter::Delimiter(end), Shape::Element(begin), limit)
        };
        Ok(Self(format))
    }
}

impl FileInputFormat for XmlInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        self.0.open(file, range)
    }

    fn divisible(&self, range: &FileRange) -> bool {
        self.0.divisible(range)
    }
}

fn required_mark(conf: &Configuration, key: &str) -> Result<Literal> {
    Literal::from_conf(conf, key)?.ok_or_else(|| {
        Error::usage(format!("{key} is not set"))
            .with_hint("write -inputreader 'StreamXmlRecordReader,begin=<p>,end=</p>'")
    })
}

fn pattern(key: &str, mark: &Literal) -> Result<MarkPattern> {
    MarkPattern::new(&mark.text()).map_err(|cause| Error::usage(format!("{key} with {SLOW_MATCH}: {cause}")))
}

/// Marks that are regular expressions, and do not count inside CDATA sections.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::input) struct Patterns {
    begin: MarkPattern,
    end: MarkPattern,
}

impl Patterns {
    /// Adds a span for each record, whose value is the record. Returns where the last one ends.
    pub(in crate::input) fn cut(&self, bytes: &[u8], last: bool, spans: &mut Vec<Span>) -> usize {
        let mut rest = 0;
        while let Some(begin) = self.begin.find(bytes, rest)
            && let Some(end) = self.end.find(bytes, begin.start)
            && (last || end.end + LOOKAHEAD <= bytes.len())
        {
            spans.push(Span { key: (rest as u32, end.end as u32), value: (begin.start as u32, end.end as u32) });
            rest = end.end;
        }
        rest
    }
}

fn element(start: u32, end: u32) -> Span {
    Span { key: (start, end), value: (end, end) }
}

/// Hadoop drops such a record in silence, though it means that the file was cut.
fn unclosed() -> Error {
    Error::msg(format!("the last record has a begin mark and no end mark, so the file is cut or {END} is wrong"))
}

/// Keeps the record in each piece that was cut at an end mark of `end_width` bytes.
pub(in crate::input) fn keep_elements(
    begin: &Literal,
    end_width: usize,
    bytes: &[u8],
    spans: &mut Vec<Span>,
) -> Result {
    let mut closed = true;
    spans.retain_mut(|span| {
        let (start, end) = (span.value.0 as usize, span.value.1 as usize + end_width);
        let Some(found) = begin.find(&bytes[start..end.min(bytes.len())]) else { return false };
        closed = end <= bytes.len();
        *span = element((start + found) as u32, end as u32);
        true
    });
    if closed { Ok(()) } else { Err(unclosed()) }
}

/// Keeps the records that [`Patterns::cut`] found, without the text after the last one.
pub(in crate::input) fn keep_marked(cutter: &Cutter, bytes: &[u8], spans: &mut Vec<Span>) -> Result {
    if let Some(tail) = spans.pop_if(|span| span.key.0 == span.key.1)
        && let Cutter::Patterns(patterns) = cutter
        && patterns.begin.find(bytes, tail.value.0 as usize).is_some()
    {
        return Err(unclosed());
    }
    for span in spans {
        *span = element(span.value.0, span.value.1);
    }
    Ok(())
}
