//! Joins without a shuffle: the mappers look each key up in a table of the small side.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_engine::{LookupBuilder, Probes};
use parking_lot::RwLock;

use super::join::{JoinKind, emit_joined};
use crate::job::dataset::Dataset;
use crate::job::datum::{self, Datum};
use crate::job::emit::{Adapter, Emit};
use crate::job::flow::Mapped;
use crate::job::lookup::{DatasetReader, Lookup, LookupTable};

pub(super) fn join<K: Datum, V: Datum, W: Datum, J: JoinKind<V, W>>(
    left: Mapped<K, V>,
    small: Dataset<K, W>,
) -> Mapped<K, J::Value> {
    if !Rc::ptr_eq(&left.draft, &small.draft) {
        left.refuse("join_small joins the inputs of two different jobs");
    }
    let table = Arc::new(SmallSide::default());
    let mut joined = left.folded().adapt_values(Probe::<W, J> { table: table.clone(), types: PhantomData });
    joined.lookups.push(Lookup { dataset: small.id(), table });
    Mapped { is_folded: true, ..joined }
}

/// The table, while the step's mappers run. A loop has other pairs in it for each round.
#[derive(Default)]
struct SmallSide(RwLock<Option<Arc<howdah_engine::Lookup>>>);

impl LookupTable for SmallSide {
    fn load(&self, pairs: &mut DatasetReader, memory: usize) -> Result {
        let mut builder = LookupBuilder::new(memory);
        pairs.for_each(|key, value| if builder.push(key, value)? { Ok(()) } else { Err(too_large(memory)) })?;
        let table = builder.finish()?.ok_or_else(|| too_large(memory))?;
        *self.0.write() = Some(Arc::new(table));
        Ok(())
    }

    fn unload(&self) {
        *self.0.write() = None;
    }
}

fn too_large(memory: usize) -> Error {
    let mebibytes = memory as f64 / f64::from(1 << 20);
    Error::usage(format!("the small side of join_small does not fit in {mebibytes:.1} MiB, its share of the memory"))
        .with_hint("call join or left_join, which take sides of any size, or raise howdah.memory")
}

/// Looks up each pair's key. Pairs wait in batches, so that their cache misses overlap.
struct Probe<W, J> {
    table: Arc<SmallSide>,
    types: PhantomData<fn() -> (W, J)>,
}

impl<K: Datum, V: Datum, W: Datum, J: JoinKind<V, W>> Adapter<K, V, K, J::Value> for Probe<W, J> {
    fn run<T>(&self, out: &mut Emit<K, J::Value>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        // A thread that is stuck must not hold the lock, or a failed job could not end.
        let table = self.table.0.read().clone();
        let table = table.ok_or_else(|| Error::msg("the small side of join_small is not loaded"))?;
        let mut probes = Probes::new(&table);
        let (mut key_buffer, mut value_buffer, mut spare) = Default::default();
        let probe = |key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Emit<K, J::Value>| {
            let key = datum::encode::<K>(key, true, &mut key_buffer);
            let is_full = probes.push(key, datum::encode::<V>(value, true, &mut value_buffer));
            if is_full { drain::<K, V, W, J>(&mut probes, &mut spare, out) } else { Ok(()) }
        };
        let produced = out.pipe::<K, V, T>(probe, produce)?;
        drain::<K, V, W, J>(&mut probes, &mut spare, out)?;
        Ok(produced)
    }
}

#[inline(never)]
fn drain<K: Datum, V: Datum, W: Datum, J: JoinKind<V, W>>(
    probes: &mut Probes,
    (key_spare, value_spare): &mut (Vec<u8>, [Vec<u8>; 2]),
    out: &mut Emit<K, J::Value>,
) -> Result {
    out.for_earlier_records(|out| {
        probes.drain(|key, left, matches| {
            let key = datum::decode::<K>(key, true, key_spare);
            if matches.is_empty() {
                return emit_joined::<K, V, W, J>(key, [Some(left), None], value_spare, out);
            }
            for right in matches {
                emit_joined::<K, V, W, J>(key, [Some(left), Some(right)], value_spare, out)?;
            }
            Ok(())
        })
    })
}
