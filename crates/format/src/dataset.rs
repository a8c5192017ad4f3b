//! The files in which one step passes its pairs to another. They are internal, and last for one run of a job.
//!
//! Keys and values are bytes that the format does not look at. A file is a series of blocks, and then an index:
//!
//! ```text
//! block   count of pairs | bytes of pairs | key width | value width | lengths | key, value, key, value, …
//! index   for every 64 KiB of the blocks, the offset of the first block that starts there or later
//! ```
//!
//! Numbers are little-endian, of 32 bits in a block and of 64 in the index. A block in which all pairs have the same
//! widths has no lengths; any other has two for each pair. The index lets a worker start anywhere, and a file's length
//! tells where it is.

use std::io::{Read, Write};
use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::counters::Counters;
use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{
    ChunkEncoder, FileInputFormat, FileOutputFormat, FileWriter, Format, InputFile, Metadata, OwnedBatch, RecordReader,
    Records, Span,
};

/// How many bytes of blocks have one entry in the index.
const STRIDE: u64 = 64 << 10;
const ENTRY_SIZE: u64 = 8;
const HEADER_SIZE: usize = 16;
/// Stands for both widths in a block that has lengths.
const VARIED: u32 = u32::MAX;
const TYPES: (Type, Type) = (Type::Bytes, Type::Bytes);

/// The format, for reading and for writing.
#[derive(Serialize, Deserialize)]
pub(crate) struct DatasetFormat {}

impl Format for DatasetFormat {
    const NAME: &'static str = "howdah.Dataset";

    fn from_conf(_: &Configuration) -> Result<Self> {
        Ok(Self {})
    }
}

impl FileOutputFormat for DatasetFormat {
    fn takes_text(&self) -> bool {
        false
    }

    fn encoder(&self, _: (Type, Type)) -> Box<dyn ChunkEncoder> {
        Box::new(BlockEncoder)
    }

    fn writer(&self, _: (Type, Type)) -> Box<dyn FileWriter> {
        Box::new(IndexWriter::default())
    }
}

/// Makes one block of each chunk.
struct BlockEncoder;

impl ChunkEncoder for BlockEncoder {
    fn encode(&mut self, records: Records<'_>, out: &mut Vec<u8>) -> Result<Option<Metadata>> {
        let lengths = || records.payloads().map(|(key, value)| [key.len() as u32, value.len() as u32]);
        let pairs = records.joined();
        let size = u32::try_from(pairs.len()).map_err(|_| crate::record_too_large(u32::MAX as usize))?;
        let common_widths = lengths().next().filter(|&first| lengths().all(|widths| widths == first));
        let [key_width, value_width] = common_widths.unwrap_or([VARIED; 2]);
        for number in [lengths().len() as u32, size, key_width, value_width] {
            out.extend_from_slice(&number.to_le_bytes());
        }
        if common_widths.is_none() {
            for widths in lengths() {
                out.extend_from_slice(widths.map(u32::to_le_bytes).as_flattened());
            }
        }
        out.extend_from_slice(&pairs);
        Ok(None)
    }
}

/// Writes blocks as they come, and the index at the end.
#[derive(Default)]
struct IndexWriter {
    written: u64,
    index: Vec<u64>,
}

impl FileWriter for IndexWriter {
    fn append(&mut self, block: &[u8], _: Option<&Metadata>, out: &mut dyn Write) -> Result {
        let start = self.written;
        self.written += block.len() as u64;
        while (self.index.len() as u64) * STRIDE < self.written {
            let mark = self.index.len() as u64 * STRIDE;
            self.index.push(if mark == start { start } else { self.written });
        }
        Ok(out.write_all(block)?)
    }

    fn footer(&mut self) -> Result<Vec<u8>> {
        Ok(self.index.iter().flat_map(|offset| offset.to_le_bytes()).collect())
    }
}

impl FileInputFormat for DatasetFormat {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        let left = first_block_from(file, range.start)?..first_block_from(file, range.end)?;
        Ok(Box::new(BlockReader { stream: Box::new(file.stream(left.clone())), left, lengths: Vec::new() }))
    }
}

/// Where the blocks are divided when the file is cut at `offset`.
fn first_block_from(file: &InputFile, offset: u64) -> Result<u64> {
    let entries = file.len().div_ceil(STRIDE + ENTRY_SIZE);
    let index_start = file.len().checked_sub(entries * ENTRY_SIZE).ok_or_else(damaged)?;
    match offset.div_ceil(STRIDE) {
        0 => Ok(0),
        entry if entry >= entries => Ok(index_start),
        entry => {
            let place = index_start + entry * ENTRY_SIZE;
            let bytes = file.read(place..place + ENTRY_SIZE)?;
            Ok(u64::from_le_bytes(*bytes.first_chunk().ok_or_else(damaged)?))
        }
    }
}

/// Makes one batch of each block.
struct BlockReader {
    stream: Box<dyn Read + Send>,
    /// The blocks of the range that have not been read.
    left: Range<u64>,
    lengths: Vec<u8>,
}

impl RecordReader for BlockReader {
    fn fill(&mut self, batch: &mut OwnedBatch, _: &mut Counters) -> Result<bool> {
        if self.left.is_empty() {
            return Ok(false);
        }
        let mut header = [[0; 4]; HEADER_SIZE / 4];
        self.stream.read_exact(header.as_flattened_mut())?;
        let [count, size, key_width, value_width] = header.map(u32::from_le_bytes);
        let lengths_size = if key_width == VARIED { 8 * count as usize } else { 0 };
        batch.reset(self.left.start, TYPES);
        self.left.start += (HEADER_SIZE + lengths_size + size as usize) as u64;
        if self.left.start > self.left.end {
            return Err(damaged());
        }
        self.lengths.resize(lengths_size, 0);
        self.stream.read_exact(&mut self.lengths)?;
        self.stream.read_exact(batch.spare(size as usize))?;
        batch.len = size as usize;

        let mut end = 0;
        let mut next_span = |key_len: u32, value_len: u32| {
            let (start, middle) = (end, end + u64::from(key_len));
            end = middle + u64::from(value_len);
            Span { key: (start as u32, middle as u32), value: (middle as u32, end as u32) }
        };
        if key_width == VARIED {
            let (pairs, _) = self.lengths.as_chunks::<4>().0.as_chunks::<2>();
            let lengths = pairs.iter().map(|pair| pair.map(u32::from_le_bytes));
            batch.spans.extend(lengths.map(|[key_len, value_len]| next_span(key_len, value_len)));
        } else {
            batch.spans.extend((0..count).map(|_| next_span(key_width, value_width)));
        }
        if end != u64::from(size) {
            return Err(damaged());
        }
        Ok(true)
    }

    fn types(&self) -> (Type, Type) {
        TYPES
    }

    fn offset(&self) -> u64 {
        self.left.start
    }
}

fn damaged() -> Error {
    Error::msg("the file is damaged, or no step of a job wrote it")
}

#[cfg(test)]
mod tests {
    use howdah_store::{Files, Path};

    use super::*;
    use crate::split::FileRange;
    use crate::{Chunk, InputFormat, OutputFormat};

    #[test]
    fn every_pair_comes_once_wherever_a_file_is_cut() {
        let mut random = fastrand::Rng::with_seed(18);
        let files = Files::new(&Configuration::empty()).unwrap();
        let dir = tempfile::tempdir().unwrap();
        let dir = Path::local(dir.path());
        for blocks in 0..12 {
            let output = OutputFormat::between_steps();
            let (mut part, mut encoder) = (output.part(&files, &dir, "part").unwrap(), output.encoder());
            let mut written = Vec::new();
            for _ in 0..blocks {
                // One pair of the last width fills a stride exactly.
                let (widths, most) =
                    [(0..=0, 9), (4..=4, 9000), (0..=300, 900), (65_520..=65_520, 1)][random.usize(..4)].clone();
                for _ in 0..random.usize(1..=most) {
                    let pair = vec![random.u8(..); random.usize(widths.clone())];
                    let (key, value) = pair.split_at(pair.len() / 3);
                    encoder.write(Some(key), Some(value));
                    written.push((key.to_vec(), value.to_vec()));
                }
                let mut chunk = Chunk::default();
                encoder.seal(&mut chunk).unwrap();
                part.append(&chunk).unwrap();
            }
            part.close().unwrap();

            let file = files.of(&dir).unwrap().existing(&dir.join("part")).unwrap();
            let mut reader = InputFormat::from_conf(&Configuration::empty()).unwrap().between_steps().reader(&files);
            for size in [1000, STRIDE, 100_000, u64::MAX] {
                let mut read = Vec::new();
                for start in (0..file.len.max(1)).step_by(size as usize) {
                    reader.open(&FileRange::of(&file, start, size.min(file.len - start))).unwrap();
                    while let Some(batch) = reader.next_batch().unwrap() {
                        for span in batch.spans {
                            read.push((batch.key(span, &mut [0; 8]).to_vec(), batch.value(span).to_vec()));
                        }
                    }
                }
                assert!(read == written, "{blocks} blocks in ranges of {size}");
            }
        }
    }
}
