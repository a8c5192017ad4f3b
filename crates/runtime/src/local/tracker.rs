//! Adding up a job's progress and counters.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use howdah_core::Error;
use howdah_core::counters::Counters;
use parking_lot::Mutex;

use crate::task::{AttemptId, AttemptReport, JobStatus, LargeKey, Observer, TaskKind};

/// Keeps the progress and counters of a job in this process, and passes on what concerns single attempts.
#[derive(Default)]
pub struct Tracker {
    phases: [PhaseProgress; 2],
    counters: Mutex<Counters>,
    largest_key: Mutex<Option<LargeKey>>,
    listener: Option<Arc<dyn Observer>>,
}

#[derive(Default)]
struct PhaseProgress {
    done: AtomicU64,
    total: AtomicU64,
}

impl PhaseProgress {
    fn fraction(&self) -> f32 {
        let total = self.total.load(Ordering::Relaxed);
        let done = self.done.load(Ordering::Relaxed).min(total);
        done as f32 / total.max(1) as f32
    }
}

impl Tracker {
    /// A tracker whose `listener` hears of attempts, and gives them their log files.
    pub fn new(listener: Arc<dyn Observer>) -> Self {
        Self { listener: Some(listener), ..Self::default() }
    }

    /// The counters so far.
    pub fn counters(&self) -> Counters {
        self.counters.lock().clone()
    }

    /// Brings the progress and counters of `status` up to date.
    pub fn describe(&self, status: &mut JobStatus) {
        status.map_progress = self.phases[TaskKind::Map as usize].fraction();
        status.reduce_progress = self.phases[TaskKind::Reduce as usize].fraction();
        status.counters = self.counters();
        status.largest_key = self.largest_key.lock().clone();
    }

    /// Starts a phase of `total` units. It has one more, so that it is complete only once it has [ended](Self::end).
    pub(super) fn begin(&self, kind: TaskKind, total: u64) {
        self.phases[kind as usize].total.store(total + 1, Ordering::Relaxed);
    }

    pub(super) fn end(&self, kind: TaskKind) {
        let phase = &self.phases[kind as usize];
        phase.done.store(phase.total.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}

impl Observer for Tracker {
    fn advance(&self, kind: TaskKind, amount: u64) {
        self.phases[kind as usize].done.fetch_add(amount, Ordering::Relaxed);
    }

    fn add_counters(&self, counters: &Counters) {
        self.counters.lock().merge(counters);
    }

    fn large_key(&self, key: LargeKey) {
        key.keep_if_larger(&mut self.largest_key.lock());
    }

    fn attempt(&self, report: &AttemptReport) {
        if let Some(listener) = &self.listener {
            listener.attempt(report);
        }
    }

    fn attempt_failed(&self, id: AttemptId, error: &Error) {
        if let Some(listener) = &self.listener {
            listener.attempt_failed(id, error);
        }
    }

    fn log_file(&self, id: AttemptId) -> Option<File> {
        self.listener.as_ref()?.log_file(id)
    }
}
