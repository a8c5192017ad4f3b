//! Running one task of a past job again.

use std::fs::File;
use std::os::fd::AsFd;
use std::sync::Arc;

use howdah_core::counters::Counters;
use howdah_core::{Error, Result, catch_panic, os};
use howdah_store::Path;
use howdah_store::commit::{Committer, DirectoryCommitter};

use super::{Tracker, inputs};
use crate::executor::{Executor, Scope};
use crate::task::{AttemptId, Cancel, Observer, Submission, TaskKind};

/// Runs the task of `attempt` once, with its stderr on ours, and returns its counters. Its output is thrown away.
/// A reduce task needs its input made again, so all the maps run first, in silence.
/// It is refused if its input has changed since the job `started`.
///
/// A job that ran in many containers has `map_groups`: the indices of the splits that each of its map tasks ran.
pub fn replay(
    Submission { step, tasks }: &Submission,
    map_groups: Option<&[Vec<u32>]>,
    attempt: AttemptId,
    started: u64,
    cancel: &Cancel,
) -> Result<Counters> {
    let index = attempt.index as usize;
    let count = match attempt.kind {
        TaskKind::Map => map_groups.map_or(tasks.len(), <[_]>::len),
        TaskKind::Reduce => step.spec.reducers as usize,
    };
    if index >= count {
        let (job, task, kind) = (attempt.job, attempt.task(), attempt.kind);
        return Err(Error::usage(format!("{job} has no {task}: it has {count} {kind} tasks")));
    }
    if attempt.kind == TaskKind::Reduce && map_groups.is_some() && step.spec.partitions_by_range() {
        let why = "its keys were chosen by a sample, which the job's record does not hold";
        return Err(Error::msg(format!("cannot replay {}: {why}", attempt.task())).with_hint("run the whole job again"));
    }
    let maps = match (attempt.kind, map_groups) {
        (TaskKind::Reduce, _) => tasks.clone(),
        (TaskKind::Map, None) => vec![tasks[index].clone()],
        (TaskKind::Map, Some(groups)) => {
            let group: Option<Vec<_>> = groups[index].iter().map(|&split| tasks.get(split as usize).cloned()).collect();
            group.ok_or_else(|| Error::msg(format!("the record of {} has lost its splits", attempt.job)))?
        }
    };
    inputs::check_unchanged_since(&step.spec.files, &maps, started)?;
    let tracker = Arc::new(Tracker::new(Arc::new(Terminal)));
    cancel.explain(catch_panic(|| {
        let executor = Executor::set_up(step, attempt.job, cancel)?;
        let output = Path::local(&executor.scratch_dir().join("output"));
        os::create_private_dir(output.as_std())?;
        let committer: Arc<dyn Committer> =
            Arc::new(DirectoryCommitter::new(&step.spec.files, &step.spec.conf, &output)?);
        let ctx = executor.context(&committer, tracker.clone(), Scope::OneAttempt { number: attempt.number });
        if attempt.kind == TaskKind::Map {
            executor.map(&ctx, &maps)?;
            return Ok(());
        }
        let silent = executor.context(&committer, Arc::new(Tracker::default()), Scope::WholeJob { maps: maps.len() });
        let shuffle = executor.map(&silent, &maps)?.ok_or_else(|| Error::msg("the job has no reducers"))?;
        executor.reduce(&ctx, &executor.sort(shuffle)?, attempt.index..attempt.index + 1)
    }))?;
    Ok(tracker.counters())
}

/// Sends an attempt's stderr to ours.
struct Terminal;

impl Observer for Terminal {
    fn log_file(&self, _: AttemptId) -> Option<File> {
        std::io::stderr().as_fd().try_clone_to_owned().ok().map(File::from)
    }
}
