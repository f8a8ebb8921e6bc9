//! The items that a body's calls need: a fallback for each method's name, and a trait for each message.

use crate::ir::Code;
use crate::names;
use proc_macro2::{Ident, Span};
use quote::format_ident;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Lookups {
    methods: BTreeMap<String, Ident>,
    refusals: Vec<(String, &'static str)>,
}

impl Lookups {
    /// The names of the two descriptors of a method.
    pub fn method(&mut self, name: &Ident) -> Code {
        self.methods.insert(name.to_string(), name.clone());
        let (own, std) = (names::descriptor(name), names::std_descriptor(name));
        quote!(#own, #std)
    }

    /// A function that takes a flag, and fails the build with `message` if it is set.
    pub fn refusal(&mut self, message: &str, label: &'static str, span: Span) -> Ident {
        let index = self.refusals.iter().position(|(known, _)| known == message).unwrap_or(self.refusals.len());
        if index == self.refusals.len() {
            self.refusals.push((message.to_owned(), label));
        }
        format_ident!("__constant{}", index, span = names::reported_at(span))
    }

    pub fn items(&self, krate: &syn::Path) -> Code {
        let own: Vec<Ident> = self.methods.values().map(names::descriptor).collect();
        let std = self.methods.values().map(names::std_descriptor);
        let fallbacks = (!self.methods.is_empty()).then(|| {
            quote! {
                mod __fallbacks {
                    use #krate::runtime::{call::{End, NotFound}, witness::unreached};
                    pub trait OnAny { #(fn #own(&mut self) -> NotFound { unreached() })* }
                    impl<T: ?::core::marker::Sized> OnAny for T {}
                    pub trait OnLent { #(fn #own(&mut self) -> NotFound { unreached() })* }
                    impl<T: ?::core::marker::Sized> OnLent for &mut T {}
                    pub trait NotInStd { #(fn #std(&self) -> End { End })* }
                    impl NotInStd for End {}
                }
            }
        });
        let refusals = self.refusals.iter().enumerate().map(|(index, (message, label))| {
            let (name, function) = (format_ident!("Constant{}", index), format_ident!("__constant{}", index));
            quote! {
                #[diagnostic::on_unimplemented(message = #message, label = #label)]
                trait #name {}
                impl #name for __rt::flag::No {}
                #[inline]
                fn #function(_: impl #name) {}
            }
        });
        quote!(#fallbacks #(#refusals)*)
    }
}
