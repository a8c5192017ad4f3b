//! Tells whether two files hold the same bytes.

use std::io::{BufRead, BufReader};

use howdah_core::Result;

use crate::Item;
use crate::new_file::COPY_BUFFER;

/// Whether the file is on a store such as HDFS, whose servers can give a checksum of it.
pub fn has_checksums(file: &Item) -> bool {
    !file.path.is_local() && !file.fs.creates_atomically()
}

/// Whether two files are equal. Equal checksums settle that. Unequal ones do not, since they also depend on the size
/// of the blocks and on encryption, so then the files are read up to their first difference, and
/// `on_progress` hears of each piece.
pub fn same_content(one: &Item, other: &Item, on_progress: &dyn Fn(u64) -> Result) -> Result<bool> {
    if has_checksums(one)
        && has_checksums(other)
        && let Ok(Some(sum)) = one.fs.checksum(&one.path)
        && let Ok(Some(other_sum)) = other.fs.checksum(&other.path)
        && sum == other_sum
    {
        return Ok(true);
    }
    let mut left = reader(one)?;
    let mut right = reader(other)?;
    loop {
        let (left_bytes, right_bytes) = (left.fill_buf()?, right.fill_buf()?);
        let count = left_bytes.len().min(right_bytes.len());
        if count == 0 || left_bytes[..count] != right_bytes[..count] {
            return Ok(left_bytes.is_empty() && right_bytes.is_empty());
        }
        left.consume(count);
        right.consume(count);
        on_progress(count as u64)?;
    }
}

fn reader(file: &Item) -> Result<impl BufRead> {
    let capacity = file.status()?.len.clamp(1, COPY_BUFFER as u64);
    Ok(BufReader::with_capacity(capacity as usize, file.open(true)?.into_read()))
}
