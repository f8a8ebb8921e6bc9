//! Method calls: the dispatch, the methods of floats, and calls of a user's methods.

use super::guess::ADAPTORS;
use super::operand::{Form, Operand, Value, Want};
use super::scalar::OPERATORS;
use super::{Lowerer, bare, consume, refuse};
use crate::ir::{Callee, Receiver, Ty};
use crate::names::{at, mentions};
use crate::{scalar_rules, source};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Result};

/// The runtime's methods of slices that are worth calling without a copy of the shadow.
const SLICE_METHODS: [&str; 13] = [
    "copy_within",
    "fill",
    "fill_with",
    "first_chunk",
    "last_chunk",
    "reverse",
    "rotate_left",
    "rotate_right",
    "split_at_checked",
    "split_first_chunk",
    "split_first_mut",
    "split_last_mut",
    "swap_with_slice",
];

/// More of std's methods that put their argument into their receiver.
const STORES: [&str; 10] = [
    "append",
    "clone_from_slice",
    "copy_from_slice",
    "extend",
    "extend_from_slice",
    "fill",
    "fill_with",
    "push_back",
    "push_front",
    "resize",
];

/// Whether a method is known to take `&mut self`.
pub(super) fn changes_receiver(method: &Ident) -> bool {
    ["next", "next_back", "pop", "push", "insert", "remove", "swap_remove", "split_off", "drain"]
        .iter()
        .any(|name| method == name)
        || source::changes_receiver(method)
}

impl Lowerer {
    /// Whether a call only borrows part of a known slice, which is worth tracing even for a constant.
    pub(super) fn is_view(&self, call: &syn::ExprMethodCall) -> bool {
        matches!(call.method.to_string().as_str(), "split_at" | "split_at_mut" | "as_slice" | "as_mut_slice")
            && self.is_place(&call.receiver)
            && matches!(self.guess(&call.receiver).peeled(), Ty::Seq(kind, _) if *kind != crate::ir::SeqKind::Deque)
    }

    pub(super) fn method(&mut self, call: &syn::ExprMethodCall, want: &Want, in_condition: bool) -> Result<Value> {
        let context = self.context.len();
        self.context += &format!("{:?}", call.method.span());
        let value = self.method_in_context(call, want, in_condition);
        self.context.truncate(context);
        value
    }

    fn method_in_context(&mut self, call: &syn::ExprMethodCall, want: &Want, in_condition: bool) -> Result<Value> {
        if let Some(value) = self.parallel_sum(call, want)? {
            return Ok(value);
        }
        let (name, whole) = (call.method.to_string(), Expr::MethodCall(call.clone()));
        if self.is_iterator(&whole)
            || (ADAPTORS.contains(&name.as_str())
                && consume::only_iterators_have(&name)
                && self.guess(&call.receiver).is_opaque())
        {
            return Ok(Value::Iter(self.iterator(&whole)?));
        }
        if self.consumes_iterator(call) {
            return self.consume_iterator(call, want);
        }
        if self.compares_items(call) {
            return self.cut(&whole).map(Value::from);
        }
        if let Some(value) = self.edited_part(call, want)? {
            return Ok(value);
        }
        self.follow_lent_receiver(call)?;
        if let Some(value) = self.map_entry(call)? {
            return Ok(value);
        }
        // Only a float's `sqrt` is a float, as a rule. Its `abs` or `hypot` could be a vector's.
        let keeps_type = scalar_rules::find(&name).is_some() && !matches!(name.as_str(), "abs" | "hypot" | "signum");
        let hint = match name.as_str() {
            _ if keeps_type && want.ty.is_float() => Want::of(&want.ty),
            "unwrap" | "expect" | "unwrap_or" => Want::of(&want.ty.clone().option()),
            _ => Want::ANY,
        };
        let mut receiver = self.unsized_value(&call.receiver, &hint)?;
        if let (Value::Operand(operand), Expr::MethodCall(inner), "map") = (&mut receiver, bare(&call.receiver), &*name)
            && ["as_mut", "get_mut", "first_mut", "last_mut"].iter().any(|lender| inner.method == lender)
        {
            // Generic code could not follow the `&mut`.
            operand.ty = operand.ty.or(&Ty::Unknown.option());
        }
        if matches!(receiver, Value::Iter(_)) && !self.is_iterator(&call.receiver) {
            // Only lowering showed it to be an iterator, as when a closure returns one.
            let (items, outer) = (crate::names::local("ad_items"), self.scope.clone());
            self.scope = outer.with(&items, super::Binding::Value(receiver));
            let value = self.method(
                &syn::ExprMethodCall { receiver: syn::parse_quote!(#items), ..call.clone() },
                want,
                in_condition,
            );
            self.scope = outer;
            return value;
        }
        let turbofish = call.turbofish.as_ref().map(ToTokens::to_token_stream);
        self.method_on(receiver, &call.method, turbofish, &call.args.iter().collect::<Vec<_>>(), want, in_condition)
    }

    /// Whether a call only asks something about a range, or about items that exist as the user wrote them.
    fn compares_items(&self, call: &syn::ExprMethodCall) -> bool {
        let questions =
            ["contains", "len", "is_sorted", "is_sorted_by", "eq", "ne", "lt", "le", "gt", "ge", "partial_cmp"];
        questions.iter().any(|name| call.method == name)
            && self.is_iterator(&call.receiver)
            && self.scan(&call.receiver).1.unrepresentable.is_none()
    }

    /// In `rows.last_mut().unwrap().push(value)`, an active value goes into `rows`, which may not be active yet.
    fn follow_lent_receiver(&mut self, call: &syn::ExprMethodCall) -> Result<()> {
        let receivers = std::iter::successors(Some(call), |call| match bare(&call.receiver) {
            Expr::MethodCall(inner) => Some(inner),
            _ => None,
        });
        let lends = |inner: &&syn::ExprMethodCall| {
            let is_store = changes_receiver(&call.method) || STORES.iter().any(|name| call.method == name);
            let is_chained = source::changes_receiver(&inner.method) && is_store;
            is_chained || inner.method == "entry" || inner.method.to_string().ends_with("_mut")
        };
        match receivers.skip(1).filter(lends).last() {
            Some(lender) if call.args.iter().any(|argument| !self.is_passive(&self.scan(argument).1)) => {
                let vars = self.scan(&lender.receiver).1.vars;
                let root: Vec<_> = vars.first().map(|&(var, _)| self.place_of(var).root).into_iter().collect();
                self.follow(&root, lender.method.span())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn method_on(
        &mut self,
        receiver: Value,
        method: &Ident,
        turbofish: Option<TokenStream>,
        args: &[&Expr],
        want: &Want,
        in_condition: bool,
    ) -> Result<Value> {
        if let Value::Iter(items) = &receiver {
            return self.inspect_iterator(items, method, args, want);
        }
        let receiver = self.operand_of(receiver, method.span())?;
        if receiver.ty.is_float()
            && let Some(value) = self.float_method(&receiver, method, args, want)?
        {
            return Ok(value);
        }
        if let Some(value) = self.operator_method(&receiver, method, args, want)? {
            return Ok(value.into());
        }
        let receiver = self.stable(receiver)?;
        if let Some(value) = self.mapped_array(&receiver, method, args, want)? {
            return Ok(value);
        }
        if let Some(value) = self.std_method(&receiver, method, args, want)? {
            return Ok(value);
        }
        self.own_method(receiver, method, turbofish, args, want, in_condition).map(Value::from)
    }

    fn float_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, span) = (method.to_string(), method.span());
        if scalar_rules::BIT_CASTS.contains(&name.as_str()) && receiver.active {
            return refuse(
                method,
                format!(
                    "`{name}` would drop this value's derivative; write `constant(..).{name}()` if that is what you mean"
                ),
            );
        }
        let is_rule = scalar_rules::find(&name).is_some_and(|rule| rule.terms.len() == args.len() + 1)
            && !matches!(name.as_str(), "neg" | "square" | "select");
        let is_predicate = scalar_rules::PREDICATES.contains(&name.as_str());
        if !is_rule
            && !is_predicate
            && !matches!(name.as_str(), "sin_cos" | "clone" | "to_owned" | "into" | "to_f64" | "to_f32" | "to_string")
        {
            return Ok(None);
        }
        let receiver = self.before(receiver.clone().into(), args)?;
        let receiver = self.operand_of(receiver, span)?;
        let (code, ty) = (&receiver.code, receiver.ty.peeled().clone());
        Ok(Some(match name.as_str() {
            _ if is_rule => {
                let mut operands = vec![receiver];
                if name == "powi" {
                    operands.push(Operand { active: false, ..self.discrete(args[0])? });
                } else {
                    operands.extend(
                        self.operands(&args.iter().map(|argument| (*argument, Want::of(&ty))).collect::<Vec<_>>())?,
                    );
                }
                self.scalar(&name, &operands, want, span)?.into()
            }
            "sin_cos" => {
                let (angle, _) = self.number(&receiver, &ty)?;
                let angle = [self.read_atom(&angle, ty, span)];
                Value::Tuple(vec![
                    self.scalar("sin", &angle, &Want::ANY, span)?.into(),
                    self.scalar("cos", &angle, &Want::ANY, span)?.into(),
                ])
            }
            "clone" | "to_owned" => self.bind(&receiver.peeled(), "t")?.into(),
            "into" if want.ty.is_float() => {
                self.convert_number(&receiver, quote!(#code.into()), want.ty.clone(), want, span)?.into()
            }
            "into" => return Ok(None),
            "to_f64" | "to_f32" => {
                let ty = Ty::Float(Some(Ident::new(&name[3..], span)));
                let inner =
                    self.convert_number(&receiver, quote!(#code.#method().unwrap()), ty.clone(), &Want::ANY, span)?;
                let code = &inner.code;
                self.aggregate(
                    quote!(__ad::Some(#code)),
                    ty.option(),
                    vec![(crate::ir::Step::Payload, inner.clone())],
                    span,
                )?
                .into()
            }
            _ => {
                let args = args.iter().map(|argument| self.condition(argument)).collect::<Result<Vec<_>>>()?;
                Operand::passive(quote!(#code.#method(#(#args),*)), Ty::Plain, Form::Effect, span).into()
            }
        }))
    }

    /// `a.add(b)`, `a.neg()`, `a.mul_assign(b)` and `a.into()`, where the operator's trait is in scope.
    fn operator_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Operand>> {
        let (name, span) = (method.to_string(), method.span());
        if name == "into" && args.is_empty() && receiver.active {
            return self.converted_into(receiver, method, want).map(Some);
        }
        if name == "try_into" && args.is_empty() && receiver.active && !receiver.ty.is_float() {
            let code = &receiver.code;
            return self.as_array(receiver, quote!(#code.#method())).map(Some);
        }
        let stem = name.strip_suffix("_assign").unwrap_or(&name);
        let Some((op, interface)) =
            OPERATORS.iter().chain(&[("", "Neg")]).find(|(_, name)| name.to_lowercase() == stem)
        else {
            return Ok(None);
        };
        // It is as likely to be an inherent method.
        let interface = format!("{interface}{}", if stem == name { "" } else { "Assign" });
        if !receiver.ty.is_float() && !source::is_operator(method, &interface).unwrap_or(self.in_operator) {
            return Ok(None);
        }
        // A method call copies its receiver out of a reference, unless the operator is that reference's own.
        let is_copied = stem == name && (receiver.ty.is_mut_ref() || !self.in_operator);
        let receiver = &if is_copied { receiver.peeled() } else { receiver.clone() };
        let argument = match (*op, args) {
            ("", []) => return self.negate(receiver.clone(), want, span).map(Some),
            ("", _) | (_, [] | [_, _, ..]) => return Ok(None),
            (_, [argument]) => argument,
        };
        if stem != name {
            let value = self.operand(argument, &Want::of(receiver.ty.peeled()))?;
            let value = self.bind(&value, "t")?;
            return self.update(&receiver.peeled(), op, value).map(|()| Some(Operand::unit()));
        }
        let left = self.before(receiver.clone().into(), args)?;
        let (left, right) = (self.operand_of(left, span)?, self.operand(argument, want)?);
        self.arithmetic(op, left, right, want, span).map(Some)
    }

    /// A call that goes to the method's variant, whichever type has it.
    pub(super) fn own_method(
        &mut self,
        mut receiver: Operand,
        method: &Ident,
        turbofish: Option<TokenStream>,
        args: &[&Expr],
        want: &Want,
        in_condition: bool,
    ) -> Result<Operand> {
        if let Some(var) = self.whole_var(&receiver).filter(|&var| self.about(var).temporary)
            && changes_receiver(method)
        {
            (self.vars[var].mutable, receiver.writable) = (true, true);
        }
        let is_slice = matches!(receiver.peeled().ty, Ty::Seq(crate::ir::SeqKind::Slice, _))
            || matches!(receiver.last_step(), Some(crate::ir::Step::Span { .. }));
        let behind_shared = receiver
            .place
            .as_ref()
            .is_some_and(|place| matches!(self.vars[place.root].ty, Ty::Ref { mutable: false, .. }));
        let is_captured = receiver.place.as_ref().is_some_and(|place| {
            place.root < self.closure_floor || matches!(place.steps.first(), Some(crate::ir::Step::Capture(..)))
        });
        let is_captured = is_captured || (self.captures && receiver.place.is_none() && receiver.form == Form::Place);
        let passing = match receiver.form {
            Form::Literal | Form::Borrow => Receiver::Value,
            // A closure must not capture the receiver by value for the sake of a way that is not taken.
            _ if is_slice || is_captured => {
                receiver = receiver.peeled().borrowed(receiver.writable);
                if is_slice && receiver.active && !SLICE_METHODS.iter().any(|name| method == name) {
                    receiver = self.with_own_shadow(receiver)?;
                }
                Receiver::Value
            }
            // Passed as it is, a `&T` can still find a method that takes a `&T` by value.
            _ if matches!(receiver.ty, Ty::Ref { mutable: false, .. }) => Receiver::Value,
            _ if behind_shared => {
                receiver = receiver.borrowed(false);
                Receiver::Value
            }
            _ => {
                receiver = receiver.peeled();
                Receiver::Any
            }
        };
        // The receiver is borrowed before the arguments are evaluated, unlike in the user's code.
        let mut values = vec![receiver.clone().into()];
        let applied: Option<Expr> = match args {
            // A constructor or a generic function has no companion to make its closure.
            [function @ Expr::Path(_)] if method == "map" && !self.is_place(function) && !self.captures => {
                let item = crate::names::local("ad_item");
                Some(syn::parse_quote!(|#item| #function(#item)))
            }
            _ => None,
        };
        let args = applied.as_ref().map_or(args.to_vec(), |closure| vec![closure]);
        for value in self.arguments(&args, &[])? {
            values.push(match value {
                Value::Operand(operand) if receiver.writable && self.reads_receiver(&operand, &receiver) => {
                    self.bind(&operand, "t")?.into()
                }
                other => other,
            });
        }
        // Were it left to rustc, a change without a derivative would be reported as a borrow of a constant.
        let in_condition = in_condition && !changes_receiver(method);
        let callee =
            Callee::Method { name: method.clone(), turbofish, receiver: passing, in_condition, is_borrowed: false };
        self.emit_call(callee, values, want, method.span())
    }

    /// A reference to a slice, with a copy of its shadow. Generic code takes that as a `Vec`.
    pub(super) fn with_own_shadow(&mut self, slice: Operand) -> Result<Operand> {
        let span = slice.span;
        self.state(slice.into(), span).and_then(|copy| self.operand_of(copy, span))
    }

    fn reads_receiver(&self, argument: &Operand, receiver: &Operand) -> bool {
        let root = |operand: &Operand| operand.place.as_ref().map(|place| place.root);
        let name = syn::parse2::<Ident>(argument.code.clone()).ok();
        let is_other_variable = || name.is_some_and(|name| !mentions(&receiver.code, &name.to_string()));
        match argument.form {
            Form::Effect => true,
            // A variable that may hold a `&mut` must not be moved, and only its own name could read the receiver.
            Form::Place if self.lends(argument) && is_other_variable() => false,
            Form::Place => !argument.ty.is_ref() && (root(argument).is_none() || root(argument) == root(receiver)),
            _ => false,
        }
    }

    /// `std::array::from_fn(function)`, or `source.map(function)`.
    pub(super) fn array_from_fn(
        &mut self,
        function: &Expr,
        source: Option<&Operand>,
        want: &Want,
        span: proc_macro2::Span,
    ) -> Result<Value> {
        let function = self.callable(function)?;
        let like = source.map(|source| &source.code).into_iter();
        let filling =
            self.define("filling", Ty::Plain, crate::ir::Init::Opaque(quote!(__ad::filling()#(.like(&#like))*)), span);
        self.vars[filling].mutable = true;
        let (name, out) = (self.name(filling), self.result_var("t", &Ty::Unknown.seq(crate::ir::SeqKind::Array)));
        self.declare(out, None, crate::ir::Init::Later);
        let items = match source {
            Some(source) => self.elements_by_value(source)?,
            None => {
                let count = self.define("len", Ty::Int, crate::ir::Init::Opaque(quote!(#name.count())), span);
                super::iter::Iter::counting(crate::ir::Atom::Var(count))
            }
        };
        let element = Want::of(want.ty.element().unwrap_or(&Ty::Unknown));
        self.drive(&items, span, &mut |this, item, turn| {
            let value =
                this.template(quote!(function(item)), &[("function", function.clone()), ("item", item)], &element)?;
            let value = this.operand_of(value, span)?;
            let position = turn.position.clone().unwrap_or(crate::ir::Atom::int(0));
            let (index, code) = (this.vars.code(&position), &value.code);
            this.plain(quote!(#name.set(#index, #code)));
            this.vars[out].ty = value.ty.clone().seq(crate::ir::SeqKind::Array);
            this.store_shadow(&Operand { active: false, ..this.nth(&this.read_var(out, span), &position) }, &value)
        })?;
        let out_name = self.name(out);
        self.plain(quote_spanned!(at(span)=> #out_name = #name.finish()));
        self.push(crate::ir::Stmt::Initialised(out));
        self.detail(out).temporary = true;
        Ok(self.read_var(out, span).into())
    }
}
