//! Finding a key that has so many of a step's records that its reducer keeps the others waiting.

use howdah_core::counters::{self, Counters};
use serde::{Deserialize, Serialize};

use super::TaskContext;

/// How a large key starts in the status of an attempt on a cluster. JSON follows.
const TAG: &str = "howdah.largest-key=";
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

    /// An attempt's `status` with this key before it, which is how the key gets from a cluster to the client. A counter
    /// could take the job past Hadoop's limit on counters.
    pub fn tagged_status(&self, status: &str) -> String {
        format!("{TAG}{}{status}", serde_json::to_string(self).expect("a key is plain data"))
    }

    /// Finds the key in a [tagged status](Self::tagged_status), and removes it from there.
    pub fn take_tag(status: &mut String) -> Option<Self> {
        let tagged = status.strip_prefix(TAG)?;
        let mut values = serde_json::Deserializer::from_str(tagged).into_iter();
        let key = values.next()?.ok()?;
        *status = tagged[values.byte_offset()..].to_owned();
        Some(key)
    }

    /// Whether a step that has ended with `counters` is large enough to have a skewed key.
    pub fn may_be_skewed(counters: &Counters) -> bool {
        counters.value(counters::REDUCE_INPUT_RECORDS) >= FEWEST_RECORDS
            && counters.value(counters::REDUCE_INPUT_GROUPS) > 1
    }

    /// Whether it is skewed in a step that has ended with `counters`. A step with a few keys of about the same size
    /// has no skewed one, so the key must also be twice as large as the others are on average.
    pub fn is_skewed(&self, counters: &Counters) -> bool {
        if !Self::may_be_skewed(counters) {
            return false;
        }
        let all_records = counters.value(counters::REDUCE_INPUT_RECORDS);
        let other_keys = counters.value(counters::REDUCE_INPUT_GROUPS) - 1;
        let mean_of_others = all_records.saturating_sub(self.records) / other_keys;
        self.records >= all_records / ONE_IN && self.records >= 2 * mean_of_others
    }
}

/// Finds the large keys among records that come in order of key.
#[derive(Default)]
pub struct KeyCounter {
    /// The records of the current key so far.
    records: u64,
    large: Vec<LargeKey>,
}

impl KeyCounter {
    /// Counts a record that comes so many `times`, and that may be the first of its key.
    #[inline(always)]
    pub fn count(&mut self, key: &[u8], is_first: bool, times: u32) {
        let before = if is_first { 0 } else { self.records };
        self.records = before + u64::from(times);
        if self.records < LargeKey::WORTH_NOTING {
            return;
        }
        match self.large.last_mut() {
            Some(current) if before >= LargeKey::WORTH_NOTING => current.records = self.records,
            _ => self.large.push(LargeKey::new(key, self.records)),
        }
    }

    /// Tells the job of the keys that were found.
    pub fn finish(self, ctx: &TaskContext) {
        for key in self.large {
            ctx.note_large_key(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crosses_in_a_status_to_which_hadoop_adds_its_own_words() {
        let key = LargeKey::new(b"a\"} b", 7);
        let mut status = key.tagged_status("at work") + " > reduce";
        assert_eq!(LargeKey::take_tag(&mut status), Some(key));
        assert_eq!(status, "at work > reduce");
    }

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
