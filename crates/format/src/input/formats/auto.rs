//! Streaming's `AutoInputFormat`: a file that starts like a SequenceFile is read as one, and any other as text.

use std::ops::Range;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use serde::{Deserialize, Serialize};

use super::sequence_file::SequenceFileInput;
use super::text::TextInput;
use crate::Format;
use crate::input::{FileInputFormat, InputFile, RecordReader};
use crate::sequence::is_sequence_file;
use crate::split::FileRange;

#[derive(Serialize, Deserialize)]
pub(super) struct AutoInput {
    text: TextInput,
    sequence_file: SequenceFileInput,
}

impl Format for AutoInput {
    const NAME: &'static str = "AutoInputFormat";

    fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self { text: TextInput::from_conf(conf)?, sequence_file: SequenceFileInput::from_conf(conf)? })
    }
}

impl FileInputFormat for AutoInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        // Text may start with "SEQ" too, so the first bytes alone do not decide.
        if is_sequence_file(&file.read(0..4)?) && file.is_stored_as_binary()? {
            self.sequence_file.open(file, range)
        } else {
            self.text.open(file, range)
        }
    }

    fn divisible(&self, range: &FileRange) -> bool {
        self.text.divisible(range)
    }
}
