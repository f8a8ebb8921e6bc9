//! The type that has a function's name. Call sites need only its `__callee()`, with the function's own generics.

use crate::front::function::marker_generics;
use crate::front::variant::names_of;
use crate::names;
use crate::signature::{Options, Signature};
use proc_macro2::TokenStream;
use quote::quote;

pub fn emit(signature: &Signature, _options: &Options) -> TokenStream {
    let (name, visibility, marker) = (signature.name(), &signature.visibility, names::marker(signature.name()));
    let generics = marker_generics(signature);
    let arguments = names_of(&generics, false);
    quote!(#[allow(non_camel_case_types, type_alias_bounds, dead_code)] #visibility type #name #generics = #marker<#(#arguments),*>;)
}
