//! Hadoop's SequenceFile, version 6.
//!
//! After the header come records (length, key length, key, value) or compressed blocks of them. Sync marks, -1 and
//! the 16 bytes that end the header, stand between some records and before every block.

mod header;
mod read;
mod write;

use serde::{Deserialize, Serialize};

use crate::codec::Codec;
pub(super) use header::is_sequence_file;
pub(super) use read::{SequenceReader, View};
#[cfg(feature = "avro")]
pub(super) use write::SYNC;
pub(super) use write::{SequenceWriter, new_header};

/// Stands in place of a record's length before the bytes of a sync mark.
const SYNC_ESCAPE: i32 = -1;

type SyncMark = [u8; 16];

/// What is compressed in a SequenceFile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Compression {
    None,
    /// Each value.
    Record(Codec),
    /// Keys and values, many at a time.
    Block(Codec),
}

impl Compression {
    pub(super) fn codec(self) -> Option<Codec> {
        match self {
            Self::None => None,
            Self::Record(codec) | Self::Block(codec) => Some(codec),
        }
    }
}
