//! `#[derive(Datum)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Data, DeriveInput, Error, Lifetime, Path, Result, Type};

/// What `#[datum(…)]` may say: `as` on a field, the others on the struct.
#[derive(Default)]
struct DatumAttributes {
    stored_as: Option<Type>,
    fold: Option<Path>,
    /// Whether `fold` was given as `fold_in_order`.
    in_order: bool,
    print: Option<Path>,
}

fn parse_attributes(attributes: &[Attribute], on_field: bool) -> Result<DatumAttributes> {
    let mut parsed = DatumAttributes::default();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("datum")) {
        attribute.parse_nested_meta(|meta| {
            match meta.path.require_ident()?.to_string().as_str() {
                "as" if on_field => parsed.stored_as = Some(meta.value()?.parse()?),
                name @ ("fold" | "fold_in_order") if !on_field => {
                    parsed.fold = Some(meta.value()?.parse()?);
                    parsed.in_order = name == "fold_in_order";
                }
                "print" if !on_field => parsed.print = Some(meta.value()?.parse()?),
                _ => {
                    return Err(
                        meta.error("expected `as` on a field, or `fold`, `fold_in_order` or `print` on the struct")
                    );
                }
            }
            Ok(())
        })?;
    }
    Ok(parsed)
}

/// Replaces every lifetime in a type with `'static`, the form for which `Datum` is implemented.
struct MakeStatic;

impl VisitMut for MakeStatic {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = syn::parse_quote!('static);
    }
}

/// Refuses the types that are often tried for a field and never work. The compiler's own errors would be many, and
/// about code that the user has not written.
fn check_field_type<'a>(owner: &syn::Ident, ty: &'a Type) -> Result<&'a Type> {
    let borrow = |borrowed: &str| format!("a field borrows its text: write `&'a {borrowed}`, in `struct {owner}<'a>`");
    let Type::Path(path) = ty else { return Ok(ty) };
    let Some(last) = path.path.segments.last() else { return Ok(ty) };
    let argument = match &last.arguments {
        syn::PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    };
    let advice = match (last.ident.to_string().as_str(), argument) {
        ("String", None) => borrow("str"),
        ("Text", None) => borrow("[u8]"),
        ("Vec", Some(syn::GenericArgument::Type(Type::Path(item)))) if item.path.is_ident("u8") => borrow("[u8]"),
        (wrapper @ ("Sum" | "Min" | "Max" | "Desc"), Some(syn::GenericArgument::Type(inner))) => {
            let inner = quote!(#inner);
            format!("give the field the type `{inner}`, and write `#[datum(as = {wrapper}<{inner}>)]` above it")
        }
        _ => return Ok(ty),
    };
    Err(Error::new_spanned(ty, advice))
}

pub fn expand(input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(
            name,
            "Datum can be derived only for a struct: for an enum, emit `variant as u8`, or `Option`s in a struct",
        ));
    };
    let borrows = input.generics.lifetimes().count() == 1;
    if input.generics.params.len() > usize::from(borrows) || data.fields.is_empty() {
        return Err(Error::new_spanned(name, "a Datum needs a field, and takes no parameter but one lifetime"));
    }
    let (this, borrowed) =
        if borrows { (quote!(#name<'static>), quote!(#name<'a>)) } else { (quote!(#name), quote!(#name)) };

    // A pair is a `Datum` already. So the struct is treated as its fields in nested pairs, `(a, (b, c))`, and each
    // method passes the work on to that type. `shape` is the type, and `pattern` builds or takes apart a value of it.
    let mut shape = quote!();
    let mut pattern = quote!();
    let mut members = Vec::new();
    for (field, member) in data.fields.iter().zip(data.fields.members()).collect::<Vec<_>>().into_iter().rev() {
        let mut stored = match parse_attributes(&field.attrs, true)?.stored_as {
            Some(stored) => stored,
            None => check_field_type(name, &field.ty)?.clone(),
        };
        MakeStatic.visit_type_mut(&mut stored);
        let binding = quote::format_ident!("field{}", members.len());
        (shape, pattern) = if members.is_empty() {
            (quote!(#stored), quote!(#binding))
        } else {
            (quote!((#stored, #shape)), quote!((#binding, #pattern)))
        };
        members.push(quote!(#member: #binding));
    }
    let shape = quote!(<#shape as ::howdah::Datum>);
    // This builds or takes apart the struct, with the same variables as `pattern`.
    let whole = quote!(#name { #(#members),* });
    let unpack = |value: TokenStream| quote!({ let #whole = #value; #pattern });
    let value = unpack(quote!(value));
    let total = unpack(quote!(*total));
    let next = unpack(quote!(next));

    let DatumAttributes { fold, in_order, print, .. } = parse_attributes(&input.attrs, false)?;
    if borrows && let Some(fold) = &fold {
        return Err(Error::new_spanned(fold, "a struct that folds cannot borrow"));
    }
    let print = print.map_or(quote!(#shape::print(#value, out)), |print| quote!(#print(value, out)));
    let in_order = if fold.is_some() { quote!(#in_order) } else { quote!(#shape::FOLDS_IN_ORDER) };
    let (folds, fold) = match fold {
        Some(fold) => (quote!(true), quote!(#fold(total, next))),
        None => (
            quote!(#shape::FOLDS),
            quote! {
                let mut merged = #total;
                #shape::fold(&mut merged, #next)?;
                let #pattern = merged;
                *total = #whole;
                ::core::result::Result::Ok(())
            },
        ),
    };
    Ok(quote! {
        impl ::howdah::Datum for #this {
            type Ref<'a> = #borrowed;
            const FOLDS: bool = #folds;
            const FOLDS_IN_ORDER: bool = #in_order;

            #[inline(always)]
            fn encode(value: Self::Ref<'_>, last: bool, out: &mut ::std::vec::Vec<u8>) {
                #shape::encode(#value, last, out)
            }

            #[inline(always)]
            fn decode<'a>(from: &mut ::howdah::job::Decoder<'a>, last: bool) -> Self::Ref<'a> {
                let #pattern = #shape::decode(from, last);
                #whole
            }

            #[inline]
            fn print(value: Self::Ref<'_>, out: &mut ::std::vec::Vec<u8>) {
                #print
            }

            #[inline]
            fn hadoop_hash(value: Self::Ref<'_>) -> i32 {
                #shape::hadoop_hash(#value)
            }

            #[inline(always)]
            fn detach(value: Self::Ref<'_>) -> ::core::option::Option<Self> {
                let #pattern = #shape::detach(#value)?;
                ::core::option::Option::Some(#whole)
            }

            #[inline(always)]
            fn shorten<'long: 'short, 'short>(value: Self::Ref<'long>) -> ::core::option::Option<Self::Ref<'short>> {
                let #pattern = #shape::shorten(#value)?;
                ::core::option::Option::Some(#whole)
            }

            #[inline(always)]
            fn fold(total: &mut Self, next: Self) -> ::howdah::Result {
                #fold
            }
        }
    })
}
