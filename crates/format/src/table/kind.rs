//! The formats of tables, and how a file shows which it has.

use std::fmt;

use howdah_core::Result;
use serde::{Deserialize, Serialize};

use crate::registry::has_suffix;

/// A format of tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    /// Text with a header, and mostly commas between the fields.
    Csv,
    /// The same with tabs.
    Tsv,
    /// A JSON object on each line.
    JsonLines,
    /// Apache Parquet.
    Parquet,
    /// Apache Avro's container files.
    Avro,
    /// Apache ORC.
    Orc,
}

impl TableKind {
    const ALL: [Self; 6] = [Self::Csv, Self::Tsv, Self::JsonLines, Self::Parquet, Self::Avro, Self::Orc];
    pub(crate) const NAMES: &[&str] = &["csv", "tsv", "jsonl", "parquet", "avro", "orc"];

    /// The format that a job names so.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The suffixes of its files. The first is the one that is written.
    pub(super) fn suffixes(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &[".csv"],
            Self::Tsv => &[".tsv"],
            Self::JsonLines => &[".jsonl", ".ndjson", ".json"],
            Self::Parquet => &[".parquet"],
            Self::Avro => &[".avro"],
            Self::Orc => &[".orc"],
        }
    }

    /// The format that a name's suffix gives, before any codec's.
    pub fn of_suffix(path: &std::path::Path) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| has_suffix(path, kind.suffixes()))
    }

    /// The binary format whose magic bytes start `head`. Text may start with the same letters.
    pub fn of_magic(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'A', b'R', b'1' | b'E', ..] => Some(Self::Parquet),
            [b'O', b'b', b'j', 1, ..] => Some(Self::Avro),
            [b'O', b'R', b'C', ..] => Some(Self::Orc),
            _ => None,
        }
    }

    /// Whether its files are text, which a codec may compress as a whole.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::JsonLines)
    }

    pub(super) fn usual_separator(self) -> u8 {
        if self == Self::Tsv { b'\t' } else { b',' }
    }

    /// The error for a format whose Cargo feature is off.
    #[cfg_attr(all(feature = "avro", feature = "orc", feature = "parquet"), expect(dead_code))]
    pub(super) fn not_built<T>(self) -> Result<T> {
        Err(howdah_core::Error::usage(format!("this job was built without howdah's `{self}` feature"))
            .with_hint(format!("in Cargo.toml, give the howdah dependency features = [\"{self}\"]")))
    }
}

impl fmt::Display for TableKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
