//! Reads and writes records: Hadoop's input and output formats.
//!
//! Records move in bulk. A [`Reader`] fills a [`Batch`], and an [`Encoder`] fills a [`Chunk`] that a [`PartWriter`]
//! appends to a file, so nothing is dispatched, locked or allocated for a single record.
//!
//! A job holds its formats as an [`InputFormat`] and an [`OutputFormat`]. These handles find a format in a registry,
//! and can be stored with all their settings. A format implements [`Format`], and [`FileInputFormat`] or
//! [`FileOutputFormat`]. It is listed in `input/formats` or `output/formats`, or a program registers it.
//!
//! This crate must not know of jobs, tasks or committers, or which store holds a file.

mod batch;
pub mod codec;
mod dataset;
mod input;
mod output;
mod registry;
mod sequence;
pub mod split;
pub mod table;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

pub use batch::{Batch, OwnedBatch, Span};
pub use input::{FileInputFormat, InputFile, InputFormat, ReadAhead, Reader, RecordReader};
pub use output::named::{OUTPUTS, check_name as check_output_name};
pub use output::{
    Chunk, ChunkEncoder, Encoder, FileOutputFormat, FileWriter, Metadata, OutputFormat, PartWriter, Records, Workspace,
};
pub use registry::Format;

const RECORD_LIMIT: &str = "howdah.record.max-size";

/// A batch must hold a key and a value of this size, and addresses them with 32 bits.
const LARGEST_RECORD_LIMIT: usize = 1 << 30;

/// The size of the largest record that may be read, in bytes.
pub fn record_limit(conf: &Configuration) -> Result<usize> {
    match usize::try_from(conf.get_size(RECORD_LIMIT, 256 << 20)?) {
        Ok(limit @ 1..=LARGEST_RECORD_LIMIT) => Ok(limit),
        _ => Err(Error::usage(format!("{RECORD_LIMIT} must be between 1 and 1g"))),
    }
}

fn record_too_large(limit: usize) -> Error {
    Error::msg(format!("a record is larger than {limit} bytes"))
        .with_hint(format!("check that the input format suits the file, or raise {RECORD_LIMIT}"))
}

/// The error for what only a build with the Cargo `feature` can do.
#[cfg(not(all(feature = "xml-patterns", feature = "xz", feature = "zstd")))]
fn missing_feature(feature: &str, action: &str) -> std::io::Error {
    let message = format!("this job was built without howdah's `{feature}` feature, so it cannot {action}");
    std::io::Error::new(std::io::ErrorKind::Unsupported, message)
}

#[cfg(test)]
mod tests;
