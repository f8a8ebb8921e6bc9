//! The types `ReverseFn` and `ForwardFn` in a rule's signature.

use super::head::Mode;
use super::model::bare;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    GenericArgument, ParenthesizedGenericArguments, PathArguments, ReturnType, Type, TypeParamBound, parse_quote,
};

#[derive(Clone, Copy)]
pub enum Closure<'a> {
    /// `<A, R>`
    Unary(&'a Type, &'a Type),
    /// `<dyn Fn(..) -> R>`
    InFull(&'a ParenthesizedGenericArguments),
}

/// The parameters and the result of the `Fn` among some bounds.
pub fn call_of<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Option<&'a ParenthesizedGenericArguments> {
    bounds.into_iter().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        if let PathArguments::Parenthesized(call) = &bound.path.segments.last()?.arguments { Some(call) } else { None }
    })
}

impl<'a> Closure<'a> {
    pub fn of(ty: &'a Type, mode: Mode) -> Option<Self> {
        let Type::Path(path) = bare(ty) else { return None };
        let last = path.path.segments.last().filter(|last| last.ident == mode.closure_type())?;
        let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
        let mut types =
            list.args.iter().filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None });
        match (bare(types.next()?), types.next()) {
            (input, Some(output)) => Some(Closure::Unary(input, output)),
            (Type::TraitObject(object), None) => call_of(&object.bounds).map(Closure::InFull),
            _ => None,
        }
    }

    /// The type that the function takes.
    pub fn plain(self) -> Type {
        match self {
            Closure::Unary(input @ Type::Slice(_), output) => parse_quote!(impl ::core::ops::Fn(&#input) -> #output),
            Closure::Unary(input, output) => parse_quote!(impl ::core::ops::Fn(#input) -> #output),
            Closure::InFull(call) => parse_quote!(impl ::core::ops::Fn #call),
        }
    }

    /// The function that wraps it for an rrule.
    pub fn reversing(self) -> TokenStream {
        match self {
            Closure::Unary(input, output) => quote!(__ad::ReverseFn::<#input, #output>::ad_new),
            Closure::InFull(call) => quote!(__ad::ReverseFn::<dyn ::core::ops::Fn #call>::ad_new),
        }
    }

    /// The same for an frule.
    pub fn forwarding(self) -> TokenStream {
        match self {
            Closure::Unary(input, output) => quote!(__ad::ForwardFn::<#input, #output>::ad_new::<__M>),
            Closure::InFull(call) => {
                let (inputs, output) = match &call.output {
                    ReturnType::Type(_, ty) => (call.inputs.iter(), quote!(#ty)),
                    ReturnType::Default => (call.inputs.iter(), quote!(())),
                };
                quote!(__ad::ForwardFn::<dyn ::core::ops::Fn #call>::ad_in_full::<__M, (#(#inputs,)*), #output>)
            }
        }
    }
}
