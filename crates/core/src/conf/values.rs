//! Values read as numbers, sizes, booleans and lists.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use super::Configuration;
use super::warn_once;
use crate::{Error, Result};

impl Configuration {
    /// The value of a key, or `default`.
    pub fn get_or(&self, key: &str, default: &str) -> Result<String> {
        Ok(self.get(key)?.unwrap_or_else(|| default.to_owned()))
    }

    /// The value of a key, trimmed and parsed.
    pub fn get_parsed<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        self.convert(key, |text| text.parse().map_err(|error: T::Err| error.to_string()))
    }

    /// A whole number, in decimal or as `0x` and hexadecimal.
    pub fn get_int(&self, key: &str, default: i64) -> Result<i64> {
        Ok(self.convert(key, |text| parse_int(text).ok_or("expected a whole number"))?.unwrap_or(default))
    }

    /// A number of bytes. See [`parse_size`].
    pub fn get_size(&self, key: &str, default: u64) -> Result<u64> {
        Ok(self.get_optional_size(key)?.unwrap_or(default))
    }

    /// As [`get_size`](Self::get_size), for a key that has no default.
    pub fn get_optional_size(&self, key: &str) -> Result<Option<u64>> {
        let expected = "expected a number of bytes, such as 65536, 64k, 128m or 2g";
        self.convert(key, |text| parse_size(text).ok_or(expected))
    }

    /// A time such as `500ms`, `30s`, `2m`, `1h` or `1d`. A bare number is so many of `unit`.
    pub fn get_duration(&self, key: &str, unit: Duration) -> Result<Option<Duration>> {
        self.convert(key, |text| parse_duration(text, unit).ok_or("expected a time, such as 500ms or 30s"))
    }

    /// `true` or `false`, in any case. For Hadoop's keys anything else gives the default and a warning, as it does
    /// there. For howdah's own it is an error.
    pub fn get_bool(&self, key: &str, default: bool) -> Result<bool> {
        Ok(match self.get(key)?.unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "true" => true,
            "false" => false,
            "" => default,
            other if key.starts_with("howdah.") => {
                return Err(Error::usage(format!("{key} is {other:?}: expected true or false")));
            }
            other => {
                warn_once(format!("Invalid value for boolean: {other}, choose default value: {default} for {key}"));
                default
            }
        })
    }

    /// The items between commas or line ends, trimmed, without the empty ones.
    pub fn get_list(&self, key: &str) -> Result<Vec<String>> {
        let pieces = self.get_pieces(key, &[',', '\n'])?;
        Ok(pieces.iter().map(|piece| piece.trim()).filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    fn convert<T, E: Display>(&self, key: &str, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<Option<T>> {
        let Some(text) = self.get(key)? else { return Ok(None) };
        parse(text.trim()).map(Some).map_err(|problem| {
            let origin = self.origin(key).map(|file| format!(" in {file}")).unwrap_or_default();
            Error::usage(format!("{key} is {text:?}{origin}: {problem}"))
        })
    }
}

fn parse_int(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |digits| ("-", digits));
    match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hex) => i64::from_str_radix(&format!("{sign}{hex}"), 16).ok(),
        None => text.parse().ok(),
    }
}

fn parse_duration(text: &str, default_unit: Duration) -> Option<Duration> {
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let unit = match suffix.to_ascii_lowercase().as_str() {
        "" => default_unit,
        "ms" => Duration::from_millis(1),
        "s" => Duration::from_secs(1),
        "m" => Duration::from_mins(1),
        "h" => Duration::from_hours(1),
        "d" => Duration::from_hours(24),
        _ => return None,
    };
    Some(unit * text[..text.len() - suffix.len()].parse::<u32>().ok()?)
}

/// A whole number with an optional `k`, `m`, `g`, `t`, `p` or `e`, in either case, for a power of 1,024.
pub fn parse_size(text: &str) -> Option<u64> {
    if let Some(plain) = parse_int(text) {
        return plain.try_into().ok();
    }
    let power = "kmgtpe".find(text.chars().next_back()?.to_ascii_lowercase())? + 1;
    text[..text.len() - 1].parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}
