//! The calls that most jobs need: filter, distinct, count, the top few and joins.
//!
//! Each is an [`Adapter`](super::emit::Adapter) behind the mappers, and mostly a reducer. None has a way of its own
//! through the engine, so all of them spill, retry and run on a cluster as any step does.

mod count;
mod distinct;
mod filter;
mod join;
mod join_small;
mod top;

use super::dataset::Dataset;
use super::datum::{Datum, Desc};
use super::flow::{Mapped, Reduced};
use join::{Inner, Left, Outer};
pub use top::Field;

/// Pairs of `K` and `V`: those of a mapper, of a reducer, or that a step has stored. All three have these calls, and
/// [`filter`](Mapped::filter) and [`map_pairs`](Mapped::map_pairs) too.
///
/// Values that fold, such as [`Sum`](super::Sum), become one for each key before a call sees them. No result depends on
/// the number of workers, the memory or the size of the splits.
///
/// ```
/// use howdah::prelude::*;
///
/// fn commonest(job: &mut Job) -> Result<Plan> {
///     job.lines()
///         .map(|line, out: &mut Emit<Text, Sum<u64>>| words(line).try_for_each(|word| out.emit(word, 1)))
///         .top_by::<u64>(2, |_word, count| count)
///         .write()
/// }
///
/// assert_eq!(howdah::test(commonest).run("c b c a b c")?.text, "c\t3\nb\t2\n");
/// # Ok::<(), howdah::Error>(())
/// ```
// The comments on the bounds below are for the compiler, which quotes those lines when a type is left out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold pairs with keys of type `{K}`",
    label = "this must be pairs with the same type of key as the other side",
    note = "map each side first, and give both the same type of key: `out: &mut Emit<{K}, _>`"
)]
pub trait Keyed<K: Datum, V: Datum>: Into<Mapped<K, V>> {
    /// Stores the pairs, with their values folded, unless they are stored so already.
    #[doc(hidden)]
    fn into_stored(self) -> Dataset<K, V>;

    /// Each pair once, in the order of keys and then of values.
    fn distinct(self) -> Reduced<K, V> {
        distinct::distinct(self.into())
    }

    /// How many pairs there are: one number, in one part.
    fn count(self) -> Reduced<(), u64> {
        count::of_all(self.into())
    }

    /// How many values each key has.
    fn count_per_key(self) -> Reduced<K, u64> {
        count::per_key(self.into())
    }

    /// The `count` pairs with the greatest `field`, greatest first, in one part. `O` is the field's type, and
    /// [`Desc<O>`](Desc) gives the least. Of pairs with equal fields, the lesser key comes first, then the lesser value.
    fn top_by<O>(self, count: usize, field: impl for<'a> Field<'a, K, V, O>) -> Reduced<K, V>
    where
        O: Datum, // Name the field's type, as in `top_by::<u64>(…)`.
    {
        top::of_all::<K, V, O>(self.into(), count, field)
    }

    /// For each key, the `count` values with the greatest `field`, greatest first. Of values with equal fields, the
    /// lesser comes first.
    fn top_per_key<O>(self, count: usize, field: impl for<'a> Field<'a, K, V, O>) -> Reduced<K, V>
    where
        O: Datum, // Name the field's type, as in `top_per_key::<u64>(…)`.
    {
        top::per_key::<K, V, O>(self.into(), count, field)
    }

    /// For each key, the value with the least `field`. Of several, the least value.
    fn first_per_key<O>(self, field: impl for<'a> Field<'a, K, V, O>) -> Reduced<K, V>
    where
        O: Datum, // Name the field's type, as in `first_per_key::<u64>(…)`.
    {
        top::per_key::<K, V, Desc<O>>(self.into(), 1, field)
    }

    /// For each key, the value with the greatest `field`. Of several, the least value.
    fn last_per_key<O>(self, field: impl for<'a> Field<'a, K, V, O>) -> Reduced<K, V>
    where
        O: Datum, // Name the field's type, as in `last_per_key::<u64>(…)`.
    {
        top::per_key::<K, V, O>(self.into(), 1, field)
    }

    /// Each value with each value that `right` has for the same key, in key order. Under a key the pairs are in the
    /// order of this side, and then of `right`. A key may have more values on either side than memory holds.
    fn join<W: Datum>(self, right: impl Keyed<K, W>) -> Reduced<K, (V, W)> {
        join::join::<K, V, W, Inner>(self.into(), right.into())
    }

    /// As [`join`](Self::join), and a value whose key `right` lacks comes once, with `None`.
    fn left_join<W: Datum>(self, right: impl Keyed<K, W>) -> Reduced<K, (V, Option<W>)> {
        join::join::<K, V, W, Left>(self.into(), right.into())
    }

    /// As [`join`](Self::join), and a value of either side whose key the other lacks comes once, with `None`.
    fn outer_join<W: Datum>(self, right: impl Keyed<K, W>) -> Reduced<K, (Option<V>, Option<W>)> {
        join::join::<K, V, W, Outer>(self.into(), right.into())
    }

    /// The pairs of [`join`](Self::join) without a shuffle, and so in the order of this side. Each process holds all of
    /// `small` in memory. The job fails if `howdah.memory` has no room for that.
    fn join_small<W: Datum>(self, small: impl Keyed<K, W>) -> Mapped<K, (V, W)> {
        join_small::join::<K, V, W, Inner>(self.into(), small.into_stored())
    }

    /// As [`join_small`](Self::join_small), and a value whose key `small` lacks comes once, with `None`.
    fn left_join_small<W: Datum>(self, small: impl Keyed<K, W>) -> Mapped<K, (V, Option<W>)> {
        join_small::join::<K, V, W, Left>(self.into(), small.into_stored())
    }
}

impl<K: Datum, V: Datum> Keyed<K, V> for Mapped<K, V> {
    fn into_stored(self) -> Dataset<K, V> {
        if self.is_yet_to_fold() { self.shuffle().then() } else { self.then() }
    }
}

impl<K: Datum, V: Datum> Keyed<K, V> for Reduced<K, V> {
    fn into_stored(self) -> Dataset<K, V> {
        self.folded().then()
    }
}

impl<K: Datum, V: Datum> Keyed<K, V> for Dataset<K, V> {
    fn into_stored(self) -> Self {
        if V::FOLDS && !self.is_folded { Mapped::from(self).shuffle().then() } else { self }
    }
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    /// The pairs with one value for each key, if their type folds. That may take a shuffle.
    fn folded(self) -> Self {
        if self.is_yet_to_fold() { self.shuffle().into() } else { self }
    }

    /// As [`folded`](Self::folded), for a call that shuffles by key. What the job has said about parts is meant for that
    /// later shuffle, which makes them.
    fn folded_before_shuffle(mut self) -> Self {
        let (reducers, partitioner) = (self.reducers, self.mappers.partitioner.take());
        let total_order = std::mem::take(&mut self.total_order);
        let mut folded = self.folded();
        folded.total_order = total_order;
        folded.reducers = reducers;
        folded.mappers.partitioner = partitioner;
        folded
    }

    /// As [`folded`](Self::folded), for a `call` that has one reducer.
    fn folded_for_one_reducer(self, call: &str) -> Self {
        // One part needs no sample to be in order.
        let folded = Self { total_order: false, ..self }.folded();
        if folded.reducers.is_some_and(|count| count != 1) || folded.mappers.partitioner.is_some() {
            folded.refuse(format!("the job calls reducers or partition_by before {call}, which has one reducer"));
        }
        folded.reducers(1)
    }
}
