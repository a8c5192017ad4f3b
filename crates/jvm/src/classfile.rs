//! Just enough of the class file format to tell whether a class can be run, and what its methods call and change.

use std::borrow::Cow;

const PUBLIC_STATIC: usize = 0x0009;

/// A method of a class.
pub(super) struct Method<'a> {
    pub modifiers: usize,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    /// Only those that lead to other code or can change state.
    pub instructions: Vec<Instruction<'a>>,
}

/// An operation, and the member of a class that it names. What it does not name is empty.
pub(super) struct Instruction<'a> {
    pub operation: Operation,
    pub class: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
}

/// `MethodCode.java` has the same names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    GetStatic,
    PutStatic,
    PutField,
    /// A store into an array. The descriptor is `L` if it is an array of objects.
    PutElement,
    /// Any kind of call, or the making of a lambda that will call.
    Call,
    /// A class literal.
    NameClass,
}

/// Whether the bytes are a class with `public static void main(String[])`.
pub(super) fn has_main(class: &[u8]) -> bool {
    methods(class).unwrap_or_default().iter().any(|method| {
        let is_main = method.name == "main" && method.descriptor == "([Ljava/lang/String;)V";
        is_main && method.modifiers & PUBLIC_STATIC == PUBLIC_STATIC
    })
}

/// `None` if the bytes are not a whole class.
pub(super) fn methods(class: &[u8]) -> Option<Vec<Method<'_>>> {
    let mut cursor = Cursor(class);
    cursor.take(8).filter(|header| header.starts_with(b"\xca\xfe\xba\xbe"))?;
    let pool = Pool::read(&mut cursor)?;
    cursor.take(6)?;
    let interfaces = cursor.number(2)?;
    cursor.take(interfaces * 2)?;
    let _fields = pool.members(&mut cursor)?;
    let members = pool.members(&mut cursor)?;
    let bootstraps = bootstrap_arguments(pool.attribute(&mut cursor, "BootstrapMethods")?)?;

    let mut methods = Vec::new();
    for (mut method, code) in members {
        if let Some(mut code) = code {
            // The sizes of the stack and of the local variables come first.
            code.take(4)?;
            method.instructions = pool.instructions(code.sized(4)?, &bootstraps)?;
        }
        methods.push(method);
    }
    Some(methods)
}

/// For each `invokedynamic`, the constants that it is given.
fn bootstrap_arguments(attribute: Option<Cursor>) -> Option<Vec<Vec<usize>>> {
    let Some(mut cursor) = attribute else { return Some(Vec::new()) };
    let mut bootstraps = Vec::new();
    for _ in 0..cursor.number(2)? {
        cursor.take(2)?;
        let count = cursor.number(2)?;
        bootstraps.push((0..count).map(|_| cursor.number(2)).collect::<Option<_>>()?);
    }
    Some(bootstraps)
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Takes bytes that follow their length.
    fn sized(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.take(length)
    }

    /// Takes the operands of the instruction at `offset` in its method, whose opcode has been taken.
    fn operands(&mut self, opcode: usize, offset: usize) -> Option<Self> {
        let length = match opcode {
            0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 1,
            0x11 | 0x13 | 0x14 | 0x84 | 0x99..=0xa8 | 0xb2..=0xb8 | 0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 2,
            0xc5 => 3,
            0xb9 | 0xba | 0xc8 | 0xc9 => 4,
            // `wide` is followed by another opcode. Of those, only `iinc` has two operands.
            0xc4 if self.0.first() == Some(&0x84) => 5,
            0xc4 => 3,
            // The tables of the two switches are aligned, and follow the default target.
            0xaa => {
                self.take(3 - offset % 4 + 4)?;
                let (low, high) = (self.number(4)? as u32, self.number(4)? as u32);
                (high.wrapping_sub(low) as usize + 1) * 4
            }
            0xab => {
                self.take(3 - offset % 4 + 4)?;
                self.number(4)? * 8
            }
            _ => 0,
        };
        self.take(length).map(Self)
    }
}

/// The constant pool: each constant's tag and bytes, by index.
struct Pool<'a>(Vec<(usize, Cursor<'a>)>);

impl<'a> Pool<'a> {
    const TEXT: usize = 1;
    const CLASS: usize = 7;
    const METHOD_HANDLE: usize = 15;

    fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        let count = cursor.number(2)?;
        let unused = (0, Cursor(&[]));
        let mut constants = vec![unused];
        while constants.len() < count {
            let tag = cursor.number(1)?;
            let bytes = match tag {
                Self::TEXT => cursor.sized(2)?,
                Self::CLASS | 8 | 16 | 19 | 20 => cursor.take(2)?,
                Self::METHOD_HANDLE => cursor.take(3)?,
                3 | 4 | 9..=12 | 17 | 18 => cursor.take(4)?,
                5 | 6 => cursor.take(8)?,
                _ => return None,
            };
            constants.push((tag, Cursor(bytes)));
            // A long and a double take two places.
            if matches!(tag, 5 | 6) {
                constants.push(unused);
            }
        }
        Some(Self(constants))
    }

    fn get(&self, index: usize) -> Option<(usize, Cursor<'a>)> {
        self.0.get(index).copied()
    }

    /// The text whose index comes next.
    fn text(&self, cursor: &mut Cursor) -> Option<Cow<'a, str>> {
        Some(String::from_utf8_lossy(self.get(cursor.number(2)?)?.1.0))
    }

    /// Takes a list of attributes, and returns the one that is called `wanted` if it is there.
    fn attribute(&self, cursor: &mut Cursor<'a>, wanted: &str) -> Option<Option<Cursor<'a>>> {
        let mut found = None;
        for _ in 0..cursor.number(2)? {
            let (name, bytes) = (self.text(cursor)?, cursor.sized(4)?);
            if name == wanted {
                found = Some(Cursor(bytes));
            }
        }
        Some(found)
    }

    /// Takes the fields or the methods, each with its code.
    fn members(&self, cursor: &mut Cursor<'a>) -> Option<Vec<(Method<'a>, Option<Cursor<'a>>)>> {
        let mut members = Vec::new();
        for _ in 0..cursor.number(2)? {
            let (modifiers, name, descriptor) = (cursor.number(2)?, self.text(cursor)?, self.text(cursor)?);
            let member = Method { modifiers, name, descriptor, instructions: Vec::new() };
            members.push((member, self.attribute(cursor, "Code")?));
        }
        Some(members)
    }

    fn instructions(&self, code: &'a [u8], bootstraps: &[Vec<usize>]) -> Option<Vec<Instruction<'a>>> {
        let bare = |operation, class, descriptor: &'a str| Instruction {
            operation,
            class,
            name: "".into(),
            descriptor: descriptor.into(),
        };
        let mut found = Vec::new();
        let mut cursor = Cursor(code);
        while !cursor.0.is_empty() {
            let offset = code.len() - cursor.0.len();
            let opcode = cursor.number(1)?;
            let mut operands = cursor.operands(opcode, offset)?;
            match opcode {
                // `ldc` and `ldc_w`.
                0x12 | 0x13 => {
                    if let (Self::CLASS, mut class) = self.get(operands.number(operands.0.len())?)? {
                        found.push(bare(Operation::NameClass, self.text(&mut class)?, ""));
                    }
                }
                0x53 => found.push(bare(Operation::PutElement, "".into(), "L")),
                0x4f..=0x56 => found.push(bare(Operation::PutElement, "".into(), "")),
                0xb2 => found.push(self.member(Operation::GetStatic, operands)?),
                0xb3 => found.push(self.member(Operation::PutStatic, operands)?),
                0xb5 => found.push(self.member(Operation::PutField, operands)?),
                0xb6..=0xb9 => found.push(self.member(Operation::Call, operands)?),
                // `invokedynamic`.
                0xba => {
                    let (_, mut call_site) = self.get(operands.number(2)?)?;
                    for &argument in bootstraps.get(call_site.number(2)?)? {
                        // Kinds of handle below 5 are for fields.
                        if let (Self::METHOD_HANDLE, mut handle) = self.get(argument)?
                            && handle.number(1)? >= 5
                        {
                            found.push(self.member(Operation::Call, handle)?);
                        }
                    }
                }
                _ => {}
            }
        }
        Some(found)
    }

    /// An instruction on the field or method whose index comes next.
    fn member(&self, operation: Operation, mut operands: Cursor) -> Option<Instruction<'a>> {
        let (_, mut reference) = self.get(operands.number(2)?)?;
        let (_, mut class) = self.get(reference.number(2)?)?;
        let (_, mut name_and_type) = self.get(reference.number(2)?)?;
        let (name, descriptor) = (self.text(&mut name_and_type)?, self.text(&mut name_and_type)?);
        Some(Instruction { operation, class: self.text(&mut class)?, name, descriptor })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A class whose `main` has `code`. Its constant 9 is the field `main.main`.
    fn class(flags: u8, code: &[u8]) -> Vec<u8> {
        let header = b"\xca\xfe\xba\xbe\0\0\0\x34\0\x0a\x05\0\0\0\0\0\0\0\x07\x01\0\x04main\
            \x01\0\x16([Ljava/lang/String;)V\x01\0\x04Code\x07\0\x03\x0c\0\x03\0\x04\x03\0\0\0\0\x09\0\x06\0\x07";
        let length = code.len() as u8;
        let method = [0, 1, 0, flags, 0, 3, 0, 4, 0, 1, 0, 5, 0, 0, 0, length + 8, 0, 0, 0, 0, 0, 0, 0, length];
        [header.as_slice(), &[0; 10], &method, code, &[0, 0]].concat()
    }

    #[test]
    fn needs_a_public_static_main() {
        assert!(has_main(&class(9, &[])));
        assert!(!has_main(&class(1, &[])));
    }

    #[test]
    fn a_cut_class_has_none() {
        let class = class(9, &[0xb2, 0, 9]);
        assert!((0..class.len()).all(|length| !has_main(&class[..length])));
    }

    #[test]
    fn operands_are_not_taken_for_instructions() {
        const PUT: u8 = 0xb3;
        let table = [&[0xaa, 0, 0, 0][..], &[PUT; 4], &[0xff; 4], &[0; 4], &[PUT; 8]].concat();
        let lookup = [&[0, 0xab, 0, 0][..], &[PUT; 4], &[0, 0, 0, 1], &[PUT; 8]].concat();
        let code = [&table[..], &lookup, &[0xc4, 0x84, PUT, PUT, PUT, PUT, 0x10, PUT, 0xb2, 0, 9, 0x53]].concat();
        let class = class(9, &code);
        let methods = methods(&class).unwrap();
        let found: Vec<_> = methods[0].instructions.iter().map(|found| (found.operation, &*found.name)).collect();
        assert_eq!(found, [(Operation::GetStatic, "main"), (Operation::PutElement, "")]);
    }
}
