//! Writes rows as CSV.

use howdah_core::{Result, scan};
use wide::u8x16;

use crate::{Column, Field, in_column};

/// Appends the line that names `fields`.
pub fn print_header(fields: &[Field], separator: u8, out: &mut Vec<u8>) {
    for (place, field) in fields.iter().enumerate() {
        if place > 0 {
            out.push(separator);
        }
        print_field(field.name.as_bytes(), separator, out);
    }
    out.push(b'\n');
}

/// Appends one row of `rows`, with its line end. A null is an empty field, and an empty string is `""`.
pub fn print_row(rows: &Column, row: usize, separator: u8, scratch: &mut Vec<u8>, out: &mut Vec<u8>) -> Result {
    let start = out.len();
    for (place, (column, field)) in rows.children().iter().zip(rows.data_type().fields()).enumerate() {
        if place > 0 {
            out.push(separator);
        }
        if !column.is_null(row) {
            print_field(column.text(row, scratch).map_err(|error| in_column(error, &field.name))?, separator, out);
        }
    }
    // Readers pass over a line of nothing but separators.
    if out.len() - start < rows.children().len() {
        out.splice(start..start, *b"\"\"");
    }
    out.push(b'\n');
    Ok(())
}

#[inline(always)]
fn print_field(text: &[u8], separator: u8, out: &mut Vec<u8>) {
    let is_special = |lane: u8x16| {
        let is = |byte| lane.simd_eq(u8x16::splat(byte));
        is(separator) | is(b'"') | is(b'\n') | is(b'\r')
    };
    let starts_plainly = text.first().is_some_and(|byte| !byte.is_ascii_whitespace());
    if starts_plainly && scan::positions(text, is_special).next().is_none() {
        return howdah_engine::bytes::append(out, text);
    }
    out.push(b'"');
    for piece in text.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(piece);
        if piece.ends_with(b"\"") {
            out.push(b'"');
        }
    }
    out.push(b'"');
}
