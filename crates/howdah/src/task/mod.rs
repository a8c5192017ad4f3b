//! The interface between what a job runs and the back ends that run it.

mod id;
mod status;

pub use id::{AttemptId, JobId, TaskKind};
pub use status::{AttemptReport, FailedAttempt, JobState, JobStatus, RunningJob, Volume};
