//! What a job does about an output that exists.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use super::{check_absent, overlap, replaceable};
use crate::{Files, Path};

/// The value of `howdah.output.mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The job is refused, as it is by Hadoop.
    Create,
    /// The new output takes the place of the old.
    Replace,
    /// Each directory that the job has written takes the place of the old one of that name, and the others stay.
    ReplacePartitions,
}

impl Mode {
    /// The key that chooses the mode.
    pub const KEY: &str = "howdah.output.mode";

    /// Reads the setting.
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        match conf.get_or(Self::KEY, "create")?.trim() {
            "create" => Ok(Self::Create),
            "replace" => Ok(Self::Replace),
            "replace-partitions" => Ok(Self::ReplacePartitions),
            other => Err(Error::usage(format!(
                "{} is {other:?}: it must be create, replace or replace-partitions",
                Self::KEY
            ))),
        }
    }
}

/// Fails unless a job with the settings `conf` may write `output`. It changes nothing.
///
/// `inputs` are the paths and patterns of all that the job reads, in any of its steps.
pub fn check_output(files: &Files, conf: &Configuration, output: &Path, inputs: &[Path]) -> Result {
    let mode = Mode::from_conf(conf)?;
    if mode == Mode::Create {
        return check_absent(files, output);
    }
    if mode == Mode::ReplacePartitions && !writes_directories(conf)? {
        let message = format!("{}=replace-partitions needs a job that writes its output in directories", Mode::KEY);
        return Err(Error::usage(message).with_hint(format!(
            "set howdah.output.partition-by or howdah.output.by-key, or replace the whole output with {}=replace",
            Mode::KEY
        )));
    }
    let real = overlap::real_path(files, output)?;
    if real.parent().is_none() {
        return Err(Error::usage(format!("cannot replace {output}: it is the root of its file system")));
    }
    overlap::check_apart(files, &real, inputs)?;
    replaceable::check_before_job(&*files.of(&real)?, &real, mode)
}

fn writes_directories(conf: &Configuration) -> Result<bool> {
    Ok(conf.get_bool("howdah.output.by-key", false)?
        || !conf.get_list("howdah.output.partition-by")?.is_empty()
        || !conf.get_list("howdah.outputs")?.is_empty())
}
