//! The messages of the data transfer protocol. Only the fields in use are declared.

use std::io;

use prost::Message;

use crate::messages::{BlockId, DataNode};
use crate::rpc::TokenMessage;

pub const SUCCESS: i32 = 0;
pub const BAD_TOKEN: i32 = 5;
pub const CHECKSUM_OK: i32 = 6;
pub const RESTARTING: i32 = 8;

/// What a DataNode means by a status other than success.
pub fn describe_status(status: i32) -> String {
    match status {
        1 => "it failed, or the node before it in the pipeline lost touch with it".to_owned(),
        2 => "it received bytes that do not match their checksums".to_owned(),
        4 => "it has the block already".to_owned(),
        BAD_TOKEN => "it refused the block's access token".to_owned(),
        RESTARTING => "it is restarting".to_owned(),
        other => format!("it answered with status {other}"),
    }
}

#[derive(Message)]
pub struct BlockAccess {
    #[prost(message, required, tag = "1")]
    pub block: BlockId,
    #[prost(message, required, tag = "2")]
    pub token: TokenMessage,
}

#[derive(Message)]
pub struct ClientAccess {
    #[prost(message, required, tag = "1")]
    pub access: BlockAccess,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

#[derive(Message)]
pub struct ChecksumKind {
    #[prost(int32, required, tag = "1")]
    pub crc: i32,
    #[prost(uint32, required, tag = "2")]
    pub chunk: u32,
}

#[derive(Message)]
pub struct ReadRequest {
    #[prost(message, required, tag = "1")]
    pub header: ClientAccess,
    #[prost(uint64, required, tag = "2")]
    pub offset: u64,
    #[prost(uint64, required, tag = "3")]
    pub length: u64,
}

#[derive(Message)]
pub struct ReadStart {
    #[prost(message, required, tag = "1")]
    pub checksum: ChecksumKind,
    /// Where in the block the first packet starts, which is at the start of a chunk.
    #[prost(uint64, tag = "2")]
    pub offset: u64,
}

#[derive(Message)]
pub struct ReadEnd {
    #[prost(int32, required, tag = "1")]
    pub status: i32,
}

#[derive(Message)]
pub struct WriteRequest {
    #[prost(message, required, tag = "1")]
    pub header: ClientAccess,
    /// The nodes after the one that is asked.
    #[prost(message, repeated, tag = "2")]
    pub targets: Vec<DataNode>,
    #[prost(int32, required, tag = "4")]
    pub stage: i32,
    #[prost(uint32, required, tag = "5")]
    pub pipeline_size: u32,
    #[prost(uint64, required, tag = "6")]
    pub bytes_acknowledged: u64,
    #[prost(uint64, required, tag = "7")]
    pub bytes_sent: u64,
    #[prost(uint64, required, tag = "8")]
    pub new_stamp: u64,
    #[prost(message, required, tag = "9")]
    pub checksum: ChecksumKind,
    #[prost(int32, optional, tag = "11")]
    pub storage_type: Option<i32>,
    #[prost(int32, repeated, packed = "false", tag = "12")]
    pub target_storage_types: Vec<i32>,
    #[prost(bool, repeated, packed = "false", tag = "15")]
    pub target_pinnings: Vec<bool>,
    #[prost(string, optional, tag = "16")]
    pub storage_id: Option<String>,
    #[prost(string, repeated, tag = "17")]
    pub target_storage_ids: Vec<String>,
}

#[derive(Message)]
pub struct TransferRequest {
    #[prost(message, required, tag = "1")]
    pub header: ClientAccess,
    #[prost(message, required, tag = "2")]
    pub target: DataNode,
    #[prost(int32, required, tag = "3")]
    pub storage_type: i32,
    #[prost(string, required, tag = "4")]
    pub storage_id: String,
}

#[derive(Message)]
pub struct ChecksumOptions {
    /// 1 for the MD5 of the chunks' CRCs, 2 for one CRC of the block.
    #[prost(int32, required, tag = "1")]
    pub kind: i32,
}

#[derive(Message)]
pub struct ChecksumRequest {
    #[prost(message, required, tag = "1")]
    pub access: BlockAccess,
    #[prost(message, required, tag = "2")]
    pub options: ChecksumOptions,
}

#[derive(Message)]
pub struct DataNodes {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<DataNode>,
}

/// Asks one node for the checksum of an erasure-coded group, which it gathers from the others.
#[derive(Message)]
pub struct GroupChecksumRequest {
    #[prost(message, required, tag = "1")]
    pub access: BlockAccess,
    #[prost(message, required, tag = "2")]
    pub nodes: DataNodes,
    #[prost(message, repeated, tag = "3")]
    pub tokens: Vec<TokenMessage>,
    #[prost(bytes, required, tag = "4")]
    pub policy: Vec<u8>,
    #[prost(uint32, repeated, packed = "false", tag = "5")]
    pub indices: Vec<u32>,
    #[prost(uint64, required, tag = "6")]
    pub length: u64,
    #[prost(message, required, tag = "7")]
    pub options: ChecksumOptions,
}

#[derive(Message)]
pub struct BlockChecksum {
    #[prost(uint32, tag = "1")]
    pub chunk: u32,
    #[prost(uint64, tag = "2")]
    pub chunks: u64,
    #[prost(bytes, tag = "3")]
    pub bytes: Vec<u8>,
    #[prost(int32, tag = "4")]
    pub crc: i32,
}

/// The answer to every operation.
#[derive(Message)]
pub struct Reply {
    #[prost(int32, tag = "1")]
    pub status: i32,
    /// The `ip:port` of the node at which a pipeline could not be set up.
    #[prost(string, tag = "2")]
    pub first_bad_link: String,
    #[prost(message, optional, tag = "3")]
    pub checksum: Option<BlockChecksum>,
    #[prost(message, optional, tag = "4")]
    pub read: Option<ReadStart>,
    #[prost(string, tag = "5")]
    pub message: String,
}

impl Reply {
    /// Fails unless the node agreed. A refused token has the kind `PermissionDenied`.
    pub fn check(&self) -> io::Result<()> {
        match self.status {
            SUCCESS => Ok(()),
            BAD_TOKEN => Err(io::Error::new(io::ErrorKind::PermissionDenied, describe_status(BAD_TOKEN))),
            status if self.message.is_empty() => Err(io::Error::other(describe_status(status))),
            _ => Err(io::Error::other(self.message.lines().next().unwrap_or_default())),
        }
    }
}

#[derive(Message)]
pub struct PacketHeader {
    #[prost(sfixed64, required, tag = "1")]
    pub offset: i64,
    #[prost(sfixed64, required, tag = "2")]
    pub number: i64,
    #[prost(bool, required, tag = "3")]
    pub is_last: bool,
    #[prost(sfixed32, required, tag = "4")]
    pub length: i32,
    #[prost(bool, tag = "5")]
    pub syncs: bool,
}

#[derive(Message)]
pub struct Ack {
    #[prost(sint64, tag = "1")]
    pub number: i64,
    /// One for each node of the pipeline, up to the first that failed.
    #[prost(int32, repeated, tag = "2")]
    pub statuses: Vec<i32>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct CipherOption {
    #[prost(int32, required, tag = "1")]
    pub suite: i32,
    /// For what goes into the DataNode.
    #[prost(bytes, tag = "2")]
    pub in_key: Vec<u8>,
    #[prost(bytes, tag = "3")]
    pub in_iv: Vec<u8>,
    #[prost(bytes, tag = "4")]
    pub out_key: Vec<u8>,
    #[prost(bytes, tag = "5")]
    pub out_iv: Vec<u8>,
}

#[derive(Message)]
pub struct HandshakeSecret {
    #[prost(string, required, tag = "1")]
    pub protection: String,
    #[prost(string, required, tag = "2")]
    pub pool: String,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct SaslMessage {
    #[prost(int32, required, tag = "1")]
    pub status: i32,
    #[prost(bytes, required, tag = "2")]
    pub payload: Vec<u8>,
    #[prost(string, tag = "3")]
    pub message: String,
    #[prost(message, optional, tag = "4")]
    pub cipher: Option<CipherOption>,
    #[prost(message, optional, tag = "5")]
    pub secret: Option<HandshakeSecret>,
}
