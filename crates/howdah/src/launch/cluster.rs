//! Submitting to a cluster, and keeping a record of what is seen of the job.

use crate::task::{RunningJob, Submission};
use crate::{Error, Result};

pub(super) fn submit(_: Submission) -> Result<Box<dyn RunningJob>> {
    Err(Error::usage("mapreduce.framework.name is yarn, and this build cannot submit to a cluster"))
}
