//! `har:`, the files inside Hadoop archives.
//!
//! An archive is a directory `NAME.har` on any other store. Its `part-N` files hold the contents of the archived files,
//! end to end. Its `_index` has a line for each file and directory, and its `_masterindex` gives the version and
//! divides `_index` into ranges. `har://SCHEME-HOST/PATH/NAME.har/FILE` names a file in `SCHEME://HOST/PATH/NAME.har`.

mod archive;
mod cache;
mod index;
mod lines;
mod master;
mod member;
mod system;
mod write;

use howdah_core::{Error, ErrorKind, Result};

pub(crate) use self::cache::Cache;
pub(crate) use self::system::HarFileSystem;
pub use self::write::IndexWriter;
use crate::Path;

pub(crate) const SCHEME: &str = "har";

/// How the name of an archive ends.
pub const SUFFIX: &str = ".har";

const INDEX: &str = "_index";
const MASTER_INDEX: &str = "_masterindex";

/// The newest layout of an index. Version 2 began to encode names, and version 3 to record times.
const VERSION: u64 = 3;

/// Whether the scheme is `har`.
pub fn is_har(path: &Path) -> bool {
    path.scheme() == Some(SCHEME)
}

/// The `har:` path as the store that holds the archive would spell it. Without an authority, that is `default`.
pub(crate) fn on_store(path: &Path, default: &Path) -> Result<Path> {
    let root = match path.authority().map(|authority| authority.split_once('-')) {
        None => default.clone(),
        // Hadoop writes a lone colon for a store that has no host.
        Some(Some((scheme, ":"))) => Path::parse(format!("{scheme}:/"))?,
        Some(Some((scheme, host))) => Path::parse(format!("{scheme}://{host}"))?,
        Some(None) => {
            return Err(Error::usage(format!(
                "URI: {path} is an invalid Har URI since '-' not found.  Expecting har://<scheme>-<host>/<path>."
            ))
            .with_hint("an archive on the default file system takes three slashes, as in har:///data/logs.har"));
        }
    };
    if root.scheme().is_none() || is_har(&root) {
        let message = format!("URI: {path} is an invalid Har URI. Expecting har://<scheme>-<host>/<path>.");
        return Err(Error::usage(message));
    }
    Ok(root.with_path(path.as_std()))
}

/// Hadoop's error for any change to an archive.
pub(crate) fn not_allowed(operation: &str) -> Error {
    Error::new(ErrorKind::PermissionDenied, format!("Har: {operation} not allowed"))
}

/// The error for a job whose output is a `har:` path.
pub(crate) fn no_output(output: &Path) -> Error {
    not_allowed("mkdirs").context(output).with_hint("write to a plain directory, and pack it with `howdah archive`")
}
