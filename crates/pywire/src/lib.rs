//! What howdah and its Python workers share: the encoding of values, and the messages that carry them.
//!
//! Encoded values sort as bytes the way that Python sorts them, so the engine needs to know nothing of them.
//!
//! Python takes `1`, `1.0` and `True` for one key. So a key holds each whole number as an integer, and its *spelling*
//! says which of them were floats or bools. The spelling travels at the end of the pair's value, where it splits no group.

pub mod message;
mod read;
mod tag;
mod write;

pub use read::{Reader, Token};
pub use write::Writer;

/// How the first 16 whole numbers of a key were written, in two bits each. It is 0 if all were integers.
pub type Spelling = u32;

/// Divides the value of a pair into the value itself and the spelling of its key.
#[inline(always)]
pub fn split_spelling(spelt: &[u8]) -> (&[u8], Spelling) {
    let (value, spelling) = spelt.split_last_chunk().expect("a pair's value ends with a spelling");
    (value, Spelling::from_le_bytes(*spelling))
}

/// Ends the value of a pair.
#[inline(always)]
pub fn push_spelling(value: &mut Vec<u8>, spelling: Spelling) {
    value.extend_from_slice(&spelling.to_le_bytes());
}
