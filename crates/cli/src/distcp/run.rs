//! A whole run: the walk, the copies, and what must wait until they have all succeeded.

use std::io::{BufWriter, Write};

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result, os};
use howdah_runtime::launch::Style;
use howdah_store::copy::FileCopy;
use howdah_store::{CreateOptions, FileStatus, Files, Item, Path, Unsynced};
use serde::{Deserialize, Serialize};

use super::LOGGER;
use super::cluster::Backlog;
use super::copying::{Copying, Submit};
use super::filters::Filters;
use super::layout::{Layout, Shape};
use super::options::{Existing, Options};
use super::plan::{self, Action, Walk};
use super::spool::Spool;
use super::tally::{BAR_INTERVAL, Totals};
use super::tree::Listing;

/// An object store deletes so many files in one request.
const DELETED_AT_ONCE: usize = 1000;

/// What a run works from.
pub struct Run<'a> {
    pub conf: &'a Configuration,
    pub files: &'a Files,
    pub options: &'a Options,
    pub filters: &'a Filters,
    pub layout: &'a Layout,
    pub style: Style,
    pub is_on_cluster: bool,
}

/// What the walk leaves for the end. In each list a directory comes after its entries.
#[derive(Default)]
struct Deferred {
    /// The directories of the target.
    directories: Spool<Directory>,
    /// The directories in an object store that need a marker.
    markers: Spool<Path>,
    /// What `-delete` removes, and whether each is a directory.
    extras: Spool<(Path, bool)>,
    /// How many parts of the sources could not be listed.
    unlisted: u64,
}

/// A directory of the target, and the attributes of its source.
#[derive(Serialize, Deserialize)]
struct Directory {
    path: Path,
    modified: i64,
    accessed: i64,
    mode: u32,
    owner: String,
    group: String,
}

impl Run<'_> {
    /// Copies, and then deletes and sets the attributes of directories.
    pub fn execute(&self) -> Result<Totals> {
        self.make_top()?;
        for listing in [Listing::Flat, Listing::ByDirectory] {
            let copying = Copying::new(self.options.per_file, self.options.is_dry_run);
            let mut deferred = Deferred::default();
            let outcome = match self.copy(&copying, listing, &mut deferred) {
                Ok(Walk::OutOfOrder) => continue,
                Ok(Walk::Complete) => self.finish(&copying, &mut deferred),
                Err(error) => Err(error),
            };
            let mut tally = copying.tally.into_inner();
            let logged = self.write_log(&mut tally.log);
            tally.totals.log();
            return outcome.and(logged).map(|()| tally.totals);
        }
        unreachable!("a walk by directories is in order")
    }

    fn is_to_objects(&self) -> bool {
        self.layout.target.fs.creates_atomically()
    }

    /// Makes the directory that the copies go into.
    fn make_top(&self) -> Result {
        let Layout { target, sources, shape, .. } = self.layout;
        if self.options.is_dry_run || target.status.is_some() || self.is_to_objects() {
            return Ok(());
        }
        let mut unsynced = Unsynced::default();
        unsynced.add_name(&self.layout.base());
        let mode = if self.copies_top() && matches!(shape, Shape::Directory) {
            self.mode_for(sources[0].status()?)
        } else {
            None
        };
        target.fs.mkdirs(&self.layout.base(), mode)?;
        if self.options.per_file.copy.syncs { unsynced.sync() } else { Ok(()) }
    }

    /// Whether the target takes the attributes of a source whose contents go into it.
    fn copies_top(&self) -> bool {
        self.options.updates_root || (self.options.existing == Existing::Kept && self.layout.target.status.is_none())
    }

    /// A directory must stay writable until it is filled.
    fn mode_for(&self, source: &FileStatus) -> Option<u32> {
        self.options.per_file.copy.preserve.mode.then_some(source.mode | 0o700)
    }

    fn copy(&self, copying: &Copying, listing: Listing, deferred: &mut Deferred) -> Result<Walk> {
        if self.is_on_cluster {
            let mut backlog = Backlog::default();
            let walk =
                self.walk(copying, listing, deferred, &mut |file, decision| backlog.add(copying, file, decision))?;
            if walk == Walk::Complete && !backlog.is_empty() {
                backlog.run_job(self, copying)?;
                self.remove_drafts(deferred)?;
            }
            return Ok(walk);
        }
        let threads = self.options.per_file.copy.threads_for(self.layout.ends());
        let show_progress = |_| {
            if !self.options.is_dry_run {
                copying.tally.lock().show_progress(self.style);
            }
        };
        let walk = os::with_ticker(BAR_INTERVAL, show_progress, || {
            copying.run(threads, |submit| self.walk(copying, listing, deferred, submit))
        });
        copying.tally.lock().clear_bar();
        walk
    }

    fn walk(&self, copying: &Copying, listing: Listing, deferred: &mut Deferred, submit: Submit) -> Result<Walk> {
        let Layout { target, sources, shape, .. } = self.layout;
        let mut is_empty = true;
        let walk = plan::walk(self.layout, self.options, self.filters, listing, &mut |action| {
            is_empty &= !matches!(action, Action::File(..) | Action::Enter(_));
            match action {
                Action::File(file, decision) => submit(file, decision),
                Action::Enter(dir) => self.enter(copying, &dir),
                Action::Leave { dir, is_empty } => self.leave(copying, deferred, &dir, is_empty),
                Action::Extra { path, is_dir } => deferred.extras.push(&(path, is_dir)),
                Action::Leftover(_) if self.options.is_dry_run => Ok(()),
                Action::Leftover(path) => target.fs.delete(&path, false).map(drop),
                Action::Unlisted(error) if self.options.per_file.ignores_unreadable => {
                    deferred.unlisted += 1;
                    copying.tally.lock().clear_bar();
                    log::error!(target: LOGGER, "{error}");
                    Ok(())
                }
                Action::Unlisted(error) => Err(error.with_hint("with -i, all the rest is copied")),
            }
        })?;
        let top = FileCopy { source: sources[0].clone(), target: target.clone() };
        if matches!(shape, Shape::Directory) && self.copies_top() {
            self.leave(copying, deferred, &top, is_empty)?;
        } else if !matches!(shape, Shape::File) {
            self.mark_if_empty(deferred, target, is_empty)?;
        }
        Ok(walk)
    }

    fn enter(&self, copying: &Copying, FileCopy { source, target }: &FileCopy) -> Result {
        if target.status.is_some() {
            Ok(())
        } else if self.options.is_dry_run {
            copying.print(format_args!("mkdir {target}"))
        } else if self.is_to_objects() {
            Ok(())
        } else {
            target.fs.mkdirs(&target.path, self.mode_for(source.status()?))?;
            copying.will_sync(&target.path)
        }
    }

    fn leave(&self, copying: &Copying, deferred: &mut Deferred, dir: &FileCopy, is_empty: bool) -> Result {
        copying.tally.lock().totals.directories += 1;
        self.mark_if_empty(deferred, &dir.target, is_empty)?;
        if self.is_to_objects() || !(self.is_on_cluster || self.options.per_file.copy.preserve.is_any()) {
            return Ok(());
        }
        let FileStatus { modified, accessed, mode, owner, group, .. } = dir.source.status()?.clone();
        deferred.directories.push(&Directory { path: dir.target.path.clone(), modified, accessed, mode, owner, group })
    }

    /// In an object store, only a directory without files needs a marker. It may lose its last ones to `-delete`.
    fn mark_if_empty(&self, deferred: &mut Deferred, dir: &Item, is_empty: bool) -> Result {
        let may_lack_marker = dir.status.is_none() || self.options.deletes;
        if is_empty && may_lack_marker && self.is_to_objects() {
            deferred.markers.push(&dir.path)?;
        }
        Ok(())
    }

    /// Removes what attempts have left that were killed, and then tried again.
    fn remove_drafts(&self, deferred: &mut Deferred) -> Result {
        if self.is_to_objects() {
            return Ok(());
        }
        let fs = &self.layout.target.fs;
        let below = deferred.directories.read()?.map(|dir| dir.map(|dir| dir.path));
        for dir in below.chain([Ok(self.layout.base())]) {
            for file in fs.list(&dir?)?.iter().filter(|file| self.layout.tag.marks(&file.path)) {
                fs.delete(&file.path, false)?;
            }
        }
        Ok(())
    }

    fn finish(&self, copying: &Copying, deferred: &mut Deferred) -> Result {
        let failed = copying.tally.lock().totals.failed.files;
        let spared = if self.options.deletes { ", so nothing was deleted" } else { "" };
        if deferred.unlisted > 0 {
            return Err(Error::msg(format!(
                "{} part(s) of the sources could not be listed{spared}",
                deferred.unlisted
            )));
        }
        if self.options.deletes {
            if failed > 0 {
                return Err(Error::msg(format!("{failed} file(s) could not be copied{spared}")));
            }
            self.delete_extras(copying, deferred)?;
        }
        if !self.options.is_dry_run {
            for dir in deferred.markers.read()? {
                self.layout.target.fs.mkdirs(&dir?, None)?;
            }
            self.preserve_directories(copying, deferred)?;
        }
        copying.sync()
    }

    fn delete_extras(&self, copying: &Copying, deferred: &mut Deferred) -> Result {
        let target = &self.layout.target;
        if self.options.is_dry_run {
            return deferred.extras.read()?.try_for_each(|extra| copying.print(format_args!("delete {}", extra?.0)));
        }
        let mut files = Vec::new();
        let mut count = 0;
        for extra in deferred.extras.read()? {
            let (path, is_dir) = extra?;
            count += 1;
            if !is_dir {
                files.push(path);
            }
            if files.len() == DELETED_AT_ONCE {
                target.fs.delete_files(&std::mem::take(&mut files))?;
            }
        }
        target.fs.delete_files(&files)?;
        for extra in deferred.extras.read()? {
            if let (dir, true) = extra? {
                target.fs.delete(&dir, false)?;
            }
        }
        log::info!(target: LOGGER, "Deleted {count} from target: {target}");
        Ok(())
    }

    /// Directories get their attributes last, since any change to their entries changes their times.
    fn preserve_directories(&self, copying: &Copying, deferred: &mut Deferred) -> Result {
        let template = self.layout.sources[0].status()?;
        for dir in deferred.directories.read()? {
            let Directory { path, modified, accessed, mode, owner, group } = dir?;
            let source = FileStatus { modified, accessed, mode, owner, group, ..template.clone() };
            self.options.per_file.copy.preserve.apply(&source, &self.layout.target.at_path(path.clone()))?;
            copying.will_sync(&path)?;
        }
        Ok(())
    }

    /// Writes the directory of `-log` as the output of a job with one map.
    fn write_log(&self, lines: &mut Spool<String>) -> Result {
        let Some(dir) = self.options.log_dir.as_ref().filter(|_| !self.options.is_dry_run) else { return Ok(()) };
        let dir = self.files.qualify(dir)?;
        let fs = self.files.of(&dir)?;
        let options = CreateOptions { overwrite: true, ..CreateOptions::default() };
        let mut file = fs.create(&dir.join("part-m-00000"), options).context(|| "-log")?;
        let mut out = BufWriter::new(&mut file);
        for line in lines.read()? {
            writeln!(out, "{}", line?)?;
        }
        out.flush()?;
        drop(out);
        file.close()
    }
}
