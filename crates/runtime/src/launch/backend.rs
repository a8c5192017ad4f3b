//! Back ends: the places where a step can run.
//!
//! The one for this machine is always there. A crate that brings another calls [`register`] before a job is submitted.

use std::path::Path;
use std::process::ExitCode;

use howdah_core::{Error, Result};
use parking_lot::Mutex;

use crate::local::LocalBackend;
use crate::spec::{Framework, Rebuild};
use crate::task::{RunningJob, Submission};

/// A place where steps run.
pub trait Backend: Sync {
    /// The value of `mapreduce.framework.name` that chooses it.
    fn framework(&self) -> Framework;

    /// Starts a step that has been checked and planned, and returns at once.
    fn submit(&self, submission: Submission) -> Result<Box<dyn RunningJob>>;

    /// Writes into the local directory `dir` the files that [`submit`](Self::submit) would send, and starts nothing.
    fn write_staging_files(&self, _submission: &Submission, _dir: &Path) -> Result {
        Err(Error::usage(format!("a job that runs on {} has no staging files", self.framework())))
    }

    /// If the back end runs several splits in one map task: the indices of the splits of each task, in task order.
    fn map_groups(&self, _submission: &Submission) -> Result<Option<Vec<Vec<u32>>>> {
        Ok(None)
    }

    /// As [`map_groups`](Self::map_groups), for a step that is about to be submitted. It asks the cluster where that
    /// has a say, and is `None` only if all tasks will run in one process.
    fn choose_map_groups(&self, _submission: &Submission) -> Result<Option<Vec<Vec<u32>>>> {
        Ok(None)
    }

    /// If the back end has started this process to run a part of a job, runs that part. Otherwise returns `None`.
    fn serve(&self, _first_argument: &str, _rebuild: Rebuild) -> Option<Result<ExitCode>> {
        None
    }
}

static REGISTERED: Mutex<Vec<&'static dyn Backend>> = Mutex::new(Vec::new());

/// Makes `backend` available to every job of this process. It replaces an earlier one for the same framework.
pub fn register(backend: &'static dyn Backend) {
    let mut registered = REGISTERED.lock();
    registered.retain(|other| other.framework() != backend.framework());
    registered.push(backend);
}

pub(super) fn all() -> Vec<&'static dyn Backend> {
    let mut all = REGISTERED.lock().clone();
    all.push(&LocalBackend);
    all
}

pub(super) fn of(framework: Framework) -> Result<&'static dyn Backend> {
    all().into_iter().find(|backend| backend.framework() == framework).ok_or_else(|| {
        Error::usage(format!("this program was built without support for {framework}"))
            .with_hint("turn on the `cluster` feature of the howdah crate, or give -jt local")
    })
}
