//! Tables in memory: their types, their columns, and the forms that a value takes in CSV, JSON, Avro and Arrow.
//!
//! A [`Column`] holds the values of one [`DataType`] for some thousands of rows. Some rows of a whole table are one
//! column too, whose type is a struct. Readers fill columns and writers empty them, so nothing is allocated for a row.
//!
//! This crate must not know of files, ranges of files or jobs.

#[cfg(feature = "arrow")]
pub mod arrow;
#[cfg(feature = "avro")]
pub mod avro;
mod column;
mod convert;
pub mod csv;
mod decimal;
mod image;
pub mod json;
mod julian;
mod names;
mod number;
mod schema;
mod text;
mod time;
pub mod transform;

pub use column::Column;
pub use convert::{Fault, check_readable, convert};
pub use decimal::Decimal;
pub use julian::Julian;
pub use names::{find_name, list_names};
pub use number::DecimalMark;
pub use schema::{DataType, Digits, Field, MAX_DEPTH, parse_fields, print_fields};
pub use time::{Date, Timestamp};

use howdah_core::Error;

/// How much of a bad value an error shows.
const EXCERPT: usize = 60;

/// The start of `text` in quotes, for an error message.
pub fn excerpt(text: &[u8]) -> String {
    let more = if text.len() > EXCERPT { "…" } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(EXCERPT)]))
}

/// The error for a column that has no value, and must have one.
#[cold]
fn missing_value() -> Error {
    Error::bad_data("it has no value").with_hint("to accept that, make the struct's field an Option")
}

/// Names the column in which `error` arose.
#[cold]
pub fn in_column(error: Error, name: &str) -> Error {
    error.context(format!("column {name}"))
}
