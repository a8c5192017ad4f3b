//! Fixtures that howdah's tests share. They panic, with the cause, when something they need is missing.

pub mod buckets;
mod cache;
mod cargo;
pub mod hadoop;
mod network;
mod outcome;
pub mod python;
mod quick;
pub mod sandbox;
mod scratch;
mod signals;
pub mod table;

pub use cache::cached;
pub use cargo::example_exe;
pub use network::refusing_address;
pub use outcome::{Outcome, running_job};
pub use quick::refuse_if_quick;
pub use scratch::{Scratch, howdah_exe};
