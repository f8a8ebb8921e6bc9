//! What a rule needs of a closure. The caller cannot tell which callee has one, so any but std's is given it.
//!
//! A rule calls it for its value alone, and that runs the body as it was written. A rule may keep it for its pullback,
//! and so it is to *last*: to capture only numbers and references that are stable. It then takes those by `move`, which
//! changes nothing else about it. Their shadows are on the tape in any case.

use super::call::as_closure;
use super::{Lower, argument};
use crate::intrinsics;
use crate::ir::{Atom, Code, Flag, Rhs, Stmt};
use crate::names::is_capitalised;
use crate::signature::is_reference;
use crate::syntax::forms;
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
use quote::quote;
use syn::{Expr, ExprClosure, ExprMethodCall, Local};

/// Whether it holds numbers alone, in one buffer at most.
fn is_flat(ty: &Ty) -> bool {
    match ty {
        Ty::Vec(item) | Ty::Slice(item) => matches!(**item, Ty::Float | Ty::Plain),
        Ty::Array(item) => !matches!(**item, Ty::Vec(_)) && is_flat(item),
        other => matches!(other, Ty::Float | Ty::Plain),
    }
}

impl Lower<'_> {
    /// Whether a closure lasts, once it is `move`.
    fn lasts(&self, closure: &ExprClosure) -> Flag {
        let scopes = self.facts.scopes;
        if self.source.has_captures {
            return Flag::Known(false);
        }
        let captures = scopes.mentions(&closure.body).into_iter().map(|(id, _)| id);
        Flag::all(captures.filter(|id| scopes[*id].closures <= self.closures).map(|id| self.capture_lasts(closure, id)))
    }

    fn capture_lasts(&self, closure: &ExprClosure, id: Id) -> Flag {
        let (binding, is_move) = (&self.facts.scopes[id], closure.capture.is_some());
        if binding.closures != self.closures || (binding.is_mutable && !is_move) {
            return Flag::Known(false);
        }
        match &binding.ty {
            Ty::Ref(false, target) => {
                // A variable of a loop has one shadow for all its iterations, and only `move` copies that.
                let is_once = is_move || self.declared_in(id) == self.origins.loops[0];
                // The flag names it at the call, which may come after another variable of its name.
                let is_hidden = self.facts.scopes.bindings.iter().filter(|it| it.name == binding.name).count() > 1;
                let is_frozen = match binding.parameter {
                    _ if is_flat(target) => Flag::Known(true),
                    Some(_) if !is_hidden => Flag::Frozen(binding.name.clone()),
                    _ => Flag::Known(false),
                };
                Flag::all([self.stable_variable(id).filter(|_| is_once).unwrap_or(Flag::Known(false)), is_frozen])
            }
            Ty::Float => Flag::Known(true),
            Ty::Plain if !is_move => Flag::Known(self.is_used_by_value(&closure.body, id)),
            other => Flag::Known(is_move && is_flat(other)),
        }
    }

    /// Such a variable is `Copy`, or else the closure takes it anyway.
    fn is_used_by_value(&self, body: &Expr, id: Id) -> bool {
        let is_it = |expr: &Expr| forms::as_path(expr).is_some_and(|it| it.path.is_ident(&self.facts.scopes[id].name));
        forms::contains(&self.facts.originals.restore(body), &mut |expr| match expr {
            Expr::Index(access) => is_it(&access.index),
            Expr::Cast(cast) => is_it(&cast.expr),
            Expr::Range(range) => range.start.iter().chain(&range.end).any(|end| is_it(end)),
            Expr::Binary(binary) => {
                forms::arithmetic(&binary.op).is_some() && (is_it(&binary.left) || is_it(&binary.right))
            }
            Expr::If(branch) => is_it(&branch.cond),
            _ => false,
        })
    }

    /// For an argument that names a closure, whether that lasts.
    pub(super) fn lasting_variable(&self, argument: &Expr) -> Option<Flag> {
        let id = self.own_variable(argument)?;
        let binding = &self.facts.scopes[id];
        let is_callers = binding.ty == Ty::Closure && !binding.is_mutable && self.closures == 0;
        binding.parameter.filter(|_| is_callers).map(Flag::Lasts).or_else(|| self.origins.lasting.get(&id).cloned())
    }

    /// Prepares a closure that a `let` names. That was lowered to the statements from `start` on.
    pub(super) fn note_closure(&mut self, local: &Local, start: usize) {
        let (Some(id), Some(init)) = (self.sole_binding(&local.pat), &local.init) else { return };
        self.origins.pure.extend(self.is_pure_closure(&init.expr).then_some(id));
        let made = self.scope.statements.iter().skip(start).rev().find_map(|statement| match statement {
            Stmt::Let { out, rhs: Rhs::Closure { .. }, .. } => Some(Atom::Var(*out)),
            _ => None,
        });
        if let Some(mut value) = made.filter(|_| self.facts.scopes[id].is_passed) {
            let lasts = self.fit_for_rules(&init.expr, &mut value, None);
            self.origins.lasting.extend(lasts.map(|flag| (id, flag)));
        }
    }

    /// Whether this is a closure that captures nothing active, or a `&` to one.
    pub(super) fn is_pure_closure(&self, expr: &Expr) -> bool {
        let scopes = self.facts.scopes;
        match forms::bare(expr) {
            Expr::Reference(borrow) => self.is_pure_closure(&borrow.expr),
            Expr::Closure(closure) => {
                let mut captures =
                    scopes.mentions(&closure.body).into_iter().filter(|(id, _)| scopes[*id].closures <= self.closures);
                !captures.any(|named| self.facts.taint.holds(named))
            }
            other => scopes.named(other).is_some_and(|(id, _)| self.origins.pure.contains(&id)),
        }
    }

    /// Such a closure is differentiated if its struct is active, and must still fit a Const field, as a preconditioner does.
    pub(super) fn mark_pure_closures(&mut self, fields: &[&Expr], values: &[Atom]) {
        for (field, var) in fields.iter().zip(values).filter_map(|(field, value)| Some((field, value.var()?))) {
            self.tables[var].is_pure = self.is_pure_closure(field);
        }
    }

    /// The body for a plain call, if the closure writes to an argument or `is_passed` to a callee.
    pub(super) fn plain_body(&self, closure: &ExprClosure, is_passed: bool) -> Option<Code> {
        let mut types = closure.inputs.iter().filter_map(|input| forms::untyped(input).1);
        let lends = types.any(|ty| is_reference(ty).is_some_and(|it| it.mutability.is_some()));
        // A closure or an iterator that is returned would have another type in each body.
        let may_be_lazy = |side: &Expr| match side {
            Expr::MethodCall(call) if ["collect", "sum", "for_each"].iter().any(|it| call.method == it) => false,
            Expr::Call(_) | Expr::MethodCall(_) if self.facts.ty(side) == Ty::Unknown => {
                !(lends || closure.inputs.len() > 1)
                    || forms::is_chain(side)
                    || forms::contains(side, &mut returns_closure)
            }
            Expr::Tuple(_) | Expr::Array(_) => {
                forms::parts(side).into_iter().flatten().any(|it| self.facts.ty(it) != Ty::Float)
            }
            _ => self.facts.scopes.is_lazy(side),
        };
        let is_wanted = (is_passed || lends) && !forms::sides(&closure.body).into_iter().any(may_be_lazy);
        let (patterns, names) = (closure.inputs.iter().map(|input| forms::untyped(input).0), (0..).map(argument));
        let body = is_wanted.then(|| self.facts.as_written(&closure.body))?;
        Some(quote!(#(let #patterns = #names;)* return #body;))
    }

    /// Prepares the closure that was just lowered to `value`. Says whether it lasts, if it may.
    pub(super) fn fit_for_rules(
        &mut self,
        argument: &Expr,
        value: &mut Atom,
        method: Option<&ExprMethodCall>,
    ) -> Option<Flag> {
        let name = method.map(|call| call.method.to_string()).unwrap_or_default();
        let is_of_std = intrinsics::closure_arity(&name).is_some() || intrinsics::takes_a_predicate(&name);
        let (closure, borrow) = as_closure(argument).filter(|_| !is_of_std)?;
        let (plain, lasts) = (self.plain_body(closure, true), self.lasts(closure));
        let defines = |statement: &&mut Stmt| matches!(statement, Stmt::Let { out, .. } if value.var() == Some(*out));
        let code = match (self.scope.statements.iter_mut().rev().find(defines), value) {
            (_, Atom::Constant(code)) => code,
            (Some(Stmt::Let { rhs: Rhs::Closure { head, function, .. }, .. }), _) => {
                function.plain = plain;
                head
            }
            _ => return None,
        };
        let may_last = lasts != Flag::Known(false) && borrow.is_none() && closure.lifetimes.is_none();
        if may_last && closure.capture.is_none() {
            *code = quote!(move #code);
        }
        may_last.then_some(lasts)
    }
}

/// Whether this is a constructor or `Box::new` around a closure.
fn returns_closure(expr: &Expr) -> bool {
    let Expr::Call(call) = expr else { return false };
    let is_wrapper =
        forms::as_path(&call.func).is_some_and(|it| it.path.segments.iter().any(|it| is_capitalised(&it.ident)));
    is_wrapper && call.args.iter().any(|it| as_closure(it).is_some() || forms::is_chain(it))
}
