//! Several outputs of one job. Each is a sub-directory of the job's output, so one commit publishes them all.

use std::fmt::Display;
use std::rc::Rc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_runtime::spec;

use super::dataset::Dataset;
use super::datum::Datum;
use super::define::Job;
use super::draft::SharedDraft;
use super::flow::{Mapped, Reduced};
use super::plan::Plan;
use super::stage::Stage;

/// How the keys start that say how an output is written.
const OUTPUT_KEYS: [&str; 10] = [
    "avro.",
    "howdah.csv.",
    "howdah.output.",
    "io.compression.",
    "mapred.output.",
    "mapreduce.job.outputformat.class",
    "mapreduce.output.",
    "orc.",
    "parquet.",
    "zlib.",
];

/// Those among them that speak of the commit, which all outputs share.
const COMMIT_KEYS: [&str; 4] = ["howdah.output.mode", "howdah.output.sync", "mapred.output.dir", spec::OUTPUT];

/// One of several outputs, which waits for [`Job::write_all`].
#[must_use]
pub struct Output {
    draft: SharedDraft,
    /// Its place among the job's outputs.
    index: usize,
    settings: Vec<(String, String)>,
}

impl Output {
    pub(super) fn new((draft, stage): (SharedDraft, Stage), name: &str) -> Self {
        if let Err(error) = howdah_format::check_output_name(name) {
            draft.borrow_mut().refuse(error);
        }
        let index = draft.borrow_mut().add_output(stage, name);
        Self { draft, index, settings: Vec::new() }
    }

    /// Sets a key for this output alone, in place of the job's value: its format, its compression, or how it is
    /// partitioned. The job is refused if the key is final, or is no setting of a single output.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        if COMMIT_KEYS.contains(&key) || !OUTPUT_KEYS.iter().any(|start| key.starts_with(start)) {
            let error = Error::usage(format!("{key} cannot be set for one output alone"));
            self.draft.borrow_mut().refuse(error.with_hint("set it for the whole job, through job.conf_mut()"));
        }
        self.settings.push((key.to_owned(), value.to_string()));
        self
    }
}

/// One of several outputs, as a plan holds it.
pub(super) struct NamedOutput {
    /// The number of the step that writes it.
    pub stage: usize,
    pub name: String,
    pub settings: Vec<(String, String)>,
}

impl NamedOutput {
    /// The job's settings, with this output's own in their place.
    pub fn settings_over(&self, job: &Configuration) -> Result<Configuration> {
        let mut conf = job.clone();
        for (key, value) in &self.settings {
            // Either of two keys may name the job's format.
            if spec::OUTPUT_FORMAT.contains(&key.as_str()) {
                for other in spec::OUTPUT_FORMAT {
                    conf.require(other, value, "the output's own format")?;
                }
            }
            conf.require(key, value, "the output's own setting")?;
        }
        Ok(conf)
    }
}

impl Job {
    /// Ends the job with several outputs, each in its own sub-directory of the directory that the last operand names.
    /// They appear together, or not at all.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn by_sign(job: &mut Job) -> Result<Plan> {
    ///     let numbers = job.lines().map(|line, out: &mut Emit<i64, ()>| out.emit(parse(line)?, ())).then();
    ///     let negative = numbers.clone().filter(|number, ()| number < 0);
    ///     let total = numbers.map(|(number, ()), out: &mut Emit<(), Sum<i64>>| out.emit((), number)).shuffle();
    ///     job.write_all([negative.output("negative"), total.output("total")])
    /// }
    ///
    /// let out = howdah::test(by_sign).run("5\n-1\n7")?;
    /// assert_eq!([out.text_of("negative"), out.text_of("total")], ["-1\n", "11\n"]);
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn write_all(&self, outputs: impl IntoIterator<Item = Output>) -> Result<Plan> {
        self.finish_outputs(outputs, None)
    }

    /// As [`write_all`](Self::write_all), inside the directory `dir`.
    pub fn write_all_to(&self, dir: &str, outputs: impl IntoIterator<Item = Output>) -> Result<Plan> {
        self.finish_outputs(outputs, Some(dir))
    }

    fn finish_outputs(&self, outputs: impl IntoIterator<Item = Output>, dir: Option<&str>) -> Result<Plan> {
        let mut written = Vec::new();
        for output in outputs {
            if !Rc::ptr_eq(&output.draft, &self.draft) {
                return Err(Error::usage("write_all is given the output of another job"));
            }
            written.push((output.index, output.settings));
        }
        if written.is_empty() {
            return Err(Error::usage("write_all needs at least one output"));
        }
        self.draft.borrow_mut().finish_outputs(&written, dir)
    }
}

impl<K: Datum, V: Datum> Reduced<K, V> {
    /// Makes the pairs one of [several outputs](Job::write_all), in the sub-directory `name`. Unless the settings name
    /// a format, the suffix of `name` gives it, as that of a job's only output does.
    pub fn output(self, name: &str) -> Output {
        Output::new(self.close(), name)
    }
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    /// As [`Reduced::output`], for a map-only step.
    pub fn output(self, name: &str) -> Output {
        Output::new(self.close(), name)
    }
}

impl<K: Datum, V: Datum> Dataset<K, V> {
    /// As [`Reduced::output`], with a map-only step that writes the pairs.
    pub fn output(self, name: &str) -> Output {
        Mapped::from(self).output(name)
    }
}
