//! The generics of a variant: the function's own, with the bounds that derivatives need.

use super::types::{iterated, map_keys, without_constants};
use super::{Activity, Owner, Signature, bare};
use crate::ir::{Ty, TypeNames, item_type, type_arguments};
use crate::names::{Variant, mentions};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, Type, TypeParamBound, WherePredicate, parse_quote};

/// Each type parameter with all of its bounds.
pub fn bounds(generics: &Generics) -> Vec<(&Ident, Vec<&TypeParamBound>)> {
    let clauses = || generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    generics
        .type_params()
        .map(|param| {
            let own = clauses().filter_map(|predicate| match predicate {
                WherePredicate::Type(predicate)
                    if param.ident == predicate.bounded_ty.to_token_stream().to_string() =>
                {
                    Some(&predicate.bounds)
                }
                _ => None,
            });
            (&param.ident, param.bounds.iter().chain(own.flatten()).collect())
        })
        .collect()
}

pub fn type_names(owner: &Owner, generics: &Generics) -> TypeNames {
    let mut names = TypeNames::new();
    let all = || bounds(&owner.generics).into_iter().chain(bounds(generics));
    for floats_only in [true, false] {
        for (name, bounds) in all() {
            let has_view = bounds.iter().any(|bound| viewed(bound).is_some());
            match Ty::of_bounds(bounds.into_iter(), &names) {
                Some(Ty::Float(_)) if floats_only => names.push((name.to_string(), Ty::Float(Some(name.clone())))),
                None if !floats_only && has_view => names.push((name.to_string(), Ty::View)),
                Some(ty) if !floats_only && !ty.is_float() => names.push((name.to_string(), ty)),
                _ => {}
            }
        }
    }
    names.extend(owner.self_ty.as_ref().map(|own| ("Self".to_owned(), Ty::of(own, &names))));
    names
}

pub fn is_stateful_closure(written: &Type, generics: &Generics) -> bool {
    let is_stateful = |tokens: &TokenStream| mentions(tokens, "FnMut") || mentions(tokens, "FnOnce");
    is_stateful(&written.to_token_stream())
        || bounds(generics)
            .iter()
            .any(|(name, bounds)| mentions(written, &name.to_string()) && is_stateful(&quote!(#(#bounds)+*)))
}

/// Rewrites each `Fn(A) -> R` to the signature that a closure has in a variant.
pub struct ClosureBounds<'a>(pub &'a Signature, pub Variant);

impl VisitMut for ClosureBounds<'_> {
    fn visit_parenthesized_generic_arguments_mut(&mut self, call: &mut syn::ParenthesizedGenericArguments) {
        let (signature, private) = (self.0, &self.0.private);
        let result: Type = match &call.output {
            syn::ReturnType::Default => parse_quote!(()),
            syn::ReturnType::Type(_, ty) => (**ty).clone(),
        };
        let regions = std::iter::once(quote!(#private::Captures))
            .chain(call.inputs.iter().map(|input| signature.region_of(input, true)));
        let slots: Vec<_> = regions.map(|region| quote!(#private::Slot<'_, #region>)).collect();
        let (inputs, seed, width) = (call.inputs.iter(), signature.region_of(&result, false), crate::names::width());
        *call = if self.1.is_second() {
            let (value, twin) = (quote!(#private::ops::WithTangent<#result, #seed>), quote!(#private::Slot<'_, #seed>));
            let pullback = quote!(dyn FnOnce(#seed, #(#slots,)* #(#slots,)* #twin, #private::Guard));
            parse_quote!((#(#inputs,)* #(#private::Batch<#slots, 1>),*) -> (#value, #private::Box<#pullback>))
        } else if self.1 == Variant::Forward {
            parse_quote!((#(#inputs,)* #(#private::Batch<#slots, #width>),*) -> (#result, #private::Batch<#seed, #width>))
        } else {
            parse_quote!((#(#inputs),*) -> (#result, #private::Box<dyn FnOnce(#seed, #(#slots),*)>))
        };
    }
}

const OPERATORS: [&str; 5] = ["Add", "Sub", "Mul", "Div", "Rem"];

impl Signature {
    fn type_params(&self) -> Vec<(&Ident, Vec<&TypeParamBound>)> {
        bounds(&self.owner.generics).into_iter().chain(bounds(&self.generics)).collect()
    }

    fn ty_of(&self, name: &Ident) -> Ty {
        self.types.iter().find(|(known, _)| name == known).map_or(Ty::Named, |(_, ty)| ty.clone())
    }

    /// Whether a type parameter could be a reference, or a closure that holds one.
    pub fn may_borrow(&self) -> bool {
        self.owner.is_trait
            || self.type_params().iter().any(|(name, _)| !self.ty_of(name).is_float())
            || self.params.iter().any(|param| mentions(&param.written, "impl") || param.is_closure())
    }

    /// The types that have shadows.
    pub fn active_types(&self) -> Vec<Type> {
        let params = self.params.iter().filter(|param| param.activity != Activity::Const).map(|param| &param.written);
        params.chain(self.has_active().then_some(&self.result)).map(|ty| self.owner.resolved(ty)).collect()
    }

    /// The type parameters that have shadows, and are neither floats nor closures.
    pub fn shadowed_params(&self) -> Vec<&Ident> {
        let types: Vec<Type> = self.active_types().into_iter().map(without_constants).collect();
        let closures: Vec<_> = self
            .type_params()
            .into_iter()
            .filter(|(name, _)| matches!(self.ty_of(name), Ty::Closure(..) | Ty::Iterator(_)))
            .flat_map(|(_, bounds)| bounds)
            .collect();
        let is_used = |name: &str| {
            types.iter().any(|ty| mentions(ty, name)) || closures.iter().any(|bound| mentions(bound, name))
        };
        let is_constant = |(name, bounds): &(&Ident, Vec<&TypeParamBound>)| {
            self.owner.constants.contains(name)
                || bounds.iter().any(|bound| mentions(bound, "Rng") || mentions(bound, "RngCore"))
        };
        let names = self.type_params().into_iter().filter(|param| !is_constant(param)).map(|(name, _)| name);
        names
            .filter(|name| match self.ty_of(name) {
                Ty::Float(_) | Ty::Closure(..) => false,
                // Inside a user's type, it can only be a Const field.
                Ty::Iterator(_) => types.iter().any(|ty| mentions(ty, &name.to_string()) && !is_inside_named(ty)),
                _ => is_used(&name.to_string()),
            })
            .collect()
    }

    /// The bounds that a variant adds to the type parameters that `is_own` selects.
    pub fn added_bounds(&self, is_own: &dyn Fn(&Ident) -> bool) -> Vec<WherePredicate> {
        let (private, shadowed, types) = (&self.private, self.shadowed_params(), self.active_types());
        let mut added = Vec::new();
        for (name, bounds) in self.type_params().into_iter().filter(|(name, _)| is_own(name)) {
            if self.ty_of(name).is_float() {
                added.push(parse_quote!(#name: #private::Scalar));
            }
            if types.iter().any(|ty| map_keys(ty).iter().any(|key| mentions(key, &name.to_string()))) {
                added.push(parse_quote!(#name: ::core::clone::Clone + ::core::fmt::Debug + 'static));
            }
            let projections = types.iter().flat_map(|ty| projections(&without_constants(ty.clone()), name));
            added.extend(projections.map(|ty| -> WherePredicate { parse_quote!(#ty: #private::Differentiable) }));
            if !shadowed.contains(&name) {
                continue;
            }
            let is_nested = |ty: &Type| mentions(ty, &name.to_string()) && is_inside_named(ty);
            let lifetime = types.iter().any(is_nested).then(|| quote!(+ 'static));
            added.push(parse_quote!(#name: #private::Differentiable #lifetime));
            if let Ty::Iterator(_) = self.ty_of(name) {
                let item = bounds.iter().find_map(|bound| iterated(bound)).map(ToTokens::to_token_stream);
                let item = item.unwrap_or_else(|| quote!(<#name as ::core::iter::IntoIterator>::Item));
                added.push(parse_quote!(#name: #private::IntoItems<Element = #item>));
                added.extend(mentions(&item, "IntoIterator").then(|| parse_quote!(#item: #private::Differentiable)));
            }
            added.extend(
                bounds
                    .iter()
                    .filter_map(|bound| viewed(bound))
                    .map(|element| -> WherePredicate { parse_quote!(#name: #private::AsSlice<#element>) }),
            );
            added.extend(bounds.into_iter().filter_map(|bound| self.operator_bound(name, bound)));
        }
        added
    }

    /// Asks for the derivative of an operator or conversion that a type parameter is bounded by.
    fn operator_bound(&self, name: &Ident, bound: &TypeParamBound) -> Option<WherePredicate> {
        let (private, TypeParamBound::Trait(bound)) = (&self.private, bound) else { return None };
        let last = bound.path.segments.last()?;
        let (operator, own): (_, Type) = (&last.ident, parse_quote!(#name));
        let (argument, text) = (type_arguments(&last.arguments).next().unwrap_or(&own), operator.to_string());
        if text == "Sum" || text == "Product" {
            let is_product = text == "Product";
            return Some(parse_quote!(#name: #private::Total<#argument, #is_product>));
        }
        let (unit, lent): (Type, Type) = (parse_quote!(()), parse_quote!(&'__a mut #name));
        let (operator, left, right, output) = match text.strip_suffix("Assign") {
            Some(stem) if OPERATORS.contains(&stem) => (quote!(#operator), &lent, Some(argument), &unit),
            _ if OPERATORS.contains(&text.as_str()) => {
                (quote!(#operator), &own, Some(argument), item_type(&last.arguments)?)
            }
            _ if text == "Neg" => (quote!(Neg), &own, None, item_type(&last.arguments)?),
            _ if text == "Into" => (quote!(Convert<#argument>), &own, None, argument),
            _ => return None,
        };
        let none: Type =
            if text == "Into" { parse_quote!(::core::marker::PhantomData<#argument>) } else { unit.clone() };
        let right_region = right.map_or(quote!(#private::Inert), |right| self.region_of(right, true));
        let (left_region, result, right) =
            (self.region_of(&own, true), self.region_of(output, false), right.unwrap_or(&none));
        Some(parse_quote!(for<'__a> <#name as #private::Awaited>::Yes: #private::ops::Operator<
            #private::ops::#operator, #left, #right, Output = #output, Left = #left_region, Right = #right_region, Result = #result
        >))
    }

    /// The function's own generics as a variant has them, before any that describe its arguments.
    pub fn variant_generics(&self, variant: Variant, with_owner_bounds: bool) -> Generics {
        let mut generics = self.generics.clone();
        ClosureBounds(self, variant).visit_generics_mut(&mut generics);
        let is_own = |name: &Ident| with_owner_bounds || self.generics.type_params().any(|param| param.ident == *name);
        generics.make_where_clause().predicates.extend(self.added_bounds(&is_own));
        generics
    }

    /// The names of the type and const parameters of `generics`.
    pub fn names_of(generics: &Generics) -> Vec<&Ident> {
        let names = generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
        names.collect()
    }

    /// The bound that a returned closure has in a variant.
    pub fn returned_closure_bound(&self, variant: Variant) -> Option<TokenStream> {
        let Type::ImplTrait(mut result) = bare(&self.result).clone() else { return None };
        ClosureBounds(self, variant).visit_type_impl_trait_mut(&mut result);
        result.bounds.iter().find(|bound| mentions(bound, "Slot")).map(ToTokens::to_token_stream)
    }

    /// The float parameters, declared again for a function inside a variant, and their names.
    pub fn restated_generics(&self, variant: Variant) -> (TokenStream, TokenStream) {
        let floats: Vec<_> =
            self.type_params().into_iter().map(|(name, _)| name).filter(|name| self.ty_of(name).is_float()).collect();
        let width: Vec<_> = (variant == Variant::Forward).then(crate::names::width).into_iter().collect();
        (quote!(#(#floats: __ad::Scalar,)* #(const #width: usize,)*), quote!(#(#floats,)* #(#width,)*))
    }
}

/// Whether a type has generic arguments of a user's type, whose tangent needs them to be `'static`.
fn is_inside_named(ty: &Type) -> bool {
    match bare(ty) {
        Type::Reference(inner) => is_inside_named(&inner.elem),
        Type::Slice(inner) => is_inside_named(&inner.elem),
        Type::Array(inner) => is_inside_named(&inner.elem),
        Type::Tuple(inner) => inner.elems.iter().any(is_inside_named),
        Type::Path(path) => path.path.segments.last().is_some_and(|last| {
            let is_std = ["Vec", "VecDeque", "Option", "Result", "Box", "Rc", "Arc", "HashMap", "BTreeMap", "IntoIter"]
                .iter()
                .any(|known| last.ident == known);
            type_arguments(&last.arguments)
                .any(|argument| !is_std || is_inside_named(argument) || mentions(argument, "&"))
        }),
        _ => false,
    }
}

/// The `T` of a bound `AsRef<[T]>`.
fn viewed(bound: &TypeParamBound) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    match type_arguments(&bound.path.segments.last().filter(|last| last.ident == "AsRef")?.arguments).next()? {
        Type::Slice(slice) => Some(&slice.elem),
        _ => None,
    }
}

/// The associated types of `param` that `ty` mentions.
fn projections(ty: &Type, param: &Ident) -> Vec<syn::TypePath> {
    struct Finder<'a>(&'a Ident, Vec<syn::TypePath>);
    impl syn::visit::Visit<'_> for Finder<'_> {
        fn visit_type_path(&mut self, ty: &syn::TypePath) {
            let is_projection = match &ty.qself {
                Some(qself) => *self.0 == qself.ty.to_token_stream().to_string(),
                None => ty.path.segments.len() == 2 && ty.path.segments[0].ident == *self.0,
            };
            self.1.extend(is_projection.then(|| ty.clone()));
            syn::visit::visit_type_path(self, ty);
        }
    }
    let mut finder = Finder(param, Vec::new());
    syn::visit::Visit::visit_type(&mut finder, ty);
    finder.1
}
