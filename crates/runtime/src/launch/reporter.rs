//! A whole run, of one step or many, as its client tells of it.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::os::{self, DeferredSignals};
use howdah_core::{Context, Error, Result};
use howdah_store::Path;
use parking_lot::Mutex;

use super::handle::interrupted;
use super::report::Report;
use super::report_file::ReportFile;
use super::step_log::StepLog;
use super::steps::Steps;
use super::terminal::Terminal;
use super::{JobHandle, Style, background};
use crate::spec::{self, Framework, Step, StepSpec};
use crate::task::{Failure, FailureKind, JobId, JobState, JobStatus, Submission};

pub(super) const LOGGER: &str = "howdah.Report";

/// A loop may start many steps in a second. On this machine the report is brought up to date no more often than this.
const REWRITE_INTERVAL: Duration = Duration::from_secs(1);
/// How soon a signal is noticed while the first step is being planned.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Submits the steps of one run, draws their progress, prints the summary and keeps the file `howdah.report`.
///
/// Make it before anything can refuse the job, and pass every outcome through [`conclude`](Self::conclude).
pub struct RunReporter(Arc<Mutex<State>>);

struct State {
    /// All but the steps and their totals.
    report: Report,
    /// The run's output, on the store that holds it.
    output: Option<Path>,
    steps: Steps,
    expected_steps: Option<usize>,
    file: Option<ReportFile>,
    last_written: Option<Instant>,
    /// What the report must not show. It is found only for a run that has a report.
    secrets: Secrets,
    terminal: Option<Terminal>,
    /// Whether the run is a command's, which owns the process's signals.
    is_in_foreground: bool,
    /// Whether the first step has been planned. From then on, whoever waits for a step acts on signals.
    has_started: bool,
    /// It comes last, so that a signal ends the process only when all else has been dropped.
    signals: Option<DeferredSignals>,
}

impl RunReporter {
    /// Begins a run with these settings. The process's signals are left alone.
    pub fn begin(conf: &Configuration) -> Result<Self> {
        let reporter = Self::new(false, Style::Plain);
        reporter.use_settings(conf)?;
        Ok(reporter)
    }

    /// Begins a command's run. A signal that would end the process first stops the run and has it reported as killed,
    /// and takes its effect when this is dropped.
    pub fn begin_in_foreground(conf: &Configuration, style: Style) -> Result<Self> {
        // What a dry run logs is its result.
        let style = if conf.raw(spec::DRY_RUN).is_some() { Style::Plain } else { style };
        let reporter = Self::new(true, style);
        reporter.use_settings(conf)?;
        Ok(reporter)
    }

    /// A run of one step that has been submitted already. It has no report.
    pub(super) fn of_submitted(handle: &JobHandle) -> Self {
        let framework = if handle.id().is_local() { Framework::Local } else { Framework::Yarn };
        let reporter = Self::new(false, Style::Plain);
        let mut state = reporter.0.lock();
        state.report.started = handle.last_seen().lock().status.started;
        state.report.framework = Some(framework.to_string());
        state.expected_steps = Some(1);
        state.steps.add(handle.last_seen(), None, None);
        drop(state);
        reporter
    }

    fn new(is_in_foreground: bool, style: Style) -> Self {
        Self(Arc::new(Mutex::new(State {
            report: Report::new(),
            output: None,
            steps: Steps::default(),
            expected_steps: None,
            file: None,
            last_written: None,
            secrets: Secrets::default(),
            terminal: Terminal::open(style),
            is_in_foreground,
            has_started: false,
            signals: None,
        })))
    }

    /// Takes the report's file and the secrets from `conf`, which may have changed since the run began.
    pub fn use_settings(&self, conf: &Configuration) -> Result {
        let Some(file) = ReportFile::named_by(conf)? else { return Ok(()) };
        let mut state = self.0.lock();
        state.secrets = Secrets::of(conf);
        if state.file.as_ref().is_some_and(|known| known.path == file.path) {
            return Ok(());
        }
        if state.is_in_foreground && state.signals.is_none() {
            state.signals = Some(DeferredSignals::start());
            let watched = Arc::downgrade(&self.0);
            std::thread::Builder::new().spawn(move || watch_signals(&watched)).context(|| "cannot start a thread")?;
        }
        // An earlier run's report must go at once. A new one waits until it is known to lie outside the output, whose
        // directory it would otherwise create.
        let existed = file.existed;
        state.file = Some(file);
        if existed { state.write_first() } else { Ok(()) }
    }

    /// Says what the job as a whole is, before it creates anything. It fails if the report cannot be written.
    /// `keeps_output` is false if the result goes to the caller, and the job's output is only a means to that.
    pub fn describe(&self, job: &StepSpec, keeps_output: bool) -> Result {
        let state = &mut *self.0.lock();
        state.report.name = Some(job.name.clone());
        state.report.framework = Some(job.framework.to_string());
        state.report.dry_run = job.dry_run_dir.is_some();
        if keeps_output {
            state.report.output = Some(job.output_as_named().to_string());
            state.output = Some(job.output.clone());
        }
        if let (Some(file), Some(output)) = (&state.file, &state.output)
            && let Err(error) = file.check_outside(output)
        {
            if !file.existed {
                state.file = None;
            }
            return Err(error);
        }
        state.write_first()
    }

    /// Says how many steps the run has in all, for the bar.
    pub fn expect_steps(&self, count: usize) {
        self.0.lock().expected_steps = Some(count);
    }

    /// Whether the run has a report, which stays `RUNNING` unless someone waits for the end.
    pub fn writes_report(&self) -> bool {
        self.0.lock().file.is_some()
    }

    /// Checks a step, plans its splits, says where it runs, and starts it.
    pub fn submit(&self, step: Step) -> Result<JobHandle> {
        let submission = self.prepare(step)?;
        let spec = submission.step.spec.clone();
        let handle = super::start(submission)?;
        Ok(self.add(handle, &spec))
    }

    /// As [`submit`](Self::submit), for a run's only step, which goes on when this process ends. A step on this machine
    /// moves to a new process of this executable, whose `main` must call [`serve_if_task`](super::serve_if_task). That
    /// process keeps the report from then on.
    pub fn submit_in_background(&self, step: Step) -> Result<JobId> {
        if step.spec.framework != Framework::Local && self.writes_report() {
            return Err(Error::usage(
                "howdah.report needs a client that waits, so on a cluster it excludes -background",
            )
            .with_hint("leave out one of them"));
        }
        let id = background::submit(self.prepare(step)?)?;
        let mut state = self.0.lock();
        state.file = None;
        state.terminal = None;
        Ok(id)
    }

    fn prepare(&self, step: Step) -> Result<Submission> {
        let submission = super::announce_and_prepare(step)?;
        let mut state = self.0.lock();
        if let Some(file) = &state.file {
            file.check_unread(&submission.tasks)?;
        }
        state.has_started = true;
        if state.is_in_foreground {
            if let Some(signal) = DeferredSignals::pending() {
                return Err(interrupted(signal));
            }
            state.signals.get_or_insert_with(DeferredSignals::start);
        }
        Ok(submission)
    }

    /// Adds a step that has just been started.
    pub(super) fn add(&self, handle: JobHandle, spec: &StepSpec) -> JobHandle {
        let state = &mut *self.0.lock();
        state.has_started = true;
        if spec.dry_run_dir.is_some() {
            return handle;
        }
        state.steps.add(handle.last_seen(), Some(spec), state.output.as_ref());
        // A caller may try again to submit a step, after the first try has been reported as the run's failure.
        let had_ended = state.report.finished.take().is_some();
        state.report.state = JobState::Running;
        state.report.failure = None;
        // A job on a cluster outlives a client that is killed, and only the report then has its id.
        let is_urgent = had_ended || spec.framework != Framework::Local || state.steps.count() == 1;
        let is_due = is_urgent || state.last_written.is_none_or(|time| time.elapsed() >= REWRITE_INTERVAL);
        if is_due && let Err(error) = state.write() {
            log::warn!(target: LOGGER, "{error}");
        }
        if state.is_in_foreground { handle.holding(DeferredSignals::start()) } else { handle }
    }

    /// Waits for the end of a step, and shows its progress and the cause of any failure. A step that failed is no error
    /// here: look at the status. [`JobHandle::wait_and_print`] says what signals do.
    pub fn wait_and_print(&self, handle: &JobHandle, style: Style) -> Result<JobStatus> {
        let (number, is_for_person) = {
            let mut state = self.0.lock();
            if state.terminal.is_none() && !state.report.dry_run {
                state.terminal = Terminal::open(style);
            }
            (state.steps.number_of(handle.id()).unwrap_or(1), state.terminal.is_some())
        };
        handle.follow(StepLog::new(is_for_person), |status| {
            let state = &mut *self.0.lock();
            let Some(terminal) = &mut state.terminal else { return };
            match status {
                Some(status) => terminal.show(status, number, state.expected_steps),
                None => terminal.clear(),
            }
        })
    }

    /// Ends the run: writes the report, and on a terminal the summary. The run has failed if `result` is an error, or if
    /// a step has failed. Until another step is submitted, a second call does nothing.
    ///
    /// It returns `result`, or an error if that is `Ok` and the report of a success cannot be written.
    pub fn conclude<T>(&self, result: Result<T>) -> Result<T> {
        self.0.lock().end(result.as_ref().err().map(Failure::of_client))?;
        result
    }
}

/// A panic in the job's definition, or in what the caller does between steps, passes by `conclude`.
impl Drop for RunReporter {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        if std::thread::panicking() {
            let _ = state.end(Some(Failure::new(FailureKind::UserCode, "the job's client panicked; see its stderr")));
        }
        // The thread that watches for signals may hold the state a moment longer, and the process may not wait for it.
        state.terminal = None;
        state.signals = None;
    }
}

impl State {
    fn whole_report(&self) -> Report {
        let mut report = self.report.clone();
        self.steps.describe(&mut report);
        report
    }

    fn write(&mut self) -> Result {
        let Some(file) = &self.file else { return Ok(()) };
        self.last_written = Some(Instant::now());
        file.write(self.whole_report(), &self.secrets)
    }

    /// Writes the report of a run that has yet to start. If that fails, the job is refused and there is no second try.
    fn write_first(&mut self) -> Result {
        self.write().inspect_err(|_| self.file = None)
    }

    fn end(&mut self, error: Option<Failure>) -> Result {
        if self.report.finished.is_some() {
            return Ok(());
        }
        self.report.finished = Some(os::now_millis());
        self.report.failure = self.steps.failure().or(error);
        // A step that a signal has stopped knows only that its client has killed it.
        if let (Some(failure), Some(signal)) = (&mut self.report.failure, DeferredSignals::pending())
            && failure.kind == FailureKind::Killed
        {
            failure.message = interrupted(signal).to_string();
        }
        self.report.state = match &self.report.failure {
            Some(failure) if failure.kind == FailureKind::Killed => JobState::Killed,
            Some(_) => JobState::Failed,
            // A scheduler must not take a dry run for one that has made the output.
            None if self.report.dry_run => JobState::Prep,
            None => JobState::Succeeded,
        };
        if let Some(terminal) = self.terminal.take() {
            terminal.close(&self.whole_report());
        }
        match self.write() {
            Err(error) if self.report.failure.is_some() => {
                // The run's own failure is the one to end with.
                log::warn!(target: LOGGER, "{error}");
                Ok(())
            }
            written => written.context(|| "the job has succeeded"),
        }
    }
}

/// Planning may wait long for a store that does not answer, and leaves nothing to clean up. So until the first step
/// starts, a signal is put off only for as long as it takes to write the report.
fn watch_signals(state: &Weak<Mutex<State>>) {
    loop {
        std::thread::sleep(SIGNAL_INTERVAL);
        let Some(state) = state.upgrade() else { return };
        let mut state = state.lock();
        if state.has_started {
            return;
        }
        if let Some(signal) = DeferredSignals::pending() {
            let _ = state.end(Some(Failure::of_client(&interrupted(signal))));
            state.signals = None;
            return;
        }
    }
}
