//! Writing one job's record.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::counters::Counters;
use howdah_core::os::OwnerLock;
use howdah_core::{Context, Result, os};
use parking_lot::Mutex;
use serde::Serialize;

use super::record::FORMAT_VERSION;
use super::{ATTEMPTS, CONF, COUNTERS, JOB, KILL, LOCK, LOGGER, LOGS, REPLAY, SPLITS};
use super::{Description, JobHistory, JobRecord, Origin, ReplayNotes};
use crate::task::{AttemptId, AttemptReport, JobStatus, MapTask};

/// How many of a job's input paths `job.json` names. The configuration has them all.
pub const INPUTS_KEPT: usize = 8;

/// Keeps the record of a job that this process runs or follows. Dropped before the job's end, it leaves a failed job,
/// or for a cluster job a detached one.
///
/// A job never fails for want of a record: after the start, the first error is logged and the rest are ignored.
pub struct Recorder {
    dir: PathBuf,
    written: Mutex<Written>,
    attempts: File,
    secrets: Secrets,
    warning: Once,
    _lock: OwnerLock,
}

struct Written {
    record: JobRecord,
    counters: Counters,
}

impl Recorder {
    /// Starts a record in the user's history. If that cannot be written, it warns and returns `None`.
    pub fn start(status: &JobStatus, job: Description, conf: &Configuration, tasks: &[MapTask]) -> Option<Self> {
        let started = JobHistory::open().and_then(|history| Self::start_in(&history, status, job, conf, tasks));
        started.inspect_err(|error| log::warn!(target: LOGGER, "This job will have no record: {error}")).ok()
    }

    /// Starts a record in `history`, and prunes old ones if that is due.
    pub fn start_in(
        history: &JobHistory,
        status: &JobStatus,
        mut job: Description,
        conf: &Configuration,
        tasks: &[MapTask],
    ) -> Result<Self> {
        let secrets = Secrets::of(conf);
        job.inputs.truncate(INPUTS_KEPT);
        for path in job.inputs.iter_mut().chain(&mut job.output) {
            *path = Secrets::redact_url(path);
        }
        let dir = history.dir_of(status.id);
        let start = || {
            os::create_private_dir(&dir)?;
            let lock = OwnerLock::acquire(&dir.join(LOCK))?;
            save(&dir, CONF, &conf.redacted())?;
            save(&dir, SPLITS, &tasks)?;
            let attempts = os::create_private_file(&dir.join(ATTEMPTS))?;
            let status = JobStatus { counters: Counters::new(), ..masked(status, &secrets) };
            let origin = Origin::current(&secrets);
            let record = JobRecord { version: FORMAT_VERSION, status, job, origin, detached: false, dir: dir.clone() };
            save(&dir, JOB, &record)?;
            let written = Mutex::new(Written { record, counters: Counters::new() });
            Result::<_>::Ok(Self { dir: dir.clone(), written, attempts, secrets, warning: Once::new(), _lock: lock })
        };
        let recorder = start().inspect_err(|_| drop(os::remove_tree(&dir))).context(|| dir.display())?;
        recorder.tolerate(history.prune_if_due());
        Ok(recorder)
    }

    /// Records what a replay needs, and returns whether that worked.
    pub fn prepare_replay(&self, notes: &ReplayNotes) -> bool {
        self.tolerate(save(&self.dir, REPLAY, notes)).is_some()
    }

    /// Records the job's state, progress and counters, as far as they have changed.
    pub fn update(&self, status: &JobStatus) {
        let mut written = self.written.lock();
        let mut status = masked(status, &self.secrets);
        // Counters go first, so that whoever sees the job finished sees its final counts.
        let counters = std::mem::take(&mut status.counters);
        if counters != written.counters {
            self.tolerate(save(&self.dir, COUNTERS, &counters));
            written.counters = counters;
        }
        if status != written.record.status {
            written.record.status = status;
            let saved = self.tolerate(save(&self.dir, JOB, &written.record));
            if saved.is_none() && written.record.status.state.is_finished() {
                self.save_at_any_cost(&written);
            }
        }
    }

    /// Without its final state a job would show as failed, so on a full disk the rest of the record makes room for it.
    fn save_at_any_cost(&self, written: &Written) {
        let _ = os::remove_tree(&self.dir.join(LOGS));
        let mut spare = [ATTEMPTS, SPLITS, REPLAY, CONF].into_iter();
        while save(&self.dir, JOB, &written.record).is_err() {
            let Some(name) = spare.next() else { return };
            // A file that is open keeps its space when it is only removed.
            let _ = File::create(self.dir.join(name)).and_then(|_| fs::remove_file(self.dir.join(name)));
        }
        self.tolerate(save(&self.dir, COUNTERS, &written.counters));
    }

    /// Records the state of an attempt.
    pub fn attempt(&self, report: &AttemptReport) {
        let append = || {
            let mask = |text: &Option<String>| text.as_deref().map(|text| self.secrets.redact_message(text));
            let masked =
                AttemptReport { failure: mask(&report.failure), status: mask(&report.status), ..report.clone() };
            let mut line = serde_json::to_vec(&masked)?;
            line.push(b'\n');
            Ok((&self.attempts).write_all(&line)?)
        };
        self.tolerate(append());
    }

    /// Opens the file for an attempt's stderr, to append.
    pub fn log_file(&self, id: AttemptId) -> Option<File> {
        let logs = self.dir.join(LOGS);
        let file = os::create_private_dir(&logs).and_then(|()| os::create_private_file(&logs.join(id.to_string())));
        self.tolerate(file.map_err(Into::into))
    }

    /// Whether another process has asked for the job to be killed.
    pub fn kill_requested(&self) -> bool {
        self.dir.join(KILL).exists()
    }

    /// The value of `result`, if it has one. Only the first error is logged.
    fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            let dir = self.dir.display();
            self.warning.call_once(|| log::warn!(target: LOGGER, "The record in {dir} is incomplete: {error}"));
        }
        result.ok()
    }
}

/// A job's name can hold its parameters, and a failure can quote a command.
fn masked(status: &JobStatus, secrets: &Secrets) -> JobStatus {
    let failure = status.failure.as_deref().map(|failure| secrets.redact_message(failure));
    JobStatus { name: secrets.redact_message(&status.name), failure, ..status.clone() }
}

/// Readers see the old file or the new one, never a part.
fn save(dir: &Path, name: &str, value: &impl Serialize) -> Result {
    let new = dir.join(".new");
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&new)?;
    file.write_all(&serde_json::to_vec(value)?).inspect_err(|_| drop(fs::remove_file(&new)))?;
    Ok(fs::rename(new, dir.join(name))?)
}
