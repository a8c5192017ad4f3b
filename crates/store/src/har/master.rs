//! Reading `_masterindex`.
//!
//! After the version, each line gives a range of hash codes and the bytes of `_index` that hold their entries. The
//! whole index is read anyway, so the ranges only serve to show that neither file has lost its end.

use std::io::Read;

use howdah_core::{Error, Result};

use super::lines::{self, Fields};
use super::{INDEX, MASTER_INDEX, VERSION};

/// The archive's version. It fails unless the ranges cover exactly the `index_len` bytes of `_index`.
pub(super) fn read_version(text: impl Read, index_len: u64) -> Result<u64> {
    let mut version = None;
    let mut covered = 0;
    lines::for_each(MASTER_INDEX, text, |line| {
        match version {
            None => version = Some(parse_version(line)?),
            Some(_) => covered = parse_range(line, covered)?,
        }
        Ok(())
    })?;
    let version = version.ok_or_else(|| Error::bad_data(format!("{MASTER_INDEX} is empty")))?;
    if covered != index_len {
        return Err(Error::bad_data(format!("{INDEX} has {index_len} bytes, but {MASTER_INDEX} describes {covered}")));
    }
    Ok(version)
}

fn parse_version(line: &[u8]) -> Result<u64> {
    match Fields::of(line).number("the version")? {
        version @ 1..=VERSION => Ok(version),
        version => Err(Error::bad_data(format!("Invalid version {version} expected {VERSION}"))),
    }
}

/// The end of a range that must start at `covered`.
fn parse_range(line: &[u8], covered: u64) -> Result<u64> {
    let mut fields = Fields::of(line);
    fields.text("the first hash code")?;
    fields.text("the last hash code")?;
    let start: u64 = fields.number("the start of the range")?;
    let end: u64 = fields.number("the end of the range")?;
    if start != covered || end < start {
        return Err(Error::bad_data(format!("the range from {start} to {end} does not go on from byte {covered}")));
    }
    Ok(end)
}
