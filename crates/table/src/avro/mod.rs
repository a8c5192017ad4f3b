//! Avro's schemas, and its binary encoding of values.
//!
//! `arrow-avro` and `apache-avro` believe the counts that a file states, so a few damaged bytes can take all memory.

mod decode;
mod encode;
mod schema;

pub use decode::{Decoder, take_bytes, take_long};
pub use encode::{encode_rows, push_bytes, push_long, schema_text};
pub use schema::Schema;
