//! Columns from and to Arrow's arrays, in which the libraries for Parquet and ORC give and take them.

mod read;
mod write;

pub use arrow_array::RecordBatch;
pub use read::{column_of, fields_of};
pub use write::{batch_of, schema_of};
