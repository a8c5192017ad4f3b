//! The types that a row's fields may have.

use std::mem::discriminant;

use howdah_core::{Error, Result};
use howdah_table::{Column, DataType, Date, Decimal, Field, Timestamp, in_column};

/// The type of a [row](super::Row)'s field.
///
/// | Column | Field |
/// | --- | --- |
/// | Text | `&str`, or `&[u8]`, which takes any single value as text and checks no encoding |
/// | Numbers | The integers up to 64 bits, `f32`, `f64` and [`Decimal`] |
/// | Others | `bool`, [`Date`] and [`Timestamp`] |
/// | One that may be null | `Option` |
/// | Nested | [`List`](super::List), [`Map`](super::Map), and a struct that derives `Row` |
///
/// None of those allocates. `String` and `Vec` do, and are there for convenience.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a column",
    note = "use &str, an integer, a float, bool, Decimal, Date, Timestamp, Option, List, Map, or a struct that derives Row"
)]
pub trait Cell<'a>: Sized {
    /// Whether it may be null.
    const NULLABLE: bool = false;

    /// The type of its column.
    fn data_type() -> Result<DataType>;

    /// Lends a value of a column of that type.
    fn read(column: &'a Column, row: usize) -> Self;

    /// Adds it to a column of that type.
    fn write(&self, column: &mut Column);
}

/// The column for a field of the type `C`. `declared` is what its `#[row(as = …)]` says.
#[doc(hidden)]
pub fn column<'a, C: Cell<'a>>(name: &str, declared: Option<&str>) -> Result<Field> {
    let own = C::data_type()?;
    let data_type = match declared {
        None => own,
        Some(text) => match text.parse().map_err(|error| in_column(error, name))? {
            declared if can_stand_for(&own, &declared) => keeping_nulls(&own, declared),
            declared => {
                return Err(Error::user_code(format!("the field {name} holds {own}, and cannot be {declared}")));
            }
        },
    };
    Ok(Field { name: name.to_owned(), data_type, nullable: C::NULLABLE })
}

/// Whether the values of both types are held in the same way.
fn can_stand_for(own: &DataType, declared: &DataType) -> bool {
    match (own, declared) {
        (DataType::List(own), DataType::List(declared)) => can_stand_for(&own.data_type, &declared.data_type),
        (DataType::Decimal(_) | DataType::Timestamp { .. }, _) => discriminant(own) == discriminant(declared),
        (DataType::Bytes, _) => declared.is_text(),
        (DataType::String, DataType::Json) => true,
        _ => own == declared && !own.is_nested(),
    }
}

/// A type's text does not say whether the items of a list may be null. The field's Rust type does.
fn keeping_nulls(own: &DataType, declared: DataType) -> DataType {
    match (own, &declared) {
        (DataType::List(own), DataType::List(item)) => {
            DataType::list(keeping_nulls(&own.data_type, item.data_type.clone()), own.nullable)
        }
        _ => declared,
    }
}

macro_rules! cell {
    ($type:ty, $data_type:expr, |$column:ident, $row:ident| $read:expr, |$value:ident| $write:expr) => {
        impl<'a> Cell<'a> for $type {
            fn data_type() -> Result<DataType> {
                Ok($data_type)
            }

            #[inline(always)]
            fn read($column: &'a Column, $row: usize) -> Self {
                $read
            }

            #[inline(always)]
            fn write(&self, $column: &mut Column) {
                let $value = self;
                $write
            }
        }
    };
}

// A reader has checked that each value fits.
macro_rules! integers {
    ($($type:ty),*) => {$(
        cell!(
            $type,
            DataType::Integer { bits: <$type>::BITS as u8, signed: <$type>::MIN != 0 },
            |column, row| column.integer(row) as Self,
            |value| column.push_integer(*value as i64)
        );
    )*};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64, usize);
cell!(bool, DataType::Boolean, |column, row| column.integer(row) != 0, |value| column.push_integer((*value).into()));
cell!(f32, DataType::Float, |column, row| column.float(row) as f32, |value| column.push_float((*value).into()));
cell!(f64, DataType::Double, |column, row| column.float(row), |value| column.push_float(*value));
cell!(Decimal, DataType::Decimal(None), |column, row| column.decimal(row), |value| column.push_decimal(*value));
cell!(&'a [u8], DataType::Bytes, |column, row| column.bytes(row), |value| column.push_bytes(value));
cell!(&'a str, DataType::String, |column, row| column.string(row), |value| column.push_bytes(value.as_bytes()));
cell!(String, DataType::String, |column, row| column.string(row).into(), |value| column.push_bytes(value.as_bytes()));
cell!(Date, DataType::Date, |column, row| Date::from_days(column.integer(row) as i32), |value| {
    column.push_integer(value.days().into())
});
cell!(Timestamp, DataType::Timestamp { utc: true, nanos: false }, |column, row| column.timestamp(row), |value| {
    column.push_timestamp(*value)
});

impl<'a, C: Cell<'a>> Cell<'a> for Option<C> {
    const NULLABLE: bool = true;

    fn data_type() -> Result<DataType> {
        C::data_type()
    }

    #[inline(always)]
    fn read(column: &'a Column, row: usize) -> Self {
        if column.is_null(row) { None } else { Some(C::read(column, row)) }
    }

    #[inline(always)]
    fn write(&self, column: &mut Column) {
        match self {
            Some(value) => value.write(column),
            None => column.push_null(),
        }
    }
}

impl<'a, C: Cell<'a>> Cell<'a> for Vec<C> {
    fn data_type() -> Result<DataType> {
        Ok(DataType::list(C::data_type()?, C::NULLABLE))
    }

    fn read(column: &'a Column, row: usize) -> Self {
        column.span(row).map(|item| C::read(&column.children()[0], item)).collect()
    }

    fn write(&self, column: &mut Column) {
        for item in self {
            item.write(&mut column.children_mut()[0]);
        }
        column.end_list();
    }
}
