//! Reads the records of one range of a SequenceFile: those after each sync mark that starts in the range.

use std::io::{self, BufRead, BufReader, Read, Take};
use std::mem;
use std::ops::Range;

use howdah_core::counters::Counters;
use howdah_core::wire::{Type, append_exact, read_int, read_vlong, take_vlong};
use howdah_core::{Error, Result};

use super::header::Header;
use super::{Compression, SYNC_ESCAPE, SyncMark};
use crate::batch::BATCH_SIZE;
use crate::codec::{Codec, decompress_buffered};
use crate::input::{InputFile, RecordReader};
use crate::{OwnedBatch, Span, record_too_large};

const BUFFER_SIZE: usize = 64 << 10;

/// How a SequenceFile's keys and values are presented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    /// As what they are.
    Typed,
    /// As their `toString`.
    Text,
    /// As their serialised bytes, whatever their class.
    Binary,
}

/// The stored bytes from some offset on.
struct StoredBytes {
    /// Limited to the end of the file, so that the limit tells the position.
    bytes: Take<BufReader<Box<dyn Read + Send>>>,
    file_len: u64,
}

impl StoredBytes {
    fn at(file: &InputFile, range: Range<u64>, buffer_size: usize) -> Self {
        Self::from_stream(file, range.start, Box::new(file.stream(range)), buffer_size)
    }

    /// `stream` gives the bytes of `file` from `start` on.
    fn from_stream(file: &InputFile, start: u64, stream: Box<dyn Read + Send>, buffer_size: usize) -> Self {
        let left = file.len() - start;
        let bytes = BufReader::with_capacity(buffer_size.min(left as usize), stream);
        Self { bytes: bytes.take(left), file_len: file.len() }
    }

    fn position(&self) -> u64 {
        self.file_len - self.bytes.limit()
    }
}

impl Read for StoredBytes {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(out)
    }

    fn read_exact(&mut self, out: &mut [u8]) -> io::Result<()> {
        if out.len() as u64 > self.bytes.limit() { Err(cut_short().into_io()) } else { self.bytes.read_exact(out) }
    }
}

pub(crate) struct SequenceReader {
    input: StoredBytes,
    /// Where the range ends. Its records go on to the first sync mark at or after that place.
    end: u64,
    done: bool,
    compression: Compression,
    sync: SyncMark,
    view: View,
    /// The types in the file; `None` for [`View::Binary`].
    stored: Option<(Type, Type)>,
    record_limit: usize,
    compressed: Vec<u8>,
    /// The lengths of a block's keys, and of its values.
    lengths: [Vec<u8>; 2],
    /// The records before they are printed, for [`View::Text`].
    typed: OwnedBatch,
}

impl SequenceReader {
    pub(crate) fn open(file: &InputFile, range: Range<u64>, view: View, record_limit: usize) -> Result<Self> {
        let mut input = if range.start == 0 {
            StoredBytes::at(file, range.clone(), BUFFER_SIZE)
        } else {
            StoredBytes::at(file, 0..0, 512)
        };
        let header = Header::read(&mut input)?;
        let stored = match view {
            View::Binary => None,
            _ => Some((Type::of_class(&header.key_class)?, Type::of_class(&header.value_class)?)),
        };
        if range.start > 0 {
            let header_end = input.position();
            input = if header_end >= range.start {
                StoredBytes::at(file, header_end..range.end, BUFFER_SIZE)
            } else {
                from_first_sync(file, &header.sync, range.clone())?
            };
        }
        Ok(Self {
            done: input.position() >= range.end,
            input,
            end: range.end,
            compression: header.compression,
            sync: header.sync,
            view,
            stored,
            record_limit,
            compressed: Vec::new(),
            lengths: Default::default(),
            typed: OwnedBatch::default(),
        })
    }
}

impl RecordReader for SequenceReader {
    fn types(&self) -> (Type, Type) {
        match self.view {
            View::Text => (Type::Text, Type::Text),
            _ => self.stored.unwrap_or((Type::Bytes, Type::Bytes)),
        }
    }

    fn offset(&self) -> u64 {
        self.input.position()
    }

    fn fill(&mut self, batch: &mut OwnedBatch, _: &mut Counters) -> Result<bool> {
        batch.reset(self.offset(), self.stored.unwrap_or(self.types()));
        while batch.len + size_of_val(&batch.spans[..]) < BATCH_SIZE && !self.done && self.input.bytes.limit() > 0 {
            self.read_some(batch)?;
        }
        if let Some((key, value)) = self.stored {
            for span in &mut batch.spans {
                span.key = payload(key, &batch.buffer, span.key)?;
                span.value = payload(value, &batch.buffer, span.value)?;
            }
        }
        if batch.types != self.types() {
            mem::swap(batch, &mut self.typed);
            print(&self.typed, batch)?;
        }
        Ok(!batch.spans.is_empty())
    }
}

impl SequenceReader {
    /// Reads a sync mark, a block, or at least one record.
    fn read_some(&mut self, batch: &mut OwnedBatch) -> Result {
        if self.compression == Compression::None && self.take_buffered_records(batch)? {
            return Ok(());
        }
        let position = self.offset();
        let len = read_int(&mut self.input)?;
        if len != SYNC_ESCAPE {
            return self.read_record(len, batch);
        }
        // The next range would not find a damaged mark, so the one that ends this range is checked too.
        let mut sync = SyncMark::default();
        self.input.read_exact(&mut sync)?;
        if sync != self.sync {
            return Err(damaged("a sync mark differs from the header's"));
        }
        self.done = position >= self.end;
        match self.compression {
            Compression::Block(codec) if !self.done && self.input.bytes.limit() > 0 => self.read_block(codec, batch),
            _ => Ok(()),
        }
    }

    /// Copies all the whole records at the front of the buffer at once. Returns false if there are none.
    fn take_buffered_records(&mut self, batch: &mut OwnedBatch) -> Result<bool> {
        let bytes = self.input.bytes.fill_buf()?;
        let mut taken = 0;
        while let Some((lengths, rest)) = bytes[taken..].split_first_chunk() {
            let lengths = u64::from_be_bytes(*lengths);
            let len = (lengths >> 32) as u32;
            let key_len = lengths as u32;
            if key_len > len || len as usize > rest.len().min(self.record_limit) {
                break;
            }
            let start = (batch.len + taken + 8) as u32;
            batch.spans.push(Span { key: (start, start + key_len), value: (start + key_len, start + len) });
            taken += 8 + len as usize;
        }
        batch.extend(&bytes[..taken]);
        self.input.bytes.consume(taken);
        Ok(taken > 0)
    }

    fn read_record(&mut self, len: i32, batch: &mut OwnedBatch) -> Result {
        let key_len = read_int(&mut self.input)?;
        if !(0..=len).contains(&key_len) || matches!(self.compression, Compression::Block(_)) {
            return Err(damaged("no record or block starts where one should"));
        }
        let room =
            self.record_limit.checked_sub(key_len as usize).ok_or_else(|| record_too_large(self.record_limit))?;
        let key = batch.append_with(|out| self.read_part(key_len.into(), None, self.record_limit, out))?;
        let value =
            batch.append_with(|out| self.read_part((len - key_len).into(), self.compression.codec(), room, out))?;
        batch.spans.push(Span { key, value });
        Ok(())
    }

    /// A block is its record count, then four compressed parts: key lengths, keys, value lengths and values.
    fn read_block(&mut self, codec: Codec, batch: &mut OwnedBatch) -> Result {
        let count = read_vlong(&mut self.input)?;
        if !(0..=self.record_limit.max(BATCH_SIZE) / size_of::<Span>()).contains(&(count as usize)) {
            return Err(damaged(&format!("a block claims to hold {count} records")));
        }
        let mut lengths = mem::take(&mut self.lengths);
        let mut parts = [(0, 0); 2];
        for (lengths, part) in lengths.iter_mut().zip(&mut parts) {
            lengths.clear();
            self.read_block_part(codec, lengths)?;
            *part = batch.append_with(|out| self.read_block_part(codec, out))?;
        }
        let mut keys = BlockPart { lengths: &lengths[0], rest: parts[0] };
        let mut values = BlockPart { lengths: &lengths[1], rest: parts[1] };
        let mismatch = || damaged("the lengths in a block do not match its keys and values");
        for _ in 0..count {
            let key = keys.next().ok_or_else(mismatch)?;
            let value = values.next().ok_or_else(mismatch)?;
            batch.spans.push(Span { key, value });
        }
        if !keys.is_finished() || !values.is_finished() {
            return Err(mismatch());
        }
        self.lengths = lengths;
        Ok(())
    }

    fn read_block_part(&mut self, codec: Codec, out: &mut Vec<u8>) -> Result {
        let len = read_vlong(&mut self.input)?;
        self.read_part(len, Some(codec), self.record_limit, out)
    }

    /// Appends the next `len` stored bytes, which must decompress to at most `room`.
    fn read_part(&mut self, len: i64, codec: Option<Codec>, room: usize, out: &mut Vec<u8>) -> Result {
        if len as u64 > self.input.bytes.limit() {
            return Err(cut_short());
        }
        if len as usize > room {
            return Err(record_too_large(self.record_limit));
        }
        let Some(codec) = codec.filter(|_| len > 0) else { return Ok(append_exact(&mut self.input, len, room, out)?) };
        self.compressed.clear();
        append_exact(&mut self.input, len, room, &mut self.compressed)?;
        let plain = decompress_buffered(codec, &self.compressed[..])?.take(room as u64 + 1).read_to_end(out)?;
        if plain > room { Err(record_too_large(self.record_limit)) } else { Ok(()) }
    }
}

/// The keys or the values of a block.
struct BlockPart<'a> {
    lengths: &'a [u8],
    rest: (u32, u32),
}

impl BlockPart<'_> {
    fn next(&mut self) -> Option<(u32, u32)> {
        let start = self.rest.0;
        let len = u32::try_from(take_vlong(&mut self.lengths)?).ok().filter(|&len| len <= self.rest.1 - start)?;
        self.rest.0 += len;
        Some((start, start + len))
    }

    fn is_finished(&self) -> bool {
        self.lengths.is_empty() && self.rest.0 == self.rest.1
    }
}

/// The bytes from the first sync mark that starts in `range`, or none if there is no such mark.
fn from_first_sync(file: &InputFile, sync: &SyncMark, range: Range<u64>) -> io::Result<StoredBytes> {
    let mark = [&SYNC_ESCAPE.to_be_bytes()[..], sync].concat();
    let (start, stream) = file.find_mark(&mark, range)?;
    Ok(StoredBytes::from_stream(file, start, stream, BUFFER_SIZE))
}

#[inline]
fn payload(kind: Type, bytes: &[u8], (start, end): (u32, u32)) -> Result<(u32, u32)> {
    let payload = kind.payload(&bytes[start as usize..end as usize]).ok_or_else(|| kind.malformed())?;
    Ok((end - payload.len() as u32, end))
}

fn print(typed: &OwnedBatch, text: &mut OwnedBatch) -> Result {
    text.reset(typed.offset, (Type::Text, Type::Text));
    let typed = typed.batch();
    for span in typed.spans {
        let key = text.append_with(|out| typed.types.0.print(typed.key(span, &mut [0; 8]), out))?;
        let value = text.append_with(|out| typed.types.1.print(typed.value(span), out))?;
        text.spans.push(Span { key, value });
    }
    Ok(())
}

fn damaged(cause: &str) -> Error {
    Error::msg(format!("the SequenceFile is damaged: {cause}"))
}

fn cut_short() -> Error {
    Error::msg("the SequenceFile is cut short")
}
