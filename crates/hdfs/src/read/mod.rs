//! Reading a replicated file, from whichever DataNodes can serve its blocks.

mod replica;
mod search;

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::{Path, ReadFile};

use crate::connection::Connection;
use crate::kms::Cipher;
use crate::messages::Block;
use crate::striped;
use replica::Replica;
pub(crate) use search::Search;

/// Opens a file, with one call to the NameNode.
pub(crate) fn open(connection: &Arc<Connection>, path: &Path) -> Result<Arc<dyn ReadFile>> {
    let located = connection.finished_blocks(path)?;
    if located.erasure_coding.is_some() {
        striped::refuse_encrypted(path, located.encryption.is_some())?;
        return striped::open(connection, path);
    }
    Ok(Arc::new(OpenFile {
        connection: Arc::clone(connection),
        path: path.clone(),
        length: located.length,
        cipher: connection.cipher(path, located.encryption.as_ref())?,
        blocks: located.blocks,
    }))
}

/// An open file, with the block locations of the moment it was opened.
struct OpenFile {
    connection: Arc<Connection>,
    path: Path,
    length: u64,
    blocks: Vec<Block>,
    cipher: Option<Cipher>,
}

impl OpenFile {
    fn block_at(&self, offset: u64) -> Result<&Block> {
        let index = self.blocks.partition_point(|block| block.end() <= offset);
        self.blocks.get(index).ok_or_else(|| Error::msg(format!("{}: its blocks end before its length", self.path)))
    }
}

impl ReadFile for OpenFile {
    fn len(&self) -> u64 {
        self.length
    }

    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send> {
        let end = range.end.min(self.length);
        Box::new(Stream { file: self, wanted: range.start.min(end)..end, search: None, replica: None })
    }
}

struct Stream {
    file: Arc<OpenFile>,
    /// The part of the file that is still to be read.
    wanted: Range<u64>,
    /// For the block in which `wanted` starts.
    search: Option<Search>,
    replica: Option<Replica>,
}

impl Stream {
    /// Reads at least one byte, as it is stored.
    fn read_stored(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let OpenFile { connection, path, .. } = &*self.file;
        let block = self.file.block_at(self.wanted.start)?;
        let search = self.search.get_or_insert_with(|| Search::new(connection, path, block));
        let part = self.wanted.start - block.offset..self.wanted.end.min(block.end()) - block.offset;
        loop {
            let mut replica = match self.replica.take() {
                Some(replica) => replica,
                None => search.find(|block, node| Replica::open(connection, block, node, part.clone()))?,
            };
            match replica.read(buffer) {
                Ok(count) => {
                    search.has_served(&replica.node);
                    if replica.is_done() {
                        replica.release(connection);
                        self.search = None;
                    } else {
                        self.replica = Some(replica);
                    }
                    return Ok(count);
                }
                // A DataNode hangs up on a reader that pauses for minutes, and that is no fault of the node's.
                Err(error) if replica.has_delivered() && replica::is_hang_up(&error) => {}
                Err(error) => search.has_failed(&replica.node, &error, std::time::Duration::ZERO),
            }
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.wanted.is_empty() || buffer.is_empty() {
            return Ok(0);
        }
        let count = self.read_stored(buffer).map_err(Error::into_io)?;
        if let Some(cipher) = &self.file.cipher {
            cipher.apply(self.wanted.start, &mut buffer[..count]);
        }
        self.wanted.start += count as u64;
        Ok(count)
    }
}
