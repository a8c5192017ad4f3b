//! Cutting a replicated file into packets and blocks.

use std::sync::Arc;

use howdah_core::Result;

use super::block::BlockWriter;
use super::{Layout, LeasedFile, PACKETS_JOINED};
use crate::datanode::PacketBuffer;
use crate::kms::Cipher;
use crate::messages::{Block, BlockId};

pub(super) struct Replicated {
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
}

impl Replicated {
    /// Writes after the `length` bytes that the file has, of which the last are in `last_block` if that has room.
    pub fn new(file: LeasedFile, cipher: Option<Cipher>, length: u64, last_block: Option<Block>) -> Result<Self> {
        let file = Arc::new(file);
        let packet_size = file.packet_size();
        Ok(Self {
            cipher,
            length,
            sealed: last_block.as_ref().map_or(0, |block| block.id.length),
            buffer: PacketBuffer::new(file.checksum, packet_size * PACKETS_JOINED),
            packet_size,
            block: last_block.map(|block| BlockWriter::reopen(&file, block)).transpose()?,
            previous: None,
            file,
        })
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

impl Layout for Replicated {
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

    fn close(mut self) -> Result {
        if self.buffer.len() > 0 {
            self.send_packet()?;
        }
        self.end_block()?;
        self.file.complete(self.previous)
    }
}
