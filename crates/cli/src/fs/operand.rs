//! Turns the words of a command line into [`Item`]s, which keep the form in which the user wrote them.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use howdah_core::Result;
use howdah_store::{Expansion, Files, Item, Path, Pattern, not_found};

/// The path `word` on this machine, unless it names a file system.
pub(super) fn local(files: &Files, word: &OsStr) -> Result<Item> {
    let mut path = Path::parse(word)?;
    if path.scheme().is_none() {
        path = Path::local(path.as_std());
    }
    Item::at(files, word, files.qualify(&path)?)
}

/// What the pattern `word` matches. A plain path gives one item even if it does not exist.
pub(super) fn expand(files: &Files, word: &OsStr) -> Result<Vec<Item>> {
    let pattern = Path::parse(word)?;
    items_of(files, word, &pattern, files.expand(&pattern)?)
}

/// What the pattern `word` matches or, if that is nothing, the new path of that name.
pub(super) fn expand_or_new(files: &Files, word: &OsStr) -> Result<Vec<Item>> {
    let pattern = Path::parse(word)?;
    if Pattern::new(pattern.as_std().as_os_str()).is_ok() {
        let mut found = files.expand(&pattern)?;
        // A new file that is called `a\b` keeps its backslash, which escapes nothing.
        if Pattern::has_idle_backslash(word) && found.literal != Some(files.qualify(&pattern)?) {
            found.literal = None;
        }
        if found.literal.is_some() || !found.matches.is_empty() {
            return items_of(files, word, &pattern, found);
        }
    }
    Ok(vec![Item::literal(files, word)?])
}

fn items_of(files: &Files, word: &OsStr, pattern: &Path, found: Expansion) -> Result<Vec<Item>> {
    if found.matches.is_empty() {
        let path = found.literal.ok_or_else(|| not_found(word))?;
        return Ok(vec![Item::at(files, word, path)?]);
    }
    let fs = files.of(pattern)?;
    let mut working_dir = None;
    if pattern.as_std().is_relative() {
        working_dir = Some(files.qualify(&pattern.with_path("."))?);
    }
    let is_found = found.literal.is_none();
    let mut items = Vec::new();
    for status in found.matches {
        let shown = match &working_dir {
            Some(dir) => relative(dir, &status.path),
            None => OsString::from_iter([uri_start(pattern).as_ref(), status.path.as_std().as_os_str()]),
        };
        items.push(Item { shown, path: status.path.clone(), fs: fs.clone(), status: Some(status), is_found });
    }
    Ok(items)
}

/// Whether the user's spelling says that `item` is a directory, as `out/` does.
pub(super) fn is_spelt_as_dir(item: &Item) -> bool {
    let last = item.shown.as_encoded_bytes().rsplit(|&byte| byte == b'/').next();
    matches!(last, Some(b"" | b"." | b".."))
}

/// Fails unless the directory exists in which `item` is to be created.
pub(super) fn require_parent(item: &Item) -> Result {
    let parent = if is_spelt_as_dir(item) { None } else { item.fs.status(&item.path.join(".."))? };
    match parent {
        // Other stores refuse this themselves. In a bucket the file would hide what is written below it.
        Some(parent) if !parent.is_dir && item.fs.creates_atomically() => {
            Err(item.error(format!("Parent path is not a directory: `{}'", parent.path)))
        }
        Some(_) => Ok(()),
        None if item.shown == item.path.to_os_string() => Err(item.error("No such file or directory")),
        None => Err(item.error(format!("No such file or directory: `{}'", item.path))),
    }
}

/// `file://`, `hdfs://HOST` or nothing.
pub(super) fn uri_start(path: &Path) -> String {
    match path.scheme() {
        Some(scheme) => format!("{scheme}://{}", path.authority().unwrap_or_default()),
        None => String::new(),
    }
}

/// The way from the directory `base` to `path`.
fn relative(base: &Path, path: &Path) -> OsString {
    let shared = base.as_std().iter().zip(path.as_std()).take_while(|(a, b)| a == b).count();
    let mut steps = PathBuf::new();
    for _ in base.as_std().iter().skip(shared) {
        steps.push("..");
    }
    steps.extend(path.as_std().iter().skip(shared));
    if steps.as_os_str().is_empty() { ".".into() } else { steps.into() }
}
