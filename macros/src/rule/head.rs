//! The arguments of `#[rrule(..)]` and `#[frule(..)]`.

use crate::errors::Errors;
use crate::signature::{Activity, Options, is_reference, type_of};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::fmt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, FnArg, Meta, Pat, Path, Result, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Mode {
    pub fn of(attribute: &syn::Attribute) -> Option<Mode> {
        let name = &attribute.path().segments.last()?.ident;
        [Mode::Forward, Mode::Reverse].into_iter().find(|mode| *name == mode.to_string())
    }

    /// The runtime's type for the mode.
    pub fn tag(self) -> Ident {
        Ident::new(&self.to_string(), Span::call_site())
    }

    /// The type in which a rule takes a closure.
    pub fn closure_type(self) -> &'static str {
        if self == Mode::Forward { "ForwardFn" } else { "ReverseFn" }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Mode::Forward { "frule" } else { "rrule" })
    }
}

pub struct Head {
    pub mode: Mode,
    pub target: Path,
    pub options: Options,
    pub keep: Vec<Ident>,
    /// A function of the runtime's that serves second order, for a rule whose own code cannot be differentiated.
    pub second_order: Option<syn::Expr>,
}

impl Head {
    /// `outer` has the options of the item around the rule.
    pub fn parse(mode: Mode, tokens: TokenStream, outer: &Options, errors: &mut Errors) -> Result<Head> {
        let mut metas = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens)?.into_iter();
        let Some(Meta::Path(target)) = metas.next() else {
            let message = format!("a rule names its function first; write #[{mode}(function, x = Active)]");
            return Err(Error::new(Span::call_site(), message));
        };
        let (mut keep, mut rest, mut second_order) = (Vec::new(), Vec::new(), None);
        for meta in metas {
            match &meta {
                Meta::List(list) if list.path.is_ident("keep") && mode == Mode::Reverse => {
                    keep.extend(list.parse_args_with(names)?);
                }
                Meta::List(list) if list.path.is_ident("keep") => {
                    return Err(Error::new_spanned(list, "an frule has no pullback to keep anything for; remove this"));
                }
                Meta::NameValue(pair) if pair.path.is_ident("__second_order") => {
                    second_order = Some(pair.value.clone())
                }
                Meta::NameValue(pair) if pair.path.is_ident("crate") || names_activity(&pair.value) => rest.push(meta),
                _ => {
                    let message = "a rule has no such option; write `name = Const`, `Active` or `Duplicated`";
                    return Err(Error::new_spanned(meta, message));
                }
            }
        }
        Ok(Head { mode, target, options: outer.refined(quote!(#(#rest),*), errors), keep, second_order })
    }

    pub fn target_name(&self) -> &Ident {
        &self.target.segments.last().expect("a path has a segment").ident
    }

    /// What the attribute calls an argument, and the activity that it gives it.
    pub fn activity(&self, input: &FnArg) -> Result<(Ident, Activity)> {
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
            let other = if is_reference(type_of(input)).is_some() { "Duplicated" } else { "Active" };
            let fix = format!("add `{name} = Const` or `{name} = {other}` to the attribute");
            Error::new_spanned(&name, format!("a rule states the activity of every argument; {fix}"))
        })
    }
}

/// A list of arguments, which may include `self`.
fn names(input: ParseStream) -> Result<Punctuated<Ident, Token![,]>> {
    Punctuated::parse_terminated_with(input, syn::ext::IdentExt::parse_any)
}

fn names_activity(value: &syn::Expr) -> bool {
    matches!(value, syn::Expr::Path(path) if path.path.get_ident().and_then(Activity::named).is_some())
}
