//! What writing Parquet and ORC has in common: rows travel as images of their columns, and are gathered for a library.

use std::io::Write;

use arrow_schema::SchemaRef;
use howdah_core::Result;
use howdah_table::arrow::{RecordBatch, batch_of, schema_of};
use howdah_table::{Column, DataType};

use super::TableOutput;
use super::compression::Compression;
use crate::{ChunkEncoder, FileWriter, Metadata};

/// Rows go to the library once they take this much memory, since each call has a cost for each column.
const BATCH_BYTES: usize = 256 << 10;

/// The least that a row group or a stripe may gather, however little memory there is.
const LEAST_GROUP: usize = 512 << 10;

/// Makes each chunk the length of an image, and the image.
pub(super) struct ImageEncoder;

impl ChunkEncoder for ImageEncoder {
    fn encode_rows(&mut self, rows: &Column, out: &mut Vec<u8>) -> Result {
        let start = out.len() + size_of::<usize>();
        out.resize(start, 0);
        rows.save(out);
        let len = out.len() - start;
        out[start - size_of::<usize>()..start].copy_from_slice(&len.to_ne_bytes());
        Ok(())
    }
}

/// A library's writer of one file.
pub(super) trait Groups: Send + Sized {
    fn new(schema: SchemaRef, compression: Compression) -> Result<Self>;

    /// Takes more rows, and writes a row group or a stripe once it holds `memory` bytes.
    fn write(&mut self, rows: RecordBatch, memory: usize, out: &mut dyn Write) -> Result;

    /// The rest of the file.
    fn finish(self) -> Result<Vec<u8>>;
}

pub(super) struct ColumnarWriter<G> {
    schema: SchemaRef,
    compression: Compression,
    /// The start of an image whose end has not come yet. Images that were held back come in pieces of any size.
    partial: Vec<u8>,
    rows: Column,
    groups: Option<G>,
    memory: usize,
}

impl<G: Groups> ColumnarWriter<G> {
    pub fn new(output: &TableOutput) -> Self {
        Self {
            schema: schema_of(&output.fields),
            compression: output.compression,
            partial: Vec::new(),
            rows: Column::new(&DataType::Struct(output.fields.clone().into())),
            groups: None,
            memory: LEAST_GROUP,
        }
    }

    /// Takes the whole images off the front of `bytes`.
    fn load(&mut self, bytes: &mut &[u8], out: &mut dyn Write) -> Result {
        while let Some((len, rest)) = bytes.split_first_chunk()
            && let Some((mut image, rest)) = rest.split_at_checked(usize::from_ne_bytes(*len))
        {
            self.rows.load(&mut image);
            *bytes = rest;
            if self.rows.size() >= BATCH_BYTES {
                self.groups = Some(self.pass_on(out)?);
            }
        }
        Ok(())
    }

    fn pass_on(&mut self, out: &mut dyn Write) -> Result<G> {
        let mut groups = match self.groups.take() {
            Some(groups) => groups,
            None => G::new(self.schema.clone(), self.compression)?,
        };
        if !self.rows.is_empty() {
            let empty = Column::new(self.rows.data_type());
            groups.write(batch_of(std::mem::replace(&mut self.rows, empty), &self.schema)?, self.memory, out)?;
        }
        Ok(groups)
    }
}

impl<G: Groups> FileWriter for ColumnarWriter<G> {
    fn append(&mut self, encoded: &[u8], _: Option<&Metadata>, out: &mut dyn Write) -> Result {
        if self.partial.is_empty() {
            let mut rest = encoded;
            self.load(&mut rest, out)?;
            self.partial = rest.to_vec();
            return Ok(());
        }
        let mut joined = std::mem::take(&mut self.partial);
        joined.extend_from_slice(encoded);
        let mut rest = &joined[..];
        self.load(&mut rest, out)?;
        // A long image is not copied again for each of its pieces.
        self.partial = if rest.len() == joined.len() { joined } else { rest.to_vec() };
        Ok(())
    }

    fn limit_memory(&mut self, bytes: usize) {
        self.memory = bytes.max(LEAST_GROUP);
    }

    fn footer(&mut self) -> Result<Vec<u8>> {
        let mut rest = Vec::new();
        let last = self.pass_on(&mut rest)?.finish()?;
        Ok(if rest.is_empty() { last } else { [rest, last].concat() })
    }
}
