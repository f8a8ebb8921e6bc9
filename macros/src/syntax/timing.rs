//! Refuses effects that a variant could run more often than the plain function does.
//!
//! An iterator that owns active items is wrapped, which hides it from the specialisations of std's `zip`. With those,
//! the first side is never drawn for an item that has no partner.

use super::forms::{self, bare};
use super::opaque::Facts;
use super::scopes::Id;
use super::types::Ty;
use crate::errors::Errors;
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

fn owns_active_items(chain: &Expr, facts: Facts) -> bool {
    let is_owner = |expr: &Expr| facts.reaches(expr) && matches!(facts.ty(expr), Ty::Vec(_) | Ty::Array(_));
    let consumes = |stage: &ExprMethodCall| {
        stage.method == "into_iter"
            && facts.reaches(&stage.receiver)
            && !matches!(facts.ty(&stage.receiver), Ty::Ref(..))
    };
    is_owner(chain) || stages(chain).any(consumes)
}

pub fn refuse_spare_draws(body: &syn::Block, facts: Facts, errors: &mut Errors) {
    struct Search<'a>(Facts<'a>, &'a mut Errors);

    impl Visit<'_> for Search<'_> {
        fn visit_item(&mut self, _: &syn::Item) {}

        // A loop draws by `next`, which is the same with the specialisations and without.
        fn visit_expr_for_loop(&mut self, each: &syn::ExprForLoop) {
            for (_, source) in super::forms::sources(each) {
                match bare(source) {
                    Expr::MethodCall(call) => visit::visit_expr_method_call(self, call),
                    other => self.visit_expr(other),
                }
            }
            self.visit_block(&each.body);
        }

        fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
            if call.method == "zip"
                && writes_outside(&call.receiver, self.0)
                && call.args.iter().chain([&*call.receiver]).any(|side| owns_active_items(side, self.0))
            {
                self.1.at(
                    &call.method,
                    "a closure before this `zip` changes a variable, and could run once more than in plain code; \
                     borrow both sides with `.iter()`, or loop over the `zip` itself with `for`",
                );
            }
            visit::visit_expr_method_call(self, call);
        }
    }

    Search(facts, errors).visit_block(body);
}
