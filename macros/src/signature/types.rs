//! Written types, as the variants must restate them.

use super::{Owner, bare};
use crate::ir::{Ty, item_type, type_arguments};
use crate::names::mentions;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, PathArguments, Type, TypeParamBound, parse_quote};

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

pub fn without_constants(mut ty: Type) -> Type {
    visit_constants(&mut ty, &mut |argument, _| *argument = parse_quote!(()));
    ty
}

pub fn map_keys(ty: &Type) -> Vec<syn::GenericArgument> {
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

/// The item type that an iterator's bound names.
pub fn iterated(bound: &TypeParamBound) -> Option<&Type> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    item_type(&bound.path.segments.last().filter(|last| last.ident.to_string().ends_with("Iterator"))?.arguments)
}
