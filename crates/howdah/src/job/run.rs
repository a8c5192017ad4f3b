//! A submitted job of one or more steps.

use std::sync::Arc;

use howdah_core::counters::Counters;
use howdah_core::os::DeferredSignals;
use howdah_core::{Error, Result};
use howdah_runtime::launch::{self, JobHandle, RunReporter, Style};
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::{JobId, JobState, JobStatus};
use howdah_store::Pattern;
use parking_lot::Mutex;

use super::chain::{Chain, LOGGER};
use super::plan::Plan;

/// A submitted job.
///
/// Each step is a Hadoop job with an id of its own, and this shows the current one. The next is submitted when a call
/// here finds that the one before has succeeded, so wait for a job of several steps, or poll it. Such a call also
/// decides whether a loop goes on, and [collects](super::Source::collect) a result. Dropping such a job before its end
/// waits for it.
pub struct Run {
    state: Mutex<State>,
    reporter: RunReporter,
    is_one_step: bool,
}

struct State {
    /// The current step.
    handle: Arc<JobHandle>,
    /// `None` once the job has ended.
    chain: Option<Chain>,
    /// Whether the chain has moved past the current step.
    is_between_steps: bool,
    /// The counters of the steps before the current one, added up.
    earlier: Counters,
    /// What has failed the job in the driver, after the current step had succeeded.
    failure: Option<Error>,
    /// Whether the caller has waited, and so has learnt of the end or of what stood in its way.
    was_awaited: bool,
}

impl Run {
    pub(super) fn start(plan: Plan, job: &StepSpec, reporter: RunReporter) -> Result<Self> {
        let is_one_step = plan.is_one_step();
        let started = Chain::new(plan, job).and_then(|chain| {
            let first = chain.step()?.expect("a plan starts with a step");
            Ok((reporter.submit(first)?, chain))
        });
        let (handle, chain) = started.or_else(|error| reporter.conclude(Err(error)))?;
        let state = State {
            handle: Arc::new(handle),
            chain: Some(chain),
            is_between_steps: false,
            earlier: Counters::new(),
            failure: None,
            was_awaited: false,
        };
        Ok(Self { state: Mutex::new(state), reporter, is_one_step })
    }

    pub(super) fn in_foreground(plan: Plan, job: &StepSpec, reporter: &RunReporter, style: Style) -> Result<bool> {
        let _signals = (!plan.is_one_step()).then(DeferredSignals::start);
        let mut chain = Chain::new(plan, job)?;
        while let Some(step) = chain.step()? {
            let status = reporter.wait_and_print(&reporter.submit(step)?, style)?;
            if !status.succeeded() {
                return Ok(false);
            }
            chain.step_succeeded(&status.counters)?;
        }
        if chain.finished() > 1 {
            log_totals(chain.totals());
        }
        Ok(true)
    }

    pub(super) fn to_text(
        plan: Plan,
        mut job: StepSpec,
        reporter: &RunReporter,
        style: Style,
    ) -> Result<Option<Vec<u8>>> {
        if plan.output.is_none() || !plan.outputs.is_empty() {
            return Err(Error::usage("run_to_text needs a job that ends in write"));
        }
        let _signals = DeferredSignals::start();
        let scratch = launch::scratch_directory(&job)?;
        job.output = scratch.path().join("output");
        if !Self::in_foreground(plan, &job, reporter, style)? {
            return Ok(None);
        }
        let mut text = Vec::new();
        let fs = job.files.of(&job.output)?;
        let parts = job.output.with_path(Pattern::escape(job.output.as_std().as_os_str())).join("part-*");
        for part in job.files.glob(&parts)? {
            text.extend(fs.read(&part.path)?);
        }
        Ok(Some(text))
    }

    /// The current step's id.
    pub fn id(&self) -> JobId {
        self.current().id()
    }

    /// The current step's state and progress, and the counters of all steps so far, added up. It shows as succeeded
    /// only when the whole job has.
    pub fn status(&self) -> Result<JobStatus> {
        self.advance().or_else(|error| self.reporter.conclude(Err(error)))
    }

    /// Starts steps until one is running or the job has ended.
    fn advance(&self) -> Result<JobStatus> {
        let state = &mut *self.state.lock();
        loop {
            let mut status = state.handle.status()?;
            if status.succeeded()
                && let Some(chain) = &mut state.chain
            {
                if !state.is_between_steps {
                    state.is_between_steps = true;
                    state.failure = chain.step_succeeded(&status.counters).err();
                }
                // If the next step cannot be started, a call after that error tries it again.
                if state.failure.is_none()
                    && let Some(next) = chain.step()?
                {
                    state.handle = Arc::new(self.reporter.submit(next)?);
                    state.earlier = chain.totals().clone();
                    state.is_between_steps = false;
                    continue;
                }
            }
            status.counters.merge(&state.earlier);
            if !status.state.is_finished() {
                return Ok(status);
            }
            state.chain = None;
            let Some(failure) = &state.failure else { return self.reporter.conclude(Ok(status)) };
            // The caller learns of this failure as of a step's: from the status.
            let _ = self.reporter.conclude::<()>(Err(failure.clone()));
            return Ok(JobStatus { state: JobState::Failed, failure: Some(failure.to_string()), ..status });
        }
    }

    /// Stops the job, and returns when it has stopped.
    pub fn kill(&self) -> Result {
        self.state.lock().was_awaited = true;
        // A step that succeeds before the request reaches it must not be taken for the whole job.
        while !self.status()?.state.is_finished() {
            let handle = self.current();
            handle.kill()?;
            handle.wait()?;
        }
        Ok(())
    }

    /// Waits for the end, in silence. A job that failed is no error here: look at the status.
    pub fn wait(&self) -> Result<JobStatus> {
        self.wait_by(JobHandle::wait)
    }

    /// Waits for the end, and logs each step as Hadoop's `waitForCompletion(true)` does. After several steps, their
    /// counters follow once more, added up. The lines go through the `log` crate;
    /// [`logging::init`](howdah_core::logging::init) prints them as Hadoop does.
    pub fn wait_and_print(&self, style: Style) -> Result<JobStatus> {
        let status = self.wait_by(|handle| self.reporter.wait_and_print(handle, style))?;
        let state = self.state.lock();
        if let Some(failure) = &state.failure {
            log::error!(target: LOGGER, "{failure}");
        } else if status.succeeded() && !state.earlier.is_empty() {
            log_totals(&status.counters);
        }
        Ok(status)
    }

    fn wait_by(&self, wait: impl Fn(&JobHandle) -> Result<JobStatus>) -> Result<JobStatus> {
        self.state.lock().was_awaited = true;
        loop {
            let waited = wait(&self.current()).or_else(|error| self.reporter.conclude(Err(error)))?;
            let status = self.status()?;
            if status.id == waited.id {
                return Ok(status);
            }
        }
    }

    fn current(&self) -> Arc<JobHandle> {
        self.state.lock().handle.clone()
    }
}

/// Only this handle starts the later steps, keeps the files between them and ends the report, so without it they
/// would be lost.
impl Drop for Run {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        let needs_driver = state.chain.is_some() && (!self.is_one_step || self.reporter.writes_report());
        if !needs_driver || state.was_awaited || std::thread::panicking() {
            return;
        }
        match self.wait() {
            Ok(JobStatus { failure: None, .. }) => {}
            Ok(JobStatus { failure: Some(cause), id, .. }) => log::error!(target: LOGGER, "Job {id} failed: {cause}"),
            Err(error) => log::error!(target: LOGGER, "{error}"),
        }
    }
}

fn log_totals(totals: &Counters) {
    log::info!(target: LOGGER, "The counters of all steps, added up:");
    log::info!(target: LOGGER, "{totals}");
}
