//! Types that can be keys and values.

mod compound;
mod folds;
mod scalar;
mod table;
#[cfg(test)]
mod tests;
mod text;

use howdah_core::wire::Type;
use howdah_core::{Error, Result};

pub use compound::Desc;
pub use folds::{Max, Min, Sum};
pub use text::Text;

/// A type of key or value.
///
/// It is there for [`Text`], `&str`, the integers, `f64`, `f32`, `bool`, `()`, `Option`, tuples, [`Desc`] and the
/// folds [`Sum`], [`Min`] and [`Max`]. Derive it for a struct of those, which sorts field by field and prints its
/// fields between tabs:
///
/// ```
/// use howdah::prelude::*;
///
/// #[derive(Clone, Copy, Datum)]
/// struct Visit<'a> {
///     #[datum(as = Desc<u64>)]
///     time: u64,
///     page: &'a str,
/// }
///
/// fn newest_first(job: &mut Job) -> Result<Plan> {
///     job.lines()
///         .map(|line, out: &mut Emit<Visit<'static>, ()>| {
///             let [time, page] = fields(line, b' ')?;
///             out.emit(Visit { time: parse(time)?, page: str::from_utf8(page)? }, ())
///         })
///         .shuffle()
///         .write()
/// }
///
/// assert_eq!(howdah::test(newest_first).run("9 /a\n10 /b")?.text, "10\t/b\n9\t/a\n");
/// # Ok::<(), howdah::Error>(())
/// ```
///
/// A struct folds when all its fields do, or by a function of your own, named as in `#[datum(fold = merge)]`, with
/// the signature of [`fold`](Self::fold). Such a function may meet the values in any order and grouping. If that
/// matters to it, as when it adds floats, write `#[datum(fold_in_order = merge)]`. `#[datum(print = show)]` replaces
/// [`print`](Self::print).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key or a value",
    label = "not a `Datum`",
    note = "for a `String`, write `&str` and emit `&text`; for a `Vec<u8>`, write `Text`: `emit` copies what it needs",
    note = "for a struct of your own, write `#[derive(Clone, Copy, Datum)]` above it",
    note = "`Sum`, `Min` and `Max` take numbers of 32 bits or more: write `Sum<u64>`, `Sum<i64>` or `Sum<f64>`"
)]
pub trait Datum: 'static {
    /// What mappers and reducers handle: a value that may borrow.
    type Ref<'a>: Copy + Send;

    /// The Writable that stands for it in a SequenceFile. Where that is [`Type::Null`], text output leaves it out,
    /// separator and all.
    const WRITABLE: Type = Type::Text;

    /// Whether the values of a key are [folded](Self::fold) into one, as early as in the mapper.
    const FOLDS: bool = false;

    /// Whether the result of folding depends on the order, as a sum of floats does. Such values are folded only in the
    /// reducer, one by one in input order, so that the result is the same however the work is divided.
    const FOLDS_IN_ORDER: bool = false;

    /// Whether mappers fold just those values that [detach](Self::detach). The reducer gets their totals and the other
    /// values, in no fixed order.
    #[doc(hidden)]
    const FOLDS_SOME: bool = false;

    /// Appends bytes that sort as the value does. Unless nothing follows them (`last`), they also show where they end.
    fn encode(value: Self::Ref<'_>, last: bool, out: &mut Vec<u8>);

    /// Takes what [`encode`](Self::encode) wrote.
    fn decode<'a>(from: &mut Decoder<'a>, last: bool) -> Self::Ref<'a>;

    /// Appends it as text.
    fn print(value: Self::Ref<'_>, out: &mut Vec<u8>);

    /// The `hashCode` of the matching Writable, which chooses a key's reducer.
    fn hadoop_hash(value: Self::Ref<'_>) -> i32;

    /// Appends the payload of its [`WRITABLE`](Self::WRITABLE).
    fn write_payload(value: Self::Ref<'_>, out: &mut Vec<u8>) {
        Self::print(value, out);
    }

    /// Whether text output leaves it out, separator and all.
    #[doc(hidden)]
    #[inline(always)]
    fn is_absent(_value: Self::Ref<'_>) -> bool {
        Self::WRITABLE == Type::Null
    }

    /// Its encoding in last place, if the value holds that as it is. This spares a copy.
    #[inline(always)]
    fn as_encoded<'a>(_value: Self::Ref<'a>) -> Option<&'a [u8]> {
        None
    }

    /// The value, if it borrows nothing. A type that folds never borrows.
    #[inline(always)]
    fn detach(_value: Self::Ref<'_>) -> Option<Self::Ref<'static>> {
        None
    }

    /// The same value with a shorter lifetime: `Some(value)`, which generic code cannot write. This spares a copy.
    #[inline(always)]
    fn shorten<'long: 'short, 'short>(_value: Self::Ref<'long>) -> Option<Self::Ref<'short>> {
        None
    }

    /// The number that a key is, if its type is an integer. Values fold faster under such keys.
    #[doc(hidden)]
    #[inline(always)]
    fn to_index(_key: Self::Ref<'_>) -> Option<usize> {
        None
    }

    /// The key that has this [index](Self::to_index).
    #[doc(hidden)]
    #[inline(always)]
    fn from_index(_index: usize) -> Option<Self::Ref<'static>> {
        None
    }

    /// Merges `next` into `total`. The order and grouping of merges must not matter, unless the type
    /// [folds in order](Self::FOLDS_IN_ORDER).
    fn fold(_total: &mut Self::Ref<'static>, _next: Self::Ref<'static>) -> Result {
        Ok(())
    }
}

/// Encoded fields, being read.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    /// Room for text that cannot be lent as it is stored.
    spare: &'a mut [u8],
    /// All ones inside a [`Desc`], whose bytes are inverted.
    flip: u8,
}

impl<'a> Decoder<'a> {
    /// Takes `N` bytes.
    #[inline(always)]
    pub fn take<const N: usize>(&mut self) -> [u8; N] {
        let (taken, rest) = self.bytes.split_first_chunk::<N>().expect("a record ends inside a field");
        self.bytes = rest;
        taken.map(|byte| byte ^ self.flip)
    }
}

/// Decodes one whole key or value. `spare` is a buffer to reuse.
#[inline(always)]
pub(super) fn decode<'a, T: Datum>(bytes: &'a [u8], last: bool, spare: &'a mut Vec<u8>) -> T::Ref<'a> {
    if spare.len() < bytes.len() {
        std::hint::cold_path();
        spare.resize(bytes.len(), 0);
    }
    T::decode(&mut Decoder { bytes, spare, flip: 0 }, last)
}

/// Decodes a number or a text that was encoded in last place, which needs no buffer.
pub(super) fn decode_single<T: Datum>(bytes: &[u8]) -> T::Ref<'_> {
    T::decode(&mut Decoder { bytes, spare: &mut [], flip: 0 }, true)
}

/// Encodes one whole key or value. `buffer` is a buffer to reuse.
#[inline(always)]
pub(super) fn encode<'a: 'b, 'b, T: Datum>(value: T::Ref<'a>, last: bool, buffer: &'b mut Vec<u8>) -> &'b [u8] {
    if last && let Some(bytes) = T::as_encoded(value) {
        return bytes;
    }
    buffer.clear();
    T::encode(value, last, buffer);
    buffer
}

/// Gives a key and a value one lifetime, which they need to be fields of one tuple.
#[derive(Default)]
pub(super) struct Lender {
    encoded: Vec<u8>,
    spare: Vec<u8>,
}

impl Lender {
    #[inline(always)]
    pub fn pair<'k: 'a, 'v: 'a, 'a, K: Datum, V: Datum>(
        &'a mut self,
        key: K::Ref<'k>,
        value: V::Ref<'v>,
    ) -> (K::Ref<'a>, V::Ref<'a>) {
        if let (Some(key), Some(value)) = (K::shorten(key), V::shorten(value)) {
            return (key, value);
        }
        decode::<(K, V)>(encode_pair::<K, V>(key, value, &mut self.encoded), true, &mut self.spare)
    }
}

/// Encodes a key and a value as the tuple of them. `buffer` is a buffer to reuse.
#[inline(always)]
pub(super) fn encode_pair<'b, K: Datum, V: Datum>(
    key: K::Ref<'_>,
    value: V::Ref<'_>,
    buffer: &'b mut Vec<u8>,
) -> &'b [u8] {
    buffer.clear();
    K::encode(key, false, buffer);
    V::encode(value, true, buffer);
    buffer
}

/// Says in `error` what was being done to which encoded key.
#[cold]
pub(super) fn name_key<K: Datum>(error: Error, doing: &str, key: &[u8], last: bool) -> Error {
    name_decoded_key::<K>(error, doing, decode::<K>(key, last, &mut Vec::new()))
}

/// Says in `error` what was being done to which key.
#[cold]
pub(super) fn name_decoded_key<K: Datum>(error: Error, doing: &str, key: K::Ref<'_>) -> Error {
    let mut text = Vec::new();
    K::print(key, &mut text);
    error.context(format!("{doing} key {}", super::excerpt(&text)))
}

/// Whether mappers fold values of this type, which does the work of a combiner.
#[inline(always)]
pub(super) const fn combines<T: Datum>() -> bool {
    T::FOLDS && !T::FOLDS_IN_ORDER || T::FOLDS_SOME
}

/// A value of a type that folds, free of the record that it came from.
#[inline(always)]
pub(super) fn detached<T: Datum>(value: T::Ref<'_>) -> T::Ref<'static> {
    T::detach(value).expect("a type that folds must not borrow")
}
