//! Fails a job whose code, running in this process, has stopped making progress.
//!
//! A thread cannot be killed. So a phase runs on a thread of its own, which owns all that it uses, while the job's
//! thread watches it. After a time-out the job's thread leaves the phase behind, cleans up and reports the failure.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::Duration;

use howdah_core::{Context, Error, Result, catch_panic};
use parking_lot::Mutex;

use super::Attempt;
use crate::task::{TaskContext, task_thread};

/// The attempts are looked at ten times in a time-out, but within these bounds.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_secs(1);

/// After a time-out, the threads that are not stuck get this long to stop before the job's files are removed.
const GRACE: Duration = Duration::from_secs(1);

/// The attempts of a context that may still be running.
#[derive(Default)]
pub(crate) struct RunningAttempts(Mutex<Vec<Weak<Attempt>>>);

impl RunningAttempts {
    pub(super) fn add(&self, attempt: &Arc<Attempt>) {
        self.0.lock().push(Arc::downgrade(attempt));
    }

    fn list(&self) -> Vec<Arc<Attempt>> {
        let mut attempts = self.0.lock();
        attempts.retain(|attempt| attempt.strong_count() > 0);
        attempts.iter().filter_map(Weak::upgrade).collect()
    }
}

/// Runs `phase` until it ends or one of its attempts times out.
pub(super) fn supervise(ctx: &TaskContext, phase: impl FnOnce() -> Result + Send + 'static) -> Result {
    let (sender, ended) = mpsc::channel();
    task_thread("phase").spawn(move || sender.send(catch_panic(phase))).context(|| "cannot start a thread")?;

    let interval = match ctx.timeout() {
        Some(timeout) => (timeout / 10).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL),
        None => LONGEST_INTERVAL,
    };
    let result = loop {
        match ended.recv_timeout(interval) {
            Ok(result) => break result,
            Err(RecvTimeoutError::Disconnected) => break Err(Error::msg("the thread that ran the tasks has died")),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(error) = check_progress(ctx, interval) {
            ctx.cancel().fail(error.clone());
            let _ = ended.recv_timeout(GRACE);
            break Err(error);
        }
    };
    // The job's record must not show the attempts of threads that were left behind as running for ever.
    for attempt in ctx.running().list() {
        attempt.kill();
    }
    ctx.cancel().explain(result)
}

/// Silence is added up from intervals and not read from a clock, so that the time for which the whole process was
/// suspended, as by Ctrl-Z, does not count.
fn check_progress(ctx: &TaskContext, interval: Duration) -> Result {
    for attempt in ctx.running().list() {
        if let Some(timeout) = ctx.timeout()
            && attempt.silence(interval) >= timeout
        {
            return Err(attempt.fail(timed_out(&attempt, timeout)));
        }
    }
    Ok(())
}

fn timed_out(attempt: &Attempt, timeout: Duration) -> Error {
    let seconds = timeout.as_secs_f64();
    let task = attempt.id().task();
    Error::user_code(format!("Timed out after {seconds} secs: {task} neither read, emitted nor counted anything"))
        .with_input(attempt.input().clone())
        .with_hint("have it call out.progress(), or raise mapreduce.task.timeout (milliseconds; 0 for none)")
}
