//! Hadoop's partitioners.

mod hash;

pub use hash::{hash_bytes, of_hash};
