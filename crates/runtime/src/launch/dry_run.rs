//! Submissions that only write their staging files.

use std::path::Path;
use std::time::Duration;

use howdah_core::Result;

use super::backend;
use crate::spec::{CHECK_ONLY, Framework};
use crate::task::{FailedAttempt, JobId, JobState, JobStatus, RunningJob, Submission};

/// Writes the staging files to `dir`, and returns a job that has succeeded without doing anything.
pub(super) fn submit(submission: &Submission, dir: &Path) -> Result<Box<dyn RunningJob>> {
    if dir != Path::new(CHECK_ONLY) {
        backend::of(Framework::Yarn)?.write_staging_files(submission, dir)?;
    }
    let status = JobStatus::new(JobId::fresh(), &submission.step.spec.name);
    Ok(Box::new(Rehearsed(JobStatus { state: JobState::Succeeded, finished: Some(status.started), ..status })))
}

struct Rehearsed(JobStatus);

impl RunningJob for Rehearsed {
    fn status(&self) -> Result<JobStatus> {
        Ok(self.0.clone())
    }

    fn wait_for_change(&self, _: Duration) {}

    fn failed_attempts(&self) -> Result<Vec<FailedAttempt>> {
        Ok(Vec::new())
    }

    fn kill(&self) -> Result {
        Ok(())
    }
}
