//! HDFS as a [`FileSystem`].

use std::sync::Arc;

use super::FileSystem;
use crate::conf::Configuration;
use crate::{Error, Result};

/// Connects to the NameNode or name service `authority`.
pub(super) fn connect(authority: &str, _conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
    Err(Error::msg(format!("hdfs://{authority}: this build cannot reach HDFS")))
}
