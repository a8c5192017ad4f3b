//! `-reducer aggregate`: each key is `Function:id`, and its values are folded by that function.

use std::io::Write;
use std::str::FromStr;

use howdah_core::wire::print_double;
use howdah_core::{Context, Error, Result};
use howdah_runtime::task::TaskContext;

use super::counts::{Counts, Totals, add_to};
use super::pipe::Sink;

/// A function, and what it has gathered. Sums are wider than Java's, which wrap around.
#[derive(Clone)]
enum Fold {
    LongSum(i128),
    LongMax(i128),
    LongMin(i128),
    DoubleSum(f64),
    StringMax(Option<Vec<u8>>),
    StringMin(Option<Vec<u8>>),
    /// These two gather in [`Aggregator::items`].
    Unique,
    Histogram,
}

const FUNCTIONS: &[(&str, Fold)] = &[
    ("LongValueSum", Fold::LongSum(0)),
    ("LongValueMax", Fold::LongMax(i128::MIN)),
    ("LongValueMin", Fold::LongMin(i128::MAX)),
    ("DoubleValueSum", Fold::DoubleSum(0.0)),
    ("StringValueMax", Fold::StringMax(None)),
    ("StringValueMin", Fold::StringMin(None)),
    ("UniqValueCount", Fold::Unique),
    ("ValueHistogram", Fold::Histogram),
];

/// Folds sorted records, one group at a time.
pub struct Aggregator<'a> {
    ctx: &'a TaskContext,
    /// As a combiner it keeps keys whole, and writes values that can be folded again.
    combining: bool,
    key: Vec<u8>,
    /// Where the id starts in `key`.
    id: usize,
    fold: Option<Fold>,
    items: Counts<'a>,
    text: Vec<u8>,
}

impl<'a> Aggregator<'a> {
    pub fn new(ctx: &'a TaskContext, combining: bool) -> Self {
        Self { ctx, combining, key: Vec::new(), id: 0, fold: None, items: Counts::new(ctx), text: Vec::new() }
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
        fold.add(value, &mut self.items).context(place)
    }

    /// Ends the group in hand.
    pub fn finish(&mut self, sink: &mut impl Sink) -> Result {
        let Some(fold) = self.fold.take() else { return Ok(()) };
        let (key, text) = (&self.key[if self.combining { 0 } else { self.id }..], &mut self.text);
        text.clear();
        match fold {
            Fold::Unique if self.combining => return self.items.take()?.for_each(|item, _| sink.record(key, item)),
            Fold::Histogram if self.combining => {
                return self.items.take()?.for_each(|item, count| {
                    item.clone_into(text);
                    write!(text, "\t{count}")?;
                    sink.record(key, text)
                });
            }
            Fold::LongSum(number) | Fold::LongMax(number) | Fold::LongMin(number) => {
                text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            }
            Fold::DoubleSum(sum) => print_double(text, sum),
            Fold::StringMax(best) | Fold::StringMin(best) => text.extend(best.unwrap_or_default()),
            Fold::Unique => {
                let mut different = 0_u64;
                self.items.take()?.for_each(|_, _| {
                    different += 1;
                    Ok(())
                })?;
                write!(text, "{different}")?;
            }
            Fold::Histogram => print_statistics(self.ctx, &self.items.take()?, text)?,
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
            Error::user_code("it does not start with a function and a colon")
                .with_hint(format!("print FUNCTION:ID, a tab and the value; the functions are {}", names.join(", ")))
        })
    }

    #[inline]
    fn add(&mut self, value: &[u8], items: &mut Counts<'_>) -> Result {
        match self {
            Self::LongSum(sum) => add_to(sum, number(value, WHOLE)?)?,
            Self::LongMax(max) => *max = number::<i128>(value, WHOLE)?.max(*max),
            Self::LongMin(min) => *min = number::<i128>(value, WHOLE)?.min(*min),
            Self::DoubleSum(sum) => *sum += number::<f64>(value.trim_ascii(), "a number")?,
            Self::StringMax(Some(max)) if in_java_order(value).le(in_java_order(max)) => {}
            Self::StringMin(Some(min)) if in_java_order(value).ge(in_java_order(min)) => {}
            Self::StringMax(best) | Self::StringMin(best) => value.clone_into(best.get_or_insert_default()),
            Self::Unique => items.add(value, 0)?,
            Self::Histogram => match memchr::memrchr(b'\t', value) {
                Some(tab) => items.add(&value[..tab], number(&value[tab + 1..], WHOLE)?)?,
                None => items.add(value, 1)?,
            },
        }
        Ok(())
    }
}

const WHOLE: &str = "a whole number";

#[inline]
fn number<T: FromStr>(text: &[u8], what: &str) -> Result<T> {
    let parsed = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| {
        Error::user_code(format!("{:.200} is not {what}", format!("{:?}", String::from_utf8_lossy(text))))
    })
}

/// Java compares UTF-16 units, which puts U+E000 to U+FFFF after the characters beyond them.
fn in_java_order(text: &[u8]) -> impl Iterator<Item = u16> {
    text.iter().map(|&byte| u16::from(byte) + if matches!(byte, 0xee | 0xef) { 0x100 } else { 0 })
}

/// How many counts there are, then their least, median, greatest, mean and standard deviation.
fn print_statistics(ctx: &TaskContext, items: &Totals<'_>, out: &mut Vec<u8>) -> Result {
    // There may be as many different counts as items, so they are sorted within the budget too.
    let mut counts = Counts::new(ctx);
    let mut size = 0_u64;
    items.for_each(|_, count| {
        size += 1;
        counts.add(&(count ^ i128::MIN).to_be_bytes(), 1)
    })?;
    let counts = counts.take()?;
    // Floating-point sums depend on their order, which is Hadoop's here: one count at a time, from the least.
    let in_order = |take: &mut dyn FnMut(i128)| {
        counts.for_each(|bytes, times| {
            let count = i128::from_be_bytes(bytes.try_into()?) ^ i128::MIN;
            for _ in 0..times {
                take(count);
            }
            Ok(())
        })
    };
    let mut least = 0;
    let mut median = 0;
    let mut greatest = 0;
    let mut sum = 0.0;
    let mut rank = 0;
    in_order(&mut |count| {
        if rank == 0 {
            least = count;
        }
        if rank == size / 2 {
            median = count;
        }
        greatest = count;
        sum += count as f64;
        rank += 1;
    })?;
    write!(out, "{size}\t{least}\t{median}\t{greatest}")?;
    let (mean, mut squares) = (sum / size as f64, 0.0);
    in_order(&mut |count| {
        let distance = count as f64 - mean;
        squares += distance * distance;
    })?;
    for figure in [mean, (squares / size as f64).sqrt()] {
        out.push(b'\t');
        print_double(out, figure);
    }
    Ok(())
}
