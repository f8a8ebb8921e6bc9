//! The parameters and bounds of the tangent type and of the impls.

use super::types::{expand_self, is_own, type_arguments, written_bounds};
use crate::names::mentions;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{
    GenericParam, Generics, PathSegment, TraitBoundModifier, Type, TypeMacro, TypeParamBound, TypePath, WherePredicate,
    parse_quote,
};

pub struct Parameters {
    /// The item's own generics.
    pub written: Generics,
    /// The item's own generics, with what its tangent requires of them.
    pub value: Generics,
    /// No lifetimes, and only the type parameters that a differentiable field mentions.
    pub tangent: Generics,
    /// The item's own generics, with what its shadow requires of them.
    pub shadowed: Generics,
    /// Those that the shadow names: only the ones in fields whose shadow is not itself a parameter.
    pub shadow: Generics,
    /// The type parameters, and their associated types, that must have a derivative. Whole field
    /// types are never bounded, since the bounds of a recursive type would be cyclic.
    pub differentiated: Vec<TokenStream>,
}

impl Parameters {
    /// `fields` are the detached types of the differentiable fields, and whether each one's shadow is a parameter.
    pub fn new(
        name: &Ident,
        generics: &Generics,
        fields: &[(&Type, bool)],
        private: &TokenStream,
    ) -> syn::Result<Self> {
        let all: Vec<_> = fields.iter().map(|(ty, _)| *ty).collect();
        let named: Vec<_> = fields.iter().filter(|(_, is_parameter)| !is_parameter).map(|(ty, _)| *ty).collect();
        let mut uses = Uses { name, generics, differentiated: Vec::new() };
        all.iter().for_each(|ty| uses.visit_type(ty));
        let differentiated = uses.differentiated;
        let bounds = |sized: TokenStream, maybe_sized: TokenStream| -> Vec<WherePredicate> {
            let bound = |ty| if may_be_unsized(ty, generics) { &maybe_sized } else { &sized };
            differentiated
                .iter()
                .map(|ty| (ty, bound(ty)))
                .map(|(ty, bound)| parse_quote!(#ty: #private::#bound))
                .collect()
        };
        let (value, tangent) = narrowed(name, generics, &all, bounds(quote!(Differentiable), quote!(Target)))?;
        let (shadowed, shadow) = narrowed(name, generics, &named, bounds(quote!(Shadowed), quote!(Pointee)))?;
        Ok(Self { written: generics.clone(), value, tangent, shadowed, shadow, differentiated })
    }
}

fn may_be_unsized(ty: &TokenStream, generics: &Generics) -> bool {
    let is_relaxed =
        |bound: &_| matches!(bound, TypeParamBound::Trait(bound) if bound.modifier != TraitBoundModifier::None);
    written_bounds(&ty.to_string(), generics).any(is_relaxed)
}

/// The generics of the item with the `required` bounds, and those of a `'static` type that is made from `fields`.
fn narrowed(
    name: &Ident,
    generics: &Generics,
    fields: &[&Type],
    required: Vec<WherePredicate>,
) -> syn::Result<(Generics, Generics)> {
    let (kept, mut dropped): (Vec<_>, Vec<_>) = generics
        .type_params()
        .map(|param| &param.ident)
        .partition(|param| fields.iter().any(|ty| mentions(ty, *param)));
    dropped.extend(generics.lifetimes().map(|param| &param.lifetime.ident));

    let mut whole = generics.clone();
    let outlives = kept.iter().map(|param| -> WherePredicate { parse_quote!(#param: 'static) });
    whole.make_where_clause().predicates.extend(outlives.chain(required));
    let narrow = without(name, &whole, &dropped)?;
    Ok((whole, narrow))
}

/// `generics` without the `dropped` parameters, or any bound or default that mentions one.
fn without(name: &Ident, generics: &Generics, dropped: &[&Ident]) -> syn::Result<Generics> {
    let survives = |node: &dyn ToTokens| {
        let node = expand_self(&node, name, generics);
        !dropped.iter().any(|param| mentions(&node, *param))
    };
    let mut result = Generics::default();
    let mut predicates: Vec<WherePredicate> = Vec::new();
    let mut may_default = true;
    // Backwards, since only trailing parameters may have defaults.
    for mut param in generics.params.iter().rev().cloned() {
        match &mut param {
            GenericParam::Type(param) if survives(&param.ident) => {
                let (ident, bounds) = (&param.ident, std::mem::take(&mut param.bounds));
                predicates.insert(0, parse_quote!(#ident: #bounds));
                param.default = param.default.take().filter(|default| may_default && survives(default));
                may_default = param.default.is_some();
            }
            GenericParam::Const(param) => param.default = param.default.take().filter(|_| may_default),
            _ => continue,
        }
        result.params.insert(0, param);
    }
    predicates.extend(generics.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
    for predicate in predicates {
        let WherePredicate::Type(mut predicate) = predicate else { continue };
        predicate.bounds = predicate.bounds.into_iter().filter(|bound| survives(bound)).collect();
        if survives(&predicate.bounded_ty) && !predicate.bounds.is_empty() {
            result.make_where_clause().predicates.push(syn::parse2(expand_self(&predicate, name, generics))?);
        }
    }
    Ok(result)
}

/// Finds the parameters whose derivatives a field's tangent is made of.
struct Uses<'a> {
    name: &'a Ident,
    generics: &'a Generics,
    differentiated: Vec<TokenStream>,
}

impl Uses<'_> {
    fn record(&mut self, ty: &impl ToTokens) {
        let ty = ty.to_token_stream();
        if !self.differentiated.iter().any(|known| known.to_string() == ty.to_string()) {
            self.differentiated.push(ty);
        }
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_type_path(&mut self, path: &TypePath) {
        let rooted = self.generics.type_params().any(|param| match &path.qself {
            Some(qself) => mentions(&qself.ty, &param.ident),
            None => path.path.segments.first().is_some_and(|first| first.ident == param.ident),
        });
        if rooted {
            self.record(path);
        } else if !is_own(path, self.name) {
            visit::visit_type_path(self, path);
        }
    }

    fn visit_path_segment(&mut self, segment: &PathSegment) {
        // Keys, hashers and errors need no derivative.
        let payload = match segment.ident.to_string().as_str() {
            "HashMap" | "BTreeMap" => type_arguments(segment).nth(1),
            "Result" => type_arguments(segment).next(),
            _ => None,
        };
        match payload {
            Some(ty) => self.visit_type(ty),
            None => visit::visit_path_segment(self, segment),
        }
    }

    fn visit_type_macro(&mut self, call: &TypeMacro) {
        for param in self.generics.type_params().filter(|param| mentions(call, &param.ident)) {
            self.record(&param.ident);
        }
    }
}
