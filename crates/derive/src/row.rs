//! `#[derive(Row)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Error, Field, Fields, Lifetime, LitStr, Result};

/// A column's name, and its type if `#[row(as = …)]` gives one.
fn parse_attributes(field: &Field) -> Result<(String, Option<String>)> {
    let mut name = field.ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default();
    let mut declared = None;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("row")) {
        attribute.parse_nested_meta(|meta| {
            match meta.path.require_ident()?.to_string().as_str() {
                "name" => name = meta.value()?.parse::<LitStr>()?.value(),
                "as" => declared = Some(meta.value()?.parse::<LitStr>()?.value()),
                _ => return Err(meta.error("expected `name = \"…\"` or `as = \"…\"`")),
            }
            Ok(())
        })?;
    }
    Ok((name, declared))
}

pub fn expand(input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        return Err(Error::new_spanned(name, "Row can be derived only for a struct with named fields"));
    };
    let own_lifetime = input.generics.lifetimes().next().map(|parameter| parameter.lifetime.clone());
    if input.generics.params.len() > usize::from(own_lifetime.is_some()) || fields.named.is_empty() {
        return Err(Error::new_spanned(name, "a Row needs a field, and takes no parameter but one lifetime"));
    }
    let (this, borrowed) = match &own_lifetime {
        Some(lifetime) => (quote!(#name<'static>), quote!(#name<#lifetime>)),
        None => (quote!(#name), quote!(#name)),
    };
    let lifetime: Lifetime = own_lifetime.unwrap_or_else(|| syn::parse_quote!('a));

    let (mut columns, mut reads, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    for (place, field) in fields.named.iter().enumerate() {
        let (member, field_type) = (&field.ident, &field.ty);
        let (column, declared) = parse_attributes(field)?;
        let declared =
            declared.map_or(quote!(::core::option::Option::None), |text| quote!(::core::option::Option::Some(#text)));
        let span = field_type.span();
        columns.push(quote_spanned!(span=> ::howdah::job::column::<#field_type>(#column, #declared)?));
        reads.push(quote_spanned!(span=> #member: ::howdah::job::Cell::read(&columns[#place], row)));
        writes.push(quote_spanned!(span=> ::howdah::job::Cell::write(&value.#member, &mut columns[#place]);));
    }
    let width = columns.len();
    Ok(quote! {
        impl ::howdah::Row for #this {
            type Borrowed<#lifetime> = #borrowed;
            const WIDTH: usize = #width;

            fn columns() -> ::howdah::Result<::std::vec::Vec<::howdah::table::Field>> {
                ::core::result::Result::Ok(<Self as ::howdah::job::Cell>::data_type()?.fields().to_vec())
            }

            #[inline(always)]
            fn read(columns: &[::howdah::table::Column], row: usize) -> Self::Borrowed<'_> {
                #name { #(#reads),* }
            }

            #[inline(always)]
            fn write(value: &Self::Borrowed<'_>, columns: &mut [::howdah::table::Column]) {
                #(#writes)*
            }
        }

        impl<#lifetime> ::howdah::job::Cell<#lifetime> for #borrowed {
            fn data_type() -> ::howdah::Result<::howdah::table::DataType> {
                ::core::result::Result::Ok(::howdah::table::DataType::Struct([#(#columns),*].into()))
            }

            #[inline(always)]
            fn read(column: &#lifetime ::howdah::table::Column, row: usize) -> Self {
                <#this as ::howdah::Row>::read(column.children(), row)
            }

            #[inline(always)]
            fn write(&self, column: &mut ::howdah::table::Column) {
                <#this as ::howdah::Row>::write(self, column.children_mut());
                column.end_struct();
            }
        }
    })
}
