//! One job, on this machine or on the cluster.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use howdah_core::Result;
use howdah_format::split;
use howdah_runtime::history::{INPUTS_KEPT, JobRecord};
use howdah_runtime::task::JobState;
use serde::Serialize;
use serde_json::{Value, json};

use crate::again;
use crate::catalog::Summary;
use crate::command::quote;
use crate::state::Console;

/// How much of the end of a log is shown, and how many logs of a job. `howdah job -logs` prints them all.
const LOG_BYTES: usize = 64 << 10;
const LOGS_SHOWN: usize = 50;

/// The end of a log.
#[derive(Serialize)]
pub struct LogTail {
    name: String,
    pub text: String,
    /// Whether its start is missing.
    cut: bool,
    /// How many logs there are, shown or not.
    total: usize,
}

impl LogTail {
    /// Reads only the end of `file`.
    pub fn tail_of_file(name: String, mut file: File) -> Result<Self> {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES as u64 + 1)))?;
        Self::tail(name, file)
    }

    fn tail(name: String, mut log: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut cut = false;
        while log.by_ref().take(LOG_BYTES as u64).read_to_end(&mut bytes)? > 0 {
            if bytes.len() > LOG_BYTES {
                bytes.drain(..bytes.len() - LOG_BYTES);
                cut = true;
            }
        }
        Ok(Self { name, text: String::from_utf8_lossy(&bytes).into_owned(), cut, total: 1 })
    }
}

/// A job's summary and all else about it.
#[derive(Serialize)]
pub struct JobDetail {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    rest: Value,
}

/// A job's progress, counters and attempts.
pub fn show(console: &Console, id: &str) -> Result<JobDetail> {
    let found = console.jobs.find(id)?;
    let status = &found.status;
    let record = found.record.as_ref();
    let mut counters = Vec::new();
    for entry in status.counters.iter() {
        // JavaScript rounds a number above 2^53.
        let exact = entry.value.to_string();
        counters
            .push(json!({ "group": entry.group_label(), "name": entry.label(), "value": entry.value, "exact": exact }));
    }
    let rest = json!({
        "maps": status.maps,
        "reduces": status.reduces,
        "map_progress": status.map_progress,
        "reduce_progress": status.reduce_progress,
        "inputs": record.map_or(&[][..], |record| &record.job.inputs),
        "input_count": record.map_or(0, input_count),
        "output": record.and_then(|record| record.job.output.as_ref()),
        "command": record.map(|record| quote(&again::typed_command(record))),
        "run": record.and_then(|record| record.origin.tag.as_ref()).filter(|tag| console.runs.knows(tag)),
        "tracking_url": status.tracking_url,
        "failure": status.failure,
        "counters": counters,
        // A cluster has no attempts to report between a job's end and its arrival at the history server.
        "attempts": found.attempts().unwrap_or_default(),
    });
    Ok(JobDetail { summary: status.into(), rest })
}

/// A record names only the first few inputs. Its configuration has them all.
fn input_count(record: &JobRecord) -> usize {
    let named = record.job.inputs.len();
    if named < INPUTS_KEPT {
        return named;
    }
    let all = || split::parse_inputs(record.configuration()?.raw(split::INPUT).unwrap_or_default());
    all().map_or(named, |paths| paths.len().max(named))
}

/// Its settings, with secrets masked.
pub fn configuration(console: &Console, id: &str) -> Result<BTreeMap<String, String>> {
    let conf = console.jobs.find(id)?.configuration()?;
    Ok(conf.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

/// Its tasks' logs, those of failed attempts first.
pub fn logs(console: &Console, id: &str) -> Result<Vec<LogTail>> {
    let found = console.jobs.find(id)?;
    let attempts = found.attempts().unwrap_or_default().into_iter();
    let failed: Vec<_> =
        attempts.filter(|each| each.state == JobState::Failed).map(|each| each.id.to_string()).collect();
    let mut logs = found.logs(None)?;
    logs.sort_by_cached_key(|log| !failed.iter().any(|attempt| log.name.starts_with(attempt)));
    let total = logs.len();
    let mut tails = Vec::new();
    for log in logs.into_iter().take(LOGS_SHOWN) {
        tails.push(LogTail { total, ..LogTail::tail(log.name.clone(), log.open()?)? });
    }
    Ok(tails)
}

/// Stops it, unless it has ended.
pub fn kill(console: &Console, id: &str) -> Result {
    let found = console.jobs.find(id)?;
    if found.status.state.is_finished() { Ok(()) } else { found.into_running().kill() }
}
