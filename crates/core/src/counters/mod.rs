//! Job counters, under Hadoop's names and printed in its layout.

mod builtin;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};
pub use builtin::*;

/// The most counters that one set holds. It bounds memory when a task makes a counter for each record.
pub const MAX_COUNTERS: usize = 100_000;

type Groups = BTreeMap<String, BTreeMap<String, i64>>;

/// Named sums. Built-in ones are stored as Hadoop stores them, by class and constant, and shown by label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Groups", into = "Groups")]
pub struct Counters {
    groups: Groups,
    len: usize,
    overflowed: bool,
}

/// One counter of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The group's name; a class name for a built-in group.
    pub group: &'a str,
    /// The counter's name; a constant such as `MAP_INPUT_RECORDS` for a built-in one.
    pub name: &'a str,
    /// The sum.
    pub value: i64,
}

impl Entry<'_> {
    /// The group as Hadoop prints it.
    pub fn group_label(&self) -> &str {
        builtin::group_label(self.group)
    }

    /// Whether it is one of Hadoop's own, and not the job's.
    pub fn is_builtin(&self) -> bool {
        is_framework_group(self.group) || [INPUT_GROUP, OUTPUT_GROUP, "Shuffle Errors"].contains(&self.group)
    }

    /// The name as Hadoop prints it.
    pub fn label(&self) -> String {
        builtin::describe(self.group, self.name).map_or_else(|| self.name.to_owned(), |known| known.label)
    }
}

impl Counters {
    /// No counters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `amount` to a counter, which starts at zero. Allocates only when the counter is new.
    pub fn add(&mut self, group: &str, name: &str, amount: i64) {
        if let Some(value) = self.groups.get_mut(group).and_then(|names| names.get_mut(name)) {
            *value = value.wrapping_add(amount);
        } else if self.len < MAX_COUNTERS {
            self.groups.entry(group.to_owned()).or_default().insert(name.to_owned(), amount);
            self.len += 1;
        } else {
            self.overflowed = true;
        }
    }

    /// Adds `amount` to one of Hadoop's own counters.
    pub fn count(&mut self, counter: Builtin, amount: u64) {
        self.add(counter.group, counter.name, amount as i64);
    }

    /// Adds every counter of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.overflowed |= other.overflowed;
        for entry in other.stored() {
            self.add(entry.group, entry.name, entry.value);
        }
    }

    /// A counter's value, found by its names or by the labels that are printed for it.
    pub fn get(&self, group: &str, name: &str) -> Option<i64> {
        let labelled = |entry: &Entry| {
            (entry.group == group || entry.group_label().trim_end() == group.trim_end())
                && (entry.name == name || entry.label().trim_end() == name.trim_end())
        };
        let exact = self.groups.get(group).and_then(|names| names.get(name)).copied();
        exact.or_else(|| self.stored().find(labelled).map(|entry| entry.value))
    }

    /// The value of one of Hadoop's own counters; zero if nothing counted it.
    pub fn value(&self, counter: Builtin) -> u64 {
        self.groups.get(counter.group).and_then(|names| names.get(counter.name)).map_or(0, |&value| value as u64)
    }

    /// How many counters there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Fails if counts were lost to [`MAX_COUNTERS`].
    pub fn check(&self) -> Result {
        if !self.overflowed {
            return Ok(());
        }
        Err(Error::user_code(format!("Too many counters: the limit is {MAX_COUNTERS}"))
            .with_hint("write counts by key to the job's output instead"))
    }

    /// The counters, in the order that Hadoop prints them.
    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        let mut entries: Vec<_> = self.stored().collect();
        entries.sort_by_cached_key(|entry| {
            let position = builtin::describe(entry.group, entry.name).map(|known| known.position);
            (!is_framework_group(entry.group), entry.group, position.is_none(), position)
        });
        entries.into_iter()
    }

    fn stored(&self) -> impl Iterator<Item = Entry<'_>> {
        self.groups.iter().flat_map(|(group, names)| names.iter().map(|(name, &value)| Entry { group, name, value }))
    }
}

impl From<Groups> for Counters {
    fn from(groups: Groups) -> Self {
        Self { len: groups.values().map(BTreeMap::len).sum(), groups, overflowed: false }
    }
}

impl From<Counters> for Groups {
    fn from(counters: Counters) -> Self {
        counters.groups
    }
}

/// The block that ends a job's log, without a final newline.
impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Counters: {}", self.len)?;
        let mut current = None;
        for entry in self.iter() {
            if current.replace(entry.group) != Some(entry.group) {
                write!(f, "\n\t{}", entry.group_label())?;
            }
            write!(f, "\n\t\t{}={}", entry.label(), entry.value)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Counters {
        let mut counters = Counters::new();
        counters.count(BYTES_READ, 12);
        counters.add("my group", "z lines", 3);
        counters.add("my group", "a zero", 0);
        counters.count(COMBINE_INPUT_RECORDS, 0);
        counters.count(MAP_INPUT_RECORDS, 3);
        counters.add("A group", "x", 6);
        counters.add(FILE_SYSTEM_GROUP, "HDFS_BYTES_READ", 1);
        counters.add(FILE_SYSTEM_GROUP, "FILE_LARGE_READ_OPS", 0);
        counters.add(FILE_SYSTEM_GROUP, "FILE_READ_OPS", 2);
        counters
    }

    #[test]
    fn prints_in_hadoops_order() {
        let expected = "Counters: 9\n\
            \tFile System Counters\n\t\tFILE: Number of read operations=2\n\
            \t\tFILE: Number of large read operations=0\n\t\tHDFS: Number of bytes read=1\n\
            \tMap-Reduce Framework\n\t\tMap input records=3\n\t\tCombine input records=0\n\
            \tA group\n\t\tx=6\n\
            \tmy group\n\t\ta zero=0\n\t\tz lines=3\n\
            \tFile Input Format Counters \n\t\tBytes Read=12";
        assert_eq!(sample().to_string(), expected);
    }

    #[test]
    fn finds_by_name_or_label_after_a_merge_and_a_round_trip() {
        let mut counters: Counters = serde_json::from_str(&serde_json::to_string(&sample()).unwrap()).unwrap();
        counters.merge(&sample());
        assert_eq!(counters.len(), 9);
        assert_eq!(counters.get(TASK_GROUP, "MAP_INPUT_RECORDS"), Some(6));
        assert_eq!(counters.get("File Input Format Counters", "Bytes Read"), Some(24));
        assert_eq!(counters.get("my group", "nothing"), None);
    }

    #[test]
    fn reports_counts_lost_to_the_limit() {
        let mut counters = Counters::new();
        for n in 0..MAX_COUNTERS {
            counters.add("g", &n.to_string(), 1);
        }
        assert!(counters.check().is_ok());
        counters.add("g", "one more", 1);
        assert!(counters.check().unwrap_err().message().contains("Too many counters"));
    }
}
