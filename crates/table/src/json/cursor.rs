//! The syntax of JSON.

use howdah_core::{Error, Result, scan};
use wide::u8x16;

use crate::{MAX_DEPTH, excerpt};

/// A place in one JSON text.
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
}

/// What stands between the quotes of a string.
#[derive(Clone, Copy)]
pub(super) struct RawString<'a> {
    pub text: &'a [u8],
    pub has_escapes: bool,
}

impl<'a> Cursor<'a> {
    /// The next byte after any white space, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.rest {
                [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] => self.rest = rest,
                [byte, ..] => return *byte,
                [] => return 0,
            }
        }
    }

    /// Passes over `byte`, if that is next.
    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result {
        if self.take(byte) { Ok(()) } else { Err(self.expected(char::from(byte))) }
    }

    /// After an item: whether another follows before `close`.
    #[inline(always)]
    pub fn has_more(&mut self, close: u8) -> Result<bool> {
        if self.take(b',') {
            return Ok(true);
        }
        if self.take(close) { Ok(false) } else { Err(self.expected(format_args!(", or {}", char::from(close)))) }
    }

    pub fn expect_end(&mut self) -> Result {
        self.peek();
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        if self.rest.is_empty() {
            return Error::bad_data(format!("the JSON ends where {what} should follow"))
                .with_hint("each row must be one whole object on one line");
        }
        Error::bad_data(format!("the JSON has {} where {what} should be", excerpt(self.rest)))
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<RawString<'a>> {
        self.expect(b'"')?;
        let mut len = 0;
        let mut has_escapes = false;
        loop {
            len += plain_len(&self.rest[len..]);
            match self.rest[len..] {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => len += 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => len += 6,
                _ => {
                    self.rest = &self.rest[len..];
                    return Err(self.expected("a valid escape or a closing quote"));
                }
            }
            has_escapes = true;
        }
        let text = &self.rest[..len];
        self.rest = &self.rest[len + 1..];
        Ok(RawString { text, has_escapes })
    }

    /// A number, `true`, `false` or `null`. Python's `NaN` and `Infinity` count as numbers.
    #[inline(always)]
    pub fn word(&mut self) -> Result<&'a [u8]> {
        let mut len = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-');
        // Most words are whole numbers, which need no more checks.
        if len == 0 || self.rest.get(len).is_some_and(is_part) {
            len += self.rest[len..].iter().take_while(|byte| is_part(byte)).count();
            let word = &self.rest[..len];
            if !is_number(word) && !matches!(word, b"true" | b"false" | b"null" | b"NaN" | b"Infinity" | b"-Infinity") {
                return Err(self.expected("a value"));
            }
        }
        let (word, rest) = self.rest.split_at(len);
        self.rest = rest;
        Ok(word)
    }

    /// Checks and passes over any value, and returns its text.
    #[inline(always)]
    pub fn value(&mut self) -> Result<&'a [u8]> {
        self.peek();
        let start = self.rest;
        self.skip(0)?;
        Ok(&start[..start.len() - self.rest.len()])
    }

    #[inline(always)]
    pub fn skip(&mut self, depth: usize) -> Result {
        match self.peek() {
            b'"' => self.string().map(drop),
            b'[' => self.skip_items(b']', depth + 1),
            b'{' => self.skip_items(b'}', depth + 1),
            _ => self.word().map(drop),
        }
    }

    #[inline(never)]
    fn skip_items(&mut self, close: u8, depth: usize) -> Result {
        if depth > MAX_DEPTH {
            return Err(Error::bad_data(format!("the JSON is nested more than {MAX_DEPTH} deep")));
        }
        self.rest = &self.rest[1..];
        let mut has_more = !self.take(close);
        while has_more {
            if close == b'}' {
                self.string()?;
                self.expect(b':')?;
            }
            self.skip(depth)?;
            has_more = self.has_more(close)?;
        }
        Ok(())
    }
}

/// How many bytes come before the first quote or backslash.
#[inline(always)]
fn plain_len(text: &[u8]) -> usize {
    let mut len = 0;
    while len < text.len() {
        let lane = u8x16::from_array(howdah_engine::bytes::load(&text[len..]));
        let found = (lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
        if found != 0 {
            len += found.trailing_zeros() as usize;
            break;
        }
        len += 16;
    }
    len.min(text.len())
}

fn is_number(word: &[u8]) -> bool {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let mut rest = after_digits(word.strip_prefix(b"-").unwrap_or(word));
    if let Some([b'.', fraction @ ..]) = rest {
        rest = after_digits(fraction);
    }
    if let Some([b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..]) = rest {
        rest = after_digits(exponent);
    }
    rest.is_some_and(<[u8]>::is_empty)
}

impl<'a> RawString<'a> {
    /// The string itself. `scratch` holds it if it has escapes.
    #[inline(always)]
    pub fn unescaped<'b>(self, scratch: &'b mut Vec<u8>) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        if !self.has_escapes {
            return Ok(self.text);
        }
        scratch.clear();
        self.unescape(scratch)?;
        Ok(scratch)
    }

    fn unescape(self, out: &mut Vec<u8>) -> Result {
        let mut rest = self.text;
        while let Some(at) = scan::positions_of(rest, b'\\').next() {
            out.extend_from_slice(&rest[..at]);
            let (letter, len) = match rest[at + 1] {
                b'b' => ('\u{8}', 2),
                b'f' => ('\u{c}', 2),
                b'n' => ('\n', 2),
                b'r' => ('\r', 2),
                b't' => ('\t', 2),
                b'u' => {
                    let units = rest[at..].chunks_exact(6).take(2).map_while(code_unit);
                    let letter = char::decode_utf16(units).next().and_then(Result::ok);
                    let letter = letter
                        .ok_or_else(|| Error::bad_data(format!("{} has half a character", excerpt(self.text))))?;
                    (letter, 6 * letter.len_utf16())
                }
                itself => (char::from(itself), 2),
            };
            out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
            rest = &rest[at + len..];
        }
        out.extend_from_slice(rest);
        Ok(())
    }
}

fn code_unit(escape: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(escape.strip_prefix(br"\u")?).ok()?, 16).ok()
}
