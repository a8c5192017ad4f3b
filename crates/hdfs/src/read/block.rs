//! Reading a block from one of its DataNodes after another.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use howdah_store::Path;

use super::Search;
use super::replica::{self, Replica};
use crate::connection::Connection;
use crate::messages::Block;

pub(super) struct BlockReader {
    pub search: Search,
    replica: Option<Replica>,
}

impl BlockReader {
    pub fn new(connection: &Arc<Connection>, path: &Path, block: &Block) -> Self {
        Self { search: Search::new(connection, path, block), replica: None }
    }

    /// Reads at least one byte from the start of `part`, while the node streams the rest for the calls that follow.
    /// Returns `None` once every node has failed.
    pub fn read(&mut self, connection: &Connection, part: Range<u64>, buffer: &mut [u8]) -> Option<usize> {
        loop {
            let mut replica = match self.replica.take() {
                Some(replica) if replica.position() == part.start => replica,
                _ => self.search.try_nodes(|block, node| Replica::open(connection, block, node, part.clone()))?,
            };
            match replica.read(buffer) {
                Ok(count) => {
                    self.search.has_served(&replica.node);
                    if replica.is_done() {
                        replica.release(connection);
                    } else {
                        self.replica = Some(replica);
                    }
                    return Some(count);
                }
                // A DataNode hangs up on a reader that pauses for minutes, and that is no fault of the node's.
                Err(error) if replica.has_delivered() && replica::is_hang_up(&error) => {}
                Err(error) => self.search.has_failed(&replica.node, &error, Duration::ZERO),
            }
        }
    }
}
