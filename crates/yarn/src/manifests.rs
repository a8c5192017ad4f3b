//! The output of a many-container job on a store that cannot rename, such as a bucket.
//!
//! Tasks hold their files back as unfinished uploads, and list those in manifests. Hadoop's committer is given a
//! directory beside the staging directory in place of the output, and so gathers the manifests of exactly those attempts
//! that count. Once it has committed that directory, the master publishes the files. The client does, if the master
//! has not, and reports success only then.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use howdah_core::{Context, Error, Result};
use howdah_runtime::task::AttemptId;
use howdah_store::commit::{self, Committer, SharedOutput};
use howdah_store::{FileStatus, Files, Path};

use crate::marks;
use crate::staging::ContainerPlan;

/// How often the master looks whether Hadoop has committed. The cluster calls the job finished just after that.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// How many manifests are read at once.
const READERS: usize = 16;

/// The output and the directory of its manifests, if the job has such a directory.
fn open(files: &Files, plan: &ContainerPlan) -> Result<Option<(Box<dyn SharedOutput>, Path)>> {
    let Some(dir) = &plan.manifests else { return Ok(None) };
    let output = commit::share(files, plan.conf(), &plan.output, &plan.id.to_string())?;
    Ok(output.map(|output| (output, dir.clone())))
}

/// The committer of an attempt whose directory is `attempt_dir`, if the job has manifests.
pub(super) fn task_committer(
    files: &Files,
    plan: &ContainerPlan,
    attempt: AttemptId,
    attempt_dir: &Path,
) -> Result<Option<Arc<dyn Committer>>> {
    Ok(open(files, plan)?.map(|(output, _)| output.task_committer(&attempt_dir.join(attempt.task()))))
}

/// Returns once the output of a job that Hadoop has committed is whole, whichever process has made it so.
pub(super) fn publish(files: &Files, plan: &ContainerPlan) -> Result {
    match open(files, plan)? {
        Some((output, dir)) => output.publish(&|| read_all(files, &dir)),
        None => Ok(()),
    }
}

/// Removes the uploads of a job that has failed.
pub(super) fn abort(files: &Files, plan: &ContainerPlan) -> Result {
    if plan.manifests.is_none() {
        return Ok(());
    }
    commit::abort_abandoned(files, &plan.output, &plan.id.to_string())
}

/// Removes the manifests of a job that has ended.
pub(super) fn remove(files: &Files, plan: &ContainerPlan) -> Result {
    let Some(dir) = &plan.manifests else { return Ok(()) };
    files.of(dir)?.delete(dir, true).map(drop)
}

fn read_all(files: &Files, dir: &Path) -> Result<Vec<Vec<u8>>> {
    let fs = files.of(dir)?;
    let (hidden, manifests): (Vec<_>, Vec<_>) = fs.list(dir)?.into_iter().partition(|entry| entry.path.is_hidden());
    if !hidden.iter().any(|entry| entry.path.name() == commit::SUCCESS) {
        return Err(Error::msg(format!("Hadoop has not committed the tasks' manifests in {dir}")));
    }
    let read = |some: &&[FileStatus]| some.iter().map(|file| fs.read(&file.path)).collect::<Result<Vec<_>>>();
    let shares: Vec<_> = manifests.chunks(manifests.len().div_ceil(READERS).max(1)).collect();
    Ok(crate::concurrently(&shares, read)?.concat())
}

/// A master's hold on the output. A thread publishes that as soon as Hadoop has committed the manifests.
pub(super) struct Publisher {
    /// Dropping it tells the thread that Hadoop's master has ended.
    running: Sender<()>,
    thread: JoinHandle<Result<bool>>,
}

impl Publisher {
    /// Claims the output, if the job has manifests.
    pub fn start(files: &Files, plan: &ContainerPlan) -> Result<Option<Self>> {
        let Some((output, dir)) = open(files, plan)? else { return Ok(None) };
        // An earlier master may have published the output, or a part of it.
        if !marks::is_committed(files, plan)? {
            output.claim()?;
        }
        let (running, ended) = mpsc::channel();
        let files = files.clone();
        let publish_when_committed = move || {
            loop {
                let is_last_look = ended.recv_timeout(WATCH_INTERVAL) != Err(RecvTimeoutError::Timeout);
                match marks::exists(&files, &dir.join(commit::SUCCESS)) {
                    Ok(true) => return output.publish(&|| read_all(&files, &dir)).map(|()| true),
                    last if is_last_look => return last,
                    _ => {}
                }
            }
        };
        let thread = thread::Builder::new().spawn(publish_when_committed).context(|| "cannot start a thread")?;
        Ok(Some(Self { running, thread }))
    }

    /// After Hadoop's master has ended: whether the output is whole.
    pub fn finish(self) -> bool {
        drop(self.running);
        let published = self.thread.join().unwrap_or_else(|_| Err(Error::msg("the thread has panicked")));
        published.unwrap_or_else(|error| {
            log::error!(target: "howdah.Master", "cannot publish the output: {error}");
            false
        })
    }
}
