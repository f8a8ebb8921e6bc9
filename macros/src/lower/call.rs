//! Calls by path: functions, constructors, and the few functions of std that are primitives.

use super::guess::{ADAPTORS, is_primitive, iterator_function};
use super::operand::{Form, Operand, Value, Want};
use super::scalar::OPERATORS;
use super::verbatim::is_constant_call;
use super::{Binding, Lowerer, Origin, as_ident, bare, refuse, start};
use crate::ir::{Call, CallArg, Callee, Closure, Init, Receiver, SeqKind, Step, Stmt, Ty};
use crate::names::{at, starts_uppercase};
use crate::source;
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{Expr, Result};

impl Lowerer {
    pub(super) fn call(&mut self, call: &syn::ExprCall, want: &Want) -> Result<Value> {
        let span = start(&call.func);
        let is_local = as_ident(&call.func).is_some_and(|name| self.scope.find(name).is_some());
        let path = match bare(&call.func) {
            Expr::Path(path) if !is_local => path,
            _ => return self.call_value(call, want),
        };
        if is_constant_call(call) {
            return self.cut(&Expr::Call(call.clone())).map(Value::from);
        }
        if iterator_function(call).is_some() {
            return Ok(Value::Iter(self.iterator(&Expr::Call(call.clone()))?));
        }
        let Some(last) = path.path.segments.last().map(|last| &last.ident) else {
            return refuse(path, "expected a path");
        };
        let owner = path.path.segments.iter().rev().nth(1).map(|owner| owner.ident.to_string()).unwrap_or_default();
        let args: Vec<&Expr> = call.args.iter().collect();
        if !args.is_empty()
            && let Some(nested) = super::nested::function(path, &args)?
        {
            return self.value(&nested, want);
        }
        if let Some(function) = super::libm::function(path).filter(|(_, function)| function.arity == args.len()) {
            return self.libm_call(path, function, &args, want, span);
        }
        let owner_ty = match &path.qself {
            Some(qself) => Ty::of(&qself.ty, &self.types),
            None => self.owner(&path.path),
        };
        let operator = OPERATORS.iter().find(|(_, name)| *last == name.to_lowercase()).filter(|(_, name)| {
            owner == *name || (owner.starts_with(char::is_uppercase) && source::is_operator(last, name) == Some(true))
        });
        let operator = operator.map(|(symbol, _)| *symbol);
        match (owner.as_str(), last.to_string().as_str(), &args[..]) {
            ("__ad", name, _) => self.intrinsic(name, &args, call, want),
            (_, "Err", [_]) => self.error(call, span).map(Value::from),
            _ if is_constructor(last) => self.constructor(path, &args, want, span).map(Value::from),
            ("mem", name @ ("swap" | "replace" | "take"), _) => self.memory(name, path, &args, span),
            ("array", "from_fn", [function]) => self.array_from_fn(function, None, want, span),
            ("Box" | "Rc" | "Arc", "new", [argument])
            | ("hint" | "", "black_box", [argument])
            | ("convert", "identity", [argument]) => {
                let value = self.operand(argument, &Want::ANY)?;
                let (code, ty) = (&value.code, if last == "new" { Ty::Named } else { value.ty.clone() });
                Ok(self.bind(&value.converted(quote!(#path(#code)), ty), "t")?.into())
            }
            ("mem" | "", "drop", [argument]) => {
                let value = self.operand(argument, &Want::ANY)?;
                self.consume(&value);
                let code = &value.code;
                self.plain(quote!({ let (): () = #path(#code); }));
                Ok(Operand::unit().into())
            }
            (_, "from", [argument])
                if owner != "NumCast" && path.qself.as_ref().map_or(!owner.is_empty(), |qself| qself.position == 0) =>
            {
                self.conversion(path, &owner_ty, argument, want, span)
            }
            (_, _, [left, right]) if operator.is_some() => {
                let op: proc_macro2::TokenStream = operator.unwrap_or_default().parse().unwrap_or_default();
                self.value(&syn::parse_quote_spanned!(span=> (#left) #op (#right)), want)
            }
            (_, "from_f32" | "from_f64", [argument]) if owner_ty.is_float() => {
                self.conversion(path, &owner_ty, argument, want, span)
            }
            ("NumCast", "from", [argument]) | ("num_traits" | "num" | "cast", "cast", [argument]) => {
                self.conversion(path, &Ty::FLOAT, argument, want, span)
            }
            (_, "from_iter", [items]) if matches!(owner_ty, Ty::Seq(..) | Ty::Map(_)) => {
                self.collect_into(path, &owner_ty, items, span)
            }
            (_, "try_from", [argument]) if owner_ty.element().is_some() => {
                let value = self.operand(argument, &Want::ANY)?;
                let code = &value.code;
                self.as_array(&value, quote!(#path(#code))).map(Value::from)
            }
            (_, "clone", [argument]) if owner.starts_with(char::is_uppercase) => {
                let value = self.operand(argument, &Want::ANY)?;
                let code = &value.code;
                self.copy(&value, quote!(#path(#code)), Ty::Unknown)
            }
            (_, name, [receiver, rest @ ..]) if takes_self(&owner_ty, name) => {
                // `f64::sqrt(x)` is `x.sqrt()`, with the receiver's type given.
                let mut value = self.operand(receiver, &Want::of(&owner_ty))?;
                if owner_ty.is_float() {
                    let (number, _) = self.number(&value, &owner_ty)?;
                    value = self.read_atom(&number, owner_ty.clone(), span);
                    value.ty = value.ty.or(&owner_ty);
                } else if value.ty.is_opaque() {
                    value.ty = owner_ty.reference(false);
                }
                self.method_on(value.into(), last, None, rest, want, false)
            }
            _ => {
                let is_associated =
                    path.qself.is_some() || owner.starts_with(char::is_uppercase) || is_primitive(&owner);
                let callee =
                    Some(Callee::Associated(path.clone())).filter(|callee| is_associated || callee.is_derivative());
                let callee = callee.unwrap_or_else(|| Callee::Function(path.path.clone()));
                self.facts.has_twins |= callee.is_nested();
                let values = self.arguments(&args, &[])?;
                self.emit_call(callee, values, want, last.span()).map(Value::from)
            }
        }
    }

    /// A call of a closure, or of any other value.
    fn call_value(&mut self, call: &syn::ExprCall, want: &Want) -> Result<Value> {
        let (span, args): (_, Vec<&Expr>) = (start(&call.func), call.args.iter().collect());
        match self.callable(&call.func)? {
            Value::Callable(callable) => {
                let values = self.closure_arguments(&args)?;
                self.inline(&callable, values, want, span)
            }
            callee => {
                let callee = self.operand_of(callee, span)?;
                let callee = self.stable(callee)?;
                self.note_passed(&callee);
                let hints = match callee.ty.peeled() {
                    Ty::Closure(inputs, _) => inputs.clone(),
                    _ => Vec::new(),
                };
                let mut values = self.arguments(&args, &hints)?;
                values.insert(0, callee.into());
                self.emit_call(Callee::Closure, values, want, span).map(Value::from)
            }
        }
    }

    /// The arguments of a closure that is inlined. An error is passed on without being read.
    fn closure_arguments(&mut self, args: &[&Expr]) -> Result<Vec<Value>> {
        if let [argument] = args
            && let Some(&Binding::Var(var)) = as_ident(argument).and_then(|name| self.scope.find(name))
        {
            return Ok(vec![self.read_var(var, start(argument)).into()]);
        }
        self.arguments(args, &[])
    }

    pub(super) fn arguments(&mut self, args: &[&Expr], hints: &[Ty]) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for (position, argument) in args.iter().enumerate() {
            let value = match self.function_value(argument) {
                Some(function) => self.callable(function)?,
                None => self.value(argument, &hints.get(position).map_or(Want::ANY, Want::of))?,
            };
            let value = match value {
                Value::Iter(items) => self.iterator_value(&items, start(argument))?.into(),
                other => other,
            };
            values.push(self.before(value, &args[position + 1..])?);
        }
        Ok(values)
    }

    /// A plain closure that takes part in a differentiated call must be inlined in the next pass.
    fn note_passed(&mut self, operand: &Operand) {
        let site = operand.place.as_ref().and_then(|place| self.about(place.root).closure_site.clone());
        self.facts.inlined.extend(site);
    }

    pub(super) fn emit_call(&mut self, callee: Callee, values: Vec<Value>, want: &Want, span: Span) -> Result<Operand> {
        let (mut args, mut operands, mut afterwards) = (Vec::new(), Vec::new(), Vec::new());
        let is_differentiated = values.iter().any(|value| !matches!(value, Value::Operand(operand) if !operand.active));
        for (position, value) in values.into_iter().enumerate() {
            if let Value::Callable(callable) = value {
                let (mut arg, write_back) = self.closure_argument(&callable, span)?;
                // rustc infers a closure's signature through a `&` only if the parameter has one too.
                let is_std = |name: &syn::Ident| {
                    matches!(callee, Callee::Method { .. }) && ADAPTORS.iter().any(|known| name == known)
                };
                if let Some(Closure::Compiled(_, borrow)) = &mut arg.closure
                    && name_of(&callee).is_some_and(|name| source::owns_closures(name).unwrap_or(is_std(name)))
                {
                    *borrow = proc_macro2::TokenStream::new();
                }
                args.push(arg);
                afterwards.extend(write_back);
                operands.push(Operand::unit());
                continue;
            }
            let mut operand = self.operand_of(value, span)?;
            if is_differentiated && !operand.active && matches!(operand.ty, Ty::Iterator(_)) {
                let code = &operand.code;
                operand = operand.converted(quote!(__ad::Constants(#code)), Ty::Named);
            }
            let is_slice = operand.ty.is_ref() && matches!(operand.ty.peeled(), Ty::Seq(SeqKind::Slice, _));
            if is_slice && operand.active && name_of(&callee).is_some_and(source::takes_collections) {
                operand = self.with_own_shadow(operand)?;
            }
            self.note_passed(&operand);
            let is_receiver = position == 0
                && matches!(callee, Callee::Closure | Callee::Method { receiver: Receiver::Any | Receiver::Value, .. });
            args.push(self.call_arg(
                &operand,
                is_receiver,
                matches!(callee, Callee::Operator(_)) && !operand.ty.is_mut_ref(),
            ));
            operands.push(operand);
        }
        let ty = match (&callee, operands[0].ty.peeled()) {
            (Callee::Closure, Ty::Closure(_, result)) => (**result).clone(),
            _ => Ty::Unknown,
        };
        if !args.iter().any(|arg| arg.active) && !matches!(operands[0].ty.peeled(), Ty::Closure(..)) {
            let lenders = operands.iter().flat_map(|operand| self.lenders_of(operand)).collect();
            operands.iter().for_each(|operand| self.consume(operand));
            return Ok(Operand { lenders, ..Operand::passive(callee.plain_call(&args), ty, Form::Effect, span) });
        }
        let is_field = matches!(operands[0].last_step(), Some(Step::Field(_, syn::Member::Named(_))));
        if let (Callee::Closure, false) =
            (&callee, (args[0].active && !is_field) || matches!(operands[0].ty.peeled(), Ty::Closure(..)))
        {
            return super::refuse_at(
                span,
                "this closure or function pointer has no derivative; define it in this function, pass it as an argument, or `match` on an enum to call an #[autodiff] function by name",
            );
        }
        if let Some(name) = operands[0]
            .place
            .as_ref()
            .and_then(|place| self.about(place.root).constant.as_ref())
            .filter(|_| matches!(callee, Callee::Closure))
        {
            return super::refuse_at(
                span,
                format!(
                    "`{name}` is Const, so it cannot be called with an active value; stop declaring it Const, or wrap the argument in `constant(..)`"
                ),
            );
        }
        let gives_closure = name_of(&callee).is_some_and(source::returns_closure);
        let ty = if gives_closure { Ty::Closure(Vec::new(), Box::default()) } else { ty };
        let (loans, out) = (self.temp("loans", Ty::Plain, span), self.temp(&want.base_name(), ty, span));
        self.detail(out).from_call = !args.iter().any(|arg| arg.written)
            || !name_of(&callee).is_some_and(|name| name.to_string().contains("mut"));
        let mut written = Vec::new();
        for (position, (arg, operand)) in args.iter().zip(&operands).enumerate() {
            if !arg.shared {
                self.consume(operand);
            }
            match &arg.place {
                Some(place) if arg.written => {
                    self.activate(place.root, arg.span, true)?;
                    written.push(place.root);
                    if arg.closure.is_none() && !matches!(callee, Callee::Operator(_) | Callee::Closure) {
                        let origin = Origin {
                            part: Vec::new(),
                            home: place.clone(),
                            through: Some((loans, position)),
                            when: None,
                        };
                        self.detail(out).origins.push(origin);
                    }
                }
                None if operand.ty.is_mut_ref() => self.follow(&operand.lenders, arg.span)?,
                _ => {}
            }
        }
        self.push(Stmt::Call(Box::new(Call { out, loans, callee, args, span, at: self.clock(), has_twins: false })));
        self.active.insert(out);
        self.detail(out).temporary = true;
        written.into_iter().try_for_each(|root| self.put_back(root))?;
        for (destination, value) in afterwards {
            self.store_shadow(&destination, &value)?;
        }
        Ok(self.read_var(out, span))
    }

    fn call_arg(&self, operand: &Operand, is_receiver: bool, by_value: bool) -> CallArg {
        let root = operand.place.as_ref().map(|place| place.root);
        let could_be_lent = match &operand.ty {
            Ty::Ref { mutable, .. } => *mutable,
            Ty::Closure(..) => operand.writable,
            _ if is_receiver => operand.writable,
            ty => !by_value && ty.may_lend() && root.is_some_and(|root| self.could_be_loan(root)),
        };
        let is_constant = root.is_none_or(|root| self.about(root).constant.is_some());
        let written = could_be_lent && !is_constant && !operand.ty.is_discrete();
        let followed = written && root.is_some_and(|root| self.is_followed(root));
        CallArg {
            code: operand.code.clone(),
            closure: None,
            place: operand.place.clone().map(|place| crate::ir::Place { span: operand.span, ..place }),
            active: operand.source().is_some() || followed,
            written,
            shared: matches!(operand.ty, Ty::Ref { mutable: false, .. }),
            exclusive: operand.ty.is_mut_ref(),
            span: operand.span,
        }
    }

    fn constructor(&mut self, path: &syn::ExprPath, args: &[&Expr], want: &Want, span: Span) -> Result<Operand> {
        let variant = path.path.segments.last().map(|last| last.ident.clone());
        let name = variant.as_ref().map(ToString::to_string).unwrap_or_default();
        let hint = match &want.ty {
            Ty::Option(payload) | Ty::Result(payload) => Want::of(payload),
            _ => Want::ANY,
        };
        let parts = self.operands(&args.iter().map(|argument| (*argument, hint.clone())).collect::<Vec<_>>())?;
        let codes = parts.iter().map(|part| &part.code);
        let code = quote!(#path(#(#codes),*));
        match (name.as_str(), &parts[..]) {
            ("Some", [part]) => {
                self.aggregate(code, part.ty.clone().option(), vec![(Step::Payload, part.clone())], span)
            }
            ("Ok", [part]) => {
                self.aggregate(code, Ty::Result(Box::new(part.ty.clone())), vec![(Step::Payload, part.clone())], span)
            }
            _ => {
                let steps = (0_usize..).map(|position| Step::Field(variant.clone(), position.into()));
                let whole = self.aggregate(code, Ty::Named, steps.zip(parts).collect(), span)?;
                if whole.active {
                    // A function with a capital letter would be taken for a constructor. It is no pattern.
                    let code = &whole.code;
                    self.plain(quote_spanned!(at(span)=> let _ = ::core::matches!(#code, #path(..))));
                }
                Ok(whole)
            }
        }
    }

    /// `Err(..)` drops the derivative, and the result remembers that it did.
    fn error(&mut self, call: &syn::ExprCall, span: Span) -> Result<Operand> {
        let (path, code) = (&call.func, self.condition(&call.args[0])?);
        Ok(self.tainted(quote!(#path(#code)), Ty::Result(Box::default()), span))
    }

    pub(super) fn tainted(&mut self, code: proc_macro2::TokenStream, ty: Ty, span: Span) -> Operand {
        let var = self.define("t", ty, Init::Opaque(code), span);
        self.push(Stmt::Move { to: self.place_of(var), from: None, last_use: false });
        self.active.insert(var);
        self.detail(var).temporary = true;
        self.read_var(var, span)
    }

    /// A variable that holds `code`, and shares the shadow of `value`.
    pub(super) fn view(&mut self, value: &Operand, code: proc_macro2::TokenStream, ty: Ty) -> Operand {
        let var = self.define("t", ty, Init::Opaque(code), value.span);
        match &value.place {
            Some(place) => self.alias(var, place),
            None => self.detail(var).lenders = value.lenders.clone(),
        }
        self.read_var(var, value.span)
    }

    /// The payload of an `Option` or `Result`, which `code` takes out.
    pub(super) fn unwrapped(
        &mut self,
        value: &Operand,
        code: proc_macro2::TokenStream,
        want: &Want,
    ) -> Result<Operand> {
        let ty = match value.ty.peeled() {
            Ty::Option(payload) | Ty::Result(payload) => (**payload).clone(),
            _ => Ty::Unknown,
        };
        let payload = Operand { form: Form::Effect, ..value.project(code, Step::Payload, ty) };
        if self.lends(&payload) && !payload.ty.is_ref() {
            return Ok(self.view(&payload, payload.code.clone(), payload.ty.clone()));
        }
        let bound = self.bind(&payload, &want.base_name())?;
        self.whole_var(&bound).iter().for_each(|&var| self.detail(var).temporary = true);
        Ok(bound)
    }

    /// An `Option` or `Result`, made by `code`, with the same payload as `value`.
    pub(super) fn rewrapped(&mut self, value: &Operand, code: proc_macro2::TokenStream, ty: Ty) -> Result<Operand> {
        let payload = value.project(quote!(), Step::Payload, Ty::Unknown);
        self.aggregate(code, ty, vec![(Step::Payload, payload)], value.span)
    }
}

/// Formulae have functions with capital letters too.
fn is_constructor(name: &syn::Ident) -> bool {
    starts_uppercase(name)
        && (name == "Some" || name == "Ok" || !(name.to_string().contains('_') || source::defines(name)))
}

fn name_of(callee: &Callee) -> Option<&syn::Ident> {
    match callee {
        Callee::Method { name, .. } => Some(name),
        Callee::Function(path) | Callee::Associated(syn::ExprPath { path, .. }) => {
            path.segments.last().map(|last| &last.ident)
        }
        _ => None,
    }
}

/// Whether `owner::name` is a method of one of std's types, rather than a constructor.
fn takes_self(owner: &Ty, name: &str) -> bool {
    matches!(owner, Ty::Float(_) | Ty::Seq(..) | Ty::Option(_)) && !name.starts_with("from") && name != "with_capacity"
}
