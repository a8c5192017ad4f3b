//! Jobs on a cluster, whoever submitted them: list, follow, kill, and read their logs.

mod cluster;
pub(crate) mod messages;

pub use cluster::Cluster;
