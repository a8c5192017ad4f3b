//! Notes that a job's masters and its client leave for each other in the staging directory.
//!
//! Any of them may die, or live on after the cluster has given it up. The file system is what they all still share.

use std::time::Duration;

use howdah_core::Result;
use howdah_store::{Files, Path, commit};

use crate::staging::ContainerPlan;

/// Hadoop's master leaves these two around the step that makes the output appear, and so does ours.
pub(super) const COMMIT_STARTED: &str = "COMMIT_STARTED";
pub(super) const COMMIT_SUCCESS: &str = "COMMIT_SUCCESS";
/// With a number, it tells the master of that attempt, and all earlier ones, to stop.
const STOP: &str = "STOP_";
/// With a number, it says that the master of that attempt failed by itself.
const FAILED: &str = "FAILED_";

/// How often a master looks whether it should stop.
pub(super) const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// What the staging directory tells a running master.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    GoOn,
    /// A later master has started, or the client has given the job up.
    Stop,
    /// The directory is gone, which happens only once the job has ended for good.
    JobHasEnded,
}

pub(super) fn set(files: &Files, plan: &ContainerPlan, mark: &str) -> Result {
    files.of(&plan.dir)?.mkdirs(&plan.dir.join(mark), None)
}

pub(super) fn clear(files: &Files, plan: &ContainerPlan, mark: &str) -> Result {
    files.of(&plan.dir)?.delete(&plan.dir.join(mark), true).map(drop)
}

pub(super) fn has(files: &Files, plan: &ContainerPlan, mark: &str) -> Result<bool> {
    exists(files, &plan.dir.join(mark))
}

/// Whether the output has a `_SUCCESS`, whoever has put it there.
pub(super) fn has_success_file(files: &Files, plan: &ContainerPlan) -> Result<bool> {
    exists(files, &plan.hadoops_output().join(commit::SUCCESS))
}

/// Whether one of the job's masters has put the whole output in place, even if it died before it could say so.
pub(super) fn is_committed(files: &Files, plan: &ContainerPlan) -> Result<bool> {
    // Nobody else writes among the manifests. They also outlast the marks, which a last master removes as it ends.
    if plan.manifests.is_some() {
        return has_success_file(files, plan);
    }
    // The same holds of a draft, until it is swapped in.
    if plan.draft.is_some() {
        return Ok(has_success_file(files, plan)? || has(files, plan, COMMIT_SUCCESS)?);
    }
    Ok(has(files, plan, COMMIT_SUCCESS)? || (has(files, plan, COMMIT_STARTED)? && has_success_file(files, plan)?))
}

/// Tells the first so many `masters` to stop, and gives any that is still alive the time to do it.
pub(super) fn stop_masters(files: &Files, plan: &ContainerPlan, masters: i32) -> Result {
    if exists(files, &plan.dir)? {
        set(files, plan, &format!("{STOP}{masters}"))?;
    }
    std::thread::sleep(WATCH_INTERVAL * 3);
    Ok(())
}

/// The order for the master of `attempt`, from the staging directory `dir`.
pub(super) fn order_for(files: &Files, dir: &Path, attempt: i32) -> Result<Order> {
    match numbers_of(files, dir, STOP) {
        Ok(stopped) if stopped.iter().any(|&last| attempt <= last) => Ok(Order::Stop),
        Ok(_) => Ok(Order::GoOn),
        Err(_) if !exists(files, dir)? => Ok(Order::JobHasEnded),
        Err(error) => Err(error),
    }
}

/// Records that the master of `attempt` has failed by itself, and returns how many have.
pub(super) fn count_failure(files: &Files, plan: &ContainerPlan, attempt: i32) -> Result<usize> {
    set(files, plan, &format!("{FAILED}{attempt}"))?;
    Ok(numbers_of(files, &plan.dir, FAILED)?.len())
}

/// Removes what tells Hadoop's next master how far its predecessors got, so that it runs every task again.
pub(super) fn forget_finished_tasks(files: &Files, plan: &ContainerPlan) -> Result {
    let fs = files.of(&plan.dir)?;
    for entry in fs.list(&plan.dir)? {
        if entry.path.name().to_string_lossy().ends_with(".jhist") {
            fs.delete(&entry.path, false)?;
        }
    }
    Ok(())
}

pub(super) fn exists(files: &Files, path: &Path) -> Result<bool> {
    Ok(files.of(path)?.status(path)?.is_some())
}

fn numbers_of(files: &Files, dir: &Path, prefix: &str) -> Result<Vec<i32>> {
    let mut numbers = Vec::new();
    for entry in files.of(dir)?.list(dir)? {
        if let Some(number) = entry.path.name().to_string_lossy().strip_prefix(prefix) {
            numbers.extend(number.parse::<i32>());
        }
    }
    Ok(numbers)
}
