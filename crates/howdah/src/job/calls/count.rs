//! `count` and `count_per_key`.

use howdah_core::Result;

use crate::job::datum::{Datum, Sum};
use crate::job::emit::{Adapter, EachPair, Emit};
use crate::job::flow::{Mapped, Reduced};

pub(super) fn per_key<K: Datum, V: Datum>(pairs: Mapped<K, V>) -> Reduced<K, u64> {
    let one = |key: K::Ref<'_>, _: V::Ref<'_>, out: &mut Emit<K, Sum<u64>>| out.emit(key, 1);
    pairs.folded_before_shuffle().adapt_values(EachPair(one)).reduce(|key, counts, out| {
        let count = counts.next()?.unwrap_or(0);
        out.emit(key, count)
    })
}

pub(super) fn of_all<K: Datum, V: Datum>(pairs: Mapped<K, V>) -> Reduced<(), u64> {
    // `reduce` would not be called if there were no pair, and the answer is then 0.
    pairs.folded_for_one_reducer("count").adapt(CountAll).reduce_task(|groups, out| {
        let count = match groups.next()? {
            Some(((), counts)) => counts.next()?,
            None => None,
        };
        out.emit((), count.unwrap_or(0))
    })
}

/// Emits one count for each piece of input.
struct CountAll;

impl<K: Datum, V: Datum> Adapter<K, V, (), Sum<u64>> for CountAll {
    fn run<T>(&self, out: &mut Emit<(), Sum<u64>>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        let mut count = 0;
        let count_one = |_: K::Ref<'_>, _: V::Ref<'_>, _: &mut Emit<(), Sum<u64>>| {
            count += 1;
            Ok(())
        };
        let produced = out.pipe::<K, V, T>(count_one, produce)?;
        out.emit((), count)?;
        Ok(produced)
    }
}
