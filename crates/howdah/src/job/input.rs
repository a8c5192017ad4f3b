//! What mappers read.

use std::marker::PhantomData;

use howdah_core::Result;
use howdah_core::wire::Type;
use howdah_format::{Batch, Span};
use howdah_store::Path;

use super::datum::{self, Datum};
use super::emit::Emit;
use super::feed::Feed;

/// A kind of record that a mapper is given: [`Lines`], [`Pairs`] or [`Stored`].
pub trait Input: 'static {
    /// One record.
    type Ref<'a>;

    /// Lends a record of a batch.
    #[doc(hidden)]
    fn read<'a>(batch: Batch<'a>, span: &Span, spare: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>>;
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
    fn read<'a>(batch: Batch<'a>, span: &Span, [spare, _]: &'a mut [Vec<u8>; 2]) -> Result<&'a [u8]> {
        as_text(batch.types.1, batch.value(span), spare)
    }
}

/// The key and the value of each record of the job's input format, both as text. A line's key is its offset.
pub struct Pairs;

impl Input for Pairs {
    type Ref<'a> = (&'a [u8], &'a [u8]);

    #[inline(always)]
    fn read<'a>(batch: Batch<'a>, span: &Span, [key, value]: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>> {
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

    #[inline(always)]
    fn read<'a>(batch: Batch<'a>, span: &Span, [key, value]: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>> {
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
                self.len = if self.feed.refill()? { self.feed.batch.batch().spans.len() } else { 0 };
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
        let batch = self.feed.batch.batch();
        I::read(batch, &batch.spans[self.feed.progress.read() as usize - 1], &mut self.spare)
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

    /// Calls `visit` for each record of the batch, in a loop that keeps the batch in registers.
    #[inline(always)]
    pub(super) fn for_each_in_batch<K: Datum, V: Datum>(
        &mut self,
        out: &mut Emit<K, V>,
        visit: &mut impl FnMut(I::Ref<'_>, &mut Emit<K, V>) -> Result,
    ) -> Result {
        let batch = self.feed.batch.batch();
        // A local copy keeps the count's address in a register too.
        let progress = self.feed.progress.clone();
        for (taken, span) in (1..).zip(batch.spans) {
            progress.set_read(taken);
            let record = I::read(batch, span, &mut self.spare)?;
            if self.filter.is_none_or(|keep| keep(&record)) {
                visit(record, out)?;
            }
        }
        Ok(())
    }
}
