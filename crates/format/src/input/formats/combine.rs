//! `CombineTextInputFormat` and `CombineSequenceFileInputFormat`, whose splits hold pieces of several files.

use std::ops::Range;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use serde::{Deserialize, Serialize};

use super::sequence_file::SequenceFileInput;
use crate::Format;
use crate::input::lines::{LineFormat, Shape};
use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::split::{FileRange, Splitting};

#[derive(Serialize, Deserialize)]
pub(super) struct CombineTextInput(LineFormat);

impl Format for CombineTextInput {
    const NAME: &'static str = "CombineTextInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self(LineFormat::from_conf(conf, Shape::Line)?))
    }
}

impl FileInputFormat for CombineTextInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        self.0.open(file, range)
    }

    fn splitting(&self) -> Splitting {
        Splitting::Combine
    }

    fn divisible(&self, range: &FileRange) -> bool {
        self.0.divisible(range)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct CombineSequenceFileInput(SequenceFileInput);

impl Format for CombineSequenceFileInput {
    const NAME: &'static str = "CombineSequenceFileInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self(SequenceFileInput::from_conf(conf)?))
    }
}

impl FileInputFormat for CombineSequenceFileInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        self.0.open(file, range)
    }

    fn splitting(&self) -> Splitting {
        Splitting::Combine
    }
}
