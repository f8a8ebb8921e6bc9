//! The generics of a variant: the function's own, with the bounds that derivatives need.

use super::signature::{Activity, Signature, bare};
use crate::ir::{Ty, TypeNames, item_type, type_arguments};
use crate::names::Variant;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, PathArguments, Type, TypeParamBound, WherePredicate, parse_quote};

/// The `impl` block or trait that a method belongs to.
#[derive(Clone, Default)]
pub struct Owner {
    pub generics: Generics,
    pub self_ty: Option<Type>,
    pub associated: Vec<(Ident, Type)>,
    /// Whether the signature is a trait's, so that every impl must be able to repeat it.
    pub is_trait: bool,
    /// The trait that the block implements, if its variants are that trait's.
    pub interface: Option<syn::Path>,
    /// The names that the block declares Const. A type parameter among them needs no derivative.
    pub constants: Vec<Ident>,
}

impl Owner {
    /// Whether the trait's own signature has a parameter or `Self` where an impl has `ty`. rustc matches the
    /// two only if the impl's tangent is that of exactly this type, with its references and lifetimes.
    pub fn is_rigid(&self, ty: &Type) -> bool {
        let Some(last) = self.interface.as_ref().and_then(|path| path.segments.last()) else { return false };
        let text = |ty: &Type| ty.to_token_stream().to_string();
        let known =
            self.associated.iter().map(|(_, ty)| ty).chain(&self.self_ty).chain(type_arguments(&last.arguments));
        matches!(bare(ty), Type::Path(path) if path.qself.is_none() && path.path.segments[0].ident == "Self")
            || (mentions(ty, "'") && !mentions(ty, "_") && known.map(text).any(|known| known == text(ty)))
    }

    /// `ty` with `Self` and its associated types spelt out.
    pub fn resolved(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.clone().visit_type_mut(&mut ty);
        ty
    }
}

impl VisitMut for Owner {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let names = match ty {
            Type::Path(path) if path.qself.is_none() => {
                path.path.segments.iter().map(|segment| segment.ident.clone()).collect()
            }
            _ => Vec::new(),
        };
        match (&names[..], &self.self_ty) {
            ([this], Some(own)) if this == "Self" => *ty = own.clone(),
            ([this, name], _) if this == "Self" => {
                if let Some(position) = self.associated.iter().position(|(known, _)| known == name) {
                    let mut rest = self.clone();
                    *ty = rest.associated.remove(position).1;
                    rest.visit_type_mut(ty);
                }
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        if let (Some(own), None, true) = (&self.self_ty, &path.qself, path.path.segments[0].ident == "Self") {
            let (own, rest) = (own, path.path.segments.iter().skip(1));
            if path.path.segments.len() > 1 && !matches!(bare(own), Type::Path(_)) {
                *path = parse_quote!(<#own>#(::#rest)*);
                return;
            }
        }
        visit_mut::visit_expr_path_mut(self, path);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let Some(Type::Path(own)) = self.self_ty.as_ref().map(bare).filter(|_| path.segments[0].ident == "Self") {
            let mut own = own.path.clone();
            for segment in &mut own.segments {
                if let PathArguments::AngleBracketed(list) = &mut segment.arguments {
                    list.colon2_token.get_or_insert_default();
                }
            }
            own.segments.extend(path.segments.iter().skip(1).cloned());
            *path = own;
        }
        visit_mut::visit_path_mut(self, path);
    }
}

pub fn mentions(tokens: &impl ToTokens, word: &str) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), word),
        TokenTree::Ident(name) => name == word,
        TokenTree::Punct(punct) => word.starts_with(punct.as_char()),
        TokenTree::Literal(_) => false,
    })
}

/// `ty` with every lifetime `'static`. Its tangent is the same, and borrows nothing.
pub fn without_lifetimes(ty: &Type, owner: &Owner) -> Type {
    struct Eraser<'a>(&'a Owner);
    impl VisitMut for Eraser<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = parse_quote!('static);
        }

        fn visit_type_mut(&mut self, ty: &mut Type) {
            if self.0.is_rigid(ty) {
                return;
            }
            visit_mut::visit_type_mut(self, ty);
            match ty {
                Type::Reference(reference)
                    if matches!(bare(&reference.elem), Type::Slice(_)) || mentions(&reference.elem, "str") =>
                {
                    reference.lifetime = Some(parse_quote!('static));
                }
                Type::Reference(reference) => *ty = (*reference.elem).clone(),
                _ => {}
            }
        }
    }
    let mut ty = ty.clone();
    Eraser(owner).visit_type_mut(&mut ty);
    ty
}

/// Each type parameter with all of its bounds.
fn bounds(generics: &Generics) -> Vec<(&Ident, Vec<&TypeParamBound>)> {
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

/// Turns an `impl Trait` argument that is no closure into a type parameter, so that it can be bounded.
pub fn name_conversions(written: &mut Type, generics: &mut Generics, closures_too: bool) {
    struct Namer<'a>(&'a mut Generics, bool);
    impl VisitMut for Namer<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(inner)
                    if self.1 || !matches!(Ty::of_bounds(inner.bounds.iter(), &Vec::new()), Some(Ty::Closure(..))) =>
                {
                    let (name, bounds) = (format_ident!("__Impl{}", self.0.params.len()), &inner.bounds);
                    self.0.params.push(parse_quote!(#name: #bounds));
                    *ty = parse_quote!(#name);
                }
                Type::ImplTrait(_) => {}
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    Namer(generics, closures_too).visit_type_mut(written);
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
    pub(super) fn may_borrow(&self) -> bool {
        self.owner.is_trait
            || self.type_params().iter().any(|(name, _)| !self.ty_of(name).is_float())
            || self.params.iter().any(|param| mentions(&param.written, "impl") || param.is_closure())
    }

    /// The types that have shadows.
    pub(super) fn active_types(&self) -> Vec<Type> {
        let params = self.params.iter().filter(|param| param.activity != Activity::Const).map(|param| &param.written);
        params.chain(self.has_active().then_some(&self.result)).map(|ty| self.owner.resolved(ty)).collect()
    }

    /// The type parameters that have shadows, and are neither floats nor closures.
    pub(super) fn shadowed_params(&self) -> Vec<&Ident> {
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
    pub(super) fn added_bounds(&self, is_own: &dyn Fn(&Ident) -> bool) -> Vec<WherePredicate> {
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
    pub(super) fn variant_generics(&self, variant: Variant, with_owner_bounds: bool) -> Generics {
        let mut generics = self.generics.clone();
        ClosureBounds(self, variant).visit_generics_mut(&mut generics);
        let is_own = |name: &Ident| with_owner_bounds || self.generics.type_params().any(|param| param.ident == *name);
        generics.make_where_clause().predicates.extend(self.added_bounds(&is_own));
        generics
    }

    /// The names of the type and const parameters of `generics`.
    pub(super) fn names_of(generics: &Generics) -> Vec<&Ident> {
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

/// The item type that an iterator's bound names.
fn iterated(bound: &TypeParamBound) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    item_type(&bound.path.segments.last().filter(|last| last.ident.to_string().ends_with("Iterator"))?.arguments)
}

/// The `T` of a bound `AsRef<[T]>`.
fn viewed(bound: &TypeParamBound) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    match type_arguments(&bound.path.segments.last().filter(|last| last.ident == "AsRef")?.arguments).next()? {
        Type::Slice(slice) => Some(&slice.elem),
        _ => None,
    }
}

/// The type that a variant returns in place of an iterator's, which has no derivative.
pub fn buffered_result(result: &Type, private: &TokenStream) -> Option<Type> {
    match bare(result) {
        Type::ImplTrait(inner) => {
            inner.bounds.iter().find_map(iterated).map(|item| parse_quote!(#private::IntoIter<#item>))
        }
        Type::Path(_) if matches!(Ty::of(result, &Vec::new()), Ty::Iterator(_)) => Some(result.clone()),
        Type::Path(path) => {
            let last = path.path.segments.last().filter(|last| last.ident == "Iter" && mentions(path, "slice"))?;
            let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
            let lifetime = list.args.first().filter(|first| matches!(first, syn::GenericArgument::Lifetime(_)));
            type_arguments(&last.arguments).next().map(|item| parse_quote!(#private::IntoIter<&#lifetime #item>))
        }
        _ => None,
    }
}

/// A function pointer as the closure that a variant takes for it.
pub fn as_closure(written: &Type) -> Option<Type> {
    let Type::BareFn(pointer) = bare(written) else { return None };
    let (inputs, output) = (pointer.inputs.iter().map(|input| &input.ty), &pointer.output);
    Some(parse_quote!(impl Fn(#(#inputs),*) #output + Copy))
}

/// Calls `visit` on each key of a map, with `true`, and on each error of a `Result`. Neither has a derivative.
fn visit_constants(ty: &mut Type, visit: &mut dyn FnMut(&mut syn::GenericArgument, bool)) {
    struct Finder<'a>(&'a mut dyn FnMut(&mut syn::GenericArgument, bool));
    impl VisitMut for Finder<'_> {
        fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
            let is_map = segment.ident == "HashMap" || segment.ident == "BTreeMap";
            if let PathArguments::AngleBracketed(list) = &mut segment.arguments
                && (is_map || segment.ident == "Result")
                && let Some(argument) = list.args.get_mut(usize::from(!is_map))
            {
                self.0(argument, is_map);
            }
            visit_mut::visit_path_segment_mut(self, segment);
        }
    }
    Finder(visit).visit_type_mut(ty);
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

pub fn without_constants(mut ty: Type) -> Type {
    visit_constants(&mut ty, &mut |argument, _| *argument = parse_quote!(()));
    ty
}

fn map_keys(ty: &Type) -> Vec<syn::GenericArgument> {
    let mut keys = Vec::new();
    visit_constants(&mut ty.clone(), &mut |argument, is_key| keys.extend(is_key.then(|| argument.clone())));
    keys
}

/// Gives this name to each lifetime that a type leaves out.
pub struct NameLifetimes<'a>(pub &'a syn::Lifetime);

impl VisitMut for NameLifetimes<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| self.0.clone());
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.0.clone();
        }
    }

    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}

    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}
}

/// Writes `Window<'_>` for `Window`, since bounds and tangents cannot leave a lifetime hidden.
pub struct RevealLifetimes;

impl VisitMut for RevealLifetimes {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        let (None, Some(only), 1) = (&ty.qself, ty.path.segments.first(), ty.path.segments.len()) else { return };
        let written: Vec<_> = match &only.arguments {
            PathArguments::AngleBracketed(list) => list.args.iter().collect(),
            _ => Vec::new(),
        };
        let hidden = vec![quote!('_); crate::source::lifetimes(&only.ident)];
        if !hidden.is_empty() && !matches!(written.first(), Some(syn::GenericArgument::Lifetime(_))) {
            ty.path.segments[0].arguments = PathArguments::AngleBracketed(parse_quote!(<#(#hidden,)* #(#written),*>));
        }
    }
}

/// Makes the keys of maps `'static`, since a tangent holds copies of them and may borrow nothing.
pub fn fix_map_keys(written: &mut Type) {
    visit_constants(written, &mut |argument, is_key| {
        if is_key {
            NameLifetimes(&parse_quote!('static)).visit_generic_argument_mut(argument);
        }
    });
}
