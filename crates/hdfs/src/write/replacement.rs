//! Bringing another DataNode into a pipeline that has lost too many.

use std::io;
use std::time::{Duration, Instant};

use howdah_core::{Error, Result};

use super::LeasedFile;
use super::messages::{BlockAnswer, SpareNodeRequest};
use crate::datanode::messages::TransferRequest;
use crate::datanode::{self, Causes, Operation, Socket};
use crate::messages::{Block, DataNode};
use crate::settings::REPLACEMENT;

const TRIES: usize = 3;
/// The slowest copy between two nodes that is waited for, in bytes a second.
const SLOWEST_COPY: u64 = 2 << 20;

/// Adds to `block` a node that has been given a copy of it. Fails if there is none, unless the settings allow that.
pub(super) fn add_node(file: &LeasedFile, block: &mut Block, failed: &mut Causes) -> Result {
    let policy = &file.connection.settings.replacement;
    for attempt in 0..TRIES {
        let mut spare = find_spare(file, block, [failed.nodes(), datanode::suspects()].concat())?;
        if spare.is_none() {
            spare = find_spare(file, block, failed.nodes())?;
        }
        let Some((wider, new)) = spare else {
            if policy.enough_nodes > 0 && block.nodes.len() >= policy.enough_nodes {
                return Ok(());
            }
            break;
        };
        let source = &block.nodes[attempt % block.nodes.len()];
        let started = Instant::now();
        match copy(file, block, source, &wider, new) {
            Ok(()) => {
                *block = Block { id: block.id.clone(), ..wider };
                return Ok(());
            }
            Err(error) => {
                datanode::suspect(&wider.nodes[new], started.elapsed(), &file.connection.settings);
                failed.add(&wider.nodes[new], format!("cannot copy the block to it from {source}: {error}"));
            }
        }
    }
    if policy.is_best_effort {
        return Ok(());
    }
    let (path, left, wanted) = (&file.path, block.nodes.len(), file.replication);
    let message = format!("{path}: {} is down to {left} of {wanted} DataNodes, and no other can take it", block.id);
    Err(Error::msg(format!("{message}: {failed}"))
        .with_hint(format!("to go on with the nodes that are left, set {REPLACEMENT}.best-effort=true")))
}

/// The block with one more node, and that node's place.
fn find_spare(file: &LeasedFile, block: &Block, excluded: Vec<DataNode>) -> Result<Option<(Block, usize)>> {
    let request = SpareNodeRequest {
        path: file.name.clone(),
        block: block.id.clone(),
        nodes: block.nodes.clone(),
        excluded,
        count: 1,
        client: file.client(),
        storage_ids: block.storage_ids.clone(),
        file_id: file.id,
    };
    let BlockAnswer { block: wider } = file.connection.name_node.call("getAdditionalDatanode", &request)?;
    let new = wider.nodes.iter().position(|node| !block.nodes.iter().any(|old| old.is(node)));
    Ok(new.map(|new| (wider, new)))
}

/// Has `source` copy what it holds of `block` to the node at the place `new` in `wider`.
fn copy(file: &LeasedFile, block: &Block, source: &DataNode, wider: &Block, new: usize) -> io::Result<()> {
    let connection = &file.connection;
    let timeout = connection.settings.pipeline_timeout(2) + Duration::from_secs(block.id.length / SLOWEST_COPY);
    let request = TransferRequest {
        header: connection.access(block.id.clone(), &wider.token),
        target: wider.nodes[new].clone(),
        storage_type: wider.storage_types[new],
        storage_id: wider.storage_ids[new].clone(),
    };
    Socket::open(connection, source, &block.id, &wider.token, timeout)?.request(Operation::Transfer, &request)?.check()
}
