//! Removes what a job that has ended may have left. Its master and its client both do, since either may have died.

use howdah_core::Result;
use howdah_store::{Files, commit};

use super::container::Container;
use super::{draft, manifests, marks, output_dir};
use crate::staging::{ContainerPlan, shared_output};

/// Names the unfinished output of one of a job's masters. A master that the cluster has given up may live
/// on for a while, so none shares its directory with the next.
pub(super) fn owner(plan: &ContainerPlan, master: i32) -> String {
    format!("{}-{master}", plan.id)
}

/// Removes the unfinished outputs of the first `masters` masters of a one-container job.
pub(super) fn remove_unfinished(files: &Files, plan: &ContainerPlan, masters: i32) -> Result {
    for master in 1..=masters {
        commit::abort_abandoned(files, &plan.output, &owner(plan, master))?;
    }
    Ok(())
}

/// As [`remove_unfinished`], unless the job is committed. One of those masters may have been frozen just before it
/// published, so only after this does [`marks::is_committed`] have the last word.
pub(super) fn withdraw_unfinished(files: &Files, plan: &ContainerPlan, masters: i32) -> Result {
    if marks::is_committed(files, plan)? { Ok(()) } else { remove_unfinished(files, plan, masters) }
}

/// After a job that has succeeded. Its outcome stands whatever happens here, so a failure is only logged.
pub(super) fn after_success(files: &Files, plan: &ContainerPlan) {
    if !plan.single && plan.draft.is_none() {
        // Each task has synced its files, but Hadoop has moved them since.
        warn_if_failed(plan, commit::sync_published(plan.conf(), &plan.output));
    }
    remove_bookkeeping(files, plan);
}

/// After a job that has failed or was killed, and has had so many `masters`.
pub(super) fn after_failure(files: &Files, plan: &ContainerPlan, masters: i32) {
    if plan.single {
        warn_if_failed(plan, remove_unfinished(files, plan, masters));
    } else {
        warn_if_failed(plan, manifests::abort(files, plan));
        warn_if_failed(plan, draft::discard(files, plan));
        warn_if_failed(plan, output_dir::remove(files, plan));
    }
    remove_bookkeeping(files, plan);
}

/// For a master that has been stopped. Returns whether the job is over too; if it is not, the next master needs all.
pub(super) fn if_job_is_over(files: &Files, plan: &ContainerPlan, container: &Container) -> bool {
    if !container.job_is_over(plan.conf()) {
        return false;
    }
    // The client can learn only from the staging directory that such a job has succeeded after all.
    if marks::is_committed(files, plan).is_ok_and(|is_committed| !is_committed) {
        after_failure(files, plan, container.attempt);
    }
    true
}

/// Removes what the job has made apart from its output.
fn remove_bookkeeping(files: &Files, plan: &ContainerPlan) {
    if !plan.single {
        warn_if_failed(plan, output_dir::remove_receipt(files, plan));
        warn_if_failed(plan, manifests::remove(files, plan));
    }
    warn_if_failed(plan, shared_output::unmark(&plan.output, plan.id));
    warn_if_failed(plan, remove_staging(files, plan));
}

fn warn_if_failed(plan: &ContainerPlan, result: Result) {
    if let Err(error) = result {
        log::warn!(target: "howdah.Submitter", "cannot tidy up after {}: {error}", plan.id);
    }
}

fn remove_staging(files: &Files, plan: &ContainerPlan) -> Result {
    if plan.conf().get_bool("mapreduce.task.files.preserve.failedtasks", false)? {
        return Ok(());
    }
    files.of(&plan.dir)?.delete(&plan.dir, true).map(drop)
}
