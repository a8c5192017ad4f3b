//! Reading a dataset whole: in the driver, or in a task that looks keys up in it.

use std::sync::Arc;

use howdah_core::Result;
use howdah_format::InputFormat;
use howdah_format::split::FileRange;
use howdah_runtime::links::StepLinks;
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::{Cancel, TaskContext};
use howdah_store::{FileStatus, Files, Path};

use super::datum::{self, Datum};
use super::stage::DatasetId;

/// A dataset that a step's mappers look keys up in.
#[derive(Clone)]
pub(super) struct Lookup {
    pub dataset: DatasetId,
    pub table: Arc<dyn LookupTable>,
}

/// Holds a dataset in memory while a step's mappers run. In a loop it is loaded again for each round.
pub(super) trait LookupTable: Send + Sync {
    /// Takes in the pairs, or fails if they need more than `memory` bytes.
    fn load(&self, pairs: &mut DatasetReader, memory: usize) -> Result;

    /// Gives the memory back.
    fn unload(&self);
}

/// Runs `map` with the tables of all `lookups` loaded.
pub(super) fn with_tables(lookups: &[Lookup], ctx: &TaskContext, map: impl FnOnce() -> Result) -> Result {
    let load_all = || -> Result {
        for (lookup, dir) in lookups.iter().zip(&ctx.spec().links.lookups) {
            let mut pairs = DatasetReader::open(ctx.spec(), dir, ctx.cancel().clone())?;
            lookup.table.load(&mut pairs, StepLinks::lookup_memory_beside(ctx.memory()) / lookups.len())?;
        }
        Ok(())
    };
    let result = load_all().and_then(|()| map());
    for lookup in lookups {
        lookup.table.unload();
    }
    result
}

/// All pairs of a dataset, in order.
pub(super) struct DatasetReader {
    files: Files,
    format: InputFormat,
    parts: Vec<FileStatus>,
    cancel: Cancel,
}

impl DatasetReader {
    /// Opens the dataset in `dir`, for any `step` of its job.
    pub fn open(step: &StepSpec, dir: &Path, cancel: Cancel) -> Result<Self> {
        let mut parts = step.files.of(dir)?.list(dir)?;
        parts.retain(|part| !part.path.is_hidden());
        Ok(Self { files: step.files.clone(), format: step.input_format.between_steps(), parts, cancel })
    }

    /// Calls `visit` with each encoded key and value.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(&[u8], &[u8]) -> Result) -> Result {
        let mut reader = self.format.reader(&self.files);
        for part in &self.parts {
            reader.open(&FileRange::of(part, 0, part.len))?;
            while let Some(batch) = reader.next_batch()? {
                self.cancel.check()?;
                for span in batch.spans {
                    visit(&batch.bytes[span.key.0 as usize..span.key.1 as usize], batch.value(span))?;
                }
            }
        }
        Ok(())
    }

    /// Calls `visit` with each key and value.
    pub fn for_each_pair<K: Datum, V: Datum>(
        &mut self,
        mut visit: impl FnMut(K::Ref<'_>, V::Ref<'_>) -> Result,
    ) -> Result {
        let (mut key_spare, mut value_spare) = (Vec::new(), Vec::new());
        self.for_each(|key, value| {
            visit(datum::decode::<K>(key, true, &mut key_spare), datum::decode::<V>(value, true, &mut value_spare))
        })
    }
}
