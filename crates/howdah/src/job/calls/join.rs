//! Joins through a shuffle.
//!
//! Both sides emit their values as bytes, after one that tells the side. A key's right values reach the reducer first,
//! and wait in a [`Spool`]. Its left values are then read one by one.

use howdah_core::Result;

use crate::job::datum::{self, Datum, Text};
use crate::job::emit::{Adapter, Emit, Spool};
use crate::job::flow::{Mapped, Reduced};
use crate::job::groups::Groups;
use crate::job::reduce::TypedReducer;

/// The right side has the lesser tag, so that it comes first even if values are sorted.
const RIGHT: u8 = 0;
const LEFT: u8 = 1;

/// Says which pairs a join gives.
pub(super) trait JoinKind<V: Datum, W: Datum>: 'static {
    type Value: Datum;

    /// What to emit, if anything, for a value of each side, or for a value whose key the other side lacks.
    fn value<'a>(left: Option<V::Ref<'a>>, right: Option<W::Ref<'a>>) -> Option<<Self::Value as Datum>::Ref<'a>>;
}

pub(super) struct Inner;
pub(super) struct Left;
pub(super) struct Outer;

impl<V: Datum, W: Datum> JoinKind<V, W> for Inner {
    type Value = (V, W);

    #[inline(always)]
    fn value<'a>(left: Option<V::Ref<'a>>, right: Option<W::Ref<'a>>) -> Option<<Self::Value as Datum>::Ref<'a>> {
        left.zip(right)
    }
}

impl<V: Datum, W: Datum> JoinKind<V, W> for Left {
    type Value = (V, Option<W>);

    #[inline(always)]
    fn value<'a>(left: Option<V::Ref<'a>>, right: Option<W::Ref<'a>>) -> Option<<Self::Value as Datum>::Ref<'a>> {
        Some((left?, right))
    }
}

impl<V: Datum, W: Datum> JoinKind<V, W> for Outer {
    type Value = (Option<V>, Option<W>);

    #[inline(always)]
    fn value<'a>(left: Option<V::Ref<'a>>, right: Option<W::Ref<'a>>) -> Option<<Self::Value as Datum>::Ref<'a>> {
        Some((left, right))
    }
}

/// Emits what a join of the kind `J` gives for two encoded values. `spare` has buffers to reuse.
#[inline(always)]
pub(super) fn emit_joined<K: Datum, V: Datum, W: Datum, J: JoinKind<V, W>>(
    key: K::Ref<'_>,
    [left, right]: [Option<&[u8]>; 2],
    [left_spare, right_spare]: &mut [Vec<u8>; 2],
    out: &mut Emit<K, J::Value>,
) -> Result {
    let left = left.map(|bytes| datum::decode::<V>(bytes, true, left_spare));
    let right = right.map(|bytes| datum::decode::<W>(bytes, true, right_spare));
    match J::value(left, right) {
        Some(value) => out.emit(key, value),
        None => Ok(()),
    }
}

pub(super) fn join<K: Datum, V: Datum, W: Datum, J: JoinKind<V, W>>(
    left: Mapped<K, V>,
    right: Mapped<K, W>,
) -> Reduced<K, J::Value> {
    let left = left.folded_before_shuffle().adapt_values(Tag(LEFT));
    let right = right.folded_before_shuffle().adapt_values(Tag(RIGHT));
    right.union_for("join", left).reduced(TypedReducer::new(false, reduce::<K, V, W, J>)).known_to_be_folded()
}

fn reduce<K: Datum, V: Datum, W: Datum, J: JoinKind<V, W>>(
    groups: &mut Groups<K, Text>,
    out: &mut Emit<K, J::Value>,
) -> Result {
    let mut rights = Spool::new(out.ctx());
    let mut spare = Default::default();
    while let Some((key, values)) = groups.next()? {
        rights.clear();
        let mut has_left = false;
        while let Some(tagged) = values.next()? {
            let (tag, value) = (tagged[0], &tagged[1..]);
            if tag == RIGHT {
                rights.push(value).map_err(|error| out.fail(error))?;
                continue;
            }
            has_left = true;
            if rights.is_empty() {
                emit_joined::<K, V, W, J>(key, [Some(value), None], &mut spare, out)?;
            }
            rights.for_each(|right| emit_joined::<K, V, W, J>(key, [Some(value), Some(right)], &mut spare, out))?;
        }
        if !has_left {
            rights.for_each(|right| emit_joined::<K, V, W, J>(key, [None, Some(right)], &mut spare, out))?;
        }
    }
    Ok(())
}

/// Encodes each value after the tag of its side.
struct Tag(u8);

impl<K: Datum, V: Datum> Adapter<K, V, K, Text> for Tag {
    fn run<T>(&self, out: &mut Emit<K, Text>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        let mut tagged = vec![self.0];
        let tag = |key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Emit<K, Text>| {
            tagged.truncate(1);
            V::encode(value, true, &mut tagged);
            out.emit(key, &tagged)
        };
        out.pipe::<K, V, T>(tag, produce)
    }
}
