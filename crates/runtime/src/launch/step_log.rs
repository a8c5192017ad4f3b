//! What a waiting client logs of one step: Hadoop's lines, or for a person only what goes wrong.

use std::time::{Duration, Instant};

use howdah_core::Error;
use howdah_core::error::Shortage;

use crate::history::JobHistory;
use crate::task::{FailedAttempt, JobId, JobState, JobStatus, remedy};

const JOB: &str = "mapreduce.Job";
/// Hadoop's client looks at a job this often, so it logs progress no more often.
const LINE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct StepLog {
    is_for_person: bool,
    is_running: bool,
    /// The last progress line, and when it was logged.
    line: Option<(String, Instant)>,
    failed_attempts: Vec<FailedAttempt>,
}

impl StepLog {
    pub(super) fn new(is_for_person: bool) -> Self {
        Self { is_for_person, is_running: false, line: None, failed_attempts: Vec::new() }
    }

    pub(super) fn begin(&self, status: &JobStatus) {
        let record = || JobHistory::open().ok().map(|store| format!("file://{}", store.dir_of(status.id).display()));
        if let Some(url) = status.tracking_url.clone().or_else(record) {
            log::info!(target: JOB, "The url to track the job: {url}");
        }
        log::info!(target: JOB, "Running job: {}", status.id);
    }

    pub(super) fn update(&mut self, status: &JobStatus, failed: Vec<FailedAttempt>) {
        if status.state == JobState::Prep {
            return;
        }
        if !self.is_running {
            self.is_running = true;
            log::info!(target: JOB, "Job {} running in uber mode : false", status.id);
            self.log_progress(progress(0.0, 0.0), true);
        }
        for attempt in failed {
            // mrjob takes the lines after this message for the cause.
            log::info!(target: JOB, "Task Id : {}, Status : FAILED\n{}", attempt.id, attempt.diagnostics.trim_end());
            // The attempt that ends the job is shown whole, at the end.
            if self.is_for_person && status.state != JobState::Failed {
                log::warn!(target: JOB, "{} failed: {}", attempt.id, attempt.diagnostics.lines().next().unwrap_or_default());
            }
            self.failed_attempts.push(attempt);
        }
        self.log_progress(progress(status.map_progress, status.reduce_progress), status.state.is_finished());
    }

    fn log_progress(&mut self, text: String, is_urgent: bool) {
        let is_due = match &self.line {
            Some((last, logged_at)) => *last != text && (is_urgent || logged_at.elapsed() >= LINE_INTERVAL),
            None => true,
        };
        if is_due && !self.is_for_person {
            log::info!(target: JOB, "{text}");
            self.line = Some((text, Instant::now()));
        }
    }

    /// Where Hadoop ends a failed job's log with counters, this ends it with the cause. `error` is that cause, if the
    /// job ran in this process.
    pub(super) fn end(self, status: &JobStatus, error: Option<&Error>) {
        if status.succeeded() {
            log::info!(target: JOB, "Job {} completed successfully", status.id);
            log::info!(target: JOB, "{}", status.counters);
            return;
        }
        let cause = status.failure.as_deref().unwrap_or("NA").trim_end();
        let diagnosis = match error {
            Some(error) => Diagnosis::of_error(error, &self.failed_attempts),
            None => Diagnosis::of_outside_text(cause, &self.failed_attempts),
        };
        let hint = diagnosis.shortage.map(|shortage| format!("\nhint: {}", remedy(shortage))).unwrap_or_default();
        let cause = match diagnosis.attempt {
            // A quieter log has not shown the attempt's own report.
            Some(attempt) if !log::log_enabled!(target: JOB, log::Level::Info) => {
                format!("Task failed {}: {}", attempt.id.task(), attempt.diagnostics.trim_end())
            }
            Some(attempt) => format!("Task failed {}: {}", attempt.id.task(), cause.lines().next().unwrap_or_default()),
            None => cause.to_owned(),
        };
        log::error!(target: JOB, "Job {} failed with state {} due to: {cause}{hint}", status.id, status.state);
    }

    pub(super) fn detach(self, id: JobId) {
        log::warn!(target: JOB, "{id} goes on. Follow it with `howdah job -attach {id}`, or stop it with `howdah job -kill {id}`");
    }
}

/// What the last line of a failed job's log needs to know of the failure.
struct Diagnosis<'a> {
    /// The attempt whose failure ended the job.
    attempt: Option<&'a FailedAttempt>,
    shortage: Option<Shortage>,
}

impl<'a> Diagnosis<'a> {
    fn of_error(error: &Error, failed: &'a [FailedAttempt]) -> Self {
        let attempt = error.attempt().and_then(|id| failed.iter().rfind(|attempt| attempt.id.to_string() == id));
        Self { attempt, shortage: error.shortage() }
    }

    /// The failure of a job that ran elsewhere arrives as text, from Hadoop or from the job's record.
    fn of_outside_text(cause: &str, failed: &'a [FailedAttempt]) -> Self {
        let attempt = failed.last().filter(|attempt| attempt.diagnostics.starts_with(cause));
        Self { attempt, shortage: Shortage::mentioned_in(cause) }
    }
}

pub(super) fn progress(map: f32, reduce: f32) -> String {
    format!(" map {}% reduce {}%", (map * 100.0) as u32, (reduce * 100.0) as u32)
}
