//! Job counters.
