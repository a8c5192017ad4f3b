//! A defined job, and the steps that it is submitted as.

use std::sync::Arc;

use howdah_core::conf::{Configuration, protect};
use howdah_core::{Context, Result};
use howdah_format::{OUTPUTS, OutputFormat};
use howdah_runtime::spec::{self, ProgramKind, StepSpec};
use howdah_store::Path;

use super::outputs::NamedOutput;
use super::schedule::Action;
use super::side_files;
use super::stage::{Declared, InputOrigin, Stage};

/// Stands in for the output of a job that has none, and is never made. On a cluster the files between steps go beside
/// it, and so into the user's home directory.
const NO_OUTPUT: &str = "collected";

/// A whole job, defined: what a definition returns.
#[must_use]
pub struct Plan {
    pub(super) stages: Vec<Arc<Stage>>,
    pub(super) actions: Vec<Action>,
    pub(super) declared: Arc<Declared>,
    /// `None` if the result goes to the driver.
    pub(super) output: Option<Path>,
    /// The sub-directories of that output, if there are several.
    pub(super) outputs: Vec<NamedOutput>,
}

impl Plan {
    /// The paths that its steps read, but for the files between steps.
    pub(super) fn inputs(&self) -> Vec<Path> {
        let mut inputs = Vec::new();
        for origin in self.stages.iter().flat_map(|stage| &stage.origins) {
            if let InputOrigin::Files(files) = origin {
                inputs.extend_from_slice(&files.paths);
            }
        }
        inputs
    }

    /// Whether it is one step that writes the output.
    pub(super) fn is_one_step(&self) -> bool {
        self.actions.len() == 1
    }

    pub(super) fn has_loop(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::BeginLoop { .. }))
    }

    /// Whether the step with this number publishes the job's output. All others write to its scratch directory.
    pub(super) fn publishes(&self, number: usize) -> bool {
        self.output.is_some() && number + 1 == self.stages.len()
    }

    /// The one of several outputs that the step with this number writes.
    fn output_of(&self, number: usize) -> Option<&NamedOutput> {
        self.outputs.iter().find(|output| output.stage == number)
    }

    /// What the settings say of the job as a whole. Each step starts as a copy of it.
    pub(super) fn job_spec(&self, mut conf: Configuration, operands: Vec<String>) -> Result<StepSpec> {
        // The definition gives the types. A site file may name classes for other jobs, which howdah does not know.
        for key in spec::OUTPUT_CLASSES {
            conf.forget(key);
        }
        let written = self.output.as_ref().map_or(NO_OUTPUT.to_owned(), Path::to_string);
        let output = Path::parse(conf.substitute(spec::OUTPUT, &written)?)?;
        let format = match self.stages.last() {
            Some(last) if self.output.is_some() && self.outputs.is_empty() => last.format_of_output(&conf, &output)?,
            _ => OutputFormat::between_steps(),
        };
        let mut job = StepSpec::with_format(conf, ProgramKind::Compiled, &output, format)?;
        job.program.operands = operands;
        Ok(job)
    }

    /// All of each step that stays the same from round to round: all but its inputs and its place in `scratch`.
    /// Making them at the start refuses a wrong setting before any step has run.
    pub(super) fn step_specs(&self, job: &StepSpec, scratch: &Path) -> Result<Vec<StepSpec>> {
        let mut job = job.clone();
        side_files::ship(&self.declared.side_files, &mut job)?;
        let mut specs = Vec::new();
        for (number, stage) in self.stages.iter().enumerate() {
            let mut spec = match self.output_of(number) {
                Some(named) => self.writing(named, &job, scratch).context(|| format!("the output {}", named.name))?,
                None if stage.is_stored => job.writing_dataset(scratch, self.is_collected(number))?,
                None => job.clone(),
            };
            if !stage.is_stored {
                spec.set_output_types(stage.types);
            }
            spec.program.step = Some(number);
            spec.reducers = stage.reducers.unwrap_or(spec.reducers);
            let maps_dataset = stage.origins.iter().any(|origin| matches!(origin, InputOrigin::Dataset(_)));
            spec.links.keeps_input_order = spec.reducers == 0 && (stage.is_stored || maps_dataset);
            spec.check_settings()?;
            specs.push(spec);
        }
        Ok(specs)
    }

    /// Whether the step with this number is the last, and its pairs go to the driver.
    pub(super) fn is_collected(&self, number: usize) -> bool {
        matches!(self.actions[..], [.., Action::Run(last), Action::Collect(..)] if last == number)
    }

    /// The step that writes one of several outputs.
    fn writing(&self, named: &NamedOutput, job: &StepSpec, scratch: &Path) -> Result<StepSpec> {
        let mut conf = named.settings_over(&job.conf)?;
        let format = self.stages[named.stage].format_of_output(&conf, &job.output_as_named().join(&named.name))?;
        let mut spec = if self.publishes(named.stage) {
            // This tells the commit that the output is made of directories, which it can replace one by one.
            let names: Vec<_> = self.outputs.iter().map(|output| protect(&output.name)).collect();
            conf.require(OUTPUTS, names.join(","), "the job's definition, which names its outputs itself")?;
            job.writing(conf, job.output_as_named(), format)?
        } else {
            job.writing_ahead(conf, scratch, format)?
        };
        spec.links.part_dir = Some(named.name.clone());
        Ok(spec)
    }
}
