//! Turns records into pieces of an output file, on the worker that produced them.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use howdah_core::wire::Type;
use howdah_core::{Error, ErrorKind, Result};
use howdah_table::Column;

use super::{ChunkEncoder, Metadata, OutputFormat, named};
use crate::table::write::RowSink;

/// Encoded records. The chunks of any encoders of one format, in any order, make a valid file.
#[derive(Debug, Default)]
pub struct Chunk {
    pub(super) bytes: Vec<u8>,
    /// One section; for output by key or by partition, one for each directory.
    pub(super) sections: Vec<Section>,
    /// In place of those, one for each output if there are several.
    pub(super) named: Vec<Chunk>,
}

/// The part of a chunk that goes to one file.
#[derive(Debug)]
pub(super) struct Section {
    /// For output by key, the sub-directory of the file.
    pub(super) directory: Option<Vec<u8>>,
    /// Its place in the chunk's bytes.
    pub(super) range: Range<usize>,
    pub(super) metadata: Option<Metadata>,
}

impl Chunk {
    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.bytes.len() + self.named.iter().map(Self::len).sum::<usize>()
    }

    /// Whether there is nothing to write.
    pub fn is_empty(&self) -> bool {
        self.sections.is_empty() && self.named.iter().all(Self::is_empty)
    }

    /// Makes a section of the bytes from `start` on, unless the format has produced nothing.
    fn end_section(&mut self, start: usize, directory: Option<Vec<u8>>, metadata: Option<Metadata>) {
        if start < self.bytes.len() || metadata.is_some() {
            self.sections.push(Section { directory, range: start..self.bytes.len(), metadata });
        }
    }
}

/// Where a record that is not encoded yet lies in the encoder's buffer.
#[derive(Clone, Copy)]
struct Position {
    start: usize,
    middle: usize,
    end: usize,
    has_key: bool,
    has_value: bool,
}

impl Position {
    #[inline]
    fn key<'a>(&self, buffer: &'a [u8]) -> &'a [u8] {
        &buffer[self.start..self.middle]
    }

    #[inline]
    fn value<'a>(&self, buffer: &'a [u8]) -> &'a [u8] {
        &buffer[self.middle..self.end]
    }
}

/// The records of one chunk, as a [`ChunkEncoder`] gets them.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    buffer: &'a [u8],
    positions: &'a [Position],
}

impl<'a> Records<'a> {
    /// Each record's key and value. `None` stands for `NullWritable`.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Option<&'a [u8]>, Option<&'a [u8]>)> {
        self.positions.iter().map(move |record| {
            (record.has_key.then(|| record.key(self.buffer)), record.has_value.then(|| record.value(self.buffer)))
        })
    }

    /// Each record's key and value. A `NullWritable` is empty.
    #[inline]
    pub fn payloads(self) -> impl ExactSizeIterator<Item = (&'a [u8], &'a [u8])> {
        self.positions.iter().map(move |record| (record.key(self.buffer), record.value(self.buffer)))
    }

    /// All keys and values, one after another. They lie so already, unless they have been divided among directories.
    pub(crate) fn joined(self) -> Cow<'a, [u8]> {
        let start = self.positions.first().map_or(0, |first| first.start);
        let follows = |end: usize, record: &Position| (record.start == end).then_some(record.end);
        match self.positions.iter().try_fold(start, follows) {
            Some(end) => Cow::Borrowed(&self.buffer[start..end]),
            None => self.positions.iter().flat_map(|record| &self.buffer[record.start..record.end]).copied().collect(),
        }
    }
}

/// Collects records until they are [sealed](Self::seal) into a [`Chunk`]. Only sealing calls the format.
pub struct Encoder {
    buffer: Vec<u8>,
    /// The separator, if `buffer` holds finished lines. Otherwise it holds bare keys and values, which `positions`
    /// tells apart.
    line_separator: Option<u8>,
    positions: Vec<Position>,
    /// The Writables that the format takes, or `None` if it takes text.
    writables: Option<(Type, Type)>,
    format: Box<dyn ChunkEncoder>,
    by_key: bool,
    /// The rows, if the output is a table. Records are parsed into them when they are sealed.
    table: Option<Box<RowSink>>,
    /// An encoder for each output, if there are several.
    named: Vec<(String, Encoder)>,
    /// How many bytes it should gather before it is sealed, if that is more than usual.
    gathers: usize,
}

impl Encoder {
    pub(super) fn new(output: &OutputFormat) -> Self {
        let format = &output.format;
        Self {
            buffer: Vec::new(),
            // Output by key groups the records of a chunk, so it needs their positions.
            line_separator: if output.by_key || !output.named.is_empty() { None } else { format.line_separator() },
            positions: Vec::new(),
            writables: if format.takes_text() { None } else { Some(output.types) },
            format: format.encoder(output.types),
            by_key: output.by_key,
            table: output.rows.as_ref().map(|layout| Box::new(RowSink::new(layout))),
            named: output.named.iter().map(|(name, output)| (name.clone(), Self::new(output))).collect(),
            gathers: 0,
        }
    }

    /// Lets it gather so many `bytes`, if it divides them among partitions. Each then gets more rows at a time.
    pub fn with_memory(self, bytes: usize) -> Self {
        let is_partitioned = |encoder: &Self| encoder.table.as_ref().is_some_and(|table| table.is_partitioned());
        let gains = is_partitioned(&self) || self.named.iter().any(|(_, encoder)| is_partitioned(encoder));
        Self { gathers: if gains { bytes } else { 0 }, ..self }
    }

    /// Whether its records should be sealed. Most formats want that at the caller's `usual` size.
    #[inline]
    pub fn is_full(&self, usual: usize) -> bool {
        self.len() >= usual && self.len() >= self.gathers
    }

    /// The rows of an output that was made [for them](OutputFormat::for_rows), to add to.
    #[inline]
    pub fn rows(&mut self) -> Option<&mut Column> {
        self.table.as_mut().map(|table| &mut table.rows)
    }

    /// As [`is_full`](Self::is_full), for those rows. It is slower.
    pub fn has_enough_rows(&self, usual: usize) -> bool {
        self.table.as_ref().is_some_and(|table| table.rows.size() >= usual.max(self.gathers))
    }

    /// Whether keys and values are to be given as text. If not, they are the payloads of the output's Writables.
    #[inline]
    pub fn is_text(&self) -> bool {
        self.writables.is_none()
    }

    /// About how many bytes the records since the last seal take. It is 0 only if there are none.
    #[inline]
    pub fn len(&self) -> usize {
        self.buffer.len() + size_of_val(&self.positions[..])
    }

    /// Whether there is nothing to seal.
    pub fn is_empty(&self) -> bool {
        self.len() == 0 && self.table.as_ref().is_none_or(|table| table.rows.is_empty())
    }

    /// Adds a record. `None` stands for `NullWritable`, which in text has no separator beside it.
    #[inline]
    pub fn write(&mut self, key: Option<&[u8]>, value: Option<&[u8]>) {
        self.write_with(
            key.is_some(),
            value.is_some(),
            |out| out.extend_from_slice(key.unwrap_or_default()),
            |out| out.extend_from_slice(value.unwrap_or_default()),
        );
    }

    /// Adds a record whose key and value append themselves to the encoder's own buffer.
    #[inline(always)]
    pub fn write_with(
        &mut self,
        has_key: bool,
        has_value: bool,
        key: impl FnOnce(&mut Vec<u8>),
        value: impl FnOnce(&mut Vec<u8>),
    ) {
        let start = self.buffer.len();
        let line_separator = self.line_separator;
        if has_key {
            key(&mut self.buffer);
        }
        let middle = self.buffer.len();
        if has_value {
            if has_key && let Some(separator) = line_separator {
                self.buffer.push(separator);
            }
            value(&mut self.buffer);
        }
        if line_separator.is_none() {
            self.positions.push(Position { start, middle, end: self.buffer.len(), has_key, has_value });
        } else if has_key || has_value {
            self.buffer.push(b'\n');
        }
    }

    /// Adds a record of Writables, given as payloads. Text output prints them; any other must have their types.
    pub fn write_typed(&mut self, types: (Type, Type), key: &[u8], value: &[u8]) -> Result {
        match self.writables {
            Some(expected) if types == expected => self.write(Some(key), Some(value)),
            Some(expected) => return Err(wrong_class(types, expected)),
            None => {
                let mut key_printed = Ok(());
                let mut value_printed = Ok(());
                self.write_with(
                    types.0 != Type::Null,
                    types.1 != Type::Null,
                    |out| key_printed = types.0.print(key, out),
                    |out| value_printed = types.1.print(value, out),
                );
                key_printed.and(value_printed)?;
            }
        }
        Ok(())
    }

    /// Moves the records into `into`, in place of what it held, and compresses them if the format says so.
    pub fn seal(&mut self, into: &mut Chunk) -> Result {
        into.bytes.clear();
        into.sections.clear();
        let sealed = self.encode(into);
        self.buffer.clear();
        self.positions.clear();
        sealed
    }

    fn encode(&mut self, into: &mut Chunk) -> Result {
        if !self.named.is_empty() {
            return self.encode_named(into);
        }
        if self.is_empty() {
            return Ok(());
        }
        if let Some(table) = &mut self.table {
            for (key, value) in (Records { buffer: &self.buffer, positions: &self.positions }).iter() {
                table.push_line(key, value)?;
            }
            return table.drain(|directory, rows| {
                let start = into.bytes.len();
                self.format.encode_rows(rows, &mut into.bytes)?;
                into.end_section(start, directory, None);
                Ok(())
            });
        }
        if self.by_key {
            return self.encode_by_key(into);
        }
        let mut metadata = None;
        if self.line_separator.is_some() {
            self.format.encode_lines(&mut self.buffer, &mut into.bytes)?;
        } else {
            let records = Records { buffer: &self.buffer, positions: &self.positions };
            metadata = self.format.encode(records, &mut into.bytes)?;
        }
        into.end_section(0, None, metadata);
        Ok(())
    }

    /// Gives each record to the output that its first field names, without that field.
    fn encode_named(&mut self, into: &mut Chunk) -> Result {
        let mut line = Vec::new();
        for (key, value) in (Records { buffer: &self.buffer, positions: &self.positions }).iter() {
            key.or(value).unwrap_or_default().clone_into(&mut line);
            if let (Some(_), Some(value @ [_, ..])) = (key, value) {
                line.push(b'\t');
                line.extend_from_slice(value);
            }
            let mut fields = line.splitn(3, |&byte| byte == b'\t');
            let name = fields.next().unwrap_or_default();
            match self.named.iter_mut().find(|(known, _)| known.as_bytes() == name) {
                Some((_, encoder)) => encoder.write(Some(fields.next().unwrap_or_default()), fields.next()),
                None => return Err(named::unknown(name, self.named.iter().map(|(known, _)| known.as_str()))),
            }
        }
        into.named.resize_with(self.named.len(), Chunk::default);
        self.named.iter_mut().zip(&mut into.named).try_for_each(|((_, encoder), chunk)| encoder.seal(chunk))
    }

    fn encode_by_key(&mut self, into: &mut Chunk) -> Result {
        let buffer = &self.buffer;
        let (mut grouped, groups) = group_by_key(buffer, &self.positions);
        for group in groups {
            let positions = &mut grouped[group];
            let key = positions[0].key(buffer);
            let mut directory = Vec::new();
            if let Some((key_type, _)) = self.writables {
                key_type.print(key, &mut directory)?;
            } else {
                directory.extend_from_slice(key);
                // Text keeps the key only as the directory's name.
                for record in positions.iter_mut() {
                    record.start = record.middle;
                    record.has_key = false;
                    record.has_value = true;
                }
            }
            let start = into.len();
            let metadata = self.format.encode(Records { buffer, positions }, &mut into.bytes)?;
            into.end_section(start, Some(directory), metadata);
        }
        Ok(())
    }
}

/// The `records` with those of each key together and in their order, and the range of each key among them.
fn group_by_key(buffer: &[u8], records: &[Position]) -> (Vec<Position>, Vec<Range<usize>>) {
    let mut group_of_key = HashMap::default();
    let mut group_of_record = Vec::with_capacity(records.len());
    let mut sizes = Vec::new();
    for record in records {
        let group = *group_of_key.entry(record.key(buffer)).or_insert(sizes.len());
        if group == sizes.len() {
            sizes.push(0);
        }
        sizes[group] += 1;
        group_of_record.push(group);
    }

    // Each range starts empty, and grows as its records are put in place.
    let mut groups = Vec::with_capacity(sizes.len());
    let mut start = 0;
    for size in sizes {
        groups.push(start..start);
        start += size;
    }
    let mut grouped = records.to_vec();
    for (record, group) in records.iter().zip(group_of_record) {
        grouped[groups[group].end] = *record;
        groups[group].end += 1;
    }
    (grouped, groups)
}

#[cold]
fn wrong_class(given: (Type, Type), expected: (Type, Type)) -> Error {
    let (side, setting, given, expected) = if given.0 == expected.0 {
        ("value", super::VALUE_CLASS, given.1.class(), expected.1.class())
    } else {
        ("key", super::KEY_CLASS, given.0.class(), expected.0.class())
    };
    Error::new(ErrorKind::Misconfigured, format!("wrong {side} class: {given} is not {expected}"))
        .with_hint(format!("add -D {setting}={given}"))
}
