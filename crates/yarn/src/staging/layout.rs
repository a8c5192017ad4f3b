//! Whether a job gets one container or many, how large they are, and who gets what inside them.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use howdah_core::{Error, Result};
use howdah_format::codec::Codec;
use howdah_runtime::spec::{ProgramKind, ResourceRequest};
use howdah_runtime::task::{MapTask, Submission};
use serde::{Deserialize, Serialize};

use super::request::{ContainerCount, ContainerRequest, MASTER_MEMORY, TASK_MEMORY, TaskRequest};

/// A compressed byte is taken for this many when a job's size is judged.
const COMPRESSION_RATIO: u64 = 4;
/// A single container asks for a core for each so many bytes of input, up to `SINGLE_CORES`.
const INPUT_PER_CORE: u64 = 16 << 20;
const SINGLE_CORES: u64 = 4;
/// Nor does it ask for more MiB than this, unless one task does, or the settings for the master do.
const SINGLE_MEMORY: u64 = 4096;
/// The least MiB for a worker of a compiled job, whose engine makes do with what it gets.
const LEAST_PER_WORKER: u64 = 256;
/// Hadoop's default for its master, in MiB.
const HADOOPS_MASTER: u64 = 1536;
/// What a task's JVM takes beyond its heap, in MiB.
const JVM_OVERHEAD: u64 = 128;
const MIN_ENGINE_MEMORY: u64 = 16;

/// A container's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    /// In MiB.
    pub memory: u64,
    pub cores: u64,
}

impl Size {
    pub fn fits_in(self, other: Self) -> bool {
        self.memory <= other.memory && self.cores <= other.cores
    }
}

/// What the cluster allows a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub largest_container: Size,
    /// How many MiB all the masters of the job's queue may use.
    pub masters_share: u64,
}

impl Limits {
    pub const NONE: Self =
        Self { largest_container: Size { memory: u64::MAX, cores: u64::MAX }, masters_share: u64::MAX };
}

/// The engine's part of a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Share {
    /// In bytes.
    pub memory: u64,
    pub workers: u64,
}

impl Share {
    /// Half of `free` MiB: the rest is for buffers, the user's code and the programs that it starts.
    fn within(asked: &ResourceRequest, free: u64, cores: u64) -> Self {
        let most = (free / 2).max(MIN_ENGINE_MEMORY) << 20;
        Self { memory: asked.memory.unwrap_or(most).min(most), workers: asked.workers.unwrap_or(cores) }
    }
}

/// The container of one Pipes task, divided between Hadoop's JVM and the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TaskSize {
    /// The container and the JVM's heap, in MiB.
    pub memory: u64,
    pub heap: u64,
    pub share: Share,
}

impl TaskSize {
    fn of(asked: &TaskRequest, engine: &ResourceRequest) -> Self {
        let heap = asked.heap.unwrap_or((asked.memory * 3 / 10).clamp(64, 1024));
        let share = Share::within(engine, asked.memory.saturating_sub(heap + JVM_OVERHEAD), asked.cores);
        Self { memory: asked.memory, heap, share }
    }
}

/// How a job is laid out on the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContainerLayout {
    /// The executable is the application master, and runs every task.
    Single { master: Size, share: Share },
    /// Hadoop's application master starts a Pipes task for each split and partition.
    Many {
        master: Size,
        map: TaskSize,
        reduce: TaskSize,
        /// About how many bytes each map container reads. 0 is one split each.
        input_per_map: u64,
    },
}

impl ContainerLayout {
    pub fn choose(submission: &Submission, limits: Limits) -> Result<Self> {
        let request = ContainerRequest::of(&submission.step.spec)?;
        let input = estimated_input(submission);
        let tasks = tasks_of(submission, &request);
        let one_task = tasks.iter().map(|(task, _)| task.memory).max().unwrap_or(0);
        // Hadoop's master would be no smaller, so a queue that runs any job has room for this much.
        let room = limits.masters_share.max(request.master_memory.unwrap_or(0)).max(HADOOPS_MASTER);
        let is_single = match request.count {
            // Among many containers the first map task carries the files of earlier steps.
            _ if submission.tasks.is_empty() && !submission.step.spec.links.carried.is_empty() => true,
            Some(count) => count == ContainerCount::Single,
            None => is_small(submission, &request, input) && one_task <= room,
        };
        if !is_single {
            return Self::many(submission, &request, limits.largest_container);
        }
        let largest = limits.largest_container;
        let least = one_task.max(request.master_memory.unwrap_or(0)).min(largest.memory);
        let most = SINGLE_MEMORY.min(room).min(largest.memory).max(least);
        Ok(Self::single(submission, &request, input, least..=most, largest.cores))
    }

    /// Runs as many tasks at once as the input is worth and as fit in `memory`.
    fn single(
        submission: &Submission,
        request: &ContainerRequest,
        input: u64,
        memory: RangeInclusive<u64>,
        most_cores: u64,
    ) -> Self {
        let spec = &submission.step.spec;
        let is_compiled = spec.program.kind == ProgramKind::Compiled;
        let tasks = tasks_of(submission, request);
        let useful_cores = if size_tells_the_work(submission) { input.div_ceil(INPUT_PER_CORE) } else { u64::MAX };
        let cores_per_task = tasks.iter().map(|(task, _)| task.cores).max().unwrap_or(1);
        let wanted_cores = useful_cores.min(SINGLE_CORES).max(request.master_cores.unwrap_or(0)).max(cores_per_task);

        // A program may use all that a task is promised. The threads of a compiled job share one engine, so each needs
        // that much only if the job itself has asked for it. Otherwise it gets `shared`.
        let needed = |at_once: u64, shared: u64| {
            let phase = |&(task, count): &(&TaskRequest, u64)| {
                let each = if is_compiled && !task.is_own_size { task.memory.min(shared) } else { task.memory };
                each * at_once.min(count)
            };
            tasks.iter().map(phase).max().unwrap_or(0)
        };
        let mut at_once = (wanted_cores.min(most_cores) / cores_per_task).max(1);
        while at_once > 1 && needed(at_once, LEAST_PER_WORKER) > *memory.end() {
            at_once -= 1;
        }
        let cores = (at_once * cores_per_task).min(most_cores);
        let memory = needed(at_once, TASK_MEMORY).clamp(*memory.start(), *memory.end());
        let share = Share::within(&spec.resources, memory, if is_compiled { cores } else { at_once });
        Self::Single { master: Size { memory, cores }, share }
    }

    fn many(submission: &Submission, request: &ContainerRequest, largest: Size) -> Result<Self> {
        let engine = &submission.step.spec.resources;
        let master =
            Size { memory: request.master_memory.unwrap_or(HADOOPS_MASTER), cores: request.master_cores.unwrap_or(1) };
        for (key, memory) in [
            (MASTER_MEMORY, master.memory),
            ("mapreduce.map.memory.mb", request.map.memory),
            ("mapreduce.reduce.memory.mb", request.reduce.memory),
        ] {
            if memory > largest.memory {
                let most = largest.memory;
                return Err(Error::usage(format!(
                    "{key} is {memory}, and the largest container that the job may get has {most} MiB"
                )));
            }
        }
        Ok(Self::Many {
            master,
            map: TaskSize::of(&request.map, engine),
            reduce: TaskSize::of(&request.reduce, engine),
            input_per_map: request.input_per_container.unwrap_or_else(|| usual_input_per_map(submission)),
        })
    }

    pub fn is_single(&self) -> bool {
        matches!(self, Self::Single { .. })
    }

    /// Whether the master is larger than Hadoop's by default, so that the masters' share of the queue may matter.
    pub fn has_large_master(&self) -> bool {
        self.is_single() && self.master().memory > HADOOPS_MASTER
    }

    /// How many of the engine's workers run in the application master's container.
    pub fn workers_of_master(&self) -> u64 {
        match self {
            Self::Single { share, .. } => share.workers,
            Self::Many { .. } => 0,
        }
    }

    /// The application master's container.
    pub fn master(&self) -> Size {
        let (Self::Single { master, .. } | Self::Many { master, .. }) = self;
        *master
    }
}

impl Display for ContainerLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single { master: Size { memory, cores }, .. } => {
                write!(f, "in one container (memory {memory} MiB, cores {cores}), with no JVM")
            }
            Self::Many { .. } => f.write_str("in many containers, as Pipes tasks of Hadoop's application master"),
        }
    }
}

/// What is asked for each kind of task that the job has, and how many of that kind can run at once.
fn tasks_of<'a>(submission: &Submission, request: &'a ContainerRequest) -> Vec<(&'a TaskRequest, u64)> {
    // Workers divide a split among them, so even one map task can keep all of them busy.
    let mut kinds = vec![(&request.map, u64::MAX)];
    let reducers = submission.step.spec.reducers;
    if reducers > 0 {
        kinds.push((&request.reduce, reducers.into()));
    }
    kinds
}

/// A job that makes its own input, or takes a task for each few lines, may do any amount of work for each byte.
fn size_tells_the_work(submission: &Submission) -> bool {
    let reads_a_file = |task: &MapTask| {
        let is_of_empty_file = task.split.ranges.first().is_some_and(|range| range.file_length == 0);
        task.split.length() > 0 || is_of_empty_file
    };
    submission.step.spec.input_format.size_predicts_work() && submission.tasks.iter().all(reads_a_file)
}

/// Scripts are slow enough to want a container each, and whoever cuts splits smaller wants more at work at once.
fn usual_input_per_map(submission: &Submission) -> u64 {
    let spec = &submission.step.spec;
    let is_cut = spec.input_format.has_max_split_size();
    let is_quick = spec.program.kind == ProgramKind::Compiled && !is_cut && size_tells_the_work(submission);
    if is_quick { 512 << 20 } else { 0 }
}

/// About how many bytes the job reads, once they are decompressed.
fn estimated_input(submission: &Submission) -> u64 {
    let mut bytes = 0;
    for range in submission.tasks.iter().flat_map(|task| &task.split.ranges) {
        let ratio = if Codec::of(range.path.as_std()).is_some() { COMPRESSION_RATIO } else { 1 };
        bytes += range.length * ratio;
    }
    bytes
}

fn is_small(submission: &Submission, request: &ContainerRequest, input: u64) -> bool {
    if !size_tells_the_work(submission) {
        return submission.tasks.len() as u64 <= request.single_max_tasks;
    }
    // Streaming's scripts are far slower than compiled code, so more containers pay for their start-up sooner.
    let default = match submission.step.spec.program.kind {
        ProgramKind::Commands => 256 << 20,
        ProgramKind::Compiled => 2 << 30,
    };
    input <= request.single_max_input.unwrap_or(default)
}
