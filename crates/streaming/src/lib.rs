//! Hadoop Streaming: any program that reads standard input and writes standard output is a mapper or a reducer.
//!
//! `configure` turns a command line into configuration keys, and [`program`] makes the job from those keys alone, so
//! a task on a cluster makes the same one.

mod aggregate;
mod backlog;
mod checks;
mod child;
mod collect;
mod combine;
mod configure;
mod contents;
mod counts;
mod directory;
mod environment;
mod executable;
mod failure;
mod fields;
mod lookup;
mod map;
mod neighbours;
mod options;
mod part;
mod phase;
mod pipe;
mod processor;
mod program;
mod reduce;
mod rejects;
mod repeats;
mod stderr;
mod sums;
mod typed_files;
mod unshipped;
mod words;

use std::sync::Arc;

use howdah_core::Result;
use howdah_runtime::executor::{MapPhase, ReducePhase};
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::Program;

pub use configure::{Request, StreamingJob, configure};
pub use options::USAGE;
use processor::{BuiltIn, Processor};
use program::StreamingProgram;
pub use typed_files::{dump_typed_bytes, load_typed_bytes};

/// The logger of Hadoop's Streaming client.
pub const LOGGER: &str = "streaming.StreamJob";

/// The value of `howdah.program` that marks a Streaming job.
pub const PROGRAM: &str = "streaming";

/// The code of a Streaming step, which its settings describe in full.
pub fn program(spec: &StepSpec) -> Result<Arc<dyn Program>> {
    Ok(Arc::new(StreamingProgram::from_conf(&spec.conf)?))
}

impl Program for StreamingProgram {
    fn reducer_is_identity(&self) -> bool {
        self.reducing.as_ref().is_some_and(|job| matches!(job.reducer, Processor::BuiltIn(BuiltIn::Identity)))
    }

    fn check(&self, spec: &StepSpec) -> Result {
        checks::check(self, spec)
    }

    fn map(&self, phase: &MapPhase) -> Result {
        map::run(self, phase)
    }

    fn reduce(&self, phase: &ReducePhase) -> Result {
        reduce::run(self, phase)
    }
}
