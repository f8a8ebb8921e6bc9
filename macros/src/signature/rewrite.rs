//! Makes a signature's types nameable outside it: no `Self`, no `impl Trait` and no elided lifetime.

use crate::names;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Lifetime, Type, parse_quote};

/// Gives a name to each elided lifetime: `output` if that is set, and else a new one.
#[derive(Default)]
pub struct NameLifetimes {
    pub prefix: &'static str,
    pub output: Option<Lifetime>,
    pub new: Vec<Lifetime>,
    /// Every lifetime that was passed, named or not.
    pub seen: Vec<Lifetime>,
}

impl VisitMut for NameLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| Lifetime::new("'_", Span::call_site()));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            let new = Lifetime::new(&format!("'__{}{}", self.prefix, self.new.len()), Span::call_site());
            self.new.extend(self.output.is_none().then(|| new.clone()));
            *lifetime = self.output.clone().unwrap_or(new);
        }
        self.seen.push(lifetime.clone());
    }

    // These two have elided lifetimes of their own.
    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
}

/// Turns each `impl Trait` into a type parameter.
#[derive(Default)]
pub struct NameImpls(pub Vec<syn::TypeParam>);

impl VisitMut for NameImpls {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(anonymous) = ty {
            let (name, bounds) = (format_ident!("__Impl{}", self.0.len()), &anonymous.bounds);
            self.0.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}

/// Replaces `Self` by a type. `Self::Name` is one of the associated `types`, or else an item of `of_trait` if that is set.
pub struct ReplaceSelf<'a> {
    pub ty: &'a Type,
    pub types: &'a [(Ident, Type)],
    pub of_trait: Option<&'a syn::Path>,
}

impl ReplaceSelf<'_> {
    /// The type as the start of a path in an expression or a pattern.
    fn as_path(&self) -> Option<syn::Path> {
        let Type::Path(syn::TypePath { qself: None, path }) = self.ty else { return None };
        let mut path = path.clone();
        for segment in &mut path.segments {
            if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                arguments.colon2_token = Some(Default::default());
            }
        }
        Some(path)
    }

    fn as_tokens(&self) -> TokenStream {
        let ty = self.ty;
        self.as_path().map_or(quote!(<#ty>), ToTokens::into_token_stream)
    }

    pub fn in_tokens(&self, tokens: TokenStream) -> TokenStream {
        replace_word(tokens, "Self", &|_| self.as_tokens())
    }
}

impl VisitMut for ReplaceSelf<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let Type::Path(syn::TypePath { qself: None, path }) = ty else { return visit_mut::visit_type_mut(self, ty) };
        let Some(first) = path.segments.first().filter(|first| first.ident == "Self") else {
            return visit_mut::visit_type_mut(self, ty);
        };
        let (span, rest) = (first.ident.span(), path.segments.iter().skip(1).cloned().collect::<Vec<_>>());
        let own = rest.first().and_then(|name| self.types.iter().find(|(own, _)| *own == name.ident));
        let owner = self.ty;
        *ty = match (own, self.of_trait) {
            _ if rest.is_empty() => owner.clone(),
            (Some((_, own)), _) if rest.len() == 1 => own.clone(),
            (_, Some(of_trait)) => syn::parse_quote_spanned!(span=> <#owner as #of_trait>::#(#rest)::*),
            (_, None) => syn::parse_quote_spanned!(span=> #owner::#(#rest)::*),
        };
        if !rest.is_empty() {
            self.visit_type_mut(ty);
        }
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        if expr.path.segments.len() > 1 && expr.path.segments[0].ident == "Self" && self.as_path().is_none() {
            let (owner, rest) = (self.ty, expr.path.segments.iter().skip(1));
            *expr = parse_quote!(<#owner>::#(#rest)::*);
        }
        visit_mut::visit_expr_path_mut(self, expr);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let (true, Some(mut owner)) =
            (path.segments.first().is_some_and(|first| first.ident == "Self"), self.as_path())
        {
            let span = path.segments[0].ident.span();
            owner.segments.iter_mut().for_each(|segment| segment.ident.set_span(segment.ident.span().located_at(span)));
            owner.segments.extend(path.segments.iter().skip(1).cloned());
            *path = owner;
        }
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = self.in_tokens(std::mem::take(&mut call.tokens));
    }
}

pub fn replace_word(tokens: TokenStream, word: &str, by: &dyn Fn(&Ident) -> TokenStream) -> TokenStream {
    replace_words(tokens, &|name| (name == word).then(|| by(name)))
}

/// `tokens`, with the `meaning` of each word that has one. A `self` that starts a path stays.
pub fn replace_words(tokens: TokenStream, meaning: &dyn Fn(&Ident) -> Option<TokenStream>) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let starts_a_path =
        |index: usize| matches!(tokens.get(index + 1), Some(TokenTree::Punct(next)) if next.as_char() == ':');
    let one = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Ident(name) if name != "self" || !starts_a_path(index) => {
            meaning(name).unwrap_or_else(|| name.to_token_stream())
        }
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), replace_words(group.stream(), meaning));
            new.set_span(group.span());
            new.into_token_stream()
        }
        other => other.to_token_stream(),
    };
    tokens.iter().enumerate().map(one).collect()
}

/// Renames `self`, which a variant takes as an ordinary argument.
pub struct RenameSelf;

impl VisitMut for RenameSelf {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        if let Some(name) = expr.path.get_ident().filter(|name| *name == "self") {
            expr.path = Ident::new(names::SELF, name.span()).into();
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let rename = |name: &Ident| Ident::new(names::SELF, name.span()).into_token_stream();
        call.tokens = replace_word(std::mem::take(&mut call.tokens), "self", &rename);
    }
}
