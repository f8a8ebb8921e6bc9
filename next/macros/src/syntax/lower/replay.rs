//! One iteration of a checkpointed loop, as a function of copies of the variables around it.

use super::{Lower, Target};
use crate::ir::{Atom, Callee, Class, Expected, Flag, Keeping, Replayed, Rhs, Stmt};
use crate::syntax::checkpoint::IN_A_CLOSURE;
use crate::syntax::forms;
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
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

    /// The number of iterations that the runtime has done, if `expr` is the call that a checkpoint was rewritten to.
    pub(super) fn checkpoint(&mut self, expr: &Expr) -> Option<Atom> {
        let [budget, iteration] = forms::pseudo_call(expr, "checkpoint")?[..] else { return None };
        if self.closures > 0 || self.source.has_captures {
            // In a closure, `remove_marks` reports it.
            return Some(if self.closures > 0 { Atom::Never } else { self.refuse(expr, IN_A_CLOSURE) });
        }
        let (budget, variables) = (self.plain(budget, &Expected::Nothing), self.variables_around(iteration));
        let own = Target { label: self.tables.label(), out: None, expected: Expected::Nothing };
        let outer = (std::mem::replace(&mut self.function, own), std::mem::take(&mut self.jumps), self.vars.clone());
        let mut function = self.function(vec![], None, |this, _| {
            this.value(iteration, &Expected::Nothing);
            this.push(Stmt::Opaque(
                variables.iter().enumerate().filter_map(|(index, variable)| variable.put_back(index)).collect(),
            ));
            Atom::Constant(quote!(__checkpoint::Ended(true)))
        });
        (self.function, self.jumps, self.vars) = outer;
        function.replays = Some(variables);
        let rhs =
            Rhs::Closure { head: quote!(), is_borrowed: false, function: Box::new(function), writes_captures: false };
        let iteration = Atom::Var(self.define(rhs, Class::Unknown, &Expected::InPlace(quote!()), expr.span()));
        let count = self.call(
            Callee::Intrinsic(quote!(rules::checkpoint::run)),
            vec![budget, iteration],
            Class::Unknown,
            expr.span(),
        );
        Some(Atom::Constant(self.tables.code(&Atom::Var(count))))
    }
}
