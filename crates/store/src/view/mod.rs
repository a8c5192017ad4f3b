//! `viewfs:`, one tree of names over several stores.
//!
//! A [`MountTable`] says where each path really is, and a [`View`] passes every call on to that store. Code that must
//! know the real store, such as a committer, asks [`Files::resolve`](crate::Files::resolve).

mod system;
mod table;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

pub(crate) use self::system::View;
pub(crate) use self::table::MountTable;
use crate::Path;

pub(crate) const SCHEME: &str = "viewfs";

/// The classes with which a site lays a mount table over another scheme, such as `hdfs:`.
const OVERLOADS: [&str; 2] =
    ["org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme", "org.apache.hadoop.hdfs.ViewDistributedFileSystem"];

/// The key that names a file of mount tables, which only those classes read.
const TABLE_FILE: &str = "fs.viewfs.mounttable.path";

pub(crate) fn is_view(path: &Path) -> bool {
    path.scheme() == Some(SCHEME)
}

/// Fails if Hadoop would send the paths of the store at `root` through a mount table. A link's target and a path of
/// the table would then be spelt alike. Where there is no table, those classes act as the store itself.
pub(crate) fn refuse_overload(root: &Path, conf: &Configuration) -> Result {
    let key = format!("fs.{}.impl", root.scheme().unwrap_or_default());
    let class = conf.get_or(&key, "")?;
    if !OVERLOADS.contains(&class.trim()) {
        return Ok(());
    }
    let name = table::name_of(root, conf)?;
    for name in [table::without_port(&name), &name] {
        if conf.raw(TABLE_FILE).is_some() || table::exists(name, conf) {
            let message = format!("{key}={} is not supported: it lays a mount table over {root}", class.trim());
            return Err(Error::msg(message).with_hint(format!(
                "to read that table as viewfs, add -D {key}= -fs {SCHEME}://{name}, and -conf FILE if it has a file of its own"
            )));
        }
    }
    Ok(())
}
