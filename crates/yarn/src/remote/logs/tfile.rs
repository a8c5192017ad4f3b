//! Hadoop's TFile, read from start to end.
//!
//! Blocks of records come first. The file ends with the offset of a table of named blocks, one of which lists the rest.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use flate2::read::ZlibDecoder;
use howdah_core::{Error, Result};
use howdah_store::ReadFile;

/// The table's offset, a version, and a magic number.
const FOOTER: u64 = 8 + 4 + 16;
/// The format's own limit on keys, which does for its other strings too.
const MAX_KEY: i64 = 64 << 10;

/// Calls `visit` with each record's key and value. It need not read the value to its end.
pub(super) fn scan(file: &Arc<dyn ReadFile>, mut visit: impl FnMut(&[u8], &mut dyn Read) -> Result) -> Result {
    let open = |range, compression: &[u8]| decompressed(file, range, compression).map(BufReader::new);
    let footer = file.len().saturating_sub(FOOTER);
    let mut offset = [0; 8];
    open(footer..file.len(), b"none")?.read_exact(&mut offset)?;
    let mut table = open(u64::from_be_bytes(offset)..footer, b"none")?;
    for _ in 0..number(&mut table)? {
        let name = string(&mut table)?;
        let compression = string(&mut table)?;
        let range = region(&mut table)?;
        if name != b"data:BCFile.index" {
            continue;
        }
        let mut index = open(range, &compression)?;
        let compression = string(&mut index)?;
        for _ in 0..number(&mut index)? {
            let mut block = open(region(&mut index)?, &compression)?;
            while !block.fill_buf()?.is_empty() {
                let key = string(&mut block)?;
                let mut value = Chunks { input: &mut block, left: 0, is_last: false };
                visit(&key, &mut value)?;
                io::copy(&mut value, &mut io::sink())?;
            }
        }
        return Ok(());
    }
    Err(Error::msg("not a TFile"))
}

/// A range of `file` that is compressed in one of TFile's ways, which indexed logs use too.
pub(super) fn decompressed(
    file: &Arc<dyn ReadFile>,
    range: Range<u64>,
    compression: &[u8],
) -> Result<Box<dyn Read + Send>> {
    let bytes = Arc::clone(file).stream(range);
    match compression {
        b"none" => Ok(bytes),
        b"gz" => Ok(Box::new(ZlibDecoder::new(bytes))),
        other => Err(Error::msg(format!("{} compression is not supported", other.escape_ascii()))),
    }
}

/// A value: counted chunks, of which all but the last have a negative count.
struct Chunks<R> {
    input: R,
    left: u64,
    is_last: bool,
}

impl<R: Read> Read for Chunks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == 0 && !self.is_last {
            let count = number(&mut self.input)?;
            self.left = count.unsigned_abs();
            self.is_last = count >= 0;
        }
        let count = (&mut self.input).take(self.left).read(buffer)?;
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.left -= count as u64;
        Ok(count)
    }
}

fn region(input: &mut impl Read) -> io::Result<Range<u64>> {
    let start = number(input)?.cast_unsigned();
    let stored = number(input)?.cast_unsigned();
    let _raw = number(input)?;
    Ok(start..start.saturating_add(stored))
}

fn string(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = number(input)?;
    if !(0..=MAX_KEY).contains(&length) {
        return Err(io::Error::other("not a TFile"));
    }
    let mut bytes = vec![0; length as usize];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// TFile's own variable-length integer, which is not that of Writables. The first byte gives the width, and for the
/// shorter widths also the top bits.
fn number(input: &mut impl Read) -> io::Result<i64> {
    let mut byte = || {
        let mut byte = [0];
        input.read_exact(&mut byte).map(|()| byte[0])
    };
    let first = i64::from(byte()?.cast_signed());
    let (top, more) = match first {
        -32.. => (first, 0),
        -72..=-33 => (first + 52, 1),
        -104..=-73 => (first + 88, 2),
        -120..=-105 => (first + 112, 3),
        _ => (i64::from(byte()?.cast_signed()), first + 128),
    };
    (0..more).try_fold(top, |value, _| Ok(value << 8 | i64::from(byte()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_of_every_width() {
        let cases: [(&[u8], i64); 6] = [
            (b"\xe0", -32),
            (b"\xcc\x80", 128),
            (b"\xcb\xdf", -33),
            (b"\x98\x00\x00", -1 << 20),
            (b"\x90\x10\x00\x00", 1 << 20),
            (b"\x84\x01\x00\x00\x00\x00", 1 << 32),
        ];
        for (mut bytes, value) in cases {
            assert_eq!(number(&mut bytes).unwrap(), value);
        }
    }
}
