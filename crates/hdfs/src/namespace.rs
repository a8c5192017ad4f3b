//! The changes to the namespace that must not be made twice.
//!
//! Hadoop's client resends such a call under the same id, and the NameNode answers from its retry cache. Our transport
//! gives each connection a new id. So when an answer is lost, each of these looks whether the change was made.

use howdah_core::{Error, Result};
use howdah_store::Path;
use prost::Message;

use crate::connection::{Connection, name};
use crate::messages::{ConcatRequest, DeleteRequest, RenameRequest, TruncateRequest};
use crate::missing;
use crate::rpc::Exception;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rename {
    Plain,
    Overwrite,
    /// The NameNode checks the permissions of a delete, on every directory under the source.
    ToTrash,
}

pub(crate) fn rename(connection: &Connection, from: &Path, to: &Path, kind: Rename) -> Result {
    let request = RenameRequest {
        from: name(from)?.to_owned(),
        to: name(to)?.to_owned(),
        overwrite: kind == Rename::Overwrite,
        to_trash: kind == Rename::ToTrash,
    };
    change(connection, "rename2", &request, || {
        let has_moved = connection.status(from)?.is_none() && connection.status(to)?.is_some();
        Ok(has_moved.then_some(()))
    })
}

/// Returns whether `path` existed.
pub(crate) fn delete(connection: &Connection, path: &Path, recursive: bool) -> Result<bool> {
    // By its id, the file is told from one that somebody makes in its place while the NameNode's answer is missing.
    let Some(before) = connection.status(path)? else { return Ok(false) };
    change(connection, "delete", &DeleteRequest { path: name(path)?.to_owned(), recursive }, || {
        let has_gone = connection.status(path)?.is_none_or(|now| now.file_id != before.file_id);
        Ok(has_gone.then_some(true))
    })
}

/// Returns false if the DataNodes are still cutting the last block.
pub(crate) fn truncate(connection: &Connection, path: &Path, length: u64) -> Result<bool> {
    // Under the writers' name, the lease would be renewed with theirs, and a failed cut would never be taken up again.
    let client = format!("{}_truncate", connection.client);
    change(connection, "truncate", &TruncateRequest { path: name(path)?.to_owned(), length, client }, || {
        if connection.status(path)?.is_none_or(|now| now.length != length) {
            return Ok(None);
        }
        Ok(Some(!connection.blocks(path, length.saturating_sub(1))?.is_open))
    })
}

pub(crate) fn concat(connection: &Connection, target: &Path, sources: &[Path]) -> Result {
    let Some(first) = sources.first() else { return Err(Error::usage(format!("{target}: nothing to concatenate"))) };
    connection.status(first)?.ok_or_else(|| missing(first))?;
    let sources = sources.iter().map(|source| name(source).map(str::to_owned)).collect::<Result<_>>()?;
    // The sources vanish in the same step as the target grows.
    change(connection, "concat", &ConcatRequest { target: name(target)?.to_owned(), sources }, || {
        Ok(connection.status(first)?.is_none().then_some(()))
    })
}

fn change<R: Message + Default>(
    connection: &Connection,
    method: &str,
    request: &impl Message,
    look: impl Fn() -> Result<Option<R>>,
) -> Result<R> {
    connection.name_node.change(method, request, look)?.map_err(Exception::into_error)
}
