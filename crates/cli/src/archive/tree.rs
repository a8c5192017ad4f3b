//! Finds all that goes into an archive.

use std::collections::BTreeMap;

use howdah_core::os::Threads;
use howdah_core::{Error, Result};
use howdah_store::{FileStatus, FileSystem, Files, LISTERS, Node, Path};

use super::options::Options;
use super::{LOGGER, check_signals};

/// The sources, all below them, and the directories on the way to them. Sources that overlap are in it once.
pub struct Tree {
    parent: Path,
    /// By their paths in the archive, which start with a slash.
    pub entries: BTreeMap<String, FileStatus>,
}

impl Tree {
    pub fn walk(files: &Files, options: &Options) -> Result<Self> {
        let fs = files.of(&options.parent)?;
        let sources = find_sources(files, options)?;
        let mut tree = Self { parent: options.parent.clone(), entries: BTreeMap::new() };
        tree.add_all_below(&*fs, sources.clone())?;
        for source in &sources {
            for dir in source.path.ancestors().take_while(|dir| dir.starts_with(&options.parent)) {
                let path = tree.path_in_archive(&dir)?;
                if tree.entries.contains_key(&path) {
                    break;
                }
                tree.entries.insert(path, fs.existing(&dir)?);
            }
        }
        Ok(tree)
    }

    /// The names in each directory that has any, by its path in the archive.
    pub fn names(&self) -> BTreeMap<&str, Vec<String>> {
        let mut names: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in self.entries.keys() {
            match path.rsplit_once('/') {
                None | Some((_, "")) => {}
                Some(("", name)) => names.entry("/").or_default().push(name.to_owned()),
                Some((dir, name)) => names.entry(dir).or_default().push(name.to_owned()),
            }
        }
        names
    }

    /// Goes down a level at a time, and lists the directories of a level at once.
    fn add_all_below(&mut self, fs: &dyn FileSystem, mut level: Vec<FileStatus>) -> Result {
        while !level.is_empty() {
            let mut dirs = Vec::new();
            for entry in level {
                if entry.node == Node::BrokenLink {
                    log::warn!(target: LOGGER, "{} is a link that leads nowhere, and is left out", entry.path);
                    continue;
                }
                let dir = entry.is_dir.then(|| entry.clone());
                if self.entries.insert(self.path_in_archive(&entry.path)?, entry).is_none() {
                    dirs.extend(dir);
                }
            }
            let list = |dir: &FileStatus| {
                check_signals()?;
                dir.refuse_loop()?;
                fs.list(&dir.path)
            };
            level = Threads::up_to(LISTERS).try_map(&dirs, list)?.into_iter().flatten().collect();
        }
        Ok(())
    }

    fn path_in_archive(&self, path: &Path) -> Result<String> {
        let Ok(below) = path.as_std().strip_prefix(self.parent.as_std()) else {
            let error = Error::msg(format!("Source path {path} is not relative to {}", self.parent));
            return Err(error.with_hint("the parent cannot be a pattern, but a source can"));
        };
        match below.to_str() {
            Some(text) => Ok(format!("/{text}")),
            None => Err(Error::msg(format!("{path:?} cannot be archived, as its name is not UTF-8"))),
        }
    }
}

/// What the sources match. Hadoop passes over one that does not exist, which would hide a slip of the finger.
fn find_sources(files: &Files, options: &Options) -> Result<Vec<FileStatus>> {
    let whole = std::slice::from_ref(&options.parent);
    let patterns = if options.sources.is_empty() { whole } else { &options.sources };
    let mut found = Vec::new();
    let mut missing = None;
    for pattern in patterns {
        let mut expansion = files.expand(pattern)?;
        expansion.matches.retain(|status| status.node != Node::BrokenLink);
        if expansion.matches.is_empty() {
            match expansion.literal {
                Some(path) => missing = missing.or(Some(path)),
                None => log::warn!(target: LOGGER, "Nothing matches {pattern}"),
            }
        }
        found.extend(expansion.matches);
    }
    if found.is_empty() {
        let patterns: Vec<_> = patterns.iter().map(Path::to_string).collect();
        return Err(Error::msg(format!(
            "The resolved paths set is empty.  Please check whether the srcPaths exist, where srcPaths = [{}]",
            patterns.join(", ")
        )));
    }
    match missing {
        Some(path) => Err(Error::msg(format!("Source {path} does not exist."))),
        None => Ok(found),
    }
}
