//! Adds up `aggregate`'s `LongValueSum` records in a hash table, which spares the combiner from sorting them.

use howdah_core::{Error, Result, wire};
use howdah_engine::{FoldKey, Folder, Shuffle};

use super::pipe::Sink;

const FUNCTION: &[u8] = b"LongValueSum:";

/// The sums of one task, by id. A sum may leave in several parts, which the reducer adds.
pub struct Sums {
    table: Folder<i64>,
    /// How many records it has taken.
    pub records: u64,
    spill: Spill,
}

#[derive(Default)]
struct Spill {
    record: Vec<u8>,
    records: u64,
}

impl Sums {
    pub fn new(shuffle: &Shuffle) -> Result<Self> {
        Ok(Self { table: shuffle.folds(1).folder()?, records: 0, spill: Spill::default() })
    }

    /// Takes a record if it is a small amount for a sum, and returns whether it did.
    #[inline(always)]
    pub fn add(&mut self, key: &[u8], value: &[u8], sink: &mut impl Sink) -> Result<bool> {
        let (Some(id), Some(amount)) = (key.strip_prefix(FUNCTION), small_amount(value)) else { return Ok(false) };
        self.records += 1;
        self.table.add(id, amount, fold, |id, sum| self.spill.write(id, sum, sink)).map(|()| true)
    }

    /// Passes on all sums, and returns how many records it has written in all.
    pub fn finish(mut self, sink: &mut impl Sink) -> Result<u64> {
        self.table.finish(fold, |id, sum| self.spill.write(id, sum, sink))?;
        Ok(self.spill.records)
    }
}

impl Spill {
    fn write(&mut self, id: &[u8], sum: i64, sink: &mut impl Sink) -> Result {
        self.record.clear();
        self.record.extend_from_slice(FUNCTION);
        self.record.extend_from_slice(id);
        wire::print_int(&mut self.record, sum);
        self.records += 1;
        let (key, value) = self.record.split_at(FUNCTION.len() + id.len());
        sink.record(key, value)
    }
}

/// Up to eight digits, so that only a task of 90,000 million records could overflow a sum.
#[inline(always)]
fn small_amount(text: &[u8]) -> Option<i64> {
    let (sign, text) = match text {
        [b'-', digits @ ..] => (-1, digits),
        _ => (1, text),
    };
    let is_small = matches!(text.len(), 1..=8) && text.iter().all(u8::is_ascii_digit);
    is_small.then(|| sign * text.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
}

#[inline(always)]
fn fold(sum: &mut i64, amount: i64, _: FoldKey) -> Result {
    *sum =
        sum.checked_add(amount).ok_or_else(|| Error::user_code("aggregate: one task's sum does not fit in 64 bits"))?;
    Ok(())
}
