//! The entry to a cluster, and what its ResourceManager knows of jobs.

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use howdah_hdfs::rpc;
use howdah_runtime::task::{JobId, JobState, JobStatus, RunningJob};
use howdah_store::Files;

use super::job::{RemoteJob, Standing};
use super::messages::{
    ApplicationId, ApplicationReport, ApplicationReports, ApplicationRequest, ApplicationState, ApplicationsRequest,
    FinalStatus,
};
use super::settings::Settings;

/// A YARN cluster, as one configuration describes it. Clones share their connections.
#[derive(Clone)]
pub struct Cluster(Arc<Shared>);

struct Shared {
    settings: Settings,
    resource_manager: rpc::Client,
}

impl Cluster {
    /// Reads the cluster's addresses and the user's identity. The first call makes the connection.
    pub fn connect(conf: &Configuration) -> Result<Self> {
        // History files and aggregated logs are on HDFS, whether or not the caller uses it.
        howdah_hdfs::register();
        let resource_manager = rpc::Client::resource_manager(conf)?;
        Ok(Self(Arc::new(Shared { settings: Settings::new(conf)?, resource_manager })))
    }

    /// The client of the ResourceManager.
    pub(crate) fn resource_manager(&self) -> &rpc::Client {
        &self.0.resource_manager
    }

    /// Every user's MapReduce jobs, oldest first: those that have not ended, or with `all` every one that the
    /// ResourceManager remembers. They have no counters or task counts, and their progress is an estimate.
    pub fn jobs(&self, all: bool) -> Result<Vec<JobStatus>> {
        let alive = ApplicationState::New as i32..=ApplicationState::Running as i32;
        // A request that names no state gets the applications in every state.
        let states = if all { Vec::new() } else { alive.collect() };
        let request = ApplicationsRequest { types: vec!["MAPREDUCE".to_owned()], states };
        let answer: ApplicationReports = self.resource_manager().call("getApplications", &request)?;
        let describe = |report: &ApplicationReport| {
            let mut status = JobStatus::new(report.job_id(), "");
            report.describe(&mut status);
            report.estimate_progress(&mut status);
            status
        };
        let mut jobs: Vec<_> = answer.reports.iter().map(describe).collect();
        jobs.sort_by_key(|job| job.id);
        Ok(jobs)
    }

    /// A job, running or ended. The error is [`NotFound`](ErrorKind::NotFound) if nothing on the cluster knows it.
    pub fn job(&self, id: JobId) -> Result<RemoteJob> {
        let status = JobStatus { user: self.user().to_owned(), ..JobStatus::new(id, "") };
        let job = RemoteJob::new(self.clone(), status, Standing::Unconfirmed);
        job.status()?;
        Ok(job)
    }

    /// A job that the caller has just submitted, and so can describe. This makes no call.
    pub fn submitted(&self, status: JobStatus) -> RemoteJob {
        RemoteJob::new(self.clone(), status, Standing::Known)
    }

    /// The ResourceManager's report. The error is `NotFound` if it does not know the application.
    pub(crate) fn report(&self, id: ApplicationId) -> Result<ApplicationReport> {
        let mut answer: ApplicationReports =
            self.resource_manager().call("getApplicationReport", &ApplicationRequest { id })?;
        answer.reports.pop().ok_or_else(|| Error::new(ErrorKind::NotFound, format!("no report of {id}")))
    }

    pub(super) fn conf(&self) -> &Configuration {
        self.settings().conf()
    }

    pub(super) fn files(&self) -> &Files {
        self.settings().files()
    }

    pub(super) fn user(&self) -> &str {
        self.resource_manager().identity().user()
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }
}

impl ApplicationReport {
    pub(super) fn job_state(&self) -> JobState {
        match (self.state(), self.final_status()) {
            (ApplicationState::Running, _) => JobState::Running,
            // A job whose tasks failed is FINISHED too.
            (ApplicationState::Finished, FinalStatus::Succeeded) => JobState::Succeeded,
            (ApplicationState::Finished, FinalStatus::Killed) | (ApplicationState::Killed, _) => JobState::Killed,
            (ApplicationState::Finished | ApplicationState::Failed, _) => JobState::Failed,
            _ => JobState::Prep,
        }
    }

    /// Puts all that the ResourceManager knows exactly into `status`.
    pub(super) fn describe(&self, status: &mut JobStatus) {
        // An application waits again after a failover, and while its master is restarted.
        if self.job_state() != JobState::Prep {
            status.state = self.job_state();
        }
        status.name.clone_from(&self.name);
        status.user.clone_from(&self.user);
        status.queue.clone_from(&self.queue);
        status.started = self.start_time.cast_unsigned();
        if self.tracking_url.contains("://") {
            status.tracking_url = Some(self.tracking_url.clone());
        }
        if status.state.is_finished() {
            let finish_time = self.finish_time.cast_unsigned();
            status.finished = Some(if finish_time > 0 { finish_time } else { howdah_core::os::now_millis() });
            // Even a job that succeeded has diagnostics after a failover.
            let cause = self.diagnostics.trim_start_matches("Attempt recovered after RM restart").trim();
            status.failure = (!status.succeeded() && !cause.is_empty()).then(|| cause.to_owned());
        }
    }

    /// The ResourceManager has one figure for both phases, and puts it at 1 for any job that has ended.
    pub(super) fn estimate_progress(&self, status: &mut JobStatus) {
        let progress = match self.job_state() {
            JobState::Running => self.progress,
            JobState::Succeeded => 1.0,
            _ => return,
        };
        status.map_progress = (2.0 * progress).clamp(0.0, 1.0);
        status.reduce_progress = (2.0 * progress - 1.0).clamp(0.0, 1.0);
    }
}
