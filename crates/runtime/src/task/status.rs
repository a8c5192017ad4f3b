//! What can be known of a submitted job, wherever it runs.

use std::fmt::{self, Display};
use std::ops::AddAssign;
use std::time::Duration;

use howdah_core::counters::{self, Builtin, Counters};
use howdah_core::{Error, Result, os};
use serde::{Deserialize, Serialize};

use super::{AttemptId, Failure, JobId, LargeKey, TaskKind};

/// Where a job, or one attempt at a task, stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum JobState {
    /// Accepted, and not yet started.
    Prep,
    /// At work.
    Running,
    /// Ended, with its output in place.
    Succeeded,
    /// Ended by an error.
    Failed,
    /// Ended on request.
    Killed,
}

impl JobState {
    /// Whether it has ended, in any way.
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Prep | Self::Running)
    }
}

impl Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Prep => "PREP",
            Self::Running => "RUNNING",
            Self::Succeeded => "SUCCEEDED",
            Self::Failed => "FAILED",
            Self::Killed => "KILLED",
        })
    }
}

/// A job at one moment. Times are in milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobStatus {
    /// Its id.
    pub id: JobId,
    /// `mapreduce.job.name`.
    pub name: String,
    /// Who submitted it.
    pub user: String,
    /// Its YARN queue; `default` on this machine.
    pub queue: String,
    /// Where it stands.
    pub state: JobState,
    /// How many map tasks it has.
    pub maps: u32,
    /// How many reduce tasks it has.
    pub reduces: u32,
    /// From 0 to 1.
    pub map_progress: f32,
    /// From 0 to 1.
    pub reduce_progress: f32,
    /// The counters so far. Lists of jobs leave them empty.
    #[serde(default, skip_serializing_if = "Counters::is_empty")]
    pub counters: Counters,
    /// The cluster's page for it.
    pub tracking_url: Option<String>,
    /// Why it failed or was killed.
    pub failure: Option<String>,
    /// The key of which its reducers have read the most records, if it is large. Only the submitter learns of it.
    #[serde(skip)]
    pub largest_key: Option<LargeKey>,
    /// When it was submitted.
    pub started: u64,
    /// When it ended.
    pub finished: Option<u64>,
}

impl JobStatus {
    /// A job that this user submits now.
    pub fn new(id: JobId, name: impl Into<String>) -> Self {
        Self {
            id,
            name: name.into(),
            user: os::user_name().to_owned(),
            queue: "default".to_owned(),
            state: JobState::Prep,
            maps: 0,
            reduces: 0,
            map_progress: 0.0,
            reduce_progress: 0.0,
            counters: Counters::new(),
            tracking_url: None,
            failure: None,
            largest_key: None,
            started: os::now_millis(),
            finished: None,
        }
    }

    /// How much of the whole is done, from 0 to 1.
    pub fn progress(&self) -> f32 {
        if self.reduces == 0 { self.map_progress } else { (self.map_progress + self.reduce_progress) / 2.0 }
    }

    /// Whether it has ended with its output in place.
    pub fn succeeded(&self) -> bool {
        self.state == JobState::Succeeded
    }
}

/// One attempt at a task, for the timeline and the skew chart. Times are in milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptReport {
    /// Its id.
    pub id: AttemptId,
    /// Where it stands.
    pub state: JobState,
    /// When it began.
    pub started: u64,
    /// When it ended.
    pub finished: Option<u64>,
    /// How much it read and wrote.
    #[serde(flatten)]
    pub volume: IoCounts,
    /// What it last said of itself, as with `reporter:status:`.
    pub status: Option<String>,
    /// Why it failed.
    pub failure: Option<String>,
}

/// How much one attempt read and wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IoCounts {
    /// Bytes of its split or partition.
    pub input_bytes: u64,
    /// Records read.
    pub input_records: u64,
    /// Records written.
    pub output_records: u64,
}

impl IoCounts {
    /// The counters in which Hadoop keeps the three fields, in their order.
    pub fn counters(kind: TaskKind) -> [Builtin; 3] {
        match kind {
            TaskKind::Map => [counters::BYTES_READ, counters::MAP_INPUT_RECORDS, counters::MAP_OUTPUT_RECORDS],
            TaskKind::Reduce => {
                [counters::REDUCE_SHUFFLE_BYTES, counters::REDUCE_INPUT_RECORDS, counters::REDUCE_OUTPUT_RECORDS]
            }
        }
    }
}

impl AddAssign for IoCounts {
    fn add_assign(&mut self, more: Self) {
        self.input_bytes += more.input_bytes;
        self.input_records += more.input_records;
        self.output_records += more.output_records;
    }
}

/// An attempt that failed, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedAttempt {
    /// The attempt.
    pub id: AttemptId,
    /// The cause, in any number of lines: exit status, input, the end of its stderr.
    pub diagnostics: String,
}

/// A submitted job, on this machine or on a cluster.
pub trait RunningJob: Send + Sync {
    /// The job as it is now.
    fn status(&self) -> Result<JobStatus>;

    /// Waits until the status is worth reading again, for `timeout` at most. Returns promptly when the job ends.
    fn wait_for_change(&self, timeout: Duration);

    /// The attempts that have failed since the last call.
    fn failed_attempts(&self) -> Result<Vec<FailedAttempt>>;

    /// The error that ended the job, if it ran in this process. Of any other job there is only [`JobStatus::failure`].
    fn error(&self) -> Option<Error> {
        None
    }

    /// Why the job has failed, if howdah's own code in it has said so.
    fn failure(&self) -> Option<Failure> {
        self.error().as_ref().map(Failure::of_job)
    }

    /// Asks the job to stop. The status says when it has.
    fn kill(&self) -> Result;
}
