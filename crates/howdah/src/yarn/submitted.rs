//! A job as the process that submitted it follows it.

use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::Duration;

use super::elf::Needs;
use super::executable::REBUILD;
use super::{leftovers, single};
use crate::Result;
use crate::remote::RemoteJob;
use crate::spec::JobSpec;
use crate::staging::Plan;
use crate::task::{FailedAttempt, JobStatus, RunningJob};

/// What a node's shell or loader says of an executable that was built for another system.
const CANNOT_START: [&str; 4] =
    ["GLIBC_", "cannot execute", "Exec format error", "error while loading shared libraries"];

/// Adds to [`RemoteJob`] what only the submitter knows. Once its status says that the job has ended, nothing is left
/// of the job but a whole output, so the same command can be run again at once.
pub(super) struct Submitted {
    job: RemoteJob,
    spec: Arc<JobSpec>,
    plan: Plan,
    needs: Needs,
    ended: Once,
    /// The attempt that failed a one-container job, which has no master to ask.
    unreported: Mutex<Option<FailedAttempt>>,
}

impl Submitted {
    pub fn new(job: RemoteJob, spec: Arc<JobSpec>, plan: Plan, needs: Needs) -> Self {
        Self { job, spec, plan, needs, ended: Once::new(), unreported: Mutex::default() }
    }
}

impl RunningJob for Submitted {
    fn status(&self) -> Result<JobStatus> {
        let mut status = self.job.status()?;
        let attempt = status.failure.as_deref().filter(|_| self.plan.single).and_then(single::failed_attempt);
        status.failure = attempt.as_ref().map(|attempt| attempt.diagnostics.clone()).or(status.failure);
        if status.state.is_finished() {
            self.ended.call_once(|| {
                leftovers::remove(&self.spec.files, &self.plan, status.succeeded());
                *self.unreported.lock().unwrap_or_else(PoisonError::into_inner) = attempt;
            });
        }
        let never_started =
            |cause: &str| cause.contains("AM Container") && CANNOT_START.iter().any(|it| cause.contains(it));
        if let Some(cause) = status.failure.as_mut().filter(|cause| never_started(cause)) {
            *cause += &format!("\nhint: the job's executable needs {}; {REBUILD}", self.needs);
        }
        Ok(status)
    }

    fn wait_for_change(&self, timeout: Duration) {
        self.job.wait_for_change(timeout);
    }

    fn failed_attempts(&self) -> Result<Vec<FailedAttempt>> {
        let mut failed = self.job.failed_attempts()?;
        failed.extend(self.unreported.lock().unwrap_or_else(PoisonError::into_inner).take());
        Ok(failed)
    }

    fn kill(&self) -> Result {
        self.job.kill()
    }
}
