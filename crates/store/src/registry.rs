//! The kinds of store that this process knows, by the scheme of their paths.

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use parking_lot::RwLock;

use crate::local::LocalFileSystem;
use crate::{FileSystem, Path, commit, har, memory, view};

/// The scheme that Hadoop assumes when `fs.defaultFS` is a bare `host:port`. Its paths are valid even in a program
/// that was built without its store, so that the error can name the missing feature.
pub(crate) const HADOOPS_SCHEME: &str = "hdfs";

/// A kind of store. To add one, implement [`FileSystem`], describe it with one of these, and [`register`] that.
#[derive(Clone, Copy)]
pub struct Store {
    /// The scheme of its paths, in lower case.
    pub scheme: &'static str,
    /// Makes the file system whose root is given, such as one cluster or one bucket. It should contact no server.
    pub connect: fn(root: &Path, &Configuration) -> Result<Arc<dyn FileSystem>>,
    /// How a job's output is committed there.
    pub commit: commit::Protocol,
}

const LOCAL: Store = Store { scheme: "file", connect: LocalFileSystem::connect, commit: commit::BY_RENAME };

/// The schemes of the object stores. They are known without their store, so that the error can name the feature.
const CLOUD_SCHEMES: [&str; 8] = ["s3a", "s3", "s3n", "gs", "abfs", "abfss", "wasb", "wasbs"];

static REGISTERED: RwLock<Vec<Store>> = RwLock::new(Vec::new());

/// Makes the paths of a store usable in this process.
pub fn register(store: Store) {
    let mut registered = REGISTERED.write();
    registered.retain(|known| known.scheme != store.scheme);
    registered.push(store);
}

fn find(scheme: &str) -> Option<Store> {
    let registered = REGISTERED.read();
    [LOCAL, memory::STORE].iter().chain(registered.iter()).find(|store| store.scheme == scheme).copied()
}

/// The store of a qualified path.
pub(crate) fn store_of(path: &Path) -> Result<Store> {
    let scheme = path.scheme().unwrap_or_default();
    check_scheme(scheme)?;
    if view::is_view(path) {
        return Err(Error::msg(format!("{path} is a mount table, and only the paths below its links are on a store")));
    }
    if har::is_har(path) {
        return Err(har::no_output(path));
    }
    find(scheme).ok_or_else(|| Error::usage(format!("{scheme}: paths need the `cluster` feature of howdah")))
}

/// Fails, in Hadoop's words, if no store has this scheme.
pub(crate) fn check_scheme(scheme: &str) -> Result {
    if [HADOOPS_SCHEME, view::SCHEME, har::SCHEME].contains(&scheme) || find(scheme).is_some() {
        return Ok(());
    }
    if CLOUD_SCHEMES.contains(&scheme) {
        return Err(Error::usage(format!("{scheme}: paths need the `cloud` feature of howdah")));
    }
    let mut known = vec![LOCAL.scheme, HADOOPS_SCHEME, view::SCHEME, har::SCHEME];
    known.extend(REGISTERED.read().iter().map(|store| store.scheme).filter(|&name| name != HADOOPS_SCHEME));
    let last = known.pop().unwrap_or_default();
    Err(Error::new(ErrorKind::Misconfigured, format!("No FileSystem for scheme \"{scheme}\"")).with_hint(format!(
        "howdah reads and writes {}: and {last}: paths; put ./ before a name that ends in a colon",
        known.join(":, ")
    )))
}
