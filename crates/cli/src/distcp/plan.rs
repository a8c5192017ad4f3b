//! Walks the sources and the target side by side, and says what is to be done as it goes.
//!
//! It holds only the directories that it is in, so its memory does not grow with the tree.

use std::collections::HashMap;

use howdah_core::{Error, Result};
use howdah_store::copy::FileCopy;
use howdah_store::{Item, Path};

use super::as_name;
use super::filters::Filters;
use super::layout::{Layout, Shape};
use super::options::{Existing, Options};
use super::tree::{Entry, Listing, Tree};

/// Up to so many names are looked up in the target, which may be far larger than the sources. More are listed.
const FEW_NAMES: usize = 16;

/// Something to be done.
pub enum Action {
    /// A file of the sources, and what the target has in its place.
    File(FileCopy, Decision),
    /// The walk enters a directory of the sources, which the target may lack.
    Enter(FileCopy),
    /// The walk has given all that is in such a directory.
    Leave { dir: FileCopy, is_empty: bool },
    /// With `-delete`, something that the sources lack. A directory comes after its entries.
    Extra { path: Path, is_dir: bool },
    /// An unfinished copy that an earlier run has left.
    Leftover(Path),
    /// A part of the sources could not be listed.
    Unlisted(Error),
}

/// What becomes of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Copy,
    Skip,
    /// It is copied if it has changed. Its directory was last changed at this time.
    Update {
        dir_modified: i64,
    },
}

/// How a walk has ended.
#[derive(PartialEq, Eq)]
pub enum Walk {
    Complete,
    /// A flat listing was not in order, so the walk must be made again, by directories.
    OutOfOrder,
}

/// Calls `act` for each action. An error of `act` ends the walk.
pub fn walk(
    layout: &Layout,
    options: &Options,
    filters: &Filters,
    listing: Listing,
    act: &mut dyn FnMut(Action) -> Result,
) -> Result<Walk> {
    let first = &layout.sources[0];
    let (sources, targets) = match &layout.shape {
        Shape::Directory if layout.target.is_dir() => {
            (Tree::inside(first, listing)?, Tree::inside(&layout.target, listing)?)
        }
        Shape::Directory => (Tree::inside(first, listing)?, Tree::of(Vec::new(), listing)),
        Shape::Entries(entries) => {
            (Tree::of(entries.clone(), listing), Tree::of(namesakes(layout, options, entries)?, listing))
        }
        Shape::File => {
            let entries = vec![Entry { key: layout.target.path.name().as_encoded_bytes().into(), item: first.clone() }];
            let present = namesakes(layout, options, &entries)?;
            (Tree::of(entries, listing), Tree::of(present, listing))
        }
        Shape::Clash(..) => unreachable!("sources that clash are refused"),
    };
    let deletes = options.deletes && !matches!(layout.shape, Shape::File);
    let (open, files, tops) = Default::default();
    Planner { layout, base: layout.base(), options, filters, deletes, sources, targets, open, files, tops, act }.run()
}

/// The entries at the top of the target that matter for `entries`.
fn namesakes(layout: &Layout, options: &Options, entries: &[Entry]) -> Result<Vec<Entry>> {
    let target = &layout.target;
    let is_one_file = matches!(layout.shape, Shape::File);
    if !is_one_file && target.status.is_none() {
        return Ok(Vec::new());
    }
    if !is_one_file && (options.deletes || entries.len() > FEW_NAMES) {
        return Entry::all_in(target, b"");
    }
    let base = layout.base();
    let mut found = Vec::new();
    for entry in entries {
        found.extend(if is_one_file {
            target.status.clone()
        } else {
            target.fs.status(&base.join(as_name(&entry.key)))?
        });
    }
    // An object store has no drafts, and one may write to a directory that one may not list.
    if !target.fs.creates_atomically() {
        found.extend(target.fs.list(&base).unwrap_or_default().into_iter().filter(|file| layout.tag.marks(&file.path)));
    }
    let mut found: Vec<_> = found.into_iter().map(|status| Entry::new(b"", Item::found(&target.fs, status))).collect();
    found.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(found)
}

struct Planner<'a> {
    layout: &'a Layout,
    base: Path,
    options: &'a Options,
    filters: &'a Filters,
    deletes: bool,
    sources: Tree,
    targets: Tree,
    /// The directories that the walk is in, the innermost last.
    open: Vec<Directory>,
    /// The keys of the files that a directory of the same name may yet follow. Each starts with the one before.
    files: Vec<Vec<u8>>,
    /// When the directories were last changed whose files go to the top of the target.
    tops: HashMap<Path, i64>,
    act: &'a mut dyn FnMut(Action) -> Result,
}

struct Directory {
    key: Vec<u8>,
    role: Role,
    /// When the source's directory was last changed.
    modified: i64,
    /// Whether anything in it is copied or kept.
    has_entries: bool,
}

enum Role {
    Copied(Box<FileCopy>),
    /// It is filtered out, though its entries need not be.
    Excluded,
    /// Only the target has it.
    Extra(Path),
}

impl Planner<'_> {
    fn run(mut self) -> Result<Walk> {
        loop {
            let source_key = match self.sources.peek() {
                Ok(key) => key,
                Err(error) => {
                    (self.act)(Action::Unlisted(error))?;
                    continue;
                }
            };
            // Without -delete, the rest of a bucket is of no interest.
            let is_done = source_key.is_none() && !self.deletes && self.layout.target.fs.creates_atomically();
            let target_key = if is_done { None } else { self.targets.peek()? };
            let (has_source, has_target) = match (source_key, target_key) {
                (Some(source), Some(target)) => (source <= target, target <= source),
                (source, target) => (source.is_some(), target.is_some()),
            };
            if self.sources.is_out_of_order || self.targets.is_out_of_order {
                return Ok(Walk::OutOfOrder);
            }
            let source = if has_source { self.sources.take()? } else { None };
            let target = if has_target { self.targets.take()? } else { None };
            let Some(key) = source.as_ref().or(target.as_ref()).map(|entry| entry.key.clone()) else { break };
            self.leave_directories(Some(&key))?;
            while self.files.pop_if(|file| !key.starts_with(file)).is_some() {}
            match (source, target) {
                (Some(source), target) if source.item.is_dir() => self.directory(source, target)?,
                (Some(source), target) => self.file(source, target)?,
                (None, target) => self.extra(target.expect("one of the two has the key"))?,
            }
            if !key.ends_with(b"/") {
                self.files.push(key);
            }
        }
        self.leave_directories(None)?;
        Ok(Walk::Complete)
    }

    /// Leaves the directories that do not hold the entry with the key `next`.
    fn leave_directories(&mut self, next: Option<&[u8]>) -> Result {
        while let Some(dir) = self.open.pop_if(|dir| !next.is_some_and(|key| key.starts_with(&dir.key))) {
            match dir.role {
                Role::Copied(copy) => {
                    self.note_entry();
                    (self.act)(Action::Leave { dir: *copy, is_empty: !dir.has_entries })?;
                }
                _ if dir.has_entries => self.note_entry(),
                Role::Excluded => {}
                Role::Extra(path) => (self.act)(Action::Extra { path, is_dir: true })?,
            }
        }
        Ok(())
    }

    fn note_entry(&mut self) {
        if let Some(dir) = self.open.last_mut() {
            dir.has_entries = true;
        }
    }

    fn pair(&self, source: Entry, target: Option<Entry>) -> FileCopy {
        let target = match target {
            Some(found) => found.item,
            None => self.layout.target.at_path(self.base.join(as_name(&source.key))),
        };
        FileCopy { source: source.item, target }
    }

    fn directory(&mut self, source: Entry, target: Option<Entry>) -> Result {
        let is_excluded = self.filters.exclude(&source.item.path)?;
        let key = source.key.clone();
        let has_namesake = self.files.last().is_some_and(|file| file[..] == key[..key.len() - 1]);
        if has_namesake && !is_excluded {
            return Err(cannot_replace(&self.base.join(as_name(&key)), "file", "dir"));
        }
        if let Err(error) = self.sources.enter(&source) {
            // The target's directory is not entered either, so nothing in it is taken for extra.
            self.note_entry();
            return (self.act)(Action::Unlisted(error));
        }
        if let Some(target) = &target {
            self.targets.enter(target)?;
        }
        let modified = source.item.status()?.modified;
        let has_entries = is_excluded && target.is_some();
        let copy = self.pair(source, target);
        let role = if is_excluded {
            Role::Excluded
        } else {
            (self.act)(Action::Enter(copy.clone()))?;
            Role::Copied(Box::new(copy))
        };
        self.open.push(Directory { key, role, modified, has_entries });
        Ok(())
    }

    fn file(&mut self, source: Entry, target: Option<Entry>) -> Result {
        if self.filters.exclude(&source.item.path)? {
            if target.is_some() {
                self.note_entry();
            }
            return Ok(());
        }
        self.note_entry();
        if target.is_none() && self.target_has_directory(&source.key)? {
            return Err(cannot_replace(&self.base.join(as_name(&source.key)), "dir", "file"));
        }
        let decision = match self.options.existing {
            _ if target.is_none() => Decision::Copy,
            Existing::Updated => Decision::Update { dir_modified: self.dir_modified(&source.item)? },
            Existing::Kept if !matches!(self.layout.shape, Shape::File) => Decision::Skip,
            _ => Decision::Copy,
        };
        let file = self.pair(source, target);
        (self.act)(Action::File(file, decision))
    }

    /// When the directory of the source `file` was last changed.
    fn dir_modified(&mut self, file: &Item) -> Result<i64> {
        if let Some(dir) = self.open.last() {
            return Ok(dir.modified);
        }
        // A directory in a bucket has no time.
        if file.fs.creates_atomically() {
            return Ok(0);
        }
        let parent = file.path.join("..");
        if let Some(&modified) = self.tops.get(&parent) {
            return Ok(modified);
        }
        let modified = file.fs.existing(&parent)?.modified;
        self.tops.insert(parent, modified);
        Ok(modified)
    }

    /// Whether the target has a directory in the place of the file whose key is `key`.
    fn target_has_directory(&mut self, key: &[u8]) -> Result<bool> {
        let Some(next) = self.targets.peek()? else { return Ok(false) };
        match next.strip_prefix(key).and_then(<[u8]>::first) {
            Some(b'/') => Ok(true),
            // Names such as `a.txt` come between `a` and `a/`.
            Some(&byte) if byte < b'/' => {
                let status = self.layout.target.fs.status(&self.base.join(as_name(key)))?;
                Ok(status.is_some_and(|status| status.is_dir))
            }
            _ => Ok(false),
        }
    }

    /// Something that only the target has.
    fn extra(&mut self, entry: Entry) -> Result {
        let path = entry.item.path.clone();
        if !entry.item.is_dir() && self.layout.tag.marks(&path) {
            return (self.act)(Action::Leftover(path));
        }
        if !self.deletes {
            return Ok(());
        }
        let is_protected = self.is_protected(&entry)?;
        // A link is deleted itself. What it leads to is not the target's.
        if entry.item.is_dir() && !entry.item.is_link() {
            self.targets.enter(&entry)?;
            self.open.push(Directory {
                key: entry.key,
                role: Role::Extra(path),
                modified: 0,
                has_entries: is_protected,
            });
        } else if is_protected {
            self.note_entry();
        } else {
            (self.act)(Action::Extra { path, is_dir: false })?;
        }
        Ok(())
    }

    /// Whether a filter matches the entry of the target, or would match it if it were in a source.
    fn is_protected(&self, entry: &Entry) -> Result<bool> {
        if self.filters.exclude(&entry.item.path)? {
            return Ok(true);
        }
        for source in self.layout.sources.iter().filter(|source| source.is_dir() && !self.filters.is_empty()) {
            if self.filters.exclude(&source.path.join(as_name(&entry.key)))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn cannot_replace(path: &Path, target_is: &str, source_is: &str) -> Error {
    Error::msg(format!("Can't replace {path}. Target is {target_is}, Source is {source_is}"))
}
