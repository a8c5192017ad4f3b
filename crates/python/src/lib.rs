//! Python jobs, as typed jobs whose mappers and reducers hand batches to Python processes.
//!
//! The `howdah` package describes a job and pickles its functions. This crate lays that description out on the typed
//! API, with one type of key and one of value, so all but the user's functions is the code that Rust jobs run.

mod calls;
mod code;
mod driver;
mod interpreter;
mod lay_out;
mod plan;
mod print;
mod rows;
mod session;
mod sum;
mod tasks;
mod types;
mod worker;
mod write;

pub use driver::{FLAG, run};
pub use lay_out::define;

/// The value of `howdah.program` in a Python job.
pub const PROGRAM: &str = "python";
