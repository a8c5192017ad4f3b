//! One step of a typed job, as back ends run it.

use std::fmt;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use howdah_format::{InputFormat, OutputFormat, split};
use howdah_runtime::executor::{MapPhase, ReducePhase};
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::Program;
use howdah_store::Path;

use super::lookup::{self, Lookup};
use super::reduce::Reducer;
use super::side_files::{self, Declaration};

/// Turns the input format that the settings name into the one that an input needs.
pub(super) type InputAdapter = Arc<dyn Fn(InputFormat, &Configuration) -> Result<InputFormat> + Send + Sync>;

/// Gives an output's format from its settings and its directory, in place of [`OutputFormat::from_conf`].
pub(super) type OutputChooser = Arc<dyn Fn(&Configuration, &Path) -> Result<OutputFormat> + Send + Sync>;

/// Where one of a step's inputs comes from.
#[derive(Clone, PartialEq)]
pub(super) enum InputOrigin {
    Files(FileInput),
    Dataset(DatasetId),
    /// So many tasks that read nothing.
    Generated(u32),
}

impl fmt::Display for InputOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Files(files) => write!(f, "the input {}", split::format_inputs(&files.paths)),
            Self::Dataset(id) => id.fmt(f),
            Self::Generated(_) => f.write_str("a generated input"),
        }
    }
}

/// Files that the definition names.
#[derive(Clone)]
pub(super) struct FileInput {
    pub paths: Vec<Path>,
    /// Whether they are the job's operands. The last of those is among them only if the job has no output.
    pub are_operands: bool,
    pub adapter: Option<InputAdapter>,
}

impl FileInput {
    /// How they are read, given the settings of a step.
    pub fn format(&self, spec: &StepSpec) -> Result<InputFormat> {
        match &self.adapter {
            Some(adapt) => adapt(spec.input_format.clone(), &spec.conf),
            None => Ok(spec.input_format.clone()),
        }
    }
}

impl PartialEq for FileInput {
    fn eq(&self, other: &Self) -> bool {
        self.paths == other.paths
    }
}

/// Names the pairs that a part of the job leaves for later steps. Steps and loops are each numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum DatasetId {
    /// What a step has written.
    Step(usize),
    /// What the current round of a loop starts with.
    Round(usize),
    /// What the last round of a loop has ended with.
    AfterLoop(usize),
}

impl fmt::Display for DatasetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(number) => write!(f, "step {}", number + 1),
            Self::Round(number) => write!(f, "the data of each round of loop {}", number + 1),
            Self::AfterLoop(number) => write!(f, "loop {}", number + 1),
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
    /// The datasets that its mappers look keys up in.
    pub lookups: Vec<Lookup>,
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
    /// It is used only if the step writes one of the job's outputs.
    pub output_format: Option<OutputChooser>,
    pub declared: Arc<Declared>,
}

impl Stage {
    /// A map-only step.
    pub fn new(origins: Vec<InputOrigin>, mappers: Box<dyn MapSide>, types: [Type; 2]) -> Self {
        Self {
            origins,
            lookups: Vec::new(),
            mappers,
            reducer: None,
            reducers: Some(0),
            sorts_values: false,
            total_order: false,
            has_partitioner: false,
            types,
            is_stored: false,
            output_format: None,
            declared: Arc::default(),
        }
    }

    pub fn counter_names(&self) -> &[(String, String)] {
        &self.declared.counters
    }

    /// The datasets that it maps or looks keys up in.
    pub fn datasets(&self) -> Vec<DatasetId> {
        let mut datasets: Vec<_> = self.lookups.iter().map(|lookup| lookup.dataset).collect();
        for origin in &self.origins {
            if let InputOrigin::Dataset(id) = origin {
                datasets.push(*id);
            }
        }
        datasets
    }

    /// The format of each of its inputs. The step of a replay has only the format that the settings name.
    pub fn input_formats(&self, spec: &StepSpec) -> Result<Vec<InputFormat>> {
        let mut formats = Vec::new();
        for (index, origin) in self.origins.iter().enumerate() {
            formats.push(match origin {
                InputOrigin::Files(files) => files.format(spec)?,
                _ => spec.format_of_input(index).clone(),
            });
        }
        Ok(formats)
    }

    /// The format in which it writes one of the job's outputs to `dir`.
    pub fn format_of_output(&self, conf: &Configuration, dir: &Path) -> Result<OutputFormat> {
        match &self.output_format {
            Some(choose) => choose(conf, dir),
            None => OutputFormat::from_conf(conf, dir),
        }
    }
}

impl Program for Stage {
    fn output_format(&self, spec: &StepSpec) -> Result<OutputFormat> {
        if self.is_stored {
            return Ok(OutputFormat::between_steps());
        }
        // The record of a job with several outputs lists them all, and this step writes one.
        let mut conf = spec.conf.clone();
        conf.forget(howdah_format::OUTPUTS);
        Ok(self.format_of_output(&conf, &spec.output)?.with_types(self.types[0], self.types[1]))
    }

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
        lookup::with_tables(&self.lookups, phase.ctx(), || self.mappers.run(self, phase))
    }

    fn reduce(&self, phase: &ReducePhase) -> Result {
        side_files::load(&self.declared.side_files, phase.ctx())?;
        let reducer = self.reducer.as_ref().ok_or_else(|| Error::msg("this step has no reducer"))?;
        reducer.run(self, phase)
    }
}
