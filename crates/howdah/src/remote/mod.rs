//! Follows, lists and kills jobs on a cluster.
