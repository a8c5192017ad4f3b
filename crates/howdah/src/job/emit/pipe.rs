//! Emits that lead into other emits, so that code can follow a mapper or a reducer in the same step.

use howdah_core::{ErrorKind, Result, catch_panic};
use howdah_runtime::executor::Progress;

use super::{Destination, Emit, Spool};
use crate::job::datum::{self, Datum};

/// Code that follows a mapper or a reducer in its step, and turns pairs of `K` and `V` into pairs of `K2` and `V2`.
pub trait Adapter<K: Datum, V: Datum, K2: Datum, V2: Datum>: Send + Sync + 'static {
    /// Passes `produce` to `pipe` of `out`. It is called for each piece of a task, on the thread that works on
    /// that piece, so it may set up before and emit more afterwards.
    fn run<T>(&self, out: &mut Emit<K2, V2>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T>;
}

/// The adapter that calls a function for each pair.
pub(in crate::job) struct EachPair<F>(pub F);

impl<K: Datum, V: Datum, K2: Datum, V2: Datum, F> Adapter<K, V, K2, V2> for EachPair<F>
where
    F: Fn(K::Ref<'_>, V::Ref<'_>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
{
    fn run<T>(&self, out: &mut Emit<K2, V2>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        out.pipe::<K, V, T>(|key, value, out| self.0(key, value, out), produce)
    }
}

/// Takes the pairs that go through a pipe.
type Receiver<'a, K, V> = dyn FnMut(<K as Datum>::Ref<'_>, <V as Datum>::Ref<'_>) -> Result + 'a;

pub(super) struct ToPipe<'a, K: Datum, V: Datum> {
    receiver: &'a mut Receiver<'a, K, V>,
    /// The pairs that wait for [`Emit::pass_on`], if the pipe holds them back.
    held: Option<Box<Held<'a>>>,
}

struct Held<'a> {
    pairs: Spool<'a>,
    buffer: Vec<u8>,
}

impl<K: Datum, V: Datum> ToPipe<'_, K, V> {
    #[inline(always)]
    pub fn emit(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result {
        match &mut self.held {
            None => (self.receiver)(key, value),
            Some(held) => held.push::<K, V>(key, value),
        }
    }
}

impl Held<'_> {
    #[inline(never)]
    fn push<K: Datum, V: Datum>(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result {
        self.pairs.push(datum::encode_pair::<K, V>(key, value, &mut self.buffer))
    }
}

impl<'a, K: Datum, V: Datum> Emit<'a, K, V> {
    /// Calls `produce` with an emit whose pairs go to `adapter`, which puts what it likes into this one.
    ///
    /// An error of `adapter` is no fault of the record that is being read. It fails the task as an error of `emit`
    /// does, and names the key that `adapter` was given.
    #[inline(always)]
    pub(in crate::job) fn pipe<K0: Datum, V0: Datum, T>(
        &mut self,
        mut adapter: impl FnMut(K0::Ref<'_>, V0::Ref<'_>, &mut Self) -> Result,
        produce: impl FnOnce(&mut Emit<K0, V0>) -> Result<T>,
    ) -> Result<T> {
        let receiver = |key: K0::Ref<'_>, value: V0::Ref<'_>, out: &mut Self| {
            adapter(key, value, out)
                .map_err(|error| datum::name_decoded_key::<K0>(error.or_kind(ErrorKind::UserCode), "mapping", key))
        };
        self.through(None, receiver, produce)
    }

    /// As `pipe`, for an `adapter` that is a part of the output. Its errors stay as they are.
    #[inline(always)]
    #[doc(hidden)]
    pub fn pipe_out<K0: Datum, V0: Datum, T>(
        &mut self,
        adapter: impl FnMut(K0::Ref<'_>, V0::Ref<'_>, &mut Self) -> Result,
        produce: impl FnOnce(&mut Emit<K0, V0>) -> Result<T>,
    ) -> Result<T> {
        self.through(None, adapter, produce)
    }

    /// Calls `produce` with an emit that holds its pairs back. They reach this one by [`pass_on`](Self::pass_on), or
    /// never. Counts are not held back.
    pub(in crate::job) fn holding_back<T>(&mut self, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        let held = Box::new(Held { pairs: Spool::new(self.ctx), buffer: Vec::new() });
        self.through::<K, V, T>(Some(held), |key, value, out| out.emit(key, value), produce)
    }

    /// Passes on the pairs that have been [held back](Self::holding_back).
    pub(in crate::job) fn pass_on(&mut self) -> Result {
        let Destination::Pipe(ToPipe { receiver, held: Some(held) }) = &mut self.to else { return Ok(()) };
        let passed = held.pairs.for_each(|pair| {
            let (key, value) = datum::decode::<(K, V)>(pair, true, &mut held.buffer);
            receiver(key, value)
        });
        held.pairs.clear();
        passed.map_err(|error| self.fail(error))
    }

    /// Drops the pairs that have been [held back](Self::holding_back).
    pub(in crate::job) fn drop_held(&mut self) {
        if let Destination::Pipe(ToPipe { held: Some(held), .. }) = &mut self.to {
            held.pairs.clear();
        }
    }

    /// Runs `work` on pairs that were emitted some records ago. Its error or panic is not blamed on the current record.
    pub(in crate::job) fn for_earlier_records(&mut self, work: impl FnOnce(&mut Self) -> Result) -> Result {
        catch_panic(|| work(self)).map_err(|error| self.fail(error.or_kind(ErrorKind::UserCode)))
    }

    #[inline(always)]
    fn through<K0: Datum, V0: Datum, T>(
        &mut self,
        held: Option<Box<Held<'a>>>,
        mut receive: impl FnMut(K0::Ref<'_>, V0::Ref<'_>, &mut Self) -> Result,
        produce: impl FnOnce(&mut Emit<K0, V0>) -> Result<T>,
    ) -> Result<T> {
        let (ctx, progress, counter_count) = (self.ctx, self.progress.clone(), self.counts.len());
        let attempt = self.attempt.clone();
        let mut receiver = |key: K0::Ref<'_>, value: V0::Ref<'_>| {
            // A pair that goes no further is progress too.
            self.progress.report();
            receive(key, value, self)
        };
        let mut inner = Emit {
            to: Destination::Pipe(ToPipe { receiver: &mut receiver, held }),
            ctx,
            attempt,
            // Only the pairs that leave the last pipe count as output.
            emitted: Progress::default(),
            progress,
            counts: vec![0; counter_count],
            failure: None,
        };
        let produced = produce(&mut inner);
        let Emit { counts, failure, .. } = inner;
        for (total, count) in self.counts.iter_mut().zip(counts) {
            *total += count;
        }
        match failure {
            Some(error) => Err(self.fail(error)),
            None => produced,
        }
    }
}
