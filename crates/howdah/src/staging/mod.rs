//! Renders the files that a cluster job is submitted with.
