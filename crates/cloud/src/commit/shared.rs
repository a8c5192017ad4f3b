//! An output whose tasks run in other processes. Each writes a *manifest*, which lists its unfinished uploads.

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_store::commit::{self, AttemptOutput, Committer, Mode, SharedOutput, Writers};
use howdah_store::{CreateOptions, Files, Path};
use parking_lot::Mutex;

use super::attempt::Gathering;
use super::claim::{Claim, Stage};
use super::output::Output;
use super::replace;
use crate::multipart::Unfinished;
use crate::runtime::block_on;

pub struct SharedUploads {
    files: Files,
    output: Output,
    owner: String,
    mode: Mode,
    marks_success: bool,
    claim: Mutex<Option<Arc<Claim>>>,
}

impl SharedUploads {
    pub fn open(files: &Files, conf: &Configuration, output: &Path, owner: &str) -> Result<Box<dyn SharedOutput>> {
        let mode = Mode::from_conf(conf)?;
        Ok(Box::new(Self {
            files: files.clone(),
            output: Output::in_mode(files, output, mode, owner)?,
            mode,
            owner: owner.to_owned(),
            marks_success: commit::marks_success(conf)?,
            claim: Mutex::default(),
        }))
    }

    /// The claim, ready for publishing. It is `None` if another process of the job has published or aborted.
    async fn claim_to_publish(&self) -> Result<Option<Arc<Claim>>> {
        let claim = self.claim.lock().take();
        if let Some(claim) = claim
            && claim.start_publishing().await?
        {
            return Ok(Some(claim));
        }
        Claim::take_from(&self.output, &self.owner, Stage::Publishing).await
    }

    fn read_files(&self, manifests: Vec<Vec<u8>>) -> Result<Vec<Unfinished>> {
        let mut files: Vec<Unfinished> = Vec::new();
        for manifest in manifests {
            files.extend(serde_json::from_slice::<Vec<Unfinished>>(&manifest).context(|| "a task's manifest")?);
        }
        self.output.check_distinct(files.iter().map(|file| file.upload.key.as_str()))?;
        Ok(files)
    }

    /// Whether another process of the job has published the output.
    fn is_published(&self, manifests: &dyn Fn() -> Result<Vec<Vec<u8>>>) -> Result<bool> {
        if self.mode != Mode::Create && block_on(replace::has_published(&self.output, &self.owner))? {
            return Ok(true);
        }
        if self.marks_success {
            return block_on(self.output.is_marked_successful(&self.owner));
        }
        // A job gives up its claim only when all of its files show, or none.
        if !block_on(self.output.contents(&self.owner))?.own.is_empty() {
            return Ok(true);
        }
        match manifests() {
            Ok(manifests) => Ok(self.read_files(manifests)?.is_empty()),
            // An output without files is only a directory.
            Err(_) => Ok(block_on(self.output.bucket.find(&self.output.path))?.is_some()),
        }
    }
}

impl SharedOutput for SharedUploads {
    fn claim(&self) -> Result {
        if self.mode != Mode::Create {
            block_on(replace::reclaim(&self.output, &self.owner))?;
        }
        let claim = block_on(Claim::take(&self.output, &self.owner))?;
        // The job may have waited in its queue since its client looked.
        if self.mode == Mode::Create && block_on(self.output.contents(&self.owner))?.foreign.is_some() {
            block_on(claim.abort())?;
            return Err(commit::already_exists(&self.output.path));
        }
        *self.claim.lock() = Some(claim);
        Ok(())
    }

    fn task_committer(&self, manifest: &Path) -> Arc<dyn Committer> {
        let gathering = Gathering::new(&self.files, self.output.clone(), &self.owner);
        Arc::new(TaskCommitter { files: self.files.clone(), manifest: manifest.clone(), gathering })
    }

    fn publish(&self, manifests: &dyn Fn() -> Result<Vec<Vec<u8>>>) -> Result {
        let Some(claim) = block_on(self.claim_to_publish())? else {
            if self.is_published(manifests)? {
                return Ok(());
            }
            let message = format!("all tasks have succeeded, but {} could not be published", self.output.path);
            return Err(Error::msg(message).with_hint("the log of the job's application master may say why"));
        };
        let files = manifests().and_then(|manifests| self.read_files(manifests));
        let published = files.and_then(|files| match self.mode {
            Mode::Create => block_on(claim.publish(&files, self.marks_success)),
            mode => replace::publish(&self.files, &claim, &files, mode, self.marks_success),
        });
        if published.is_err() {
            // The failure to publish is the one to report, and the next job tidies up if this cannot.
            block_on(claim.abort()).ok();
        }
        published
    }
}

struct TaskCommitter {
    files: Files,
    manifest: Path,
    gathering: Gathering,
}

impl Committer for TaskCommitter {
    fn begin_attempt(&self, _attempt: &str, writers: Writers) -> Result<Box<dyn AttemptOutput>> {
        self.gathering.begin_attempt(writers)
    }

    fn bytes(&self) -> Result<u64> {
        Ok(self.gathering.bytes())
    }

    fn finish(&self) -> Result {
        let unfinished = block_on(self.gathering.finish())?;
        if !unfinished.is_empty() {
            let manifest = serde_json::to_vec(&unfinished)?;
            self.files.of(&self.manifest)?.write(&self.manifest, &manifest, CreateOptions::default())?;
        }
        self.gathering.keep();
        Ok(())
    }

    fn publish(&self) -> Result {
        Ok(())
    }
}

impl Drop for TaskCommitter {
    fn drop(&mut self) {
        block_on(self.gathering.discard());
    }
}
