//! Reads a rule, and recovers from it the signature of the function that it stands for.

use super::closure::Closure;
use super::head::{Head, Mode};
use crate::errors::Errors;
use crate::names::mentions;
use crate::signature::rewrite::ReplaceSelf;
use crate::signature::{Activity, Parameter, Signature, is_reference, type_of};
use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, GenericParam, Generics, Pat, PatIdent, Result, ReturnType, Token, Type, parse_quote};

/// The generics and the type of the `impl` that a rule is in.
pub type Owner<'a> = Option<(&'a Generics, &'a Type)>;

pub struct Rule {
    pub head: Head,
    /// The signature of the target, by the rule's account.
    pub signature: Signature,
    /// The type of each of those arguments, as the rule has it.
    pub written: Vec<Type>,
    /// How the rule binds each of them.
    pub inputs: Vec<PatIdent>,
    /// The tangents of an frule, by the positions of their arguments.
    pub tangents: Vec<(usize, Type)>,
    /// The type of the tangent, or of the pullback.
    pub second: Type,
    /// The positions of the arguments that the pullback takes again, in its order.
    pub keep: Vec<usize>,
    /// The positions of the arguments whose activity it asks for.
    pub queries: Vec<usize>,
    /// How it binds the answers.
    pub answers: Vec<Pat>,
    /// The types and constants that the rule declares.
    pub generics: Vec<Ident>,
    /// Whether the pullback hands its seed to another function.
    pub delegates: bool,
}

pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => bare(elem),
        _ => ty,
    }
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(bare(ty), Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

/// The names of the types and constants.
pub fn declared(generics: &Generics) -> Vec<Ident> {
    let name = |parameter: &GenericParam| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) | GenericParam::Const(syn::ConstParam { ident, .. }) => {
            Some(ident.clone())
        }
        GenericParam::Lifetime(_) => None,
    };
    generics.params.iter().filter_map(name).collect()
}

pub fn referent(parameter: &Parameter) -> Option<&Type> {
    is_reference(&parameter.ty).map(|reference| &*reference.elem)
}

pub fn is_mutable(parameter: &Parameter) -> bool {
    is_reference(&parameter.ty).is_some_and(|reference| reference.mutability.is_some())
}

/// Whether the rule takes this argument as a `ForwardFn` or a `ReverseFn`.
pub fn is_closure(parameter: &Parameter) -> bool {
    parameter.is_callable && !parameter.is_const()
}

impl Rule {
    pub fn new(head: Head, written: &syn::Signature, owner: Owner<'_>, errors: &mut Errors) -> Result<Rule> {
        let mut source = written.clone();
        if let Some((_, ty)) = owner {
            ReplaceSelf { ty, types: &[], of_trait: None }.visit_signature_mut(&mut source);
        }
        let (result, second) = returned_pair(head.mode, &source)?;
        let Inputs { own, written: types, patterns, tangents, queries, answers } = split_inputs(&head, &source)?;
        (source.ident, source.inputs, source.output) = (head.target_name().clone(), own, parse_quote!(-> #result));
        let outer = owner.map(|(generics, _)| generics.clone()).unwrap_or_default();
        let around = (&outer, owner.map(|(_, ty)| ty));
        let signature = Signature::new(&source, &syn::Visibility::Inherited, around, &head.options, errors);
        let keep = head.keep.iter().map(|name| kept_position(&signature, name)).collect::<Result<_>>()?;
        Ok(Rule {
            head,
            signature,
            written: types,
            inputs: patterns,
            tangents,
            second,
            keep,
            queries,
            answers,
            generics: declared(&written.generics),
            delegates: false,
        })
    }

    /// The arguments of one activity, with their positions.
    pub fn with(&self, activity: Activity) -> impl Iterator<Item = (usize, &Parameter)> {
        self.signature.parameters.iter().enumerate().filter(move |(_, parameter)| parameter.activity == activity)
    }

    /// The generics of the signature, and of the `impl` around it.
    pub fn generics_within(&self, owner: Owner<'_>) -> Generics {
        let (mut generics, own) =
            (owner.map(|(generics, _)| generics.clone()).unwrap_or_default(), &self.signature.generics);
        let mut all: Vec<_> = generics.params.iter().chain(&own.params).cloned().collect();
        all.sort_by_key(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
        generics.params = all.into_iter().collect();
        generics
            .make_where_clause()
            .predicates
            .extend(own.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
        generics
    }

    /// Where a wrong type of tangent or pullback is reported.
    pub fn span(&self) -> Span {
        crate::names::reported_at(self.second.span())
    }
}

fn returned_pair(mode: Mode, written: &syn::Signature) -> Result<(Type, Type)> {
    if let ReturnType::Type(_, ty) = &written.output
        && let Type::Tuple(pair) = bare(ty)
        && pair.elems.len() == 2
    {
        let result = &pair.elems[0];
        if is_reference(result).is_some() || mentions(result, "impl") {
            return Err(Error::new_spanned(result, "a rule cannot return a reference or a closure; return a value"));
        }
        return Ok((result.clone(), pair.elems[1].clone()));
    }
    let message = match mode {
        Mode::Forward => "an frule returns the value and its tangent; write `-> (R, Tangent<R>)`",
        Mode::Reverse => "an rrule returns the value and a pullback; write `-> (R, impl FnOnce(Tangent<R>, ..) -> ..)`",
    };
    Err(match &written.output {
        ReturnType::Type(_, ty) => Error::new_spanned(ty, message),
        ReturnType::Default => Error::new_spanned(&written.ident, message),
    })
}

#[derive(Default)]
struct Inputs {
    /// Those of the target.
    own: Punctuated<FnArg, Token![,]>,
    written: Vec<Type>,
    patterns: Vec<PatIdent>,
    tangents: Vec<(usize, Type)>,
    queries: Vec<usize>,
    answers: Vec<Pat>,
}

/// The name in an argument `name_is_active`.
fn queried(input: &FnArg) -> Option<String> {
    let FnArg::Typed(syn::PatType { pat, .. }) = input else { return None };
    let Pat::Ident(binding) = &**pat else { return None };
    Some(binding.ident.to_string().strip_suffix("_is_active")?.to_owned())
}

fn split_inputs(head: &Head, written: &syn::Signature) -> Result<Inputs> {
    let (mut split, mut inputs) = (Inputs::default(), written.inputs.iter().peekable());
    let mut names: Vec<String> = Vec::new();
    while let Some(input) = inputs.next() {
        let query = queried(input).filter(|_| head.activity(input).is_err());
        if let Some(position) = query.and_then(|query| names.iter().position(|name| *name == query)) {
            split.queries.push(position);
            split.answers.extend(if let FnArg::Typed(typed) = input { Some((*typed.pat).clone()) } else { None });
            continue;
        }
        let (mut name, activity) = head.activity(input)?;
        if !split.queries.is_empty() {
            return Err(Error::new_spanned(
                name,
                "the arguments that end in `_is_active` come last; move this before them",
            ));
        }
        names.push(name.unraw().to_string().trim_start_matches('_').to_owned());
        let closure = Closure::of(type_of(input), head.mode).map(|closure| closure.plain());
        if head.mode == Mode::Forward && activity != Activity::Const && closure.is_none() {
            let Some(tangent) = inputs.next_if(|next| head.activity(next).is_err() && queried(next).is_none()) else {
                let message =
                    format!("in an frule, `{name}` is followed by its tangent; add an argument `d_{name}` after it");
                return Err(Error::new_spanned(input, message));
            };
            split.tangents.push((split.own.len(), type_of(tangent).clone()));
        }
        split.written.push(type_of(input).clone());
        let binding = match input {
            FnArg::Typed(syn::PatType { pat, .. }) => (**pat).clone(),
            FnArg::Receiver(this) => {
                let name = Ident::new(crate::names::SELF, this.self_token.span);
                parse_quote!(mut #name)
            }
        };
        split.patterns.extend(if let Pat::Ident(binding) = binding { Some(binding) } else { None });
        name.set_span(input.span());
        let ty = closure.unwrap_or_else(|| type_of(input).clone());
        split.own.push(if matches!(input, FnArg::Receiver(_)) { input.clone() } else { parse_quote!(#name: #ty) });
    }
    Ok(split)
}

fn kept_position(signature: &Signature, name: &Ident) -> Result<usize> {
    let position = signature.parameters.iter().position(|parameter| parameter.name.as_ref() == Some(name));
    position
        .ok_or_else(|| Error::new_spanned(name, format!("there is no argument `{name}`; remove it from `keep(..)`")))
}
