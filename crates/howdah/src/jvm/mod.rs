//! Runs Java jobs.
