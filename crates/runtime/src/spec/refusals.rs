//! Settings that would change a job's result on Hadoop, and that the native engine cannot honour.

use howdah_core::{Error, Result};
use howdah_store::{Pattern, commit};

use super::{Framework, ProgramKind, StepSpec, keys};

const JAVA: &str = "it names Java code, which a native job does not run";
const SKIPPING: &str = "howdah drops no task, and no record but those that howdah.bad-records.max sets aside";

/// These differ only in how a job's files reach its output directory, and howdah's own committers put the same there.
const FILE_COMMITTERS: &[&str] = &[
    "org.apache.hadoop.mapred.FileOutputCommitter",
    // EMR's.
    "org.apache.hadoop.mapred.DirectFileOutputCommitter",
];
const FILE_COMMITTER_FACTORIES: &[&str] = &[
    "org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory",
    "org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory",
    "org.apache.hadoop.mapreduce.lib.output.DataprocFileOutputCommitterFactory",
    "org.apache.hadoop.mapreduce.lib.output.committer.manifest.ManifestCommitterFactory",
    "org.apache.hadoop.fs.azurebfs.commit.AzureManifestCommitterFactory",
    "org.apache.hadoop.fs.s3a.commit.S3ACommitterFactory",
];

/// Each key, the values that mean Hadoop's usual behaviour, and why any other is refused.
const REFUSED: &[(&str, &[&str], &str)] = &[
    ("mapreduce.job.map.class", &[], JAVA),
    ("mapreduce.job.combine.class", &[], JAVA),
    ("mapreduce.job.reduce.class", &[], JAVA),
    ("mapreduce.job.combiner.group.comparator.class", &[], JAVA),
    ("mapreduce.input.pathFilter.class", &[], JAVA),
    ("mapred.map.runner.class", &[], JAVA),
    ("mapred.output.committer.class", FILE_COMMITTERS, JAVA),
    ("mapreduce.outputcommitter.factory.class", FILE_COMMITTER_FACTORIES, JAVA),
    ("mapreduce.job.encrypted-intermediate-data", &["false"], "howdah's spill files are private, but not encrypted"),
];

/// As [`REFUSED`], for keys that Hadoop acts on only in a cluster. A site's value says nothing of a local job.
const REFUSED_OF_CLUSTERS: &[(&str, &[&str], &str)] = &[
    ("mapreduce.map.failures.maxpercent", &["0"], SKIPPING),
    ("mapreduce.reduce.failures.maxpercent", &["0"], SKIPPING),
    ("mapreduce.map.skip.maxrecords", &["0"], SKIPPING),
    ("mapreduce.reduce.skip.maxgroups", &["0"], SKIPPING),
    ("mapreduce.job.committer.setup.cleanup.needed", &["true"], "howdah always commits a job's output"),
];

/// The values that mean Hadoop's usual partitioner, which a total order takes the place of.
const HASH_PARTITIONERS: &[&str] =
    &["org.apache.hadoop.mapred.lib.HashPartitioner", "org.apache.hadoop.mapreduce.lib.partition.HashPartitioner"];
const BY_RANGE: &str = "howdah.output.total-order chooses each key's reducer itself";

/// Settings of Streaming jobs, whose work the types and closures of a Rust job do.
const REFUSED_IN_RUST: &[&str] = &[
    "mapred.mapper.class",
    "mapred.combiner.class",
    "mapred.reducer.class",
    "mapred.partitioner.class",
    "mapreduce.job.partitioner.class",
    "mapreduce.job.output.key.comparator.class",
    "mapreduce.job.output.group.comparator.class",
    "mapreduce.partition.keycomparator.options",
    "mapreduce.partition.keypartitioner.options",
];
const IN_CODE: &str = "a Rust job's own code maps, partitions, orders and reduces";

impl StepSpec {
    /// Fails unless this step may write its output. `readers` are all steps of the job, this one included: an output
    /// that is to be replaced must hold nothing that any of them reads.
    pub fn check_output<'a>(&self, readers: impl IntoIterator<Item = &'a Self>) -> Result {
        let mut inputs = Vec::new();
        for step in readers {
            inputs.extend(step.input_paths());
            for side in step.side_files.iter() {
                inputs.push(side.path.with_path(Pattern::escape(side.path.as_std().as_os_str())));
            }
        }
        commit::check_output(&self.files, &self.conf, self.output_as_named(), &inputs)
    }

    /// Fails on the first setting that cannot be honoured. It is for the client: `job.xml` has some of these keys,
    /// put there for Hadoop's own half of a task.
    pub fn check_settings(&self) -> Result {
        let mut refused = REFUSED.to_vec();
        for &(key, usual, why) in REFUSED_OF_CLUSTERS {
            if self.framework != Framework::Local || !self.conf.is_from_site(key) {
                refused.push((key, usual, why));
            }
        }
        if self.program.kind == ProgramKind::Compiled {
            for key in REFUSED_IN_RUST {
                refused.push((key, &[], IN_CODE));
            }
        }
        if self.total_order && self.reducers == 0 {
            return Err(Error::usage(format!("{} needs reducers: a map-only job sorts nothing", keys::TOTAL_ORDER)));
        }
        if self.partitions_by_range() {
            for key in ["mapred.partitioner.class", "mapreduce.job.partitioner.class"] {
                refused.push((key, HASH_PARTITIONERS, BY_RANGE));
            }
        }
        for (key, usual, why) in refused {
            let value = self.conf.get_or(key, "")?;
            if !value.trim().is_empty() && !usual.iter().any(|usual| usual.eq_ignore_ascii_case(value.trim())) {
                let origin = self.conf.origin(key).map(|file| format!(" in {file}")).unwrap_or_default();
                return Err(Error::usage(format!("{key}={value}{origin} is not supported: {why}")));
            }
        }
        Ok(())
    }
}
