//! The output directory of a many-container job: making it, and telling it from one that someone else has made.
//!
//! Two things show that a directory is the job's. The *claim* lies in its `_temporary`, which Hadoop removes when it
//! commits or aborts the job. An abort leaves an empty directory like any other, so a *receipt* beside the staging
//! directory also records which directory the job made.

use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::task::JobId;
use howdah_store::commit::{self, TempDir};
use howdah_store::{Files, Path};

use crate::marks::{self, COMMIT_STARTED, COMMIT_SUCCESS, exists};
use crate::staging::ContainerPlan;

/// Makes the output directory. It fails if anything is at that path: the job may have waited in its queue since the
/// client looked. `owner` names a temporary directory.
pub(super) fn claim(files: &Files, plan: &ContainerPlan, owner: &str) -> Result {
    create(files, plan.hadoops_output(), plan.id, owner)?;
    write_receipt(files, plan)
}

/// Makes the output directory fit for a master that follows others, which may have ended at any point.
pub(super) fn take_over(files: &Files, plan: &ContainerPlan, owner: &str) -> Result {
    if marks::is_committed(files, plan)? {
        // From this mark Hadoop's master knows that it has only to report the success.
        return marks::set(files, plan, COMMIT_SUCCESS);
    }
    let was_committing = marks::has(files, plan, COMMIT_STARTED)?;
    if !was_committing && has_claim(files, plan)? {
        return write_receipt(files, plan);
    }
    // The parts of finished tasks have been moved or deleted. Hadoop would count those tasks as done all the same.
    marks::forget_finished_tasks(files, plan)?;
    if was_committing {
        remove(files, plan)?;
        marks::clear(files, plan, "COMMIT_FAIL")?;
        marks::clear(files, plan, COMMIT_STARTED)?;
    }
    if has_receipt(files, plan)? {
        return files.of(plan.hadoops_output())?.mkdirs(&claim_in(plan.hadoops_output(), plan.id), None);
    }
    claim(files, plan, owner)
}

/// Fails unless the job still has its output directory. A task that has outlived its job must not make that again.
pub(super) fn check_claim(files: &Files, plan: &ContainerPlan) -> Result {
    // A master that recovers no tasks starts by deleting `_temporary`, and the claim with it.
    if has_claim(files, plan)? || has_receipt(files, plan)? {
        return Ok(());
    }
    Err(Error::msg(format!("{} was removed while the job ran", plan.hadoops_output().join(commit::ATTEMPTS))))
}

/// Removes what a job that has failed has made at its output's path. Whatever others have put there stays.
pub(super) fn remove(files: &Files, plan: &ContainerPlan) -> Result {
    if !has_claim(files, plan)? && !has_receipt(files, plan)? {
        return Ok(());
    }
    let fs = files.of(plan.hadoops_output())?;
    if marks::has(files, plan, COMMIT_STARTED)? && !marks::is_committed(files, plan)? {
        // The master died while it moved the parts into place.
        return fs.delete(plan.hadoops_output(), true).map(drop);
    }
    fs.delete(&plan.hadoops_output().join(commit::ATTEMPTS), true)?;
    match fs.list(plan.hadoops_output()) {
        Ok(entries) if entries.is_empty() => fs.delete(plan.hadoops_output(), false).map(drop),
        Ok(_) => Ok(()),
        // The master and the client may both be tidying up.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Gives up the right to remove the output, once the job has ended.
pub(super) fn remove_receipt(files: &Files, plan: &ContainerPlan) -> Result {
    files.of(&plan.dir)?.delete(&receipts(plan), true).map(drop)
}

/// Makes `output` with the job's claim in it, by a rename that never replaces: of jobs that race for it, one gets it.
fn create(files: &Files, output: &Path, job: JobId, owner: &str) -> Result {
    let holder = TempDir::near(files, output, owner)?;
    let draft = holder.path().join("output");
    files.of(output)?.mkdirs(&claim_in(&draft, job), None)?;
    commit::rename_to_output(files, &draft, output)
}

fn claim_in(output: &Path, job: JobId) -> Path {
    output.join(commit::ATTEMPTS).join(job.to_string())
}

fn has_claim(files: &Files, plan: &ContainerPlan) -> Result<bool> {
    exists(files, &claim_in(plan.hadoops_output(), plan.id))
}

/// The receipt for the directory that is now at the output's path. One that is made there later has another.
fn receipt(files: &Files, plan: &ContainerPlan) -> Result<Path> {
    // Nobody else makes a directory of this name, and a bucket could not tell one from another.
    if let Some(manifests) = &plan.manifests {
        return Ok(receipts(plan).join(files.of(manifests)?.existing(manifests)?.path.name()));
    }
    Ok(receipts(plan).join(files.of(plan.hadoops_output())?.identity(plan.hadoops_output())?))
}

/// The parent of the receipt. It cannot be inside the staging directory, which Hadoop's master removes before anyone
/// tidies up.
fn receipts(plan: &ContainerPlan) -> Path {
    plan.dir.join(format!("../{}.output", plan.id))
}

fn write_receipt(files: &Files, plan: &ContainerPlan) -> Result {
    files.of(&plan.dir)?.mkdirs(&receipt(files, plan)?, None)
}

fn has_receipt(files: &Files, plan: &ContainerPlan) -> Result<bool> {
    match receipt(files, plan) {
        Ok(receipt) => exists(files, &receipt),
        Err(_) if !exists(files, plan.hadoops_output())? => Ok(false),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use howdah_core::conf::Configuration;

    use super::*;

    #[test]
    fn of_masters_that_race_for_an_output_one_gets_it() {
        const JOBS: u32 = 8;
        let (dir, files) = (tempfile::tempdir().unwrap(), Files::new(&Configuration::empty()).unwrap());
        let (output, start) = (Path::local(&dir.path().join("new/out")), Barrier::new(JOBS as usize));
        let race = |sequence| {
            start.wait();
            create(&files, &output, JobId { cluster: 1, sequence }, &sequence.to_string())
        };
        let lost: Vec<_> = std::thread::scope(|scope| {
            let masters: Vec<_> = (0..JOBS).map(|sequence| scope.spawn(move || race(sequence))).collect();
            masters.into_iter().filter_map(|master| master.join().unwrap().err()).collect()
        });
        assert_eq!(lost.len(), JOBS as usize - 1);
        assert!(lost.iter().all(|error| error.message() == format!("Output directory {output} already exists")));
        assert_eq!(output.join(commit::ATTEMPTS).as_std().read_dir().unwrap().count(), 1);
    }
}
