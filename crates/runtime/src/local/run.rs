//! One job from start to commit.

use std::sync::Arc;

use howdah_core::{ErrorKind, Result, catch_panic};
use howdah_store::commit::{self, Committer};

use super::inputs::Inputs;
use super::{Tracker, tally};
use crate::executor::{Executor, Scope};
use crate::task::{Cancel, JobId, Observer, Submission, TaskKind};

/// Runs a job to its end on the calling thread. It publishes the whole output or, on an error, none, and leaves no
/// temporary file. The error is [`ErrorKind::Cancelled`] only if `cancel` was [killed](Cancel::kill).
///
/// `owner` names the [unpublished output](commit::begin).
pub fn run(submission: &Submission, id: JobId, owner: &str, tracker: &Arc<Tracker>, cancel: &Cancel) -> Result {
    catch_panic(|| run_tasks(submission, id, owner, tracker, cancel)?.publish())
}

/// All of [`run`] but its last step, for a caller that needs permission to publish.
pub fn run_tasks(
    Submission { step, tasks }: &Submission,
    id: JobId,
    owner: &str,
    tracker: &Arc<Tracker>,
    cancel: &Cancel,
) -> Result<Arc<dyn Committer>> {
    let spec = &*step.spec;
    let committer = commit::begin(&spec.files, &spec.conf, &spec.output, owner)?;
    let executor = cancel.explain(Executor::set_up(step, id, cancel))?;
    let ctx = executor.context(&committer, tracker.clone(), Scope::WholeJob { maps: tasks.len() });

    cancel.explain(spec.links.carry(&spec.files, &*committer, cancel))?;

    let inputs = Inputs::stamp(&spec.files, tasks)?;
    tracker.begin(TaskKind::Map, tasks.iter().map(|task| task.split.length()).sum());
    let mapped = executor.map(&ctx, tasks);
    // A changed input is also the better explanation of a map that failed on it.
    if !mapped.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
        inputs.check()?;
    }
    let shuffle = mapped?;
    tracker.end(TaskKind::Map);

    let sorted = shuffle.map(|shuffle| executor.sort(shuffle)).transpose()?;
    if let Some(sorted) = &sorted {
        tracker.begin(TaskKind::Reduce, tally::shuffled_records(&tracker.counters()));
        executor.reduce(&ctx, sorted, 0..spec.reducers)?;
        tracker.end(TaskKind::Reduce);
    }

    let reported = tracker.counters();
    reported.check()?;
    tracker.add_counters(&tally::remaining(spec, tasks, &reported, sorted.as_deref(), committer.bytes()?));
    tally::warn_of_hadoops_limit(spec, &tracker.counters());
    cancel.explain(Ok(()))?;
    // The job may be killed while it waits for the disk.
    cancel.explain(committer.finish())?;
    Ok(committer)
}
