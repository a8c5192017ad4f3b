//! The NameNode's messages, but for those about a file that is being written. Only the fields in use are declared.

use std::fmt::{self, Display};

use prost::Message;

use crate::kms::FileEncryption;
use crate::rpc::TokenMessage;

/// The request of every call that takes one path or name.
#[derive(Message)]
pub(super) struct Named {
    #[prost(string, required, tag = "1")]
    pub name: String,
}

#[derive(Message)]
pub(super) struct Permission {
    #[prost(uint32, required, tag = "1")]
    pub bits: u32,
}

#[derive(Message)]
pub(super) struct Status {
    /// 1 for a directory, 2 for a file, 3 for a link.
    #[prost(int32, tag = "1")]
    pub kind: i32,
    /// The last component, in a listing; otherwise empty.
    #[prost(bytes, tag = "2")]
    pub name: Vec<u8>,
    #[prost(uint64, tag = "3")]
    pub length: u64,
    #[prost(message, required, tag = "4")]
    pub permission: Permission,
    #[prost(string, tag = "5")]
    pub owner: String,
    #[prost(string, tag = "6")]
    pub group: String,
    #[prost(int64, tag = "7")]
    pub modified: i64,
    #[prost(int64, tag = "8")]
    pub accessed: i64,
    #[prost(uint32, tag = "10")]
    pub replication: u32,
    #[prost(uint64, tag = "11")]
    pub block_size: u64,
    /// Only in a located listing.
    #[prost(message, optional, tag = "12")]
    pub hosts: Option<Hosts>,
    #[prost(uint64, tag = "13")]
    pub file_id: u64,
    #[prost(message, optional, tag = "15")]
    pub encryption: Option<FileEncryption>,
    /// The policy, still encoded.
    #[prost(bytes, optional, tag = "17")]
    pub erasure_coding: Option<Vec<u8>>,
}

impl Status {
    pub fn is_dir(&self) -> bool {
        self.kind == 1
    }
}

#[derive(Message)]
pub(super) struct StatusAnswer {
    #[prost(message, optional, tag = "1")]
    pub status: Option<Status>,
}

#[derive(Message)]
pub(super) struct ListingRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(bytes, required, tag = "2")]
    pub start_after: Vec<u8>,
    #[prost(bool, required, tag = "3")]
    pub with_locations: bool,
}

#[derive(Message)]
pub(super) struct Listing {
    #[prost(message, repeated, tag = "1")]
    pub entries: Vec<Status>,
    #[prost(uint32, tag = "2")]
    pub remaining: u32,
}

#[derive(Message)]
pub(super) struct ListingAnswer {
    #[prost(message, optional, tag = "1")]
    pub listing: Option<Listing>,
}

#[derive(Message)]
pub(super) struct BlocksRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(uint64, required, tag = "2")]
    pub offset: u64,
    #[prost(uint64, required, tag = "3")]
    pub length: u64,
}

impl BlocksRequest {
    /// For all the blocks of `path` from `offset` on.
    pub fn from(path: &str, offset: u64) -> Self {
        Self { path: path.to_owned(), offset, length: i64::MAX.cast_unsigned() - offset }
    }
}

/// [`Blocks`] with only the hosts' names. Planning decodes one for each file, so all the rest is skipped.
#[derive(Message)]
pub(super) struct Hosts {
    #[prost(message, repeated, tag = "2")]
    pub blocks: Vec<HostedBlock>,
}

#[derive(Message)]
pub(super) struct HostedBlock {
    #[prost(uint64, tag = "2")]
    pub offset: u64,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<Host>,
}

#[derive(Message)]
pub(super) struct Host {
    #[prost(message, required, tag = "1")]
    pub id: HostName,
}

#[derive(Message)]
pub(super) struct HostName {
    #[prost(string, tag = "2")]
    pub host: String,
}

#[derive(Message)]
pub(super) struct HostsAnswer {
    #[prost(message, required, tag = "1")]
    pub hosts: Hosts,
}

#[derive(Clone, Message)]
pub(super) struct DataNodeId {
    #[prost(string, required, tag = "1")]
    pub ip: String,
    #[prost(string, required, tag = "2")]
    pub host: String,
    #[prost(string, required, tag = "3")]
    pub uuid: String,
    /// Where it serves blocks.
    #[prost(uint32, required, tag = "4")]
    pub port: u32,
    #[prost(uint32, required, tag = "5")]
    pub web_port: u32,
    #[prost(uint32, required, tag = "6")]
    pub rpc_port: u32,
}

#[derive(Clone, Message)]
pub(super) struct DataNode {
    #[prost(message, required, tag = "1")]
    pub id: DataNodeId,
    /// The NameNode finds an excluded node by this.
    #[prost(string, optional, tag = "8")]
    pub rack: Option<String>,
}

impl DataNode {
    /// Whether `other` is the same node at the same address. One that has moved deserves a new try.
    pub fn is(&self, other: &Self) -> bool {
        (&self.id.uuid, &self.id.ip, self.id.port) == (&other.id.uuid, &other.id.ip, other.id.port)
    }

    pub fn ip_and_port(&self) -> String {
        format!("{}:{}", self.id.ip, self.id.port)
    }
}

impl Display for DataNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.ip_and_port())?;
        if self.id.host != self.id.ip {
            write!(f, " ({})", self.id.host)?;
        }
        Ok(())
    }
}

#[derive(Clone, Message)]
pub(super) struct BlockId {
    #[prost(string, required, tag = "1")]
    pub pool: String,
    #[prost(int64, required, tag = "2")]
    pub number: i64,
    /// The generation stamp, which rises whenever the block gets a new pipeline.
    #[prost(uint64, required, tag = "3")]
    pub stamp: u64,
    #[prost(uint64, tag = "4")]
    pub length: u64,
}

impl Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "blk_{}_{}", self.number, self.stamp)
    }
}

/// A block and where it is. The lists have an entry for each node.
#[derive(Clone, Message)]
pub(super) struct Block {
    #[prost(message, required, tag = "1")]
    pub id: BlockId,
    #[prost(uint64, required, tag = "2")]
    pub offset: u64,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<DataNode>,
    #[prost(bool, required, tag = "4")]
    pub is_corrupt: bool,
    #[prost(message, required, tag = "5")]
    pub token: TokenMessage,
    #[prost(int32, repeated, packed = "false", tag = "7")]
    pub storage_types: Vec<i32>,
    #[prost(string, repeated, tag = "8")]
    pub storage_ids: Vec<String>,
    /// Which block of an erasure-coded group each node has.
    #[prost(bytes, tag = "9")]
    pub group_indices: Vec<u8>,
    #[prost(message, repeated, tag = "10")]
    pub group_tokens: Vec<TokenMessage>,
}

impl Block {
    /// Where in the file it ends.
    pub fn end(&self) -> u64 {
        self.offset + self.id.length
    }
}

#[derive(Message)]
pub(super) struct BadBlocksRequest {
    #[prost(message, required, tag = "1")]
    pub block: Block,
}

#[derive(Message)]
pub(super) struct Blocks {
    /// The file's length, without a last block that is still being written.
    #[prost(uint64, tag = "1")]
    pub length: u64,
    #[prost(message, repeated, tag = "2")]
    pub blocks: Vec<Block>,
    #[prost(bool, tag = "3")]
    pub is_open: bool,
    #[prost(message, optional, tag = "4")]
    pub last: Option<Block>,
    #[prost(bool, tag = "5")]
    pub is_last_block_complete: bool,
    #[prost(message, optional, tag = "6")]
    pub encryption: Option<FileEncryption>,
    /// The policy, still encoded.
    #[prost(bytes, optional, tag = "7")]
    pub erasure_coding: Option<Vec<u8>>,
}

#[derive(Message)]
pub(super) struct BlocksAnswer {
    #[prost(message, required, tag = "1")]
    pub blocks: Blocks,
}

#[derive(Message)]
pub(super) struct TruncateRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(uint64, required, tag = "2")]
    pub length: u64,
    #[prost(string, required, tag = "3")]
    pub client: String,
}

#[derive(Message)]
pub(super) struct RenameRequest {
    #[prost(string, required, tag = "1")]
    pub from: String,
    #[prost(string, required, tag = "2")]
    pub to: String,
    #[prost(bool, required, tag = "3")]
    pub overwrite: bool,
    #[prost(bool, tag = "4")]
    pub to_trash: bool,
}

#[derive(Message)]
pub(super) struct ConcatRequest {
    #[prost(string, required, tag = "1")]
    pub target: String,
    #[prost(string, repeated, tag = "2")]
    pub sources: Vec<String>,
}

#[derive(Message)]
pub(super) struct AccessRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(uint32, required, tag = "2")]
    pub access: u32,
}

#[derive(Message)]
pub(super) struct Space {
    #[prost(uint64, tag = "1")]
    pub total: u64,
    #[prost(uint64, tag = "2")]
    pub used: u64,
    #[prost(uint64, tag = "3")]
    pub available: u64,
}

#[derive(Message)]
pub(super) struct Defaults {
    #[prost(uint64, tag = "1")]
    pub block_size: u64,
    #[prost(uint32, tag = "2")]
    pub bytes_per_checksum: u32,
    #[prost(uint32, tag = "4")]
    pub replication: u32,
    #[prost(bool, tag = "6")]
    pub encrypts_transfers: bool,
    #[prost(uint64, tag = "7")]
    pub trash_minutes: u64,
    #[prost(int32, tag = "8")]
    pub crc: i32,
}

#[derive(Message)]
pub(super) struct DefaultsAnswer {
    #[prost(message, required, tag = "1")]
    pub defaults: Defaults,
}

#[derive(Message)]
pub(super) struct TokenAnswer {
    #[prost(message, optional, tag = "1")]
    pub token: Option<TokenMessage>,
}

#[derive(Clone, Message)]
#[prost(skip_debug)]
pub(super) struct TransferKey {
    #[prost(int32, tag = "1")]
    pub id: i32,
    #[prost(string, tag = "2")]
    pub pool: String,
    #[prost(bytes, tag = "3")]
    pub nonce: Vec<u8>,
    #[prost(bytes, tag = "4")]
    pub key: Vec<u8>,
    #[prost(uint64, tag = "5")]
    pub expiry: u64,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct TransferKeyAnswer {
    #[prost(message, optional, tag = "1")]
    pub key: Option<TransferKey>,
}

#[derive(Message)]
pub(super) struct DeleteRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(bool, required, tag = "2")]
    pub recursive: bool,
}

#[derive(Message)]
pub(super) struct MkdirsRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub masked: Permission,
    #[prost(bool, required, tag = "3")]
    pub creates_parents: bool,
    #[prost(message, required, tag = "4")]
    pub unmasked: Permission,
}

#[derive(Message)]
pub(super) struct PermissionRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub permission: Permission,
}

#[derive(Message)]
pub(super) struct OwnerRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, optional, tag = "2")]
    pub owner: Option<String>,
    #[prost(string, optional, tag = "3")]
    pub group: Option<String>,
}

#[derive(Message)]
pub(super) struct ReplicationRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(uint32, required, tag = "2")]
    pub replication: u32,
}

/// A time of -1 is left as it is.
#[derive(Message)]
pub(super) struct TimesRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(int64, required, tag = "2")]
    pub modified: i64,
    #[prost(int64, required, tag = "3")]
    pub accessed: i64,
}

#[derive(Message)]
pub(super) struct PolicyRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub policy: String,
}

/// A quota below 0 is none.
#[derive(Message)]
pub(super) struct Totals {
    #[prost(uint64, tag = "1")]
    pub length: u64,
    #[prost(uint64, tag = "2")]
    pub files: u64,
    #[prost(uint64, tag = "3")]
    pub directories: u64,
    #[prost(int64, tag = "4")]
    pub quota: i64,
    #[prost(uint64, tag = "5")]
    pub space: u64,
    #[prost(int64, tag = "6")]
    pub space_quota: i64,
}

#[derive(Message)]
pub(super) struct TotalsAnswer {
    #[prost(message, required, tag = "1")]
    pub totals: Totals,
}
