//! What a step's settings ask of the cluster's containers.

use howdah_core::conf::{Configuration, parse_size};
use howdah_core::{Error, Result};
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::TaskKind;

use super::{resources, sharing};

const CHOICE: &str = "howdah.container";
pub(super) const MASTER_MEMORY: &str = "yarn.app.mapreduce.am.resource.mb";
const MASTER_CORES: &str = "yarn.app.mapreduce.am.resource.cpu-vcores";

/// Hadoop's default for a task's container, in MiB.
pub(super) const TASK_MEMORY: u64 = 1024;

/// The settings that decide a step's containers. What is `None` is decided by the step's input.
pub(super) struct ContainerRequest {
    pub count: Option<ContainerCount>,
    /// The most bytes of input for which one container is chosen.
    pub single_max_input: Option<u64>,
    /// The same in tasks, for a step whose input does not tell its work.
    pub single_max_tasks: u64,
    /// About how many bytes of input each of many containers gets. 0 is one split each.
    pub input_per_container: Option<u64>,
    /// In MiB.
    pub master_memory: Option<u64>,
    pub master_cores: Option<u64>,
    pub map: TaskRequest,
    pub reduce: TaskRequest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ContainerCount {
    Single,
    Many,
}

/// What is asked for one task's container.
pub(super) struct TaskRequest {
    /// In MiB.
    pub memory: u64,
    /// Whether that size is the job's own, and not one that the site gives every job.
    pub is_own_size: bool,
    pub cores: u64,
    /// The heap of the task's JVM, in MiB.
    pub heap: Option<u64>,
}

impl ContainerRequest {
    pub fn of(spec: &StepSpec) -> Result<Self> {
        let conf = &spec.conf;
        Ok(Self {
            count: container_count(spec)?,
            single_max_input: conf.get_optional_size("howdah.container.single.max-input")?,
            single_max_tasks: conf.get_size("howdah.container.single.max-tasks", 16)?,
            input_per_container: conf.get_optional_size("howdah.container.many.input")?,
            master_memory: resources::memory(conf, resources::MASTER)?.or(positive(conf, MASTER_MEMORY)?),
            master_cores: resources::cores(conf, resources::MASTER)?.or(positive(conf, MASTER_CORES)?),
            map: TaskRequest::from_conf(conf, TaskKind::Map)?,
            reduce: TaskRequest::from_conf(conf, TaskKind::Reduce)?,
        })
    }
}

fn container_count(spec: &StepSpec) -> Result<Option<ContainerCount>> {
    match (spec.conf.get_or(CHOICE, "auto")?.trim(), sharing::obstacle(spec)?) {
        ("single", Some(obstacle)) => Err(Error::usage(format!("{obstacle} needs {CHOICE}=many"))),
        ("single", None) => Ok(Some(ContainerCount::Single)),
        ("many", _) | ("auto", Some(_)) => Ok(Some(ContainerCount::Many)),
        ("auto", None) => Ok(None),
        (other, _) => Err(Error::usage(format!("{CHOICE} is {other:?}: it must be auto, single or many"))),
    }
}

impl TaskRequest {
    fn from_conf(conf: &Configuration, kind: TaskKind) -> Result<Self> {
        // A site's options are meant for tasks that do their work in the JVM, so only the job's own heap counts.
        let options_key = format!("mapreduce.{kind}.java.opts");
        let mut heap = None;
        if conf.origin(&options_key).is_none() {
            for option in conf.get_or(&options_key, "")?.split_whitespace() {
                if let Some(bytes) = option.strip_prefix("-Xmx").and_then(parse_size) {
                    heap = Some(bytes >> 20);
                }
            }
        }
        // As on Hadoop, the keys that name a type of resource beat the older ones.
        let prefix = if kind == TaskKind::Map { resources::MAP } else { resources::REDUCE };
        let memory_key = format!("mapreduce.{kind}.memory.mb");
        let older_cores = positive(conf, &format!("mapreduce.{kind}.cpu.vcores"))?;
        Ok(Self {
            memory: resources::memory(conf, prefix)?.or(positive(conf, &memory_key)?).unwrap_or(TASK_MEMORY),
            is_own_size: resources::job_sets_memory(conf, prefix) || resources::is_set_by_job(conf, &memory_key),
            cores: resources::cores(conf, prefix)?.or(older_cores).unwrap_or(1),
            heap,
        })
    }
}

/// Hadoop writes -1 for a size that is not set.
fn positive(conf: &Configuration, key: &str) -> Result<Option<u64>> {
    Ok(conf.get_parsed::<i32>(key)?.filter(|&number| number > 0).map(|number| number as u64))
}
