//! What reducers read: keys in order, each with its values.

use std::marker::PhantomData;

use howdah_core::{Error, ErrorKind, Result};
use howdah_engine::{Merge, bytes};
use howdah_runtime::executor::Progress;
use howdah_runtime::task::{LargeKey, TaskContext, TaskKind};

use super::datum::{self, Datum};

/// Records between two reports of progress, which also look for a kill.
const REPORT_EVERY: u64 = 1 << 14;

/// What the merge's current record is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    /// The first of this group, not yet handed out.
    Head,
    /// One that has been handed out, or none yet.
    Taken,
    /// The first of the next group.
    NextGroup,
    /// There is none: this group is the last.
    End,
    /// There is none, and the reducer knows it.
    Done,
}

/// The values of one key, in input order unless they were [sorted](super::Mapped::sort_values). If their type folds
/// there is only one. They are read as they are asked for, so a key may have more of them than memory holds.
pub struct Values<'a, 'm, V: Datum> {
    ctx: &'a TaskContext,
    merge: &'a mut Merge<'m>,
    position: Position,
    /// It holds the count of records read.
    progress: Progress,
    spare: Vec<u8>,
    /// The result of a fold. It is lent from its encoding, as any other value is.
    folded: Vec<u8>,
    /// Whether the merge has failed, which is no fault of the reducer that passes the error on.
    has_failed: bool,
    value: PhantomData<V>,
}

impl<V: Datum> Values<'_, '_, V> {
    /// The next value, which is lent until the one after is asked for.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "an Iterator cannot lend")]
    pub fn next(&mut self) -> Result<Option<V::Ref<'_>>> {
        if !self.step()? {
            return Ok(None);
        }
        if !V::FOLDS {
            return Ok(Some(self.current()));
        }
        let mut total = datum::detached::<V>(self.current());
        while self.step()? {
            V::fold(&mut total, datum::detached::<V>(self.current()))?;
        }
        Ok(Some(datum::decode::<V>(datum::encode::<V>(total, true, &mut self.folded), true, &mut self.spare)))
    }

    #[inline(always)]
    fn current(&mut self) -> V::Ref<'_> {
        datum::decode::<V>(self.merge.current().value, true, &mut self.spare)
    }

    /// Moves to the group's next record, if it has one.
    #[inline(always)]
    fn step(&mut self) -> Result<bool> {
        match self.position {
            Position::Head => self.position = Position::Taken,
            Position::Taken if !self.merge.advance().inspect_err(|_| self.has_failed = true)? => {
                self.position = Position::End
            }
            Position::Taken => {
                if self.progress.count_read().is_multiple_of(REPORT_EVERY) {
                    self.ctx.advance(TaskKind::Reduce, REPORT_EVERY);
                    self.ctx.check()?;
                }
                if self.merge.starts_group() {
                    self.position = Position::NextGroup;
                }
            }
            Position::NextGroup | Position::End | Position::Done => {}
        }
        Ok(self.position == Position::Taken)
    }

    /// Passes over the values that a reducer has left.
    #[inline(never)]
    fn skip(&mut self) -> Result {
        while self.step()? {}
        Ok(())
    }
}

/// The keys of one reduce task, in order.
pub struct Groups<'a, 'm, K: Datum, V: Datum> {
    values: Values<'a, 'm, V>,
    /// A copy, since the merge moves on while the reducer holds the key.
    key: Vec<u8>,
    key_is_last: bool,
    spare: Vec<u8>,
    count: u64,
    /// How many records came before the current key's.
    earlier_records: u64,
    key_type: PhantomData<K>,
}

impl<'a, 'm, K: Datum, V: Datum> Groups<'a, 'm, K, V> {
    pub(super) fn new(ctx: &'a TaskContext, progress: &Progress, merge: &'a mut Merge<'m>, key_is_last: bool) -> Self {
        let values = Values {
            ctx,
            merge,
            position: Position::Taken,
            progress: progress.clone(),
            spare: Vec::new(),
            folded: Vec::new(),
            has_failed: false,
            value: PhantomData,
        };
        Self {
            values,
            key: Vec::new(),
            key_is_last,
            spare: Vec::new(),
            count: 0,
            earlier_records: 0,
            key_type: PhantomData,
        }
    }

    /// The next key with its values, which are lent until the one after is asked for.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "an Iterator cannot lend")]
    pub fn next(&mut self) -> Result<Option<(K::Ref<'_>, &mut Values<'a, 'm, V>)>> {
        if matches!(self.values.position, Position::Head | Position::Taken) {
            self.values.skip()?;
        }
        self.end_group();
        if self.values.position != Position::NextGroup {
            self.values.position = Position::Done;
            return Ok(None);
        }
        self.values.position = Position::Head;
        self.count += 1;
        self.key.clear();
        bytes::append(&mut self.key, self.values.merge.current().key);
        Ok(Some((datum::decode::<K>(&self.key, self.key_is_last, &mut self.spare), &mut self.values)))
    }

    /// Counts the records of the key that has just been read to its end.
    #[inline(always)]
    fn end_group(&mut self) {
        // The end of a group shows only when the next one's first record has been read.
        let records = self.values.progress.read() - u64::from(self.values.position == Position::NextGroup);
        let size = records - std::mem::replace(&mut self.earlier_records, records);
        if size >= LargeKey::WORTH_NOTING {
            self.note_large_key(size);
        }
    }

    #[cold]
    fn note_large_key(&self, records: u64) {
        let mut text = Vec::new();
        K::print(datum::decode::<K>(&self.key, self.key_is_last, &mut Vec::new()), &mut text);
        self.values.ctx.note_large_key(LargeKey::new(&text, records));
    }

    /// Blames an error on the reducer that has returned it, and adds the key that it was given.
    pub(super) fn locate(&self, mut error: Error) -> Error {
        if error.kind() == ErrorKind::Cancelled {
            return error;
        }
        if !self.values.has_failed {
            error = error.with_kind(ErrorKind::UserCode);
        }
        if self.count == 0 || self.values.position == Position::Done {
            return error;
        }
        datum::name_key::<K>(error, "reducing", &self.key, self.key_is_last)
    }

    /// How many groups and records have been read.
    pub(super) fn finish(self) -> (u64, u64) {
        let records = self.values.progress.take_read();
        self.values.ctx.advance(TaskKind::Reduce, records % REPORT_EVERY);
        (self.count, records)
    }
}
