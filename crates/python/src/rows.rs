//! Tables as the input of a worker.

use arrow_ipc::writer::StreamWriter;
use howdah_core::{Error, Result};
use howdah_pywire::Writer;
use howdah_table::{Column, DataType, Field, arrow, parse_fields};

use crate::plan::Columns;

pub fn fields(columns: &Columns) -> Result<Vec<Field>> {
    let mut fields = parse_fields(&columns.schema)?;
    for field in &mut fields {
        field.nullable = !columns.required.contains(&field.name);
    }
    Ok(fields)
}

/// Adds one value of `column`. A struct or a map becomes a dictionary.
pub fn encode(column: &Column, row: usize, to: &mut Writer) {
    if column.is_null(row) {
        return to.none();
    }
    match column.data_type() {
        DataType::Boolean => to.bool(column.integer(row) != 0),
        DataType::Integer { .. } => match i64::try_from(column.wide_integer(row)) {
            Ok(number) => to.int(number),
            Err(_) => to.big_int(&column.wide_integer(row).into()),
        },
        DataType::Float | DataType::Double => to.float(column.float(row)),
        DataType::Decimal(_) => {
            let mut text = Vec::new();
            column.decimal(row).print(&mut text);
            to.decimal(&String::from_utf8_lossy(&text));
        }
        DataType::String | DataType::Bytes => to.text(column.bytes(row)),
        DataType::Binary => to.bytes(column.bytes(row)),
        DataType::Json => json(column.bytes(row), to),
        DataType::Date => to.date(column.integer(row) as i32),
        DataType::Timestamp { utc, .. } => to.time(column.timestamp(row).nanos().div_euclid(1000) as i64, *utc, &[]),
        DataType::List(_) => {
            to.list();
            for item in column.span(row) {
                encode(&column.children()[0], item, to);
            }
            to.end();
        }
        DataType::Map(_) => {
            to.dict();
            for entry in column.span(row) {
                for half in column.children()[0].children() {
                    encode(half, entry, to);
                }
            }
            to.end();
        }
        DataType::Struct(fields) => {
            to.dict();
            for (field, child) in fields.iter().zip(column.children()) {
                to.text(field.name.as_bytes());
                encode(child, row, to);
            }
            to.end();
        }
        DataType::Null | DataType::Any | DataType::Unsupported(_) => to.none(),
    }
}

/// Plain strings and integers are spared a call of Python's parser.
fn json(text: &[u8], to: &mut Writer) {
    match text {
        [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => to.text(plain),
        _ => match str::from_utf8(text).ok().and_then(|text| text.parse().ok()) {
            Some(number) => to.int(number),
            None => to.json(text),
        },
    }
}

/// The `rows` as a stream of Arrow's, with one batch.
pub fn as_arrow(rows: &Column) -> Result<Vec<u8>> {
    let DataType::Struct(fields) = rows.data_type() else {
        let error = Error::usage("JSON lines declare no columns, which a batch must have");
        return Err(error.with_hint("name them, as in job.batches(\"city:string,paid:double\")"));
    };
    let schema = arrow::schema_of(fields);
    let mut stream = StreamWriter::try_new(Vec::new(), &schema)?;
    stream.write(&arrow::batch_of(rows.clone(), &schema)?)?;
    Ok(stream.into_inner()?)
}
