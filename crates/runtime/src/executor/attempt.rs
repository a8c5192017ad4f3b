//! One try at one task, as it runs.

use std::fs::File;
use std::sync::{Arc, Weak};
use std::time::Duration;

use howdah_core::counters::{self, Counters};
use howdah_core::error::TaskInput;
use howdah_core::{Error, ErrorKind, Result, os};
use howdah_format::{PartWriter, Workspace};
use howdah_store::commit::{AttemptOutput, Writers};
use howdah_store::{Files, Path};
use parking_lot::Mutex;

use super::Progress;
use super::rejects::{self, RejectsFile};
use crate::task::{AttemptId, AttemptReport, IoCounts, JobState, TaskContext, TaskKind};

/// A new status is passed on at most this often, in milliseconds; the last one always is, when the attempt ends.
const STATUS_INTERVAL: u64 = 1000;
/// Hadoop's own limit on a status, in characters.
const STATUS_LIMIT: usize = 512;
/// Output by key may hold back in memory this fraction of the budget, and in one part at most so many bytes.
const HELD_OUTPUT_SHARE: usize = 8;
const MAX_HELD_OUTPUT: usize = 32 << 20;

/// A running attempt, which several threads may work on. The executor begins and ends it. Its files join the job's
/// output only if it succeeds.
pub struct Attempt {
    this: Weak<Self>,
    ctx: TaskContext,
    id: AttemptId,
    input: TaskInput,
    state: Mutex<State>,
    /// It is opened when the attempt first needs it, which a map task that feeds a shuffle seldom does.
    output: Mutex<Option<Box<dyn AttemptOutput>>>,
    /// It is made for the first record that is set aside.
    rejects: Mutex<Option<RejectsFile>>,
    watched: Mutex<Watched>,
}

struct State {
    report: AttemptReport,
    status_sent: u64,
    has_new_status: bool,
    io: IoCounts,
    /// What joins the job's counters if the attempt succeeds.
    held_counters: Counters,
}

#[derive(Default)]
struct Watched {
    /// The threads that are at work on the attempt, each with the watchdog's last snapshot of it.
    threads: Vec<(Progress, Option<[u64; 3]>)>,
    /// For how long none of them has made progress.
    silence: Duration,
}

/// Keeps a thread under the time-out until it is dropped. See [`Attempt::watch`].
#[must_use]
pub struct Watch<'a> {
    attempt: &'a Attempt,
    progress: Progress,
}

impl Attempt {
    /// Records the start of an attempt, after `earlier` failed ones at the same task.
    pub(super) fn begin(ctx: &TaskContext, kind: TaskKind, index: u32, earlier: u32, input: TaskInput) -> Arc<Self> {
        let id = AttemptId { job: ctx.job_id(), kind, index, number: ctx.first_attempt_number() + earlier };
        let report = AttemptReport {
            id,
            state: JobState::Running,
            started: os::now_millis(),
            finished: None,
            volume: IoCounts::default(),
            status: None,
            failure: None,
        };
        ctx.observer().attempt(&report);
        let mut io = IoCounts::default();
        if let TaskInput::Split(ranges) = &input {
            io.input_bytes = ranges.iter().map(|range| range.length).sum();
        }
        let state =
            Mutex::new(State { report, status_sent: 0, has_new_status: false, io, held_counters: Counters::new() });
        let attempt = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            ctx: ctx.clone(),
            id,
            input,
            state,
            output: Mutex::default(),
            rejects: Mutex::default(),
            watched: Mutex::default(),
        });
        ctx.running().add(&attempt);
        attempt
    }

    /// A handle for a worker's state, which outlasts the attempt.
    pub fn handle(&self) -> Weak<Self> {
        self.this.clone()
    }

    /// Its id.
    pub fn id(&self) -> AttemptId {
        self.id
    }

    /// The context that it runs in.
    pub fn ctx(&self) -> &TaskContext {
        &self.ctx
    }

    /// What its task reads, for a report of failure.
    pub fn input(&self) -> &TaskInput {
        &self.input
    }

    /// Opens the file for its stderr, if the back end keeps one. It makes the file, so wait for the first byte.
    pub fn log_file(&self) -> Option<File> {
        self.ctx.observer().log_file(self.id)
    }

    /// Sets what it says of itself.
    pub fn set_status(&self, status: &str) {
        let mut state = self.state.lock();
        state.report.status = Some(status.chars().take(STATUS_LIMIT).collect());
        state.has_new_status = true;
        drop(state);
        self.send_status_if_due();
    }

    /// Passes on a status that came too soon after the one before it, once enough time has gone by.
    pub fn send_status_if_due(&self) {
        let now = os::now_millis();
        let mut state = self.state.lock();
        if state.has_new_status && now.abs_diff(state.status_sent) >= STATUS_INTERVAL {
            state.status_sent = now;
            state.has_new_status = false;
            self.ctx.observer().attempt(&state.report);
        }
    }

    /// Adds to what it has read, written and counted. The executor knows the bytes of a map task's split itself.
    /// This takes locks, so call it once for a large piece of work.
    pub fn add_counts(&self, io: IoCounts, counters: &Counters) {
        let mut state = self.state.lock();
        state.io += io;
        if self.ctx.may_retry(self.id.kind) {
            state.held_counters.merge(counters);
        } else {
            // The job fails if this attempt does, so its counters can show at once.
            drop(state);
            self.ctx.observer().add_counters(counters);
        }
    }

    /// Gives the attempt a directory in which other programs may write files for the job's output. It must be called
    /// before [`create_part`](Self::create_part).
    pub fn directory_for_programs(&self) -> Result<Path> {
        let (_, dir) = self.open_output(Writers::Programs)?;
        Ok(dir)
    }

    /// Starts its task's part.
    pub fn create_part(&self) -> Result<PartWriter> {
        let (files, dir) = self.open_output(Writers::Howdah)?;
        let dir = self.ctx.spec().links.dir_of_parts(&dir);
        let part =
            self.ctx.spec().output_format.part(&files, &dir, &self.ctx.part_name(self.id.kind, self.id.index))?;
        let cancel = self.ctx.cancel().clone();
        Ok(part.with_workspace(Workspace {
            dir: self.ctx.scratch_dir().to_owned(),
            memory: (self.ctx.memory() / HELD_OUTPUT_SHARE / self.ctx.workers()).min(MAX_HELD_OUTPUT),
            check: Arc::new(move || cancel.check()),
        }))
    }

    /// Sets `record` aside in `_rejects`, with the cause and the [place](Error::record) that `error` gives.
    ///
    /// It fails if that is one record more than the job allows. It returns `error` itself if the job allows none, or
    /// if the error is no fault of the record's.
    pub fn reject(&self, error: Error, record: &[u8]) -> Result {
        if !self.ctx.sets_records_aside() || error.kind() == ErrorKind::Cancelled || error.shortage().is_some() {
            return Err(error);
        }
        let mut slot = self.rejects.lock();
        // Other attempts that are running may yet fail, so their records count only once they have been committed.
        let count = self.ctx.rejected_records() + slot.as_ref().map_or(0, RejectsFile::count) + 1;
        rejects::check_bad_records(self.ctx.spec(), count, Some(&error))?;
        let file = match &mut *slot {
            Some(file) => file,
            None => {
                let (files, dir) = self.open_output(Writers::Howdah)?;
                slot.insert(RejectsFile::create(&files, &dir, &self.ctx.part_name(self.id.kind, self.id.index))?)
            }
        };
        file.append(error, record)
    }

    /// Closes the file of the records that it has set aside, and adds them to the job's.
    fn finish_rejects(&self) -> Result {
        let Some(file) = self.rejects.lock().take() else { return Ok(()) };
        let total = self.ctx.add_rejected_records(file.count());
        rejects::check_bad_records(self.ctx.spec(), total, file.latest())?;
        self.state.lock().held_counters.count(counters::MAP_SKIPPED_RECORDS, file.count());
        file.close()
    }

    fn open_output(&self, writers: Writers) -> Result<(Files, Path)> {
        // A thread that has timed out may wake long after the job's files have been removed.
        self.ctx.check()?;
        let mut slot = self.output.lock();
        let output = match slot.take() {
            Some(output) => output,
            None => self.ctx.committer()?.begin_attempt(&self.id.to_string(), writers)?,
        };
        let output = slot.insert(output);
        Ok((output.files().clone(), output.dir().clone()))
    }

    /// Puts the calling thread under the time-out: the job fails if all watched threads of this attempt go without
    /// progress for that long. This is for users' code that runs in this process. A worker that waits for a child
    /// process applies [`TaskContext::timeout`] itself, because a child can be killed and its task tried again.
    pub fn watch(&self, progress: &Progress) -> Watch<'_> {
        self.watched.lock().threads.push((progress.clone(), None));
        Watch { attempt: self, progress: progress.clone() }
    }

    /// For how long it has made no progress, given the time since the last call.
    pub(super) fn silence(&self, since_last_call: Duration) -> Duration {
        let mut watched = self.watched.lock();
        let mut has_moved = false;
        for (progress, seen) in &mut watched.threads {
            let now = Some(progress.snapshot());
            has_moved |= *seen != now;
            *seen = now;
        }
        // An attempt that no thread is at only waits for its turn.
        if has_moved || watched.threads.is_empty() {
            watched.silence = Duration::ZERO;
        } else {
            watched.silence += since_last_call;
        }
        watched.silence
    }

    /// Ends it well: its files and counters join the job's. If that fails, so does the attempt.
    pub(super) fn commit(&self) -> Result {
        if self.state.lock().report.state.is_finished() {
            return Err(Error::new(ErrorKind::Cancelled, format!("{} has been stopped", self.id)));
        }
        self.finish_rejects().map_err(|error| self.fail(error))?;
        let output = self.output.lock().take();
        if let Some(output) = output {
            output.commit().map_err(|error| self.fail(error.with_input(self.input.clone())))?;
        }
        let counters = std::mem::take(&mut self.state.lock().held_counters);
        self.ctx.observer().add_counters(&counters);
        self.end(JobState::Succeeded, None);
        Ok(())
    }

    /// Ends it by `error`, which the client prints under `Task Id : …, Status : FAILED`, and returns the error.
    /// Once the job has been stopped, an error is most likely a result of that, so the attempt shows as killed.
    pub(super) fn fail(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::Cancelled || self.ctx.check().is_err() {
            self.kill();
            return error;
        }
        let error = error.in_attempt(self.id);
        self.end(JobState::Failed, Some(&error));
        error
    }

    /// Ends it as killed, unless it has ended.
    pub(super) fn kill(&self) {
        self.end(JobState::Killed, None);
    }

    /// Only the first call counts.
    fn end(&self, outcome: JobState, error: Option<&Error>) {
        // A thread that has timed out may be stuck in a write to this file, with the lock held.
        if let Some(mut rejects) = self.rejects.try_lock() {
            *rejects = None;
        }
        // Dropping an output that has not been committed removes its files.
        drop(self.output.lock().take());
        let mut state = self.state.lock();
        if state.report.state.is_finished() {
            return;
        }
        if outcome == JobState::Succeeded {
            state.report.volume = state.io;
        }
        state.report.state = outcome;
        state.report.failure = error.map(Error::to_string);
        state.report.finished = Some(os::now_millis());
        self.ctx.observer().attempt(&state.report);
        if let Some(error) = error {
            self.ctx.observer().attempt_failed(self.id, error);
        }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut watched = self.attempt.watched.lock();
        watched.threads.retain(|(progress, _)| !progress.is(&self.progress));
        watched.silence = Duration::ZERO;
    }
}
