//! `NLineInputFormat`'s splits: so many lines each.

use std::io::{BufRead, BufReader};
use std::sync::Arc;

use howdah_core::{Error, ErrorKind, Result};
use howdah_store::FileStatus;

use super::{FileRange, Planner};
use crate::codec::Codec;
use crate::input::{LINES_PER_MAP, is_utf16};

pub(super) fn cut(planner: &mut Planner, listed: &[FileStatus], count: u64) -> Result {
    if count == 0 {
        return Err(Error::usage(format!("{LINES_PER_MAP} must be at least 1")));
    }
    let reason: Arc<str> = format!("up to {count} line(s), by {LINES_PER_MAP}").into();
    for file in listed.iter().filter(|file| file.len > 0) {
        let stream = planner.files.of(&file.path)?.open(&file.path)?.stream(0..file.len);
        let mut reader = BufReader::with_capacity(256 << 10, stream);
        // Hadoop counts the line ends among the compressed or UTF-16 bytes, and so repeats or loses records.
        if Codec::of(file.path.as_std()).is_some() || is_utf16(reader.fill_buf()?) {
            return Err(Error::new(
                ErrorKind::Misconfigured,
                format!("{}: NLineInputFormat cannot split compressed or UTF-16 text", file.path),
            )
            .with_hint("give it the file as plain UTF-8"));
        }
        let mut begin = 0;
        let mut end = 0;
        let mut lines = 0;
        while end < file.len {
            end += skip_line(&mut reader)?.max(1);
            lines += 1;
            // After an empty first line the next split would start at 0 too, and Hadoop reads that line twice.
            if (lines % count == 0 && end > 1) || end >= file.len {
                // A reader skips the line it starts in and finishes the one it ends in, so edges sit one byte early.
                let start = u64::saturating_sub(begin, 1);
                planner.push(vec![FileRange::of(file, start, (end - 1 - start).max(1))], Vec::new(), reason.clone())?;
                begin = end;
            }
        }
    }
    Ok(())
}

/// Reads past one line and its LF, CR or CRLF, and returns how many bytes that was.
fn skip_line(reader: &mut impl BufRead) -> Result<u64> {
    let mut skipped = 0;
    loop {
        let bytes = reader.fill_buf()?;
        let found = memchr::memchr2(b'\n', b'\r', bytes);
        let (taken, is_cr) = found.map_or((bytes.len(), false), |at| (at + 1, bytes[at] == b'\r'));
        reader.consume(taken);
        skipped += taken as u64;
        if is_cr && reader.fill_buf()?.first() == Some(&b'\n') {
            reader.consume(1);
            skipped += 1;
        }
        if found.is_some() || taken == 0 {
            return Ok(skipped);
        }
    }
}
