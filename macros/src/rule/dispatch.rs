//! A function's side of its rules: the search for them, and what stands in for an opaque body.

use super::head::Mode;
use crate::names::local;
use crate::signature::{Options, Signature};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{GenericParam, Generics};

/// A type that lists a marker's types and lengths.
pub fn key(generics: &Generics) -> TokenStream {
    let parts = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(*const #ident)),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) if super::model::is_named(ty, "usize") => {
            Some(quote!([(); #ident]))
        }
        _ => None,
    });
    quote!((#(#parts,)*))
}

/// The `Rules` of the marker `Self`, or of the declaration that it is for.
pub fn search(options: &Options, key: &TokenStream) -> TokenStream {
    let krate = &options.krate;
    let rules = quote!(#krate::__private::rules);
    let marker = options.declared.as_ref().map_or(quote!(Self), |name| super::foreign::bare_marker(name, krate));
    let probes = [Mode::Forward, Mode::Reverse]
        .map(Mode::tag)
        .map(|tag| quote!(#rules::probe::<#marker, #rules::#tag, _, #key>().__rule()));
    quote!({ use #rules::NoRule as _; #rules::Rules(#(#probes),*) })
}

/// The `Policy` for whether the mode `__M` leaves the other mode's rule alone. The body refuses a mode that is not allowed.
pub fn falls_back(options: &Options) -> TokenStream {
    let krate = &options.krate;
    match &options.only {
        _ if options.fallback || options.partials.is_some() => quote!(#krate::__private::Yes),
        Some(only) if only == "forward" => quote!(__M::Reverses),
        Some(_) => quote!(__M::OnlyForward),
        None if options.opaque => quote!(#krate::__private::rules::OfOpaque),
        None => quote!(#krate::__private::No),
    }
}

/// The body of `run`: a rule if one serves the mode, and else `body`.
pub fn choose(signature: &Signature, options: &Options, key: &TokenStream, body: &TokenStream) -> TokenStream {
    let ([tape, arguments, shadows], rules) = (["tape", "arguments", "shadows"].map(local), search(options, key));
    let facts = [quote!(__Stable), falls_back(options)].map(|ty| quote!(<#ty as ::core::default::Default>::default()));
    let krate = &options.krate;
    let types = [quote!(*#tape), quote!(#arguments), quote!(#shadows)]
        .map(|it| quote!(#krate::runtime::witness::type_of(&#it)));
    let chosen = quote_spanned! {crate::names::reported_at(signature.name().span())=>
        (#rules).choose((#(#types,)* #(#facts),*), move |#tape, #arguments, #shadows| { #body })
    };
    quote!((#chosen)(#tape, #arguments, #shadows))
}

/// The body of an opaque function, which fails the build of any mode that has no rule.
pub fn missing(signature: &Signature, options: &Options) -> TokenStream {
    let (krate, name) = (&options.krate, options.declared.as_ref().unwrap_or(signature.name()));
    let [forward, reverse] = [("forward", Mode::Forward), ("reverse", Mode::Reverse)].map(|(mode, rule)| {
        format!("`{name}` is opaque, and has no rule for {mode} mode; write an #[{rule}({name}, ..)] for it")
    });
    let (output, shadow, shadows) =
        (&signature.output, &signature.output_shadow, signature.parameters.iter().map(|it| &it.shadow));
    quote_spanned! {crate::names::reported_at(name.span())=>
        const {
            ::core::assert!(__M::REVERSE || <__M::Tries as #krate::__private::Flag>::SET, #forward);
            ::core::assert!(!__M::REVERSE, #reverse);
        };
        #krate::__private::rules::missing::<__M, #output, #shadow, (#(#shadows,)*)>()
    }
}
