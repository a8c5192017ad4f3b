//! What the suite needs of a cluster, and the sandbox as one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use howdah_testkit::sandbox::Sandbox;

/// Nodes count from 1.
pub const NODES: u8 = 3;

/// These JVMs live for seconds, so their start is most of their cost.
pub const QUICK_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

/// Hadoop's own keys, which the daemons and both clients read from the same files.
const SETTINGS: &[(&str, &str)] = &[
    // A silent DataNode is given up after seconds, and the NameNode takes it for dead after 12.
    ("dfs.client.socket-timeout", "3000"),
    ("dfs.datanode.socket.write.timeout", "8000"),
    ("dfs.heartbeat.interval", "1"),
    ("dfs.namenode.heartbeat.recheck-interval", "1000"),
    ("dfs.client.retry.window.base", "500"),
    ("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", "3000"),
    ("dfs.blocksize", "4194304"),
    // Else a block may start on two nodes of the three, and whether a client outlives a fault is a matter of luck.
    ("dfs.namenode.redundancy.considerLoad", "false"),
    ("ipc.client.rpc-timeout.ms", "10000"),
    ("ipc.ping.interval", "5000"),
    ("ipc.client.connect.timeout", "2000"),
    ("ipc.client.connect.max.retries.on.timeouts", "2"),
    ("ipc.client.connect.retry.interval", "250"),
    ("yarn.client.nodemanager-connect.max-wait-ms", "2000"),
    ("yarn.client.nodemanager-connect.retry-interval-ms", "500"),
    ("yarn.resourcemanager.connect.retry-interval.ms", "500"),
    ("yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms", "1000"),
    ("yarn.resourcemanager.fs.state-store.uri", "file://${hadoop.tmp.dir}/applications"),
    ("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200"),
    ("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "200"),
    ("mapreduce.reduce.shuffle.connect.timeout", "3000"),
    ("mapreduce.reduce.shuffle.read.timeout", "5000"),
    ("mapreduce.reduce.shuffle.retry-delay.max.ms", "1000"),
    ("mapreduce.reduce.shuffle.maxfetchfailures", "2"),
    ("mapreduce.reduce.shuffle.max-fetch-failures-notifications", "1"),
    // One job may lose several masters, and the two clients' jobs run side by side.
    ("yarn.resourcemanager.am.max-attempts", "5"),
    ("mapreduce.am.max-attempts", "5"),
    ("yarn.scheduler.capacity.maximum-am-resource-percent", "0.7"),
    // Hadoop's client stages elsewhere, and the history's place would follow.
    ("mapreduce.jobhistory.intermediate-done-dir", "/tmp/hadoop-yarn/staging/history/done_intermediate"),
    // These only save time.
    ("yarn.nodemanager.container-monitor.enabled", "false"),
    ("yarn.app.mapreduce.am.admin-command-opts", QUICK_JVM),
    ("mapreduce.admin.map.child.java.opts", QUICK_JVM),
    ("mapreduce.admin.reduce.child.java.opts", QUICK_JVM),
    ("mapreduce.map.speculative", "false"),
    ("mapreduce.reduce.speculative", "false"),
    ("mapreduce.task.io.sort.mb", "8"),
];

/// Those settings, with the seconds after which a silent master is given up. Its JVM must be able to start in that
/// time. A silent NodeManager is given up after a quarter of it.
pub fn settings(expiry: u32) -> Vec<(&'static str, String)> {
    let mut settings: Vec<_> = SETTINGS.iter().map(|(key, value)| (*key, value.to_string())).collect();
    settings.push(("yarn.am.liveness-monitor.expiry-interval-ms", (expiry * 1000).to_string()));
    settings.push(("yarn.nm.liveness-monitor.expiry-interval-ms", (expiry * 250).to_string()));
    settings
}

/// A sandbox with those settings, and then `options`.
pub fn start_sandbox(expiry: u32, options: &[&str]) -> Sandbox {
    let mut all = vec![format!("--nodes={NODES}")];
    all.extend(settings(expiry).iter().map(|(key, value)| format!("-D{key}={value}")));
    let all: Vec<_> = all.iter().map(String::as_str).chain(options.iter().copied()).collect();
    Sandbox::start(&all)
}

/// A cluster whose directory and daemons are named as a sandbox's are.
pub trait Cluster {
    fn path(&self) -> &Path;
    fn pid(&self, daemon: &str) -> i32;
    fn stop(&self, daemon: &str);
    fn set_frozen(&self, daemon: &str, is_frozen: bool);
    fn restart(&self, daemon: &str);
    /// Cuts a node off from every other host, or joins it again.
    fn set_cut(&self, node: u8, is_cut: bool);
    /// Makes `command` run on a host from which the cluster can be reached.
    fn as_client(&self, command: Command) -> Command;

    fn conf_dir(&self) -> PathBuf {
        self.path().join("conf")
    }

    /// The directory under which a node's containers run.
    fn local_dir(&self, node: u8) -> PathBuf {
        let suffix = if node == 1 { String::new() } else { format!("-{node}") };
        self.path().join(format!("data/tmp/nm-local-dir{suffix}"))
    }

    /// Restarts the ResourceManager with or without a memory of its jobs.
    fn set_recovery(&self, is_on: bool) {
        let path = self.conf_dir().join("yarn-site.xml");
        // The last value of a key wins.
        let end = format!(
            "<property><name>yarn.resourcemanager.recovery.enabled</name><value>{is_on}</value></property></configuration>"
        );
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("</configuration>", &end)).unwrap();
        self.restart("resourcemanager");
    }
}

impl Cluster for Sandbox {
    fn path(&self) -> &Path {
        Sandbox::path(self)
    }

    fn pid(&self, daemon: &str) -> i32 {
        Sandbox::pid(self, daemon)
    }

    fn stop(&self, daemon: &str) {
        Sandbox::stop(self, daemon);
    }

    fn set_frozen(&self, daemon: &str, is_frozen: bool) {
        if is_frozen { self.freeze(daemon) } else { self.thaw(daemon) }
    }

    fn restart(&self, daemon: &str) {
        Sandbox::restart(self, daemon);
    }

    fn set_cut(&self, _: u8, _: bool) {
        panic!("a sandbox's nodes have no links to cut");
    }

    fn as_client(&self, command: Command) -> Command {
        command
    }
}
