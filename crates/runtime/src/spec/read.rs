//! The way in: from Hadoop's keys to a step.

use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_format::{InputFormat, OutputFormat, split};
use howdah_store::{Files, Path};

use super::{Framework, Limits, ProgramId, ProgramKind, ResourceRequest, SideFileList, StepInput, StepSpec, keys};

/// The most reducers that a step may have: their numbers must fit the five digits of a part's name.
const MAX_REDUCERS: u32 = 100_000;
/// Hadoop's default for `mapreduce.task.timeout`.
const DEFAULT_TIMEOUT_MILLIS: i64 = 600_000;

impl StepSpec {
    /// Reads a whole step from keys: those of a Streaming command line, or those that a job's record holds.
    ///
    /// A compiled program's code has a say in its [output format](crate::task::Program::output_format), so that is left open.
    pub fn from_conf(conf: Configuration, kind: ProgramKind) -> Result<Self> {
        let output = conf.get(keys::OUTPUT)?.ok_or_else(|| Error::usage("Output directory not set."))?;
        let output = Path::parse(&output).context(|| "the output directory")?;
        let mut spec = match kind {
            ProgramKind::Compiled => Self::with_format(conf, kind, &output, OutputFormat::between_steps())?,
            ProgramKind::Commands => Self::new(conf, kind, &output)?,
        };
        if let Some(list) = spec.conf.get(keys::INPUT)? {
            spec.inputs.push(StepInput::Files {
                paths: split::parse_inputs(&list)?,
                format: spec.input_format.clone(),
                is_temporary: spec.conf.get_bool(keys::TEMPORARY_INPUT, false)?,
            });
        }
        if let Some(operands) = spec.conf.raw(keys::OPERANDS) {
            spec.program.operands = serde_json::from_str(operands).context(|| keys::OPERANDS)?;
        }
        spec.program.step = spec.conf.get_parsed(keys::STEP)?;
        Ok(spec)
    }

    /// A step that writes to `output` and has no input yet. All else is as the settings say.
    pub fn new(conf: Configuration, kind: ProgramKind, output: &Path) -> Result<Self> {
        let format = OutputFormat::from_conf(&conf, output)?;
        Self::with_format(conf, kind, output, format)
    }

    /// As [`new`](Self::new), with an output format that the settings need not name.
    pub fn with_format(conf: Configuration, kind: ProgramKind, output: &Path, format: OutputFormat) -> Result<Self> {
        let framework = Framework::from_conf(&conf)?;
        let files = Files::new(&conf)?;
        let named_output = files.qualify(output)?;
        Ok(Self {
            name: conf.get_or(keys::NAME, "howdah")?,
            program: ProgramId { kind, name: conf.get(keys::PROGRAM)?, operands: Vec::new(), step: None },
            api: kind.api(),
            framework,
            inputs: Vec::new(),
            output: files.resolve_for_writing(&named_output)?,
            named_output,
            reducers: reducers(&conf)?,
            total_order: conf.get_bool(keys::TOTAL_ORDER, false)?,
            cuts: None,
            sampling: None,
            input_format: InputFormat::from_conf(&conf)?,
            output_format: format,
            output_types: None,
            part_prefix: part_prefix(&conf)?,
            links: Default::default(),
            side_files: SideFileList::from_conf(&conf, &files)?,
            resources: ResourceRequest::from_conf(&conf)?,
            limits: Limits::from_conf(&conf)?.without_the_sites_retries(&conf, kind, framework),
            dry_run_dir: conf.get(keys::DRY_RUN)?.map(Into::into),
            conf,
            files,
        })
    }
}

fn reducers(conf: &Configuration) -> Result<u32> {
    let asked = conf.get_int(keys::REDUCES, 1)?;
    match u32::try_from(asked) {
        Ok(count) if count <= MAX_REDUCERS => Ok(count),
        _ => Err(Error::usage(format!("{} is {asked}: it must be from 0 to {MAX_REDUCERS}", keys::REDUCES))),
    }
}

fn part_prefix(conf: &Configuration) -> Result<String> {
    let prefix = conf.get_or(keys::BASENAME, keys::DEFAULT_BASENAME)?;
    if prefix.is_empty() || prefix.contains(['/', '\0']) {
        return Err(Error::usage(format!("{} is {prefix:?}: it must be a file's name", keys::BASENAME)));
    }
    Ok(prefix)
}

impl Limits {
    /// Reads the settings that give the limits.
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        // Hadoop tries four times, because a node may fail. On one machine a second try nearly always fails as the first did.
        let attempts = |key| -> Result<u32> { Ok(conf.get_parsed(key)?.unwrap_or(1).max(1)) };
        let timeout = conf.get_int("mapreduce.task.timeout", DEFAULT_TIMEOUT_MILLIS)?;
        Ok(Self {
            map_attempts: attempts(keys::MAP_ATTEMPTS)?,
            reduce_attempts: attempts(keys::REDUCE_ATTEMPTS)?,
            task_timeout: (timeout > 0).then(|| Duration::from_millis(timeout.unsigned_abs())),
            counters: conf.get_int(keys::MAX_COUNTERS, 120)?.max(0).unsigned_abs(),
            archive_size: conf.get_optional_size(keys::ARCHIVE_SIZE)?,
            bad_records: conf.get_parsed(keys::MAX_BAD_RECORDS)?.unwrap_or(0),
            earlier_bad_records: 0,
        })
    }

    /// A site allows retries because a cluster's nodes fail. On one machine they would halve the speed of a Rust job,
    /// whose workers could no longer share a split or a fold table. So there it retries only if the job itself asks.
    fn without_the_sites_retries(mut self, conf: &Configuration, kind: ProgramKind, framework: Framework) -> Self {
        if kind != ProgramKind::Compiled || framework != Framework::Local {
            return self;
        }
        if conf.is_from_site(keys::MAP_ATTEMPTS) {
            self.map_attempts = 1;
        }
        if conf.is_from_site(keys::REDUCE_ATTEMPTS) {
            self.reduce_attempts = 1;
        }
        self
    }
}
