//! Submits jobs to YARN.
