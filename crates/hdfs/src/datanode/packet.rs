//! Packets, in which a block's bytes travel.
//!
//! A packet is two lengths, a header, a checksum for each chunk of its data, and the data.

use std::io::{self, Read};

use prost::Message;

use super::messages::{ChecksumKind, PacketHeader};

/// The number of a packet that only keeps a pipeline open.
pub(crate) const HEARTBEAT: i64 = -1;
/// The most that the two lengths and the header take.
const LONGEST_HEADER: usize = 33;
/// Hadoop's limit.
const LONGEST_PACKET: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Crc {
    Null = 0,
    Crc32 = 1,
    Crc32c = 2,
}

impl Crc {
    pub fn from_number(number: i32) -> io::Result<Self> {
        let known = [Self::Null, Self::Crc32, Self::Crc32c].into_iter().find(|crc| *crc as i32 == number);
        known.ok_or_else(|| io::Error::other(format!("checksums of type {number} are not supported")))
    }
}

/// How a block's bytes are checked.
#[derive(Clone, Copy)]
pub(crate) struct Checksum {
    crc: Crc,
    /// How many bytes one checksum covers.
    pub chunk: usize,
}

impl Checksum {
    pub fn new(crc: Crc, chunk: u64) -> io::Result<Self> {
        if chunk == 0 || chunk > LONGEST_PACKET as u64 / 4 {
            return Err(io::Error::other(format!("dfs.bytes-per-checksum={chunk} is out of range")));
        }
        Ok(Self { crc, chunk: chunk as usize })
    }

    pub fn to_message(self) -> ChecksumKind {
        ChecksumKind { crc: self.crc as i32, chunk: self.chunk as u32 }
    }

    /// How many bytes the checksums of `length` bytes take.
    pub fn size_for(self, length: usize) -> usize {
        if self.crc == Crc::Null { 0 } else { length.div_ceil(self.chunk) * 4 }
    }

    fn of(self, chunk: &[u8]) -> [u8; 4] {
        let sum = if self.crc == Crc::Crc32 { crc32fast::hash(chunk) } else { crc32c::crc32c(chunk) };
        sum.to_be_bytes()
    }

    /// Where in `data` the first chunk that does not match `sums` starts.
    pub fn first_mismatch(self, data: &[u8], sums: &[u8]) -> Option<usize> {
        let mut pairs = data.chunks(self.chunk).zip(sums.chunks_exact(4));
        pairs.position(|(chunk, sum)| self.of(chunk) != sum).map(|index| index * self.chunk)
    }
}

/// Gathers a packet's data behind room for all that precedes it, so that the data is copied once.
pub(crate) struct PacketBuffer {
    bytes: Vec<u8>,
    room: usize,
    checksum: Checksum,
}

impl PacketBuffer {
    /// For up to `capacity` bytes of data. It takes memory only as they come.
    pub fn new(checksum: Checksum, capacity: usize) -> Self {
        Self { bytes: Vec::new(), room: LONGEST_HEADER + checksum.size_for(capacity), checksum }
    }

    pub fn len(&self) -> usize {
        self.bytes.len().saturating_sub(self.room)
    }

    /// Adds `data`, and returns the copy.
    pub fn push(&mut self, data: &[u8]) -> &mut [u8] {
        let start = self.room + self.len();
        self.bytes.reserve(start + data.len() - self.bytes.len());
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(data);
        &mut self.bytes[start..]
    }

    /// Drops what was gathered.
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Makes a packet of what was gathered, which lies at `offset` in its block, and starts afresh.
    pub fn seal(&mut self, number: i64, offset: u64) -> Packet {
        let length = self.len();
        let mut bytes = std::mem::take(&mut self.bytes);
        let (front, data) = bytes.split_at_mut(self.room);
        let sums_start = self.room - self.checksum.size_for(length);
        for (sum, chunk) in front[sums_start..].chunks_exact_mut(4).zip(data.chunks(self.checksum.chunk)) {
            sum.copy_from_slice(&self.checksum.of(chunk));
        }
        let header = PacketHeader { offset: offset as i64, number, length: length as i32, ..Default::default() };
        let header = frame(&header, self.checksum.size_for(length));
        let start = sums_start - header.len();
        front[start..sums_start].copy_from_slice(&header);
        Packet { bytes, start, number, end: offset + length as u64 }
    }

    /// Gathers the next packet in the memory of one that is no longer needed.
    pub fn reuse(&mut self, packet: Packet) {
        if self.bytes.capacity() == 0 {
            self.bytes = packet.bytes;
            self.bytes.clear();
        }
    }
}

/// A packet that is ready to be sent, any number of times.
pub(crate) struct Packet {
    bytes: Vec<u8>,
    start: usize,
    pub number: i64,
    /// Where in the block its data ends.
    pub end: u64,
}

impl Packet {
    pub fn heartbeat() -> Self {
        Self::empty(PacketHeader { number: HEARTBEAT, ..Default::default() })
    }

    /// The packet that ends a block of `length` bytes. If it `syncs`, each node has the block on its disk when it answers.
    pub fn last(number: i64, length: u64, syncs: bool) -> Self {
        Self::empty(PacketHeader { offset: length as i64, number, is_last: true, length: 0, syncs })
    }

    fn empty(header: PacketHeader) -> Self {
        Self { bytes: frame(&header, 0), start: 0, number: header.number, end: header.offset as u64 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// The two lengths and the header. The first length counts itself, the checksums and the data.
fn frame(header: &PacketHeader, sums: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(LONGEST_HEADER);
    bytes.extend((4 + sums as u32 + header.length as u32).to_be_bytes());
    bytes.extend((header.encoded_len() as u16).to_be_bytes());
    bytes.extend(header.encode_to_vec());
    bytes
}

/// Reads a packet up to its checksums.
pub(crate) fn read_header(input: &mut impl Read, checksum: Checksum) -> io::Result<PacketHeader> {
    let mut lengths = [0; 6];
    input.read_exact(&mut lengths)?;
    let [a, b, c, d, e, f] = lengths;
    let mut header = vec![0; u16::from_be_bytes([e, f]).into()];
    input.read_exact(&mut header)?;
    let header = PacketHeader::decode(&header[..]).map_err(io::Error::other)?;
    let length = header.length as usize;
    if length > LONGEST_PACKET || u32::from_be_bytes([a, b, c, d]) as usize != 4 + checksum.size_for(length) + length {
        return Err(io::Error::other("it sent a packet whose lengths do not agree"));
    }
    Ok(header)
}
