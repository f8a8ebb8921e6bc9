//! Blocks, `let`, and assignments.

use super::place::Located;
use super::{Lower, expected_type};
use crate::intrinsics;
use crate::ir::{Atom, Class, Expected, Place, Rhs, Step, Stmt};
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
use proc_macro2::Ident;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, Pat};

/// Whether a `let` of this expression keeps a temporary alive to the end of its block.
fn extends_a_temporary(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Reference(borrow) => forms::as_path(forms::root(&borrow.expr)).is_none(),
        Expr::Cast(cast) => extends_a_temporary(&cast.expr),
        Expr::Call(call) if super::call::constructor(call).is_some() => call.args.iter().any(extends_a_temporary),
        other @ (Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_)) => {
            forms::parts(other).into_iter().flatten().any(extends_a_temporary)
        }
        _ => false,
    }
}

impl Lower<'_> {
    /// Lowers a block's statements into the present scope. Those of a rewrite `share` its temporaries' scope too.
    pub(super) fn statements(&mut self, block: &[syn::Stmt], expected: &Expected, share: bool) -> Atom {
        let mut value = Atom::unit();
        for (index, statement) in block.iter().enumerate() {
            self.activate(statement);
            let is_last = index + 1 == block.len();
            match statement {
                syn::Stmt::Expr(tail, None) if is_last => {
                    let tail = self.scoped(expected, |this| this.value(tail, expected));
                    value = if matches!(value, Atom::Never) { value } else { tail };
                }
                syn::Stmt::Macro(call) if is_last && call.semi_token.is_none() => {
                    value = self.macro_value(&call.mac, expected);
                }
                syn::Stmt::Local(local) => {
                    let start = self.scope.statements.len();
                    self.local(statement, local);
                    self.note_closure(local, start);
                    self.note_bindings(forms::untyped(&local.pat).0, local.init.as_ref().map(|init| &*init.expr));
                }
                syn::Stmt::Expr(expr, _) if self.involves(expr) || diverges(expr) => {
                    let run = |this: &mut Self| match this.discarded(expr) {
                        Atom::Never => Atom::Never,
                        Atom::Constant(code) if code.to_string() == "()" => Atom::unit(),
                        dropped => {
                            let dropped = this.tables.code(&dropped);
                            this.push(Stmt::Opaque(quote!({ #dropped };)));
                            Atom::unit()
                        }
                    };
                    if matches!(if share { run(self) } else { self.scoped(&Expected::Nothing, run) }, Atom::Never) {
                        value = Atom::Never;
                    }
                }
                syn::Stmt::Macro(call) if self.facts.statement_touches(statement) || panics(&call.mac) => {
                    if matches!(
                        self.scoped(&Expected::Nothing, |this| this.macro_value(&call.mac, &Expected::Nothing)),
                        Atom::Never
                    ) {
                        value = Atom::Never;
                    }
                }
                _ => self.as_written(statement),
            }
        }
        value
    }

    /// The value of a statement, which is dropped at once. The rule of `splice` is told so, after its arguments' flags.
    fn discarded(&mut self, expr: &Expr) -> Atom {
        let value = self.value(expr, &Expected::Nothing);
        if let (Expr::MethodCall(method), Some(Stmt::Let { out, rhs: Rhs::Call(call), .. })) =
            (bare(expr), self.scope.statements.last_mut())
            && method.method == "splice"
            && value.var() == Some(*out)
        {
            call.stable.push(crate::ir::Flag::Known(true));
        }
        value
    }

    fn as_written(&mut self, statement: &syn::Stmt) {
        let mut code = self.facts.originals.restore_statement(statement).into_token_stream();
        if matches!(statement, syn::Stmt::Expr(_, None)) {
            code.extend(quote!(;));
        }
        self.push(Stmt::Opaque(code));
    }

    /// Gives a shadow to each variable that is a constant until this statement.
    pub(super) fn activate(&mut self, statement: &syn::Stmt) {
        let (point, scopes) = (self.facts.scopes.point(statement), self.facts.scopes);
        for id in (0..scopes.bindings.len()).map(Id).filter(|id| self.facts.taint.since(*id) == Some(point)) {
            let var = self.variable(id);
            // It may have been moved from, if all that this statement does is to assign it.
            let is_overwritten = matches!(statement, syn::Stmt::Expr(Expr::Assign(assign), _)
                if scopes.named(&assign.left).is_some_and(|(target, _)| target == id)
                    && scopes.mentions(&assign.right).iter().all(|(read, _)| *read != id));
            if !is_overwritten {
                self.push(Stmt::Define { to: var, from: Atom::Constant(scopes[id].name.to_token_stream()) });
            }
            self.push(Stmt::Declare { var, initial: None, is_exact: false });
        }
    }

    fn local(&mut self, statement: &syn::Stmt, local: &syn::Local) {
        let (pattern, ty) = forms::untyped(&local.pat);
        let active = self.active_bindings(pattern);
        let is_involved = local.init.as_ref().is_some_and(|init| self.involves(&init.expr));
        let Some(init) = local
            .init
            .as_ref()
            .filter(|_| is_involved || !active.is_empty() || self.facts.statement_touches(statement))
        else {
            self.as_written(statement);
            for id in active {
                let var = self.variable(id);
                self.push(Stmt::Declare { var, initial: None, is_exact: false });
            }
            return if local.init.is_some() {
                self.rebind_receivers(pattern)
            };
        };
        let (expected, annotation) = (expected_type(ty), ty.map(|ty| quote!(: #ty)));
        let extends = extends_a_temporary(&init.expr);
        let initial = |this: &mut Self| {
            let lower = |this: &mut Self| match ty {
                Some(ty) if crate::syntax::holds_no_float(ty) => this.plain(&init.expr, &expected),
                _ => this.value(&init.expr, &expected),
            };
            if extends { lower(this) } else { this.scoped(&expected, lower) }
        };
        if let (Pat::Ident(name @ syn::PatIdent { by_ref: None, subpat: None, .. }), None) = (pattern, &init.diverge) {
            let (value, name) = (initial(self), &name.ident);
            let code = self.tables.code(&value);
            let binding = quote!(let mut #name #annotation = #code;);
            return match active.first() {
                Some(id) => self.initialise(*id, value, binding, ty.is_some()),
                None => self.push(Stmt::Opaque(binding)),
            };
        }
        let is_place = forms::as_path(forms::root(&init.expr)).is_some() && ty.is_none();
        let source = match bare(&init.expr) {
            Expr::Tuple(_) if !extends && Self::splits(&[pattern], &init.expr) => self.tuple_in_parts(&init.expr, true),
            _ if is_place => self.scrutinee(&init.expr, &[pattern]),
            _ => {
                let mut value = initial(self);
                if let (Some(from), true) = (value.var(), ty.is_some()) {
                    let (typed, code) = (self.temporary(Class::Unknown, init.expr.span()), self.tables.code(&value));
                    let name = typed.temporary();
                    self.push(Stmt::Define { to: typed, from: value });
                    self.push(Stmt::Opaque(quote!(let #name #annotation = #code;)));
                    self.push(Stmt::Declare { var: typed, initial: Some(from), is_exact: false });
                    value = Atom::Var(typed);
                }
                self.moved_scrutinee(value, init.expr.span())
            }
        };
        let otherwise = init.diverge.as_ref().map(|(_, otherwise)| &**otherwise);
        self.bind(pattern, annotation.unwrap_or_default(), source, |this| {
            otherwise.map(|otherwise| {
                this.body(|this| this.scoped(&Expected::Nothing, |this| this.value(otherwise, &Expected::Nothing)))
            })
        });
    }

    /// Emits `binding`, which moves `value` into the variable. Its shadow moves first.
    pub(super) fn initialise(&mut self, id: Id, value: Atom, binding: crate::ir::Code, is_typed: bool) {
        let (var, initial) = (self.variable(id), value.var());
        let result =
            initial.filter(|it| self.tables[*it].class == Class::Float).and_then(|it| self.tables.identity(it));
        self.origins.results.extend(result.map(|identity| (id, identity)));
        self.yielded(Some(var), value);
        self.push(Stmt::Opaque(binding));
        if is_typed || self.tables[var].is_mutable || initial.is_none() {
            self.push(Stmt::Declare { var, initial, is_exact: !is_typed && initial.is_some() });
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) {
        if self.running_extreme(target, value).is_some() {
            return;
        }
        if self.facts.ty(target).is_plain() {
            let value = self.plain(value, &Expected::Nothing);
            return self.store(target, value);
        }
        if let (Expr::Tuple(targets), Expr::Tuple(values)) = (bare(target), bare(value))
            && targets.elems.len() == values.elems.len()
        {
            let values: Vec<Atom> =
                values.elems.iter().map(|value| self.operand(value, &Expected::Nothing, false)).collect();
            return targets.elems.iter().zip(values).for_each(|(target, value)| self.store(target, value));
        }
        let can_defer = !forms::has_effects(target) && !self.may_seek(target);
        let value = self.operand(value, &Expected::Nothing, can_defer && forms::parts(target).is_none());
        self.store(target, value);
    }

    fn store(&mut self, target: &Expr, value: Atom) {
        let code = self.tables.code(&value);
        match bare(target) {
            Expr::Infer(_) => self.push(Stmt::Opaque(quote!({ #code };))),
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) => self.destructure(target, value),
            _ => match self.place(target, true) {
                Located { shadow: Some(place), .. } => {
                    self.push(Stmt::Assign { place, class: self.facts.ty(target).class(), value, moves: true });
                }
                Located { code: place, .. } => {
                    self.refuse_store(target, &value);
                    self.push(Stmt::Opaque(quote!(#place = #code;)));
                }
            },
        }
    }

    /// `(a, b) = value`, as `let (t, u) = value; a = t; b = u;`.
    fn destructure(&mut self, target: &Expr, value: Atom) {
        let (whole, span) = (self.materialise(value, target.span()), target.span());
        let parts: Vec<(Step, &Expr)> = match bare(target) {
            Expr::Tuple(tuple) => (0..).map(|n: usize| super::place::field("", n)).zip(&tuple.elems).collect(),
            Expr::Array(array) => (0..).map(super::place::element).zip(&array.elems).collect(),
            Expr::Call(call) => (0..).map(|n: usize| super::place::field("", n)).zip(&call.args).collect(),
            Expr::Struct(value) => {
                value.fields.iter().map(|field| (super::place::member("", &field.member), &field.expr)).collect()
            }
            _ => unreachable!("the caller matched these"),
        };
        if parts.iter().any(|(_, part)| matches!(part, Expr::Range(_))) {
            return self
                .errors
                .at(target, "`..` in an assignment of active values is not supported; name each part, or use `_`");
        }
        let names: Vec<Ident> = parts.iter().map(|_| self.temporary(Class::Unknown, span).temporary()).collect();
        let (pattern, code) = (
            match bare(target) {
                Expr::Tuple(_) => quote!((#(#names,)*)),
                Expr::Array(_) => quote!([#(#names),*]),
                Expr::Call(syn::ExprCall { func, .. }) => quote!(#func(#(#names),*)),
                Expr::Struct(syn::ExprStruct { path, fields, .. }) => {
                    let members = fields.iter().map(|field| &field.member);
                    quote!(#path { #(#members: #names,)* .. })
                }
                _ => unreachable!("the caller matched these"),
            },
            &whole.code,
        );
        self.push(Stmt::Opaque(quote!(let #pattern = #code;)));
        for ((step, part), name) in parts.into_iter().zip(names) {
            let value = match &whole.shadow {
                Some(whole) => {
                    let (out, place) =
                        (self.named(name.to_token_stream(), Class::Unknown, span), whole.then([Step::Peel, step]));
                    self.push(Stmt::Let { out, rhs: Rhs::Read(place), expected: Expected::Nothing });
                    Atom::Var(out)
                }
                None => Atom::Constant(name.to_token_stream()),
            };
            self.store(part, value);
        }
    }

    fn refuse_store(&mut self, target: &Expr, value: &Atom) {
        if let (Some(var), false) = (value.var(), self.facts.ty(target).is_plain()) {
            let name = self.facts.as_written(forms::root(target)).to_string().replace(crate::names::SELF, "self");
            let message = format!(
                "an active value is stored in `{name}`, which is Const, so its derivative would be lost; make \
                 `{name}` a differentiable argument or a local variable, or wrap the value in `constant(..)`"
            );
            self.push(Stmt::Refuse {
                var,
                message: message.replace('{', "{{").replace('}', "}}"),
                span: target.span(),
            });
        }
    }

    /// `target op= value`.
    pub(super) fn update(&mut self, binary: &syn::ExprBinary) {
        let (sides @ (target, _), op) = ((&*binary.left, &*binary.right), &binary.op);
        let arithmetic = forms::arithmetic(op).filter(|_| !self.facts.ty(target).is_plain());
        let Some((symbol, operator, _)) = arithmetic.filter(|_| self.facts.reaches(target)) else {
            let lower_value = |this: &mut Self| match arithmetic {
                Some(_) => this.operand(&binary.right, &Expected::Nothing, false),
                None => this.observe(&binary.right),
            };
            return self.in_order(sides, lower_value, |this, located, value| {
                let located = this.indexed_once(located, true);
                if arithmetic.is_some() {
                    this.refuse_store(target, &value);
                }
                let (place, value) = (located.code, this.tables.code(&value));
                if located.shadow.is_some() {
                    this.prove_plain(&Atom::Constant(place.clone()), target.span());
                }
                this.push(Stmt::Opaque(quote!(#place #op #value;)));
            });
        };
        if self.facts.ty(target) != Ty::Float {
            let lower_value = |this: &mut Self| this.operand(&binary.right, &Expected::Nothing, false);
            return self.in_order(sides, lower_value, |this, located, value| {
                let place = located.shadow.expect("the target is tainted");
                this.push(Stmt::Update { place, operator: Ident::new(operator, op.span()), value });
            });
        }
        let lower_value = |this: &mut Self| this.number(&binary.right, !forms::has_effects(target));
        self.in_order(sides, lower_value, |this, located, value| {
            this.update_float(located.shadow.expect("the target is tainted"), symbol, binary, value);
        });
    }

    fn update_float(&mut self, place: Place, symbol: &str, binary: &syn::ExprBinary, value: Atom) {
        let op = &binary.op;
        let old = self.read(place.clone(), Class::Float, true);
        let (old_code, value_code) = (self.tables.code(&old), self.tables.code(&value));
        let (symbol_code, span) = (symbol.chars().next().expect("it is one character"), op.span());
        let mut plain_op = proc_macro2::Punct::new(symbol_code, proc_macro2::Spacing::Alone);
        plain_op.set_span(span);
        let code = quote!(#old_code #plain_op __rt::body::float(&#value_code));
        let scalar = intrinsics::scalar(symbol).expect("every operator has a rule");
        let origin = self.origins_of(&[&binary.right], matches!(symbol, "+" | "-"));
        let new = self.define(
            Rhs::Scalar {
                scalar,
                arguments: vec![old, value],
                origins: [vec![Default::default()], origin].concat(),
                code,
            },
            Class::Float,
            &Expected::Nothing,
            op.span(),
        );
        self.push(Stmt::Assign { place, class: Class::Float, value: Atom::Var(new), moves: true });
    }
}

pub fn panics(call: &syn::Macro) -> bool {
    intrinsics::known_macro(&forms::last_name(&call.path).to_string()) == Some(intrinsics::Macro::Panics)
}

fn diverges(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Macro(call) if panics(&call.mac))
}
