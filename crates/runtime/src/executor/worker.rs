//! What a program supplies to the executor, and the threads and retries around it.

use std::thread;

use howdah_core::error::TaskInput;
use howdah_core::{Context, ErrorKind, Result, catch_panic};

use super::Attempt;
use crate::task::{TaskContext, TaskKind, task_thread};

/// A program's state on one thread, which lasts for a whole phase. Its `Input` is a [`MapInput`](super::MapInput),
/// or the number of a partition to reduce.
pub trait Worker<Input> {
    /// Processes `input` as a part of `attempt`, and [adds its counts](Attempt::add_counts) to that.
    fn run(&mut self, attempt: &Attempt, input: Input) -> Result;

    /// Follows a failed [`run`](Self::run) whose task will be tried again. It drops all that the run has put into the
    /// shuffle or has left in the worker. The executor sees to the attempt's files and counters.
    fn abandon(&mut self, _input: Input) -> Result {
        Ok(())
    }

    /// Follows the thread's last input, and passes on all that the worker still holds.
    fn finish(self) -> Result
    where
        Self: Sized,
    {
        Ok(())
    }
}

/// Runs `work` on so many threads at once. The first error or panic stops the job, and is returned.
pub(super) fn on_threads(ctx: &TaskContext, threads: usize, work: impl Fn() -> Result + Sync) -> Result {
    let run = || {
        if let Err(error) = catch_panic(&work) {
            ctx.cancel().fail(error);
        }
    };
    thread::scope(|scope| {
        for number in 0..threads {
            let started = task_thread(&format!("worker-{number}")).spawn_scoped(scope, run);
            if let Err(error) = started.context(|| "cannot start a worker") {
                ctx.cancel().fail(error);
                break;
            }
        }
    });
    ctx.cancel().explain(Ok(()))
}

/// Has one worker make attempts at a whole task, until one succeeds or no more are allowed.
pub(super) fn run_task<Input: Copy>(
    ctx: &TaskContext,
    kind: TaskKind,
    index: u32,
    description: &TaskInput,
    worker: &mut impl Worker<Input>,
    input: Input,
) -> Result {
    let mut failures = 0;
    loop {
        ctx.check()?;
        let attempt = Attempt::begin(ctx, kind, index, failures, description.clone());
        let Err(error) = catch_panic(|| worker.run(&attempt, input)) else {
            // A commit that fails may have moved some of the attempt's files, so it is not tried again.
            return attempt.commit();
        };
        let error = attempt.fail(error);
        failures += 1;
        if failures == ctx.max_attempts(kind) || error.kind() == ErrorKind::Cancelled {
            return Err(error);
        }
        worker.abandon(input)?;
    }
}
