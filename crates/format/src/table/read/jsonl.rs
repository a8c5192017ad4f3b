//! Reads JSON lines: an object on each line. Empty lines are passed over.

use std::ops::Range;

use howdah_core::counters::Counters;
use howdah_core::{Error, Result};
use howdah_table::{Column, DataType, Field, json};

use super::{Decoded, Rows, TableBatch, TableFile};
use crate::OwnedBatch;
use crate::input::{InputFile, LineFormat, RecordReader};
use crate::table::directories::Partition;

/// How many bytes of a file are looked at for its keys, and how many keys are noted.
const HEAD: u64 = 64 << 10;
const MAX_KEYS: usize = 1000;

pub(super) struct JsonFile {
    record_limit: usize,
}

impl JsonFile {
    pub fn new(record_limit: usize) -> Self {
        Self { record_limit }
    }
}

impl TableFile for JsonFile {
    fn fields(&self) -> Option<&[Field]> {
        None
    }

    fn read(
        self: Box<Self>,
        file: &mut InputFile,
        range: Range<u64>,
        wanted: Vec<(usize, Field)>,
    ) -> Result<Box<dyn Rows>> {
        let as_written = |(_, field): (usize, Field)| match field.data_type {
            DataType::Any => Field { data_type: DataType::Json, ..field },
            _ => field,
        };
        let row_type = DataType::Struct(wanted.into_iter().map(as_written).collect());
        Ok(Box::new(Objects {
            lines: Lines::open(file, range, self.record_limit)?,
            row_type,
            parser: json::Parser::default(),
        }))
    }
}

/// The lines of a range.
struct Lines {
    reader: Box<dyn RecordReader>,
    batch: OwnedBatch,
}

impl Lines {
    fn open(file: &mut InputFile, range: Range<u64>, record_limit: usize) -> Result<Self> {
        Ok(Self { reader: LineFormat::plain(record_limit).open(file, range)?, batch: OwnedBatch::default() })
    }

    /// Gives `take` each of the next lines that is not empty. A line that it refuses is a bad row.
    #[inline(always)]
    fn next(&mut self, batch: &mut TableBatch, mut take: impl FnMut(&[u8]) -> Result) -> Result<bool> {
        if !self.reader.fill(&mut self.batch, &mut Counters::new())? {
            return Ok(false);
        }
        std::mem::swap(&mut batch.text, &mut self.batch.buffer);
        batch.line_end = Some(b'\n');
        batch.extent = self.batch.spans.len() as u64;
        for span in &self.batch.spans {
            let (start, end) = span.value;
            let line = batch.text[start as usize..end as usize].trim_ascii();
            if line.is_empty() {
                continue;
            }
            match take(line) {
                Ok(()) => batch.spans.push(start..end),
                Err(error) => batch.refuse_text(start as usize..end as usize, error),
            }
        }
        Ok(true)
    }
}

struct Objects {
    lines: Lines,
    row_type: DataType,
    parser: json::Parser,
}

impl Rows for Objects {
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>> {
        let mut rows = Column::new(&self.row_type);
        if !self.lines.next(batch, |line| self.parser.push_row(&mut rows, line))? {
            return Ok(None);
        }
        Ok(Some(Decoded { count: rows.len(), columns: rows.into_children(), faults: Vec::new() }))
    }

    fn offset(&self) -> u64 {
        self.lines.reader.offset()
    }
}

/// For a job that names no columns: each line as it stands, once it has been checked, with the directories' columns.
pub(super) struct WholeLines {
    lines: Lines,
    /// Each directory's column, as its name and as a member of an object.
    partitions: Vec<(String, Vec<u8>)>,
}

impl WholeLines {
    pub fn open(
        file: &mut InputFile,
        range: Range<u64>,
        record_limit: usize,
        partitions: &[Partition],
    ) -> Result<Self> {
        let member = |Partition { name, value }: &Partition| {
            let mut member = Vec::new();
            json::print_string(name.as_bytes(), &mut member);
            member.push(b':');
            match value {
                Some(value) => json::print_string(value, &mut member),
                None => member.extend_from_slice(b"null"),
            }
            (name.clone(), member)
        };
        Ok(Self { lines: Lines::open(file, range, record_limit)?, partitions: partitions.iter().map(member).collect() })
    }
}

impl Rows for WholeLines {
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>> {
        let mut rows = Column::new(&DataType::Json);
        let (mut scratch, mut object, mut is_own) = (Vec::new(), Vec::new(), vec![false; self.partitions.len()]);
        let take = |line: &[u8]| {
            str::from_utf8(line).map_err(|error| Error::bad_data(format!("the line is not UTF-8: {error}")))?;
            let mut is_empty = true;
            is_own.fill(false);
            json::each_key(line, &mut scratch, |key, _| {
                is_empty = false;
                if let Some(place) = self.partitions.iter().position(|(name, _)| name.as_bytes() == key) {
                    is_own[place] = true;
                }
            })?;
            line[..line.len() - 1].clone_into(&mut object);
            for ((_, member), _) in self.partitions.iter().zip(&is_own).filter(|(_, is_own)| !**is_own) {
                if !std::mem::take(&mut is_empty) {
                    object.push(b',');
                }
                object.extend_from_slice(member);
            }
            object.push(b'}');
            rows.push_bytes(&object);
            Ok(())
        };
        if !self.lines.next(batch, take)? {
            return Ok(None);
        }
        Ok(Some(Decoded { count: rows.len(), columns: vec![rows], faults: Vec::new() }))
    }

    fn offset(&self) -> u64 {
        self.lines.reader.offset()
    }
}

/// The keys of a file's first rows, each with the type of its first value that is not null.
pub(super) fn first_keys(file: &mut InputFile, record_limit: usize) -> Result<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    let mut note = |key: &[u8], value: &[u8]| {
        let data_type = match value[0] {
            b'n' => DataType::Any,
            b'"' => DataType::String,
            b't' | b'f' => DataType::Boolean,
            b'[' | b'{' => DataType::Json,
            _ if value.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-') => DataType::LONG,
            _ => DataType::Double,
        };
        match fields.iter().position(|field| field.name.as_bytes() == key) {
            Some(place)
                if matches!(
                    (&fields[place].data_type, &data_type),
                    (DataType::Any, _) | (&DataType::LONG, DataType::Double)
                ) =>
            {
                fields[place].data_type = data_type;
            }
            None if fields.len() < MAX_KEYS => fields.push(Field::new(String::from_utf8_lossy(key), data_type)),
            _ => {}
        }
    };
    let mut lines = Lines::open(file, 0..HEAD, record_limit)?;
    lines.next(&mut TableBatch::default(), |line| json::each_key(line, &mut Vec::new(), &mut note))?;
    Ok(fields)
}
