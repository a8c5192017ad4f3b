//! Jobs on a cluster, whoever submitted them: list, follow, kill, and read their logs.
//!
//! The ResourceManager says whether a job lives and how it ended. The detail comes from a `DetailSource`: the
//! application master while it runs, then the job's history file or the history server.

mod checks;
mod cluster;
mod history;
mod job;
mod logs;
pub(crate) mod messages;
mod news;
mod priority;
mod server;
mod settings;
mod source;

pub use checks::{Check, check_connections};
pub use cluster::Cluster;
pub use job::RemoteJob;
pub use logs::Log;
pub use priority::parse_priority;
