//! Finds the file system of a path.

use std::collections::HashMap;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use parking_lot::Mutex;

use crate::har::{self, HarFileSystem};
use crate::local::LocalFileSystem;
use crate::registry::{self, HADOOPS_SCHEME};
use crate::view::{self, MountTable, View};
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
    /// The root that `fs.defaultFS` names. It is checked only when a path needs it.
    default: Path,
    /// An error here is for the paths that need the local file system, and for no others.
    local: Result<Arc<dyn FileSystem>>,
    /// The other file systems that have been used, by their roots.
    remote: Mutex<HashMap<Path, Arc<dyn FileSystem>>>,
    /// The mount tables that have been used, by their roots.
    tables: Mutex<HashMap<Path, Arc<MountTable>>>,
    /// The archives that have been used.
    archives: Arc<har::Cache>,
}

impl Files {
    /// Reads `fs.defaultFS`. Nothing is connected until a path needs it.
    pub fn new(conf: &Configuration) -> Result<Self> {
        let local: Arc<dyn FileSystem> = Arc::new(LocalFileSystem::new(conf)?);
        let shared = Arc::new(Shared {
            conf: conf.clone(),
            default: default_root(conf.get_or("fs.defaultFS", "file:///")?.trim()).context(|| "fs.defaultFS")?,
            local: view::refuse_overload(&Path::local("/".as_ref()), conf).map(|()| local),
            remote: Mutex::default(),
            tables: Mutex::default(),
            archives: Arc::default(),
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
            return self.shared.local.clone();
        }
        if view::is_view(&root) {
            let files = Self { shared: self.shared.clone(), mount: None };
            return Ok(Arc::new(View::new(self.table(&root)?, files, root.with_path(path.as_std()))));
        }
        if har::is_har(&root) {
            let stored = har::on_store(path, &self.shared.default)?;
            let (store, store_root) = (self.of(&stored)?, self.root_of(&stored)?);
            let subject = root.with_path(path.as_std());
            return Ok(Arc::new(HarFileSystem::new(store, store_root, self.shared.archives.clone(), subject)));
        }
        let mut remote = self.shared.remote.lock();
        if let Some(fs) = remote.get(&root) {
            return Ok(fs.clone());
        }
        view::refuse_overload(&root, &self.shared.conf)?;
        let fs = (registry::store_of(&root)?.connect)(&root, &self.shared.conf)?;
        remote.insert(root, fs.clone());
        Ok(fs)
    }

    /// Where the qualified `path` really is: for a `viewfs:` path, on the store that its link leads to. Any other
    /// path is its own answer, and so is one that no link covers. It contacts no server.
    pub fn resolve(&self, path: &Path) -> Result<Path> {
        if !view::is_view(path) {
            return Ok(path.clone());
        }
        match self.table(path)?.target_of(path)? {
            Some(target) => self.qualify(&target),
            None => Ok(path.clone()),
        }
    }

    /// For a qualified `har:` path, the same path on the store that holds the archive. No file is there, but whatever
    /// would remove that path would remove the archive. Any other path is its own answer.
    pub fn outside_archive(&self, path: &Path) -> Result<Path> {
        if !har::is_har(path) {
            return Ok(path.clone());
        }
        self.qualify(&har::on_store(path, &self.shared.default)?)
    }

    /// As [`resolve`](Self::resolve), for a directory that is to be made. A mount table's own are read-only, and so
    /// are archives.
    pub fn resolve_for_writing(&self, dir: &Path) -> Result<Path> {
        if har::is_har(dir) {
            return Err(har::no_output(dir));
        }
        if !view::is_view(dir) {
            return Ok(dir.clone());
        }
        self.qualify(&self.table(dir)?.writable(dir, "mkdirs")?)
    }

    /// As [`resolve`](Self::resolve), for something that is to go to its store's trash. A mount point cannot.
    pub fn resolve_for_trash(&self, path: &Path) -> Result<Path> {
        if !view::is_view(path) {
            return Ok(path.clone());
        }
        self.qualify(&self.table(path)?.trashable(path)?)
    }

    /// The roots of the stores behind the file system of the qualified `path`: its own, that of its archive, or all
    /// that its mount table links to. It contacts no server.
    pub fn stores_behind(&self, path: &Path) -> Result<Vec<Path>> {
        let path = &self.outside_archive(path)?;
        if !view::is_view(path) {
            return Ok(vec![path.with_path("/")]);
        }
        Ok(Vec::from_iter(self.table(path)?.stores()))
    }

    /// The entries of `dir` that are mount points, or lead to one. Only a `viewfs:` path has any.
    pub(crate) fn mounts_below(&self, dir: &Path) -> Result<Vec<Path>> {
        if !view::is_view(dir) {
            return Ok(Vec::new());
        }
        Ok(self.table(dir)?.names_below(dir).into_iter().map(|name| dir.join(name)).collect())
    }

    /// The mount table of a `viewfs:` path.
    fn table(&self, path: &Path) -> Result<Arc<MountTable>> {
        let root = self.root_of(path)?;
        let mut tables = self.shared.tables.lock();
        if let Some(table) = tables.get(&root) {
            return Ok(table.clone());
        }
        let table = Arc::new(MountTable::read(&root, &self.shared.conf)?);
        tables.insert(root, table.clone());
        Ok(table)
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
        let is_on_default =
            path.scheme().is_none() || (path.authority().is_none() && path.scheme() == default.scheme());
        if is_on_default {
            return checked_root(default).context(|| "fs.defaultFS");
        }
        if path.authority().is_none() && path.scheme() == Some(HADOOPS_SCHEME) {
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
    let root = Path::parse(uri)?.with_path("/");
    // `file:` is also what every local path is on, so a mistake in it cannot wait.
    if root.is_local() || root.scheme().is_none() { checked_root(&root) } else { Ok(root) }
}

/// The root of a path that names its file system in full. Only local files, the default mount table and archives on
/// the default file system have no authority.
fn checked_root(path: &Path) -> Result<Path> {
    let scheme = path.scheme().unwrap_or_default();
    registry::check_scheme(scheme)?;
    match path.authority() {
        None | Some("localhost") if path.is_local() => Ok(Path::local("/".as_ref())),
        Some(_) if path.is_local() => Err(Error::usage(format!("Wrong FS: {path}, expected: file:///"))
            .with_hint("a local URI has three slashes, as in file:///tmp/in")),
        Some(_) => Ok(path.with_path("/")),
        None if view::is_view(path) || har::is_har(path) => Ok(path.with_path("/")),
        None => Err(Error::usage(format!("Incomplete {} URI, no host: {path}", scheme.to_ascii_uppercase()))),
    }
}
