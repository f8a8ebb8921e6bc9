//! Values: arithmetic, constructors, and what is only looked at.

use super::Lower;
use super::place;
use crate::intrinsics::{self, Macro};
use crate::ir::{Atom, Call, Callee, Class, Code, Expected, Flag, Origin, Place, Rhs, Step, Stmt};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::opaque;
use crate::syntax::types::Ty;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, UnOp};

const NOTHING: &Expected = &Expected::Nothing;

/// Whether evaluating an expression may leave a temporary that outlives it.
fn leaves_temporaries(expr: &Expr) -> bool {
    let is_made = |inner: &Expr| forms::as_path(forms::root(inner)).is_none() && forms::has_calls(inner);
    forms::contains(expr, &mut |inner| match inner {
        Expr::Reference(borrow) => is_made(&borrow.expr),
        Expr::MethodCall(call) => is_made(&call.receiver),
        Expr::Macro(_) => true,
        _ => forms::parent(inner).is_some_and(is_made),
    })
}

/// The type that is written for a part of an array or a tuple, if the part may have to be coerced to it.
fn coercing_part(expected: &Expected, position: usize) -> Option<syn::Type> {
    let Expected::Type(written) = expected else { return None };
    let part = match syn::parse2(written.clone()).ok()? {
        syn::Type::Array(array) => *array.elem,
        syn::Type::Tuple(tuple) => tuple.elems.into_iter().nth(position)?,
        _ => return None,
    };
    let mentions = |word| crate::names::mentions(&part, word);
    (mentions("dyn") || mentions("fn") || matches!(part, syn::Type::Reference(_))).then_some(part)
}

/// The kind of a `value` whose tuples plainly hold floats. The type of a literal there is settled too late to be asked.
fn kind_with_floats(ty: &Ty, value: Code) -> Option<Code> {
    let mode = crate::names::local("mode");
    match ty {
        Ty::Array(element) => {
            kind_with_floats(element, quote!(#value[0])).map(|kind| quote!(__rt::body::array_kind(#kind, &#value)))
        }
        Ty::Tuple(parts) if parts.contains(&Ty::Float) => {
            let kinds = parts.iter().zip((0..).map(syn::Index::from)).map(|(part, at)| match part {
                Ty::Float => quote!(__rt::body::float_kind(#mode)),
                _ => kind_with_floats(part, quote!(#value.#at))
                    .unwrap_or_else(|| quote!(__rt::witness::type_of(&#value.#at).kind(#mode))),
            });
            Some(quote!(__rt::body::tuple_of((#(__rt::body::component(#kinds, &__rt::flag::Inert),)*))))
        }
        _ => None,
    }
}

fn between(operands: &[Code], op: &BinOp) -> Code {
    let (left, right) = (&operands[0], &operands[1]);
    quote!(#left #op #right)
}

impl Lower<'_> {
    /// Whether an expression has to be taken apart, or at least given proofs.
    pub(super) fn involves(&self, expr: &Expr) -> bool {
        let has_active_parameter = |inner: &Expr| matches!(inner, Expr::Closure(closure) if closure.inputs.iter().any(|p| !self.active_bindings(p).is_empty()));
        self.facts.touches(expr)
            || forms::exits(expr)
            || self.facts.originals.is_partial(expr)
            || forms::contains(expr, &mut |inner| {
                has_active_parameter(inner)
                    || matches!(self.facts.scopes.maker(inner), Some(Some(id)) if self.facts.taint.since(id).is_some())
            })
    }

    /// Whether a call gives a closure that may be passed active values. It needs its variant even on constants.
    pub(super) fn makes_closure(&self, call: &Expr) -> bool {
        self.facts.scopes.maker(call).is_some_and(|holder| holder.is_none_or(|id| self.facts.taint.since(id).is_some()))
    }

    /// Whether a value holds a function or a `&mut` to a temporary, which whoever gets it may pass active values to.
    pub(super) fn holds_functions(&self, expr: &Expr) -> bool {
        match bare(expr) {
            _ if self.facts.ty(expr).is_plain() => false,
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                forms::as_path(forms::root(&borrow.expr)).is_none()
            }
            Expr::Reference(syn::ExprReference { expr, .. }) | Expr::Cast(syn::ExprCast { expr, .. }) => {
                self.holds_functions(expr)
            }
            _ if self.makes_closure(expr) => true,
            Expr::Call(call) if super::call::constructor(call).is_some() => {
                call.args.iter().any(|a| self.holds_functions(a))
            }
            other => {
                self.facts.scopes.is_function(other)
                    || forms::parts(other).into_iter().flatten().any(|p| self.holds_functions(p))
            }
        }
    }

    pub(super) fn value(&mut self, expr: &Expr, expected: &Expected) -> Atom {
        self.operand(expr, expected, true)
    }

    /// Evaluates expressions in order. One that is a place stays there, unless a later one may change it.
    pub(super) fn operands(
        &mut self,
        exprs: &[&Expr],
        mut lower: impl FnMut(&mut Self, &Expr, bool) -> Atom,
    ) -> Vec<Atom> {
        let one = |(index, expr): (usize, &&Expr)| {
            let can_defer = !self.may_change(expr, &exprs[index + 1..]);
            lower(self, expr, can_defer)
        };
        exprs.iter().enumerate().map(one).collect()
    }

    pub(super) fn may_change(&self, place: &Expr, later: &[&Expr]) -> bool {
        let scopes = self.facts.scopes;
        let Some(root) = scopes.root(place) else { return false };
        let is_fixed = !scopes[root].is_mutable && (forms::parent(place).is_none() || !scopes.is_writable(place));
        !is_fixed && later.iter().any(|expr| forms::has_effects(expr))
    }

    /// The value of an expression. If it `can_defer`, a place is not read until the value is used.
    pub(super) fn operand(&mut self, expr: &Expr, expected: &Expected, can_defer: bool) -> Atom {
        let span = expr.span();
        if let Expr::Macro(call) = bare(expr) {
            return self.macro_value(&call.mac, expected);
        }
        if !self.involves(expr) && (!self.holds_functions(expr) || self.facts.ty(expr).is_plain()) {
            let is_place =
                self.facts.scopes.root(expr).is_some() && !forms::contains(expr, &mut |e| matches!(e, Expr::Index(_)));
            let code = self.facts.as_written(expr);
            return match bare(expr) {
                Expr::Unary(_) if is_place && can_defer => Atom::Constant(quote!((#code))),
                _ if is_place && can_defer => Atom::Constant(code),
                _ => self.constant(code, leaves_temporaries(expr), expected, span),
            };
        }
        if let Some((path, inner)) = forms::constant_call(expr) {
            return self.cut(path, inner, expected);
        }
        let is_structured = matches!(bare(expr), Expr::Block(_) | Expr::If(_) | Expr::Match(_))
            || forms::assignment(bare(expr)).is_some();
        if self.facts.ty(expr).is_plain() && !is_structured {
            return self.plain(expr, expected);
        }
        self.taken_apart(expr, expected, can_defer)
    }

    fn taken_apart(&mut self, outer: &Expr, expected: &Expected, can_defer: bool) -> Atom {
        let (expr, span, class) = (bare(outer), outer.span(), self.facts.ty(outer).class());
        match expr {
            Expr::Path(path) if self.facts.scopes.is_function(expr) => {
                Atom::Var(self.define(Rhs::Function(path.clone()), Class::Unknown, NOTHING, span))
            }
            _ if forms::parent(expr).is_some() || matches!(expr, Expr::Path(_)) => {
                let located = self.place(expr, false);
                match located.shadow {
                    Some(place) => self.read(place, class, can_defer),
                    None => self.constant(located.code, false, expected, span),
                }
            }
            Expr::Reference(borrow) => self.borrow(borrow, expected),
            Expr::Assign(assign) => {
                self.assign(&assign.left, &assign.right);
                Atom::unit()
            }
            Expr::Binary(binary) if forms::assignment(expr).is_some() => {
                self.update(binary);
                Atom::unit()
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => self.short_circuit(binary),
            Expr::Binary(binary) => self.binary(expr, binary),
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(op) if class == Class::Float => {
                    self.scalar("unary -", &[&unary.expr], span, |a| quote!(#op #(#a)*))
                }
                UnOp::Neg(op) => {
                    let operand = self.operand(&unary.expr, NOTHING, false);
                    Atom::Var(self.call(
                        Callee::Operator(Ident::new("Neg", op.span())),
                        vec![operand, Atom::unit()],
                        class,
                        span,
                    ))
                }
                op => {
                    let operand = self.observe(&unary.expr);
                    let operand = self.tables.code(&operand);
                    self.constant(quote!(#op #operand), false, NOTHING, span)
                }
            },
            Expr::Cast(cast) => self.cast(cast, class),
            Expr::Call(call) => self.function_call(expr, call, expected),
            Expr::MethodCall(call) => self.method_call(expr, call),
            Expr::Closure(closure) if self.chosen.contains(&std::ptr::from_ref(expr)) && self.is_formula(closure) => {
                self.formula_closure(closure, expected)
            }
            Expr::Closure(closure) => self.closure(closure, None, expected),
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Range(_) => self.aggregate(expr, expected),
            Expr::Repeat(array) => {
                let (element, len) = (self.value(&array.expr, NOTHING), &array.len);
                let code = self.tables.code(&element);
                let value = self.constant(quote!([#code; #len]), false, expected, span);
                let Some(var) = element.var() else { return value };
                let whole = self.named(self.tables.code(&value), self.tables[var].class, span);
                self.push(Stmt::Define { to: whole, from: element });
                Atom::Var(self.call(
                    Callee::Intrinsic(quote!(runtime::body::array_of)),
                    vec![Atom::Var(whole)],
                    class,
                    span,
                ))
            }
            // The block of a fused chain is no scope of the user's.
            Expr::Block(block) if self.facts.originals.marks(outer) => {
                self.statements(&block.block.stmts, expected, true)
            }
            Expr::Block(block) => self.block(expr, block, expected),
            Expr::If(branch) => self.branch(expr, branch, expected),
            Expr::Match(branch) => self.matched(expr, branch, expected),
            Expr::Loop(endless) => self.endless(expr, endless, expected),
            Expr::While(repeated) => self.while_loop(repeated),
            Expr::ForLoop(each) => self.for_loop(each),
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.jump(expr),
            Expr::Try(attempt) => self.attempt(attempt),
            Expr::Unsafe(block) => self.refuse(block.unsafe_token, opaque::UNSAFE),
            _ => self.refuse(
                expr,
                "this kind of expression cannot be differentiated; move it to a function and give that a rule",
            ),
        }
    }

    pub(super) fn refuse(&mut self, tokens: impl ToTokens, message: &str) -> Atom {
        self.errors.at(tokens, message);
        Atom::Never
    }

    /// An expression whose derivative is not needed. It stays as written if it is seen to write no active value.
    pub(super) fn observe(&mut self, expr: &Expr) -> Atom {
        if !self.involves(expr) {
            return self.value(expr, NOTHING);
        }
        let proofs = self.facts.proofs(expr, false);
        if !forms::exits(expr) && !proofs.may_write && proofs.mistakes.is_empty() {
            let code = proofs.around(self.facts.as_written(expr), self.errors);
            return self.constant(code, leaves_temporaries(expr), NOTHING, expr.span());
        }
        let outer = std::mem::replace(&mut self.is_observed, true);
        let value = match forms::constant_call(expr) {
            Some((path, inner)) => self.cut(path, inner, NOTHING),
            None => self.taken_apart(expr, NOTHING, false),
        };
        self.is_observed = outer;
        if matches!(value, Atom::Never) { value } else { Atom::Constant(self.tables.code(&value)) }
    }

    /// An expression whose type is taken to hold no float.
    pub(super) fn plain(&mut self, expr: &Expr, expected: &Expected) -> Atom {
        if !self.involves(expr) {
            return self.value(expr, expected);
        }
        let value = self.observe(expr);
        if self.facts.touches(expr) && !matches!(value, Atom::Never) {
            self.prove_plain(&value, expr.span());
        }
        value
    }

    /// `constant(inner)`, with the proof that it is cotangent's.
    fn cut(&mut self, path: &syn::ExprPath, inner: &Expr, expected: &Expected) -> Atom {
        let code = if forms::exits(inner) {
            let value = self.observe(inner);
            self.tables.code(&value)
        } else {
            self.facts.proofs(inner, true).around(self.facts.as_written(inner), self.errors)
        };
        let call = quote_spanned!(path.span()=> __rt::witness::like(__rt::witness::type_of(&__constant), #path)(#code));
        self.constant(call, leaves_temporaries(inner), expected, inner.span())
    }

    pub(super) fn macro_value(&mut self, call: &syn::Macro, expected: &Expected) -> Atom {
        if forms::is_nested(call) {
            return self.nested_closure(call);
        }
        let mut named = self.facts.scopes.named_in(call).into_iter().filter(|named| self.facts.taint.holds(*named));
        let (active, name) = (named.next(), forms::last_name(&call.path));
        if let Some(&var) = active.and_then(|(id, _)| self.vars.get(&id)).filter(|_| name == names::LIVE) {
            let out = self.define(Rhs::Liveness(var, Flag::Live(var)), Class::Unknown, NOTHING, call.span());
            return Atom::Constant(out.temporary().into_token_stream());
        }
        let is_active = active.is_some() && name != names::HIDDEN;
        let code = self.facts.macro_proofs(call).around(call.to_token_stream(), self.errors);
        if intrinsics::known_macro(&forms::last_name(&call.path).to_string()) == Some(Macro::Panics) {
            let never = names::local("never");
            self.push(Stmt::Opaque(quote!(let #never: ::core::convert::Infallible = #code;)));
            return Atom::Never;
        }
        let value = self.constant(code, true, expected, call.span());
        if is_active {
            self.prove_plain(&value, call.span());
        }
        value
    }

    /// A float, or a reference to one, as an operand of a scalar rule.
    pub(super) fn number(&mut self, expr: &Expr, can_defer: bool) -> Atom {
        let ty = self.facts.ty(expr);
        // A `&mut` cannot be moved out of its place, so the float is read through it.
        if matches!(ty, Ty::Ref(true, _)) && forms::parent(expr).is_some() {
            let reference = self.place(expr, false);
            let code = &reference.code;
            let float = reference.then(quote!(__rt::body::float(&#code)), place::peel(&ty));
            return match float.shadow {
                Some(place) => self.read(place, Class::Float, false),
                None => self.constant(float.code, false, NOTHING, expr.span()),
            };
        }
        // A literal gets a temporary, so that it has one type wherever it is named.
        let value = self.operand(expr, NOTHING, can_defer);
        let Some(whole) = self.whole(&value, expr.span()).filter(|_| ty != Ty::Float) else { return value };
        let (out, place) = (self.named(whole.code.clone(), Class::Float, expr.span()), whole.then(place::peel(&ty)));
        self.push(Stmt::Let { out, rhs: Rhs::Read(place), expected: Expected::Nothing });
        Atom::Var(out)
    }

    pub(super) fn scalar(
        &mut self,
        name: &str,
        operands: &[&Expr],
        span: Span,
        primal: impl FnOnce(&[Code]) -> Code,
    ) -> Atom {
        let mut side = 0;
        let arguments = self.operands(operands, |this, operand, can_defer| {
            side += 1;
            if name == "powi" && side == 2 { this.observe(operand) } else { this.number(operand, can_defer) }
        });
        let is_constant = arguments.iter().all(|argument| argument.var().is_none());
        let origins = self.origins_of(operands, is_constant || matches!(name, "+" | "-" | "unary -"));
        self.apply(name, (arguments, origins), span, primal)
    }

    pub(super) fn apply(
        &mut self,
        name: &str,
        (arguments, origins): (Vec<Atom>, Vec<Origin>),
        span: Span,
        primal: impl FnOnce(&[Code]) -> Code,
    ) -> Atom {
        let code = primal(&arguments.iter().map(|argument| self.tables.code(argument)).collect::<Vec<_>>());
        if arguments.iter().all(|argument| argument.var().is_none()) {
            return self.constant(code, false, NOTHING, span);
        }
        let scalar = intrinsics::scalar(name).expect("the caller found the rule");
        Atom::Var(self.define(Rhs::Scalar { scalar, arguments, origins, code }, Class::Float, NOTHING, span))
    }

    fn binary(&mut self, expr: &Expr, binary: &syn::ExprBinary) -> Atom {
        let (op, operands, span) = (&binary.op, [&*binary.left, &*binary.right], binary.op.span());
        match forms::arithmetic(op).filter(|_| self.facts.reaches(expr)) {
            Some((symbol, ..)) if self.facts.ty(expr) == Ty::Float => {
                self.scalar(symbol, &operands, span, |a| between(a, op))
            }
            Some((symbol, operator, _)) => {
                let values =
                    self.operands(&operands, |this, operand, can_defer| this.operand(operand, NOTHING, can_defer));
                let origins = self.origins_of(&operands, !matches!(symbol, "*" | "/"));
                let call = Call { origins, ..Call::new(Callee::Operator(Ident::new(operator, span)), values, span) };
                Atom::Var(self.define(Rhs::Call(Box::new(call)), Class::Unknown, NOTHING, span))
            }
            None => {
                // A comparison borrows its operands.
                let outer = std::mem::replace(&mut self.is_observed, true);
                let operands = self.operands(&operands, |this, operand, can_defer| {
                    if forms::compares(op) && can_defer {
                        Atom::Constant(this.place(operand, false).code)
                    } else {
                        this.observe(operand)
                    }
                });
                self.is_observed = outer;
                let operands = operands.iter().map(|operand| self.tables.code(operand)).collect::<Vec<_>>();
                let code = self.facts.call_proofs(expr).around(between(&operands, op), self.errors);
                self.constant(code, false, NOTHING, span)
            }
        }
    }

    fn cast(&mut self, cast: &syn::ExprCast, class: Class) -> Atom {
        let (ty, span) = (&cast.ty, cast.span());
        if class == Class::Float && self.facts.reaches(&cast.expr) {
            let operand = self.value(&cast.expr, NOTHING);
            return self.apply(
                "as",
                (vec![operand], vec![Origin::default()]),
                span,
                |operand| quote!(#(#operand)* as #ty),
            );
        }
        if class == Class::Float || crate::syntax::holds_no_float(ty) {
            let operand = self.observe(&cast.expr);
            let operand = self.tables.code(&operand);
            return self.constant(quote!(#operand as #ty), false, NOTHING, span);
        }
        let is_named = matches!(&**ty, syn::Type::Infer(_))
            || matches!(&**ty, syn::Type::Path(alias) if alias.path.segments.iter().all(|it| it.arguments.is_none()));
        let is_number = self.facts.ty(&cast.expr).is_number()
            || matches!(forms::bare(&cast.expr), Expr::Binary(_) | Expr::Field(_) | Expr::Index(_));
        if !(is_named && is_number) {
            return self.coerced(&cast.expr, ty, class, span);
        }
        // An alias may be a float's or an integer's.
        let operand = self.value(&cast.expr, NOTHING);
        let (code, is_constant) = (self.tables.code(&operand), operand.var().is_none());
        let value = self.constant(quote!(#code as #ty), false, NOTHING, span);
        if is_constant {
            return value;
        }
        Atom::Var(self.call(Callee::Intrinsic(quote!(rules::intrinsics::cast)), vec![operand, value], class, span))
    }

    /// `expr as ty`, where that is no cast of a number.
    fn coerced(&mut self, expr: &Expr, ty: &syn::Type, class: Class, span: Span) -> Atom {
        let value = self.value(expr, &Expected::Type(ty.to_token_stream()));
        let (out, initial, code) = (self.temporary(class, span), value.var(), self.tables.code(&value));
        let name = out.temporary();
        self.yielded(Some(out), value);
        self.push(Stmt::Opaque(quote!(let #name = #code as #ty;)));
        self.push(Stmt::Declare { var: out, initial, is_exact: false });
        Atom::Var(out)
    }

    fn aggregate(&mut self, expr: &Expr, expected: &Expected) -> Atom {
        let parts = match expr {
            Expr::Range(range) => range.start.iter().chain(&range.end).map(|end| &**end).collect(),
            _ => forms::parts(expr).unwrap_or_default(),
        };
        let mut position = 0;
        let values = self.operands(&parts, |this, part, can_defer| {
            position += 1;
            match coercing_part(expected, position - 1) {
                Some(ty) => this.coerced(part, &ty, Class::Unknown, part.span()),
                None => this.operand(part, NOTHING, can_defer),
            }
        });
        let codes: Vec<Code> = values.iter().map(|value| self.tables.code(value)).collect();
        let (steps, code): (Vec<Vec<Step>>, Code) = match expr {
            Expr::Tuple(_) => ((0..parts.len()).map(|n| vec![place::field("", n)]).collect(), quote!((#(#codes,)*))),
            Expr::Array(_) => {
                ((0..parts.len()).map(|n| vec![Step::Peel, place::element(n)]).collect(), quote!([#(#codes),*]))
            }
            Expr::Range(range) => {
                let (start, limits) = (range.start.as_ref().map(|_| &codes[0]), range.limits);
                let end = range.end.as_ref().and(codes.last());
                let names = start.map(|_| "start").into_iter().chain(end.map(|_| "end"));
                (names.map(|name| vec![place::field("", name)]).collect(), quote!(#start #limits #end))
            }
            Expr::Struct(value) => {
                self.mark_pure_closures(&parts, &values);
                let (variant, path) = (forms::last_name(&value.path).to_string(), &value.path);
                let members = value.fields.iter().map(|field| &field.member);
                let steps = members.clone().map(|name| vec![place::member(&variant, name)]);
                let rest = value.rest.as_ref().and(codes.last()).map(|base| quote!(..#base));
                (steps.collect(), quote!(#path { #(#members: #codes,)* #rest }))
            }
            _ => unreachable!("the caller matched these"),
        };
        let rhs = if matches!(expr, Expr::Tuple(_)) {
            Rhs::Tuple(values.iter().cloned().zip(parts.iter().map(|part| self.facts.ty(part).class())).collect())
        } else {
            Rhs::Construct(code.clone())
        };
        if values.iter().all(|value| value.var().is_none()) {
            return self.constant(code, false, expected, expr.span());
        }
        let (base, open_fields) = (parts.get(steps.len()).copied(), self.open_fields(expr, &steps, &values));
        let value = self.construct(
            rhs,
            steps,
            values.into_iter().zip(parts.iter().map(|part| part.span())).collect(),
            base,
            expected,
            expr.span(),
        );
        value.var().into_iter().for_each(|var| self.tables[var].open_fields = open_fields.clone());
        if let (Some(var), Expr::Array(_), Expected::Nothing) = (value.var(), expr, expected) {
            self.tables[var].kind = kind_with_floats(&self.facts.ty(expr), self.tables.code(&value));
        }
        if let Expr::Struct(literal) = expr {
            self.check_name(&value, &literal.path);
        }
        value
    }

    /// The fields of a struct that may be given a closure or an iterator.
    pub(super) fn open_fields(&self, literal: &Expr, paths: &[Vec<Step>], values: &[Atom]) -> Vec<(String, Atom)> {
        let is_open = matches!(literal, Expr::Struct(_) | Expr::Call(_)) && self.facts.scopes.is_lazy(literal);
        let named = |(path, value): (&Vec<Step>, &Atom)| match &path[..] {
            [Step::Field { name, .. }] if is_open => Some((name.clone(), value.clone())),
            _ => None,
        };
        paths.iter().zip(values).filter_map(named).collect()
    }

    /// Checks that what the constructor at `path` has made is of the variant of that name.
    pub(super) fn check_name(&mut self, value: &Atom, path: &syn::Path) {
        if forms::may_be_renamed(path) {
            let test = super::pattern::is_named(&self.tables.code(value), path);
            self.push(Stmt::Opaque(quote!(#test;)));
        }
    }

    /// A value with these `fields`. One more than there are `paths` is the `base` of a struct update.
    pub(super) fn construct(
        &mut self,
        rhs: Rhs,
        paths: Vec<Vec<Step>>,
        fields: Vec<(Atom, Span)>,
        base: Option<&Expr>,
        expected: &Expected,
        span: Span,
    ) -> Atom {
        let out = self.temporary(Class::Unknown, span);
        self.tables[out].is_mutable = true;
        let whole = Place { root: out, steps: vec![], code: Code::new(), span };
        if let (Some(base), Some((value, _))) = (base, fields.last()) {
            self.yielded(Some(out), value.clone());
            let is_variable = self.facts.scopes.root(base).is_some() && !forms::has_calls(base) && !self.may_seek(base);
            for to in is_variable.then(|| self.place(base, false).shadow).into_iter().flatten() {
                for path in &paths {
                    let rhs = Rhs::GiveBack { from: whole.then(path.clone()), to: to.then(path.clone()) };
                    self.define(rhs, Class::Unknown, NOTHING, span);
                }
            }
        }
        for (path, (value, span)) in paths.into_iter().zip(fields) {
            self.push(Stmt::Assign {
                place: Place { span, ..whole.then(path) },
                class: Class::Unknown,
                value,
                moves: false,
            });
        }
        let is_tuple = matches!(rhs, Rhs::Tuple(_));
        self.push(Stmt::Let { out, rhs, expected: expected.clone() });
        if !is_tuple {
            self.push(Stmt::Declare { var: out, initial: None, is_exact: false });
        }
        Atom::Var(out)
    }
}
