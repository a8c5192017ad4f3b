//! The NameNode's messages about a file that is open for writing.

use prost::Message;

use crate::messages::{Block, BlockId, DataNode, DataNodeId, Permission, Status};

#[derive(Message)]
pub struct CreateRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub masked: Permission,
    #[prost(string, required, tag = "3")]
    pub client: String,
    #[prost(uint32, required, tag = "4")]
    pub flags: u32,
    #[prost(bool, required, tag = "5")]
    pub creates_parents: bool,
    #[prost(uint32, required, tag = "6")]
    pub replication: u32,
    #[prost(uint64, required, tag = "7")]
    pub block_size: u64,
    #[prost(int32, required, tag = "8")]
    pub crypto_version: i32,
    /// Applies in place of `masked` in a directory that has a default ACL.
    #[prost(message, required, tag = "9")]
    pub unmasked: Permission,
}

#[derive(Message)]
pub struct AppendRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(uint32, optional, tag = "3")]
    pub flags: Option<u32>,
}

#[derive(Message)]
pub struct AppendAnswer {
    /// The last block, unless it is full and no new block was asked for.
    #[prost(message, optional, tag = "1")]
    pub block: Option<Block>,
    #[prost(message, optional, tag = "2")]
    pub status: Option<Status>,
}

#[derive(Message)]
pub struct SyncRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(uint64, tag = "4")]
    pub file_id: u64,
}

#[derive(Message)]
pub struct AddBlockRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(message, optional, tag = "3")]
    pub previous: Option<BlockId>,
    #[prost(message, repeated, tag = "4")]
    pub excluded: Vec<DataNode>,
    #[prost(uint64, tag = "5")]
    pub file_id: u64,
}

#[derive(Message)]
pub struct BlockAnswer {
    #[prost(message, required, tag = "1")]
    pub block: Block,
}

#[derive(Message)]
pub struct AbandonRequest {
    #[prost(message, required, tag = "1")]
    pub block: BlockId,
    #[prost(string, required, tag = "2")]
    pub path: String,
    #[prost(string, required, tag = "3")]
    pub client: String,
    #[prost(uint64, tag = "4")]
    pub file_id: u64,
}

#[derive(Message)]
pub struct SpareNodeRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub block: BlockId,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<DataNode>,
    #[prost(message, repeated, tag = "4")]
    pub excluded: Vec<DataNode>,
    #[prost(uint32, required, tag = "5")]
    pub count: u32,
    #[prost(string, required, tag = "6")]
    pub client: String,
    #[prost(string, repeated, tag = "7")]
    pub storage_ids: Vec<String>,
    #[prost(uint64, tag = "8")]
    pub file_id: u64,
}

#[derive(Message)]
pub struct NewStampRequest {
    #[prost(message, required, tag = "1")]
    pub block: BlockId,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

#[derive(Message)]
pub struct UpdatePipelineRequest {
    #[prost(string, required, tag = "1")]
    pub client: String,
    #[prost(message, required, tag = "2")]
    pub old: BlockId,
    #[prost(message, required, tag = "3")]
    pub new: BlockId,
    #[prost(message, repeated, tag = "4")]
    pub nodes: Vec<DataNodeId>,
    #[prost(string, repeated, tag = "5")]
    pub storage_ids: Vec<String>,
}

#[derive(Message)]
pub struct CompleteRequest {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(message, optional, tag = "3")]
    pub last: Option<BlockId>,
    #[prost(uint64, tag = "4")]
    pub file_id: u64,
}
