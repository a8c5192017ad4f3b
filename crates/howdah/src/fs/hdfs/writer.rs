//! Writing a file, and closing it as soon as the NameNode allows.

use std::io::{self, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hdfs_native::file::FileWriter;

use super::connection::{Connection, explain};
use super::messages::Blocks;
use crate::fs::{Path, WriteFile};
use crate::{Error, Result, rpc};

/// The most that one call copies, which keeps the copy in the cache.
const MAX_WRITE: usize = 256 << 10;
const FIRST_LOOK: Duration = Duration::from_millis(3);
const LONGEST_LOOK: Duration = Duration::from_millis(200);

/// A file that is open for writing.
pub(super) struct NewFile {
    connection: Arc<Connection>,
    path: Path,
    writer: FileWriter,
    /// The length that the file has once it is closed.
    length: u64,
    /// After a failed write the file has a gap, so it must not be closed as if it were whole.
    failure: Option<Error>,
}

impl NewFile {
    pub(super) fn new(connection: &Arc<Connection>, path: &Path, writer: FileWriter, length: u64) -> Self {
        Self { connection: Arc::clone(connection), path: path.clone(), writer, length, failure: None }
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            let piece = Bytes::copy_from_slice(&bytes[..bytes.len().min(MAX_WRITE)]);
            match rpc::block_on(self.connection.runtime, self.writer.write_bytes(piece)) {
                Ok(count) => {
                    self.length += count as u64;
                    return Ok(count);
                }
                Err(error) => self.failure = Some(explain(&self.path, error)),
            }
        }
        self.flush().map(|()| 0)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.failure.clone().map_or(Ok(()), |error| Err(error.into_io()))
    }
}

impl WriteFile for NewFile {
    /// The NameNode refuses to close a file until a DataNode has reported its last block. That report trails our
    /// request by a millisecond or so, and `hdfs-native` then sleeps for 500. So this watches the block, and once it
    /// is complete abandons the sleeping close for a new one, which has nothing left to send but the request.
    fn close(self: Box<Self>) -> Result {
        let Self { connection, path, mut writer, length, failure } = *self;
        failure.map_or(Ok(()), Err)?;
        let whole = || {
            let is_whole = |blocks: &Blocks| blocks.length == length && blocks.is_last_block_complete;
            connection.blocks(&path, length.saturating_sub(1)).ok().filter(is_whole)
        };
        {
            let mut closing = pin!(writer.close());
            let mut patience = FIRST_LOOK;
            loop {
                let timed = async { tokio::time::timeout(patience, closing.as_mut()).await };
                if let Ok(closed) = rpc::block_on(connection.runtime, timed) {
                    return closed.map_err(|error| explain(&path, error));
                }
                // An empty file is whole from the start, and its close never sleeps.
                if length > 0 && whole().is_some_and(|blocks| blocks.is_open) {
                    break;
                }
                patience = (patience * 3 / 2).min(LONGEST_LOOK);
            }
        }
        match rpc::block_on(connection.runtime, writer.close()) {
            // The abandoned request was on its way, and closed the file first.
            Err(_) if whole().is_some_and(|blocks| !blocks.is_open) => Ok(()),
            closed => closed.map_err(|error| explain(&path, error)),
        }
    }
}
