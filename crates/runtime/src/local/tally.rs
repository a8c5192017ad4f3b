//! The counters that a program does not report, which complete Hadoop's block.

use std::collections::BTreeMap;

use howdah_core::counters as c;
use howdah_core::counters::Counters;
use howdah_core::os;
use howdah_engine::Sorted;
use howdah_format::split::job_split;
use howdah_store::Path;

use crate::spec::{MAX_COUNTERS, StepSpec};
use crate::task::MapTask;

const SHUFFLE_ERRORS: [&str; 6] = ["BAD_ID", "CONNECTION", "IO_ERROR", "WRONG_LENGTH", "WRONG_MAP", "WRONG_REDUCE"];

/// How many records the maps handed to the shuffle.
pub(super) fn shuffled_records(reported: &Counters) -> u64 {
    let made = reported.value(c::MAP_OUTPUT_RECORDS) + reported.value(c::COMBINE_OUTPUT_RECORDS);
    made.saturating_sub(reported.value(c::COMBINE_INPUT_RECORDS))
}

/// What to add to the counters that the program has `reported`. `sorted` is `None` in a map-only job.
pub(super) fn remaining(
    spec: &StepSpec,
    tasks: &[MapTask],
    reported: &Counters,
    sorted: Option<&Sorted>,
    output_bytes: u64,
) -> Counters {
    let ranges = || tasks.iter().flat_map(|task| &task.split.ranges);
    let spilled = sorted.map_or(0, Sorted::spilled_bytes);
    let mut values = vec![
        (c::MAP_INPUT_RECORDS, 0),
        (c::MAP_OUTPUT_RECORDS, 0),
        (c::SPLIT_RAW_BYTES, job_split::size(tasks.iter().map(|task| &task.split), spec.api)),
        (c::FAILED_SHUFFLE, 0),
        (c::GC_TIME_MILLIS, 0),
        (c::COMMITTED_HEAP_BYTES, os::peak_memory()),
        (c::BYTES_READ, ranges().map(|range| range.length).sum()),
        (c::BYTES_WRITTEN, output_bytes),
    ];
    let mut counters = Counters::new();
    match sorted {
        None => values.extend([(c::SPILLED_RECORDS, 0), (c::MERGED_MAP_OUTPUTS, 0)]),
        Some(sorted) => {
            let outputs = tasks.len() as u64 * u64::from(spec.reducers);
            // The engine counts the bytes that it spills, not the records.
            let share = spilled as f64 / sorted.bytes().max(1) as f64;
            values.extend([
                (c::MAP_OUTPUT_BYTES, 0),
                (c::MAP_OUTPUT_MATERIALIZED_BYTES, sorted.bytes()),
                (c::COMBINE_INPUT_RECORDS, 0),
                (c::COMBINE_OUTPUT_RECORDS, 0),
                (c::REDUCE_INPUT_GROUPS, 0),
                (c::REDUCE_SHUFFLE_BYTES, sorted.bytes()),
                (c::REDUCE_INPUT_RECORDS, 0),
                (c::REDUCE_OUTPUT_RECORDS, 0),
                (c::SPILLED_RECORDS, (shuffled_records(reported) as f64 * share).ceil() as u64),
                (c::SHUFFLED_MAPS, outputs),
                (c::MERGED_MAP_OUTPUTS, outputs),
            ]);
            for name in SHUFFLE_ERRORS {
                counters.add("Shuffle Errors", name, 0);
            }
        }
    }
    for (counter, value) in values.into_iter().filter(|&(counter, _)| reported.value(counter) == 0) {
        counters.count(counter, value);
    }

    add_traffic(&mut counters, "FILE", spilled, spilled);
    add_traffic(&mut counters, &scheme(&spec.output), 0, output_bytes);
    let mut read_by_scheme = BTreeMap::new();
    for range in ranges() {
        // Hadoop counts what is read through a mount table or an archive under the store that holds it.
        let real = spec.files.outside_archive(&range.path).and_then(|path| spec.files.resolve(&path));
        *read_by_scheme.entry(scheme(real.as_ref().unwrap_or(&range.path))).or_insert(0) += range.length;
    }
    for (scheme, bytes) in read_by_scheme {
        add_traffic(&mut counters, &scheme, bytes, 0);
    }
    counters
}

/// Hadoop names a store's counters by its scheme, in upper case.
fn scheme(path: &Path) -> String {
    path.scheme().unwrap_or("file").to_ascii_uppercase()
}

/// Operations are not counted, as Hadoop does not count them on local files.
fn add_traffic(counters: &mut Counters, scheme: &str, read: u64, written: u64) {
    let all =
        [("BYTES_READ", read), ("BYTES_WRITTEN", written), ("READ_OPS", 0), ("LARGE_READ_OPS", 0), ("WRITE_OPS", 0)];
    for (name, value) in all {
        counters.add(c::FILE_SYSTEM_GROUP, &format!("{scheme}_{name}"), value as i64);
    }
}

/// Warns of a job that works here and would fail on a cluster.
pub(super) fn warn_of_hadoops_limit(spec: &StepSpec, counters: &Counters) {
    let limit = spec.limits.counters;
    let count = counters.iter().filter(|entry| !c::is_framework_group(entry.group)).count();
    if count as u64 > limit {
        log::warn!(target: "counters.Limits", "Too many counters for a cluster: {count} max={limit} ({MAX_COUNTERS})");
    }
}
