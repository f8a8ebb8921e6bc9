//! The dispatch on the kind of expression, and the expressions that build values.

use super::block::{refuse_cfg, refuse_cfg_on};
use super::operand::{Form, Operand, Value, Want};
use super::{Binding, Lowerer, as_ident, bare, refuse, start};
use crate::ir::{SeqKind, Step, Ty};
use crate::names::mentions;
use crate::source::{self, Collection};
use quote::quote;
use syn::{Expr, Result};

impl Lowerer {
    pub(super) fn value(&mut self, expr: &Expr, want: &Want) -> Result<Value> {
        let expr = bare(expr);
        if matches!(want.ty, Ty::Iterator(_)) && gives_items(expr) {
            let items = self.chain(expr, true)?;
            return self.iterator_value(&items, start(expr)).map(Value::from);
        }
        if let Some(Binding::Value(value)) = as_ident(expr).and_then(|name| self.scope.find(name)) {
            return Ok(value.clone());
        }
        if self.is_place(expr) {
            return self.place_value(expr, want);
        }
        let keeps_shape = match expr {
            Expr::Tuple(tuple) => !tuple.elems.is_empty(),
            Expr::Closure(_) => matches!(want.ty, Ty::Closure(..)),
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) if matches!(want.ty, Ty::Iterator(_)) => true,
            // Only lowering finds out whether these return, or what they point into.
            Expr::Block(block) => matches!(want.ty, Ty::Closure(..)) && block.label.is_none(),
            Expr::MethodCall(call) => self.is_view(call),
            // A temporary that is lent to a call may be given an active value.
            Expr::Reference(borrow) => {
                borrow.mutability.is_some()
                    && matches!(
                        bare(&borrow.expr),
                        Expr::Call(_)
                            | Expr::Macro(_)
                            | Expr::Struct(_)
                            | Expr::Array(_)
                            | Expr::Repeat(_)
                            | Expr::Lit(_)
                    )
            }
            _ => false,
        };
        if !keeps_shape && let Some(operand) = self.passive(expr) {
            return Ok(self.note_divergence(expr, operand).into());
        }
        refuse_cfg_on(expr)?;
        let span = start(expr);
        match expr {
            Expr::Array(array) => {
                let element = Want::of(want.ty.element().unwrap_or(&Ty::Unknown));
                self.list(array.elems.iter(), &element, SeqKind::Array, span, &|codes| quote!([#(#codes),*]))
            }
            Expr::Repeat(array) => {
                let value = self.operand(&array.expr, &Want::of(want.ty.element().unwrap_or(&Ty::Unknown)))?;
                let value = self.settle(value)?;
                let (code, len) = (&value.code, &array.len);
                self.repeated(quote!([#code; #len]), &value, SeqKind::Array, span)
            }
            Expr::Tuple(tuple) => {
                let hint = |position: usize| match &want.ty {
                    Ty::Tuple(parts) => parts.get(position).map_or(Want::ANY, Want::of),
                    _ => Want::ANY,
                };
                let parts: Vec<_> =
                    tuple.elems.iter().enumerate().map(|(position, part)| (part, hint(position))).collect();
                Ok(Value::Tuple(self.values(&parts)?))
            }
            Expr::Struct(literal) => self.struct_literal(literal).map(Value::from),
            Expr::Reference(_) | Expr::Field(_) | Expr::Index(_) => self.place_value(expr, want),
            Expr::Unary(unary) => match unary.op {
                syn::UnOp::Deref(_) => self.place_value(expr, want),
                syn::UnOp::Neg(_) => self.negation(&unary.expr, want, span).map(Value::from),
                _ => {
                    let Operand { code, ty, .. } = self.operand(&unary.expr, &Want::ANY)?;
                    Ok(Operand::passive(quote!(__ad::discrete(!#code)), ty.peeled().clone(), Form::Effect, span).into())
                }
            },
            Expr::Binary(binary) => self.binary(expr, binary, want).map(Value::from),
            Expr::Cast(cast) => self.cast(cast, want).map(Value::from),
            Expr::Assign(assign) => self.assign(&assign.left, &assign.right).map(|()| Operand::unit().into()),
            Expr::Call(call) => self.call(call, want),
            Expr::MethodCall(call) => self.method(call, want, false),
            Expr::Macro(inner) => self.macro_call(expr, &inner.mac, want),
            Expr::Closure(_) => self.callable(expr),
            Expr::Block(block) => match &block.label {
                Some(label) => self.labelled_block(label, &block.block, want),
                None => self.block(want, span, |this| this.statements(&block.block, want)),
            },
            Expr::If(branch) => self.branch(branch, want),
            Expr::Match(choice) => self.choice(choice, want),
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.any_loop(expr, want),
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => self.exit(expr),
            Expr::Try(attempt) => self.attempt(attempt, want),
            Expr::Range(syn::ExprRange {
                start: Some(from),
                limits: syn::RangeLimits::HalfOpen(_),
                end: Some(to),
                ..
            }) if self.guess(expr) != Ty::Plain => {
                let ends = self.operands(&[(&**from, Want::ANY), (&**to, Want::ANY)])?;
                let (from, to) = (&ends[0].code, &ends[1].code);
                let steps = [syn::parse_quote!(start), syn::parse_quote!(end)].map(|name| Step::Field(None, name));
                self.aggregate(quote!((#from..#to)), Ty::Named, steps.into_iter().zip(ends).collect(), span)
                    .map(Value::from)
            }
            Expr::Range(range) => {
                let mut ends = Vec::new();
                for end in [&range.start, &range.end] {
                    let end = end.as_ref().map(|end| self.discrete(end)).transpose()?;
                    ends.push(end.map(|end| self.settle(end)).transpose()?.map(|end| end.code));
                }
                let (from, to, limits) = (&ends[0], &ends[1], range.limits);
                Ok(Operand::passive(quote!(__ad::discrete(#from #limits #to)), Ty::Plain, Form::Effect, span).into())
            }
            Expr::Unsafe(block) => refuse(
                block.unsafe_token,
                "an `unsafe` block that uses an active value cannot be differentiated; use safe code, \
                 or move it to an `#[autodiff(opaque)]` function with a rule",
            ),
            Expr::Async(_) | Expr::Await(_) => refuse(
                expr,
                "`async` code cannot be differentiated; await the values first, and pass them to a plain `fn`",
            ),
            _ => refuse(
                expr,
                "cotangent cannot differentiate this kind of expression; rewrite it, or wrap it in `constant(..)`",
            ),
        }
    }

    pub(super) fn operand(&mut self, expr: &Expr, want: &Want) -> Result<Operand> {
        let value = self.value(expr, want)?;
        self.operand_of(value, start(expr))
    }

    /// Lowers expressions from left to right, so that a later one cannot change an earlier one's value.
    pub(super) fn values(&mut self, exprs: &[(&Expr, Want)]) -> Result<Vec<Value>> {
        let last_busy = exprs.iter().rposition(|(expr, _)| !is_trivial(expr));
        let mut values = Vec::new();
        for (position, (expr, want)) in exprs.iter().enumerate() {
            let value = self.value(expr, want)?;
            let later = exprs.get(position + 1..=last_busy.unwrap_or(0)).unwrap_or_default();
            values.push(self.before(value, &later.iter().map(|(expr, _)| *expr).collect::<Vec<_>>())?);
        }
        Ok(values)
    }

    /// Evaluates `value` now, if the `later` expressions would otherwise run first and be noticed.
    pub(super) fn before(&mut self, value: Value, later: &[&Expr]) -> Result<Value> {
        if later.iter().all(|expr| is_trivial(expr)) {
            return Ok(value);
        }
        match value {
            Value::Operand(operand) => {
                let must_bind = match (&operand.form, &operand.place) {
                    (Form::Effect, _) => true,
                    (Form::Place, _) if operand.ty.is_ref() => false,
                    (Form::Place, Some(place)) if operand.writable => later.iter().any(|expr| {
                        let uses = self.scan(expr).1;
                        uses.vars.iter().any(|&(var, changes)| changes && self.place_of(var).root == place.root)
                    }),
                    (Form::Place, _) => operand.writable,
                    _ => false,
                };
                Ok(if must_bind { self.bind(&operand, "t")? } else { operand }.into())
            }
            Value::Tuple(parts) => {
                Ok(Value::Tuple(parts.into_iter().map(|part| self.before(part, later)).collect::<Result<_>>()?))
            }
            other => Ok(other),
        }
    }

    pub(super) fn operands(&mut self, exprs: &[(&Expr, Want)]) -> Result<Vec<Operand>> {
        let values = self.values(exprs)?;
        values.into_iter().zip(exprs).map(|(value, (expr, _))| self.operand_of(value, start(expr))).collect()
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Result<Operand> {
        literal.fields.iter().try_for_each(|field| refuse_cfg(&field.attrs))?;
        let want = |field: &syn::FieldValue| match (&field.member, bare(&field.expr)) {
            (syn::Member::Named(name), Expr::MethodCall(call))
                if call.method == "collect" && source::collection(name) == Some(Collection::Map) =>
            {
                Want::of(&Ty::Map(Box::default()))
            }
            _ => Want::ANY,
        };
        let fields = literal.fields.iter().map(|field| (&field.expr, want(field)));
        let mut parts =
            self.operands(&fields.chain(literal.rest.as_deref().map(|rest| (rest, Want::ANY))).collect::<Vec<_>>())?;
        let base = literal.rest.as_ref().and_then(|_| parts.pop());
        let (path, members) = (&literal.path, literal.fields.iter().map(|field| &field.member));
        let (codes, rest) = (parts.iter().map(|part| &part.code), base.iter().map(|base| &base.code));
        let code = quote!((#path { #(#members: #codes,)* #(..#rest)* }));
        let variant = path.segments.last().map(|last| last.ident.clone());
        let steps = literal.fields.iter().map(|field| Step::Field(variant.clone(), field.member.clone()));
        let span = syn::spanned::Spanned::span(&literal.path);
        let fields: Vec<_> = steps.zip(parts).collect();
        let Some(base) = base.filter(|base| base.active) else { return self.aggregate(code, Ty::Named, fields, span) };
        let whole = self.bind(&base.converted(code, Ty::Named), "t")?;
        for (step, part) in fields {
            let field = whole.project(quote!(), step, Ty::Unknown);
            self.store_shadow(&field, &part)?;
        }
        Ok(whole)
    }
}

/// Whether an expression that is returned as an iterator is where its items come from.
fn gives_items(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => !mentions(&call.func, "__ad"),
        _ => matches!(expr, Expr::MethodCall(_) | Expr::Path(_) | Expr::Range(_) | Expr::Struct(_) | Expr::Field(_)),
    }
}

/// Whether evaluating `expr` has no effect and emits no statement that has one.
pub(super) fn is_trivial(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) | Expr::Path(_) | Expr::Closure(_) => true,
        Expr::Reference(inner) => is_trivial(&inner.expr),
        Expr::Field(inner) => is_trivial(&inner.base),
        Expr::Unary(inner) => matches!(inner.op, syn::UnOp::Deref(_)) && is_trivial(&inner.expr),
        _ => false,
    }
}
