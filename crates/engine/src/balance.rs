//! Where a sorted sequence is cut, so that its parts are of about equal size.

use std::ops::Range;

/// A cut that may divide a key still moves to one of the key's ends, if that is within this fraction of a part.
const SLACK: u64 = 10;

/// Chooses one cut after another. Each part is given an equal share of what the parts before it have left, so a key
/// that overfills one part leaves none empty.
pub struct Balance {
    total: u64,
    /// The place of the last cut.
    done: u64,
    parts_left: u32,
    may_divide_keys: bool,
}

impl Balance {
    /// For a sequence of `total` bytes, which is to become so many `parts`.
    pub fn new(total: u64, parts: u32, may_divide_keys: bool) -> Self {
        Self { total, done: 0, parts_left: parts, may_divide_keys }
    }

    /// The best place for the next cut. There is none once the last part has begun, or nothing is left to cut.
    pub fn target(&self) -> Option<u64> {
        (self.parts_left > 1 && self.done < self.total).then(|| self.done + self.share())
    }

    fn share(&self) -> u64 {
        (self.total - self.done) / u64::from(self.parts_left)
    }

    /// Makes the next cut, given the bytes of the `key` that the target lies in. Returns one of their ends, or the
    /// target itself.
    pub fn cut(&mut self, key: Range<u64>) -> u64 {
        let target = self.done + self.share();
        let start_is_nearer = key.start > self.done && target - key.start <= key.end - target;
        let nearer_end = if start_is_nearer { key.start } else { key.end };
        let divides_key = self.may_divide_keys && nearer_end.abs_diff(target) > self.share() / SLACK;
        self.done = if divides_key { target } else { nearer_end };
        self.parts_left -= 1;
        self.done
    }
}
