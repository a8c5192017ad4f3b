//! `KeyValueTextInputFormat`: a line is cut into a key and a value at its first separator.

use std::ops::Range;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use serde::{Deserialize, Serialize};

use crate::Format;
use crate::input::cutter::Literal;
use crate::input::lines::{LineFormat, Shape};
use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::split::FileRange;

const SEPARATOR: &str = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";

#[derive(Serialize, Deserialize)]
pub(super) struct KeyValueInput(LineFormat);

impl Format for KeyValueInput {
    const NAME: &'static str = "KeyValueTextInputFormat";
    const ALIASES: &'static [&'static str] = &["StreamInputFormat"];

    fn from_conf(conf: &Configuration) -> Result<Self> {
        let separator = Literal::from_conf(conf, SEPARATOR)?.unwrap_or_else(|| Literal::new("\t"));
        Ok(Self(LineFormat::from_conf(conf, Shape::KeyValue(separator))?))
    }
}

impl FileInputFormat for KeyValueInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        self.0.open(file, range)
    }

    fn divisible(&self, range: &FileRange) -> bool {
        self.0.divisible(range)
    }
}
