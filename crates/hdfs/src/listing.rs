//! Describing files, and listing directories.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use howdah_core::{Error, Result};
use howdah_store::{FileStatus, Node, Path};

use crate::connection::{Connection, name};
use crate::messages::{BlocksRequest, HostedBlock, HostsAnswer, ListingAnswer, ListingRequest, Status};
use crate::missing;

pub(crate) fn describe(path: Path, status: Status) -> FileStatus {
    FileStatus {
        path,
        len: status.length,
        is_dir: status.is_dir(),
        block_size: status.block_size,
        replication: status.replication,
        modified: status.modified,
        accessed: status.accessed,
        // Higher bits flag ACLs, encryption and erasure coding.
        mode: status.permission.bits & 0o1777,
        owner: status.owner,
        group: status.group,
        node: Node::Plain,
        version: None,
        block_hosts: status.hosts.map(|hosts| hosts_by_block_size(hosts.blocks, status.length, status.block_size)),
    }
}

/// The entries of `dir`, sorted by name. The NameNode sends up to 1,000 at a time.
pub(crate) fn list(connection: &Connection, dir: &Path, with_locations: bool) -> Result<Vec<FileStatus>> {
    let mut request = ListingRequest { path: name(dir)?.to_owned(), start_after: Vec::new(), with_locations };
    let mut entries = Vec::new();
    loop {
        let answer: ListingAnswer = connection.name_node.call("getListing", &request)?;
        let page = answer.listing.ok_or_else(|| missing(dir))?;
        let Some(last) = page.entries.last() else { break };
        if last.name.is_empty() {
            return Err(Error::msg(format!("{dir}: Not a directory")));
        }
        request.start_after.clone_from(&last.name);
        entries.reserve(page.entries.len() + page.remaining as usize);
        for entry in page.entries {
            entries.push(describe(dir.join(OsStr::from_bytes(&entry.name)), entry));
        }
        if page.remaining == 0 {
            break;
        }
    }
    // The NameNode orders names as signed bytes.
    entries.sort_unstable_by(|a, b| a.path.name().cmp(b.path.name()));
    Ok(entries)
}

pub(crate) fn block_hosts(connection: &Connection, file: &FileStatus) -> Result<Vec<Vec<String>>> {
    let request = BlocksRequest::from(name(&file.path)?, 0);
    let answer: HostsAnswer = connection.name_node.call("getBlockLocations", &request)?;
    Ok(hosts_by_block_size(answer.hosts.blocks, file.len, file.block_size))
}

/// The hosts at each multiple of the block size. An erasure-coded group, or a block of a concatenated file, is not one
/// block size long.
fn hosts_by_block_size(blocks: Vec<HostedBlock>, length: u64, block_size: u64) -> Vec<Vec<String>> {
    let hosts_at = |offset| {
        let after = blocks.partition_point(|block| block.offset <= offset);
        let nodes = blocks[..after].last().map_or(&[][..], |block| &block.nodes);
        nodes.iter().map(|node| node.id.host.clone()).collect()
    };
    (0..length.max(1)).step_by(block_size.max(1) as usize).map(hosts_at).collect()
}
