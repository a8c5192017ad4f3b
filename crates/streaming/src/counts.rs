//! Adds up amounts by item within the memory budget, however many different items there are.

use std::collections::BTreeMap;

use howdah_core::{Error, Result};
use howdah_engine::{Shuffle, ShuffleOptions, Sorted, Writer};
use howdah_runtime::task::{TaskContext, finish_shuffle};

/// A table, and the sort behind it, may each take this part of a worker's memory. A histogram has two of each.
const SHARE: usize = 16;
/// With less, a sort spends its time on merging.
const LEAST_MEMORY: usize = 1 << 20;
/// A larger table is slower than the sort.
const LARGEST_TABLE: usize = 32 << 20;
/// About what the table needs for an item, besides its bytes.
const ITEM_OVERHEAD: usize = 112;

/// The sums that are being gathered. They are in a table, which is emptied into a sort whenever it is full.
pub struct Counts<'a> {
    ctx: &'a TaskContext,
    memory: usize,
    table: BTreeMap<Vec<u8>, i128>,
    table_size: usize,
    sort: Option<(Shuffle, Writer)>,
}

/// The finished sums.
pub enum Totals<'a> {
    Table(BTreeMap<Vec<u8>, i128>),
    /// An item may have several records here, which are still to be added.
    Sorted(&'a TaskContext, Sorted),
}

impl<'a> Counts<'a> {
    pub fn new(ctx: &'a TaskContext) -> Self {
        let memory = (ctx.memory() / ctx.workers() / SHARE).max(LEAST_MEMORY);
        Self { ctx, memory, table: BTreeMap::new(), table_size: 0, sort: None }
    }

    pub fn add(&mut self, item: &[u8], amount: i128) -> Result {
        if let Some(sum) = self.table.get_mut(item) {
            return add_to(sum, amount);
        }
        self.table.insert(item.to_vec(), amount);
        self.table_size += item.len() + ITEM_OVERHEAD;
        if self.table_size > self.memory.min(LARGEST_TABLE) { self.empty_table() } else { Ok(()) }
    }

    /// Hands over the sums, and starts again with none.
    pub fn take(&mut self) -> Result<Totals<'a>> {
        if self.sort.is_some() {
            self.empty_table()?;
        }
        self.table_size = 0;
        let Some((shuffle, writer)) = self.sort.take() else {
            return Ok(Totals::Table(std::mem::take(&mut self.table)));
        };
        writer.finish()?;
        Ok(Totals::Sorted(self.ctx, finish_shuffle(shuffle, self.ctx.cancel())?))
    }

    fn empty_table(&mut self) -> Result {
        let (_, writer) = self.sort.get_or_insert_with(|| {
            let spill_dirs = vec![self.ctx.scratch_dir().to_owned()];
            let options =
                ShuffleOptions { memory: self.memory, workers: 1, partitions: 1, sort_values: false, spill_dirs };
            let shuffle = Shuffle::new(options);
            let writer = shuffle.writer();
            (shuffle, writer)
        });
        for (item, sum) in std::mem::take(&mut self.table) {
            writer.push(0, &item, itoa::Buffer::new().format(sum).as_bytes())?;
        }
        self.table_size = 0;
        Ok(())
    }
}

impl Totals<'_> {
    /// Gives `take` each item with its sum, in the order of the items' bytes.
    pub fn for_each(&self, mut take: impl FnMut(&[u8], i128) -> Result) -> Result {
        let (ctx, sorted) = match self {
            Self::Table(table) => return table.iter().try_for_each(|(item, &sum)| take(item, sum)),
            Self::Sorted(ctx, sorted) => (ctx, sorted),
        };
        let mut merge = sorted.merge(0)?;
        let mut item = Vec::new();
        let mut sum = None;
        while let Some(record) = merge.next()? {
            ctx.check()?;
            if record.first {
                if let Some(sum) = sum.take() {
                    take(&item, sum)?;
                }
                record.key.clone_into(&mut item);
            }
            let amount = str::from_utf8(record.value)?.parse()?;
            for _ in 0..record.times {
                add_to(sum.get_or_insert(0), amount)?;
            }
        }
        sum.map_or(Ok(()), |sum| take(&item, sum))
    }
}

#[inline]
pub fn add_to(sum: &mut i128, amount: i128) -> Result {
    *sum = sum.checked_add(amount).ok_or_else(|| Error::user_code("the sum does not fit in 128 bits"))?;
    Ok(())
}
