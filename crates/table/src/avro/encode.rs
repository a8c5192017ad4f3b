//! Encodes columns as records. Every field is a union with null, as Spark writes them.

use howdah_core::{Error, Result};
use serde_json::{Value, json};

use crate::text::not_a;
use crate::{Column, DataType, Digits, Field, in_column};

/// The schema of a file with these columns. It fails on a name or a type that Avro does not allow.
pub fn schema_text(fields: &[Field]) -> Result<String> {
    Ok(record(fields, "row")?.to_string())
}

fn record(fields: &[Field], full_name: &str) -> Result<Value> {
    let mut described = Vec::new();
    for Field { name, data_type, .. } in fields {
        let is_valid = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_valid {
            return Err(Error::usage(format!("Avro allows no column called {name:?}"))
                .with_hint("use ASCII letters, digits and _, and start with no digit"));
        }
        let schema =
            nullable(data_type, &format!("{full_name}.{name}_record")).map_err(|error| in_column(error, name))?;
        described.push(json!({"name": name, "type": schema, "default": null}));
    }
    Ok(json!({"type": "record", "name": full_name, "fields": described}))
}

fn nullable(data_type: &DataType, full_name: &str) -> Result<Value> {
    let schema = match data_type {
        DataType::Boolean => json!("boolean"),
        &DataType::Integer { bits, signed } => {
            json!(if DataType::stored_bits(bits, signed) <= 32 { "int" } else { "long" })
        }
        DataType::Float => json!("float"),
        DataType::Double => json!("double"),
        DataType::Decimal(digits) => {
            let Digits { precision, scale } = digits.unwrap_or(Digits::DEFAULT);
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
        }
        DataType::String | DataType::Bytes | DataType::Json => json!("string"),
        DataType::Binary => json!("bytes"),
        DataType::Date => json!({"type": "int", "logicalType": "date"}),
        &DataType::Timestamp { utc, nanos } => {
            let name =
                format!("{}timestamp-{}", if utc { "" } else { "local-" }, if nanos { "nanos" } else { "micros" });
            json!({"type": "long", "logicalType": name})
        }
        DataType::List(item) => json!({"type": "array", "items": nullable(&item.data_type, full_name)?}),
        DataType::Map(entry) => match entry.data_type.fields() {
            [Field { data_type: DataType::String | DataType::Bytes, .. }, value] => {
                json!({"type": "map", "values": nullable(&value.data_type, full_name)?})
            }
            _ => return Err(Error::usage("the keys of a map in Avro must be strings")),
        },
        DataType::Struct(fields) => record(fields, full_name)?,
        other => return Err(Error::usage(format!("a column of the type {other} cannot be written"))),
    };
    Ok(json!(["null", schema]))
}

/// Appends a variable-length integer.
#[inline]
pub fn push_long(value: i64, out: &mut Vec<u8>) {
    let mut zigzag = (value << 1 ^ value >> 63).cast_unsigned();
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

/// Appends a length, and then the bytes.
#[inline]
pub fn push_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    push_long(bytes.len() as i64, out);
    howdah_engine::bytes::append(out, bytes);
}

/// Appends a record for each of `rows`.
pub fn encode_rows(rows: &Column, out: &mut Vec<u8>) -> Result {
    check_integers(rows)?;
    (0..rows.len()).try_for_each(|row| encode_fields(rows, row, out))
}

fn check_integers(column: &Column) -> Result {
    for (child, field) in column.children.iter().zip(column.data_type.fields()) {
        check_integers(child).map_err(|error| in_column(error, &field.name))?;
    }
    column.check_signed()
}

fn encode_fields(column: &Column, row: usize, out: &mut Vec<u8>) -> Result {
    for (child, field) in column.children.iter().zip(column.data_type.fields()) {
        encode(child, row, out).map_err(|error| in_column(error, &field.name))?;
    }
    Ok(())
}

fn encode(column: &Column, row: usize, out: &mut Vec<u8>) -> Result {
    push_long((!column.is_null(row)).into(), out);
    if column.is_null(row) {
        return Ok(());
    }
    match column.data_type {
        DataType::Boolean => out.push(column.integer(row) as u8),
        DataType::Integer { .. } | DataType::Date => push_long(column.integer(row), out),
        DataType::Float => out.extend((column.float(row) as f32).to_le_bytes()),
        DataType::Double => out.extend(column.float(row).to_le_bytes()),
        DataType::Decimal(_) => {
            let units = column.stored_units(row)?;
            // One bit is kept for the sign.
            let needless_bits = (units ^ units >> 127).leading_zeros() - 1;
            push_bytes(&units.to_be_bytes()[needless_bits as usize / 8..], out);
        }
        DataType::Timestamp { nanos, .. } => push_long(column.timestamp(row).stored(nanos)?, out),
        DataType::Binary => push_bytes(column.bytes(row), out),
        DataType::List(_) | DataType::Map(_) => encode_items(column, row, out)?,
        DataType::Struct(_) => encode_fields(column, row, out)?,
        _ => encode_string(column.bytes(row), out)?,
    }
    Ok(())
}

fn encode_string(text: &[u8], out: &mut Vec<u8>) -> Result {
    if !text.is_ascii() && str::from_utf8(text).is_err() {
        return Err(not_a("UTF-8", text));
    }
    push_bytes(text, out);
    Ok(())
}

fn encode_items(column: &Column, row: usize, out: &mut Vec<u8>) -> Result {
    let (span, items) = (column.span(row), &column.children[0]);
    if !span.is_empty() {
        push_long(span.len() as i64, out);
    }
    for item in span {
        if matches!(column.data_type, DataType::List(_)) {
            encode(items, item, out)?;
        } else if items.children[0].is_null(item) {
            return Err(Error::bad_data("a key of a map is null"));
        } else {
            encode_string(items.children[0].bytes(item), out)?;
            encode(&items.children[1], item, out)?;
        }
    }
    push_long(0, out);
    Ok(())
}
