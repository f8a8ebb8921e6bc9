//! Branches, loops and the exits from them.

mod schedule;

pub use schedule::{budget, loop_attributes};

use super::block::refuse_cfg;
use super::operand::{Form, Operand, Value, Want, without_parens};
use super::verbatim::is_assignment;
use super::{Lowerer, Target, TargetKind, as_ident, bare, pattern, refuse, start};
use crate::ir::{Atom, Block, Head, Init, Loop, Stmt, Ty, VarId};
use crate::scalar_rules;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::collections::BTreeSet;
use syn::{BinOp, Expr, Lifetime, Pat, Result};

/// The arms of a branch, as they are lowered one by one.
struct Arms {
    result: VarId,
    entry: BTreeSet<VarId>,
    /// The active variables after the arms that do not leave.
    joined: Option<BTreeSet<VarId>>,
    blocks: Vec<Block>,
}

impl Lowerer {
    /// The variable that receives the value of a construct with several ends.
    pub(super) fn result_var(&mut self, base: &str, ty: &Ty) -> VarId {
        let var = self.temp(base, ty.clone(), Span::call_site());
        self.vars[var].mutable = true;
        self.vars[var].outermost = false;
        var
    }

    pub(super) fn deliver(&mut self, result: VarId, value: Value) -> Result<()> {
        if self.diverged {
            return Ok(());
        }
        let returned = self.about(result).returned;
        let operand = match value {
            Value::Callable(callable) if returned => self.returned_closure(&callable)?,
            other => self.operand_of(other, Span::call_site())?,
        };
        if operand.ty == Ty::unit() && !returned {
            self.vars[result].ty = Ty::unit();
            self.discard(operand.into());
            return Ok(());
        }
        let (name, code) = (self.name(result), without_parens(&operand.code));
        self.plain(quote!(#name = #code));
        self.push(Stmt::Initialised(result));
        self.vars[result].ty = self.vars[result].ty.or(&operand.ty);
        self.detail(result).delivered = true;
        if operand.active && operand.source().is_none() {
            self.active.insert(result);
        }
        self.initialise(self.place_of(result), &operand)
    }

    /// Emits a construct whose ends deliver to `result`, and returns its value.
    pub(super) fn conclude(&mut self, result: VarId, construct: Stmt, span: Span) -> Value {
        let (own, others) = std::mem::take(&mut self.preludes).into_iter().partition(|(var, _)| *var == result);
        self.preludes = others;
        Vec::into_iter(own).for_each(|(_, stmt): (VarId, Stmt)| self.push(stmt));
        let delivered = std::mem::take(&mut self.detail(result).delivered);
        if delivered {
            let annotation = self.annotations.remove(&result);
            self.declare(result, annotation, Init::Later);
        }
        self.push(construct);
        self.detail(result).temporary = self.about(result).origins.is_empty();
        if self.diverged {
            self.unreachable().into()
        } else if delivered && self.vars[result].ty != Ty::unit() {
            self.read_var(result, span).into()
        } else {
            Operand::unit().into()
        }
    }

    /// Continues after a label, with whatever was active at the exits to it.
    pub(super) fn arrive(&mut self, label: &Lifetime) {
        if let Some(arrived) = self.arrivals.remove(&(label.to_string(), false)) {
            if std::mem::take(&mut self.diverged) {
                self.active.clear();
            }
            self.active.extend(arrived);
        }
    }

    pub(super) fn leave(&mut self, label: &Lifetime, repeat: bool) {
        if !self.diverged {
            self.arrivals.entry((label.to_string(), repeat)).or_default().extend(&self.active);
            self.push(Stmt::Exit { label: label.clone(), repeat });
        }
        self.diverged = true;
    }

    /// `if condition { break label }`.
    pub(super) fn leave_if(&mut self, condition: TokenStream, label: &Lifetime) {
        self.arrivals.entry((label.to_string(), false)).or_default().extend(&self.active);
        let exit = vec![Stmt::Exit { label: label.clone(), repeat: false }];
        self.push(Stmt::Branch { head: Head::If(condition), arms: vec![exit, Vec::new()] });
    }

    /// An expression whose derivative does not matter, though its effects on active values do.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<TokenStream> {
        let uses = self.scan(expr).1;
        let calls_closure = uses.unrepresentable.is_some() || uses.calls_closure;
        if uses.assigns_active.or(uses.leaks).is_none() && !uses.may_mutate_active && !uses.escapes && !calls_closure {
            return Ok(self.cut(expr)?.code);
        }
        let now = |this: &mut Self, expr: &Expr| -> Result<TokenStream> {
            let code = this.condition(expr)?;
            let is_steady = super::expr::is_trivial(expr) && !this.guess(expr).is_numeric();
            let operand = Operand::passive(
                code,
                this.guess(expr),
                if is_steady { Form::Literal } else { Form::Effect },
                start(expr),
            );
            Ok(if this.is_place(expr) && !operand.ty.is_numeric() { operand } else { this.settle(operand)? }.code)
        };
        match bare(expr) {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
                let (first, is_and) = (self.condition(&both.left)?, matches!(both.op, BinOp::And(_)));
                let mut arms = self.arms();
                for runs in [is_and, !is_and] {
                    self.arm(&mut arms, |this| {
                        let code = if runs { this.condition(&both.right)? } else { quote!(!#is_and) };
                        Ok(Operand::passive(code, Ty::Plain, Form::Effect, start(expr)).into())
                    })?;
                }
                let value = self.join(arms, Head::If(first), start(expr));
                Ok(self.operand_of(value, start(expr))?.code)
            }
            Expr::Binary(binary) if !is_assignment(binary.op) => {
                let (left, op) = (now(self, &binary.left)?, binary.op);
                let right = self.condition(&binary.right)?;
                Ok(quote!((#left #op #right)))
            }
            Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => {
                let (op, operand) = (unary.op, self.condition(&unary.expr)?);
                Ok(quote!((#op #operand)))
            }
            Expr::Cast(cast) => {
                let (value, ty) = (self.condition(&cast.expr)?, &cast.ty);
                Ok(quote!((#value as #ty)))
            }
            Expr::MethodCall(call)
                if !self.is_place(&call.receiver) && !self.is_iterator(&call.receiver) && only_reads(&call.method) =>
            {
                let (receiver, method) = (now(self, &call.receiver)?, &call.method);
                let arguments =
                    call.args.iter().map(|argument| self.condition(argument)).collect::<Result<Vec<_>>>()?;
                Ok(quote!(#receiver.#method(#(#arguments),*)))
            }
            Expr::MethodCall(call) => {
                let value = self.method(call, &Want::ANY, true)?;
                Ok(self.operand_of(value, start(expr))?.code)
            }
            Expr::Call(call) if matches!(bare(&call.func), Expr::Path(path) if path.path.segments[0].ident == "__ad") => {
                Ok(self.operand(expr, &Want::ANY)?.code)
            }
            Expr::Call(_) => Ok(self.operand(expr, &Want { in_condition: true, ..Want::ANY })?.code),
            _ => Ok(self.operand(expr, &Want::ANY)?.code),
        }
    }

    fn arms(&mut self) -> Arms {
        Arms {
            result: self.result_var("t", &Ty::Unknown),
            entry: self.active.clone(),
            joined: None,
            blocks: Vec::new(),
        }
    }

    fn arm(&mut self, arms: &mut Arms, body: impl FnOnce(&mut Self) -> Result<Value>) -> Result<()> {
        (self.active, self.diverged) = (arms.entry.clone(), false);
        let result = arms.result;
        let (block, ()) = self.nested(|this| body(this).and_then(|value| this.deliver(result, value)))?;
        arms.blocks.push(block);
        if !self.diverged {
            arms.joined.get_or_insert_default().extend(&self.active);
        }
        Ok(())
    }

    fn join(&mut self, arms: Arms, head: Head, span: Span) -> Value {
        self.diverged = arms.joined.is_none();
        self.active = arms.joined.unwrap_or(arms.entry);
        self.conclude(arms.result, Stmt::Branch { head, arms: arms.blocks }, span)
    }

    /// Has the result of a branch coerce to the reference type that the context wrote.
    fn expect(&mut self, result: VarId, want: &Want) {
        if let Ty::Ref { mutable, to } = &want.ty
            && matches!(**to, Ty::Seq(crate::ir::SeqKind::Slice, _))
        {
            self.annotations.insert(result, if *mutable { quote!(&mut [_]) } else { quote!(&[_]) });
            self.vars[result].ty = want.ty.clone();
        }
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf, want: &Want) -> Result<Value> {
        let want = &Want::of(&want.ty);
        let otherwise = |this: &mut Self| match &branch.else_branch {
            Some((_, otherwise)) => this.value(otherwise, want),
            None => Ok(Operand::unit().into()),
        };
        let span = branch.if_token.span;
        if let Expr::Let(test) = bare(&branch.cond) {
            let (pattern, scrutinee, then) = (&test.pat, &test.expr, &branch.then_branch);
            let otherwise = branch.else_branch.as_ref().map_or(quote!({}), |(_, otherwise)| quote!(#otherwise));
            return self.choice(&syn::parse2(quote!(match (#scrutinee) { #pattern => #then, _ => #otherwise }))?, want);
        }
        if !has_let(&branch.cond) {
            let condition = self.condition(&branch.cond)?;
            let mut arms = self.arms();
            self.expect(arms.result, want);
            self.arm(&mut arms, |this| this.statements(&branch.then_branch, want))?;
            self.arm(&mut arms, otherwise)?;
            return Ok(self.join(arms, Head::If(condition), span));
        }
        let (done, failed, result) = (self.label("done"), self.label("failed"), self.result_var("t", &Ty::Unknown));
        let (body, ()) = self.nested(|this| {
            let (then, ()) = this.nested(|this| {
                this.require(&branch.cond, &failed)?;
                let value = this.statements(&branch.then_branch, want)?;
                this.deliver(result, value)?;
                this.leave(&done, false);
                Ok(())
            })?;
            this.push(Stmt::Scope { label: failed.clone(), body: then });
            this.arrive(&failed);
            otherwise(this).and_then(|value| this.deliver(result, value))
        })?;
        self.arrive(&done);
        Ok(self.conclude(result, Stmt::Scope { label: done, body }, span))
    }

    /// Breaks to `failed` unless `condition`, which may be a chain of `let`s, holds.
    fn require(&mut self, condition: &Expr, failed: &Lifetime) -> Result<()> {
        match bare(condition) {
            Expr::Binary(both) if has_let(condition) => {
                self.require(&both.left, failed)?;
                self.require(&both.right, failed)
            }
            Expr::Let(test) => {
                let value = self.unsized_value(&test.expr, &Want::ANY)?;
                self.bind_or_else(&test.pat, value, |this| {
                    this.leave(failed, false);
                    Ok(())
                })
            }
            _ => {
                let condition = self.condition(condition)?;
                self.leave_if(quote!(!#condition), failed);
                Ok(())
            }
        }
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch, want: &Want) -> Result<Value> {
        let (want, span) = (&Want::of(&want.ty), choice.match_token.span);
        let binds = choice.arms.iter().any(|arm| !pattern::bindings(&arm.pat, true).is_empty());
        let scrutinee = if binds {
            let value = self.unsized_value(&choice.expr, &Want::ANY)?;
            let operand = self.operand_of(value, span)?;
            // A passive value stays in the `match`, where its temporaries live long enough.
            if operand.active || self.lends(&operand) { self.stable(operand)? } else { operand }
        } else {
            Operand::passive(self.condition(&choice.expr)?, Ty::Unknown, Form::Effect, span)
        };
        let (mut arms, mut heads) = (self.arms(), Vec::new());
        self.expect(arms.result, want);
        for arm in &choice.arms {
            refuse_cfg(&arm.attrs)?;
            let cases = match &arm.pat {
                Pat::Or(cases) if !pattern::bindings(&arm.pat, true).is_empty() => cases.cases.iter().collect(),
                other => vec![other],
            };
            for case in cases {
                self.arm(&mut arms, |this| {
                    let prepared = this.prepare(case, true, &scrutinee)?;
                    this.enter(&prepared, &scrutinee)?;
                    let guard = arm
                        .guard
                        .as_ref()
                        .map(|(_, guard)| this.cut(guard))
                        .transpose()?
                        .map(|guard| guard.code)
                        .into_iter();
                    let pattern = &prepared.code;
                    heads.push(quote!(#pattern #(if #guard)*));
                    this.value(&arm.body, want)
                })?;
            }
        }
        Ok(self.join(arms, Head::Match(scrutinee.code, heads), span))
    }

    pub(super) fn labelled_block(&mut self, label: &syn::Label, block: &syn::Block, want: &Want) -> Result<Value> {
        self.exitable(TargetKind::Block, Some(&label.name), want, |this| this.statements(block, &Want::of(&want.ty)))
    }

    /// A block that `break` or `return` can leave with a value. If none does, it is a plain block.
    pub(super) fn exitable(
        &mut self,
        kind: TargetKind,
        user_label: Option<&Lifetime>,
        want: &Want,
        body: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let (label, result) = (self.label("block"), self.result_var("t", &Ty::Unknown));
        let user_label = user_label.map(ToString::to_string);
        self.targets.push(Target {
            kind,
            user_label,
            stop: label.clone(),
            next: None,
            result: Some(result),
            want: want.ty.clone(),
        });
        let lowered = self.nested(|this| {
            let value = body(this)?;
            if !this.arrivals.contains_key(&(label.to_string(), false)) {
                return Ok(Some(value));
            }
            this.deliver(result, value).map(|()| None)
        });
        self.targets.pop();
        let (body, value) = lowered?;
        if let Some(value) = value {
            body.into_iter().for_each(|stmt| self.push(stmt));
            return Ok(value);
        }
        self.arrive(&label);
        Ok(self.conclude(result, Stmt::Scope { label, body }, Span::call_site()))
    }

    /// What identifies, from pass to pass, a variable that a loop could write to. Temporaries may share it.
    fn carrier(&self, var: VarId) -> Option<String> {
        let info = &self.vars[var];
        let is_writable = || info.mutable || info.ty.is_mut_ref() || self.could_be_loan(var);
        self.about(var).site.clone().or_else(|| is_writable().then(|| format!("{:?}", info.name.span())))
    }

    /// Builds a loop. `body` gets its label and its index, and lowers one iteration.
    pub(super) fn repeat(
        &mut self,
        count: Option<Atom>,
        size_hint: Option<TokenStream>,
        span: Span,
        body: impl FnOnce(&mut Self, &Lifetime, Option<VarId>) -> Result<()>,
    ) -> Result<Stmt> {
        let (label, site, first_var) = (self.label("each"), self.site("loop", span), self.vars.next_id());
        let carried = self.facts.carried.range((site.clone(), String::new())..).take_while(|(other, _)| *other == site);
        let carried: BTreeSet<&String> = carried.map(|(_, var)| var).collect();
        let is_carried = |var: &VarId| self.carrier(*var).is_some_and(|site| carried.contains(&site));
        let carried: Vec<VarId> =
            if carried.is_empty() { Vec::new() } else { self.vars.ids().filter(is_carried).collect() };
        self.active.extend(carried);
        let entry = self.active.clone();
        let counter = count.map(|count| (self.temp("k", Ty::Int, span), count));
        self.loop_depth += 1;
        let lowered = self.nested(|this| body(this, &label, counter.as_ref().map(|(index, _)| *index)));
        self.loop_depth -= 1;
        // Even a failed pass may have learnt what makes the next one succeed.
        let mut again = self.arrivals.remove(&(label.to_string(), true)).unwrap_or_default();
        again.extend(self.active.iter().filter(|_| !self.diverged));
        for var in again.difference(&entry).filter(|&&var| var < first_var) {
            self.facts.carried.extend(self.carrier(*var).map(|var| (site.clone(), var)));
        }
        let (body, ()) = lowered?;
        (self.active, self.diverged) = (entry, counter.is_none());
        self.active.extend(&again);
        self.arrive(&label);
        self.active.extend(again);
        Ok(Stmt::Loop(Loop { label, counter, size_hint, first_var, body }))
    }

    /// Lowers the body of one of the user's loops.
    pub(super) fn loop_body(&mut self, target: Target, body: &syn::Block) -> Result<()> {
        self.targets.push(target);
        let value = self.statements(body, &Want::of(&Ty::unit()));
        self.targets.pop();
        self.discard(value?);
        Ok(())
    }

    pub(super) fn any_loop(&mut self, expr: &Expr, want: &Want) -> Result<Value> {
        let attributes = loop_attributes(expr);
        self.perhaps_checkpointed(attributes, |this| this.plain_loop(expr, want))
    }

    fn plain_loop(&mut self, expr: &Expr, want: &Want) -> Result<Value> {
        let (label, condition, body) = match expr {
            Expr::Loop(inner) => (&inner.label, None, &inner.body),
            Expr::While(inner) => (&inner.label, Some(&*inner.cond), &inner.body),
            Expr::ForLoop(each) => return self.for_loop(each).map(|()| Operand::unit().into()),
            _ => return refuse(expr, "expected a loop"),
        };
        let result = self.result_var("t", &Ty::Unknown);
        let stmt = self.repeat(None, None, start(expr), |this, own, _| {
            condition.iter().try_for_each(|condition| this.require(condition, own))?;
            let user_label = label.as_ref().map(|label| label.name.to_string());
            let target = Target {
                kind: TargetKind::Loop,
                user_label,
                stop: own.clone(),
                next: Some(own.clone()),
                result: Some(result),
                want: want.ty.clone(),
            };
            this.loop_body(target, body)
        })?;
        Ok(self.conclude(result, stmt, start(expr)))
    }

    pub(super) fn exit(&mut self, expr: &Expr) -> Result<Value> {
        let (label, value) = match expr {
            Expr::Break(exit) => (exit.label.as_ref(), exit.expr.as_deref()),
            Expr::Continue(exit) => (exit.label.as_ref(), None),
            Expr::Return(exit) => (None, exit.expr.as_deref()),
            _ => (None, None),
        };
        let label = label.map(ToString::to_string);
        let target = self.targets.iter().rev().find(|target| match (expr, &label) {
            (Expr::Return(_), _) => target.kind == TargetKind::Function,
            (_, Some(_)) => target.user_label == label,
            (_, None) => target.kind == TargetKind::Loop,
        });
        let Some(target) = target.cloned() else { return refuse(expr, "this has no loop or block to leave") };
        match (&target.next, target.result) {
            (Some(next), _) if matches!(expr, Expr::Continue(_)) => self.leave(next, true),
            (_, result) => {
                let value =
                    value.map_or(Ok(Operand::unit().into()), |value| self.value(value, &Want::of(&target.want)))?;
                result.into_iter().try_for_each(|result| self.deliver(result, value.clone()))?;
                self.has_returned |= matches!(expr, Expr::Return(_));
                self.leave(&target.stop, false);
            }
        }
        Ok(self.unreachable().into())
    }

    pub(super) fn attempt(&mut self, attempt: &syn::ExprTry, want: &Want) -> Result<Value> {
        let (expr, rest) = match typed_failure(&attempt.expr) {
            Some(failure) => (failure, quote!(::core::unreachable!())),
            None => ((*attempt.expr).clone(), quote!(__ad::payload(outcome))),
        };
        let value = self.operand(&expr, &Want::of(&want.ty.clone().option()))?;
        let code = quote! {{
            let outcome = __ad::branch(value);
            if let Err(residual) = outcome {
                return __ad::from_residual(residual);
            }
            #rest
        }};
        let span = attempt.question_token.span;
        self.template(code, &[("value", Operand { span, ..value }.into())], want)
    }
}

/// A written `Err(..)` or `None` with `()` for its payload. rustc infers that under a `?`, and not in a `let`.
fn typed_failure(expr: &Expr) -> Option<Expr> {
    match bare(expr) {
        Expr::Call(syn::ExprCall { func, args, .. }) if as_ident(func).is_some_and(|name| name == "Err") => {
            Some(syn::parse_quote!(#func::<(), _>(#args)))
        }
        none if as_ident(none).is_some_and(|name| name == "None") => Some(syn::parse_quote!(#none::<()>)),
        _ => None,
    }
}

fn has_let(condition: &Expr) -> bool {
    match bare(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => has_let(&both.left) || has_let(&both.right),
        other => matches!(other, Expr::Let(_)),
    }
}

/// Whether a method of this name, on a temporary, is taken to change nothing.
fn only_reads(method: &syn::Ident) -> bool {
    let name = method.to_string();
    scalar_rules::find(&name).is_some() || scalar_rules::PREDICATES.contains(&name.as_str()) || name.starts_with("is_")
}
