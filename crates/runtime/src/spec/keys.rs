//! The keys that describe a step.

pub use howdah_format::split::INPUT;

/// The key that names the output directory.
pub const OUTPUT: &str = "mapreduce.output.fileoutputformat.outputdir";
/// The key that gives the number of reducers.
pub const REDUCES: &str = "mapreduce.job.reduces";
/// The key that names the job.
pub const NAME: &str = "mapreduce.job.name";
/// The key that chooses where jobs run.
pub const FRAMEWORK: &str = "mapreduce.framework.name";
/// The key that turns a submission into a dry run, and names the directory for its staging files.
pub const DRY_RUN: &str = "howdah.dry-run.dir";
/// The directory of a dry run that only checks a native job, and stages nothing.
pub const CHECK_ONLY: &str = "/dev/null";
/// The two keys that name the input format: the old API's, and the new one's.
pub const INPUT_FORMAT: [&str; 2] = ["mapred.input.format.class", "mapreduce.job.inputformat.class"];
/// The two keys that name the output format: the old API's, and the new one's.
pub const OUTPUT_FORMAT: [&str; 2] = ["mapred.output.format.class", "mapreduce.job.outputformat.class"];
/// The keys that name the Writables of the output's keys and of its values.
pub const OUTPUT_CLASSES: [&str; 2] = ["mapreduce.job.output.key.class", "mapreduce.job.output.value.class"];

pub(super) const BASENAME: &str = "mapreduce.output.basename";
pub(super) const DEFAULT_BASENAME: &str = "part";
pub(super) const PROGRAM: &str = "howdah.program";
/// The job's operands, as a JSON array.
pub(super) const OPERANDS: &str = "howdah.args";
pub(super) const STEP: &str = "howdah.step";
pub(crate) const TEMPORARY_INPUT: &str = "howdah.input.temporary";
/// The items of `-files`.
pub(super) const FILES: &str = "tmpfiles";
pub(super) const MAP_ATTEMPTS: &str = "mapreduce.map.maxattempts";
pub(super) const REDUCE_ATTEMPTS: &str = "mapreduce.reduce.maxattempts";
pub(super) const MEMORY: &str = "howdah.memory";
pub(super) const WORKERS: &str = "howdah.workers";
pub(super) const LOCAL_DIRS: &str = "mapreduce.cluster.local.dir";
/// The key that asks for parts that are sorted when they are joined in order.
pub const TOTAL_ORDER: &str = "howdah.output.total-order";
pub(crate) const MAX_BAD_RECORDS: &str = "howdah.bad-records.max";
pub(crate) const ARCHIVE_SIZE: &str = "howdah.archive.max-size";
pub(crate) const MAX_COUNTERS: &str = "mapreduce.job.counters.max";
