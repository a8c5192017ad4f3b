//! Runs a job inside a unit test.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_core::counters::Counters;
use howdah_core::wire::Type;
use howdah_format::InputFormat;
use howdah_format::codec::{self, Codec};
use howdah_format::split::FileRange;
use howdah_format::table::TableKind;
use howdah_runtime::launch;
use howdah_runtime::spec::{self, StepSpec};
use howdah_store::commit::REJECTS;
use howdah_store::{FileStatus, Path};

use super::chain::Chain;
use super::define::Job;
use super::plan::Plan;
use super::side_files;

/// Starts a test of a job. It runs on the real engine in a temporary directory, ignores Hadoop's site files, prints
/// nothing and leaves no job record.
///
/// The job's operands are the files of the inputs, the output directory, and then any [`arg`](Test::arg)s. An output
/// that the job names by a relative path goes into the temporary directory too.
pub fn test<D: FnOnce(&mut Job) -> Result<Plan>>(define: D) -> Test<D> {
    let conf = Configuration::empty();
    Test {
        define,
        conf,
        inputs: Vec::new(),
        suffix: String::new(),
        side_files: Vec::new(),
        offers_output: true,
        args: Vec::new(),
    }
}

/// A [`test()`] that is being set up.
#[must_use]
pub struct Test<D> {
    define: D,
    conf: Configuration,
    /// The suffix and the contents of each.
    inputs: Vec<(String, Vec<u8>)>,
    side_files: Vec<(String, Vec<u8>)>,
    suffix: String,
    offers_output: bool,
    args: Vec<String>,
}

impl<D: FnOnce(&mut Job) -> Result<Plan>> Test<D> {
    /// Sets a key, as `-D` does.
    pub fn set(mut self, key: &str, value: impl std::fmt::Display) -> Self {
        self.conf.set(key, value);
        self
    }

    /// Gives the contents of a side file. `name` is its path as the job gives it, or its name if no other has that.
    pub fn file(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.side_files.push((name.to_owned(), contents.as_ref().to_vec()));
        self
    }

    /// Adds an input before the one that [`run`](Self::run) takes.
    pub fn input(mut self, contents: impl AsRef<[u8]>) -> Self {
        self.inputs.push((self.suffix.clone(), contents.as_ref().to_vec()));
        self
    }

    /// Gives the names of the inputs that follow a suffix, such as `.jsonl`. Without one, rows are read as CSV, unless
    /// their bytes are Parquet, Avro or ORC.
    pub fn input_suffix(self, suffix: &str) -> Self {
        Self { suffix: suffix.to_owned(), ..self }
    }

    /// Adds an operand after the output directory.
    pub fn arg(mut self, operand: &str) -> Self {
        self.args.push(operand.to_owned());
        self
    }

    /// Leaves the output directory out of the operands, for a job that ends in `collect` and takes them itself.
    pub fn without_output(self) -> Self {
        Self { offers_output: false, ..self }
    }

    /// Runs the job on `input`. A failure of the job is the error.
    pub fn run(self, input: impl AsRef<[u8]>) -> Result<TestOutput> {
        let Self { define, conf, inputs, side_files, offers_output, args, .. } = self.input(input);
        let dir = tempfile::Builder::new().prefix("howdah-test-").tempdir()?;
        let path = |name: &str| dir.path().join(name).display().to_string();
        let write = |name: String, contents: &[u8]| fs::write(path(&name), contents).map(|()| path(&name));
        let mut operands = Vec::new();
        for (index, (suffix, contents)) in inputs.iter().enumerate() {
            operands.push(write(format!("input-{}{suffix}", index + 1), contents)?);
        }
        operands.extend(offers_output.then(|| path("output")));
        operands.extend(args);

        let job = Job::new(conf, operands);
        // These operands are only on offer. Taking them here frees a job with paths of its own from using them.
        job.args();
        job.draft.borrow_mut().offers_output = offers_output;
        let (plan, mut spec) = job.define(define)?;
        if let Some(output) = &plan.output
            && output.scheme().is_none()
            && output.as_std().is_relative()
        {
            spec.output = Path::local(&dir.path().join("work").join(output.as_std()));
        }
        for (number, (name, contents)) in side_files.iter().enumerate() {
            let name = side_files::shipped_name(&plan.declared.side_files, name);
            let stand_in = write(format!("side-{number}"), contents)?;
            spec.ship(format!("file:{stand_in}#{name}"))?;
        }

        let mut chain = Chain::new(plan, &spec)?;
        while let Some(step) = chain.step()? {
            chain.step_succeeded(&launch::run_unrecorded(step)?)?;
        }
        read_output(&chain, &spec)
    }
}

fn read_output(chain: &Chain, job: &StepSpec) -> Result<TestOutput> {
    let fs = job.files.of(&job.output)?;
    let mut parts = BTreeMap::new();
    let mut rejects = Vec::new();
    for (number, stage) in chain.plan().stages.iter().enumerate() {
        let step = chain.spec(number);
        if stage.is_stored {
            continue;
        }
        for part in list_parts(step, &job.output)? {
            let bytes = fs.read(&part.path)?;
            let text = match TableKind::of_suffix(part.path.as_std()) {
                Some(kind) if !kind.is_text() => printed(step, &part, &kind.to_string())?,
                _ if step.output_format.takes_text() => decompressed(&part, &bytes)?,
                _ => printed(step, &part, "SequenceFileInputFormat")?,
            };
            let name = part.path.as_std().strip_prefix(job.output.as_std())?.display().to_string();
            parts.insert(name, (bytes, String::from_utf8_lossy(&text).into_owned()));
        }
    }
    if chain.plan().output.is_some() && fs.status(&job.output.join(REJECTS))?.is_some() {
        for file in fs.list(&job.output.join(REJECTS))? {
            rejects.extend(fs.read(&file.path)?);
        }
    }
    let (files, parts): (_, Vec<_>) = parts.into_iter().map(|(name, (bytes, text))| ((name, bytes), text)).unzip();
    let rejects = String::from_utf8_lossy(&rejects).into_owned();
    Ok(TestOutput { text: parts.concat(), parts, files, rejects, counters: chain.totals().clone() })
}

/// The parts that `step` has put into the job's `output`, at any depth.
fn list_parts(step: &StepSpec, output: &Path) -> Result<Vec<FileStatus>> {
    let fs = step.files.of(output)?;
    let prefix = format!("{}-", step.part_prefix);
    let mut parts = Vec::new();
    let mut pending = Vec::from_iter(fs.status(&step.links.dir_of_parts(output))?);
    while let Some(entry) = pending.pop() {
        if entry.is_dir && entry.path != output.join(REJECTS) {
            pending.extend(fs.list(&entry.path)?);
        } else if entry.path.name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            parts.push(entry);
        }
    }
    Ok(parts)
}

fn decompressed(part: &FileStatus, bytes: &[u8]) -> Result<Vec<u8>> {
    let Some(codec) = Codec::of(part.path.as_std()) else { return Ok(bytes.to_vec()) };
    let mut text = Vec::new();
    codec::decompress(codec, bytes)?.read_to_end(&mut text)?;
    Ok(text)
}

/// The pairs of a SequenceFile as text output would have them, or the rows of a table as JSON lines.
fn printed(step: &StepSpec, part: &FileStatus, format: &str) -> Result<Vec<u8>> {
    let settings = [(spec::INPUT_FORMAT[0], format), ("howdah.record.max-size", "1g")];
    let mut reader = InputFormat::from_conf(&Configuration::from_pairs(settings))?.reader(&step.files);
    reader.open(&FileRange::of(part, 0, part.len))?;
    let mut text = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        let (has_key, has_value) = (batch.types.0 != Type::Null, batch.types.1 != Type::Null);
        for span in batch.spans {
            if has_key {
                batch.types.0.print(batch.key(span, &mut [0; 8]), &mut text)?;
            }
            if has_key && has_value {
                text.push(b'\t');
            }
            if has_value {
                batch.types.1.print(batch.value(span), &mut text)?;
            }
            text.push(b'\n');
        }
    }
    Ok(text)
}

/// What a [`test()`]'s job gave.
#[derive(Debug)]
pub struct TestOutput {
    /// All parts, joined.
    pub text: String,
    /// Each part's text, in the order of [`files`](Self::files). A compressed part is decompressed, and a SequenceFile
    /// has a line for each pair, with a tab between key and value. Parquet, Avro and ORC have a line of JSON for each row.
    pub parts: Vec<String>,
    /// Each part's exact bytes, by its path inside the output directory, such as `2024/part-r-00000.gz`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The files of `_rejects`, joined: a line of JSON for each record that was set aside.
    pub rejects: String,
    /// The counters of all steps, added up.
    pub counters: Counters,
}

impl TestOutput {
    /// The parts under one directory of the output, joined: those of one of several outputs, or of a partition.
    pub fn text_of(&self, dir: &str) -> String {
        let inside = self.files.keys().zip(&self.parts).filter(|(path, _)| std::path::Path::new(path).starts_with(dir));
        inside.map(|(_, text)| text.as_str()).collect()
    }

    /// A counter's value; 0 if there is no such counter.
    pub fn counter(&self, group: &str, name: &str) -> i64 {
        self.counters.get(group, name).unwrap_or(0)
    }
}
