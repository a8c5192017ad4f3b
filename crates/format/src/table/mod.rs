//! Tables: CSV, JSON lines, Parquet, Avro and ORC.
//!
//! `howdah_table` knows their values. This module knows their files: which rows belong to a range, which columns a
//! directory's name gives, and how rows become a file.

mod directories;
mod kind;
pub(crate) mod read;
pub(crate) mod write;

pub(crate) use directories::is_partition;
pub use howdah_table::{Field, print_fields};
pub use kind::TableKind;
pub use read::{BadRow, COLUMNS, TableBatch};
pub use write::{PARTITION_BY, SCHEMA};
