//! Whether a job gets one container or many, how large they are, and who gets what inside them.

use std::fmt::{self, Display};

use howdah_core::{Error, Result};
use howdah_format::codec::Codec;
use howdah_runtime::spec::{ProgramKind, ResourceRequest};
use howdah_runtime::task::{MapTask, Submission};
use serde::{Deserialize, Serialize};

use super::request::{ContainerCount, ContainerRequest, MASTER_MEMORY, TaskRequest};

/// A compressed byte is taken for this many when a job's size is judged.
const COMPRESSION_RATIO: u64 = 4;
/// A single container asks for a core for each so many bytes of input, up to `SINGLE_CORES`.
const INPUT_PER_CORE: u64 = 16 << 20;
const SINGLE_CORES: u64 = 4;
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
    pub const UNLIMITED: Self = Self { memory: u64::MAX, cores: u64::MAX };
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
    /// `largest` is the most that the cluster gives one container.
    pub fn choose(submission: &Submission, largest: Size) -> Result<Self> {
        let request = ContainerRequest::from_conf(&submission.step.spec.conf)?;
        let input = estimated_input(submission);
        let is_single = match request.count {
            Some(count) => count == ContainerCount::Single,
            None => is_small(submission, &request, input),
        };
        if is_single {
            Ok(Self::single(submission, &request, input, largest))
        } else {
            Self::many(submission, &request, largest)
        }
    }

    fn single(submission: &Submission, request: &ContainerRequest, input: u64, largest: Size) -> Self {
        let useful_cores = if size_tells_the_work(submission) { input.div_ceil(INPUT_PER_CORE) } else { u64::MAX };
        let cores = request.master_cores.unwrap_or(0).max(useful_cores.clamp(1, SINGLE_CORES)).min(largest.cores);
        // Each worker gets what the job asks for one task, since it may run the same program.
        let per_worker = request.map.memory.max(request.reduce.memory);
        let memory = request.master_memory.unwrap_or(0).max(per_worker * cores).min(largest.memory);
        let cores = cores.min(memory / per_worker).max(1);
        let share = Share::within(&submission.step.spec.resources, memory, cores);
        Self::Single { master: Size { memory, cores }, share }
    }

    fn many(submission: &Submission, request: &ContainerRequest, largest: Size) -> Result<Self> {
        let engine = &submission.step.spec.resources;
        let master = Size { memory: request.master_memory.unwrap_or(1536), cores: request.master_cores.unwrap_or(1) };
        for (key, memory) in [
            (MASTER_MEMORY, master.memory),
            ("mapreduce.map.memory.mb", request.map.memory),
            ("mapreduce.reduce.memory.mb", request.reduce.memory),
        ] {
            if memory > largest.memory {
                let most = largest.memory;
                return Err(Error::usage(format!(
                    "{key} is {memory}, and the cluster's largest container has {most} MiB"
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
