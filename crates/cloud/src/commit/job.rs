//! The committer of a job whose tasks all run in this process.

use std::sync::Arc;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_store::commit::{self, AttemptOutput, Committer, Mode, Writers};
use howdah_store::{Files, Path};

use super::attempt::Gathering;
use super::claim::Claim;
use super::output::Output;
use super::replace;
use crate::bucket::LOGGER;
use crate::runtime::block_on;

pub struct JobCommitter {
    gathering: Gathering,
    claim: Arc<Claim>,
    mode: Mode,
    marks_success: bool,
}

impl JobCommitter {
    pub fn begin(files: &Files, conf: &Configuration, output: &Path, owner: &str) -> Result<Arc<dyn Committer>> {
        let (mode, marks_success) = (Mode::from_conf(conf)?, commit::marks_success(conf)?);
        let output = Output::in_mode(files, output, mode, owner)?;
        if mode != Mode::Create {
            block_on(replace::reclaim(&output, owner))?;
        }
        let claim = block_on(Claim::take(&output, owner))?;
        Ok(Arc::new(Self { gathering: Gathering::new(files, output, owner), claim, mode, marks_success }))
    }
}

impl Committer for JobCommitter {
    fn begin_attempt(&self, _attempt: &str, writers: Writers) -> Result<Box<dyn AttemptOutput>> {
        self.gathering.begin_attempt(writers)
    }

    fn bytes(&self) -> Result<u64> {
        Ok(self.gathering.bytes())
    }

    fn finish(&self) -> Result {
        let (finished, is_held) =
            block_on(async { futures::join!(self.gathering.finish(), self.claim.start_publishing()) });
        // The loss of the claim also explains why uploads have vanished.
        if !is_held? {
            return Err(self.claim.lost());
        }
        finished.map(drop)
    }

    fn publish(&self) -> Result {
        let files = block_on(self.gathering.finish())?;
        match self.mode {
            Mode::Create => block_on(self.claim.publish(&files, self.marks_success))?,
            mode => replace::publish(&self.gathering.files, &self.claim, &files, mode, self.marks_success)?,
        }
        self.gathering.keep();
        Ok(())
    }
}

impl Drop for JobCommitter {
    /// After publishing, neither uploads nor a claim are left, so this sends no request.
    fn drop(&mut self) {
        block_on(self.gathering.discard());
        if let Err(error) = block_on(self.claim.abort()) {
            let output = &self.gathering.output.path;
            log::warn!(target: LOGGER, "The next job that writes {output} will remove what this one has left: {error}");
        }
    }
}
