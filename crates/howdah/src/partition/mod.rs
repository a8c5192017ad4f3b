//! Hadoop's partitioners.
