//! The derives of howdah. Each is documented with its trait.

mod datum;
mod row;

use syn::Error;

/// Makes a struct a key or a value.
#[proc_macro_derive(Datum, attributes(datum))]
pub fn derive_datum(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(datum::expand).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a struct the row of a table.
#[proc_macro_derive(Row, attributes(row))]
pub fn derive_row(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(row::expand).unwrap_or_else(Error::into_compile_error).into()
}
