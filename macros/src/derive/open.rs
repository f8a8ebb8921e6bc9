//! The impls by which a generic type can hold a closure or an iterator. `runtime::call::open` describes them.

use crate::names::{self, names_of};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{GenericParam, Generics, parse_quote};

/// A field's shadow that is a parameter of the type's.
pub struct Parameter<'a> {
    pub name: &'a TokenStream,
    /// The field's type.
    pub ty: &'a TokenStream,
    pub label: String,
}

/// A type, and its shadow.
pub struct Shape<'a> {
    pub name: &'a Ident,
    pub generics: &'a Generics,
    /// Those of a struct's fields. An enum has none, and no open field either.
    pub labels: Vec<String>,
    pub shadow: &'a Ident,
    /// The shadow's first parameters, which are the type's own, with their bounds. The `parameters` follow them.
    pub named: &'a Generics,
    pub parameters: Vec<Parameter<'a>>,
}

fn joined(generics: &Generics, extra: impl IntoIterator<Item = GenericParam>, named: &Generics) -> Generics {
    let mut both = names::joined(generics, &Generics::default());
    both.params.extend(extra.into_iter().chain([parse_quote!(__M: __ad::Mode)]));
    both.make_where_clause().predicates.extend(named.where_clause.iter().flat_map(|it| it.predicates.clone()));
    both
}

pub fn impls(Shape { name, generics, labels, shadow, named, parameters }: &Shape) -> TokenStream {
    let (own, (_, type_arguments, _)) = (names_of(generics, false), generics.split_for_impl());
    if generics.type_params().next().is_none() {
        return TokenStream::new();
    }
    let position = |parameter: &Parameter| {
        own.iter().position(|own| own.to_string() == parameter.ty.to_string()).filter(|_| !labels.is_empty())
    };
    let (this, passed) = (quote!(#name #type_arguments), names_of(named, false));
    let closed = parameters.iter().filter(|it| position(it).is_none()).map(|it| it.ty);
    let closed = quote!(#(#closed: __ad::Shadowed,)*);
    let filled = |open: &dyn Fn(usize, &Parameter) -> TokenStream| {
        let each = parameters.iter().map(|it @ Parameter { ty, .. }| {
            position(it).map_or(quote!(__ad::ShadowOf<#ty, __M>), |index| open(index, it))
        });
        quote!(#shadow<#(#passed,)* #(#each,)* __M>)
    };
    let header = |extra: Vec<GenericParam>| {
        let generics = joined(generics, extra, named);
        let (declared, predicates) = (&generics.params, generics.where_clause.iter().flat_map(|it| &it.predicates));
        (quote!(<#declared>), quote!(where #(#predicates,)* #closed))
    };

    let argument = |index: usize| {
        let (list, ty) =
            ((0..index).fold(quote!(__A), |list, _| quote!(<#list as __ad::Arguments>::Tail)), &own[index]);
        (quote!(<#list as __ad::Arguments>::Head), quote!(__ad::Argument<#ty, __M>))
    };
    let (declared, bounds) = header(vec![parse_quote!(__A: __ad::Arguments)]);
    let asked = parameters.iter().filter_map(position).map(argument).map(|(name, bound)| quote!(#name: #bound));
    let given = filled(&|index, _| {
        let (name, bound) = argument(index);
        quote!(<#name as #bound>::Shadow)
    });
    let mut all = quote! {
        #[doc(hidden)]
        impl #declared __ad::Open<__M, __A> for #this #bounds #(#asked,)* { type Shadow = #given; }
    };
    let open: Vec<&Parameter> = parameters.iter().filter(|it| position(it).is_some()).collect();
    if open.is_empty() {
        return all;
    }

    let (declared, bounds) =
        header(open.iter().map(|Parameter { name, .. }| parse_quote!(#name: __ad::Shadow)).collect());
    let (any, (plain, _, plain_bounds)) = (filled(&|_, parameter| parameter.name.clone()), generics.split_for_impl());
    all.extend(quote! {
        #[doc(hidden)]
        impl #declared __ad::Opens<__M, #any> for #this #bounds {}
        #[doc(hidden)]
        impl #plain __ad::HasOpenFields for #this #plain_bounds {}
    });
    let names: Vec<&TokenStream> = parameters.iter().map(|it| it.name).collect();
    let of_shadow = joined(named, names.iter().map(|name| parse_quote!(#name: __ad::Shadow)), &Generics::default());
    let (declared, bounds) = (&of_shadow.params, &of_shadow.where_clause);
    let this = quote!(#shadow<#(#passed,)* #(#names,)* __M>);
    for label in labels {
        let hash = names::hash(label);
        all.extend(match open.iter().find(|it| it.label == *label) {
            Some(Parameter { name, .. }) => quote!(impl<#declared> __ad::Fits<#hash, #name> for #this #bounds {}),
            None => quote!(impl<#declared, __Any> __ad::Fits<#hash, __Any> for #this #bounds {}),
        });
    }
    for (index, Parameter { name, .. }) in
        (0..own.len()).filter_map(|i| Some((i, open.iter().find(|it| position(it) == Some(i))?)))
    {
        all.extend(quote!(impl<#declared> __ad::ArgumentAt<#index> for #this #bounds { type Shadow = #name; }));
    }
    all
}
