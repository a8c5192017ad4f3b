//! The executor: it runs the tasks of every program, wherever they run.
//!
//! A back end sets up an [`Executor`], and has it run the map tasks and then the reduce tasks that fall to this
//! process. For each phase the executor hands the program a [`MapPhase`] or a [`ReducePhase`], to which the program
//! gives one [`Worker`] for each thread. A worker only turns input into output. The executor cuts the work into
//! pieces, starts and retries [`Attempt`]s, commits those that succeed, and fails one that makes no [`Progress`].

mod attempt;
mod map;
mod part;
mod pieces;
mod place;
mod progress;
mod reader;
mod record_numbers;
mod reduce;
mod rejects;
mod sample;
mod watchdog;
mod worker;

use std::ops::Range;
use std::sync::Arc;

use howdah_core::os::{Lease, Pool};
use howdah_core::{Error, Result};
use howdah_engine::{Shuffle, ShuffleOptions, Sorted};
use howdah_store::commit::Committer;

pub use self::attempt::{Attempt, Watch};
pub use self::map::{MapInput, MapPhase};
pub use self::part::{PartBuffer, PartSink};
pub use self::pieces::{Grain, Pieces};
pub use self::place::BatchInFile;
pub use self::progress::Progress;
pub use self::reader::{RangeReader, SharedRange, Turn};
pub(crate) use self::record_numbers::RecordNumbers;
pub use self::reduce::{MergeReducer, ReducePhase};
pub use self::rejects::check_bad_records;
pub(crate) use self::sample::TaskSample;
pub(crate) use self::watchdog::RunningAttempts;
pub use self::worker::Worker;
use crate::spec::{Resources, Step, StepInput, StepSpec};
use crate::task::{Cancel, JobId, MapTask, Observer, Setup, SideFiles, TaskContext, finish_shuffle, localize};

/// How much of a job the tasks of one [`TaskContext`] are.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// All of it, so retries are up to the executor.
    WholeJob {
        /// How many map tasks the job has.
        maps: usize,
    },
    /// One attempt at one task, which Hadoop has numbered or a user replays. It is never retried here.
    OneAttempt {
        /// The attempt's number.
        number: u32,
    },
}

/// Runs a job's tasks on its share of this machine. Dropping it removes the job's temporary files.
pub struct Executor<'a> {
    step: &'a Step,
    id: JobId,
    cancel: &'a Cancel,
    resources: Resources,
    /// One in each spill directory. The first also holds side files and working directories.
    leases: Vec<Lease>,
    side_files: SideFiles,
}

impl<'a> Executor<'a> {
    /// Reserves memory, makes the temporary directories and fetches the side files.
    pub fn set_up(step: &'a Step, id: JobId, cancel: &'a Cancel) -> Result<Self> {
        let mut resources = step.take_resources()?;
        let dirs = step.spec.resources.spill_directories()?;
        let leases = dirs.iter().map(|dir| Pool::inside(dir).lease()).collect::<Result<Vec<_>>>()?;
        let buffers = limit_buffers(&step.spec, resources.memory, leases[0].path())?;
        resources.memory -= buffers;
        resources.memory -= step.spec.links.lookup_memory(resources.memory);
        let side_files = localize(&step.spec, leases[0].path(), cancel)?;
        Ok(Self { step, id, cancel, resources, leases, side_files })
    }

    pub(crate) fn scratch_dir(&self) -> &std::path::Path {
        self.leases[0].path()
    }

    /// A context for tasks that write through `committer`, which the caller keeps alive, and report to `observer`.
    pub fn context(&self, committer: &Arc<dyn Committer>, observer: Arc<dyn Observer>, scope: Scope) -> TaskContext {
        TaskContext::new(Setup {
            spec: self.step.spec.clone(),
            job_id: self.id,
            scope,
            resources: self.resources.clone(),
            committer: Arc::downgrade(committer),
            scratch_dir: self.scratch_dir().to_owned(),
            side_files: self.side_files.clone(),
            observer,
            cancel: self.cancel.clone(),
            running: RunningAttempts::default(),
            read_ahead: Arc::default(),
            record_numbers: Arc::default(),
            rejected: Default::default(),
        })
    }

    /// Runs map tasks, and returns their output. In a map-only job that has gone to parts, and there is no shuffle.
    pub fn map(&self, ctx: &TaskContext, tasks: &[MapTask]) -> Result<Option<Shuffle>> {
        let spec = &self.step.spec;
        if let Some(sampling) = &spec.sampling {
            self.take_sample(ctx, sampling, tasks)?;
            return Ok(None);
        }
        let shuffle = if spec.partitions_by_range() {
            Some(Shuffle::in_one_sequence(self.shuffle_options(ctx.memory(), ctx.workers(), spec.reducers)))
        } else {
            self.new_shuffle()
        };
        self.map_into(ctx, tasks, shuffle.clone())?;
        Ok(shuffle)
    }

    fn map_into(&self, ctx: &TaskContext, tasks: &[MapTask], shuffle: Option<Shuffle>) -> Result {
        let program = self.step.program.clone();
        let phase = MapPhase::new(ctx.clone(), tasks.to_vec(), shuffle);
        watchdog::supervise(ctx, move || program.map(&phase))
    }

    /// An empty shuffle that keeps the job's partitions apart, unless the job is map-only.
    pub fn new_shuffle(&self) -> Option<Shuffle> {
        let Resources { memory, workers, .. } = self.resources;
        let reducers = self.step.spec.reducers;
        (reducers > 0).then(|| Shuffle::new(self.shuffle_options(memory, workers, reducers)))
    }

    fn shuffle_options(&self, memory: usize, workers: usize, partitions: u32) -> ShuffleOptions {
        let spill_dirs = self.leases.iter().map(|lease| lease.path().to_owned()).collect();
        ShuffleOptions { memory, workers, partitions, sort_values: self.step.program.sorts_values(), spill_dirs }
    }

    /// Ends the shuffle of all the job's map tasks, so that it can be read.
    pub fn sort(&self, shuffle: Shuffle) -> Result<Arc<Sorted>> {
        let mut sorted = finish_shuffle(shuffle, self.cancel)?;
        if self.step.spec.partitions_by_range() {
            let divided = sorted.divide_evenly(self.step.program.reducer_is_identity(), || self.cancel.check());
            self.cancel.explain(divided)?;
        }
        Ok(Arc::new(sorted))
    }

    /// As [`sort`](Self::sort), for only some `tasks`, which are neighbours in input order.
    pub fn sort_some(&self, shuffle: Shuffle, tasks: &[MapTask]) -> Result<Sorted> {
        let mut sorted = finish_shuffle(shuffle, self.cancel)?;
        if self.step.spec.partitions_by_range() {
            let cuts = self.step.spec.cuts.as_ref();
            let cuts = cuts.ok_or_else(|| Error::msg("a total order in many containers needs a sample of the keys"))?;
            let container = tasks.first().map_or(0, |task| task.rank);
            let bounds = cuts.iter().map(|cut| cut.bound(container));
            sorted.divide_at(bounds, || self.cancel.check())?;
        }
        Ok(sorted)
    }

    /// Runs the reduce tasks of `partitions`.
    pub fn reduce(&self, ctx: &TaskContext, sorted: &Arc<Sorted>, partitions: Range<u32>) -> Result {
        let program = self.step.program.clone();
        let phase = ReducePhase::new(ctx.clone(), sorted.clone(), partitions);
        watchdog::supervise(ctx, move || program.reduce(&phase))
    }
}

/// Tells the job's stores of its `budget`, and returns how much of that their buffers take.
fn limit_buffers(spec: &StepSpec, budget: usize, spill_dir: &std::path::Path) -> Result<usize> {
    let mut paths = vec![&spec.output];
    paths.extend(spec.side_files.iter().map(|side| &side.path));
    for input in &spec.inputs {
        if let StepInput::Files { paths: inputs, .. } = input {
            paths.extend(inputs);
        }
    }
    let mut taken = 0;
    for path in paths {
        for root in spec.files.stores_behind(&spec.files.qualify(path)?)? {
            // A store that cannot be used fails the task that needs it, if any does.
            taken = taken.max(spec.files.of(&root).map_or(0, |fs| fs.limit_buffers(budget, spill_dir)));
        }
    }
    Ok(taken)
}
