//! The application master that runs a whole job in its own container, as a local job runs.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::container::Container;
use super::publish::{self, Ended};
use super::scheduler::{self, Scheduler};
use super::{application, leftovers};
use crate::fs::Files;
use crate::local::{self, Tracker};
use crate::os::{self, DeferredSignals};
use crate::staging::Plan;
use crate::task::{
    self, AttemptId, AttemptReport, Cancel, JobState, JobStatus, Observer, Rebuild, Submission, TaskKind,
};
use crate::{Error, ErrorKind, Result, rpc, spec};

/// A NodeManager follows SIGTERM with SIGKILL after 250 ms, so signals are looked for much more often than that.
const TICK: Duration = Duration::from_millis(25);
const TICKS_PER_HEARTBEAT: u32 = 20;
/// Past this many attempts the history lists only those that failed, so that writing it stays quick.
const RECORDED_ATTEMPTS: usize = 10_000;

pub(super) fn run(
    container: &Container,
    mut plan: Plan,
    rebuild: Rebuild,
    signals: &DeferredSignals,
) -> Result<ExitCode> {
    let (conf, launched) = (plan.conf(), os::now_millis());
    let mut scheduler = Scheduler::register(&conf)?;
    let mut status = JobStatus {
        user: rpc::Identity::of(&conf)?.user().to_owned(),
        queue: application::queue(&conf)?,
        maps: plan.tasks.len() as u32,
        started: plan.submitted,
        ..JobStatus::new(plan.id, conf.get_or(spec::NAME, "")?)
    };
    let attempts = Arc::new(Attempts::default());
    let (tracker, cancel) = (Arc::new(Tracker::new(attempts.clone())), Cancel::new());
    let step = task::catch_panic(|| plan.step(TaskKind::Map, rebuild));
    let files = step.as_ref().map_or_else(|_| Files::new(&conf), |step| Ok(step.spec.files.clone()))?;
    let result = step.and_then(|step| {
        (status.name, status.reduces) = (step.spec.name.clone(), step.spec.reducers);
        let submission = Submission { step, tasks: std::mem::take(&mut plan.tasks) };
        let keeper =
            Keeper { scheduler: &mut scheduler, status: status.clone(), tracker: &tracker, cancel: &cancel, signals };
        let (running, ended) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || keeper.keep_in_touch(&ended));
            let _running = running;
            local::run(&submission, plan.id, &tracker, &cancel)
        })
    });

    tracker.describe(&mut status);
    status.finished = Some(os::now_millis());
    status.failure = result.as_ref().err().map(Error::to_string);
    status.state = match &result {
        Ok(()) => JobState::Succeeded,
        Err(error) if error.kind() == ErrorKind::Cancelled => JobState::Killed,
        Err(_) => JobState::Failed,
    };
    let ended = Ended { status, attempts: attempts.all().values().cloned().collect(), container, launched };
    if ended.status.state != JobState::Killed {
        publish::history(&conf, &files, &ended);
        scheduler.finish(ended.status.failure.as_deref(), scheduler::history_page(&conf, plan.id)?)?;
        leftovers::remove(&files, &plan, ended.status.succeeded());
    } else if container.job_was_killed(&conf) {
        leftovers::remove(&files, &plan, false);
        publish::history(&conf, &files, &ended);
    }
    result.map(|()| ExitCode::SUCCESS)
}

/// Reports progress while the job runs, and stops the job when the cluster no longer wants it here.
struct Keeper<'a> {
    scheduler: &'a mut Scheduler,
    status: JobStatus,
    tracker: &'a Tracker,
    cancel: &'a Cancel,
    signals: &'a DeferredSignals,
}

impl Keeper<'_> {
    fn keep_in_touch(mut self, ended: &Receiver<()>) {
        let mut ticks = 0u32;
        while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            if let Some(signal) = self.signals.received() {
                return self.cancel.kill(format!("the container received {signal}"));
            }
            ticks = (ticks + 1) % TICKS_PER_HEARTBEAT;
            if ticks == 0 {
                self.tracker.describe(&mut self.status);
                if let Err(error) =
                    self.scheduler.heartbeat((self.status.map_progress + self.status.reduce_progress) / 2.0)
                {
                    return self.cancel.kill(format!("the ResourceManager has given this container up: {error}"));
                }
            }
        }
    }
}

/// Keeps the attempts for the job's history.
#[derive(Default)]
struct Attempts(Mutex<BTreeMap<AttemptId, AttemptReport>>);

impl Attempts {
    fn all(&self) -> MutexGuard<'_, BTreeMap<AttemptId, AttemptReport>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Attempts {
    fn attempt(&self, report: &AttemptReport) {
        let mut all = self.all();
        if all.len() < RECORDED_ATTEMPTS || all.contains_key(&report.id) || report.state == JobState::Failed {
            all.insert(report.id, report.clone());
        }
    }

    /// Every attempt's stderr goes to the container's, which YARN keeps.
    fn log_file(&self, _: AttemptId) -> Option<File> {
        std::io::stderr().as_fd().try_clone_to_owned().ok().map(File::from)
    }
}
