//! The one type of key and the one type of value that Python jobs have.

use howdah::job::{Datum, Decoder, Text, excerpt};
use howdah_core::Error;
use howdah_pywire::{Reader, Token, split_spelling};

use crate::print;

/// An encoded value, and then the spelling of its key.
pub type Value = Text;

pub type Mapped = howdah::job::Mapped<Key, Value>;
pub type Reduced = howdah::job::Reduced<Key, Value>;
pub type Dataset = howdah::job::Dataset<Key, Value>;
pub type Flow = howdah::job::foreign::Flow<Key, Value>;
pub type Out<'a> = howdah::job::Emit<'a, Key, Value>;

/// An encoded key.
pub struct Key;

impl Datum for Key {
    type Ref<'a> = &'a [u8];

    #[inline(always)]
    fn encode(key: &[u8], last: bool, out: &mut Vec<u8>) {
        Text::encode(key, last, out);
    }

    #[inline(always)]
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> &'a [u8] {
        Text::decode(from, last)
    }

    fn print(key: &[u8], out: &mut Vec<u8>) {
        print::as_text(&mut Reader::new(key), out).expect("a key holds no pickle");
    }

    /// A string goes to the part that it would go to in any other job.
    fn hadoop_hash(key: &[u8]) -> i32 {
        match Reader::new(key).token() {
            Token::Text(text) => Text::hadoop_hash(&text),
            _ => Text::hadoop_hash(key),
        }
    }

    #[inline(always)]
    fn as_encoded<'a>(key: Self::Ref<'a>) -> Option<&'a [u8]> {
        Some(key)
    }

    #[inline(always)]
    fn shorten<'long: 'short, 'short>(key: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
        Some(key)
    }
}

/// Says in `error` what was being done to which key. `spelt` ends with the key's spelling.
#[cold]
pub fn name_key(error: Error, doing: &str, key: &[u8], spelt: &[u8]) -> Error {
    let mut text = Vec::new();
    print::as_text(&mut Reader::key(key, split_spelling(spelt).1), &mut text).expect("a key holds no pickle");
    error.context(format!("{doing} key {}", excerpt(&text)))
}

/// What Python calls the type of a value that starts with `token`.
pub fn type_name(token: &Token) -> &'static str {
    match token {
        Token::None => "None",
        Token::Bool(_) | Token::Int(_) | Token::BigInt(_) => "an int",
        Token::Float(_) => "a float",
        Token::Decimal(_) => "a Decimal",
        Token::Date(_) => "a date",
        Token::Time { .. } => "a datetime",
        Token::Text(_) => "a str",
        Token::Bytes(_) => "bytes",
        Token::Tuple => "a tuple",
        Token::List => "a list",
        Token::Dict => "a dict",
        Token::Json(_) | Token::Pickle { .. } | Token::End => "an object of another class",
    }
}
