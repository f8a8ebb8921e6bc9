//! The names that generated code gives to things.

use proc_macro2::{Ident, Span};
use quote::format_ident;

/// A local variable that the user's code cannot name.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// A span for generated code that is reported at the user's tokens.
pub fn reported_at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// The method that publishes the variant of the method `name`.
pub fn descriptor(name: &Ident) -> Ident {
    format_ident!("__ad_{}", name, span = reported_at(name.span()))
}

/// The same for an inherent method of std.
pub fn std_descriptor(name: &Ident) -> Ident {
    format_ident!("__std_{}", name, span = reported_at(name.span()))
}

/// What `self` is called in a variant, which takes it as an ordinary argument.
pub const SELF: &str = "__self";

/// The type of zero size that holds the variant of the free function `name`.
pub fn marker(name: &Ident) -> Ident {
    format_ident!("__cotangent_{}", name)
}

/// Whether a name follows the convention for a type, a variant or a constant.
pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().trim_start_matches("r#").trim_start_matches('_').starts_with(char::is_uppercase)
}
