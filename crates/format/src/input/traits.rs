//! What an input format implements.

use std::any::Any;
use std::ops::Range;

use howdah_core::Result;
use howdah_core::counters::Counters;
use howdah_core::wire::Type;
use howdah_store::Path;

use super::InputFile;
use crate::OwnedBatch;
use crate::split::{self, FileRange, Splitting};

/// A way to read records from files. A format also implements [`Format`](crate::Format).
///
/// Workers read ranges that are smaller than the planned splits wherever [`divisible`](Self::divisible) allows it.
/// However a file is cut into ranges, each record must come from exactly one of them. A format with row groups does
/// that by reading the groups that start in the range.
pub trait FileInputFormat: Any + Send + Sync {
    /// Starts to read the records that belong to `range` of `file`.
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>>;

    /// How files are cut into splits.
    fn splitting(&self) -> Splitting {
        Splitting::Blocks
    }

    /// For [`Splitting::ByFormat`], the splits of `file` in order, each of about `split_size` bytes.
    fn splits(&self, file: &InputFile, _split_size: u64) -> Result<Vec<Range<u64>>> {
        let whole_file = 0..file.len();
        Ok(vec![whole_file])
    }

    /// Whether the file at `path` may keep its records in large groups, each of which is read whole or not at all.
    fn has_row_groups(&self, _path: &Path) -> bool {
        matches!(self.splitting(), Splitting::Whole | Splitting::ByFormat)
    }

    /// Whether workers gain by each reading a part of `range`.
    fn divisible(&self, range: &FileRange) -> bool {
        split::is_splittable(&range.path)
    }

    /// Whether a Streaming program gets only the values by default.
    fn omits_keys(&self) -> bool {
        false
    }
}

/// Reads the records of one range of one file. It is called once for a batch, never for a record.
pub trait RecordReader: Send {
    /// Replaces the content of `batch` with the next records, at least one. Returns false at the end of the range.
    ///
    /// `counters` takes whatever the format counts besides bytes and records.
    fn fill(&mut self, batch: &mut OwnedBatch, counters: &mut Counters) -> Result<bool>;

    /// The types of the keys and the values.
    fn types(&self) -> (Type, Type);

    /// How far reading has come in the file, for the message of an error.
    fn offset(&self) -> u64;
}
