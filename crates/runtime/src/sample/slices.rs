//! Which slices of the input are sampled.
//!
//! The input is laid end to end and cut into equal *stretches*, and a seeded place in each is chosen. That serves sorted
//! input as well as any other. A slice is a few kilobytes at such a place or, where a file cannot be read from there,
//! the whole range of a split.

use std::ops::Range;

use howdah_format::InputFormat;
use howdah_format::codec::Codec;
use howdah_format::split::{FileRange, Split};

use crate::spec::StepSpec;
use crate::task::MapTask;

/// In sorted input a cut may be off by a stretch, so a part may be off by two.
const STRETCHES_PER_PART: u64 = 16;
const FEWEST_STRETCHES: u64 = 128;
/// Each may cost a Streaming job the start of a process.
const MOST_STRETCHES: u64 = 16_384;

/// How much is read at a place in plain text.
const TEXT_SLICE: u64 = 64 << 10;
/// Other files are read in blocks, and a slice in which none starts would be empty.
const BLOCK_SLICE: u64 = 1 << 20;

const SEED: u64 = 0x686f_7764_6168;

/// The input of one task of the sample.
pub(super) struct Slice {
    pub split: Split,
    /// How many stretches it stands for.
    pub stretches: u32,
    /// How many bytes of the input each of its own stands for.
    pub scale: f64,
    /// The container that reads it in the real job, known by the rank of its first map task.
    pub container: u32,
}

/// The slices of `all_tasks`, in input order. `map_groups` has the indices of each container's tasks.
pub(super) fn choose(spec: &StepSpec, all_tasks: &[MapTask], map_groups: &[Vec<u32>]) -> Vec<Slice> {
    let mut tasks = Vec::new();
    for group in map_groups {
        let container = group.first().map_or(0, |&first| all_tasks[first as usize].rank);
        tasks.extend(group.iter().map(|&index| (&all_tasks[index as usize], container)));
    }
    tasks.sort_by_key(|(task, _)| task.rank);
    // A generated task reads nothing, and counts as one byte.
    let size = |task: &MapTask| if task.split.ranges.is_empty() { 1 } else { task.split.length() };
    let count = (STRETCHES_PER_PART * u64::from(spec.reducers)).clamp(FEWEST_STRETCHES, MOST_STRETCHES);
    let stretch = all_tasks.iter().map(size).sum::<u64>() as f64 / count as f64;
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut chosen = (0..count).map(|number| ((number as f64 + random.f64()) * stretch) as u64).peekable();

    let mut slices = Vec::new();
    let mut range_start = 0;
    for (task, container) in tasks {
        let mut ranges: Vec<Option<&FileRange>> = task.split.ranges.iter().map(Some).collect();
        if ranges.is_empty() {
            ranges.push(None);
        }
        for range in ranges {
            let length = range.map_or(1, |range| range.length);
            let mut offsets = Vec::new();
            while let Some(byte) = chosen.next_if(|&byte| byte < range_start + length) {
                offsets.push(byte - range_start);
            }
            let format = spec.format_of_input(task.split.input as usize);
            for (bytes, stretches) in within(length, &offsets, range.and_then(|range| slice_length(format, range))) {
                let part = |range: &FileRange| FileRange {
                    start: range.start + bytes.start,
                    length: bytes.end - bytes.start,
                    ..range.clone()
                };
                let Split { hosts, input, rank, .. } = &task.split;
                let ranges = range.map(part).into_iter().collect();
                slices.push(Slice {
                    split: Split { ranges, hosts: hosts.clone(), input: *input, rank: *rank },
                    stretches,
                    scale: f64::from(stretches) * stretch / (bytes.end - bytes.start) as f64,
                    container,
                });
            }
            range_start += length;
        }
    }
    slices
}

/// How much to read at a place in `range`, unless it must be read whole.
fn slice_length(format: &InputFormat, range: &FileRange) -> Option<u64> {
    if !format.divisible(range) || format.has_row_groups(&range.path) {
        return None;
    }
    let is_plain_text = format.is_text() && Codec::of(range.path.as_std()).is_none();
    Some(if is_plain_text { TEXT_SLICE } else { BLOCK_SLICE })
}

/// The bytes to read of a range of `length` in which `offsets` were chosen, each with how many of those it serves.
fn within(length: u64, offsets: &[u64], slice_length: Option<u64>) -> Vec<(Range<u64>, u32)> {
    if offsets.is_empty() {
        return Vec::new();
    }
    // Slices that would cover much of the range cost more than one pass over it.
    let Some(slice_length) = slice_length.filter(|each| 2 * each * (offsets.len() as u64) < length) else {
        return vec![(0..length, offsets.len() as u32)];
    };
    let mut slices: Vec<(Range<u64>, u32)> = Vec::new();
    for &offset in offsets {
        let start = offset.min(length - slice_length);
        match slices.last_mut() {
            // No record is read twice, or a bad one would count twice against the job's limit.
            Some((bytes, stretches)) if start < bytes.end => {
                bytes.end = start + slice_length;
                *stretches += 1;
            }
            _ => slices.push((start..start + slice_length, 1)),
        }
    }
    slices
}

#[cfg(test)]
mod tests {
    use howdah_core::conf::Configuration;
    use howdah_store::Path;

    use super::*;
    use crate::spec::ProgramKind;

    #[test]
    fn text_is_sampled_in_slices_and_what_cannot_be_is_read_whole() {
        const LENGTH: u64 = 1 << 30;
        let spec = StepSpec::new(Configuration::empty(), ProgramKind::Compiled, &Path::parse("out").unwrap()).unwrap();
        let lengths = |name: &str| -> Vec<u64> {
            let path = Path::parse(name).unwrap();
            let ranges = vec![FileRange { path, start: 0, length: LENGTH, file_length: LENGTH, version: None }];
            let tasks = MapTask::number(vec![Split { ranges, ..Split::default() }]);
            choose(&spec, &tasks, &[vec![0]]).iter().map(|slice| slice.split.length()).collect()
        };
        assert_eq!(lengths("a.txt"), [TEXT_SLICE; FEWEST_STRETCHES as usize]);
        for name in ["a.gz", "a.parquet", "a.orc"] {
            assert_eq!(lengths(name), [LENGTH], "{name}");
        }
    }
}
