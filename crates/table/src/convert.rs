//! Gives a file's column the type that a job asks for, where that keeps each value.

use howdah_core::{Error, Result};

use crate::column::Layout;
use crate::{
    Column, DataType, Date, Decimal, DecimalMark, Field, excerpt, find_name, in_column, json, list_names, missing_value,
};

/// A value that the job cannot be given.
#[derive(Debug)]
pub struct Fault {
    /// Its row in the column.
    pub row: usize,
    /// Why not.
    pub error: Error,
}

/// Fails unless values of the type `stored` can be read as `wanted`. Some may still be too large, or null.
pub fn check_readable(stored: &DataType, wanted: &DataType) -> Result {
    use DataType::*;
    let is_readable = match (stored, wanted) {
        (Unsupported(description), _) => {
            return Err(Error::bad_data(format!("howdah cannot read its type, {description}"))
                .with_hint("name the other columns in howdah.input.columns"));
        }
        (_, Any | Json) => return stored.fields().iter().try_for_each(|field| check_readable(&field.data_type, &Any)),
        (List(stored), List(wanted)) | (Map(stored), Map(wanted)) => {
            return check_readable(&stored.data_type, &wanted.data_type);
        }
        (Struct(stored), Struct(wanted)) => return check_fields(stored, wanted),
        (Null, _) | (Boolean, Boolean) | (Date, Date) | (Date | Timestamp { .. }, Timestamp { .. }) => true,
        (_, Bytes) => !stored.is_nested(),
        (Float | Double, Decimal(_)) => true,
        (Integer { .. }, _) => wanted.is_number(),
        (Decimal(digits), Integer { .. }) => digits.is_none_or(|digits| digits.scale == 0),
        (Decimal(_), Decimal(_) | Double) | (Float, Float | Double) | (Double, Double) => true,
        (String | Bytes | Binary | Json, _) => wanted.is_text(),
        _ => false,
    };
    if is_readable {
        Ok(())
    } else {
        Err(Error::bad_data(format!("it has the type {stored}, and the job asks for {wanted}")))
    }
}

fn check_fields(stored: &[Field], wanted: &[Field]) -> Result {
    let names = stored.iter().map(|field| field.name.as_str());
    for field in wanted {
        match find_name(names.clone(), &field.name)? {
            Some(place) => {
                check_readable(&stored[place].data_type, &field.data_type)
                    .map_err(|error| in_column(error, &field.name))?;
            }
            None if field.nullable => {}
            None => {
                return Err(Error::bad_data(format!("it has no field {}, only {}", field.name, list_names(names))));
            }
        }
    }
    Ok(())
}

/// The values of `column` as those of `wanted`, which must be [readable](check_readable). Each that does not fit adds
/// to `faults`, and must not be used.
pub fn convert(column: Column, wanted: &Field, faults: &mut Vec<Fault>) -> Column {
    let own_type = column.data_type.clone();
    let target = if wanted.data_type == DataType::Any { &own_type } else { &wanted.data_type };
    let mut converted = match (column.layout, target) {
        _ if own_type == DataType::Null => Column::of_nulls(target, column.len()),
        (_, DataType::Json) if own_type != DataType::Json => as_json(&column, faults),
        (Layout::Lists, _) => convert_lists(column, target, faults),
        (Layout::Structs, _) => convert_structs(column, target.fields(), faults),
        _ if keeps_values(&own_type, target) => column,
        (Layout::Integers, DataType::Decimal(None)) => whole_decimals(column),
        (_, DataType::Bytes) | (Layout::Floats, _) => through_text(&column, target, faults),
        _ => convert_each(&column, target, faults, push_converted),
    };
    converted.data_type = target.clone();
    if matches!(target, DataType::String | DataType::Json) && !converted.is_utf8() {
        converted = without_invalid_text(&converted, faults);
    }
    if !wanted.nullable {
        let nulls = converted.nulls.iter().enumerate().filter(|(_, is_null)| **is_null);
        faults.extend(nulls.map(|(row, _)| Fault { row, error: missing_value() }));
    }
    converted
}

/// Whether every value of one type is a value of the other, and is held in the same way.
fn keeps_values(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Integer { bits: narrow, signed: false }, Integer { bits: wide, signed: true }) => narrow < wide,
        (Integer { bits: narrow, signed: one }, Integer { bits: wide, signed: other }) => {
            narrow <= wide && one == other
        }
        (Float, Double) | (Decimal(_), Decimal(None)) | (Timestamp { .. }, Timestamp { .. }) => true,
        (String | Bytes | Binary | Json, _) => true,
        _ => from == to,
    }
}

fn whole_decimals(column: Column) -> Column {
    let units = (0..column.len()).map(|row| column.wide_integer(row)).collect();
    Column { units, scales: vec![0; column.len()], nulls: column.nulls, ..Column::new(&DataType::Decimal(None)) }
}

/// A float becomes the decimal with the fewest digits that gives the same float back.
fn through_text(column: &Column, target: &DataType, faults: &mut Vec<Fault>) -> Column {
    let mut scratch = Vec::new();
    convert_each(column, target, faults, |from, row, to| {
        to.push_text(from.text(row, &mut scratch)?, DecimalMark::Point)
    })
}

#[inline(always)]
fn convert_each(
    column: &Column,
    target: &DataType,
    faults: &mut Vec<Fault>,
    mut push: impl FnMut(&Column, usize, &mut Column) -> Result,
) -> Column {
    let mut converted = Column::new(target);
    for row in 0..column.len() {
        if column.is_null(row) {
            converted.push_null();
        } else if let Err(error) = push(column, row, &mut converted) {
            faults.push(Fault { row, error });
            converted.push_null();
        }
    }
    converted
}

#[inline(always)]
fn push_converted(from: &Column, row: usize, to: &mut Column) -> Result {
    let number = match from.layout {
        Layout::Decimals => from.decimal(row),
        _ => Decimal::new(from.wide_integer(row), 0),
    };
    match to.data_type {
        DataType::Integer { .. } => {
            let whole = number.units_at(0).ok_or_else(|| Error::bad_data(format!("{number} is not a whole number")))?;
            to.push_checked_integer(whole)?;
        }
        DataType::Float => to.push_float((number.to_f64() as f32).into()),
        DataType::Double => to.push_float(number.to_f64()),
        DataType::Timestamp { .. } => to.push_timestamp(Date::from_days(from.integer(row) as i32).into()),
        _ => to.push_decimal(to.fitted(number)?),
    }
    Ok(())
}

fn convert_lists(mut column: Column, target: &DataType, faults: &mut Vec<Fault>) -> Column {
    let mut item_faults = Vec::new();
    let items = column.children.remove(0);
    column.children.push(convert(items, &target.fields()[0], &mut item_faults));
    for Fault { row: item, error } in item_faults {
        let row = column.offsets.partition_point(|&start| start as usize <= item) - 1;
        if !column.is_null(row) {
            faults.push(Fault { row, error });
        }
    }
    column
}

fn convert_structs(mut column: Column, wanted: &[Field], faults: &mut Vec<Fault>) -> Column {
    let stored = column.data_type.clone();
    let mut children: Vec<_> = column.children.drain(..).map(Some).collect();
    for field in wanted {
        let names = stored.fields().iter().map(|field| field.name.as_str());
        let child = find_name(names, &field.name).ok().flatten().and_then(|place| children[place].take());
        let child = child.unwrap_or_else(|| Column::of_nulls(&DataType::Null, column.count));
        let mut child_faults = Vec::new();
        column.children.push(convert(child, field, &mut child_faults));
        // The fields of a null are null too, which is no fault.
        for Fault { row, error } in child_faults.into_iter().filter(|fault| !column.is_null(fault.row)) {
            faults.push(Fault { row, error: in_column(error, &field.name) });
        }
    }
    column
}

fn as_json(column: &Column, faults: &mut Vec<Fault>) -> Column {
    let mut texts = Column::new(&DataType::Json);
    for row in 0..column.len() {
        if let Err(error) = json::print(column, row, &mut texts.bytes) {
            faults.push(Fault { row, error });
        }
        texts.end_text();
    }
    texts.nulls.clone_from(&column.nulls);
    texts
}

#[cold]
fn without_invalid_text(column: &Column, faults: &mut Vec<Fault>) -> Column {
    let mut valid = Column::new(&column.data_type);
    for row in 0..column.len() {
        let text = column.bytes(row);
        if column.is_null(row) {
            valid.push_null();
        } else if str::from_utf8(text).is_ok() {
            valid.push_bytes(text);
        } else {
            let error = Error::bad_data(format!("{} is not UTF-8", excerpt(text)))
                .with_hint("name the encoding of a text file, as in -D howdah.input.encoding=windows-1252");
            faults.push(Fault { row, error });
            valid.push_null();
        }
    }
    valid.is_utf8();
    valid
}
