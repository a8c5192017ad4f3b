//! Copies files as they are found, with the engine of `fs`. This machine and each task on a cluster do it alike.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use howdah_core::{Context, Error, Result};
use howdah_store::copy::{Failure, FileCopy, Queue, copy_files};
use howdah_store::{Path, Unsynced};
use parking_lot::Mutex;

use super::LOGGER;
use super::changes::{Changes, Verdict};
use super::options::FileOptions;
use super::plan::Decision;
use super::tally::Tally;

/// How many files the listing may be ahead of the copying.
const LOOK_AHEAD: usize = 10_000;
/// The names of local copies are synced once there are so many.
const MOST_UNSYNCED: usize = 10_000;
/// No smaller file is uploaded in parts, which a kill leaves behind.
const SMALLEST_PART: u64 = 5 << 20;

/// One run of copies. It stops at the first failure, unless `-i` covers that.
pub struct Copying {
    options: FileOptions,
    is_dry_run: bool,
    pub changes: Changes,
    pub tally: Mutex<Tally>,
    /// What is not on the disk yet, and how many copies that is.
    unsynced: Mutex<(Unsynced, usize)>,
    failure: OnceLock<Error>,
}

/// Hands a file to the threads. It waits while they are far behind, and fails once they have failed.
pub type Submit<'a> = &'a mut dyn FnMut(FileCopy, Decision) -> Result;

impl Copying {
    pub fn new(options: FileOptions, is_dry_run: bool) -> Self {
        Self {
            options,
            is_dry_run,
            changes: Changes::new(options),
            tally: Mutex::new(Tally::new(options)),
            unsynced: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    /// Runs `find` on this thread, while `threads` others copy the files that it submits.
    pub fn run<T>(&self, threads: usize, find: impl FnOnce(Submit) -> Result<T>) -> Result<T> {
        let (sender, receiver) = mpsc::sync_channel(LOOK_AHEAD);
        let waiting = Waiting { copying: self, receiver: Mutex::new(receiver) };
        let found = thread::scope(|scope| {
            // The receiver goes with the threads, so that a sender who waits for room hears of their end.
            let copy = move || copy_files(&self.options.copy, threads, &waiting);
            thread::Builder::new().spawn_scoped(scope, copy).context(|| "cannot start a thread")?;
            let found = find(&mut |file, decision| {
                self.check()?;
                self.tally.lock().found.add(1, file.source.status.as_ref().map_or(0, |status| status.len));
                sender.send((file, decision)).map_err(|_| Error::msg("the copying has stopped"))
            });
            drop(sender);
            found.inspect_err(|error| self.stop(error.clone()))
        });
        self.sync()?;
        self.check()?;
        found
    }

    /// Fails if the run has failed.
    fn check(&self) -> Result {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    fn stop(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    /// Has the name and the attributes of `path`, which exists by now, put on the disk before the run ends.
    pub fn will_sync(&self, path: &Path) -> Result {
        if !self.options.copy.syncs || !path.is_local() {
            return Ok(());
        }
        let (unsynced, count) = &mut *self.unsynced.lock();
        self.options.copy.will_sync(path, unsynced);
        *count += 1;
        if count.is_multiple_of(MOST_UNSYNCED) { unsynced.sync() } else { Ok(()) }
    }

    pub fn sync(&self) -> Result {
        self.unsynced.lock().0.sync()
    }

    /// Prints a line of a dry run.
    pub fn print(&self, line: std::fmt::Arguments) -> Result {
        Ok(writeln!(io::stdout(), "{line}")?)
    }

    /// Leaves a file as it is, but for the attributes that are to be preserved.
    pub fn skip(&self, file: &FileCopy, decision: Decision) -> Result {
        let mut preserve = self.options.copy.preserve;
        // A file that has not been compared keeps its time, or a later update would take it for a copy.
        preserve.times &= decision != Decision::Skip;
        if !self.is_dry_run {
            preserve.update(file.source.status()?, &file.target)?;
        }
        self.tally.lock().skipped(file)
    }

    /// Deals with a file that need not be copied. Returns whether it must be.
    fn needs_copy(&self, file: &FileCopy, decision: Decision) -> Result<bool> {
        let on_progress = |bytes| {
            self.tally.lock().compared += bytes;
            self.check()
        };
        let is_same = match decision {
            Decision::Copy => false,
            Decision::Skip => true,
            // If either side cannot be read, copying is the cure or else shows the cause.
            Decision::Update { dir_modified } => match self.changes.judge(file, dir_modified) {
                Ok(Verdict::Same) => true,
                Ok(Verdict::Unsure) => self.changes.have_same_content(file, &on_progress).unwrap_or(false),
                Ok(Verdict::Changed) | Err(_) => false,
            },
        };
        if is_same {
            self.skip(file, decision)?;
        } else if self.is_dry_run {
            self.print(format_args!("copy {} {}", file.source, file.target))?;
            self.tally.lock().copied(file)?;
        } else if self.options.may_resume && file.source.status()?.len > SMALLEST_PART {
            // Few users may list uploads, and the copy is right without that.
            if let Err(error) = file.target.fs.abort_uploads(&file.target.path) {
                log::debug!(target: LOGGER, "Unfinished uploads are left as they are: {error}");
            }
        }
        Ok(!is_same && !self.is_dry_run)
    }

    /// Counts a file that was not copied. The run goes on only if it is the source's fault, and `-i` was given.
    pub fn fail(&self, file: &FileCopy, failure: Failure) -> Result {
        // The other threads give up their files after the first failure.
        self.check()?;
        let is_ignored = self.options.ignores_unreadable && matches!(failure, Failure::Source(_));
        let error = failure.into_error().context(format!("File copy failed: {} --> {}", file.source, file.target));
        let mut tally = self.tally.lock();
        tally.failed(file, &error)?;
        if !is_ignored {
            return Err(error);
        }
        tally.clear_bar();
        log::error!(target: LOGGER, "{error}");
        Ok(())
    }
}

struct Waiting<'a> {
    copying: &'a Copying,
    receiver: Mutex<Receiver<(FileCopy, Decision)>>,
}

impl Queue for Waiting<'_> {
    type Ticket = ();

    fn next(&self) -> Option<((), FileCopy)> {
        loop {
            self.copying.check().ok()?;
            let (file, decision) = self.receiver.lock().recv().ok()?;
            match self.copying.needs_copy(&file, decision) {
                Ok(true) => return Some(((), file)),
                Ok(false) => {}
                Err(error) => self.copying.stop(error),
            }
        }
    }

    fn advance(&self, bytes: u64) -> Result {
        self.copying.tally.lock().moved += bytes;
        self.copying.check()
    }

    fn finish(&self, (): (), file: FileCopy, outcome: Result<(), Failure>) {
        let copying = self.copying;
        let counted = match outcome {
            Ok(()) => copying.will_sync(&file.target.path).and_then(|()| copying.tally.lock().copied(&file)),
            Err(failure) => copying.fail(&file, failure),
        };
        if let Err(error) = counted {
            copying.stop(error);
        }
    }
}
