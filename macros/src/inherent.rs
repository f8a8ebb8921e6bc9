//! A compile-time check that a type has no plain inherent method of some names.

use crate::names::{self, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;
use syn::visit_mut::VisitMut;

pub fn message(name: &Ident) -> String {
    format!(
        "a method `{name}` of the type itself hides the trait's, and has no derivative; add `#[autodiff]` to it, or \
         rename it"
    )
}

/// The module has no trait in scope, so each name in it is the type's own or else the fallback.
pub fn forbid_plain(owner: &Type, names: &[Ident]) -> TokenStream {
    struct Static;
    impl VisitMut for Static {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = syn::parse_quote!('static);
        }
    }
    let (mut owner, quiet) = (owner.clone(), quiet());
    Static.visit_type_mut(&mut owner);
    let descriptors: Vec<Ident> = names.iter().map(names::descriptor).collect();
    let checks = names.iter().zip(&descriptors).map(|(name, descriptor)| {
        let message = message(name);
        quote_spanned! {names::reported_at(name.span())=>
            const _: () = {
                const IS_PLAIN: bool = ::core::mem::size_of_val(&<<() as Subject<true>>::Owner>::#descriptor) == 1;
                ::core::assert!(::core::mem::size_of_val(&<<() as Subject<IS_PLAIN>>::Owner>::#name) == 1, #message);
            };
        }
    });
    quote! {
        #quiet
        const _: () = {
            #[no_implicit_prelude]
            mod __hidden {
                pub(super) trait Subject<const IS_PLAIN: bool> { type Owner: ?::core::marker::Sized; }
                impl Subject<false> for () { type Owner = (); }
                trait Fallback { #(const #names: u8 = 0; const #descriptors: u8 = 0;)* }
                impl<T: ?::core::marker::Sized> Fallback for T {}
                #(#checks)*
            }
            impl __hidden::Subject<true> for () { type Owner = #owner; }
        };
    }
}
