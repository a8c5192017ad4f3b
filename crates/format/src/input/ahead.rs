//! Fetching the start of ranges before any worker has come to them, so that none waits for an object store.

use std::collections::HashMap;
use std::mem;

use howdah_store::{Files, Path};
use parking_lot::Mutex;

use super::file::EarlyStreams;
use crate::split::FileRange;

/// How many ranges are fetched ahead of a worker. It matters for small files; for large ones, memory ends sooner.
const LOOK_AHEAD: usize = 48;

/// The ranges in object stores that a map phase will read. The [`Reader`](super::Reader)s of all its workers share it.
#[derive(Default)]
pub struct ReadAhead(Mutex<Plan>);

#[derive(Default)]
struct Plan {
    /// In the order in which workers claim them.
    ranges: Vec<Planned>,
    /// The place in `ranges` of each, by its file and its start.
    places: HashMap<(Path, u64), usize>,
    /// The place of the first range of the first piece that no worker has begun.
    unclaimed: usize,
}

struct Planned {
    range: FileRange,
    /// The place after the last range of its piece.
    piece_end: usize,
    stage: Stage,
}

enum Stage {
    Waiting,
    Fetching(EarlyStreams),
    Taken,
}

impl ReadAhead {
    /// Adds the ranges that one worker will read in a row. Pieces must be added in the order in which they are claimed.
    pub fn add_piece<'a>(&self, ranges: impl Iterator<Item = &'a FileRange>) {
        let mut plan = self.0.lock();
        let first = plan.ranges.len();
        // Only a file that has a version can be opened without a request.
        for range in ranges.filter(|range| range.version.is_some()) {
            let place = plan.ranges.len();
            // A file that is given twice is fetched ahead once.
            if *plan.places.entry((range.path.clone(), range.start)).or_insert(place) == place {
                plan.ranges.push(Planned { range: range.clone(), piece_end: 0, stage: Stage::Waiting });
            }
        }
        let piece_end = plan.ranges.len();
        for planned in &mut plan.ranges[first..] {
            planned.piece_end = piece_end;
        }
    }

    /// Stops all fetching, and forgets the pieces.
    pub fn clear(&self) {
        *self.0.lock() = Plan::default();
    }

    /// What has been fetched of `range`, which a worker is about to read. This also starts on the ranges after it.
    pub(super) fn take(&self, files: &Files, range: &FileRange) -> Option<EarlyStreams> {
        range.version.as_ref()?;
        let plan = &mut *self.0.lock();
        let place = *plan.places.get(&(range.path.clone(), range.start))?;
        let piece_end = plan.ranges[place].piece_end;
        plan.unclaimed = plan.unclaimed.max(piece_end);

        let coming = (place..piece_end).chain(plan.unclaimed..plan.ranges.len());
        for planned in coming.take(LOOK_AHEAD) {
            let planned = &mut plan.ranges[planned];
            if matches!(planned.stage, Stage::Waiting) {
                let Some(streams) = EarlyStreams::start(files, &planned.range) else { break };
                planned.stage = Stage::Fetching(streams);
            }
        }
        match mem::replace(&mut plan.ranges[place].stage, Stage::Taken) {
            Stage::Fetching(streams) => Some(streams),
            Stage::Waiting | Stage::Taken => None,
        }
    }
}
