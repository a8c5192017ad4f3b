//! Reading a range of an input file in batches, alone or in turns with other workers.

use howdah_core::Result;
use howdah_core::counters::Counters;
use howdah_format::split::FileRange;
use howdah_format::{InputFormat, OwnedBatch, Reader};
use parking_lot::Mutex;

use crate::task::{TaskContext, TaskKind};

/// Reads one range after another, and reports the bytes as the map phase's progress.
pub struct RangeReader {
    reader: Reader,
    bytes_reported: u64,
}

impl RangeReader {
    /// A reader with no range open.
    pub fn new(ctx: &TaskContext, format: &InputFormat) -> Self {
        Self { reader: ctx.reader(format), bytes_reported: 0 }
    }

    /// Starts on `range`.
    pub fn open(&mut self, range: &FileRange) -> Result {
        self.bytes_reported = 0;
        self.reader.open(range)
    }

    /// Fills `batch`, or returns false at the end of the range.
    pub fn read(&mut self, ctx: &TaskContext, batch: &mut OwnedBatch) -> Result<bool> {
        ctx.check()?;
        let is_filled = self.reader.next_owned(batch)?;
        let bytes_read = self.reader.bytes_read();
        ctx.advance(TaskKind::Map, bytes_read.saturating_sub(self.bytes_reported));
        self.bytes_reported = bytes_read;
        Ok(is_filled)
    }

    /// Moves the format's own counts into `counters`.
    pub fn report(&mut self, counters: &mut Counters) {
        self.reader.report(counters);
    }
}

/// A range that cannot be cut, such as a gzip file. Workers take turns to read it, and map what they read at once.
#[derive(Default)]
pub struct SharedRange(Mutex<SharedState>);

#[derive(Default)]
struct SharedState {
    /// Absent before the first turn and after the last.
    reader: Option<RangeReader>,
    turns_taken: u32,
}

/// What one worker has read of a [`SharedRange`] at one go.
pub struct Turn {
    /// Its place among the range's turns, from 1.
    pub number: u32,
    /// Its records, in order.
    pub batches: Vec<OwnedBatch>,
    /// The format's own counts.
    pub counters: Counters,
}

impl SharedRange {
    /// Reads the next batches of `range` until they fill `bytes`, reusing `spare` ones. Returns `None` once the last
    /// turn has been taken.
    pub fn take_turn(
        &self,
        ctx: &TaskContext,
        format: &InputFormat,
        range: &FileRange,
        bytes: usize,
        spare: &mut Vec<OwnedBatch>,
    ) -> Result<Option<Turn>> {
        let mut state = self.0.lock();
        let mut reader = match state.reader.take() {
            Some(reader) => reader,
            None if state.turns_taken > 0 => return Ok(None),
            None => RangeReader::new(ctx, format),
        };
        state.turns_taken += 1;
        if state.turns_taken == 1 {
            reader.open(range)?;
        }

        let mut batches = Vec::new();
        let mut filled = 0;
        let mut has_more = true;
        while has_more && filled < bytes {
            let mut batch = spare.pop().unwrap_or_default();
            has_more = reader.read(ctx, &mut batch)?;
            if has_more {
                filled += batch.batch().size();
                batches.push(batch);
            }
        }
        let mut counters = Counters::new();
        reader.report(&mut counters);
        if has_more {
            state.reader = Some(reader);
        }
        Ok(Some(Turn { number: state.turns_taken, batches, counters }))
    }
}
