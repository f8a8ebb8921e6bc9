//! A running maximum or minimum, which most iterations leave as it is.
//!
//! `best = best.max(v)` becomes a branch on `v < best`. There the derivative is known without any value: nothing goes
//! to or from `v` but a NaN, by which solvers find sparsity.

use super::Lower;
use crate::ir::{Arm, Atom, Class, Expected, Origin, Stmt};
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use quote::quote;
use syn::Expr;
use syn::spanned::Spanned;

impl Lower<'_> {
    /// Lowers `target = value`, if it has that form.
    pub(super) fn running_extreme(&mut self, target: &Expr, value: &Expr) -> Option<()> {
        let (facts, span) = (self.facts, value.span());
        let (name, operands): (_, Vec<&Expr>) = match bare(value) {
            Expr::MethodCall(call) if self.source.floats.is_empty() => (&call.method, forms::operands(bare(value))?),
            Expr::Call(call) => (forms::last_name(&forms::as_path(&call.func)?.path), call.args.iter().collect()),
            _ => return None,
        };
        let named = |expr: &Expr| facts.scopes.named(expr).map(|(id, _)| id);
        let side = operands.iter().position(|operand| named(operand).is_some() && named(operand) == named(target))?;
        let other = *operands.get(1_usize.checked_sub(side)?)?;
        let is_float = [target, value, other].into_iter().all(|expr| facts.ty(expr) == Ty::Float);
        let is_apart = facts.scopes.mentions(other).iter().all(|(id, _)| Some(*id) != named(target));
        let fits = (name == "max" || name == "min") && self.origins.loops.len() > 1 && facts.reaches(target);
        (fits && is_float && is_apart && self.closures == 0).then_some(())?;

        let (candidate, place) = (self.number(other, false), self.place(target, true).shadow?);
        let (new, best) = (self.tables.code(&candidate), &place.code);
        let scrutinee = if name == "max" { quote!(#new < #best) } else { quote!(#new > #best) };
        let stay = self.body(|this| {
            let arguments = vec![this.read(place.clone(), Class::Float, true), candidate.clone()];
            let value =
                this.apply("passed over", (arguments, vec![Origin::default(); 2]), span, |codes| codes[0].clone());
            this.push(Stmt::Assign { place: place.clone(), class: Class::Float, value, moves: true });
            Atom::unit()
        });
        let change = self.body(|this| {
            let mut arguments = vec![candidate; 2];
            arguments[side] = this.read(place.clone(), Class::Float, true);
            let value = this.apply(&name.to_string(), (arguments, vec![Origin::default(); 2]), span, |codes| {
                let (first, second) = (&codes[0], &codes[1]);
                match bare(value) {
                    Expr::Call(syn::ExprCall { func, .. }) => quote!(#func(#first, #second)),
                    _ => quote!(#first.#name(#second)),
                }
            });
            this.push(Stmt::Assign { place, class: Class::Float, value, moves: true });
            Atom::unit()
        });
        let arms = vec![Arm { pattern: quote!(true), body: stay }, Arm { pattern: quote!(false), body: change }];
        self.push(Stmt::Branch { out: None, expected: Expected::Nothing, scrutinee, arms });
        Some(())
    }
}
