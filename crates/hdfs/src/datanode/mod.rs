//! Talking to DataNodes: connections, packets, and which nodes to avoid.

mod health;
mod idle;
pub(crate) mod messages;
mod packet;
mod sasl;
mod socket;

pub(crate) use health::{Causes, forgive, is_suspect, suspect, suspects};
pub(crate) use idle::IdleSockets;
pub(crate) use packet::{Checksum, Crc, HEARTBEAT, Packet, PacketBuffer, read_header};
pub(crate) use sasl::Protection;
pub(crate) use socket::{Operation, Socket};
