//! The committing of a job that may replace its output.
//!
//! Several such jobs may write to one table at once, as the runs of a backfill do. So each has a claim of its own on
//! its uploads, and takes the claim on the output only for its [`Swap`].

use howdah_core::Result;
use howdah_store::Files;
use howdah_store::commit::Mode;

use super::claim::{self, Claim, Stage};
use super::output::Output;
use super::swap::{self, Swap};
use crate::bucket::LOGGER;
use crate::listing::Depth;
use crate::multipart::Unfinished;
use crate::runtime::block_on;

/// Clears up after the dead jobs that have written `output`, apart from `owner`, whose work may go on.
pub async fn reclaim(output: &Output, owner: &str) -> Result {
    let prefix = output.of_run("").claim_key()?;
    let mut claimed = vec![output.of_all_runs()];
    for entry in output.bucket.list(&prefix, Depth::Children).await? {
        claimed.extend(entry.key.strip_prefix(&prefix).map(|run| output.of_run(run)));
    }
    for output in claimed {
        if let Some(dead) = claim::dead_owner(&output).await?.filter(|dead| dead != owner) {
            log::info!(target: LOGGER, "Clearing up what {dead} has left unfinished of {}", output.path);
            Claim::abort_for(&output, &dead).await?;
        }
    }
    Ok(())
}

/// Puts the `new` files in the place of the old, and gives up `run`, the job's claim on its uploads.
pub fn publish(files: &Files, run: &Claim, new: &[Unfinished], mode: Mode, marks_success: bool) -> Result {
    let output = run.output.of_all_runs();
    let claim = block_on(Claim::take_for_swap(&output, &run.owner))?;
    let add_new_files = || {
        let (stage, swap) = block_on(claim.progress())?;
        let swap = match swap {
            // Another process of this job has got so far.
            Some(_) if stage == Stage::Replacing => return Ok(()),
            Some(swap) => swap,
            None => Swap::plan(files, &output, new, mode, marks_success)?,
        };
        block_on(async {
            claim.note(Stage::Adding, &swap).await?;
            claim.while_held(swap.add(&output, &run.owner, new)).await?;
            claim.note(Stage::Replacing, &swap).await
        })
    };
    let added = add_new_files();
    match block_on(claim.settle_swap()) {
        // Noting the last stage may have failed at the first try.
        Ok(true) => {}
        Ok(false) => return added.and(Err(swap::disturbed(&output))),
        Err(error) => {
            log::warn!(target: LOGGER, "The next job that writes {} will make it whole again", output.path);
            return added.and(Err(error));
        }
    }
    // The uploads that remain are those of attempts that were killed, or whose start was sent twice.
    if let Err(error) = block_on(run.abort()) {
        log::warn!(target: LOGGER, "The output is whole, but the job's claim stays: {error}");
    }
    Ok(())
}

/// Whether any process of the job `owner`, which has no claim on its uploads any more, has published files.
pub async fn has_published(output: &Output, owner: &str) -> Result<bool> {
    Claim::abort_for(&output.of_all_runs(), owner).await?;
    if output.is_marked_successful(owner).await? {
        return Ok(true);
    }
    // The run for another day may have written `_SUCCESS` since.
    let entries = output.bucket.list(&output.prefix, Depth::All).await?;
    Ok(entries.iter().any(|entry| swap::is_signed(&entry.key, owner)))
}
