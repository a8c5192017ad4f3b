//! Writes Parquet files.

use std::io::Write;

use arrow_schema::SchemaRef;
use howdah_core::Result;
use howdah_table::arrow::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression as PageCodec, GzipLevel, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::columnar::Groups;
use super::compression::Compression;
use crate::codec::Codec;

pub(super) struct RowGroups(ArrowWriter<Vec<u8>>);

impl Groups for RowGroups {
    fn new(schema: SchemaRef, compression: Compression) -> Result<Self> {
        let codec = match compression.map(|output| (output.codec, output.level)) {
            None => PageCodec::UNCOMPRESSED,
            Some((Codec::Snappy, _)) => PageCodec::SNAPPY,
            Some((Codec::Lz4, _)) => PageCodec::LZ4_RAW,
            Some((Codec::Zstd, level)) => PageCodec::ZSTD(ZstdLevel::try_new(level.unwrap_or(3))?),
            Some((_, level)) => PageCodec::GZIP(GzipLevel::try_new(level.unwrap_or(6).unsigned_abs())?),
        };
        let properties =
            WriterProperties::builder().set_compression(codec).set_statistics_enabled(EnabledStatistics::Chunk);
        // Parquet's own schema says all that there is to say of these types.
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        Ok(Self(ArrowWriter::try_new_with_options(Vec::new(), schema, options)?))
    }

    fn write(&mut self, rows: RecordBatch, memory: usize, out: &mut dyn Write) -> Result {
        self.0.write(&rows)?;
        if self.0.memory_size() >= memory {
            self.0.flush()?;
        }
        Ok(out.write_all(&std::mem::take(self.0.inner_mut()))?)
    }

    fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.into_inner()?)
    }
}
