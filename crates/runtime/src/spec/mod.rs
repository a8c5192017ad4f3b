//! A step, as a typed value: all of one pass of map and reduce but its code.
//!
//! Hadoop's keys are read once on the way in, by [`StepSpec::from_conf`], and written once on the way out, by
//! [`StepSpec::to_conf`]. Between the two, code reads and changes fields. A step reaches another process, such as a
//! container's, as JSON.

mod edit;
mod framework;
mod keys;
mod read;
mod refusals;
mod resources;
mod sample;
mod side_files;
mod step;
#[cfg(test)]
mod tests;
mod write;

use std::path::PathBuf;
use std::time::Duration;

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::wire::Type;
use howdah_format::split::Api;
use howdah_format::{InputFormat, OutputFormat};
use howdah_store::{Files, Path};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::edit::use_temporary_output;
pub use self::framework::Framework;
pub(crate) use self::keys::{ARCHIVE_SIZE, MAX_BAD_RECORDS, MAX_COUNTERS, TEMPORARY_INPUT};
pub use self::keys::{
    CHECK_ONLY, DRY_RUN, FRAMEWORK, INPUT, INPUT_FORMAT, NAME, OUTPUT, OUTPUT_CLASSES, OUTPUT_FORMAT, REDUCES,
    TOTAL_ORDER,
};
pub use self::resources::{ResourceRequest, Resources};
pub(crate) use self::sample::{Cut, Sampling, SortKey};
pub use self::side_files::{SideFile, SideFileKind, SideFileList};
pub use self::step::{Rebuild, Step};
use crate::links::StepLinks;
use crate::task::TaskKind;

/// One step, but for its code.
// With `remote`, serde writes two plain functions, which the implementations of its traits below call.
#[derive(Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct StepSpec {
    /// The name that lists of jobs show.
    pub name: String,
    /// How another process finds the step's code.
    pub program: ProgramId,
    /// Which of Hadoop's two APIs decides the splits and the names of parts.
    pub api: Api,
    /// Where it runs.
    pub framework: Framework,
    /// What it reads. A split knows its input by its index here.
    pub inputs: Vec<StepInput>,
    /// The format that the settings name for input. See [`format_of_input`](Self::format_of_input).
    pub input_format: InputFormat,
    /// How many reducers there are; none in a map-only step.
    pub reducers: u32,
    /// Whether its parts, joined in order, are sorted.
    pub total_order: bool,
    /// For a total order in many containers, where each part but the first starts. They come from a sample.
    pub(crate) cuts: Option<Vec<Cut>>,
    /// Present if this step only takes that sample for another.
    pub(crate) sampling: Option<Sampling>,
    /// The output directory, qualified, on the store that holds it. That is never a mount table.
    pub output: Path,
    /// See [`output_as_named`](Self::output_as_named).
    named_output: Path,
    /// How output is written.
    pub output_format: OutputFormat,
    /// The Writables of the output's keys and values, where the program has declared them.
    pub output_types: Option<[Type; 2]>,
    /// What the new API's parts are called, before `-r-00000`.
    pub part_prefix: String,
    /// What ties it to the other steps of its job.
    pub links: StepLinks,
    /// The files and archives that its tasks need.
    pub side_files: SideFileList,
    /// How much of a machine it asks for.
    pub resources: ResourceRequest,
    /// What its tasks may do before they are given up.
    pub limits: Limits,
    /// If this is set, the step is not run: its staging files are written to this local directory.
    pub dry_run_dir: Option<PathBuf>,
    /// The settings as the user gave them. Stores, back ends and programs find their own keys here.
    pub conf: Configuration,
    /// The file systems of those settings.
    #[serde(skip, default = "unconfigured_files")]
    pub files: Files,
}

/// What another process of the same executable needs to find a step's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramId {
    /// What sort of code it is.
    pub kind: ProgramKind,
    /// Which program it is, in an executable that holds several.
    pub name: Option<String>,
    /// The job's arguments after the generic options.
    pub operands: Vec<String>,
    /// Which of the job's steps this is, from 0. A program that always has one step leaves it out.
    pub step: Option<usize>,
}

/// What sort of code a step runs. A back end sizes its containers by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgramKind {
    /// Functions in the job's own executable.
    Compiled,
    /// Commands that run as child processes.
    Commands,
}

impl ProgramKind {
    /// The API that such a program has on Hadoop.
    pub fn api(self) -> Api {
        match self {
            Self::Compiled => Api::New,
            Self::Commands => Api::Old,
        }
    }
}

/// One of a step's inputs.
#[derive(Clone, Serialize, Deserialize)]
pub enum StepInput {
    /// Files.
    Files {
        /// Files, directories and patterns, as given.
        paths: Vec<Path>,
        /// How they are read.
        format: InputFormat,
        /// Whether an earlier step wrote them. They are removed when the job ends, so no task can be replayed.
        is_temporary: bool,
    },
    /// So many map tasks that read nothing.
    Generated(u32),
}

/// What a step's tasks may do before they are given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    map_attempts: u32,
    reduce_attempts: u32,
    /// How long an attempt may go without progress. `None` is for ever.
    pub task_timeout: Option<Duration>,
    /// How many counters Hadoop would allow.
    pub counters: u64,
    /// How many bytes an archive may unpack to, if the user has said.
    pub archive_size: Option<u64>,
    /// How many records the whole job may set aside.
    pub bad_records: u64,
    /// How many of those its earlier steps have used up. Each step counts its own as `MAP_SKIPPED_RECORDS`.
    pub earlier_bad_records: u64,
}

impl Limits {
    /// How often a task may be tried on this machine: at least once.
    pub fn attempts(&self, kind: TaskKind) -> u32 {
        match kind {
            TaskKind::Map => self.map_attempts,
            TaskKind::Reduce => self.reduce_attempts,
        }
    }
}

impl StepSpec {
    /// How the input with this index is read. A job's record lists all its files as one input, so an index past the
    /// last is no error.
    pub fn format_of_input(&self, index: usize) -> &InputFormat {
        match self.inputs.get(index) {
            Some(StepInput::Files { format, .. }) => format,
            _ => &self.input_format,
        }
    }

    /// The output directory as the user knows it, for messages. Below a mount point, that is its `viewfs:` path.
    pub fn output_as_named(&self) -> &Path {
        // Code may have sent the output elsewhere since.
        let is_current = self.files.resolve(&self.named_output).is_ok_and(|real| real == self.output);
        if is_current { &self.named_output } else { &self.output }
    }

    /// The paths and patterns of all its inputs.
    pub fn input_paths(&self) -> Vec<Path> {
        let mut all = Vec::new();
        for input in &self.inputs {
            if let StepInput::Files { paths, .. } = input {
                all.extend_from_slice(paths);
            }
        }
        all
    }

    /// Whether its records find their reducers by ranges of keys, and not by a partitioner.
    pub fn partitions_by_range(&self) -> bool {
        self.total_order && self.reducers > 1
    }

    /// Whether it reads an earlier step's output, which does not last.
    pub fn has_temporary_input(&self) -> bool {
        !self.links.lookups.is_empty()
            || self.inputs.iter().any(|input| matches!(input, StepInput::Files { is_temporary: true, .. }))
    }

    /// A copy that may be shown or kept: the secrets in its settings, its name and its operands are masked.
    pub fn masked(&self) -> Self {
        let settings = self.to_conf();
        let secrets = Secrets::of(&settings);
        let mut masked = self.clone();
        masked.name = secrets.redact_message(&self.name);
        masked.program.operands = secrets.redact_arguments(&self.program.operands);
        masked.conf = settings.redacted();
        masked
    }
}

impl Serialize for StepSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for StepSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut spec = Self::deserialize(deserializer)?;
        spec.files = Files::new(&spec.conf).map_err(serde::de::Error::custom)?;
        Ok(spec)
    }
}

/// Stands in for the file systems until the step's settings have been read.
fn unconfigured_files() -> Files {
    Files::new(&Configuration::empty()).expect("the default settings are valid")
}
