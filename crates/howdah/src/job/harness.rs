//! Runs a job inside a unit test.

use std::fs;

use super::define::Job;
use super::plan::Plan;
use super::run::Chain;
use crate::conf::Configuration;
use crate::counters::Counters;
use crate::{Result, launch};

/// Starts a test of a job. It runs on the real engine in a temporary directory, ignores Hadoop's site files, prints
/// nothing and leaves no job record.
///
/// The job's operands are the files of the inputs, the output directory, and then any [`arg`](Test::arg)s.
pub fn test<D: FnOnce(&mut Job) -> Result<Plan>>(define: D) -> Test<D> {
    Test { define, conf: Configuration::empty(), inputs: Vec::new(), side_files: Vec::new(), args: Vec::new() }
}

/// A [`test()`] that is being set up.
#[must_use]
pub struct Test<D> {
    define: D,
    conf: Configuration,
    inputs: Vec<Vec<u8>>,
    side_files: Vec<(String, Vec<u8>)>,
    args: Vec<String>,
}

impl<D: FnOnce(&mut Job) -> Result<Plan>> Test<D> {
    /// Sets a key, as `-D` does.
    pub fn set(mut self, key: &str, value: impl std::fmt::Display) -> Self {
        self.conf.set(key, value);
        self
    }

    /// Gives the contents of the side file called `name`.
    pub fn file(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.side_files.push((name.to_owned(), contents.as_ref().to_vec()));
        self
    }

    /// Adds an input before the one that [`run`](Self::run) takes.
    pub fn input(mut self, contents: impl AsRef<[u8]>) -> Self {
        self.inputs.push(contents.as_ref().to_vec());
        self
    }

    /// Adds an operand after the output directory.
    pub fn arg(mut self, operand: &str) -> Self {
        self.args.push(operand.to_owned());
        self
    }

    /// Runs the job on `input`. A failure of the job is the error.
    pub fn run(self, input: impl AsRef<[u8]>) -> Result<TestOutput> {
        let Self { define, mut conf, inputs, side_files, args } = self.input(input);
        let dir = tempfile::Builder::new().prefix("howdah-test-").tempdir()?;
        let path = |name: &str| dir.path().join(name).display().to_string();
        let write = |name: String, contents: &[u8]| fs::write(path(&name), contents).map(|()| path(&name));
        let shipped = (1..).zip(&side_files).map(|(number, (name, contents))| {
            Ok(format!("file:{}#{}", write(format!("side-{number}"), contents)?, super::stage::link_name(name)))
        });
        conf.set("tmpfiles", shipped.collect::<Result<Vec<_>>>()?.join(","));
        let inputs = (1..).zip(&inputs).map(|(number, contents)| write(format!("input-{number}"), contents));
        let operands = inputs.collect::<Result<Vec<_>, _>>()?.into_iter().chain([path("output")]).chain(args);

        let (plan, conf) = Job::new(conf, operands).define(define)?;
        let (mut chain, mut counters) = (Chain::new(&plan, &conf)?, Counters::new());
        while let Some(step) = chain.steps.pop_front() {
            counters.merge(&launch::run_unrecorded(step)?);
        }
        let mut files =
            fs::read_dir(plan.output.as_std())?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.is_file() && !crate::fs::Path::local(file).is_hidden());
        files.sort();
        let read = |file| Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned());
        let parts = files.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(TestOutput { text: parts.concat(), parts, counters })
    }
}

/// What a [`test()`]'s job gave.
#[derive(Debug)]
pub struct TestOutput {
    /// All parts, joined.
    pub text: String,
    /// Each part's text, in order.
    pub parts: Vec<String>,
    /// The counters of all steps, added up.
    pub counters: Counters,
}

impl TestOutput {
    /// A counter's value; 0 if there is no such counter.
    pub fn counter(&self, group: &str, name: &str) -> i64 {
        self.counters.get(group, name).unwrap_or(0)
    }
}
