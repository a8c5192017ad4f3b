//! Whether what is at a job's output is still what that job wrote.

use howdah_core::Result;
use howdah_runtime::task::{JobState, JobStatus};
use howdah_store::Path;
use howdah_store::commit::TempDir;
use serde::Serialize;

use crate::catalog::{self, State};
use crate::state::Console;

/// By how many milliseconds a file's time may differ from this machine's clock, on a local disk and on a server.
const LOCAL_SKEW: i64 = 2_000;
const REMOTE_SKEW: i64 = 60_000;

/// What has become of a job's output.
#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Output {
    /// The job has not succeeded, or its record names no output.
    None,
    Intact,
    /// It was for a later step or for the command itself, which has removed it.
    Temporary,
    /// A later job has written the same directory.
    Replaced {
        by: String,
    },
    /// Something else has written there.
    Changed,
    Gone,
    /// The console may not read it.
    Outside,
}

/// Goes by the records of later jobs, and then by the times of the files.
pub fn of_job(console: &'static Console, id: &str) -> Result<Output> {
    let found = console.jobs.find(id)?;
    let job = &found.status;
    let Some(output) = found.record.and_then(|record| record.job.output).filter(|_| job.succeeded()) else {
        return Ok(Output::None);
    };
    let path = Path::parse(&output)?;
    if TempDir::holds(&path) {
        return Ok(Output::Temporary);
    }
    if !console.access.allows(&path) {
        return Ok(Output::Outside);
    }
    let system = console.access.system(&path)?;
    let Some(status) = system.status(&path)? else { return Ok(Output::Gone) };

    let mut later = catalog::current(console)?;
    later.retain(|other| {
        let has_succeeded = other.summary.state == State::Job(JobState::Succeeded);
        has_succeeded && other.summary.started > job.started && other.output.as_ref() == Some(&output)
    });
    if let Some(last) = later.iter().max_by_key(|other| other.summary.started) {
        return Ok(Output::Replaced { by: last.summary.id.clone() });
    }
    let entries = if status.is_dir { system.list(&path)? } else { vec![status] };
    // A bucket's directories have no time.
    let newest = entries.iter().filter(|entry| !entry.is_dir || path.is_local()).map(|entry| entry.modified).max();
    let skew = if path.is_local() { LOCAL_SKEW } else { REMOTE_SKEW };
    Ok(if newest.is_none_or(|time| was_running(job, time, skew)) { Output::Intact } else { Output::Changed })
}

fn was_running(job: &JobStatus, time: i64, skew: i64) -> bool {
    job.started as i64 - skew <= time && job.finished.is_none_or(|finished| time <= finished as i64 + skew)
}
