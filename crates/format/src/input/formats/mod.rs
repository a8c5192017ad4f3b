//! The input formats that are built in, one to a file.

mod auto;
mod combine;
mod key_value;
pub(super) mod n_line;
mod sequence_file;
pub(super) mod text;
pub(super) mod xml;
mod xml_mark;

use super::{FileInputFormat, entry};
use crate::registry::Entry;

pub(super) const BUILT_IN: &[Entry<dyn FileInputFormat>] = &[
    entry::<auto::AutoInput>(),
    entry::<combine::CombineSequenceFileInput>(),
    entry::<combine::CombineTextInput>(),
    entry::<crate::dataset::DatasetFormat>(),
    entry::<key_value::KeyValueInput>(),
    entry::<n_line::NLineInput>(),
    entry::<sequence_file::SequenceFileAsBinaryInput>(),
    entry::<sequence_file::SequenceFileAsTextInput>(),
    entry::<sequence_file::SequenceFileInput>(),
    entry::<crate::table::read::TableInput>(),
    entry::<text::TextInput>(),
    entry::<xml::XmlInput>(),
];
