//! What a job runs, and on what.

use howdah_core::Result;
use howdah_format::OutputFormat;
use howdah_format::split::Split;
use serde::{Deserialize, Serialize};

use crate::executor::{MapPhase, ReducePhase};
use crate::spec::{Step, StepSpec};

/// The code of one step. It supplies the [workers](crate::executor::Worker) that the executor runs.
///
/// On this machine, and as a one-container job, it gets all tasks and partitions in one call each. Under Pipes it gets
/// a few neighbouring tasks, or one partition. It reports the counters of records; back ends add the rest.
pub trait Program: Send + Sync {
    /// The format in which it writes, for a step that has been read from a job's record.
    fn output_format(&self, spec: &StepSpec) -> Result<OutputFormat> {
        Ok(spec.output_format.clone())
    }

    /// Whether the values of one key are sorted too.
    fn sorts_values(&self) -> bool {
        false
    }

    /// Whether its code asks for a total order, whatever the settings say.
    fn asks_for_total_order(&self) -> bool {
        false
    }

    /// Whether its reducer writes each record as it is. A total order may then divide a key between parts.
    fn reducer_is_identity(&self) -> bool {
        false
    }

    /// Refuses, before submission, a job that could not work.
    fn check(&self, _spec: &StepSpec) -> Result {
        Ok(())
    }

    /// Prepares what its mappers share, and [runs](MapPhase::run) the phase with them.
    fn map(&self, phase: &MapPhase) -> Result;

    /// Prepares what its reducers share, and [runs](ReducePhase::run) the phase with them.
    fn reduce(&self, phase: &ReducePhase) -> Result;
}

/// A map task: the split that it reads, and its position in each of the job's two orders of tasks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapTask {
    /// Its number: its place in submitted order, which is longest first.
    pub index: u32,
    /// Its place in input order: by file, then offset. The values of a key reach the reducer in this order.
    pub rank: u32,
    /// What it reads.
    pub split: Split,
}

impl MapTask {
    /// Makes tasks in submitted order. Input order is by the splits' `input`, then their `rank`, then as given.
    pub fn number(mut splits: Vec<Split>) -> Vec<Self> {
        splits.sort_by_key(|split| (split.input, split.rank));
        let mut tasks: Vec<_> = (0..).zip(splits).map(|(rank, split)| Self { index: 0, rank, split }).collect();
        tasks.sort_by_cached_key(|task| std::cmp::Reverse(task.split.length()));
        for (index, task) in (0..).zip(&mut tasks) {
            task.index = index;
        }
        tasks
    }
}

/// A step that has been checked and planned.
pub struct Submission {
    /// The step.
    pub step: Step,
    /// Its map tasks, in submitted order.
    pub tasks: Vec<MapTask>,
}
