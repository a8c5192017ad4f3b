//! Reading `_index`, and looking paths up in it.
//!
//! ```text
//! PATH file PART START LENGTH PROPERTIES
//! PATH dir PROPERTIES 0 0 CHILD CHILD …
//! ```
//!
//! Before version 3 a file has no properties, and a directory has `none`.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use howdah_core::{Error, Result};

use super::INDEX;
use super::lines::{self, Fields, quoted};

/// In milliseconds, a time in the year 9892. Calendars end soon after it.
const FARTHEST_TIME: i64 = 250_000_000_000_000;

/// The files and directories of an archive. They are known to form one tree, with no way out of it.
pub(super) struct Index {
    /// In the order of their [keys](Entry::key), so that those of a directory are neighbours. The root is the first.
    entries: Vec<Entry>,
}

pub(super) struct Entry {
    /// From the archive's root, with a slash before each name. The root's own is empty.
    path: Box<[u8]>,
    /// Only version 3 has it.
    pub modified: Option<i64>,
    /// `None` for a directory.
    pub extent: Option<Extent>,
}

/// Where the content of a file is.
pub(super) struct Extent {
    pub part: Arc<OsStr>,
    pub start: u64,
    pub len: u64,
}

impl Entry {
    pub(super) fn name(&self) -> &OsStr {
        OsStr::from_bytes(self.key().1)
    }

    fn key(&self) -> (&[u8], &[u8]) {
        split(&self.path)
    }
}

/// The path of the parent, and the last name. The root has the least of all such pairs.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memrchr(b'/', path) {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => (b"", b""),
    }
}

impl Index {
    pub(super) fn read(text: impl Read, version: u64) -> Result<Self> {
        let mut parser = Parser { version, entries: Vec::new(), listings: Vec::new(), parts: HashMap::new() };
        lines::for_each(INDEX, text, |line| parser.add(line))?;
        let mut entries = parser.entries;
        // Hadoop writes a path twice if its sources overlap, and reads the last.
        entries.reverse();
        entries.sort_by(|one, other| one.key().cmp(&other.key()));
        entries.dedup_by(|one, other| one.path == other.path);
        let index = Self { entries };
        index.check_parents()?;
        for listing in &parser.listings {
            index.check_children(listing, version)?;
        }
        Ok(index)
    }

    /// `path` has a slash before each name.
    pub(super) fn find(&self, path: &[u8]) -> Option<&Entry> {
        let key = split(path);
        let place = self.entries.binary_search_by(|entry| entry.key().cmp(&key)).ok()?;
        Some(&self.entries[place])
    }

    /// The entries of the directory `path`, sorted by name.
    pub(super) fn children(&self, path: &[u8]) -> &[Entry] {
        let below_root = &self.entries[1..];
        let start = below_root.partition_point(|entry| entry.key().0 < path);
        let end = below_root.partition_point(|entry| entry.key().0 <= path);
        &below_root[start..end]
    }

    fn check_parents(&self) -> Result {
        if self.find(b"").is_none() {
            return Err(Error::bad_data(format!("{INDEX} has no line for the root")));
        }
        for siblings in self.entries[1..].chunk_by(|one, other| one.key().0 == other.key().0) {
            let (parent, _) = siblings[0].key();
            if self.find(parent).is_none_or(|parent| parent.extent.is_some()) {
                let orphan = quoted(&siblings[0].path);
                return Err(Error::bad_data(format!("{INDEX} has {orphan}, but no directory that holds it")));
            }
        }
        Ok(())
    }

    fn check_children(&self, listing: &Listing, version: u64) -> Result {
        let children = self.children(&listing.dir);
        for field in Fields::of(&listing.names) {
            let name = decode_name(field, version);
            if children.binary_search_by(|child| child.name().as_bytes().cmp(&name)).is_err() {
                let path = quoted(&[&listing.dir, &b"/"[..], &name].concat());
                return Err(Error::bad_data(format!("{INDEX} lists {path} in its directory, but has no line for it")));
            }
        }
        Ok(())
    }
}

/// What the line of a directory says is in it.
struct Listing {
    dir: Box<[u8]>,
    /// Fields that are still encoded.
    names: Box<[u8]>,
}

struct Parser {
    version: u64,
    entries: Vec<Entry>,
    listings: Vec<Listing>,
    /// The name of each part, for its files to share.
    parts: HashMap<Vec<u8>, Arc<OsStr>>,
}

impl Parser {
    fn add(&mut self, line: &[u8]) -> Result {
        let mut fields = Fields::of(line);
        let path = checked_path(decode_name(fields.text("the path")?, self.version))?;
        let kind = fields.text("the kind")?;
        let part_or_properties = fields.text("the part")?;
        let start = fields.number("the offset")?;
        let len = fields.number("the length")?;
        let entry = match kind {
            b"dir" => {
                self.listings.push(Listing { dir: path.clone(), names: fields.rest().into() });
                Entry { path, modified: self.time_in(part_or_properties)?, extent: None }
            }
            b"file" => {
                let extent = Extent { part: self.part(part_or_properties), start, len };
                Entry { path, modified: self.time_in(fields.next().unwrap_or_default())?, extent: Some(extent) }
            }
            _ => return Err(Error::bad_data(format!("the kind cannot be {}", quoted(kind)))),
        };
        self.entries.push(entry);
        Ok(())
    }

    fn part(&mut self, name: &[u8]) -> Arc<OsStr> {
        self.parts.entry(name.to_vec()).or_insert_with(|| OsStr::from_bytes(name).into()).clone()
    }

    /// The mode, the owner and the group follow the time. Hadoop shows those of the part instead, which decide access.
    fn time_in(&self, properties: &[u8]) -> Result<Option<i64>> {
        if self.version < 3 {
            return Ok(None);
        }
        let time: i64 = Fields::of(&lines::decode(properties)).number("the time")?;
        Ok(Some(time.clamp(-FARTHEST_TIME, FARTHEST_TIME)))
    }
}

fn decode_name(field: &[u8], version: u64) -> Vec<u8> {
    if version == 1 { field.to_vec() } else { lines::decode(field) }
}

/// Refuses a path that could lead a copy out of its target.
fn checked_path(path: Vec<u8>) -> Result<Box<[u8]>> {
    if path == b"/" {
        return Ok(Box::default());
    }
    let is_plain = |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.contains(&0);
    match path.strip_prefix(b"/") {
        Some(names) if names.split(|&byte| byte == b'/').all(is_plain) => Ok(path.into()),
        _ => Err(Error::bad_data(format!("{} is not a plain path inside the archive", quoted(&path)))),
    }
}
