//! The values of one column.

use std::ops::Range;

use howdah_core::{Error, Result};
use howdah_engine::bytes;

use crate::{DataType, Decimal, Field};

/// Which of a column's buffers its type uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Booleans, integers and dates. An unsigned integer of 64 bits is held by its bits.
    Integers,
    Floats,
    /// `units` and `scales`.
    Decimals,
    /// `units`, which are nanoseconds.
    Timestamps,
    /// `bytes` and `offsets`.
    Texts,
    /// `offsets` into one child.
    Lists,
    /// `count`, and a child for each field.
    Structs,
}

/// Some values of one type. Each method that gives or takes a value is for the types that it names, and may panic on
/// a column of any other.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) data_type: DataType,
    pub(crate) layout: Layout,
    /// Which values are null. It ends with the last null, so a column without any pays nothing.
    pub(crate) nulls: Vec<bool>,
    pub(crate) integers: Vec<i64>,
    pub(crate) floats: Vec<f64>,
    pub(crate) units: Vec<i128>,
    pub(crate) scales: Vec<u8>,
    pub(crate) bytes: Vec<u8>,
    /// Where each value starts, and then where the last one ends.
    pub(crate) offsets: Vec<u32>,
    pub(crate) children: Vec<Column>,
    pub(crate) count: usize,
    /// How many values, from the first, are known to be UTF-8.
    pub(crate) checked: usize,
}

impl Column {
    /// An empty column.
    pub fn new(data_type: &DataType) -> Self {
        let layout = match data_type {
            DataType::Boolean | DataType::Integer { .. } | DataType::Date => Layout::Integers,
            DataType::Float | DataType::Double => Layout::Floats,
            DataType::Decimal(_) => Layout::Decimals,
            DataType::Timestamp { .. } => Layout::Timestamps,
            DataType::String | DataType::Bytes | DataType::Binary | DataType::Json => Layout::Texts,
            DataType::List(_) | DataType::Map(_) => Layout::Lists,
            DataType::Struct(_) | DataType::Null | DataType::Any | DataType::Unsupported(_) => Layout::Structs,
        };
        Self {
            data_type: data_type.clone(),
            layout,
            nulls: Vec::new(),
            integers: Vec::new(),
            floats: Vec::new(),
            units: Vec::new(),
            scales: Vec::new(),
            bytes: Vec::new(),
            offsets: if matches!(layout, Layout::Texts | Layout::Lists) { vec![0] } else { Vec::new() },
            children: data_type.fields().iter().map(|field| Self::new(&field.data_type)).collect(),
            count: 0,
            checked: 0,
        }
    }

    /// `count` nulls.
    pub fn of_nulls(data_type: &DataType, count: usize) -> Self {
        let mut column = Self::new(data_type);
        for _ in 0..count {
            column.push_null();
        }
        column
    }

    /// `count` structs, whose `fields` have the values of `children`.
    pub fn of_children(fields: &[Field], children: Vec<Self>, count: usize) -> Self {
        assert!(fields.len() == children.len() && children.iter().all(|child| child.len() == count));
        Self { data_type: DataType::Struct(fields.into()), children, count, ..Self::new(&DataType::Null) }
    }

    /// The type of its values.
    #[inline]
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// How many values it has, nulls included.
    #[inline]
    pub fn len(&self) -> usize {
        match self.layout {
            Layout::Integers => self.integers.len(),
            Layout::Floats => self.floats.len(),
            Layout::Decimals | Layout::Timestamps => self.units.len(),
            Layout::Texts | Layout::Lists => self.offsets.len() - 1,
            Layout::Structs => self.count,
        }
    }

    /// Whether it has no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About how many bytes its values take.
    pub fn size(&self) -> usize {
        let numbers = 8 * (self.integers.len() + self.floats.len()) + 16 * self.units.len();
        let children: usize = self.children.iter().map(Self::size).sum();
        numbers + self.bytes.len() + 4 * self.offsets.len() + self.nulls.len() + self.count + children
    }

    /// Whether a value is null. The methods below then give zero, or nothing.
    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row) == Some(&true)
    }

    /// An integer, a boolean as 0 or 1, or a date as its days.
    #[inline(always)]
    pub fn integer(&self, row: usize) -> i64 {
        self.integers[row]
    }

    /// An integer of any width and sign.
    #[inline]
    pub fn wide_integer(&self, row: usize) -> i128 {
        match self.data_type {
            DataType::Integer { signed: false, .. } => self.integers[row].cast_unsigned().into(),
            _ => self.integers[row].into(),
        }
    }

    /// A float or a double.
    #[inline(always)]
    pub fn float(&self, row: usize) -> f64 {
        self.floats[row]
    }

    /// A decimal.
    #[inline(always)]
    pub fn decimal(&self, row: usize) -> Decimal {
        Decimal::new(self.units[row], self.scales[row])
    }

    /// A time stamp.
    #[inline(always)]
    pub fn timestamp(&self, row: usize) -> crate::Timestamp {
        crate::Timestamp::from_nanos(self.units[row])
    }

    /// The nanoseconds of all its time stamps, to change.
    pub fn timestamps_mut(&mut self) -> &mut [i128] {
        &mut self.units
    }

    /// The bytes of a string, of a binary value or of JSON.
    #[inline(always)]
    pub fn bytes(&self, row: usize) -> &[u8] {
        &self.bytes[self.span(row)]
    }

    /// A string, in a column that has been [converted](crate::convert) to strings.
    #[inline(always)]
    pub fn string(&self, row: usize) -> &str {
        let bytes = self.bytes(row);
        if row < self.checked {
            // SAFETY: `is_utf8` has checked these very bytes, and whatever removes a value lowers `checked`.
            return unsafe { str::from_utf8_unchecked(bytes) };
        }
        std::hint::cold_path();
        str::from_utf8(bytes).expect("a string column has been checked")
    }

    /// The rows of the only [child](Self::children) that hold the items of a list, or the entries of a map.
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// A column for each field of a struct, or one for the items of all lists.
    #[inline(always)]
    pub fn children(&self) -> &[Self] {
        &self.children
    }

    /// The children, to add the parts of a value before [`end_struct`](Self::end_struct) or
    /// [`end_list`](Self::end_list).
    #[inline(always)]
    pub fn children_mut(&mut self) -> &mut [Self] {
        &mut self.children
    }

    /// The column of each field of a struct.
    pub fn into_children(self) -> Vec<Self> {
        self.children
    }

    /// Adds a null.
    pub fn push_null(&mut self) {
        self.set_null(self.len());
        match self.layout {
            Layout::Integers => self.push_integer(0),
            Layout::Floats => self.push_float(0.0),
            Layout::Decimals => self.push_decimal(Decimal::default()),
            Layout::Timestamps => self.units.push(0),
            Layout::Texts => self.end_text(),
            Layout::Lists => self.end_list(),
            Layout::Structs => {
                for child in &mut self.children {
                    child.push_null();
                }
                self.end_struct();
            }
        }
    }

    pub(crate) fn set_null(&mut self, row: usize) {
        if self.nulls.len() <= row {
            self.nulls.resize(row + 1, false);
        }
        self.nulls[row] = true;
    }

    /// Adds what [`integer`](Self::integer) gives.
    #[inline(always)]
    pub fn push_integer(&mut self, value: i64) {
        self.integers.push(value);
    }

    /// Adds an integer, if the column's type holds it.
    #[inline(always)]
    pub(crate) fn push_checked_integer(&mut self, value: i128) -> Result {
        let DataType::Integer { bits, signed } = self.data_type else { unreachable!("the column holds integers") };
        let fits = if signed { matches!(value >> (bits - 1), 0 | -1) } else { value >> bits == 0 };
        if !fits {
            return Err(Error::bad_data(format!("{value} does not fit in the type {}", self.data_type)));
        }
        self.push_integer(value as i64);
        Ok(())
    }

    /// Adds a float or a double.
    #[inline(always)]
    pub fn push_float(&mut self, value: f64) {
        self.floats.push(value);
    }

    /// Adds a decimal as it is. A writer fits it to the column's digits.
    #[inline(always)]
    pub fn push_decimal(&mut self, value: Decimal) {
        self.units.push(value.units());
        self.scales.push(value.scale());
    }

    /// A decimal with the column's declared digits, if it has any.
    #[inline(always)]
    pub(crate) fn fitted(&self, value: Decimal) -> Result<Decimal> {
        match self.data_type {
            DataType::Decimal(Some(digits)) => value.fitted(digits),
            _ => Ok(value),
        }
    }

    /// The units that a file with typed columns holds for a decimal.
    #[cfg(any(feature = "arrow", feature = "avro"))]
    pub(crate) fn stored_units(&self, row: usize) -> Result<i128> {
        let DataType::Decimal(digits) = self.data_type else { unreachable!("the column holds decimals") };
        Ok(self.decimal(row).fitted(digits.unwrap_or(crate::Digits::DEFAULT))?.units())
    }

    /// Fails on an unsigned integer that a file's signed 64 bits do not hold.
    #[cfg(any(feature = "arrow", feature = "avro"))]
    pub(crate) fn check_signed(&self) -> Result {
        if matches!(self.data_type, DataType::Integer { signed: false, .. })
            && let Some(value) = self.integers.iter().find(|value| value.is_negative())
        {
            return Err(Error::bad_data(format!("{} does not fit in the type long", value.cast_unsigned())));
        }
        Ok(())
    }

    /// Adds a time stamp.
    #[inline(always)]
    pub fn push_timestamp(&mut self, value: crate::Timestamp) {
        self.units.push(value.nanos());
    }

    /// Adds what [`bytes`](Self::bytes) gives.
    #[inline(always)]
    pub fn push_bytes(&mut self, value: &[u8]) {
        bytes::append(&mut self.bytes, value);
        self.end_text();
    }

    #[inline(always)]
    pub(crate) fn end_text(&mut self) {
        self.offsets.push(u32::try_from(self.bytes.len()).expect("a batch of rows is smaller than 4 GiB"));
    }

    /// Makes a list, or a map, of the items that have been added to the child since the last.
    #[inline]
    pub fn end_list(&mut self) {
        self.offsets.push(u32::try_from(self.children[0].len()).expect("a batch has fewer than 2³² items"));
    }

    /// Makes a struct of the one value that has been added to each child.
    #[inline(always)]
    pub fn end_struct(&mut self) {
        self.count += 1;
    }

    /// Keeps the first `len` values, and drops any part of a value that was being added.
    pub fn truncate(&mut self, len: usize) {
        let len = len.min(self.len());
        self.nulls.truncate(len);
        self.integers.truncate(len);
        self.floats.truncate(len);
        self.units.truncate(len);
        self.scales.truncate(len);
        self.offsets.truncate(len + 1);
        self.count = self.count.min(len);
        self.checked = self.checked.min(len);
        let inner_len = self.offsets.last().map_or(len, |&end| end as usize);
        self.bytes.truncate(inner_len);
        for child in &mut self.children {
            child.truncate(inner_len);
        }
    }

    /// The values at `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { rows.iter().map(|&row| values[row as usize]).collect() }
        }
        let mut taken = Self::new(&DataType::Null);
        taken.data_type = self.data_type.clone();
        taken.layout = self.layout;
        if !self.nulls.is_empty() {
            taken.nulls = rows.iter().map(|&row| self.is_null(row as usize)).collect();
        }
        match self.layout {
            Layout::Integers => taken.integers = pick(&self.integers, rows),
            Layout::Floats => taken.floats = pick(&self.floats, rows),
            Layout::Decimals | Layout::Timestamps => {
                taken.units = pick(&self.units, rows);
                taken.scales = pick(&self.scales, rows);
            }
            Layout::Texts => {
                taken.offsets.push(0);
                for &row in rows {
                    taken.push_bytes(self.bytes(row as usize));
                }
                taken.checked = if self.checked == self.len() { rows.len() } else { 0 };
            }
            Layout::Lists => {
                let mut items = Vec::new();
                taken.offsets.push(0);
                for &row in rows {
                    items.extend(self.offsets[row as usize]..self.offsets[row as usize + 1]);
                    taken.offsets.push(items.len() as u32);
                }
                taken.children = vec![self.children[0].take(&items)];
            }
            Layout::Structs => {
                taken.count = rows.len();
                taken.children = self.children.iter().map(|child| child.take(rows)).collect();
            }
        }
        taken
    }

    /// Whether every value is UTF-8. It is one pass over all their bytes, and a look at where each starts.
    pub(crate) fn is_utf8(&mut self) -> bool {
        if self.checked < self.len() {
            let starts_character =
                |&offset: &u32| self.bytes.get(offset as usize).is_none_or(|&byte| byte & 0xc0 != 0x80);
            let is_valid = self.bytes.is_ascii()
                || simdutf8::basic::from_utf8(&self.bytes).is_ok() && self.offsets.iter().all(starts_character);
            if is_valid {
                self.checked = self.len();
            }
        }
        self.checked == self.len()
    }
}
