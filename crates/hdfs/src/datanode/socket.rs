//! A connection to a DataNode, on which no wait is longer than a time-out.

use std::borrow::Cow;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use prost::Message;
use rustix::event::{PollFd, PollFlags, Timespec};

use super::messages::Reply;
use super::sasl::{self, Layer};
use crate::connection::Connection;
use crate::messages::{BlockId, DataNode};
use crate::rpc::TokenMessage;

const PROTOCOL_VERSION: u16 = 28;
/// Enough for a packet's header and checksums, or many acknowledgements. Larger reads bypass the buffer.
const BUFFER: usize = 1024;
const LONGEST_MESSAGE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Write = 80,
    Read = 81,
    Checksum = 85,
    Transfer = 86,
    GroupChecksum = 90,
}

pub(crate) struct Socket(BufReader<Channel>);

/// The bytes as they are before SASL protects them.
struct Channel {
    wire: Wire,
    layer: Layer,
}

/// The bytes as they travel. The stream does not block, so that one thread can wait to write or to read.
struct Wire {
    stream: TcpStream,
    timeout: Duration,
}

impl Socket {
    /// Connects to `node` for the sake of `block`, and authenticates if the cluster wants that.
    pub fn open(
        connection: &Connection,
        node: &DataNode,
        block: &BlockId,
        token: &TokenMessage,
        timeout: Duration,
    ) -> io::Result<Self> {
        let attempt = || {
            let mut socket = Self::connect(connection, node, timeout)?;
            socket.0.get_mut().layer = sasl::negotiate(&mut socket, connection, node, block, token)?;
            Ok::<_, io::Error>(socket)
        };
        match attempt() {
            // The DataNodes change their keys from time to time.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && connection.forget_transfer_key() => attempt(),
            result => result,
        }
    }

    fn connect(connection: &Connection, node: &DataNode, timeout: Duration) -> io::Result<Self> {
        let host = if connection.settings.uses_host_names { &node.id.host } else { &node.id.ip };
        let mut connected = Err(io::Error::other(format!("{host} has no address")));
        for address in (host.trim_matches(['[', ']']), node.id.port as u16).to_socket_addrs()? {
            connected = TcpStream::connect_timeout(&address, connection.settings.socket_timeout);
            if connected.is_ok() {
                break;
            }
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        Ok(Self(BufReader::with_capacity(BUFFER, Channel { wire: Wire { stream, timeout }, layer: Layer::Plain })))
    }

    /// Starts an operation, and waits for the node's reply.
    pub fn request(&mut self, operation: Operation, request: &impl Message) -> io::Result<Reply> {
        let mut bytes = PROTOCOL_VERSION.to_be_bytes().to_vec();
        bytes.push(operation as u8);
        bytes.extend(request.encode_length_delimited_to_vec());
        self.send(&bytes)?;
        self.receive()
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let protected = self.protect(bytes)?;
        let mut rest = &protected[..];
        while !rest.is_empty() {
            rest = &rest[self.wire().write(rest, PollFlags::OUT)?..];
        }
        Ok(())
    }

    /// Reads a message that is preceded by its length.
    pub fn receive<M: Message + Default>(&mut self) -> io::Result<M> {
        let mut length = 0;
        for shift in [0, 7, 14] {
            let mut byte = [0];
            self.read_exact(&mut byte)?;
            length |= usize::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 && length <= LONGEST_MESSAGE {
                let mut bytes = vec![0; length];
                self.read_exact(&mut bytes)?;
                return M::decode(&bytes[..]).map_err(io::Error::other);
            }
            if byte[0] < 0x80 {
                break;
            }
        }
        Err(io::Error::other("its answer is not in the DataNodes' protocol"))
    }

    /// `bytes` as they must travel. All of the result must be written before anything else is protected.
    pub fn protect<'a>(&mut self, bytes: &'a [u8]) -> io::Result<Cow<'a, [u8]>> {
        self.0.get_mut().layer.protect(bytes)
    }

    /// Writes the start of bytes from [`protect`](Self::protect), and returns how many that was. It returns 0 if the
    /// node takes none and has something to say.
    pub fn write_unless_spoken_to(&mut self, protected: &[u8]) -> io::Result<usize> {
        self.wire().write(protected, PollFlags::OUT | PollFlags::IN)
    }

    /// Whether a read would find something at once, if only the end of the connection.
    pub fn has_input(&self) -> bool {
        self.has_input_within(Duration::ZERO)
    }

    /// The same, after waiting for up to `limit`.
    pub fn has_input_within(&self, limit: Duration) -> bool {
        !self.0.buffer().is_empty() || self.0.get_ref().layer.has_input() || self.wire().is_ready(PollFlags::IN, limit)
    }

    /// Fails if the time-out has run out, counted from `since`.
    pub fn check_silence(&self, since: Instant) -> io::Result<()> {
        if since.elapsed() >= self.wire().timeout { Err(self.wire().silence()) } else { Ok(()) }
    }

    /// Whether a short write would not wait.
    pub fn has_room(&self) -> bool {
        self.wire().is_ready(PollFlags::OUT, Duration::ZERO)
    }

    pub fn shut_down(&self) {
        // This fails only if the connection has ended already.
        let _ = self.wire().stream.shutdown(Shutdown::Both);
    }

    fn wire(&self) -> &Wire {
        &self.0.get_ref().wire
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.layer.read(&mut self.wire, buffer)
    }
}

impl Read for Wire {
    /// The end of the connection is an error: the protocol never ends that way.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.stream.read(buffer) {
                Ok(0) => return Err(io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection")),
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.wait(PollFlags::IN)?,
                result => return result,
            };
        }
    }
}

impl Wire {
    /// Writes some of `bytes`, or returns 0 once `events` includes input and there is some.
    fn write(&self, bytes: &[u8], events: PollFlags) -> io::Result<usize> {
        loop {
            match (&self.stream).write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            if self.wait(events)?.contains(PollFlags::IN) {
                return Ok(0);
            }
        }
    }

    fn wait(&self, events: PollFlags) -> io::Result<PollFlags> {
        let happened = self.poll(events, self.timeout)?;
        if happened.is_empty() {
            return Err(self.silence());
        }
        Ok(happened)
    }

    fn silence(&self) -> io::Error {
        io::Error::new(ErrorKind::TimedOut, format!("it was silent for {:?} (dfs.client.socket-timeout)", self.timeout))
    }

    fn is_ready(&self, events: PollFlags, limit: Duration) -> bool {
        self.poll(events, limit).is_ok_and(|happened| !happened.is_empty())
    }

    fn poll(&self, events: PollFlags, timeout: Duration) -> io::Result<PollFlags> {
        let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
        let mut watched = [PollFd::new(&self.stream, events)];
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, Some(&timeout)))?;
        Ok(watched[0].revents())
    }
}
