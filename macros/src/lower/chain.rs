//! Reading an expression as a chain of iterators.

use super::access::Effects;
use super::guess::{ADAPTORS, SOURCES, iterator_function};
use super::iter::{Iter, Source, indexed};
use super::operand::{Form, Operand, Value, Want};
use super::{Binding, Lowerer, as_ident, bare, refuse, start};
use crate::ir::{Atom, SeqKind, Ty, VarId};
use crate::names::{at, mentions};
use crate::source::{self};
use quote::{quote, quote_spanned};
use std::rc::Rc;
use syn::{Expr, RangeLimits, Result};

impl Lowerer {
    /// `expr.into_iter()`.
    pub(super) fn iterator(&mut self, expr: &Expr) -> Result<Rc<Iter>> {
        self.chain(expr, false)
    }

    /// `is_iterator` is set if `expr` cannot be a mere collection.
    pub(super) fn chain(&mut self, expr: &Expr, is_iterator: bool) -> Result<Rc<Iter>> {
        let (expr, span) = (bare(expr), start(expr));
        match expr {
            Expr::Range(range)
                if range.start.is_some()
                    && !matches!(self.guess(expr), Ty::Unknown if range.start.iter().any(|end| self.guess(end) == Ty::Plain)) =>
            {
                return self.range(range);
            }
            Expr::MethodCall(call) if self.is_worth_fusing(expr) => {
                if let Some(iter) = self.iterator_method(call, is_iterator)? {
                    return Ok(iter);
                }
            }
            Expr::Call(call) if self.is_worth_fusing(expr) => {
                if let Some(name) = iterator_function(call) {
                    return self.generator(&name, call);
                }
            }
            _ => {}
        }
        if !self.is_place(expr) && self.is_passive(&self.scan(expr).1) {
            let operand = self.keep_temporaries(expr)?;
            let items = self.items_of(operand.into(), span)?;
            if let Iter::Plain(var) = *items {
                let has = |words: &[&str]| words.iter().any(|word| mentions(expr, word));
                self.detail(var).endless = has(&["repeat", "repeat_with", "cycle", "successors", "from_fn"])
                    && !has(&["take", "take_while", "map_while", "zip"]);
                self.detail(var).has_effects = self.outline(expr).effects == Effects::Evident;
            }
            return Ok(items);
        }
        let value = match expr {
            Expr::MethodCall(call) if self.is_iterator(expr) => {
                let receiver = self.unsized_value(&call.receiver, &Want::ANY)?;
                let turbofish = call.turbofish.as_ref().map(quote::ToTokens::to_token_stream);
                self.method_on(
                    receiver,
                    &call.method,
                    turbofish,
                    &call.args.iter().collect::<Vec<_>>(),
                    &Want::ANY,
                    false,
                )?
            }
            _ => self.value(expr, &Want::ANY)?,
        };
        let items = self.items_of(value, span)?;
        if let Iter::Plain(var) = *items {
            self.detail(var).has_effects |= self.outline(expr).effects == Effects::Evident;
        }
        Ok(items)
    }

    /// Whether a chain has active values, or is a plain one whose length and items can be seen.
    fn is_worth_fusing(&self, expr: &Expr) -> bool {
        !self.is_passive(&self.scan(expr).1) || self.is_transparent(expr)
    }

    fn is_transparent(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Range(range) => range.start.is_some() && range.end.is_some(),
            Expr::MethodCall(call) => match call.method.to_string().as_str() {
                "iter" | "iter_mut" => self.is_place(&call.receiver) && self.guess(&call.receiver).element().is_some(),
                "windows" | "chunks" | "chunks_exact" | "chunks_mut" | "chunks_exact_mut" => {
                    self.is_place(&call.receiver)
                }
                "rev" | "enumerate" | "skip" | "take" | "step_by" | "copied" | "cloned" | "zip" => {
                    self.is_transparent(&call.receiver)
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// A passive expression, with each temporary that it borrows from in a variable that outlives the loop.
    fn keep_temporaries(&mut self, expr: &Expr) -> Result<Operand> {
        let mut copy = bare(expr).clone();
        let mut lenders: Vec<VarId> = Vec::new();
        let parts: Vec<&mut Expr> = match &mut copy {
            Expr::MethodCall(call) => std::iter::once(&mut *call.receiver).chain(&mut call.args).collect(),
            Expr::Call(call) => call.args.iter_mut().collect(),
            Expr::Reference(inner) => vec![&mut *inner.expr],
            Expr::Field(inner) => vec![&mut *inner.base],
            Expr::Index(inner) => vec![&mut *inner.expr],
            _ => Vec::new(),
        };
        for part in parts {
            let is_temporary =
                matches!(bare(part), Expr::MethodCall(_) | Expr::Call(_) | Expr::Macro(_) | Expr::Array(_));
            if is_temporary
                || (matches!(bare(part), Expr::Reference(_) | Expr::Field(_) | Expr::Index(_)) && !self.is_place(part))
            {
                let operand = self.keep_temporaries(part)?;
                lenders.extend(&operand.lenders);
                *part = Expr::Verbatim(
                    if is_temporary { self.settle(Operand { form: Form::Effect, ..operand })? } else { operand }.code,
                );
            }
        }
        let mut operand = self.cut(&copy)?;
        operand.ty = self.guess(expr);
        operand.lenders.extend(lenders);
        Ok(operand)
    }

    fn range(&mut self, range: &syn::ExprRange) -> Result<Rc<Iter>> {
        let span = syn::spanned::Spanned::span(&range.limits);
        let from = range.start.as_ref().map_or(Ok(Atom::int(0)), |from| self.index(from))?;
        let Some(end) = &range.end else {
            // In a variable, a literal takes its type from the uses of the items.
            let from = self.int("first", self.vars.code(&from), &[&from], self.vars.poly(&from));
            return Ok(indexed(Source::Range(from), Atom::Literal(quote!(usize::MAX))));
        };
        let to = self.index(end)?;
        let (first, last) = (self.vars.code(&from), self.vars.code(&to));
        let counted = match range.limits {
            RangeLimits::HalfOpen(_) => quote_spanned!(at(span)=> __ad::count(#first..#last)),
            RangeLimits::Closed(_) => quote_spanned!(at(span)=> __ad::count_inclusive(#first..=#last)),
        };
        let count = self.int("count", quote!(#counted.1), &[&from, &to], None);
        // Taking the start from the range gives a literal the type of the end.
        let from = if from.var().is_some() {
            from
        } else {
            self.int("first", quote!(#counted.0), &[&to], self.vars.poly(&from))
        };
        Ok(indexed(Source::Range(from), count))
    }

    /// Whether a method that is named like one that iterates a collection is the user's own.
    pub(super) fn is_own_source(&self, call: &syn::ExprMethodCall) -> bool {
        let is_unlike_std = match call.method.to_string().as_str() {
            "drain" => !call.args.iter().any(|argument| matches!(bare(argument), Expr::Range(_))),
            name => ["bytes", "chars", "lines"].contains(&name),
        };
        // `Self` is no alias, but any other name could be.
        let is_declared = || {
            let ty = self.guess(&call.receiver);
            (*ty.peeled() == Ty::Named || (is_unlike_std && ty.is_opaque())) && source::defines(&call.method)
        };
        SOURCES.contains(&call.method.to_string().as_str())
            && !["by_ref", "into_iter"].iter().any(|name| call.method == name)
            && (self.is_own_self(&call.receiver) || is_declared())
    }

    /// Whether `expr` is a `self` of a user's type.
    pub(super) fn is_own_self(&self, expr: &Expr) -> bool {
        as_ident(expr).is_some_and(|name| name == "self") && *self.guess(expr).peeled() == Ty::Named
    }

    fn generator(&mut self, name: &str, call: &syn::ExprCall) -> Result<Rc<Iter>> {
        let (span, args): (_, Vec<&Expr>) = (start(&call.func), call.args.iter().collect());
        let once = |this: &mut Self, value: &Expr| -> Result<Value> {
            let value = this.value(value, &Want::ANY)?;
            this.settle_parts(value)
        };
        let (code, bindings, count) = match (name, &args[..]) {
            ("zip", [a, b]) => {
                let outlines = [self.outline(a), self.outline(b)];
                let (a, b) = (self.iterator(a)?, self.iterator(b)?);
                return self.zip(a, b, outlines, span);
            }
            ("once", [value]) => {
                let value = self.value(&syn::parse_quote!(Some(#value)), &Want::ANY)?;
                let code = quote!(match state.take() {
                    Some(item) => item,
                    None => break,
                });
                (code, vec![("state", self.state(value, span)?)], None)
            }
            ("repeat", [value]) => (quote!(a.clone()), vec![("a", once(self, value)?)], None),
            ("repeat_n", [value, count]) => {
                (quote!(a.clone()), vec![("a", once(self, value)?)], Some(self.index(count)?))
            }
            ("repeat_with", [function]) => (quote!(a()), vec![("a", self.callable(function)?)], None),
            ("from_fn", [function]) => (
                quote!(match a() {
                    Some(item) => item,
                    None => break,
                }),
                vec![("a", self.callable(function)?)],
                None,
            ),
            ("successors", [first, function]) => {
                let first = self.value(first, &Want::of(&Ty::Unknown.option()))?;
                let code = quote!(match __ad::mem::replace(&mut state, None) {
                    Some(item) => {
                        state = a(&item);
                        item
                    }
                    None => break,
                });
                (code, vec![("state", self.state(first, span)?), ("a", self.callable(function)?)], None)
            }
            _ => return refuse(call, "this iterator is not supported over active values; write the loop out"),
        };
        Ok(match count {
            Some(count) => indexed(Source::Adapted(Box::new(Source::Range(Atom::int(0))), code, bindings), count),
            None => Rc::new(Iter::Generated { code, bindings, item: Ty::Unknown, endless: name != "once" }),
        })
    }

    fn iterator_method(&mut self, call: &syn::ExprMethodCall, is_iterator: bool) -> Result<Option<Rc<Iter>>> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let args: Vec<&Expr> = call.args.iter().collect();
        let is_ambiguous = matches!(name.as_str(), "map" | "filter" | "copied" | "cloned" | "zip" | "take" | "flatten");
        if ADAPTORS.contains(&name.as_str())
            && (self.is_iterator(&call.receiver)
                || (self.guess(&call.receiver).is_opaque() && (!is_ambiguous || is_iterator)))
        {
            let inner = self.receiving_iterator(&call.receiver)?;
            let context = self.context.len();
            self.context += &format!("{span:?}");
            let adapted = self.adapt(inner, call, &args);
            self.context.truncate(context);
            return adapted.map(Some);
        }
        let mutable = name.ends_with("_mut");
        let stem = name.strip_suffix("_mut").unwrap_or(&name);
        match (stem, &args[..]) {
            ("into_iter", []) => return self.collection(&call.receiver).map(Some),
            _ if self.is_own_source(call) => return Ok(None),
            ("iter" | "values" | "by_ref", []) | ("windows" | "chunks" | "chunks_exact", [_]) => {}
            _ => return Ok(None),
        }
        let receiver = match self.unsized_value(&call.receiver, &Want::ANY)? {
            Value::Iter(iter) => return Ok(Some(iter)),
            other => self.operand_of(other, span).map(|operand| self.with_hint(operand))?,
        };
        let is_map = matches!(receiver.ty.peeled(), Ty::Map(_));
        let traced =
            receiver.active || (mutable && receiver.place.as_ref().is_some_and(|place| self.is_followed(place.root)));
        Ok(Some(match (stem, &args[..]) {
            ("by_ref", _) => {
                let borrowed = self.borrow(receiver.peeled(), true)?;
                if traced {
                    self.own_iterator(borrowed)?
                } else {
                    self.items_of(Operand { ty: Ty::Unknown, ..borrowed }.into(), span)?
                }
            }
            ("iter" | "values", _) if !traced && receiver.ty.element().is_none() => {
                let (receiver, method) = (self.stable(receiver)?, &call.method);
                let (code, lenders) =
                    (&receiver.code, receiver.place.iter().filter(|_| mutable).map(|place| place.root).collect());
                self.items_of(
                    Operand { lenders, ..Operand::passive(quote!(#code.#method()), Ty::Unknown, Form::Effect, span) }
                        .into(),
                    span,
                )?
            }
            ("values", _) => self.entries(&receiver, stem, mutable)?,
            ("iter", _) if matches!(receiver.ty.peeled(), Ty::Option(_)) => {
                let borrowed = self.borrow(receiver.peeled(), mutable)?;
                self.items_of(borrowed.into(), span)?
            }
            ("iter", _) if is_map => self.entries(&receiver, stem, mutable)?,
            ("iter", _) => self.elements(&receiver, mutable)?,
            (_, [size]) => {
                let mut receiver = receiver;
                if receiver.ty.is_opaque() {
                    receiver = self.stable(receiver)?.peeled();
                    receiver.ty = Ty::Unknown.seq(SeqKind::Slice);
                }
                let (base, size) = (self.sequence(&receiver, mutable)?, self.index(size)?);
                self.slices(base, stem, size, mutable)
            }
            _ => return Ok(None),
        }))
    }

    /// The receiver of an adaptor or a consumer, which is an `Iterator` already.
    pub(super) fn receiving_iterator(&mut self, receiver: &Expr) -> Result<Rc<Iter>> {
        let is_adaptor =
            matches!(bare(receiver), Expr::MethodCall(call) if ADAPTORS.contains(&call.method.to_string().as_str()));
        if is_adaptor
            || (self.is_iterator(receiver) && !self.is_place(receiver))
            || self.is_passive(&self.scan(receiver).1)
        {
            return self.chain(receiver, true);
        }
        let site = match as_ident(receiver).and_then(|name| self.scope.find(name)) {
            Some(Binding::Var(var)) => self.about(*var).mapped_at.clone(),
            _ => None,
        };
        self.facts.iterators.extend(site);
        match self.value(receiver, &Want::ANY)? {
            Value::Operand(operand) if operand.active => self.own_iterator(operand),
            other => self.items_of(other, start(receiver)),
        }
    }

    fn slices(&mut self, base: Operand, kind: &str, size: Atom, mutable: bool) -> Rc<Iter> {
        let (len, width) = (self.length(&base), self.vars.code(&size));
        self.plain(quote!(::core::assert!(#width != 0, "the size of a window or chunk must not be zero")));
        let (stride, count) = match kind {
            "windows" => {
                let overlap = self.subtract(&size, &Atom::int(1));
                (Atom::int(1), self.apply("saturating_sub", &len, &overlap))
            }
            "chunks" => (size.clone(), self.apply("div_ceil", &len, &size)),
            _ => (size.clone(), self.apply("div_euclid", &len, &size)),
        };
        indexed(Source::Slices { base, stride, size, end: (kind == "chunks").then_some(len), mutable }, count)
    }
}
