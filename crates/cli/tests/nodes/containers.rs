//! A job's containers, found among this machine's processes by their working directories.

use std::collections::BTreeMap;
use std::fs;

use howdah_core::os;
use rustix::process::{Pid, Signal};

use crate::cluster::{Cluster, NODES};

pub struct Container {
    pub id: String,
    pub node: u8,
    processes: Vec<Pid>,
    /// The command line of its JVM or of howdah. It is empty while only the launch script runs.
    program: String,
}

impl Container {
    pub fn is_master(&self) -> bool {
        self.id.ends_with("_000001") && !self.program.is_empty()
    }

    pub fn is_map(&self) -> bool {
        self.program.contains("_m_0")
    }

    pub fn is_reduce(&self) -> bool {
        self.program.contains("_r_0")
    }

    pub fn signal(&self, signal: Signal) {
        for process in &self.processes {
            os::signal_tree(*process, signal);
        }
    }
}

/// The containers of a job that have a process now.
pub fn of_job(cluster: &dyn Cluster, job: &str) -> Vec<Container> {
    let application = job.replace("job", "application");
    let mut containers = BTreeMap::new();
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?)) else { continue };
        let Ok(directory) = fs::read_link(entry.path().join("cwd")) else { continue };
        let mut below = directory.iter().skip_while(|name| *name != application.as_str()).skip(1);
        let Some(id) = below.next().map(|id| id.to_string_lossy().into_owned()) else { continue };
        let Some(node) = (1..=NODES).find(|node| directory.starts_with(cluster.local_dir(*node))) else { continue };

        let new = Container { id: id.clone(), node, processes: Vec::new(), program: String::new() };
        let container = containers.entry(id).or_insert(new);
        container.processes.push(pid);
        let name = fs::read_to_string(entry.path().join("comm")).unwrap_or_default();
        if name == "java\n" || name.starts_with("howdah") {
            container.program += &fs::read_to_string(entry.path().join("cmdline")).unwrap_or_default();
        }
    }
    containers.into_values().collect()
}
