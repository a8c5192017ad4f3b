//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use howdah_core::{Error, Result};

use crate::Digits;

/// An exact number of up to 38 digits, such as an amount of money. `1.50` equals `1.5`, and each prints as written.
///
/// ```
/// # use howdah_table::Decimal;
/// let price: Decimal = "2.50".parse()?;
/// assert_eq!(price.units_at(2), Some(250));
/// assert_eq!(price.checked_add(Decimal::new(125, 3)).map(|sum| sum.to_string()).as_deref(), Some("2.625"));
/// # Ok::<(), howdah_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal {
    units: i128,
    scale: u8,
}

impl Decimal {
    /// The most decimal places.
    pub const MAX_SCALE: u8 = 38;

    /// `units`, with the last `scale` digits behind the point: `new(250, 2)` is 2.50.
    ///
    /// # Panics
    ///
    /// If `scale` is above 38.
    #[inline]
    pub const fn new(units: i128, scale: u8) -> Self {
        assert!(scale <= Self::MAX_SCALE, "a decimal has at most 38 places");
        Self { units, scale }
    }

    /// Its digits, without the point.
    #[inline]
    pub const fn units(self) -> i128 {
        self.units
    }

    /// How many of its digits follow the point.
    #[inline]
    pub const fn scale(self) -> u8 {
        self.scale
    }

    /// The number in units of `scale` decimal places, such as cents for 2. `None` if that would change its value.
    #[inline]
    pub fn units_at(self, scale: u8) -> Option<i128> {
        if scale == self.scale {
            return Some(self.units);
        }
        let factor = 10i128.checked_pow(scale.abs_diff(self.scale).into())?;
        if scale > self.scale {
            return self.units.checked_mul(factor);
        }
        (self.units % factor == 0).then(|| self.units / factor)
    }

    /// The sum, with as many places as the longer number has. `None` if it has too many digits.
    #[inline]
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        Some(Self { units: self.units_at(scale)?.checked_add(other.units_at(scale)?)?, scale })
    }

    /// The exact product. `None` if it has too many digits.
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        let scale = Some(self.scale + other.scale).filter(|&scale| scale <= Self::MAX_SCALE)?;
        Some(Self { units: self.units.checked_mul(other.units)?, scale })
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        // Within these bounds both numbers are exact as floats, so the quotient is rounded only once.
        if self.units.unsigned_abs() < 1 << 53 && self.scale <= 22 {
            return self.units as i64 as f64 / 10u128.pow(self.scale.into()) as f64;
        }
        self.to_string().parse().expect("a decimal prints as a number")
    }

    /// Its whole part, rounded down, and the rest in units of 10⁻³⁸. Such pairs sort as the numbers do.
    pub fn whole_and_fraction(self) -> (i128, u128) {
        let one = 10i128.pow(self.scale.into());
        let fraction = self.units.rem_euclid(one).unsigned_abs() * 10u128.pow((Self::MAX_SCALE - self.scale).into());
        (self.units.div_euclid(one), fraction)
    }

    /// The number with exactly the places of `digits`. It fails rather than round.
    #[inline]
    pub fn fitted(self, digits: Digits) -> Result<Self> {
        match self.units_at(digits.scale) {
            Some(units) if units.unsigned_abs() < 10u128.pow(digits.precision.into()) => {
                Ok(Self { units, scale: digits.scale })
            }
            _ => Err(Error::bad_data(format!("{self} does not fit in decimal({},{})", digits.precision, digits.scale))),
        }
    }

    /// Reads `12`, `-0.5` or `1.5E-4`. `None` if it is no such number, or has too many digits.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (is_negative, unsigned) = match text {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] | rest => (false, rest),
        };
        let magnitude = Self::parse_short(unsigned).or_else(|| Self::parse_any(unsigned))?;
        Some(if is_negative { Self { units: -magnitude.units, ..magnitude } } else { magnitude })
    }

    /// Most numbers have no exponent, and so few digits that 64 bits hold them.
    #[inline(always)]
    fn parse_short(text: &[u8]) -> Option<Self> {
        if text.len() > 18 || !text.first()?.is_ascii_digit() {
            return None;
        }
        let mut units = 0u64;
        let mut point = None;
        for (at, &byte) in text.iter().enumerate() {
            if byte.is_ascii_digit() {
                units = units * 10 + u64::from(byte - b'0');
            } else if byte != b'.' || point.replace(at).is_some() {
                return None;
            }
        }
        Some(Self { units: units.into(), scale: point.map_or(0, |at| text.len() - at - 1) as u8 })
    }

    #[inline(never)]
    fn parse_any(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let mut units = 0i128;
        for digit in whole.chars().chain(fraction.chars()) {
            units = units.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())?;
        }
        let scale = i64::try_from(fraction.len()).ok()? - i64::from(exponent.parse::<i16>().ok()?);
        let units = units.checked_mul(10i128.checked_pow(u32::try_from(-scale).unwrap_or(0))?)?;
        (scale <= Self::MAX_SCALE.into()).then_some(Self { units, scale: scale.max(0) as u8 })
    }

    /// Appends it as text, with all its places.
    #[inline]
    pub fn print(self, out: &mut Vec<u8>) {
        if self.units < 0 {
            out.push(b'-');
        }
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(self.units.unsigned_abs()) {
            Ok(short) => buffer.format(short).as_bytes(),
            Err(_) => buffer.format(self.units.unsigned_abs()).as_bytes(),
        };
        let scale = usize::from(self.scale);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            out.push(b'.');
            out.resize(out.len() + scale - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        }
    }
}

impl From<i64> for Decimal {
    fn from(whole: i64) -> Self {
        Self::new(whole.into(), 0)
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.as_bytes()).ok_or_else(|| Error::bad_data("it is not a number of at most 38 digits"))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.print(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale {
            return self.units.cmp(&other.units);
        }
        self.whole_and_fraction().cmp(&other.whole_and_fraction())
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn keeps_the_places_that_were_written() {
        for (text, printed) in
            [("039", "39"), ("-0.050", "-0.050"), ("+.25", "0.25"), ("1.0E-4", "0.00010"), ("5.", "5")]
        {
            assert_eq!(decimal(text).to_string(), printed);
        }
        assert_eq!(decimal("1e20").to_string(), "100000000000000000000");
        for text in ["", "-", ".", "1.2.3", "1 000", "NaN", "e5", "1e", "--1", "1e40", "1e-39"] {
            assert!(text.parse::<Decimal>().is_err(), "{text}");
        }
    }

    #[test]
    fn compares_by_value_and_never_rounds() {
        assert!(decimal("-1.25") < decimal("-1.2") && decimal("1.50") == decimal("1.5"));
        assert_eq!(decimal("1.255").units_at(2), None);
        assert!(decimal("100").fitted(Digits { precision: 4, scale: 2 }).is_err());
        assert_eq!(decimal("0.30000000000000000000000001").to_f64(), 0.3);
    }
}
