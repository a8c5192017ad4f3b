//! The output formats that are built in, one to a file.

mod null;
pub(super) mod sequence_file;
pub(super) mod text;

use super::{FileOutputFormat, entry};
use crate::registry::Entry;

pub(super) const BUILT_IN: &[Entry<dyn FileOutputFormat>] = &[
    entry::<crate::dataset::DatasetFormat>(),
    entry::<null::NullOutput>(),
    entry::<sequence_file::SequenceFileOutput>(),
    entry::<crate::table::write::TableOutput>(),
    entry::<text::TextOutput>(),
];
