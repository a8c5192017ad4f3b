//! Finds the cuts of a total order in many containers, by a job that runs the real mappers on a sample of the input.
//!
//! The mappers must run, because only they know the keys. They run on the cluster, because they may need what only its
//! nodes have.

mod cuts;
mod slices;

use std::time::Duration;

use howdah_core::os::DeferredSignals;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{Files, Path};

use self::slices::Slice;
use crate::executor::TaskSample;
use crate::launch::{Backend, JobHandle, scratch_directory};
use crate::spec::{self, Cut, Sampling, Step, StepSpec};
use crate::task::{MapTask, Submission};

/// How many keys a task gives for each stretch of the input that it stands for.
const KEYS_PER_STRETCH: u32 = 32;
/// How soon a signal is noticed while the job runs.
const PATIENCE: Duration = Duration::from_millis(200);

/// How the job that takes the sample has ended.
pub(crate) enum Sampled {
    Cuts(Vec<Cut>),
    /// The real job would have failed as this one has, so the client reports it in that job's place.
    Failed(JobHandle),
}

/// Runs the job that samples the input of `real`, and waits for it. `map_groups` has the indices of the tasks that each
/// of the real job's containers will run.
pub(crate) fn find_cuts(backend: &dyn Backend, real: &Submission, map_groups: &[Vec<u32>]) -> Result<Sampled> {
    let spec = &real.step.spec;
    let slices = slices::choose(spec, &real.tasks, map_groups);
    if slices.is_empty() {
        return Ok(Sampled::Cuts(Vec::new()));
    }
    let scratch = scratch_directory(spec)?;
    let output = scratch.path().join("sample");
    let step = Step::new(sampling_step(spec, &slices, &output)?, real.step.program.clone());
    let tasks = MapTask::number(slices.iter().map(|slice| slice.split.clone()).collect());
    let bytes: u64 = tasks.iter().map(|task| task.split.length()).sum();
    log::info!(target: "howdah.Launcher", "For a total order, a first job samples {bytes} bytes of the input");

    let job = backend.submit(Submission { step, tasks })?;
    while !job.status()?.state.is_finished() {
        // Nobody else would read the sample, so this job is not left running as others are.
        if let Some(signal) = DeferredSignals::pending() {
            job.kill()?;
            JobHandle::attach(job)?.wait()?;
            return Err(Error::new(ErrorKind::Cancelled, format!("interrupted by {signal}")));
        }
        job.wait_for_change(PATIENCE);
    }
    if !job.status()?.succeeded() {
        return Ok(Sampled::Failed(JobHandle::attach(job)?));
    }
    let samples = read_samples(&spec.files, &output)?;
    Ok(Sampled::Cuts(cuts::choose(&slices, samples, spec.reducers, real.step.program.reducer_is_identity())))
}

fn sampling_step(real: &StepSpec, slices: &[Slice], output: &Path) -> Result<StepSpec> {
    let mut step = real.clone();
    step.name = format!("{} (sample)", real.name);
    step.output = output.clone();
    step.reducers = 0;
    step.total_order = false;
    step.links.carried.clear();
    step.links.part_dir = None;
    let keys_per_task = slices.iter().map(|slice| slice.stretches * KEYS_PER_STRETCH).collect();
    step.sampling = Some(Sampling { reducers: real.reducers, keys_per_task });

    let conf = &mut step.conf;
    spec::use_temporary_output(conf);
    // Whoever waits to be told of the job's end must not take this job for it.
    conf.forget("mapreduce.job.end-notification.url");
    // The sample is mostly small enough for one container. If not, its many small tasks should share containers.
    conf.forget("howdah.container");
    conf.forget("howdah.container.many.input");
    conf.set("howdah.container.many.input", "128m");
    step.files = Files::new(conf)?;
    Ok(step)
}

fn read_samples(files: &Files, dir: &Path) -> Result<Vec<TaskSample>> {
    let fs = files.of(dir)?;
    let mut samples = Vec::new();
    for file in fs.list(dir)? {
        if file.path.name().to_string_lossy().starts_with(TaskSample::FILES) {
            let of_file: Vec<TaskSample> = serde_json::from_slice(&fs.read(&file.path)?).context(|| &file.path)?;
            samples.extend(of_file);
        }
    }
    Ok(samples)
}
