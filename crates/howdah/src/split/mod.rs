//! Plans a job's input.
