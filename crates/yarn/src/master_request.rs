//! What the scheduler is asked for the master's container: how large it is, and on which nodes it may or should be.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_runtime::task::{MapTask, Submission};

use super::messages::{Nodes, NodesRequest, Priority, Resource, ResourceAmount, ResourceRequest};
use crate::remote::Cluster;
use crate::staging::{ContainerLayout, Size, resources, sharing};

const STRICT: &str = "mapreduce.job.am.strict-locality";
const ANYWHERE: &str = "*";
const DEFAULT_RACK: &str = "/default-rack";
/// Less input than this crosses the network sooner than the scheduler finds a certain node.
const WORTH_A_WAIT: u64 = 16 << 20;
const PREFERRED_NODES: usize = 3;

/// Where a master is asked for, and what it needs there besides memory and cores.
pub(super) struct MasterRequest {
    /// Each node, rack or `*`, and whether the request may be met there without naming a place inside it.
    places: BTreeMap<String, bool>,
    label: Option<String>,
    others: Vec<ResourceAmount>,
}

impl MasterRequest {
    /// `largest` is the cluster's largest container, which has every type of resource that the cluster knows.
    pub fn new(
        cluster: &Cluster,
        submission: &Submission,
        layout: &ContainerLayout,
        largest: &Resource,
    ) -> Result<Self> {
        let conf = &submission.step.spec.conf;
        check_types(conf, largest)?;
        let mut places = strict_places(conf)?;
        let is_strict = !places.is_empty();
        if !is_strict && layout.is_single() {
            places = places_near(cluster, &submission.tasks)?;
        }
        places.insert(ANYWHERE.to_owned(), !is_strict);

        let mut others = Vec::new();
        for amount in resources::others(conf, resources::MASTER)? {
            let unit = Some(amount.unit).filter(|unit| !unit.is_empty());
            others.push(ResourceAmount { name: amount.name, value: amount.value, unit });
        }
        Ok(Self { places, label: sharing::master_label(conf, layout.is_single())?, others })
    }

    /// The requests for a container of `size`.
    pub fn of_size(&self, size: Size) -> Vec<ResourceRequest> {
        let mut requests = Vec::new();
        for (place, &is_enough) in &self.places {
            requests.push(ResourceRequest {
                priority: Priority { level: 0 },
                place: place.clone(),
                size: Resource { memory: size.memory, cores: size.cores as u32, others: self.others.clone() },
                containers: 1,
                relax_locality: is_enough,
                // The scheduler takes the label from this request for all, and refuses it in any other.
                node_label: self.label.clone().filter(|_| place == ANYWHERE),
            });
        }
        requests
    }
}

/// The ResourceManager would drop a type that it does not know, in silence.
fn check_types(conf: &Configuration, largest: &Resource) -> Result {
    for prefix in [resources::MASTER, resources::MAP, resources::REDUCE] {
        for amount in resources::others(conf, prefix)? {
            if largest.others.iter().all(|known| known.name != amount.name) {
                return Err(Error::usage(format!("{}: the cluster has no resource of that type", amount.key)));
            }
        }
    }
    Ok(())
}

/// The places to which the job confines its master. Each item is `NODE`, `/RACK` or `/RACK/NODE`.
fn strict_places(conf: &Configuration) -> Result<BTreeMap<String, bool>> {
    let mut places = BTreeMap::new();
    for item in conf.get_list(STRICT)? {
        let (rack, node) = match item.split('/').collect::<Vec<_>>()[..] {
            [node] => (DEFAULT_RACK.to_owned(), Some(node)),
            ["", rack] if !rack.is_empty() => (format!("/{rack}"), None),
            ["", rack, node] if !rack.is_empty() && !node.is_empty() => (format!("/{rack}"), Some(node)),
            _ => return Err(Error::usage(format!("{STRICT} has {item:?}, which is not NODE, /RACK or /RACK/NODE"))),
        };
        if let Some(node) = node {
            places.insert(node.to_owned(), true);
            places.insert(rack, false);
        } else {
            places.entry(rack).or_insert(true);
        }
    }
    Ok(places)
}

/// The nodes that hold most of the input, and their racks, without which the scheduler ignores a wish for a node.
fn places_near(cluster: &Cluster, tasks: &[MapTask]) -> Result<BTreeMap<String, bool>> {
    let mut held: BTreeMap<&str, u64> = BTreeMap::new();
    for split in tasks.iter().map(|task| &task.split) {
        for host in &split.hosts {
            *held.entry(host).or_default() += split.length();
        }
    }
    if held.values().all(|&bytes| bytes < WORTH_A_WAIT) {
        return Ok(BTreeMap::new());
    }
    let request = NodesRequest { states: vec![NodesRequest::RUNNING] };
    let Nodes { nodes } = cluster.resource_manager().call("getClusterNodes", &request)?;
    let racks = nodes.into_iter().map(|node| (node.id.host, node.rack)).collect();
    Ok(best_places(&held, &racks))
}

/// `held` has the bytes on each host, and `racks` the rack of each host that runs containers.
fn best_places(held: &BTreeMap<&str, u64>, racks: &BTreeMap<String, String>) -> BTreeMap<String, bool> {
    let bytes_on = |host: &String| held.get(host.as_str()).copied().unwrap_or(0);
    // A node that has no more than every other is not worth asking for.
    let least = racks.keys().map(bytes_on).min().unwrap_or(0);
    let mut better: Vec<&String> = racks.keys().filter(|host| bytes_on(host) > least).collect();
    better.sort_by_key(|host| Reverse(bytes_on(host)));

    let mut places = BTreeMap::new();
    for host in better.into_iter().take(PREFERRED_NODES) {
        places.insert(host.clone(), true);
        places.insert(racks[host].clone(), true);
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(places: &BTreeMap<String, bool>) -> String {
        places.iter().map(|(place, is_enough)| format!("{place}={is_enough} ")).collect()
    }

    #[test]
    fn a_strict_node_closes_the_rest_of_its_rack() {
        let places = |list| strict_places(&Configuration::from_pairs([(STRICT, list)]));
        assert_eq!(text(&places("a, /r1,/r2/b,/r2").unwrap()), "/default-rack=false /r1=true /r2=false a=true b=true ");
        for wrong in ["/", "a/b", "/a/", "/a/b/c"] {
            assert!(places(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn only_nodes_that_run_containers_and_have_more_than_others_are_preferred() {
        let racks = ["a", "b", "c", "d", "e"].map(|host| (host.to_owned(), format!("/{host}"))).into();
        let held = [("a", 1), ("b", 5), ("c", 4), ("d", 3), ("storage-only", 9)].into();
        assert_eq!(text(&best_places(&held, &racks)), "/b=true /c=true /d=true b=true c=true d=true ");
        assert!(best_places(&["a", "b", "c", "d", "e"].map(|host| (host, 7)).into(), &racks).is_empty());
    }
}
