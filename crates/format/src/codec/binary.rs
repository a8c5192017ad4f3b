//! Tells binary files from text, so that they are not cut into lines of junk, as Hadoop would cut them.
//!
//! Magic bytes alone prove nothing: Hive's text for a row that starts with the field `Obj` has those of Avro. So a file
//! is refused only if it also has bytes that text does not have, or the rest of its format's frame.

use flate2::{Decompress, FlushDecompress, Status};
use howdah_core::{Error, Result};
use memchr::memmem;

use super::Codec;
use crate::input::is_utf16;
use crate::sequence::is_sequence_file;

/// The key that has every input read as text, whatever it holds.
pub(crate) const AS_TEXT: &str = "howdah.input.as-text";

/// How many of a file's first bytes [`refuse_binary`] wants to see.
pub(crate) const HEAD_SIZE: usize = 4096;
/// How many of its last bytes.
pub(crate) const TAIL_SIZE: usize = 8;

const UNPACK: &str = "unpack it, and give the files inside as input";
const EXPORT: &str = "export it as text, or read it with a Java job that has its format";
const DECOMPRESS: &str = "decompress it, or compress it with gzip, bzip2, zstd, Snappy or LZ4";
const RECODE: &str = "convert it with `iconv -f UTF-32 -t UTF-8`";

/// Offset, magic bytes, what they mean, and the remedy.
const MAGIC: &[(usize, &[u8], &str, &str)] = &[
    (0, b"PK\x03\x04", "a zip archive", UNPACK),
    (0, b"PK\x05\x06", "a zip archive", UNPACK),
    (257, b"ustar\0", "a tar archive", UNPACK),
    (257, b"ustar  \0", "a tar archive", UNPACK),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (0, b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (0, b"\x89LZO\0", "compressed with lzop", "decompress it with `lzop -d`"),
    (0, b"\x1f\x9d", "compressed with compress", "decompress it with `gzip -d`"),
    (0, b"LZIP\x01", "compressed with lzip", DECOMPRESS),
    (0, b"\x5d\0\0", "compressed with LZMA", DECOMPRESS),
    (0, b"\x02\x21\x4c\x18", "in the legacy format of LZ4", DECOMPRESS),
    (0, b"PAR1", "a Parquet file", "to read its rows, name the input format parquet"),
    (0, b"PARE", "an encrypted Parquet file", EXPORT),
    (0, b"ORC", "an ORC file", "to read its rows, name the input format orc"),
    (0, b"RCF\x01", "an RCFile", EXPORT),
    (0, b"Obj\x01", "an Avro file", "to read its rows, name the input format avro"),
    (0, b"ARROW1\0\0", "an Arrow file", EXPORT),
    (0, b"\xff\xff\xff\xff", "an Arrow stream", EXPORT),
    (0, b"FEA1", "a Feather file", EXPORT),
    (0, b"DATABLK", "an HFile", EXPORT),
    (0, b"\xd1\x11\xd3\x68\x91\xb5\xd7\xb6", "a TFile", EXPORT),
    (0, b"SQLite format 3\0", "an SQLite database", EXPORT),
    (0, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Office document", EXPORT),
    (0, b"%PDF-", "a PDF document", EXPORT),
    (0, b"\xff\xfe\0\0", "UTF-32 text", RECODE),
    (0, b"\0\0\xfe\xff", "UTF-32 text", RECODE),
];

/// The suffixes of codecs that are not built in, and whose data has no magic bytes.
const MISSING_CODECS: &[(&str, &str)] = &[
    (".lzo_deflate", "LZO"),
    (".lzo", "LZO"),
    (".br", "Brotli"),
    (".brotli", "Brotli"),
    (".4mc", "4mc"),
    (".4mz", "4mz"),
];

/// What is known of a file that is about to be read as text.
pub struct Sample<'a> {
    /// Its name, without a directory.
    pub name: &'a [u8],
    /// Its first `HEAD_SIZE` bytes, after any codec has decoded them.
    pub head: &'a [u8],
    /// Its last `TAIL_SIZE` bytes. They may be left out unless `may_have_footer` is true.
    pub tail: &'a [u8],
}

/// Whether the end of a file that starts with `head` is worth reading. An uncompressed table can start with pages of
/// plain strings, and then only its footer gives it away.
pub(crate) fn may_have_footer(head: &[u8]) -> bool {
    head.starts_with(b"ORC") || head.starts_with(b"PAR1")
}

/// Fails, and says what the file is, unless it can be text.
pub fn refuse_binary(sample: &Sample) -> Result {
    match identify(sample) {
        Some((cause, remedy)) => {
            Err(Error::bad_data(cause).with_hint(format!("{remedy}; or, if it is text, set {AS_TEXT}=true")))
        }
        None => Ok(()),
    }
}

/// Whether it has bytes that text does not have, or the frame of a table.
pub fn is_binary(sample: &Sample) -> bool {
    has_binary_bytes(sample.head) || has_table_frame(sample)
}

/// Why the file is not text, and the remedy.
fn identify(sample: &Sample) -> Option<(String, String)> {
    let head = sample.head;
    let is_a = |what: &str, remedy: &str| Some((format!("is {what}, not lines of UTF-8 text"), remedy.to_owned()));
    if !is_binary(sample) {
        return None;
    }
    if let Some(codec) = Codec::sniff(head).or(is_zlib_stream(head).then_some(Codec::Deflate)) {
        let suffix = codec.suffix();
        return Some((
            format!("holds compressed data of the {suffix} kind, where text was expected"),
            format!("a file that is compressed once and named *{suffix} is decompressed as it is read"),
        ));
    }
    if is_sequence_file(head) {
        // Hive's first RCFiles borrowed the header of a SequenceFile.
        if memmem::find(head, b"RCFile$KeyBuffer").is_some() {
            return is_a("an RCFile", EXPORT);
        }
        return is_a("a SequenceFile", "read it with SequenceFileInputFormat");
    }
    for &(offset, magic, what, remedy) in MAGIC {
        if head.get(offset..).is_some_and(|bytes| bytes.starts_with(magic)) {
            return is_a(what, remedy);
        }
    }
    for (suffix, codec) in MISSING_CODECS {
        if sample.name.to_ascii_lowercase().ends_with(suffix.as_bytes()) {
            return Some((format!("is compressed with {codec} ({suffix}), which is not built in"), DECOMPRESS.into()));
        }
    }
    if starts_with_hadoop_block(head) {
        return is_a("in the blocks of one of Hadoop's codecs", "give it the suffix of its codec, .snappy or .lz4");
    }
    if is_noise(head) {
        return is_a("binary data of an unknown kind", "decompress, decrypt or export it");
    }
    None
}

/// Whether `head` has a NUL, or has control codes and is not UTF-8 either. Text in a legacy encoding has neither,
/// even with Hive's delimiters or a terminal's colours in it.
pub(crate) fn has_binary_bytes(head: &[u8]) -> bool {
    if memchr::memchr(0, head).is_some() {
        return true;
    }
    // The head may end in the middle of a character.
    let is_utf8 = !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    !is_utf8 && head.iter().any(|&byte| is_rare_control(byte))
}

/// Whether it is a control code that is no white space, none of Hive's usual delimiters, and no escape.
fn is_rare_control(byte: u8) -> bool {
    matches!(byte, 0x04..=0x08 | 0x0e..=0x19)
}

/// Whether the file has both ends of a Parquet or ORC file, or the header of an Avro one, whose schema is text.
fn has_table_frame(Sample { head, tail, .. }: &Sample) -> bool {
    if head.starts_with(b"Obj\x01") {
        // Each key of the header comes after its length, which is doubled.
        return memmem::find(head, b"\x16avro.schema").is_some() || memmem::find(head, b"\x14avro.codec").is_some();
    }
    match tail {
        // The footer's length comes before the magic bytes. It is under 16 MiB.
        [_, _, _, 0, b'P', b'A', b'R', b'1'] => head.starts_with(b"PAR1"),
        // The magic bytes are field 8000 of the postscript, and its length follows.
        [0x82, 0xf4, 0x03, 0x03, b'O', b'R', b'C', _] => head.starts_with(b"ORC"),
        _ => false,
    }
}

/// Whether `head` is the start of a zlib stream. Its header is too short to tell, so it is decoded.
fn is_zlib_stream(head: &[u8]) -> bool {
    let mut decoder = Decompress::new(true);
    let mut discarded = vec![0; 32 << 10];
    loop {
        let read = decoder.total_in() as usize;
        let written = decoder.total_out();
        match decoder.decompress(&head[read..], &mut discarded, FlushDecompress::None) {
            Ok(Status::StreamEnd) => return true,
            Err(_) => return false,
            Ok(_) if decoder.total_in() as usize == read && decoder.total_out() == written => return read == HEAD_SIZE,
            Ok(_) => {}
        }
    }
}

/// Whether `head` starts with the two lengths, before and after compression, of a block of Snappy, LZ4 or LZO.
fn starts_with_hadoop_block(head: &[u8]) -> bool {
    const LARGEST_BLOCK: usize = 1 << 20;
    let [a, b, c, d, e, f, g, h, data @ ..] = head else { return false };
    let plain = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
    let compressed = u32::from_be_bytes([*e, *f, *g, *h]) as usize;
    let fits_the_file = head.len() == HEAD_SIZE || compressed <= data.len();
    (1..=LARGEST_BLOCK).contains(&plain) && (1..=plain + plain / 6 + 32).contains(&compressed) && fits_the_file
}

/// Whether `head` is as compressed or encrypted data is, with many different control codes in each quarter of it.
/// Text with stray bytes, NUL padding or one damaged stretch is not.
fn is_noise(head: &[u8]) -> bool {
    const LEAST_QUARTER: usize = 256;
    const LEAST_CODES: u32 = 6;
    let quarter = head.len() / 4;
    if quarter < LEAST_QUARTER || is_utf16(head) {
        return false;
    }
    head.chunks_exact(quarter).all(|bytes| {
        let mut codes = 0u32;
        for &byte in bytes {
            if is_rare_control(byte) {
                codes |= 1 << byte;
            }
        }
        codes.count_ones() >= LEAST_CODES
    })
}
