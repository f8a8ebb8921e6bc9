//! `Differentiable`, `AddScaled` and `Leaf`: the traits of values, tangents among them.

use super::model::{Field, HOLDS_LOAN, Item, Variant, hidden, implement};
use super::types::Content;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Generics, WherePredicate, parse_quote};

pub fn impls(item: &Item) -> TokenStream {
    let Item { private, name, tangent, parameters, .. } = item;
    let (differentiable, leaf) = (quote!(#private::Differentiable), quote!(#private::Leaf));
    let second_order = bounded(
        item,
        &parameters.tangent,
        |ty| parse_quote!(#private::Tangent<#ty>: #differentiable<Tangent = #private::Tangent<#ty>>),
    );
    let add_tangent = quote! {
        #[inline]
        fn add_scaled(&mut self, __tangent: &Self, __factor: ::core::primitive::f64) {
            #private::add_tangent(self, __tangent, __factor);
        }
    };
    [
        implement(&parameters.value, &differentiable, name, &differentiable_items(item, false)),
        hidden(&implement(&parameters.value, &leaf, name, &quote!())),
        implement(&second_order, &differentiable, tangent, &differentiable_items(item, true)),
        hidden(&item.impl_for_tangent(&leaf, &quote!())),
        add_scaled(item),
        implement(&second_order, &quote!(#private::AddScaled), tangent, &add_tangent),
        loan_checks(item),
    ]
    .into_iter()
    .collect()
}

/// `generics`, with a `bound` on each parameter that has a derivative.
fn bounded(item: &Item, generics: &Generics, bound: impl Fn(&TokenStream) -> WherePredicate) -> Generics {
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(item.parameters.differentiated.iter().map(bound));
    generics
}

fn differentiable_items(item: &Item, for_tangent: bool) -> TokenStream {
    let Item { private, tangent, .. } = item;
    let (_, arguments, _) = item.parameters.tangent.split_for_impl();
    let fits = item.variants.iter().map(|variant| fit(item, variant));
    let mismatches = item.variants.iter().map(|variant| {
        let (this, other) = (variant.this(), variant.other(tangent));
        let calls = field_calls(item, variant, "mismatch");
        quote!((#this, #other) => #private::None #(.or_else(|| #calls))*,)
    });
    let floats = item.variants.iter().map(|variant| {
        let calls = variant.active().map(|(Field { this, .. }, derivative)| match item.checked(derivative) {
            Some(checked) => quote!(<_ as #checked>::checked_floats(#this, __out);),
            None => quote!(#private::Differentiable::ad_floats(#this, __out);),
        });
        let this = variant.this();
        quote!(#this => { #(#calls)* })
    });
    let zero = item.zero_variant().filter(|_| for_tangent).map(|zero| quote!(Self::#zero => {}));
    let other_variant = item.is_enum.then(|| quote!(_ => #private::None,));
    // A reference to an empty enum does not count as empty.
    let scrutinee = if item.variants.is_empty() { quote!(*self) } else { quote!(self) };
    quote! {
        type Tangent = #tangent #arguments;

        #[inline]
        fn ad_fit(&self, __tangent: &mut #tangent #arguments) {
            match #scrutinee { #(#fits)* #zero }
        }

        #[inline]
        fn ad_floats(&self, __out: &mut #private::Vec<#private::check::Float>) {
            match #scrutinee { #(#floats)* #zero }
        }

        #[inline]
        fn ad_mismatch(&self, __tangent: &#tangent #arguments) -> #private::Option<#private::Mismatch> {
            match (self, __tangent) { #(#mismatches)* #other_variant }
        }
    }
}

/// A call of the method `ad_{stem}` on each differentiable field and its tangent.
fn field_calls(item: &Item, variant: &Variant, stem: &str) -> Vec<TokenStream> {
    let private = &item.private;
    let (plain_method, checked_method) = (format_ident!("ad_{stem}"), format_ident!("checked_{stem}"));
    let calls = variant.active().map(|(Field { this, other, .. }, derivative)| match item.checked(derivative) {
        Some(checked) => quote!(<_ as #checked>::#checked_method(#this, #other)),
        None => quote!(#private::Differentiable::#plain_method(#this, #other)),
    });
    calls.collect()
}

fn fit(item: &Item, variant: &Variant) -> TokenStream {
    let (this, other) = (variant.this(), variant.other(&item.tangent));
    let calls = field_calls(item, variant, "fit");
    let fits = quote!(#(#calls;)*);
    if !item.is_enum {
        return quote!(#this => { let #other = __tangent; #fits });
    }
    let (path, zero) = (variant.path(&item.tangent), variant.zero(item));
    quote! {
        #this => {
            if !::core::matches!(__tangent, #path { .. }) {
                *__tangent = #zero;
            }
            if let #other = __tangent { #fits }
        }
    }
}

fn add_scaled(item: &Item) -> TokenStream {
    let Item { private, tangent, .. } = item;
    if item.derivatives().any(|derivative| derivative.borrows && derivative.content != Content::NoFloat) {
        return TokenStream::new();
    }
    let arms = item.variants.iter().map(|variant| {
        let (this, other) = (variant.this(), variant.other(tangent));
        let steps = variant.active().map(|(Field { this, other, .. }, derivative)| match derivative.content {
            Content::NoFloat if derivative.borrows => quote!(),
            _ => quote!(#private::Movable(#this).ad_add_scaled(#other, __factor);),
        });
        quote!((#this, #other) => { #(#steps)* })
    });
    let other_variant = item.is_enum.then(|| quote!(_ => {}));
    let (_, arguments, _) = item.parameters.tangent.split_for_impl();
    // Without `#[inline]` this would be compiled even if unused, and a hidden borrow would fail the build.
    let body = quote! {
        #[inline]
        fn add_scaled(&mut self, __tangent: &#tangent #arguments, __factor: ::core::primitive::f64) {
            use #private::Immovable as _;
            match (self, __tangent) { #(#arms)* #other_variant }
        }
    };
    let generics = bounded(item, &item.parameters.value, |ty| parse_quote!(#ty: #private::AddScaled));
    implement(&generics, &quote!(#private::AddScaled), &item.name, &body)
}

/// Finds a `&mut` that an alias hides.
fn loan_checks(item: &Item) -> TokenStream {
    let checks = item.derivatives().filter_map(|derivative| {
        let (ty, checked) = (&derivative.ty, item.checked(derivative)?);
        let span = proc_macro2::Span::call_site().located_at(ty.span());
        let assertion = quote_spanned!(span=> ::core::assert!(!<#ty as #checked>::CHECKED_HOLDS_LOAN, #HOLDS_LOAN));
        Some(quote!(const _: () = #assertion;))
    });
    checks.collect()
}
