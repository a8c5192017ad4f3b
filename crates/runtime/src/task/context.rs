//! All that a running program is given.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use howdah_core::counters::Counters;
use howdah_core::{Error, ErrorKind, Result};
use howdah_format::split::{Api, FileRange};
use howdah_format::{Encoder, InputFormat, ReadAhead, Reader};
use howdah_store::commit::Committer;

use super::{AttemptId, AttemptReport, Cancel, CancelHook, JobId, LargeKey, SideFiles, TaskKind};
use crate::executor::{Progress, RecordNumbers, RunningAttempts, Scope};
use crate::spec::{Resources, StepSpec};

/// The rows that wait to be divided among partitions may take this fraction of the budget, and so many bytes in a worker.
const GATHERED_SHARE: usize = 32;
const MOST_GATHERED: usize = 16 << 20;

/// A thread for users' code, with as much stack as the main thread of a process has.
pub fn task_thread(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.to_owned()).stack_size(8 << 20)
}

/// Hears what tasks do. A back end keeps it, or passes it on to Hadoop.
pub trait Observer: Send + Sync {
    /// More of a phase is done: bytes of splits for maps, records of the shuffle for reduces.
    fn advance(&self, _kind: TaskKind, _amount: u64) {}

    /// Counts to be added to the job's.
    fn add_counters(&self, _counters: &Counters) {}

    /// A reducer has read all the records of a key that has many.
    fn large_key(&self, _key: LargeKey) {}

    /// An attempt has begun, changed its status or ended.
    fn attempt(&self, _report: &AttemptReport) {}

    /// An attempt that has just been [reported](Self::attempt) as failed has failed by `error`.
    fn attempt_failed(&self, _id: AttemptId, _error: &Error) {}

    /// Where an attempt's stderr goes, if anywhere.
    fn log_file(&self, _id: AttemptId) -> Option<File> {
        None
    }
}

/// What the executor makes a [`TaskContext`] from.
pub(crate) struct Setup {
    pub spec: Arc<StepSpec>,
    pub job_id: JobId,
    pub scope: Scope,
    pub resources: Resources,
    /// Dropping the committer is what removes a failed job's output, and a thread that is stuck must not prevent that.
    pub committer: Weak<dyn Committer>,
    pub scratch_dir: PathBuf,
    pub side_files: SideFiles,
    pub observer: Arc<dyn Observer>,
    pub cancel: Cancel,
    pub running: RunningAttempts,
    pub read_ahead: Arc<ReadAhead>,
    pub record_numbers: Arc<RecordNumbers>,
    /// How many records the attempts that have succeeded have set aside.
    pub rejected: AtomicU64,
}

/// A program's view of the job and of the place where it runs. Clones share it.
#[derive(Clone)]
pub struct TaskContext(Arc<Setup>);

impl TaskContext {
    pub(crate) fn new(setup: Setup) -> Self {
        Self(Arc::new(setup))
    }

    /// A context for tasks of `spec` that run beside others of this process, on so many `workers` of their own.
    pub(crate) fn with_share(&self, spec: Arc<StepSpec>, workers: usize) -> Self {
        let mut resources = self.0.resources.clone();
        resources.memory = self.memory() / self.workers() * workers;
        resources.workers = workers;
        Self::new(Setup {
            spec,
            job_id: self.0.job_id,
            scope: self.0.scope,
            resources,
            committer: self.0.committer.clone(),
            scratch_dir: self.0.scratch_dir.clone(),
            side_files: self.0.side_files.clone(),
            observer: self.0.observer.clone(),
            cancel: self.0.cancel.clone(),
            running: RunningAttempts::default(),
            read_ahead: Arc::default(),
            record_numbers: self.0.record_numbers.clone(),
            rejected: AtomicU64::default(),
        })
    }

    /// The job.
    pub fn spec(&self) -> &StepSpec {
        &self.0.spec
    }

    /// A reader for a map worker. It finds the start of each of its ranges fetched already, if a store gains by that.
    pub fn reader(&self, format: &InputFormat) -> Reader {
        format.reader(&self.spec().files).with_read_ahead(self.0.read_ahead.clone())
    }

    pub(crate) fn read_ahead(&self) -> &ReadAhead {
        &self.0.read_ahead
    }

    /// How many records of its file come before `range`, unless counting them would take too long or fails. The file
    /// is read again for that, but no part of it twice, so this may be called for each bad record.
    pub(crate) fn records_before(&self, format: &InputFormat, range: &FileRange, progress: &Progress) -> Option<u64> {
        self.0.record_numbers.before(self, format, range, progress)
    }

    /// An encoder for the job's output, for one worker.
    pub fn encoder(&self) -> Encoder {
        let memory = (self.memory() / GATHERED_SHARE / self.workers()).min(MOST_GATHERED);
        self.spec().output_format.encoder().with_memory(memory)
    }

    /// Whether the job allows any record to be [rejected](crate::executor::Attempt::reject).
    pub fn sets_records_aside(&self) -> bool {
        self.spec().limits.bad_records > 0
    }

    /// How many records have been set aside by the attempts in this process that have succeeded.
    pub fn rejected_records(&self) -> u64 {
        self.0.rejected.load(Relaxed)
    }

    /// Adds to [`rejected_records`](Self::rejected_records), and returns the new count.
    pub(crate) fn add_rejected_records(&self, count: u64) -> u64 {
        self.0.rejected.fetch_add(count, Relaxed) + count
    }

    /// The job's id.
    pub fn job_id(&self) -> JobId {
        self.0.job_id
    }

    /// How many map tasks the job has, if the job's `mapreduce.job.maps` may not say so yet.
    pub fn map_count(&self) -> Option<usize> {
        match self.0.scope {
            Scope::WholeJob { maps } => Some(maps),
            Scope::OneAttempt { .. } => None,
        }
    }

    /// How many threads or child processes may work at once.
    pub fn workers(&self) -> usize {
        self.0.resources.workers
    }

    /// The memory budget in bytes, which is also the shuffle's.
    pub fn memory(&self) -> usize {
        self.0.resources.memory
    }

    /// Fails with [`Cancelled`](howdah_core::ErrorKind::Cancelled) once the job has been killed or has failed.
    #[inline]
    pub fn check(&self) -> Result {
        self.0.cancel.check()
    }

    /// The job's cancellation token, for work that is also done where there is no context.
    pub fn cancel(&self) -> &Cancel {
        &self.0.cancel
    }

    /// Wakes what [`check`](Self::check) cannot reach, such as a blocked child. See [`Cancel::on_cancel`].
    pub fn on_cancel(&self, hook: impl FnOnce() + Send + 'static) -> CancelHook {
        self.0.cancel.on_cancel(hook)
    }

    /// The name of a task's part, before any codec's suffix.
    pub(crate) fn part_name(&self, kind: TaskKind, index: u32) -> String {
        match self.spec().api {
            Api::Old => format!("part-{index:05}"),
            Api::New => format!("{}-{}-{index:05}", self.spec().part_prefix, kind.letter()),
        }
    }

    /// A private directory on a local disk, removed when the job ends.
    pub fn scratch_dir(&self) -> &std::path::Path {
        &self.0.scratch_dir
    }

    /// The local copy of each side file, by the name that tasks know it by. Archives are unpacked.
    pub fn side_files(&self) -> &SideFiles {
        &self.0.side_files
    }

    /// Adds to the job's counters what belongs to no one attempt.
    pub fn add_counters(&self, counters: &Counters) {
        self.0.observer.add_counters(counters);
    }

    /// Tells of a key that may turn out to be skewed.
    pub fn note_large_key(&self, key: LargeKey) {
        self.0.observer.large_key(key);
    }

    /// Reports progress: bytes of splits for maps, records of the shuffle for reduces.
    pub fn advance(&self, kind: TaskKind, amount: u64) {
        self.0.observer.advance(kind, amount);
    }

    /// How long an attempt may go without progress, if there is a limit.
    pub fn timeout(&self) -> Option<Duration> {
        self.spec().limits.task_timeout
    }

    /// Whether a task that fails is tried again in this process. Its worker must then keep each attempt's records
    /// apart, so that it can [abandon](crate::executor::Worker::abandon) them.
    pub fn may_retry(&self, kind: TaskKind) -> bool {
        self.max_attempts(kind) > 1
    }

    pub(crate) fn max_attempts(&self, kind: TaskKind) -> u32 {
        match self.0.scope {
            Scope::OneAttempt { .. } => 1,
            Scope::WholeJob { .. } => self.spec().limits.attempts(kind),
        }
    }

    pub(crate) fn first_attempt_number(&self) -> u32 {
        match self.0.scope {
            Scope::WholeJob { .. } => 0,
            Scope::OneAttempt { number } => number,
        }
    }

    pub(crate) fn committer(&self) -> Result<Arc<dyn Committer>> {
        self.0.committer.upgrade().ok_or_else(|| Error::new(ErrorKind::Cancelled, "the job has ended"))
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        &*self.0.observer
    }

    pub(crate) fn running(&self) -> &RunningAttempts {
        &self.0.running
    }
}
