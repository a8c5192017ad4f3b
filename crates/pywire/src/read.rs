//! Decoding values.

use std::borrow::Cow;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::ToPrimitive;

use crate::Spelling;
use crate::tag::{self, Kind};

/// A single value, or the start or the end of one that holds others. [`Writer`](crate::Writer) says what each is.
#[derive(Debug, PartialEq)]
#[expect(missing_docs, reason = "each has the name of the call that writes it")]
pub enum Token<'a> {
    None,
    Bool(bool),
    Int(i64),
    BigInt(Box<BigInt>),
    Float(f64),
    Decimal(Cow<'a, [u8]>),
    Date(i32),
    Time { micros: i64, is_instant: bool, pickle: Cow<'a, [u8]> },
    Text(Cow<'a, [u8]>),
    Bytes(Cow<'a, [u8]>),
    Json(Cow<'a, [u8]>),
    Pickle { has_order: bool, pickle: Cow<'a, [u8]> },
    Tuple,
    List,
    Dict,
    End,
}

/// Takes an encoded key or value apart. It panics on bytes that no writer has made.
pub struct Reader<'a> {
    rest: &'a [u8],
    /// All ones inside a value that sorts from greatest to least.
    flip: u8,
    /// That of the whole numbers still to come.
    spelling: Spelling,
}

impl<'a> Reader<'a> {
    /// For a value.
    #[inline(always)]
    pub fn new(value: &'a [u8]) -> Self {
        Self::key(value, 0)
    }

    /// For a key.
    #[inline(always)]
    pub fn key(key: &'a [u8], spelling: Spelling) -> Self {
        Self { rest: key, flip: 0, spelling }
    }

    /// The next token.
    #[inline(always)]
    pub fn token(&mut self) -> Token<'a> {
        let mut tag = self.byte();
        while tag == tag::FLIP {
            self.flip = !self.flip;
            tag = self.byte();
        }
        match tag {
            tag::TEXT => Token::Text(self.escaped()),
            tag::END => Token::End,
            tag::TUPLE => Token::Tuple,
            tag::NONE => Token::None,
            _ if (tag::NEGATIVE_BIG + 1..tag::POSITIVE_BIG).contains(&tag) => self.small_number(tag),
            _ => self.rarer_token(tag),
        }
    }

    /// The whole value, if it is an integer that fits.
    #[inline(always)]
    pub fn small_int(mut self) -> Option<i64> {
        // Most are the 1 of a count.
        if let [tag, byte, tag::INT, ..] = *self.rest
            && tag == tag::POSITIVE + 1
        {
            return Some(byte.into());
        }
        match self.token() {
            Token::Int(number) => Some(number),
            _ => None,
        }
    }

    /// The next item of a tuple, a list or a dictionary, or `None` at its end.
    #[inline(always)]
    pub fn item(&mut self) -> Option<Token<'a>> {
        match self.token() {
            Token::End => None,
            token => Some(token),
        }
    }

    /// Passes over the next value, and returns its encoding. The reader must not be inside a descending value.
    pub fn skip(&mut self) -> &'a [u8] {
        let (start, mut depth) = (self.rest, 0);
        loop {
            match self.token() {
                Token::Tuple | Token::List | Token::Dict => depth += 1,
                Token::End => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
        // The marks that close a descending value belong to it.
        if start[0] == tag::FLIP {
            for _ in start.iter().take_while(|&&byte| byte == tag::FLIP || byte == !tag::FLIP) {
                self.byte();
                self.flip = !self.flip;
            }
        }
        &start[..start.len() - self.rest.len()]
    }

    fn rarer_token(&mut self, tag: u8) -> Token<'a> {
        match tag {
            tag::NEGATIVE_INFINITY => Token::Float(f64::NEG_INFINITY),
            tag::INFINITY => Token::Float(f64::INFINITY),
            tag::NAN => Token::Float(f64::NAN),
            tag::NEGATIVE_BIG | tag::POSITIVE_BIG => self.big_number(tag == tag::NEGATIVE_BIG),
            tag::DATE => Token::Date(i32::from_be_bytes(self.array(0)) ^ i32::MIN),
            tag::LOCAL_TIME | tag::INSTANT => {
                let micros = i64::from_be_bytes(self.array(0)) ^ i64::MIN;
                Token::Time { micros, is_instant: tag == tag::INSTANT, pickle: self.counted(0) }
            }
            tag::BYTES => Token::Bytes(self.escaped()),
            tag::LIST => Token::List,
            tag::DICT => Token::Dict,
            tag::JSON => Token::Json(self.counted(0)),
            tag::PICKLE => Token::Pickle { has_order: !self.escaped().is_empty(), pickle: self.counted(0) },
            _ => panic!("no value starts with the byte {tag}"),
        }
    }

    #[inline(always)]
    fn small_number(&mut self, tag: u8) -> Token<'a> {
        let is_negative = tag <= tag::NEGATIVE;
        let (length, mask) = if is_negative { (tag::NEGATIVE - tag, u8::MAX) } else { (tag - tag::POSITIVE, 0) };
        let mut size = 0;
        for _ in 0..length {
            size = size << 8 | u64::from(self.byte() ^ mask);
        }
        let (kind, fraction) = self.kind_and_fraction(mask);
        match (kind, i64::try_from(size)) {
            (tag::INT, Ok(size)) => Token::Int(if is_negative { -size } else { size }),
            (tag::INT, Err(_)) => big_int(is_negative, size.into()),
            (tag::BOOL, _) => Token::Bool(size == 1),
            (tag::NEGATIVE_ZERO, _) => Token::Float(-0.0),
            (tag::FLOAT, _) => Token::Float((size as f64 + fraction) * if is_negative { -1.0 } else { 1.0 }),
            _ => Token::Decimal(self.counted(0)),
        }
    }

    fn big_number(&mut self, is_negative: bool) -> Token<'a> {
        let mask = if is_negative { u8::MAX } else { 0 };
        let size = BigUint::from_bytes_be(&self.counted(mask));
        match self.kind_and_fraction(mask) {
            (tag::INT, _) => big_int(is_negative, size),
            (tag::FLOAT, _) => {
                Token::Float(size.to_f64().expect("it was a float") * if is_negative { -1.0 } else { 1.0 })
            }
            _ => Token::Decimal(self.counted(0)),
        }
    }

    #[inline(always)]
    fn kind_and_fraction(&mut self, mask: u8) -> (Kind, f64) {
        let kind = self.byte() ^ mask;
        if kind == tag::FRACTION {
            let fraction = f64::from_be_bytes(self.array(mask));
            return (self.byte() ^ mask, fraction);
        }
        let spelt = (self.spelling & 3) as Kind;
        self.spelling >>= 2;
        (kind | spelt, 0.0)
    }

    #[inline(always)]
    fn escaped(&mut self) -> Cow<'a, [u8]> {
        if self.flip == 0
            && let Some(end) = memchr::memchr2(tag::END, tag::ESCAPE, self.rest)
            && self.rest[end] == tag::END
        {
            let text = &self.rest[..end];
            self.rest = &self.rest[end + 1..];
            return Cow::Borrowed(text);
        }
        Cow::Owned(self.unescaped())
    }

    fn unescaped(&mut self) -> Vec<u8> {
        let mut text = Vec::new();
        loop {
            match self.byte() {
                tag::END => return text,
                tag::ESCAPE => text.push(self.byte() - 1),
                byte => text.push(byte),
            }
        }
    }

    fn counted(&mut self, mask: u8) -> Cow<'a, [u8]> {
        let length = u32::from_be_bytes(self.array(mask)) as usize;
        let bytes = self.rest.split_off(..length).expect("a value is whole");
        match mask ^ self.flip {
            0 => Cow::Borrowed(bytes),
            mask => bytes.iter().map(|byte| byte ^ mask).collect(),
        }
    }

    fn array<const N: usize>(&mut self, mask: u8) -> [u8; N] {
        std::array::from_fn(|_| self.byte() ^ mask)
    }

    #[inline(always)]
    fn byte(&mut self) -> u8 {
        self.rest.split_off_first().expect("a value is whole") ^ self.flip
    }
}

fn big_int(is_negative: bool, size: BigUint) -> Token<'static> {
    Token::BigInt(Box::new(BigInt::from_biguint(if is_negative { Sign::Minus } else { Sign::Plus }, size)))
}
