//! What an output format implements.
//!
//! Writing has two stages. Many workers encode and compress records at once, each with its own [`ChunkEncoder`]. Then
//! one [`FileWriter`] for each file takes the chunks in order, and finishes the file.

use std::any::Any;
use std::io::Write;

use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use howdah_table::Column;

use super::Records;

/// What a format's encoder tells its writer about a chunk, such as the statistics of a row group for the footer.
pub type Metadata = Box<dyn Any + Send + Sync>;

/// A way to write records to files. A format also implements [`Format`](crate::Format).
pub trait FileOutputFormat: Send + Sync {
    /// Whether keys and values are given as text. If not, they are the payloads of the output's Writables.
    fn takes_text(&self) -> bool;

    /// An encoder for one worker. `types` are the output's Writables, which a format that takes text ignores.
    fn encoder(&self, types: (Type, Type)) -> Box<dyn ChunkEncoder>;

    /// A writer for one file.
    fn writer(&self, types: (Type, Type)) -> Box<dyn FileWriter>;

    /// What follows the name of a part, such as `.gz`.
    fn file_suffix(&self) -> &str {
        ""
    }

    /// The separator, if a record is a line of its key, one separating byte and its value. Records are then written
    /// straight as such lines, which saves a copy, and mostly go to [`ChunkEncoder::encode_lines`].
    fn line_separator(&self) -> Option<u8> {
        None
    }

    /// Whether the writer does the encoding, and so takes much memory. Its chunks can then wait for it as they are, and
    /// be given to it in pieces of any size.
    fn encodes_in_writer(&self) -> bool {
        false
    }

    /// Whether there are any files. A format that discards its records has none.
    fn writes_files(&self) -> bool {
        true
    }
}

/// Encodes records on the worker that produced them. It is called once for a chunk, never for a record.
///
/// The chunks of any encoders of one format, in any order, must make a valid file.
pub trait ChunkEncoder: Send {
    /// Appends the encoded form of some records, of which there is at least one.
    fn encode(&mut self, _records: Records<'_>, _out: &mut Vec<u8>) -> Result<Option<Metadata>> {
        Err(Error::msg("this format takes only rows"))
    }

    /// The same for the rows of a table, which take the place of records in a format for tables.
    fn encode_rows(&mut self, _rows: &Column, _out: &mut Vec<u8>) -> Result {
        Err(Error::msg("this format takes no rows"))
    }

    /// For a format with a [line separator](FileOutputFormat::line_separator), moves finished lines to `out`, which
    /// is empty.
    fn encode_lines(&mut self, lines: &mut Vec<u8>, out: &mut Vec<u8>) -> Result {
        std::mem::swap(lines, out);
        Ok(())
    }
}

/// Writes one file: a header, the chunks, and a footer. It may keep state from one chunk to the next.
pub trait FileWriter: Send {
    /// What the file starts with.
    fn header(&mut self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Takes what one call of [`ChunkEncoder::encode`] gave. It may write it to `out` now, or hold it back.
    fn append(&mut self, encoded: &[u8], _metadata: Option<&Metadata>, out: &mut dyn Write) -> Result {
        Ok(out.write_all(encoded)?)
    }

    /// Says how many bytes it may hold back from now on.
    fn limit_memory(&mut self, _bytes: usize) {}

    /// What the file ends with, after anything that was held back. It is not asked for if the attempt fails.
    fn footer(&mut self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }
}
