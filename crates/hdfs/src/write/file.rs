//! The NameNode's side of a file that is being written: its lease, its new blocks and its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_core::{Error, Result};
use howdah_store::Path;

use super::messages::{
    AbandonRequest, AddBlockRequest, BlockAnswer, CompleteRequest, NewStampRequest, UpdatePipelineRequest,
};
use super::pipeline::Fault;
use crate::connection::{Connection, name};
use crate::datanode::{self, Causes, Checksum};
use crate::messages::{Block, BlockId, DataNode, DataNodeId, Status};
use crate::rpc::{self, Exception};

/// A DataNode's report of a block trails its last acknowledgement by about this long.
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(400);

/// A file whose lease is renewed until this is dropped.
pub(super) struct LeasedFile {
    pub connection: Arc<Connection>,
    pub path: Path,
    /// The path as the NameNode takes it.
    pub name: String,
    pub id: u64,
    pub block_size: u64,
    pub replication: usize,
    pub checksum: Checksum,
    pub is_append: bool,
}

impl LeasedFile {
    pub fn new(
        connection: &Arc<Connection>,
        path: &Path,
        status: &Status,
        checksum: Checksum,
        is_append: bool,
    ) -> Result<Self> {
        let file = Self {
            connection: Arc::clone(connection),
            path: path.clone(),
            name: name(path)?.to_owned(),
            id: status.file_id,
            block_size: status.block_size,
            replication: status.replication as usize,
            checksum,
            is_append,
        };
        super::Keeper::add_file(connection, file.id)?;
        Ok(file)
    }

    pub fn client(&self) -> String {
        self.connection.client.clone()
    }

    /// The length of a packet's data, which is a whole number of chunks.
    pub fn packet_size(&self) -> usize {
        self.connection.settings.packet_size.next_multiple_of(self.checksum.chunk)
    }

    /// Asks for the block after `previous`, on nodes other than those that have `failed`.
    pub fn add_block(&self, previous: Option<&BlockId>, failed: &Causes) -> Result<Block> {
        let suspects = datanode::suspects();
        let mut answer = self.add_block_without(previous, [&failed.nodes()[..], &suspects].concat())?;
        // The NameNode has no class for "too few nodes". A suspect may be well again, and is better than none.
        if answer.as_ref().is_err_and(|thrown| thrown.class == "IOException") && !suspects.is_empty() {
            answer = self.add_block_without(previous, failed.nodes())?;
        }
        answer.map_err(|thrown| {
            let error = thrown.into_error();
            if failed.is_empty() { error } else { error.reworded(format!("{} ({failed})", error.message())) }
        })
    }

    fn add_block_without(
        &self,
        previous: Option<&BlockId>,
        excluded: Vec<DataNode>,
    ) -> Result<Result<Block, Exception>> {
        let previous = previous.cloned();
        let request =
            AddBlockRequest { path: self.name.clone(), client: self.client(), previous, excluded, file_id: self.id };
        self.until_reported(|| match self.connection.name_node.call_or_exception("addBlock", &request)? {
            Ok(BlockAnswer { block }) => Ok(Some(Ok(block))),
            Err(thrown) if thrown.class == "NotReplicatedYetException" => Ok(None),
            Err(thrown) => Ok(Some(Err(thrown))),
        })
    }

    /// Gives back a new block that nothing was written to.
    pub fn abandon_block(&self, block: BlockId) -> Result {
        let request = AbandonRequest { block, path: self.name.clone(), client: self.client(), file_id: self.id };
        self.connection.name_node.call("abandonBlock", &request)
    }

    /// Warns that the write goes on without `node`, and adds it to those that have `failed`.
    pub fn leave_out(&self, node: &DataNode, fault: &Fault, failed: &mut Causes) {
        log::warn!(target: "hdfs.DataStreamer", "{}: leaving out DataNode {node}: {}", self.path, fault.cause);
        datanode::suspect(node, fault.cost, &self.connection.settings);
        failed.add(node, &fault.cause);
    }

    /// Asks for a new generation stamp for `block`, and new tokens.
    pub fn new_stamp(&self, block: &BlockId) -> Result<Block> {
        let request = NewStampRequest { block: block.clone(), client: self.client() };
        let BlockAnswer { block } = self.connection.name_node.call("updateBlockForPipeline", &request)?;
        Ok(block)
    }

    /// Gives `block` the `stamp` that its `nodes` have taken, and tells the NameNode. Returns false if its answer was
    /// lost. The call cannot be repeated, but a further stamp is right whether or not it took effect.
    pub fn announce(
        &self,
        block: &mut BlockId,
        stamp: u64,
        nodes: Vec<DataNodeId>,
        storage_ids: Vec<String>,
    ) -> Result<bool> {
        let old = block.clone();
        block.stamp = stamp;
        let request = UpdatePipelineRequest { client: self.client(), old, new: block.clone(), nodes, storage_ids };
        match self.connection.name_node.call_once::<()>("updatePipeline", &request)? {
            Some(Err(thrown)) => Err(thrown.into_error()),
            answer => Ok(answer.is_some()),
        }
    }

    /// Closes the file, whose `last` block is on its nodes.
    pub fn complete(&self, last: Option<BlockId>) -> Result {
        let request = CompleteRequest { path: self.name.clone(), client: self.client(), last, file_id: self.id };
        self.until_reported(|| Ok(self.connection.name_node.call::<bool>("complete", &request)?.then_some(())))
    }

    /// Repeats a `call` that gives `None` until the DataNodes have told the NameNode of the blocks written so far.
    fn until_reported<T>(&self, call: impl Fn() -> Result<Option<T>>) -> Result<T> {
        let patience = self.connection.settings.report_patience;
        let mut first_refusal = None;
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(answer) = call()? {
                return Ok(answer);
            }
            if first_refusal.get_or_insert_with(Instant::now).elapsed() > patience {
                let path = &self.path;
                let message = format!("{path}: after {patience:?}, too few DataNodes have reported its last blocks");
                return Err(Error::msg(message).with_hint("see which DataNodes are alive: hdfs dfsadmin -report"));
            }
            rpc::pause(pause)?;
            pause = (pause * 3 / 2).min(LONGEST_PAUSE);
        }
    }
}

impl Drop for LeasedFile {
    fn drop(&mut self) {
        self.connection.keeper.remove_file(self.id);
    }
}
