//! From the sampled keys to the cuts between parts.

use howdah_engine::Balance;

use super::slices::Slice;
use crate::executor::TaskSample;
use crate::spec::{Cut, SortKey};

/// A sampled key.
struct Point {
    sort_key: SortKey,
    /// Where in the input it was found.
    place: f64,
    /// How many bytes of the mappers' records it stands for.
    bytes: u64,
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
        let first_tie = points.partition_point(|other| other.sort_key < point.sort_key);
        let last_tie = points.partition_point(|other| other.sort_key <= point.sort_key) - 1;
        let ties = points[first_tie].place..points[last_tie].place;
        cuts.push(Cut { sort_key: point.sort_key.clone(), at: point.place, ties });
    }
    cuts
}

/// All sampled keys in the job's order, and those that tie in input order.
fn sorted_points(slices: &[Slice], samples: Vec<TaskSample>) -> Vec<Point> {
    let mut points = Vec::new();
    for sample in samples {
        let Slice { scale, places, .. } = &slices[sample.rank as usize];
        let bytes = (sample.bytes as f64 * scale / sample.keys.len() as f64).ceil() as u64;
        for ties in sample.keys.chunk_by(|a, b| a == b) {
            for (number, sort_key) in ties.iter().enumerate() {
                let fraction = (number as f64 + 0.5) / ties.len() as f64;
                let place = places.start + fraction * (places.end - places.start);
                points.push(Point { sort_key: sort_key.clone(), place, bytes });
            }
        }
    }
    points.sort_by(|a, b| a.sort_key.cmp(&b.sort_key).then(a.place.total_cmp(&b.place)));
    points
}
