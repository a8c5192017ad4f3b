//! Which directories `replace-partitions` replaces, and when replacing them would lose or mix data.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;

use howdah_core::{Error, Result};

use super::SUCCESS;
use crate::{FileStatus, FileSystem, Path};

/// The partitions that a job replaces in `table` by writing `files`: the topmost directories that hold any of them.
/// All are relative to the table. It fails if the table could not take them without losing or mixing data.
pub fn partitions_to_replace(fs: &dyn FileSystem, table: &Path, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut holding_files = BTreeSet::new();
    for file in files {
        match file.parent() {
            Some(dir) if !dir.as_os_str().is_empty() => {
                holding_files.insert(dir);
            }
            _ if file.as_os_str() == SUCCESS => {}
            _ => return Err(refusal(table, format!("the job has written {} outside any partition", file.display()))),
        }
    }
    let mut partitions: Vec<PathBuf> = Vec::new();
    // Paths sort by their components, so a directory comes just before those below it.
    for dir in &holding_files {
        if !partitions.last().is_some_and(|above| dir.starts_with(above)) {
            partitions.push(dir.to_path_buf());
        }
    }

    let written: BTreeSet<_> = holding_files.iter().flat_map(|dir| dir.ancestors()).collect();
    let mut old = OldTable { fs, root: table, listings: BTreeMap::new() };
    let visible: Vec<_> = partitions.iter().filter(|dir| !dir.iter().any(|name| is_hidden(table, name))).collect();
    for partition in &visible {
        old.check_above(partition)?;
        old.check_below(partition, &written)?;
    }
    old.check_columns(&visible)?;
    Ok(partitions)
}

fn is_hidden(table: &Path, name: &OsStr) -> bool {
    table.join(name).is_hidden()
}

/// The table as it is before the job publishes.
struct OldTable<'a> {
    fs: &'a dyn FileSystem,
    root: &'a Path,
    listings: BTreeMap<PathBuf, Listing>,
}

/// The visible entries of a directory. One that does not exist has none.
#[derive(Default)]
struct Listing {
    first_file: Option<Path>,
    dirs: BTreeSet<PathBuf>,
}

impl OldTable<'_> {
    fn list(&mut self, dir: &std::path::Path) -> Result<&Listing> {
        if !self.listings.contains_key(dir) {
            let mut listing = Listing::default();
            for entry in self.entries(dir)?.into_iter().filter(|entry| !entry.path.is_hidden()) {
                if entry.is_dir {
                    listing.dirs.insert(dir.join(entry.path.name()));
                } else {
                    listing.first_file.get_or_insert(entry.path);
                }
            }
            self.listings.insert(dir.to_owned(), listing);
        }
        Ok(&self.listings[dir])
    }

    fn entries(&mut self, dir: &std::path::Path) -> Result<Vec<FileStatus>> {
        let exists = match dir.parent() {
            Some(parent) => self.list(parent)?.dirs.contains(dir),
            None => self.fs.status(self.root)?.is_some(),
        };
        if exists { self.fs.list(&self.root.join(dir)) } else { Ok(Vec::new()) }
    }

    /// A file above a new partition may hold the same records, and would stay.
    fn check_above(&mut self, partition: &std::path::Path) -> Result {
        for dir in partition.ancestors().skip(1) {
            if let Some(file) = self.list(dir)?.first_file.clone() {
                let why = format!("the job has written {}, and the table has {file} above that", partition.display());
                return Err(refusal(self.root, why));
            }
        }
        Ok(())
    }

    /// A directory inside a partition would go with it.
    fn check_below(&mut self, partition: &std::path::Path, written: &BTreeSet<&std::path::Path>) -> Result {
        let mut pending = vec![partition.to_owned()];
        while let Some(dir) = pending.pop() {
            if !written.contains(&*dir) {
                let (partition, dir) = (partition.display(), dir.display());
                let why = format!("replacing {partition} would remove {dir}, which the job has not written");
                return Err(refusal(self.root, why));
            }
            pending.extend(self.list(&dir)?.dirs.iter().cloned());
        }
        Ok(())
    }

    /// Readers take a table's columns from names such as `dt=…`, so new directories must have those of the old.
    fn check_columns(&mut self, partitions: &[&PathBuf]) -> Result {
        let mut layouts: BTreeMap<PathBuf, BTreeSet<String>> = BTreeMap::new();
        for partition in partitions {
            if let Some((base, columns)) = layout_of(partition) {
                layouts.entry(base).or_default().insert(columns);
            }
        }
        for (base, new) in layouts {
            if let Some((_, old)) = self.first_partition(&base)?.and_then(|sample| layout_of(&sample))
                && !new.contains(&old)
            {
                let new = Vec::from_iter(new).join(" and ");
                return Err(refusal(self.root, format!("its partitions are {old}, and the job's are {new}")));
            }
        }
        Ok(())
    }

    /// The first directory that holds a file, at or below one of the `name=value` directories in `base`.
    fn first_partition(&mut self, base: &std::path::Path) -> Result<Option<PathBuf>> {
        let mut pending: Vec<_> = self.list(base)?.dirs.iter().rev().cloned().collect();
        pending.retain(|dir| layout_of(dir).is_some());
        while let Some(dir) = pending.pop() {
            let listing = self.list(&dir)?;
            if listing.first_file.is_some() {
                return Ok(Some(dir));
            }
            pending.extend(listing.dirs.iter().rev().cloned());
        }
        Ok(None)
    }
}

/// Splits `visits/dt=1/country=fr` into `visits` and `dt=…/country=…`. It is `None` if no name has a `=`.
fn layout_of(partition: &std::path::Path) -> Option<(PathBuf, String)> {
    let mut base = PathBuf::new();
    let mut columns = Vec::new();
    for name in partition {
        match name.to_string_lossy().split_once('=') {
            Some((column, _)) => columns.push(format!("{column}=…")),
            None if columns.is_empty() => base.push(name),
            None => columns.push("…".to_owned()),
        }
    }
    (!columns.is_empty()).then(|| (base, columns.join("/")))
}

fn refusal(table: &Path, why: String) -> Error {
    Error::usage(format!("cannot replace partitions of {table}: {why}"))
        .with_hint("nothing was changed; to give a table another layout, use howdah.output.mode=replace")
}
