//! The interface between what a job runs and the back ends that run it.
//!
//! A [`Program`] never knows where it runs: all that differs between back ends is behind its [`TaskContext`].

pub mod archive;
mod cancel;
mod context;
mod copy;
mod failure;
mod id;
mod localize;
mod program;
mod skew;
mod status;
pub mod variables;

pub use cancel::{Cancel, CancelHook, finish_shuffle};
pub(crate) use context::Setup;
pub use context::{Observer, TaskContext, task_thread};
pub use copy::{copy_local_file, set_mode_and_time};
pub(crate) use failure::remedy;
pub use failure::{Failure, FailureKind};
pub use id::{AttemptId, JobId, TaskKind};
pub use localize::SideFiles;
pub(crate) use localize::localize;
pub use program::{MapTask, Program, Submission};
pub use skew::{KeyCounter, LargeKey};
pub use status::{AttemptReport, FailedAttempt, IoCounts, JobState, JobStatus, RunningJob};
