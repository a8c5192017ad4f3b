//! Writes ORC files.
//!
//! The library's writer cannot move between threads, as a part does. So it writes each stripe as a file of its own, and
//! those are joined under one footer.

use std::io::Write;

use arrow_schema::SchemaRef;
use howdah_core::{Error, Result};
use howdah_table::arrow::RecordBatch;
use howdah_table::{DataType, Field};
use orc_prost::Message;
use orc_rust::ArrowWriterBuilder;
use orc_rust::compression::CompressionType;
use orc_rust::proto::{CalendarKind, Footer, PostScript, StripeInformation};

use super::columnar::Groups;
use super::compression::Compression;
use crate::codec::Codec;
use crate::table::read::orc::footer::plain_footer;

const MAGIC: &[u8] = b"ORC";

/// The size of the blocks of the footer, which are stored as they are.
const BLOCK: usize = 64 << 10;

/// Fails on a column that the library cannot write.
pub(super) fn check_types(fields: &[Field]) -> Result {
    match fields.iter().find(|field| field.data_type.is_nested() || matches!(field.data_type, DataType::Decimal(_))) {
        Some(Field { name, data_type, .. }) => {
            Err(Error::usage(format!("the column {name} is a {data_type}, which howdah cannot write as ORC"))
                .with_hint("write Parquet or Avro, which hold decimals, lists, maps and structs"))
        }
        None => Ok(()),
    }
}

pub(super) struct Stripes {
    schema: SchemaRef,
    compression: Compression,
    /// The rows of the next stripe, and the memory that they take.
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    stripes: Vec<StripeInformation>,
    /// How many bytes of the file there are so far.
    len: u64,
}

impl Stripes {
    /// Writes the waiting rows, and returns the ends of the file that the library has made of them.
    fn write_stripe(&mut self, out: &mut dyn Write) -> Result<(Footer, PostScript)> {
        let mut file = Vec::new();
        let mut builder = ArrowWriterBuilder::new(&mut file, self.schema.clone());
        if let Some(output) = self.compression {
            builder = builder.with_compression(match output.codec {
                Codec::Snappy => CompressionType::Snappy,
                Codec::Lz4 => CompressionType::Lz4,
                Codec::Zstd => CompressionType::Zstd,
                _ => CompressionType::Zlib,
            });
        }
        let mut writer = builder.try_build().map_err(Error::msg)?;
        for rows in self.waiting.drain(..) {
            writer.write(&rows).map_err(Error::msg)?;
        }
        writer.close().map_err(Error::msg)?;
        self.waiting_bytes = 0;

        let postscript_start = file.len() - 1 - usize::from(file[file.len() - 1]);
        let postscript = PostScript::decode(&file[postscript_start..file.len() - 1])?;
        let stored_footer = &file[postscript_start - postscript.footer_length() as usize..postscript_start];
        let footer = Footer::decode(&plain_footer(stored_footer, postscript.compression())?[..])?;
        if self.len == 0 {
            out.write_all(MAGIC)?;
            self.len = MAGIC.len() as u64;
        }
        for stripe in &footer.stripes {
            let len = stripe.index_length() + stripe.data_length() + stripe.footer_length();
            out.write_all(&file[stripe.offset() as usize..][..len as usize])?;
            self.stripes.push(StripeInformation { offset: Some(self.len), ..stripe.clone() });
            self.len += len;
        }
        Ok((footer, postscript))
    }
}

impl Groups for Stripes {
    fn new(schema: SchemaRef, compression: Compression) -> Result<Self> {
        Ok(Self { schema, compression, waiting: Vec::new(), waiting_bytes: 0, stripes: Vec::new(), len: 0 })
    }

    fn write(&mut self, rows: RecordBatch, memory: usize, out: &mut dyn Write) -> Result {
        self.waiting_bytes += rows.get_array_memory_size();
        self.waiting.push(rows);
        if self.waiting_bytes >= memory {
            self.write_stripe(out)?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<u8>> {
        let mut rest = Vec::new();
        let (footer, postscript) = self.write_stripe(&mut rest)?;
        let rows = self.stripes.iter().map(StripeInformation::number_of_rows).sum();
        let mut footer =
            Footer { stripes: self.stripes, number_of_rows: Some(rows), content_length: Some(self.len), ..footer };
        // Spark and Hive would otherwise take the days before 1582 for Julian ones.
        footer.set_calendar(CalendarKind::ProlepticGregorian);
        let footer_start = rest.len();
        for block in footer.encode_to_vec().chunks(BLOCK) {
            if self.compression.is_some() {
                rest.extend_from_slice(&(block.len() << 1 | 1).to_le_bytes()[..3]);
            }
            rest.extend_from_slice(block);
        }
        let footer_length = Some((rest.len() - footer_start) as u64);
        let postscript = PostScript { footer_length, metadata_length: Some(0), ..postscript }.encode_to_vec();
        rest.extend_from_slice(&postscript);
        rest.push(postscript.len() as u8);
        Ok(rest)
    }
}
