//! Stock Hadoop on hosts with their own names and addresses: three nodes, and `master` for the rest and the clients.
//!
//! A sandbox never listens beyond loopback, so these daemons are started here. They use Hadoop's usual ports, on a
//! network that nothing outside their namespaces can reach.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::{env, iter};

use howdah_core::conf::Configuration;
use howdah_core::os;
use howdah_testkit::{Outcome, hadoop};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal};

use crate::cluster::{self, Cluster, NODES};
use crate::{HANG_LIMIT, wait_until};

const SETTINGS: &[(&str, &str)] = &[
    ("fs.defaultFS", "hdfs://master:8020"),
    ("dfs.namenode.safemode.extension", "0"),
    ("mapreduce.framework.name", "yarn"),
    ("mapreduce.jobhistory.address", "master:10020"),
    ("mapreduce.jobhistory.webapp.address", "master:19888"),
    ("yarn.resourcemanager.hostname", "master"),
    ("yarn.nodemanager.address", "${yarn.nodemanager.hostname}:8041"),
    ("yarn.nodemanager.aux-services", "mapreduce_shuffle"),
    ("yarn.nodemanager.disk-health-checker.enable", "false"),
    // The NodeManager checks its disks once at the start even so, and by default uses none that is 90% full.
    ("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100"),
    ("yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS", JAVA_OPTIONS),
    ("yarn.scheduler.capacity.root.queues", "default"),
    ("yarn.scheduler.capacity.root.default.capacity", "100"),
];
const JAVA_OPTIONS: &str = "--add-opens=java.base/java.lang=ALL-UNNAMED -Djava.net.preferIPv4Stack=true";

/// The class of a daemon, and what it logs when it is ready.
fn class_and_ready_line(daemon: &str) -> (&'static str, &'static str) {
    match daemon.split('-').next().unwrap() {
        "namenode" => ("hdfs.server.namenode.NameNode", "Leaving safe mode"),
        "datanode" => ("hdfs.server.datanode.DataNode", "Successfully sent block report"),
        "resourcemanager" => ("yarn.server.resourcemanager.ResourceManager", "Transitioned to active state"),
        "nodemanager" => ("yarn.server.nodemanager.NodeManager", "Registered with ResourceManager"),
        _ => ("mapreduce.v2.hs.JobHistoryServer", "Instantiated HistoryClientService"),
    }
}

/// The hosts and their daemons. Dropping it removes them.
pub struct Hosts {
    root: PathBuf,
    /// The start of each namespace's name, which no other run has.
    prefix: String,
    keeper: Child,
    jars: PathBuf,
    daemons: Mutex<HashMap<String, Child>>,
}

impl Hosts {
    pub fn start(expiry: u32) -> Self {
        assert!(rustix::process::geteuid().is_root(), "only root can make network namespaces");
        let jars = hadoop::jars("3.5.0", "daemons")[0].with_file_name("*");
        let root = tempfile::TempDir::with_prefix("howdah-hosts-").unwrap().keep().canonicalize().unwrap();
        let prefix = format!("howdah-{}-{:04x}", process::id(), fastrand::u16(..));
        let mut keeper = Command::new("sh");
        // A group of its own keeps Ctrl-C from it, so that it can tidy up.
        keeper.args(["-c", include_str!("hosts.sh"), "hosts.sh", &prefix]).arg(&root).process_group(0);
        let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut ready = String::new();
        BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut ready).unwrap();
        let hosts = Self { root, prefix, keeper, jars, daemons: Mutex::default() };
        assert_eq!(ready, "ready\n", "the hosts could not be made");

        hosts.write_conf(expiry);
        let mut daemons = vec!["resourcemanager".to_owned(), "namenode".to_owned(), "historyserver".to_owned()];
        daemons.extend((1..=NODES).flat_map(|node| [format!("datanode-{node}"), format!("nodemanager-{node}")]));
        Outcome::of(hosts.java("namenode").arg("-format")).success();
        for daemon in &daemons {
            hosts.spawn(daemon);
            // The history server gives up if HDFS is not there.
            if daemon == "namenode" {
                hosts.wait_for(daemon);
            }
        }
        for daemon in &daemons {
            hosts.wait_for(daemon);
        }
        hosts
    }

    fn write_conf(&self, expiry: u32) {
        for directory in ["conf/webapps/hdfs", "conf/webapps/datanode", "conf/webapps/static", "logs"] {
            fs::create_dir_all(self.root.join(directory)).unwrap();
        }
        let mut conf = Configuration::from_pairs(SETTINGS.iter().copied());
        for (key, value) in cluster::settings(expiry) {
            conf.set(key, value);
        }
        conf.set("hadoop.tmp.dir", self.root.join("data/tmp").display());
        for key in ["yarn.application.classpath", "mapreduce.application.classpath"] {
            conf.set(key, format!("{},{}", self.conf_dir().display(), self.jars.display()));
        }
        // Each of Hadoop's defaults is overridden by the file that is read after it.
        for name in ["core-site", "hdfs-site", "yarn-site", "mapred-site", "capacity-scheduler"] {
            fs::write(self.conf_dir().join(format!("{name}.xml")), conf.to_xml()).unwrap();
        }
        fs::write(self.conf_dir().join("log4j.properties"), include_str!("../../src/sandbox/log4j.properties"))
            .unwrap();
    }

    /// The same command, run on `host`.
    fn on(&self, host: &str, command: &Command) -> Command {
        const ENTER: &str = r#"hostname "$0" && mount --bind "$1" /etc/hosts && shift && exec "$@""#;
        let mut entered = Command::new("ip");
        entered.args([
            "netns",
            "exec",
            &format!("{}-{host}", self.prefix),
            "unshare",
            "--uts",
            "sh",
            "-c",
            ENTER,
            host,
        ]);
        entered.arg(self.root.join("hosts")).args(iter::once(command.get_program()).chain(command.get_args()));
        entered.current_dir(command.get_current_dir().unwrap_or(&self.root));
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => entered.env(name, value),
                None => entered.env_remove(name),
            };
        }
        entered
    }

    fn java(&self, daemon: &str) -> Command {
        let mut java = Command::new(hadoop::jdk_tool("java"));
        java.env("JAVA_HOME", java_home()).env("HADOOP_CONF_DIR", self.conf_dir());
        java.args(cluster::QUICK_JVM.split(' ')).arg("-Xmx512m");
        java.args(JAVA_OPTIONS.split(' ')).arg(format!("-Djava.io.tmpdir={}", self.root.display()));
        java.arg(format!("-Dhadoop.log.dir={}/logs", self.root.display()));
        java.arg("-cp").arg(env::join_paths([&self.conf_dir(), &self.jars]).unwrap());
        java.arg(format!("org.apache.hadoop.{}", class_and_ready_line(daemon).0));
        let Some((_, node)) = daemon.split_once('-') else { return self.on("master", &java) };
        // The hosts share one disk, so each needs directories of its own.
        java.arg(format!("-Ddfs.datanode.data.dir={}/data/blocks-{node}", self.root.display()));
        java.arg(format!("-Dyarn.nodemanager.local-dirs={}", self.local_dir(node.parse().unwrap()).display()));
        java.arg(format!("-Dyarn.nodemanager.log-dirs={}/logs/containers-{node}", self.root.display()));
        self.on(&format!("node{node}"), &java)
    }

    fn log(&self, daemon: &str) -> PathBuf {
        self.root.join(format!("logs/{daemon}.log"))
    }

    fn spawn(&self, daemon: &str) {
        let _ = fs::rename(self.log(daemon), self.log(&format!("{daemon}.{}", os::now_millis())));
        let log = File::create(self.log(daemon)).unwrap();
        let child = self.java(daemon).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        self.daemons.lock().insert(daemon.to_owned(), child.unwrap());
    }

    fn wait_for(&self, daemon: &str) {
        let log = || String::from_utf8_lossy(&fs::read(self.log(daemon)).unwrap()).into_owned();
        let is_ready = || log().contains(class_and_ready_line(daemon).1);
        let has_ended = || self.daemons.lock().get_mut(daemon).unwrap().try_wait().unwrap().is_some();
        wait_until(HANG_LIMIT, || has_ended() || is_ready());
        assert!(is_ready(), "{daemon} did not start:\n{}", log());
    }
}

/// A NodeManager passes this on to its containers.
fn java_home() -> OsString {
    env::var_os("JAVA_HOME").unwrap_or_else(|| {
        let path = env::var_os("PATH").unwrap();
        let java = env::split_paths(&path).find_map(|bin| bin.join("java").canonicalize().ok()).unwrap();
        java.ancestors().nth(2).unwrap().into()
    })
}

impl Cluster for Hosts {
    fn path(&self) -> &Path {
        &self.root
    }

    fn pid(&self, daemon: &str) -> i32 {
        self.daemons.lock()[daemon].id().cast_signed()
    }

    fn stop(&self, daemon: &str) {
        if let Some(mut child) = self.daemons.lock().remove(daemon) {
            os::signal_tree(Pid::from_child(&child), Signal::KILL);
            child.wait().unwrap();
        }
    }

    fn set_frozen(&self, daemon: &str, is_frozen: bool) {
        os::signal_tree(Pid::from_raw(self.pid(daemon)).unwrap(), if is_frozen { Signal::STOP } else { Signal::CONT });
    }

    fn restart(&self, daemon: &str) {
        self.stop(daemon);
        self.spawn(daemon);
        self.wait_for(daemon);
    }

    fn set_cut(&self, node: u8, is_cut: bool) {
        let (switch, port) = (format!("{}-switch", self.prefix), format!("node{node}"));
        let state = if is_cut { "down" } else { "up" };
        Outcome::of(Command::new("ip").args(["-n", &switch, "link", "set", "dev", &port, state])).success();
    }

    fn as_client(&self, command: Command) -> Command {
        self.on("master", &command)
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        // Waiting closes standard input first.
        let _ = self.keeper.wait();
    }
}
