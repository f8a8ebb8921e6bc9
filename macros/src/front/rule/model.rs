//! Reads a rule, and recovers from it the signature of the function that it stands for.

use crate::ir::{Ty, type_arguments};
use crate::names::{Variant, mentions};
use crate::signature::options::Options;
use crate::signature::types::without_lifetimes;
use crate::signature::{Activity, Owner, Param, Signature, bare};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use std::fmt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, FnArg, Meta, Pat, Path, Result, ReturnType, Token, Type, TypeParamBound, parse_quote};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Mode {
    pub fn variants(self) -> &'static [Variant] {
        match self {
            Mode::Forward => &[Variant::Forward],
            Mode::Reverse => &[Variant::Split, Variant::Joint],
        }
    }

    /// The type in which a rule takes a closure.
    fn closure_type(self) -> &'static str {
        if self == Mode::Forward { "ForwardFn" } else { "ReverseFn" }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Mode::Forward { "frule" } else { "rrule" })
    }
}

/// What is written in the attribute.
pub struct Head {
    target_name: Ident,
    pub target: Path,
    pub options: Options,
    keep: Vec<Ident>,
}

impl Head {
    pub fn parse(mode: Mode, tokens: TokenStream) -> Result<Head> {
        let mut metas = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens)?.into_iter();
        let Some(Meta::Path(target)) = metas.next() else {
            let message = format!("a rule names its function first; write #[{mode}(function, x = Active)]");
            return Err(Error::new(Span::call_site(), message));
        };
        let (mut keep, mut rest) = (Vec::new(), Vec::new());
        for meta in metas {
            match &meta {
                Meta::List(list) if list.path.is_ident("keep") && mode == Mode::Reverse => {
                    keep.extend(list.parse_args_with(names)?);
                }
                Meta::List(list) if list.path.is_ident("keep") => {
                    return Err(Error::new_spanned(list, "an frule has no pullback to keep anything for; remove this"));
                }
                Meta::NameValue(pair) if pair.path.is_ident("crate") || names_activity(&pair.value) => rest.push(meta),
                _ => {
                    let message = "a rule has no such option; write `name = Const`, `Active` or `Duplicated`";
                    return Err(Error::new_spanned(meta, message));
                }
            }
        }
        let target_name = target.segments[target.segments.len() - 1].ident.clone();
        Ok(Head { target_name, target, options: Options::parse(quote!(#(#rest),*))?, keep })
    }

    fn activity(&self, input: &FnArg) -> Result<(Ident, Activity)> {
        let name = match input {
            FnArg::Receiver(receiver) => Ident::new("self", receiver.self_token.span),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(binding) => binding.ident.clone(),
                other => return Err(Error::new_spanned(other, "a rule names each argument; write a name here")),
            },
        };
        // An unused argument may start with `_` in the signature alone.
        let text = name.to_string();
        let is_own = |key: &Ident| *key == text || text.strip_prefix('_').is_some_and(|rest| key == rest);
        self.options.activities.iter().find(|(key, _)| is_own(key)).cloned().ok_or_else(|| {
            let other = if matches!(bare(type_of(input)), Type::Reference(_)) { "Duplicated" } else { "Active" };
            let fix = format!("add `{name} = Const` or `{name} = {other}` to the attribute");
            Error::new_spanned(&name, format!("a rule states the activity of every argument; {fix}"))
        })
    }
}

/// A list of arguments, which may include `self`.
fn names(input: syn::parse::ParseStream) -> Result<Punctuated<Ident, Token![,]>> {
    Punctuated::parse_terminated_with(input, syn::ext::IdentExt::parse_any)
}

fn names_activity(value: &syn::Expr) -> bool {
    matches!(value, syn::Expr::Path(path) if path.path.get_ident().and_then(Activity::named).is_some())
}

fn type_of(input: &FnArg) -> &Type {
    match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(bare(ty), Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

#[derive(Clone)]
pub struct Rule {
    pub mode: Mode,
    pub target: Path,
    /// The signature of the target, by the rule's account.
    pub signature: Signature,
    /// The positions of the arguments that the pullback takes again, in its order.
    pub keep: Vec<usize>,
    /// The generic arguments of a call to the rule.
    pub turbofish: TokenStream,
    /// Where a wrong type of tangent or pullback is reported.
    pub span: Span,
}

impl Rule {
    /// Also bounds the pullback in `written`, so that it can borrow nothing.
    pub fn new(mode: Mode, head: Head, written: &mut syn::Signature, owner: &Owner) -> Result<Rule> {
        let (result, second) = returned_pair(mode, written)?;
        let (inputs, tangents) = split_inputs(mode, &head, written)?;
        let source = syn::Signature {
            ident: head.target_name.clone(),
            inputs,
            output: parse_quote!(-> #result),
            ..written.clone()
        };
        let signature = Signature::new(&source, &head.options, owner)?;
        for (param, input) in signature.params.iter().zip(&tangents.written) {
            if param.is_closure() && !is_named(input, mode.closure_type()) {
                let fix = format!("write `{}<A, R>` for an `impl Fn(A) -> R`", mode.closure_type());
                return Err(Error::new_spanned(input, format!("a rule takes a closure with its derivative; {fix}")));
            }
        }
        for (position, tangent) in &tangents.types {
            check_shadow(&signature.params[*position], tangent, mode)?;
        }
        let keep = head.keep.iter().map(|name| kept_position(&signature, name)).collect::<Result<_>>()?;
        let own = Signature::names_of(&written.generics);
        let (turbofish, span) = (quote!(::<#(#own),*>), syn::spanned::Spanned::span(&second));
        let rule = Rule { mode, target: head.target, signature, keep, turbofish, span };
        if mode == Mode::Reverse {
            rule.check_pullback(&second)?;
            rule.bound_pullback(written, owner);
        }
        Ok(rule)
    }

    /// The arguments whose shadows the pullback takes.
    pub fn duplicated(&self) -> impl Iterator<Item = &Param> {
        self.signature.params.iter().filter(|param| param.activity == Activity::Duplicated)
    }

    /// The arguments whose gradients the pullback returns.
    pub fn active(&self) -> impl Iterator<Item = &Param> {
        self.signature.params.iter().filter(|param| param.activity == Activity::Active)
    }

    fn check_pullback(&self, pullback: &Type) -> Result<()> {
        let Type::ImplTrait(bounds) = bare(pullback) else { return Ok(()) };
        let call = bounds.bounds.iter().find_map(|bound| match bound {
            TypeParamBound::Trait(bound) => match &bound.path.segments.last()?.arguments {
                syn::PathArguments::Parenthesized(call) => Some(call),
                _ => None,
            },
            _ => None,
        });
        let Some(call) = call else { return Ok(()) };
        let returned = match &call.output {
            ReturnType::Default => Some(0),
            ReturnType::Type(_, ty) => match bare(ty) {
                Type::Tuple(tuple) if self.active().count() != 1 => Some(tuple.elems.len()),
                ty if self.active().count() != 1 && Ty::of(ty, &self.signature.types).is_float() => Some(1),
                _ => None,
            },
        };
        let first_shadow = 1 + self.keep.len();
        if call.inputs.len() != first_shadow + self.duplicated().count()
            || returned.is_some_and(|count| count != self.active().count())
        {
            let message = "a pullback takes the seed, the kept arguments and a shadow for each Duplicated one, \
                           and returns a gradient for each Active one";
            return Err(Error::new_spanned(pullback, format!("{message}; write `{}`", self.expected_pullback())));
        }
        let mut shadows = self.duplicated().zip(call.inputs.iter().skip(first_shadow));
        shadows.try_for_each(|(param, shadow)| check_shadow(param, shadow, self.mode))
    }

    fn expected_pullback(&self) -> String {
        let kept = self.keep.iter().filter_map(|&position| self.signature.params[position].referent());
        let inputs: Vec<_> = std::iter::once(tangent_text(&self.signature.result))
            .chain(kept.map(|referent| format!("&{}", text(referent))))
            .chain(self.duplicated().map(|param| shadow_text(param, self.mode)))
            .collect();
        let gradient =
            |param: &Param| if param.is_closure() { "CapturesGradient".into() } else { tangent_text(&param.written) };
        let output = match &self.active().map(gradient).collect::<Vec<_>>()[..] {
            [] => String::new(),
            [one] => format!(" -> {one}"),
            several => format!(" -> ({})", several.join(", ")),
        };
        format!("impl FnOnce({}){output}", inputs.join(", "))
    }

    fn bound_pullback(&self, written: &mut syn::Signature, owner: &Owner) {
        let is_anonymous = written.inputs.iter().any(|input| mentions(input, "impl"));
        let captured = Signature::names_of(&owner.generics).into_iter().chain(Signature::names_of(&written.generics));
        let precise: TypeParamBound = parse_quote!(use<#(#captured),*>);
        if let ReturnType::Type(_, ty) = &mut written.output
            && let Type::Tuple(pair) = &mut **ty
            && let Some(Type::ImplTrait(pullback)) = pair.elems.last_mut()
        {
            StaticTangents(owner).visit_type_impl_trait_mut(pullback);
            let has = |kind: fn(&TypeParamBound) -> bool| pullback.bounds.iter().any(kind);
            let is_bounded = has(|bound| matches!(bound, TypeParamBound::Lifetime(_)));
            let is_precise = has(|bound| matches!(bound, TypeParamBound::PreciseCapture(_)));
            pullback.bounds.extend((!is_bounded).then(|| -> TypeParamBound { parse_quote!('static) }));
            pullback.bounds.extend((!is_precise && !is_anonymous).then_some(precise));
        }
        for (name, _) in self.signature.types.iter().filter(|(name, ty)| name != "Self" && ty.is_float()) {
            let name = Ident::new(name, Span::call_site());
            written.generics.make_where_clause().predicates.push(parse_quote!(#name: 'static));
        }
    }
}

/// Names each tangent without the lifetimes of its value's type. A pullback would capture those.
struct StaticTangents<'a>(&'a Owner);

impl VisitMut for StaticTangents<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if is_named(ty, "Tangent") && mentions(&self.0.resolved(ty), "'") {
            *ty = without_lifetimes(&self.0.resolved(ty), self.0);
        } else {
            visit_mut::visit_type_mut(self, ty);
        }
    }
}

fn returned_pair(mode: Mode, written: &syn::Signature) -> Result<(Type, Type)> {
    if let ReturnType::Type(_, ty) = &written.output
        && let Type::Tuple(pair) = bare(ty)
        && pair.elems.len() == 2
    {
        let result = &pair.elems[0];
        if ["&", "impl"].iter().any(|word| mentions(result, word)) {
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

/// What a rule's signature has that its target's has not.
#[derive(Default)]
struct Extras {
    /// The type of each argument, as the rule has it.
    written: Vec<Type>,
    /// The tangents of an frule, by the positions of their arguments.
    types: Vec<(usize, Type)>,
}

/// The arguments of the target, and the rest.
fn split_inputs(mode: Mode, head: &Head, written: &syn::Signature) -> Result<(Punctuated<FnArg, Token![,]>, Extras)> {
    let (mut own, mut extras, mut inputs) = (Punctuated::new(), Extras::default(), written.inputs.iter().peekable());
    while let Some(input) = inputs.next() {
        let (mut name, activity) = head.activity(input)?;
        let closure = closure_of(type_of(input), mode);
        if mode == Mode::Forward && activity != Activity::Const && closure.is_none() {
            let Some(tangent) = inputs.next_if(|next| head.activity(next).is_err()) else {
                let fix = format!("add an argument `d_{name}` after it");
                return Err(Error::new_spanned(
                    input,
                    format!("in an frule, `{name}` is followed by its tangent; {fix}"),
                ));
            };
            extras.types.push((own.len(), type_of(tangent).clone()));
        }
        extras.written.push(type_of(input).clone());
        name.set_span(syn::spanned::Spanned::span(input));
        let ty = closure.unwrap_or_else(|| type_of(input).clone());
        own.push(if matches!(input, FnArg::Receiver(_)) { input.clone() } else { parse_quote!(#name: #ty) });
    }
    Ok((own, extras))
}

/// The closure that a `ForwardFn<A, R>` or a `ReverseFn<A, R>` stands for.
fn closure_of(ty: &Type, mode: Mode) -> Option<Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == mode.closure_type())?;
    let [input, output] = type_arguments(&last.arguments).collect::<Vec<_>>()[..] else { return None };
    let borrow = matches!(bare(input), Type::Slice(_)).then(|| quote!(&));
    Some(parse_quote!(impl Fn(#borrow #input) -> #output))
}

fn kept_position(signature: &Signature, name: &Ident) -> Result<usize> {
    let message = match signature.params.iter().position(|param| param.name == *name) {
        Some(position) if signature.params[position].referent().is_some() => return Ok(position),
        Some(_) => format!("`{name}` is no reference, so it needs no `keep`; move it into the pullback"),
        None => format!("there is no argument `{name}`; remove it from `keep(..)`"),
    };
    Err(Error::new_spanned(name, message))
}

/// Checks that the shadow of a `&T` is an `Option`, and that of a `&mut T` is not.
fn check_shadow(param: &Param, shadow: &Type, mode: Mode) -> Result<()> {
    let reason = match bare(shadow) {
        Type::Reference(_) if param.ty.is_ref() && !param.ty.is_mut_ref() => "is `None` when a constant is passed",
        _ if param.ty.is_mut_ref() && is_named(shadow, "Option") => "is always there",
        _ => return Ok(()),
    };
    let (name, expected) = (&param.name, shadow_text(param, mode));
    Err(Error::new_spanned(shadow, format!("the shadow of `{name}` {reason}; write `{expected}`")))
}

fn text(ty: &Type) -> String {
    let spaced = ty.to_token_stream().to_string();
    [(" <", "<"), ("< ", "<"), (" >", ">"), (" :: ", "::"), (" ,", ","), (" ;", ";"), ("& ", "&")]
        .iter()
        .fold(spaced, |text, (loose, tight)| text.replace(loose, tight))
}

fn tangent_text(ty: &Type) -> String {
    match (bare(ty), text(ty)) {
        (Type::Slice(slice), _) => format!("[{}]", tangent_text(&slice.elem)),
        (_, text) if ["f64", "f32", "()"].contains(&text.as_str()) => text,
        (_, text) => format!("Tangent<{text}>"),
    }
}

fn shadow_text(param: &Param, mode: Mode) -> String {
    let held = tangent_text(param.referent().unwrap_or(&param.written));
    match mode {
        _ if param.ty.is_mut_ref() => format!("&mut {held}"),
        Mode::Forward => format!("Option<&{held}>"),
        Mode::Reverse => format!("Option<&mut {held}>"),
    }
}
