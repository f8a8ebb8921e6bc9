//! Running an iterator: `for` loops, and the methods that consume one.

use super::iter::{Bindings, Iter, Shape, Source};
use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, Target, TargetKind, refuse, refuse_at};
use crate::ir::{Atom, Init, SeqKind, Stmt, Ty, VarId, type_arguments};
use crate::names::at;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::rc::Rc;
use syn::{Lifetime, Result};

/// Where one turn of a fused loop can go.
#[derive(Clone)]
pub(super) struct Turn {
    stop: Lifetime,
    next: Lifetime,
    /// How many items came before, if that is the loop's own index.
    pub position: Option<Atom>,
}

type Sink<'a> = &'a mut dyn FnMut(&mut Lowerer, Value, &Turn) -> Result<()>;

/// What the outer parts of a chain ask of its loops.
#[derive(Clone)]
struct Context {
    /// The label that ends the whole chain, if it is not the loop's own.
    stop: Option<Lifetime>,
    /// The counters of `take`s, checked before each item is made.
    limits: Vec<VarId>,
    /// What the items are expected to be.
    item: Ty,
    span: Span,
}

/// A consumer as code over `items`, and its arguments `a` and `b`.
fn consumer(name: &str, arity: usize) -> Option<TokenStream> {
    let best = |keeps: TokenStream| {
        quote!({
            let mut best = None;
            for item in items {
                best = Some(match best { Some(held) => if #keeps { held } else { item }, None => item });
            }
            best
        })
    };
    Some(match (name, arity) {
        ("for_each", 1) => quote!(for item in items {
            a(item);
        }),
        ("fold", 2) => quote!({
            let mut total = a;
            for item in items {
                total = b(total, item);
            }
            total
        }),
        ("try_fold", 2) => quote!('fold: {
            let mut total = a;
            for item in items {
                let outcome = b(total, item);
                if __ad::test(__ad::failed(&outcome)) {
                    break 'fold outcome;
                }
                total = __ad::payload(__ad::branch(outcome));
            }
            __ad::succeed(total)
        }),
        ("reduce", 1) => quote!({
            let mut total = None;
            for item in items {
                total = Some(match total {
                    Some(held) => a(__ad::like(held, &item), item),
                    None => item,
                });
            }
            total
        }),
        ("count", 0) => quote!({
            let mut count = 0_usize;
            for _ in items {
                count += 1;
            }
            count
        }),
        ("last", 0) => quote!({
            let mut last = None;
            for item in items {
                last = Some(item);
            }
            last
        }),
        ("next", 0) => quote!('first: {
            for item in items {
                break 'first Some(item);
            }
            None
        }),
        ("nth", 1) => quote!('nth: {
            let mut left: usize = a;
            for item in items {
                if left == 0 {
                    break 'nth Some(item);
                }
                left -= 1;
            }
            None
        }),
        ("any", 1) => quote!('any: {
            for item in items {
                if __ad::test(a(item)) {
                    break 'any true;
                }
            }
            false
        }),
        ("all", 1) => quote!('all: {
            for item in items {
                if !__ad::test(a(item)) {
                    break 'all false;
                }
            }
            true
        }),
        ("find", 1) => quote!('find: {
            for item in items {
                if __ad::test(a(&item)) {
                    break 'find Some(item);
                }
            }
            None
        }),
        ("find_map", 1) => quote!('find: {
            for item in items {
                if let Some(found) = a(item) {
                    break 'find Some(found);
                }
            }
            None
        }),
        ("position", 1) => quote!('find: {
            let mut position = 0_usize;
            for item in items {
                if __ad::test(a(item)) {
                    break 'find Some(position);
                }
                position += 1;
            }
            None
        }),
        ("max_by", 1) => best(quote!(__ad::test(a(__ad::like(&held, &&item), &item).is_gt()))),
        ("min_by", 1) => best(quote!(__ad::test(a(__ad::like(&held, &&item), &item).is_le()))),
        ("max_by_key", 1) => best(quote!(__ad::test(a(__ad::like(&held, &&item)) > a(&item)))),
        ("min_by_key", 1) => best(quote!(__ad::test(a(__ad::like(&held, &&item)) <= a(&item)))),
        ("max", 0) => best(quote!(held > item)),
        ("min", 0) => best(quote!(held <= item)),
        ("unzip", 0) => quote!({
            let (mut left, mut right) = (__ad::Vec::new(), __ad::Vec::new());
            for (first, second) in items {
                left.push(first);
                right.push(second);
            }
            (left, right)
        }),
        ("partition", 1) => quote!({
            let (mut left, mut right) = (__ad::Vec::new(), __ad::Vec::new());
            for item in items {
                if __ad::test(a(&item)) {
                    left.push(__ad::owned(item));
                } else {
                    right.push(__ad::owned(item));
                }
            }
            (left, right)
        }),
        _ => return None,
    })
}

pub(super) fn is_consumer(name: &str) -> bool {
    matches!(name, "sum" | "product" | "collect") || (0..3).any(|arity| consumer(name, arity).is_some())
}

/// Whether a method of this name is taken to be `Iterator`'s, whatever its receiver.
pub(super) fn only_iterators_have(name: &str) -> bool {
    matches!(
        name,
        "collect"
            | "fold"
            | "try_fold"
            | "for_each"
            | "max_by"
            | "min_by"
            | "take_while"
            | "skip_while"
            | "scan"
            | "skip"
    )
}

impl Lowerer {
    pub(super) fn for_loop(&mut self, each: &syn::ExprForLoop) -> Result<()> {
        let items = self.iterator(&each.expr)?;
        let (scope, context) = (self.scope.clone(), self.context.clone());
        let user_label = each.label.as_ref().map(|label| label.name.to_string());
        let outer = Context { stop: None, limits: Vec::new(), item: Ty::Unknown, span: each.for_token.span };
        self.run(&items, &outer, &mut |this, item, turn| {
            let inner = (
                std::mem::replace(&mut this.scope, scope.clone()),
                std::mem::replace(&mut this.context, context.clone()),
            );
            this.bind_pattern(&each.pat, item)?;
            this.loop_body(turn.target(user_label.clone()), &each.body)?;
            (this.scope, this.context) = inner;
            Ok(())
        })?;
        if let (Iter::Plain(var), 1) = (&*items, Rc::strong_count(&items)) {
            self.release(*var);
        }
        Ok(())
    }

    /// Drops a real iterator once its loop has ended, and with it whatever it borrows.
    fn release(&mut self, iterator: VarId) {
        let name = self.name(iterator);
        self.plain(quote!(::core::mem::drop(#name)));
    }

    pub(super) fn drive(&mut self, items: &Iter, span: Span, sink: Sink) -> Result<()> {
        self.run(items, &Context { stop: None, limits: Vec::new(), item: Ty::Unknown, span }, sink)
    }

    fn run(&mut self, items: &Iter, context: &Context, sink: Sink) -> Result<()> {
        let inner_context = Context { item: Ty::Unknown, ..context.clone() };
        match items {
            Iter::Adapted { inner, code, bindings, shape } => {
                self.run(inner, &inner_context, &mut |this, item, turn| {
                    let item = this.adapted(code, bindings, Some(item), Some(turn), &context.item)?;
                    let position = turn.position.clone().filter(|_| *shape == Shape::OneEach);
                    if this.diverged { Ok(()) } else { sink(this, item, &Turn { position, ..turn.clone() }) }
                })
            }
            Iter::Zip(a, b) => self.run(a, &inner_context, &mut |this, left, turn| {
                let left = this.settle_parts(left)?;
                let right = this.pull(b, &turn.stop, &inner_context)?;
                sink(this, Value::Tuple(vec![left, right]), turn)
            }),
            Iter::Take(inner, left) => {
                let context = Context { limits: [&context.limits[..], &[*left]].concat(), ..context.clone() };
                self.run(inner, &context, &mut |this, item, turn| {
                    let left = this.name(*left);
                    this.plain(quote!(#left -= 1));
                    sink(this, item, turn)
                })
            }
            Iter::Chain(a, b) => self.with_stop(context, |this, context, stop| {
                for part in [a, b] {
                    // An adaptor inside one part ends that part alone.
                    let own = Context { stop: None, ..context.clone() };
                    this.run(part, &own, &mut |this, item, turn| {
                        sink(this, item, &Turn { stop: stop.clone(), position: None, ..turn.clone() })
                    })?;
                }
                Ok(())
            }),
            Iter::Flat(outer) => self.run(outer, &inner_context, &mut |this, item, outer_turn| {
                let items = this.items_of(item, context.span)?;
                let own = Context { stop: None, ..context.clone() };
                this.context += "flat";
                let outcome = this.run(&items, &own, &mut |this, item, turn| {
                    sink(this, item, &Turn { stop: outer_turn.stop.clone(), position: None, ..turn.clone() })
                });
                this.context.truncate(this.context.len() - "flat".len());
                outcome
            }),
            _ => self.base_loop(items, context, sink),
        }
    }

    fn with_stop(
        &mut self,
        context: &Context,
        body: impl FnOnce(&mut Self, &Context, &Lifetime) -> Result<()>,
    ) -> Result<()> {
        if let Some(stop) = &context.stop {
            return body(self, context, stop);
        }
        let label = self.label("chain");
        let (body, ()) = self.nested(|this| body(this, context, &label))?;
        self.arrive(&label);
        self.push(Stmt::Scope { label, body });
        Ok(())
    }

    fn base_loop(&mut self, items: &Iter, context: &Context, sink: Sink) -> Result<()> {
        let (count, size_hint) = match items {
            Iter::Indexed { count, .. } => (Some(count.clone()), None),
            Iter::Plain(var) => {
                let name = self.name(*var);
                (None, Some(quote!(::core::iter::Iterator::size_hint(&#name).0)))
            }
            _ => (None, None),
        };
        let stmt = self.repeat(count, size_hint, context.span, |this, label, index| {
            for left in &context.limits {
                let left = this.name(*left);
                this.leave_if(quote!(#left == 0), label);
            }
            let turn = Turn {
                stop: context.stop.clone().unwrap_or_else(|| label.clone()),
                next: label.clone(),
                position: index.map(Atom::Var),
            };
            let item = match (items, &turn.position) {
                (Iter::Indexed { source, .. }, Some(position)) => {
                    this.item_at(source, position, &context.item, context.span)?
                }
                _ => this.pull(items, label, context)?,
            };
            if this.diverged { Ok(()) } else { sink(this, item, &turn) }
        })?;
        self.push(stmt);
        if let Iter::Indexed { source, .. } = items {
            source.real_iterators().into_iter().for_each(|var| self.release(var));
        }
        Ok(())
    }

    /// Lowers an adaptor's code for one item.
    fn adapted(
        &mut self,
        code: &TokenStream,
        bindings: &Bindings,
        item: Option<Value>,
        turn: Option<&Turn>,
        want: &Ty,
    ) -> Result<Value> {
        let mut values = bindings.clone();
        values.extend(item.map(|item| self.settle_parts(item)).transpose()?.map(|item| ("item", item)));
        self.targets.extend(turn.map(|turn| turn.target(None)));
        let value = self.template(code.clone(), &values, &Want::of(want));
        turn.iter().for_each(|_| drop(self.targets.pop()));
        value
    }

    /// The next item of a stateful iterator. If there is none, control goes to `stop`.
    fn pull(&mut self, items: &Iter, stop: &Lifetime, context: &Context) -> Result<Value> {
        let span = context.span;
        let turn = Turn { stop: stop.clone(), next: stop.clone(), position: None };
        match items {
            Iter::Cursor { source, count, position } => {
                let (name, count) = (self.name(*position), self.vars.code(count));
                self.leave_if(quote!(#name >= #count), stop);
                let current = self.define("k", Ty::Int, Init::Opaque(quote!(#name)), span);
                self.plain(quote!(#name += 1));
                self.item_at(source, &Atom::Var(current), &context.item, span)
            }
            Iter::Plain(var) => {
                let name = self.name(*var);
                let next = self.define(
                    "next",
                    Ty::Plain,
                    Init::Opaque(quote!(::core::iter::Iterator::next(&mut #name))),
                    span,
                );
                let next = self.name(next);
                self.leave_if(quote!(#next.is_none()), stop);
                let lenders = self.about(*var).lenders.clone();
                Ok(Operand { lenders, ..Operand::passive(quote!(#next.unwrap()), Ty::Unknown, Form::Effect, span) }
                    .into())
            }
            Iter::Generated { code, bindings } => self.adapted(code, bindings, None, Some(&turn), &context.item),
            Iter::Adapted { inner, code, bindings, shape: Shape::OneEach } => {
                let item = self.pull(inner, stop, &Context { item: Ty::Unknown, ..context.clone() })?;
                self.adapted(code, bindings, Some(item), Some(&turn), &context.item)
            }
            Iter::Zip(a, b) => {
                let left = self.pull(a, stop, context).and_then(|left| self.settle_parts(left))?;
                Ok(Value::Tuple(vec![left, self.pull(b, stop, context)?]))
            }
            Iter::Indexed { .. } => refuse_at(span, "this iterator must be declared `mut`"),
            _ => {
                // Run it until it gives an item.
                let (found, result) = (self.label("found"), self.result_var("t", &Ty::Unknown));
                let (body, ()) = self.nested(|this| {
                    this.run(
                        items,
                        &Context { stop: None, limits: Vec::new(), ..context.clone() },
                        &mut |this, item, _| {
                            this.deliver(result, item)?;
                            this.leave(&found, false);
                            Ok(())
                        },
                    )?;
                    this.leave(stop, false);
                    Ok(())
                })?;
                self.arrive(&found);
                Ok(self.conclude(result, Stmt::Scope { label: found, body }, span))
            }
        }
    }

    fn item_at(&mut self, source: &Source, k: &Atom, want: &Ty, span: Span) -> Result<Value> {
        let reference =
            |this: &mut Self, part: Operand, mutable: bool| this.bind(&part.borrowed(mutable), "item").map(Value::from);
        match source {
            Source::Range(first) => {
                let poly = self.vars.poly(first).zip(self.vars.poly(k)).and_then(|(first, k)| first.plus(1, &k));
                let (start, steps) = (self.vars.code(first), self.vars.code(k));
                let value = if first.var().is_none() && *first == Atom::int(0) {
                    k.clone()
                } else {
                    self.int("i", quote!(__ad::offset(#start, #steps)), &[first, k], poly)
                };
                Ok(self.read_atom(&value, Ty::Int, span).into())
            }
            Source::Elements(base, by_reference) => {
                // Whether it is active is decided now: the loop itself may have made it so.
                let active = base.place.as_ref().is_some_and(|place| self.active.contains(&place.root))
                    && !base.ty.is_discrete();
                let element = self.nth(&Operand { active, ..base.clone() }, k);
                match by_reference {
                    Some(mutable) => reference(self, element, *mutable),
                    None => Ok(element.into()),
                }
            }
            Source::Moved(base, items) => {
                let items = self.name(*items);
                let element = self.nth(base, k);
                let code = quote!(::core::iter::Iterator::next(&mut #items).unwrap());
                Ok(self.view(&element, code, element.ty.clone()).into())
            }
            Source::Slices { base, stride, size, end, mutable } => {
                let start = self.multiply(k, stride);
                let len = match end {
                    Some(end) => {
                        let left = self.subtract(end, &start);
                        self.apply("min", size, &left)
                    }
                    None => size.clone(),
                };
                let part = self.span(base, &start, &len);
                reference(self, part, *mutable)
            }
            Source::Zip(a, b) => {
                let left = self.item_at(a, k, &Ty::Unknown, span).and_then(|left| self.settle_parts(left))?;
                Ok(Value::Tuple(vec![left, self.item_at(b, k, &Ty::Unknown, span)?]))
            }
            Source::Enumerate(inner) => Ok(Value::Tuple(vec![
                self.read_atom(k, Ty::Int, span).into(),
                self.item_at(inner, k, &Ty::Unknown, span)?,
            ])),
            Source::Strided { inner, start, stride } => {
                let steps = self.multiply(k, stride);
                let position = self.add(start, &steps);
                self.item_at(inner, &position, want, span)
            }
            Source::Reversed(inner, count) => {
                let left = self.subtract(count, k);
                let position = self.subtract(&left, &Atom::int(1));
                self.item_at(inner, &position, want, span)
            }
            Source::Adapted(inner, code, bindings) => {
                let item = self.item_at(inner, k, &Ty::Unknown, span)?;
                self.adapted(code, bindings, Some(item), None, want)
            }
        }
    }

    pub(super) fn consume_iterator(&mut self, call: &syn::ExprMethodCall, want: &Want) -> Result<Value> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let items = self.receiving_iterator(&call.receiver)?;
        let arguments = call.turbofish.clone().map_or(syn::PathArguments::None, syn::PathArguments::AngleBracketed);
        let written = type_arguments(&arguments).next().filter(|written| !matches!(written, syn::Type::Infer(_)));
        let ty = written.map_or(Ty::Unknown, |written| Ty::of(written, &self.types)).or(&want.ty);
        match name.as_str() {
            "sum" | "product" => return self.total(&items, &name, written, &ty, want, span),
            "collect" => return self.collect(items, written, &ty, call),
            _ => {}
        }
        let Some(code) = consumer(&name, call.args.len()) else {
            return refuse(&call.method, "this is called with the wrong number of arguments");
        };
        let mut values = vec![("items", Value::Iter(items))];
        for (position, (letter, argument)) in ["a", "b"].into_iter().zip(&call.args).enumerate() {
            let is_function = position + 1 == call.args.len() && name != "nth";
            values.push((
                letter,
                if is_function { self.callable(argument)? } else { self.value(argument, &Want::of(&want.ty))? },
            ));
        }
        self.template(code, &values, &Want::of(&want.ty))
    }

    /// `sum` or `product`, in the order and from the start that std uses.
    fn total(
        &mut self,
        items: &Iter,
        name: &str,
        written: Option<&syn::Type>,
        ty: &Ty,
        want: &Want,
        span: Span,
    ) -> Result<Value> {
        let start = quote::format_ident!("empty_{name}");
        let annotation = match ty {
            Ty::Float(Some(float)) if written.is_none() && want.name.is_some() => Some(float.to_token_stream()),
            _ => written.map(ToTokens::to_token_stream),
        };
        let total = self.temp(name, if written.is_some() { ty.clone() } else { Ty::Unknown }, span);
        self.vars[total].mutable = true;
        self.declare(total, annotation, Init::Opaque(quote_spanned!(at(span)=> __ad::#start())));
        // Until a term is seen, rustc cannot tell the type of the total's shadow.
        self.blocks.last_mut().into_iter().for_each(|block| drop(block.pop()));
        if name == "product" {
            self.active.insert(total);
        }
        let context = Context { stop: None, limits: Vec::new(), item: ty.clone(), span };
        self.run(items, &context, &mut |this, item, _| {
            let item = this.operand_of(item, span)?;
            let item = this.settle(item)?;
            let known = if item.ty.is_opaque() && ty.is_float() { Ty::FLOAT } else { item.ty.peeled().clone() };
            this.vars[total].ty = this.vars[total].ty.or(&known);
            let (sum, term) = (this.name(total), &item.code);
            if !matches!(item.ty, Ty::Float(Some(_))) || item.ty != this.vars[total].ty || written.is_none() {
                this.plain(quote_spanned!(at(span)=> __ad::totals(&#sum, &#term)));
            }
            this.push(Stmt::Initialised(total));
            if this.vars[total].ty.is_int() {
                this.plain(if name == "sum" { quote!(#sum += #term) } else { quote!(#sum *= #term) });
                return Ok(());
            }
            this.update(&this.read_var(total, span), if name == "sum" { "+" } else { "*" }, item)
        })?;
        Ok(self.read_var(total, span).into())
    }

    fn collect(
        &mut self,
        items: Rc<Iter>,
        written: Option<&syn::Type>,
        ty: &Ty,
        call: &syn::ExprMethodCall,
    ) -> Result<Value> {
        let span = call.method.span();
        let values = [("items", Value::Iter(items.clone()))];
        let code = match ty {
            Ty::Option(_) => quote!('all: {
                let mut out = __ad::Vec::new();
                for item in items {
                    match item {
                        Some(item) => out.push(item),
                        None => break 'all None,
                    }
                }
                Some(out)
            }),
            Ty::Result(_) => quote!('all: {
                let mut out = __ad::Vec::new();
                for item in items {
                    match item {
                        Ok(item) => out.push(item),
                        Err(error) => break 'all Err(error),
                    }
                }
                Ok(out)
            }),
            Ty::Seq(SeqKind::Deque, _) => quote!({
                let mut out = ::std::collections::VecDeque::new();
                for item in items {
                    out.push_back(item);
                }
                out
            }),
            Ty::Map(_) => quote!({
                let mut out = __ad::empty_map();
                for (key, item) in items {
                    out.insert(key, item);
                }
                out
            }),
            _ => return self.collect_vec(&items, written, ty, span),
        };
        let value = self.template(code, &values, &Want::ANY)?;
        written.map_or(Ok(value.clone()), |written| self.ascribe(value, written, ty, false))
    }

    fn collect_vec(&mut self, items: &Iter, written: Option<&syn::Type>, ty: &Ty, span: Span) -> Result<Value> {
        let capacity = match items {
            Iter::Indexed { count, .. } => self.vars.code(count),
            _ => quote!(0),
        };
        let element = ty.element().cloned().unwrap_or_default();
        let out = self.temp("collected", element.clone().seq(SeqKind::Vec), span);
        self.vars[out].mutable = true;
        self.declare(
            out,
            written.map(ToTokens::to_token_stream),
            Init::Opaque(quote_spanned!(at(span)=> __ad::Vec::with_capacity(#capacity))),
        );
        let push = syn::Ident::new("push", span);
        self.run(items, &Context { stop: None, limits: Vec::new(), item: element, span }, &mut |this, item, turn| {
            let item = this.operand_of(item, span)?;
            this.push_onto(&this.read_var(out, span), &push, item, turn.position.clone())
        })?;
        self.detail(out).temporary = true;
        Ok(self.read_var(out, span).into())
    }
}

impl Turn {
    fn target(&self, user_label: Option<String>) -> Target {
        Target {
            kind: TargetKind::Loop,
            user_label,
            stop: self.stop.clone(),
            next: Some(self.next.clone()),
            result: None,
            want: Ty::Unknown,
        }
    }
}
