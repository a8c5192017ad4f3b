//! Hadoop's partitioners.

mod hash;
mod partitioner;

pub use hash::{hash_bytes, hash_string, of_hash};
pub use partitioner::Partitioner;
