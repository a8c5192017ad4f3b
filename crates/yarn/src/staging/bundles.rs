//! Which map tasks share a container.
//!
//! Compiled code reads a block of HDFS in less time than a container's JVM takes to start, so a Rust job gives each
//! container several splits. They are neighbours in input order, which keeps the order of a key's values.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use howdah_format::split::Split;
use howdah_runtime::task::{MapTask, Submission};
use howdah_store::Path;

use super::ContainerLayout;

/// Opening a file costs about as much as reading this many bytes of it.
const FILE_COST: u64 = 1 << 20;

/// The indices of the tasks of each of many containers, in the order that the containers are asked for.
pub(crate) fn of(submission: &Submission, layout: &ContainerLayout) -> Option<Vec<Vec<u32>>> {
    let tasks = &submission.tasks;
    match *layout {
        ContainerLayout::Single { .. } => None,
        ContainerLayout::Many { input_per_map: 0, .. } => Some(tasks.iter().map(|task| vec![task.index]).collect()),
        ContainerLayout::Many { input_per_map, .. } => Some(pack(tasks, input_per_map)),
    }
}

/// Cuts the input into about equal shares of `most` at most, and two at least. A task goes where its middle lies.
fn pack(tasks: &[MapTask], most: u64) -> Vec<Vec<u32>> {
    let cost = |task: &MapTask| task.split.length().max(FILE_COST);
    let total: u64 = tasks.iter().map(cost).sum();
    let share = total.div_ceil(total.div_ceil(most).max(2));
    let mut in_order: Vec<_> = tasks.iter().collect();
    in_order.sort_by_key(|task| task.rank);

    let mut bundles: BTreeMap<u64, Vec<u32>> = BTreeMap::new();
    let mut before = 0;
    for task in in_order {
        bundles.entry((before + cost(task) / 2) / share).or_default().push(task.index);
        before += cost(task);
    }
    bundles.into_values().collect()
}

/// A container's input as one split, whose first hosts are those that hold most of it.
pub(super) fn split(tasks: &[MapTask], bundle: &[u32]) -> Split {
    let splits = || bundle.iter().map(|&index| &tasks[index as usize].split);
    let mut held = BTreeMap::new();
    for split in splits() {
        for host in &split.hosts {
            *held.entry(host).or_insert(0) += split.length();
        }
    }
    let mut hosts: Vec<_> = splits().flat_map(|split| split.hosts.clone()).collect();
    hosts.sort_by_key(|host| Reverse(held[host]));
    hosts.retain(|host| held.remove(host).is_some());
    let mut ranges: Vec<_> = splits().flat_map(|split| split.ranges.clone()).collect();
    // A task's JVM reads nothing, but sets up the file system of its split. For an object that would need a connector.
    for object in ranges.iter_mut().filter(|range| range.version.is_some()) {
        object.path = Path::local("/dev/null".as_ref());
    }
    Split { ranges, hosts, ..Split::default() }
}

#[cfg(test)]
mod tests {
    use howdah_format::split::FileRange;

    use super::*;

    fn tasks(splits: impl IntoIterator<Item = (u64, &'static str)>) -> Vec<MapTask> {
        let split = |(rank, (mebibytes, hosts)): (u32, (u64, &str))| {
            let length = mebibytes << 20;
            let range =
                FileRange { path: Path::parse("a").unwrap(), start: 0, length, file_length: length, version: None };
            Split { ranges: vec![range], hosts: hosts.split(' ').map(str::to_owned).collect(), input: 0, rank }
        };
        MapTask::number((0..).zip(splits).map(split).collect())
    }

    #[test]
    fn bundles_hold_every_task_once_in_input_order() {
        let mut random = fastrand::Rng::with_seed(5);
        for count in 0..60 {
            let tasks = tasks((0..count).map(|_| (random.u64(..200), "h")));
            let ranks: Vec<_> = pack(&tasks, 512 << 20).concat().iter().map(|&it| tasks[it as usize].rank).collect();
            assert_eq!(ranks, (0..count).collect::<Vec<_>>());
        }
    }

    #[test]
    fn shares_are_even() {
        let sizes =
            |count, each| pack(&tasks(vec![(each, "h"); count]), 512 << 20).iter().map(Vec::len).collect::<Vec<_>>();
        assert_eq!(sizes(9, 128), [3, 3, 3]);
        assert_eq!(sizes(2, 0), [1, 1]);
        assert_eq!(sizes(1200, 0), [400; 3]);
    }

    #[test]
    fn the_host_with_most_of_a_bundle_comes_first() {
        let split = split(&tasks([(3, "b a"), (2, "c a"), (1, "d")]), &[0, 1, 2]);
        assert_eq!((split.hosts.join(" ").as_str(), split.length()), ("a b c d", 6 << 20));
    }
}
