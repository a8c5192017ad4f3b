//! The schema with which a file was written.

use std::collections::HashMap;

use howdah_core::{Error, Result};
use serde_json::Value;

use crate::{DataType, Digits, Field, MAX_DEPTH, excerpt};

/// How many columns and nested fields a schema may have, once each use of a named type is written out.
const MAX_FIELDS: usize = 100_000;

/// The index of a [`Node`].
pub(super) type NodeId = usize;

/// One type of a schema.
#[derive(Clone)]
pub(super) enum Node {
    Null,
    Boolean,
    /// An `int` or a `long`, and the type that it stands for.
    Long(DataType),
    /// A `long` that counts units of so many nanoseconds.
    Timestamp {
        unit: i128,
        utc: bool,
    },
    TimeOfDay {
        unit: u64,
    },
    Float,
    Double,
    /// Bytes, of a fixed size or with their length before them, and the type that they stand for.
    Bytes(Option<usize>, DataType),
    Enum(Vec<String>),
    Array(NodeId),
    Map(NodeId),
    Record(Vec<(String, NodeId)>),
    Union(Vec<NodeId>),
}

/// The types of a file's records.
pub struct Schema {
    pub(super) nodes: Vec<Node>,
    /// The type of each column.
    pub(super) columns: Vec<NodeId>,
    /// The columns. A file whose values are no records has one, called `value`.
    pub fields: Vec<Field>,
}

impl Schema {
    /// Reads a schema's JSON.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let json =
            serde_json::from_slice(text).map_err(|error| Error::bad_data(format!("its schema is damaged: {error}")))?;
        let mut builder = Builder::default();
        let root = builder.add(&json, "")?;
        let columns = match &builder.nodes[root] {
            Node::Record(fields) => fields.clone(),
            _ => vec![("value".to_owned(), root)],
        };
        let mut schema = Self { nodes: builder.nodes, columns: Vec::new(), fields: Vec::new() };
        let mut room = MAX_FIELDS;
        for (name, node) in columns {
            let unsupported = || DataType::Unsupported("one that holds itself, or is nested too deeply".into());
            schema.fields.push(Field::new(name, schema.type_of(node, 0, &mut room).unwrap_or_else(unsupported)));
            schema.columns.push(node);
        }
        Ok(schema)
    }

    /// The type of a node's values, unless it is too large.
    pub(super) fn type_of(&self, node: NodeId, depth: usize, room: &mut usize) -> Option<DataType> {
        *room = room.checked_sub(1).filter(|_| depth <= MAX_DEPTH)?;
        let mut inner = |node| self.type_of(node, depth + 1, room);
        Some(match &self.nodes[node] {
            Node::Null => DataType::Null,
            Node::Boolean => DataType::Boolean,
            Node::Long(data_type) | Node::Bytes(_, data_type) => data_type.clone(),
            &Node::Timestamp { unit, utc } => DataType::Timestamp { utc, nanos: unit == 1 },
            Node::TimeOfDay { .. } | Node::Enum(_) => DataType::String,
            Node::Float => DataType::Float,
            Node::Double => DataType::Double,
            &Node::Array(item) => DataType::list(inner(item)?, true),
            &Node::Map(value) => DataType::map(DataType::String, inner(value)?, true),
            Node::Record(fields) => {
                let fields = fields.iter().map(|(name, node)| Some(Field::new(name, inner(*node)?)));
                DataType::Struct(fields.collect::<Option<_>>()?)
            }
            Node::Union(branches) => {
                let mut types = branches.iter().map(|&branch| inner(branch)).collect::<Option<Vec<_>>>()?;
                types.retain(|data_type| *data_type != DataType::Null);
                if types.len() > 1 { DataType::Json } else { types.pop().unwrap_or(DataType::Null) }
            }
        })
    }
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    /// The records, enums and fixed types, by their full names.
    named: HashMap<String, NodeId>,
}

impl Builder {
    fn add(&mut self, json: &Value, namespace: &str) -> Result<NodeId> {
        let damaged =
            || Error::bad_data(format!("its schema has no valid type at {}", excerpt(json.to_string().as_bytes())));
        let kind = match json {
            Value::String(kind) => kind.as_str(),
            Value::Array(_) => "union",
            _ => match &json["type"] {
                Value::String(kind) => kind.as_str(),
                Value::Null => return Err(damaged()),
                nested => return self.add(nested, namespace),
            },
        };
        // A record may hold itself, so it has its id before its fields are read.
        let id = self.nodes.len();
        self.nodes.push(Node::Null);
        let mut namespace = namespace.to_owned();
        if json.is_object() && matches!(kind, "record" | "error" | "enum" | "fixed") {
            let name = json["name"].as_str().ok_or_else(damaged)?;
            let name = full_name(name, json["namespace"].as_str().unwrap_or(&namespace));
            namespace = name.rsplit_once('.').map_or("", |(namespace, _)| namespace).to_owned();
            self.named.insert(name, id);
        }
        let list = |json: &'_ Value| json.as_array().cloned().ok_or_else(damaged);
        self.nodes[id] = match kind {
            "null" => Node::Null,
            "boolean" => Node::Boolean,
            "float" => Node::Float,
            "double" => Node::Double,
            "int" | "long" => number(kind, json["logicalType"].as_str().unwrap_or_default()),
            "string" => Node::Bytes(None, DataType::String),
            "bytes" => Node::Bytes(None, binary_type(json)),
            "fixed" if json.is_object() => {
                Node::Bytes(Some(json["size"].as_u64().ok_or_else(damaged)? as usize), binary_type(json))
            }
            "enum" if json.is_object() => Node::Enum(
                list(&json["symbols"])?.iter().map(|symbol| symbol.as_str().unwrap_or_default().to_owned()).collect(),
            ),
            "array" if json.is_object() => Node::Array(self.add(&json["items"], &namespace)?),
            "map" if json.is_object() => Node::Map(self.add(&json["values"], &namespace)?),
            "union" if json.is_array() => {
                Node::Union(list(json)?.iter().map(|branch| self.add(branch, &namespace)).collect::<Result<_>>()?)
            }
            "record" | "error" if json.is_object() => {
                let mut fields = Vec::new();
                for field in list(&json["fields"])? {
                    fields.push((
                        field["name"].as_str().ok_or_else(damaged)?.to_owned(),
                        self.add(&field["type"], &namespace)?,
                    ));
                }
                Node::Record(fields)
            }
            name => {
                let known = self.named.get(&full_name(name, &namespace)).or(self.named.get(name));
                return known.copied().ok_or_else(damaged);
            }
        };
        Ok(id)
    }
}

fn full_name(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") }
}

fn number(kind: &str, logical_type: &str) -> Node {
    let (what, unit) = logical_type.rsplit_once('-').unwrap_or((logical_type, ""));
    let unit = match unit {
        "millis" => Some(1_000_000),
        "micros" => Some(1000),
        "nanos" => Some(1),
        _ => None,
    };
    match (kind, what, unit) {
        ("int", "date", _) => Node::Long(DataType::Date),
        (_, "time", Some(unit)) => Node::TimeOfDay { unit },
        ("long", "timestamp" | "local-timestamp", Some(unit)) => {
            Node::Timestamp { unit: unit.into(), utc: what == "timestamp" }
        }
        ("int", ..) => Node::Long(DataType::INT),
        _ => Node::Long(DataType::LONG),
    }
}

fn binary_type(json: &Value) -> DataType {
    if json["logicalType"] != "decimal" {
        return DataType::Binary;
    }
    let (precision, scale) = (json["precision"].as_i64().unwrap_or(0), json["scale"].as_i64().unwrap_or(0));
    match Digits::new(precision, scale) {
        Some(digits) => DataType::Decimal(Some(digits)),
        None => DataType::Unsupported(format!("decimal({precision},{scale})")),
    }
}
