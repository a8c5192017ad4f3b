//! Finds the file system of a path.

use std::collections::HashMap;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use parking_lot::Mutex;

use crate::local::LocalFileSystem;
use crate::registry::{self, HADOOPS_SCHEME};
use crate::{FileStatus, FileSystem, Path, glob};

/// The file systems of one configuration. Clones share their connections.
#[derive(Clone)]
pub struct Files {
    shared: Arc<Shared>,
    /// A directory, and the file system that stands in for the real one below it.
    mount: Option<(Path, Arc<dyn FileSystem>)>,
}

struct Shared {
    conf: Configuration,
    default: Path,
    local: Arc<dyn FileSystem>,
    /// The other file systems that have been used, by their roots.
    remote: Mutex<HashMap<Path, Arc<dyn FileSystem>>>,
}

impl Files {
    /// Reads `fs.defaultFS`. Nothing is connected until a path needs it.
    pub fn new(conf: &Configuration) -> Result<Self> {
        let shared = Arc::new(Shared {
            conf: conf.clone(),
            default: default_root(conf.get_or("fs.defaultFS", "file:///")?.trim()).context(|| "fs.defaultFS")?,
            local: Arc::new(LocalFileSystem::new(conf)?),
            remote: Mutex::default(),
        });
        Ok(Self { shared, mount: None })
    }

    /// The same file systems, but for `dir` and all below it, which `fs` serves. That is how a committer sees the
    /// files that an attempt creates.
    pub fn with_mount(&self, dir: &Path, fs: Arc<dyn FileSystem>) -> Self {
        Self { shared: self.shared.clone(), mount: Some((dir.clone(), fs)) }
    }

    /// The root of the default file system.
    pub fn default_root(&self) -> &Path {
        &self.shared.default
    }

    /// Gives `path` a scheme, an authority and a leading slash. A relative path starts at the working directory on
    /// the local file system, and at the user's home directory on any other.
    pub fn qualify(&self, path: &Path) -> Result<Path> {
        let root = self.root_of(path)?;
        if path.as_std().is_absolute() {
            return Ok(root.with_path(path.as_std()));
        }
        let start = if root.is_local() {
            Path::local(&std::env::current_dir().context(|| "the working directory")?)
        } else {
            root.with_path(self.of(&root)?.home().as_std())
        };
        Ok(start.join(path.as_std()))
    }

    /// The file system that holds `path`.
    pub fn of(&self, path: &Path) -> Result<Arc<dyn FileSystem>> {
        if let Some((dir, fs)) = &self.mount
            && path.starts_with(dir)
        {
            return Ok(fs.clone());
        }
        let root = self.root_of(path)?;
        if root.is_local() {
            return Ok(self.shared.local.clone());
        }
        let mut remote = self.shared.remote.lock();
        if let Some(fs) = remote.get(&root) {
            return Ok(fs.clone());
        }
        let fs = (registry::store_of(&root)?.connect)(&root, &self.shared.conf)?;
        remote.insert(root, fs.clone());
        Ok(fs)
    }

    /// What `pattern` matches, sorted by path; nothing if a plain path does not exist.
    pub fn glob(&self, pattern: &Path) -> Result<Vec<FileStatus>> {
        Ok(self.expand(pattern)?.matches)
    }

    /// Like [`glob`](Self::glob), with what else the search found out.
    pub fn expand(&self, pattern: &Path) -> Result<glob::Expansion> {
        self.expand_with(pattern, |fs, dir| fs.list(dir))
    }

    /// Like [`expand`](Self::expand), with [located](FileSystem::list_located) listings.
    pub fn expand_located(&self, pattern: &Path) -> Result<glob::Expansion> {
        self.expand_with(pattern, |fs, dir| fs.list_located(dir))
    }

    fn expand_with(&self, pattern: &Path, list: glob::List) -> Result<glob::Expansion> {
        let start = if pattern.as_std().is_absolute() { "/" } else { "." };
        glob::expand(&*self.of(pattern)?, &self.qualify(&pattern.with_path(start))?, pattern.as_std(), list)
    }

    /// The root of `path`'s file system. As in Hadoop, a path that has the default's scheme may leave out its host.
    pub(crate) fn root_of(&self, path: &Path) -> Result<Path> {
        let default = &self.shared.default;
        let Some(scheme) = path.scheme() else { return Ok(default.clone()) };
        if path.authority().is_none() && default.scheme() == Some(scheme) {
            return Ok(default.clone());
        }
        if path.authority().is_none() && scheme == HADOOPS_SCHEME {
            let path = path.as_std().display();
            let message = format!("Incomplete HDFS URI, no host: hdfs://{path} (no cluster is configured)");
            return Err(Error::msg(message).with_hint(
                "set HADOOP_CONF_DIR to a cluster's configuration, or use a file:/// path \
                 (with mrjob: --hadoop-tmp-dir file:///tmp/mrjob)",
            ));
        }
        checked_root(path)
    }
}

/// Hadoop also takes `local` and a bare `host:port` as the default file system.
fn default_root(setting: &str) -> Result<Path> {
    let uri = if setting == "local" {
        "file:///".to_owned()
    } else if setting.contains('/') {
        setting.to_owned()
    } else {
        format!("{HADOOPS_SCHEME}://{setting}")
    };
    checked_root(&Path::parse(uri)?)
}

/// The root of a path that names its file system in full. Only the local file system has no authority.
fn checked_root(path: &Path) -> Result<Path> {
    let scheme = path.scheme().unwrap_or_default();
    registry::check_scheme(scheme)?;
    match path.authority() {
        None | Some("localhost") if path.is_local() => Ok(Path::local("/".as_ref())),
        Some(_) if path.is_local() => Err(Error::usage(format!("Wrong FS: {path}, expected: file:///"))
            .with_hint("a local URI has three slashes, as in file:///tmp/in")),
        Some(_) => Ok(path.with_path("/")),
        None => Err(Error::usage(format!("Incomplete {} URI, no host: {path}", scheme.to_ascii_uppercase()))),
    }
}
