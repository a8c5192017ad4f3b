//! Runs a step: one pass of map and reduce.
//!
//! A [`Step`](spec::Step) says what to do, and a [`Program`](task::Program) is the code that does it. [`launch`] hands
//! both to a back end, [`local`] is the back end for this machine, and [`history`] keeps the job's record.
//! Every back end has the [`executor`] run the tasks.
//!
//! It must not know any one kind of program, any store but through its trait, or YARN.

pub mod executor;
pub mod history;
pub mod launch;
pub mod links;
pub mod local;
mod sample;
pub mod spec;
pub mod task;
