//! What every other crate of howdah shares: errors, Hadoop's configuration, counters, Writables and key orders.
//!
//! It must not know where files are stored, how they are formatted, or how a job runs.

pub mod conf;
pub mod counters;
pub mod error;
pub mod key;
pub mod logging;
pub mod options;
pub mod os;
mod panic;
pub mod partition;
pub mod scan;
pub mod wire;

pub use error::{Context, Error, ErrorKind, Result};
pub use panic::catch_panic;
