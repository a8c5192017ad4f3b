//! The limits that a job's queue sets for its master, as far as YARN tells them.

use howdah_core::Error;
use howdah_hdfs::rpc::Exception;

use super::messages::{QueueAnswer, QueueRequest};
use crate::remote::Cluster;
use crate::staging::Size;

/// How many MiB all the masters in `queue` may use on the nodes that have `label`.
///
/// Only the Capacity Scheduler tells. Nor is there an answer for a queue that a placement rule has yet to choose or
/// make, so a failure here is no reason not to submit.
pub(super) fn masters_share(cluster: &Cluster, queue: &str, label: Option<&str>) -> Option<u64> {
    let request = QueueRequest { name: queue.to_owned() };
    let unanswered = |error: &Error| log::debug!(target: "howdah.Submitter", "{}", error.message());
    let answer: QueueAnswer = cluster.resource_manager().call("getQueueInfo", &request).inspect_err(unanswered).ok()?;
    let queue = answer.queue?;
    let label = label.unwrap_or(&queue.default_label);
    let limits = &queue.partitions.iter().find(|partition| partition.label == label)?.limits;
    let share = limits.most.memory as f64 * f64::from(limits.masters_fraction);
    // A queue has no memory until the first nodes have joined.
    (share >= 1.0).then_some(share.round() as u64)
}

/// The queue's largest container, if `refusal` says that the master is too large for it. No call asks for that size.
pub(super) fn largest_container(refusal: &Exception) -> Option<Size> {
    let (_, rest) = refusal.message.split_once("maximum allowed allocation=<memory:")?;
    let (memory, rest) = rest.split_once(", vCores:")?;
    let (cores, _) = rest.split_once([',', '>'])?;
    Some(Size { memory: memory.parse().ok()?, cores: cores.parse().ok()? })
}
