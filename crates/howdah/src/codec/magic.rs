//! Recognises files by their first bytes.

use super::Codec;
use crate::{Error, Result};

/// How many bytes [`refuse_binary`] wants to see: a tar header.
pub(crate) const SNIFF_SIZE: usize = 512;

impl Codec {
    /// The codec whose magic bytes start `head`. zlib streams and Hadoop's blocks have none.
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, 0x26, 0x53, 0x59, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, 0x38, 0x50, 0x90, ..] => Some(Self::Bzip2),
            [0xff, 6, 0, 0, b's', b'N', b'a', b'P', b'p', b'Y', ..] => Some(Self::Snappy),
            [0x04, 0x22, 0x4d, 0x18, ..] => Some(Self::Lz4),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }
}

const UNPACK: &str = "unpack it, and give the files inside as input";
const EXPORT: &str = "export it as text, or read it with a Java job";
const RECODE: &str = "convert it with `iconv -f UTF-32 -t UTF-8`";

/// Offset, magic bytes, what they mean, and the remedy.
const BINARY: [(usize, &[u8], &str, &str); 13] = [
    (0, b"PK\x03\x04", "a zip archive", UNPACK),
    (0, b"PK\x05\x06", "a zip archive", UNPACK),
    (257, b"ustar\0", "a tar archive", UNPACK),
    (257, b"ustar  \0", "a tar archive", UNPACK),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (0, b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (0, b"\x89LZO\0", "compressed with lzop", "decompress it with `lzop -d`"),
    (0, b"\x1f\x9d\x90", "compressed with compress", "decompress it with `gzip -d`"),
    (0, b"SEQ\x06", "a SequenceFile", "read it with SequenceFileInputFormat"),
    (0, b"PAR1\x15", "a Parquet file", EXPORT),
    (0, b"Obj\x01", "an Avro file", EXPORT),
    (0, b"\xff\xfe\0\0", "UTF-32 text", RECODE),
    (0, b"\0\0\xfe\xff", "UTF-32 text", RECODE),
];

/// Fails if `head`, the start of what is about to be read as text, is that of an archive or another binary format.
/// Hadoop would cut such a file into lines of junk.
pub(crate) fn refuse_binary(head: &[u8]) -> Result {
    if let Some(codec) = Codec::sniff(head) {
        let suffix = codec.suffix();
        return Err(Error::msg(format!("holds compressed data of the {suffix} kind, where text was expected"))
            .with_hint(format!("a file that is compressed once and named *{suffix} is decompressed as it is read")));
    }
    match BINARY.iter().find(|(at, magic, ..)| head.get(*at..).is_some_and(|bytes| bytes.starts_with(magic))) {
        Some((.., what, remedy)) => Err(Error::msg(format!("is {what}, not lines of UTF-8 text")).with_hint(remedy)),
        None => Ok(()),
    }
}
