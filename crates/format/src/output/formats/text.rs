//! `TextOutputFormat`: a record is a line of its key, a separator and its value.

use std::io::Write;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use serde::{Deserialize, Serialize};

use crate::codec::Compressor;
use crate::output::compression::OutputCodec;
use crate::{ChunkEncoder, FileOutputFormat, FileWriter, Format, Metadata, Records};

const SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";

#[derive(Serialize, Deserialize)]
pub(in crate::output) struct TextOutput {
    separator: String,
    codec: Option<OutputCodec>,
}

impl Format for TextOutput {
    const NAME: &'static str = "TextOutputFormat";
    const ALIASES: &'static [&'static str] = &["MultipleTextOutputFormat"];

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self { codec: OutputCodec::from_conf(conf)?, separator: conf.get_or(SEPARATOR, "\t")? })
    }
}

impl FileOutputFormat for TextOutput {
    fn takes_text(&self) -> bool {
        true
    }

    fn encoder(&self, _: (Type, Type)) -> Box<dyn ChunkEncoder> {
        Box::new(TextEncoder {
            separator: self.separator.clone().into_bytes(),
            compressor: self.codec.map(OutputCodec::compressor),
            lines: Vec::new(),
        })
    }

    fn writer(&self, _: (Type, Type)) -> Box<dyn FileWriter> {
        Box::new(TextWriter { codec: self.codec, is_empty: true })
    }

    fn file_suffix(&self) -> &str {
        self.codec.map_or("", |output| output.codec.suffix())
    }

    fn line_separator(&self) -> Option<u8> {
        match self.separator.as_bytes() {
            &[byte] => Some(byte),
            _ => None,
        }
    }
}

/// Compresses each chunk as a stream of its own. Every codec reads such streams one after another as one file.
struct TextEncoder {
    separator: Vec<u8>,
    compressor: Option<Compressor>,
    /// The lines of a chunk before they are compressed.
    lines: Vec<u8>,
}

impl ChunkEncoder for TextEncoder {
    fn encode(&mut self, records: Records<'_>, out: &mut Vec<u8>) -> Result<Option<Metadata>> {
        let Some(compressor) = &mut self.compressor else {
            write_lines(records, &self.separator, out);
            return Ok(None);
        };
        self.lines.clear();
        write_lines(records, &self.separator, &mut self.lines);
        if !self.lines.is_empty() {
            compressor.compress(&self.lines, out)?;
        }
        Ok(None)
    }

    fn encode_lines(&mut self, lines: &mut Vec<u8>, out: &mut Vec<u8>) -> Result {
        match &mut self.compressor {
            Some(compressor) => compressor.compress(lines, out)?,
            None => std::mem::swap(lines, out),
        }
        Ok(())
    }
}

fn write_lines(records: Records<'_>, separator: &[u8], out: &mut Vec<u8>) {
    for record in records.iter() {
        match record {
            (Some(key), Some(value)) => {
                out.extend_from_slice(key);
                out.extend_from_slice(separator);
                out.extend_from_slice(value);
            }
            (Some(alone), None) | (None, Some(alone)) => out.extend_from_slice(alone),
            (None, None) => continue,
        }
        out.push(b'\n');
    }
}

struct TextWriter {
    codec: Option<OutputCodec>,
    is_empty: bool,
}

impl FileWriter for TextWriter {
    fn append(&mut self, encoded: &[u8], _: Option<&Metadata>, out: &mut dyn Write) -> Result {
        self.is_empty = false;
        Ok(out.write_all(encoded)?)
    }

    fn footer(&mut self) -> Result<Vec<u8>> {
        let mut footer = Vec::new();
        // A file of no bytes is not valid for most codecs, so a part without records gets an empty stream.
        if self.is_empty
            && let Some(codec) = self.codec
        {
            codec.compressor().compress(b"", &mut footer)?;
        }
        Ok(footer)
    }
}
