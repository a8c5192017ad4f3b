//! Encoded values as text and as JSON.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use howdah_pywire::{Reader, Token};
use howdah_table::json::print_string;
use howdah_table::{Date, Timestamp};

/// The value holds an object that only Python can print.
#[derive(Debug)]
pub struct NeedsPython;

type Printed = Result<(), NeedsPython>;

/// Appends the next value as `str` would give it, but for tabs between a tuple's fields, nothing for `None`, bytes as
/// they are, and JSON for a list or a dictionary.
#[inline]
pub fn as_text(value: &mut Reader, out: &mut Vec<u8>) -> Printed {
    text_from(value.token(), value, out)
}

/// As [`as_text`], for the value that starts with `first`.
pub fn text_from(first: Token, rest: &mut Reader, out: &mut Vec<u8>) -> Printed {
    match first {
        Token::None | Token::End => {}
        Token::Text(text) | Token::Bytes(text) | Token::Decimal(text) | Token::Json(text) => {
            out.extend_from_slice(&text)
        }
        Token::Bool(truth) => out.extend_from_slice(if truth { b"True" } else { b"False" }),
        Token::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Token::BigInt(number) => out.extend_from_slice(number.to_string().as_bytes()),
        Token::Float(number) => float(number, out),
        Token::Date(days) => Date::from_days(days).print(out),
        Token::Time { micros, is_instant, .. } => time(micros, is_instant, out),
        Token::Tuple => return separated(rest, b'\t', out, text_from),
        Token::List | Token::Dict => return json_from(first, rest, out),
        Token::Pickle { .. } => return Err(NeedsPython),
    }
    Ok(())
}

/// Appends as JSON the value that starts with `first`.
pub fn json_from(first: Token, rest: &mut Reader, out: &mut Vec<u8>) -> Printed {
    match first {
        Token::None => out.extend_from_slice(b"null"),
        Token::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
        Token::Text(text) => print_string(&text, out),
        Token::Bytes(bytes) => print_string(BASE64_STANDARD.encode(bytes).as_bytes(), out),
        // JSON has no such numbers. Tables spell them so.
        Token::Float(number) if !number.is_finite() => {
            print_string(number.to_string().replace("inf", "Infinity").as_bytes(), out)
        }
        Token::Date(_) | Token::Time { .. } => quoted(first, rest, out)?,
        Token::Tuple | Token::List => {
            out.push(b'[');
            separated(rest, b',', out, json_from)?;
            out.push(b']');
        }
        Token::Dict => {
            out.push(b'{');
            separated(rest, b',', out, member)?;
            out.push(b'}');
        }
        _ => text_from(first, rest, out)?,
    }
    Ok(())
}

/// Appends a dictionary's key that starts with `first`, and its value.
pub fn member(first: Token, rest: &mut Reader, out: &mut Vec<u8>) -> Printed {
    match first {
        Token::Text(name) => print_string(&name, out),
        other => quoted(other, rest, out)?,
    }
    out.push(b':');
    json_from(rest.token(), rest, out)
}

fn quoted(first: Token, rest: &mut Reader, out: &mut Vec<u8>) -> Printed {
    let mut text = Vec::new();
    text_from(first, rest, &mut text)?;
    print_string(&text, out);
    Ok(())
}

fn separated(
    items: &mut Reader,
    between: u8,
    out: &mut Vec<u8>,
    print: impl Fn(Token, &mut Reader, &mut Vec<u8>) -> Printed,
) -> Printed {
    let mut is_first = true;
    while let Some(item) = items.item() {
        if !std::mem::take(&mut is_first) {
            out.push(between);
        }
        print(item, items, out)?;
    }
    Ok(())
}

/// As `repr`, which has the same digits as `zmij`. It turns to an exponent one place sooner, and gives that two digits.
fn float(number: f64, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let text = if number.is_nan() { "nan" } else { buffer.format(number) };
    let (sign, size) = text.split_at(usize::from(text.starts_with('-')));
    let written = if let Some((digits, exponent)) = text.split_once('e') {
        write!(out, "{digits}e{:+03}", exponent.parse::<i32>().expect("an exponent is a number"))
    } else if let Some(digits) = size.strip_prefix("0.0000") {
        let (first, rest) = digits.split_at(1);
        write!(out, "{sign}{first}{}{rest}e-05", if rest.is_empty() { "" } else { "." })
    } else {
        out.write_all(text.as_bytes())
    };
    written.expect("a vector takes all");
}

fn time(micros: i64, is_instant: bool, out: &mut Vec<u8>) {
    Timestamp::from_seconds(micros.div_euclid(1_000_000)).print(b' ', out);
    let fraction = micros.rem_euclid(1_000_000);
    if fraction != 0 {
        write!(out, ".{fraction:06}").expect("a vector takes all");
    }
    if is_instant {
        out.extend_from_slice(b"+00:00");
    }
}
