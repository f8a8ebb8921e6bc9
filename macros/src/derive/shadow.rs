//! The shadow of a type: the shadows of the differentiable fields of all its variants, side by side.

use super::model::{Field, Item, Subject, Variant, label};
use super::open;
use super::types::Content;
use crate::names;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{GenericParam, Generics, parse_quote};

/// One field of the shadow.
struct Cell<'a> {
    name: Ident,
    variant: &'a Variant,
    field: &'a Field,
    shadow: TokenStream,
    /// If `shadow` is a parameter, the type whose shadow it is.
    argument: Option<TokenStream>,
}

/// The name of the shadow's field for a field of the variant at `position`.
pub fn cell_name(position: usize, field: &Field) -> Ident {
    format_ident!("v{position}_{}", field.label())
}

fn cells(item: &Item, subject: Subject) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    for (position, variant) in item.variants.iter().enumerate() {
        for field in &variant.fields {
            let (shadow, argument) = match (&field.derivative, &field.closures, subject) {
                (Some(derivative), _, Subject::Value) if derivative.is_parameter => {
                    let parameter = format_ident!("__S{}", cells.len());
                    (quote!(#parameter), Some(item.type_of(subject, derivative)))
                }
                (Some(derivative), _, Subject::Value) => (shadow_of(&item.proven(derivative, &derivative.ty)), None),
                (Some(derivative), _, Subject::Tangent) => (shadow_of(&item.tangent_of(derivative)), None),
                (None, Some(closures), Subject::Value) => (shadow_of(&quote!(#closures)), None),
                (None, ..) => continue,
            };
            cells.push(Cell { name: cell_name(position, field), variant, field, shadow, argument });
        }
    }
    cells
}

fn shadow_of(ty: &TokenStream) -> TokenStream {
    quote!(__ad::ShadowOf<#ty, __M>)
}

/// `generics` without defaults, and with the `extra` parameters.
fn extended(generics: &Generics, extra: impl IntoIterator<Item = GenericParam>) -> Generics {
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|param| param.default = None);
    generics.const_params_mut().for_each(|param| param.default = None);
    generics.params.extend(extra);
    generics
}

pub fn items(item: &Item, subject: Subject) -> TokenStream {
    let (cells, Item { parameters, vis, .. }) = (cells(item, subject), item);
    let (name, owner, named) = match subject {
        Subject::Value => (format_ident!("__{}Shadow", item.name), &parameters.shadowed, &parameters.shadow),
        Subject::Tangent => (format_ident!("__{}Shadow", item.tangent), &parameters.tangent, &parameters.tangent),
    };
    let given: Vec<_> = cells.iter().filter_map(|cell| Some((&cell.shadow, cell.argument.as_ref()?))).collect();
    let mode: GenericParam = parse_quote!(__M: __ad::Mode);
    let own = given.iter().map(|(shadow, _)| parse_quote!(#shadow: __ad::Shadow));
    let generics = extended(named, own.chain([mode.clone()]));
    let (declared, arguments, bounds) = generics.split_for_impl();
    let (this, params) = (quote!(#name #arguments), &generics.params);

    let (names, shadows): (Vec<_>, Vec<_>) = cells.iter().map(|cell| (&cell.name, &cell.shadow)).unzip();
    let (live, zero_of, fields) =
        (live(item, &cells), zero_of(item, subject, &cells), fields(item, &cells, &generics, &this));

    let (owner_name, (owner_declared, owner_arguments, owner_bounds)) = (item.name_of(subject), owner.split_for_impl());
    let zeroed = given.iter().map(|(shadow, ty)| parse_quote!(#shadow: __ad::ZeroOf<#ty>));
    let zeroed = extended(owner, zeroed.chain([mode]));
    let (zeroed, ..) = zeroed.split_for_impl();
    let passed = named.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    let filled = given.iter().map(|(_, ty)| shadow_of(ty));
    let with_mode = extended(owner, [parse_quote!(__M: __ad::Mode)]);
    let (captured, with_mode) = (names::names_of(&with_mode, true), with_mode.params.iter());
    let fingerprint = (subject == Subject::Value).then(|| fingerprint(item, &cells));
    let parameters = cells.iter().filter_map(|cell| {
        Some(open::Parameter { name: &cell.shadow, ty: cell.argument.as_ref()?, label: cell.field.label() })
    });
    let labels =
        item.variants.iter().filter(|_| !item.is_enum).flat_map(|variant| &variant.fields).map(Field::label).collect();
    let shape = open::Shape {
        name: owner_name,
        generics: &item.parameters.written,
        labels,
        shadow: &name,
        named,
        parameters: parameters.collect(),
    };
    let opened = (subject == Subject::Value).then(|| open::impls(&shape));
    let holds = if cells.is_empty() { quote!(__ad::No) } else { live.clone() };
    let predicates = bounds.iter().map(|clause| &clause.predicates);
    quote! {
        #[doc(hidden)]
        #[repr(C)]
        #[allow(non_snake_case, non_camel_case_types, private_bounds, missing_debug_implementations, unnameable_types)]
        #vis struct #name #generics #bounds { #(#names: #shadows,)* mode: __ad::PhantomData<__M> }

        impl #declared ::core::marker::Copy for #this #bounds {}

        #[automatically_derived]
        impl #declared ::core::clone::Clone for #this #bounds {
            #[inline]
            fn clone(&self) -> Self { *self }
        }

        impl #declared __ad::Shadow for #this #bounds {
            type Live = #live;
            type Holds = #holds;
            const ZERO: Self = Self { #(#names: __ad::Shadow::ZERO,)* mode: __ad::PhantomData };
            const OWNS: ::core::primitive::bool = false #(|| <#shadows as __ad::Shadow>::OWNS)*;

            #[inline]
            fn visit(&mut self, __other: &mut Self, __visitor: &mut impl __ad::Visit) {
                #(__ad::Shadow::visit(&mut self.#names, &mut __other.#names, __visitor);)*
            }
        }

        impl #zeroed __ad::ZeroOf<#owner_name #owner_arguments> for #this #owner_bounds {
            #[inline]
            fn zero_of<__N: __ad::Mode>(__tape: &mut __ad::Tape<__N>, __value: &#owner_name #owner_arguments) -> Self {
                #zero_of
            }
        }

        #[doc(hidden)]
        impl #owner_declared __ad::Shadowed for #owner_name #owner_arguments #owner_bounds {
            type Shadow<__M: __ad::Mode> = #name<#(#passed,)* #(#filled,)* __M>;
            #fingerprint
        }

        __ad::converts_to_itself!([#(#with_mode),*] [#(#captured),*] #owner_name #owner_arguments, [#owner_bounds]);

        __ad::peeled!([#params] #this #(where [#predicates])*);
        impl #declared __ad::Collection for #this #bounds {}
        #fields
        #opened
    }
}

/// Asking every field could be cyclic, or name a private type. Those that look free of floats are asked, in case a
/// user's type has taken a name such as `Range`.
fn live(item: &Item, cells: &[Cell<'_>]) -> TokenStream {
    let has_closures = cells.iter().any(|cell| cell.field.closures.is_some());
    // A unit struct picks the impl of a trait, and a type argument must be able to be active.
    let is_unit = matches!(&item.variants[..], [only] if only.fields.is_empty());
    if is_unit || has_closures || item.derivatives().any(|derivative| derivative.content != Content::NoFloat) {
        return quote!(__ad::Yes);
    }
    cells.iter().fold(
        quote!(__ad::No),
        |rest, Cell { shadow, .. }| quote!(__ad::Either<<#shadow as __ad::Shadow>::Live, #rest>),
    )
}

fn zero_of(item: &Item, subject: Subject, cells: &[Cell<'_>]) -> TokenStream {
    let steps = cells.iter().map(|Cell { name, variant, field, .. }| {
        let (path, member, this) = (variant.path(item.name_of(subject)), &field.member, &field.this);
        let ty = field.derivative.as_ref().map_or(quote!(_), |derivative| item.type_of(subject, derivative));
        let step = quote!(__shadow.#name = __ad::ZeroOf::<#ty>::zero_of(__tape, #this););
        quote!(if let #path { #member: #this, .. } = __value { #step })
    });
    let guard = (subject == Subject::Value).then(|| forbid_destructor(item));
    quote! {
        #guard
        #[allow(unused_mut)]
        let mut __shadow = <Self as __ad::Shadow>::ZERO;
        #(#[allow(irrefutable_let_patterns)] #steps)*
        __shadow
    }
}

/// The type's `Clone` may be written by hand, so its clones are checked.
fn fingerprint(item: &Item, cells: &[Cell<'_>]) -> TokenStream {
    let parts = cells.iter().filter_map(|Cell { variant, field, .. }| {
        let (path, member, this) = (variant.path(&item.name), &field.member, &field.this);
        let ty = item.type_of(Subject::Value, field.derivative.as_ref()?);
        Some(quote!(if let #path { #member: #this, .. } = self { <#ty as __ad::Shadowed>::fingerprint(#this) } else { 0 }))
    });
    let variant = (item.is_enum && !item.variants.is_empty()).then(|| {
        let paths = item.variants.iter().map(|variant| variant.path(&item.name));
        let hashes = item.variants.iter().flat_map(|variant| &variant.name).map(|name| hash(&label(name)));
        quote! {
            #[inline]
            fn variant(&self) -> ::core::option::Option<::core::primitive::u64> {
                ::core::option::Option::Some(match self { #(#paths { .. } => #hashes,)* })
            }
        }
    });
    quote! {
        #variant

        const HAS_OWN_CLONE: ::core::primitive::bool = true;

        #[inline]
        #[allow(irrefutable_let_patterns)]
        fn fingerprint(&self) -> ::core::primitive::u64 { __ad::fingerprints([#(#parts),*]) }
    }
}

/// A destructor is plain code that sees the active fields. It must have no place to put what it computes from them.
fn forbid_destructor(item: &Item) -> Option<TokenStream> {
    let mut fields = item.variants.iter().flat_map(|variant| &variant.fields);
    let has_outlet =
        item.parameters.value.lifetimes().next().is_some() || fields.any(|field| field.derivative.is_none());
    let has_floats = item.derivatives().any(|derivative| derivative.content != Content::NoFloat);
    let (name, (_, arguments, _)) = (&item.name, item.parameters.value.split_for_impl());
    (has_outlet && has_floats).then(|| {
        quote_spanned! {name.span()=>
            #[allow(unused_imports)]
            use __ad::WithoutDestructor as _;
            __ad::forbid_destructor(__ad::Destructor::<#name #arguments>(__ad::PhantomData).exists());
        }
    })
}

fn fields(item: &Item, cells: &[Cell<'_>], generics: &Generics, this: &TokenStream) -> TokenStream {
    let generics = extended(generics, (!item.is_enum).then(|| parse_quote!(const __V: ::core::primitive::u64)));
    let (declared, _, bounds) = generics.split_for_impl();
    let all = item.variants.iter().flat_map(|variant| variant.fields.iter().map(move |field| (variant, field)));
    let impls = all.map(|(variant, field)| {
        let (variant, name) =
            (variant.name.as_ref().map_or(quote!(__V), |name| hash(&label(name))), hash(&field.label()));
        let (shadow, offset) = match cells.iter().find(|cell| std::ptr::eq(cell.field, field)) {
            Some(Cell { name, shadow, .. }) => (shadow.clone(), quote!(::core::mem::offset_of!(Self, #name))),
            None => (quote!(__ad::Inert), quote!(0)),
        };
        quote! {
            impl #declared __ad::Field<#variant, #name, #shadow> for #this #bounds {
                const OFFSET: ::core::primitive::usize = #offset;
            }
        }
    });
    impls.collect()
}

fn hash(text: &str) -> TokenStream {
    Literal::u64_suffixed(names::hash(text)).into_token_stream()
}
