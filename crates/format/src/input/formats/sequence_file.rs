//! `SequenceFileInputFormat`, and the two formats that present the same records as text or as bytes.

use std::ops::Range;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use serde::{Deserialize, Serialize};

use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::sequence::{SequenceReader, View};
use crate::{Format, record_limit};

/// Gives keys and values as the Writables that they are.
#[derive(Serialize, Deserialize)]
pub(super) struct SequenceFileInput {
    record_limit: usize,
}

impl Format for SequenceFileInput {
    const NAME: &'static str = "SequenceFileInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self { record_limit: record_limit(conf)? })
    }
}

impl FileInputFormat for SequenceFileInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        Ok(Box::new(SequenceReader::open(file, range, View::Typed, self.record_limit)?))
    }
}

/// Gives keys and values as their `toString`.
#[derive(Serialize, Deserialize)]
pub(super) struct SequenceFileAsTextInput {
    record_limit: usize,
}

impl Format for SequenceFileAsTextInput {
    const NAME: &'static str = "SequenceFileAsTextInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self { record_limit: record_limit(conf)? })
    }
}

impl FileInputFormat for SequenceFileAsTextInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        Ok(Box::new(SequenceReader::open(file, range, View::Text, self.record_limit)?))
    }
}

/// Gives keys and values as their serialised bytes, whatever their class.
#[derive(Serialize, Deserialize)]
pub(super) struct SequenceFileAsBinaryInput {
    record_limit: usize,
}

impl Format for SequenceFileAsBinaryInput {
    const NAME: &'static str = "SequenceFileAsBinaryInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self { record_limit: record_limit(conf)? })
    }
}

impl FileInputFormat for SequenceFileAsBinaryInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        Ok(Box::new(SequenceReader::open(file, range, View::Binary, self.record_limit)?))
    }
}
