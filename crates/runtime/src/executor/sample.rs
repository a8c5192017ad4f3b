//! The tasks of the job that samples the keys for a total order. Each runs the real mapper, and keeps a few of its keys.

use std::sync::Arc;

use howdah_core::Result;
use howdah_engine::{Shuffle, Sorted};
use howdah_store::CreateOptions;
use howdah_store::commit::Writers;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Executor;
use super::worker::on_threads;
use crate::spec::{Sampling, SortKey, StepSpec};
use crate::task::{MapTask, TaskContext, finish_shuffle};

/// The sample keeps this many bytes of a key, and of a sorted value. Any bytes will do for a cut.
const LONGEST: usize = 1 << 10;
/// What a record is taken to cost beside its key and its value, so that empty ones count too.
const RECORD_OVERHEAD: u64 = 4;

/// What one task has found.
#[derive(Serialize, Deserialize)]
pub(crate) struct TaskSample {
    pub rank: u32,
    /// The size of all the mapper's records.
    pub bytes: u64,
    /// In order. Each stands for an equal share of those bytes.
    pub keys: Vec<SortKey>,
}

impl TaskSample {
    /// How the names of the files that hold lists of them start.
    pub const FILES: &str = "keys-";
}

impl Executor<'_> {
    /// Maps each of `tasks` into a shuffle of its own, and writes what they have found to one file of the output.
    pub(super) fn take_sample(&self, ctx: &TaskContext, sampling: &Sampling, tasks: &[MapTask]) -> Result {
        let Some(first) = tasks.first() else { return Ok(()) };
        let mut real_spec = StepSpec::clone(&self.step.spec);
        real_spec.reducers = sampling.reducers;
        real_spec.total_order = true;
        let real_spec = Arc::new(real_spec);

        let at_once = ctx.workers().min(tasks.len());
        let unclaimed = Mutex::new(tasks.chunks(1));
        let claim = || unclaimed.lock().next();
        let samples = Mutex::new(Vec::new());
        on_threads(ctx, at_once, || {
            let ctx = ctx.with_share(real_spec.clone(), ctx.workers() / at_once);
            while let Some(one_task @ [task]) = claim() {
                let shuffle =
                    Shuffle::in_one_sequence(self.shuffle_options(ctx.memory(), ctx.workers(), sampling.reducers));
                self.map_into(&ctx, one_task, Some(shuffle.clone()))?;
                let sorted = finish_shuffle(shuffle, self.cancel)?;
                let sample = self.pick_keys(&sorted, task.rank, sampling.keys_per_task[task.rank as usize])?;
                samples.lock().push(sample);
            }
            Ok(())
        })?;

        let name = format!("{}{}", TaskSample::FILES, first.index);
        let output = ctx.committer()?.begin_attempt(&name, Writers::Howdah)?;
        let path = output.dir().join(&name);
        let json = serde_json::to_vec(&samples.into_inner())?;
        output.files().of(&path)?.write(&path, &json, CreateOptions::default())?;
        output.commit()
    }

    /// Takes about `count` keys at even distances.
    fn pick_keys(&self, sorted: &Sorted, rank: u32, count: u32) -> Result<TaskSample> {
        let step = sorted.bytes() as f64 / f64::from(count);
        // Tasks with similar data would all give the same keys, so each starts at another fraction of a step.
        let mut next = step * (f64::from(rank + 1) * GOLDEN_RATIO).fract();
        let mut sample = TaskSample { rank, bytes: 0, keys: Vec::new() };
        let mut merge = sorted.merge(0)?;
        while let Some(record) = merge.next()? {
            sample.bytes += RECORD_OVERHEAD + (record.key.len() + record.value.len()) as u64;
            while next < sample.bytes as f64 {
                self.cancel.check()?;
                // After a key that has been cut short, the value would be no part of the order.
                let has_value = self.step.program.sorts_values() && record.key.len() <= LONGEST;
                let value = if has_value { shortened(record.value) } else { Vec::new() };
                sample.keys.push(SortKey { key: shortened(record.key), value });
                next += step;
            }
        }
        Ok(sample)
    }
}

/// Its multiples have fractions that are spread evenly, however many are taken.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

fn shortened(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.len().min(LONGEST)].to_vec()
}
