//! Reads JSON into columns.

use howdah_core::{Error, Result};
use howdah_engine::bytes;
use wide::u8x16;

use super::cursor::Cursor;
use crate::names::are_alike;
use crate::text::not_a;
use crate::{Column, DataType, DecimalMark, Field, in_column, list_names};

/// How many of an object's keys are remembered.
const REMEMBERED_KEYS: usize = 1024;

/// Reads JSON texts into columns of one type. It expects each object to have the keys of the one before, in the same
/// order, which spares looking them up.
#[derive(Default)]
pub struct Parser {
    /// Whether a key that names no field is an error. By default its value is passed over.
    refuses_other_keys: bool,
    /// The keys of the last object.
    keys: Vec<Key>,
    /// One for each child of the column.
    children: Vec<Parser>,
    scratch: Vec<u8>,
}

struct Key {
    /// As it was written, from its opening quote through the colon.
    text: Vec<u8>,
    /// Its first bytes, padded.
    head: [u8; 16],
    /// The field that it names, and whether it is spelt exactly so.
    field: Option<(usize, bool)>,
}

impl Parser {
    /// A parser for which a key that names no field is an error, since its value would be lost.
    pub fn strict() -> Self {
        Self { refuses_other_keys: true, ..Self::default() }
    }

    /// Adds the one value that `text` holds. After an error, part of a value may have been added.
    pub fn push_document(&mut self, column: &mut Column, text: &[u8]) -> Result {
        let mut cursor = Cursor { rest: text };
        self.push_value(column, &mut cursor)?;
        cursor.expect_end()
    }

    /// Adds the row that `line` holds as an object. After an error, nothing has been added.
    #[inline]
    pub fn push_row(&mut self, rows: &mut Column, line: &[u8]) -> Result {
        let count = rows.count;
        let mut cursor = Cursor { rest: line };
        let pushed = expect_object(&mut cursor).and_then(|()| self.push_struct(rows, &mut cursor));
        pushed.and_then(|()| cursor.expect_end()).inspect_err(|_| rows.truncate(count))
    }

    #[inline(always)]
    fn push_value(&mut self, column: &mut Column, cursor: &mut Cursor) -> Result {
        let first = cursor.peek();
        if first == b'n'
            && let Some(rest) = cursor.rest.strip_prefix(b"null")
        {
            cursor.rest = rest;
            column.push_null();
            return Ok(());
        }
        match (first, &column.data_type) {
            (_, DataType::Json) => column.push_bytes(cursor.value()?),
            (b'[' | b'{', _) | (_, DataType::List(_) | DataType::Map(_) | DataType::Struct(_)) => {
                self.push_nested(column, cursor)?;
            }
            (b'"', _) => column.push_text(cursor.string()?.unescaped(&mut self.scratch)?, DecimalMark::LikelyPoint)?,
            _ => column.push_text(cursor.word()?, DecimalMark::LikelyPoint)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn push_nested(&mut self, column: &mut Column, cursor: &mut Cursor) -> Result {
        match (cursor.peek(), &column.data_type) {
            (b'{', DataType::Struct(_)) => self.push_struct(column, cursor),
            (b'{', DataType::Map(_)) => self.push_map(column, cursor),
            (b'[', DataType::List(_) | DataType::Map(_)) => self.push_list(column, cursor),
            (_, wanted) => Err(not_a(format_args!("of the type {wanted}"), cursor.value()?)),
        }
    }

    #[inline]
    fn grow_children(&mut self, count: usize) {
        if self.children.len() < count {
            let refuses_other_keys = self.refuses_other_keys;
            self.children.resize_with(count, || Self { refuses_other_keys, ..Self::default() });
        }
    }

    fn push_list(&mut self, column: &mut Column, cursor: &mut Cursor) -> Result {
        self.grow_children(1);
        cursor.expect(b'[')?;
        let mut has_more = !cursor.take(b']');
        while has_more {
            self.children[0].push_value(&mut column.children[0], cursor)?;
            has_more = cursor.has_more(b']')?;
        }
        column.end_list();
        Ok(())
    }

    fn push_map(&mut self, column: &mut Column, cursor: &mut Cursor) -> Result {
        self.grow_children(2);
        cursor.expect(b'{')?;
        let entries = &mut column.children[0];
        let mut has_more = !cursor.take(b'}');
        while has_more {
            entries.children[0].push_text(cursor.string()?.unescaped(&mut self.scratch)?, DecimalMark::LikelyPoint)?;
            cursor.expect(b':')?;
            self.children[1].push_value(&mut entries.children[1], cursor)?;
            entries.end_struct();
            has_more = cursor.has_more(b'}')?;
        }
        column.end_list();
        Ok(())
    }

    fn push_struct(&mut self, column: &mut Column, cursor: &mut Cursor) -> Result {
        self.grow_children(column.children.len());
        let (fields, row) = (column.data_type.fields(), column.count);
        cursor.expect(b'{')?;
        let mut has_more = !cursor.take(b'}');
        let mut place = 0;
        while has_more {
            cursor.peek();
            let field = match self.keys.get(place) {
                Some(key) if starts_with(cursor.rest, key) => {
                    cursor.rest = &cursor.rest[key.text.len()..];
                    key.field
                }
                _ => self.read_key(place, fields, cursor)?,
            };
            match field {
                // Of two keys for one field, the last that is spelt exactly counts.
                Some((index, is_exact)) if is_exact || column.children[index].len() == row => {
                    let child = &mut column.children[index];
                    if child.len() > row {
                        child.truncate(row);
                    }
                    self.children[index]
                        .push_value(child, cursor)
                        .map_err(|error| in_column(error, &fields[index].name))?;
                }
                _ => cursor.skip(0)?,
            }
            has_more = cursor.has_more(b'}')?;
            place += 1;
        }
        for child in &mut column.children {
            if child.len() == row {
                child.push_null();
            }
        }
        column.end_struct();
        Ok(())
    }

    /// Reads a key that differs from the last object's, and finds its field.
    #[inline(never)]
    fn read_key(&mut self, place: usize, fields: &[Field], cursor: &mut Cursor) -> Result<Option<(usize, bool)>> {
        let start = cursor.rest;
        let name = String::from_utf8_lossy(cursor.string()?.unescaped(&mut self.scratch)?);
        cursor.expect(b':')?;
        let exact = fields.iter().position(|field| field.name == name).map(|index| (index, true));
        let field = exact.or_else(|| Some((fields.iter().position(|field| are_alike(&field.name, &name))?, false)));
        if field.is_none() && self.refuses_other_keys {
            let known = list_names(fields.iter().map(|field| field.name.as_str()));
            return Err(Error::bad_data(format!("{name:?} is none of the table's columns, which are {known}")));
        }
        if place == self.keys.len() && place < REMEMBERED_KEYS {
            self.keys.push(Key { text: Vec::new(), head: [0; 16], field });
        }
        if let Some(key) = self.keys.get_mut(place) {
            start[..start.len() - cursor.rest.len()].clone_into(&mut key.text);
            key.head = bytes::load(&key.text);
            key.field = field;
        }
        Ok(field)
    }
}

/// For short keys, the standard library's call of `memcmp` takes longer than comparing them.
#[inline(always)]
fn starts_with(text: &[u8], key: &Key) -> bool {
    if key.text.len() > key.head.len() {
        return text.starts_with(&key.text);
    }
    let equal = u8x16::from_array(bytes::load(text)).simd_eq(u8x16::from_array(key.head)).to_bitmask();
    equal.trailing_ones() as usize >= key.text.len() && text.len() >= key.text.len()
}

#[inline(always)]
fn expect_object(cursor: &mut Cursor) -> Result {
    if cursor.peek() == b'{' {
        return Ok(());
    }
    Err(not_a("a JSON object", cursor.rest).with_hint("each row must be one whole object on one line"))
}

/// Checks that `line` is one object, and shows `visit` each of its keys with the text of its value.
pub fn each_key(line: &[u8], scratch: &mut Vec<u8>, mut visit: impl FnMut(&[u8], &[u8])) -> Result {
    let mut cursor = Cursor { rest: line };
    expect_object(&mut cursor)?;
    cursor.expect(b'{')?;
    let mut has_more = !cursor.take(b'}');
    while has_more {
        let key = cursor.string()?.unescaped(scratch)?;
        cursor.expect(b':')?;
        visit(key, cursor.value()?);
        has_more = cursor.has_more(b'}')?;
    }
    cursor.expect_end()
}
