//! The steps that a run has submitted, and what they add up to.

use std::collections::HashMap;
use std::sync::Arc;

use howdah_core::counters;
use howdah_store::{Path, Pattern};
use parking_lot::Mutex;

use super::handle::LastSeen;
use super::report::{Report, StepReport};
use crate::spec::{StepInput, StepSpec};
use crate::task::{Failure, JobId};

#[derive(Default)]
pub(super) struct Steps {
    submitted: Vec<Submitted>,
    /// The latest step that has written each directory, by the pattern with which a later step names that.
    writers: HashMap<Path, usize>,
}

struct Submitted {
    seen: Arc<Mutex<LastSeen>>,
    /// The earlier steps whose output it reads.
    sources: Vec<usize>,
    /// Whether it also reads, or generates, records that are new to the run.
    has_own_input: bool,
    /// Whether it writes to the run's output.
    is_final: bool,
}

impl Steps {
    /// Adds a step of a run that writes to `output`. A step that another process has submitted has no `spec`.
    pub fn add(&mut self, seen: Arc<Mutex<LastSeen>>, spec: Option<&StepSpec>, output: Option<&Path>) {
        let mut step = Submitted { seen, sources: Vec::new(), has_own_input: spec.is_none(), is_final: false };
        if let Some(spec) = spec {
            for input in &spec.inputs {
                match input {
                    StepInput::Files { paths, is_temporary: true, .. } => {
                        step.sources.extend(paths.iter().filter_map(|path| self.writers.get(path)));
                    }
                    _ => step.has_own_input = true,
                }
            }
            step.is_final =
                spec.links.part_dir.is_some() || output.is_some_and(|output| spec.output.starts_with(output));
            let pattern = spec.output.with_path(Pattern::escape(spec.output.as_std().as_os_str()));
            self.writers.insert(pattern, self.submitted.len());
        }
        self.submitted.push(step);
    }

    /// The number of the step with this id, from 1.
    pub fn number_of(&self, id: JobId) -> Option<usize> {
        self.submitted.iter().rposition(|step| step.seen.lock().status.id == id).map(|index| index + 1)
    }

    pub fn count(&self) -> usize {
        self.submitted.len()
    }

    /// Why the first step that has not succeeded has ended, if there is one.
    pub fn failure(&self) -> Option<Failure> {
        self.submitted.iter().find_map(|step| step.seen.lock().failure.clone())
    }

    /// Puts the steps and their totals into a `report` that has none.
    pub fn describe(&self, report: &mut Report) {
        for step in &self.submitted {
            let described = StepReport::of(&step.seen.lock().status);
            report.counters.merge(&described.counters);
            if step.has_own_input {
                let handed_on: u64 = step.sources.iter().map(|&source| report.steps[source].records_out).sum();
                report.records_in += described.records_in.saturating_sub(handed_on);
            }
            if step.is_final {
                report.records_out += described.records_out;
            }
            report.steps.push(described);
        }
        report.records_rejected = report.counters.value(counters::MAP_SKIPPED_RECORDS);
        if !self.submitted.iter().any(|step| step.is_final) {
            report.records_out = report.steps.last().map_or(0, |last| last.records_out);
        }
    }
}
