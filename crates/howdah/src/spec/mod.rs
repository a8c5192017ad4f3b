//! The validated, immutable job.
