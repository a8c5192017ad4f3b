//! Decodes records into columns.

use howdah_core::{Error, Result};

use super::schema::{Node, NodeId, Schema};
use crate::time::print_time_of_day;
use crate::{Column, DataType, Decimal, MAX_DEPTH, Timestamp, in_column, json};

/// A value such as a null takes no bytes, so the size of a block does not limit their number. This does.
const VALUES_PER_BYTE: usize = 64;
const SPARE_VALUES: usize = 1 << 20;

/// Decodes the records of one block.
pub struct Decoder<'a> {
    schema: &'a Schema,
    rest: &'a [u8],
    /// How many more items of arrays and fields of records the block may have.
    room: usize,
}

/// Takes a variable-length integer off the front of `bytes`.
#[inline(always)]
pub fn take_long(bytes: &mut &[u8]) -> Result<i64> {
    let mut zigzag = 0u64;
    for (place, &byte) in bytes.iter().take(10).enumerate() {
        zigzag |= u64::from(byte & 0x7f) << (7 * place);
        if byte < 0x80 {
            *bytes = &bytes[place + 1..];
            return Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed());
        }
    }
    Err(damaged("a number has no end"))
}

/// Takes a length, and then so many bytes.
#[inline(always)]
pub fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let len = take_long(bytes)?;
    take_fixed(bytes, len as usize)
}

#[inline(always)]
fn take_fixed<'a>(bytes: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    bytes.split_off(..len).ok_or_else(|| damaged("a value is longer than its block"))
}

#[cold]
fn damaged(cause: &str) -> Error {
    Error::bad_data(format!("the Avro data is damaged: {cause}"))
}

impl<'a> Decoder<'a> {
    /// Starts on the decompressed bytes of a block.
    pub fn new(schema: &'a Schema, block: &'a [u8]) -> Self {
        Self { schema, rest: block, room: block.len() * VALUES_PER_BYTE + SPARE_VALUES }
    }

    /// How many bytes have not been decoded.
    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    /// Decodes one record. `columns` has one place for each of the schema's fields, which is empty if it is not wanted.
    #[inline]
    pub fn record(&mut self, columns: &mut [Option<Column>]) -> Result {
        let schema = self.schema;
        for (place, (&node, column)) in schema.columns.iter().zip(columns).enumerate() {
            let decoded = match column {
                Some(column) => self.push(node, column),
                None => self.skip(node, 0),
            };
            decoded.map_err(|error| in_column(error, &schema.fields[place].name))?;
        }
        Ok(())
    }

    fn push(&mut self, node: NodeId, column: &mut Column) -> Result {
        match &self.schema.nodes[node] {
            Node::Null => column.push_null(),
            Node::Boolean => column.push_integer((self.array::<1>()? != [0]).into()),
            Node::Long(DataType::Integer { bits: 64, .. }) => column.push_integer(take_long(&mut self.rest)?),
            Node::Long(_) => {
                let value =
                    i32::try_from(take_long(&mut self.rest)?).map_err(|_| damaged("an int has over 32 bits"))?;
                column.push_integer(value.into());
            }
            Node::Timestamp { unit, .. } => {
                column.push_timestamp(Timestamp::from_nanos(i128::from(take_long(&mut self.rest)?) * unit));
            }
            Node::TimeOfDay { unit } => {
                print_time_of_day(take_long(&mut self.rest)?.unsigned_abs().saturating_mul(*unit), &mut column.bytes);
                column.end_text();
            }
            Node::Float => column.push_float(f32::from_le_bytes(self.array()?).into()),
            Node::Double => column.push_float(f64::from_le_bytes(self.array()?)),
            Node::Bytes(size, DataType::Decimal(Some(digits))) => {
                column.push_decimal(Decimal::new(big_endian(self.bytes(*size)?)?, digits.scale));
            }
            Node::Bytes(size, _) => column.push_bytes(self.bytes(*size)?),
            Node::Enum(symbols) => column.push_bytes(self.choose(symbols)?.as_bytes()),
            &Node::Array(item) => {
                self.each_item(|decoder| decoder.push(item, &mut column.children[0]))?;
                column.end_list();
            }
            &Node::Map(value) => {
                let entries = &mut column.children[0];
                self.each_item(|decoder| {
                    entries.children[0].push_bytes(take_bytes(&mut decoder.rest)?);
                    entries.end_struct();
                    decoder.push(value, &mut entries.children[1])
                })?;
                column.end_list();
            }
            Node::Record(fields) => {
                self.spend(fields.len())?;
                for ((_, field), child) in fields.iter().zip(&mut column.children) {
                    self.push(*field, child)?;
                }
                column.end_struct();
            }
            Node::Union(branches) => {
                let branch = *self.choose(branches)?;
                if column.data_type == DataType::Json {
                    self.push_as_json(branch, column)?
                } else {
                    self.push(branch, column)?
                }
            }
        }
        Ok(())
    }

    /// A union of several types has no type of its own.
    #[inline(never)]
    fn push_as_json(&mut self, node: NodeId, column: &mut Column) -> Result {
        let mut value = Column::new(&self.schema.type_of(node, 0, &mut self.room).ok_or_else(too_many)?);
        self.push(node, &mut value)?;
        if value.is_null(0) {
            column.push_null();
        } else {
            json::print(&value, 0, &mut column.bytes)?;
            column.end_text();
        }
        Ok(())
    }

    fn skip(&mut self, node: NodeId, depth: usize) -> Result {
        if depth > 4 * MAX_DEPTH {
            return Err(damaged("a value is nested too deeply"));
        }
        match &self.schema.nodes[node] {
            Node::Null => Ok(()),
            Node::Boolean => self.array::<1>().map(drop),
            Node::Long(_) | Node::Timestamp { .. } | Node::TimeOfDay { .. } | Node::Enum(_) => {
                take_long(&mut self.rest).map(drop)
            }
            Node::Float => self.array::<4>().map(drop),
            Node::Double => self.array::<8>().map(drop),
            Node::Bytes(size, _) => self.bytes(*size).map(drop),
            &Node::Array(item) => self.each_item(|decoder| decoder.skip(item, depth + 1)),
            &Node::Map(value) => {
                self.each_item(|decoder| take_bytes(&mut decoder.rest).and_then(|_| decoder.skip(value, depth + 1)))
            }
            Node::Record(fields) => {
                self.spend(fields.len())?;
                fields.iter().try_for_each(|(_, field)| self.skip(*field, depth + 1))
            }
            Node::Union(branches) => {
                let branch = *self.choose(branches)?;
                self.skip(branch, depth + 1)
            }
        }
    }

    /// The items of an array or a map come in groups, each after its count. A negative count has a size after it.
    fn each_item(&mut self, mut visit: impl FnMut(&mut Self) -> Result) -> Result {
        loop {
            let count = take_long(&mut self.rest)?;
            if count == 0 {
                return Ok(());
            }
            if count < 0 {
                take_long(&mut self.rest)?;
            }
            self.spend(count.unsigned_abs() as usize)?;
            for _ in 0..count.unsigned_abs() {
                visit(self)?;
            }
        }
    }

    #[inline(always)]
    fn spend(&mut self, values: usize) -> Result {
        self.room = self.room.checked_sub(values).ok_or_else(too_many)?;
        Ok(())
    }

    #[inline(always)]
    fn choose<'c, T>(&mut self, choices: &'c [T]) -> Result<&'c T> {
        choices.get(take_long(&mut self.rest)? as usize).ok_or_else(|| damaged("a union or an enum has no such choice"))
    }

    #[inline(always)]
    fn bytes(&mut self, size: Option<usize>) -> Result<&'a [u8]> {
        match size {
            Some(size) => take_fixed(&mut self.rest, size),
            None => take_bytes(&mut self.rest),
        }
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(take_fixed(&mut self.rest, N)?.as_chunks().0[0])
    }
}

#[cold]
fn too_many() -> Error {
    damaged("it claims far more values than its block has bytes")
}

/// A signed number of any length.
fn big_endian(bytes: &[u8]) -> Result<i128> {
    let mut value = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1i128 } else { 0 };
    for &byte in bytes {
        value = value.checked_mul(256).ok_or_else(|| damaged("a decimal has too many digits"))? | i128::from(byte);
    }
    Ok(value)
}
