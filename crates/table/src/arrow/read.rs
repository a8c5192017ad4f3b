//! From Arrow's arrays to columns.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_schema::{DataType as ArrowType, Fields, TimeUnit};
use howdah_core::{Error, Result};

use crate::time::print_time_of_day;
use crate::{Column, DataType, Digits, Field, json};

/// The Julian day of 1970-01-01, from which the time stamps of Hive and Spark count.
const JULIAN_EPOCH: i128 = 2_440_588;
const NANOS_PER_DAY: i128 = 86_400_000_000_000;

/// The columns of a file.
pub fn fields_of(fields: &Fields) -> Vec<Field> {
    fields.iter().map(|field| Field::new(field.name(), type_of(field.data_type()))).collect()
}

fn type_of(arrow: &ArrowType) -> DataType {
    match arrow {
        ArrowType::Null => DataType::Null,
        ArrowType::Boolean => DataType::Boolean,
        _ if arrow.is_integer() => {
            let bits = 8 * arrow.primitive_width().unwrap_or(8) as u8;
            DataType::Integer { bits, signed: arrow.is_signed_integer() }
        }
        ArrowType::Float16 | ArrowType::Float32 => DataType::Float,
        ArrowType::Float64 => DataType::Double,
        ArrowType::Decimal128(precision, scale) => DataType::Decimal(Digits::new((*precision).into(), (*scale).into())),
        // These have no type here, so they come as their text, which loses nothing.
        ArrowType::Decimal256(..) | ArrowType::Time32(_) | ArrowType::Time64(_) => DataType::String,
        ArrowType::Utf8 => DataType::String,
        ArrowType::Binary | ArrowType::FixedSizeBinary(_) => DataType::Binary,
        ArrowType::Date32 => DataType::Date,
        ArrowType::Timestamp(unit, zone) => {
            DataType::Timestamp { utc: zone.is_some(), nanos: *unit == TimeUnit::Nanosecond }
        }
        ArrowType::List(item) => DataType::list(type_of(item.data_type()), true),
        ArrowType::Map(entry, _) => match type_of(entry.data_type()).fields() {
            [key, value] => DataType::map(key.data_type.clone(), value.data_type.clone(), true),
            _ => DataType::Unsupported("a map without values".into()),
        },
        ArrowType::Struct(fields) => DataType::Struct(fields_of(fields).into()),
        ArrowType::Union(..) => DataType::Json,
        _ => DataType::Unsupported(arrow.to_string()),
    }
}

/// The values of `array`, whose field [has](fields_of) `data_type`.
///
/// Arrow's nanoseconds end in the year 2262. So a time stamp may also come as the 12 bytes of Parquet's INT96, or as a
/// decimal that counts nanoseconds.
pub fn column_of(array: &dyn Array, data_type: &DataType) -> Result<Column> {
    let mut column = Column::new(data_type);
    match (data_type, array.data_type()) {
        (DataType::Null, _) => return Ok(Column::of_nulls(data_type, array.len())),
        (DataType::Boolean | DataType::Integer { .. } | DataType::Date, _) => column.integers = integers(array)?,
        (DataType::Timestamp { .. }, _) => column.units = nanoseconds(array)?,
        (_, ArrowType::Float16) => column.floats = values::<Float16Type, _>(array, |value| value.to_f64()),
        (_, ArrowType::Float32) => column.floats = values::<Float32Type, _>(array, f64::from),
        (_, ArrowType::Float64) => column.floats = values::<Float64Type, _>(array, |value| value),
        (_, &ArrowType::Decimal128(_, scale @ 0..=38)) => {
            column.units = values::<Decimal128Type, _>(array, |units| units);
            column.scales = vec![scale as u8; array.len()];
        }
        (_, ArrowType::Utf8) => {
            set_texts(&mut column, array.as_string::<i32>().value_offsets(), array.as_string::<i32>().values())
        }
        (_, ArrowType::Binary) => {
            set_texts(&mut column, array.as_binary::<i32>().value_offsets(), array.as_binary::<i32>().values())
        }
        (_, ArrowType::List(_)) => {
            set_lists(&mut column, array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values())?
        }
        (_, ArrowType::Map(..)) => set_lists(&mut column, array.as_map().value_offsets(), array.as_map().entries())?,
        (_, ArrowType::Struct(_)) => {
            for (child, array) in column.children.iter_mut().zip(array.as_struct().columns()) {
                *child = column_of(array, &child.data_type)?;
            }
            column.count = array.len();
        }
        (_, ArrowType::Union(..)) => return union_as_json(array),
        _ => push_as_texts(&mut column, array)?,
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        column.nulls = nulls.iter().map(|is_valid| !is_valid).collect();
    }
    Ok(column)
}

fn values<T: ArrowPrimitiveType, U>(array: &dyn Array, convert: impl Fn(T::Native) -> U) -> Vec<U> {
    array.as_primitive::<T>().values().iter().map(|&value| convert(value)).collect()
}

fn integers(array: &dyn Array) -> Result<Vec<i64>> {
    Ok(match array.data_type() {
        ArrowType::Boolean => array.as_boolean().values().iter().map(i64::from).collect(),
        ArrowType::Int8 => values::<Int8Type, _>(array, i64::from),
        ArrowType::Int16 => values::<Int16Type, _>(array, i64::from),
        ArrowType::Int32 => values::<Int32Type, _>(array, i64::from),
        ArrowType::Int64 => values::<Int64Type, _>(array, |value| value),
        ArrowType::UInt8 => values::<UInt8Type, _>(array, i64::from),
        ArrowType::UInt16 => values::<UInt16Type, _>(array, i64::from),
        ArrowType::UInt32 => values::<UInt32Type, _>(array, i64::from),
        ArrowType::UInt64 => values::<UInt64Type, _>(array, u64::cast_signed),
        ArrowType::Date32 => values::<Date32Type, _>(array, i64::from),
        other => return Err(unreadable(other)),
    })
}

fn nanoseconds(array: &dyn Array) -> Result<Vec<i128>> {
    let times = |factor: i128| move |count: i64| i128::from(count) * factor;
    Ok(match array.data_type() {
        ArrowType::Timestamp(TimeUnit::Millisecond, _) => {
            values::<TimestampMillisecondType, _>(array, times(1_000_000))
        }
        ArrowType::Timestamp(TimeUnit::Microsecond, _) => values::<TimestampMicrosecondType, _>(array, times(1000)),
        ArrowType::Timestamp(TimeUnit::Nanosecond, _) => values::<TimestampNanosecondType, _>(array, times(1)),
        ArrowType::Decimal128(..) => values::<Decimal128Type, _>(array, |nanos| nanos),
        ArrowType::FixedSizeBinary(12) => {
            let stamps = array.as_fixed_size_binary().value_data().as_chunks::<12>().0;
            stamps.iter().take(array.len()).map(int96).collect()
        }
        other => return Err(unreadable(other)),
    })
}

fn int96(bytes: &[u8; 12]) -> i128 {
    let [time_of_day @ .., d1, d2, d3, d4] = *bytes;
    let days = i128::from(i32::from_le_bytes([d1, d2, d3, d4])) - JULIAN_EPOCH;
    days * NANOS_PER_DAY + i128::from(i64::from_le_bytes(time_of_day))
}

/// Sets the offsets so that they count from 0, and returns the range that they had.
fn set_offsets(column: &mut Column, offsets: &[i32]) -> std::ops::Range<usize> {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    column.offsets = offsets.iter().map(|offset| (offset - first) as u32).collect();
    first as usize..last as usize
}

fn set_texts(column: &mut Column, offsets: &[i32], bytes: &[u8]) {
    column.bytes = bytes[set_offsets(column, offsets)].to_vec();
}

fn set_lists(column: &mut Column, offsets: &[i32], items: &dyn Array) -> Result {
    let used = set_offsets(column, offsets);
    column.children[0] = column_of(&items.slice(used.start, used.len()), &column.children[0].data_type)?;
    Ok(())
}

fn push_as_texts(column: &mut Column, array: &dyn Array) -> Result {
    for row in 0..array.len() {
        let out = &mut column.bytes;
        match array.data_type() {
            ArrowType::FixedSizeBinary(_) => out.extend_from_slice(array.as_fixed_size_binary().value(row)),
            ArrowType::Decimal256(..) => {
                out.extend(array.as_primitive::<Decimal256Type>().value_as_string(row).bytes())
            }
            ArrowType::Time32(TimeUnit::Millisecond) => {
                let millis = array.as_primitive::<Time32MillisecondType>().value(row);
                print_time_of_day(u64::from(millis.unsigned_abs()) * 1_000_000, out);
            }
            ArrowType::Time64(TimeUnit::Microsecond) => {
                let micros = array.as_primitive::<Time64MicrosecondType>().value(row);
                print_time_of_day(micros.unsigned_abs().saturating_mul(1000), out);
            }
            ArrowType::Time64(TimeUnit::Nanosecond) => {
                print_time_of_day(array.as_primitive::<Time64NanosecondType>().value(row).unsigned_abs(), out);
            }
            other => return Err(unreadable(other)),
        }
        column.end_text();
    }
    Ok(())
}

fn union_as_json(array: &dyn Array) -> Result<Column> {
    let union = array.as_union();
    let mut branches = Vec::new();
    for (id, field) in union.fields().iter() {
        branches.push((id, column_of(union.child(id), &type_of(field.data_type()))?));
    }
    let mut column = Column::new(&DataType::Json);
    for row in 0..union.len() {
        match branches.iter().find(|(id, _)| *id == union.type_id(row)) {
            Some((_, branch)) if !branch.is_null(union.value_offset(row)) => {
                json::print(branch, union.value_offset(row), &mut column.bytes)?;
                column.end_text();
            }
            _ => column.push_null(),
        }
    }
    Ok(column)
}

fn unreadable(arrow: &ArrowType) -> Error {
    Error::bad_data(format!("howdah cannot read its type, {arrow}"))
}
