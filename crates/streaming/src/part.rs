//! Encodes records for an attempt's part.

use howdah_core::Result;
use howdah_core::wire::Type;
use howdah_format::{Chunk, Encoder, PartWriter};
use howdah_runtime::task::TaskContext;

use super::phase::StreamingAttempt;
use super::pipe::{Sink, Types};

/// Records are passed on in pieces of this size, which stay in the cache.
pub const PIECE: usize = 256 << 10;

/// Encodes records for the job's output format, and gives each full chunk to `flush`.
pub struct Chunker {
    pub types: Types,
    pub records: u64,
    encoder: Encoder,
    chunk: Chunk,
}

impl Chunker {
    pub fn new(ctx: &TaskContext, types: Types) -> Self {
        Self { types, records: 0, encoder: ctx.encoder(), chunk: Chunk::default() }
    }

    #[inline(always)]
    pub fn write(&mut self, key: &[u8], value: &[u8], flush: impl FnOnce(&mut Chunk) -> Result) -> Result {
        match self.types {
            (Type::Text, Type::Text) => self.encoder.write(Some(key), Some(value)),
            types => self.encoder.write_typed(types, key, value)?,
        }
        self.records += 1;
        if self.encoder.is_full(PIECE) { self.flush(flush) } else { Ok(()) }
    }

    /// Passes on the records in hand, if there are any.
    pub fn flush(&mut self, flush: impl FnOnce(&mut Chunk) -> Result) -> Result {
        if self.encoder.is_empty() {
            return Ok(());
        }
        self.encoder.seal(&mut self.chunk)?;
        flush(&mut self.chunk)
    }
}

/// The part of a task, written by one thread.
pub struct Part {
    pub chunker: Chunker,
    writer: PartWriter,
}

impl Part {
    pub fn create(task: &StreamingAttempt<'_>, types: Types) -> Result<Self> {
        Ok(Self { chunker: Chunker::new(task.ctx(), types), writer: task.attempt().create_part()? })
    }

    /// Completes the part, and returns how many records it has.
    pub fn close(mut self) -> Result<u64> {
        self.chunker.flush(|chunk| self.writer.append(chunk))?;
        self.writer.close()?;
        Ok(self.chunker.records)
    }
}

impl Sink for Part {
    #[inline(always)]
    fn record(&mut self, key: &[u8], value: &[u8]) -> Result {
        self.chunker.write(key, value, |chunk| self.writer.append(chunk))
    }
}
