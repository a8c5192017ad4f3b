//! Finds the files behind a job's input paths.

use std::collections::HashSet;

use howdah_core::os::Threads;
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::{FileStatus, FileSystem, Files, LISTERS, Node, Path};

use super::settings::{IGNORE_SUBDIRS, RECURSIVE};
use super::{Api, SplitSettings};
use crate::table::is_partition;

/// How many paths one log line names.
const NAMED: usize = 5;

/// Says whether the file at a path is read as a table.
pub(crate) type IsTable<'a> = &'a dyn Fn(&Path) -> bool;

/// The directories in which Delta Lake and Hudi record which of a table's files and rows still count.
const TABLE_LOGS: [&str; 2] = ["_delta_log", ".hoodie"];

pub(super) struct Listing<'a> {
    is_table: IsTable<'a>,
    logger: &'static str,
    recursive: bool,
    ignore_subdirs: bool,
    pub found: Vec<FileStatus>,
    hidden: Vec<Path>,
}

/// The input files, in the order of `inputs` and then by name.
pub(super) fn list<'a>(
    files: &Files,
    settings: &SplitSettings,
    inputs: &[Path],
    api: Api,
    is_table: IsTable<'a>,
) -> Result<Listing<'a>> {
    if inputs.is_empty() {
        return Err(Error::usage("No input paths specified in job"));
    }
    let mut listing = Listing {
        is_table,
        logger: api.logger(),
        recursive: settings.recursive,
        ignore_subdirs: settings.ignore_subdirs,
        found: Vec::new(),
        hidden: Vec::new(),
    };
    let mut missing = Vec::new();
    let mut first_missing = None;
    for (index, input) in inputs.iter().enumerate() {
        if let Some(error) = listing.add_input(files, input)? {
            missing.push(error);
            first_missing.get_or_insert(index);
        }
    }
    let Some(first_missing) = first_missing else {
        return listing.refuse_table_logs().map(|()| listing);
    };

    // As in Hadoop, `${…}` is always a variable and a comma always separates inputs, whichever files exist. The hints
    // are for someone who meant either as part of a name.
    let mut hints = Vec::new();
    if let Some(hint) = missing.iter().find_map(Error::hint) {
        hints.push(hint.to_owned());
    }
    if settings.inputs_had_variables {
        hints.push(r"${…} in an input is a variable, so if it is part of a name, write $\{…}".to_owned());
    }
    if settings.inputs_were_list && inputs.len() > 1 {
        let left = first_missing.min(inputs.len() - 2);
        let name = format!(r"{}\,{}", inputs[left], inputs[left + 1]);
        hints.push(format!("commas separate inputs, so if one is part of a name, write '{name}'"));
    }
    let messages: Vec<_> = missing.iter().map(Error::message).collect();
    let error = Error::new(ErrorKind::NotFound, messages.join("\n"));
    Err(if hints.is_empty() { error } else { error.with_hint(hints.join("; ")) })
}

impl Listing<'_> {
    /// Adds the files of one input, or returns why it has none.
    fn add_input(&mut self, files: &Files, input: &Path) -> Result<Option<Error>> {
        let fs = files.of(input)?;
        let expansion = files.expand_located(input)?;
        let (hidden, visible): (Vec<_>, Vec<_>) = expansion.matches.into_iter().partition(|m| m.path.is_hidden());
        if visible.is_empty() {
            return Ok(Some(missing(input, &files.qualify(input)?, expansion.literal.is_none(), hidden.first())));
        }
        for alternative in &expansion.unmatched {
            log::info!(target: self.logger, "Nothing matches {alternative}, an alternative of {input}");
        }
        for dir in expansion.hidden_parents.iter().filter(|dir| visible.iter().any(|m| m.path.starts_with(dir))) {
            log::warn!(target: self.logger, "The pattern {input} takes input from the hidden directory {dir}");
        }
        for status in hidden {
            self.skip(status);
        }
        self.add_all(&*fs, visible, true)?;
        Ok(None)
    }

    /// Adds `entries` in their order. If `enters`, the directories among them are listed, all at once, and added too.
    /// So are those of a table's partitions in any case.
    fn add_all(&mut self, fs: &dyn FileSystem, entries: Vec<FileStatus>, enters: bool) -> Result {
        // Hadoop's formats skip a partition too, if they are told to skip sub-directories.
        let (ignore_subdirs, is_table) = (self.ignore_subdirs, self.is_table);
        let enters_partition = |dir: &Path| is_partition(dir) && (!ignore_subdirs || is_table(dir));
        let is_entered =
            |entry: &FileStatus| entry.is_dir && !entry.path.is_hidden() && (enters || enters_partition(&entry.path));
        let dirs: Vec<_> = entries.iter().filter(|entry| is_entered(entry)).collect();
        let mut listings = Threads::up_to(LISTERS).try_map(&dirs, |dir| fs.list_located(&dir.path))?.into_iter();
        for entry in entries {
            if entry.path.is_hidden() {
                self.skip(entry);
            } else if !entry.is_dir {
                self.add_file(entry)?;
            } else if is_entered(&entry)
                && let Some(listing) = listings.next()
            {
                for child in listing.iter().filter(|child| child.is_dir && !child.path.is_hidden()) {
                    if self.recursive || is_partition(&child.path) {
                        child.refuse_loop()?;
                    }
                }
                let first = self.found.len();
                self.add_all(fs, listing, self.recursive)?;
                // Lines of text would lose the column that the directory's name gives.
                if !enters && !self.found[first..].iter().all(|file| (self.is_table)(&file.path)) {
                    return Err(not_a_file(&entry));
                }
            } else if !self.ignore_subdirs {
                return Err(not_a_file(&entry));
            }
        }
        Ok(())
    }

    /// Such a table's directory also holds rows that have been deleted or replaced.
    fn refuse_table_logs(&self) -> Result {
        let is_log = |path: &&Path| TABLE_LOGS.iter().any(|name| path.name() == *name);
        for log in self.hidden.iter().filter(is_log) {
            let Some(table) = log.parent() else { continue };
            if self.found.iter().any(|file| file.path.starts_with(&table) && (self.is_table)(&file.path)) {
                return Err(Error::bad_data(format!(
                    "{table} is a table of Delta Lake or Hudi, whose log howdah cannot read"
                ))
                .with_hint("its files may hold rows that have been deleted, so export the table to plain Parquet"));
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: FileStatus) -> Result {
        match file.node {
            Node::BrokenLink => Err(Error::new(
                ErrorKind::NotFound,
                format!("Input path does not exist: {} is a symbolic link that leads nowhere", file.path),
            )),
            Node::Special => {
                Err(Error::new(ErrorKind::Misconfigured, format!("Not a file: {} is a pipe or a device", file.path))
                    .with_hint("save its data in a file first: a job reads its input by position"))
            }
            Node::Plain | Node::Link => {
                self.found.push(file);
                Ok(())
            }
        }
    }

    fn skip(&mut self, hidden: FileStatus) {
        // An empty file, such as `_SUCCESS`, holds nothing that anyone could miss.
        if hidden.is_dir || hidden.len > 0 {
            self.hidden.push(hidden.path);
        }
    }

    pub fn log(&self) {
        if !self.hidden.is_empty() {
            log::info!(target: self.logger, "Skipping names that start with _ or . : {}", first_few(self.hidden.iter()));
        }
        let mut seen = HashSet::new();
        let repeated: Vec<_> = self.found.iter().map(|file| &file.path).filter(|path| !seen.insert(*path)).collect();
        if !repeated.is_empty() {
            log::info!(target: self.logger, "Reading once for each mention: {}", first_few(repeated.into_iter()));
        }
        if self.found.is_empty() {
            log::warn!(target: self.logger, "The input holds no files, so the job has nothing to read");
        }
    }
}

fn not_a_file(dir: &FileStatus) -> Error {
    Error::new(ErrorKind::Misconfigured, format!("Not a file: {}", dir.path))
        .with_hint(format!("read sub-directories with -D {RECURSIVE}=true, or skip them with -D {IGNORE_SUBDIRS}=true"))
}

fn first_few<'a>(paths: impl ExactSizeIterator<Item = &'a Path>) -> String {
    let more = paths.len().saturating_sub(NAMED);
    let named = paths.take(NAMED).map(Path::to_string).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}

fn missing(input: &Path, qualified: &Path, is_pattern: bool, hidden: Option<&FileStatus>) -> Error {
    let error = Error::msg(match (is_pattern, hidden) {
        (true, _) => format!("Input Pattern {qualified} matches 0 files"),
        (false, Some(_)) => format!("Input path is hidden: {qualified}"),
        (false, None) => format!("Input path does not exist: {qualified}"),
    });
    match hidden {
        Some(hidden) => error.with_hint(format!("jobs skip names that start with _ or . such as {}", hidden.path)),
        None if qualified.as_std().iter().any(|name| name.as_encoded_bytes().starts_with(b" ")) => {
            error.with_hint(format!("\"{input}\" has a name that starts with a space; put none after a comma"))
        }
        None => error,
    }
}
