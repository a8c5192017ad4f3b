//! A whole file's checksum, as `hadoop fs -checksum` gives it. The DataNodes work out each block's.

use std::io;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::Path;
use md5::{Digest, Md5};

use crate::connection::Connection;
use crate::datanode::messages::{
    BlockAccess, BlockChecksum, ChecksumOptions, ChecksumRequest, DataNodes, GroupChecksumRequest,
};
use crate::datanode::{Crc, Operation, Socket};
use crate::messages::{Block, BlockId, DataNode};
use crate::read::Search;

/// The algorithm's name and the checksum; `None` if the blocks have no CRCs, or not all of one kind.
pub(crate) fn of_file(connection: &Arc<Connection>, path: &Path) -> Result<Option<(String, Vec<u8>)>> {
    let located = connection.finished_blocks(path)?;
    let mut sums = Vec::new();
    let mut lengths = Vec::new();
    for block in located.blocks.iter().filter(|block| block.offset < located.length) {
        // A snapshot of a file can end within a block that has grown since.
        let length = block.end().min(located.length) - block.offset;
        let policy = located.erasure_coding.as_deref();
        let ask = |block: &Block, node: &DataNode| of_block(connection, block, node, length, policy);
        sums.push(Search::new(connection, path, block).find(ask)?);
        lengths.push(length);
    }
    // Hadoop gives every empty file this checksum, in either mode.
    let Some(first) = sums.first() else { return Ok(Some(digest_of_digests("CRC32", 0, 0, Vec::new()))) };
    let crc = Crc::from_number(first.crc)?;
    if crc == Crc::Null || sums.iter().any(|sum| sum.crc != first.crc) {
        return Ok(None);
    }
    let name = if crc == Crc::Crc32 { "CRC32" } else { "CRC32C" };
    if connection.settings.has_composite_checksums {
        let mut whole = 0;
        for (sum, length) in sums.iter().zip(lengths) {
            let part = sum.bytes[..].try_into().map_err(|_| Error::msg(format!("{path}: {NO_COMPOSITE}")))?;
            whole = join(crc, whole, u32::from_be_bytes(part), length);
        }
        return Ok(Some((format!("COMPOSITE-{name}"), whole.to_be_bytes().to_vec())));
    }
    if sums.iter().any(|sum| sum.chunk != first.chunk) {
        return Err(Error::msg(format!("{path}: its blocks differ in dfs.bytes-per-checksum"))
            .with_hint("set dfs.checksum.combine.mode=COMPOSITE_CRC"));
    }
    let chunks_in_block = if sums.len() > 1 { first.chunks } else { 0 };
    let digests = sums.iter().flat_map(|sum| sum.bytes.iter().copied()).collect();
    Ok(Some(digest_of_digests(name, first.chunk, chunks_in_block, digests)))
}

const NO_COMPOSITE: &str = "its DataNodes are too old for dfs.checksum.combine.mode=COMPOSITE_CRC";

/// The checksum of the first `length` bytes of a block, or of a group if it has an erasure coding `policy`.
fn of_block(
    connection: &Connection,
    block: &Block,
    node: &DataNode,
    length: u64,
    policy: Option<&[u8]>,
) -> io::Result<BlockChecksum> {
    let options = ChecksumOptions { kind: if connection.settings.has_composite_checksums { 2 } else { 1 } };
    let timeout = connection.settings.pipeline_timeout(block.nodes.len());
    let mut socket = Socket::open(connection, node, &block.id, &block.token, timeout)?;
    let reply = match policy {
        None => {
            let access = BlockAccess { block: BlockId { length, ..block.id.clone() }, token: block.token.clone() };
            socket.request(Operation::Checksum, &ChecksumRequest { access, options })?
        }
        Some(policy) => {
            let request = GroupChecksumRequest {
                access: BlockAccess { block: block.id.clone(), token: block.token.clone() },
                nodes: DataNodes { nodes: block.nodes.clone() },
                tokens: block.group_tokens.clone(),
                policy: policy.to_vec(),
                indices: block.group_indices.iter().map(|index| u32::from(*index)).collect(),
                length,
                options,
            };
            socket.request(Operation::GroupChecksum, &request)?
        }
    };
    reply.check()?;
    reply.checksum.ok_or_else(|| io::Error::other("it sent no checksum"))
}

fn digest_of_digests(crc: &str, chunk: u32, chunks_in_block: u64, mut digests: Vec<u8>) -> (String, Vec<u8>) {
    // Hadoop digests the whole of a buffer that starts at 32 bytes and doubles, its unused end included.
    digests.resize(digests.len().next_power_of_two().max(32), 0);
    let bytes = [&chunk.to_be_bytes()[..], &chunks_in_block.to_be_bytes(), &Md5::digest(&digests)].concat();
    (format!("MD5-of-{chunks_in_block}MD5-of-{chunk}{crc}"), bytes)
}

/// The CRC of two runs of bytes in a row, from the CRC of each.
fn join(crc: Crc, first: u32, second: u32, second_length: u64) -> u32 {
    if crc == Crc::Crc32c {
        return crc32c::crc32c_combine(first, second, second_length as usize);
    }
    let mut whole = crc32fast::Hasher::new_with_initial(first);
    whole.combine(&crc32fast::Hasher::new_with_initial_len(second, second_length));
    whole.finalize()
}
