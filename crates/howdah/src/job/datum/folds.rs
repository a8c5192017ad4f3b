//! Values that merge into one for each key.

use std::marker::PhantomData;

use howdah_core::wire::Type;
use howdah_core::{Error, Result};
use howdah_table::{Date, Decimal, Timestamp};

use super::compound::looks_like;
use super::{Datum, Decoder};

/// The sum of a key's numbers. An integer that overflows fails the job.
///
/// A sum of floats depends on the order of adding, so floats are added in input order, in the reducer. That is slower
/// than a sum of integers, which mappers add up.
pub struct Sum<T>(PhantomData<T>);

/// The least of a key's numbers.
pub struct Min<T>(PhantomData<T>);

/// The greatest of a key's numbers.
pub struct Max<T>(PhantomData<T>);

macro_rules! fold {
    ($Fold:ident of $($type:ty $(where $in_order:ident)?),*: |$total:ident, $next:ident| $merged:expr) => {$(
        impl Datum for $Fold<$type> {
            looks_like!($type);
            const FOLDS: bool = true;
            $(const $in_order: bool = true;)?

            #[inline(always)]
            fn encode(number: $type, last: bool, out: &mut Vec<u8>) {
                <$type>::encode(number, last, out);
            }

            #[inline(always)]
            fn decode(from: &mut Decoder<'_>, last: bool) -> $type {
                <$type>::decode(from, last)
            }

            #[inline(always)]
            fn fold(slot: &mut $type, $next: $type) -> Result {
                let $total = *slot;
                *slot = $merged;
                Ok(())
            }
        }
    )*};
}

#[cold]
fn overflow<T>(_: T) -> Error {
    Error::user_code(format!("a sum does not fit in {}", std::any::type_name::<T>())).with_hint("sum in a wider type")
}

fold!(Sum of i32, i64, i128, u32, u64, u128, usize: |total, next| total.checked_add(next).ok_or_else(|| overflow(next))?);
fold!(Sum of f32 where FOLDS_IN_ORDER, f64 where FOLDS_IN_ORDER: |total, next| total + next);
fold!(Min of i32, i64, i128, u32, u64, u128, usize: |total, next| total.min(next));
fold!(Max of i32, i64, i128, u32, u64, u128, usize: |total, next| total.max(next));
fold!(Min of Date, Decimal, Timestamp: |total, next| total.min(next));
fold!(Max of Date, Decimal, Timestamp: |total, next| total.max(next));
fold!(Min of f32, f64: |total, next| if next.total_cmp(&total).is_lt() { next } else { total });
fold!(Max of f32, f64: |total, next| if next.total_cmp(&total).is_gt() { next } else { total });
