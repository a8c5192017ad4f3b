//! One connection to a chain of DataNodes, each of which stores a packet and passes it on.

use std::io;
use std::time::{Duration, Instant};

use crate::connection::Connection;
use crate::datanode::messages::{Ack, RESTARTING, SUCCESS, WriteRequest, describe_status};
use crate::datanode::{HEARTBEAT, Operation, Packet, Socket};
use crate::messages::DataNode;

/// Why a pipeline broke.
#[derive(Clone)]
pub(super) struct Fault {
    /// The place in the pipeline of the node that is to blame.
    pub node: usize,
    pub cause: String,
    /// Whether the node has said that it will be back.
    pub is_restarting: bool,
    /// How long the fault took to show.
    pub cost: Duration,
}

impl Fault {
    /// Trouble on the connection itself is put down to the first node: any other would have been reported by it.
    fn of_first_node(error: &io::Error, since: Instant) -> Self {
        Self { node: 0, cause: error.to_string(), is_restarting: false, cost: since.elapsed() }
    }
}

pub(super) struct Pipeline {
    socket: Socket,
    nodes: usize,
    /// The number of the first packet that some node has yet to acknowledge.
    unacknowledged: i64,
    last_heard: Instant,
    heartbeat_interval: Duration,
    /// Whether the block's last packet has been sent, after which no heartbeat may follow.
    is_ending: bool,
    /// What a heartbeat ran into.
    fault: Option<Fault>,
}

impl Pipeline {
    /// Sets up a pipeline through `nodes`, whose first packet will have the number `first_packet`.
    pub fn open(
        connection: &Connection,
        nodes: &[DataNode],
        request: &WriteRequest,
        first_packet: i64,
    ) -> Result<Self, Fault> {
        let started = Instant::now();
        let broken = |error| Fault::of_first_node(&error, started);
        let access = &request.header.access;
        let timeout = connection.settings.pipeline_timeout(nodes.len());
        let mut socket = Socket::open(connection, &nodes[0], &access.block, &access.token, timeout).map_err(broken)?;
        let reply = socket.request(Operation::Write, request).map_err(broken)?;
        if let Err(error) = reply.check() {
            let node = nodes.iter().position(|node| node.ip_and_port() == reply.first_bad_link).unwrap_or(0);
            return Err(Fault { node, is_restarting: reply.status == RESTARTING, ..broken(error) });
        }
        Ok(Self {
            socket,
            nodes: nodes.len(),
            unacknowledged: first_packet,
            last_heard: Instant::now(),
            heartbeat_interval: connection.settings.heartbeat_interval(),
            is_ending: false,
            fault: None,
        })
    }

    /// Whether every node has the packet with this number.
    pub fn has_acknowledged(&self, number: i64) -> bool {
        number < self.unacknowledged
    }

    /// Sends a packet, and takes in the acknowledgements that have come.
    pub fn send(&mut self, packet: &Packet) -> Result<(), Fault> {
        self.check()?;
        self.take_ready_acks()?;
        let protected = self.socket.protect(packet.bytes()).map_err(|error| self.broken(&error))?;
        let mut rest = &protected[..];
        while !rest.is_empty() {
            match self.socket.write_unless_spoken_to(rest) {
                // A node that is stuck behind a silent one takes no more, and says so in an acknowledgement.
                Ok(0) => self.take_ready_acks()?,
                Ok(count) => rest = &rest[count..],
                Err(error) => {
                    // The first node may have named another before it hung up.
                    self.take_ready_acks()?;
                    return Err(self.broken(&error));
                }
            }
        }
        Ok(())
    }

    /// Sends the block's last packet, which a node acknowledges once it has finished the block.
    pub fn send_last(&mut self, last: &Packet) -> Result<(), Fault> {
        self.is_ending = true;
        self.send(last)
    }

    /// Sends the block's last packet, and waits until every node has finished the block.
    pub fn end(&mut self, last: &Packet) -> Result<(), Fault> {
        self.send_last(last)?;
        self.wait_for(last.number)
    }

    /// Waits until every node has the packet with this number.
    pub fn wait_for(&mut self, number: i64) -> Result<(), Fault> {
        self.check()?;
        let started = Instant::now();
        while !self.has_acknowledged(number) {
            if self.socket.has_input_within(self.heartbeat_interval) {
                self.take_ack()?;
                continue;
            }
            self.socket.check_silence(started.max(self.last_heard)).map_err(|error| self.broken(&error))?;
            // Otherwise the healthy nodes would give up on us before they give up on a silent node behind them.
            self.keep_alive();
            self.check()?;
        }
        Ok(())
    }

    /// Sends a heartbeat, if that needs no waiting. A fault is kept for the writer's next call.
    pub fn keep_alive(&mut self) {
        if !self.is_ending && self.socket.has_room() {
            self.fault = self.send(&Packet::heartbeat()).err();
        }
    }

    /// Closes the connection, upon which the nodes let go of the block.
    pub fn hang_up(&self) {
        self.socket.shut_down();
    }

    fn check(&self) -> Result<(), Fault> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    fn take_ready_acks(&mut self) -> Result<(), Fault> {
        while self.socket.has_input() {
            self.take_ack()?;
        }
        Ok(())
    }

    fn take_ack(&mut self) -> Result<(), Fault> {
        let ack: Ack = self.socket.receive().map_err(|error| self.broken(&error))?;
        if let Some(node) = ack.statuses.iter().take(self.nodes).rposition(|status| *status != SUCCESS) {
            let status = ack.statuses[node];
            let cost = self.last_heard.elapsed();
            return Err(Fault { node, cause: describe_status(status), is_restarting: status == RESTARTING, cost });
        }
        if ack.number == self.unacknowledged {
            self.unacknowledged += 1;
        } else if ack.number != HEARTBEAT {
            let cause = format!("it acknowledged packet {} in place of {}", ack.number, self.unacknowledged);
            return Err(self.broken(&io::Error::other(cause)));
        }
        self.last_heard = Instant::now();
        Ok(())
    }

    fn broken(&self, error: &io::Error) -> Fault {
        Fault::of_first_node(error, self.last_heard)
    }
}
