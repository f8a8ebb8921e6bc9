//! The `Second` variant: the split variant of a function that also computes its tangent.
//!
//! After the `Arg`s it takes the tangent of each argument. Its value is the result, the result's
//! tangent, and a flag that is off if the variant is a stub. Its pullback takes the seed, the references
//! that it reads again with their tangents, a slot for each argument, for each argument's tangent and for the result's
//! tangent, and a `Guard`. A companion also has the joint form of this, for `hvp`.

use super::variants::Compiled;
use crate::ir::{Call, Closure, Program, Stmt, walk};
use crate::names::{Variant, derived, local};
use crate::signature::options::Options;
use crate::signature::{Activity, Order, Signature, seed};
use crate::{analysis, emit, lower};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::BTreeSet;
use syn::Result;

#[derive(Clone, Default)]
pub struct Second {
    pub split: TokenStream,
    pub joint: Option<TokenStream>,
    pub reread: BTreeSet<usize>,
}

/// Runs the pipeline again, with the tangent pass after lowering.
pub fn compile(signature: &Signature, body: &syn::Block) -> Result<Second> {
    let signature = &Signature { has_twins: true, ..signature.clone() };
    let mut program = emit::with_tangents(lower::lower(signature, body)?, signature, true);
    let analysis = analysis::analyse(&mut program);
    let split = emit::body(&program, &analysis, signature, Variant::Split, false);
    let is_free = signature.owner.self_ty.is_none() && !signature.owner.is_trait;
    let joint = is_free.then(|| emit::body(&program, &analysis, signature, Variant::Joint, false)).flatten();
    let (split, reread) = split.map(|body| (body.code, body.reread)).unwrap_or_default();
    Ok(Second { split, joint: joint.map(|body| body.code), reread })
}

fn calls(program: &Program) -> Vec<&Call> {
    let mut calls = Vec::new();
    for function in analysis::functions(&program.function) {
        walk(&function.body, &mut |stmt| calls.extend(if let Stmt::Call(call) = stmt { Some(&**call) } else { None }));
    }
    calls
}

/// Where the program first takes a derivative itself.
pub fn nested_call(program: &Program) -> Option<Span> {
    calls(program).iter().find(|call| call.callee.is_nested() || call.callee.is_derivative()).map(|call| call.span)
}

/// Whether it passes a function by name, whose lack of the second order cannot wait until it is used.
pub fn passes_functions(program: &Program) -> bool {
    calls(program).iter().flat_map(|call| &call.args).any(|arg| matches!(arg.closure, Some(Closure::Item(_))))
}

impl Signature {
    /// The tangents that the variant takes.
    pub(super) fn dots(&self) -> Vec<Ident> {
        self.params.iter().map(|param| derived("ad_dot", &param.local)).collect()
    }

    pub(super) fn dot_types(&self) -> Vec<TokenStream> {
        let private = &self.private;
        self.params.iter().map(|param| self.slot_type(param)).map(|slot| quote!(#private::Batch<#slot, 1>)).collect()
    }

    /// The type of the variant's value, around that of the function's `result`.
    pub(super) fn second_value(&self, result: &impl quote::ToTokens, exists: bool) -> TokenStream {
        let (private, region) = (&self.private, self.result_region());
        // An impl cannot tell what its trait says.
        let flag = if exists || self.owner.is_trait || self.in_operator { quote!(Yes) } else { quote!(No) };
        quote!((#result, #private::Batch<#region, 1>, #private::#flag))
    }

    pub(super) fn second_body(&self, compiled: &Compiled, options: &Options) -> TokenStream {
        if let Some(second) = &compiled.second {
            return self.enclose(&second.split);
        }
        let name = &self.name;
        let message = match self.order {
            Order::First => format!("`{name}` has no second derivative; add `order = 2` to its #[autodiff]"),
            _ if options.settings.opaque.is_present() && compiled.bodies[Variant::Split as usize].is_none() => {
                format!("`{name}` is opaque and has no second derivative; write a #[rrule({name}, ..)] for it")
            }
            _ => super::rule::second::obstacle(self).unwrap_or_default(),
        };
        self.second_stub(compiled, &message)
    }

    /// A body that fails the build of code that needs it.
    pub(super) fn second_stub(&self, compiled: &Compiled, message: &str) -> TokenStream {
        let actives = self.params.iter().filter(|param| param.activity != Activity::Const);
        let lives = actives.map(|param| derived("use", &param.local)).map(|usage| quote!(__ad::live(#usage)));
        // With constants alone the plain function is called, unless it cannot take them.
        let needed = match lives.reduce(|a, b| quote!(__ad::or(#a, #b))) {
            Some(_) if self.returns_closure() || self.params.iter().any(|param| param.is_closure()) => {
                quote!(__ad::Yes)
            }
            live => live.unwrap_or(quote!(__ad::No)),
        };
        let twins = Signature { has_twins: true, ..self.clone() };
        let (value, loans) = (self.stub_value(Variant::Second), self.stub_loans(compiled));
        let pullback = twins.pullback(&BTreeSet::new(), &TokenStream::new());
        let private = &self.private;
        quote!({
            use #private as __ad;
            enum Mode {}
            impl __ad::Lacking for Mode {
                const MESSAGE: &'static str = #message;
            }
            if true {
                __ad::lacking_if::<Mode, _>(#needed)
            }
            ((#value, __ad::never(), __ad::never()), #pullback, __ad::kind(), #loans)
        })
    }

    /// The body of the joint form. `split` is the path of the other.
    pub(super) fn second_joint_body(&self, compiled: &Compiled, split: &TokenStream) -> TokenStream {
        if let Some(joint) = compiled.second.as_ref().and_then(|second| second.joint.as_ref()) {
            return self.enclose(joint);
        }
        let ([value, back], seed, slots, (twins, _)) =
            (["ad_value", "ad_back"].map(local), seed(), self.slots(), self.twin_inputs());
        let (mut shown, mut dots, mut again) = (TokenStream::new(), Vec::new(), Vec::new());
        for (param, dot) in self.params.iter().zip(self.dots()) {
            let (own, is_held) = (&param.local, self.is_held(param));
            shown.extend(is_held.then(|| quote!(let #dot = #dot.read().only();)));
            let slot = quote!(__ad::shared(#dot));
            dots.push(if is_held { quote!(__ad::Batch([#slot])) } else { quote!(#dot) });
            again.push(if is_held { quote!(__ad::again_with(__ad::Some(#own), #dot)) } else { quote!(__ad::gone()) });
        }
        let (values, usages, turbofish) =
            (self.params.iter().map(|param| &param.local), self.held_throughout().0, self.turbofish(None));
        self.enclose(&quote! {
            #shown
            let (#value, #back, ..) = #split #turbofish(self, #(#values,)* #(#usages,)* #(#dots),*);
            #back(#seed, (#(#again,)*), #(#slots,)* #(#twins),*);
            #value
        })
    }
}
