//! Closures. One that is called where it can be seen is inlined. One that is passed to a function
//! or returned is compiled as a function of its own, whose shadow holds those of its captures.

use super::operand::{Form, Operand, Value, Want};
use super::verbatim::Uses;
use super::{Binding, Lowerer, Scope, TargetKind, as_ident, bare, refuse_at, start};
use crate::ir::{CallArg, Closure, ClosureInfo, Function, Init, Place, Role, Step, Ty, VarId};
use crate::names::{local, starts_uppercase};
use crate::scalar_rules;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use std::rc::Rc;
use syn::{Expr, Pat, Result};

/// A closure or the path of a function, with the scope that it was written in.
pub(super) struct Callable {
    expr: Expr,
    scope: Scope,
}

/// The variables that a closure may change, each with the capture that holds its new shadow.
type WriteBack = Vec<(Operand, Operand)>;

/// Closures that call each other twice over double in size at each level.
const MOST_INLINED: usize = 20_000;

impl Callable {
    /// How many arguments it takes, if that can be seen.
    pub(super) fn arity(&self) -> Option<usize> {
        match &self.expr {
            Expr::Closure(closure) => Some(closure.inputs.len()),
            Expr::Path(path) => {
                if let Some((_, function)) = super::libm::function(path) {
                    return Some(function.arity);
                }
                let mut names = path.path.segments.iter().rev().map(|segment| segment.ident.to_string());
                let (name, owner) = (names.next()?, names.next()?);
                let is_of_type = owner == "f32" || owner == "f64" || owner.starts_with(char::is_uppercase);
                if name == "default" || (name == "new" && ["Vec", "VecDeque", "String"].contains(&owner.as_str())) {
                    return Some(0);
                }
                let is_binary = ["total_cmp", "partial_cmp", "add", "sub", "mul", "div"].contains(&name.as_str());
                // Most functions of a type that are passed by name take only `self`.
                is_of_type
                    .then(|| scalar_rules::find(&name).map_or(1 + usize::from(is_binary), |rule| rule.terms.len()))
            }
            _ => None,
        }
    }
}

impl Lowerer {
    /// The closure or function that an argument consists of, behind any `&`.
    pub(super) fn function_value<'a>(&self, expr: &'a Expr) -> Option<&'a Expr> {
        match bare(expr) {
            Expr::Closure(_) => Some(expr),
            Expr::Reference(inner) => self.function_value(&inner.expr).map(|_| expr),
            Expr::Path(path) => match as_ident(expr).and_then(|name| self.scope.find(name)) {
                Some(binding) => matches!(binding, Binding::Value(Value::Callable(_))).then_some(expr),
                None if self.captures && as_ident(expr).is_some() => None,
                None => path
                    .path
                    .segments
                    .last()
                    .filter(|last| !starts_uppercase(&last.ident) && last.ident != "self")
                    .map(|_| expr),
            },
            _ => None,
        }
    }

    /// Whether this is an `FnMut` that was passed in. Wherever it is moved, the caller reads back what it changes.
    pub(super) fn is_callers_closure(&self, operand: &Operand) -> bool {
        let is_param =
            |place: &Place| matches!(self.vars[place.root].role, Role::Param(_)) && self.vars[place.root].mutable;
        matches!(operand.ty, Ty::Closure(..)) && operand.place.as_ref().is_some_and(is_param)
    }

    /// Something that will be called.
    pub(super) fn callable(&mut self, expr: &Expr) -> Result<Value> {
        match bare(expr) {
            Expr::Reference(inner) if self.function_value(expr).is_some() => {
                let Value::Callable(callable) = self.callable(&inner.expr)? else {
                    return self.value(expr, &Want::ANY);
                };
                let borrowed = syn::ExprReference { expr: Box::new(callable.expr.clone()), ..inner.clone() };
                Ok(Value::Callable(Rc::new(Callable {
                    expr: Expr::Reference(borrowed),
                    scope: callable.scope.clone(),
                })))
            }
            Expr::Closure(closure) => {
                let scope = self.scope.clone();
                if closure.capture.is_some() {
                    self.copy_captures(expr)?;
                }
                let scope = std::mem::replace(&mut self.scope, scope);
                Ok(Value::Callable(Rc::new(Callable { expr: bare(expr).clone(), scope })))
            }
            Expr::Path(_) if !self.is_place(expr) => {
                Ok(Value::Callable(Rc::new(Callable { expr: bare(expr).clone(), scope: self.scope.clone() })))
            }
            _ => self.value(expr, &Want::ANY),
        }
    }

    /// A `move` closure has its own copy of each variable that could change.
    fn copy_captures(&mut self, closure: &Expr) -> Result<()> {
        let used: Vec<VarId> = self.scan(closure).1.vars.iter().map(|(var, _)| *var).collect();
        let mut copies: Vec<(syn::Ident, VarId)> = Vec::new();
        for (name, span, binding, _) in self.scope.entries() {
            if let Binding::Var(var) = binding
                && self.vars[*var].mutable
                && self.vars[*var].role == Role::Local
                && used.contains(var)
                && !copies.iter().any(|(_, known)| known == var)
            {
                copies.push((syn::Ident::new(name, *span), *var));
            }
        }
        copies
            .into_iter()
            .try_for_each(|(name, var)| self.bind_name(&name, true, self.read_var(var, name.span()).into(), None))
    }

    /// Binds `let name = closure` without emitting it, if it has to do with active values.
    pub(super) fn bind_callable(&mut self, binding: &syn::PatIdent, init: &Expr) -> Result<bool> {
        let is_inlined = match bare(init) {
            Expr::Closure(_) => {
                let site = self.site(&syn::ext::IdentExt::unraw(&binding.ident).to_string(), binding.ident.span());
                self.facts.inlined.contains(&site) || !self.is_passive(&self.scan(init).1)
            }
            Expr::Path(_) => binding.mutability.is_none() && self.function_value(init).is_some(),
            _ => false,
        };
        if is_inlined {
            let value = self.callable(init)?;
            self.scope = self.scope.with(&binding.ident, Binding::Value(value));
        }
        Ok(is_inlined)
    }

    pub(super) fn scan_callable(&self, callable: &Callable) -> (Expr, Uses) {
        let mut expr = callable.expr.clone();
        // Its copies were made where it was defined.
        if let Expr::Closure(closure) = &mut expr {
            closure.capture = None;
        }
        self.scan_in(&expr, &callable.scope)
    }

    /// A closure as a plain value, which it can be only if it captures nothing active.
    pub(super) fn plain_callable(&mut self, callable: &Callable, span: Span) -> Result<Operand> {
        let (copy, uses) = self.scan_in(&callable.expr, &callable.scope);
        if !self.is_passive(&uses) {
            return refuse_at(
                start(&callable.expr),
                "a closure that captures an active value can be called, passed to a function or returned, but not \
                 stored or chosen by a branch; keep its captures in a struct instead",
            );
        }
        Ok(Operand::passive(quote!((#copy)), Ty::Unknown, Form::Literal, span))
    }

    /// Lowers a call of `callable` in place.
    pub(super) fn inline(&mut self, callable: &Callable, args: Vec<Value>, want: &Want, span: Span) -> Result<Value> {
        self.inlined += 1;
        if self.inlined > MOST_INLINED {
            return refuse_at(
                span,
                "these closures call each other too often to be inlined; make one of them an #[autodiff] function",
            );
        }
        let outer = std::mem::replace(&mut self.scope, callable.scope.clone());
        let context = self.context.len();
        self.context += &format!("{span:?}");
        let value = self.inline_expr(&callable.expr, args, want);
        self.context.truncate(context);
        self.scope = outer;
        value
    }

    fn inline_expr(&mut self, function: &Expr, args: Vec<Value>, want: &Want) -> Result<Value> {
        match function {
            Expr::Reference(inner) => self.inline_expr(&inner.expr, args, want),
            Expr::Closure(closure) => {
                if closure.inputs.len() != args.len() {
                    return refuse_at(
                        closure.or1_token.span,
                        format!("this closure is called with {} arguments", args.len()),
                    );
                }
                let written = match &closure.output {
                    syn::ReturnType::Type(_, ty) => Some(&**ty),
                    syn::ReturnType::Default => None,
                };
                let ty = written.map_or(Ty::Unknown, |written| Ty::of(written, &self.types));
                let want = Want { ty: ty.or(&want.ty), ..want.clone() };
                let has_returned = self.has_returned;
                let value = self.exitable(TargetKind::Function, None, &want, |this| {
                    closure
                        .inputs
                        .iter()
                        .zip(args)
                        .try_for_each(|(pattern, value)| this.bind_argument(pattern, value))?;
                    this.tail(&closure.body, &want)
                })?;
                self.has_returned = has_returned;
                written.map_or(Ok(value.clone()), |written| self.ascribe(value, written, &ty, self.diverged))
            }
            path => {
                let names: Vec<_> = (0..args.len()).map(|position| local(&format!("ad_argument{position}"))).collect();
                for (name, value) in names.iter().zip(args) {
                    let value = match value {
                        Value::Operand(operand) => self.stable(operand)?.into(),
                        other => other,
                    };
                    self.scope = self.scope.with(name, Binding::Value(value));
                }
                self.tail(&syn::parse2(quote!(#path(#(#names),*)))?, want)
            }
        }
    }

    /// The value of an inlined closure.
    pub(super) fn tail(&mut self, expr: &Expr, want: &Want) -> Result<Value> {
        if want.in_condition && !matches!(bare(expr), Expr::Block(_)) {
            return Ok(Operand::passive(self.condition(expr)?, self.guess(expr), Form::Effect, start(expr)).into());
        }
        self.value(expr, want)
    }

    /// Binds a closure's parameter. A `&mut` is reborrowed, as a call would.
    fn bind_argument(&mut self, pattern: &Pat, value: Value) -> Result<()> {
        let error = match &value {
            Value::Operand(operand) => self.whole_var(operand).filter(|&var| self.about(var).from_error),
            _ => None,
        };
        match (value, pattern, error) {
            (_, Pat::Ident(binding), Some(var)) => {
                self.scope = self.scope.with(&binding.ident, Binding::Var(var));
                Ok(())
            }
            (value, Pat::Wild(_), _) => self.bind_pattern(pattern, value),
            (value, _, Some(var)) => {
                let name = self.name(var);
                self.plain(quote!(__ad::read_from_error(&#name)));
                self.bind_pattern(pattern, value)
            }
            (Value::Operand(operand), ..) if operand.ty.is_mut_ref() && operand.form == Form::Place => {
                self.bind_pattern(pattern, operand.dereferenced().borrowed(true).into())
            }
            (value, ..) => self.bind_pattern(pattern, value),
        }
    }

    /// A closure as an argument, and the writes that put its changed captures back after the call.
    pub(super) fn closure_argument(&mut self, callable: &Callable, span: Span) -> Result<(CallArg, WriteBack)> {
        let (copy, uses) = self.scan_callable(callable);
        let plain = if uses.assigns_active.is_none() && uses.unrepresentable.is_none() && !uses.may_mutate_active {
            quote!(#copy)
        } else {
            TokenStream::new()
        };
        if callable.arity().is_none()
            && !matches!(&callable.expr, Expr::Reference(inner) if Callable { expr: (*inner.expr).clone(), scope: Scope::default() }.arity().is_some())
        {
            let closure = Some(Closure::Item(callable.expr.clone()));
            return Ok((
                CallArg {
                    code: plain,
                    closure,
                    place: None,
                    active: false,
                    written: false,
                    shared: false,
                    exclusive: false,
                    span,
                },
                Vec::new(),
            ));
        }
        let (function, holder, write_back) = self.compile(callable, &uses, span)?;
        let (active, written) = (self.active.contains(&holder), !write_back.is_empty());
        let borrow = match &callable.expr {
            Expr::Reference(inner) => {
                syn::ExprReference { expr: Box::new(Expr::Verbatim(quote!())), ..inner.clone() }.into_token_stream()
            }
            _ => TokenStream::new(),
        };
        let closure = Some(Closure::Compiled(Box::new(function), borrow));
        Ok((
            CallArg {
                code: plain,
                closure,
                place: Some(self.place_of(holder)),
                active,
                written,
                shared: false,
                exclusive: false,
                span,
            },
            write_back,
        ))
    }

    pub(super) fn returned_closure(&mut self, callable: &Callable) -> Result<Operand> {
        let span = start(&callable.expr);
        let (mut function, holder, _) = self.compile(callable, &self.scan_callable(callable).1, span)?;
        function.closure.iter_mut().for_each(|info| info.moves = true);
        let ty = Ty::Closure(Vec::new(), Box::default());
        let var = self.define("closure", ty, Init::Closure(Box::new(function)), span);
        self.vars[var].role = Role::Captures;
        self.initialise(self.place_of(var), &self.read_var(holder, span))?;
        Ok(self.read_var(var, span))
    }

    /// Compiles a closure. Returns it, the variable with its shadow, and the captures that it may change.
    fn compile(&mut self, callable: &Callable, uses: &Uses, span: Span) -> Result<(Function, VarId, WriteBack)> {
        let mut captured: Vec<(VarId, bool)> = Vec::new();
        for &(var, changes) in &uses.vars {
            match captured.iter_mut().find(|(known, _)| *known == var) {
                Some(known) => known.1 |= changes,
                None => captured.push((var, changes)),
            }
        }
        captured.retain(|&(var, changes)| {
            let operand = self.read_var(var, span);
            operand.active || (changes && self.is_followed(var) && !operand.ty.is_discrete())
        });
        let mut mirrors = Vec::new();
        for &(var, changes) in &captured {
            let source = Operand { active: true, ..self.read_var(var, span) };
            let mirror = self.define("capture", source.ty.peeled().clone(), Init::ShadowOnly, span);
            self.vars[mirror].mutable = changes;
            self.active.insert(mirror);
            self.push(crate::ir::Stmt::Move { to: self.place_of(mirror), from: source.source(), last_use: false });
            mirrors.push(mirror);
        }
        let holder = self.define("captures", Ty::Closure(Vec::new(), Box::default()), Init::ShadowOnly, span);
        self.vars[holder].role = Role::Captures;
        let capture = |this: &Self, root: VarId, position: usize| -> Place {
            this.place_of(root).then(Step::Capture(position, mirrors[position]), &this.vars[mirrors[position]].ty)
        };
        let mut write_back = Vec::new();
        for (position, &(var, changes)) in captured.iter().enumerate() {
            let (to, from) = (capture(self, holder, position), Some(self.place_of(mirrors[position])));
            self.active.insert(holder);
            self.push(crate::ir::Stmt::Move { to: to.clone(), from, last_use: true });
            if changes {
                let destination = self.read_var(var, span).peeled();
                write_back.push((
                    destination.clone(),
                    Operand { place: Some(to), active: true, form: Form::Effect, ..destination },
                ));
            }
        }

        let floor = std::mem::replace(&mut self.closure_floor, self.vars.next_id());
        let captures = self.temp("captures", Ty::Closure(Vec::new(), Box::default()), span);
        (self.vars[captures].role, self.vars[captures].mutable) = (Role::ClosureParam, !write_back.is_empty());
        let mut aliases = Vec::new();
        for (position, &(var, _)) in captured.iter().enumerate() {
            let place = capture(self, captures, position);
            aliases.push(self.detail(var).alias.replace(place));
        }
        let state = (
            std::mem::replace(&mut self.active, [captures].into()),
            std::mem::take(&mut self.targets),
            self.has_returned,
        );
        let lowered = self.nested(|this| this.closure_function(callable, captures, span));
        (self.active, self.targets, self.has_returned) = state;
        (self.closure_floor, self.diverged) = (floor, false);
        for (&(var, _), alias) in captured.iter().zip(aliases) {
            self.detail(var).alias = alias;
        }
        let (body, function) = lowered?;
        Ok((Function { body, ..function }, holder, write_back))
    }

    fn closure_function(&mut self, callable: &Callable, captures: VarId, span: Span) -> Result<Function> {
        let function = match &callable.expr {
            Expr::Reference(inner) => &*inner.expr,
            other => other,
        };
        let patterns: Vec<Option<&Pat>> = match function {
            Expr::Closure(closure) => closure.inputs.iter().map(Some).collect(),
            _ => vec![None; Callable { expr: function.clone(), scope: Scope::default() }.arity().unwrap_or(1)],
        };
        let (mut params, mut inputs, mut args) = (Vec::new(), Vec::new(), Vec::new());
        for pattern in patterns {
            let written = match pattern {
                Some(Pat::Type(typed)) => Some(&typed.ty),
                _ => None,
            };
            let ty = written.map_or(Ty::Unknown, |written| Ty::of(written, &self.types));
            let var = self.temp("input", ty, span);
            self.vars[var].role = Role::ClosureParam;
            self.active.insert(var);
            let (name, written) = (self.name(var), written.into_iter());
            inputs.push(quote!(#name #(: #written)*));
            args.push(self.read_var(var, span).into());
            params.push(var);
        }
        let (label, result) =
            self.function_body(&Ty::Unknown, None, |this, want| this.inline(callable, args, want, span))?;
        let closure = Some(ClosureInfo { captures, moves: false, inputs });
        Ok(Function { params, body: Vec::new(), label, result, closure, has_twins: false })
    }
}
