//! What the driver does to run a job, in order. The driver is the process that has submitted it.

use std::sync::Arc;

use howdah_core::Result;

use super::emit::Counter;
use super::lookup::DatasetReader;
use super::stage::{DatasetId, Stage};

/// Takes the job's result, in the driver.
pub(super) type Collector = Box<dyn FnMut(&mut DatasetReader) -> Result + Send>;

/// Says from a dataset's pairs whether a loop is to end.
pub(super) type PairsTest = Box<dyn Fn(&mut DatasetReader) -> Result<bool> + Send>;

pub(super) enum Action {
    /// Runs the step with this number.
    Run(usize),
    /// Starts the first round of a loop. The actions up to its [`EndRound`](Self::EndRound) are the loop's body.
    BeginLoop { number: usize, first: DatasetId, limit: u32 },
    /// Starts another round with `next`, or ends the loop with it. Without a condition, a loop runs up to its limit.
    EndRound { number: usize, next: DatasetId, until: Option<Condition> },
    /// Ends a job that has no output.
    Collect(DatasetId, Collector),
}

/// What ends a loop.
pub(super) enum Condition {
    /// The round's steps have added nothing to the counter.
    Zero(Counter),
    Passes(DatasetId, PairsTest),
}

impl Action {
    /// The datasets that it needs.
    pub fn reads(&self, stages: &[Arc<Stage>]) -> Vec<DatasetId> {
        match self {
            Self::Run(number) => stages[*number].datasets(),
            Self::BeginLoop { first, .. } => vec![*first],
            Self::EndRound { next, until: Some(Condition::Passes(tested, _)), .. } => vec![*next, *tested],
            Self::EndRound { next, .. } => vec![*next],
            Self::Collect(dataset, _) => vec![*dataset],
        }
    }
}
