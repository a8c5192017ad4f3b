//! `TextInputFormat`: a record is a line, and its key is the line's offset.

use std::ops::Range;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use serde::{Deserialize, Serialize};

use crate::Format;
use crate::input::lines::{LineFormat, Shape};
use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::split::FileRange;

#[derive(Serialize, Deserialize)]
pub(in crate::input) struct TextInput(LineFormat);

impl Format for TextInput {
    const NAME: &'static str = "TextInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self(LineFormat::from_conf(conf, Shape::Line)?))
    }
}

impl FileInputFormat for TextInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        self.0.open(file, range)
    }

    fn divisible(&self, range: &FileRange) -> bool {
        self.0.divisible(range)
    }

    fn omits_keys(&self) -> bool {
        true
    }
}
