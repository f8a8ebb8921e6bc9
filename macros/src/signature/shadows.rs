//! The types of a signature's shadows, and the bounds that those need.

use crate::intrinsics;
use crate::names::mentions;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericArgument, Generics, PathArguments, TraitBoundModifier, Type, TypeParamBound, WherePredicate};

/// What a type parameter or an `impl Trait` is taken for, from the names of its bounds. A wrong guess fails to compile.
#[derive(Clone)]
pub enum Role {
    Const,
    Float,
    Callable,
    /// An `Iterator`, or if the flag is set an `IntoIterator`.
    Items(bool),
    Data,
}

fn last_segment(bound: &TypeParamBound) -> Option<&syn::PathSegment> {
    if let TypeParamBound::Trait(bound) = bound { bound.path.segments.last() } else { None }
}

fn role<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Role {
    let known = |segment: &syn::PathSegment| match segment.ident.to_string().as_str() {
        "Fn" | "FnMut" | "FnOnce" => Some(Role::Callable),
        "Iterator" | "ExactSizeIterator" | "DoubleEndedIterator" => Some(Role::Items(false)),
        "IntoIterator" => Some(Role::Items(true)),
        "Rng" | "RngCore" => Some(Role::Const),
        name if intrinsics::suggests_float(name) => Some(Role::Float),
        name => ["Real", "Scalar", "Number", "Numeric"].iter().any(|end| name.ends_with(end)).then_some(Role::Float),
    };
    bounds.into_iter().filter_map(last_segment).find_map(known).unwrap_or(Role::Data)
}

/// Whether a type is evidently one of `std::iter`'s. A variant gives another, which can answer for its items.
pub fn is_std_iterator(ty: &Type) -> bool {
    const ADAPTORS: &str = "Chain Zip Copied Cloned Rev Skip Take StepBy Enumerate Map";
    let Type::Path(syn::TypePath { qself: None, path }) = ty else { return false };
    let names: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let is_one_of = |list: &str, name: &String| list.split(' ').any(|it| it == name);
    let first = type_arguments(ty).into_iter().next().flatten();
    let is_source = |first: &Type| ["Once", "Iter", "IntoIter", "Windows"].iter().any(|it| mentions(first, it));
    match &names[..] {
        [root, module, _] if is_one_of("std core", root) => module == "iter" && first.is_some(),
        [.., name] => is_one_of(ADAPTORS, name) && first.is_some_and(is_source),
        [] => false,
    }
}

/// The `T` of an `Item = T` among the bounds.
fn item<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Option<&'a Type> {
    bounds.into_iter().filter_map(last_segment).find_map(|segment| {
        let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
        arguments.args.iter().find_map(|argument| match argument {
            GenericArgument::AssocType(binding) if binding.ident == "Item" => Some(&binding.ty),
            _ => None,
        })
    })
}

/// The arguments of a path, but for its lifetimes. A constant that is evidently one is `None`.
pub fn type_arguments(ty: &Type) -> Vec<Option<&Type>> {
    let last = if let Type::Path(syn::TypePath { qself: None, path }) = ty { path.segments.last() } else { None };
    let Some(PathArguments::AngleBracketed(list)) = last.map(|last| &last.arguments) else { return Vec::new() };
    let arguments = list.args.iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_)));
    arguments.map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None }).collect()
}

/// A type parameter in scope.
#[derive(Clone)]
pub struct Generic {
    pub name: Ident,
    pub role: Role,
    bounds: Vec<TypeParamBound>,
}

impl Generic {
    pub fn may_be_unsized(&self) -> bool {
        self.bounds.iter().any(|it| matches!(it, TypeParamBound::Trait(it) if it.modifier != TraitBoundModifier::None))
    }

    pub fn all_of(generics: &Generics, is_const: impl Fn(&Ident) -> bool) -> Vec<Generic> {
        let one = |parameter: &syn::TypeParam| {
            let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
            let more = predicates.filter_map(|predicate| match predicate {
                WherePredicate::Type(on) if parameter.ident == on.bounded_ty.to_token_stream().to_string() => {
                    Some(&on.bounds)
                }
                _ => None,
            });
            let bounds: Vec<TypeParamBound> = parameter.bounds.iter().chain(more.flatten()).cloned().collect();
            let role = if is_const(&parameter.ident) { Role::Const } else { role(&bounds) };
            Generic { name: parameter.ident.clone(), role, bounds }
        };
        generics.type_params().map(one).collect()
    }
}

pub struct Shadows<'a> {
    pub krate: &'a syn::Path,
    pub generics: &'a [Generic],
    /// The type parameters that stand for the shadows of iterators.
    pub parameters: Vec<Ident>,
    pub bounds: Vec<TokenStream>,
}

impl Shadows<'_> {
    fn generic(&self, ty: &Type) -> Option<&Generic> {
        let Type::Path(path) = ty else { return None };
        self.generics.iter().find(|generic| path.path.is_ident(&generic.name))
    }

    /// The role of a type, or of what it points to.
    pub fn role_of(&self, ty: &Type) -> Role {
        match ty {
            Type::Reference(syn::TypeReference { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => {
                self.role_of(elem)
            }
            Type::Group(inner) => self.role_of(&inner.elem),
            Type::BareFn(_) => Role::Callable,
            Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => role(bounds),
            _ => self.generic(ty).map_or(Role::Data, |generic| generic.role.clone()),
        }
    }

    pub fn of(&mut self, ty: &Type) -> TokenStream {
        self.special(ty).unwrap_or_else(|| {
            self.require(ty);
            // Without the reference, an error does not show the name that was made up for its lifetime.
            let (alias, ty) = match super::is_reference(ty).filter(|_| !mentions(ty, "dyn")) {
                Some(reference) => (quote!(ShadowOfRef), &*reference.elem),
                None => (quote!(ShadowOf), ty),
            };
            let krate = self.krate;
            let alias = crate::names::moved_to(ty.span(), quote!(#krate::runtime::shadow::#alias));
            quote_spanned!(ty.span()=> #alias<#ty, __M>)
        })
    }

    /// The shadow of a type that holds a closure, an iterator or a Const type, none of which can name its own.
    fn special(&mut self, ty: &Type) -> Option<TokenStream> {
        let krate = self.krate;
        let shadow = quote!(#krate::runtime::shadow);
        match ty {
            Type::Paren(inner) => self.special(&inner.elem),
            Type::Group(inner) => self.special(&inner.elem),
            Type::Reference(inner) => {
                self.special(&inner.elem).map(|inner| quote!(#krate::runtime::memory::Ptr<#inner>))
            }
            Type::Slice(inner) => self.special(&inner.elem).map(|inner| quote!([#inner])),
            Type::Array(syn::TypeArray { elem, len, .. }) => self.special(elem).map(|inner| quote!([#inner; #len])),
            Type::Tuple(tuple) => {
                let special: Vec<_> = tuple.elems.iter().map(|part| self.special(part)).collect();
                special.iter().any(Option::is_some).then(|| {
                    let parts = special
                        .into_iter()
                        .zip(&tuple.elems)
                        .map(|(special, part)| special.unwrap_or_else(|| self.of(part)));
                    quote!((#(#parts,)*))
                })
            }
            Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) if matches!(role(bounds), Role::Items(_)) => {
                let item = self.of(item(bounds)?);
                Some(quote!(#krate::runtime::call::Stream<#item>))
            }
            _ => match (self.role_of(ty), ty) {
                (Role::Callable, _) => Some(quote!(#shadow::Lifted)),
                (Role::Const, _) => Some(quote!(#krate::runtime::flag::Inert)),
                (Role::Items(is_into), Type::Path(_)) => Some(self.items(ty, is_into)),
                (_, Type::Path(path)) => {
                    let last = path.path.segments.last()?;
                    let wrapper = match last.ident.to_string().as_str() {
                        "Option" => quote!(Maybe),
                        "Result" => quote!(Fallible),
                        "Box" => quote!(Boxed),
                        "Vec" => quote!(Buf),
                        _ => return self.open(ty),
                    };
                    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
                    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
                    self.special(inner).map(|inner| quote!(#shadow::#wrapper<#inner>))
                }
                _ => None,
            },
        }
    }

    /// The shadow of a user's type that is given a closure or an iterator as a type argument.
    fn open(&mut self, ty: &Type) -> Option<TokenStream> {
        self.is_lazy(ty).then(|| self.require(ty))?;
        let krate = self.krate;
        let arguments = type_arguments(ty).into_iter().rfold(quote!(()), |rest, argument| {
            match argument.filter(|ty| self.is_lazy(ty)).and_then(|ty| self.special(ty)) {
                Some(shadow) => quote!((#krate::runtime::shadow::AsIs<#shadow>, #rest)),
                None => quote!((#krate::runtime::call::open::Own, #rest)),
            }
        });
        Some(quote!(#krate::runtime::call::open::OpenShadow<#ty, __M, #arguments>))
    }

    fn is_lazy(&self, ty: &Type) -> bool {
        matches!(self.role_of(ty), Role::Callable | Role::Items(_))
            || type_arguments(ty).into_iter().flatten().any(|argument| self.is_lazy(argument))
    }

    /// An iterator that is passed in keeps whichever shadow it has, which is so a type parameter.
    fn items(&mut self, ty: &Type, is_into: bool) -> TokenStream {
        let (krate, generic) = (self.krate, self.generic(ty).expect("it has a role").clone());
        let name = format_ident!("__ShadowOf{}", generic.name);
        if !self.parameters.contains(&name) {
            self.parameters.push(name.clone());
            let written = item(&generic.bounds).cloned();
            let item =
                self.of(&written.unwrap_or_else(|| syn::parse_quote!(<#ty as ::core::iter::IntoIterator>::Item)));
            let (call, live) = (quote!(#krate::runtime::call), quote!(#krate::runtime::shadow::Live));
            self.bounds.push(if is_into {
                let by = format_ident!("__By{}", generic.name);
                self.parameters.push(by.clone());
                let iterator = quote!(<#ty as ::core::iter::IntoIterator>::IntoIter);
                quote!(#name: #live + #call::IntoIterate<__M, #ty, #by, Shadow: #live + #call::Iterate<__M, #iterator, Item = #item>>)
            } else {
                quote!(#name: #live + #call::Iterate<__M, #ty, Item = #item>)
            });
        }
        quote!(#name)
    }

    /// Bounds the type parameters and associated types in `ty`.
    fn require(&mut self, ty: &Type) {
        struct Search<'a>(&'a [Generic], Vec<(Type, bool)>);
        impl syn::visit::Visit<'_> for Search<'_> {
            fn visit_type(&mut self, ty: &Type) {
                let Type::Path(path) = ty else { return syn::visit::visit_type(self, ty) };
                let first = path.path.segments.first().map(|first| &first.ident);
                match self.0.iter().find(|generic| Some(&generic.name) == first) {
                    Some(Generic { role: Role::Float, .. }) if path.path.segments.len() == 1 => {
                        self.1.push((ty.clone(), true))
                    }
                    Some(Generic { role: Role::Data, .. }) => self.1.push((ty.clone(), false)),
                    Some(_) if path.path.segments.len() > 1 => self.1.push((ty.clone(), false)),
                    None if path
                        .qself
                        .as_ref()
                        .is_some_and(|owner| self.0.iter().any(|g| mentions(&owner.ty, &g.name.to_string()))) =>
                    {
                        self.1.push((ty.clone(), false));
                    }
                    _ => syn::visit::visit_type(self, ty),
                }
            }

            fn visit_type_path(&mut self, path: &syn::TypePath) {
                // The error of a `Result` needs no derivative.
                match path.path.segments.last().map(|last| (&last.ident, &last.arguments)) {
                    Some((name, PathArguments::AngleBracketed(arguments))) if name == "Result" => {
                        arguments.args.first().into_iter().for_each(|ok| self.visit_generic_argument(ok));
                    }
                    _ => syn::visit::visit_type_path(self, path),
                }
            }
        }
        let (mut search, krate) = (Search(self.generics, Vec::new()), self.krate);
        syn::visit::Visit::visit_type(&mut search, ty);
        for (ty, is_float) in search.1 {
            if self.generic(&ty).is_some_and(Generic::may_be_unsized) {
                self.bounds.push(quote!(#ty: #krate::runtime::shadow::Pointed<__M>));
                continue;
            }
            let bound = if is_float { quote!(FloatIn) } else { quote!(Varying) };
            self.bounds.push(quote!(#ty: #krate::__private::#bound<__M>));
        }
    }

    /// Bounds what the operators and conversions of the type parameters need.
    pub fn require_operations(&mut self) {
        let krate = self.krate;
        let call = quote!(#krate::runtime::call);
        for generic in self.generics {
            let name = &generic.name;
            let own: Type = syn::parse_quote!(#name);
            if matches!(generic.role, Role::Float) {
                self.require(&own);
            }
            for segment in generic.bounds.iter().filter_map(last_segment).filter(|_| matches!(generic.role, Role::Data))
            {
                let arguments = if let PathArguments::AngleBracketed(list) = &segment.arguments {
                    list.args.iter().collect()
                } else {
                    vec![]
                };
                let first = arguments
                    .iter()
                    .find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None });
                let (tag, text) = (&segment.ident, segment.ident.to_string());
                if let (Some(target), "Into") = (first, text.as_str()) {
                    let (from, to) = (self.of(&own), self.of(target));
                    self.bounds.push(quote!(#target: #call::Construct<#own, #call::tag::From, __M, Output = #target, Shadows = (#from,), Shadow = #to>));
                }
                if let (Some(target), "AsRef" | "AsMut" | "Borrow") = (first, text.as_str())
                    && !crate::syntax::holds_no_float(target)
                {
                    self.require(target);
                    let this = quote!(<#own as #krate::__private::Pointee>::Borrowed<__M>);
                    self.bounds.push(quote!(#own: #krate::__private::Refers<#target, #this, __M>));
                }
                let operator = text.trim_end_matches("Assign");
                if !["Add", "Sub", "Mul", "Div", "Rem", "Neg"].contains(&operator) {
                    continue;
                }
                let second: Type =
                    if operator == "Neg" { syn::parse_quote!(()) } else { first.unwrap_or(&own).clone() };
                let second_shadow =
                    if operator == "Neg" { quote!(#krate::runtime::flag::Inert) } else { self.of(&second) };
                let (left, output): (Type, Type) = match operator == text {
                    true => (
                        own.clone(),
                        arguments
                            .iter()
                            .find_map(|a| if let GenericArgument::AssocType(o) = a { Some(o.ty.clone()) } else { None })
                            .unwrap_or(syn::parse_quote!(<#own as ::core::ops::#tag<#second>>::Output)),
                    ),
                    false => (syn::parse_quote!(&'__place mut #own), syn::parse_quote!(())),
                };
                let own_shadow = self.of(&own);
                let left_shadow =
                    if operator == text { own_shadow } else { quote!(#krate::runtime::memory::Ptr<#own_shadow>) };
                let shadow = self.of(&output);
                self.bounds.push(quote!(for<'__place> #left: #call::Variant<#second, #call::tag::#tag, __M, Output = #output, Shadows = (#left_shadow, #second_shadow), Shadow = #shadow>));
            }
        }
    }
}
