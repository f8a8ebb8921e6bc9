//! Refuses an effect that a variant could run more often than the plain function does.
//!
//! Std's `zip` draws no spare item from its first side if it trusts the lengths of both. It cannot trust the stand-in
//! for a `Peekable`.

use super::forms::{self, bare};
use super::opaque::Facts;
use super::scopes::Id;
use crate::errors::Errors;
use crate::intrinsics;
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall};

/// The calls of a chain, last first.
fn stages(chain: &Expr) -> impl Iterator<Item = &ExprMethodCall> {
    fn call(expr: &Expr) -> Option<&ExprMethodCall> {
        if let Expr::MethodCall(call) = bare(expr) { Some(call) } else { None }
    }
    std::iter::successors(call(chain), |stage| call(&stage.receiver))
}

/// Whether a closure of the chain plainly writes a variable from outside it.
fn writes_outside(chain: &Expr, facts: Facts) -> bool {
    struct Search<'a>(Facts<'a>, Vec<Id>, bool);

    impl Visit<'_> for Search<'_> {
        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.1.extend(self.0.scopes.declared(pattern));
        }

        fn visit_expr(&mut self, expr: &Expr) {
            let written = match expr {
                Expr::Reference(borrow) => borrow.mutability.map(|_| &*borrow.expr),
                Expr::MethodCall(call) => (call.method == "push" || call.method == "pop").then_some(&*call.receiver),
                _ => forms::assignment(expr).map(|(target, _)| target),
            };
            self.2 |= written.and_then(|place| self.0.scopes.root(place)).is_some_and(|id| !self.1.contains(&id));
            visit::visit_expr(self, expr);
        }
    }

    let mut search = Search(facts, Vec::new(), false);
    let arguments = stages(chain).flat_map(|stage| &stage.args);
    arguments.filter(|argument| matches!(bare(argument), Expr::Closure(_))).for_each(|it| search.visit_expr(it));
    search.2
}

/// What the adaptors of a chain start from.
fn source(chain: &Expr) -> &Expr {
    let first = stages(chain).take_while(|call| intrinsics::adapts(&call.method.to_string())).last();
    first.map_or(chain, |call| &call.receiver)
}

fn peeks(chain: &Expr, facts: Facts) -> bool {
    stages(chain).any(|stage| stage.method == "peekable" && facts.touches(&stage.receiver))
}

/// Whether a chain anywhere in the body passes the test.
fn any_chain(body: &syn::Block, test: impl Fn(&Expr) -> bool) -> bool {
    struct Any<F>(F, bool);

    impl<F: Fn(&Expr) -> bool> Visit<'_> for Any<F> {
        fn visit_item(&mut self, _: &syn::Item) {}

        fn visit_expr(&mut self, expr: &Expr) {
            self.1 = self.1 || (self.0)(expr);
            visit::visit_expr(self, expr);
        }
    }

    let mut any = Any(test, false);
    any.visit_block(body);
    any.1
}

struct Search<'a> {
    facts: Facts<'a>,
    errors: &'a mut Errors,
    /// What any chain in the body does, and so one that a variable holds may.
    some_peeks: bool,
    some_writes: bool,
}

impl Visit<'_> for Search<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    // A loop draws by `next`, which does not depend on trust.
    fn visit_expr_for_loop(&mut self, each: &syn::ExprForLoop) {
        for (_, source) in forms::sources(each) {
            match bare(source) {
                Expr::MethodCall(call) if call.method == "zip" => visit::visit_expr_method_call(self, call),
                other => self.visit_expr(other),
            }
        }
        self.visit_block(&each.body);
    }

    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        let (facts, arguments) = (self.facts, Vec::from_iter(&call.args));
        let is_held = |side: &Expr| !forms::is_chain(source(side));
        let peeks = |side: &Expr| peeks(side, facts) || (self.some_peeks && is_held(side));
        let writes = |side: &Expr| writes_outside(side, facts) || (self.some_writes && is_held(side));
        if let [other] = arguments[..]
            && call.method == "zip"
            && (peeks(&call.receiver) || peeks(other))
            && writes(&call.receiver)
        {
            self.errors.at(
                &call.method,
                "a closure before this `zip` changes a variable, and could run once more than in plain code; \
                     leave out `peekable`, or loop over the `zip` itself with `for`",
            );
        }
        visit::visit_expr_method_call(self, call);
    }
}

pub fn refuse_shifted_effects(body: &syn::Block, facts: Facts, errors: &mut Errors) {
    let some_peeks = any_chain(body, |chain| peeks(chain, facts));
    let some_writes = some_peeks && any_chain(body, |chain| writes_outside(chain, facts));
    Search { facts, errors, some_peeks, some_writes }.visit_block(body);
}
