//! The protobuf messages for submitting an application and for being its master, with only the fields in use.

use howdah_hdfs::rpc::TokenMessage;
use prost::Message;

use crate::remote::messages::ApplicationId;

/// The size of a container.
#[derive(Message)]
pub(super) struct Resource {
    /// In MiB.
    #[prost(uint64, required, tag = "1")]
    pub memory: u64,
    #[prost(uint32, required, tag = "2")]
    pub cores: u32,
    /// In an answer, memory and cores are among these too.
    #[prost(message, repeated, tag = "3")]
    pub others: Vec<ResourceAmount>,
}

/// So much of one type of resource.
#[derive(Clone, Message)]
pub(super) struct ResourceAmount {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(uint64, required, tag = "2")]
    pub value: u64,
    #[prost(string, optional, tag = "3")]
    pub unit: Option<String>,
}

/// The request of `getQueueInfo`.
#[derive(Message)]
pub(super) struct QueueRequest {
    #[prost(string, required, tag = "1")]
    pub name: String,
}

#[derive(Message)]
pub(super) struct QueueAnswer {
    #[prost(message, optional, tag = "1")]
    pub queue: Option<Queue>,
}

#[derive(Message)]
pub(super) struct Queue {
    #[prost(string, tag = "9")]
    pub default_label: String,
    #[prost(message, repeated, tag = "12")]
    pub partitions: Vec<Partition>,
}

/// A queue's part of the nodes that have one label, or none.
#[derive(Message)]
pub(super) struct Partition {
    #[prost(string, required, tag = "1")]
    pub label: String,
    #[prost(message, required, tag = "2")]
    pub limits: PartitionLimits,
}

#[derive(Message)]
pub(super) struct PartitionLimits {
    #[prost(float, tag = "5")]
    pub masters_fraction: f32,
    /// The most that the queue may use.
    #[prost(message, required, tag = "7")]
    pub most: Resource,
}

/// The request of `getClusterNodes`.
#[derive(Message)]
pub(super) struct NodesRequest {
    #[prost(int32, repeated, packed = "false", tag = "1")]
    pub states: Vec<i32>,
}

impl NodesRequest {
    pub const RUNNING: i32 = 2;
}

#[derive(Message)]
pub(super) struct Nodes {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(message, required, tag = "1")]
    pub id: NodeId,
    #[prost(string, tag = "3")]
    pub rack: String,
}

#[derive(Message)]
pub(super) struct NodeId {
    #[prost(string, tag = "1")]
    pub host: String,
}

#[derive(Message)]
pub(super) struct Priority {
    #[prost(int32, required, tag = "1")]
    pub level: i32,
}

/// The reply to `getNewApplication`.
#[derive(Message)]
pub(super) struct NewApplication {
    #[prost(message, required, tag = "1")]
    pub id: ApplicationId,
    #[prost(message, required, tag = "2")]
    pub largest_container: Resource,
}

/// The request of `submitApplication`. It holds secrets, so it cannot be printed.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Submit {
    #[prost(message, required, tag = "1")]
    pub application: Application,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Application {
    #[prost(message, required, tag = "1")]
    pub id: ApplicationId,
    #[prost(string, required, tag = "2")]
    pub name: String,
    #[prost(string, required, tag = "3")]
    pub queue: String,
    #[prost(message, optional, tag = "4")]
    pub priority: Option<Priority>,
    #[prost(message, required, tag = "5")]
    pub master: Launch,
    #[prost(bool, required, tag = "6")]
    pub cancel_tokens_when_complete: bool,
    #[prost(int32, required, tag = "8")]
    pub max_attempts: i32,
    #[prost(string, required, tag = "10")]
    pub kind: String,
    #[prost(string, repeated, tag = "12")]
    pub tags: Vec<String>,
    #[prost(message, optional, tag = "15")]
    pub reservation: Option<ApplicationId>,
    #[prost(string, optional, tag = "16")]
    pub node_label: Option<String>,
    #[prost(message, repeated, tag = "17")]
    pub master_requests: Vec<ResourceRequest>,
}

#[derive(Message)]
pub(super) struct ResourceRequest {
    #[prost(message, required, tag = "1")]
    pub priority: Priority,
    #[prost(string, required, tag = "2")]
    pub place: String,
    #[prost(message, required, tag = "3")]
    pub size: Resource,
    #[prost(int32, required, tag = "4")]
    pub containers: i32,
    #[prost(bool, required, tag = "5")]
    pub relax_locality: bool,
    #[prost(string, optional, tag = "6")]
    pub node_label: Option<String>,
}

/// How a NodeManager starts a container.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Launch {
    #[prost(message, repeated, tag = "1")]
    pub files: Vec<LinkedFile>,
    #[prost(bytes, required, tag = "2")]
    pub credentials: Vec<u8>,
    #[prost(btree_map = "string, string", tag = "4")]
    pub environment: std::collections::BTreeMap<String, String>,
    #[prost(string, required, tag = "5")]
    pub command: String,
    #[prost(message, repeated, tag = "6")]
    pub acls: Vec<Acl>,
    /// The settings with which the ResourceManager renews the tokens.
    #[prost(bytes, optional, tag = "8")]
    pub token_settings: Option<Vec<u8>>,
}

#[derive(Message)]
pub(super) struct LinkedFile {
    #[prost(string, required, tag = "1")]
    pub link: String,
    #[prost(message, required, tag = "2")]
    pub file: LocalResource,
}

#[derive(Message)]
pub(super) struct LocalResource {
    #[prost(message, required, tag = "1")]
    pub url: Url,
    #[prost(int64, required, tag = "2")]
    pub size: i64,
    #[prost(int64, required, tag = "3")]
    pub modified: i64,
    #[prost(int32, required, tag = "4")]
    pub kind: i32,
    #[prost(int32, required, tag = "5")]
    pub visibility: i32,
}

impl LocalResource {
    pub const ARCHIVE: i32 = 1;
    pub const FILE: i32 = 2;
    pub const PUBLIC: i32 = 1;
    pub const PRIVATE: i32 = 2;
    pub const APPLICATION: i32 = 3;
}

#[derive(Message)]
pub(super) struct Url {
    #[prost(string, required, tag = "1")]
    pub scheme: String,
    #[prost(string, optional, tag = "2")]
    pub host: Option<String>,
    /// -1 for none: an absent field would read as port 0.
    #[prost(int32, required, tag = "3")]
    pub port: i32,
    #[prost(string, required, tag = "4")]
    pub file: String,
}

#[derive(Message)]
pub(super) struct Acl {
    #[prost(int32, required, tag = "1")]
    pub access: i32,
    #[prost(string, required, tag = "2")]
    pub who: String,
}

impl Acl {
    pub const VIEW: i32 = 1;
    pub const MODIFY: i32 = 2;
}

/// The request of `registerApplicationMaster`.
#[derive(Message)]
pub(super) struct Register {
    #[prost(string, required, tag = "1")]
    pub host: String,
    #[prost(int32, required, tag = "2")]
    pub port: i32,
}

/// The request of `allocate`, which asks for nothing here and serves as the heartbeat.
#[derive(Message)]
pub(super) struct Heartbeat {
    #[prost(int32, required, tag = "4")]
    pub last_reply: i32,
    #[prost(float, required, tag = "5")]
    pub progress: f32,
}

/// The reply to `allocate`.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct HeartbeatReply {
    #[prost(int32, tag = "2")]
    pub number: i32,
    /// Sent when the ResourceManager has changed its key.
    #[prost(message, optional, tag = "12")]
    pub new_token: Option<TokenMessage>,
}

/// The request of `finishApplicationMaster`.
#[derive(Message)]
pub(super) struct Finish {
    #[prost(string, required, tag = "1")]
    pub diagnostics: String,
    #[prost(string, optional, tag = "2")]
    pub tracking_url: Option<String>,
    #[prost(int32, required, tag = "3")]
    pub outcome: i32,
}

impl Finish {
    pub const SUCCEEDED: i32 = 1;
    pub const FAILED: i32 = 2;
}

/// The reply to `finishApplicationMaster`.
#[derive(Message)]
pub(super) struct FinishReply {
    #[prost(bool, tag = "1")]
    pub recorded: bool,
}
