//! Connections that have finished a read, and can serve the next one.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Socket;
use crate::messages::DataNode;

/// A DataNode hangs up after four seconds without a request.
const LIFETIME: Duration = Duration::from_secs(3);
const CAPACITY: usize = 16;

#[derive(Default)]
pub(crate) struct IdleSockets(Mutex<Vec<Idle>>);

struct Idle {
    node: DataNode,
    socket: Socket,
    since: Instant,
}

impl IdleSockets {
    pub fn take(&self, node: &DataNode) -> Option<Socket> {
        let mut sockets = self.0.lock();
        sockets.retain(|idle| idle.since.elapsed() < LIFETIME);
        let index = sockets.iter().rposition(|idle| idle.node.is(node))?;
        Some(sockets.remove(index).socket)
    }

    pub fn put(&self, node: DataNode, socket: Socket) {
        let mut sockets = self.0.lock();
        if sockets.len() == CAPACITY {
            sockets.remove(0);
        }
        sockets.push(Idle { node, socket, since: Instant::now() });
    }
}
