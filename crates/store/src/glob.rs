//! Matches a glob against a file system, one path component at a time.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use howdah_core::os::Threads;
use howdah_core::{Error, Result};

use super::pattern::{SPECIAL, Wildcards, alternatives};
use super::{FileStatus, FileSystem, Path};

/// How many directories are listed at once. On a server, a listing is mostly waiting.
pub const LISTERS: usize = 16;

/// How the directories are listed in which the last component of a pattern is matched.
pub(super) type List = fn(&dyn FileSystem, &Path) -> Result<Vec<FileStatus>>;

/// What a glob found.
#[derive(Default)]
pub struct Expansion {
    /// Sorted by path, each once.
    pub matches: Vec<FileStatus>,
    /// The one path that was meant, without its escapes, if there was no wildcard. It need not exist.
    pub literal: Option<Path>,
    /// The alternatives in braces that matched nothing.
    pub unmatched: Vec<String>,
    /// Hidden directories that a wildcard led through.
    pub hidden_parents: Vec<Path>,
}

/// Expands `pattern` below `start`, which is never itself read as a pattern.
///
/// Hadoop reads a file or directory named `a[1]` or `a\b` as a glob, and so silently takes `a1` or `ab`. Here the
/// literal name wins if the pattern matches nothing else, and it is an error if both exist.
pub(super) fn expand(fs: &dyn FileSystem, start: &Path, glob: &std::path::Path, list: List) -> Result<Expansion> {
    let mut found = Expansion::default();
    let outcome = found.search(fs, start, glob.as_os_str().as_bytes(), list);
    // Each component that has a special character is also tried as a plain name.
    let mut literal = start.clone();
    let mut rest = glob.iter();
    while let Some(name) = rest.next() {
        literal = literal.join(name);
        if !name.as_bytes().iter().any(|byte| SPECIAL.contains(byte)) {
            continue;
        }
        // A long pattern is no valid name, and the file system may say so with an error.
        let status = fs.status(&literal).ok().flatten();
        if !status.is_some_and(|status| status.is_dir || rest.as_path().as_os_str().is_empty()) {
            break;
        }
        let Some(other) = found.matches.first() else { return expand(fs, &literal, rest.as_path(), list) };
        if !found.matches.iter().any(|matched| matched.path.starts_with(&literal)) {
            return Err(Error::msg(format!("{literal} exists, but as a pattern it matches {}", other.path)).with_hint(
                r"put a backslash before each of * ? [ ] { } \ that is part of the name, or name the other file",
            ));
        }
    }
    outcome.map(|()| found)
}

impl Expansion {
    fn search(&mut self, fs: &dyn FileSystem, start: &Path, glob: &[u8], list: List) -> Result {
        let choices = alternatives(glob)?;
        for choice in &choices {
            let matches = self.follow(fs, start, choice, list)?;
            if matches.is_empty() && choices.len() > 1 {
                self.unmatched.push(String::from_utf8_lossy(choice).into_owned());
            }
            self.matches.extend(matches);
        }
        if choices != [glob] {
            self.literal = None;
        }
        self.matches.sort_by(|a, b| a.path.cmp(&b.path));
        self.matches.dedup_by(|a, b| a.path == b.path);
        Ok(())
    }

    /// Lists a directory only where a component has a wildcard.
    fn follow(&mut self, fs: &dyn FileSystem, start: &Path, glob: &[u8], list: List) -> Result<Vec<FileStatus>> {
        let components = glob.split(|&byte| byte == b'/').map(Wildcards::new).collect::<Result<Vec<_>>>()?;
        let mut reached = vec![Place { path: start.clone(), status: None }];
        for (depth, component) in components.iter().enumerate() {
            if let Some(name) = component.literal() {
                for place in &mut reached {
                    *place = Place { path: place.path.join(OsStr::from_bytes(&name)), status: None };
                }
                continue;
            }
            let is_last = depth + 1 == components.len();
            let mut dirs = existing(fs, std::mem::take(&mut reached))?;
            dirs.retain(|status| status.is_dir);
            let matches_in = |dir: &FileStatus| -> Result<_> {
                let mut entries = if is_last { list(fs, &dir.path)? } else { fs.list(&dir.path)? };
                entries.retain(|entry| (is_last || entry.is_dir) && component.matches(entry.path.name()));
                Ok(entries)
            };
            for entry in Threads::up_to(LISTERS).try_map(&dirs, matches_in)?.into_iter().flatten() {
                if !is_last && entry.path.is_hidden() {
                    self.hidden_parents.push(entry.path.clone());
                }
                reached.push(Place { path: entry.path.clone(), status: Some(entry) });
            }
        }
        if components.iter().all(|component| component.literal().is_some()) {
            self.literal = reached.first().map(|place| place.path.clone());
        }
        existing(fs, reached)
    }
}

/// A path that the components so far lead to.
struct Place {
    path: Path,
    /// Known if a listing found it. Otherwise it may not exist.
    status: Option<FileStatus>,
}

/// The statuses of those `places` that exist.
fn existing(fs: &dyn FileSystem, places: Vec<Place>) -> Result<Vec<FileStatus>> {
    let mut unknown = Vec::new();
    let mut found = Vec::new();
    for place in places {
        match place.status {
            Some(status) => found.push(status),
            None => unknown.push(place.path),
        }
    }
    found.extend(Threads::up_to(LISTERS).try_map(&unknown, |path| fs.status(path))?.into_iter().flatten());
    Ok(found)
}
