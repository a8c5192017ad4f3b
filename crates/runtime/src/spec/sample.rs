//! What a total order in many containers adds to a step. Its map tasks must agree on the cuts between parts before any
//! of them has run, so a small job first maps a sample of the input.

use std::ops::Range;

use howdah_engine::Bound;
use serde::{Deserialize, Serialize};

/// What the job that takes the sample is to do. It has no reducers: its tasks write some of their keys to files.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sampling {
    /// How many reducers the real job has, which its mappers can see.
    pub reducers: u32,
    /// How many keys each task is to give, by its rank.
    pub keys_per_task: Vec<u32>,
}

/// What decides a record's place in the order, in the engine's encoding.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SortKey {
    pub key: Vec<u8>,
    /// It is empty unless values are sorted too.
    pub value: Vec<u8>,
}

/// Where a part starts.
///
/// Records that tie with it go to the earlier part if they come before `at` in the input, so they keep their order. A
/// place in the input is a map task's rank, plus a fraction for how far into its split the place is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub sort_key: SortKey,
    pub at: f64,
    /// The places between which the sample has found those records.
    pub ties: Range<f64>,
}

impl Cut {
    /// A cut before all records of `key`.
    pub fn before(key: Vec<u8>) -> Self {
        Self { sort_key: SortKey { key, value: Vec::new() }, at: 0.0, ties: 0.0..0.0 }
    }

    /// Where it lies among the records of the map tasks of `ranks`.
    pub fn bound(&self, ranks: Range<u32>) -> Bound<'_> {
        let (start, end) = (f64::from(ranks.start), f64::from(ranks.end));
        // Sorted records no longer tell where they came from, so the ties are taken to be evenly spread.
        let (first_tie, last_tie) = (self.ties.start.max(start), self.ties.end.min(end));
        let share = if self.at >= end {
            1.0
        } else if self.at <= first_tie {
            0.0
        } else {
            (self.at - first_tie) / (last_tie - first_tie)
        };
        Bound { key: &self.sort_key.key, value: &self.sort_key.value, share }
    }
}
