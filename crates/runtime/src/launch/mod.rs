//! Submitting a job to the back end that its configuration names, and following it.

mod backend;
mod background;
mod bar;
mod dry_run;
mod handle;
mod refusal;
mod replay;
mod report;
mod report_file;
mod reporter;
mod scratch;
mod serve;
mod step_log;
mod steps;
mod style;
mod summary;
mod terminal;

use std::sync::Arc;

use howdah_core::counters::Counters;
use howdah_core::{Context, Result};
use howdah_format::split::Split;

use self::handle::Place;
use crate::local::{self, Tracker};
use crate::sample::{self, Sampled};
use crate::spec::{Framework, Resources, SideFileKind, Step, StepInput, StepSpec};
use crate::task::{Cancel, JobId, Submission, archive};
pub use backend::{Backend, register};
pub use background::FLAG as BACKGROUND_FLAG;
pub use bar::Bar;
pub use handle::JobHandle;
pub use refusal::{read_command_line, refuse_report};
pub use replay::replay_command;
pub use report_file::REPORT;
pub use reporter::RunReporter;
pub use scratch::{Scratch, StepFiles, scratch_directory};
pub use serve::{ProgramMaker, register_program, serve_if_task};
pub use style::Style;

const SUBMITTER: &str = "mapreduce.JobSubmitter";

/// Checks a job, plans its splits, says where it runs, and starts it. The process's signals are left alone.
pub fn submit(step: Step) -> Result<JobHandle> {
    start(announce_and_prepare(step)?)
}

/// Runs a job on the calling thread, whatever its framework, with no record and no report. It is for tests of jobs.
pub fn run_unrecorded(step: Step) -> Result<Counters> {
    let tracker = Arc::new(Tracker::default());
    let id = JobId::fresh();
    local::run(&prepare(step)?, id, &id.to_string(), &tracker, &Cancel::new())?;
    Ok(tracker.counters())
}

fn announce_and_prepare(step: Step) -> Result<Submission> {
    let spec = &step.spec;
    spec.conf.warn_of_misspelt_keys();
    let place = match spec.framework {
        Framework::Local => {
            let Resources { memory, workers, .. } = step.reserve_resources()?;
            let plural = if workers == 1 { "" } else { "s" };
            format!("on this machine (native engine, {workers} worker{plural}, {} MiB)", memory >> 20)
        }
        Framework::Yarn => "on YARN".to_owned(),
    };
    let verb = if spec.dry_run_dir.is_some() { "would run" } else { "runs" };
    let (root, source) = (spec.files.default_root(), spec.conf.source());
    log::info!(target: "howdah.Launcher", "This job {verb} {place}; default file system {root}; configuration from {source}");
    let submission = prepare(step)?;
    log::info!(target: SUBMITTER, "number of splits:{}", submission.tasks.len());
    Ok(submission)
}

fn prepare(mut step: Step) -> Result<Submission> {
    let spec = &step.spec;
    spec.check_settings()?;
    step.program.check(spec)?;
    spec.check_output([&**spec])?;
    check_side_files(spec)?;
    let splits = plan_splits(&mut step.spec)?;
    Ok(Submission { tasks: step.spec.links.number_maps(splits), step })
}

/// The splits of all inputs. Each knows its input, and its place in that input's order.
///
/// A program that takes all columns of files that differ gets, in every row, those of all the files.
fn plan_splits(spec: &mut Arc<StepSpec>) -> Result<Vec<Split>> {
    let mut all = Vec::new();
    for index in 0..spec.inputs.len() {
        let mut splits = match &spec.inputs[index] {
            StepInput::Files { paths, format, .. } => {
                let plan = format.plan(&spec.files, paths, spec.api)?;
                if let Some(columns) = plan.all_columns.filter(|_| spec.inputs.len() == 1) {
                    Arc::make_mut(spec).read_columns(&columns)?;
                }
                plan.splits
            }
            StepInput::Generated(count) => vec![Split::default(); *count as usize],
        };
        splits.sort_by_key(|split| split.rank);
        for (rank, split) in splits.into_iter().enumerate() {
            all.push(Split { input: index as u32, rank: rank as u32, ..split });
        }
    }
    Ok(all)
}

fn check_side_files(spec: &StepSpec) -> Result {
    for side in spec.side_files.iter() {
        spec.files.of(&side.path)?.existing(&side.path)?;
        if side.kind == SideFileKind::Archive {
            archive::Format::of(side.path.as_std()).context(|| &side.path)?;
        }
    }
    Ok(())
}

fn start(mut submission: Submission) -> Result<JobHandle> {
    let spec = submission.step.spec.clone();
    if let Some(dir) = &spec.dry_run_dir {
        return JobHandle::new(dry_run::submit(&submission, dir)?, Place::Nowhere);
    }
    let backend = backend::of(spec.framework)?;
    if spec.partitions_by_range()
        && let Some(map_groups) = backend.choose_map_groups(&submission)?
    {
        match sample::find_cuts(backend, &submission, &map_groups)? {
            Sampled::Cuts(cuts) => Arc::make_mut(&mut submission.step.spec).cuts = Some(cuts),
            Sampled::Failed(job) => return Ok(job),
        }
    }
    let job = backend.submit(submission)?;
    if spec.framework != Framework::Local {
        return JobHandle::new(job, Place::Elsewhere);
    }
    let handle = JobHandle::new(job, Place::Here)?;
    announce_local(handle.id());
    Ok(handle)
}

/// A job on this machine needs no tokens, but scripts take its id from this line.
fn announce_local(id: JobId) {
    log::info!(target: SUBMITTER, "Submitting tokens for job: {id}");
    log::info!(target: SUBMITTER, "Executing with tokens: []");
}
