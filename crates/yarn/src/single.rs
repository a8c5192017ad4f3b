//! The application master that runs a whole job in its own container, as a local job runs.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::ExitCode;
use std::sync::Arc;

use howdah_core::conf::Secrets;
use howdah_core::os::{self, DeferredSignals};
use howdah_core::{Error, ErrorKind, Result};
use howdah_hdfs::rpc;
use howdah_runtime::local::{self, Tracker};
use howdah_runtime::spec;
use howdah_runtime::spec::Rebuild;
use howdah_runtime::task::{AttemptId, AttemptReport, Cancel, JobState, JobStatus, Observer, Submission, TaskKind};
use howdah_store::Files;
use howdah_store::commit::{Committer, Mode};
use parking_lot::Mutex;

use super::container::Container;
use super::marks::{self, COMMIT_STARTED, COMMIT_SUCCESS};
use super::publish::{self, Ended};
use super::scheduler::{self, Scheduler};
use super::{application, leftovers};
use crate::staging::{ContainerPlan, inside, shared_output};

/// Past this many attempts the history lists only those that failed, so that writing it stays quick.
const RECORDED_ATTEMPTS: usize = 10_000;

pub(super) fn run(
    container: &Container,
    plan: &ContainerPlan,
    rebuild: Rebuild,
    signals: &DeferredSignals,
) -> Result<ExitCode> {
    let conf = plan.conf();
    let launched = os::now_millis();
    let scheduler = Scheduler::register(conf)?;
    let tasks = plan.load_tasks(0)?;
    let mut status = JobStatus {
        user: rpc::Identity::of(conf)?.user().to_owned(),
        queue: application::queue(conf)?,
        maps: tasks.len() as u32,
        started: plan.submitted,
        ..JobStatus::new(plan.id, conf.get_or(spec::NAME, "")?)
    };
    let attempts = Arc::new(Attempts::default());
    let tracker = Arc::new(Tracker::new(attempts.clone()));
    let cancel = Cancel::new();
    let step = howdah_core::catch_panic(|| plan.step(TaskKind::Map, rebuild));
    let files = step.as_ref().map_or_else(|_| Files::new(conf), |step| Ok(step.spec.files.clone()))?;
    if container.attempt > 1 && predecessor_has_committed(&files, plan, container.attempt)? {
        scheduler.finish(None, scheduler::history_page(conf, plan.id)?)?;
        leftovers::after_success(&files, plan);
        return Ok(ExitCode::SUCCESS);
    }
    // A master that the ResourceManager has given up may live on, even beside its successor. Only a heartbeat tells.
    let scheduler = Mutex::new(scheduler);
    let heartbeat = |progress| {
        let given_up = |error| Error::new(ErrorKind::Cancelled, format!("the container has been given up: {error}"));
        scheduler.lock().heartbeat(progress).map_err(given_up)
    };
    let mut result = step.and_then(|step| {
        status.name = step.spec.name.clone();
        status.reduces = step.spec.reducers;
        shared_output::check(&plan.output, plan.id)?;
        let submission = Submission { step, tasks };
        let report = || {
            tracker.describe(&mut status);
            heartbeat((status.map_progress + status.reduce_progress) / 2.0)
        };
        inside::while_reporting(&cancel, signals, report, || {
            let owner = leftovers::owner(plan, container.attempt);
            let committer = local::run_tasks(&submission, plan.id, &owner, &tracker, &cancel)?;
            heartbeat(1.0)?;
            publish_output(&files, plan, &*committer)
        })
    });
    // Nor may such a master leave a history that says that the job has failed.
    if result.as_ref().is_err_and(|error| error.kind() != ErrorKind::Cancelled) {
        result = heartbeat(1.0).and(result);
    }
    let scheduler = scheduler.into_inner();
    let result = result.map_err(|error| plan.mask(error));

    tracker.describe(&mut status);
    status.finished = Some(os::now_millis());
    status.failure = result.as_ref().err().map(Error::to_string);
    status.state = match &result {
        Ok(()) => JobState::Succeeded,
        Err(error) if error.kind() == ErrorKind::Cancelled => JobState::Killed,
        Err(_) => JobState::Failed,
    };
    let mut attempts = attempts.masked(&Secrets::of(conf));
    // The client looks for a large key in the status of every reducer, so any of them can carry the job's.
    let is_reducer = |it: &&mut AttemptReport| it.id.kind == TaskKind::Reduce && it.state == JobState::Succeeded;
    if let (Some(key), Some(carrier)) = (&status.largest_key, attempts.iter_mut().find(is_reducer)) {
        carrier.status = Some(key.tagged_status(carrier.status.as_deref().unwrap_or_default()));
    }
    let ended = Ended { status, attempts, container, launched };
    if ended.status.state != JobState::Killed {
        publish::history(conf, &files, &ended);
        let reported = scheduler.finish(ended.status.failure.as_deref(), scheduler::history_page(conf, plan.id)?);
        if reported.is_ok() || container.job_is_over(conf) {
            match result {
                Ok(()) => leftovers::after_success(&files, plan),
                Err(_) => leftovers::after_failure(&files, plan, container.attempt),
            }
        }
        reported?;
    } else if leftovers::if_job_is_over(&files, plan, container) {
        publish::history(conf, &files, &ended);
    }
    result.map(|()| ExitCode::SUCCESS)
}

/// Removes what the masters before `attempt` have left unfinished, unless one of them has published the output.
fn predecessor_has_committed(files: &Files, plan: &ContainerPlan, attempt: i32) -> Result<bool> {
    leftovers::withdraw_unfinished(files, plan, attempt - 1)?;
    if marks::is_committed(files, plan)? {
        // That master may have died before it removed the emptied directory around its output.
        leftovers::remove_unfinished(files, plan, attempt - 1)?;
        return Ok(true);
    }
    marks::clear(files, plan, COMMIT_STARTED)?;
    Ok(false)
}

/// Publishes between two marks, from which others can tell the outcome if this master dies before it has reported.
fn publish_output(files: &Files, plan: &ContainerPlan, committer: &dyn Committer) -> Result {
    // With the first mark, a `_SUCCESS` that is there already would pass for this job's. So would that of
    // another job that replaces the same output. Without the mark, the next master runs the job again.
    if Mode::from_conf(plan.conf())? == Mode::Create && !marks::has_success_file(files, plan)? {
        marks::set(files, plan, COMMIT_STARTED)?;
    }
    let published = committer.publish();
    // The outcome stands whether or not it can be noted.
    match published {
        Ok(()) => marks::set(files, plan, COMMIT_SUCCESS).ok(),
        Err(_) => marks::clear(files, plan, COMMIT_STARTED).ok(),
    };
    published
}

/// Keeps the attempts for the job's history.
#[derive(Default)]
struct Attempts(Mutex<BTreeMap<AttemptId, AttemptReport>>);

impl Attempts {
    /// All of them in order of id, with no secret in the causes of their failures.
    fn masked(&self, secrets: &Secrets) -> Vec<AttemptReport> {
        let mask = |report: &AttemptReport| AttemptReport {
            failure: report.failure.as_deref().map(|cause| secrets.redact_message(cause)),
            ..report.clone()
        };
        self.0.lock().values().map(mask).collect()
    }
}

impl Observer for Attempts {
    fn attempt(&self, report: &AttemptReport) {
        let mut all = self.0.lock();
        if all.len() < RECORDED_ATTEMPTS || all.contains_key(&report.id) || report.state == JobState::Failed {
            all.insert(report.id, report.clone());
        }
    }

    fn log_file(&self, _: AttemptId) -> Option<File> {
        inside::attempt_log()
    }
}
