//! Copies or moves the trees that a command of the shell names.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use howdah_core::os::Threads;
use howdah_core::{Error, ErrorKind, Result};

use super::{CopyOptions, Failure, FileCopy, Queue, copy_files, is_unchanged, refuse_overlap};
use crate::{Item, Node, Path, Unsynced};

/// One run of copies: [`add`](Self::add) each source, then [`finish`](Self::finish).
///
/// A file that cannot be copied is reported, and the others go on. A full disk ends the run, and takes back what it
/// has made.
pub struct Transfer<'a> {
    options: CopyOptions,
    on_failure: &'a mut dyn FnMut(Error),
    /// The targets that were given to `add`.
    targets: HashSet<Path>,
    /// The directories, which exist by now. Parents come before children.
    directories: Vec<Pair>,
    /// The files that wait to be copied.
    queued: Vec<Pair>,
    /// The files whose copies are complete.
    copied: Vec<Pair>,
    /// The names and attributes that are not on the disk yet.
    unsynced: Unsynced,
    has_failed: bool,
    /// Whether a target has run out of space, after which nothing more is tried.
    is_full: bool,
}

/// One file or directory, and where it goes.
struct Pair {
    source: Item,
    target: Item,
    /// Whether it was reached through a link. A move deletes the link, and not what is behind it.
    is_behind_link: bool,
}

impl<'a> Transfer<'a> {
    /// Starts a run. `on_failure` hears of each file or directory that fails.
    pub fn new(options: CopyOptions, on_failure: &'a mut dyn FnMut(Error)) -> Self {
        Self {
            options,
            on_failure,
            targets: HashSet::new(),
            directories: Vec::new(),
            queued: Vec::new(),
            copied: Vec::new(),
            unsynced: Unsynced::default(),
            has_failed: false,
            is_full: false,
        }
    }

    /// Has the file or tree `source` copied to the name `target`. Directories are made now, and files are queued.
    pub fn add(&mut self, source: &Item, target: Item) {
        let outcome = self.add_tree(source, target);
        self.check(outcome);
    }

    /// Reports a failure of the caller's own, so that all failures are heard of in order.
    pub fn report(&mut self, error: Error) {
        self.has_failed = true;
        self.is_full |= error.kind() == ErrorKind::StorageFull;
        (self.on_failure)(error);
    }

    /// Copies the queued files and, for a move, deletes their sources.
    pub fn finish(mut self) {
        self.copy_queued();
        if self.is_full {
            self.undo();
            return;
        }
        self.preserve_directories();
        if self.options.is_durable() {
            let synced = self.sync();
            if self.check(synced).is_some() && self.options.moves {
                self.delete_sources();
            }
        }
    }

    /// The value of `outcome`, or `None` once its error has been reported.
    fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.report(error)).ok()
    }

    fn add_tree(&mut self, source: &Item, mut target: Item) -> Result {
        self.unsynced.add_name(&target.path);
        if !self.targets.insert(target.path.clone()) {
            if self.options.moves {
                return Err(target.error("File exists"));
            }
            // Two sources have one target, and the second must find the first in place.
            self.copy_queued();
            target = target.refreshed()?;
        }
        let mut pending = vec![Pair { source: source.clone(), target, is_behind_link: false }];
        while !self.is_full
            && let Some(pair) = pending.pop()
        {
            if pair.source.is_dir() {
                let entries = self.add_directory(pair);
                pending.extend(self.check(entries).unwrap_or_default().into_iter().rev());
            } else {
                let queued = self.add_file(pair);
                self.check(queued);
            }
        }
        Ok(())
    }

    fn add_file(&mut self, pair: Pair) -> Result {
        let Pair { source, target, .. } = &pair;
        self.options.check_target(target)?;
        if self.options.moves {
            refuse_overlap(source, target)?;
        }
        self.queued.push(pair);
        Ok(())
    }

    /// Makes the target directory, and returns what goes into it.
    fn add_directory(&mut self, pair: Pair) -> Result<Vec<Pair>> {
        let Pair { source, target, .. } = &pair;
        refuse_overlap(source, target)?;
        let children = source.children()?;
        match &target.status {
            Some(_) if self.options.moves => return Err(target.error("File exists")),
            Some(status) if !status.is_dir => return Err(target.error("Is not a directory")),
            Some(_) => {}
            None => {
                // The directory must stay writable until it is filled.
                let mode = self.options.preserve.mode.then_some(source.status()?.mode | 0o700);
                target.fs.mkdirs(&target.path, mode)?;
            }
        }
        let is_behind_link = pair.is_behind_link || source.is_link();
        let target = target.clone();
        self.directories.push(pair);

        // An object store takes up to two requests to look up one name, and lists a thousand in one.
        let is_listed = target.status.is_some() && target.fs.creates_atomically();
        let mut listed = HashMap::new();
        if is_listed {
            listed.extend(target.children()?.into_iter().map(|child| (child.path.name().to_owned(), child)));
        }
        let mut entries = Vec::new();
        for source in children {
            let name = source.path.name();
            let target = match listed.remove(name) {
                Some(known) => known,
                None if is_listed || target.status.is_none() => target.new_child(name),
                None => target.child(name)?,
            };
            entries.push(Pair { source, target, is_behind_link });
        }
        Ok(entries)
    }

    /// Copies on several threads, and then reports the failures in the order of the files.
    fn copy_queued(&mut self) {
        let pairs = std::mem::take(&mut self.queued);
        if self.is_full {
            return;
        }
        let waiting = Waiting {
            pairs: &pairs,
            outcomes: pairs.iter().map(|_| OnceLock::new()).collect(),
            next: AtomicUsize::new(0),
            is_full: AtomicBool::new(false),
        };
        copy_files(&self.options, self.threads_for(&pairs), &waiting);
        let outcomes = waiting.outcomes;
        for (pair, outcome) in pairs.into_iter().zip(outcomes) {
            match outcome.into_inner() {
                Some(Ok(())) => self.copied.push(pair),
                Some(Err(error)) => self.report(error),
                None => {}
            }
        }
    }

    fn threads_for(&self, pairs: &[Pair]) -> usize {
        self.options.threads_for(pairs.iter().flat_map(|pair| [&pair.source, &pair.target])).min(pairs.len())
    }

    /// Directories get their attributes last, and children first, since filling one changes its time.
    fn preserve_directories(&mut self) {
        let directories = std::mem::take(&mut self.directories);
        for Pair { source, target, .. } in directories.iter().rev() {
            let applied = source.status().and_then(|status| self.options.preserve.apply(status, target));
            self.check(applied);
        }
        self.directories = directories;
    }

    fn sync(&mut self) -> Result {
        for Pair { target, .. } in &self.copied {
            self.options.will_sync(&target.path, &mut self.unsynced);
        }
        for Pair { target, .. } in &self.directories {
            self.unsynced.add_name(&target.path);
        }
        for Pair { target, .. } in &self.directories {
            self.unsynced.add_content(&target.path);
        }
        self.unsynced.sync()
    }

    /// All that was copied or made, with the entries of each directory before the directory itself.
    fn take_done(&mut self) -> Vec<Pair> {
        let mut done = std::mem::take(&mut self.copied);
        done.extend(self.directories.drain(..).rev());
        done
    }

    /// Deletes the files and directories that did not exist before, so that the same command can be run again.
    fn undo(&mut self) {
        for Pair { target, .. } in self.take_done() {
            if target.status.is_none() {
                self.check(target.fs.delete(&target.path, false));
            }
        }
        if self.options.syncs {
            let synced = self.unsynced.sync();
            self.check(synced);
        }
    }

    fn delete_sources(&mut self) {
        let mut done = self.take_done();
        done.retain(|pair| !pair.is_behind_link);
        let (directories, files): (Vec<_>, Vec<_>) = done.into_iter().partition(|pair| pair.source.is_dir());
        // Only an object store is slow enough to need threads for this.
        let has_objects = files.iter().any(|pair| pair.source.fs.creates_atomically());
        let threads = Threads::up_to(if has_objects { self.threads_for(&files) } else { 1 });
        for deleted in threads.map(&files, |pair| delete_if_unchanged(&pair.source)) {
            self.check(deleted);
        }
        for pair in directories {
            let deleted = self.delete_directory(&pair.source);
            self.check(deleted);
        }
    }

    /// After a failure, a directory that still holds files stays without a further word. So does a link to one.
    fn delete_directory(&self, source: &Item) -> Result {
        if self.has_failed {
            // Where directories are only prefixes, one has gone with its last file.
            let is_gone = source.fs.status(&source.path)?.is_none();
            if is_gone || source.is_link() || !source.children()?.is_empty() {
                return Ok(());
            }
        }
        source.fs.delete(&source.path, false)?;
        Ok(())
    }
}

fn delete_if_unchanged(source: &Item) -> Result {
    let copied = source.status()?;
    if copied.node == Node::Special {
        return Ok(());
    }
    // A link is not compared: it holds no data, and may lead to a source that has just gone.
    if copied.node == Node::Plain && !is_unchanged(copied, &source.fs.existing(&source.path)?) {
        return Err(source.error("Changed while it was moved, so it is not deleted"));
    }
    source.fs.delete(&source.path, false)?;
    Ok(())
}

/// The files that wait, and the outcome for each. Once a target has run out of space no more copies are started, and
/// those that were not tried have no outcome.
struct Waiting<'a> {
    pairs: &'a [Pair],
    outcomes: Vec<OnceLock<Result>>,
    /// The index of the first pair that no thread has taken.
    next: AtomicUsize,
    is_full: AtomicBool,
}

impl Queue for Waiting<'_> {
    type Ticket = usize;

    fn next(&self) -> Option<(usize, FileCopy)> {
        if self.is_full.load(Ordering::Relaxed) {
            return None;
        }
        let index = self.next.fetch_add(1, Ordering::Relaxed);
        let Pair { source, target, .. } = self.pairs.get(index)?;
        Some((index, FileCopy { source: source.clone(), target: target.clone() }))
    }

    fn finish(&self, index: usize, _copy: FileCopy, outcome: Result<(), Failure>) {
        let outcome = outcome.map_err(Failure::into_error);
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::StorageFull) {
            self.is_full.store(true, Ordering::Relaxed);
        }
        self.outcomes[index].get_or_init(|| outcome);
    }
}
