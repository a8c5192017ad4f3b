//! The services that howdah calls: each one's protocol, credentials and addresses.

use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use super::address::{self, Address};
use super::{Client, Identity, Token};

/// How long a NameNode that has answered before may stay away; about what Hadoop's 15 failovers add up to.
const NAME_NODE_PATIENCE: Duration = Duration::from_secs(150);

/// One service, which may run on several servers of which one is active.
pub(super) struct Service {
    /// What messages call it.
    pub(super) name: &'static str,
    pub(super) protocol: &'static str,
    pub(super) addresses: Vec<Address>,
    /// The setting that names the server's Kerberos principal, unless only tokens are accepted.
    pub(super) principal_key: Option<&'static str>,
    /// The kind of token to look for in the process's token file.
    pub(super) token_kind: &'static str,
    /// The name that its tokens carry, where that is not a server's address.
    pub(super) token_service: Option<String>,
    /// How long to keep trying once the service is known to exist.
    pub(super) patience: Duration,
}

impl Client {
    /// The ResourceManager, as a client sees it: `ApplicationClientProtocol`.
    pub fn resource_manager(conf: &Configuration) -> Result<Self> {
        let service = Service {
            name: "ResourceManager",
            protocol: "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB",
            addresses: address::resource_managers(conf, "yarn.resourcemanager.address", 8032)?,
            principal_key: Some("yarn.resourcemanager.principal"),
            token_kind: "RM_DELEGATION_TOKEN",
            token_service: None,
            patience: resource_manager_patience(conf)?,
        };
        Self::new(conf, service, None)
    }

    /// The ResourceManager, as an application master sees it: `ApplicationMasterProtocol`, under the container's token.
    pub fn scheduler(conf: &Configuration) -> Result<Self> {
        let service = Service {
            name: "ResourceManager's scheduler",
            protocol: "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB",
            addresses: address::resource_managers(conf, "yarn.resourcemanager.scheduler.address", 8030)?,
            principal_key: None,
            token_kind: "YARN_AM_RM_TOKEN",
            token_service: None,
            patience: resource_manager_patience(conf)?,
        };
        let token = Identity::credentials()?.tokens().iter().find(|token| token.kind() == service.token_kind).cloned();
        let token = token.ok_or_else(|| Error::msg("the container's token file holds no YARN_AM_RM_TOKEN"))?;
        Self::new(conf, service, Some(token))
    }

    /// The NameNode of `hdfs://authority`.
    pub fn name_node(conf: &Configuration, authority: &str) -> Result<Self> {
        let name = address::name_service(conf, authority)?;
        let is_logical = !name.contains(':');
        let service = Service {
            name: "NameNode",
            protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol",
            addresses: address::name_nodes(conf, authority)?,
            principal_key: Some("dfs.namenode.kerberos.principal"),
            token_kind: "HDFS_DELEGATION_TOKEN",
            token_service: is_logical.then(|| format!("ha-hdfs:{name}")),
            patience: NAME_NODE_PATIENCE,
        };
        Self::new(conf, service, None)
    }

    /// The job history server, if the configuration names one.
    pub fn history_server(conf: &Configuration) -> Result<Option<Self>> {
        let Some(address) = Address::from_key(conf, "mapreduce.jobhistory.address", 10020)? else { return Ok(None) };
        let service = Service {
            name: "job history server",
            protocol: "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB",
            addresses: vec![address],
            principal_key: Some("mapreduce.jobhistory.principal"),
            token_kind: "MR_DELEGATION_TOKEN",
            token_service: None,
            patience: Duration::ZERO,
        };
        Self::new(conf, service, None).map(Some)
    }

    /// A running job's MRAppMaster. On a secure cluster `token` comes from the application's report.
    pub fn application_master(conf: &Configuration, host: &str, port: u16, token: Option<Token>) -> Result<Self> {
        let service = Service {
            name: "application master",
            protocol: "org.apache.hadoop.mapreduce.v2.api.MRClientProtocolPB",
            addresses: vec![Address::new(host, port, "named by the ResourceManager".to_owned())],
            principal_key: None,
            token_kind: "YARN_CLIENT_TOKEN",
            token_service: None,
            patience: Duration::ZERO,
        };
        Self::new(conf, service, token)
    }
}

fn resource_manager_patience(conf: &Configuration) -> Result<Duration> {
    let millis = conf.get_int("yarn.resourcemanager.connect.max-wait.ms", 900_000)?;
    Ok(u64::try_from(millis).map_or(Duration::MAX, Duration::from_millis))
}
