//! Listing, making, renaming and deleting files.

use std::ffi::OsString;

use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{FileStatus, FileSystem, Node, Trash};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::reply::{Caller, page};
use crate::state::Console;

/// Which part of which directory to list.
#[derive(Deserialize)]
pub struct ListQuery {
    path: String,
    #[serde(default)]
    filter: String,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

/// A file or a directory.
#[derive(Serialize)]
pub struct Entry {
    name: String,
    /// `None` for a name that is not UTF-8, which JSON cannot carry.
    path: Option<String>,
    directory: bool,
    size: u64,
    modified: i64,
    owner: String,
}

impl From<FileStatus> for Entry {
    fn from(status: FileStatus) -> Self {
        Self {
            name: status.path.name().to_string_lossy().into_owned(),
            path: status.path.to_os_string().into_string().ok(),
            directory: status.is_dir,
            size: status.len,
            modified: status.modified,
            owner: status.owner,
        }
    }
}

/// A file, or a directory and a page of its entries.
#[derive(Serialize)]
pub struct Listing {
    #[serde(flatten)]
    itself: Entry,
    total: usize,
    entries: Vec<Entry>,
}

/// Directories come first, then files, each by name. Only the entries on the page are looked at closely.
pub fn list(console: &Console, query: &ListQuery) -> Result<Listing> {
    let (system, status) = console.access.readable(&query.path)?;
    let mut names = if status.is_dir { names(&*system, &status)? } else { Vec::new() };
    if !query.filter.is_empty() {
        let wanted = query.filter.to_lowercase();
        names.retain(|listed| listed.name.to_string_lossy().to_lowercase().contains(&wanted));
    }
    names.sort_unstable_by(|a, b| (a.is_file, &a.name).cmp(&(b.is_file, &b.name)));
    let total = names.len();
    let mut entries = Vec::new();
    for listed in page(names, query.offset, query.limit)? {
        let found = match listed.status {
            Some(known) => Some(*known),
            None => system.status(&status.path.join(listed.name))?,
        };
        // It may have been removed since the directory was read.
        let Some(mut found) = found else { continue };
        if found.node == Node::Link && !console.access.allows(&found.path) {
            // Nothing may be told of a file outside the roots.
            found = FileStatus { len: 0, is_dir: false, modified: status.modified, owner: String::new(), ..found };
        }
        entries.push(Entry::from(found));
    }
    Ok(Listing { itself: status.into(), total, entries })
}

/// What reading a directory tells of one entry.
struct Listed {
    is_file: bool,
    name: OsString,
    /// Its status, where that costs no further call.
    status: Option<Box<FileStatus>>,
}

fn names(system: &dyn FileSystem, dir: &FileStatus) -> Result<Vec<Listed>> {
    let mut names = Vec::new();
    if dir.path.is_local() {
        for entry in std::fs::read_dir(dir.path.as_std()).context(|| &dir.path)? {
            let entry = entry.context(|| &dir.path)?;
            let is_file = !entry.file_type().context(|| &dir.path)?.is_dir();
            names.push(Listed { is_file, name: entry.file_name(), status: None });
        }
    } else {
        for entry in system.list(&dir.path)? {
            let name = entry.path.name().to_owned();
            names.push(Listed { is_file: !entry.is_dir, name, status: Some(Box::new(entry)) });
        }
    }
    Ok(names)
}

/// Makes a directory that does not exist, and any missing ones above it.
pub fn make_directory(console: &Console, path: &str, caller: &Caller) -> Result<Entry> {
    let path = console.access.resolve(path)?;
    let system = console.access.system(&path)?;
    refuse_existing(&*system, &path)?;
    caller.check_waiting()?;
    system.mkdirs(&path, None)?;
    Ok(system.existing(&path)?.into())
}

/// Fails if anything is at `path`.
fn refuse_existing(system: &dyn FileSystem, path: &howdah_store::Path) -> Result {
    match system.status(path)? {
        Some(_) => Err(Error::new(ErrorKind::AlreadyExists, format!("{path} exists already"))),
        None => Ok(()),
    }
}

/// What to rename, and to what.
#[derive(Deserialize)]
pub struct Rename {
    path: String,
    to: String,
}

/// Renames or moves within one file system, and replaces nothing.
pub fn rename(console: &Console, query: &Rename, caller: &Caller) -> Result<Entry> {
    let (from, to) = (console.access.resolve_name(&query.path)?, console.access.resolve(&query.to)?);
    if !from.same_file_system(&to) {
        return Err(Error::usage(format!("{from} and {to} are on different file systems")));
    }
    let system = console.access.system(&from)?;
    refuse_existing(&*system, &to)?;
    caller.check_waiting()?;
    system.rename(&from, &to)?;
    Ok(system.existing(&to)?.into())
}

/// Where deleting `path` would put it: in a trash, or nowhere.
pub fn trash(console: &Console, path: &str) -> Result<Value> {
    let path = console.access.resolve_name(path)?;
    let system = console.access.system(&path)?;
    let trash = Trash::new(&*system, &console.conf)?.root_for(&path)?;
    Ok(json!({ "trash": trash.map(|root| root.to_string()) }))
}

/// Does what `howdah fs -rm -r` does, so the trash is used where it is configured.
pub fn delete(console: &Console, path: &str, caller: &Caller) -> Result {
    let path = console.access.resolve_name(path)?;
    let system = console.access.system(&path)?;
    system.existing(&path)?;
    let trash = Trash::new(&*system, &console.conf)?;
    caller.check_waiting()?;
    if !trash.keep(&path)? {
        system.delete(&path, true)?;
    }
    Ok(())
}
