//! Decimal numbers that sum exactly, so that the total is the same in any order.
//!
//! `rust_decimal` would not do: it holds 28 digits, and rounds a sum that needs more places.

use howdah::prelude::*;

/// The most decimal places: as many digits as 120 bits hold.
const MAX_SCALE: u32 = 35;

/// `units / 10^scale`, as `units << 8 | scale`, which keeps a slot of the fold table within 32 bytes.
#[derive(Clone, Copy, Datum)]
#[datum(fold = add, print = print)]
pub struct Decimal(i128);

impl Decimal {
    #[inline]
    fn new(units: i128, scale: u32) -> Option<Self> {
        let fits_in_120_bits = units << 8 >> 8 == units;
        (fits_in_120_bits && scale <= MAX_SCALE).then_some(Self(units << 8 | i128::from(scale)))
    }

    #[inline]
    fn scale(self) -> u32 {
        u32::from(self.0 as u8)
    }

    fn units_at(self, scale: u32) -> Option<i128> {
        (self.0 >> 8).checked_mul(10i128.pow(scale - self.scale()))
    }

    /// Reads `12`, `-0.5` or `1.5E-4`, with any white space around it.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        // Most fields are short whole numbers, and 18 digits always fit in 64 bits.
        let digit = |number: u64, byte: &u8| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0'));
        match (1..=18).contains(&text.len()).then(|| text.iter().try_fold(0, digit)) {
            Some(Some(whole)) => Some(Self(i128::from(whole) << 8)),
            _ => Self::parse_any(text.trim_ascii()),
        }
    }

    fn parse_any(text: &[u8]) -> Option<Self> {
        let (sign, text) = match text {
            [b'-', rest @ ..] => (-1, rest),
            [b'+', rest @ ..] | rest => (1, rest),
        };
        let (digits, exponent) = match text.iter().position(|byte| byte.eq_ignore_ascii_case(&b'e')) {
            Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let (whole, fraction) = key_value(digits, b'.');
        let digit = |units: i128, &byte| units.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into());
        let units = whole.iter().chain(fraction).try_fold(0, digit).filter(|_| whole.len() + fraction.len() > 0)?;
        let scale = i64::try_from(fraction.len()).ok()? - i64::from(exponent);
        let units = units.checked_mul(10i128.checked_pow(u32::try_from(-scale).unwrap_or(0))?)?;
        Self::new(sign * units, scale.max(0).try_into().ok()?)
    }
}

#[inline(always)]
fn add(total: &mut Decimal, next: Decimal) -> Result {
    let sum = if total.scale() == next.scale() {
        // With the scale masked out of one number, adding the packed forms adds the units.
        total.0.checked_add(next.0 & !0xff).map(Decimal)
    } else {
        add_scaled(*total, next)
    };
    *total = sum.ok_or_else(|| Error::bad_data("a sum has more than 35 digits"))?;
    Ok(())
}

fn add_scaled(a: Decimal, b: Decimal) -> Option<Decimal> {
    let scale = a.scale().max(b.scale());
    Decimal::new(a.units_at(scale)?.checked_add(b.units_at(scale)?)?, scale)
}

/// With as many places as the longest of the summed numbers had.
#[inline]
fn print(number: Decimal, out: &mut Vec<u8>) {
    let units = number.0 >> 8;
    let scale = number.scale() as usize;
    if let (Ok(whole), 0) = (i64::try_from(units), scale) {
        return i64::print(whole, out);
    }
    if units < 0 {
        out.push(b'-');
    }
    let start = out.len();
    u128::print(units.unsigned_abs(), out);
    let missing = (start + scale + 1).saturating_sub(out.len());
    out.splice(start..start, std::iter::repeat_n(b'0', missing));
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(texts: &str) -> Option<String> {
        let (mut total, mut out) = (Decimal(0), Vec::new());
        texts.split(',').try_for_each(|text| add(&mut total, Decimal::parse(text.as_bytes())?).ok())?;
        print(total, &mut out);
        String::from_utf8(out).ok()
    }

    #[test]
    fn sums_exactly() {
        for (texts, total) in [
            ("1,2,039", "42"),
            ("0.1,0.2", "0.3"),
            ("1.2345678901234567e-05,1", "1.000012345678901234567"),
            ("1.50, -2 ,+.25", "-0.25"),
            ("1.0E-4,1e3,5.", "1005.00010"),
            ("9223372036854775807,1", "9223372036854775808"),
        ] {
            assert_eq!(sum(texts).as_deref(), Some(total));
        }
    }

    #[test]
    fn refuses_what_is_not_a_number_or_does_not_fit() {
        for text in ["", "-", ".", "1.2.3", "1 000", "NaN", "e5", "1e", "--1", "1e40", "6e35,6e35"] {
            assert_eq!(sum(text), None, "{text}");
        }
    }
}
