//! Blocks, `let` statements, and the bodies of functions.

use super::guess::ADAPTORS;
use super::operand::{Form, Operand, Value, Want, without_parens};
use super::{Binding, Lowerer, Target, TargetKind, bare, macros, refuse};
use crate::ir::{Init, Stmt, Ty, VarId};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Lifetime, Pat, Result};

impl Lowerer {
    /// Lowers a function's body into the current block. Returns the label of `return`, and the result.
    pub(super) fn function_body(
        &mut self,
        ty: &Ty,
        annotation: Option<TokenStream>,
        body: impl FnOnce(&mut Self, &Want) -> Result<Value>,
    ) -> Result<(Lifetime, VarId)> {
        let (label, result) = (self.label("function"), self.result_var("result", ty));
        self.detail(result).returned = true;
        self.declare(result, annotation, Init::Later);
        let target = Target {
            kind: TargetKind::Function,
            user_label: None,
            stop: label.clone(),
            next: None,
            result: Some(result),
            want: ty.clone(),
        };
        self.targets.push(target);
        let value = body(self, &Want::of(ty))?;
        self.deliver(result, value)?;
        self.targets.pop();
        self.arrive(&label);
        Ok((label, result))
    }

    /// Lowers a block's statements into the current block, and returns its value.
    pub(super) fn statements(&mut self, block: &syn::Block, want: &Want) -> Result<Value> {
        for (position, stmt) in block.stmts.iter().enumerate() {
            let is_last = position + 1 == block.stmts.len();
            match stmt {
                syn::Stmt::Item(item) => self.item(item)?,
                syn::Stmt::Local(local) => self.local(local)?,
                syn::Stmt::Expr(expr, None) if is_last => return self.tail(expr, want),
                syn::Stmt::Expr(expr, _) => self.effect(expr)?,
                syn::Stmt::Macro(call) => {
                    let expr = Expr::Macro(syn::ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() });
                    if is_last && call.semi_token.is_none() {
                        return self.value(&expr, want);
                    }
                    self.effect(&expr)?;
                }
            }
        }
        Ok(Operand::unit().into())
    }

    fn item(&mut self, item: &syn::Item) -> Result<()> {
        if let syn::Item::Macro(definition) = item {
            let body = syn::ExprMacro { attrs: Vec::new(), mac: definition.mac.clone() };
            if !self.scan(&Expr::Macro(body)).1.vars.is_empty() {
                return refuse(
                    &definition.ident,
                    "cotangent cannot see inside a macro that uses the function's variables; use a closure instead",
                );
            }
        }
        let text = item.to_token_stream().to_string();
        let has_state = ["static mut", "Atomic", "Mutex", "RwLock", "Cell"].iter().any(|word| text.contains(word));
        if has_state && (matches!(item, syn::Item::Static(_)) || text.starts_with("thread_local")) {
            return refuse(
                item,
                "each derivative would get its own copy of this `static`; declare it outside the function",
            );
        }
        // A closure's body may be lowered more than once.
        if !self.items.iter().any(|known| known.to_token_stream().to_string() == text) {
            self.items.push(item.clone());
        }
        Ok(())
    }

    /// Lowers an expression whose value is not used.
    pub(super) fn effect(&mut self, expr: &Expr) -> Result<()> {
        let conditional = attributes(expr).iter().find(|attribute| attribute.path().is_ident("cfg"));
        if let Some(attribute) = conditional {
            let (copy, uses) = self.scan(expr);
            if !self.is_passive(&uses) {
                return refuse(
                    attribute,
                    "`#[cfg]` on code that uses an active value is not supported; write `if cfg!(..)`",
                );
            }
            self.plain(copy);
            return Ok(());
        }
        let value = self.value(expr, &Want::of(&Ty::unit()))?;
        self.discard(value);
        Ok(())
    }

    pub(super) fn discard(&mut self, value: Value) {
        match value {
            Value::Operand(operand) if operand.form == Form::Effect => self.plain(without_parens(&operand.code)),
            Value::Tuple(parts) => parts.into_iter().for_each(|part| self.discard(part)),
            _ => {}
        }
    }

    /// A block expression. Its statements join the current block unless that would delay a `Drop`.
    pub(super) fn block(
        &mut self,
        want: &Want,
        span: Span,
        body: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let result = self.result_var("t", &Ty::Unknown);
        let (block, value) = self.nested(|this| {
            let value = body(this)?;
            let holds_guard = this.blocks.last().is_some_and(|block| block.iter().any(|stmt| this.may_have_drop(stmt)));
            if holds_guard && matches!(value, Value::Operand(_)) && !matches!(want.ty, Ty::Closure(..)) {
                this.deliver(result, value)?;
                return Ok(None);
            }
            Ok(Some(value))
        })?;
        match value {
            Some(value) => {
                block.into_iter().for_each(|stmt| self.push(stmt));
                Ok(value)
            }
            None => {
                let label = self.label("block");
                Ok(self.conclude(result, Stmt::Scope { label, body: block }, span))
            }
        }
    }

    fn may_have_drop(&self, stmt: &Stmt) -> bool {
        let Stmt::Let { var, init: Init::Opaque(code), .. } = stmt else { return false };
        let (ty, detail) = (&self.vars[*var].ty, self.about(*var));
        let is_call = code.clone().into_iter().nth(1).is_some();
        is_call && detail.site.is_some() && detail.alias.is_none() && ty.is_opaque() && !self.active.contains(var)
    }

    fn local(&mut self, local: &syn::Local) -> Result<()> {
        if let Some(attribute) = local.attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            return refuse(
                attribute,
                "`#[cfg]` on a `let` is not supported; write `if cfg!(..)`, or move it to a helper",
            );
        }
        let (pattern, written) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            other => (other, None),
        };
        let ty = written.map_or(Ty::Unknown, |written| Ty::of(written, &self.types));
        let Some(init) = &local.init else { return self.declare_later(pattern, written, &ty) };
        let binding = match pattern {
            Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() && init.diverge.is_none() => {
                Some(binding)
            }
            _ => None,
        };
        if let Some(binding) = binding.filter(|_| written.is_none())
            && self.bind_callable(binding, &init.expr)?
        {
            return Ok(());
        }
        binding.into_iter().for_each(|binding| self.note_outline(&binding.ident, &init.expr));
        let is_mapped =
            matches!(bare(&init.expr), Expr::MethodCall(call) if ADAPTORS.contains(&call.method.to_string().as_str()));
        let mapped_at = binding.filter(|_| is_mapped).map(|binding| self.site("mapped", binding.ident.span()));
        if let (Some(binding), true) =
            (binding, mapped_at.as_ref().is_some_and(|site| self.facts.iterators.contains(site)))
        {
            let items = Value::Iter(self.chain(&init.expr, true)?);
            return self.bind_name(&binding.ident, binding.mutability.is_some(), items, None);
        }
        let name = binding.filter(|binding| binding.mutability.is_none()).map(|binding| binding.ident.clone());
        let mut value = self.value(&init.expr, &Want { name, ..Want::of(&ty) })?;
        if let Some(written) = written {
            value = self.ascribe(value, written, &ty, binding.is_some())?;
        }
        match (&init.diverge, binding) {
            (Some((_, otherwise)), _) => self.bind_or_else(pattern, value, |this| this.effect(otherwise)),
            (None, Some(binding)) => {
                let annotation = written.map(|written| (written.to_token_stream(), ty));
                self.bind_name(&binding.ident, binding.mutability.is_some(), value, annotation)?;
                if let Some(Binding::Var(var)) = self.scope.find(&binding.ident).cloned() {
                    let is_closure = matches!(bare(&init.expr), Expr::Closure(_));
                    self.detail(var).closure_site = self.about(var).site.clone().filter(|_| is_closure);
                    self.detail(var).mapped_at = mapped_at;
                }
                Ok(())
            }
            (None, None) => self.bind_pattern(pattern, value),
        }
    }

    /// Gives a value its written type. A plain binding applies the type itself.
    pub(super) fn ascribe(&mut self, value: Value, written: &syn::Type, ty: &Ty, is_binding: bool) -> Result<Value> {
        match (value, written) {
            (value @ (Value::Callable(_) | Value::Iter(_)), _) => Ok(value),
            (Value::Tuple(parts), syn::Type::Tuple(tuple)) if parts.len() == tuple.elems.len() && !is_binding => {
                let parts = parts.into_iter().zip(&tuple.elems);
                let parts =
                    parts.map(|(part, written)| self.ascribe(part, written, &Ty::of(written, &self.types), false));
                Ok(Value::Tuple(parts.collect::<Result<_>>()?))
            }
            (value, _) if is_binding => Ok(value),
            (value, _) => {
                let operand = self.operand_of(value, Span::call_site())?;
                let code = &operand.code;
                let typed = operand.converted(quote!(::core::convert::identity::<#written>(#code)), ty.or(&operand.ty));
                Ok(self.bind(&typed, "t")?.into())
            }
        }
    }

    fn declare_later(&mut self, pattern: &Pat, written: Option<&syn::Type>, ty: &Ty) -> Result<()> {
        match (pattern, written) {
            (Pat::Ident(binding), _) => {
                let var = self.user_var(&binding.ident, ty.clone(), true);
                self.vars[var].outermost = false;
                self.declare(var, written.map(ToTokens::to_token_stream), Init::Later);
                self.scope = self.scope.with(&binding.ident, Binding::Var(var));
                self.late.push(var);
                Ok(())
            }
            (Pat::Tuple(tuple), None) => {
                tuple.elems.iter().try_for_each(|part| self.declare_later(part, None, &Ty::Unknown))
            }
            (Pat::Tuple(tuple), Some(syn::Type::Tuple(types))) => {
                tuple.elems.iter().zip(&types.elems).try_for_each(|(part, written)| {
                    self.declare_later(part, Some(written), &Ty::of(written, &self.types))
                })
            }
            _ => refuse(
                pattern,
                "a pattern without an initialiser is not supported; declare each variable with a `let` of its own",
            ),
        }
    }

    /// Whether control never continues after `expr`, which is plain Rust.
    pub(super) fn note_divergence(&mut self, expr: &Expr, operand: Operand) -> Operand {
        if matches!(bare(expr), Expr::Macro(inner) if macros::diverges(&inner.mac)) {
            self.plain(without_parens(&operand.code));
            self.diverged = true;
            return self.unreachable();
        }
        operand
    }

    /// The value of an expression that does not return.
    pub(super) fn unreachable(&self) -> Operand {
        Operand::passive(quote!(__ad::never()), Ty::Unknown, Form::Literal, Span::call_site())
    }
}

fn attributes(expr: &Expr) -> &[syn::Attribute] {
    match expr {
        Expr::Assign(inner) => attributes(&inner.left),
        Expr::Binary(inner) => attributes(&inner.left),
        Expr::Block(inner) => &inner.attrs,
        Expr::Call(inner) => &inner.attrs,
        Expr::Field(inner) => &inner.attrs,
        Expr::ForLoop(inner) => &inner.attrs,
        Expr::If(inner) => &inner.attrs,
        Expr::Index(inner) => &inner.attrs,
        Expr::Loop(inner) => &inner.attrs,
        Expr::Macro(inner) => &inner.attrs,
        Expr::Match(inner) => &inner.attrs,
        Expr::MethodCall(inner) => &inner.attrs,
        Expr::Path(inner) => &inner.attrs,
        Expr::Return(inner) => &inner.attrs,
        Expr::Unary(inner) => &inner.attrs,
        Expr::While(inner) => &inner.attrs,
        _ => &[],
    }
}

/// Refuses a `#[cfg]` that lowering would otherwise drop.
pub(super) fn refuse_cfg(attributes: &[syn::Attribute]) -> Result<()> {
    match attributes.iter().find(|attribute| attribute.path().is_ident("cfg")) {
        Some(attribute) => {
            refuse(attribute, "`#[cfg]` on code that uses an active value is not supported; write `if cfg!(..)`")
        }
        None => Ok(()),
    }
}

pub(super) fn refuse_cfg_on(expr: &Expr) -> Result<()> {
    refuse_cfg(attributes(expr))
}
