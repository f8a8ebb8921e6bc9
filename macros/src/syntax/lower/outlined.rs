//! Iterations of a checkpointed loop or of a parallel sum, as a function of the variables around them.

use super::{Lower, Target};
use crate::ir::{Atom, Callee, Class, Code, Expected, Flag, Function, Keeping, Outlined, Replayed, Rhs, Stmt, Var};
use crate::syntax::checkpoint::IN_A_CLOSURE;
use crate::syntax::forms;
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
use proc_macro2::Span;
use quote::quote;
use std::collections::BTreeSet;
use syn::Expr;
use syn::spanned::Spanned;
use syn::visit::Visit;

impl Lower<'_> {
    fn variables_around(&self, iteration: &Expr) -> Vec<Replayed> {
        struct Declared<'a>(&'a Lower<'a>, BTreeSet<Id>);
        impl Visit<'_> for Declared<'_> {
            fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
                self.1.extend(self.0.facts.scopes.declared(pattern));
                syn::visit::visit_pat_ident(self, pattern);
            }
        }
        let (scopes, mut inside) = (self.facts.scopes, Declared(self, BTreeSet::new()));
        inside.visit_expr(iteration);
        let mentions = scopes.mentions(iteration);
        let outside = mentions.iter().map(|(id, _)| *id).filter(|id| !inside.1.contains(id)).collect::<BTreeSet<Id>>();
        let describe = |id: Id| {
            let (binding, name) = (&scopes[id], scopes[id].name.clone());
            let is_tainted = mentions.iter().any(|mention| mention.0 == id && self.facts.taint.holds(*mention));
            let keeping = match binding.ty {
                _ if binding.is_mutable => Keeping::Carried { is_float: binding.ty == Ty::Float },
                Ty::Ref(true, _) => Keeping::Lent,
                _ => Keeping::Fixed(self.stable_variable(id).unwrap_or(Flag::Known(false))),
            };
            Replayed { name, var: self.vars.get(&id).copied().filter(|_| is_tainted), keeping }
        };
        outside.into_iter().map(describe).collect()
    }

    /// Calls the runtime's `rule` with `argument`, and with the function whose body `lower` makes.
    fn outline(
        &mut self,
        (rule, argument): (Code, Atom),
        outlined: Outlined,
        class: Class,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Atom,
    ) -> Var {
        let own = Target { label: self.tables.label(), out: None, expected: Expected::Nothing };
        let outer = (std::mem::replace(&mut self.function, own), std::mem::take(&mut self.jumps), self.vars.clone());
        let was_observed = std::mem::take(&mut self.is_observed);
        let function = Function { outlined: Some(outlined), ..self.function(vec![], None, |this, _| lower(this)) };
        ((self.function, self.jumps, self.vars), self.is_observed) = (outer, was_observed);
        self.tables[function.result].class = class;
        self.tables[function.result].activity.is_certain = class == Class::Float;
        let rhs =
            Rhs::Closure { head: quote!(), is_borrowed: false, function: Box::new(function), writes_captures: false };
        let function = Atom::Var(self.define(rhs, Class::Unknown, &Expected::InPlace(quote!()), span));
        self.call(Callee::Intrinsic(quote!(rules::#rule::run)), vec![argument, function], class, span)
    }

    /// Lowers `expr`, if it is the call that a checkpointed loop or a parallel sum was rewritten to.
    pub(super) fn outlined(&mut self, expr: &Expr) -> Option<Atom> {
        if let Some([count, block]) = forms::pseudo_call(expr, "parallel").as_deref() {
            let (count, mut variables) = (self.value(count, &Expected::Nothing), self.variables_around(block));
            variables.retain(|variable| variable.var.is_some());
            let (rule, outlined) = ((quote!(parallel), count), Outlined::Parallel(variables));
            let sum =
                self.outline(rule, outlined, Class::Float, expr.span(), |this| this.value(block, &Expected::Nothing));
            self.tables[sum].activity.is_certain = true;
            return Some(Atom::Var(sum));
        }
        let [budget, iteration] = forms::pseudo_call(expr, "checkpoint")?[..] else { return None };
        if self.closures > 0 || self.source.has_captures {
            // In a closure, `remove_marks` reports it.
            return Some(if self.closures > 0 { Atom::Never } else { self.refuse(expr, IN_A_CLOSURE) });
        }
        let (budget, variables) = (self.plain(budget, &Expected::Nothing), self.variables_around(iteration));
        let scopes = self.facts.scopes;
        let binding = |var| self.vars.iter().find(|(_, own)| **own == var).map(|(id, _)| &scopes[*id]);
        let mut active = variables.iter().filter_map(|variable| binding(variable.var?));
        if let Some(lazy) = active.find(|binding| matches!(binding.ty, Ty::Closure | Ty::Iterator(_))) {
            let (name, what) = (&lazy.name, if lazy.ty == Ty::Closure { "closure" } else { "iterator" });
            let message = format!(
                "a checkpointed loop cannot keep the {what} `{name}` to run again; make the {what} in the loop, or \
                 take `#[checkpoint]` off"
            );
            return Some(self.refuse(name, &message));
        }
        let put_back = variables.iter().enumerate().filter_map(|(index, variable)| variable.put_back(index)).collect();
        let count = self.outline(
            (quote!(checkpoint), budget),
            Outlined::Replay(variables),
            Class::Unknown,
            expr.span(),
            |this| {
                let ran = this.value(iteration, &Expected::Nothing);
                let ran = this.tables.code(&ran);
                this.push(Stmt::Opaque(put_back));
                Atom::Constant(quote!(__rules::checkpoint::Ended(::core::option::Option::Some(#ran))))
            },
        );
        Some(Atom::Constant(self.tables.code(&Atom::Var(count))))
    }
}
