//! Leaves a one-container job's history where the history server collects it.

use super::container::Container;
use super::jhist::History;
use super::{application, concurrently};
use crate::Result;
use crate::conf::Configuration;
use crate::fs::{CreateOptions, Files};
use crate::staging::places;
use crate::task::JobStatus;

/// The history server's group must be able to move the files.
const SHARED_WITH_SERVER: u32 = 0o770;

pub(super) fn history(
    conf: &Configuration,
    files: &Files,
    container: &Container,
    status: &JobStatus,
    launched: u64,
) -> Result {
    let root = places::history_inbox(conf, files)?;
    let (fs, dir) = (files.of(&root)?, root.join(&status.user));
    for (dir, mode) in [(&root, 0o1777), (&dir, SHARED_WITH_SERVER)] {
        if fs.status(dir)?.is_none() {
            fs.mkdirs(dir, None)?;
            fs.set_permission(dir, mode)?;
        }
    }

    let conf_path = dir.join(format!("{}_conf.xml", status.id));
    let history =
        History { status, container, launched, conf_path: conf_path.to_string(), acls: application::acls(conf)? };
    // The server takes all three files once it sees the one that ends in `.jhist`.
    let draft = dir.join(history.file_name() + "_tmp");
    let parts = [
        (draft.clone(), history.contents().into_bytes()),
        (conf_path, conf.redacted().to_xml().into_bytes()),
        (dir.join(format!("{}.summary", status.id)), history.summary()),
    ];
    concurrently(&parts, |(path, contents)| {
        fs.write(path, contents, CreateOptions { overwrite: true, mode: Some(0o600), ..CreateOptions::default() })?;
        fs.set_permission(path, SHARED_WITH_SERVER)
    })?;
    fs.replace(&draft, &dir.join(history.file_name()))
}
