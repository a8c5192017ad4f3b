//! Finding jobs, in the records and on the cluster.

use std::fs::File;
use std::io::{self, Write};

use howdah::conf::Configuration;
use howdah::history::{Record, RecordedJob, Store};
use howdah::task::{AttemptId, AttemptReport, JobId, JobStatus, RunningJob};
use howdah::{Error, ErrorKind, Result};

const UNKNOWN: &str = "Could not find job ";

pub(super) fn is_unknown_job(error: &Error) -> bool {
    error.kind() == ErrorKind::NotFound && error.message().starts_with(UNKNOWN)
}

/// The jobs that this user can see.
pub(super) struct Jobs {
    store: Store,
}

impl Jobs {
    pub(super) fn new(_conf: Configuration) -> Result<Self> {
        Ok(Self { store: Store::open()? })
    }

    /// Newest first, without counters.
    pub(super) fn list(&self) -> Result<Vec<JobStatus>> {
        Ok(self.store.list()?.into_iter().map(|record| record.status).collect())
    }

    pub(super) fn find(&self, id: &str) -> Result<Found> {
        let id: JobId = id.parse()?;
        let record = self.store.get(id)?.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("{UNKNOWN}{id}")))?;
        Ok(Found { status: record.status.clone(), record: Some(record), store: self.store.clone() })
    }
}

/// One job.
pub(super) struct Found {
    pub(super) status: JobStatus,
    pub(super) record: Option<Record>,
    store: Store,
}

impl Found {
    pub(super) fn into_running(self) -> Box<dyn RunningJob> {
        Box::new(RecordedJob::new(self.store, self.status.id))
    }

    pub(super) fn record(&self) -> Result<&Record> {
        self.record.as_ref().ok_or_else(|| Error::msg(format!("{} was not submitted from here", self.status.id)))
    }

    pub(super) fn attempts(&self) -> Result<Vec<AttemptReport>> {
        self.record()?.attempts()
    }

    /// Reads the name of one of this job's tasks or attempts.
    pub(super) fn attempt(&self, name: &str) -> Result<AttemptId> {
        let attempt: AttemptId = name.parse()?;
        if attempt.job != self.status.id {
            return Err(Error::usage(format!("{name} does not belong to {}", self.status.id)));
        }
        Ok(attempt)
    }

    /// Prints the stderr of all attempts, of those of one task, or of one.
    pub(super) fn logs(&self, only: Option<&str>, out: &mut dyn Write) -> Result {
        only.map(|name| self.attempt(name)).transpose()?;
        let mut logs = self.record()?.logs()?;
        logs.retain(|(id, _)| only.is_none_or(|name| name == id.to_string() || name == id.task()));
        if logs.is_empty() {
            eprintln!("{} wrote nothing to stderr", only.map_or_else(|| self.status.id.to_string(), str::to_owned));
        }
        for (position, (id, path)) in logs.iter().enumerate() {
            writeln!(out, "{}==> {id} <==", if position == 0 { "" } else { "\n" })?;
            io::copy(&mut File::open(path)?, out)?;
        }
        Ok(())
    }
}
