//! What a total order in many containers adds to a step. Its map tasks must agree on the cuts between parts before any
//! of them has run, so a small job first maps a sample of the input.

use std::cmp::Ordering;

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
/// Records that tie with it must keep their input order. So one container divides its ties, those that read earlier
/// input put theirs before the cut, and those that read later input put theirs after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub sort_key: SortKey,
    /// The container that divides its ties, known by the rank of its first map task.
    pub container: u32,
    /// The fraction of that container's ties that comes before the cut.
    pub share: f64,
}

impl Cut {
    /// A cut before all records of `key`.
    pub fn before(key: Vec<u8>) -> Self {
        Self { sort_key: SortKey { key, value: Vec::new() }, container: 0, share: 0.0 }
    }

    /// Where it lies among the records of `container`.
    pub fn bound(&self, container: u32) -> Bound<'_> {
        let share = match container.cmp(&self.container) {
            Ordering::Less => 1.0,
            Ordering::Equal => self.share,
            Ordering::Greater => 0.0,
        };
        Bound { key: &self.sort_key.key, value: &self.sort_key.value, share }
    }
}
