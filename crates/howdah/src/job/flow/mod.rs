//! The calls that lay out a job's steps.

mod mapped;
mod reduced;
mod source;

pub use mapped::Mapped;
pub use reduced::Reduced;
pub use source::{FromFiles, Source};
