//! `sum` and `count_per_key`.
//!
//! Mappers fold integers of up to 64 bits. The reducer adds all other numbers without rounding, so their order does
//! not matter.

use howdah::job::foreign::Adapter;
use howdah::job::{Datum, Decoder, Emit, Text, Values};
use howdah_core::{Error, Result};
use howdah_pywire::{Reader, Spelling, Token, Writer, push_spelling, split_spelling};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive};

use crate::types::{Flow, Key, Mapped, Out, Reduced, Value, type_name};

pub fn sum(pairs: Mapped) -> Reduced {
    add_up(pairs, AsTerms { counts: false })
}

pub fn count_per_key(pairs: Mapped) -> Reduced {
    add_up(pairs, AsTerms { counts: true })
}

fn add_up(pairs: Mapped, adapter: AsTerms) -> Reduced {
    let howdah::job::foreign::Flow::Mapped(terms) = Flow::Mapped(pairs).adapt(adapter) else {
        unreachable!("an adapter adds no reducer")
    };
    terms.reduce_with(Vec::new, reduce)
}

/// Something to add.
#[derive(Clone, Copy)]
enum Term<'a> {
    /// The halves of an `i128`, which whole would make a table's entries larger. No input is long enough to fill it.
    Integer { low: u64, high: i64, spelling: Spelling },
    /// Any other value of a pair.
    Other(&'a [u8]),
}

impl Term<'_> {
    #[inline(always)]
    fn integer(number: i128, spelling: Spelling) -> Self {
        Self::Integer { low: number as u64, high: (number >> 64) as i64, spelling }
    }
}

#[inline(always)]
fn whole(low: u64, high: i64) -> i128 {
    i128::from(high) << 64 | i128::from(low)
}

impl Datum for Term<'static> {
    type Ref<'a> = Term<'a>;
    const FOLDS_SOME: bool = true;

    #[inline]
    fn encode(term: Term, last: bool, out: &mut Vec<u8>) {
        match term {
            Term::Integer { low, high, spelling } => {
                out.push(0);
                <(u64, i64, Spelling)>::encode((low, high, spelling), last, out);
            }
            Term::Other(value) => {
                out.push(1);
                Text::encode(value, last, out);
            }
        }
    }

    #[inline]
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Term<'a> {
        if from.take() == [1] {
            return Term::Other(Text::decode(from, last));
        }
        let (low, high, spelling) = <(u64, i64, Spelling)>::decode(from, last);
        Term::Integer { low, high, spelling }
    }

    fn print(_: Term, _: &mut Vec<u8>) {
        unreachable!("a term is never written")
    }

    fn hadoop_hash(_: Term) -> i32 {
        unreachable!("a term is never a key")
    }

    #[inline(always)]
    fn detach(term: Term) -> Option<Term<'static>> {
        match term {
            Term::Integer { low, high, spelling } => Some(Term::Integer { low, high, spelling }),
            Term::Other(_) => None,
        }
    }

    #[inline(always)]
    fn fold(total: &mut Self, next: Self) -> Result {
        if let (Term::Integer { low, high, spelling }, Term::Integer { low: low2, high: high2, spelling: spelling2 }) =
            (*total, next)
        {
            *total = Term::integer(whole(low, high) + whole(low2, high2), spelling.min(spelling2));
        }
        Ok(())
    }
}

/// Makes each value a term, or with `counts` the term 1.
struct AsTerms {
    counts: bool,
}

impl Adapter<Key, Value, Key, Term<'static>> for AsTerms {
    fn run<T>(&self, out: &mut Emit<Key, Term<'static>>, produce: impl FnOnce(&mut Out) -> Result<T>) -> Result<T> {
        let convert = |key: &[u8], spelt: &[u8], out: &mut Emit<Key, Term<'static>>| {
            let (value, spelling) = split_spelling(spelt);
            let integer = if self.counts { Some(1) } else { Reader::new(value).small_int() };
            out.emit(key, integer.map_or(Term::Other(spelt), |number| Term::integer(number.into(), spelling)))
        };
        out.pipe_out::<Key, Value, T>(convert, produce)
    }
}

fn reduce(encoded: &mut Vec<u8>, key: &[u8], terms: &mut Values<Term<'static>>, out: &mut Out) -> Result {
    let (mut total, mut least_spelling) = (Total::default(), Spelling::MAX);
    while let Some(term) = terms.next()? {
        let spelling = match term {
            Term::Integer { low, high, spelling } => {
                total.has_number = true;
                total.integer += whole(low, high);
                spelling
            }
            Term::Other(spelt) => {
                let mut reader = Reader::new(spelt);
                total.add(reader.token(), &mut reader)?;
                split_spelling(spelt).1
            }
        };
        least_spelling = least_spelling.min(spelling);
    }
    encoded.clear();
    total.write(&mut Writer::value(encoded))?;
    push_spelling(encoded, least_spelling);
    out.emit(key, encoded)
}

/// An exact sum, with a part for each kind of term.
#[derive(Default)]
struct Total {
    has_number: bool,
    integer: i128,
    /// Large integers and decimals, in units of so many decimal places.
    large: BigInt,
    places: Option<usize>,
    floats: Option<Box<FloatSum>>,
    /// The sum of each field, if the terms are tuples.
    fields: Option<Vec<Total>>,
}

impl Total {
    fn add(&mut self, first: Token, rest: &mut Reader) -> Result {
        self.has_number |= first != Token::Tuple;
        match first {
            Token::Bool(truth) => self.integer += i128::from(truth),
            Token::Int(number) => self.integer += i128::from(number),
            Token::BigInt(number) => self.large += *number * ten_to(self.places.unwrap_or(0)),
            Token::Float(number) => self.floats.get_or_insert_default().add(number),
            Token::Decimal(text) => self.add_decimal(&String::from_utf8_lossy(&text)),
            Token::Tuple => return self.add_fields(rest),
            other => {
                let error = Error::user_code(format!("sum adds numbers, but a value is {}", type_name(&other)));
                return Err(error.with_hint("convert it in the mapper, as by int() or float()"));
            }
        }
        Ok(())
    }

    fn add_decimal(&mut self, text: &str) {
        let own = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let earlier = self.places.unwrap_or(0);
        let places = *self.places.insert(earlier.max(own));
        let units: BigInt = text.replace('.', "").parse().expect("a decimal is digits");
        self.large = &self.large * ten_to(places - earlier) + units * ten_to(places - own);
    }

    fn add_fields(&mut self, items: &mut Reader) -> Result {
        let earlier_width = self.fields.as_ref().map(Vec::len);
        let (fields, mut width) = (self.fields.get_or_insert_default(), 0);
        while let Some(item) = items.item() {
            if width == fields.len() {
                fields.push(Self::default());
            }
            fields[width].add(item, items)?;
            width += 1;
        }
        if earlier_width.is_some_and(|earlier| earlier != width) {
            return Err(Error::user_code("sum cannot add tuples of different lengths"));
        }
        Ok(())
    }

    fn write(self, to: &mut Writer) -> Result {
        match (self.fields, self.floats, self.places) {
            (Some(_), ..) if self.has_number => return Err(Error::user_code("sum cannot add a tuple to a number")),
            (_, Some(_), Some(_)) => return Err(Error::user_code("sum cannot add a float to a Decimal")),
            (Some(fields), ..) => {
                to.tuple();
                for field in fields {
                    field.write(to)?;
                }
                to.end();
            }
            (_, Some(floats), _) => to.float(floats.rounded(self.large + self.integer)),
            (_, _, Some(places)) => to.decimal(&decimal_text(&(self.large + self.integer * ten_to(places)), places)),
            _ => match i64::try_from(self.integer) {
                Ok(small) if self.large == BigInt::ZERO => to.int(small),
                _ => to.big_int(&(self.large + self.integer)),
            },
        }
        Ok(())
    }
}

fn ten_to(power: usize) -> BigInt {
    BigInt::from(10).pow(power as u32)
}

fn decimal_text(units: &BigInt, places: usize) -> String {
    let digits = format!("{:0>width$}", units.magnitude().to_string(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{}{whole}{}{fraction}", if units.is_negative() { "-" } else { "" }, if places > 0 { "." } else { "" })
}

/// The least float is 2 to the minus this.
const LEAST_EXPONENT: u64 = 1074;

/// Floats as one fixed-point number that is wide enough for them all.
#[derive(Default)]
struct FloatSum {
    /// For each 32 powers of two that some term has reached, from the least float up: their number, and its sum.
    bands: Vec<(u64, i128)>,
    /// Infinities and NaNs.
    not_finite: f64,
}

impl FloatSum {
    fn add(&mut self, number: f64) {
        if !number.is_finite() {
            self.not_finite += number;
            return;
        }
        let (biased, fraction) = (number.abs().to_bits() >> 52, number.to_bits() & ((1 << 52) - 1));
        let (shift, digits) = if biased == 0 { (0, fraction) } else { (biased - 1, fraction | 1 << 52) };
        // This takes 85 bits, which leaves room for trillions of terms.
        let units = i128::from(digits) << (shift % 32);
        let units = if number < 0.0 { -units } else { units };
        match self.bands.iter_mut().find(|(band, _)| *band == shift / 32) {
            Some((_, sum)) => *sum += units,
            None => self.bands.push((shift / 32, units)),
        }
    }

    /// The float nearest to the sum and `integer` together.
    fn rounded(&self, integer: BigInt) -> f64 {
        if self.not_finite != 0.0 {
            return self.not_finite;
        }
        let mut units = integer << LEAST_EXPONENT;
        for &(band, sum) in &self.bands {
            units += BigInt::from_i128(sum).expect("any integer fits") << (32 * band);
        }
        // The top 64 bits round as the whole does, if their last says whether any bit below is set.
        let dropped = units.bits().saturating_sub(64);
        let has_more = units.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let top = (units.magnitude() >> dropped).to_u64().expect("64 bits are left") | u64::from(has_more);
        // Two steps, since the whole factor may be less than any float.
        let exponent = (dropped as i64 - LEAST_EXPONENT as i64).min(2000) as i32;
        let size = top as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        if units.is_negative() { -size } else { size }
    }
}
