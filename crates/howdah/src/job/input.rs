//! What mappers read.

use std::marker::PhantomData;
use std::ops::Range;

use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use howdah_format::{Batch, Span};
use howdah_store::Path;

use super::datum::{self, Datum};
use super::emit::Emit;
use super::feed::Feed;

/// A kind of record that a mapper is given: [`Lines`], [`Pairs`], [`Rows`](super::Rows) or [`Stored`].
pub trait Input: 'static {
    /// One record.
    type Ref<'a>;

    /// Whether a mapper's error may be the fault of a record that the job was given.
    #[doc(hidden)]
    const IS_FROM_FILES: bool = true;

    /// How many records a batch has.
    #[doc(hidden)]
    #[inline(always)]
    fn count(batch: Batch) -> usize {
        batch.spans.len()
    }

    /// Lends a record of a batch.
    #[doc(hidden)]
    fn read<'a>(batch: Batch<'a>, index: usize, spare: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>>;
}

#[inline(always)]
fn as_text<'a>(kind: Type, payload: &'a [u8], spare: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    if kind == Type::Text { Ok(payload) } else { printed(kind, payload, spare) }
}

fn printed<'a>(kind: Type, payload: &[u8], spare: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    spare.clear();
    kind.print(payload, spare)?;
    Ok(spare)
}

#[inline(always)]
fn stored_key<'a>(batch: Batch<'a>, span: &Span) -> &'a [u8] {
    &batch.bytes[span.key.0 as usize..span.key.1 as usize]
}

/// Lines without their line ends, as `&[u8]`. In another input format, each record's value as text.
pub struct Lines;

impl Input for Lines {
    type Ref<'a> = &'a [u8];

    #[inline(always)]
    fn read<'a>(batch: Batch<'a>, index: usize, [spare, _]: &'a mut [Vec<u8>; 2]) -> Result<&'a [u8]> {
        as_text(batch.types.1, batch.value(&batch.spans[index]), spare)
    }
}

/// The key and the value of each record of the job's input format, both as text. A line's key is its offset.
pub struct Pairs;

impl Input for Pairs {
    type Ref<'a> = (&'a [u8], &'a [u8]);

    #[inline(always)]
    fn read<'a>(batch: Batch<'a>, index: usize, [key, value]: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>> {
        let span = &batch.spans[index];
        let key = if batch.lines {
            printed(Type::Long, batch.key(span, &mut [0; 8]), key)?
        } else {
            as_text(batch.types.0, stored_key(batch, span), key)?
        };
        Ok((key, as_text(batch.types.1, batch.value(span), value)?))
    }
}

/// The pairs that an earlier step emitted.
pub struct Stored<K, V>(PhantomData<(K, V)>);

impl<K: Datum, V: Datum> Input for Stored<K, V> {
    type Ref<'a> = (K::Ref<'a>, V::Ref<'a>);
    const IS_FROM_FILES: bool = false;

    #[inline(always)]
    fn read<'a>(batch: Batch<'a>, index: usize, [key, value]: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>> {
        let span = &batch.spans[index];
        Ok((datum::decode::<K>(stored_key(batch, span), true, key), datum::decode::<V>(batch.value(span), true, value)))
    }
}

/// Says which records a mapper is to see.
pub(super) type Filter<I> = dyn Fn(&<I as Input>::Ref<'_>) -> bool + Send + Sync;

/// The records of one map task, in order.
pub struct Records<'a, 'f, I: Input> {
    feed: &'a mut Feed<'f>,
    /// How many records the feed's batch has.
    len: usize,
    spare: [Vec<u8>; 2],
    filter: Option<&'a Filter<I>>,
}

impl<'a, 'f, I: Input> Records<'a, 'f, I> {
    pub(super) fn new(feed: &'a mut Feed<'f>, filter: Option<&'a Filter<I>>) -> Self {
        Self { feed, len: 0, spare: Default::default(), filter }
    }

    /// The next record, which is lent until the one after is asked for.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "an Iterator cannot lend")]
    pub fn next(&mut self) -> Result<Option<I::Ref<'_>>> {
        loop {
            if self.feed.progress.read() as usize == self.len {
                self.len = if self.feed.refill()? { I::count(self.feed.batch.batch()) } else { 0 };
            }
            if self.len == 0 {
                return Ok(None);
            }
            self.feed.progress.count_read();
            if let Some(keep) = self.filter
                && !keep(&self.current()?)
            {
                continue;
            }
            return self.current().map(Some);
        }
    }

    #[inline(always)]
    fn current(&mut self) -> Result<I::Ref<'_>> {
        I::read(self.feed.batch.batch(), self.feed.progress.read() as usize - 1, &mut self.spare)
    }

    /// Sets the latest record aside in `_rejects`, for the cause that `error` gives. This returns the error instead if
    /// `howdah.bad-records.max` allows no more, or if the record is an earlier step's.
    pub fn reject(&self, error: Error) -> Result {
        if I::IS_FROM_FILES { self.feed.reject(error) } else { Err(error) }
    }

    /// The file that is being read.
    pub fn path(&self) -> Option<&'f Path> {
        self.feed.range().map(|range| &range.path)
    }

    /// Where in that file the task's split starts. The task at 0 is the one that reads a header line.
    pub fn start(&self) -> u64 {
        self.feed.range().map_or(0, |range| range.start)
    }

    /// Calls `visit` for each record.
    #[inline(always)]
    pub(super) fn for_each<K: Datum, V: Datum>(
        mut self,
        out: &mut Emit<K, V>,
        mut visit: impl FnMut(I::Ref<'_>, &mut Emit<K, V>) -> Result,
    ) -> Result {
        while self.next_batch()? {
            self.for_each_in_batch(out, &mut visit)?;
        }
        Ok(())
    }

    pub(super) fn feed(&self) -> &Feed<'f> {
        self.feed
    }

    /// Moves to the next batch, if there is one.
    #[inline(always)]
    pub(super) fn next_batch(&mut self) -> Result<bool> {
        self.feed.refill()
    }

    /// Calls `visit` for each record of the batch. One for which it fails is set aside, if the job allows that.
    #[inline(always)]
    pub(super) fn for_each_in_batch<K: Datum, V: Datum>(
        &mut self,
        out: &mut Emit<K, V>,
        visit: &mut impl FnMut(I::Ref<'_>, &mut Emit<K, V>) -> Result,
    ) -> Result {
        let count = I::count(self.feed.batch.batch());
        if !I::IS_FROM_FILES || !out.ctx().sets_records_aside() {
            return self.visit(0..count, out, visit);
        }
        out.holding_back(|held| {
            for index in 0..count {
                match self.visit(index..index + 1, held, visit) {
                    Ok(()) => held.pass_on()?,
                    Err(error) if held.has_failed() => return Err(error),
                    Err(error) => {
                        held.drop_held();
                        self.feed.reject(error)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// The mapper's loop, which keeps the batch in registers. It is compiled once, so that `visit` is inlined into it.
    #[inline(never)]
    pub(super) fn visit<K: Datum, V: Datum>(
        &mut self,
        indices: Range<usize>,
        out: &mut Emit<K, V>,
        visit: &mut impl FnMut(I::Ref<'_>, &mut Emit<K, V>) -> Result,
    ) -> Result {
        let batch = self.feed.batch.batch();
        // A local copy keeps the count's address in a register too.
        let progress = self.feed.progress.clone();
        for index in indices {
            progress.set_read(index as u64 + 1);
            let record = I::read(batch, index, &mut self.spare)?;
            if self.filter.is_none_or(|keep| keep(&record)) {
                visit(record, out)?;
            }
        }
        Ok(())
    }
}
