//! What the JVM can ask for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::counters::Counters;
use crate::task::{AttemptId, AttemptReport, JobId, JobState};

/// A request. Each says what its reply holds, if anything.
#[derive(Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub(super) enum Request {
    /// The job jar, whether this is a dry run, how many entries `HADOOP_CLASSPATH` has, those, and the driver's.
    Start,
    /// The main class cannot be run.
    NoMain { cause: String },
    /// Fails only if this process has gone.
    Ping,
    /// The JVM is exiting with jobs still running.
    CutShort,
    /// The name of a new link.
    Connect,
    /// A job id.
    NewJob,
    /// A job would be submitted.
    DryRun(Submitted),
    /// A job has gone to a cluster.
    Follow(Submitted),
    /// A job starts in the JVM. The URL of its record.
    Open(Submitted),
    /// Unpacks a private copy if it is an archive, and links it in the working directory. Its path.
    SideFile { id: JobId, path: PathBuf, archive: bool, link: Option<String> },
    /// The job is about to make this directory.
    Output { id: JobId, path: String },
    /// The number of workers, a scratch directory, and whether the engine sorts. A map-only job names no classes.
    Plan { id: JobId, key_class: Option<String>, comparator: Option<String> },
    /// Whether the job should be killed.
    Report(Report),
    /// An attempt has begun or ended.
    Attempt(AttemptReport),
    /// The data is part of an attempt's log. Whether the log is full.
    Log { id: AttemptId },
    /// This link will carry one map's output.
    BeginMap { id: JobId, rank: u64 },
    /// The data is records of that map.
    Records,
    /// That map has succeeded.
    EndMap,
    /// After the reply come the partition's records in frames, and then an empty frame.
    Merge { id: JobId, partition: u32 },
    /// The bytes that the engine has spilled, and the bytes that it has held in all.
    Spilled { id: JobId },
}

/// A job as its driver has submitted it.
#[derive(Deserialize)]
pub(super) struct Submitted {
    pub id: JobId,
    /// The settings that are not Hadoop's defaults.
    pub conf: BTreeMap<String, String>,
    pub file_system: String,
    pub new_api: bool,
    pub maps: u32,
    pub reduces: u32,
    /// The local directory of its staging files.
    pub staging: Option<PathBuf>,
}

/// How a job stands.
#[derive(Deserialize)]
pub(super) struct Report {
    pub id: JobId,
    pub state: JobState,
    pub map_progress: f32,
    pub reduce_progress: f32,
    pub tracking_url: Option<String>,
    pub failure: Option<String>,
    pub counters: Counters,
}
