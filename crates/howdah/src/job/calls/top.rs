//! The top few by a field, of all pairs or for each key.
//!
//! The field goes in front of the value, in descending order, and values are sorted. The pairs that are wanted are then
//! the first that a reducer reads. Mappers drop most of the others, in the engine's table of least values.

use std::marker::PhantomData;

use howdah_core::Result;

use crate::job::datum::{Datum, Desc, Lender};
use crate::job::emit::{Adapter, Emit};
use crate::job::flow::{Mapped, Reduced};

/// A function that gives the field by which a pair is ranked, such as `|_user, (time, _page)| time`. The field has the
/// type `O`, and may borrow from the pair.
pub trait Field<'a, K: Datum, V: Datum, O: Datum>:
    Fn(K::Ref<'a>, V::Ref<'a>) -> O::Ref<'a> + Send + Sync + 'static
{
}

impl<'a, K: Datum, V: Datum, O: Datum, F> Field<'a, K, V, O> for F where
    F: Fn(K::Ref<'a>, V::Ref<'a>) -> O::Ref<'a> + Send + Sync + 'static
{
}

pub(super) fn per_key<K: Datum, V: Datum, O: Datum>(
    pairs: Mapped<K, V>,
    count: usize,
    field: impl for<'a> Field<'a, K, V, O>,
) -> Reduced<K, V> {
    let ranked = pairs.folded_before_shuffle().adapt_values::<(Desc<O>, V)>(RankValue(field, PhantomData));
    least_values(ranked, count, |key, (_, value), out| out.emit(key, value))
}

pub(super) fn of_all<K: Datum, V: Datum, O: Datum>(
    pairs: Mapped<K, V>,
    count: usize,
    field: impl for<'a> Field<'a, K, V, O>,
) -> Reduced<K, V> {
    let ranked = pairs.folded_for_one_reducer("top_by").adapt::<(), (Desc<O>, K, V)>(RankPair(field, PhantomData));
    least_values(ranked, count, |(), (_, key, value), out| out.emit(key, value))
}

/// Calls `emit` for the `count` least values of each key, in order.
fn least_values<K: Datum, V: Datum, K2: Datum, V2: Datum>(
    mut ranked: Mapped<K, V>,
    count: usize,
    emit: impl Fn(K::Ref<'_>, V::Ref<'_>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
) -> Reduced<K2, V2> {
    ranked.mappers.values_wanted = Some(count);
    let reduced = ranked.sort_values().reduce(move |key, values, out| {
        for _ in 0..count {
            let Some(value) = values.next()? else { break };
            emit(key, value, out)?;
        }
        Ok(())
    });
    reduced.known_to_be_folded()
}

/// Puts the field in front of each value.
struct RankValue<F, O>(F, PhantomData<fn() -> O>);

impl<K: Datum, V: Datum, O: Datum, F> Adapter<K, V, K, (Desc<O>, V)> for RankValue<F, O>
where
    F: for<'a> Field<'a, K, V, O>,
{
    fn run<T>(&self, out: &mut Emit<K, (Desc<O>, V)>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        let mut lender = Lender::default();
        let rank = |key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Emit<K, (Desc<O>, V)>| {
            let (key, value) = lender.pair::<K, V>(key, value);
            out.emit(key, (self.0(key, value), value))
        };
        out.pipe::<K, V, T>(rank, produce)
    }
}

/// Puts the field in front of each pair, and all of them under one key.
struct RankPair<F, O>(F, PhantomData<fn() -> O>);

impl<K: Datum, V: Datum, O: Datum, F> Adapter<K, V, (), (Desc<O>, K, V)> for RankPair<F, O>
where
    F: for<'a> Field<'a, K, V, O>,
{
    fn run<T>(
        &self,
        out: &mut Emit<(), (Desc<O>, K, V)>,
        produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>,
    ) -> Result<T> {
        let mut lender = Lender::default();
        let rank = |key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Emit<(), (Desc<O>, K, V)>| {
            let (key, value) = lender.pair::<K, V>(key, value);
            out.emit((), (self.0(key, value), key, value))
        };
        out.pipe::<K, V, T>(rank, produce)
    }
}
