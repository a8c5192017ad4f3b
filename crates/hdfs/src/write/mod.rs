//! Writing a replicated file.
//!
//! [`Writer`] cuts the bytes into packets and blocks. A [`BlockWriter`] gets one block onto its nodes, and mends its
//! pipeline when one fails. All of that runs on the caller's thread. Two threads, which all files share, keep the
//! leases and the idle pipelines alive.

mod block;
mod file;
mod keeper;
mod messages;
mod open;
mod pipeline;
mod replacement;

use std::io::{self, Write};
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::WriteFile;

use crate::datanode::PacketBuffer;
use crate::kms::Cipher;
use crate::messages::{Block, BlockId};
use block::BlockWriter;
use file::LeasedFile;
pub(crate) use keeper::Keeper;
pub(crate) use open::{append, create};

/// How many packets' worth of one large write go out as one packet, which costs the DataNodes less.
const PACKETS_JOINED: usize = 4;

/// A file that is open for writing.
struct Writer {
    file: Arc<LeasedFile>,
    cipher: Option<Cipher>,
    /// The length that the file has once it is closed.
    length: u64,
    /// How much of the current block has been made into packets.
    sealed: u64,
    buffer: PacketBuffer,
    /// A packet is sent once it has this many bytes, which is a whole number of chunks.
    packet_size: usize,
    /// `None` until the block's first packet is ready.
    block: Option<BlockWriter>,
    previous: Option<BlockId>,
    /// After a failed write the file has a gap, so it must not be closed as if it were whole.
    failure: Option<Error>,
}

impl Writer {
    /// Writes after the `length` bytes that the file has, of which the last are in `last_block` if that has room.
    fn new(file: LeasedFile, cipher: Option<Cipher>, length: u64, last_block: Option<Block>) -> Result<Self> {
        let file = Arc::new(file);
        let packet_size = file.connection.settings.packet_size.next_multiple_of(file.checksum.chunk);
        Ok(Self {
            cipher,
            length,
            sealed: last_block.as_ref().map_or(0, |block| block.id.length),
            buffer: PacketBuffer::new(file.checksum, packet_size * PACKETS_JOINED),
            packet_size,
            block: last_block.map(|block| BlockWriter::reopen(&file, block)).transpose()?,
            previous: None,
            failure: None,
            file,
        })
    }

    /// Takes the start of `bytes`, and returns how many that was.
    fn take(&mut self, bytes: &[u8]) -> Result<usize> {
        let chunk = self.file.checksum.chunk;
        let left_in_block = usize::try_from(self.file.block_size - self.sealed).unwrap_or(usize::MAX);
        let most = match (self.sealed % chunk as u64) as usize {
            0 => self.packet_size * PACKETS_JOINED,
            // An append that starts within a chunk must fill that chunk with a packet of its own.
            used => chunk - used,
        };
        let most = most.min(left_in_block);
        let mut size = most.min(self.buffer.len() + bytes.len());
        let is_full = size >= most.min(self.packet_size);
        if is_full && size < most {
            size -= size % chunk;
        }
        let count = size - self.buffer.len();
        let copy = self.buffer.push(&bytes[..count]);
        if let Some(cipher) = &self.cipher {
            cipher.apply(self.length, copy);
        }
        self.length += count as u64;
        if is_full {
            self.send_packet()?;
        }
        if self.sealed == self.file.block_size {
            self.end_block()?;
        }
        Ok(count)
    }

    fn send_packet(&mut self) -> Result {
        let block = match &mut self.block {
            Some(block) => block,
            None => self.block.insert(BlockWriter::allocate(&self.file, self.previous.as_ref())?),
        };
        self.sealed += self.buffer.len() as u64;
        block.send(&mut self.buffer)
    }

    fn end_block(&mut self) -> Result {
        if let Some(block) = self.block.take() {
            self.previous = Some(block.finish()?);
            self.sealed = 0;
        }
        Ok(())
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.flush()?;
        self.take(bytes).map_err(|error| {
            self.block = None;
            self.failure = Some(error.clone());
            error.into_io()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        match &self.failure {
            Some(error) => Err(error.clone().into_io()),
            None => Ok(()),
        }
    }
}

impl WriteFile for Writer {
    fn close(mut self: Box<Self>) -> Result {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        if self.buffer.len() > 0 {
            self.send_packet()?;
        }
        self.end_block()?;
        self.file.complete(self.previous.take())
    }
}
