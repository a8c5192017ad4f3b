//! CSV: where its fields and rows end, how a file lays out its table, and its values.
//!
//! A field that starts with a quote goes on to the next quote that is not doubled. A quote anywhere else is a
//! character like any other, as in `12" pipe`. A row ends at LF, CRLF or CR.

mod decode;
mod layout;
mod print;
mod scan;
#[cfg(test)]
mod tests;

pub use decode::{Decoded, Decoder, RaggedRow};
pub use layout::{Layout, Settings};
pub use print::{print_header, print_row};
pub use scan::{Dialect, Marks};
