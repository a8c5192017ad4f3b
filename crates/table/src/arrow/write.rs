//! From columns to Arrow's arrays.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, MapArray, PrimitiveArray, RecordBatch,
    StringArray, StructArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType as ArrowType, Schema, SchemaRef, TimeUnit};
use howdah_core::{Error, Result};

use crate::text::not_a;
use crate::{Column, DataType, Digits, Field, in_column};

/// The schema of a file with these columns.
pub fn schema_of(fields: &[Field]) -> SchemaRef {
    Arc::new(Schema::new(fields.iter().map(|field| arrow_field(field, true)).collect::<Vec<_>>()))
}

/// Whatever can be null is declared so, as Spark declares it, so that the files of all jobs fit one table.
fn arrow_field(field: &Field, nullable: bool) -> arrow_schema::Field {
    arrow_schema::Field::new(&field.name, arrow_type(&field.data_type), nullable)
}

fn arrow_type(data_type: &DataType) -> ArrowType {
    match data_type {
        DataType::Boolean => ArrowType::Boolean,
        &DataType::Integer { bits, signed } => match DataType::stored_bits(bits, signed) {
            8 => ArrowType::Int8,
            16 => ArrowType::Int16,
            32 => ArrowType::Int32,
            _ => ArrowType::Int64,
        },
        DataType::Float => ArrowType::Float32,
        DataType::Double => ArrowType::Float64,
        DataType::Decimal(digits) => {
            let Digits { precision, scale } = digits.unwrap_or(Digits::DEFAULT);
            ArrowType::Decimal128(precision, scale as i8)
        }
        DataType::String | DataType::Bytes | DataType::Json => ArrowType::Utf8,
        DataType::Binary => ArrowType::Binary,
        DataType::Date => ArrowType::Date32,
        &DataType::Timestamp { utc, nanos } => ArrowType::Timestamp(
            if nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond },
            utc.then(|| "UTC".into()),
        ),
        DataType::List(item) => ArrowType::List(arrow_field(item, true).into()),
        DataType::Map(entry) => {
            let [key, value] = entry.data_type.fields() else { unreachable!("an entry has two fields") };
            let fields = vec![arrow_field(key, false), arrow_field(value, true)];
            ArrowType::Map(arrow_schema::Field::new_struct(&entry.name, fields, false).into(), false)
        }
        DataType::Struct(fields) => ArrowType::Struct(fields.iter().map(|field| arrow_field(field, true)).collect()),
        DataType::Null | DataType::Any | DataType::Unsupported(_) => ArrowType::Null,
    }
}

/// The `rows`, whose columns have `schema`. It fails on a value that the schema's type would change.
pub fn batch_of(rows: Column, schema: &SchemaRef) -> Result<RecordBatch> {
    let arrays = arrays_of(rows.children, schema.fields())?;
    Ok(RecordBatch::try_new(schema.clone(), arrays)?)
}

fn arrays_of(columns: Vec<Column>, fields: &arrow_schema::Fields) -> Result<Vec<ArrayRef>> {
    let mut arrays = Vec::new();
    for (column, field) in columns.into_iter().zip(fields) {
        arrays.push(array_of(column, field.data_type()).map_err(|error| in_column(error, field.name()))?);
    }
    Ok(arrays)
}

fn array_of(mut column: Column, arrow: &ArrowType) -> Result<ArrayRef> {
    let rows = 0..column.len();
    let nulls = (!column.nulls.is_empty()).then(|| NullBuffer::from_iter(rows.clone().map(|row| !column.is_null(row))));
    let integers = column.integers.iter();
    Ok(match arrow {
        ArrowType::Boolean => Arc::new(BooleanArray::new(integers.map(|&value| value != 0).collect(), nulls)),
        ArrowType::Int8 => primitive::<Int8Type>(integers.map(|&value| value as i8).collect(), nulls, arrow),
        ArrowType::Int16 => primitive::<Int16Type>(integers.map(|&value| value as i16).collect(), nulls, arrow),
        ArrowType::Int32 => primitive::<Int32Type>(integers.map(|&value| value as i32).collect(), nulls, arrow),
        ArrowType::Date32 => primitive::<Date32Type>(integers.map(|&value| value as i32).collect(), nulls, arrow),
        ArrowType::Int64 => {
            column.check_signed()?;
            primitive::<Int64Type>(column.integers, nulls, arrow)
        }
        ArrowType::Float32 => {
            primitive::<Float32Type>(column.floats.iter().map(|&value| value as f32).collect(), nulls, arrow)
        }
        ArrowType::Float64 => primitive::<Float64Type>(column.floats, nulls, arrow),
        ArrowType::Decimal128(..) => {
            primitive::<Decimal128Type>(rows.map(|row| column.stored_units(row)).collect::<Result<_>>()?, nulls, arrow)
        }
        ArrowType::Timestamp(unit, _) => {
            let nanos = *unit == TimeUnit::Nanosecond;
            let counts = rows.map(|row| column.timestamp(row).stored(nanos)).collect::<Result<_>>()?;
            if nanos {
                primitive::<TimestampNanosecondType>(counts, nulls, arrow)
            } else {
                primitive::<TimestampMicrosecondType>(counts, nulls, arrow)
            }
        }
        ArrowType::Utf8 => {
            if !column.is_utf8()
                && let Some(row) = rows.clone().find(|&row| str::from_utf8(column.bytes(row)).is_err())
            {
                return Err(not_a("UTF-8", column.bytes(row)));
            }
            Arc::new(StringArray::try_new(offsets(&column)?, column.bytes.into(), nulls)?)
        }
        ArrowType::Binary => Arc::new(BinaryArray::try_new(offsets(&column)?, column.bytes.into(), nulls)?),
        ArrowType::List(item) => {
            let items = array_of(column.children.remove(0), item.data_type())?;
            Arc::new(ListArray::try_new(item.clone(), offsets(&column)?, items, nulls)?)
        }
        ArrowType::Map(entry, _) => {
            let entries = StructArray::from(array_of(column.children.remove(0), entry.data_type())?.to_data());
            Arc::new(MapArray::try_new(entry.clone(), offsets(&column)?, entries, nulls, false)?)
        }
        ArrowType::Struct(fields) => {
            Arc::new(StructArray::try_new(fields.clone(), arrays_of(column.children, fields)?, nulls)?)
        }
        _ => return Err(Error::usage(format!("a column of the type {} cannot be written", column.data_type))),
    })
}

fn primitive<T: ArrowPrimitiveType>(values: Vec<T::Native>, nulls: Option<NullBuffer>, arrow: &ArrowType) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(arrow.clone()))
}

fn offsets(column: &Column) -> Result<OffsetBuffer<i32>> {
    if column.offsets.last().is_some_and(|&end| end > i32::MAX as u32) {
        return Err(Error::bad_data("its values are too large to be written"));
    }
    Ok(OffsetBuffer::new(column.offsets.iter().map(|&offset| offset as i32).collect()))
}
