//! The messages of YARN's client protocol that submitting and following a job share. Only the fields in use are
//! declared. Hadoop's protocols are proto2, so a scalar whose zero must reach the server is `required`.

pub(crate) use howdah_hdfs::rpc::TokenMessage as Token;
use howdah_runtime::task::JobId;
use prost::{Enumeration, Message};

/// An application. Its MapReduce job has the same two numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Message)]
pub(crate) struct ApplicationId {
    #[prost(int32, required, tag = "1")]
    pub id: i32,
    #[prost(int64, required, tag = "2")]
    pub cluster_timestamp: i64,
}

impl From<JobId> for ApplicationId {
    fn from(job: JobId) -> Self {
        Self { id: job.sequence.cast_signed(), cluster_timestamp: job.cluster.cast_signed() }
    }
}

impl From<ApplicationId> for JobId {
    fn from(application: ApplicationId) -> Self {
        Self { cluster: application.cluster_timestamp.cast_unsigned(), sequence: application.id.cast_unsigned() }
    }
}

impl std::fmt::Display for ApplicationId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&JobId::from(*self).application())
    }
}

/// One start of an application's master, counted from 1.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub(crate) struct ApplicationAttemptId {
    #[prost(message, required, tag = "1")]
    pub application: ApplicationId,
    #[prost(int32, required, tag = "2")]
    pub attempt: i32,
}

/// A container.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub(crate) struct ContainerId {
    #[prost(message, required, tag = "2")]
    pub attempt: ApplicationAttemptId,
    /// The low 40 bits count containers, and the rest count restarts of the ResourceManager.
    #[prost(int64, required, tag = "3")]
    pub id: i64,
}

impl std::fmt::Display for ContainerId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ApplicationAttemptId { application: ApplicationId { id, cluster_timestamp }, attempt } = self.attempt;
        let epoch = if self.id >> 40 == 0 { String::new() } else { format!("e{:02}_", self.id >> 40) };
        write!(f, "container_{epoch}{cluster_timestamp}_{id:04}_{attempt:02}_{:06}", self.id & ((1 << 40) - 1))
    }
}

/// How far the ResourceManager has taken an application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Enumeration)]
pub(crate) enum ApplicationState {
    New = 1,
    NewSaving = 2,
    Submitted = 3,
    Accepted = 4,
    Running = 5,
    Finished = 6,
    Failed = 7,
    Killed = 8,
}

/// The outcome that an application's master reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub(crate) enum FinalStatus {
    Undefined = 0,
    Succeeded = 1,
    Failed = 2,
    Killed = 3,
}

/// What the ResourceManager knows of an application.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct ApplicationReport {
    #[prost(message, required, tag = "1")]
    pub id: ApplicationId,
    #[prost(string, tag = "2")]
    pub user: String,
    #[prost(string, tag = "3")]
    pub queue: String,
    #[prost(string, tag = "4")]
    pub name: String,
    #[prost(string, tag = "5")]
    pub host: String,
    #[prost(int32, tag = "6")]
    pub rpc_port: i32,
    #[prost(message, optional, tag = "7")]
    pub client_token: Option<Token>,
    #[prost(enumeration = "ApplicationState", tag = "8")]
    pub state: i32,
    #[prost(string, tag = "9")]
    pub tracking_url: String,
    #[prost(string, tag = "10")]
    pub diagnostics: String,
    #[prost(int64, tag = "11")]
    pub start_time: i64,
    #[prost(int64, tag = "12")]
    pub finish_time: i64,
    #[prost(enumeration = "FinalStatus", tag = "13")]
    pub final_status: i32,
    #[prost(message, optional, tag = "16")]
    pub attempt: Option<ApplicationAttemptId>,
    #[prost(float, tag = "17")]
    pub progress: f32,
}

impl ApplicationReport {
    pub fn job_id(&self) -> JobId {
        self.id.into()
    }
}

#[derive(Message)]
pub(super) struct AttemptRequest {
    #[prost(message, required, tag = "1")]
    pub id: ApplicationAttemptId,
}

#[derive(Message)]
pub(super) struct AttemptAnswer {
    #[prost(message, required, tag = "1")]
    pub report: MasterReport,
}

/// What the ResourceManager knows of one of an application's masters.
#[derive(Message)]
pub(super) struct MasterReport {
    #[prost(string, tag = "5")]
    pub diagnostics: String,
}

/// The request of every call that takes just an application.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct ApplicationRequest {
    #[prost(message, required, tag = "1")]
    pub id: ApplicationId,
}

/// The answer of the calls that return one report or many.
#[derive(Clone, PartialEq, Message)]
pub(super) struct ApplicationReports {
    #[prost(message, repeated, tag = "1")]
    pub reports: Vec<ApplicationReport>,
}

#[derive(Message)]
pub(super) struct ApplicationsRequest {
    #[prost(string, repeated, tag = "1")]
    pub types: Vec<String>,
    #[prost(enumeration = "ApplicationState", repeated, packed = "false", tag = "2")]
    pub states: Vec<i32>,
}

#[derive(Message)]
pub(super) struct PriorityRequest {
    #[prost(message, required, tag = "1")]
    pub id: ApplicationId,
    #[prost(message, required, tag = "2")]
    pub priority: i32,
}

#[derive(Message)]
pub(super) struct MetricsAnswer {
    /// The first of the metrics counts the live nodes.
    #[prost(message, required, tag = "1")]
    pub nodes: i32,
}
