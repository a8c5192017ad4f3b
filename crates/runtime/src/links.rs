//! What ties a step to the other steps of its job, besides its inputs.

use std::io::Read;

use howdah_core::os::Threads;
use howdah_core::{Context, Result};
use howdah_format::split::Split;
use howdah_store::commit::{Committer, Writers};
use howdah_store::{CreateOptions, Files, Path, copy_stream};
use serde::{Deserialize, Serialize};

use crate::task::{Cancel, MapTask};

/// The tables of a step's lookups may take this fraction of its budget.
const LOOKUP_SHARE: usize = 3;

/// How much of a file is carried between two looks for a kill.
const CARRIED_AT_ONCE: u64 = 8 << 20;

/// A step's ties to the others. A job of one step has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepLinks {
    /// The directories of the datasets that each map task reads whole, to look keys up in.
    pub lookups: Vec<Path>,
    /// The files of earlier steps that are published with this step's output.
    pub carried: Vec<CarriedFile>,
    /// The sub-directory of the output that its parts go to, if the job has several outputs.
    pub part_dir: Option<String>,
    /// Whether its map tasks are numbered in input order, so that their parts keep the order of a dataset.
    pub keeps_input_order: bool,
}

/// A file that an earlier step has written for the job's output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CarriedFile {
    /// Where it waits.
    pub from: Path,
    /// Its path inside the output.
    pub to: Path,
}

impl StepLinks {
    /// Where the step's parts go, inside `output`.
    pub fn dir_of_parts(&self, output: &Path) -> Path {
        self.part_dir.as_ref().map_or_else(|| output.clone(), |name| output.join(name))
    }

    /// How much of `budget` is set aside for the tables of its lookups.
    pub(crate) fn lookup_memory(&self, budget: usize) -> usize {
        if self.lookups.is_empty() { 0 } else { budget / LOOKUP_SHARE }
    }

    /// How much those tables may take together, given what they have `left` of the budget for the engine.
    pub fn lookup_memory_beside(left: usize) -> usize {
        left / (LOOKUP_SHARE - 1)
    }

    /// The step's map tasks, in submitted order.
    pub(crate) fn number_maps(&self, splits: Vec<Split>) -> Vec<MapTask> {
        let mut tasks = MapTask::number(splits);
        if self.keeps_input_order {
            tasks.sort_by_key(|task| task.rank);
            for task in &mut tasks {
                task.index = task.rank;
            }
        }
        tasks
    }

    /// Copies the carried files into the output of `committer`. One task of the step does this.
    pub fn carry(&self, files: &Files, committer: &dyn Committer, cancel: &Cancel) -> Result {
        if self.carried.is_empty() {
            return Ok(());
        }
        let attempt = committer.begin_attempt("carried", Writers::Howdah)?;
        let target = attempt.files().of(attempt.dir())?;
        let copy = |file: &CarriedFile| -> Result {
            let source = files.of(&file.from)?.open(&file.from)?;
            let mut copy = target.create(&attempt.dir().join(file.to.as_std()), CreateOptions::default())?;
            copy.expect_len(source.len());
            let mut stream = source.clone().stream(0..source.len());
            for _ in 0..source.len().div_ceil(CARRIED_AT_ONCE) {
                cancel.check()?;
                copy_stream(&mut stream.by_ref().take(CARRIED_AT_ONCE), &mut copy)?;
            }
            copy.close()
        };
        let threads = Threads::up_to(files.of(attempt.dir())?.parallel_files());
        threads.try_map(&self.carried, |file| copy(file).context(|| format!("adding {} to the output", file.to)))?;
        attempt.commit()
    }
}
