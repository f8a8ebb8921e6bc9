//! Closures that are values. Each stays a closure, whose body is a function of its own.

use super::{Lower, Target, argument};
use crate::intrinsics;
use crate::ir::{Atom, Class, Code, Expected, Function, Rhs, Stmt, Storage};
use crate::syntax::forms;
use quote::quote;
use syn::spanned::Spanned;
use syn::{ExprClosure, ReturnType};

/// All that comes before the body, with a plain name for each parameter.
pub fn head(closure: &ExprClosure, borrow: Option<bool>) -> Code {
    let inputs = closure.inputs.iter().enumerate().map(|(index, input)| {
        let (name, ty) = (argument(index), forms::untyped(input).1.map(|ty| quote!(: #ty)));
        quote!(#name #ty)
    });
    let reference = borrow.map(|is_mutable| if is_mutable { quote!(&mut) } else { quote!(&) });
    let (lifetimes, capture, output) = (&closure.lifetimes, closure.capture, &closure.output);
    quote!(#reference #lifetimes #capture |#(#inputs),*| #output)
}

impl Lower<'_> {
    /// A closure, or a `&` or `&mut` to one if `borrow` says which.
    pub(super) fn closure(&mut self, closure: &ExprClosure, borrow: Option<bool>, expected: &Expected) -> Atom {
        self.lift(closure, borrow, expected, |this, expected| this.value(&closure.body, expected))
    }

    /// Whether a closure captures nothing, and calls only the methods of floats.
    pub(super) fn is_formula(&self, closure: &ExprClosure) -> bool {
        let (scopes, mut calls) = (self.facts.scopes, |inner: &syn::Expr| match inner {
            syn::Expr::MethodCall(call) => intrinsics::scalar(&call.method.to_string()).is_none(),
            syn::Expr::Call(call) => forms::as_path(&call.func)
                .and_then(|function| forms::qualifier(&function.path))
                .is_none_or(|owner| owner != "f64" && owner != "f32"),
            other => matches!(other, syn::Expr::Macro(_) | syn::Expr::Index(_) | syn::Expr::Field(_)),
        });
        scopes.mentions(&closure.body).iter().all(|(id, _)| scopes[*id].closures > self.closures)
            && closure.inputs.iter().all(|input| !self.active_bindings(input).is_empty())
            && !closure.inputs.is_empty()
            && !forms::contains(&closure.body, &mut calls)
    }

    /// Such a closure may have to become a function pointer, so it names nothing around it, not even a flag. It is
    /// differentiated whether it is given active values or not.
    pub(super) fn formula_closure(&mut self, closure: &ExprClosure, expected: &Expected) -> Atom {
        let value = self.closure(closure, None, expected);
        if let Some(Stmt::Let { rhs: Rhs::Closure { function, .. }, .. }) = self.scope.statements.last() {
            function.parameters.iter().flatten().for_each(|var| self.tables[*var].activity.is_certain = true);
        }
        value
    }

    /// A closure whose result is taken to decide or to order.
    pub(super) fn predicate(&mut self, closure: &ExprClosure, expected: &Expected) -> Atom {
        self.lift(closure, None, expected, |this, _| {
            let value = this.observe(&closure.body);
            if !matches!(value, Atom::Never) {
                let code = this.tables.code(&value);
                this.push(Stmt::Opaque(quote::quote_spanned!(closure.body.span()=> __rt::body::decides(&#code);)));
            }
            value
        })
    }

    fn lift(
        &mut self,
        closure: &ExprClosure,
        borrow: Option<bool>,
        expected: &Expected,
        lower_body: impl FnOnce(&mut Self, &Expected) -> Atom,
    ) -> Atom {
        let (scopes, span) = (self.facts.scopes, closure.span());
        let mut captures: Vec<_> = scopes
            .mentions(&closure.body)
            .into_iter()
            .filter(|named| self.facts.taint.holds(*named))
            .map(|(id, _)| id)
            .collect();
        captures.retain(|id| scopes[*id].closures <= self.closures && self.vars.contains_key(id));
        captures.sort();
        captures.dedup();
        let outer_vars = self.vars.clone();
        for id in captures.iter().filter(|_| closure.capture.is_some()) {
            let original = self.vars[id];
            self.tables[original].is_pinned = true;
            let copy = self.variable(*id);
            self.tables[copy].storage = Storage::Captured;
            self.push(Stmt::Let { out: copy, rhs: Rhs::Capture(original), expected: Expected::Nothing });
        }
        let own = Target { label: self.tables.label(), out: None, expected: Expected::Nothing };
        let outer = (
            std::mem::replace(&mut self.function, own),
            std::mem::take(&mut self.jumps),
            std::mem::take(&mut self.is_observed),
        );
        self.closures += 1;
        let output = if let ReturnType::Type(_, ty) = &closure.output { Some(&**ty) } else { None };
        let parameters =
            closure.inputs.iter().map(|input| (input, forms::untyped(input).1, self.active_bindings(input).is_empty()));
        let function = self.function(parameters.collect(), output, |this, expected| {
            this.scoped(expected, |this| lower_body(this, expected))
        });
        self.closures -= 1;
        (self.function, self.jumps, self.is_observed) = outer;
        self.vars = outer_vars;

        let writes_captures = forms::contains(&closure.body, &mut |inner| {
            let written = match inner {
                syn::Expr::Reference(borrow) if borrow.mutability.is_some() => Some(&*borrow.expr),
                _ => forms::assignment(inner).map(|(target, _)| target),
            };
            written.and_then(|place| scopes.root(place)).is_some_and(|root| captures.contains(&root))
        });
        let (head, function) = (head(closure, borrow), Function { plain: self.plain_body(closure, false), ..function });
        self.scope.has_temporaries |= borrow.is_some();
        let rhs = Rhs::Closure { head, is_borrowed: borrow.is_some(), function: Box::new(function), writes_captures };
        Atom::Var(self.define(rhs, Class::Unknown, expected, span))
    }
}
