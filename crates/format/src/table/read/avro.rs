//! Reads the rows of one range of an Avro file: those of the blocks after each sync mark that starts in the range.

use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_table::avro::{Decoder, Schema, take_bytes, take_long};
use howdah_table::{Column, Field, Julian};

use super::{BATCH_ROWS, Decoded, Rows, TableBatch, TableFile, calendar};
use crate::batch::BATCH_SIZE;
use crate::codec::{Codec, decompress_buffered};
use crate::input::InputFile;
use crate::record_too_large;

/// The largest header. It holds the schema.
const MAX_HEADER: u64 = 16 << 20;
const READ_SIZE: usize = 64 << 10;

type SyncMark = [u8; 16];

struct Header {
    schema: Schema,
    codec: String,
    julian: Julian,
    sync: SyncMark,
    /// Where the header's own sync mark starts.
    first_mark: u64,
}

pub(super) struct AvroFile {
    header: Arc<Header>,
    block_limit: usize,
}

impl AvroFile {
    pub fn open(file: &mut InputFile, block_limit: usize) -> Result<Self> {
        let header = match file.remembered() {
            Some(header) => header,
            None => Arc::new(read_header(file)?),
        };
        file.remember(header.clone());
        Ok(Self { header, block_limit })
    }
}

fn read_header(file: &InputFile) -> Result<Header> {
    let mut size = 16 << 10;
    loop {
        let head = file.read(0..size)?;
        let mut rest =
            head.strip_prefix(b"Obj\x01").ok_or_else(|| Error::bad_data("it does not start as an Avro file does"))?;
        let entries = take_entries(&mut rest);
        if let (Ok(entries), Some(&sync)) = (entries, rest.first_chunk()) {
            let entry = |name: &[u8]| entries.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
            let schema = Schema::parse(entry(b"avro.schema").unwrap_or_default())?;
            let codec = String::from_utf8_lossy(entry(b"avro.codec").unwrap_or(b"null")).into_owned();
            let julian = calendar::noted_by_spark(|name| entry(name.as_bytes()), false);
            return Ok(Header { schema, codec, julian, sync, first_mark: (head.len() - rest.len()) as u64 });
        }
        if size >= file.len().min(MAX_HEADER) {
            return Err(damaged(format!("its header is cut short, or longer than {MAX_HEADER} bytes")));
        }
        size *= 4;
    }
}

fn take_entries<'a>(bytes: &mut &'a [u8]) -> Result<Vec<(&'a [u8], &'a [u8])>> {
    let mut entries = Vec::new();
    loop {
        let count = take_long(bytes)?;
        if count == 0 {
            return Ok(entries);
        }
        if count < 0 {
            take_long(bytes)?;
        }
        for _ in 0..count.unsigned_abs() {
            let entry = (take_bytes(bytes)?, take_bytes(bytes)?);
            if entry.0.starts_with(b"avro.") || entry.0.starts_with(b"org.apache.spark.") {
                entries.push(entry);
            }
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::bad_data(format!("the Avro file is damaged: {cause}"))
}

impl TableFile for AvroFile {
    fn fields(&self) -> Option<&[Field]> {
        Some(&self.header.schema.fields)
    }

    fn julian(&self) -> Julian {
        self.header.julian
    }

    fn read(
        self: Box<Self>,
        file: &mut InputFile,
        range: Range<u64>,
        wanted: Vec<(usize, Field)>,
    ) -> Result<Box<dyn Rows>> {
        let start = range.start.max(self.header.first_mark);
        let (mark, mut input) = file.find_mark(&self.header.sync, start..range.end.max(start))?;
        if mark < file.len() {
            input.read_exact(&mut SyncMark::default())?;
        }
        Ok(Box::new(AvroRows {
            header: self.header,
            wanted: wanted.into_iter().map(|(place, _)| place).collect(),
            input: BufReader::with_capacity(READ_SIZE, input),
            mark,
            end: range.end.min(file.len() - size_of::<SyncMark>() as u64),
            file_len: file.len(),
            block_limit: self.block_limit,
            stored: Vec::new(),
            block: Vec::new(),
            decoded_len: 0,
            records_left: 0,
            records_read: 0,
        }))
    }
}

struct AvroRows {
    header: Arc<Header>,
    wanted: Vec<usize>,
    /// The bytes after the sync mark that starts at `mark`.
    input: BufReader<Box<dyn Read + Send>>,
    mark: u64,
    /// A mark that starts here or later is another range's, or ends the file.
    end: u64,
    file_len: u64,
    block_limit: usize,
    stored: Vec<u8>,
    /// The current block, how much of it has been decoded, and how many records it still has.
    block: Vec<u8>,
    decoded_len: usize,
    records_left: u64,
    records_read: u64,
}

impl AvroRows {
    fn read_long(&mut self, position: &mut u64) -> Result<i64> {
        let mut bytes = [0; 10];
        for len in 1..=bytes.len() {
            if *position == self.file_len {
                return Err(cut_short());
            }
            self.input.read_exact(&mut bytes[len - 1..len])?;
            *position += 1;
            if bytes[len - 1] < 0x80 {
                break;
            }
        }
        take_long(&mut &bytes[..])
    }

    /// A block is its number of records, its size, its bytes and the sync mark.
    fn read_block(&mut self) -> Result {
        let mut position = self.mark + size_of::<SyncMark>() as u64;
        let count = self.read_long(&mut position)? as u64;
        let size = self.read_long(&mut position)? as u64;
        if size.saturating_add(size_of::<SyncMark>() as u64) > self.file_len - position {
            return Err(cut_short());
        }
        if size > self.block_limit as u64 {
            return Err(record_too_large(self.block_limit));
        }
        let mut sync = SyncMark::default();
        self.stored.resize(size as usize, 0);
        self.input.read_exact(&mut self.stored)?;
        self.input.read_exact(&mut sync)?;
        if sync != self.header.sync {
            return Err(damaged("a sync mark differs from the header's"));
        }
        self.decompress().map_err(|error| if error.kind() == ErrorKind::Other { damaged(error) } else { error })?;
        // A record of nothing but nulls takes no bytes, but no writer puts so many in a block.
        if count > self.block.len().max(1 << 20) as u64 {
            return Err(damaged(format!("a block of {} bytes claims to hold {count} records", self.block.len())));
        }
        self.mark = position + size;
        self.decoded_len = 0;
        self.records_left = count;
        Ok(())
    }

    fn decompress(&mut self) -> Result {
        let stored = &self.stored[..];
        let decoder: Box<dyn Read> = match self.header.codec.as_str() {
            "null" => Box::new(stored),
            "deflate" => Box::new(flate2::bufread::DeflateDecoder::new(stored)),
            "bzip2" => decompress_buffered(Codec::Bzip2, stored)?,
            "zstandard" => decompress_buffered(Codec::Zstd, stored)?,
            "xz" => decompress_buffered(Codec::Xz, stored)?,
            "snappy" => {
                let (compressed, checksum) = stored.split_last_chunk().ok_or_else(cut_short)?;
                let len = snap::raw::decompress_len(compressed)?;
                if len > self.block_limit {
                    return Err(record_too_large(self.block_limit));
                }
                self.block.resize(len, 0);
                snap::raw::Decoder::new().decompress(compressed, &mut self.block)?;
                let is_whole = crc32fast::hash(&self.block) == u32::from_be_bytes(*checksum);
                return if is_whole { Ok(()) } else { Err(damaged("a block's checksum is wrong")) };
            }
            other => return Err(Error::bad_data(format!("Avro's codec {other:?} is not built in"))),
        };
        self.block.clear();
        if decoder.take(self.block_limit as u64 + 1).read_to_end(&mut self.block)? > self.block_limit {
            return Err(record_too_large(self.block_limit));
        }
        Ok(())
    }
}

fn cut_short() -> Error {
    Error::bad_data("the Avro file is cut short, or a block's size is damaged")
}

impl Rows for AvroRows {
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>> {
        let header = self.header.clone();
        let mut columns = vec![None; header.schema.fields.len()];
        for &place in &self.wanted {
            columns[place] = Some(Column::new(&header.schema.fields[place].data_type));
        }
        let (mut count, mut bytes) = (0, 0);
        while count < BATCH_ROWS && bytes < BATCH_SIZE && (self.records_left > 0 || self.mark < self.end) {
            if self.records_left == 0 {
                self.read_block()?;
                self.records_read = 0;
            }
            let mut decoder = Decoder::new(&header.schema, &self.block[self.decoded_len..]);
            let records = self.records_left.min((BATCH_ROWS - count) as u64);
            for _ in 0..records {
                self.records_read += 1;
                decoder
                    .record(&mut columns)
                    .context(|| format!("row {} of the block that ends there", self.records_read))?;
            }
            let decoded_len = self.block.len() - decoder.bytes_left();
            bytes += decoded_len - self.decoded_len;
            count += records as usize;
            self.decoded_len = decoded_len;
            self.records_left -= records;
            if self.records_left == 0 && decoded_len < self.block.len() {
                return Err(damaged("a block goes on after its last record"));
            }
        }
        if count == 0 {
            return Ok(None);
        }
        batch.extent = count as u64;
        // A job may want one column twice, under two spellings.
        let columns = self.wanted.iter().filter_map(|&place| columns[place].clone()).collect();
        Ok(Some(Decoded { columns, count, faults: Vec::new() }))
    }

    fn offset(&self) -> u64 {
        self.mark
    }
}
