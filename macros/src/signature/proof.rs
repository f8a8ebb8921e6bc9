//! One error for a type without a derivative, rather than one for each generated item that names its shadow.

use super::Signature;
use crate::names::{self, mentions};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Generics, Lifetime, PathArguments, PathSegment, Type};

struct Prove<'a> {
    alias: &'a Ident,
    /// The words that a constant's types cannot have.
    unnameable: Vec<String>,
    types: Vec<Type>,
}

impl VisitMut for Prove<'_> {
    fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
        if (segment.ident == "ShadowOf" || segment.ident == "ShadowOfRef")
            && let PathArguments::AngleBracketed(list) = &mut segment.arguments
            && let Some(GenericArgument::Type(ty)) = list.args.first_mut()
            && !crate::derive::is_evident(ty)
            && !self.unnameable.iter().any(|word| mentions(ty, word))
        {
            let alias = names::moved_to(ty.span(), self.alias);
            self.types.push(std::mem::replace(ty, syn::parse_quote_spanned!(ty.span()=> #alias<#ty>)));
        } else {
            visit_mut::visit_path_segment_mut(self, segment);
        }
    }
}

struct Elide;

impl VisitMut for Elide {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'_", lifetime.span());
    }
}

impl Signature {
    /// Puts the user's types in the shadows behind the runtime's `Proven`, and returns the alias that does so.
    pub fn prove(&mut self, outer: &Generics, krate: &syn::Path) -> Option<TokenStream> {
        let alias = quote::format_ident!("__cotangent_proven_{}", self.name());
        let generics = [outer, &self.generics].into_iter().flat_map(|generics| names::names_of(generics, false));
        let words = ["Self", "dyn", "impl", "fn", "for"].map(String::from);
        let unnameable = generics.map(|name| name.to_string()).chain(words).collect();
        let mut prove = Prove { alias: &alias, unnameable, types: Vec::new() };
        for shadow in self.parameters.iter_mut().map(|it| &mut it.shadow).chain([&mut self.output_shadow]) {
            let Ok(mut ty) = syn::parse2::<Type>(shadow.clone()) else { continue };
            prove.visit_type_mut(&mut ty);
            *shadow = ty.into_token_stream();
        }
        let proofs = prove.types.into_iter().map(|mut ty| {
            Elide.visit_type_mut(&mut ty);
            let krate = names::moved_to(ty.span(), krate);
            quote_spanned!(ty.span()=> #krate::__private::has_shadow::<#ty>())
        });
        let (proof, quiet) = (proofs.reduce(|all, next| quote!(#all & #next))?, names::quiet());
        Some(quote!(#quiet type #alias<__T> = #krate::__private::Proven<__T, { #proof }>;))
    }
}
