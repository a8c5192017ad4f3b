//! Leaves a one-container job's history where the history server collects it.

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_runtime::task::{AttemptReport, JobStatus};
use howdah_store::{CreateOptions, FileSystem, Files, Path};

use super::container::Container;
use super::jhist::History;
use super::{application, concurrently};
use crate::staging::places;

/// The history server's group must be able to move the files.
const SHARED_WITH_SERVER: u32 = 0o770;

/// What is known of a job that has ended in this container.
pub(super) struct Ended<'a> {
    pub status: JobStatus,
    /// In order of id.
    pub attempts: Vec<AttemptReport>,
    pub container: &'a Container,
    pub launched: u64,
}

/// A job whose output is in place has succeeded even if its history cannot be written, so a failure is only logged.
pub(super) fn history(conf: &Configuration, files: &Files, job: &Ended) {
    if let Err(error) = write(conf, files, job) {
        eprintln!("cannot write the job's history: {error}");
    }
}

fn write(conf: &Configuration, files: &Files, Ended { status, attempts, container, launched }: &Ended) -> Result {
    let root = places::history_inbox(conf, files)?;
    let fs = files.of(&root)?;
    let dir = root.join(&status.user);

    let conf_path = dir.join(format!("{}_conf.xml", status.id));
    let history = History {
        status,
        attempts,
        container,
        launched: *launched,
        conf_path: conf_path.to_string(),
        acls: application::acls(conf)?,
    };
    // The server takes all three files once it sees the one that ends in `.jhist`, so that one appears last.
    let events_path = dir.join(history.file_name());
    let events = history.contents().into_bytes();
    let mut parts = vec![
        (conf_path, conf.redacted().to_xml().into_bytes()),
        (dir.join(format!("{}.summary", status.id)), history.summary()),
    ];
    let options = CreateOptions { overwrite: true, mode: Some(0o600), ..CreateOptions::default() };
    if fs.creates_atomically() {
        // An object store has no directories, permissions or renames, and needs none.
        concurrently(&parts, |(path, contents)| fs.write(path, contents, options))?;
        return fs.write(&events_path, &events, options);
    }
    make_directory(&*fs, &root, 0o1777)?;
    make_directory(&*fs, &dir, SHARED_WITH_SERVER)?;
    let draft = dir.join(history.file_name() + "_tmp");
    parts.push((draft.clone(), events));
    concurrently(&parts, |(path, contents)| {
        fs.write(path, contents, options)?;
        fs.set_permission(path, SHARED_WITH_SERVER)
    })?;
    fs.replace(&draft, &events_path)
}

/// Makes `dir` with `mode`, whatever the umask, unless it exists.
fn make_directory(fs: &dyn FileSystem, dir: &Path, mode: u32) -> Result {
    if fs.status(dir)?.is_none() {
        fs.mkdirs(dir, None)?;
        fs.set_permission(dir, mode)?;
    }
    Ok(())
}
