//! `-reducer aggregate`: each key is `Function:id`, and its values are folded by that function.

use std::collections::BTreeMap;
use std::io::Write;
use std::str::FromStr;

use super::pipe::Sink;
use crate::wire::print_double;
use crate::{Context, Error, Result};

/// A function, and what it has gathered. Sums are wider than Java's, which wrap around.
#[derive(Clone)]
enum Fold {
    LongSum(i128),
    LongMax(i128),
    LongMin(i128),
    DoubleSum(f64),
    StringMax(Option<Vec<u8>>),
    StringMin(Option<Vec<u8>>),
    Unique(BTreeMap<Vec<u8>, i128>),
    Histogram(BTreeMap<Vec<u8>, i128>),
}

const FUNCTIONS: &[(&str, Fold)] = &[
    ("LongValueSum", Fold::LongSum(0)),
    ("LongValueMax", Fold::LongMax(i128::MIN)),
    ("LongValueMin", Fold::LongMin(i128::MAX)),
    ("DoubleValueSum", Fold::DoubleSum(0.0)),
    ("StringValueMax", Fold::StringMax(None)),
    ("StringValueMin", Fold::StringMin(None)),
    ("UniqValueCount", Fold::Unique(BTreeMap::new())),
    ("ValueHistogram", Fold::Histogram(BTreeMap::new())),
];

/// Folds sorted records, one group at a time.
#[derive(Clone)]
pub struct Aggregator {
    /// As a combiner it keeps keys whole, and writes values that can be folded again.
    pub combining: bool,
    key: Vec<u8>,
    /// Where the id starts in `key`.
    id: usize,
    fold: Option<Fold>,
    text: Vec<u8>,
}

impl Aggregator {
    pub fn new(combining: bool) -> Self {
        Self { combining, key: Vec::new(), id: 0, fold: None, text: Vec::new() }
    }

    #[inline]
    pub fn record(&mut self, key: &[u8], value: &[u8], sink: &mut impl Sink) -> Result {
        let place = || format!("aggregate: key {:.200}", String::from_utf8_lossy(key).escape_debug().to_string());
        let fold = match &mut self.fold {
            Some(fold) if self.key == key => fold,
            _ => {
                self.finish(sink)?;
                let (id, fold) = Fold::of(key).context(place)?;
                self.id = id;
                key.clone_into(&mut self.key);
                self.fold.insert(fold)
            }
        };
        fold.add(value).context(place)
    }

    /// Ends the group in hand.
    pub fn finish(&mut self, sink: &mut impl Sink) -> Result {
        let Some(fold) = self.fold.take() else { return Ok(()) };
        let (key, text) = (&self.key[if self.combining { 0 } else { self.id }..], &mut self.text);
        text.clear();
        match fold {
            Fold::Unique(items) if self.combining => return items.keys().try_for_each(|item| sink.record(key, item)),
            Fold::Histogram(items) if self.combining => {
                return items.into_iter().try_for_each(|(mut item, count)| {
                    write!(item, "\t{count}")?;
                    sink.record(key, &item)
                });
            }
            Fold::LongSum(number) | Fold::LongMax(number) | Fold::LongMin(number) => {
                text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            }
            Fold::DoubleSum(sum) => print_double(text, sum),
            Fold::StringMax(best) | Fold::StringMin(best) => text.extend(best.unwrap_or_default()),
            Fold::Unique(items) => write!(text, "{}", items.len())?,
            Fold::Histogram(items) => print_statistics(items.into_values().collect(), text)?,
        }
        sink.record(key, text)
    }
}

impl Fold {
    /// Where the id starts in `key`, and the function that is named before it.
    fn of(key: &[u8]) -> Result<(usize, Self)> {
        let named = |colon| FUNCTIONS.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(&key[..colon]));
        memchr::memchr(b':', key).and_then(|colon| Some((colon + 1, named(colon)?.1.clone()))).ok_or_else(|| {
            let names: Vec<&str> = FUNCTIONS.iter().map(|(name, _)| *name).collect();
            Error::msg("it does not start with a function and a colon")
                .with_hint(format!("print FUNCTION:ID, a tab and the value; the functions are {}", names.join(", ")))
        })
    }

    #[inline]
    fn add(&mut self, value: &[u8]) -> Result {
        match self {
            Self::LongSum(sum) => add_whole(sum, value)?,
            Self::LongMax(max) => *max = number::<i128>(value, WHOLE)?.max(*max),
            Self::LongMin(min) => *min = number::<i128>(value, WHOLE)?.min(*min),
            Self::DoubleSum(sum) => *sum += number::<f64>(value.trim_ascii(), "a number")?,
            Self::StringMax(Some(max)) if in_java_order(value).le(in_java_order(max)) => {}
            Self::StringMin(Some(min)) if in_java_order(value).ge(in_java_order(min)) => {}
            Self::StringMax(best) | Self::StringMin(best) => value.clone_into(best.get_or_insert_default()),
            Self::Unique(items) => count(items, value, b"0")?,
            Self::Histogram(items) => match memchr::memrchr(b'\t', value) {
                Some(tab) => count(items, &value[..tab], &value[tab + 1..])?,
                None => count(items, value, b"1")?,
            },
        }
        Ok(())
    }
}

const WHOLE: &str = "a whole number";

#[inline]
fn number<T: FromStr>(text: &[u8], what: &str) -> Result<T> {
    let parsed = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| Error::msg(format!("{:.200} is not {what}", format!("{:?}", String::from_utf8_lossy(text)))))
}

#[inline]
fn add_whole(sum: &mut i128, text: &[u8]) -> Result {
    *sum = sum.checked_add(number(text, WHOLE)?).ok_or_else(|| Error::msg("the sum does not fit in 128 bits"))?;
    Ok(())
}

fn count(items: &mut BTreeMap<Vec<u8>, i128>, item: &[u8], amount: &[u8]) -> Result {
    match items.get_mut(item) {
        Some(sum) => add_whole(sum, amount),
        None => add_whole(items.entry(item.to_vec()).or_default(), amount),
    }
}

/// Java compares UTF-16 units, which puts U+E000 to U+FFFF after the characters beyond them.
fn in_java_order(text: &[u8]) -> impl Iterator<Item = u16> {
    text.iter().map(|&byte| u16::from(byte) + if matches!(byte, 0xee | 0xef) { 0x100 } else { 0 })
}

/// How many counts there are, then their least, median, greatest, mean and standard deviation.
fn print_statistics(mut counts: Vec<i128>, out: &mut Vec<u8>) -> Result {
    counts.sort_unstable();
    let size = counts.len();
    write!(out, "{size}\t{}\t{}\t{}", counts[0], counts[size / 2], counts[size - 1])?;
    let mean = counts.iter().map(|&count| count as f64).sum::<f64>() / size as f64;
    let squares: f64 = counts.iter().map(|&count| count as f64 - mean).map(|distance| distance * distance).sum();
    for figure in [mean, (squares / size as f64).sqrt()] {
        out.push(b'\t');
        print_double(out, figure);
    }
    Ok(())
}
