//! `Space` and `Field`, which let generated code use the tangent type as a shadow.

use super::model::{Field, Item, Variant, hidden, label};
use super::types::Content;
use crate::names::name_hash;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse_quote;

pub fn impls(item: &Item) -> TokenStream {
    let Item { krate, private, .. } = item;
    let (live, zeros, absorb, traversals) = (live(item), zeros(item), absorb(item), traversals(item));
    let body = quote! {
        #krate::__unboxed!();
        type Live = #live;
        #zeros
        #absorb
        #traversals
    };
    let mut output = hidden(&item.impl_for_tangent(&quote!(#private::Space), &body));
    for variant in &item.variants {
        output.extend(variant.fields.iter().map(|field| field_impl(item, variant, field)));
    }
    output
}

/// Asking every field could be cyclic, or name a private type. Those that look free of floats are
/// asked, in case a user's type has taken a name such as `Range`.
fn live(item: &Item) -> TokenStream {
    let private = &item.private;
    if item.derivatives().any(|derivative| derivative.content != Content::NoFloat) {
        return quote!(#private::Yes);
    }
    item.derivatives().fold(quote!(#private::No), |rest, derivative| {
        let tangent = item.tangent_of(derivative);
        quote!(<<#tangent as #private::Space>::Live as #private::Flag>::Or<#rest>)
    })
}

fn zeros(item: &Item) -> TokenStream {
    let private = &item.private;
    let (variant, zero) = (item.variants.first(), item.zero_variant());
    let Some(only) = variant.filter(|_| !item.is_enum) else {
        return quote! {
            #[inline(always)]
            fn ad_zero() -> Self {
                Self::#zero
            }
        };
    };
    let zero = only.zero(item);
    let empty_sum = only.build(item, |_| quote!(#private::Space::ad_empty_sum()));
    // A recursive type goes through a `Box` or a collection, and those never ask their contents.
    let tangents = item.derivatives().map(|derivative| item.tangent_of(derivative));
    quote! {
        const AD_FIXED_SHAPE: ::core::primitive::bool = true #(&& <#tangents as #private::Space>::AD_FIXED_SHAPE)*;

        #[inline(always)]
        fn ad_zero() -> Self {
            #zero
        }

        #[inline(always)]
        fn ad_empty_sum() -> Self {
            #empty_sum
        }
    }
}

fn absorb(item: &Item) -> TokenStream {
    let private = &item.private;
    let arms = item.variants.iter().map(|variant| {
        let (this, other) = (variant.this(), variant.other(&item.tangent));
        let fields = variant.active().map(|(Field { this, other, .. }, _)| quote!(#this, #other));
        quote!((#this, #other) => { #(#private::Space::ad_absorb(#fields);)* })
    });
    let inline = if item.is_enum { quote!(inline) } else { quote!(inline(always)) };
    // Adding a zero of another variant must not erase the sum.
    let adopt = item.zero_variant().map(|zero| {
        quote! {
            (__this @ Self::#zero, __other) => *__this = __other,
            (__this, __other) => {
                if !#private::Space::ad_is_zero(&__other) {
                    *__this = __other;
                }
            }
        }
    });
    quote! {
        #[#inline]
        fn ad_absorb(&mut self, __other: Self) {
            match (self, __other) { #(#arms)* #adopt }
        }
    }
}

fn traversals(item: &Item) -> TokenStream {
    let private = &item.private;
    let patterns: Vec<_> = item.variants.iter().map(Variant::this).collect();
    let (tests, visits): (Vec<_>, Vec<_>) = item
        .variants
        .iter()
        .map(|variant| {
            let fields: Vec<_> = variant.active().map(|(field, _)| &field.this).collect();
            (
                quote!(true #(&& #private::Space::ad_is_zero(#fields))*),
                quote!(#(#private::Space::ad_visit_runs(#fields, __visit);)*),
            )
        })
        .unzip();
    let zero = item.zero_variant();
    let zero = zero.as_slice();
    quote! {
        #[inline]
        fn ad_is_zero(&self) -> ::core::primitive::bool {
            match self { #(#patterns => #tests,)* #(Self::#zero => true,)* }
        }

        #[inline]
        fn ad_visit_runs(&mut self, __visit: &mut dyn ::core::ops::FnMut(&mut [::core::primitive::f64])) {
            match self { #(#patterns => { #visits })* #(Self::#zero => {})* }
        }
    }
}

fn field_impl(item: &Item, variant: &Variant, field: &Field) -> TokenStream {
    let Item { private, tangent, .. } = item;
    let Field { member, this, .. } = field;
    let (output, shared, exclusive) = match &field.derivative {
        Some(derivative) => {
            let tangent = item.tangent_of(derivative);
            (
                quote!(<#tangent as #private::Space>::Core),
                quote!(#private::Space::ad_core(#this)),
                quote!(#private::Space::ad_core_mut(#this)),
            )
        }
        None => (quote!(#private::Inert), quote!(#this), quote!(#this)),
    };
    let path = variant.path(&quote!(Self));
    let pattern = quote!(#path { #member: #this, .. });

    let mut generics = item.parameters.tangent.clone();
    let (variant_hash, get, get_mut) = if let Some(name) = &variant.name {
        let (hash, zero) = (name_hash(&label(name)), variant.zero(item));
        let get = quote!(match self { #pattern => #private::Some(#shared), _ => #private::None });
        let get_mut = quote! {
            if !::core::matches!(self, #path { .. }) {
                *self = #zero;
            }
            match self { #pattern => #exclusive, _ => ::core::unreachable!() }
        };
        (quote!(#hash), get, get_mut)
    } else {
        generics.params.push(parse_quote!(const __VARIANT: ::core::primitive::u32));
        (
            quote!(__VARIANT),
            quote!(let #pattern = self; #private::Some(#shared)),
            quote!(let #pattern = self; #exclusive),
        )
    };
    let field_hash = name_hash(&field.label());
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = item.parameters.tangent.split_for_impl();
    quote! {
        #[doc(hidden)]
        #[automatically_derived]
        impl #parameters #private::Field<#variant_hash, #field_hash, #output> for #tangent #arguments #bounds {
            #[inline(always)]
            fn field(&self) -> #private::Option<&#output> {
                #get
            }

            #[inline(always)]
            fn field_mut(&mut self) -> &mut #output {
                #get_mut
            }
        }
    }
}
