//! Running an iterator: a chain becomes a loop, whose body is given each item.

use super::access::Demand;
use super::iter::{Bindings, Iter, Shape, Source};
use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, Target, TargetKind, refuse_at};
use crate::ir::{Atom, Init, Stmt, Ty, VarId};
use proc_macro2::{Span, TokenStream};
use quote::quote;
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
pub(super) struct Context {
    /// The label that ends the whole chain, if it is not the loop's own.
    pub stop: Option<Lifetime>,
    /// The conditions on which a `take` or a `zip` ends, checked before each item is made.
    pub limits: Vec<TokenStream>,
    pub demand: Demand,
    /// What the items are expected to be.
    pub item: Ty,
    pub span: Span,
}

impl Context {
    /// The same, inside an adaptor whose number of items is unknown.
    fn uncounted(&self) -> Context {
        Context { demand: if self.demand == Demand::Folds { Demand::Folds } else { Demand::Steps }, ..self.clone() }
    }
}

impl Lowerer {
    pub(super) fn for_loop(&mut self, each: &syn::ExprForLoop) -> Result<()> {
        let demand = self.demand.take().unwrap_or(Demand::Steps);
        let items = self.iterator(&each.expr)?;
        let (scope, context) = (self.scope.clone(), self.context.clone());
        let user_label = each.label.as_ref().map(|label| label.name.to_string());
        let outer = Context { stop: None, limits: Vec::new(), item: Ty::Unknown, demand, span: each.for_token.span };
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
        self.run(
            items,
            &Context { stop: None, limits: Vec::new(), item: Ty::Unknown, demand: Demand::Steps, span },
            sink,
        )
    }

    pub(super) fn run(&mut self, items: &Iter, context: &Context, sink: Sink) -> Result<()> {
        let inner_context = Context { item: Ty::Unknown, ..context.clone() };
        match items {
            Iter::Adapted { inner, code, bindings, shape } => {
                let inner_context = Context { demand: context.demand.through(code), ..inner_context };
                self.run(inner, &inner_context, &mut |this, item, turn| {
                    let item = this.adapted(code, bindings, Some(item), Some(turn), &context.item)?;
                    let position = turn.position.clone().filter(|_| *shape == Shape::OneEach);
                    if this.diverged { Ok(()) } else { sink(this, item, &Turn { position, ..turn.clone() }) }
                })
            }
            Iter::Zip(a, b, surplus) => {
                let mut first = Context { demand: Demand::Steps, ..inner_context.clone() };
                first.limits.extend(self.end_of_zip([a, b], *surplus, context.demand));
                self.run(a, &first, &mut |this, left, turn| {
                    let left = this.settle_parts(left)?;
                    let right = this.pull(b, &turn.stop, &inner_context)?;
                    sink(this, Value::Tuple(vec![left, right]), turn)
                })
            }
            Iter::Take(inner, left) => {
                let (mut context, name) = (Context { demand: Demand::Steps, ..context.clone() }, self.name(*left));
                context.limits.push(quote!(#name == 0));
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
            Iter::Flat(outer) => self.run(outer, &inner_context.uncounted(), &mut |this, item, outer_turn| {
                let items = this.items_of(item, context.span)?;
                let own = Context { stop: None, ..context.uncounted() };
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
            context.limits.iter().for_each(|limit| this.leave_if(limit.clone(), label));
            let turn = Turn {
                stop: context.stop.clone().unwrap_or_else(|| label.clone()),
                next: label.clone(),
                position: index.map(Atom::Var),
            };
            let item = match (items, &turn.position) {
                (Iter::Indexed { source, .. }, Some(position)) => {
                    this.item_at(source, position, false, &context.item, context.span)?
                }
                _ => this.pull(items, label, context)?,
            };
            if this.diverged { Ok(()) } else { sink(this, item, &turn) }
        })?;
        self.push(stmt);
        if let Iter::Indexed { source, .. } = items {
            source.clone().real_iterators_mut().into_iter().for_each(|var| self.release(*var));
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
        let item = match item {
            // Borrowing a tuple builds it, which must not use up its parts.
            Some(item @ Value::Tuple(_))
                if code.to_string().replace(' ', "").contains("&item") && !is_copy(&item.ty()) =>
            {
                Some(self.operand_of(item, Span::call_site())?.into())
            }
            other => other,
        };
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
                self.item_at(source, &Atom::Var(current), false, &context.item, span)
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
            Iter::Generated { code, bindings, item, .. } => {
                Ok(match self.adapted(code, bindings, None, Some(&turn), &context.item)? {
                    Value::Operand(operand) => Operand { ty: operand.ty.or(item), ..operand }.into(),
                    other => other,
                })
            }
            Iter::Stacked(stack) => {
                let code = quote!(match stack.pop() {
                    Some(item) => item,
                    None => break,
                });
                self.adapted(&code, &vec![("stack", stack.clone())], None, Some(&turn), &context.item)
            }
            Iter::Adapted { inner, code, bindings, shape: Shape::OneEach } => {
                let item = self.pull(inner, stop, &Context { item: Ty::Unknown, ..context.clone() })?;
                self.adapted(code, bindings, Some(item), Some(&turn), &context.item)
            }
            Iter::Zip(a, b, surplus) => {
                self.end_of_zip([a, b], *surplus, Demand::Steps).into_iter().for_each(|end| self.leave_if(end, stop));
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
                        &Context { stop: None, limits: Vec::new(), demand: Demand::Steps, ..context.clone() },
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

    /// Makes the items from `len` back to `count`, if `k` is the one before them.
    fn drop_rest(&mut self, source: &Source, [k, count, len]: [&Atom; 3], span: Span) -> Result<()> {
        let [position, kept, all] = [k, count, len].map(|atom| self.vars.code(atom));
        let rest =
            self.int("count", quote!(if #position + 1 == #kept { #all - #kept } else { 0 }), &[k, count, len], None);
        let backwards = Source::Reversed(Box::new(source.clone()), len.clone());
        self.drive(&Iter::Indexed { source: backwards, count: rest }, span, &mut |this, item, _| {
            this.discard(item);
            Ok(())
        })
    }

    fn item_at(&mut self, source: &Source, k: &Atom, from_back: bool, want: &Ty, span: Span) -> Result<Value> {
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
                let mut element = self.nth(&Operand { active, ..base.clone() }, k);
                let (code, index) = (&base.code, crate::foreign::index(&base.code, &self.vars.code(k), base.span));
                if let Some(index) = index.filter(|_| base.ty.is_opaque()) {
                    let index = self.define("index", Ty::Plain, crate::ir::Init::Opaque(index), base.span);
                    let index = self.name(index);
                    element.code = quote::quote_spanned!(crate::names::at(base.span)=> #code[#index]);
                }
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
                let left =
                    self.item_at(a, k, from_back, &Ty::Unknown, span).and_then(|left| self.settle_parts(left))?;
                Ok(Value::Tuple(vec![left, self.item_at(b, k, from_back, &Ty::Unknown, span)?]))
            }
            Source::Enumerate(inner) => Ok(Value::Tuple(vec![
                self.read_atom(k, Ty::Int, span).into(),
                self.item_at(inner, k, from_back, &Ty::Unknown, span)?,
            ])),
            Source::Strided { inner, start, stride } => {
                let steps = self.multiply(k, stride);
                let position = self.add(start, &steps);
                self.item_at(inner, &position, from_back, want, span)
            }
            Source::Reversed(inner, count) => {
                let left = self.subtract(count, k);
                let position = self.subtract(&left, &Atom::int(1));
                self.item_at(inner, &position, !from_back, want, span)
            }
            Source::Shortened { inner, count, longer } => {
                for (side, (source, len)) in longer.iter().enumerate().filter(|_| from_back) {
                    let context = self.context.len();
                    self.context += &format!("rest{side}");
                    let outcome = self.drop_rest(source, [k, count, len], span);
                    self.context.truncate(context);
                    outcome?;
                }
                self.item_at(inner, k, from_back, want, span)
            }
            Source::Cycled(inner, len) => {
                let position = self.apply("rem_euclid", k, len);
                self.item_at(inner, &position, from_back, want, span)
            }
            Source::Adapted(inner, code, bindings) => {
                let item = self.item_at(inner, k, from_back, &Ty::Unknown, span)?;
                self.adapted(code, bindings, Some(item), None, want)
            }
        }
    }
}

fn is_copy(ty: &Ty) -> bool {
    match ty {
        Ty::Tuple(parts) => parts.iter().all(is_copy),
        other => matches!(other, Ty::Float(_) | Ty::Int | Ty::Ref { mutable: false, .. }),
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
