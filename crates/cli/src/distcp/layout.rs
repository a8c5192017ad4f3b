//! Hadoop's rules for paths: which sources there are, and what each is called in the target.

use howdah_core::{Context, Error, Result};
use howdah_store::copy::{DraftTag, refuse_overlap, without_links};
use howdah_store::{Files, Item, Path};

use super::filters::Filters;
use super::options::{Existing, Options};
use super::tree::{Entry, Listing, Tree};

/// Through this prefix Hadoop copies encrypted bytes, with the extended attributes that hold their keys.
const RAW: &str = "/.reserved/raw";

/// What is copied where.
pub struct Layout {
    /// What the patterns match.
    pub sources: Vec<Item>,
    /// The target, or with `-atomic` the path that stands in for it.
    pub target: Item,
    pub shape: Shape,
    /// Marks the unfinished copies of this command, and of any other from the same sources.
    pub tag: DraftTag,
}

/// How the sources relate to the target.
pub enum Shape {
    /// The target is the copy of the one source, a file.
    File,
    /// The target is the copy of the one source, a directory.
    Directory,
    /// These go into the target. They are sorted, and none has the name of another.
    Entries(Vec<Entry>),
    /// These two would have the same name in the target.
    Clash(Path, Path),
}

impl Layout {
    /// Looks up the sources and the target, and changes nothing.
    pub fn new(files: &Files, options: &Options, filters: &Filters) -> Result<Self> {
        let mut patterns = options.sources.clone();
        if let Some(list) = &options.source_list {
            let lines = super::read_lines(files, &files.qualify(list)?).context(|| "-f")?;
            patterns = lines.iter().map(Path::parse).collect::<Result<_>>()?;
            if patterns.is_empty() {
                return Err(Error::usage(format!("Nothing to process: {list} names no source")));
            }
        }
        let mut sources = Vec::new();
        let mut description = Vec::new();
        for pattern in &patterns {
            let matches = files.glob(pattern)?;
            if matches.is_empty() {
                return Err(Error::usage(format!("{pattern} doesn't exist")));
            }
            let fs = files.of(pattern)?;
            sources.extend(matches.into_iter().map(|status| Item::found(&fs, status)));
            description.extend(files.qualify(pattern)?.to_os_string().into_encoded_bytes());
        }
        let path = files.qualify(&options.target)?;
        let target = Item::at(files, &path.to_os_string(), path.clone())?;
        check_target(options, &sources, &target)?;
        let shape = shape(files, options, filters, &sources, &target)?;
        Ok(Self { sources, target, shape, tag: DraftTag::of(&description) })
    }

    /// The directory in which the copies, and their drafts, are made.
    pub fn base(&self) -> Path {
        match self.shape {
            Shape::File => self.target.path.join(".."),
            _ => self.target.path.clone(),
        }
    }

    /// The sources and the target.
    pub fn ends(&self) -> impl Iterator<Item = &Item> {
        self.sources.iter().chain([&self.target])
    }
}

fn check_target(options: &Options, sources: &[Item], target: &Item) -> Result {
    if let Some(raw) = sources.iter().chain([target]).find(|item| item.path.as_std().starts_with(RAW)) {
        return Err(Error::usage(format!("howdah does not support paths under {RAW}, such as {raw}")));
    }
    if target.status.is_some() && !target.is_dir() {
        match sources {
            [source] if !source.is_dir() => {}
            [source] => return Err(Error::usage(format!("Cannot copy {source}, which is not a file to {target}"))),
            _ => return Err(Error::usage(format!("Multiple source being copied to a file: {target}"))),
        }
    }
    if options.is_atomic && target.status.is_some() {
        return Err(Error::usage(format!("Target path for atomic-commit already exists: {target}")));
    }
    if options.is_atomic && target.fs.creates_atomically() {
        return Err(Error::usage(format!(
            "-atomic needs a store that renames in one step, and {target} is not on one"
        ))
        .with_hint("leave it out: each file still shows only when it is whole"));
    }
    Ok(())
}

fn shape(files: &Files, options: &Options, filters: &Filters, sources: &[Item], target: &Item) -> Result<Shape> {
    // A mount table gives a file a second name, and a file in an archive goes when the archive does.
    let real = |item: &Item| -> Result<Item> {
        Ok(Item { path: files.resolve(&files.outside_archive(&item.path)?)?, ..item.clone() })
    };
    let is_alone = sources.len() == 1;
    if is_alone && !sources[0].is_dir() && !target.is_dir() {
        refuse_overlap(&real(&sources[0])?, &real(target)?).map_err(Error::usage)?;
        return Ok(Shape::File);
    }
    let takes_contents = options.existing != Existing::Kept || (is_alone && target.status.is_none());
    let mut entries = Vec::new();
    for source in sources {
        let gives_contents = source.is_dir() && (takes_contents || source.path.parent().is_none());
        let copy = if gives_contents { target.clone() } else { target.at_path(target.path.join(source.path.name())) };
        refuse_overlap(&real(source)?, &real(&copy)?).map_err(Error::usage)?;
        // Such a source could be deleted or written over before it has been read.
        let covered = if options.deletes { target } else { &copy };
        if without_links(&real(source)?.path).starts_with(&without_links(&real(covered)?.path)) {
            return Err(Error::usage(format!("The source {source} lies inside the target {covered}")));
        }
        if gives_contents && is_alone {
            return Ok(Shape::Directory);
        } else if gives_contents {
            entries.extend(Entry::all_in(source, b"")?);
        } else {
            entries.push(Entry::new(b"", source.clone()));
        }
    }
    without_clashes(entries, filters)
}

/// Two sources can clash only by the names that they have at the top of the target, since even two directories may
/// not share a name. What is filtered out clashes with nothing.
fn without_clashes(mut entries: Vec<Entry>, filters: &Filters) -> Result<Shape> {
    entries.sort_by(|a, b| a.item.path.name().cmp(b.item.path.name()));
    let mut kept = Vec::new();
    for namesakes in entries.chunk_by(|a, b| a.item.path.name() == b.item.path.name()) {
        let mut first: Option<&Entry> = None;
        for entry in namesakes {
            if namesakes.len() > 1 && is_wholly_excluded(entry, filters)? {
                continue;
            }
            if let Some(other) = first.replace(entry) {
                return Ok(Shape::Clash(other.item.path.clone(), entry.item.path.clone()));
            }
        }
        kept.push(first.unwrap_or(&namesakes[0]).clone());
    }
    kept.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(Shape::Entries(kept))
}

fn is_wholly_excluded(top: &Entry, filters: &Filters) -> Result<bool> {
    let mut tree = Tree::of(vec![top.clone()], Listing::ByDirectory);
    while let Some(entry) = tree.take()? {
        if !filters.exclude(&entry.item.path)? {
            return Ok(false);
        }
        if entry.item.is_dir() {
            tree.enter(&entry)?;
        }
    }
    Ok(true)
}
