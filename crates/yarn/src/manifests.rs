//! The output of a many-container job on a store that cannot rename, such as a bucket.
//!
//! Tasks hold their files back as unfinished uploads, and list those in manifests. Hadoop's committer is given a
//! directory beside the staging directory in place of the output, and so gathers the manifests of exactly those attempts
//! that count. Once it has committed that directory, the master publishes the files. The client does, if the master
//! has not, and reports success only then.

use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_runtime::task::AttemptId;
use howdah_store::commit::{self, Committer, SharedOutput};
use howdah_store::{FileStatus, Files, Path};

use crate::staging::ContainerPlan;

/// How many manifests are read at once.
const READERS: usize = 16;

/// The output and the directory of its manifests, if the job has such a directory.
pub(super) fn open(files: &Files, plan: &ContainerPlan) -> Result<Option<(Box<dyn SharedOutput>, Path)>> {
    let Some(dir) = &plan.manifests else { return Ok(None) };
    let output = commit::share(files, plan.conf(), &plan.output, &plan.id.to_string())?;
    Ok(output.map(|output| (output, dir.clone())))
}

/// The committer of an attempt whose directory is `attempt_dir`, if the job has manifests.
pub(super) fn task_committer(
    files: &Files,
    plan: &ContainerPlan,
    attempt: AttemptId,
    attempt_dir: &Path,
) -> Result<Option<Arc<dyn Committer>>> {
    Ok(open(files, plan)?.map(|(output, _)| output.task_committer(&attempt_dir.join(attempt.task()))))
}

/// Returns once the output of a job that Hadoop has committed is whole, whichever process has made it so.
pub(super) fn publish(files: &Files, plan: &ContainerPlan) -> Result {
    match open(files, plan)? {
        Some((output, dir)) => output.publish(&|| read_all(files, &dir)),
        None => Ok(()),
    }
}

/// Removes the uploads of a job that has failed.
pub(super) fn abort(files: &Files, plan: &ContainerPlan) -> Result {
    if plan.manifests.is_none() {
        return Ok(());
    }
    commit::abort_abandoned(files, &plan.output, &plan.id.to_string())
}

/// Removes the manifests of a job that has ended.
pub(super) fn remove(files: &Files, plan: &ContainerPlan) -> Result {
    let Some(dir) = &plan.manifests else { return Ok(()) };
    files.of(dir)?.delete(dir, true).map(drop)
}

pub(super) fn read_all(files: &Files, dir: &Path) -> Result<Vec<Vec<u8>>> {
    let fs = files.of(dir)?;
    let (hidden, manifests): (Vec<_>, Vec<_>) = fs.list(dir)?.into_iter().partition(|entry| entry.path.is_hidden());
    if !hidden.iter().any(|entry| entry.path.name() == commit::SUCCESS) {
        return Err(Error::msg(format!("Hadoop has not committed the tasks' manifests in {dir}")));
    }
    let read = |some: &&[FileStatus]| some.iter().map(|file| fs.read(&file.path)).collect::<Result<Vec<_>>>();
    let shares: Vec<_> = manifests.chunks(manifests.len().div_ceil(READERS).max(1)).collect();
    Ok(crate::concurrently(&shares, read)?.concat())
}
