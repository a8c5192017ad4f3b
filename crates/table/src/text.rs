//! One value as plain text, as it stands in a CSV field, a directory's name or a line for a program.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use howdah_core::wire::print_int;
use howdah_core::{Error, Result};

use crate::{Column, DataType, Date, Decimal, DecimalMark, Timestamp, excerpt, json};

impl Column {
    /// Adds the value that `text` spells. A list, a map or a struct is spelt in JSON. After an error, part of a value
    /// may have been added, which [`truncate`](Self::truncate) removes.
    #[inline(always)]
    pub fn push_text(&mut self, text: &[u8], mark: DecimalMark) -> Result {
        match self.data_type {
            DataType::String | DataType::Bytes => self.push_bytes(text),
            DataType::Integer { .. } => match short_integer(text) {
                Some(value) => self.push_checked_integer(value.into())?,
                None => self.push_unusual_number(text, mark)?,
            },
            DataType::Decimal(None) if let Some(whole) = short_integer(text) => self.push_decimal(whole.into()),
            DataType::Float | DataType::Double | DataType::Decimal(_) => {
                if !mark.trusts_point() || !self.push_plain_number(text)? {
                    self.push_unusual_number(text, mark)?;
                }
            }
            _ => self.push_other_text(text)?,
        }
        Ok(())
    }

    /// Adds a number that is written as in Rust. Returns false if `text` is none.
    #[inline]
    fn push_plain_number(&mut self, text: &[u8]) -> Result<bool> {
        match self.data_type {
            DataType::Double => Ok(parse_float(text).map(|value| self.push_float(value)).is_some()),
            DataType::Float => Ok(parse_float::<f32>(text).map(|value| self.push_float(value.into())).is_some()),
            DataType::Decimal(_) => {
                let Some(value) = Decimal::parse(text) else { return Ok(false) };
                self.push_decimal(self.fitted(value)?);
                Ok(true)
            }
            _ => {
                let Some(value) = Decimal::parse(text).and_then(|value| value.units_at(0)) else { return Ok(false) };
                self.push_checked_integer(value)?;
                Ok(true)
            }
        }
    }

    #[inline(never)]
    fn push_unusual_number(&mut self, text: &[u8], mark: DecimalMark) -> Result {
        let is_pushed = match mark.normalise(text)? {
            Some(plain) => self.push_plain_number(plain.text().as_bytes())?,
            // This is NaN, an infinity, or a number of very many digits.
            None => self.push_plain_number(text.trim_ascii())?,
        };
        if is_pushed {
            return Ok(());
        }
        let wanted = match self.data_type {
            DataType::Integer { .. } => "a whole number",
            DataType::Decimal(_) => "a number of at most 38 digits",
            _ => "a number",
        };
        Err(not_a(wanted, text))
    }

    #[inline(never)]
    fn push_other_text(&mut self, text: &[u8]) -> Result {
        let trimmed = text.trim_ascii();
        match self.data_type {
            DataType::Boolean => {
                self.push_integer(parse_boolean(trimmed).ok_or_else(|| not_a("true or false", text))?.into())
            }
            DataType::Date => {
                let date = Date::parse(trimmed).ok_or_else(|| not_a("a date such as 2024-01-31", text))?;
                self.push_integer(date.days().into());
            }
            DataType::Timestamp { .. } => {
                let time =
                    Timestamp::parse(trimmed).ok_or_else(|| not_a("a time such as 2024-01-31T09:30:00Z", text))?;
                self.push_timestamp(time);
            }
            DataType::Binary => {
                BASE64.decode_vec(trimmed, &mut self.bytes).map_err(|_| not_a("binary data in Base64", text))?;
                self.end_text();
            }
            _ => json::Parser::default().push_document(self, text)?,
        }
        Ok(())
    }

    /// The text of a value that is not null. `scratch` holds it, unless the column does.
    #[inline(always)]
    pub fn text<'a>(&'a self, row: usize, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if matches!(self.data_type, DataType::String | DataType::Bytes) {
            return Ok(self.bytes(row));
        }
        scratch.clear();
        self.print_text(row, scratch)?;
        Ok(scratch)
    }

    /// Appends the text of a value that is not null.
    pub(crate) fn print_text(&self, row: usize, out: &mut Vec<u8>) -> Result {
        match self.data_type {
            DataType::Boolean => out.extend_from_slice(if self.integer(row) == 0 { b"false" } else { b"true" }),
            DataType::Integer { signed: true, .. } => print_int(out, self.integer(row)),
            DataType::Integer { signed: false, .. } => print_int(out, self.integer(row).cast_unsigned()),
            DataType::Float | DataType::Double => self.print_float(row, out),
            DataType::Decimal(_) => self.fitted(self.decimal(row))?.print(out),
            DataType::Date => Date::from_days(self.integer(row) as i32).print(out),
            DataType::Timestamp { utc, .. } => {
                self.timestamp(row).print(b'T', out);
                if utc {
                    out.push(b'Z');
                }
            }
            DataType::String | DataType::Bytes => out.extend_from_slice(self.bytes(row)),
            DataType::Binary => print_base64(self.bytes(row), out),
            DataType::Json => json::print_as_text(self.bytes(row), out)?,
            _ => json::print(self, row, out)?,
        }
        Ok(())
    }

    /// With the fewest digits that give the same float back. The special values are spelt as Spark and Python do.
    fn print_float(&self, row: usize, out: &mut Vec<u8>) {
        let value = self.float(row);
        let mut buffer = zmij::Buffer::new();
        let text = match value {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ if value.is_nan() => "NaN",
            _ if self.data_type == DataType::Float => buffer.format_finite(value as f32),
            _ => buffer.format_finite(value),
        };
        out.extend_from_slice(text.as_bytes());
    }
}

/// A whole number of up to 18 digits, which always fits.
#[inline(always)]
fn short_integer(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let mut value = 0;
    for &byte in digits {
        if !byte.is_ascii_digit() {
            return None;
        }
        value = value * 10 + i64::from(byte - b'0');
    }
    Some(if digits.len() < text.len() { -value } else { value })
}

#[inline]
fn parse_float<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    if !text.is_ascii() {
        return None;
    }
    // SAFETY: ASCII is UTF-8. For a number, the general check takes longer than the parsing.
    unsafe { str::from_utf8_unchecked(text) }.parse().ok()
}

fn parse_boolean(text: &[u8]) -> Option<bool> {
    let is_one_of = |words: [&str; 4]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    if is_one_of(["true", "t", "yes", "1"]) {
        Some(true)
    } else {
        is_one_of(["false", "f", "no", "0"]).then_some(false)
    }
}

fn print_base64(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    BASE64.encode_slice(bytes, &mut out[start..]).expect("there is room for every byte");
}

#[cold]
pub(crate) fn not_a(wanted: impl std::fmt::Display, text: &[u8]) -> Error {
    Error::bad_data(format!("{} is not {wanted}", excerpt(text)))
}
