//! From the sampled keys to the cuts between parts.

use howdah_engine::Balance;

use super::slices::Slice;
use crate::executor::TaskSample;
use crate::spec::{Cut, SortKey};

/// A sampled key.
struct Point {
    sort_key: SortKey,
    /// See [`Cut::container`].
    container: u32,
    /// How many bytes of the mappers' records it stands for.
    bytes: u64,
}

impl Point {
    fn place(&self) -> (&SortKey, u32) {
        (&self.sort_key, self.container)
    }
}

/// The cuts that divide the job's records into `parts`, by what the tasks of `slices` have found. There are fewer than
/// the parts need if there are too few keys.
pub(super) fn choose(slices: &[Slice], samples: Vec<TaskSample>, parts: u32, may_divide_keys: bool) -> Vec<Cut> {
    let points = sorted_points(slices, samples);
    // Where each point starts in the sorted records, and then where the last ends.
    let mut starts = vec![0];
    for (number, point) in points.iter().enumerate() {
        starts.push(starts[number] + point.bytes);
    }
    let point_at = |byte: u64| starts.partition_point(|&start| start <= byte) - 1;

    let mut balance = Balance::new(starts[points.len()], parts, may_divide_keys);
    let mut cuts = Vec::new();
    while let Some(target) = balance.target() {
        let key = &points[point_at(target)].sort_key.key;
        let first_of_key = points.partition_point(|point| point.sort_key.key < *key);
        let after_key = points.partition_point(|point| point.sort_key.key <= *key);
        let number = point_at(balance.cut(starts[first_of_key]..starts[after_key]));
        let Some(point) = points.get(number) else { break };
        if number == first_of_key || number == after_key {
            cuts.push(Cut::before(point.sort_key.key.clone()));
            continue;
        }
        // These are the points of the same container that tie with this one.
        let first_tie = points.partition_point(|other| other.place() < point.place());
        let after_ties = points.partition_point(|other| other.place() <= point.place());
        let share = (starts[number] - starts[first_tie]) as f64 / (starts[after_ties] - starts[first_tie]) as f64;
        cuts.push(Cut { sort_key: point.sort_key.clone(), container: point.container, share });
    }
    cuts
}

/// All sampled keys in the job's order, and those that tie in input order.
fn sorted_points(slices: &[Slice], mut samples: Vec<TaskSample>) -> Vec<Point> {
    samples.sort_by_key(|sample| sample.rank);
    let mut points = Vec::new();
    for sample in samples {
        let Slice { scale, container, .. } = slices[sample.rank as usize];
        let bytes = (sample.bytes as f64 * scale / sample.keys.len() as f64).ceil() as u64;
        points.extend(sample.keys.into_iter().map(|sort_key| Point { sort_key, container, bytes }));
    }
    points.sort_by(|a, b| a.place().cmp(&b.place()));
    points
}
