//! The output of a many-container job that may replace an earlier one, on a store that can rename.
//!
//! Hadoop's committer is given a hidden directory beside the output, the *draft*. Once it has committed that, the
//! master swaps it in, and so does the client. The output's lock lets one go first, and the other finds the draft gone.
//! A master that cannot publish removes the draft too, so it first leaves the client a note of the failure.

use howdah_core::{Error, Result};
use howdah_store::commit::{self, Publication, Replaceable};
use howdah_store::{CreateOptions, Files, Path};

use crate::marks::{self, COMMIT_SUCCESS};
use crate::staging::ContainerPlan;

/// Restores the output if a master, or another job, has died while replacing it. This job's draft comes back with that.
pub(super) fn recover(files: &Files, plan: &ContainerPlan) -> Result {
    if plan.draft.is_some() {
        Replaceable::at(files, &plan.output)?.recover()?;
    }
    Ok(())
}

/// Whether Hadoop's master is done with the draft. It still works on `_SUCCESS` after that has appeared.
pub(super) fn is_released(files: &Files, plan: &ContainerPlan) -> Result<bool> {
    Ok(marks::has(files, plan, COMMIT_SUCCESS)? || !marks::exists(files, &plan.dir)?)
}

/// For a master, once Hadoop's has released the draft. Returns false if that has not committed it.
pub(super) fn publish_as_master(files: &Files, plan: &ContainerPlan, draft: &Path) -> Result<bool> {
    let (note, fs) = (note_of(plan), files.of(&plan.dir)?);
    match Replaceable::at(files, &plan.output)?.publish_once(plan.conf(), draft) {
        Ok(Publication::Done) => {
            // An earlier master may have failed to publish.
            fs.delete(&note, false)?;
            Ok(true)
        }
        Ok(Publication::Gone) => Ok(true),
        Ok(Publication::Uncommitted) => Ok(false),
        Err(error) => {
            let options = CreateOptions { overwrite: true, ..CreateOptions::default() };
            if let Err(error) = fs.write(&note, plan.mask(error.clone()).to_string().as_bytes(), options) {
                log::error!(target: "howdah.Master", "cannot tell the client of the failure to publish: {error}");
            }
            Err(error)
        }
    }
}

/// Whether a master that has not published must keep the draft, because the client would take its absence for success.
pub(super) fn is_left_to_client(files: &Files, plan: &ContainerPlan) -> Result<bool> {
    if plan.draft.is_none() {
        return Ok(false);
    }
    recover(files, plan)?;
    Ok(marks::has_success_file(files, plan)? && !marks::exists(files, &note_of(plan))?)
}

/// For the client of a job that has succeeded. Returns once the output is whole, whichever process has made it so.
pub(super) fn publish_as_client(files: &Files, plan: &ContainerPlan) -> Result {
    let Some(draft) = &plan.draft else { return Ok(()) };
    let (note, fs) = (note_of(plan), files.of(&plan.dir)?);
    let outcome = match Replaceable::at(files, &plan.output)?.publish_once(plan.conf(), draft) {
        Ok(Publication::Done) => Ok(()),
        Ok(Publication::Gone) if fs.status(&note)?.is_none() => return Ok(()),
        Ok(Publication::Gone) => Err(Error::msg(String::from_utf8_lossy(&fs.read(&note)?).into_owned())),
        Ok(Publication::Uncommitted) => {
            Err(Error::msg(format!("all tasks have succeeded, but {draft} has no {}", commit::SUCCESS)))
        }
        Err(error) => Err(error),
    };
    // The outcome stands whether or not the note can be removed.
    fs.delete(&note, false).ok();
    outcome
}

/// Removes the draft of a job that has failed.
pub(super) fn discard(files: &Files, plan: &ContainerPlan) -> Result {
    match &plan.draft {
        Some(draft) => Replaceable::at(files, &plan.output)?.discard(draft),
        None => Ok(()),
    }
}

/// It is beside the staging directory, which Hadoop's master removes too soon.
fn note_of(plan: &ContainerPlan) -> Path {
    plan.dir.join(format!("../{}.unpublished", plan.id))
}
