//! YARN as a back end: submitting to a cluster, and keeping a record of what is seen of the job.

use std::path::Path;
use std::process::ExitCode;

use howdah_core::{Error, Result};
use howdah_runtime::history;
use howdah_runtime::launch::Backend;
use howdah_runtime::spec::{Framework, Rebuild};
use howdah_runtime::task::{RunningJob, Submission};

use crate::{MASTER_FLAG, pipes, staging};

pub(crate) struct YarnBackend;

impl Backend for YarnBackend {
    fn framework(&self) -> Framework {
        Framework::Yarn
    }

    fn submit(&self, submission: Submission) -> Result<Box<dyn RunningJob>> {
        // In a container, such a program would run its own `main` and submit the job again.
        if !history::is_replayable() && submission.step.spec.conf.raw("howdah.executable").is_none() {
            return Err(Error::usage("this program cannot be its own tasks on a cluster").with_hint(
                "call howdah::serve_tasks first in main, or name a program that does in howdah.executable",
            ));
        }
        Ok(Box::new(crate::submit::submit(&submission)?))
    }

    fn write_staging_files(&self, submission: &Submission, dir: &Path) -> Result {
        staging::write_dry_run(submission, dir)
    }

    fn map_groups(&self, submission: &Submission) -> Result<Option<Vec<Vec<u32>>>> {
        staging::map_groups(submission)
    }

    fn choose_map_groups(&self, submission: &Submission) -> Result<Option<Vec<Vec<u32>>>> {
        crate::submit::choose_map_groups(submission)
    }

    fn serve(&self, first_argument: &str, rebuild: Rebuild) -> Option<Result<ExitCode>> {
        match first_argument {
            "" if pipes::is_task() => Some(pipes::serve(rebuild)),
            MASTER_FLAG => Some(crate::master(rebuild)),
            _ => None,
        }
    }
}
