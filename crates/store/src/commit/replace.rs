//! Putting a finished draft in the place of an earlier output, on a store that can rename.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use howdah_core::Result;
use howdah_core::conf::Configuration;

use super::lock::while_locked;
use super::overlap::real_path;
use super::replaceable::check_movable;
use super::swap::{JOURNAL, Journal, Step};
use super::{
    LOGGER, Mode, REJECTS, SUCCESS, beside, check_replaceable, marks_success, partitions_to_replace, put_in_place,
    sync_output,
};
use crate::{FileSystem, Files, Node, Path, wants_sync};

/// An output that jobs may replace, as a whole or in part, one at a time.
pub struct Replaceable {
    files: Files,
    fs: Arc<dyn FileSystem>,
    path: Path,
}

/// What has come of [`Replaceable::publish_once`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Publication {
    /// This call has published the draft.
    Done,
    /// Another process has published the draft, or has discarded it.
    Gone,
    /// The draft lacks its `_SUCCESS`, and stays.
    Uncommitted,
}

impl Replaceable {
    /// If `output` is a symbolic link, it is the directory behind it that is replaced.
    pub fn at(files: &Files, output: &Path) -> Result<Self> {
        Ok(Self { files: files.clone(), fs: files.of(output)?, path: real_path(files, output)? })
    }

    /// Where the output really is. A draft must be near that.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Restores the output if a job has died while replacing it. Returns whether a replacement was under way.
    pub fn recover(&self) -> Result<bool> {
        if self.fs.status(&beside(&self.path, JOURNAL))?.is_none() {
            return Ok(false);
        }
        self.exclusively(true, |_| Ok(true))
    }

    /// Publishes `draft` as the mode in `conf` says, or fails and leaves the output as it was.
    pub(super) fn publish(&self, conf: &Configuration, draft: &Path) -> Result {
        self.exclusively(wants_sync(conf)?, |journal| self.swap_in(journal, conf, draft))
    }

    /// Publishes a `draft` that Hadoop has committed, and that several processes may try to publish at once.
    pub fn publish_once(&self, conf: &Configuration, draft: &Path) -> Result<Publication> {
        self.exclusively(wants_sync(conf)?, |journal| {
            if self.fs.status(&draft.join(SUCCESS))?.is_none() {
                let is_gone = self.fs.status(draft)?.is_none();
                return Ok(if is_gone { Publication::Gone } else { Publication::Uncommitted });
            }
            sync_output(conf, draft)?;
            self.swap_in(journal, conf, draft)?;
            if !marks_success(conf)? {
                self.fs.delete(&self.path.join(SUCCESS), false)?;
            }
            Ok(Publication::Done)
        })
    }

    /// Removes a draft that another process may be about to [publish](Self::publish_once).
    pub fn discard(&self, draft: &Path) -> Result {
        // Taking the lock would make the output's missing parents.
        if self.fs.status(&self.path.join(".."))?.is_none() {
            return Ok(());
        }
        self.exclusively(true, |_| {
            // What is left if this process dies must not pass for a whole draft.
            self.fs.delete(&draft.join(SUCCESS), false)?;
            self.fs.delete(draft, true).map(drop)
        })
    }

    fn exclusively<T>(&self, syncs: bool, work: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        while_locked(&*self.fs, &self.path, |lock| {
            let journal = Journal::new(&*self.fs, lock, &self.path, syncs);
            journal.recover()?;
            work(&journal)
        })
    }

    fn swap_in(&self, journal: &Journal, conf: &Configuration, draft: &Path) -> Result {
        let mode = Mode::from_conf(conf)?;
        check_replaceable(&*self.fs, &self.path, mode)?;
        let mut partitions = None;
        if mode == Mode::ReplacePartitions {
            partitions = Some(partitions_to_replace(&*self.fs, &self.path, &self.files_in(draft)?)?);
        }
        if self.fs.status(&self.path)?.is_none() {
            return put_in_place(&self.files, conf, draft, &self.path);
        }
        let steps = match partitions {
            Some(partitions) => self.steps_for_partitions(draft, &partitions)?,
            None => vec![self.step_for_directory(draft, PathBuf::new())?],
        };
        journal.swap(draft, steps)
    }

    /// `_SUCCESS` goes first and comes back last, so that it never vouches for a mixture.
    fn steps_for_partitions(&self, draft: &Path, partitions: &[PathBuf]) -> Result<Vec<Step>> {
        let mut steps = vec![Step { path: SUCCESS.into(), new: None }];
        if !partitions.iter().any(|partition| partition.starts_with(REJECTS)) {
            steps.push(Step { path: REJECTS.into(), new: None });
        }
        let mut dirs = BTreeSet::new();
        for partition in partitions {
            dirs.insert(self.with_missing_parents(partition)?);
        }
        for dir in dirs {
            steps.push(self.step_for_directory(draft, dir)?);
        }
        if self.fs.status(&draft.join(SUCCESS))?.is_some() {
            steps.push(Step { path: SUCCESS.into(), new: Some(self.fs.identity(&draft.join(SUCCESS))?) });
        }
        Ok(steps)
    }

    /// The directory that must move for `partition` to come. A whole new day then needs only one rename.
    fn with_missing_parents(&self, partition: &std::path::Path) -> Result<PathBuf> {
        let mut dir = partition;
        while let Some(parent) = dir.parent().filter(|parent| !parent.as_os_str().is_empty())
            && self.fs.status(&self.path.join(parent))?.is_none()
        {
            dir = parent;
        }
        Ok(dir.to_owned())
    }

    /// It also gives the new directory the group and the permissions of the old, which may be what keeps others out.
    fn step_for_directory(&self, draft: &Path, dir: PathBuf) -> Result<Step> {
        let new = self.fs.existing(&draft.join(&dir))?;
        if let Some(old) = self.fs.status(&self.path.join(&dir))? {
            check_movable(&*self.fs, &old.path)?;
            let mut mode = old.mode;
            if old.group != new.group
                && let Err(error) = self.fs.set_owner(&new.path, None, Some(&old.group))
            {
                log::warn!(target: LOGGER, "{} cannot keep its group {}: {error}", old.path, old.group);
                // The new group gets no more than everybody has.
                mode &= !0o070 | (mode & 0o007) << 3;
            }
            if mode != new.mode {
                self.fs.set_permission(&new.path, mode)?;
            }
        }
        Ok(Step { path: dir.into(), new: Some(self.fs.identity(&new.path)?) })
    }

    /// The paths of the files in `draft`, relative to it.
    fn files_in(&self, draft: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let mut pending = vec![draft.clone()];
        while let Some(dir) = pending.pop() {
            for entry in self.fs.list(&dir)? {
                if entry.is_dir && entry.node != Node::Link {
                    pending.push(entry.path);
                } else {
                    files.push(entry.path.as_std().strip_prefix(draft.as_std())?.to_owned());
                }
            }
        }
        Ok(files)
    }
}
