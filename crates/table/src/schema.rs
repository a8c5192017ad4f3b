//! The types of columns, and how users write them.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use howdah_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// How deeply lists, maps and structs may be nested.
pub const MAX_DEPTH: usize = 64;

/// The type of a column's values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataType {
    /// True or false.
    Boolean,
    /// A whole number.
    Integer {
        /// 8, 16, 32 or 64.
        bits: u8,
        /// Whether it may be negative.
        signed: bool,
    },
    /// A float of 32 bits.
    Float,
    /// A float of 64 bits.
    Double,
    /// An exact number. Without declared digits, each value has the decimal places that it was written with.
    Decimal(Option<Digits>),
    /// UTF-8 text.
    String,
    /// Text whose encoding is not checked until it is written. Any single value can be read as such text.
    Bytes,
    /// Bytes that are no text, and that text formats hold in Base64.
    Binary,
    /// A day.
    Date,
    /// A day and a time.
    Timestamp {
        /// Whether it is an instant. If not, it is the reading of a clock in no known time zone.
        utc: bool,
        /// Whether files keep it to the nanosecond, and not the microsecond.
        nanos: bool,
    },
    /// Any JSON value, as its text.
    Json,
    /// Any number of items.
    List(#[serde(with = "shared")] Arc<Field>),
    /// Any number of entries, each a struct of a key and a value.
    Map(#[serde(with = "shared")] Arc<Field>),
    /// A value for each field.
    Struct(#[serde(with = "shared")] Arc<[Field]>),
    /// Nothing but nulls.
    Null,
    /// What a job asks for to get whichever type the file has.
    Any,
    /// A type that a file has, and that howdah cannot read. The text describes it.
    Unsupported(String),
}

/// Stores what an `Arc` holds.
mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize + ?Sized, S: Serializer>(value: &Arc<T>, to: S) -> Result<S::Ok, S::Error> {
        T::serialize(value, to)
    }

    pub fn deserialize<'de, T: ?Sized, D: Deserializer<'de>>(from: D) -> Result<Arc<T>, D::Error>
    where
        Box<T>: Deserialize<'de>,
    {
        Box::deserialize(from).map(Arc::from)
    }
}

/// The size of a decimal type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digits {
    /// How many digits there are in all: at most 38.
    pub precision: u8,
    /// How many of them follow the point.
    pub scale: u8,
}

impl Digits {
    /// What a decimal without declared digits gets in a format that needs them. Spark makes the same choice.
    pub const DEFAULT: Self = Self { precision: 38, scale: 18 };

    /// These digits, if a [`Decimal`](crate::Decimal) can hold them.
    pub fn new(precision: i64, scale: i64) -> Option<Self> {
        let is_valid = (1..=38).contains(&precision) && (0..=precision).contains(&scale);
        is_valid.then_some(Self { precision: precision as u8, scale: scale as u8 })
    }
}

/// A column, a field of a struct, or the item of a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// The type of its values.
    pub data_type: DataType,
    /// Whether a value may be null.
    pub nullable: bool,
}

impl Field {
    /// A field whose values may be null.
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, nullable: true }
    }
}

const fn signed(bits: u8) -> DataType {
    DataType::Integer { bits, signed: true }
}

const fn unsigned(bits: u8) -> DataType {
    DataType::Integer { bits, signed: false }
}

/// The types that are one word. A type's first name is the one that is printed.
static NAMES: [(&str, DataType); 28] = [
    ("boolean", DataType::Boolean),
    ("byte", signed(8)),
    ("short", signed(16)),
    ("int", signed(32)),
    ("long", signed(64)),
    ("ubyte", unsigned(8)),
    ("ushort", unsigned(16)),
    ("uint", unsigned(32)),
    ("ulong", unsigned(64)),
    ("float", DataType::Float),
    ("double", DataType::Double),
    ("decimal", DataType::Decimal(None)),
    ("string", DataType::String),
    ("string", DataType::Bytes),
    ("binary", DataType::Binary),
    ("date", DataType::Date),
    ("timestamp", DataType::Timestamp { utc: true, nanos: false }),
    ("timestamp_ns", DataType::Timestamp { utc: true, nanos: true }),
    ("timestamp_ntz", DataType::Timestamp { utc: false, nanos: false }),
    ("timestamp_ntz_ns", DataType::Timestamp { utc: false, nanos: true }),
    ("json", DataType::Json),
    ("null", DataType::Null),
    ("any", DataType::Any),
    ("bool", DataType::Boolean),
    ("tinyint", signed(8)),
    ("smallint", signed(16)),
    ("integer", signed(32)),
    ("bigint", signed(64)),
];

impl DataType {
    /// A signed integer of 32 bits.
    pub const INT: Self = signed(32);
    /// A signed integer of 64 bits.
    pub const LONG: Self = signed(64);

    /// A list of `item`s.
    pub fn list(item: Self, nullable: bool) -> Self {
        Self::List(Arc::new(Field { name: "element".into(), data_type: item, nullable }))
    }

    /// A map from `key`s to `value`s. Only the values can be `nullable`.
    pub fn map(key: Self, value: Self, nullable: bool) -> Self {
        let key = Field { name: "key".into(), data_type: key, nullable: false };
        let value = Field { name: "value".into(), data_type: value, nullable };
        let entry = Self::Struct([key, value].into());
        Self::Map(Arc::new(Field { name: "key_value".into(), data_type: entry, nullable: false }))
    }

    /// The fields of a struct, or the one field that describes the items of a list or a map.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::List(item) | Self::Map(item) => std::slice::from_ref(item),
            Self::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// Whether it is a list, a map or a struct.
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_) | Self::Struct(_))
    }

    /// Whether its values are numbers.
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Float | Self::Double | Self::Decimal(_))
    }

    /// Whether its values are text, in which nothing is a value too.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Bytes | Self::Binary)
    }

    /// The width of the signed integer that files hold an integer type in. Not all formats have unsigned ones.
    pub fn stored_bits(bits: u8, signed: bool) -> u8 {
        if signed { bits } else { (bits * 2).min(64) }
    }
}

impl Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal(Some(Digits { precision, scale })) => write!(f, "decimal({precision},{scale})"),
            Self::List(item) => write!(f, "array<{}>", item.data_type),
            Self::Map(entry) => {
                let fields = entry.data_type.fields();
                write!(f, "map<{},{}>", fields[0].data_type, fields[1].data_type)
            }
            Self::Struct(fields) => write!(f, "struct<{}>", print_fields(fields)),
            Self::Unsupported(description) => f.write_str(description),
            _ => f.write_str(NAMES.iter().find(|(_, known)| known == self).map_or("?", |(name, _)| name)),
        }
    }
}

impl FromStr for DataType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text, depth: 0 };
        let data_type = parser.data_type()?;
        parser.expect_end()?;
        Ok(data_type)
    }
}

/// The characters that end a name, unless it stands between backticks.
const PUNCTUATION: [char; 7] = [',', ':', '<', '>', '(', ')', '`'];

/// The text that [`parse_fields`] reads.
pub fn print_fields(fields: &[Field]) -> String {
    let mut printed = Vec::new();
    for Field { name, data_type, .. } in fields {
        let is_plain = !name.is_empty() && name.trim() == name && !name.contains(PUNCTUATION);
        let name = if is_plain { name.clone() } else { format!("`{}`", name.replace('`', "``")) };
        printed.push(if *data_type == DataType::Any { name } else { format!("{name}:{data_type}") });
    }
    printed.join(",")
}

/// Reads a list such as `city:string,visits:array<long>`. A name without a type has the type [`DataType::Any`].
pub fn parse_fields(text: &str) -> Result<Vec<Field>> {
    let mut parser = Parser { rest: text, depth: 0 };
    let fields = parser.fields()?;
    parser.expect_end()?;
    Ok(fields)
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn fields(&mut self) -> Result<Vec<Field>> {
        let mut fields: Vec<Field> = Vec::new();
        loop {
            let name = self.name()?;
            if fields.iter().any(|field| field.name == name) {
                return Err(Error::usage(format!("the column {name} is named twice")));
            }
            let has_type = self.take(':') || self.depth > 0;
            fields.push(Field::new(name, if has_type { self.data_type()? } else { DataType::Any }));
            if !self.take(',') {
                return Ok(fields);
            }
        }
    }

    fn name(&mut self) -> Result<String> {
        if !self.take('`') {
            let word = self.word();
            return if word.is_empty() { Err(self.expected("a column's name")) } else { Ok(word.to_owned()) };
        }
        let mut name = String::new();
        loop {
            let (part, rest) = self.rest.split_once('`').ok_or_else(|| self.expected("a closing `"))?;
            name += part;
            self.rest = rest;
            let Some(rest) = rest.strip_prefix('`') else { return Ok(name) };
            name.push('`');
            self.rest = rest;
        }
    }

    fn data_type(&mut self) -> Result<DataType> {
        let word = self.word().to_ascii_lowercase();
        if word == "decimal" && self.take('(') {
            return self.digits();
        }
        if !matches!(word.as_str(), "array" | "list" | "map" | "struct") {
            let known =
                NAMES.iter().find(|(name, known)| *name == word && !matches!(known, DataType::Null | DataType::Any));
            return known.map(|(_, data_type)| data_type.clone()).ok_or_else(|| {
                Error::usage(format!("{word:?} is not a type")).with_hint(
                    "use string, long, int, double, boolean, decimal(P,S), date, timestamp, binary, array<T>, map<K,V> \
                     or struct<NAME:T,…>",
                )
            });
        }
        self.expect('<')?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::usage(format!("the types are nested more than {MAX_DEPTH} deep")));
        }
        let nested = match word.as_str() {
            "struct" => DataType::Struct(self.fields()?.into()),
            "map" => {
                let key = self.data_type()?;
                self.expect(',')?;
                DataType::map(key, self.data_type()?, true)
            }
            _ => DataType::list(self.data_type()?, true),
        };
        self.depth -= 1;
        self.expect('>')?;
        Ok(nested)
    }

    fn digits(&mut self) -> Result<DataType> {
        let precision = self.word().parse().unwrap_or(-1);
        let scale = if self.take(',') { self.word().parse().unwrap_or(-1) } else { 0 };
        self.expect(')')?;
        match Digits::new(precision, scale) {
            Some(digits) => Ok(DataType::Decimal(Some(digits))),
            None => Err(Error::usage("decimal(P,S) has P digits, from 1 to 38, of which S follow the point")),
        }
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(PUNCTUATION).unwrap_or(self.rest.len()));
        self.rest = rest;
        word.trim()
    }

    fn take(&mut self, wanted: char) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(wanted) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, wanted: char) -> Result {
        if self.take(wanted) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn expect_end(&self) -> Result {
        if self.rest.trim().is_empty() { Ok(()) } else { Err(self.expected("a comma or the end")) }
    }

    fn expected(&self, what: impl Display) -> Error {
        let place = if self.rest.is_empty() { "the end".to_owned() } else { crate::excerpt(self.rest.as_bytes()) };
        Error::usage(format!("expected {what} at {place}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_is_read_back() {
        let text = "Order ID,`a,``b`:decimal(10,2),m:map<string,array<struct<x:int,at:timestamp_ntz>>>";
        assert_eq!(print_fields(&parse_fields(text).unwrap()), text);
        assert_eq!(print_fields(&parse_fields(" a : BIGINT , b:list<bool>").unwrap()), "a:long,b:array<boolean>");
    }

    #[test]
    fn mistakes_are_named() {
        let deep = format!("a:{}int{}", "array<".repeat(100), ">".repeat(100));
        for (text, cause) in [
            ("a:text", "not a type"),
            ("a,a", "twice"),
            ("a,", "a column's name"),
            ("a:decimal(40,2)", "from 1 to 38"),
            ("a:array<int", "expected >"),
            (&deep, "nested more than 64"),
        ] {
            assert!(parse_fields(text).unwrap_err().message().contains(cause), "{text}");
        }
    }
}
