//! Types that are made of others.

use std::marker::PhantomData;

use howdah_core::Result;
use howdah_core::wire::Type;

use super::{Datum, Decoder};

/// The items of a [`Datum`] that looks to mappers, reducers and output just as `$inner` does.
macro_rules! looks_like {
    ($inner:ty) => {
        type Ref<'a> = <$inner as Datum>::Ref<'a>;
        const WRITABLE: Type = <$inner>::WRITABLE;

        #[inline(always)]
        fn print(value: Self::Ref<'_>, out: &mut Vec<u8>) {
            <$inner as Datum>::print(value, out);
        }

        #[inline(always)]
        fn hadoop_hash(value: Self::Ref<'_>) -> i32 {
            <$inner>::hadoop_hash(value)
        }

        fn write_payload(value: Self::Ref<'_>, out: &mut Vec<u8>) {
            <$inner>::write_payload(value, out);
        }

        #[inline(always)]
        fn detach(value: Self::Ref<'_>) -> Option<Self::Ref<'static>> {
            <$inner>::detach(value)
        }

        #[inline(always)]
        fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
            <$inner>::shorten(value)
        }
    };
}
pub(super) use looks_like;

/// A `T` that sorts from greatest to least.
pub struct Desc<T>(PhantomData<T>);

impl<T: Datum> Datum for Desc<T> {
    looks_like!(T);

    #[inline(always)]
    fn encode(value: Self::Ref<'_>, _: bool, out: &mut Vec<u8>) {
        let start = out.len();
        T::encode(value, false, out);
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }

    #[inline(always)]
    fn decode<'a>(from: &mut Decoder<'a>, _: bool) -> Self::Ref<'a> {
        from.flip = !from.flip;
        let value = T::decode(from, false);
        from.flip = !from.flip;
        value
    }
}

/// `None` sorts first, and prints as nothing.
impl<T: Datum> Datum for Option<T> {
    type Ref<'a> = Option<T::Ref<'a>>;

    #[inline(always)]
    fn encode(value: Self::Ref<'_>, last: bool, out: &mut Vec<u8>) {
        bool::encode(value.is_some(), false, out);
        if let Some(value) = value {
            T::encode(value, last, out);
        }
    }

    #[inline(always)]
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Self::Ref<'a> {
        bool::decode(from, false).then(|| T::decode(from, last))
    }

    fn print(value: Self::Ref<'_>, out: &mut Vec<u8>) {
        if let Some(value) = value {
            T::print(value, out);
        }
    }

    fn hadoop_hash(value: Self::Ref<'_>) -> i32 {
        value.map_or(0, T::hadoop_hash)
    }

    fn detach(value: Self::Ref<'_>) -> Option<Self::Ref<'static>> {
        value.map_or(Some(None), |value| T::detach(value).map(Some))
    }

    #[inline(always)]
    fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
        value.map_or(Some(None), |value| T::shorten(value).map(Some))
    }
}

/// A tuple sorts and folds field by field, and prints its fields between tabs.
macro_rules! tuple {
    ($($Type:ident $at:tt)*; $Last:ident $last_at:tt) => {
        impl<$($Type: Datum,)* $Last: Datum> Datum for ($($Type,)* $Last,) {
            type Ref<'a> = ($($Type::Ref<'a>,)* $Last::Ref<'a>,);
            const FOLDS: bool = $($Type::FOLDS &&)* $Last::FOLDS;
            const FOLDS_IN_ORDER: bool = $($Type::FOLDS_IN_ORDER ||)* $Last::FOLDS_IN_ORDER;

            #[inline(always)]
            fn encode(value: Self::Ref<'_>, last: bool, out: &mut Vec<u8>) {
                $($Type::encode(value.$at, false, out);)*
                $Last::encode(value.$last_at, last, out);
            }

            #[inline(always)]
            fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Self::Ref<'a> {
                ($($Type::decode(from, false),)* $Last::decode(from, last),)
            }

            #[inline(always)]
            fn print(value: Self::Ref<'_>, out: &mut Vec<u8>) {
                $($Type::print(value.$at, out); out.push(b'\t');)*
                $Last::print(value.$last_at, out);
            }

            #[inline]
            fn hadoop_hash(value: Self::Ref<'_>) -> i32 {
                let hashes = [$($Type::hadoop_hash(value.$at),)* $Last::hadoop_hash(value.$last_at)];
                hashes.into_iter().fold(0, |hash: i32, next| hash.wrapping_mul(31).wrapping_add(next))
            }

            #[inline(always)]
            fn detach(value: Self::Ref<'_>) -> Option<Self::Ref<'static>> {
                Some(($($Type::detach(value.$at)?,)* $Last::detach(value.$last_at)?,))
            }

            #[inline(always)]
            fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
                Some(($($Type::shorten(value.$at)?,)* $Last::shorten(value.$last_at)?,))
            }

            #[inline(always)]
            fn fold(total: &mut Self::Ref<'static>, next: Self::Ref<'static>) -> Result {
                $($Type::fold(&mut total.$at, next.$at)?;)*
                $Last::fold(&mut total.$last_at, next.$last_at)
            }
        }
    };
}

tuple!(; A 0);
tuple!(A 0; B 1);
tuple!(A 0 B 1; C 2);
tuple!(A 0 B 1 C 2; D 3);
tuple!(A 0 B 1 C 2 D 3; E 4);
tuple!(A 0 B 1 C 2 D 3 E 4; F 5);
