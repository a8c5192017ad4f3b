//! A submitted job, as its client holds it.

use std::sync::Arc;
use std::time::Duration;

use howdah_core::os::DeferredSignals;
use howdah_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use super::step_log::StepLog;
use super::{RunReporter, Style};
use crate::task::{Failure, FailureKind, JobId, JobState, JobStatus, RunningJob};

/// Where a job runs, as its client sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// In this process, which it cannot outlive.
    Here,
    /// On a cluster, or in another process.
    Elsewhere,
    /// It is a dry run.
    Nowhere,
}

/// What a handle last learnt of its job. The run's report is made from this, and so never waits for a cluster.
pub(super) struct LastSeen {
    pub status: JobStatus,
    /// Why it has ended, unless it has succeeded.
    pub failure: Option<Failure>,
}

/// A submitted job. Dropping the handle does not stop it, but a job on this machine ends with its process.
pub struct JobHandle {
    id: JobId,
    job: Box<dyn RunningJob>,
    place: Place,
    last_seen: Arc<Mutex<LastSeen>>,
    /// Only a command hands these over. A library call leaves the process's signals alone.
    signals: Option<DeferredSignals>,
}

impl JobHandle {
    pub(super) fn new(job: Box<dyn RunningJob>, place: Place) -> Result<Self> {
        let status = job.status()?;
        let id = status.id;
        let last_seen = Arc::new(Mutex::new(LastSeen { failure: failure_of(&*job, &status), status }));
        Ok(Self { id, job, place, last_seen, signals: None })
    }

    pub(super) fn last_seen(&self) -> Arc<Mutex<LastSeen>> {
        self.last_seen.clone()
    }

    /// A handle on a job that runs elsewhere: on a cluster, or in another process.
    pub fn attach(job: Box<dyn RunningJob>) -> Result<Self> {
        Self::new(job, Place::Elsewhere)
    }

    /// For a command, which owns the process's signals: [`wait_and_print`](Self::wait_and_print) then acts on them,
    /// and they stay deferred until the handle is dropped.
    pub fn holding(self, signals: DeferredSignals) -> Self {
        Self { signals: Some(signals), ..self }
    }

    /// The job's id.
    pub fn id(&self) -> JobId {
        self.id
    }

    /// Its state, progress and counters now.
    pub fn status(&self) -> Result<JobStatus> {
        let status = self.job.status()?;
        let mut last_seen = self.last_seen.lock();
        // Another thread may have seen the end meanwhile.
        if !last_seen.status.state.is_finished() {
            *last_seen = LastSeen { status: status.clone(), failure: failure_of(&*self.job, &status) };
        }
        Ok(status)
    }

    /// Asks it to stop. [`wait`](Self::wait) returns when it has.
    pub fn kill(&self) -> Result {
        self.job.kill()
    }

    /// Waits for its end, in silence. A job that failed is no error here: look at the status.
    pub fn wait(&self) -> Result<JobStatus> {
        loop {
            let status = self.status()?;
            if status.state.is_finished() {
                return Ok(status);
            }
            self.job.wait_for_change(Duration::from_secs(1));
        }
    }

    /// Waits for its end, and logs what Hadoop's `waitForCompletion(true)` does, and the cause of any failure.
    /// A job that failed is no error here: look at the status.
    ///
    /// It installs no signal handler. If the handle is [`holding`](Self::holding) signals and one arrives, a job in
    /// this process is killed and cleaned up; a job elsewhere is left running, as Hadoop leaves it, and the error is
    /// [`Cancelled`](ErrorKind::Cancelled).
    pub fn wait_and_print(&self, style: Style) -> Result<JobStatus> {
        if self.place == Place::Nowhere {
            return self.status();
        }
        let run = RunReporter::of_submitted(self);
        run.conclude(run.wait_and_print(self, style))
    }

    /// Waits for its end, and tells `log` and `show` of its progress. `show` gets `None` when it must make way for the
    /// last words of a run.
    pub(super) fn follow(&self, mut log: StepLog, show: impl Fn(Option<&JobStatus>)) -> Result<JobStatus> {
        let mut status = self.status()?;
        if self.place == Place::Nowhere {
            return Ok(status);
        }
        log.begin(&status);
        let patience = Duration::from_millis(if self.place == Place::Here { 50 } else { 500 });
        loop {
            // Attempts are read after the status, so none is missed when the job has ended.
            log.update(&status, self.job.failed_attempts()?);
            let has_failed = status.state.is_finished() && !status.succeeded();
            show((!has_failed).then_some(&status));
            if status.state.is_finished() {
                log.end(&status, self.job.error().as_ref());
                return Ok(status);
            }
            match self.signals.as_ref().and_then(DeferredSignals::received) {
                Some(_) if self.place == Place::Here => self.kill()?,
                Some(signal) => {
                    show(None);
                    log.detach(self.id);
                    let hint = format!("{0} goes on; stop it with `howdah job -kill {0}`", self.id);
                    return Err(interrupted(signal).with_hint(hint));
                }
                None => {}
            }
            self.job.wait_for_change(patience);
            status = self.status()?;
        }
    }
}

/// The error of a run that `signal` has stopped.
pub(super) fn interrupted(signal: &str) -> Error {
    Error::new(ErrorKind::Cancelled, format!("interrupted by {signal}"))
}

fn failure_of(job: &dyn RunningJob, status: &JobStatus) -> Option<Failure> {
    let cause = || status.failure.as_deref().unwrap_or("no cause is known").trim_end();
    match status.state {
        JobState::Killed => Some(Failure::new(FailureKind::Killed, cause())),
        // A task of howdah's says why it fails. If none has, Hadoop has lost a container, a node or the whole job.
        JobState::Failed => Some(job.failure().unwrap_or_else(|| Failure::new(FailureKind::Infrastructure, cause()))),
        JobState::Prep | JobState::Running | JobState::Succeeded => None,
    }
}
