//! Reading a file, from whichever DataNodes can serve its blocks.

mod block;
mod group;
mod replica;
mod search;

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::{Path, ReadFile};

use crate::connection::Connection;
use crate::erasure::Policy;
use crate::kms::Cipher;
use crate::messages::Block;
use block::BlockReader;
use group::GroupReader;
pub(crate) use search::Search;

/// Opens a file, with one call to the NameNode.
pub(crate) fn open(connection: &Arc<Connection>, path: &Path) -> Result<Arc<dyn ReadFile>> {
    let located = connection.finished_blocks(path)?;
    Ok(Arc::new(OpenFile {
        connection: Arc::clone(connection),
        path: path.clone(),
        length: located.length,
        policy: located.erasure_coding.map(|policy| Policy::new(path, &policy)).transpose()?,
        cipher: connection.cipher(path, located.encryption.as_ref())?,
        blocks: located.blocks,
    }))
}

/// An open file, with the block locations of the moment it was opened.
struct OpenFile {
    connection: Arc<Connection>,
    path: Path,
    length: u64,
    /// In an erasure-coded file, these are groups.
    blocks: Vec<Block>,
    policy: Option<Policy>,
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
        Box::new(Stream { file: self, wanted: range.start.min(end)..end, block: None, group: None })
    }
}

struct Stream {
    file: Arc<OpenFile>,
    /// The part of the file that is still to be read.
    wanted: Range<u64>,
    /// For the block, or else the group, in which `wanted` starts.
    block: Option<BlockReader>,
    group: Option<GroupReader>,
}

impl Stream {
    /// Reads at least one byte, as it is stored.
    fn read_stored(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let OpenFile { connection, path, policy, .. } = &*self.file;
        let block = self.file.block_at(self.wanted.start)?;
        let part = self.wanted.start - block.offset..self.wanted.end.min(block.end()) - block.offset;
        let count = if let Some(policy) = policy {
            let reader = self.group.get_or_insert_with(|| GroupReader::new(connection, path, *policy, block));
            reader.read(part.clone(), buffer)?
        } else {
            let reader = self.block.get_or_insert_with(|| BlockReader::new(connection, path, block));
            loop {
                match reader.read(connection, part.clone(), buffer) {
                    Some(count) => break count,
                    None => reader.search.ask_again()?,
                }
            }
        };
        if part.start + count as u64 == part.end {
            (self.block, self.group) = (None, None);
        }
        Ok(count)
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
