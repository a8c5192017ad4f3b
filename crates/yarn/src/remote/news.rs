//! Tells the user why a job waits, and what has become of its masters, in YARN's own words.

use std::time::{Duration, Instant};

use howdah_core::logging::notice_level;

use super::Cluster;
use super::messages::{ApplicationAttemptId, ApplicationReport, ApplicationState, AttemptAnswer, AttemptRequest};

const LOGGER: &str = "mapreduce.Job";
/// Every job waits a little, and YARN's reasons hold figures that change all the time. So a wait is explained only
/// once it has lasted this long, and no more often.
const QUIET: Duration = Duration::from_secs(5);

/// What the user has been told of one job.
#[derive(Default)]
pub(super) struct News {
    /// The latest of the job's masters, from 1. It is 0 until a report has named one.
    pub master: i32,
    /// When the present wait began, or was last explained.
    quiet_since: Option<Instant>,
    reason: String,
}

impl News {
    /// Logs what is new in `report`.
    pub fn tell(&mut self, cluster: &Cluster, report: &ApplicationReport) {
        if let Some(latest) = report.attempt {
            if self.master > 0 {
                for attempt in self.master..latest.attempt {
                    tell_of_lost_master(cluster, ApplicationAttemptId { attempt, ..latest });
                }
            }
            self.master = latest.attempt;
        }
        if let Some(reason) = self.new_reason_to_wait(report, Instant::now()) {
            log::log!(target: LOGGER, notice_level(), "{} waits in the queue {}: {reason}", report.job_id(), report.queue);
        }
    }

    fn new_reason_to_wait(&mut self, report: &ApplicationReport, now: Instant) -> Option<&str> {
        if report.state() > ApplicationState::Accepted {
            self.quiet_since = None;
            self.reason.clear();
            return None;
        }
        let quiet_since = *self.quiet_since.get_or_insert(now);
        let reason = without_time(&report.diagnostics);
        if now - quiet_since < QUIET || reason.is_empty() || reason == self.reason {
            return None;
        }
        self.quiet_since = Some(now);
        self.reason = reason.to_owned();
        Some(&self.reason)
    }
}

fn tell_of_lost_master(cluster: &Cluster, id: ApplicationAttemptId) {
    let answer =
        cluster.resource_manager().call::<AttemptAnswer>("getApplicationAttemptReport", &AttemptRequest { id });
    let diagnostics = answer.map(|answer| answer.report.diagnostics).unwrap_or_default();
    // YARN ends with the addresses of its own pages.
    let cause = diagnostics.split("For more detailed output").next().unwrap_or_default().trim();
    let job = howdah_runtime::task::JobId::from(id.application);
    log::warn!(target: LOGGER, "Master {} of {job} is gone, and YARN starts another. {cause}", id.attempt);
}

/// The scheduler starts its reason with the time, in brackets.
fn without_time(diagnostics: &str) -> &str {
    let after_time = diagnostics.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    after_time.map_or(diagnostics, |(_, reason)| reason).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_given_once_and_again_when_it_changes() {
        let (mut news, start) = (News::default(), Instant::now());
        let mut at = |second, diagnostics: &str| {
            let state = ApplicationState::Accepted as i32;
            let report = ApplicationReport { state, diagnostics: diagnostics.to_owned(), ..Default::default() };
            news.new_reason_to_wait(&report, start + Duration::from_secs(second)).map(str::to_owned)
        };
        assert_eq!(at(0, "[noon] full"), None);
        assert_eq!(at(6, "[noon] full").as_deref(), Some("full"));
        assert_eq!(at(60, "[later] full"), None);
        assert_eq!(at(61, "[later] no node").as_deref(), Some("no node"));
        assert_eq!(at(62, "[later] full"), None);
    }
}
