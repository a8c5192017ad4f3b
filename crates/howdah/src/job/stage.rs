//! One step of a typed job, as back ends run it.

use std::fmt;
use std::sync::Arc;

use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use howdah_format::split;
use howdah_runtime::executor::{MapPhase, ReducePhase};
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::Program;
use howdah_store::Path;

use super::reduce::Reducer;
use super::side_files::{self, Declaration};

/// Where one of a step's inputs comes from.
#[derive(Clone, PartialEq)]
pub(super) enum InputOrigin {
    Files(Vec<Path>),
    /// The output of the step with this number.
    Step(usize),
    /// So many tasks that read nothing.
    Generated(u32),
}

impl fmt::Display for InputOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Files(paths) => write!(f, "the input {}", split::format_inputs(paths)),
            Self::Step(number) => write!(f, "step {}", number + 1),
            Self::Generated(_) => f.write_str("a generated input"),
        }
    }
}

/// A step's mappers, with their types erased.
pub(super) trait MapSide: Send + Sync {
    fn run(&self, stage: &Stage, phase: &MapPhase) -> Result;
}

/// What all steps of a job share.
#[derive(Default)]
pub(super) struct Declared {
    /// The group and the name of each [`Counter`](super::Counter).
    pub counters: Vec<(String, String)>,
    pub side_files: Vec<Declaration>,
}

pub(super) struct Stage {
    pub origins: Vec<InputOrigin>,
    pub mappers: Box<dyn MapSide>,
    /// `None` in a map-only step.
    pub reducer: Option<Reducer>,
    /// The number of reducers, if the job's code has fixed it. It is 0 in a map-only step, and in no other.
    pub reducers: Option<u32>,
    pub sorts_values: bool,
    /// Whether the job's code has called `total_order`, and whether it has called `partition_by`.
    pub total_order: bool,
    pub has_partitioner: bool,
    /// The Writables of the keys and the values that leave the step.
    pub types: [Type; 2],
    /// Whether a later step reads its output.
    pub is_stored: bool,
    pub declared: Arc<Declared>,
}

impl Stage {
    pub fn counter_names(&self) -> &[(String, String)] {
        &self.declared.counters
    }
}

impl Program for Stage {
    fn sorts_values(&self) -> bool {
        self.sorts_values
    }

    fn asks_for_total_order(&self) -> bool {
        self.total_order
    }

    fn reducer_is_identity(&self) -> bool {
        self.reducer.as_ref().is_some_and(|reducer| reducer.is_identity)
    }

    fn check(&self, spec: &StepSpec) -> Result {
        if self.has_partitioner && spec.partitions_by_range() {
            return Err(Error::usage(
                "the job calls partition_by, but a total order chooses each key's reducer itself",
            ));
        }
        Ok(())
    }

    fn map(&self, phase: &MapPhase) -> Result {
        side_files::load(&self.declared.side_files, phase.ctx())?;
        self.mappers.run(self, phase)
    }

    fn reduce(&self, phase: &ReducePhase) -> Result {
        side_files::load(&self.declared.side_files, phase.ctx())?;
        let reducer = self.reducer.as_ref().ok_or_else(|| Error::msg("this step has no reducer"))?;
        reducer.run(self, phase)
    }
}
