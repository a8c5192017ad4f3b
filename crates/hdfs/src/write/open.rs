//! Opening a file for writing.

use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::{CreateOptions, Path, WriteFile};

use super::messages::{AppendAnswer, AppendRequest, CreateRequest, SyncRequest};
use super::replicated::Replicated;
use super::striped::Striped;
use super::{LeasedFile, Writer};
use crate::connection::{Connection, name};
use crate::datanode::{Checksum, Crc};
use crate::erasure::Policy;
use crate::kms::Cipher;
use crate::messages::{Block, Permission, Status, StatusAnswer};
use crate::{missing, namespace};

const CREATE: u32 = 1;
const OVERWRITE: u32 = 2;
const APPEND: u32 = 4;
const NEW_BLOCK: u32 = 32;
/// The version of the protocol by which a client says that it can encrypt.
const ENCRYPTION_ZONES: i32 = 2;

pub(crate) fn create(connection: &Arc<Connection>, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
    let (settings, defaults) = (&connection.settings, connection.defaults()?);
    let checksum = checksum(connection)?;
    let block_size = options.block_size.or(settings.block_size).unwrap_or(defaults.block_size);
    if block_size == 0 || !block_size.is_multiple_of(checksum.chunk as u64) {
        let chunk = checksum.chunk;
        return Err(Error::usage(format!(
            "{path}: the block size, {block_size}, must be a multiple of dfs.bytes-per-checksum, {chunk}"
        )));
    }
    let mode = options.mode.unwrap_or(0o666);
    let request = CreateRequest {
        path: name(path)?.to_owned(),
        masked: connection.masked(mode),
        client: connection.client.clone(),
        flags: if options.overwrite { CREATE | OVERWRITE } else { CREATE },
        creates_parents: true,
        replication: options.replication.or(settings.replication).unwrap_or(defaults.replication),
        block_size,
        crypto_version: ENCRYPTION_ZONES,
        unmasked: Permission { bits: mode },
    };
    let look = || {
        let created = just_opened(connection, path)?.filter(|status| status.length == 0);
        Ok(created.map(|status| StatusAnswer { status: Some(status) }))
    };
    let answer = connection.name_node.change("create", &request, look)?.map_err(|thrown| thrown.into_error())?;
    let status = answer.status.ok_or_else(|| missing(path))?;
    let file = LeasedFile::new(connection, path, &status, checksum, false)?;
    let opened =
        connection.cipher(path, status.encryption.as_ref()).and_then(|cipher| writer(file, &status, cipher, None));
    if opened.is_err() {
        // The cause matters more than a failure to tidy up.
        let _ = namespace::delete(connection, path, false);
    }
    opened
}

pub(crate) fn append(connection: &Arc<Connection>, path: &Path) -> Result<Box<dyn WriteFile>> {
    let checksum = checksum(connection)?;
    let mut request = AppendRequest { path: name(path)?.to_owned(), client: connection.client.clone(), flags: None };
    let look = || {
        let Some(status) = just_opened(connection, path)? else { return Ok(None) };
        let blocks = connection.blocks(path, status.length.saturating_sub(1))?;
        let block = blocks.last.filter(|_| !blocks.is_last_block_complete || status.erasure_coding.is_some());
        Ok(Some(AppendAnswer { block, status: Some(status) }))
    };
    let mut answer = connection.name_node.change("append", &request, look)?;
    // The NameNode refuses to reopen the last group of an erasure-coded file.
    if answer.as_ref().is_err_and(|thrown| thrown.class == "UnsupportedOperationException")
        && let Some(Status { erasure_coding: Some(policy), .. }) = connection.status(path)?
    {
        // A policy that is refused must not leave the file open.
        Policy::new(path, &policy)?;
        request.flags = Some(APPEND | NEW_BLOCK);
        answer = connection.name_node.change("append", &request, look)?;
    }
    let AppendAnswer { block, status } = answer.map_err(|thrown| thrown.into_error())?;
    let status = status.ok_or_else(|| missing(path))?;
    let file = LeasedFile::new(connection, path, &status, checksum, true)?;
    match connection.cipher(path, status.encryption.as_ref()) {
        Ok(cipher) => writer(file, &status, cipher, block),
        Err(error) => {
            // An open file would keep its readers and the next writer out.
            let _ = writer(file, &status, None, block).and_then(|writer| writer.close());
            Err(error)
        }
    }
}

/// Writes after the bytes that the file has, which end in the block `last`.
fn writer(
    file: LeasedFile,
    status: &Status,
    cipher: Option<Cipher>,
    last: Option<Block>,
) -> Result<Box<dyn WriteFile>> {
    if let Some(policy) = &status.erasure_coding {
        let policy = Policy::new(&file.path, policy)?;
        let layout = Striped::new(file, cipher, policy, status.length, last.map(|group| group.id));
        return Ok(Box::new(Writer(Ok(layout))));
    }
    let layout = Replicated::new(file, cipher, status.length, last)?;
    Ok(Box::new(Writer(Ok(layout))))
}

fn checksum(connection: &Connection) -> Result<Checksum> {
    let (settings, defaults) = (&connection.settings, connection.defaults()?);
    let crc = match settings.crc {
        Some(crc) => crc,
        None => Crc::from_number(defaults.crc)?,
    };
    Ok(Checksum::new(crc, settings.bytes_per_checksum.unwrap_or(defaults.bytes_per_checksum.into()))?)
}

/// The file at `path`, if a call whose answer was lost has opened it: we hold its lease, and have no writer for it.
fn just_opened(connection: &Connection, path: &Path) -> Result<Option<Status>> {
    let Some(status) = connection.status(path)? else { return Ok(None) };
    if connection.keeper.has_file(status.file_id) {
        return Ok(None);
    }
    // This call changes nothing, and only the holder of the lease may make it.
    let request =
        SyncRequest { path: name(path)?.to_owned(), client: connection.client.clone(), file_id: status.file_id };
    Ok(connection.name_node.call_or_exception::<()>("fsync", &request)?.is_ok().then_some(status))
}
