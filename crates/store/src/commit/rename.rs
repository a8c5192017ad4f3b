//! The committer of stores that can rename a directory in one step.
//!
//! The output grows in a hidden directory beside its final place, `_SUCCESS` included, and one rename that never
//! replaces puts the whole in place. The directory is synced before the rename, and the rename before the job
//! succeeds, so the same holds after a power cut. A job that may replace its output publishes through [`Replaceable`].

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};

use super::{
    AttemptOutput, Committer, DirectoryCommitter, Mode, Protocol, Replaceable, SUCCESS, TempDir, Writers, check_absent,
    marks_success, sync_output,
};
use crate::{CreateOptions, Files, Path, wants_sync};

/// A directory that is made once, beside the draft of the output. Creating a part makes its missing parents again,
/// so only the lack of this one shows that someone has removed earlier parts.
const SENTINEL: &str = "begun";

/// Publishes a job's output by renaming its directory.
pub const BY_RENAME: Protocol =
    Protocol { begin: RenameCommitter::begin, abort_abandoned, is_abandoned: None, share: None };

fn abort_abandoned(files: &Files, output: &Path, owner: &str) -> Result {
    let output = Replaceable::at(files, output)?;
    // An undo puts the draft back where it was made, so it comes first.
    output.recover()?;
    TempDir::remove_abandoned(files, output.path(), owner)
}

struct RenameCommitter {
    files: Files,
    conf: Configuration,
    output: Path,
    /// It is `None` if the job may only create its output.
    replaced: Option<Replaceable>,
    /// Gathers the files in the directory that will be renamed.
    draft: DirectoryCommitter,
    /// Holds the draft. Dropping it is what aborts the job.
    holder: TempDir,
}

impl RenameCommitter {
    fn begin(files: &Files, conf: &Configuration, output: &Path, owner: &str) -> Result<Arc<dyn Committer>> {
        Ok(Arc::new(Self::new(files, conf, output, owner)?))
    }

    fn new(files: &Files, conf: &Configuration, output: &Path, owner: &str) -> Result<Self> {
        let replaceable = Replaceable::at(files, output)?;
        let was_interrupted = replaceable.recover()?;
        let replaced = (Mode::from_conf(conf)? != Mode::Create).then_some(replaceable);
        if was_interrupted && replaced.is_none() {
            check_absent(files, output)?;
        }
        let target = replaced.as_ref().map_or(output, Replaceable::path);
        let holder = TempDir::near(files, target, owner).context(|| format!("cannot write {output}"))?;
        // The holder is private. The draft has the usual mode, which the output keeps.
        let draft = DirectoryCommitter::new(files, conf, &holder.path().join("output"))?;
        let fs = files.of(output)?;
        fs.mkdirs(&holder.path().join(SENTINEL), None)?;
        fs.mkdirs(draft.dir(), None)?;
        Ok(Self { files: files.clone(), conf: conf.clone(), output: output.clone(), replaced, draft, holder })
    }
}

impl Committer for RenameCommitter {
    fn begin_attempt(&self, attempt: &str, writers: Writers) -> Result<Box<dyn AttemptOutput>> {
        self.draft.begin_attempt(attempt, writers)
    }

    fn bytes(&self) -> Result<u64> {
        Ok(self.files.of(&self.output)?.summary(self.draft.dir())?.len)
    }

    fn finish(&self) -> Result {
        self.draft.tidy()?;
        if marks_success(&self.conf)? {
            let options = CreateOptions { overwrite: true, ..CreateOptions::default() };
            self.files.of(&self.output)?.write(&self.draft.dir().join(SUCCESS), b"", options)?;
        }
        sync_output(&self.conf, self.draft.dir())
    }

    fn publish(&self) -> Result {
        let holder = self.holder.path();
        if self.files.of(holder)?.status(&holder.join(SENTINEL))?.is_none() {
            return Err(Error::msg(format!("{holder} was removed while the job wrote its output there")));
        }
        match &self.replaced {
            Some(replaced) => replaced.publish(&self.conf, self.draft.dir()),
            None => put_in_place(&self.files, &self.conf, self.draft.dir(), &self.output),
        }
    }
}

/// Renames `draft`, which is in a [`TempDir::near`] `output`, and makes the missing parents. The rename never
/// replaces, so of jobs that race for an output, one gets it.
pub fn rename_to_output(files: &Files, draft: &Path, output: &Path) -> Result {
    let fs = files.of(output)?;
    if let Some(parent) = output.parent() {
        fs.mkdirs(&parent, None)?;
    }
    let renamed = fs.rename(draft, output);
    // Stores have different words for a name that is taken, and HDFS has others for a file than for a directory.
    if renamed.is_err() {
        check_absent(files, output)?;
    }
    renamed
}

/// As [`rename_to_output`], at the end of a job. If `conf` wants it, the new names are on the disk when this returns.
pub fn put_in_place(files: &Files, conf: &Configuration, draft: &Path, output: &Path) -> Result {
    rename_to_output(files, draft, output).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => error.with_hint("it was made while this job ran"),
        _ => error,
    })?;
    if !wants_sync(conf)? {
        return Ok(());
    }
    let fs = files.of(output)?;
    for dir in output.ancestors() {
        if let Err(error) = fs.sync_directory(&dir) {
            // A failed job leaves no output, so that it can be run again.
            let _ = fs.rename(output, draft);
            return Err(error);
        }
        // This directory holds the temporary one, so it and those above it are older than the job.
        if draft.starts_with(&dir) {
            break;
        }
    }
    Ok(())
}
