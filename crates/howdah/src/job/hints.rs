//! Implementations that never apply. They are here so that the compiler says what to write in their place.

use super::datum::Datum;
use super::groups::Values;

/// No type implements it.
#[diagnostic::on_unimplemented(
    message = "a key's values are not an iterator: each is lent until the next is read, and reading can fail",
    label = "not an iterator",
    note = "write `while let Some(value) = values.next()? {{ … }}`"
)]
pub trait ReadByNext {}

#[doc(hidden)]
impl<V: Datum + ReadByNext> Iterator for Values<'_, '_, V> {
    type Item = V::Ref<'static>;

    fn next(&mut self) -> Option<Self::Item> {
        unreachable!("no type implements ReadByNext")
    }
}
