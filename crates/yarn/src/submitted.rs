//! A job as the process that submitted it follows it.

use std::sync::OnceLock;
use std::time::Duration;

use howdah_core::Result;
use howdah_runtime::history::Recorder;
use howdah_runtime::task::{FailedAttempt, Failure, JobState, JobStatus, RunningJob};
use howdah_store::Files;

use super::elf::Needs;
use super::executable::REBUILD;
use super::{draft, leftovers, manifests, marks};
use crate::remote::RemoteJob;
use crate::staging::ContainerPlan;

/// What a node's shell or loader says of an executable that was built for another system.
const CANNOT_START: [&str; 4] =
    ["GLIBC_", "cannot execute", "Exec format error", "error while loading shared libraries"];

/// Adds to [`RemoteJob`] what only the submitter knows. Once its status says that the job has ended, nothing is left
/// of the job but a whole output, so the same command can be run again at once.
pub(super) struct Submitted {
    job: RemoteJob,
    files: Files,
    plan: ContainerPlan,
    needs: Needs,
    /// It gets every status. The job's attempts and logs stay on the cluster.
    recorder: Option<Recorder>,
    last_status: OnceLock<JobStatus>,
    /// Why the client could not publish the output of a job that has succeeded on the cluster.
    unpublished: OnceLock<Failure>,
}

impl Submitted {
    pub fn new(job: RemoteJob, files: Files, plan: ContainerPlan, needs: Needs, recorder: Option<Recorder>) -> Self {
        Self { job, files, plan, needs, recorder, last_status: OnceLock::new(), unpublished: OnceLock::new() }
    }

    /// Decides how a job has ended, of which the cluster says `status`, and tidies up after it.
    fn conclude(&self, mut status: JobStatus) -> JobStatus {
        if !status.succeeded()
            && let Err(error) = self.look_for_commit(&mut status)
        {
            // Nothing is removed, since the output may be whole.
            log::warn!(target: "howdah.Submitter", "cannot tidy up after {}: {error}", status.id);
            return status;
        }
        if status.succeeded()
            && let Err(error) = self.publish()
        {
            status.state = JobState::Failed;
            status.failure = Some(error.to_string());
            self.unpublished.get_or_init(|| Failure::of_job(&error));
        }
        if status.succeeded() {
            status.largest_key = self.job.largest_key();
            leftovers::after_success(&self.files, &self.plan);
        } else {
            leftovers::after_failure(&self.files, &self.plan, self.job.masters());
        }
        if let Some(cause) = &mut status.failure
            && cause.contains("AM Container")
            && CANNOT_START.iter().any(|text| cause.contains(text))
        {
            *cause += &format!("\nhint: the job's executable needs {}; {REBUILD}", self.needs);
        }
        status
    }

    /// Does what Hadoop's commit leaves undone, unless the master has.
    fn publish(&self) -> Result {
        manifests::publish(&self.files, &self.plan)?;
        draft::publish_as_client(&self.files, &self.plan)
    }

    /// A master may have committed the job, and then died or found no ResourceManager to tell. That job has succeeded.
    fn look_for_commit(&self, status: &mut JobStatus) -> Result {
        if self.job.is_forgotten() {
            // Its master may be alive, and must neither commit nor write after the output has been removed.
            marks::stop_masters(&self.files, &self.plan, i32::MAX)?;
        }
        if status.state == JobState::Killed {
            return Ok(());
        }
        if self.plan.single {
            leftovers::withdraw_unfinished(&self.files, &self.plan, self.job.masters())?;
        }
        draft::recover(&self.files, &self.plan)?;
        if marks::is_committed(&self.files, &self.plan)? {
            let cause = status.failure.take().unwrap_or_default();
            log::warn!(target: "mapreduce.Job", "{} had put its whole output in place before this: {cause}", status.id);
            status.state = JobState::Succeeded;
            status.map_progress = 1.0;
            status.reduce_progress = 1.0;
            if self.plan.single {
                // The master may have died before it removed the emptied directory around its output.
                leftovers::remove_unfinished(&self.files, &self.plan, self.job.masters()).ok();
            }
        }
        Ok(())
    }
}

impl RunningJob for Submitted {
    fn status(&self) -> Result<JobStatus> {
        let mut status = self.job.status()?;
        if status.state.is_finished() {
            status = self.last_status.get_or_init(|| self.conclude(status)).clone();
        }
        if let Some(recorder) = &self.recorder {
            recorder.update(&status);
        }
        Ok(status)
    }

    fn wait_for_change(&self, timeout: Duration) {
        self.job.wait_for_change(timeout);
    }

    fn failed_attempts(&self) -> Result<Vec<FailedAttempt>> {
        self.job.failed_attempts()
    }

    fn failure(&self) -> Option<Failure> {
        self.unpublished.get().cloned().or_else(|| self.job.failure())
    }

    fn kill(&self) -> Result {
        self.job.kill()
    }
}
