//! Local and HDFS files behind one interface.
//!
//! [`Files`] turns a [`Path`] into the [`FileSystem`] that holds it.

mod crc;
mod files;
mod glob;
pub(crate) mod hdfs;
mod local;
mod path;
mod pattern;
mod status;
mod system;

pub use files::Files;
pub use path::Path;
pub use pattern::Pattern;
pub use status::{Capacity, FileStatus, Node, Summary};
pub use system::{CreateOptions, FileSystem, ReadFile, WriteFile};
