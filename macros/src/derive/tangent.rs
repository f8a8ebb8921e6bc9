//! The tangent type, and the standard traits that it implements.

use super::extras;
use super::model::{Item, Style, Variant, label};
use proc_macro2::TokenStream;
use quote::quote;

pub fn declaration(item: &Item) -> TokenStream {
    let Item { attrs, vis, tangent, .. } = item;
    let generics = &item.parameters.tangent;
    let bounds = &generics.where_clause;
    let doc = format!("A gradient or tangent of `{}`.", label(&item.name));
    let definition = match (&item.variants[..], item.zero_variant()) {
        ([only], None) => {
            let fields = fields(item, only);
            match only.style {
                Style::Named => quote!(struct #tangent #generics #bounds #fields),
                Style::Tuple | Style::Unit => quote!(struct #tangent #generics #fields #bounds;),
            }
        }
        (variants, zero) => {
            let variants = variants.iter().map(|variant| {
                let Variant { attrs, name, .. } = variant;
                let fields = fields(item, variant);
                quote!(#[doc = "The tangent of the variant of the same name."] #(#attrs)* #name #fields)
            });
            quote!(enum #tangent #generics #bounds { #(#variants,)* #[doc(hidden)] #zero })
        }
    };
    // An enum's hidden variant is its zero. A struct's floats are in order, so that it can serve as its shadow.
    let extra = if item.is_enum { quote!(#[allow(clippy::manual_non_exhaustive)]) } else { quote!(#[repr(C)]) };
    let derives = extras::of_type(item);
    quote! {
        #[doc = #doc]
        #derives
        #extra
        #(#attrs)*
        #vis #definition
    }
}

fn fields(item: &Item, variant: &Variant) -> TokenStream {
    let krate = &item.krate;
    let fields = variant.fields.iter().map(|field| {
        let (doc, ty) = match &field.derivative {
            Some(derivative) => (format!("The derivative of `{}`.", field.label()), item.tangent_of(derivative)),
            None => (format!("Empty, since `{}` has no derivative.", field.label()), quote!(#krate::NoTangent)),
        };
        let (attrs, vis, member) = (&field.attrs, &field.vis, &field.member);
        let name = matches!(variant.style, Style::Named).then(|| quote!(#member:));
        let skip = extras::of_field(item, field);
        quote!(#[doc = #doc] #skip #(#attrs)* #vis #name #ty)
    });
    match variant.style {
        Style::Named => quote!({ #(#fields),* }),
        Style::Tuple => quote!((#(#fields),*)),
        Style::Unit => quote!(),
    }
}

/// Written out, since the standard derives would bound the parameters rather than their tangents.
pub fn std_impls(item: &Item) -> TokenStream {
    [clone(item), debug(item), partial_eq(item), operators(item)].into_iter().collect()
}

fn operators(item: &Item) -> TokenStream {
    let (tangent, (parameters, arguments, bounds)) = (&item.tangent, item.parameters.tangent.split_for_impl());
    quote!(__ad::tangent_operators!([#parameters] #tangent #arguments, [#bounds]);)
}

fn clone(item: &Item) -> TokenStream {
    let arms = item.variants.iter().map(|variant| {
        let pattern = variant.this(&item.tangent);
        let copy = variant.build(item, |field, _| {
            let this = &field.this;
            quote!(::core::clone::Clone::clone(#this))
        });
        quote!(#pattern => #copy,)
    });
    let zero = item.zero_variant().map(|zero| quote!(Self::#zero => Self::#zero,));
    let body = quote! {
        #[inline]
        fn clone(&self) -> Self {
            match self { #(#arms)* #zero }
        }
    };
    item.impl_for_tangent(&quote!(::core::clone::Clone), &body)
}

fn debug(item: &Item) -> TokenStream {
    let arms = item.variants.iter().map(|variant| {
        let pattern = variant.this(&item.tangent);
        let name = label(variant.name.as_ref().unwrap_or(&item.tangent));
        let named = matches!(variant.style, Style::Named);
        let start = if named { quote!(debug_struct) } else { quote!(debug_tuple) };
        let fields = variant.fields.iter().map(|field| {
            let label = named.then(|| field.label()).into_iter();
            let this = &field.this;
            let value = if field.derivative.is_some() { quote!(#this) } else { quote!(&::core::format_args!("Const")) };
            quote!(.field(#(#label,)* #value))
        });
        quote!(#pattern => __formatter.#start(#name) #(#fields)* .finish(),)
    });
    let zero = item.zero_variant().map(|zero| quote!(Self::#zero => __formatter.write_str("Zero"),));
    let body = quote! {
        fn fmt(&self, __formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            match self { #(#arms)* #zero }
        }
    };
    item.impl_for_tangent(&quote!(::core::fmt::Debug), &body)
}

fn partial_eq(item: &Item) -> TokenStream {
    let arms = item.variants.iter().map(|variant| {
        let (this, other) = (variant.this(&item.tangent), variant.other(&item.tangent));
        let fields = variant.active().map(|(field, _)| {
            let (this, other) = (&field.this, &field.other);
            quote!(::core::cmp::PartialEq::eq(#this, #other))
        });
        quote!((#this, #other) => true #(&& #fields)*,)
    });
    // Each zero equals the zero variant, so to be transitive they all equal each other.
    let comparison = if item.is_enum {
        quote! {
            (match (self, __other) { #(#arms)* _ => false })
                || (__ad::is_zero(self) && __ad::is_zero(__other))
        }
    } else {
        quote!(match (self, __other) { #(#arms)* })
    };
    let body = quote! {
        #[inline]
        fn eq(&self, __other: &Self) -> ::core::primitive::bool {
            #comparison
        }
    };
    item.impl_for_tangent(&quote!(::core::cmp::PartialEq), &body)
}
