//! Plans a job's input: which files it reads, and which bytes go to which map task.
//!
//! The plans are those of Hadoop's `FileInputFormat`, `NLineInputFormat` and `CombineFileInputFormat`.

mod blocks;
mod combine;
mod input_list;
pub mod job_split;
mod lines;
mod listing;
mod planner;
mod settings;

use std::sync::Arc;

use howdah_core::Result;
use howdah_store::{FileStatus, Files, Path, ReadFile};
use serde::{Deserialize, Serialize};

pub use self::input_list::{INPUT, format_inputs, parse_inputs};
pub(crate) use self::planner::Planner;
pub(crate) use self::settings::SplitSettings;
use crate::codec::Codec;

/// Which of Hadoop's two Java APIs a job behaves like. They differ in split sizes and part names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// `org.apache.hadoop.mapred`, as Streaming uses.
    Old,
    /// `org.apache.hadoop.mapreduce`, as Rust jobs use.
    New,
}

impl Api {
    fn logger(self) -> &'static str {
        match self {
            Self::Old => "mapred.FileInputFormat",
            Self::New => "input.FileInputFormat",
        }
    }
}

/// How an input format cuts files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// By size, unless a file's codec forbids it.
    Blocks,
    /// After so many lines.
    Lines(u64),
    /// Several files to a split.
    Combine,
    /// One split for each file.
    Whole,
    /// Where the format [says](crate::FileInputFormat::splits), such as between the row groups that a footer lists.
    ByFormat,
}

/// Some bytes of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRange {
    /// The qualified path.
    pub path: Path,
    /// The first byte.
    pub start: u64,
    /// How many bytes.
    pub length: u64,
    /// The length of the whole file when the job was planned.
    pub file_length: u64,
    /// The [version](FileStatus::version) of an object when the job was planned. No other is read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

impl FileRange {
    /// `length` bytes of `file`, from `start`.
    pub fn of(file: &FileStatus, start: u64, length: u64) -> Self {
        Self { path: file.path.clone(), start, length, file_length: file.len, version: file.version.clone() }
    }

    /// Opens the file. An object is opened as it was planned, and without a request.
    pub(crate) fn open(&self, files: &Files) -> Result<Arc<dyn ReadFile>> {
        let fs = files.of(&self.path)?;
        if self.version.is_none() {
            return fs.open(&self.path);
        }
        fs.open_known(&FileStatus::of_object(self.path.clone(), self.file_length, self.version.clone()))
    }

    /// The offset after the last byte.
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.length)
    }
}

impl std::fmt::Display for FileRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}+{}", self.path, self.start, self.length)
    }
}

/// The input of one map task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// One range; several for the combine formats.
    pub ranges: Vec<FileRange>,
    /// The hosts that hold the data.
    pub hosts: Vec<String>,
    /// Which of a join's inputs this belongs to; otherwise 0.
    pub input: u32,
    /// The place in input order (file, then offset), counted from 0 within one plan.
    pub rank: u32,
}

impl Split {
    /// The bytes in all ranges.
    pub fn length(&self) -> u64 {
        self.ranges.iter().map(|range| range.length).sum()
    }
}

/// A job's input, cut into splits.
#[derive(Clone, Debug, Default)]
pub struct SplitPlan {
    /// The splits in the order of submission: the longest first, and equal ones in input order.
    pub splits: Vec<Split>,
    /// The input files, in input order.
    pub files: Vec<FileStatus>,
    /// Why each split has its size, in the order of `splits`.
    pub reasons: Vec<Arc<str>>,
    /// For a job that reads all columns of tables whose columns differ: those of all the files together.
    pub all_columns: Option<Vec<howdah_table::Field>>,
}

/// Whether the file is not compressed, or has a codec that can start in the middle.
pub(crate) fn is_splittable(path: &Path) -> bool {
    Codec::of(path.as_std()).is_none_or(|codec| codec.splittable())
}
