//! A job's output in a bucket: making its files show, and removing them again.
//!
//! Every file has the name of its job's owner as its mark, so no step here can take another's file for the job's.

use std::collections::HashSet;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::commit::{self, CLAIM, Mode, SUCCESS};
use howdah_store::{Files, Path};
use object_store::PutPayload;

use super::swap;
use crate::access::Cloud;
use crate::bucket::{Bucket, LOGGER, in_parallel};
use crate::listing::Depth;
use crate::multipart::{Unfinished, UploadId};
use crate::object::{Condition, Entry};
use crate::{key, system};

#[derive(Clone)]
pub struct Output {
    pub bucket: Arc<Bucket>,
    pub path: Path,
    /// How the keys of its files start.
    pub prefix: String,
    /// For a job that may replace the output, its owner. Its claim then covers only its own uploads.
    pub run: Option<String>,
}

/// What is in an output, as one job sees it.
#[derive(Default)]
pub struct Contents {
    /// The files that the job has published.
    pub own: Vec<Entry>,
    /// Whether its `_SUCCESS` is among them.
    pub is_whole: bool,
    /// One of the files that others have put there.
    pub foreign: Option<String>,
    /// The markers of directories. Azure may make them for files that do not show yet.
    markers: Vec<Entry>,
}

impl Output {
    pub fn new(files: &Files, path: &Path) -> Result<Self> {
        Ok(Self {
            bucket: system::bucket_of(files, path)?,
            path: path.clone(),
            prefix: key::prefix_of(path)?,
            run: None,
        })
    }

    /// The output as the job `owner` claims it in `mode`.
    pub fn in_mode(files: &Files, path: &Path, mode: Mode, owner: &str) -> Result<Self> {
        let output = Self::new(files, path)?;
        Ok(if mode == Mode::Create { output } else { output.of_run(owner) })
    }

    pub fn of_run(&self, owner: &str) -> Self {
        Self { run: Some(owner.to_owned()), ..self.clone() }
    }

    pub fn of_all_runs(&self) -> Self {
        Self { run: None, ..self.clone() }
    }

    /// The claim lies beside the output. Inside, it would make the output exist.
    pub fn claim_key(&self) -> Result<String> {
        let purpose = self.run.as_ref().map_or(CLAIM.to_owned(), |owner| format!("run-{owner}"));
        key::of(&commit::beside(&self.path, &purpose))
    }

    pub fn success_key(&self) -> String {
        format!("{}{SUCCESS}", self.prefix)
    }

    pub async fn is_marked_successful(&self, owner: &str) -> Result<bool> {
        self.bucket.has_mark(&self.success_key(), owner).await
    }

    pub async fn contents(&self, owner: &str) -> Result<Contents> {
        let key = key::of(&self.path)?;
        let (below, same_name) =
            futures::try_join!(self.bucket.list(&self.prefix, Depth::All), self.bucket.head(&key))?;
        let all = below.into_iter().chain(same_name.map(|head| head.entry));
        let (markers, files): (Vec<_>, Vec<_>) = all.partition(|entry| entry.is_dir);
        let are_own = in_parallel(&files, |file| self.bucket.has_mark(&file.key, owner)).await?;
        let mut contents = Contents { markers, ..Contents::default() };
        for (file, is_own) in files.into_iter().zip(are_own) {
            if is_own {
                contents.is_whole |= file.key == self.success_key();
                contents.own.push(file);
            } else {
                contents.foreign.get_or_insert(file.key);
            }
        }
        Ok(contents)
    }

    /// Makes `files` show, and then `_SUCCESS`. It goes on from where an earlier call for `owner` has stopped.
    pub async fn publish(&self, owner: &str, files: &[Unfinished], marks_success: bool) -> Result {
        let complete_all = async {
            if self.contents(owner).await?.foreign.is_some() {
                return Err(commit::already_exists(&self.path).with_hint("it was made while this job ran"));
            }
            in_parallel(files, |file| self.bucket.complete(file, Condition::Absent, owner)).await
        };
        let (completed, uploads) = futures::join!(complete_all, self.unfinished_uploads());
        completed?;

        // The others are those of attempts that were killed, or whose start was sent twice.
        let published: HashSet<_> = files.iter().map(|file| &file.upload).collect();
        let left_over = uploads.iter().filter(|upload| !published.contains(upload));
        if let Err(error) = in_parallel(left_over, |upload| self.bucket.abort(upload)).await {
            log::warn!(target: LOGGER, "An unfinished upload is left behind: {error}");
        }
        if marks_success {
            self.bucket.put(&self.success_key(), PutPayload::new(), Condition::Absent, owner).await?;
        } else if files.is_empty() {
            self.bucket.put_marker(&self.prefix).await?;
        }
        Ok(())
    }

    /// Removes the uploads and files of `owner`, who must not be writing any more. A whole output stays.
    pub async fn remove_unfinished(&self, owner: &str) -> Result {
        if self.run.is_some() {
            return self.abort_signed_uploads(owner).await;
        }
        let mut contents = self.contents(owner).await?;
        if contents.is_whole {
            return Ok(());
        }
        // An upload does not say whose it is. Where others write too, it may be theirs.
        if contents.foreign.is_none() {
            let uploads = self.unfinished_uploads().await;
            in_parallel(&uploads, |upload| self.bucket.abort(upload)).await?;
            // The server may have been completing one of them for a process that has died since.
            if !uploads.is_empty() {
                contents = self.contents(owner).await?;
            }
        }
        if contents.foreign.is_none() && self.bucket.cloud() == Cloud::Azure {
            contents.own.append(&mut contents.markers);
        }
        self.bucket.delete_entries(contents.own).await
    }

    /// Aborts the uploads whose keys `owner` has [signed](swap::signed).
    pub async fn abort_signed_uploads(&self, owner: &str) -> Result {
        let mut uploads = self.unfinished_uploads().await;
        uploads.retain(|upload| swap::is_signed(&upload.key, owner));
        in_parallel(&uploads, |upload| self.bucket.abort(upload)).await.map(drop)
    }

    /// Listing uploads needs a permission of its own. Without it a job still works, but cannot tidy up after a kill.
    async fn unfinished_uploads(&self) -> Vec<UploadId> {
        self.bucket.unfinished_uploads(&self.prefix).await.unwrap_or_else(|error| {
            log::warn!(target: LOGGER, "Cannot look for uploads that killed tasks have left unfinished: {error}");
            Vec::new()
        })
    }

    /// Fails if two of `keys` are the same, or one is inside another.
    pub fn check_distinct<'a>(&self, keys: impl Iterator<Item = &'a str> + Clone) -> Result {
        let mut seen = HashSet::new();
        for key in keys.clone() {
            if !seen.insert(key) {
                return Err(commit::written_twice(&self.bucket.path(key)));
            }
        }
        for key in keys {
            if let Some(dir) = key.match_indices('/').map(|(slash, _)| &key[..slash]).find(|dir| seen.contains(dir)) {
                let message = format!("{} would be both a file and a directory", self.bucket.path(dir));
                return Err(Error::msg(message));
            }
        }
        Ok(())
    }
}
