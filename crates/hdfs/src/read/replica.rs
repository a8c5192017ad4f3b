//! Reading part of a block from one DataNode.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use prost::Message;

use crate::connection::Connection;
use crate::datanode::messages::{CHECKSUM_OK, ReadEnd, ReadRequest};
use crate::datanode::{Checksum, Crc, Operation, Socket, read_header};
use crate::messages::{Block, DataNode};

pub(super) struct Replica {
    pub node: DataNode,
    socket: Socket,
    checksum: Checksum,
    /// The part of the block that was asked for.
    asked: Range<u64>,
    /// Where in the block the next byte for the caller lies.
    position: u64,
    /// Where in the block the next packet starts. Packets hold whole chunks, so they can reach beyond `asked`.
    received: u64,
    sums: Vec<u8>,
    /// The last packet, if it did not go straight to the caller.
    packet: Vec<u8>,
}

/// Whether the node closed the connection, as opposed to being silent or wrong.
pub(super) fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe)
}

impl Replica {
    pub fn open(connection: &Connection, block: &Block, node: &DataNode, part: Range<u64>) -> io::Result<Self> {
        let header = connection.access(block.id.clone(), &block.token);
        let request = ReadRequest { header, offset: part.start, length: part.end - part.start };
        if let Some(socket) = connection.idle.take(node) {
            match Self::start(socket, node, &request) {
                Err(error) if is_hang_up(&error) => {}
                result => return result,
            }
        }
        let socket = Socket::open(connection, node, &block.id, &block.token, connection.settings.socket_timeout)?;
        Self::start(socket, node, &request)
    }

    fn start(mut socket: Socket, node: &DataNode, request: &ReadRequest) -> io::Result<Self> {
        let reply = socket.request(Operation::Read, request)?;
        reply.check()?;
        let Some(start) = reply.read.filter(|start| start.offset <= request.offset) else {
            return Err(io::Error::other("it offered other bytes than were asked for"));
        };
        Ok(Self {
            node: node.clone(),
            socket,
            checksum: Checksum::new(Crc::from_number(start.checksum.crc)?, start.checksum.chunk.into())?,
            asked: request.offset..request.offset + request.length,
            position: request.offset,
            received: start.offset,
            sums: Vec::new(),
            packet: Vec::new(),
        })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn has_delivered(&self) -> bool {
        self.position > self.asked.start
    }

    pub fn is_done(&self) -> bool {
        self.position == self.asked.end
    }

    /// Reads at least one byte, which has passed its checksum. Corrupt bytes give an error of the kind `InvalidData`.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = (self.asked.end - self.position).min(buffer.len() as u64) as usize;
        while self.received <= self.position {
            let length = self.begin_packet()?;
            let goes_straight = self.received == self.position && length <= most;
            let data = if goes_straight {
                &mut buffer[..length]
            } else {
                self.packet.resize(length, 0);
                &mut self.packet[..]
            };
            self.socket.read_exact(data)?;
            if let Some(offset) = self.checksum.first_mismatch(data, &self.sums) {
                let cause = format!("its copy fails the checksum at byte {}", self.received + offset as u64);
                return Err(io::Error::new(ErrorKind::InvalidData, cause));
            }
            self.received += length as u64;
            if goes_straight {
                self.position = self.received;
                return Ok(length);
            }
        }
        let unread = &self.packet[self.packet.len() - (self.received - self.position) as usize..];
        let count = unread.len().min(most);
        buffer[..count].copy_from_slice(&unread[..count]);
        self.position += count as u64;
        Ok(count)
    }

    /// Reads a packet up to its data, and returns the data's length.
    fn begin_packet(&mut self) -> io::Result<usize> {
        let header = read_header(&mut self.socket, self.checksum)?;
        if header.length == 0 || header.offset as u64 != self.received {
            return Err(io::Error::other(format!("its copy breaks off at byte {}", self.received)));
        }
        self.sums.resize(self.checksum.size_for(header.length as usize), 0);
        self.socket.read_exact(&mut self.sums)?;
        Ok(header.length as usize)
    }

    /// Ends a read that is done, and keeps the connection for another if all goes well.
    pub fn release(mut self, connection: &Connection) {
        let has_ended = read_header(&mut self.socket, self.checksum).is_ok_and(|end| end.is_last && end.length == 0);
        if has_ended && self.socket.send(&ReadEnd { status: CHECKSUM_OK }.encode_length_delimited_to_vec()).is_ok() {
            connection.idle.put(self.node, self.socket);
        }
    }
}
