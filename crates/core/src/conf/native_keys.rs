//! The settings that only howdah's own engine can honour.

use super::Configuration;
use crate::Result;

/// Each key that changes what a built-in, Streaming or Rust job reads, writes or reports, and the value that asks for
/// nothing. Whatever else takes settings, such as a Java job or `distcp`, refuses any other value.
pub const NATIVE_KEYS: [(&str, &str); 11] = [
    ("howdah.bad-records.max", "0"),
    ("howdah.input.columns", ""),
    ("howdah.input.row", ""),
    ("howdah.output.by-key", "false"),
    ("howdah.output.mode", "create"),
    ("howdah.output.partition-by", ""),
    ("howdah.output.row", ""),
    ("howdah.output.schema", ""),
    ("howdah.output.total-order", "false"),
    ("howdah.outputs", ""),
    ("howdah.report", ""),
];

impl Configuration {
    /// The first of the [`NATIVE_KEYS`] that asks for something, as `key=value`. A site's value is meant for the jobs
    /// that can use it, and does not count.
    pub fn native_setting(&self) -> Result<Option<String>> {
        for (key, idle) in NATIVE_KEYS {
            let value = self.get_or(key, "")?;
            if !value.trim().is_empty() && !value.trim().eq_ignore_ascii_case(idle) && !self.is_from_site(key) {
                return Ok(Some(format!("{key}={value}")));
            }
        }
        Ok(None)
    }
}
