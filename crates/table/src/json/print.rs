//! Writes values as JSON.

use howdah_core::{Result, scan};
use wide::u8x16;

use super::cursor::Cursor;
use crate::text::not_a;
use crate::{Column, DataType, in_column};

/// Appends one value, on one line. A map is an object, whose keys are the texts of the map's.
pub fn print(column: &Column, row: usize, out: &mut Vec<u8>) -> Result {
    if column.is_null(row) {
        out.extend_from_slice(b"null");
        return Ok(());
    }
    match &column.data_type {
        DataType::String | DataType::Bytes => {
            let text = column.bytes(row);
            if row >= column.checked && !text.is_ascii() && str::from_utf8(text).is_err() {
                return Err(not_a("UTF-8", text));
            }
            print_string(text, out);
        }
        DataType::Json => print_on_one_line(column.bytes(row), out),
        DataType::Boolean | DataType::Integer { .. } | DataType::Decimal(_) => column.print_text(row, out)?,
        DataType::Float | DataType::Double if column.float(row).is_finite() => column.print_text(row, out)?,
        DataType::List(_) => {
            print_items(*b"[]", column.span(row), out, |item, out| print(&column.children[0], item, out))?
        }
        DataType::Map(_) => {
            let [keys, values] = &column.children[0].children[..] else { unreachable!("an entry has two fields") };
            let mut scratch = Vec::new();
            print_items(*b"{}", column.span(row), out, |entry, out| {
                print_string(keys.text(entry, &mut scratch)?, out);
                out.push(b':');
                print(values, entry, out)
            })?;
        }
        DataType::Struct(fields) => print_items(*b"{}", 0..fields.len(), out, |index, out| {
            print_string(fields[index].name.as_bytes(), out);
            out.push(b':');
            print(&column.children[index], row, out).map_err(|error| in_column(error, &fields[index].name))
        })?,
        DataType::Null | DataType::Any | DataType::Unsupported(_) => out.extend_from_slice(b"null"),
        // JSON has no such values, so they are strings. None of their characters needs an escape.
        DataType::Float | DataType::Double | DataType::Binary | DataType::Date | DataType::Timestamp { .. } => {
            out.push(b'"');
            column.print_text(row, out)?;
            out.push(b'"');
        }
    }
    Ok(())
}

#[inline(always)]
fn print_items(
    [open, close]: [u8; 2],
    items: std::ops::Range<usize>,
    out: &mut Vec<u8>,
    mut print_item: impl FnMut(usize, &mut Vec<u8>) -> Result,
) -> Result {
    out.push(open);
    for item in items.clone() {
        if item > items.start {
            out.push(b',');
        }
        print_item(item, out)?;
    }
    out.push(close);
    Ok(())
}

/// Appends `text` as a JSON string.
#[inline]
pub fn print_string(text: &[u8], out: &mut Vec<u8>) {
    let needs_escape = |lane: u8x16| {
        let is = |byte| lane.simd_eq(u8x16::splat(byte));
        is(b'"') | is(b'\\') | (lane & u8x16::splat(0xe0)).simd_eq(u8x16::splat(0))
    };
    out.push(b'"');
    let mut start = 0;
    for at in scan::positions(text, needs_escape) {
        out.extend_from_slice(&text[start..at]);
        match text[at] {
            b'\n' => out.extend_from_slice(br"\n"),
            b'\r' => out.extend_from_slice(br"\r"),
            b'\t' => out.extend_from_slice(br"\t"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            byte => out.extend_from_slice(&[
                b'\\',
                b'u',
                b'0',
                b'0',
                b'0' + (byte >> 4),
                b"0123456789abcdef"[usize::from(byte & 15)],
            ]),
        }
        start = at + 1;
    }
    howdah_engine::bytes::append(out, &text[start..]);
    out.push(b'"');
}

fn print_on_one_line(json: &[u8], out: &mut Vec<u8>) {
    out.extend(json.iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
}

/// Appends a JSON value as plain text: a string without its quotes, and anything else as it stands.
pub(crate) fn print_as_text(json: &[u8], out: &mut Vec<u8>) -> Result {
    let mut cursor = Cursor { rest: json };
    if cursor.peek() == b'"' {
        out.extend_from_slice(cursor.string()?.unescaped(&mut Vec::new())?);
    } else {
        out.extend_from_slice(json);
    }
    Ok(())
}
