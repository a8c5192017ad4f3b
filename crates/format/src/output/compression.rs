//! Hadoop's settings for compressed output, which several formats share.

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use crate::codec::{Codec, Compressor};

pub(crate) const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
pub(crate) const CODEC: &str = "mapreduce.output.fileoutputformat.compress.codec";
const ZLIB_LEVEL: &str = "zlib.compress.level";
const ZSTD_LEVEL: &str = "io.compression.codec.zstd.level";

/// Hadoop's names for the levels 0 to 9.
const ZLIB_LEVELS: [&str; 10] =
    ["NO_COMPRESSION", "BEST_SPEED", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "BEST_COMPRESSION"];

/// The codec of a job's output, and how hard it works.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct OutputCodec {
    pub(crate) codec: Codec,
    /// The codec's level, if it is not the default.
    pub(crate) level: Option<i32>,
}

impl OutputCodec {
    /// Returns `None` if the output is not to be compressed.
    pub(crate) fn from_conf(conf: &Configuration) -> Result<Option<Self>> {
        let class = conf.get(CODEC)?;
        if !conf.get_bool(COMPRESS, false)? {
            // In a site file, the codec is a default for the jobs that do compress.
            if class.is_some() && conf.origin(CODEC).is_none() && conf.raw(COMPRESS).is_none() {
                log::warn!(target: "output.FileOutputFormat", "{CODEC} has no effect without {COMPRESS}=true");
            }
            return Ok(None);
        }
        let codec = match class {
            Some(class) => Codec::of_class(class.trim()).context(|| CODEC)?,
            None => Codec::Deflate,
        };
        let level = match codec {
            Codec::Zstd => conf.get_parsed(ZSTD_LEVEL)?,
            Codec::Gzip | Codec::Deflate => zlib_level(conf)?,
            _ => None,
        };
        Ok(Some(Self { codec, level }))
    }

    pub(crate) fn compressor(self) -> Compressor {
        Compressor::new(self.codec, self.level)
    }
}

fn zlib_level(conf: &Configuration) -> Result<Option<i32>> {
    const DEFAULT: &str = "DEFAULT_COMPRESSION";
    let name = conf.get_or(ZLIB_LEVEL, DEFAULT)?;
    if name.trim() == DEFAULT {
        return Ok(None);
    }
    match ZLIB_LEVELS.iter().position(|&known| known == name.trim()) {
        Some(level) => Ok(Some(level as i32)),
        None => Err(Error::usage(format!("{ZLIB_LEVEL} must be one of {}", ZLIB_LEVELS.join(", ")))),
    }
}
