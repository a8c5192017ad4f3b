//! A small columnar format with a footer, written against the public interface alone.
//!
//! A file is `GRID`, its row groups, a footer in JSON, and the footer's length in eight bytes. A row group holds each
//! column in turn as big-endian 64-bit numbers. As a record, a row is its numbers with commas between them.

use std::io::Write;
use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::counters::Counters;
use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use howdah_format::split::Splitting;
use howdah_format::{
    ChunkEncoder, FileInputFormat, FileOutputFormat, FileWriter, Format, InputFile, Metadata, OwnedBatch, RecordReader,
    Records,
};
use serde::{Deserialize, Serialize};

const MAGIC: &[u8] = b"GRID";
const TYPES: (Type, Type) = (Type::Null, Type::Text);

#[derive(Serialize, Deserialize)]
pub struct Grid {
    /// The names of the columns to write.
    schema: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Footer {
    schema: Vec<String>,
    groups: Vec<RowGroup>,
}

#[derive(Serialize, Deserialize)]
struct RowGroup {
    bytes: Range<u64>,
    rows: u64,
}

impl Format for Grid {
    const NAME: &'static str = "grid";
    const ALIASES: &'static [&'static str] = &["org.example.GridFormat"];
    const SUFFIXES: &'static [&'static str] = &[".grid"];

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self { schema: conf.get_list("grid.schema")? })
    }
}

impl FileOutputFormat for Grid {
    fn takes_text(&self) -> bool {
        true
    }

    fn encoder(&self, _: (Type, Type)) -> Box<dyn ChunkEncoder> {
        Box::new(GridEncoder { width: self.schema.len() })
    }

    fn writer(&self, _: (Type, Type)) -> Box<dyn FileWriter> {
        let footer = Footer { schema: self.schema.clone(), groups: Vec::new() };
        Box::new(GridWriter { footer, offset: MAGIC.len() as u64 })
    }

    fn file_suffix(&self) -> &str {
        ".grid"
    }
}

struct GridEncoder {
    width: usize,
}

impl ChunkEncoder for GridEncoder {
    fn encode(&mut self, records: Records<'_>, out: &mut Vec<u8>) -> Result<Option<Metadata>> {
        let mut columns = vec![Vec::new(); self.width];
        for (_, row) in records.payloads() {
            for (column, field) in columns.iter_mut().zip(String::from_utf8_lossy(row).split(',')) {
                column.extend(field.parse::<i64>().map_err(Error::msg)?.to_be_bytes());
            }
        }
        out.extend(columns.concat());
        Ok(Some(Box::new(records.iter().len() as u64)))
    }
}

struct GridWriter {
    footer: Footer,
    offset: u64,
}

impl FileWriter for GridWriter {
    fn header(&mut self) -> Result<Vec<u8>> {
        Ok(MAGIC.to_vec())
    }

    fn append(&mut self, encoded: &[u8], metadata: Option<&Metadata>, out: &mut dyn Write) -> Result {
        let rows = *metadata.and_then(|rows| rows.downcast_ref()).expect("the encoder counts the rows");
        let start = self.offset;
        self.offset += encoded.len() as u64;
        self.footer.groups.push(RowGroup { bytes: start..self.offset, rows });
        Ok(out.write_all(encoded)?)
    }

    fn footer(&mut self) -> Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(&self.footer).map_err(Error::msg)?;
        bytes.extend((bytes.len() as u64).to_be_bytes());
        Ok(bytes)
    }
}

fn read_footer(file: &InputFile) -> Result<Footer> {
    let no_footer = || Error::msg("the file has no footer");
    let end = file.len().checked_sub(8).ok_or_else(no_footer)?;
    let length = u64::from_be_bytes(file.read(end..file.len())?.try_into().unwrap());
    let start = end.checked_sub(length).ok_or_else(no_footer)?;
    serde_json::from_slice(&file.read(start..end)?).map_err(Error::msg)
}

impl FileInputFormat for Grid {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        let mut groups = read_footer(file)?.groups;
        groups.retain(|group| range.contains(&group.bytes.start));
        Ok(Box::new(GridReader { file: file.clone(), groups: groups.into_iter(), offset: range.start }))
    }

    fn splitting(&self) -> Splitting {
        Splitting::ByFormat
    }

    fn splits(&self, file: &InputFile, split_size: u64) -> Result<Vec<Range<u64>>> {
        let mut splits: Vec<Range<u64>> = Vec::new();
        for group in read_footer(file)?.groups {
            match splits.last_mut() {
                Some(split) if group.bytes.end - split.start <= split_size => split.end = group.bytes.end,
                _ => splits.push(group.bytes),
            }
        }
        Ok(splits)
    }
}

struct GridReader {
    file: InputFile,
    groups: std::vec::IntoIter<RowGroup>,
    offset: u64,
}

impl RecordReader for GridReader {
    fn fill(&mut self, batch: &mut OwnedBatch, _: &mut Counters) -> Result<bool> {
        let Some(group) = self.groups.next() else { return Ok(false) };
        self.offset = group.bytes.start;
        let bytes = self.file.read(group.bytes)?;
        batch.reset(self.offset, TYPES);
        for row in 0..group.rows as usize {
            let numbers = bytes.as_chunks().0.iter().skip(row).step_by(group.rows as usize);
            let fields: Vec<_> = numbers.map(|&number| i64::from_be_bytes(number).to_string()).collect();
            batch.push(b"", fields.join(",").as_bytes())?;
        }
        Ok(true)
    }

    fn types(&self) -> (Type, Type) {
        TYPES
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}
