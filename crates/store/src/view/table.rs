//! The links of one mount table, from the keys that start with `fs.viewfs.mounttable.NAME.`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};

use super::is_view;
use crate::Path;

const PREFIX: &str = "fs.viewfs.mounttable";
const DEFAULT_NAME: &str = "fs.viewfs.mounttable.default.name.key";
const RENAME_STRATEGY: &str = "fs.viewfs.rename.strategy";
const TRASH_INSIDE_MOUNT: &str = "fs.viewfs.trash.force-inside-mount-point";

/// Where each path of one `viewfs:` file system really is.
pub(crate) struct MountTable {
    /// Each mount point and its target. A link of a kind that howdah lacks fails only the paths below it.
    links: BTreeMap<PathBuf, Result<Path>>,
    /// Where the paths go that no link covers.
    fallback: Option<Path>,
    /// The parent of the users' home directories.
    pub(super) homes: String,
    renames: RenameStrategy,
    keeps_trash_inside_mounts: bool,
}

/// Which two paths a rename may join. Hadoop's `RenameStrategy`.
#[derive(Clone, Copy)]
enum RenameStrategy {
    MountPoint,
    Target,
    FileSystem,
}

/// The link that covers a path.
struct Link<'a> {
    mount_point: &'a std::path::Path,
    target: &'a Path,
}

/// The name of the table for the file system at `root`.
pub(super) fn name_of(root: &Path, conf: &Configuration) -> Result<String> {
    match root.authority() {
        None => conf.get_or(DEFAULT_NAME, "default"),
        Some(authority) if conf.get_bool("fs.viewfs.ignore.port.in.mount.table.name", false)? => {
            Ok(without_port(authority).to_owned())
        }
        Some(authority) => Ok(authority.to_owned()),
    }
}

pub(super) fn without_port(authority: &str) -> &str {
    authority.rsplit_once(':').map_or(authority, |(host, _)| host)
}

/// Whether any key belongs to the table `name`.
pub(super) fn exists(name: &str, conf: &Configuration) -> bool {
    !entries(name, conf).is_empty()
}

/// Each key of the table `name`, with the part of it that follows that name.
fn entries<'a>(name: &str, conf: &'a Configuration) -> Vec<(&'a str, &'a str)> {
    let prefix = format!("{PREFIX}.{name}.");
    let mut entries = Vec::new();
    for (key, _) in conf.iter() {
        if let Some(entry) = key.strip_prefix(&prefix)
            && key != DEFAULT_NAME
        {
            entries.push((key, entry));
        }
    }
    entries
}

impl MountTable {
    /// Reads the table of the file system at `root`. It contacts no server.
    pub(crate) fn read(root: &Path, conf: &Configuration) -> Result<Self> {
        let name = name_of(root, conf)?;
        if !exists(&name, conf) {
            let message = format!("ViewFs: Cannot initialize: Empty Mount table in config for viewfs://{name}/");
            return Err(
                Error::msg(message).with_hint(format!("no key in {} starts with {PREFIX}.{name}.", conf.source()))
            );
        }
        let mut table = Self {
            links: BTreeMap::new(),
            fallback: None,
            homes: conf.get_or(&format!("{PREFIX}.{name}.homedir"), "/user")?.trim().to_owned(),
            renames: RenameStrategy::from_conf(conf)?,
            keeps_trash_inside_mounts: conf.get_bool(TRASH_INSIDE_MOUNT, false)?,
        };
        for (key, entry) in entries(&name, conf) {
            table.add(key, entry, conf)?;
        }
        let has_other_links = table.links.len() > 1 || table.fallback.is_some();
        if table.links.contains_key(std::path::Path::new("/")) && has_other_links {
            return Err(Error::msg(format!("{PREFIX}.{name}.linkMergeSlash must be the only link of its mount table")));
        }
        Ok(table)
    }

    /// Takes in one `key`, which ends in `entry`.
    fn add(&mut self, key: &str, entry: &str, conf: &Configuration) -> Result {
        let unsupported = || {
            Error::msg(format!("{key} is not supported: howdah follows link, linkFallback and linkMergeSlash"))
                .with_hint("name the path that the link leads to")
        };
        let (kind, source) = entry.split_once('.').unwrap_or((entry, ""));
        match (kind, source) {
            ("homedir", "") => {}
            ("linkFallback", "") => self.fallback = Some(target(key, conf)?),
            ("linkMergeSlash", "") => {
                self.links.insert("/".into(), target(key, conf));
            }
            ("link", _) => {
                self.links.insert(mount_point(key, source)?, target(key, conf));
            }
            ("linkMerge" | "linkNfly", _) => {
                // The settings of an Nfly link stand before its path.
                let source = source.find('/').map_or(source, |start| &source[start..]);
                self.links.insert(mount_point(key, source)?, Err(unsupported()));
            }
            // A pattern comes before every link, so no path of this table can be trusted.
            ("linkRegex", _) => return Err(unsupported()),
            _ => return Err(Error::msg(format!("ViewFs: Cannot initialize: Invalid entry in Mount table: {key}"))),
        }
        Ok(())
    }

    /// Of nested links, the deepest covers a path.
    fn link_of<'a>(&'a self, path: &Path) -> Result<Option<Link<'a>>> {
        for above in path.as_std().ancestors() {
            if let Some((mount_point, target)) = self.links.get_key_value(above) {
                return Ok(Some(Link { mount_point, target: target.as_ref().map_err(Error::clone)? }));
            }
        }
        Ok(self.fallback.as_ref().map(|target| Link { mount_point: "/".as_ref(), target }))
    }

    /// Where `path` is on the store of its link, or on the fallback. `None` if it has neither.
    pub(crate) fn target_of(&self, path: &Path) -> Result<Option<Path>> {
        let Some(Link { mount_point, target }) = self.link_of(path)? else { return Ok(None) };
        let rest = path.as_std().strip_prefix(mount_point).unwrap_or(path.as_std());
        Ok(Some(target.join(rest)))
    }

    /// As [`target_of`](Self::target_of), for an `operation` that changes what is at `path`.
    pub(crate) fn writable(&self, path: &Path, operation: &str) -> Result<Path> {
        match self.target_of(path)? {
            Some(target) if !self.is_internal(path) => Ok(target),
            _ => Err(read_only(path, operation)),
        }
    }

    /// As [`writable`](Self::writable), for an `operation` that makes or removes the name itself. A mount point's
    /// name belongs to the table.
    pub(super) fn removable(&self, path: &Path, operation: &str) -> Result<Path> {
        if self.is_mount_point(path) {
            return Err(read_only(path, operation));
        }
        self.writable(path, operation)
    }

    /// What goes to the trash of its own store when `path` is deleted.
    pub(crate) fn trashable(&self, path: &Path) -> Result<Path> {
        if self.keeps_trash_inside_mounts {
            return Err(Error::msg(format!("{TRASH_INSIDE_MOUNT}=true is not supported")).with_hint(format!(
                "-D {TRASH_INSIDE_MOUNT}=false uses the trash in your home directory on the link's own store"
            )));
        }
        self.removable(path, "delete")
    }

    /// The two ends of a rename on the store that holds both, if the table's strategy allows it.
    pub(super) fn renamable(&self, from: &Path, to: &Path) -> Result<(Path, Path)> {
        let (real_from, real_to) = (self.removable(from, "rename")?, self.removable(to, "rename")?);
        if let (Some(first), Some(second)) = (self.link_of(from)?, self.link_of(to)?) {
            let is_allowed = match self.renames {
                RenameStrategy::MountPoint => first.mount_point == second.mount_point,
                RenameStrategy::Target => first.target == second.target,
                RenameStrategy::FileSystem => first.target.same_file_system(second.target),
            };
            if is_allowed {
                return Ok((real_from, real_to));
            }
        }
        Err(Error::msg("Renames across Mount points not supported"))
    }

    pub(super) fn is_mount_point(&self, path: &Path) -> bool {
        self.links.contains_key(path.as_std())
    }

    /// Whether `path` is one of the table's own directories: those above the links, and inside none.
    pub(super) fn is_internal(&self, path: &Path) -> bool {
        let is_linked = path.as_std().ancestors().any(|above| self.links.contains_key(above));
        !is_linked && (path.parent().is_none() || !self.names_below(path).is_empty())
    }

    /// The entries of `dir` that are mount points, or lead to one.
    pub(crate) fn names_below(&self, dir: &Path) -> BTreeSet<&OsStr> {
        let mut names = BTreeSet::new();
        // Paths sort by their components, so those below `dir` follow it.
        for (mount_point, _) in self.links.range(dir.as_std().to_owned()..) {
            let Ok(rest) = mount_point.strip_prefix(dir.as_std()) else { break };
            names.extend(rest.iter().next());
        }
        names
    }

    /// The root of each store that a link or the fallback leads to.
    pub(crate) fn stores(&self) -> BTreeSet<Path> {
        let targets = self.links.values().flatten().chain(&self.fallback);
        targets.map(|target| target.with_path("/")).collect()
    }
}

impl RenameStrategy {
    fn from_conf(conf: &Configuration) -> Result<Self> {
        match conf.get_or(RENAME_STRATEGY, "SAME_MOUNTPOINT")?.trim() {
            "SAME_MOUNTPOINT" => Ok(Self::MountPoint),
            "SAME_TARGET_URI_ACROSS_MOUNTPOINT" => Ok(Self::Target),
            "SAME_FILESYSTEM_ACROSS_MOUNTPOINT" => Ok(Self::FileSystem),
            other => Err(Error::msg(format!(
                "{RENAME_STRATEGY} is {other:?}: it must be SAME_MOUNTPOINT, SAME_TARGET_URI_ACROSS_MOUNTPOINT \
                 or SAME_FILESYSTEM_ACROSS_MOUNTPOINT"
            ))),
        }
    }
}

fn mount_point(key: &str, source: &str) -> Result<PathBuf> {
    let path = Path::root().join(source);
    if !source.starts_with('/') || path.parent().is_none() {
        return Err(Error::msg(format!("{key}: a mount point must be an absolute path below /"))
            .with_hint("linkMergeSlash or linkFallback links the root"));
    }
    Ok(path.as_std().to_owned())
}

fn target(key: &str, conf: &Configuration) -> Result<Path> {
    let target = Path::parse(conf.get_or(key, "")?.trim()).context(|| key)?;
    // A link from one table into another could form a cycle.
    if target.scheme().is_none() || is_view(&target) {
        return Err(Error::msg(format!("{key} is {target}: a link must name a store, as hdfs://NAME/PATH does")));
    }
    Ok(target)
}

/// Hadoop's error, in its words.
fn read_only(path: &Path, operation: &str) -> Error {
    let path = path.as_std().display();
    let message =
        format!("InternalDir of ViewFileSystem is readonly, operation {operation} not permitted on path {path}.");
    Error::new(ErrorKind::PermissionDenied, message)
}
