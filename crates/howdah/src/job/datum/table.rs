//! The decimals, dates and times of tables.

use howdah_core::wire::{self, Type};
use howdah_core::{Error, Result, partition};
use howdah_table::{Date, Decimal, Timestamp};

use super::scalar::owned;
use super::{Datum, Decoder, Sum};

impl Datum for Date {
    owned!();

    #[inline(always)]
    fn encode(date: Self, last: bool, out: &mut Vec<u8>) {
        i32::encode(date.days(), last, out);
    }

    #[inline(always)]
    fn decode(from: &mut Decoder<'_>, last: bool) -> Self {
        Self::from_days(i32::decode(from, last))
    }

    fn print(date: Self, out: &mut Vec<u8>) {
        date.print(out);
    }

    fn hadoop_hash(date: Self) -> i32 {
        date.days()
    }
}

impl Datum for Timestamp {
    owned!();

    #[inline(always)]
    fn encode(time: Self, last: bool, out: &mut Vec<u8>) {
        i128::encode(time.nanos(), last, out);
    }

    #[inline(always)]
    fn decode(from: &mut Decoder<'_>, last: bool) -> Self {
        Self::from_nanos(i128::decode(from, last))
    }

    fn print(time: Self, out: &mut Vec<u8>) {
        time.print(b'T', out);
        out.push(b'Z');
    }

    fn hadoop_hash(time: Self) -> i32 {
        // Times are often whole seconds or days, whose low bits would send all to one reducer.
        partition::hash_bytes(&time.nanos().to_be_bytes())
    }
}

/// The first byte of zero. That of a positive number is this, [`EXPONENT_BIAS`], and how many digits precede its point.
const ZERO: u8 = 0x80;
const EXPONENT_BIAS: i32 = 40;

/// After the first byte come the digits, without the zeros at their end, and a zero byte. A negative number has all those
/// bytes inverted. So equal numbers are one key, and `2.50` comes out of a shuffle as `2.5`.
impl Datum for Decimal {
    owned!();

    fn encode(number: Self, _: bool, out: &mut Vec<u8>) {
        let start = out.len();
        out.push(ZERO);
        if number.units() == 0 {
            return;
        }
        wire::print_int(out, number.units().unsigned_abs());
        let exponent = (out.len() - start - 1) as i32 - i32::from(number.scale());
        out[start] += (EXPONENT_BIAS + exponent) as u8;
        while out.pop_if(|digit| *digit == b'0').is_some() {}
        out.push(0);
        if number.units() < 0 {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }

    fn decode(from: &mut Decoder<'_>, _: bool) -> Self {
        let [head] = from.take();
        if head == ZERO {
            return Self::default();
        }
        let (sign, flip) = if head < ZERO { (-1, 0xff) } else { (1, 0) };
        let mut units = 0i128;
        let mut scale = EXPONENT_BIAS - i32::from((head ^ flip) - ZERO);
        while let [digit @ b'0'..=b'9'] = from.take().map(|byte: u8| byte ^ flip) {
            units = units * 10 + sign * i128::from(digit - b'0');
            scale += 1;
        }
        Self::new(units * 10i128.pow(scale.min(0).unsigned_abs()), scale.max(0) as u8)
    }

    fn print(number: Self, out: &mut Vec<u8>) {
        number.print(out);
    }

    fn hadoop_hash(number: Self) -> i32 {
        partition::hash_bytes(&number.to_f64().to_be_bytes())
    }
}

/// An exact sum, with as many decimal places as the longest of its numbers has.
impl Datum for Sum<Decimal> {
    super::compound::looks_like!(Decimal);
    const FOLDS: bool = true;

    #[inline(always)]
    fn encode(sum: Decimal, last: bool, out: &mut Vec<u8>) {
        <(i128, u8)>::encode((sum.units(), sum.scale()), last, out);
    }

    #[inline(always)]
    fn decode(from: &mut Decoder<'_>, last: bool) -> Decimal {
        let (units, scale) = <(i128, u8)>::decode(from, last);
        Decimal::new(units, scale)
    }

    #[inline(always)]
    fn fold(total: &mut Decimal, next: Decimal) -> Result {
        *total = total.checked_add(next).ok_or_else(|| Error::bad_data("a sum has more than 38 digits"))?;
        Ok(())
    }
}
