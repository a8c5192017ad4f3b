//! A job's steps, from their definition to what is submitted.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::stage::{Declared, Origin, Stage, input_key, link_name};
use crate::conf::{self, Configuration};
use crate::fs::{Path, Pattern};
use crate::spec::{self, JobSpec};
use crate::split::{self, Api};
use crate::task::Step;
use crate::wire::Type;
use crate::{Error, Result};

/// The key that holds a job's operands, as a JSON array.
pub(super) const ARGS: &str = "howdah.args";
/// The key that says which of a job's steps a submission is.
pub(super) const STEP: &str = "howdah.step";

/// A job while it is being defined.
#[derive(Default)]
pub(super) struct Draft {
    pub args: Vec<String>,
    pub stages: Vec<Stage>,
    pub declared: Declared,
    /// The first mistake, kept until the plan is made so that calls can be chained.
    pub error: Option<Error>,
}

pub(super) type SharedDraft = Rc<RefCell<Draft>>;

impl Draft {
    /// Adds the last step.
    pub fn finish(&mut self, last: Stage, output: Option<&str>) -> Result<Plan> {
        self.error.take().map_or(Ok(()), Err)?;
        let output = output.or(self.args.last().map(String::as_str));
        let output = Path::parse(output.ok_or_else(|| Error::usage("the job needs an output directory"))?)?;
        let declared = Arc::new(std::mem::take(&mut self.declared));
        let stages = self.stages.drain(..).chain([last]);
        Ok(Plan {
            stages: stages.map(|stage| Arc::new(Stage { declared: declared.clone(), ..stage })).collect(),
            output,
        })
    }
}

/// A whole job, defined: what a definition returns.
pub struct Plan {
    pub(super) stages: Vec<Arc<Stage>>,
    pub(super) output: Path,
}

impl Plan {
    /// The steps, in the order that they run. All but the last write under `scratch`.
    pub(super) fn steps(&self, conf: &Configuration, scratch: &Path) -> Result<Vec<Step>> {
        let step = |(number, stage): (usize, &Arc<Stage>)| {
            let mut conf = conf.clone();
            if self.stages.len() > 1 {
                conf.set(
                    spec::NAME,
                    format!("{} (step {} of {})", conf.get_or(spec::NAME, "howdah")?, number + 1, self.stages.len()),
                );
            }
            conf.set(STEP, number);
            set_inputs(&mut conf, stage, scratch);
            let output =
                if stage.is_stored { conf::protect(step_dir(scratch, number)) } else { self.output.to_string() };
            conf.set(spec::OUTPUT, output);
            set_shape(&mut conf, stage)?;
            Ok(Step { spec: Arc::new(resolve_with_side_files(conf, stage)?), program: stage.clone() })
        };
        self.stages.iter().enumerate().map(step).collect()
    }
}

fn step_dir(scratch: &Path, number: usize) -> Path {
    scratch.join(format!("step-{}", number + 1))
}

fn set_inputs(conf: &mut Configuration, stage: &Stage, scratch: &Path) {
    let mut all = Vec::new();
    for (input, origin) in stage.origins.iter().enumerate() {
        let paths = match origin {
            Origin::Files(paths) => paths.clone(),
            Origin::Step(number) => {
                // Escaped like this, it holds neither a wildcard nor a variable.
                let dir = step_dir(scratch, *number);
                vec![dir.with_path(Pattern::escape(dir.as_std().as_os_str()))]
            }
            Origin::Generated(_) => continue,
        };
        conf.set(input_key(input), split::format_inputs(&paths));
        all.extend(paths);
    }
    if !all.is_empty() {
        conf.set(spec::INPUT, split::format_inputs(&all));
    }
}

/// Sets the number of reducers, and the form of the output.
fn set_shape(conf: &mut Configuration, stage: &Stage) -> Result {
    if let Some(reducers) = if stage.reducer.is_some() { stage.reducers } else { Some(0) } {
        conf.set(spec::REDUCES, reducers);
    }
    let map_only = conf.get_int(spec::REDUCES, 1)? == 0;
    let mut types = if map_only { stage.map_types } else { stage.types };
    if stage.is_stored {
        if map_only {
            return Err(Error::usage(format!(
                "{} is 0, but a later step of this job needs a reducer's output",
                spec::REDUCES
            )));
        }
        // The user's output settings are meant for the last step.
        conf.set("mapred.output.format.class", "org.apache.hadoop.mapred.SequenceFileOutputFormat");
        conf.set("mapreduce.output.fileoutputformat.compress", false);
        conf.unset("mapreduce.output.basename");
        conf.unset("howdah.output.by-key");
        types = (Type::Text, Type::Text);
    }
    conf.set("mapreduce.job.output.key.class", types.0.class());
    conf.set("mapreduce.job.output.value.class", types.1.class());
    Ok(())
}

/// Ships each of the job's side files, unless `-files` already gives one of its name.
fn resolve_with_side_files(conf: Configuration, stage: &Stage) -> Result<JobSpec> {
    let mut spec = JobSpec::resolve(conf, Api::New)?;
    for (path, _) in &stage.declared.side_files {
        if !spec.side_files.iter().any(|side| side.name == link_name(path)) {
            let mut conf = spec.conf;
            let list = conf.raw("tmpfiles").map(|earlier| format!("{earlier},")).unwrap_or_default();
            conf.set("tmpfiles", list + &conf::qualify_side_file(path)?);
            spec = JobSpec::resolve(conf, Api::New)?;
        }
    }
    Ok(spec)
}
