//! Reads and writes records.
