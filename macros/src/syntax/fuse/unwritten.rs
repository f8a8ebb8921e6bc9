//! Consumers whose type is not written. Any type may be meant, so the user's call stays beside the loop.
//!
//! ```text
//! { let plan = ..; let mut total: f64 = -0.0;
//!   let unfused = if plan.__is_fused { for .. { total += term(&plan, ..) } Unfused(None) } else { unfused(chain.sum()) };
//!   finish(&plan, total, unfused) }
//! ```

use super::chains::{as_method, push, stages};
use super::{Draft, Fuser};
use crate::names;
use crate::syntax::forms::{self, bare};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, ExprMethodCall, parse_quote};

/// Whether making a chain leaves no temporary, which would be dropped at the end of its branch.
fn is_lasting(chain: &Expr) -> bool {
    match bare(chain) {
        Expr::Closure(_) | Expr::Path(_) | Expr::Lit(_) => true,
        Expr::MethodCall(call) if forms::is_chain(chain) || call.method == "len" => {
            is_lasting(&call.receiver) && call.args.iter().all(is_lasting)
        }
        Expr::Range(range) => range.start.iter().chain(&range.end).all(|end| is_lasting(end) || !forms::has_calls(end)),
        Expr::Reference(borrow) => is_lasting(&borrow.expr),
        _ => forms::as_path(forms::root(chain)).is_some() && !forms::has_calls(chain),
    }
}

impl Fuser<'_> {
    pub(super) fn unwritten(&mut self, call: &ExprMethodCall) -> Option<TokenStream> {
        // Only what a closure has returned is sure to have a shadow. A map's `values` is a name for much else too.
        let last = as_method(&call.receiver, &["map", "filter_map", "flat_map"]);
        let is_doubtful = |stage: &Expr| matches!(bare(stage), Expr::MethodCall(call) if call.method == "values");
        if last.is_none() || !is_lasting(&call.receiver) || stages(&call.receiver).any(is_doubtful) {
            return None;
        }
        let ([plan, value], label) = (["plan", "value"].map(|stem| self.name(stem)), self.label());
        let result = label.ident.clone();
        let (kind, start, operator) = match (call.method.to_string().as_str(), call.args.len()) {
            ("sum", 0) => (quote!(Sum), quote!(: f64 = -0.0), Some(quote!(+=))),
            ("product", 0) => (quote!(Product), quote!(: f64 = 1.0), Some(quote!(*=))),
            ("collect", 0) => (quote!(FromIterator), quote!(= __rt::body::empty_vec()), None),
            _ => return None,
        };
        let each = self.chain((&call.receiver, None), &label, Draft::default(), &mut |_, _, item| {
            Some(match &operator {
                Some(operator) => {
                    quote!(let #value: f64 = __rules::functions::fused::term(&#plan, #item); #result #operator #value;)
                }
                None => push(&result, &item, names::reported_at(call.method.span())),
            })
        })?;
        let start = quote! {
            let #plan = __rules::functions::fused::plan(::core::marker::PhantomData::<__rt::call::tag::#kind>);
            let mut #result #start;
        };
        self.either((&plan, quote!(#result)), start, each, &call.clone().into())
    }

    /// Runs `fused`, which makes `result`, if `plan` says so, and else the user's call. `start` comes first.
    pub(super) fn either(
        &mut self,
        (plan, result): (&Ident, TokenStream),
        start: TokenStream,
        fused: TokenStream,
        unfused: &Expr,
    ) -> Option<TokenStream> {
        // Each level doubles the code.
        if self.copies > 1 {
            return None;
        }
        let (outcome, unfused): (_, Expr) = (self.name("outcome"), parse_quote!(#[__unfused] (#unfused)));
        Some(quote!({
            #start
            let #outcome = if #plan.__is_fused {
                #fused;
                __rules::functions::fused::Unfused(::core::option::Option::None)
            } else {
                __rules::functions::fused::unfused(#unfused)
            };
            __rules::functions::fused::finish(&#plan, #result, #outcome)
        }))
    }
}
