//! Proves that a `file:` output is the same directory on the client and in every container.
//!
//! The client leaves an empty file, the *marker*, beside the output for as long as the job runs. A container that
//! cannot see it would write to a disk of its own node, where nobody looks. Other file systems need no such proof.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use howdah_core::{Context, Error, ErrorKind, Result, os};
use howdah_runtime::task::JobId;
use howdah_store::Path;

/// Makes the marker, and then calls `submit`. If that fails, the marker is removed.
pub(crate) fn mark_unless_failing<T>(output: &Path, job: JobId, submit: impl FnOnce() -> Result<T>) -> Result<T> {
    mark(output, job)?;
    let submitted = submit();
    if submitted.is_err() {
        // The failure to submit is the one to report.
        unmark(output, job).ok();
    }
    submitted
}

/// Makes the marker, in the nearest parent of `output` that exists.
fn mark(output: &Path, job: JobId) -> Result {
    if !output.is_local() {
        return Ok(());
    }
    let Some(parent) = output.as_std().ancestors().skip(1).find(|dir| dir.is_dir()) else {
        return Err(Error::msg(format!("{output} has no parent directory")));
    };
    File::create_new(parent.join(marker_name(job))).context(|| format!("cannot write {output}"))?;
    Ok(())
}

/// Fails unless this machine sees the client's marker.
pub(crate) fn check(output: &Path, job: JobId) -> Result {
    if !output.is_local() || find_marker(output, job).is_some() {
        return Ok(());
    }
    let message =
        format!("the node {} does not share {output} with the machine that submitted the job", os::host_name());
    Err(Error::new(ErrorKind::Misconfigured, message)
        .with_hint("write to HDFS, or to a directory that the client and all nodes mount"))
}

/// Removes the marker, if there is one.
pub(crate) fn unmark(output: &Path, job: JobId) -> Result {
    let Some(marker) = find_marker(output, job) else { return Ok(()) };
    match fs::remove_file(&marker) {
        // The master and the client may both be tidying up.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.context(|| marker.display()),
    }
}

/// Looks in every parent, since nearer ones may have been made after the marker.
fn find_marker(output: &Path, job: JobId) -> Option<PathBuf> {
    if !output.is_local() {
        return None;
    }
    let name = marker_name(job);
    output.as_std().ancestors().skip(1).map(|dir| dir.join(&name)).find(|marker| marker.exists())
}

fn marker_name(job: JobId) -> String {
    format!(".howdah-{job}.shared")
}
