//! Running one task of a past job again.

use std::fs::File;
use std::os::fd::AsFd;
use std::sync::Arc;

use super::{Tracker, inputs};
use crate::counters::Counters;
use crate::fs::Path;
use crate::task::{AttemptId, Cancel, Observer, Submission, TaskKind, Workshop, catch_panic};
use crate::{Error, Result, os};

/// Runs the task of `attempt` once, with its stderr on ours, and returns its counters. Its output is thrown away.
/// A reduce task needs its input made again, so all the maps run first, in silence.
/// It is refused if its input has changed since the job `started`.
pub fn replay(
    Submission { step, tasks }: &Submission,
    attempt: AttemptId,
    started: u64,
    cancel: &Cancel,
) -> Result<Counters> {
    let count = if attempt.kind == TaskKind::Map { tasks.len() } else { step.spec.reducers as usize };
    if attempt.index as usize >= count {
        return Err(Error::usage(format!(
            "{} has no {}: it has {count} {} tasks",
            attempt.job,
            attempt.task(),
            attempt.kind
        )));
    }
    let maps = if attempt.kind == TaskKind::Map { std::slice::from_ref(&tasks[attempt.index as usize]) } else { tasks };
    inputs::check_unchanged_since(&step.spec.files, maps, started)?;
    let tracker = Arc::new(Tracker::new(Arc::new(Terminal)));
    cancel.explain(catch_panic(|| {
        let workshop = Workshop::set_up(step, attempt.job, cancel)?;
        let output = Path::local(&workshop.scratch_dir().join("output"));
        os::create_private_dir(output.as_std())?;
        let ctx = workshop.context(&output, tracker.clone(), Some(attempt.number));
        match workshop.shuffle() {
            Some(shuffle) if attempt.kind == TaskKind::Reduce => {
                let silent = workshop.context(&output, Arc::new(Tracker::default()), None);
                step.program.map(&silent, tasks, Some(&shuffle))?;
                step.program.reduce(&ctx, &workshop.finish(shuffle)?, attempt.index..attempt.index + 1)
            }
            shuffle => step.program.map(&ctx, maps, shuffle.as_ref()),
        }
    }))?;
    Ok(tracker.counters())
}

struct Terminal;

impl Observer for Terminal {
    fn log_file(&self, _: AttemptId) -> Option<File> {
        std::io::stderr().as_fd().try_clone_to_owned().ok().map(File::from)
    }
}
