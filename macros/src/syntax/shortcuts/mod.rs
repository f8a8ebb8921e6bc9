//! Exact tests of active floats, such as `if x == 0.0 { return 0.0 }`, whose side has the right value and may have the
//! wrong slope. The runtime's `rules::shortcuts` says what is done about one.
//!
//! The *region* of a test is the expression at whose end its two sides meet again. It is rewritten like this:
//!
//! ```text
//! { let mut plan = plan();
//!   let mut value = { .. let own = x == 0.0;
//!                        let side = if own { plan.choose(own, |side| <the rest of the region, on copies>) } else { own };
//!                        if side { a } else { b } .. };
//!   <put the plan's values in place of `value` and the variables that the region writes>;
//!   value }
//! ```

mod conditions;
mod continuation;
mod effects;
mod inputs;
mod normalise;
mod sites;
mod test;
mod trial;
mod variables;

pub use effects::mark_effects;

use super::{Source, scopes, taint};
use crate::ir::Code;
use crate::names;
use quote::quote;
use sites::Survey;
use std::collections::HashMap;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, parse_quote};

/// Gives the block of a sweep, or nothing if the source has mistakes.
pub type Compile<'a> = &'a dyn Fn(Source) -> Option<Code>;

/// What is put around one expression, innermost first.
#[derive(Default)]
struct Edits {
    /// For a test, the statements that choose its side, and the variable that holds that.
    test: Option<(Code, Code)>,
    /// For a `for` loop, the variables that count its iterations.
    counters: Vec<syn::Ident>,
    regions: Vec<Region>,
}

struct Region {
    before: Code,
    /// Keeps the `&mut`s that the region may move.
    reborrows: Code,
    /// The variable for its value, with its type if that is written.
    value: Option<(syn::Ident, Option<syn::Type>)>,
    after: Code,
}

type AllEdits = HashMap<*const Expr, Edits>;

pub fn rewrite(source: &mut Source, compile: Compile) {
    let Some(body) = normalise::normalised(source) else { return };
    let original = std::mem::replace(&mut source.body, body);
    let (scopes, mut edits) = (scopes::resolve(source), AllEdits::new());
    let taint = taint::analyse(source, &scopes);
    let survey = Survey::of(source, &scopes, &taint);
    for (number, site) in survey.sites.iter().enumerate() {
        test::edit(&survey, site, number, compile, &mut edits);
    }
    if edits.is_empty() {
        source.body = original;
    } else {
        Apply(edits).visit_block_mut(&mut source.body);
    }
}

/// Code that reads active values and may overwrite them, and that no analysis takes apart.
fn hidden(code: Code) -> Code {
    let name = syn::Ident::new(names::HIDDEN, names::here());
    quote!(__rules::shortcuts::#name!(#code))
}

struct Apply(AllEdits);

impl VisitMut for Apply {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    /// A variable that the sides initialise is overwritten afterwards.
    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let pattern = if let Pat::Type(typed) = &mut local.pat { &mut *typed.pat } else { &mut local.pat };
        if let (Pat::Ident(name), None) = (pattern, &local.init) {
            name.mutability = Some(Default::default());
        }
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let edits = self.0.remove(&std::ptr::from_ref(expr));
        visit_mut::visit_expr_mut(self, expr);
        let Some(Edits { test, counters, regions }) = edits else { return };
        match (&mut *expr, test) {
            (Expr::If(branch), Some((before, side))) => {
                *branch.cond = parse_quote!(#side);
                *expr = parse_quote!({ #before #expr });
            }
            (Expr::ForLoop(each), _) if !counters.is_empty() => {
                each.body.stmts.splice(..0, counters.iter().map(|counter| parse_quote!(#counter += 1;)));
                *expr = parse_quote!({ #(let mut #counters = 0_usize;)* #expr });
            }
            _ => {}
        }
        // The first test that finds a shortcut has the plain function's values, so they are put back last.
        for Region { before, reborrows, value, after } in regions.into_iter().rev() {
            let inner = if reborrows.is_empty() { quote!(#expr) } else { quote!({ #reborrows #expr }) };
            *expr = match value {
                Some((name, ty)) => {
                    let ty = ty.iter();
                    parse_quote!({ #before let mut #name #(: #ty)* = #inner; #after #name })
                }
                None => parse_quote!({ #before #inner; #after }),
            };
        }
    }
}
