//! Calls of functions, methods and closures. Which code a name means is left to rustc.

use super::Lower;
use super::place;
use crate::intrinsics;
use crate::ir::{Atom, Call, Callee, Class, Expected, Receiver, Rhs, Stmt, Var};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall};

const NOTHING: &Expected = &Expected::Nothing;

/// The path, if a call is taken for the constructor of a tuple struct or a variant.
pub fn constructor(call: &ExprCall) -> Option<&syn::ExprPath> {
    forms::as_path(&call.func).filter(|path| names::is_capitalised(forms::last_name(&path.path)))
}

/// Whether an argument needs its parameter's type, and has no effects, so that it can be evaluated after the others.
fn is_late(argument: &Expr) -> bool {
    match bare(argument) {
        Expr::Closure(_) => true,
        Expr::Reference(borrow) => matches!(bare(&borrow.expr), Expr::Closure(_)),
        Expr::Call(call) => {
            let borrows = |inner: &Expr| matches!(bare(inner), Expr::Reference(_)) && !forms::has_calls(inner);
            constructor(call).is_some() && call.args.iter().all(|inner| borrows(inner) || is_late(inner))
        }
        _ => false,
    }
}

impl Lower<'_> {
    pub(super) fn call(&mut self, callee: Callee, arguments: Vec<Atom>, class: Class, span: Span) -> Var {
        let call = Call {
            callee,
            arguments,
            accepts: vec![],
            observed: None,
            witness: None,
            gate: None,
            pullback: None,
            span,
        };
        self.define(Rhs::Call(Box::new(call)), class, NOTHING, span)
    }

    pub(super) fn function_call(&mut self, expr: &Expr, call: &ExprCall, expected: &Expected) -> Atom {
        let (arguments, span, class) =
            (call.args.iter().collect::<Vec<_>>(), call.func.span(), self.facts.ty(expr).class());
        let by_value = |this: &mut Self| {
            this.operands(&arguments, |this, argument, can_defer| this.operand(argument, NOTHING, can_defer))
        };
        for name in ["repeat", "vec_from", "push", "stream"] {
            if forms::pseudo_call(expr, name).is_some() {
                let (values, name) = (by_value(self), Ident::new(name, names::reported_at(span)));
                return Atom::Var(self.call(Callee::Intrinsic(quote!(rules::intrinsics::#name)), values, class, span));
            }
        }
        let Some(path) = forms::as_path(&call.func).filter(|_| self.facts.scopes.named(&call.func).is_none()) else {
            return self.closure_call(expr, call);
        };
        if let Some(payload) = forms::error_payload(expr) {
            // An error's derivative is never used: whatever is read out of an active `Result`'s is refused.
            let payload = self.observe(payload);
            let (payload, out) = (self.tables.code(&payload), self.temporary(Class::Unknown, span));
            let code = quote::quote_spanned!(names::reported_at(span)=> __rt::body::error(#path(#payload)));
            self.tables[out].activity.is_certain = true;
            self.push(Stmt::Let { out, rhs: Rhs::Construct(code), expected: expected.clone() });
            self.push(Stmt::Declare { var: out, initial: None, is_exact: false });
            return Atom::Var(out);
        }
        if constructor(call).is_some() {
            return self.constructor(path, &arguments, expected);
        }
        let (name, owner) = (forms::last_name(&path.path), forms::qualifier(&path.path));
        let text = name.to_string();
        if class == Class::Float
            && intrinsics::scalar(&text).is_some_and(|scalar| scalar.reads.len() == arguments.len())
        {
            return self.scalar(&text, &arguments, span, |arguments| quote!(#path(#(#arguments),*)));
        }
        let is_type = |owner: &Ident| {
            names::is_capitalised(owner)
                || intrinsics::is_integer(&owner.to_string())
                || owner == "f64"
                || owner == "f32"
        };
        let callee = match (&path.qself, owner) {
            (Some(qself), Some(owner)) if !intrinsics::is_std_trait(&owner.to_string()) && qself.position > 0 => {
                Callee::OfTrait(path.clone())
            }
            (None, Some(owner)) if Some(owner) == self.source.own_trait.as_ref() => Callee::OfTrait(path.clone()),
            (Some(qself), _) => {
                let ty = &qself.ty;
                Callee::Associated { owner: Some(quote!(<#ty>)), path: path.clone() }
            }
            (None, Some(owner)) if intrinsics::is_std_trait(&owner.to_string()) && !arguments.is_empty() => {
                Callee::Associated { owner: None, path: path.clone() }
            }
            (None, Some(owner)) if is_type(owner) => {
                let mut owner = path.path.clone();
                owner.segments.pop();
                owner.segments.pop_punct();
                Callee::Associated { owner: Some(owner.to_token_stream()), path: path.clone() }
            }
            _ => Callee::Function(path.clone()),
        };
        self.dispatch(expr, callee, &arguments, None, span)
    }

    fn constructor(&mut self, path: &syn::ExprPath, arguments: &[&Expr], expected: &Expected) -> Atom {
        let values = self.operands(arguments, |this, argument, can_defer| this.operand(argument, NOTHING, can_defer));
        let codes = values.iter().map(|value| self.tables.code(value));
        let (code, variant) = (quote!(#path(#(#codes),*)), forms::last_name(&path.path).to_string());
        if values.iter().all(|value| value.var().is_none()) {
            return self.constant(code, false, expected, path.span());
        }
        let paths = (0..values.len()).map(|index| vec![place::field(&variant, index)]).collect();
        let fields = values.into_iter().zip(arguments.iter().map(|argument| argument.span())).collect();
        let value = self.construct(Rhs::Construct(code), paths, fields, None, expected, path.span());
        // Only a constructor can be a pattern.
        let name = self.tables.code(&value);
        self.hint(quote!(if let #path(..) = #name {}));
        value
    }

    fn closure_call(&mut self, expr: &Expr, call: &ExprCall) -> Atom {
        let closure = self.place(&call.func, false);
        if self.is_observed && closure.shadow.is_none() {
            let values =
                self.operands(&call.args.iter().collect::<Vec<_>>(), |this, argument, _| this.observe(argument));
            let (function, values) = (&closure.code, values.iter().map(|value| self.tables.code(value)));
            let code = self.facts.call_proofs(expr).around(quote!((#function)(#(#values),*)), self.errors);
            return self.constant(code, false, NOTHING, call.span());
        }
        let span = call.func.span();
        let function = match closure.shadow {
            Some(place) => {
                let out = self.named(closure.code, Class::Reference, span);
                self.push(Stmt::Let {
                    out,
                    rhs: Rhs::Borrow { place, is_mutable: false },
                    expected: Expected::Nothing,
                });
                Atom::Var(out)
            }
            None => Atom::Constant(closure.code),
        };
        let arguments: Vec<&Expr> = call.args.iter().collect();
        let values = self.operands(&arguments, |this, argument, can_defer| this.operand(argument, NOTHING, can_defer));
        let out = self.call(Callee::Closure(function), values, Class::Unknown, span);
        self.push(Stmt::Declare { var: out, initial: None, is_exact: false });
        Atom::Var(out)
    }

    pub(super) fn method_call(&mut self, expr: &Expr, call: &ExprMethodCall) -> Atom {
        let (name, span, ty) = (&call.method, call.method.span(), self.facts.ty(&call.receiver));
        let (text, operands) = (name.to_string(), forms::operands(expr).unwrap_or_default());
        // In generic code a float's methods are those of a trait, which rustc has to find.
        let is_concrete = ty.is_number() && self.source.floats.is_empty();
        if is_concrete && intrinsics::scalar(&text).is_some_and(|scalar| scalar.reads.len() == operands.len()) {
            return self.scalar(&text, &operands, span, |codes| {
                // Through a reference, the method must still be the float's own.
                let (receiver, arguments) = (&codes[0], &codes[1..]);
                let receiver = if ty == Ty::Float { receiver.clone() } else { quote!(__rt::body::float(&#receiver)) };
                quote!(#receiver.#name(#(#arguments),*))
            });
        }
        let is_place = forms::parent(&call.receiver).is_some() || self.facts.scopes.named(&call.receiver).is_some();
        let located = self.place(&call.receiver, false);
        let scopes = self.facts.scopes;
        let root = scopes.root(&call.receiver);
        let is_captured = root.is_some_and(|id| scopes[id].closures < self.closures);
        let is_behind = std::iter::successors(Some(&*call.receiver), |place| forms::parent(place))
            .any(|step| matches!(bare(step), Expr::Index(_) | Expr::Unary(_)));
        let shadow = located.shadow.map(|place| (place, self.temporary(Class::Unknown, span)));
        let is_shared = ty.element().is_some() && intrinsics::shares_a_slice(&text);
        let [borrows, lends, pins] = [(); 3].map(|()| self.tables.flag());
        let receiver = Receiver {
            code: located.code,
            shadow,
            may_move: !(is_place && is_behind) && !is_captured,
            may_lend: !is_shared && (root.is_none() || scopes.is_writable(&call.receiver)),
            borrows,
            lends,
            pins,
        };
        let callee =
            Callee::Method { receiver: Box::new(receiver), name: name.clone(), turbofish: call.turbofish.clone() };
        self.dispatch(expr, callee, &operands[1..], Some(call), span)
    }

    fn dispatch(
        &mut self,
        expr: &Expr,
        callee: Callee,
        arguments: &[&Expr],
        method: Option<&ExprMethodCall>,
        span: Span,
    ) -> Atom {
        let receiver = method.and_then(|call| self.facts.scopes.root(&call.receiver));
        let mut values = self.operands(arguments, |this, argument, can_defer| {
            // The receiver is borrowed before the arguments are read, so what they read of it is copied first.
            let is_in_receiver =
                receiver.is_some() && this.facts.scopes.root(argument) == receiver && forms::parent(argument).is_some();
            if is_late(argument) { Atom::Never } else { this.operand(argument, NOTHING, can_defer && !is_in_receiver) }
        });
        let mut witness = None;
        if arguments.iter().any(|argument| is_late(argument)) {
            let witnesses: Vec<Ident> =
                (0..=arguments.len()).map(|_| self.temporary(Class::Unknown, span).temporary()).collect();
            let late = |index: &usize| is_late(arguments[*index]);
            let (used, result) =
                ((0..arguments.len()).filter(late).map(|index| &witnesses[index]), &witnesses[arguments.len()]);
            self.push(Stmt::Opaque(
                quote!(#(let #used = __rt::witness::witness();)* let #result = __rt::witness::witness();),
            ));
            let stand_in = |(index, name)| {
                if late(&index) { quote!(__rt::witness::conjure(#name)) } else { self.tables.code(&values[index]) }
            };
            let plain =
                callee.applied_to(&witnesses[..arguments.len()].iter().enumerate().map(stand_in).collect::<Vec<_>>());
            self.hint(quote!(__rt::witness::like(#result, #plain);));
            let is_predicate = method.is_some_and(|call| intrinsics::takes_a_predicate(&call.method.to_string()));
            for index in (0..arguments.len()).filter(late) {
                let expected = Expected::Witness(witnesses[index].clone());
                values[index] = match bare(arguments[index]) {
                    Expr::Closure(closure) if is_predicate && self.involves(arguments[index]) => {
                        self.predicate(closure, &expected)
                    }
                    _ => self.value(arguments[index], &expected),
                };
            }
            witness = Some(result.clone());
        }
        let has_receiver = matches!(&callee, Callee::Method { receiver, .. } if receiver.shadow.is_some());
        if !has_receiver && values.iter().all(|value| value.var().is_none()) {
            let plain = callee.applied_to(&values.iter().map(|value| self.tables.code(value)).collect::<Vec<_>>());
            return self.constant(plain, false, &witness.map_or(Expected::Nothing, Expected::Witness), span);
        }
        let mut call = Call {
            callee,
            arguments: values,
            accepts: vec![],
            observed: None,
            witness,
            gate: None,
            pullback: None,
            span,
        };
        call.accepts = call.inputs().iter().map(|input| input.map(|_| self.tables.flag())).collect();
        call.observed = self.is_observed.then(|| self.facts.call_proofs(expr).into_places());
        Atom::Var(self.define(Rhs::Call(Box::new(call)), self.facts.ty(expr).class(), NOTHING, span))
    }
}
