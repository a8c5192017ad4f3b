//! Writes Avro files. Each chunk is a block.

use std::io::Write;

use howdah_core::Result;
use howdah_table::Column;
use howdah_table::avro::{encode_rows, push_bytes, push_long, schema_text};

use super::TableOutput;
use super::compression::Compression;
use crate::codec::Codec;
use crate::sequence::SYNC;
use crate::{ChunkEncoder, FileWriter};

/// As in Avro's own library for MapReduce, which also prefers speed.
const DEFLATE_LEVEL: u32 = 1;

pub(super) struct BlockEncoder {
    compression: Compression,
    plain: Vec<u8>,
    stored: Vec<u8>,
}

impl BlockEncoder {
    pub fn new(compression: Compression) -> Self {
        Self { compression, plain: Vec::new(), stored: Vec::new() }
    }

    fn compress(&mut self) -> Result<&[u8]> {
        let Some(output) = self.compression else { return Ok(&self.plain) };
        self.stored.clear();
        match output.codec {
            Codec::Gzip | Codec::Deflate => {
                let level = flate2::Compression::new(output.level.map_or(DEFLATE_LEVEL, i32::unsigned_abs));
                let mut encoder = flate2::write::DeflateEncoder::new(&mut self.stored, level);
                encoder.write_all(&self.plain)?;
                encoder.try_finish()?;
            }
            Codec::Snappy => {
                self.stored = snap::raw::Encoder::new().compress_vec(&self.plain)?;
                self.stored.extend(crc32fast::hash(&self.plain).to_be_bytes());
            }
            _ => output.compressor().compress(&self.plain, &mut self.stored)?,
        }
        Ok(&self.stored)
    }
}

impl ChunkEncoder for BlockEncoder {
    fn encode_rows(&mut self, rows: &Column, out: &mut Vec<u8>) -> Result {
        self.plain.clear();
        encode_rows(rows, &mut self.plain)?;
        push_long(rows.len() as i64, out);
        push_bytes(self.compress()?, out);
        out.extend_from_slice(&*SYNC);
        Ok(())
    }
}

pub(super) struct HeaderWriter(pub TableOutput);

impl FileWriter for HeaderWriter {
    fn header(&mut self) -> Result<Vec<u8>> {
        let codec = match self.0.compression.map(|output| output.codec) {
            None => "null",
            Some(Codec::Snappy) => "snappy",
            Some(Codec::Zstd) => "zstandard",
            Some(Codec::Bzip2) => "bzip2",
            Some(_) => "deflate",
        };
        let mut header = b"Obj\x01".to_vec();
        push_long(2, &mut header);
        for text in ["avro.schema", &schema_text(&self.0.fields)?, "avro.codec", codec] {
            push_bytes(text.as_bytes(), &mut header);
        }
        push_long(0, &mut header);
        header.extend_from_slice(&*SYNC);
        Ok(header)
    }
}
