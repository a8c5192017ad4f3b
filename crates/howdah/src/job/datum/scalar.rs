//! Numbers, `bool` and `()`.

use howdah_core::wire::{self, Type};

use super::{Datum, Decoder};

/// What all types that borrow nothing have in common.
macro_rules! owned {
    () => {
        type Ref<'a> = Self;

        #[inline(always)]
        fn detach(value: Self) -> Option<Self> {
            Some(value)
        }

        #[inline(always)]
        fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
            Some(value)
        }
    };
}

pub(super) use owned;

/// Big-endian, offset by the least value so that negative numbers come first. A type that no Writable holds in full is
/// written to a SequenceFile as text.
macro_rules! integers {
    ($($type:ty $(as $writable:ident($java:ty))?),*) => {$(
        impl Datum for $type {
            owned!();

            #[inline(always)]
            fn encode(number: Self, _: bool, out: &mut Vec<u8>) {
                out.extend_from_slice(&(number ^ Self::MIN).to_be_bytes());
            }

            #[inline(always)]
            fn decode(from: &mut Decoder<'_>, _: bool) -> Self {
                Self::from_be_bytes(from.take()) ^ Self::MIN
            }

            #[inline(always)]
            fn print(number: Self, out: &mut Vec<u8>) {
                wire::print_int(out, number);
            }

            #[inline(always)]
            fn hadoop_hash(number: Self) -> i32 {
                number as i32
            }

            #[inline(always)]
            fn to_index(number: Self) -> Option<usize> {
                number.try_into().ok()
            }

            #[inline(always)]
            fn from_index(index: usize) -> Option<Self> {
                index.try_into().ok()
            }

            $(
                const WRITABLE: Type = Type::$writable;

                fn write_payload(number: Self, out: &mut Vec<u8>) {
                    let number = <$java>::try_from(number).expect(concat!("too large for a ", stringify!($writable), "Writable"));
                    out.extend_from_slice(&number.to_be_bytes());
                }
            )?
        }
    )*};
}

integers!(i8 as Byte(i8), i16 as Short(i16), i32 as Int(i32), i64 as Long(i64), i128);
integers!(u8 as Int(i32), u16 as Int(i32), u32 as Long(i64), u64 as Long(i64), usize as Long(i64), u128);

/// Ordered as by `total_cmp`: the bits of a negative number, but for its sign, are inverted.
macro_rules! floats {
    ($($type:ty, $bits:ty, $writable:ident, $print:ident;)*) => {$(
        impl Datum for $type {
            owned!();
            const WRITABLE: Type = Type::$writable;

            #[inline(always)]
            fn encode(number: Self, last: bool, out: &mut Vec<u8>) {
                let bits = number.to_bits().cast_signed();
                <$bits>::encode(if bits < 0 { bits ^ <$bits>::MAX } else { bits }, last, out);
            }

            #[inline(always)]
            fn decode(from: &mut Decoder<'_>, last: bool) -> Self {
                let bits = <$bits>::decode(from, last);
                Self::from_bits(if bits < 0 { bits ^ <$bits>::MAX } else { bits }.cast_unsigned())
            }

            fn print(number: Self, out: &mut Vec<u8>) {
                wire::$print(out, number);
            }

            fn hadoop_hash(number: Self) -> i32 {
                number.to_bits() as i32
            }

            fn write_payload(number: Self, out: &mut Vec<u8>) {
                out.extend_from_slice(&number.to_be_bytes());
            }
        }
    )*};
}

floats! {
    f32, i32, Float, print_float;
    f64, i64, Double, print_double;
}

impl Datum for bool {
    owned!();
    const WRITABLE: Type = Type::Boolean;

    #[inline(always)]
    fn encode(value: Self, _: bool, out: &mut Vec<u8>) {
        out.push(value.into());
    }

    #[inline(always)]
    fn decode(from: &mut Decoder<'_>, _: bool) -> Self {
        from.take() != [0]
    }

    fn print(value: Self, out: &mut Vec<u8>) {
        out.extend_from_slice(if value { b"true" } else { b"false" });
    }

    fn hadoop_hash(value: Self) -> i32 {
        (!value).into()
    }

    fn write_payload(value: Self, out: &mut Vec<u8>) {
        out.push(value.into());
    }
}

/// Hadoop's `NullWritable`.
impl Datum for () {
    owned!();
    const WRITABLE: Type = Type::Null;

    fn encode((): Self, _: bool, _: &mut Vec<u8>) {}

    fn decode(_: &mut Decoder<'_>, _: bool) {}

    fn print((): Self, _: &mut Vec<u8>) {}

    fn hadoop_hash((): Self) -> i32 {
        0
    }
}
