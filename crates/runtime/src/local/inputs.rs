//! Noticing that an input file has changed under a job.

use std::collections::BTreeMap;

use howdah_core::{Error, Result, os};
use howdah_store::{Files, Path};

use crate::task::MapTask;

/// A file's length and time of change; `None` if it does not exist, like the made-up path of a generated split.
type Stamp = Option<(u64, i64)>;

/// The input files as they were when the maps began.
pub(super) struct Inputs<'a> {
    files: &'a Files,
    stamps: Vec<(&'a Path, Stamp)>,
}

impl<'a> Inputs<'a> {
    /// Fails if a file is no longer as long as when it was planned.
    pub(super) fn stamp(files: &'a Files, tasks: &'a [MapTask]) -> Result<Self> {
        let ranges = tasks.iter().flat_map(|task| &task.split.ranges);
        // Every read of an object checks its version, which spares two requests for each.
        let ranges = ranges.filter(|range| range.version.is_none());
        let planned: BTreeMap<_, _> = ranges.map(|range| (&range.path, range.file_length)).collect();
        let one = |(path, planned)| match stamp(files, path)? {
            Some((length, _)) if length != planned => Err(changed(path)),
            found => Ok((path, found)),
        };
        Ok(Self { files, stamps: planned.into_iter().map(one).collect::<Result<_>>()? })
    }

    /// Fails if a file has changed: the job may have read some of the old content and some of the new.
    pub(super) fn check(&self) -> Result {
        for (path, before) in &self.stamps {
            if before.is_some() && stamp(self.files, path)? != *before {
                return Err(changed(path));
            }
        }
        Ok(())
    }
}

/// Fails if a file of `tasks` is not as their job found it when it `started`, in milliseconds since 1970.
pub(super) fn check_unchanged_since(files: &Files, tasks: &[MapTask], started: u64) -> Result {
    // A time in the future comes from another clock, and says nothing.
    let since = started as i64 + 1..=os::now_millis() as i64;
    for range in tasks.iter().flat_map(|task| &task.split.ranges) {
        if stamp(files, &range.path)?.is_some_and(|(length, time)| length != range.file_length || since.contains(&time))
        {
            return Err(Error::msg(format!("the input file {} has changed since the job ran", range.path))
                .with_hint("a replay would not see the same records; run the job again"));
        }
    }
    Ok(())
}

fn stamp(files: &Files, path: &Path) -> Result<Stamp> {
    Ok(files.of(path)?.status(path)?.map(|file| (file.len, file.modified)))
}

fn changed(path: &Path) -> Error {
    Error::msg(format!("the input file {path} changed while the job was reading it"))
        .with_hint("run the job again when the file is complete, or on a copy of it")
}
