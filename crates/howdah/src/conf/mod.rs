//! Hadoop configuration and the generic options.
