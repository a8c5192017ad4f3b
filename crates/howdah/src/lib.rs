//! Write MapReduce jobs in Rust, and run them on one machine or on Hadoop.

pub mod codec;
pub mod commit;
pub mod conf;
pub mod counters;
pub mod error;
pub mod format;
pub mod fs;
pub mod history;
pub mod job;
pub mod jvm;
pub mod key;
pub mod launch;
pub mod local;
pub mod os;
pub mod partition;
pub mod pipes;
pub mod remote;
pub mod rpc;
pub mod scan;
pub mod spec;
pub mod split;
pub mod staging;
pub mod streaming;
pub mod task;
pub mod wire;
pub mod yarn;

pub use error::{Context, Error, ErrorKind, Result};
