//! A fused `collect` that pushes once in each iteration. If the sources tell their length, the `Vec` is made at its full
//! size, and each push is a write to the element that has the number of its iteration.

use super::Lower;
use crate::ir::{Atom, Callee, Class, Code, Expected, Int, Label, Position, Rhs, Step, Stmt};
use crate::syntax::forms;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Block, Expr};

impl Lower<'_> {
    /// The `Vec` and the item, if a loop is such a one.
    pub(super) fn filled_by<'a>(&self, each: &'a syn::ExprForLoop) -> Option<(&'a Expr, &'a Expr)> {
        let syn::Stmt::Expr(last, _) = each.body.stmts.last()? else { return None };
        let [Expr::Reference(vec), item] = forms::pseudo_call(last, "push")?[..] else { return None };
        // Inside a `flat_map`, the loop may be another chain's.
        let is_own = each
            .label
            .as_ref()
            .zip(forms::as_path(&vec.expr))
            .is_some_and(|(label, vec)| vec.path.is_ident(&label.name.ident));
        (is_own && self.facts.reaches(&vec.expr)).then_some((&*vec.expr, item))
    }

    pub(super) fn make_room(&mut self, vec: &Expr, turns: &Code) {
        let place = self.place(vec, true).shadow.expect("the `Vec` is tainted");
        let lent =
            self.define(Rhs::Borrow { place, is_mutable: true }, Class::Reference, &Expected::Nothing, vec.span());
        let arguments = vec![Atom::Var(lent), Atom::Constant(turns.clone())];
        self.call(Callee::Intrinsic(quote!(rules::intrinsics::make_room_for)), arguments, Class::Unknown, vec.span());
    }

    /// Lowers the body of the loop `of`.
    pub(super) fn fill(&mut self, body: &Block, (vec, item): (&Expr, &Expr), (turns, of): (&Code, Label)) {
        let (push, earlier) = body.stmts.split_last().expect("the body ends with the push");
        self.statements(earlier, &Expected::Nothing, false);
        self.activate(push);
        let value = self.operand(item, &Expected::Nothing, true);
        let whole = self.place(vec, true).shadow.expect("the `Vec` is tainted");
        let (base, code) = (&whole.code, self.tables.code(&value));
        let (index, formula) = (quote!(#turns.vacancy(&#base)), Some(Position::Index(Int::Counter(of))));
        let index = self.constant(index, false, &Expected::Nothing, vec.span());
        let place = whole.then([Step::Seek {
            base: base.clone(),
            index: self.tables.code(&index),
            lends: true,
            formula,
            components: vec![],
            strided: None,
        }]);
        self.push(Stmt::Assign { place, class: Class::Unknown, value, moves: false });
        self.push(Stmt::Opaque(quote!(#turns.fill(&mut #base, #code);)));
    }
}
