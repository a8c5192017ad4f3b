//! Hadoop's Writable encodings.
