//! Publishes a job's output, all or nothing.
