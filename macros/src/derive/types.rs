//! What can be told from a type as it is written.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Generics, PathArguments, PathSegment, Type, TypeArray, TypeGroup, TypeParamBound, TypeParen,
    TypePath, TypeReference, TypeSlice, WherePredicate, parse_quote,
};

/// What a type holds. A compound type holds the greatest of what its parts do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    NoFloat,
    Floats,
    Unknown,
}

pub fn content(ty: &Type) -> Content {
    match ty {
        Type::Array(array) => content(&array.elem),
        Type::Group(group) => content(&group.elem),
        Type::Paren(paren) => content(&paren.elem),
        Type::Reference(reference) => content(&reference.elem),
        Type::Slice(slice) => content(&slice.elem),
        Type::Tuple(tuple) => tuple.elems.iter().map(content).max().unwrap_or(Content::NoFloat),
        Type::Path(TypePath { qself: None, path }) => path.segments.last().map_or(Content::Unknown, named_content),
        _ => Content::Unknown,
    }
}

fn named_content(segment: &PathSegment) -> Content {
    let inner = type_arguments(segment).map(content).max();
    match (segment.ident.to_string().as_str(), inner) {
        ("f32" | "f64", None) => Content::Floats,
        ("u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "i8" | "i16" | "i32" | "i64" | "i128" | "isize", None)
        | ("bool" | "char" | "str" | "String" | "RangeFull", None)
        | ("PhantomData", Some(_))
        | ("Range" | "RangeInclusive" | "RangeFrom" | "RangeTo" | "RangeToInclusive", Some(Content::NoFloat)) => {
            Content::NoFloat
        }
        ("Box" | "Vec" | "Option", Some(inner)) => inner,
        _ => Content::Unknown,
    }
}

pub fn type_arguments(segment: &PathSegment) -> impl Iterator<Item = &Type> {
    let arguments = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => Some(&arguments.args),
        _ => None,
    };
    arguments.into_iter().flatten().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

/// Whether `path` is the type called `name`, from inside its own definition.
pub fn is_own(path: &TypePath, name: &Ident) -> bool {
    let segments = &path.path.segments;
    path.qself.is_none() && segments.len() == 1 && (segments[0].ident == *name || segments[0].ident == "Self")
}

/// The references that a value of this type holds.
pub fn references(ty: &Type) -> Vec<&TypeReference> {
    struct Collect<'a>(Vec<&'a TypeReference>);

    impl<'a> Visit<'a> for Collect<'a> {
        fn visit_type_reference(&mut self, reference: &'a TypeReference) {
            self.0.push(reference);
            visit::visit_type_reference(self, reference);
        }

        fn visit_type_bare_fn(&mut self, _: &'a syn::TypeBareFn) {}

        fn visit_parenthesized_generic_arguments(&mut self, _: &'a syn::ParenthesizedGenericArguments) {}

        fn visit_path_segment(&mut self, segment: &'a PathSegment) {
            if segment.ident != "PhantomData" {
                visit::visit_path_segment(self, segment);
            }
        }
    }

    let mut collect = Collect(Vec::new());
    collect.visit_type(ty);
    collect.0
}

/// Whether the tangent of `ty` holds that of the type called `name`, with no allocation between.
pub fn embeds(ty: &Type, name: &Ident) -> bool {
    match ty {
        Type::Array(array) => embeds(&array.elem, name),
        Type::Group(group) => embeds(&group.elem, name),
        Type::Paren(paren) => embeds(&paren.elem, name),
        Type::Reference(reference) => embeds(&reference.elem, name),
        Type::Tuple(tuple) => tuple.elems.iter().any(|ty| embeds(ty, name)),
        Type::Path(path) => {
            let option = path.path.segments.last().filter(|segment| segment.ident == "Option");
            is_own(path, name) || option.into_iter().flat_map(type_arguments).any(|ty| embeds(ty, name))
        }
        _ => false,
    }
}

/// Whether the shadow of `ty` is sure not to hold that of the item. A user's type counts only if it `is_nameable`.
pub fn cannot_recur(ty: &Type, generics: &Generics, is_nameable: bool) -> bool {
    let within = |ty| cannot_recur(ty, generics, is_nameable);
    // A cycle of types must pass through a pointer.
    let behind = |ty| cannot_recur(ty, generics, false);
    match ty {
        Type::Array(array) => within(&array.elem),
        Type::Group(group) => within(&group.elem),
        Type::Paren(paren) => within(&paren.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(within),
        Type::Reference(reference) => behind(&reference.elem),
        Type::Slice(slice) => behind(&slice.elem),
        Type::Path(TypePath { qself: None, path }) => {
            path.segments.last().is_some_and(|last| match last.ident.to_string().as_str() {
                "Option" => type_arguments(last).all(within),
                "Box" | "Vec" | "Rc" | "Arc" => type_arguments(last).all(behind),
                _ if generics.type_params().any(|param| path.segments[0].ident == param.ident) => true,
                _ => content(ty) != Content::Unknown || (is_nameable && type_arguments(last).all(behind)),
            })
        }
        _ => false,
    }
}

/// If `ty` is a closure, or a pointer to or a collection of them: the same type around `Callable`.
pub fn closures(ty: &Type, generics: &Generics) -> Option<Type> {
    let callable = || parse_quote!(__ad::Callable);
    let mut outer = ty.clone();
    let inner = match &mut outer {
        Type::BareFn(_) => return Some(callable()),
        Type::TraitObject(object) => return object.bounds.iter().any(is_fn_bound).then(callable),
        Type::Path(path) if written_bounds(&path.to_token_stream().to_string(), generics).any(is_fn_bound) => {
            return Some(callable());
        }
        Type::Group(TypeGroup { elem, .. }) | Type::Paren(TypeParen { elem, .. }) => return closures(elem, generics),
        Type::Array(TypeArray { elem, .. }) | Type::Slice(TypeSlice { elem, .. }) => &mut **elem,
        Type::Reference(reference) => {
            reference.lifetime = Some(parse_quote!('static));
            &mut *reference.elem
        }
        Type::Path(path) => {
            let last = path.path.segments.last_mut()?;
            let is_std = ["Box", "Vec", "Option", "Rc", "Arc"].iter().any(|name| last.ident == name);
            let PathArguments::AngleBracketed(arguments) = &mut last.arguments else { return None };
            let (Some(GenericArgument::Type(inner)), true) = (arguments.args.first_mut(), is_std) else { return None };
            inner
        }
        _ => return None,
    };
    *inner = closures(inner, generics)?;
    Some(outer)
}

fn is_fn_bound(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return false };
    bound.path.segments.last().is_some_and(|last| matches!(last.arguments, PathArguments::Parenthesized(_)))
}

/// The bounds on the type parameter called `name`, inline or in the `where` clause.
pub fn written_bounds<'g>(name: &str, generics: &'g Generics) -> impl Iterator<Item = &'g TypeParamBound> {
    let inline = generics.type_params().filter(move |param| param.ident == name).map(|param| &param.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clause = predicates.filter_map(move |predicate| match predicate {
        WherePredicate::Type(predicate) if predicate.bounded_ty.to_token_stream().to_string() == name => {
            Some(&predicate.bounds)
        }
        _ => None,
    });
    inline.chain(in_clause).flatten()
}

/// A type with the same tangent and shadow as `ty` that mentions neither `Self` nor the item's lifetimes.
pub fn detach(ty: &Type, name: &Ident, generics: &Generics) -> syn::Result<Type> {
    struct ErasePhantoms;

    impl VisitMut for ErasePhantoms {
        fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
            if segment.ident == "PhantomData" && !segment.arguments.is_none() {
                segment.arguments = PathArguments::AngleBracketed(parse_quote!(<()>));
            }
            visit_mut::visit_path_segment_mut(self, segment);
        }
    }

    let tokens = replace(expand_self(ty, name, generics), &|ident, is_lifetime| {
        let declared = is_lifetime && generics.lifetimes().any(|param| param.lifetime.ident == *ident);
        declared.then(|| Ident::new("static", ident.span()).into_token_stream())
    });
    let mut ty = syn::parse2(tokens)?;
    ErasePhantoms.visit_type_mut(&mut ty);
    Ok(ty)
}

/// Spells out `Self`, which means another type in the tangent's items.
pub fn expand_self(node: &impl ToTokens, name: &Ident, generics: &Generics) -> TokenStream {
    let (_, arguments, _) = generics.split_for_impl();
    let arguments = arguments.as_turbofish();
    replace(node.to_token_stream(), &|ident, _| (ident == "Self").then(|| quote!(#name #arguments)))
}

/// Works on tokens, so as to see into macro calls. `with` is told whether a name is a lifetime's.
fn replace(tokens: TokenStream, with: &dyn Fn(&Ident, bool) -> Option<TokenStream>) -> TokenStream {
    let mut output = TokenStream::new();
    let mut after_tick = false;
    for token in tokens {
        let replacement = match &token {
            TokenTree::Ident(ident) => with(ident, after_tick),
            TokenTree::Group(group) => {
                let mut replaced = Group::new(group.delimiter(), replace(group.stream(), with));
                replaced.set_span(group.span());
                Some(replaced.into_token_stream())
            }
            _ => None,
        };
        after_tick = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        output.extend(replacement.unwrap_or_else(|| token.into()));
    }
    output
}
