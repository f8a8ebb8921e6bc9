//! What a function declares: its options, the activity of each argument, and the types of its variant.

mod lifetimes;
mod options;
mod proof;
pub mod rewrite;
mod shadows;

pub use lifetimes::Spelt;
pub use options::{Activity, Options, unknown};
pub use shadows::type_arguments;

use crate::errors::Errors;
use crate::{names, syntax};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use rewrite::{NameImpls, NameLifetimes};
use shadows::{Generic, Role, Shadows};
use syn::visit_mut::VisitMut;
use syn::{FnArg, GenericParam, Generics, Pat, ReturnType, Type, parse_quote};

#[derive(Clone)]
pub struct Parameter {
    /// `None` if it is declared by a pattern.
    pub name: Option<Ident>,
    pub pattern: Pat,
    pub ty: Type,
    pub activity: Activity,
    pub shadow: TokenStream,
    pub is_callable: bool,
    /// Whether it is an iterator, whose shadow may be of any type.
    pub takes_as_is: bool,
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    Value,
    Shared,
    Mutable,
}

/// A signature whose types have no `impl Trait` in an argument and no elided lifetime. Shadows name the mode `__M`.
#[derive(Clone)]
pub struct Signature {
    /// As the user wrote it.
    pub original: syn::Signature,
    pub visibility: syn::Visibility,
    pub receiver: Option<Receiver>,
    /// With `self` first.
    pub parameters: Vec<Parameter>,
    pub output: Type,
    pub output_shadow: TokenStream,
    /// The function's own, with those that stand for what it left unnamed.
    pub generics: Generics,
    /// What the variant asks of the type parameters.
    pub bounds: Vec<TokenStream>,
    /// The type parameters in scope that are taken for floats.
    pub floats: Vec<Ident>,
    pub returns_callable: bool,
    pub returns_iterator: bool,
    /// Whether it is declared twice, in a trait and in an `impl`, with types that may be written differently.
    pub is_of_trait: bool,
    /// Whether the arguments' types go in the header of an `impl`, where they cannot hide a lifetime.
    pub names_lifetimes: bool,
    /// The lifetime that the result has where it leaves one out, if the parameters show it.
    pub elided: Option<syn::Lifetime>,
    /// The type parameters in scope.
    pub in_scope: Vec<Ident>,
}

pub fn is_reference(ty: &Type) -> Option<&syn::TypeReference> {
    match ty {
        Type::Reference(reference) => Some(reference),
        Type::Paren(syn::TypeParen { elem, .. }) | Type::Group(syn::TypeGroup { elem, .. }) => is_reference(elem),
        _ => None,
    }
}

pub fn type_of(input: &FnArg) -> &Type {
    match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    }
}

impl Parameter {
    pub fn is_const(&self) -> bool {
        self.activity == Activity::Const
    }

    pub fn is_lent(&self) -> bool {
        !self.is_const()
            && !self.is_callable
            && is_reference(&self.ty).is_some_and(|reference| reference.mutability.is_some())
    }
}

fn activity(name: Option<&Ident>, ty: &Type, is_plain: bool, options: &Options, errors: &mut Errors) -> Activity {
    let natural = if is_reference(ty).is_some() { Activity::Duplicated } else { Activity::Active };
    match name.and_then(|name| options.activity(name)) {
        Some(Activity::Const) => Activity::Const,
        Some(declared) => {
            if let (true, Some((name, _))) =
                (declared != natural, options.activities.iter().find(|(named, _)| Some(named) == name))
            {
                let how = if natural == Activity::Active { "by value" } else { "by reference" };
                errors.at(
                    name,
                    format!("`{name}` is passed {how}, so it cannot be {declared:?}; write `{name} = {natural:?}`"),
                );
            }
            natural
        }
        None if is_plain => Activity::Const,
        None => natural,
    }
}

impl Signature {
    /// Where to report that a type has no derivative: at the only one that may have none, or else at the name.
    pub fn suspect(&self) -> proc_macro2::Span {
        let types = self.parameters.iter().filter(|it| !it.is_const()).map(|it| &it.ty).chain([&self.output]);
        let mut unknown = types
            .map(|ty| is_reference(ty).map_or(ty, |reference| &reference.elem))
            .filter(|ty| !syntax::is_float(ty, &self.floats) && !syntax::holds_no_float(ty));
        match (unknown.next(), unknown.next()) {
            (Some(ty), None) => syn::spanned::Spanned::span(ty),
            _ => self.name().span(),
        }
    }

    /// `outer` has the generics of the `impl` or the trait around, and `owner` is the type of `self`.
    pub fn new(
        original: &syn::Signature,
        visibility: &syn::Visibility,
        (outer, owner): (&Generics, Option<&Type>),
        options: &Options,
        errors: &mut Errors,
    ) -> Signature {
        if let Some(keyword) =
            original.asyncness.map(|k| k.into_token_stream()).or(original.unsafety.map(|k| k.into_token_stream()))
        {
            errors.at(
                &keyword,
                format!(
                    "an `{keyword} fn` cannot be differentiated; move its arithmetic to a plain `#[autodiff]` function"
                ),
            );
        }
        let (mut lifetimes, mut impls) = (NameLifetimes { prefix: "f", ..Default::default() }, NameImpls::default());
        let (mut inputs, mut receiver, mut of_self) = (Vec::new(), None, None);
        for input in &original.inputs {
            let (name, pattern, mut ty) = match input {
                FnArg::Receiver(this) => {
                    let reference =
                        is_reference(&this.ty).filter(|_| this.colon_token.is_some() || this.reference.is_some());
                    let kind =
                        reference.map(|r| if r.mutability.is_some() { Receiver::Mutable } else { Receiver::Shared });
                    receiver = Some(kind.unwrap_or(Receiver::Value));
                    let (name, mutability) =
                        (Ident::new(names::SELF, this.self_token.span), this.mutability.filter(|_| kind.is_none()));
                    let mut ty = (*this.ty).clone();
                    if let (Type::Reference(reference), Some(owner), Some(_)) = (&mut ty, owner, &this.reference) {
                        *reference.elem = owner.clone();
                    } else if let (Some(owner), None) = (owner, this.colon_token) {
                        ty = owner.clone();
                    }
                    (Some(Ident::new("self", this.self_token.span)), parse_quote!(#mutability #name), ty)
                }
                FnArg::Typed(typed) => {
                    let name = if let Pat::Ident(name) = &*typed.pat { Some(name.ident.clone()) } else { None };
                    (name, (*typed.pat).clone(), (*typed.ty).clone())
                }
            };
            lifetimes.visit_type_mut(&mut ty);
            impls.visit_type_mut(&mut ty);
            if matches!(input, FnArg::Receiver(_)) && receiver != Some(Receiver::Value) {
                of_self = lifetimes.seen.first().cloned();
            }
            inputs.push((name, pattern, ty));
        }
        let mut output = if let ReturnType::Type(_, ty) = &original.output { (**ty).clone() } else { parse_quote!(()) };
        let elided = of_self.or(lifetimes.seen.last().cloned());
        let named = elided.clone().unwrap_or(parse_quote!('static));
        NameLifetimes { output: Some(named), ..Default::default() }.visit_type_mut(&mut output);

        if !options.is_in_trait && shadows::is_std_iterator(&output) {
            output = parse_quote!(impl ::core::iter::Iterator<Item = <#output as ::core::iter::Iterator>::Item>);
        }
        let mut generics = original.generics.clone();
        for lifetime in lifetimes.new {
            generics.params.insert(0, parse_quote!(#lifetime));
        }
        generics.params.extend(impls.0.into_iter().map(GenericParam::Type));
        let mut both = outer.clone();
        both.params.extend(generics.params.iter().cloned());
        both.make_where_clause()
            .predicates
            .extend(generics.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
        let in_scope = Generic::all_of(&both, |name| options.activity(name) == Some(Activity::Const));

        let known: Vec<String> = inputs
            .iter()
            .filter_map(|(name, ..)| name.as_ref())
            .chain(in_scope.iter().map(|g| &g.name))
            .map(ToString::to_string)
            .collect();
        for (name, _) in options.activities.iter().filter(|(name, _)| !known.contains(&name.to_string())) {
            errors.at(name, unknown("argument", name, &known));
        }
        let krate = &options.krate;
        let mut shadows = Shadows { krate, generics: &in_scope, parameters: Vec::new(), bounds: Vec::new() };
        let mut parameters = Vec::new();
        for (name, pattern, ty) in inputs {
            let role = shadows.role_of(&ty);
            let activity = activity(
                name.as_ref(),
                &ty,
                syntax::holds_no_float(&ty) || matches!(role, Role::Const),
                options,
                errors,
            );
            let shadow =
                if activity == Activity::Const { quote!(#krate::runtime::flag::Inert) } else { shadows.of(&ty) };
            let takes_as_is = matches!(role, Role::Items(_)) && is_reference(&ty).is_none();
            parameters.push(Parameter {
                name,
                pattern,
                ty,
                activity,
                takes_as_is,
                shadow: if takes_as_is && activity != Activity::Const {
                    quote!(#krate::runtime::shadow::AsIs<#shadow>)
                } else {
                    shadow
                },
                is_callable: matches!(role, Role::Callable),
            });
        }
        let output_shadow =
            if syntax::holds_no_float(&output) { quote!(#krate::runtime::flag::Inert) } else { shadows.of(&output) };
        shadows.require_operations();
        let role = shadows.role_of(&output);
        generics.params.extend(shadows.parameters.iter().map(|name| -> GenericParam { parse_quote!(#name) }));
        let floats =
            in_scope.iter().filter(|generic| matches!(generic.role, Role::Float)).map(|generic| generic.name.clone());
        Signature {
            original: original.clone(),
            visibility: visibility.clone(),
            receiver,
            parameters,
            returns_callable: matches!(role, Role::Callable),
            returns_iterator: matches!((&role, &output), (Role::Items(_), Type::ImplTrait(_))),
            output,
            output_shadow,
            generics,
            bounds: shadows.bounds,
            floats: floats.collect(),
            is_of_trait: false,
            names_lifetimes: false,
            elided,
            in_scope: in_scope.iter().map(|generic| generic.name.clone()).collect(),
        }
    }

    /// Marks it as declared twice. The lifetime of `self` is bound early in both places, as a bound may make it in one.
    pub fn of_trait(&mut self) {
        self.is_of_trait = true;
        let this = self.original.receiver().and(self.parameters.first()).and_then(|it| is_reference(&it.ty));
        let lifetime = this.and_then(|it| it.lifetime.clone());
        if let Some(lifetime) = lifetime.filter(|own| self.generics.lifetimes().any(|it| it.lifetime == *own)) {
            self.generics.make_where_clause().predicates.push(parse_quote!(#lifetime: #lifetime));
        }
    }

    pub fn name(&self) -> &Ident {
        &self.original.ident
    }

    /// Whether the result is an `impl Trait`, or holds one.
    pub fn is_opaque_result(&self) -> bool {
        crate::names::mentions(&self.output, "impl")
    }
}

/// For each type parameter that may be active, the runtime's trait that bounds it in every mode at once.
pub fn bounds_in_every_mode(generics: &Generics, options: &Options) -> Vec<(Ident, TokenStream)> {
    let bound = |generic: Generic| match generic.role {
        Role::Float => Some((generic.name, quote!(AlwaysFloat))),
        Role::Data if generic.may_be_unsized() => Some((generic.name, quote!(Pointee))),
        Role::Data => Some((generic.name, quote!(AlwaysVarying))),
        _ => None,
    };
    Generic::all_of(generics, |name| options.activity(name) == Some(Activity::Const))
        .into_iter()
        .filter_map(bound)
        .collect()
}

/// Whether `ty` is a type parameter that is `?Sized`.
pub fn may_be_unsized(ty: &Type, generics: &Generics) -> bool {
    let is_it = |generic: &Generic| matches!(ty, Type::Path(path) if path.path.is_ident(&generic.name));
    Generic::all_of(generics, |_| false).iter().any(|generic| is_it(generic) && generic.may_be_unsized())
}
