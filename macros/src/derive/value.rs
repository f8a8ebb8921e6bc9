//! `Differentiable` and `AddScaled`: the traits of values, tangents among them.

use super::model::{Field, Item, Subject, Variant, implement};
use super::shadow::cell_name;
use super::types::Content;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{WherePredicate, parse_quote};

pub fn impls(item: &Item, subject: Subject) -> TokenStream {
    let Item { tangent, parameters, .. } = item;
    let generics = if subject == Subject::Value { &parameters.value } else { &parameters.tangent };
    let (_, arguments, _) = parameters.tangent.split_for_impl();
    let (packing, zero, walk) = (packing(item, subject), zero(item, subject), walk(item, subject));
    let is_tangent = subject == Subject::Tangent;
    let body = quote! {
        type Tangent = #tangent #arguments;
        #packing
        const AD_IS_TANGENT: ::core::primitive::bool = #is_tangent;

        #[inline]
        fn zero_tangent(&self) -> #tangent #arguments { #zero }

        #[inline]
        #[allow(unused_mut, unreachable_patterns)]
        fn ad_walk<__W: __ad::Walker>(
            mut __value: __ad::Side<'_, Self>,
            mut __tangent: __ad::Side<'_, #tangent #arguments>,
            __shadow: __ad::Ptr<__ad::ShadowOf<Self, __W::Mode>>,
            __walker: &mut __W,
        ) { #walk }
    };
    let differentiable = implement(generics, &quote!(__ad::Differentiable), item.name_of(subject), &body);
    let add_scaled = add_scaled(item, subject);
    quote!(#differentiable #add_scaled)
}

/// A recursive type goes through a pointer, and those never ask their contents.
fn packing(item: &Item, subject: Subject) -> Option<TokenStream> {
    let has_closures = item.variants.iter().flat_map(|variant| &variant.fields).any(|field| field.closures.is_some());
    let types = item.derivatives().map(|derivative| item.type_of(subject, derivative));
    (!item.is_enum && !has_closures).then(|| {
        quote!(const AD_PACKING: __ad::Packing = __ad::Packing::Empty #(.and(<#types as __ad::Differentiable>::AD_PACKING))*;)
    })
}

fn zero(item: &Item, subject: Subject) -> TokenStream {
    let arms = item.variants.iter().map(|variant| {
        let zero = variant.build(item, |Field { this, .. }, derivative| {
            let ty = item.type_of(subject, derivative);
            quote!(<#ty as __ad::Differentiable>::zero_tangent(#this))
        });
        let this = variant.this(item.name_of(subject));
        quote!(#this => #zero,)
    });
    let blank =
        item.zero_variant().filter(|_| subject == Subject::Tangent).map(|zero| quote!(Self::#zero => Self::#zero,));
    // A reference to an empty enum does not count as empty.
    let scrutinee = if item.variants.is_empty() { quote!(*self) } else { quote!(self) };
    quote!(match #scrutinee { #(#arms)* #blank })
}

fn walk(item: &Item, subject: Subject) -> TokenStream {
    let (name, tangent) = (item.name_of(subject), &item.tangent);
    let fit = item.zero_variant().map(|zero| {
        let (values, tangents): (Vec<_>, Vec<_>) =
            item.variants.iter().map(|variant| (variant.path(name), variant.path(tangent))).unzip();
        let blanks =
            item.variants.iter().filter(|variant| variant.active().next().is_none()).map(|variant| variant.path(name));
        let blanks = blanks.chain((subject == Subject::Tangent).then(|| quote!(Self::#zero)));
        let is_blank = quote!(match __value { #(#blanks { .. } => true,)* _ => false });
        quote! {
            __ad::fit::<__W, Self>(&__value, &mut __tangent, |__value| #is_blank, |__value, __tangent| {
                match (__value, __tangent) { #((#values { .. }, #tangents { .. }) => true,)* _ => false }
            });
        }
    });
    let variants =
        item.variants.iter().enumerate().map(|(position, variant)| walk_variant(item, subject, position, variant));
    quote!(#fit #(#variants)*)
}

fn walk_variant(item: &Item, subject: Subject, position: usize, variant: &Variant) -> Option<TokenStream> {
    variant.active().next()?;
    let (value, tangent) = (variant.this(item.name_of(subject)), variant.other(&item.tangent));
    let (values, tangents): (Vec<_>, Vec<_>) = variant.active().map(|(field, _)| (&field.this, &field.other)).unzip();
    let types = variant.active().map(|(_, derivative)| item.type_of(subject, derivative));
    let cells = variant.active().map(|(field, _)| cell_name(position, field));
    let labels = variant.active().map(|(field, _)| field.label());
    Some(quote! {
        let (#(#values,)*) = __ad::parts!(__value.lend(), #value, #(#values)*);
        let (#(#tangents,)*) = __ad::parts!(__tangent.lend(), #tangent, #(#tangents)*);
        #(__ad::labelled::<#types, __W>(
            __ad::Label::Field(#labels), #values, #tangents, __shadow.field(::core::mem::offset_of!(__ad::ShadowOf<Self, __W::Mode>, #cells)), __walker,
        );)*
    })
}

fn add_scaled(item: &Item, subject: Subject) -> TokenStream {
    let interface = quote!(__ad::AddScaled);
    if subject == Subject::Tangent {
        let body = quote! {
            #[inline]
            fn add_scaled(&mut self, __tangent: &Self, __factor: ::core::primitive::f64) {
                __ad::add_tangent(self, __tangent, __factor);
            }
        };
        return item.impl_for_tangent(&interface, &body);
    }
    // A borrow that the written type hides is caught when the method is compiled.
    if item.derivatives().any(|derivative| derivative.borrows && derivative.content != Content::NoFloat) {
        return TokenStream::new();
    }
    let mut generics = item.parameters.value.clone();
    let bounds = item.parameters.differentiated.iter().map(|ty| -> WherePredicate { parse_quote!(#ty: #interface) });
    generics.make_where_clause().predicates.extend(bounds);
    implement(&generics, &interface, &item.name, &quote!())
}
