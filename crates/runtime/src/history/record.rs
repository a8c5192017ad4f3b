//! Reading one job's record.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::os::{Owner, OwnerLock};
use howdah_core::{Context, Error, ErrorKind, Result, os};
use howdah_format::split::Api;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ATTEMPTS, CONF, COUNTERS, JOB, KILL, LOCK, LOGS, REPLAY, ReplayNotes, SPLITS};
use crate::spec::StepSpec;
use crate::task::{AttemptId, AttemptReport, JobState, JobStatus, MapTask};

/// The version of the format that this build writes, and the newest that it reads.
pub(super) const FORMAT_VERSION: u32 = 1;

/// How many words of its command line `job.json` keeps.
const WORDS_KEPT: usize = 200;

static REPLAYABLE: AtomicBool = AtomicBool::new(false);
static PARENT_COMMAND: OnceLock<Vec<String>> = OnceLock::new();

/// Has records name `command` in place of this process's own, for a process that works for the one that a user started.
pub fn set_parent_command(command: Vec<String>) {
    PARENT_COMMAND.get_or_init(|| command);
}

/// Notes that this executable can run one task of a recorded job again.
pub fn mark_replayable() {
    REPLAYABLE.store(true, Ordering::Relaxed);
}

/// Whether this executable can run single tasks.
pub fn is_replayable() -> bool {
    REPLAYABLE.load(Ordering::Relaxed)
}

/// What ran a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    /// The native engine on this machine.
    Local,
    /// A JVM on this machine.
    Jvm,
    /// A cluster.
    Yarn,
}

/// What a job is, as far as a list of jobs shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// What ran it.
    pub backend: Runner,
    /// Whose splits and part names it has.
    pub api: Api,
    /// Its input paths or patterns, qualified. A record keeps the first few.
    pub inputs: Vec<String>,
    /// Its output directory, qualified.
    pub output: Option<String>,
}

impl Description {
    /// Describes a native job.
    pub fn of(spec: &StepSpec, backend: Runner) -> Self {
        let qualified = |path| spec.files.qualify(path).as_ref().unwrap_or(path).to_string();
        Self {
            backend,
            api: spec.api,
            inputs: spec.input_paths().iter().map(qualified).collect(),
            output: Some(spec.output_as_named().to_string()),
        }
    }
}

/// The process that submitted a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Its command line, with secrets masked.
    pub command: Vec<String>,
    /// Its working directory.
    pub directory: String,
    /// Its executable, if that can run a task of the job again.
    pub replay_with: Option<String>,
    /// Its `HOWDAH_JOB_TAG`, by which whoever started it finds its jobs.
    pub tag: Option<String>,
    /// Its machine.
    pub host: String,
    /// Its process id.
    pub pid: u32,
}

impl Origin {
    /// This process.
    pub fn current(secrets: &Secrets) -> Self {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let words = match PARENT_COMMAND.get() {
            Some(words) => words.clone(),
            None => std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
        };
        let mut command = secrets.redact_arguments(words.into_iter().take(WORDS_KEPT + 1));
        if let Some(rest) = command.get_mut(WORDS_KEPT) {
            "…".clone_into(rest);
        }
        Self {
            command,
            directory: std::env::current_dir().map(text).unwrap_or_default(),
            replay_with: std::env::current_exe().ok().filter(|_| is_replayable()).map(text),
            tag: std::env::var("HOWDAH_JOB_TAG").ok(),
            host: os::host_name(),
            pid: std::process::id(),
        }
    }
}

/// A job as it was last recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobRecord {
    /// The version of the format.
    pub version: u32,
    /// Its state and progress. A job on this machine whose process has died is failed.
    pub status: JobStatus,
    /// What it is.
    pub job: Description,
    /// Who submitted it.
    pub origin: Origin,
    /// Whether it is a cluster job that no process followed to its end, so that only the cluster knows its state.
    #[serde(skip)]
    pub detached: bool,
    #[serde(skip)]
    pub(super) dir: PathBuf,
}

impl JobRecord {
    /// Reads all but the counters. `None` if there is no record, or its job is only just starting.
    pub(super) fn read(dir: PathBuf) -> Result<Option<Self>> {
        let Some(record) = Self::parse(&dir)? else { return Ok(None) };
        if record.status.state.is_finished() || is_locked(&dir) {
            return Ok(Some(record));
        }
        // The job may have ended well between the reading and the look at its lock.
        let Some(mut record) = Self::parse(&dir)? else { return Ok(None) };
        match record.job.backend {
            _ if record.status.state.is_finished() => {}
            Runner::Yarn => record.detached = true,
            Runner::Local | Runner::Jvm => record.mark_dead(),
        }
        Ok(Some(record))
    }

    fn parse(dir: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = dir.join(JOB);
        let Some(bytes) = missing_is_none(fs::read(&path)).context(|| path.display())? else { return Ok(None) };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(record) if record.version <= FORMAT_VERSION => Ok(Some(Self { dir: dir.to_owned(), ..record })),
            _ if serde_json::from_slice(&bytes).is_ok_and(|Versioned { version }| version > FORMAT_VERSION) => {
                Err(Error::msg(format!("{}: a newer howdah wrote this record", path.display())))
            }
            other => other.map(Some).context(|| path.display()),
        }
    }

    fn mark_dead(&mut self) {
        let written = fs::metadata(self.dir.join(JOB)).and_then(|file| file.modified()).ok();
        let since_1970 = written.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        self.status.finished = Some(since_1970.map_or(0, |time| time.as_millis() as u64).max(self.status.started));
        self.status.state = JobState::Failed;
        self.status.failure = Some(format!("its process ({}) died", self.origin.pid));
    }

    pub(super) fn with_counters(mut self) -> Result<Self> {
        self.status.counters = self.load(COUNTERS)?;
        Ok(self)
    }

    /// The job's configuration, with secrets masked.
    pub fn configuration(&self) -> Result<Configuration> {
        self.load(CONF)
    }

    /// The file that holds the configuration.
    pub fn configuration_file(&self) -> PathBuf {
        self.dir.join(CONF)
    }

    /// The map tasks, in submitted order.
    pub fn tasks(&self) -> Result<Vec<MapTask>> {
        self.load(SPLITS)
    }

    /// What else a replay needs, if the record has that.
    pub(crate) fn replay_notes(&self) -> Result<Option<ReplayNotes>> {
        self.load(REPLAY)
    }

    /// The attempts so far, in order of id: maps, then reduces.
    pub fn attempts(&self) -> Result<Vec<AttemptReport>> {
        let path = self.dir.join(ATTEMPTS);
        let Some(file) = missing_is_none(File::open(&path)).context(|| path.display())? else { return Ok(Vec::new()) };
        let mut latest = BTreeMap::new();
        // A line that does not parse is being written, or was cut by a crash.
        for line in BufReader::new(file).split(b'\n') {
            let Ok(mut report) = serde_json::from_slice::<AttemptReport>(&line?) else { continue };
            if self.status.state.is_finished() && !report.state.is_finished() {
                report.state = JobState::Killed;
                report.finished = self.status.finished;
            }
            latest.insert(report.id, report);
        }
        Ok(latest.into_values().collect())
    }

    /// The attempts that wrote to stderr, in order of id, each with the file that holds it.
    pub fn logs(&self) -> Result<Vec<(AttemptId, PathBuf)>> {
        let entries = missing_is_none(fs::read_dir(self.dir.join(LOGS)))?.into_iter().flatten().flatten();
        let logs = entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())));
        Ok(logs.collect::<BTreeMap<_, _>>().into_iter().collect())
    }

    /// Asks the process that runs the job on this machine to kill it. The record says when it has.
    pub fn request_kill(&self) -> Result {
        os::create_private_file(&self.dir.join(KILL)).map(drop).context(|| format!("cannot kill {}", self.status.id))
    }

    fn load<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let path = self.dir.join(name);
        match missing_is_none(fs::read(&path)).context(|| path.display())? {
            Some(bytes) => serde_json::from_slice(&bytes).context(|| path.display()),
            None => Ok(T::default()),
        }
    }
}

/// Whether the process that writes the record in `dir` lives.
pub(super) fn is_locked(dir: &Path) -> bool {
    OwnerLock::owner(&dir.join(LOCK)) == Owner::Alive
}

pub(super) fn missing_is_none<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result.map_err(Error::from) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
