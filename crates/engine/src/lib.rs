//! The sort, spill and merge engine of howdah.

pub mod bytes;
