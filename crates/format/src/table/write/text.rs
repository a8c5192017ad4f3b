//! Writes CSV and JSON lines.

use howdah_core::Result;
use howdah_table::{Column, csv, json};

use super::TableOutput;
use crate::codec::Compressor;
use crate::output::compression::OutputCodec;
use crate::table::TableKind;
use crate::{ChunkEncoder, FileWriter};

/// Compresses each chunk as a stream of its own, as for any text.
pub(super) struct LineEncoder {
    kind: TableKind,
    compressor: Option<Compressor>,
    lines: Vec<u8>,
    scratch: Vec<u8>,
}

impl LineEncoder {
    pub fn new(output: &TableOutput) -> Self {
        Self {
            kind: output.kind,
            compressor: output.compression.map(OutputCodec::compressor),
            lines: Vec::new(),
            scratch: Vec::new(),
        }
    }
}

impl ChunkEncoder for LineEncoder {
    fn encode_rows(&mut self, rows: &Column, out: &mut Vec<u8>) -> Result {
        self.lines.clear();
        let lines = if self.compressor.is_some() { &mut self.lines } else { &mut *out };
        for row in 0..rows.len() {
            if self.kind == TableKind::JsonLines {
                json::print(rows, row, lines)?;
                lines.push(b'\n');
            } else {
                csv::print_row(rows, row, self.kind.usual_separator(), &mut self.scratch, lines)?;
            }
        }
        if let Some(compressor) = &mut self.compressor {
            compressor.compress(&self.lines, out)?;
        }
        Ok(())
    }
}

pub(super) struct HeaderWriter(pub TableOutput);

impl FileWriter for HeaderWriter {
    /// A compressed file starts with a stream even if that is empty, since no bytes at all are not valid.
    fn header(&mut self) -> Result<Vec<u8>> {
        let TableOutput { kind, fields, compression, .. } = &self.0;
        let mut header = Vec::new();
        if *kind != TableKind::JsonLines {
            csv::print_header(fields, kind.usual_separator(), &mut header);
        }
        let Some(codec) = compression else { return Ok(header) };
        let mut compressed = Vec::new();
        codec.compressor().compress(&header, &mut compressed)?;
        Ok(compressed)
    }
}
