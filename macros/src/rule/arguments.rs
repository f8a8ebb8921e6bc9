//! The names and the pieces of code that the adaptors have for each argument.

use super::closure::Closure;
use super::model::{Rule, bare, is_closure, is_mutable, referent};
use crate::companion::{label, role};
use crate::names::local;
use crate::signature::{Parameter, is_reference};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::Type;

pub struct Argument<'a> {
    pub position: usize,
    pub parameter: &'a Parameter,
    pub value: Ident,
    /// The pointer to its shadow.
    pub place: Ident,
    /// Its tangent, its shadow as the rule sees it, or its gradient.
    pub derivative: Ident,
    pub role: TokenStream,
    /// Its name in a message.
    pub what: String,
    /// Set for a closure that is not Const.
    pub closure: Option<Closure<'a>>,
    /// Whether it is a closure that is kept, of which the rule gets a reference.
    pub is_taken_over: bool,
    /// Whether a further run of the rule gets a copy of it.
    is_copied: bool,
}

pub fn arguments(rule: &Rule) -> Vec<Argument<'_>> {
    let is_taken_over = |position, parameter: &Parameter| {
        parameter.is_callable && referent(parameter).is_none() && rule.keep.contains(&position)
    };
    let argument = |(position, parameter): (usize, _)| Argument {
        position,
        parameter,
        value: local(&format!("value{position}")),
        place: local(&format!("place{position}")),
        derivative: local(&format!("derivative{position}")),
        role: role(parameter, &quote!(__ad)),
        what: format!("`{}`", label(parameter)),
        is_taken_over: is_taken_over(position, parameter),
        closure: Closure::of(&rule.written[position], rule.head.mode).filter(|_| is_closure(parameter)),
        is_copied: match is_reference(&rule.written[position]) {
            // A copy would not live for a lifetime that is named.
            Some(reference) if parameter.is_const() => reference.lifetime.is_none(),
            // What has a derivative cannot change behind a `&`.
            Some(reference) => reference.mutability.is_some(),
            None => !is_closure(parameter) && !is_taken_over(position, parameter),
        },
    };
    rule.signature.parameters.iter().enumerate().map(argument).collect()
}

impl Argument<'_> {
    /// Whether it is neither Const nor a closure.
    pub fn has_tangent(&self) -> bool {
        !self.parameter.is_const() && self.closure.is_none()
    }

    pub fn is_lent(&self) -> bool {
        self.has_tangent() && is_mutable(self.parameter)
    }

    pub fn is_shared(&self) -> bool {
        referent(self.parameter).is_some() && !is_mutable(self.parameter)
    }

    /// The type whose tangent it has.
    pub fn subject(&self) -> &Type {
        referent(self.parameter).unwrap_or(&self.parameter.ty)
    }

    pub fn named(&self, stem: &str) -> Ident {
        local(&format!("{stem}{}", self.position))
    }

    /// Hands it to the rule, and keeps a `&mut` usable.
    pub fn passed(&self) -> TokenStream {
        let value = &self.value;
        if is_mutable(self.parameter) { quote!(&mut *#value) } else { quote!(#value) }
    }

    /// A reference to what it holds.
    pub fn borrowed(&self) -> TokenStream {
        let value = &self.value;
        if referent(self.parameter).is_some() { quote!(&*#value) } else { quote!(&#value) }
    }

    /// The `Option` of its tangent in a lane.
    pub fn tangent(&self, lane: &TokenStream) -> TokenStream {
        let Argument { role, value, place, .. } = self;
        quote!(__ad::rules::tangent::<#role, _, __M>(&#value, #place, #lane))
    }

    /// Its `derivative`, which is an `Option`, as a rule borrows it.
    pub fn view(&self) -> TokenStream {
        let (derivative, subject) = (&self.derivative, self.subject());
        quote!(#derivative.as_mut().map(__ad::rules::view::<#subject>))
    }

    pub fn is_slice(&self) -> bool {
        matches!(bare(self.subject()), Type::Slice(_))
    }

    /// The same for a `&`, whose `derivative` is a loan.
    pub fn loan_view(&self) -> TokenStream {
        let (derivative, subject) = (&self.derivative, self.subject());
        if self.is_slice() { quote!(#derivative.slice()) } else { quote!(#derivative.view::<#subject>()) }
    }

    /// Finds whether it is active in this call.
    pub fn activity(&self) -> TokenStream {
        let (Argument { position, role, value, place, .. }, name, call) = (self, self.named("active"), local("call"));
        let is_active = match self.has_tangent() {
            _ if self.parameter.is_const() => quote!(false),
            true => quote!(#call.is_active(#position) && !__ad::rules::is_constant::<#role, _, __M>(&#value, #place)),
            false => quote!(#call.is_active(#position)),
        };
        quote!(let #name = #is_active;)
    }

    /// Saves it if the rule is to run again. A `&` is shared by all runs, unless it may lead to a `Cell`.
    pub fn snapshot(&self) -> Option<TokenStream> {
        let (snapshot, repeats, borrowed) = (self.named("snapshot"), local("repeats"), self.borrowed());
        let again = quote!(__ad::rules::Again(#borrowed));
        let condition = self.is_shared().then(|| quote!(&& #again.__may_hold_cells()));
        self.is_copied.then(|| quote!(let #snapshot = #again.__snapshot(#repeats #condition);))
    }

    /// Binds its name to a copy of the snapshot. A Const reference that cannot be copied stays as it is.
    pub fn copy(&self) -> Option<TokenStream> {
        let (snapshot, copy, value, passed) = (self.named("snapshot"), self.named("copy"), &self.value, self.passed());
        self.is_copied.then(|| match (referent(self.parameter), self.has_tangent()) {
            (None, _) => quote!(let #value = *#snapshot.copy();),
            (_, true) => quote!(let #value = &mut *#snapshot.copy();),
            _ if self.is_shared() => {
                quote!(let #copy = #snapshot.try_copy(); let #value = #copy.as_deref().unwrap_or(#passed);)
            }
            _ => quote!(let mut #copy = #snapshot.try_copy(); let #value = #copy.as_deref_mut().unwrap_or(#passed);),
        })
    }

    /// Gives what a `&mut` holds after the call its shadow.
    pub fn renew(&self) -> TokenStream {
        let (Argument { value, place, .. }, tape, subject) = (self, local("tape"), self.subject());
        quote!(__ad::rules::renew::<#subject, __M>(#tape, &*#value, #place);)
    }
}

/// Nothing for none, the item itself for one, and else a tuple.
pub fn bundle(items: Vec<TokenStream>) -> TokenStream {
    if items.len() == 1 { quote!(#(#items)*) } else { quote!((#(#items),*)) }
}
