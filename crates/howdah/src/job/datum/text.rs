//! Text and bytes.
//!
//! In last place they are stored as they are. Elsewhere a zero byte ends them, and the bytes 0 and 1 are written as
//! `1 1` and `1 2`, which keeps their order.

use howdah_core::{partition, scan};
use howdah_engine::bytes;
use wide::u8x16;

use super::{Datum, Decoder};

/// Any bytes, as Hadoop's `Text` holds them. Mappers and reducers see a `&[u8]`.
pub type Text = &'static [u8];

const END: u8 = 0;
const ESCAPE: u8 = 1;

/// The place of the first [`END`] or [`ESCAPE`].
#[inline(always)]
fn first_special(text: &[u8], flip: u8) -> Option<usize> {
    scan::positions(text, |lane| (lane & u8x16::splat(!1)).simd_eq(u8x16::splat(flip & !1))).next()
}

impl Datum for &'static [u8] {
    type Ref<'a> = &'a [u8];

    #[inline(always)]
    fn encode(mut text: &[u8], last: bool, out: &mut Vec<u8>) {
        if last {
            return bytes::append(out, text);
        }
        while let Some(at) = first_special(text, 0) {
            out.extend_from_slice(&text[..at]);
            out.extend_from_slice(&[ESCAPE, text[at] + 1]);
            text = &text[at + 1..];
        }
        bytes::append(out, text);
        out.push(END);
    }

    #[inline(always)]
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> &'a [u8] {
        if last {
            return std::mem::take(&mut from.bytes);
        }
        match first_special(from.bytes, from.flip).map(|at| from.bytes.split_at(at)) {
            Some((text, [END, rest @ ..])) if from.flip == 0 => {
                from.bytes = rest;
                text
            }
            _ => unescape(from),
        }
    }

    #[inline(always)]
    fn print(text: &[u8], out: &mut Vec<u8>) {
        bytes::append(out, text);
    }

    #[inline]
    fn hadoop_hash(text: &[u8]) -> i32 {
        partition::hash_bytes(text)
    }

    #[inline(always)]
    fn as_encoded<'a>(text: Self::Ref<'a>) -> Option<&'a [u8]> {
        Some(text)
    }

    #[inline(always)]
    fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
        Some(value)
    }
}

fn unescape<'a>(from: &mut Decoder<'a>) -> &'a [u8] {
    let mut len = 0;
    loop {
        from.spare[len] = match from.take() {
            [END] => return from.spare.split_off_mut(..len).unwrap_or_default(),
            [ESCAPE] => from.take::<1>()[0] - 1,
            [byte] => byte,
        };
        len += 1;
    }
}

impl Datum for &'static str {
    type Ref<'a> = &'a str;

    #[inline(always)]
    fn encode(text: &str, last: bool, out: &mut Vec<u8>) {
        Text::encode(text.as_bytes(), last, out);
    }

    #[inline(always)]
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> &'a str {
        str::from_utf8(Text::decode(from, last)).expect("it was a str when it was encoded")
    }

    #[inline(always)]
    fn print(text: &str, out: &mut Vec<u8>) {
        Text::print(text.as_bytes(), out);
    }

    #[inline]
    fn hadoop_hash(text: &str) -> i32 {
        Text::hadoop_hash(text.as_bytes())
    }

    #[inline(always)]
    fn as_encoded<'a>(text: Self::Ref<'a>) -> Option<&'a [u8]> {
        Some(text.as_bytes())
    }

    #[inline(always)]
    fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
        Some(value)
    }
}
