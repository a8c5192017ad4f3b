//! Lists and maps that borrow their items.

use std::marker::PhantomData;

use howdah_core::Result;
use howdah_table::{Column, DataType, Date, Decimal, Timestamp};

use super::Cell;
use crate::job::datum::{self, Datum, Decoder, Text};

/// The items of one row's list, or of a slice.
///
/// A list of single values is a [`Datum`] too, so a reducer can emit one. As a key, it sorts in no useful order.
///
/// ```
/// use howdah::prelude::*;
///
/// #[derive(Clone, Copy, Datum, Row)]
/// struct Words<'a> {
///     words: List<'a, &'a str>,
/// }
///
/// fn split_lines(job: &mut Job) -> Result<Plan> {
///     job.lines()
///         .map(|line, out: &mut Emit<(), Words<'static>>| {
///             let words: Vec<&str> = str::from_utf8(line)?.split(' ').collect();
///             out.emit((), Words { words: List::of(&words) })
///         })
///         .write_rows()
/// }
///
/// assert_eq!(howdah::test(split_lines).run("to be")?.text, "{\"words\":[\"to\",\"be\"]}\n");
/// # Ok::<(), howdah::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct List<'a, T>(Items<'a, T>);

#[derive(Clone, Copy)]
enum Items<'a, T> {
    /// Some rows of a column: from the first number, up to the second.
    Column(&'a Column, usize, usize),
    Slice(&'a [T]),
    /// Each item's encoding, behind its length in four bytes, and the function that decodes one.
    Encoded(&'a [u8], fn(&'a [u8]) -> T),
}

impl<'a, T: Cell<'a> + Clone> List<'a, T> {
    /// A list of `items`.
    pub fn of(items: &'a [T]) -> Self {
        Self(Items::Slice(items))
    }

    /// Its items, in order.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let mut items = self.0.clone();
        std::iter::from_fn(move || match &mut items {
            Items::Column(column, next, end) if *next < *end => {
                *next += 1;
                Some(T::read(column, *next - 1))
            }
            Items::Column(..) => None,
            Items::Slice(items) => items.split_off_first().cloned(),
            Items::Encoded(bytes, decode) => {
                let (len, rest) = bytes.split_first_chunk()?;
                let (item, rest) = rest.split_at(u32::from_be_bytes(*len) as usize);
                *bytes = rest;
                Some(decode(item))
            }
        })
    }

    /// How many items it has.
    pub fn len(&self) -> usize {
        match self.0 {
            Items::Column(_, start, end) => end - start,
            _ => self.iter().count(),
        }
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl<'a, T: Cell<'a> + Clone> Cell<'a> for List<'a, T> {
    fn data_type() -> Result<DataType> {
        Vec::<T>::data_type()
    }

    #[inline]
    fn read(column: &'a Column, row: usize) -> Self {
        let span = column.span(row);
        Self(Items::Column(&column.children()[0], span.start, span.end))
    }

    fn write(&self, column: &mut Column) {
        for item in self.iter() {
            item.write(&mut column.children_mut()[0]);
        }
        column.end_list();
    }
}

/// A single value: the item of a [`List`] that is a key or a value.
#[diagnostic::on_unimplemented(
    message = "a list of `{Self}` cannot be a key or a value: its items must be single values"
)]
pub trait Item: Datum {}

macro_rules! items {
    ($($type:ty),*) => {$(impl Item for $type {})*};
}

items!(bool, i8, i16, i32, i64, u8, u16, u32, u64, usize, f32, f64, Decimal, Date, Timestamp, Text, &'static str);
impl<T: Item> Item for Option<T> {}

/// The items' encodings, each behind its length, are stored as one text.
impl<T: Item> Datum for List<'static, T>
where
    for<'a> T::Ref<'a>: Cell<'a> + Sync,
{
    type Ref<'a> = List<'a, T::Ref<'a>>;

    fn encode(list: Self::Ref<'_>, last: bool, out: &mut Vec<u8>) {
        let start = out.len();
        for item in list.iter() {
            let at = out.len() + size_of::<u32>();
            out.resize(at, 0);
            T::encode(item, true, out);
            let len = (out.len() - at) as u32;
            out[at - size_of::<u32>()..at].copy_from_slice(&len.to_be_bytes());
        }
        if !last {
            let items = out.split_off(start);
            Text::encode(&items, false, out);
        }
    }

    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Self::Ref<'a> {
        List(Items::Encoded(Text::decode(from, last), datum::decode_single::<T>))
    }

    fn print(list: Self::Ref<'_>, out: &mut Vec<u8>) {
        for (place, item) in list.iter().enumerate() {
            if place > 0 {
                out.push(b',');
            }
            T::print(item, out);
        }
    }

    fn hadoop_hash(list: Self::Ref<'_>) -> i32 {
        list.iter().fold(1, |hash: i32, item| hash.wrapping_mul(31).wrapping_add(T::hadoop_hash(item)))
    }
}

/// The entries of one row's map, in the file's order.
#[derive(Clone, Copy)]
pub struct Map<'a, K, V> {
    column: &'a Column,
    row: usize,
    types: PhantomData<(K, V)>,
}

impl<'a, K: Cell<'a>, V: Cell<'a>> Map<'a, K, V> {
    /// Its keys, each with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, V)> + use<'a, K, V> {
        let sides = self.column.children()[0].children();
        self.column.span(self.row).map(|entry| (K::read(&sides[0], entry), V::read(&sides[1], entry)))
    }

    /// The value of `key`. It looks at each entry in turn.
    pub fn get<Q>(&self, key: Q) -> Option<V>
    where
        K: PartialEq<Q>,
    {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }
}

impl<'a, K: Cell<'a>, V: Cell<'a>> Cell<'a> for Map<'a, K, V> {
    fn data_type() -> Result<DataType> {
        Ok(DataType::map(K::data_type()?, V::data_type()?, V::NULLABLE))
    }

    #[inline]
    fn read(column: &'a Column, row: usize) -> Self {
        Self { column, row, types: PhantomData }
    }

    fn write(&self, column: &mut Column) {
        let entries = &mut column.children_mut()[0];
        for (key, value) in self.iter() {
            key.write(&mut entries.children_mut()[0]);
            value.write(&mut entries.children_mut()[1]);
            entries.end_struct();
        }
        column.end_list();
    }
}
