//! The back end that runs a job in this process, on the native engine.

mod inputs;
mod job;
mod replay;
mod run;
mod tally;
mod tracker;

pub use job::submit;
pub(crate) use job::submit_unattended;
pub use replay::replay;
pub use run::run;
pub use tracker::Tracker;
