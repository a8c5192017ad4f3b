//! What is known of a whole run: the object that `howdah.report` holds, and from which the summary is made.

use howdah_core::conf::Secrets;
use howdah_core::counters::{self, Counters};
use howdah_core::os;
use serde::Serialize;

use crate::spec::Framework;
use crate::task::{Failure, JobId, JobState, JobStatus, LargeKey};

/// A run of one or more steps. docs/schedulers.md describes each field. Times are in milliseconds since 1970.
#[derive(Clone, Serialize)]
pub(super) struct Report {
    pub state: JobState,
    pub name: Option<String>,
    pub framework: Option<String>,
    pub dry_run: bool,
    pub output: Option<String>,
    pub started: u64,
    pub finished: Option<u64>,
    pub records_in: u64,
    pub records_out: u64,
    pub records_rejected: u64,
    pub failure: Option<Failure>,
    pub counters: Counters,
    pub steps: Vec<StepReport>,
}

/// One step of a run, which is one job to Hadoop.
#[derive(Clone, Serialize)]
pub(super) struct StepReport {
    pub id: JobId,
    pub name: String,
    pub state: JobState,
    pub started: u64,
    pub finished: Option<u64>,
    pub tracking_url: Option<String>,
    pub records_in: u64,
    pub records_out: u64,
    pub skewed_key: Option<LargeKey>,
    pub counters: Counters,
}

impl Report {
    /// A run that starts now, and of which nothing else is known.
    pub fn new() -> Self {
        Self {
            state: JobState::Running,
            name: None,
            framework: None,
            dry_run: false,
            output: None,
            started: os::now_millis(),
            finished: None,
            records_in: 0,
            records_out: 0,
            records_rejected: 0,
            failure: None,
            counters: Counters::new(),
            steps: Vec::new(),
        }
    }

    pub fn is_on_cluster(&self) -> bool {
        self.framework == Some(Framework::Yarn.to_string())
    }

    /// Hides the secrets in all that the user or the job has given.
    pub fn mask(&mut self, secrets: &Secrets) {
        let mut texts: Vec<&mut String> = self.name.iter_mut().chain(&mut self.output).collect();
        for step in &mut self.steps {
            step.counters = masked_counters(&step.counters, secrets);
            texts.push(&mut step.name);
            texts.extend(&mut step.tracking_url);
            texts.extend(step.skewed_key.as_mut().map(|skewed| &mut skewed.key));
        }
        for text in texts {
            *text = secrets.redact_message(text);
        }
        self.counters = masked_counters(&self.counters, secrets);
        self.failure = self.failure.as_ref().map(|failure| failure.masked(secrets));
    }
}

fn masked_counters(counters: &Counters, secrets: &Secrets) -> Counters {
    let mask = |name: &str| String::from_utf8_lossy(&secrets.hide_values(name.as_bytes())).into_owned();
    let mut masked = Counters::new();
    for entry in counters.iter() {
        if entry.is_builtin() {
            masked.add(entry.group, entry.name, entry.value);
        } else {
            masked.add(&mask(entry.group), &mask(entry.name), entry.value);
        }
    }
    masked
}

impl StepReport {
    pub fn of(status: &JobStatus) -> Self {
        let written = if status.reduces == 0 { counters::MAP_OUTPUT_RECORDS } else { counters::REDUCE_OUTPUT_RECORDS };
        Self {
            id: status.id,
            name: status.name.clone(),
            state: status.state,
            started: status.started,
            finished: status.finished,
            tracking_url: status.tracking_url.clone(),
            records_in: status.counters.value(counters::MAP_INPUT_RECORDS),
            records_out: status.counters.value(written),
            skewed_key: status.largest_key.clone().filter(|key| status.succeeded() && key.is_skewed(&status.counters)),
            counters: status.counters.clone(),
        }
    }
}
