//! Finding a key that has so many of a step's records that its reducer keeps the others waiting.

use howdah_core::counters::{self, Counters};
use serde::{Deserialize, Serialize};

/// A step whose reducers read fewer records is quick however they are spread.
const FEWEST_RECORDS: u64 = 100_000;
/// A skewed key has at least one in so many of the records.
const ONE_IN: u64 = 5;
/// How many bytes of a key are kept.
const KEY_LIMIT: usize = 100;

/// A key of which a reducer has read many records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LargeKey {
    /// Its start, as text.
    pub key: String,
    /// How many records it has.
    pub records: u64,
}

impl LargeKey {
    /// A key with fewer records cannot be skewed, so a reducer need not tell of it.
    pub const WORTH_NOTING: u64 = FEWEST_RECORDS / ONE_IN;

    /// A key that is printed as `text`.
    pub fn new(text: &[u8], records: u64) -> Self {
        let more = if text.len() > KEY_LIMIT { "…" } else { "" };
        Self { key: format!("{}{more}", String::from_utf8_lossy(&text[..text.len().min(KEY_LIMIT)])), records }
    }

    /// Puts this key in `largest`, unless a larger one is there. Of two equals the first in order stays, so that the
    /// answer does not depend on which thread was quicker.
    pub fn keep_if_larger(self, largest: &mut Option<Self>) {
        let is_larger = |other: &Self| (self.records, &other.key) > (other.records, &self.key);
        if largest.as_ref().is_none_or(is_larger) {
            *largest = Some(self);
        }
    }

    /// Whether it is skewed in a step that has ended with `counters`. A step with a few keys of about the same size
    /// has no skewed one, so the key must also be twice as large as the others are on average.
    pub fn is_skewed(&self, counters: &Counters) -> bool {
        let all_records = counters.value(counters::REDUCE_INPUT_RECORDS);
        let other_keys = counters.value(counters::REDUCE_INPUT_GROUPS).saturating_sub(1);
        if all_records < FEWEST_RECORDS || other_keys == 0 {
            return false;
        }
        let mean_of_others = all_records.saturating_sub(self.records) / other_keys;
        self.records >= all_records / ONE_IN && self.records >= 2 * mean_of_others
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skewed_key_stands_out_among_many_records() {
        let is_skewed = |records, all_records, keys| {
            let mut counters = Counters::new();
            counters.count(counters::REDUCE_INPUT_RECORDS, all_records);
            counters.count(counters::REDUCE_INPUT_GROUPS, keys);
            LargeKey::new(b"k", records).is_skewed(&counters)
        };
        assert!(is_skewed(20_000, 100_000, 500) && is_skewed(90_000, 100_000, 2));
        assert!(!is_skewed(90_000, 99_999, 500), "a small step");
        assert!(!is_skewed(190_000, 1_000_000, 500), "a small share");
        assert!(!is_skewed(110_000, 300_000, 3), "keys of about one size");
        assert!(!is_skewed(300_000, 300_000, 1), "the only key");
    }
}
