//! One job on a cluster: whom to ask about it at each moment, and how to stop it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use howdah_core::{Error, ErrorKind, Result};
use howdah_hdfs::rpc;
use howdah_runtime::task::{
    AttemptId, AttemptReport, FailedAttempt, Failure, JobId, JobState, JobStatus, LargeKey, RunningJob, TaskKind,
};
use parking_lot::{Mutex, MutexGuard};

use super::history::HistoryFile;
use super::messages::{ApplicationReport, ApplicationRequest, PriorityRequest};
use super::news::News;
use super::server::JobServer;
use super::source::DetailSource;
use super::{Cluster, Log, logs};
use crate::staging::places;

/// The pause between two questions to the ResourceManager is the time for which the job has been followed, divided by
/// this and kept within the bounds below. So a short job's end is seen at once, and a long job costs the cluster
/// little.
const POLL_FRACTION: u32 = 50;
const QUICKEST_POLL: Duration = Duration::from_millis(10);
const SLOWEST_POLL: Duration = Duration::from_secs(1);

/// A master that is frozen, or on a lost node, must not keep the client from the ResourceManager for Hadoop's two
/// minutes.
const MASTER_TIMEOUT_MS: u32 = 15_000;

/// Looking for a skewed key takes a call for each reducer, so a job with more than this goes without.
const MOST_REDUCERS_ASKED: u32 = 1000;

const FORGOTTEN: &str = "the ResourceManager no longer knows the job. It has been restarted, and keeps its jobs only \
    with yarn.resourcemanager.recovery.enabled\nhint: run the job again";

/// Whether the ResourceManager knows a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// The job's id comes from a user, and may be wrong.
    Unconfirmed,
    Known,
    /// It knew the job, and has lost it.
    Forgotten,
}

/// A MapReduce job on a cluster, submitted by anyone with any client.
pub struct RemoteJob {
    cluster: Cluster,
    id: JobId,
    followed_since: Instant,
    known: Mutex<Knowledge>,
}

/// What has been learnt of the job so far.
struct Knowledge {
    status: JobStatus,
    standing: Standing,
    news: News,
    /// Why the last wait failed. It has used up the patience with the ResourceManager, so the next status repeats it.
    unreachable: Option<Error>,
    /// The application master that the ResourceManager named last, by its host and port.
    master: Option<((String, i32), Arc<JobServer>)>,
    /// Whatever gave the detail of `status`.
    source: Option<Arc<dyn DetailSource>>,
    has_sought_history: bool,
    /// Why each attempt failed. Finding out costs several calls, and a node may soon drop the log.
    causes: BTreeMap<AttemptId, String>,
    reported: BTreeSet<AttemptId>,
    /// What the tag in each of those causes said.
    tags: BTreeMap<AttemptId, Failure>,
    /// What the tag said in the cause of the job's own failure.
    failure: Option<Failure>,
}

impl RemoteJob {
    pub(super) fn new(cluster: Cluster, status: JobStatus, standing: Standing) -> Self {
        let id = status.id;
        let known = Knowledge {
            status,
            standing,
            news: News::default(),
            unreachable: None,
            master: None,
            source: None,
            has_sought_history: false,
            causes: BTreeMap::new(),
            reported: BTreeSet::new(),
            tags: BTreeMap::new(),
            failure: None,
        };
        Self { cluster, id, followed_since: Instant::now(), known: Mutex::new(known) }
    }

    /// Every attempt that has started, in order of id. Those of a one-container job are known once it has ended.
    pub fn attempts(&self) -> Result<Vec<AttemptReport>> {
        let attempts = self.ask(&mut *self.refreshed()?, |source| source.attempts())?;
        let mut reports: Vec<_> = attempts.unwrap_or_default().into_iter().map(|attempt| attempt.report).collect();
        for status in reports.iter_mut().filter_map(|report| report.status.as_mut()) {
            LargeKey::take_tag(status);
        }
        Ok(reports)
    }

    /// The largest key that the reducers of a job that has succeeded have told of, if it could be a skewed one.
    pub(crate) fn largest_key(&self) -> Option<LargeKey> {
        let mut known = self.known.lock();
        if !LargeKey::may_be_skewed(&known.status.counters) || known.status.reduces > MOST_REDUCERS_ASKED {
            return None;
        }
        let mut largest = None;
        for index in 0..known.status.reduces {
            let mut id = AttemptId { job: self.id, kind: TaskKind::Reduce, index, number: 0 };
            let mut report = self.ask(&mut known, |source| source.attempt(id)).ok()??.report;
            while report.state != JobState::Succeeded {
                id.number += 1;
                report = self.ask(&mut known, |source| source.attempt(id)).ok()??.report;
            }
            if let Some(key) = report.status.as_mut().and_then(LargeKey::take_tag) {
                key.keep_if_larger(&mut largest);
            }
        }
        largest
    }

    /// The logs of one attempt, or else of the application masters and every attempt.
    pub fn logs(&self, attempt: Option<AttemptId>) -> Result<Vec<Log>> {
        let mut known = self.refreshed()?;
        let attempts = self.ask(&mut known, |source| match attempt {
            Some(id) => Ok(vec![source.attempt(id)?]),
            None => source.attempts(),
        })?;
        // A job without attempts of its own ran them all in its master's container.
        let attempts = attempts.unwrap_or_default();
        logs::of_job(&self.cluster, &known.status, &attempts, attempt.is_none() || attempts.is_empty())
    }

    /// Stops one attempt, so that its task is tried again. With `fail` it counts against the task's attempts.
    pub fn kill_attempt(&self, id: AttemptId, fail: bool) -> Result {
        let master = self.running_master()?;
        master.ok_or_else(|| Error::msg(format!("{} has no running attempts to stop", self.id)))?.kill_attempt(id, fail)
    }

    /// Changes the job's priority in its queue; higher is sooner.
    pub fn set_priority(&self, priority: i32) -> Result {
        let request = PriorityRequest { id: self.id.into(), priority };
        self.cluster.resource_manager().call("updateApplicationPriority", &request)
    }

    /// Whether the ResourceManager lost the job while it was followed.
    pub(crate) fn is_forgotten(&self) -> bool {
        self.known.lock().standing == Standing::Forgotten
    }

    /// How many masters the job may have had.
    pub(crate) fn masters(&self) -> i32 {
        // One more may have started since the last report of a forgotten job.
        let unseen = i32::from(self.is_forgotten());
        self.known.lock().news.master + unseen
    }

    /// What is known of the job, brought up to date. Nothing changes once the job has ended.
    fn refreshed(&self) -> Result<MutexGuard<'_, Knowledge>> {
        let mut known = self.known.lock();
        if known.status.state.is_finished() {
            return Ok(known);
        }
        let report = match known.unreachable.take() {
            Some(error) => Err(error),
            None => self.cluster.report(self.id.into()),
        };
        match report {
            Ok(report) => self.follow(&mut known, &report)?,
            Err(error) if error.kind() == ErrorKind::NotFound => self.do_without_report(&mut known)?,
            Err(error) if known.standing == Standing::Known && error.kind() == ErrorKind::Other => {
                let id = self.id;
                return Err(error.with_hint(format!("{id} may go on. Follow it with `howdah job -attach {id}`")));
            }
            Err(error) => return Err(error),
        }
        known.failure = known.status.failure.as_mut().and_then(Failure::take_tag);
        if known.status.state == JobState::Failed {
            self.explain_failure(&mut known);
        }
        Ok(known)
    }

    /// The ResourceManager remembers only so many jobs, and none after a restart without recovery.
    fn do_without_report(&self, known: &mut Knowledge) -> Result {
        if known.standing == Standing::Known {
            known.standing = Standing::Forgotten;
        }
        // A master that is stopped because its job is unknown may record the job as killed.
        let has_history = self.consult_history(known);
        if known.standing == Standing::Forgotten && (!has_history || known.status.state == JobState::Killed) {
            known.status.state = JobState::Failed;
            known.status.failure = Some(FORGOTTEN.to_owned());
            known.status.finished = Some(howdah_core::os::now_millis());
        } else if !has_history {
            return Err(Error::new(ErrorKind::NotFound, format!("Could not find job {}", self.id)));
        }
        Ok(())
    }

    fn follow(&self, known: &mut Knowledge, report: &ApplicationReport) -> Result {
        known.standing = Standing::Known;
        if report.attempt.is_some_and(|latest| latest.attempt != known.news.master) {
            // The last master may still answer, but no longer speaks for the job.
            known.master = None;
            known.source = None;
        }
        known.news.tell(&self.cluster, report);
        report.describe(&mut known.status);
        let state = report.job_state();
        if state == JobState::Prep {
            return Ok(());
        }
        let master = if state == JobState::Running { self.master(known, report)? } else { known.answering_master() };
        // A master stays for some seconds after the job's end, and then still has the final counters.
        let master_answered = master.is_some_and(|master| known.consult(master));
        if state.is_finished() {
            let is_final = (master_answered && known.status.state.is_finished()) || self.consult_history(known);
            if !is_final && state == JobState::Succeeded {
                // Those of the running job must not pass for its totals, by which a loop may end.
                known.status.counters = Default::default();
            }
            // The ResourceManager has the last word on the outcome.
            let recorded = known.status.state;
            let failure = known.status.failure.take();
            report.describe(&mut known.status);
            if recorded == state {
                known.status.failure = failure.or(known.status.failure.take());
            }
        }
        if known.source.is_none() {
            report.estimate_progress(&mut known.status);
        }
        if known.status.succeeded() {
            known.status.map_progress = 1.0;
            known.status.reduce_progress = 1.0;
        }
        Ok(())
    }

    /// The running job's MRAppMaster, unless it has none or is out of reach, as behind a firewall.
    fn master(&self, known: &mut Knowledge, report: &ApplicationReport) -> Result<Option<Arc<JobServer>>> {
        let address = (report.host.clone(), report.rpc_port);
        if known.master.as_ref().is_some_and(|(last_address, _)| *last_address == address) {
            return Ok(known.answering_master());
        }
        let port = u16::try_from(report.rpc_port).unwrap_or(0);
        if port == 0 || ["", "N/A"].contains(&&*report.host) || !self.cluster.settings().may_ask_master()? {
            return Ok(None);
        }
        let mut conf = self.cluster.conf().clone();
        conf.set_default("ipc.client.rpc-timeout.ms", MASTER_TIMEOUT_MS);
        let token = report.client_token.clone().map(Into::into);
        let master =
            Arc::new(JobServer::new(rpc::Client::application_master(&conf, &report.host, port, token)?, self.id));
        known.master = Some((address, Arc::clone(&master)));
        Ok(Some(master))
    }

    fn running_master(&self) -> Result<Option<Arc<JobServer>>> {
        let known = self.refreshed()?;
        if known.status.state != JobState::Running {
            return Ok(None);
        }
        Ok(known.answering_master())
    }

    /// Looks for the ended job's history, in the quickest place first. Returns whether it was found.
    fn consult_history(&self, known: &mut Knowledge) -> bool {
        let cluster = &self.cluster;
        let id = self.id;
        let user = known.status.user.clone();
        let server = || {
            let client = rpc::Client::history_server(cluster.conf())?;
            Ok(JobServer::new(client.ok_or_else(|| Error::msg("no history server is configured"))?, id))
        };
        known.source = None;
        known.has_sought_history = true;
        known.consult_if_found(HistoryFile::in_intermediate_dir(cluster, id, &user))
            || known.consult_if_found(server())
            || known.consult_if_found(HistoryFile::in_done_dir(cluster, id))
    }

    /// Puts a question to the source; `None` if the job has none. Once the job has ended, its history stands in for a
    /// master that has gone, or that was never asked.
    fn ask<T>(&self, known: &mut Knowledge, question: impl Fn(&dyn DetailSource) -> Result<T>) -> Result<Option<T>> {
        let answer = known.source.as_deref().map(&question).transpose();
        if matches!(answer, Ok(Some(_))) || !known.status.state.is_finished() || known.has_sought_history {
            return answer;
        }
        let status = known.status.clone();
        self.consult_history(known);
        known.status = status;
        known.source.as_deref().map(question).transpose()
    }

    /// The failed attempts so far, with their causes in `known.causes`.
    fn failures(&self, known: &mut Knowledge) -> Vec<AttemptId> {
        // The outcome does not depend on these, so a master that has just gone is no error: the next source has them.
        let mut ids = self.ask(known, |source| source.failures()).ok().flatten().unwrap_or_default();
        for id in &ids {
            if !known.causes.contains_key(id)
                && let Ok(Some(attempt)) = self.ask(known, |source| source.attempt(*id))
            {
                let mut cause = logs::cause(&self.cluster, &known.status, &attempt);
                known.tags.extend(Failure::take_tag(&mut cause).map(|failure| (*id, failure)));
                known.causes.insert(*id, cause);
            }
        }
        ids.retain(|id| known.causes.contains_key(id));
        ids
    }

    /// Hadoop says only which task failed the job. Its last attempt says why.
    fn explain_failure(&self, known: &mut Knowledge) {
        let recorded = known.status.failure.clone().unwrap_or_default();
        if let Some(last) = self.failures(known).iter().rfind(|id| recorded.contains(&id.task())) {
            known.status.failure = Some(known.causes[last].clone());
            known.failure = known.tags.get(last).cloned().or(known.failure.take());
        }
    }

    fn remove_staging(&self) -> Result {
        let files = self.cluster.files();
        let user = self.known.lock().status.user.clone();
        let directory = places::job_directory(self.cluster.conf(), files, &user, self.id)?;
        files.of(&directory)?.delete(&directory, true).map(drop)
    }

    fn pause(&self) -> Duration {
        (self.followed_since.elapsed() / POLL_FRACTION).clamp(QUICKEST_POLL, SLOWEST_POLL)
    }

    /// Waits until the ResourceManager's word on the job's state satisfies `is_enough`. Returns false on a time-out.
    fn wait_until(&self, timeout: Duration, is_enough: impl Fn(JobState) -> bool) -> Result<bool> {
        let started = Instant::now();
        while let Some(left) = timeout.checked_sub(started.elapsed()) {
            thread::sleep(self.pause().min(left));
            if self.pause() < left && is_enough(self.cluster.report(self.id.into())?.job_state()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Knowledge {
    fn answering_master(&self) -> Option<Arc<JobServer>> {
        self.master.as_ref().map(|(_, master)| Arc::clone(master)).filter(|master| master.has_answered())
    }

    /// Takes the detail from `source`, and returns whether it had any.
    fn consult(&mut self, source: Arc<dyn DetailSource>) -> bool {
        if let Err(error) = source.describe(&mut self.status) {
            log_unanswered(&error);
            return false;
        }
        self.source = Some(source);
        true
    }

    fn consult_if_found(&mut self, source: Result<impl DetailSource + 'static>) -> bool {
        source.inspect_err(log_unanswered).is_ok_and(|source| self.consult(Arc::new(source)))
    }
}

/// One source that does not answer is no failure, since another may.
fn log_unanswered(error: &Error) {
    log::debug!(target: "mapred.ClientServiceDelegate", "{}", error.message());
}

impl RunningJob for RemoteJob {
    fn status(&self) -> Result<JobStatus> {
        Ok(self.refreshed()?.status.clone())
    }

    fn wait_for_change(&self, timeout: Duration) {
        let last_state = self.known.lock().status.state;
        if !last_state.is_finished() {
            let waited = self.wait_until(timeout, |state| state != last_state && state != JobState::Prep);
            self.known.lock().unreachable = waited.err();
        }
    }

    fn failed_attempts(&self) -> Result<Vec<FailedAttempt>> {
        let mut known = self.known.lock();
        let mut ids = self.failures(&mut known);
        ids.retain(|id| known.reported.insert(*id));
        Ok(ids.into_iter().map(|id| FailedAttempt { id, diagnostics: known.causes[&id].clone() }).collect())
    }

    fn failure(&self) -> Option<Failure> {
        self.known.lock().failure.clone()
    }

    /// The master is asked first, since it can clean up after the job. This returns when the job has ended.
    fn kill(&self) -> Result {
        if let Some(master) = self.running_master()? {
            let grace = self.cluster.settings().kill_grace()?;
            if master.kill_job().inspect_err(log_unanswered).is_ok() && self.wait_until(grace, JobState::is_finished)? {
                return Ok(());
            }
        }
        if self.known.lock().status.state.is_finished() {
            return Ok(());
        }
        let request = ApplicationRequest { id: self.id.into() };
        while !self.cluster.resource_manager().call::<bool>("forceKillApplication", &request)? {
            thread::sleep(self.pause());
        }
        // No master is left to do this, and the job's submitter may be gone too.
        if let Err(error) = self.remove_staging() {
            log::warn!(target: "mapreduce.Job", "cannot remove the staging files of {}: {error}", self.id);
        }
        Ok(())
    }
}
