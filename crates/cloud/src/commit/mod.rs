//! Committing a job's output without a rename.
//!
//! A job first takes the [claim](claim::Claim) on its output. Its tasks upload each file to its final key, but do not
//! complete the upload, so nothing shows. When the job has succeeded, it completes all uploads, writes `_SUCCESS`, and
//! gives up the claim. Whoever finds the claim of a dead job removes what that job has left.
//!
//! A job that may replace its output publishes in another way: see [`replace`].

mod attempt;
mod claim;
mod job;
mod output;
mod replace;
mod shared;
mod swap;

use howdah_core::Result;
use howdah_store::commit::Protocol;
use howdah_store::{Files, Path};

use self::claim::Claim;
use self::job::JobCommitter;
use self::output::Output;
use self::shared::SharedUploads;
use crate::runtime::block_on;

pub const BY_UPLOAD: Protocol = Protocol {
    begin: JobCommitter::begin,
    abort_abandoned,
    is_abandoned: Some(is_abandoned),
    share: Some(SharedUploads::open),
};

fn abort_abandoned(files: &Files, output: &Path, owner: &str) -> Result {
    let output = Output::new(files, output)?;
    block_on(async {
        Claim::abort_for(&output, owner).await?;
        Claim::abort_for(&output.of_run(owner), owner).await
    })
}

fn is_abandoned(files: &Files, output: &Path) -> Result<bool> {
    let output = Output::new(files, output)?;
    block_on(async {
        let Some(owner) = claim::dead_owner(&output).await? else { return Ok(false) };
        let contents = output.contents(&owner).await?;
        Ok(!contents.is_whole && contents.foreign.is_none())
    })
}
