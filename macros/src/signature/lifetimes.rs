//! Names the lifetimes that a path may hide, as `Window` does for `Window<'_>`. A result's type cannot leave them out.
//!
//! Elision in the type `fn(&()) -> Window` fills them in, and does no harm where there are none.

use super::Signature;
use crate::names::mentions;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Lifetime, PathArguments, Type, parse_quote};

/// The types of a variant, which name every lifetime that they must.
pub struct Spelt {
    /// The lifetime that they add, if any.
    pub generics: syn::Generics,
    pub arguments: TokenStream,
    pub shadows: TokenStream,
    pub output: Type,
    pub output_shadow: TokenStream,
}

struct Spell<'a> {
    krate: &'a syn::Path,
    in_scope: &'a [Ident],
    lifetime: &'a Lifetime,
    /// Whether the present type is the user's, rather than the runtime's part of a shadow.
    is_users: bool,
}

impl Spell<'_> {
    fn may_hide(&self, ty: &syn::TypePath) -> bool {
        let (Some(first), Some(last)) = (ty.path.segments.first(), ty.path.segments.last()) else { return false };
        let is_lifetime = |argument: &syn::GenericArgument| matches!(argument, syn::GenericArgument::Lifetime(_));
        let name = last.ident.to_string();
        ty.qself.is_none()
            && first.ident != "Self"
            && !self.in_scope.contains(&first.ident)
            && !crate::intrinsics::is_std_type(&name)
            && crate::names::is_capitalised(&last.ident)
            && !matches!(&last.arguments, PathArguments::AngleBracketed(list) if list.args.iter().any(is_lifetime))
            && !mentions(ty, "impl")
    }
}

impl VisitMut for Spell<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if self.is_users && self.may_hide(path) => {
                let (krate, lifetime) = (self.krate, self.lifetime);
                let span = syn::spanned::Spanned::span(path);
                let krate = crate::names::moved_to(span, krate);
                *ty = syn::parse_quote_spanned!(span=> #krate::__private::Spelt<#lifetime, fn(&()) -> *const #path>);
            }
            Type::Path(path)
                if path
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| last.ident == "ShadowOf" || last.ident == "ShadowOfRef") =>
            {
                let outer = std::mem::replace(&mut self.is_users, true);
                visit_mut::visit_type_mut(self, ty);
                self.is_users = outer;
            }
            // These have elided lifetimes of their own.
            Type::BareFn(_) | Type::TraitObject(_) | Type::ImplTrait(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

impl Signature {
    pub fn spelt(&self, krate: &syn::Path) -> Spelt {
        let hidden: Lifetime = parse_quote!('__hidden);
        let in_scope = &[&self.in_scope[..], &[parse_quote!(__M), parse_quote!(__Self)]].concat();
        let spell = |tokens: TokenStream, lifetime: &Lifetime, is_users: bool| -> Type {
            let mut ty = syn::parse2(tokens.clone()).unwrap_or(Type::Verbatim(tokens));
            Spell { krate, in_scope, lifetime, is_users }.visit_type_mut(&mut ty);
            ty
        };
        let (types, shadows): (Vec<_>, Vec<_>) = self.parameters.iter().map(|it| (&it.ty, &it.shadow)).unzip();
        let (mut arguments, mut output) = (quote!((#(#types,)*)), self.output.clone());
        // Without a lifetime in sight, a result can only borrow from one that is hidden.
        if self.elided.is_none() {
            let mut written = self.original.output.clone();
            super::NameLifetimes { output: Some(hidden.clone()), ..Default::default() }
                .visit_return_type_mut(&mut written);
            if let (syn::ReturnType::Type(_, ty), true) = (&written, mentions(&written, "__hidden")) {
                output = (**ty).clone();
            }
        }
        let output = spell(output.into_token_stream(), self.elided.as_ref().unwrap_or(&hidden), true);
        if mentions(&output, "__hidden") || self.names_lifetimes {
            arguments = spell(arguments, &hidden, true).into_token_stream();
        }
        let shadows =
            spell(quote::quote_spanned!(self.suspect()=> (#(#shadows,)*)), &hidden, false).into_token_stream();
        let output_shadow = spell(self.output_shadow.clone(), &hidden, false).into_token_stream();
        // The bound makes it early in both declarations of a trait's method, whether they use it or not.
        let is_used = self.is_of_trait || mentions(&quote!(#shadows #output #output_shadow), "__hidden");
        let mut generics = if is_used { parse_quote!(<#hidden: #hidden>) } else { syn::Generics::default() };
        // An entry point takes `run` as a value, and rustc cannot see through the result's type for all lifetimes.
        if let Some(elided) = self.elided.as_ref().filter(|_| !self.is_of_trait && mentions(&output, "Spelt")) {
            generics.make_where_clause().predicates.push(parse_quote!(#elided: #elided));
        }
        Spelt { generics, arguments, shadows, output, output_shadow }
    }
}
