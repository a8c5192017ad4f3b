//! Divides records that were sorted as one sequence into partitions that follow each other: a total order.
//!
//! No record moves. A *cut* is an offset in each run, and a partition is what lies between two cuts. Unlike a key, such
//! a cut can also lie among the records of one key.
//!
//! The record at a given byte of the merged sequence is found without merging, much as quickselect does. A record is
//! taken from between two cuts that enclose the byte, and is looked up in every run. That gives the cut before it, which
//! replaces one of the two. The result depends on the records and their order alone, and not on how they fell into runs.

use std::cmp::Ordering;
use std::io;
use std::ops::Range;

use crate::balance::Balance;
use crate::index::STRIDE;
use crate::run::{Cursor, Run};
use crate::sorted::{Cut, Sorted};

/// A place in the sorted order, at which a partition starts.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    /// Records with smaller keys come before it.
    pub key: &'a [u8],
    /// If values are sorted too, so do those of `key` with smaller values. Otherwise this is ignored.
    pub value: &'a [u8],
    /// What fraction of the records that tie with it comes before it, from 0 to 1.
    pub share: f64,
}

impl Sorted {
    /// Divides the records of a shuffle [in one sequence](crate::Shuffle::in_one_sequence) into partitions of about
    /// equal size. `check` is called now and then, and can stop the work.
    pub fn divide_evenly<E: From<io::Error>>(
        &mut self,
        may_divide_keys: bool,
        check: impl Fn() -> Result<(), E>,
    ) -> Result<(), E> {
        let mut search = Search::new(self);
        let (start, end) = search.ends();
        let mut balance = Balance::new(bytes_before(&end), self.store.layout.partitions, may_divide_keys);
        let mut cuts = vec![start.clone()];
        while let Some(target) = balance.target() {
            check()?;
            let previous = cuts.last().unwrap_or(&start);
            let (before_record, key) = search.record_at(target, previous, &end)?;
            let before_key = search.cut(&key, None, &start, &before_record, |_| false)?;
            let after_key = search.cut(&key, None, &before_record, &end, |_| true)?;
            let key_bytes = bytes_before(&before_key)..bytes_before(&after_key);
            cuts.push(match balance.cut(key_bytes.clone()) {
                place if place == key_bytes.start => before_key,
                place if place == key_bytes.end => after_key,
                _ => before_record,
            });
        }
        self.set_cuts(cuts, end);
        Ok(())
    }

    /// As [`divide_evenly`](Self::divide_evenly), at `bounds`, which must be in order. The partitions after the last
    /// bound's are empty.
    pub fn divide_at<'b, E: From<io::Error>>(
        &mut self,
        bounds: impl IntoIterator<Item = Bound<'b>>,
        check: impl Fn() -> Result<(), E>,
    ) -> Result<(), E> {
        let mut search = Search::new(self);
        let (start, end) = search.ends();
        let mut cuts = vec![start.clone()];
        for Bound { key, value, share } in bounds {
            check()?;
            let before_ties = search.cut(key, Some(value), &start, &end, |_| false)?;
            if share <= 0.0 {
                cuts.push(before_ties);
                continue;
            }
            let after_ties = search.cut(key, Some(value), &before_ties, &end, |_| true)?;
            let ties = bytes_before(&before_ties)..bytes_before(&after_ties);
            let target = ties.start + ((ties.end - ties.start) as f64 * share) as u64;
            if ties.contains(&target) {
                cuts.push(search.record_at(target, &before_ties, &after_ties)?.0);
            } else {
                cuts.push(after_ties);
            }
        }
        self.set_cuts(cuts, end);
        Ok(())
    }

    fn set_cuts(&mut self, mut cuts: Vec<Cut>, end: Cut) {
        let partitions = self.store.layout.partitions as usize;
        assert!(self.store.layout.prefix == 0 && cuts.len() <= partitions, "the shuffle cannot be divided so");
        // Memory is freed on the promise that partitions do not overlap.
        let is_in_order = cuts.is_sorted_by(|a, b| a.iter().zip(b).all(|(earlier, later)| earlier <= later));
        assert!(is_in_order, "the cuts are out of order");
        cuts.resize(partitions + 1, end);
        self.cuts = cuts;
    }
}

fn bytes_before(cut: &[u64]) -> u64 {
    cut.iter().sum()
}

/// Looks up single records in the runs.
struct Search<'a> {
    runs: &'a [Run],
    sort_values: bool,
    cursor: Cursor<'a>,
    /// How many pivots have been picked.
    picks: u64,
}

impl<'a> Search<'a> {
    fn new(sorted: &'a Sorted) -> Self {
        let sort_values = sorted.store.layout.sort_values;
        Self { runs: &sorted.runs, sort_values, cursor: Cursor::new(STRIDE as usize), picks: 0 }
    }

    /// The cuts before and after all records.
    fn ends(&self) -> (Cut, Cut) {
        (vec![0; self.runs.len()], self.runs.iter().map(|run| run.len).collect())
    }

    /// Finds the record that holds the byte `target` of the merged sequence, which lies between the cuts `low` and
    /// `high`. Returns the cut before that record, and its key.
    fn record_at(&mut self, target: u64, low: &[u64], high: &[u64]) -> io::Result<(Cut, Vec<u8>)> {
        let (mut low, mut high) = (low.to_vec(), high.to_vec());
        loop {
            let (number, pivot) = self.pick_pivot(target, &low, &high)?;
            let (key, value) = self.current();
            let (key, value) = (key.to_vec(), if self.sort_values { value.to_vec() } else { Vec::new() });
            // Records that tie come in the order of their runs, and then of their offsets.
            let mut cut = self.cut(&key, Some(&value), &low, &high, |run| run < number)?;
            cut[number] = pivot.start;
            let start = bytes_before(&cut);
            if target < start {
                high = cut;
            } else if target < start + (pivot.end - pivot.start) {
                return Ok((cut, key));
            } else {
                cut[number] = pivot.end;
                low = cut;
            }
        }
    }

    /// Moves the cursor to a record between `low` and `high`. Returns the number of its run, and its bytes there.
    fn pick_pivot(&mut self, target: u64, low: &[u64], high: &[u64]) -> io::Result<(usize, Range<u64>)> {
        let span = bytes_before(high) - bytes_before(low);
        // Sorted input gives runs that do not overlap, and then only a scattered choice of run halves the span.
        self.picks += 1;
        let scatter = self.picks.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut byte = ((u128::from(scatter) * u128::from(span)) >> 64) as u64;
        let mut number = 0;
        while byte >= high[number] - low[number] {
            byte -= high[number] - low[number];
            number += 1;
        }
        // Runs of similar keys are halved by their middles. With many parts the target is near `low`, and a pivot just
        // past it gains more.
        let fraction = (2.0 * (target - bytes_before(low)) as f64 / span as f64).min(0.5);
        let wanted = low[number] + ((high[number] - low[number]) as f64 * fraction) as u64;

        let run = &self.runs[number];
        let last_mark = run.index.before_offset(wanted + 1).checked_sub(1);
        let mut offset = last_mark.and_then(|mark| run.index.offset(mark)).unwrap_or(0).max(low[number]);
        self.cursor.open(run, offset..high[number]);
        while self.cursor.advance()? && offset + self.cursor.header.end as u64 <= wanted {
            offset += self.cursor.header.end as u64;
        }
        Ok((number, offset..offset + self.cursor.header.end as u64))
    }

    /// The key and the value of the record that the cursor is at.
    fn current(&self) -> (&[u8], &[u8]) {
        let (record, header) = (self.cursor.record(), self.cursor.header);
        (&record[header.key..header.value], &record[header.value..header.end])
    }

    /// The cut between `low` and `high` that has the smaller records before it. A `value` counts only if values are
    /// sorted. Records that tie go before the cut in the runs for whose numbers `ties_go_before` holds.
    fn cut(
        &mut self,
        key: &[u8],
        value: Option<&[u8]>,
        low: &[u64],
        high: &[u64],
        ties_go_before: impl Fn(usize) -> bool,
    ) -> io::Result<Cut> {
        let value = value.filter(|_| self.sort_values);
        let mut cut = Vec::with_capacity(self.runs.len());
        for (number, run) in self.runs.iter().enumerate() {
            let tie = if ties_go_before(number) { Ordering::Less } else { Ordering::Greater };
            let is_before = |(its_key, its_value): (&[u8], &[u8])| {
                let by_value = || value.map_or(Ordering::Equal, |value| its_value.cmp(value));
                its_key.cmp(key).then_with(by_value).then(tie).is_lt()
            };
            cut.push(self.partition_point(run, low[number]..high[number], key, is_before)?);
        }
        Ok(cut)
    }

    /// The offset of the first record of `stretch` that is not before a cut. That cut lies at or among those of `key`.
    fn partition_point(
        &mut self,
        run: &'a Run,
        mut stretch: Range<u64>,
        key: &[u8],
        is_before: impl Fn((&[u8], &[u8])) -> bool,
    ) -> io::Result<u64> {
        // A mark has no value, and only the start of a long key. Where marks tie with `key`, their records decide.
        let ties = run.index.ties(key);
        let mut marks = run.index.before_offset(stretch.start)..run.index.before_offset(stretch.end);
        while !marks.is_empty() {
            let middle = marks.start.midpoint(marks.end);
            let offset = run.index.offset(middle).unwrap_or(run.len);
            let mut mark_is_before = middle < ties.start;
            if ties.contains(&middle) {
                self.cursor.open(run, offset..stretch.end);
                mark_is_before = self.cursor.advance()? && is_before(self.current());
            }
            if mark_is_before {
                (marks.start, stretch.start) = (middle + 1, offset);
            } else {
                (marks.end, stretch.end) = (middle, offset);
            }
        }
        let mut offset = stretch.start;
        self.cursor.open(run, stretch);
        while self.cursor.advance()? && is_before(self.current()) {
            offset += self.cursor.header.end as u64;
        }
        Ok(offset)
    }
}
