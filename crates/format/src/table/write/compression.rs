//! Which codec a table's files get.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use crate::codec::Codec;
use crate::output::compression::{COMPRESS, OutputCodec};
use crate::table::TableKind;

/// The codec, or `None` for plain files.
pub(super) type Compression = Option<OutputCodec>;

/// The format's own key decides first, then Hadoop's keys, then the suffix of the `directory` for text, and last what
/// is usual for the format.
pub(super) fn from_conf(conf: &Configuration, kind: TableKind, directory: &std::path::Path) -> Result<Compression> {
    let (own_key, usual) = match kind {
        TableKind::Parquet => (Some("parquet.compression"), Some(Codec::Snappy)),
        TableKind::Orc => (Some("orc.compress"), Some(Codec::Snappy)),
        // Every reader of Avro has deflate, and not every one Snappy.
        TableKind::Avro => (Some("avro.output.codec"), Some(Codec::Deflate)),
        _ => (None, Codec::of(directory)),
    };
    let at_usual_level = |codec| OutputCodec { codec, level: None };
    let chosen = if let Some(key) = own_key
        && let Some(name) = conf.get(key)?
    {
        named(name.trim()).ok_or_else(|| Error::usage(format!("{key}={name} is not supported")))?.map(at_usual_level)
    } else if let Some(codec) = OutputCodec::from_conf(conf)? {
        Some(codec)
    } else if conf.insists_on(COMPRESS) {
        None
    } else {
        usual.map(at_usual_level)
    };
    match (kind, chosen.map(|output| output.codec)) {
        (_, Some(codec @ Codec::Xz))
        | (TableKind::Parquet | TableKind::Orc, Some(codec @ Codec::Bzip2))
        | (TableKind::Avro, Some(codec @ Codec::Lz4)) => {
            Err(Error::usage(format!("{kind} cannot be written with the codec of {} files", codec.suffix()))
                .with_hint("use gzip, Snappy or zstd"))
        }
        _ => Ok(chosen),
    }
}

fn named(name: &str) -> Option<Option<Codec>> {
    Some(match name.to_ascii_lowercase().as_str() {
        "none" | "null" | "uncompressed" => None,
        "snappy" => Some(Codec::Snappy),
        "gzip" | "zlib" | "deflate" => Some(Codec::Deflate),
        "zstd" | "zstandard" => Some(Codec::Zstd),
        "lz4" | "lz4_raw" => Some(Codec::Lz4),
        "bzip2" => Some(Codec::Bzip2),
        _ => return None,
    })
}
