//! `distinct`: each pair becomes a key, whose values fold into one.

use std::marker::PhantomData;

use howdah_core::Result;

use crate::job::datum::{Datum, Decoder, Lender};
use crate::job::emit::{Adapter, Emit};
use crate::job::flow::{Mapped, Reduced};

pub(super) fn distinct<K: Datum, V: Datum>(mut pairs: Mapped<K, V>) -> Reduced<K, V> {
    if V::FOLDS {
        return pairs.shuffle();
    }
    let partitioner = pairs.mappers.partitioner.take();
    let mut seen = pairs.adapt(PairAsKey);
    if let Some(choose) = partitioner {
        seen = seen.partition_by(move |(key, _), reducers| choose(key, reducers));
    }
    seen.reduce(|(key, value), _, out| out.emit(key, value))
}

struct PairAsKey;

impl<K: Datum, V: Datum> Adapter<K, V, Pair<K, V>, Seen> for PairAsKey {
    fn run<T>(
        &self,
        out: &mut Emit<Pair<K, V>, Seen>,
        produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>,
    ) -> Result<T> {
        let mut lender = Lender::default();
        out.pipe::<K, V, T>(|key, value, out| out.emit(lender.pair::<K, V>(key, value), ()), produce)
    }
}

/// A tuple that goes to the reducer of its first field, so that a key's values stay in one part.
struct Pair<K, V>(PhantomData<(K, V)>);

impl<K: Datum, V: Datum> Datum for Pair<K, V> {
    type Ref<'a> = (K::Ref<'a>, V::Ref<'a>);

    #[inline(always)]
    fn encode(pair: Self::Ref<'_>, last: bool, out: &mut Vec<u8>) {
        <(K, V)>::encode(pair, last, out);
    }

    #[inline(always)]
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Self::Ref<'a> {
        <(K, V)>::decode(from, last)
    }

    fn print(pair: Self::Ref<'_>, out: &mut Vec<u8>) {
        <(K, V)>::print(pair, out);
    }

    #[inline(always)]
    fn hadoop_hash((key, _): Self::Ref<'_>) -> i32 {
        K::hadoop_hash(key)
    }
}

/// A value that says nothing, and folds.
struct Seen;

impl Datum for Seen {
    type Ref<'a> = ();
    const FOLDS: bool = true;

    fn encode((): (), _: bool, _: &mut Vec<u8>) {}

    fn decode(_: &mut Decoder<'_>, _: bool) {}

    fn print((): (), _: &mut Vec<u8>) {}

    fn hadoop_hash((): ()) -> i32 {
        0
    }

    fn detach((): ()) -> Option<()> {
        Some(())
    }
}
