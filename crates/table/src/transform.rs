//! A row as Hive's `TRANSFORM` gives it to a program: fields between tabs, and `\N` for a null.
//!
//! Tabs, line ends and backslashes in a value are escaped, as Hive does with `hive.transform.escape.input`. Without
//! that, such a value would shift the fields after it.

use howdah_core::{Error, Result};

use crate::{Column, DataType, DecimalMark, excerpt, in_column};

const NULL: &[u8] = br"\N";

/// Appends one row of `rows`, without a line end. `scratch` is a buffer to reuse.
pub fn print_row(rows: &Column, row: usize, scratch: &mut Vec<u8>, out: &mut Vec<u8>) -> Result {
    for (place, (column, field)) in rows.children().iter().zip(rows.data_type().fields()).enumerate() {
        if place > 0 {
            out.push(b'\t');
        }
        if column.is_null(row) {
            out.extend_from_slice(NULL);
            continue;
        }
        match column.data_type() {
            DataType::Timestamp { .. } => column.timestamp(row).print(b' ', out),
            DataType::String | DataType::Bytes | DataType::Json => escape(column.text(row, scratch)?, out),
            // JSON has escapes of its own, and nothing else has a character that needs one.
            _ => column.print_text(row, out).map_err(|error| in_column(error, &field.name))?,
        }
    }
    Ok(())
}

fn escape(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'\t' => out.extend_from_slice(br"\t"),
            b'\n' => out.extend_from_slice(br"\n"),
            b'\r' => out.extend_from_slice(br"\r"),
            b'\\' => out.extend_from_slice(br"\\"),
            _ => out.push(byte),
        }
    }
}

/// Adds the row whose fields are `texts`. Unless they `are_escaped`, a backslash is a character like any other.
pub fn push_row<'a>(
    rows: &mut Column,
    texts: impl Iterator<Item = &'a [u8]> + Clone,
    are_escaped: bool,
    scratch: &mut Vec<u8>,
) -> Result {
    let count = texts.clone().count();
    if count != rows.children.len() {
        let line = texts.collect::<Vec<_>>().join(&b'\t');
        let cause = format!("{} has {count} fields, and the table has {} columns", excerpt(&line), rows.children.len());
        return Err(Error::bad_data(cause));
    }
    for ((column, field), text) in rows.children.iter_mut().zip(rows.data_type.fields()).zip(texts) {
        if are_escaped && text == NULL || text.is_empty() && !field.data_type.is_text() {
            column.push_null();
            continue;
        }
        let has_escapes = are_escaped && !field.data_type.is_nested() && text.contains(&b'\\');
        let text = if has_escapes { unescape(text, scratch) } else { text };
        column.push_text(text, DecimalMark::LikelyPoint).map_err(|error| in_column(error, &field.name))?;
    }
    rows.end_struct();
    Ok(())
}

fn unescape<'a>(mut text: &[u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    scratch.clear();
    loop {
        let (byte, rest) = match text {
            [] => return scratch,
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        scratch.push(byte);
        text = rest;
    }
}
