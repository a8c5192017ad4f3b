//! Publishing a job's output, all or nothing.
//!
//! [`begin`] asks the store that holds the output for its [`Committer`]. Each attempt at a task gets an
//! [`AttemptOutput`] from it, and writes its files through that. Nothing shows at the output's path before
//! [`Committer::publish`], and dropping either object undoes what was written through it.
//!
//! The job's [`Mode`] says what becomes of an output that exists.

mod attempt;
mod directory;
mod lock;
mod mode;
mod overlap;
mod partitions;
mod rename;
mod replace;
mod replaceable;
mod swap;
mod temp;

use std::ffi::OsString;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result, os};

pub use self::attempt::written_twice;
pub use self::directory::DirectoryCommitter;
pub use self::mode::{Mode, check_output};
pub use self::overlap::real_path;
pub use self::partitions::partitions_to_replace;
pub use self::rename::{BY_RENAME, put_in_place, rename_to_output};
pub use self::replace::{Publication, Replaceable};
pub use self::replaceable::{CLAIM, check_replaceable};
pub use self::temp::TempDir;
pub use crate::wants_sync;
use crate::{Files, Path, registry};

/// The directory, inside an unpublished output, for what attempts write before they have succeeded.
pub const ATTEMPTS: &str = "_temporary";

/// The empty file that says that an output is whole.
pub const SUCCESS: &str = "_SUCCESS";

/// The directory, inside an output, for the records that its job has set aside.
pub const REJECTS: &str = "_rejects";

const LOGGER: &str = "howdah.Committer";

/// A job's output before it is published. Dropping the committer before that aborts the job, and removes all that
/// was written.
pub trait Committer: Send + Sync {
    /// Starts the output of the attempt whose id is `attempt`. Different tasks may run at once, but a task's next
    /// attempt starts only after its last one has been dropped.
    fn begin_attempt(&self, attempt: &str, writers: Writers) -> Result<Box<dyn AttemptOutput>>;

    /// The size of the files of all committed attempts. No attempt may be running.
    fn bytes(&self) -> Result<u64>;

    /// Does the slow work that must come before publishing, such as waiting for the disk. Nothing shows yet, so the
    /// job can still be aborted afterwards.
    fn finish(&self) -> Result;

    /// Makes the [finished](Self::finish) output appear, unless the [`Mode`] protects what has its name by now.
    fn publish(&self) -> Result;
}

/// What one attempt at a task writes. Dropping it without a [commit](Self::commit) aborts the attempt, and removes
/// its files, closed ones included.
pub trait AttemptOutput: Send + Sync {
    /// The directory, or the prefix, under which the attempt names its files.
    fn dir(&self) -> &Path;

    /// The way to create files under [`dir`](Self::dir). A committer may hold them back as unfinished uploads.
    fn files(&self) -> &Files;

    /// Adds the attempt's files, which must be closed, to the job's output.
    fn commit(self: Box<Self>) -> Result;
}

/// Who writes an attempt's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writers {
    /// Only this process, through [`AttemptOutput::files`]. The committer sees each file, so the attempt needs no
    /// directory of its own.
    Howdah,
    /// Also other programs, which are told [`AttemptOutput::dir`] and write there by their own means.
    Programs,
}

/// An output whose tasks run in other processes, on a store that cannot rename. Each task holds its files back, and
/// lists them in a *manifest*. Whoever knows which attempts have succeeded publishes the files of their manifests.
pub trait SharedOutput: Send + Sync {
    /// Keeps other jobs from the output for as long as this lives. It fails if the output exists or is another job's.
    /// Dropping this removes nothing: [`abort_abandoned`] does.
    fn claim(&self) -> Result;

    /// The committer of one task. Finishing it writes `manifest`, unless the task has no files.
    fn task_committer(&self, manifest: &Path) -> Arc<dyn Committer>;

    /// Makes the files of `manifests` appear, or removes them and fails. Several processes may call this at once. One
    /// does the work, another takes over if that dies, and none succeeds before the output is whole.
    fn publish(&self, manifests: &dyn Fn() -> Result<Vec<Vec<u8>>>) -> Result;
}

/// A way to commit, which each [`Store`](crate::Store) chooses.
#[derive(Clone, Copy)]
pub struct Protocol {
    /// Does the work of [`begin`].
    pub begin: Begin,
    /// Does the work of [`abort_abandoned`].
    pub abort_abandoned: fn(&Files, output: &Path, owner: &str) -> Result,
    /// For a store on which a job that is killed may leave a part of its output: whether that is all there is at
    /// `output`, so that [`begin`] will remove it.
    pub is_abandoned: Option<fn(&Files, output: &Path) -> Result<bool>>,
    /// Does the work of [`share`], for a store on which Hadoop's committer would have to copy.
    pub share: Option<Share>,
}

/// The signature of a store's way to [`share`].
pub type Share = fn(&Files, &Configuration, output: &Path, owner: &str) -> Result<Box<dyn SharedOutput>>;

/// The signature of [`begin`].
pub type Begin = fn(&Files, &Configuration, output: &Path, owner: &str) -> Result<Arc<dyn Committer>>;

/// Sets up a job's output with the committer of the store that holds it.
///
/// `owner` names what is temporary. No other process that may still be alive can have the same.
pub fn begin(files: &Files, conf: &Configuration, output: &Path, owner: &str) -> Result<Arc<dyn Committer>> {
    (protocol_of(files, output)?.begin)(files, conf, output, owner)
}

/// Removes the unpublished output of `owner`, a process that has died or has been given up, on any machine.
pub fn abort_abandoned(files: &Files, output: &Path, owner: &str) -> Result {
    (protocol_of(files, output)?.abort_abandoned)(files, output, owner)
}

/// The output of the job `owner`, for any of its processes. It is `None` on a store where Hadoop's committer will do.
/// No server is contacted.
pub fn share(files: &Files, conf: &Configuration, output: &Path, owner: &str) -> Result<Option<Box<dyn SharedOutput>>> {
    protocol_of(files, output)?.share.map(|share| share(files, conf, output, owner)).transpose()
}

/// Whether [`share`] gives anything for `output`.
pub fn needs_manifests(files: &Files, output: &Path) -> Result<bool> {
    Ok(protocol_of(files, output)?.share.is_some())
}

fn protocol_of(files: &Files, output: &Path) -> Result<Protocol> {
    Ok(registry::store_of(&files.root_of(output)?)?.commit)
}

/// Whether the job's output gets a [`SUCCESS`] file.
pub fn marks_success(conf: &Configuration) -> Result<bool> {
    conf.get_bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)
}

/// Waits until all that is under `root` is on the disk, if `conf` wants that. Other stores than the local one make a
/// file durable when it is closed.
pub fn sync_output(conf: &Configuration, root: &Path) -> Result {
    if root.is_local() && wants_sync(conf)? {
        os::sync_tree(root.as_std())?;
    }
    Ok(())
}

/// As [`sync_output`], for an `output` that Hadoop has published, so that its own name is new too.
pub fn sync_published(conf: &Configuration, output: &Path) -> Result {
    if output.is_local() && wants_sync(conf)? {
        os::sync_tree_and_parents(output.as_std())?;
    }
    Ok(())
}

/// Fails, in Hadoop's words, if anything is at `output` but the remains of a dead job, which [`begin`] removes.
pub fn check_absent(files: &Files, output: &Path) -> Result {
    if files.of(output)?.status(output)?.is_none() {
        return Ok(());
    }
    let is_abandoned = protocol_of(files, output).ok().and_then(|protocol| protocol.is_abandoned);
    match is_abandoned {
        Some(is_abandoned) if is_abandoned(files, output)? => Ok(()),
        _ => Err(already_exists(output)),
    }
}

/// The hidden path `.NAME.howdah-PURPOSE`, at which any job that writes `output` finds what others have left for it.
pub fn beside(output: &Path, purpose: &str) -> Path {
    let mut name = OsString::from(".");
    name.push(output.name());
    name.push(format!(".howdah-{purpose}"));
    output.join("..").join(name)
}

/// Hadoop's error for an output that is taken.
pub fn already_exists(output: &Path) -> Error {
    Error::new(ErrorKind::AlreadyExists, format!("Output directory {output} already exists"))
}
