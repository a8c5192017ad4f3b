//! The first byte of each value. Values of different types sort in this order.
//!
//! A number is its sign and length, the bytes of its whole part, and then its [`Kind`], or [`FRACTION`], the fraction
//! and its kind. All that follows the tag of a negative number is inverted.

/// Ends a tuple, a list, a dictionary or a text.
pub const END: u8 = 0;
/// In a text, the bytes 0 and 1 are written as `1 1` and `1 2`, which keeps their order.
pub const ESCAPE: u8 = 1;
pub const NONE: u8 = 0x02;
pub const NEGATIVE_INFINITY: u8 = 0x10;
pub const NEGATIVE_BIG: u8 = 0x11;
/// Less the length of the whole part, which is at most 8.
pub const NEGATIVE: u8 = 0x1A;
/// Plus that length.
pub const POSITIVE: u8 = 0x1B;
pub const POSITIVE_BIG: u8 = 0x24;
pub const INFINITY: u8 = 0x25;
pub const NAN: u8 = 0x26;
pub const DATE: u8 = 0x30;
pub const LOCAL_TIME: u8 = 0x31;
pub const INSTANT: u8 = 0x32;
pub const TEXT: u8 = 0x40;
pub const BYTES: u8 = 0x41;
pub const TUPLE: u8 = 0x50;
pub const LIST: u8 = 0x51;
pub const DICT: u8 = 0x52;
pub const JSON: u8 = 0x60;
pub const PICKLE: u8 = 0x61;
/// Stands before and after a value that sorts from greatest to least. All after the first is inverted, up to and
/// including the second.
pub const FLIP: u8 = 0x70;

/// It is above every kind, so a number with a fraction follows its whole part.
pub const FRACTION: u8 = 8;

/// The type of a number. A spelling can hold the first four.
pub type Kind = u8;
pub const INT: Kind = 0;
pub const BOOL: Kind = 1;
pub const FLOAT: Kind = 2;
pub const NEGATIVE_ZERO: Kind = 3;
/// Its exact text follows.
pub const DECIMAL: Kind = 4;
