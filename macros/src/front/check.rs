//! What `check!` needs to know about a function. The calls themselves are compiled where it is used.

use super::rule::Mode;
use crate::names::Variant;
use crate::signature::options::Options;
use crate::signature::{Activity, Order, Signature};
use proc_macro2::TokenStream;
use quote::quote;

/// Methods of the derived half of a companion, so that a rule can override `__has_*`.
pub fn description(signature: &Signature, options: &Options) -> TokenStream {
    let private = &signature.private;
    let names = signature.params.iter().map(|param| param.name.to_string());
    let roles = signature.params.iter().map(|param| match param.activity {
        Activity::Const => quote!(#private::check::Fixed),
        Activity::Active => quote!(#private::check::Moved),
        Activity::Duplicated if param.ty.is_mut_ref() => quote!(#private::check::Lent),
        Activity::Duplicated => quote!(#private::check::Shared),
    });
    let roles: Vec<_> = roles.collect();
    let is_derived = options.partials.is_some() || !options.settings.opaque.is_present();
    let [forward, reverse] = [Variant::Forward, Variant::Split]
        .map(|variant| if is_derived && options.wants(variant) { quote!(#private::Yes) } else { quote!(#private::No) });
    let second = if signature.order == Order::Second { quote!(#private::Yes) } else { quote!(#private::No) };
    quote! {
        #[inline]
        pub fn __has_second(&self) -> #second { #second }
        #[inline]
        pub fn __roles(&self) -> (#(#roles,)*) { (#(#roles(#names),)*) }
        #[inline]
        pub fn __has_forward(&self) -> #forward { #forward }
        #[inline]
        pub fn __has_reverse(&self) -> #reverse { #reverse }
    }
}

/// The method with which a rule says that its mode exists.
pub fn supplied(signature: &Signature, mode: Mode) -> TokenStream {
    let private = &signature.private;
    let name = match mode {
        Mode::Forward => quote!(__has_forward),
        Mode::Reverse => quote!(__has_reverse),
    };
    quote!(#[doc(hidden)] #[inline] pub fn #name(&self) -> #private::Yes { #private::Yes })
}
