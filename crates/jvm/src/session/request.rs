//! What the JVM can ask for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use howdah_core::counters::Counters;
use howdah_runtime::task::{AttemptId, AttemptReport, JobId, JobState};
use serde::Deserialize;

use crate::connectors::Connector;

/// A request. Some come with a frame of data. A reply is a list of words, which is empty unless it is described here.
#[derive(Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub(super) enum Request {
    /// A JVM has started. The reply is the job jar, whether this is a dry run, the number of entries in
    /// `HADOOP_CLASSPATH`, those entries, and then the driver's own class path.
    Start,
    /// The main class cannot be run.
    NoMain { cause: String },
    /// Fails only if this process has gone.
    Ping,
    /// The JVM is exiting with jobs still running.
    CutShort,
    /// Offers another link. The reply is its name.
    Connect,
    /// Offers a link and a named pipe for a worker JVM. The reply is the pipe's path, then the command that starts it.
    Worker,
    /// The data is a class file. The reply has a word for each method: a line with its modifiers, name and descriptor,
    /// then a line for each [`Instruction`](crate::classfile::Instruction), all with tabs between their fields.
    ReadClass,
    /// The reply is the jars of a connector, which may have to be fetched first.
    Connector { name: Connector },
    /// The reply is those of the keys whose names suggest a secret. Their values are left empty.
    SecretKeys { keys: BTreeMap<String, String> },
    /// The reply is a fresh job id.
    NewJob,
    /// A dry run has reached its first submission.
    DryRun(Submitted),
    /// A job has gone to a cluster.
    Follow(Submitted),
    /// A job starts in the JVM. The reply is the URL of its directory in the job history.
    Open(Submitted),
    /// The reply is the job's directory in the job history, whether or not that exists.
    HistoryDirectory { id: JobId },
    /// Fails unless `file` can be read as lines. The data is its first `head_length` bytes, and then its last few.
    CheckText { file: String, head_length: usize },
    /// Starts writing a local file to the disk, and does not wait.
    WriteBack { path: PathBuf },
    /// Waits until a local directory, all that is in it, and its name are on the disk.
    Sync { path: PathBuf },
    /// `path` is a private copy of a side file. Unpacks it if it is an archive. The reply is the path that tasks use.
    SideFile { id: JobId, path: PathBuf, archive: bool },
    /// Links the side files in the working directory, under these names. The reply is `linked`, or `taken` while
    /// another job has one of the names, or `blocked` and a message.
    Link { id: JobId, files: BTreeMap<String, PathBuf> },
    /// The job is making this directory, which must go if the JVM dies.
    Output { id: JobId, path: String },
    /// The reply is the number of workers, a scratch directory, and whether the engine sorts. A map-only job names no
    /// classes.
    Plan { id: JobId, key_class: Option<String>, comparator: Option<String> },
    /// A job has made progress or has ended. The reply is whether it should be killed.
    Report(Report),
    /// An attempt has begun or ended.
    Attempt(AttemptReport),
    /// The data is part of an attempt's log. The reply is whether the log is full.
    Log { id: AttemptId },
    /// This link will carry the output of the map that is at `rank` in input order.
    BeginMap { id: JobId, rank: u64 },
    /// The data is records of that map.
    Records,
    /// That map has succeeded.
    EndMap,
    /// After the reply come the partition's records in frames, and then an empty frame.
    Merge { id: JobId, partition: u32 },
    /// The reply is the bytes that the engine has spilled, and the bytes that it has held in all.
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
