//! Encoding values.

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{FromPrimitive, ToPrimitive};

use crate::Spelling;
use crate::tag::{self, Kind};

/// Appends one key or one value, piece by piece.
pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    is_key: bool,
    spelling: Spelling,
    whole_numbers: u32,
}

impl<'a> Writer<'a> {
    /// For a value, which keeps the type of each number.
    #[inline(always)]
    pub fn value(out: &'a mut Vec<u8>) -> Self {
        Self { out, is_key: false, spelling: 0, whole_numbers: 0 }
    }

    /// For a key, whose whole numbers become integers and a [spelling](Self::spelling).
    #[inline(always)]
    pub fn key(out: &'a mut Vec<u8>) -> Self {
        Self { is_key: true, ..Self::value(out) }
    }

    /// Whether it writes a key.
    #[inline(always)]
    pub fn is_key(&self) -> bool {
        self.is_key
    }

    /// That of the key so far.
    #[inline(always)]
    pub fn spelling(&self) -> Spelling {
        self.spelling
    }

    /// Adds a value that is encoded already.
    #[inline]
    pub fn encoded(&mut self, value: &[u8]) {
        self.out.extend_from_slice(value);
    }

    /// Adds `None`.
    #[inline]
    pub fn none(&mut self) {
        self.out.push(tag::NONE);
    }

    /// Adds a `bool`.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.small_whole_part(false, value.into());
        self.end_whole_number(false, tag::BOOL);
    }

    /// Adds an `int`.
    #[inline(always)]
    pub fn int(&mut self, value: i64) {
        self.small_whole_part(value < 0, value.unsigned_abs());
        self.end_whole_number(value < 0, tag::INT);
    }

    /// Adds an `int` of any size.
    pub fn big_int(&mut self, value: &BigInt) {
        let is_negative = value.sign() == Sign::Minus;
        self.whole_part(is_negative, value.magnitude());
        self.end_whole_number(is_negative, tag::INT);
    }

    /// Adds a `float`.
    pub fn float(&mut self, value: f64) {
        if value.is_nan() {
            return self.out.push(tag::NAN);
        }
        let (is_negative, size) = (value < 0.0, value.abs());
        if size.is_infinite() {
            return self.out.push(if is_negative { tag::NEGATIVE_INFINITY } else { tag::INFINITY });
        }
        let mut fraction = 0.0;
        if size < u64::MAX as f64 {
            let whole = size as u64;
            fraction = size - whole as f64;
            self.small_whole_part(is_negative, whole);
        } else {
            self.whole_part(is_negative, &BigUint::from_f64(size).expect("it is finite"));
        }
        if fraction != 0.0 {
            self.fraction(is_negative, fraction, tag::FLOAT);
        } else if value == 0.0 && value.is_sign_negative() {
            self.end_whole_number(false, tag::NEGATIVE_ZERO);
        } else {
            self.end_whole_number(is_negative, tag::FLOAT);
        }
    }

    /// Adds a `Decimal`, from its digits without an exponent. Fractions that differ only beyond a float's precision
    /// have no true order, so it cannot be a key.
    pub fn decimal(&mut self, text: &str) {
        let digits = text.trim_start_matches('-');
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let whole: BigUint = whole.parse().expect("a decimal is digits");
        let fraction: f64 = fraction.parse().unwrap_or(0.0);
        let is_negative = text.starts_with('-') && (whole != BigUint::ZERO || fraction != 0.0);
        self.whole_part(is_negative, &whole);
        if fraction == 0.0 {
            self.out.push(tag::DECIMAL ^ mask(is_negative));
        } else {
            self.fraction(is_negative, fraction, tag::DECIMAL);
        }
        self.counted(text.as_bytes());
    }

    /// Adds a `date`, as days since 1970 began.
    pub fn date(&mut self, days: i32) {
        self.out.push(tag::DATE);
        self.out.extend_from_slice(&(days ^ i32::MIN).to_be_bytes());
    }

    /// Adds a `datetime`, as microseconds since 1970 began. An instant in a zone other than UTC has its `pickle` too.
    pub fn time(&mut self, micros: i64, is_instant: bool, pickle: &[u8]) {
        self.out.push(if is_instant { tag::INSTANT } else { tag::LOCAL_TIME });
        self.out.extend_from_slice(&(micros ^ i64::MIN).to_be_bytes());
        self.counted(pickle);
    }

    /// Adds a `str`.
    #[inline(always)]
    pub fn text(&mut self, text: &[u8]) {
        self.escaped(tag::TEXT, text);
    }

    /// Adds `bytes`.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.escaped(tag::BYTES, bytes);
    }

    /// Adds what `json.loads` makes of `text`.
    pub fn json(&mut self, text: &[u8]) {
        self.out.push(tag::JSON);
        self.counted(text);
    }

    /// Adds any other object. `order` is an encoded tuple that sorts as the object does, or else nothing.
    pub fn pickle(&mut self, order: &[u8], pickle: &[u8]) {
        self.escaped(tag::PICKLE, order);
        self.counted(pickle);
    }

    /// Starts a `tuple`. Its items follow, and then its [end](Self::end).
    #[inline]
    pub fn tuple(&mut self) {
        self.out.push(tag::TUPLE);
    }

    /// Starts a `list`.
    #[inline]
    pub fn list(&mut self) {
        self.out.push(tag::LIST);
    }

    /// Starts a `dict`, whose keys and values follow in turn.
    #[inline]
    pub fn dict(&mut self) {
        self.out.push(tag::DICT);
    }

    /// Ends a tuple, a list or a dictionary.
    #[inline]
    pub fn end(&mut self) {
        self.out.push(tag::END);
    }

    /// Makes the value that `write` adds sort from greatest to least.
    pub fn descending<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.out.push(tag::FLIP);
        let start = self.out.len();
        let result = write(self);
        self.out.push(tag::FLIP);
        for byte in &mut self.out[start..] {
            *byte = !*byte;
        }
        result
    }

    #[inline(always)]
    fn small_whole_part(&mut self, is_negative: bool, size: u64) {
        let length = (71 - size.leading_zeros()) / 8;
        let digits = size.unbounded_shl(64 - 8 * length);
        let mut bytes = [if is_negative { tag::NEGATIVE - length as u8 } else { tag::POSITIVE + length as u8 }; 9];
        bytes[1..].copy_from_slice(&if is_negative { !digits } else { digits }.to_be_bytes());
        // A copy of a fixed size needs no call.
        let end = self.out.len() + 1 + length as usize;
        self.out.extend_from_slice(&bytes);
        self.out.truncate(end);
    }

    fn whole_part(&mut self, is_negative: bool, size: &BigUint) {
        if let Some(size) = size.to_u64() {
            return self.small_whole_part(is_negative, size);
        }
        let digits = size.to_bytes_be();
        self.out.push(if is_negative { tag::NEGATIVE_BIG } else { tag::POSITIVE_BIG });
        for byte in (digits.len() as u32).to_be_bytes().into_iter().chain(digits) {
            self.out.push(byte ^ mask(is_negative));
        }
    }

    #[inline(always)]
    fn end_whole_number(&mut self, is_negative: bool, mut kind: Kind) {
        if self.is_key {
            self.spelling |= Spelling::from(kind).unbounded_shl(2 * self.whole_numbers);
            self.whole_numbers += 1;
            kind = tag::INT;
        }
        self.out.push(kind ^ mask(is_negative));
    }

    fn fraction(&mut self, is_negative: bool, fraction: f64, kind: Kind) {
        let mut bytes = [tag::FRACTION; 10];
        bytes[1..9].copy_from_slice(&fraction.to_be_bytes());
        bytes[9] = kind;
        self.out.extend_from_slice(&bytes.map(|byte| byte ^ mask(is_negative)));
    }

    #[inline(always)]
    fn escaped(&mut self, tag: u8, text: &[u8]) {
        if (4..=16).contains(&text.len()) && self.short_plain_text(tag, text) {
            return;
        }
        self.out.push(tag);
        let mut least = u8::MAX;
        // One pass that copies and looks is quicker than a search and a call.
        self.out.extend(text.iter().map(|&byte| {
            least = least.min(byte);
            byte
        }));
        if least <= tag::ESCAPE {
            self.escape_again(text);
        }
        self.out.push(tag::END);
    }

    /// Adds a text of 4 to 16 bytes, unless one of them must be escaped.
    ///
    /// Four overlapping pieces cover any such text. A loop would have the processor guess each word's length.
    #[inline(always)]
    fn short_plain_text(&mut self, tag: u8, text: &[u8]) -> bool {
        let (start, last, step) = (self.out.len(), text.len() - 4, text.len() / 8 * 4);
        self.out.extend_from_slice(&[tag::END; 18]);
        let room = &mut self.out[start..start + 18];
        room[0] = tag;
        let mut low_bytes = 0;
        for offset in [0, step, last - step, last] {
            let piece: [u8; 4] = text[offset..offset + 4].try_into().expect("a piece has four bytes");
            room[1 + offset..5 + offset].copy_from_slice(&piece);
            // The subtraction sets a top bit that was clear only if some byte is 0 or 1.
            let bits = u32::from_ne_bytes(piece);
            low_bytes |= bits.wrapping_sub(0x0202_0202) & !bits & 0x8080_8080;
        }
        self.out.truncate(if low_bytes == 0 { start + text.len() + 2 } else { start });
        low_bytes == 0
    }

    #[cold]
    fn escape_again(&mut self, text: &[u8]) {
        self.out.truncate(self.out.len() - text.len());
        for &byte in text {
            if byte <= tag::ESCAPE {
                self.out.extend_from_slice(&[tag::ESCAPE, byte + 1]);
            } else {
                self.out.push(byte);
            }
        }
    }

    fn counted(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
        self.out.extend_from_slice(bytes);
    }
}

#[inline(always)]
fn mask(is_negative: bool) -> u8 {
    if is_negative { u8::MAX } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Reader, Token};

    #[test]
    fn a_text_of_any_length_keeps_any_byte_in_any_place() {
        for length in 1..=20 {
            for place in 0..length {
                for byte in [0, 1, 2, 0x80, 0x81, 0xff] {
                    let mut text: Vec<u8> = (b'a'..).take(length).collect();
                    text[place] = byte;
                    let mut encoded = Vec::new();
                    Writer::value(&mut encoded).text(&text);
                    assert_eq!(encoded.len(), length + 2 + usize::from(byte <= tag::ESCAPE), "{text:?}");
                    assert_eq!(Reader::new(&encoded).token(), Token::Text(text.into()));
                }
            }
        }
    }
}
