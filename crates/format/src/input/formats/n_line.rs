//! `NLineInputFormat`: lines of text, with a map task for every so many of them.

use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Format;
use crate::input::lines::{DELIMITER, LineFormat, Shape};
use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::split::{FileRange, Splitting};

pub(crate) const LINES_PER_MAP: &str = "mapreduce.input.lineinputformat.linespermap";

#[derive(Serialize, Deserialize)]
pub(super) struct NLineInput {
    lines: LineFormat,
    lines_per_map: u64,
}

impl Format for NLineInput {
    const NAME: &'static str = "NLineInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        // Planning refuses 0, and so a negative number too.
        let lines_per_map = conf.get_int(LINES_PER_MAP, 1)?.try_into().unwrap_or(0);
        let lines = LineFormat::from_conf(conf, Shape::Line)?;
        if conf.get(DELIMITER)?.is_some() {
            return Err(Error::usage(format!("NLineInputFormat counts lines, and cannot be used with {DELIMITER}")));
        }
        Ok(Self { lines, lines_per_map })
    }
}

impl FileInputFormat for NLineInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        self.lines.open(file, range)
    }

    fn splitting(&self) -> Splitting {
        Splitting::Lines(self.lines_per_map)
    }

    fn divisible(&self, range: &FileRange) -> bool {
        self.lines.divisible(range)
    }
}
