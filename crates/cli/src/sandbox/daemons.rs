//! Which daemons the sandbox runs, and what their logs say when they are ready.

use super::Shape;
use super::site::{NAME_NODES, RESOURCE_MANAGERS};

/// A kind of daemon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    NameNode,
    DataNode,
    ResourceManager,
    NodeManager,
    HistoryServer,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::NameNode => "namenode",
            Self::DataNode => "datanode",
            Self::ResourceManager => "resourcemanager",
            Self::NodeManager => "nodemanager",
            Self::HistoryServer => "historyserver",
        }
    }

    /// Its main class, in package `org.apache.hadoop`.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::NameNode => "hdfs.server.namenode.NameNode",
            Self::DataNode => "hdfs.server.datanode.DataNode",
            Self::ResourceManager => "yarn.server.resourcemanager.ResourceManager",
            Self::NodeManager => "yarn.server.nodemanager.NodeManager",
            Self::HistoryServer => "mapreduce.v2.hs.JobHistoryServer",
        }
    }

    /// What it logs when it is ready for work.
    pub(super) fn ready_line(self) -> &'static str {
        match self {
            Self::NameNode => "Leaving safe mode",
            Self::DataNode => "Successfully sent block report",
            Self::ResourceManager => "Transitioned to active state",
            Self::NodeManager => "Registered with ResourceManager",
            Self::HistoryServer => "Instantiated HistoryClientService",
        }
    }

    /// For a master: the role of its workers, and what it logs when one of them joins.
    pub(super) fn workers(self) -> Option<(Self, &'static str)> {
        match self {
            Self::NameNode => Some((Self::DataNode, "Processing first storage report")),
            Self::ResourceManager => Some((Self::NodeManager, "registered with capability")),
            _ => None,
        }
    }
}

/// What is particular to a daemon of which `--failover` runs two.
#[derive(Clone, Copy)]
pub(super) struct Paired {
    /// Which of the two it is.
    pub(super) id: &'static str,
    /// What it logs when it can be made active, and the tool that does it.
    pub(super) standby_line: &'static str,
    pub(super) admin: &'static str,
}

/// One JVM of the cluster.
#[derive(Clone)]
pub(super) struct Daemon {
    /// What the user calls it, and the name of its log.
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) args: Vec<String>,
    pub(super) paired: Option<Paired>,
}

impl Daemon {
    fn only(role: Role) -> Self {
        Self { name: role.name().to_owned(), role, args: Vec::new(), paired: None }
    }

    fn of_pair(role: Role, id_option: String, paired: Paired) -> Self {
        Self { name: format!("{}-{}", role.name(), paired.id), role, args: vec![id_option], paired: Some(paired) }
    }
}

/// The option that tells a NameNode which of the pair it is.
pub(super) fn name_node_option(id: &str) -> String {
    format!("-Ddfs.ha.namenode.id={id}")
}

/// Every daemon of a sandbox. `node_options` has the options of each node.
pub(super) fn list(shape: Shape, node_options: &[Vec<String>]) -> Vec<Daemon> {
    let mut daemons = Vec::new();
    if shape.failover {
        for id in NAME_NODES {
            let paired =
                Paired { id, standby_line: "Starting standby checkpoint thread", admin: "hdfs.tools.DFSHAAdmin" };
            daemons.push(Daemon::of_pair(Role::NameNode, name_node_option(id), paired));
        }
        for id in RESOURCE_MANAGERS {
            let paired = Paired { id, standby_line: "IPC Server listener on", admin: "yarn.client.cli.RMAdminCLI" };
            daemons.push(Daemon::of_pair(Role::ResourceManager, format!("-Dyarn.resourcemanager.ha.id={id}"), paired));
        }
    } else {
        daemons.extend([Role::NameNode, Role::ResourceManager].map(Daemon::only));
    }
    for role in [Role::DataNode, Role::NodeManager] {
        for (index, options) in node_options.iter().enumerate() {
            let name = if shape.nodes == 1 { role.name().to_owned() } else { format!("{}-{}", role.name(), index + 1) };
            daemons.push(Daemon { name, role, args: options.clone(), paired: None });
        }
    }
    daemons.push(Daemon::only(Role::HistoryServer));
    if shape.hdfs_only {
        daemons.retain(|daemon| matches!(daemon.role, Role::NameNode | Role::DataNode));
    }
    daemons
}
