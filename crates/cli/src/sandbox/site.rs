//! The sandbox's configuration files.

use std::collections::BTreeSet;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result, os};

use super::Shape;
use super::directory::SandboxDir;

/// Below the ports that the kernel hands to outgoing connections, so none is taken between our check and its use.
const PORTS: Range<u16> = 20_000..32_768;

/// The name of HDFS, and the ids of each pair, with `--failover`.
pub(super) const NAME_SERVICE: &str = "sandbox";
pub(super) const NAME_NODES: [&str; 2] = ["nn1", "nn2"];
pub(super) const RESOURCE_MANAGERS: [&str; 2] = ["rm1", "rm2"];

/// Where a DataNode keeps its blocks.
pub(super) const BLOCKS: &str = "data/blocks";

/// A key goes into the first file whose prefix it has.
const FILES: [(&str, &[&str]); 5] = [
    ("capacity-scheduler.xml", &["yarn.scheduler.capacity."]),
    ("mapred-site.xml", &["mapreduce.", "yarn.app.mapreduce."]),
    ("yarn-site.xml", &["yarn."]),
    ("hdfs-site.xml", &["dfs."]),
    ("core-site.xml", &[""]),
];

const FIXED: &[(&str, &str)] = &[
    ("dfs.datanode.hostname", "localhost"),
    ("dfs.namenode.safemode.extension", "0"),
    ("yarn.nodemanager.hostname", "localhost"),
    ("yarn.nodemanager.aux-services", "mapreduce_shuffle"),
    ("yarn.nodemanager.resource.memory-mb", "8192"),
    ("yarn.nodemanager.disk-health-checker.enable", "false"),
    // The NodeManager checks its disks once at the start even so, and by default uses none that is 90% full.
    ("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100"),
    ("yarn.scheduler.capacity.root.queues", "default"),
    ("yarn.scheduler.capacity.root.default.capacity", "100"),
    // The daemons start together and look for each other, and so few nodes can be asked for work often.
    ("ipc.client.connect.retry.interval", "250"),
    ("yarn.resourcemanager.connect.retry-interval.ms", "500"),
    ("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "100"),
    // A web page in the user's browser can reach loopback too.
    ("yarn.webapp.enable-rest-app-submissions", "false"),
    ("dfs.webhdfs.rest-csrf.enabled", "true"),
];

/// Hadoop shuns a node on which containers fail by its host's name, and here that would be every node.
const BLACKLISTING: [&str; 2] = [
    "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled",
    "yarn.app.mapreduce.am.job.node-blacklisting.enable",
];

/// What the settings depend on.
pub(super) struct SiteSettings<'a> {
    pub(super) dir: &'a SandboxDir,
    pub(super) shape: Shape,
    /// The class path of containers, as a comma list.
    pub(super) classpath: String,
    /// The options of every JVM in a container.
    pub(super) container_options: String,
    /// The user's own settings, which win.
    pub(super) overrides: &'a [(String, String)],
}

struct Site<'a> {
    conf: Configuration,
    /// The ports that have been given out.
    ports: &'a mut BTreeSet<u16>,
}

impl Site<'_> {
    fn port(&mut self) -> Result<u16> {
        for _ in 0..1000 {
            let port = fastrand::u16(PORTS);
            let is_free = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
            if is_free && self.ports.insert(port) {
                return Ok(port);
            }
        }
        Err(Error::msg("found no free port on 127.0.0.1"))
    }

    /// Gives each of the `services` of one daemon a free port.
    fn listen(&mut self, prefix: &str, services: &[&str], suffix: &str) -> Result {
        for service in services {
            let port = self.port()?;
            self.conf.set(format!("{prefix}.{service}address{suffix}"), format!("localhost:{port}"));
        }
        Ok(())
    }

    fn listen_as_resource_manager(&mut self, suffix: &str) -> Result {
        self.listen("yarn.resourcemanager", &["", "scheduler.", "resource-tracker.", "admin.", "webapp."], suffix)
    }

    /// The ports and directories of one node's DataNode and NodeManager. Nodes count from 1.
    fn node(&mut self, dir: &SandboxDir, node: u8) -> Result {
        self.listen("dfs.datanode", &["", "ipc.", "http."], "")?;
        self.listen("yarn.nodemanager", &["", "localizer.", "webapp."], "")?;
        let shuffle = self.port()?;
        self.conf.set("mapreduce.shuffle.port", shuffle);
        self.conf.set("dfs.datanode.data.dir", format!("file://{}", dir.path_text(&of_node(BLOCKS, node))));
        self.conf.set("yarn.nodemanager.local-dirs", of_node("${hadoop.tmp.dir}/nm-local-dir", node));
        self.conf.set("yarn.nodemanager.recovery.dir", of_node("${hadoop.tmp.dir}/yarn-nm-recovery", node));
        self.conf.set("yarn.nodemanager.log-dirs", dir.path_text(&of_node("logs/containers", node)));
        Ok(())
    }

    fn single_masters(&mut self, dir: &SandboxDir) -> Result {
        let port = self.port()?;
        self.conf.set("fs.defaultFS", format!("hdfs://localhost:{port}"));
        self.conf.set("dfs.namenode.name.dir", format!("file://{}", dir.path_text("data/name")));
        self.listen("dfs.namenode", &["http-"], "")?;
        self.listen_as_resource_manager("")
    }

    /// Pairs that share a directory and are switched by command, which needs neither ZooKeeper nor JournalNodes.
    fn paired_masters(&mut self, dir: &SandboxDir) -> Result {
        let uri = |name: &str| format!("file://{}", dir.path_text(name));
        for id in NAME_NODES {
            self.listen("dfs.namenode", &["rpc-", "http-"], &format!(".{NAME_SERVICE}.{id}"))?;
            self.conf.set(format!("dfs.namenode.name.dir.{NAME_SERVICE}.{id}"), uri(&format!("data/name-{id}")));
        }
        for id in RESOURCE_MANAGERS {
            self.listen_as_resource_manager(&format!(".{id}"))?;
        }
        let conf = &mut self.conf;
        conf.set("fs.defaultFS", format!("hdfs://{NAME_SERVICE}"));
        conf.set("dfs.nameservices", NAME_SERVICE);
        conf.set(format!("dfs.ha.namenodes.{NAME_SERVICE}"), NAME_NODES.join(","));
        conf.set("dfs.namenode.shared.edits.dir", uri("data/edits"));
        conf.set(
            format!("dfs.client.failover.proxy.provider.{NAME_SERVICE}"),
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
        );
        conf.set("yarn.resourcemanager.ha.enabled", true);
        conf.set("yarn.resourcemanager.ha.automatic-failover.enabled", false);
        conf.set("yarn.resourcemanager.ha.rm-ids", RESOURCE_MANAGERS.join(","));
        conf.set("yarn.resourcemanager.cluster-id", NAME_SERVICE);
        conf.set("yarn.resourcemanager.recovery.enabled", true);
        conf.set("yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms", 1000);
        conf.set("yarn.resourcemanager.fs.state-store.uri", uri("data/applications"));
        Ok(())
    }
}

/// A directory's name for one node. The first node's has no number, so a sandbox can gain nodes and keep its files.
pub(super) fn of_node(directory: &str, node: u8) -> String {
    if node == 1 { directory.to_owned() } else { format!("{directory}-{node}") }
}

/// Chooses ports, and writes the files of `conf`, which describe the first node. Returns for each node the `-D` options
/// by which its daemons differ from those files.
pub(super) fn write(settings: &SiteSettings) -> Result<Vec<Vec<String>>> {
    let (dir, shape) = (settings.dir, settings.shape);
    let mut ports = BTreeSet::new();
    let mut node_options = vec![Vec::new()];
    for node in 2..=shape.nodes {
        let mut own = Site { conf: Configuration::default(), ports: &mut ports };
        own.node(dir, node)?;
        if let Some((key, _)) = settings.overrides.iter().find(|(key, _)| own.conf.iter().any(|(own, _)| own == key)) {
            return Err(Error::usage(format!("{key} cannot be set with --nodes, since each node needs its own")));
        }
        node_options.push(own.conf.iter().map(|(key, value)| format!("-D{key}={value}")).collect());
    }

    let mut site = Site { conf: Configuration::from_pairs(FIXED.iter().copied()), ports: &mut ports };
    if shape.failover {
        site.paired_masters(dir)?;
    } else {
        site.single_masters(dir)?;
    }
    site.node(dir, 1)?;
    site.listen("mapreduce.jobhistory", &["", "webapp.", "admin."], "")?;

    let mut conf = site.conf;
    conf.set("dfs.replication", shape.nodes.min(3));
    conf.set("mapreduce.framework.name", if shape.hdfs_only { "local" } else { "yarn" });
    if shape.nodes > 1 {
        for key in BLACKLISTING {
            conf.set(key, false);
        }
    }
    conf.set("hadoop.tmp.dir", dir.path_text("data/tmp"));
    conf.set("yarn.nodemanager.resource.cpu-vcores", os::cores());
    conf.set("yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS", &settings.container_options);
    conf.set("yarn.application.classpath", &settings.classpath);
    conf.set("mapreduce.application.classpath", &settings.classpath);
    for (key, value) in settings.overrides {
        conf.set(key, value);
    }

    let file_of = |key: &str| FILES.iter().position(|(_, prefixes)| prefixes.iter().any(|p| key.starts_with(p)));
    let save = |name: &str, text: &str| {
        let path = dir.join("conf").join(name);
        fs::write(&path, text).context(|| path.display())
    };
    for (index, (name, _)) in FILES.iter().enumerate() {
        save(name, &Configuration::from_pairs(conf.iter().filter(|(key, _)| file_of(key) == Some(index))).to_xml())?;
    }
    save("log4j.properties", include_str!("log4j.properties"))?;
    Ok(node_options)
}
