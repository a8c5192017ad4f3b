//! Getting one block onto its DataNodes, whichever of them fail on the way. The steps are those of Hadoop's
//! `DataStreamer`, since the nodes and the NameNode expect them.

use std::collections::VecDeque;
use std::net::{IpAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_core::{Error, Result};
use parking_lot::Mutex;

use super::pipeline::{Fault, Pipeline};
use super::{LeasedFile, replacement};
use crate::datanode::messages::WriteRequest;
use crate::datanode::{Causes, Packet, PacketBuffer};
use crate::messages::{Block, BlockId, DataNode};
use crate::rpc;

/// How many pipelines may break in a row with no packet getting through. Beyond that, the fault is likely ours.
const MOST_RECOVERIES: u32 = 5;
const RESTART_PAUSE: Duration = Duration::from_secs(1);

/// What the nodes are asked to do with the block when a pipeline is set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Append = 0,
    AppendRecovery = 1,
    StreamingRecovery = 3,
    /// The nodes have every byte, and finish the block without another packet.
    CloseRecovery = 5,
    Create = 6,
}

pub(super) struct BlockWriter {
    replicas: Replicas,
    pipeline: Arc<Mutex<Pipeline>>,
    /// The packets that some node may lack, to be sent again on a new pipeline.
    in_flight: VecDeque<Packet>,
    next_packet: i64,
    /// Recoveries since a packet last got through.
    recoveries: u32,
}

/// The block, and the nodes that are still in its pipeline.
struct Replicas {
    file: Arc<LeasedFile>,
    /// Its length is what every node has acknowledged.
    block: Block,
    /// The most that any node can have.
    sent: u64,
    failed: Causes,
    /// The node that is waited for, and until when.
    restarting: Option<(DataNode, Instant)>,
}

impl BlockWriter {
    /// Starts a new block after `previous`.
    pub fn allocate(file: &Arc<LeasedFile>, previous: Option<&BlockId>) -> Result<Self> {
        let mut failed = Causes::default();
        for _ in 0..=file.connection.settings.block_retries {
            let block = file.add_block(previous, &failed)?;
            let mut replicas = Replicas::new(file, block, failed)?;
            match replicas.connect(Stage::Create, 0, 0) {
                Ok(pipeline) => return Ok(Self::new(replicas, pipeline)),
                Err(fault) => replicas.drop_node(&fault),
            }
            file.abandon_block(replicas.block.id)?;
            failed = replicas.failed;
        }
        Err(Error::msg(format!("{}: cannot start a new block: {failed}", file.path)))
    }

    /// Goes on with the last block of a file that is appended to.
    pub fn reopen(file: &Arc<LeasedFile>, block: Block) -> Result<Self> {
        let mut replicas = Replicas::new(file, block, Causes::default())?;
        let pipeline = replicas.rebuild(Stage::Append, None, 0)?;
        Ok(Self::new(replicas, pipeline))
    }

    fn new(replicas: Replicas, pipeline: Pipeline) -> Self {
        let pipeline = replicas.file.connection.keeper.watch(pipeline);
        Self { replicas, pipeline, in_flight: VecDeque::new(), next_packet: 0, recoveries: 0 }
    }

    /// Sends what `buffer` has gathered as the next packet. It waits only if too much is in flight.
    pub fn send(&mut self, buffer: &mut PacketBuffer) -> Result {
        let packet = buffer.seal(self.next_packet, self.replicas.sent);
        self.next_packet += 1;
        self.replicas.sent = packet.end;
        let sent = self.pipeline.lock().send(&packet);
        self.in_flight.push_back(packet);
        if let Err(fault) = sent {
            self.recover(fault)?;
        }
        let settings = &self.replicas.file.connection.settings;
        let window = settings.packets_in_flight as u64 * settings.packet_size as u64;
        let is_overdue = |packet: &&Packet| packet.end + window <= self.replicas.sent;
        if let Some(overdue) = self.in_flight.iter().take_while(is_overdue).last() {
            self.wait_for(overdue.number)?;
        }
        if let Some(packet) = self.release_acknowledged() {
            buffer.reuse(packet);
        }
        Ok(())
    }

    /// Ends the block, and returns it as the NameNode must be told of it.
    pub fn finish(mut self) -> Result<BlockId> {
        // A node that has finished the block takes no more packets, so none may finish before all have every byte.
        self.wait_for(self.next_packet - 1)?;
        self.release_acknowledged();
        let last = Packet::last(self.next_packet, self.replicas.sent, self.replicas.file.connection.settings.syncs);
        let ended = self.pipeline.lock().end(&last);
        // The nodes let go of the block when the connection closes.
        drop(self.pipeline);
        if let Err(fault) = ended {
            self.replicas.rebuild(Stage::CloseRecovery, Some(fault), 0)?;
        }
        Ok(self.replicas.block.id)
    }

    fn wait_for(&mut self, number: i64) -> Result {
        loop {
            let waited = self.pipeline.lock().wait_for(number);
            match waited {
                Ok(()) => return Ok(()),
                Err(fault) => self.recover(fault)?,
            }
        }
    }

    /// Lets go of the packets that every node has, and returns the last of them.
    fn release_acknowledged(&mut self) -> Option<Packet> {
        let pipeline = self.pipeline.lock();
        let mut last = None;
        while let Some(packet) = self.in_flight.pop_front_if(|packet| pipeline.has_acknowledged(packet.number)) {
            self.replicas.block.id.length = packet.end;
            self.recoveries = 0;
            last = Some(packet);
        }
        last
    }

    /// Sets up a pipeline without the node at fault, and sends it the packets in flight.
    fn recover(&mut self, mut fault: Fault) -> Result {
        loop {
            self.release_acknowledged();
            self.recoveries += 1;
            if self.recoveries > MOST_RECOVERIES {
                self.replicas.drop_node(&fault);
                return Err(self.replicas.failure("one pipeline after another has failed"));
            }
            let first_packet = self.next_packet - self.in_flight.len() as i64;
            let mut pipeline = self.pipeline.lock();
            pipeline.hang_up();
            *pipeline = self.replicas.rebuild(Stage::StreamingRecovery, Some(fault), first_packet)?;
            match self.in_flight.iter().try_for_each(|packet| pipeline.send(packet)) {
                Ok(()) => return Ok(()),
                Err(next) => fault = next,
            }
        }
    }
}

impl Replicas {
    fn new(file: &Arc<LeasedFile>, block: Block, failed: Causes) -> Result<Self> {
        let count = block.nodes.len();
        let replicas = Self { file: Arc::clone(file), sent: block.id.length, block, failed, restarting: None };
        if count == 0 || replicas.block.storage_ids.len() != count || replicas.block.storage_types.len() != count {
            return Err(replicas.failure("there is nowhere to write it"));
        }
        Ok(replicas)
    }

    fn connect(&self, stage: Stage, new_stamp: u64, first_packet: i64) -> Result<Pipeline, Fault> {
        connect(&self.file, &self.block, self.sent, stage, new_stamp, first_packet)
    }

    /// Sets up a pipeline for a block that the nodes have already. The block gets a new generation stamp, by which the
    /// NameNode knows the copy on a dropped node to be stale.
    fn rebuild(&mut self, mut stage: Stage, mut fault: Option<Fault>, first_packet: i64) -> Result<Pipeline> {
        let file = Arc::clone(&self.file);
        loop {
            if let Some(fault) = fault.take() {
                self.mend(&fault, stage)?;
            }
            let renewed = file.new_stamp(&self.block.id)?;
            self.block.token = renewed.token;
            match self.connect(stage, renewed.id.stamp, first_packet) {
                Ok(pipeline) => {
                    self.restarting = None;
                    let Block { id, nodes, storage_ids, .. } = &mut self.block;
                    let nodes = nodes.iter().map(|node| node.id.clone()).collect();
                    if file.announce(id, renewed.id.stamp, nodes, storage_ids.clone())? {
                        return Ok(pipeline);
                    }
                }
                Err(next) => fault = Some(next),
            }
            if stage == Stage::Append {
                stage = Stage::AppendRecovery;
            }
        }
    }

    /// Waits a little for the node at fault, or else drops it and perhaps finds another.
    fn mend(&mut self, fault: &Fault, stage: Stage) -> Result {
        if self.waits_for_restart(fault) {
            return rpc::pause(RESTART_PAUSE);
        }
        self.drop_node(fault);
        let left = self.block.nodes.len();
        if left == 0 {
            return Err(self.failure("all its DataNodes have failed"));
        }
        // The NameNode copies a finished block by itself.
        let policy = &self.file.connection.settings.replacement;
        if stage != Stage::CloseRecovery && policy.is_needed(self.file.replication, left, self.file.is_append) {
            replacement::add_node(&self.file, &mut self.block, &mut self.failed)?;
        }
        Ok(())
    }

    /// A node that has announced a restart is worth waiting for if it is the only one, or on this machine.
    fn waits_for_restart(&mut self, fault: &Fault) -> bool {
        let node = &self.block.nodes[fault.node];
        if self.restarting.is_none() && fault.is_restarting && (self.block.nodes.len() == 1 || is_local(node)) {
            self.restarting = Some((node.clone(), Instant::now() + self.file.connection.settings.restart_timeout));
        }
        self.restarting.as_ref().is_some_and(|(awaited, until)| awaited.is(node) && Instant::now() < *until)
    }

    fn drop_node(&mut self, fault: &Fault) {
        let node = self.block.nodes.remove(fault.node);
        self.block.storage_types.remove(fault.node);
        self.block.storage_ids.remove(fault.node);
        self.file.leave_out(&node, fault, &mut self.failed);
    }

    fn failure(&self, what: &str) -> Error {
        Error::msg(format!("{}: cannot write {}: {what}: {}", self.file.path, self.block.id, self.failed))
    }
}

/// Sets up a pipeline through the nodes of `block`, which have at least its length and at most `sent` bytes.
pub(super) fn connect(
    file: &LeasedFile,
    block: &Block,
    sent: u64,
    stage: Stage,
    new_stamp: u64,
    first_packet: i64,
) -> Result<Pipeline, Fault> {
    // The nodes reserve space by this length.
    let expected = BlockId { length: file.block_size, ..block.id.clone() };
    let request = WriteRequest {
        header: file.connection.access(expected, &block.token),
        targets: block.nodes[1..].to_vec(),
        stage: stage as i32,
        pipeline_size: block.nodes.len() as u32,
        bytes_acknowledged: block.id.length,
        bytes_sent: sent,
        new_stamp,
        checksum: file.checksum.to_message(),
        storage_type: Some(block.storage_types[0]),
        target_storage_types: block.storage_types[1..].to_vec(),
        target_pinnings: vec![false; block.nodes.len()],
        storage_id: Some(block.storage_ids[0].clone()),
        target_storage_ids: block.storage_ids[1..].to_vec(),
    };
    Pipeline::open(&file.connection, &block.nodes, &request, first_packet)
}

/// Only an address of this machine can be bound.
fn is_local(node: &DataNode) -> bool {
    node.id.ip.parse::<IpAddr>().is_ok_and(|ip| UdpSocket::bind((ip, 0)).is_ok())
}
