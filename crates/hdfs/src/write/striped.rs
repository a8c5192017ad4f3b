//! Cutting an erasure-coded file into cells and groups, and working out its parity.

use std::sync::Arc;

use howdah_core::Result;

use super::group::GroupWriter;
use super::{Layout, LeasedFile, PACKETS_JOINED};
use crate::datanode::PacketBuffer;
use crate::erasure::{Place, Policy, add_multiple};
use crate::kms::Cipher;
use crate::messages::BlockId;

pub(super) struct Striped {
    file: Arc<LeasedFile>,
    cipher: Option<Cipher>,
    policy: Policy,
    /// The length that the file has once it is closed.
    length: u64,
    /// How many of those bytes are in the current group.
    in_group: u64,
    /// The next packet of each block.
    buffers: Vec<PacketBuffer>,
    /// A packet is sent once it has this many bytes, which is a whole number of chunks.
    packet_size: usize,
    /// The parity cells of what the current stripe has so far. With these, its data need not be kept.
    parity: Vec<Vec<u8>>,
    /// For each data block, the multiple of it that goes into each parity block.
    factors: Vec<Vec<u8>>,
    /// `None` until the group's first packet is ready.
    group: Option<GroupWriter>,
    previous: Option<BlockId>,
}

impl Striped {
    /// Writes after the `length` bytes that the file has, in a new group after `previous`.
    pub fn new(
        file: LeasedFile,
        cipher: Option<Cipher>,
        policy: Policy,
        length: u64,
        previous: Option<BlockId>,
    ) -> Self {
        let packet_size = file.packet_size() * PACKETS_JOINED;
        let factors_of = |data| (policy.data..policy.width()).map(|index| policy.factor(index, data)).collect();
        Self {
            cipher,
            policy,
            length,
            in_group: 0,
            buffers: (0..policy.width()).map(|_| PacketBuffer::new(file.checksum, packet_size)).collect(),
            packet_size,
            parity: vec![Vec::new(); policy.parity],
            factors: (0..policy.data).map(factors_of).collect(),
            group: None,
            previous,
            file: Arc::new(file),
        }
    }

    fn send_packet(&mut self, index: usize) -> Result {
        let group = match &mut self.group {
            Some(group) => group,
            None => self.group.insert(GroupWriter::allocate(&self.file, self.policy, self.previous.as_ref())?),
        };
        group.send(index, &mut self.buffers[index])
    }

    /// Passes the parity cells on to their blocks.
    fn end_stripe(&mut self) -> Result {
        for number in 0..self.policy.parity {
            let index = self.policy.data + number;
            let mut done = 0;
            while done < self.parity[number].len() {
                let (buffer, rest) = (&mut self.buffers[index], &self.parity[number][done..]);
                let count = rest.len().min(self.packet_size - buffer.len());
                buffer.push(&rest[..count]);
                done += count;
                if buffer.len() == self.packet_size {
                    self.send_packet(index)?;
                }
            }
            self.parity[number].clear();
        }
        Ok(())
    }

    fn end_group(&mut self) -> Result {
        for index in 0..self.policy.width() {
            if self.buffers[index].len() > 0 {
                self.send_packet(index)?;
            }
        }
        if let Some(group) = self.group.take() {
            self.previous = Some(group.finish(self.in_group)?);
            self.in_group = 0;
        }
        Ok(())
    }
}

impl Layout for Striped {
    fn take(&mut self, bytes: &[u8]) -> Result<usize> {
        let policy = self.policy;
        let Place { index, column, .. } = policy.place(self.in_group);
        let buffer = &mut self.buffers[index];
        let count = bytes.len().min((policy.cell - column) as usize).min(self.packet_size - buffer.len());
        let copy = buffer.push(&bytes[..count]);
        if let Some(cipher) = &self.cipher {
            cipher.apply(self.length, copy);
        }
        let columns = column as usize..column as usize + count;
        for (cell, factor) in self.parity.iter_mut().zip(&self.factors[index]) {
            cell.resize(cell.len().max(columns.end), 0);
            add_multiple(&mut cell[columns.clone()], *factor, copy);
        }
        self.length += count as u64;
        self.in_group += count as u64;
        if buffer.len() == self.packet_size {
            self.send_packet(index)?;
        }
        if count > 0 && self.in_group.is_multiple_of(policy.stripe_length()) {
            self.end_stripe()?;
            let has_room = policy.block_length(0, self.in_group) + policy.cell <= self.file.block_size;
            if !has_room {
                self.end_group()?;
            }
        }
        Ok(count)
    }

    fn close(mut self) -> Result {
        self.end_stripe()?;
        self.end_group()?;
        self.file.complete(self.previous)
    }
}
