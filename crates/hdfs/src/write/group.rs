//! Getting the blocks of one erasure-coded group onto their DataNodes, each of which has a pipeline to itself.
//!
//! A block whose node fails is given up, and the NameNode has it rebuilt later. So no packet is ever sent twice.

use std::sync::Arc;

use howdah_core::{Error, Result};
use parking_lot::Mutex;

use super::LeasedFile;
use super::block::{Stage, connect};
use super::pipeline::{Fault, Pipeline};
use crate::datanode::{Causes, Packet, PacketBuffer};
use crate::erasure::{self, Policy};
use crate::messages::{Block, BlockId, DataNodeId};

pub(super) struct GroupWriter {
    file: Arc<LeasedFile>,
    policy: Policy,
    id: BlockId,
    /// One for each block of the group; `None` if it has no node, or its node has failed.
    members: Vec<Option<Member>>,
    /// How many blocks the NameNode had a node for.
    offered: usize,
    failed: Causes,
}

struct Member {
    /// Its length is what has been sent.
    block: Block,
    /// `None` until the first packet, since a block without bytes must not exist.
    pipeline: Option<Arc<Mutex<Pipeline>>>,
    next_packet: i64,
}

impl GroupWriter {
    /// Starts a new group after `previous`.
    pub fn allocate(file: &Arc<LeasedFile>, policy: Policy, previous: Option<&BlockId>) -> Result<Self> {
        let mut group = file.add_block(previous, &Causes::default())?;
        group.id.length = 0;
        let mut members = Vec::new();
        for index in 0..policy.width() {
            let block = policy.block(&group, index);
            let has_node = block.nodes.len() == 1 && block.storage_ids.len() == 1 && block.storage_types.len() == 1;
            members.push(has_node.then_some(Member { block, pipeline: None, next_packet: 0 }));
        }
        let offered = members.iter().flatten().count();
        let writer = Self { file: Arc::clone(file), policy, id: group.id, members, offered, failed: Causes::default() };
        writer.check()?;
        if offered < policy.width() {
            let (path, width) = (&file.path, policy.width());
            log::warn!(target: "hdfs.DataStreamer", "{path}: there are DataNodes for only {offered} of a group's {width} blocks");
        }
        Ok(writer)
    }

    /// Sends what `buffer` has gathered as the next packet of block `index`.
    pub fn send(&mut self, index: usize, buffer: &mut PacketBuffer) -> Result {
        let Some(member) = &mut self.members[index] else {
            buffer.clear();
            return Ok(());
        };
        let packet = buffer.seal(member.next_packet, member.block.id.length);
        let sent = member.send(&self.file, &packet);
        buffer.reuse(packet);
        sent.or_else(|fault| self.give_up(index, &fault))
    }

    /// Ends the group, which holds `length` of the file's bytes, and returns it as the NameNode must be told of it.
    pub fn finish(mut self, length: u64) -> Result<BlockId> {
        self.id.length = length;
        self.on_each_pipeline(|member, pipeline| pipeline.wait_for(member.next_packet - 1))?;
        if !self.failed.is_empty() {
            self.restamp()?;
        }
        // The nodes finish their blocks side by side, which matters if they sync them.
        let syncs = self.file.connection.settings.syncs;
        self.on_each_pipeline(|member, pipeline| {
            pipeline.send_last(&Packet::last(member.next_packet, member.block.id.length, syncs))
        })?;
        self.on_each_pipeline(|member, pipeline| pipeline.wait_for(member.next_packet))?;
        Ok(self.id)
    }

    /// Gives the blocks that are whole a new generation stamp, by which the NameNode knows the others to be stale.
    fn restamp(&mut self) -> Result {
        let file = Arc::clone(&self.file);
        loop {
            let renewed = file.new_stamp(&self.id)?;
            let stamp = renewed.id.stamp;
            for (index, member) in self.members.iter_mut().enumerate() {
                if let (Some(member), Some(token)) = (member, erasure::token(&renewed, index)) {
                    member.block.token = token.clone();
                }
            }
            self.on_each_pipeline(|Member { block, next_packet, .. }, pipeline| {
                pipeline.hang_up();
                *pipeline = connect(&file, block, block.id.length, Stage::StreamingRecovery, stamp, *next_packet)?;
                Ok(())
            })?;
            // The NameNode takes a node's place in the list for the index of its block.
            let mut nodes = vec![no_node(); self.members.len()];
            let mut storage_ids = vec![String::new(); self.members.len()];
            for (index, member) in self.members.iter_mut().enumerate() {
                if let Some(Member { block, pipeline: Some(_), .. }) = member {
                    block.id.stamp = stamp;
                    nodes[index] = block.nodes[0].id.clone();
                    storage_ids[index].clone_from(&block.storage_ids[0]);
                }
            }
            if file.announce(&mut self.id, stamp, nodes, storage_ids)? {
                return Ok(());
            }
        }
    }

    /// Takes a `step` with every block that has been started, and gives up those with which it fails.
    fn on_each_pipeline(&mut self, step: impl Fn(&Member, &mut Pipeline) -> Result<(), Fault>) -> Result {
        for index in 0..self.members.len() {
            let Some(member @ Member { pipeline: Some(pipeline), .. }) = &self.members[index] else { continue };
            let taken = step(member, &mut pipeline.lock());
            taken.or_else(|fault| self.give_up(index, &fault))?;
        }
        Ok(())
    }

    fn give_up(&mut self, index: usize, fault: &Fault) -> Result {
        if let Some(member) = self.members[index].take() {
            self.file.leave_out(&member.block.nodes[0], fault, &mut self.failed);
        }
        self.check()
    }

    /// Fails if too few blocks are left to give the others.
    fn check(&self) -> Result {
        let Self { file, policy, id, offered, failed, .. } = self;
        if self.members.iter().flatten().count() >= policy.data {
            return Ok(());
        }
        let mut message =
            format!("{}: cannot write {id}: it needs {} DataNodes, and was given {offered}", file.path, policy.data);
        if !failed.is_empty() {
            message += &format!(", of which too many have failed: {failed}");
        }
        Err(Error::msg(message))
    }
}

impl Member {
    fn send(&mut self, file: &LeasedFile, packet: &Packet) -> Result<(), Fault> {
        let pipeline = match &self.pipeline {
            Some(pipeline) => pipeline,
            None => {
                let pipeline = connect(file, &self.block, 0, Stage::Create, 0, 0)?;
                &*self.pipeline.insert(file.connection.keeper.watch(pipeline))
            }
        };
        pipeline.lock().send(packet)?;
        self.next_packet += 1;
        self.block.id.length = packet.end;
        Ok(())
    }
}

/// What the NameNode takes for a gap in a list of nodes.
fn no_node() -> DataNodeId {
    let null = || "null".to_owned();
    DataNodeId { ip: null(), host: null(), uuid: null(), ..Default::default() }
}
