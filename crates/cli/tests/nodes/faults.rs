//! Doing harm to a cluster, and undoing it.

use std::fmt::{self, Display};

use howdah_core::os;
use rustix::process::{Pid, Signal};

use crate::cluster::Cluster;
use crate::containers;
use crate::plan::{Action, Fault, Target};

/// What a fault has done, until it is healed.
pub enum Harm {
    Dead {
        daemon: String,
    },
    Frozen {
        daemon: String,
    },
    Cut {
        node: u8,
    },
    /// The masters that were killed or frozen, as job and container.
    Masters(Vec<(String, String)>),
}

/// Carries out `fault`. `jobs` has the ids of the jobs that are running, with howdah's first.
pub fn strike(cluster: &dyn Cluster, fault: &Fault, jobs: &[String]) -> Harm {
    let is_silence = matches!(fault.action, Action::Silence(_));
    let daemon = match fault.target {
        Target::DataNode => format!("datanode-{}", fault.node),
        Target::NodeManager => format!("nodemanager-{}", busy_node(cluster, fault, jobs)),
        Target::ResourceManager => "resourcemanager".to_owned(),
        Target::Link => {
            let node = busy_node(cluster, fault, jobs);
            cluster.set_cut(node, true);
            return Harm::Cut { node };
        }
        Target::Master => {
            let mut masters = Vec::new();
            for job in jobs {
                for master in containers::of_job(cluster, job).into_iter().filter(containers::Container::is_master) {
                    master.signal(if is_silence { Signal::STOP } else { Signal::KILL });
                    masters.push((job.clone(), master.id));
                }
            }
            return Harm::Masters(masters);
        }
    };
    // The sandbox may take a tenth of a second to act, in which a quick job could end.
    os::signal_tree(Pid::from_raw(cluster.pid(&daemon)).unwrap(), Signal::STOP);
    if is_silence {
        cluster.set_frozen(&daemon, true);
        Harm::Frozen { daemon }
    } else {
        cluster.stop(&daemon);
        Harm::Dead { daemon }
    }
}

/// A node on which howdah's job has a container, if it has any.
fn busy_node(cluster: &dyn Cluster, fault: &Fault, jobs: &[String]) -> u8 {
    let containers = jobs.first().map(|job| containers::of_job(cluster, job)).unwrap_or_default();
    if containers.is_empty() { fault.node } else { containers[usize::from(fault.node) % containers.len()].node }
}

impl Harm {
    pub fn heal(self, cluster: &dyn Cluster) {
        match self {
            Self::Dead { daemon } => cluster.restart(&daemon),
            Self::Frozen { daemon } => cluster.set_frozen(&daemon, false),
            Self::Cut { node } => cluster.set_cut(node, false),
            Self::Masters(masters) => {
                for (job, id) in masters {
                    if let Some(master) = containers::of_job(cluster, &job).iter().find(|master| master.id == id) {
                        master.signal(Signal::CONT);
                    }
                }
            }
        }
    }

    /// Whether it met anything of the job `job`, or of an operation that is no job.
    pub fn touches(&self, job: Option<&String>) -> bool {
        match self {
            Self::Masters(masters) => masters.iter().any(|(owner, _)| Some(owner) == job),
            _ => true,
        }
    }
}

impl Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead { daemon } | Self::Frozen { daemon } => f.write_str(daemon),
            Self::Cut { node } => write!(f, "node{node}"),
            Self::Masters(masters) => write!(f, "{} of 2 masters", masters.len()),
        }
    }
}
