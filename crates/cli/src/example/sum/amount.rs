//! An exact sum in 16 bytes, where a `Sum<Decimal>` takes 32. More keys then fit in the cache.

use howdah::prelude::*;

/// The most decimal places: as many digits as 120 bits hold.
const MAX_SCALE: u8 = 35;

/// A decimal, as `units << 8 | scale`.
#[derive(Clone, Copy, Datum)]
#[datum(fold = add, print = print)]
pub struct Amount(i128);

impl Amount {
    /// `None` if it has too many digits.
    #[inline(always)]
    pub fn new(number: Decimal) -> Option<Self> {
        let (units, scale) = (number.units(), number.scale());
        let fits_in_120_bits = units << 8 >> 8 == units;
        (fits_in_120_bits && scale <= MAX_SCALE).then_some(Self(units << 8 | i128::from(scale)))
    }

    /// Reads `12`, `-0.5` or `1.5E-4`, with any white space around it.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        // Most fields are short whole numbers, and 18 digits always fit in 64 bits.
        let digit = |number: u64, byte: &u8| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0'));
        match (1..=18).contains(&text.len()).then(|| text.iter().try_fold(0, digit)) {
            Some(Some(whole)) => Some(Self(i128::from(whole) << 8)),
            _ => Self::new(Decimal::parse(text.trim_ascii())?),
        }
    }

    #[inline(always)]
    fn scale(self) -> u8 {
        self.0 as u8
    }

    fn decimal(self) -> Decimal {
        Decimal::new(self.0 >> 8, self.scale())
    }
}

#[inline(always)]
fn add(total: &mut Amount, next: Amount) -> Result {
    let sum = if total.scale() == next.scale() {
        // With the scale masked out of one number, adding the packed forms adds the units.
        total.0.checked_add(next.0 & !0xff).map(Amount)
    } else {
        total.decimal().checked_add(next.decimal()).and_then(Amount::new)
    };
    *total = sum.ok_or_else(|| Error::bad_data("a sum has more than 35 digits"))?;
    Ok(())
}

/// With as many places as the longest of the summed numbers had.
#[inline]
fn print(amount: Amount, out: &mut Vec<u8>) {
    amount.decimal().print(out);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(texts: &str) -> Option<String> {
        let (mut total, mut out) = (Amount(0), Vec::new());
        texts.split(',').try_for_each(|text| add(&mut total, Amount::parse(text.as_bytes())?).ok())?;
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
