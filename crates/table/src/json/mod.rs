//! Values as JSON.
//!
//! The parser is our own because it must put values straight into columns, keep every digit of a decimal, and pass
//! over the fields that no one wants at the speed of a search.

mod cursor;
mod parse;
mod print;
#[cfg(test)]
mod tests;

pub use parse::{Parser, each_key};
pub(crate) use print::print_as_text;
pub use print::{print, print_string};
