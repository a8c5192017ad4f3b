//! A step together with its code.

use std::sync::Arc;

use howdah_core::Result;
use parking_lot::Mutex;

use super::{Resources, StepSpec};
use crate::task::Program;

/// Finds the code of a step that another process of this executable has submitted.
pub type Rebuild<'a> = &'a dyn Fn(&StepSpec) -> Result<Arc<dyn Program>>;

/// One pass of map and reduce, ready to be submitted. On Hadoop it is one job.
#[derive(Clone)]
pub struct Step {
    /// What it does.
    pub spec: Arc<StepSpec>,
    /// Its code.
    pub program: Arc<dyn Program>,
    /// Its share of this machine, from when the log announces it until its tasks take it over.
    reserved: Arc<Mutex<Option<Resources>>>,
}

impl Step {
    /// A step that `program` runs.
    pub fn new(mut spec: StepSpec, program: Arc<dyn Program>) -> Self {
        spec.total_order |= program.asks_for_total_order();
        Self { spec: Arc::new(spec), program, reserved: Arc::default() }
    }

    /// A step that has come from another process, without its code.
    pub fn rebuild(spec: StepSpec, rebuild: Rebuild) -> Result<Self> {
        let program = rebuild(&spec)?;
        Ok(Self::new(spec, program))
    }

    /// Reserves the step's share of this machine early, so that the log can say what it is.
    pub(crate) fn reserve_resources(&self) -> Result<Resources> {
        let resources = Resources::reserve(&self.spec.resources)?;
        *self.reserved.lock() = Some(resources.clone());
        Ok(resources)
    }

    /// The share that was reserved, or else a new one.
    pub(crate) fn take_resources(&self) -> Result<Resources> {
        match self.reserved.lock().take() {
            Some(resources) => Ok(resources),
            None => Resources::reserve(&self.spec.resources),
        }
    }
}
