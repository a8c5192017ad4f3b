//! Finds where a row of a CSV file starts, near any offset, without reading the file from its start.
//!
//! A line end is either inside quotes or not. So the text before the offset is scanned both ways, from some line end.
//! The answer is certain, and no guess, in two cases:
//!
//! - Both scans find the same row start. That mostly happens at the first quoted field.
//! - One of them has a row that is longer than the limit. If that one were right, the job would fail on that row.
//!
//! A file for which neither happens is scanned from a place that is known.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use howdah_core::{Error, Result};
use howdah_table::csv::{Dialect, Layout};

use super::settings::MAX_ROW_SIZE;
use crate::input::InputFile;

/// How far back the first look goes.
const FIRST_LOOK: u64 = 16 << 10;

pub(super) const QUOTE_HINT: &str = "if quotes are only characters in this file, set howdah.csv.quotes=false";

pub(super) fn row_too_large(limit: usize) -> Error {
    Error::bad_data(format!("a row is longer than {limit} bytes, or a quote is never closed"))
        .with_hint(format!("raise {MAX_ROW_SIZE}; or, {QUOTE_HINT}"))
}

/// The start of the row that holds `offset`, or of the first row if that comes later. `known` is the start of some row,
/// and is moved to the one that is found.
pub(super) fn at_or_before(
    file: &InputFile,
    layout: &Layout,
    offset: u64,
    limit: usize,
    known: &AtomicU64,
) -> Result<u64> {
    let anchor = Some(known.load(Relaxed)).filter(|&known| known <= offset).unwrap_or(layout.data_start as u64);
    // The longer look has room for a whole row after the first line end in it.
    let looks = [FIRST_LOOK.min(limit as u64), limit as u64 + FIRST_LOOK, 2 * limit as u64 + 2];
    let mut found = None;
    for from in looks.into_iter().map(|look| offset.saturating_sub(look)).take_while(|&from| from > anchor) {
        found = certain_start(layout.dialect, &file.read(from..offset)?, limit).map(|start| from + start as u64);
        if found.is_some() {
            break;
        }
    }
    let start = match found {
        Some(start) => start,
        None => scan_forward(file, layout.dialect, anchor, offset, limit)?,
    };
    known.store(start, Relaxed);
    Ok(start)
}

/// Where the last row of `text` starts, if that does not depend on what comes before it.
fn certain_start(dialect: Dialect, text: &[u8], limit: usize) -> Option<usize> {
    let line = memchr::memchr2(b'\n', b'\r', text)? + 1;
    let if_outside = line + dialect.last_row_start(&text[line..], false).unwrap_or(0);
    if !dialect.has_quotes {
        return Some(if_outside);
    }
    let if_inside = dialect.last_row_start(&text[line..], true).map(|start| line + start);
    let is_possible = |start: usize| text.len() - start <= limit;
    match if_inside {
        Some(start) if start == if_outside || !is_possible(if_outside) => Some(start),
        _ if !is_possible(if_inside.unwrap_or(line)) => Some(if_outside),
        _ => None,
    }
}

fn scan_forward(file: &InputFile, dialect: Dialect, mut start: u64, offset: u64, limit: usize) -> Result<u64> {
    while start < offset {
        let end = offset.min(start + (2 * limit as u64).max(FIRST_LOOK));
        match dialect.last_row_start(&file.read(start..end)?, false) {
            Some(len) => start += len as u64,
            None if end < offset => return Err(row_too_large(limit)),
            None => {}
        }
        if end == offset {
            break;
        }
    }
    Ok(start)
}
