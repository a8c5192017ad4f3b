//! A submitted job of one or more steps.

use std::collections::VecDeque;
use std::sync::Arc;

use howdah_core::Result;
use howdah_core::counters::Counters;
use howdah_core::os::DeferredSignals;
use howdah_runtime::launch::{self, JobHandle, Style};
use howdah_runtime::spec::{Step, StepSpec};
use howdah_runtime::task::{JobId, JobState, JobStatus};
use howdah_store::Pattern;
use howdah_store::commit::TempDir;
use parking_lot::Mutex;

use super::plan::Plan;

const LOGGER: &str = "mapreduce.Job";

/// The steps that have yet to start, and the directory for the files between steps.
pub(super) struct Chain {
    pub steps: VecDeque<Step>,
    scratch: Option<TempDir>,
}

impl Chain {
    pub fn new(plan: &Plan, job: &StepSpec) -> Result<Self> {
        let mut scratch = None;
        if plan.stages.len() > 1 {
            scratch = Some(launch::scratch_directory(job)?);
        }
        let mut steps = plan.steps(job, scratch.as_ref().map_or(&job.output, TempDir::path))?;
        if let [_, .., last] = &steps[..] {
            // The last step would find this out only after all the others have run, and knows only its own inputs.
            last.spec.check_output(steps.iter().map(|step| &*step.spec))?;
        }
        if steps.len() > 1 && job.dry_run_dir.is_some() {
            log::info!(target: LOGGER, "Only step 1 of {} is staged: the next is planned from its output", steps.len());
            steps.truncate(1);
        }
        Ok(Self { steps: steps.into(), scratch })
    }
}

/// A submitted job.
///
/// Each step is a Hadoop job with an id of its own, and this shows the current one. The next is submitted when a call
/// here finds that the one before has succeeded, so wait for a job of several steps, or poll it. Dropping such a job
/// before its end waits for it.
pub struct Run(Mutex<State>);

struct State {
    /// The current step.
    handle: Arc<JobHandle>,
    /// `None` once the job has ended.
    chain: Option<Chain>,
    /// The counters of the steps before the current one, added up.
    earlier: Counters,
    /// Whether the caller has waited, and so has learnt of the end or of what stood in its way.
    was_awaited: bool,
}

impl Run {
    pub(super) fn start(plan: &Plan, job: &StepSpec) -> Result<Self> {
        let mut chain = Chain::new(plan, job)?;
        let first = chain.steps.pop_front().expect("a plan has a step");
        let handle = Arc::new(launch::submit(first)?);
        Ok(Self(Mutex::new(State { handle, chain: Some(chain), earlier: Counters::new(), was_awaited: false })))
    }

    pub(super) fn in_foreground(plan: &Plan, job: &StepSpec, style: Style) -> Result<bool> {
        let _signals = (plan.stages.len() > 1).then(DeferredSignals::start);
        let mut chain = Chain::new(plan, job)?;
        let has_several_steps = chain.steps.len() > 1;
        let mut totals = Counters::new();
        while let Some(step) = chain.steps.pop_front() {
            let status = launch::submit_in_foreground(step)?.wait_and_print(style)?;
            if !status.succeeded() {
                return Ok(false);
            }
            totals.merge(&status.counters);
        }
        if has_several_steps {
            log_totals(&totals);
        }
        Ok(true)
    }

    pub(super) fn to_text(plan: &Plan, mut job: StepSpec, style: Style) -> Result<Option<Vec<u8>>> {
        let _signals = DeferredSignals::start();
        let scratch = launch::scratch_directory(&job)?;
        job.output = scratch.path().join("output");
        if !Self::in_foreground(plan, &job, style)? {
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
    /// only when the last step has.
    pub fn status(&self) -> Result<JobStatus> {
        let state = &mut *self.0.lock();
        loop {
            let mut status = state.handle.status()?;
            status.counters.merge(&state.earlier);
            if !status.state.is_finished() {
                return Ok(status);
            }
            if status.succeeded()
                && let Some(chain) = &mut state.chain
                && let Some(next) = chain.steps.front()
            {
                // The step leaves the queue only once it has started, so that a call after an error tries it again.
                state.handle = Arc::new(launch::submit(next.clone())?);
                state.earlier = status.counters;
                chain.steps.pop_front();
            } else {
                state.chain = None;
                return Ok(status);
            }
        }
    }

    /// Stops the job, and returns when it has stopped.
    pub fn kill(&self) -> Result {
        self.0.lock().was_awaited = true;
        // A step that succeeds before the request reaches it must not be taken for the whole job.
        while !self.status()?.state.is_finished() {
            let handle = self.current();
            handle.kill()?;
            if handle.wait()?.state != JobState::Succeeded {
                break;
            }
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
        let status = self.wait_by(|handle| handle.wait_and_print(style))?;
        if status.succeeded() && !self.0.lock().earlier.is_empty() {
            log_totals(&status.counters);
        }
        Ok(status)
    }

    fn wait_by(&self, wait: impl Fn(&JobHandle) -> Result<JobStatus>) -> Result<JobStatus> {
        self.0.lock().was_awaited = true;
        loop {
            let (waited, status) = (wait(&self.current())?, self.status()?);
            if status.id == waited.id {
                return Ok(status);
            }
        }
    }

    fn current(&self) -> Arc<JobHandle> {
        self.0.lock().handle.clone()
    }
}

/// Only this handle starts the later steps and keeps the files between them, so without it they would be lost.
impl Drop for Run {
    fn drop(&mut self) {
        let state = self.0.get_mut();
        let has_several_steps = state.chain.as_ref().is_some_and(|chain| chain.scratch.is_some());
        if !has_several_steps || state.was_awaited || std::thread::panicking() {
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
