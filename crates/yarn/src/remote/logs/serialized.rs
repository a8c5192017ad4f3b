//! Java's object serialization, as far as the index of aggregated logs uses it: plain objects, collections, strings
//! and enums. Nothing is instantiated; the fields are only read.

use std::rc::Rc;

const HEADER: [u8; 4] = [0xac, 0xed, 0, 5];
const NULL: u8 = 0x70;
const REFERENCE: u8 = 0x71;
const CLASS: u8 = 0x72;
const OBJECT: u8 = 0x73;
const STRING: u8 = 0x74;
const BLOCK: u8 = 0x77;
const END: u8 = 0x78;
const ENUM: u8 = 0x7e;

/// The number by which a reference names the stream's first class, object or string.
const FIRST_HANDLE: u64 = 0x7e_0000;
/// The flag of a class that writes more after its fields, as a collection does its elements.
const WRITES_MORE: u64 = 1;
/// An index nests about ten deep, and its classes have about two ancestors.
const MAX_DEPTH: usize = 64;

/// The fields of one object.
pub(super) struct Object(Vec<(Rc<str>, Value)>);

impl Object {
    pub fn text(&self, field: &str) -> Option<&str> {
        if let Value::Text(text) = self.field(field)? { Some(text) } else { None }
    }

    pub fn number(&self, field: &str) -> Option<u64> {
        if let Value::Number(number) = self.field(field)? { Some(*number) } else { None }
    }

    fn field(&self, wanted: &str) -> Option<&Value> {
        self.0.iter().find(|(name, _)| &**name == wanted).map(|(_, value)| value)
    }
}

#[derive(Clone)]
enum Value {
    Number(u64),
    Text(Rc<str>),
    /// A class and its ancestors, from the most general on.
    Lineage(Vec<Rc<Class>>),
    Other,
}

struct Class {
    /// Each field's type code and name.
    fields: Vec<(u8, Rc<str>)>,
    writes_more: bool,
}

/// Every object in the stream, however deeply nested, in the order in which they end. `None` if it cannot be read.
pub(super) fn objects(stream: &[u8]) -> Option<Vec<Object>> {
    let mut parser = Parser { input: stream.strip_prefix(&HEADER)?, handles: Vec::new(), objects: Vec::new() };
    parser.value(0)?;
    Some(parser.objects)
}

struct Parser<'a> {
    input: &'a [u8],
    /// All that a reference may name.
    handles: Vec<Value>,
    objects: Vec<Object>,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        match *self.input.split_off_first()? {
            NULL => Some(Value::Other),
            REFERENCE => {
                let index = self.number(4)?.checked_sub(FIRST_HANDLE)?;
                self.handles.get(index as usize).cloned()
            }
            CLASS => self.class(depth + 1),
            OBJECT => self.object(depth + 1),
            STRING => {
                let text = Value::Text(self.text()?);
                self.handles.push(text.clone());
                Some(text)
            }
            BLOCK => {
                let length = self.number(1)? as usize;
                self.input.split_off(..length)?;
                Some(Value::Other)
            }
            ENUM => {
                let _class = self.value(depth + 1)?;
                self.handles.push(Value::Other);
                self.value(depth + 1)
            }
            _ => None,
        }
    }

    fn class(&mut self, depth: usize) -> Option<Value> {
        let _name = self.text()?;
        let _version = self.number(8)?;
        let handle = self.handles.len();
        self.handles.push(Value::Other);
        let writes_more = self.number(1)? & WRITES_MORE != 0;
        let mut fields = Vec::new();
        for _ in 0..self.number(2)? {
            let code = *self.input.split_off_first()?;
            fields.push((code, self.text()?));
            if matches!(code, b'L' | b'[') {
                let _type_name = self.value(depth)?;
            }
        }
        self.read_to_end_mark(depth)?;
        let mut lineage = if let Value::Lineage(ancestors) = self.value(depth)? { ancestors } else { Vec::new() };
        if lineage.len() > MAX_DEPTH {
            return None;
        }
        lineage.push(Rc::new(Class { fields, writes_more }));
        self.handles[handle] = Value::Lineage(lineage);
        Some(self.handles[handle].clone())
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        let Value::Lineage(lineage) = self.value(depth)? else { return None };
        self.handles.push(Value::Other);
        let mut fields = Vec::new();
        for class in lineage {
            for (code, name) in &class.fields {
                let value = match code {
                    b'B' | b'Z' => Value::Number(self.number(1)?),
                    b'C' | b'S' => Value::Number(self.number(2)?),
                    b'I' | b'F' => Value::Number(self.number(4)?),
                    b'J' | b'D' => Value::Number(self.number(8)?),
                    _ => self.value(depth)?,
                };
                fields.push((Rc::clone(name), value));
            }
            if class.writes_more {
                self.read_to_end_mark(depth)?;
            }
        }
        self.objects.push(Object(fields));
        Some(Value::Other)
    }

    fn read_to_end_mark(&mut self, depth: usize) -> Option<()> {
        while *self.input.first()? != END {
            self.value(depth)?;
        }
        self.input = &self.input[1..];
        Some(())
    }

    fn number(&mut self, width: usize) -> Option<u64> {
        Some(self.input.split_off(..width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn text(&mut self) -> Option<Rc<str>> {
        let length = self.number(2)? as usize;
        Some(String::from_utf8_lossy(self.input.split_off(..length)?).into())
    }
}
