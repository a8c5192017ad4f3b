//! Pairs as the lines or the rows of an output.
//!
//! They are printed here until one holds an object that only Python can print. From then on they pass through a worker
//! first, which makes such objects plain.

use std::sync::Arc;

use howdah::job::foreign::{Adapter, Closed};
use howdah::job::{Datum, Decoder, Emit, Text};
use howdah_core::{Error, Result};
use howdah_pywire::{Reader, Token, split_spelling};
use howdah_table::json::{Parser, print_string};
use howdah_table::{DataType, Field, parse_fields};

use crate::print::{self, NeedsPython};
use crate::session::Task;
use crate::tasks::relay;
use crate::types::{Flow, Key, Out, Value, name_key};
use crate::worker::Pool;

/// Ends the step that writes `pairs`: as a table if there is a `schema`.
pub fn close(pairs: Flow, schema: Option<&str>, pool: &Arc<Pool>) -> Result<Closed> {
    let Some(schema) = schema else { return Ok(pairs.adapt(AsLines(Task::plain_for_lines(pool))).close(None)) };
    let columns = parse_fields(schema)?;
    if let Some(untyped) = columns.iter().find(|column| column.data_type == DataType::Any) {
        let error = Error::usage(format!("the column {} has no type", untyped.name));
        return Err(error.with_hint("write the columns as in \"city:string,total:long\""));
    }
    Ok(pairs.adapt(AsRows { task: Task::plain_for_rows(pool), columns: columns.clone() }).close(Some(columns)))
}

/// The text of a key or a value. `None` takes its separator with it.
struct Printed;

impl Datum for Printed {
    type Ref<'a> = Option<&'a [u8]>;

    fn encode(text: Option<&[u8]>, last: bool, out: &mut Vec<u8>) {
        <Option<Text>>::encode(text, last, out);
    }

    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Option<&'a [u8]> {
        <Option<Text>>::decode(from, last)
    }

    #[inline(always)]
    fn print(text: Option<&[u8]>, out: &mut Vec<u8>) {
        <Option<Text>>::print(text, out);
    }

    fn hadoop_hash(text: Option<&[u8]>) -> i32 {
        <Option<Text>>::hadoop_hash(text)
    }

    #[inline(always)]
    fn is_absent(text: Option<&[u8]>) -> bool {
        text.is_none()
    }
}

struct AsLines(Task);

impl Adapter<Key, Value, Printed, Printed> for AsLines {
    fn run<T>(&self, out: &mut Emit<Printed, Printed>, produce: impl FnOnce(&mut Out) -> Result<T>) -> Result<T> {
        let (mut key_text, mut value_text) = (Vec::new(), Vec::new());
        relay(&self.0, true, out, produce, |key, spelt, out| {
            let (value, spelling) = split_spelling(spelt);
            let key = printed(Reader::key(key, spelling), &mut key_text);
            let (Ok(key), Ok(value)) = (key, printed(Reader::new(value), &mut value_text)) else { return Ok(false) };
            out.emit(key, value)?;
            Ok(true)
        })
    }
}

#[inline]
fn printed<'a>(mut value: Reader, text: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>, NeedsPython> {
    let first = value.token();
    if first == Token::None {
        return Ok(None);
    }
    text.clear();
    print::text_from(first, &mut value, text)?;
    Ok(Some(text))
}

/// Each pair becomes a JSON object, which the tables' own parser checks and converts.
struct AsRows {
    task: Task,
    columns: Vec<Field>,
}

impl Adapter<Key, Value, (), ()> for AsRows {
    fn run<T>(&self, out: &mut Emit<(), ()>, produce: impl FnOnce(&mut Out) -> Result<T>) -> Result<T> {
        let (mut parser, mut object) = (Parser::strict(), Vec::new());
        relay(&self.task, true, out, produce, |key, spelt, out| {
            let (value, spelling) = split_spelling(spelt);
            object.clear();
            let mut row = Row { columns: &self.columns, object: &mut object, width: 0, may_be_short: false };
            if row.add(Reader::key(key, spelling)).is_err() {
                return Ok(false);
            }
            // A pair without a key still has to fill the row.
            row.may_be_short &= row.width > 0;
            if row.add(Reader::new(value)).is_err() {
                return Ok(false);
            }
            let blame = |error| name_key(error, "writing the row of", key, spelt);
            row.end().map_err(blame)?;
            out.emit_struct(|rows| parser.push_row(rows, &object).map_err(blame))?;
            Ok(true)
        })
    }
}

struct Row<'a> {
    columns: &'a [Field],
    object: &'a mut Vec<u8>,
    width: usize,
    /// Whether it has had a dictionary or `None`, which leave the other columns null.
    may_be_short: bool,
}

impl Row<'_> {
    fn add(&mut self, mut fields: Reader) -> Result<(), NeedsPython> {
        match fields.token() {
            Token::None => self.may_be_short = true,
            Token::Dict => {
                self.may_be_short = true;
                while let Some(name) = fields.item() {
                    self.begin_field();
                    print::member(name, &mut fields, self.object)?;
                }
            }
            Token::Tuple => {
                while let Some(first) = fields.item() {
                    self.add_by_position(first, &mut fields)?;
                }
            }
            single => self.add_by_position(single, &mut fields)?,
        }
        Ok(())
    }

    fn add_by_position(&mut self, first: Token, rest: &mut Reader) -> Result<(), NeedsPython> {
        let name = self.columns.get(self.width).map_or("", |column| &column.name);
        self.begin_field();
        print_string(name.as_bytes(), self.object);
        self.object.push(b':');
        print::json_from(first, rest, self.object)
    }

    fn begin_field(&mut self) {
        self.object.push(if self.width == 0 { b'{' } else { b',' });
        self.width += 1;
    }

    fn end(self) -> Result {
        let (width, wanted) = (self.width, self.columns.len());
        if width > wanted || width < wanted && !self.may_be_short {
            return Err(Error::user_code(format!("the pair has {width} fields, but the table has {wanted} columns")));
        }
        self.object.extend_from_slice(if width == 0 { b"{}" } else { b"}" });
        Ok(())
    }
}
