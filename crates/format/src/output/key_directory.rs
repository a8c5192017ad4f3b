//! The rules for keys that name directories.

use howdah_core::{Error, Result};

use super::BY_KEY;
use crate::table::PARTITION_BY;

/// The longest key, and the longest name in it.
const MAX_PATH: usize = 1024;
const MAX_NAME: usize = 255;

/// Fails unless `key` names a directory below the output directory, which no other key names and later jobs read.
pub(super) fn check(key: &[u8]) -> Result {
    let Some(problem) = problem_with(key) else { return Ok(()) };
    let shown = String::from_utf8_lossy(&key[..key.len().min(100)]);
    Err(Error::user_code(format!("the key {shown:?} cannot name an output directory: {problem}"))
        .with_hint(format!("with {BY_KEY} or {PARTITION_BY}, it must be a relative path such as 2024/03")))
}

fn problem_with(key: &[u8]) -> Option<&'static str> {
    if key.len() > MAX_PATH {
        return Some("it is longer than 1024 bytes");
    }
    for name in key.split(|&byte| byte == b'/') {
        if name.len() > MAX_NAME {
            return Some("a name in it is longer than 255 bytes");
        }
        if name.is_empty() {
            return Some("it, or a name between its slashes, is empty");
        }
        if matches!(name[0], b'.' | b'_') {
            return Some("names that start with `.` or `_` are hidden or lead elsewhere");
        }
        if name.iter().any(u8::is_ascii_control) {
            return Some("it has a control character");
        }
    }
    None
}
