//! Where types decide the order of evaluation. A receiver that is copied comes before the method's arguments, and the
//! target of an overloaded `+=` comes before its value.

use super::Lower;
use super::call::as_closure;
use super::place::Located;
use crate::ir::{Arm, Atom, Body, Class, Code, Expected, Held, Receiver, Rhs, Stmt, described};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall};

/// The indices and the arguments that lead to a place, in the order of evaluation.
fn parts_of(place: &Expr) -> Vec<&Expr> {
    let (base, own): (Option<&Expr>, Vec<&Expr>) = match bare(place) {
        Expr::Index(access) => match bare(&access.index) {
            Expr::Range(range) => (Some(&access.expr), range.start.iter().chain(&range.end).map(|it| &**it).collect()),
            index => (Some(&access.expr), vec![index]),
        },
        Expr::MethodCall(call) => (Some(&call.receiver), call.args.iter().collect()),
        Expr::Call(call) => (None, call.args.iter().collect()),
        other => (forms::parent(other), vec![]),
    };
    base.map(parts_of).unwrap_or_default().into_iter().chain(own).collect()
}

/// The indices in an assignment's target that may have to come before its value.
pub struct Target {
    parts: Vec<*const Expr>,
    /// The flag that says that they do.
    is_first: Ident,
    /// The statements that evaluate them in that case.
    early: Vec<Stmt>,
}

impl Lower<'_> {
    fn may_write(&self, arguments: &[&Expr], place: &Expr) -> bool {
        let name = forms::as_path(forms::root(place)).and_then(|root| root.path.get_ident());
        let names_it = |it: &Expr| as_closure(it).is_none() && name.is_some_and(|name| names::mentions(it, name));
        let scopes = self.facts.scopes;
        let can_change = |root: Id| scopes[root].is_mutable || scopes.is_writable(place);
        scopes.root(place).is_none_or(can_change) && arguments.iter().any(|it| names_it(it) && forms::has_effects(it))
    }

    /// Copies a place if a call that takes it as `how` says would, or else borrows it until [`Self::release`].
    fn hold(&mut self, place: &Code, how: Code, span: Span) -> Held {
        let early = Held { taken: self.temporary(Class::Unknown, span), held: self.temporary(Class::Unknown, span) };
        let (taken, way) =
            (early.taken.temporary(), described(quote!(__rt::call::taken(#how, __rt::witness::type_of(&#place)))));
        self.push(Stmt::Opaque(quote!(let #taken = #way;)));
        let rhs = Rhs::Opaque { code: early.hold(place, span), has_temporaries: false };
        self.push(Stmt::Let { out: early.held, rhs, expected: Expected::Nothing });
        early
    }

    pub(super) fn release(&mut self, early: Option<Held>) {
        let Some(Held { held, .. }) = early else { return };
        let (at, held) = (names::reported_at(self.tables[held].span), held.temporary());
        self.push(Stmt::Opaque(quote_spanned!(at=> __rt::body::thaw(&#held);)));
    }

    pub(super) fn hold_receiver(&mut self, receiver: &mut Receiver, call: &ExprMethodCall) -> Option<Held> {
        let (arguments, code, name) = (call.args.iter().collect::<Vec<_>>(), &receiver.code, &call.method);
        self.may_write(&arguments, &call.receiver).then_some(())?;
        // A call cannot be spelt for both the copy and the place, if that gives its closure two types.
        if arguments.iter().any(|argument| as_closure(argument).is_some()) {
            return Some(self.hold(code, quote!(()), call.receiver.span()));
        }
        let (own, std) = (names::descriptor(name), names::std_descriptor(name));
        let how = quote!(__rt::find_method!(__rt::witness::type_of(&#code), #own, #std).receiver);
        let early = self.hold(code, how, call.receiver.span());
        self.tables.held_receivers.insert(early.held, name.clone());
        receiver.early = Some(early);
        receiver.early
    }

    /// A callee that can be copied is taken for a function pointer, which Rust does copy.
    pub(super) fn hold_callee(&mut self, code: &Code, call: &ExprCall) -> Option<Held> {
        let how = quote!(<__rt::call::ByValue<()> as ::core::default::Default>::default());
        self.may_write(&call.args.iter().collect::<Vec<_>>(), &call.func)
            .then(|| self.hold(code, how, call.func.span()))
    }

    /// Whether an expression may have an effect, or see one.
    fn is_exposed(&self, expr: &Expr) -> bool {
        let scopes = self.facts.scopes;
        forms::has_effects(expr)
            || scopes.mentions(expr).into_iter().any(|(id, _)| scopes[id].is_mutable || scopes[id].may_lend)
    }

    /// Lowers `target op= value`, which `apply` completes. The value comes first only if both are of primitive types.
    pub(super) fn in_order(
        &mut self,
        (target, value): (&Expr, &Expr),
        lower_value: impl Fn(&mut Self) -> Atom,
        apply: impl Fn(&mut Self, Located, Atom),
    ) {
        let is_primitive = |it: &Expr| matches!(self.facts.ty(it), Ty::Float | Ty::Plain);
        let mut parts = parts_of(target);
        parts.retain(|part| self.is_exposed(part));
        let may_matter =
            self.is_exposed(value) && parts.iter().any(|part| forms::has_effects(part) || forms::has_effects(value));
        if !may_matter || (is_primitive(target) && is_primitive(value)) {
            let (value, located) = (lower_value(self), self.place(target, true));
            return apply(self, located, value);
        }
        let is_first = self.temporary(Class::Unknown, target.span()).temporary();
        self.push(Stmt::Opaque(quote!(let #is_first = __rt::flag::flag();)));
        let decide = |this: &mut Self, located: Located, value: Atom| {
            let types = [&located.code, &this.tables.code(&value)].map(|it| quote!(__rt::witness::type_of(&#it)));
            this.hint(quote!(__rt::witness::same(&#is_first, &__rt::call::updated(#(#types),*).is_overloaded());));
            apply(this, located, value);
            Atom::unit()
        };
        if forms::operands(bare(forms::root(target))).is_some() {
            let first = self.body(|this| {
                this.push(Stmt::Opaque(quote!(__rt::call::only_if(#is_first);)));
                let (located, value) = (this.place(target, true), lower_value(this));
                apply(this, located, value);
                Atom::unit()
            });
            let last = self.body(|this| {
                let (value, located) = (lower_value(this), this.place(target, true));
                decide(this, located, value)
            });
            return self.choose(None, &Expected::Nothing, quote!(__rt::flag::is_set(#is_first)), first, last);
        }
        // Only the indices are spelt out twice, so that the reverse sweep has no branch to follow.
        let start = self.scope.statements.len();
        let value = lower_value(self);
        let parts = parts.into_iter().map(|part| std::ptr::from_ref(bare(part))).collect();
        let outer = self.target.replace(Target { parts, is_first: is_first.clone(), early: Vec::new() });
        let located = self.place(target, true);
        let early = std::mem::replace(&mut self.target, outer).expect("it was set above").early;
        self.scope.statements.splice(start..start, early);
        decide(self, located, value);
    }

    /// The value of `expr`, if it is a part of the present target. It is spelt out for both times, and runs at one.
    pub(super) fn part_of_target(&mut self, expr: &Expr) -> Option<Atom> {
        let mut target = self.target.take_if(|target| target.parts.contains(&std::ptr::from_ref(bare(expr))))?;
        let [early, late] = [(); 2].map(|()| self.temporary(Class::Unknown, expr.span()));
        let (is_first, option, value) = (&target.is_first, quote!(::core::option::Option), names::local("value"));
        let mut arm = |pattern, flag, wrap| {
            let body = self.body(|this| {
                this.push(Stmt::Opaque(quote!(__rt::call::only_if(#flag);)));
                let value = this.observe(expr);
                let code = this.tables.code(&value);
                if matches!(value, Atom::Never) { value } else { Atom::Constant(quote!(#wrap(#code))) }
            });
            Arm { pattern, body }
        };
        let given =
            |pattern, code| Arm { pattern, body: Body { statements: vec![], tail: Some(Atom::Constant(code)) } };
        let branch =
            |out, scrutinee, arms| Stmt::Branch { out: Some(out), expected: Expected::Nothing, scrutinee, arms };
        let arms = vec![
            arm(quote!(true), quote!(#is_first), quote!(#option::Some)),
            given(quote!(false), quote!(#option::None)),
        ];
        let first = branch(early, quote!(__rt::flag::is_set(#is_first)), arms);
        let otherwise = arm(quote!(#option::None), quote!(__rt::flag::not(#is_first)), Code::new());
        let arms = vec![given(quote!(#option::Some(#value)), quote!(#value)), otherwise];
        self.push(branch(late, early.temporary().into_token_stream(), arms));
        target.early.push(first);
        self.target = Some(target);
        Some(Atom::Constant(late.temporary().into_token_stream()))
    }
}
