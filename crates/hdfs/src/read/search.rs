//! Finding a DataNode that can serve a block.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_core::{Error, Result};
use howdah_store::Path;

use crate::connection::Connection;
use crate::datanode::{self, Causes};
use crate::messages::{BadBlocksRequest, Block, DataNode};
use crate::rpc;

/// The nodes of one block, and how each has fared.
pub(crate) struct Search {
    connection: Arc<Connection>,
    path: Path,
    block: Block,
    /// The nodes that have not failed since the NameNode was last asked, in its order: the nearest first.
    untried: Vec<DataNode>,
    failed: Causes,
    /// The nodes with a corrupt copy, of which the NameNode has not been told.
    corrupt: Vec<DataNode>,
    /// How often the NameNode has been asked again since a node last served.
    retries: u32,
    /// Whether the node in use is known to work.
    is_served: bool,
}

impl Search {
    pub fn new(connection: &Arc<Connection>, path: &Path, block: &Block) -> Self {
        Self {
            connection: Arc::clone(connection),
            path: path.clone(),
            block: block.clone(),
            untried: block.nodes.clone(),
            failed: Causes::default(),
            corrupt: Vec::new(),
            retries: 0,
            is_served: false,
        }
    }

    /// The block, as the NameNode last described it.
    pub fn block(&self) -> &Block {
        &self.block
    }

    /// As [`try_nodes`](Self::try_nodes), but asks the NameNode again whenever all have failed.
    pub fn find<T>(&mut self, attempt: impl Fn(&Block, &DataNode) -> io::Result<T>) -> Result<T> {
        loop {
            match self.try_nodes(&attempt) {
                Some(found) => return Ok(found),
                None => self.ask_again()?,
            }
        }
    }

    /// Runs `attempt` on one node after another until it succeeds. Nodes that have failed lately come last.
    pub fn try_nodes<T>(&mut self, attempt: impl Fn(&Block, &DataNode) -> io::Result<T>) -> Option<T> {
        loop {
            let node = self.untried.iter().min_by_key(|node| datanode::is_suspect(node))?.clone();
            let started = Instant::now();
            match attempt(&self.block, &node) {
                Ok(found) => return Some(found),
                Err(error) => self.has_failed(&node, &error, started.elapsed()),
            }
        }
    }

    /// Notes, in the search for a group, how the nodes of one of its blocks have failed.
    pub fn add_causes(&mut self, member: &Self) {
        self.failed.add_all(&member.failed);
    }

    /// Notes that the read has moved on, so that a later failure gets all its retries.
    pub fn has_progressed(&mut self) {
        self.retries = 0;
    }

    /// Notes that `node` failed, after `waited`.
    pub fn has_failed(&mut self, node: &DataNode, error: &io::Error, waited: Duration) {
        let settings = &self.connection.settings;
        match error.kind() {
            ErrorKind::InvalidData => self.corrupt.push(node.clone()),
            // A node that answers with a refusal lacks this block or doubts our token, and is well otherwise.
            ErrorKind::Other | ErrorKind::PermissionDenied => {}
            ErrorKind::TimedOut => datanode::suspect(node, settings.socket_timeout, settings),
            _ => datanode::suspect(node, waited, settings),
        }
        // Tokens expire in the ordinary course of a long read.
        if error.kind() != ErrorKind::PermissionDenied {
            log::warn!(target: "hdfs.DFSClient", "{}: cannot read from DataNode {node}: {error}", self.path);
        }
        self.untried.retain(|untried| !untried.is(node));
        self.failed.add(node, error);
        self.is_served = false;
    }

    /// Notes that `node` has given good bytes.
    pub fn has_served(&mut self, node: &DataNode) {
        if !self.is_served {
            self.is_served = true;
            self.has_progressed();
            datanode::forgive(node);
            self.report_corrupt();
        }
    }

    /// Tells the NameNode, which then replaces the corrupt copies from a good one.
    pub fn report_corrupt(&mut self) {
        for node in std::mem::take(&mut self.corrupt) {
            let block = Block { id: self.block.id.clone(), nodes: vec![node], ..Default::default() };
            if let Err(error) = self.connection.name_node.call::<()>("reportBadBlocks", &BadBlocksRequest { block }) {
                log::warn!(target: "hdfs.DFSClient", "{}: cannot report a corrupt block: {error}", self.path);
            }
        }
    }

    /// Asks the NameNode where the block is now. That also renews its token.
    pub fn ask_again(&mut self) -> Result {
        // As in Hadoop: if several copies are all wrong, the fault is more likely on this machine.
        if self.block.nodes.len() == 1 {
            self.report_corrupt();
        }
        let settings = &self.connection.settings;
        if self.retries > settings.read_retries {
            let Self { path, block, failed, .. } = self;
            let nodes = if block.group_indices.is_empty() { "no DataNode" } else { "too few DataNodes" };
            let message = format!("{path}: {nodes} can serve {}, at byte {}: {failed}", block.id, block.offset);
            return Err(Error::msg(message)
                .with_hint("the block is missing or corrupt, or the DataNodes cannot be reached from here"));
        }
        // An expired token or a moved block needs no pause. A restart does, and these add up to the most that Hadoop's
        // random ones can.
        rpc::pause(settings.read_pause * (2 * self.retries).saturating_sub(1))?;
        self.retries += 1;
        let located = self.connection.blocks(&self.path, self.block.offset)?;
        let known = &self.block.id;
        let is_same = |block: &Block| block.id.number == known.number && block.id.length >= known.length;
        let Some(block) = located.blocks.into_iter().chain(located.last).find(is_same) else {
            return Err(Error::msg(format!("{} was replaced or cut while it was being read", self.path)));
        };
        self.untried.clone_from(&block.nodes);
        self.corrupt.clear();
        self.block = block;
        Ok(())
    }
}
