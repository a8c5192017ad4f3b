//! The way from a worker's encoder to its task's part.

use howdah_core::Result;
use howdah_format::{Chunk, Encoder};

use super::Attempt;
use crate::task::TaskContext;

/// Where a worker writes records for a part.
pub struct PartSink<'a> {
    /// Takes the records.
    pub encoder: &'a mut Encoder,
    /// Empties the encoder. The worker calls it whenever that has filled, and at the end.
    pub flush: &'a mut dyn FnMut(&mut Encoder) -> Result,
}

/// One thread's buffers for output, which it reuses from part to part. After a failure it needs new ones.
pub struct PartBuffer {
    pub(super) encoder: Encoder,
    pub(super) chunk: Chunk,
}

impl PartBuffer {
    /// Empty buffers for the job's output format.
    pub fn new(ctx: &TaskContext) -> Self {
        Self { encoder: ctx.encoder(), chunk: Chunk::default() }
    }

    /// Makes the whole part of `attempt` from what `write` puts into the sink.
    pub fn write_part(&mut self, attempt: &Attempt, write: impl FnOnce(PartSink<'_>) -> Result) -> Result {
        let mut part = attempt.create_part()?;
        let mut flush = |encoder: &mut Encoder| {
            attempt.ctx().check()?;
            encoder.seal(&mut self.chunk)?;
            part.append(&self.chunk)
        };
        write(PartSink { encoder: &mut self.encoder, flush: &mut flush })?;
        part.close()?;
        Ok(())
    }
}
