//! Iterators, which exist only while lowering: a chain is fused into the loop that consumes it.

use super::access::{Effects, Surplus};
use super::guess::{ADAPTORS, SOURCES, iterator_function};
use super::operand::{Form, Operand, Value, Want};
use super::{Binding, Lowerer, as_ident, bare, refuse, start};
use crate::ir::{Atom, Callee, Init, Role, SeqKind, Step, Ty, VarId};
use crate::names::at;
use crate::source::{self, Collection};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::rc::Rc;
use syn::{Expr, RangeLimits, Result};

pub(super) type Bindings = Vec<(&'static str, Value)>;

pub(super) enum Iter {
    /// The items of `source` at `0..count`.
    Indexed {
        source: Source,
        count: Atom,
    },
    /// The same, from the position in a variable on.
    Cursor {
        source: Source,
        count: Atom,
        position: VarId,
    },
    /// A plain iterator, in a variable.
    Plain(VarId),
    /// Items that `code` gives, until it breaks.
    Generated {
        code: TokenStream,
        bindings: Bindings,
        item: Ty,
        /// Whether it may never break.
        endless: bool,
    },
    /// The items in a `Vec`, last first, so that the next one can be looked at.
    Stacked(Value),
    /// Each item becomes the value of `code`, which may also `continue` or `break`.
    Adapted {
        inner: Rc<Iter>,
        code: TokenStream,
        bindings: Bindings,
        shape: Shape,
    },
    Zip(Rc<Iter>, Rc<Iter>, Surplus),
    Chain(Rc<Iter>, Rc<Iter>),
    /// The items of each item.
    Flat(Rc<Iter>),
    /// Stops before the next item once the variable is zero.
    Take(Rc<Iter>, VarId),
}

/// How an adaptor's items relate to those that it is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    OneEach,
    AtMostOneEach,
    /// Depends on the items before.
    Ordered,
}

/// Items that can be had by position.
#[derive(Clone)]
pub(super) enum Source {
    Range(Atom),
    /// References to the elements, with whether they are mutable, or else copies.
    Elements(Operand, Option<bool>),
    /// Elements moved out of a real iterator, so only in order.
    Moved(Operand, VarId),
    /// Slices that start `stride` apart. With `end`, the last may be short.
    Slices {
        base: Operand,
        stride: Atom,
        size: Atom,
        end: Option<Atom>,
        mutable: bool,
    },
    Zip(Box<Source>, Box<Source>),
    Enumerate(Box<Source>),
    /// The item at `start + stride * k`.
    Strided {
        inner: Box<Source>,
        start: Atom,
        stride: Atom,
    },
    Reversed(Box<Source>, Atom),
    /// The first `count` items. To reach the last from the back, std makes and drops the rest of each of the
    /// `longer` sources, which come with their lengths.
    Shortened {
        inner: Box<Source>,
        count: Atom,
        longer: Vec<(Source, Atom)>,
    },
    /// The item at `k` modulo a length.
    Cycled(Box<Source>, Atom),
    Adapted(Box<Source>, TokenStream, Bindings),
}

impl Source {
    /// Whether items can be skipped, or taken out of order, without anyone noticing.
    pub(super) fn is_free(&self, allow_closures: bool) -> bool {
        match self {
            Source::Range(_) | Source::Elements(..) | Source::Slices { .. } => true,
            Source::Moved(..) => false,
            Source::Zip(a, b) => a.is_free(allow_closures) && b.is_free(allow_closures),
            Source::Adapted(inner, _, bindings) => {
                (bindings.is_empty() || allow_closures) && inner.is_free(allow_closures)
            }
            Source::Enumerate(inner)
            | Source::Strided { inner, .. }
            | Source::Shortened { inner, .. }
            | Source::Reversed(inner, _)
            | Source::Cycled(inner, _) => inner.is_free(allow_closures),
        }
    }

    /// This source and all that it is made of.
    fn parts(&self) -> Vec<&Source> {
        let inner = match self {
            Source::Zip(a, b) => [a.parts(), b.parts()].concat(),
            Source::Adapted(inner, ..)
            | Source::Enumerate(inner)
            | Source::Strided { inner, .. }
            | Source::Shortened { inner, .. }
            | Source::Reversed(inner, _)
            | Source::Cycled(inner, _) => inner.parts(),
            _ => Vec::new(),
        };
        [vec![self], inner].concat()
    }

    pub(super) fn real_iterators_mut(&mut self) -> Vec<&mut VarId> {
        match self {
            Source::Moved(_, iterator) => vec![iterator],
            Source::Zip(a, b) => a.real_iterators_mut().into_iter().chain(b.real_iterators_mut()).collect(),
            Source::Adapted(inner, ..)
            | Source::Enumerate(inner)
            | Source::Reversed(inner, _)
            | Source::Shortened { inner, .. } => inner.real_iterators_mut(),
            _ => Vec::new(),
        }
    }

    /// The closures and other values that its adaptors hold.
    fn values(&self) -> Vec<&Value> {
        let bindings = self.parts().into_iter().flat_map(|part| match part {
            Source::Adapted(.., bindings) => &bindings[..],
            _ => &[],
        });
        bindings.map(|(_, value)| value).collect()
    }

    pub(super) fn has_closures(&self) -> bool {
        !self.values().is_empty()
    }
}

impl Iter {
    pub(super) fn counting(count: Atom) -> Rc<Iter> {
        indexed(Source::Range(Atom::int(0)), count)
    }

    /// The closures and other values that its adaptors hold.
    pub(super) fn values(&self) -> Vec<&Value> {
        match self {
            Iter::Indexed { source, .. } | Iter::Cursor { source, .. } => source.values(),
            Iter::Plain(_) | Iter::Stacked(_) => Vec::new(),
            Iter::Generated { bindings, .. } => bindings.iter().map(|(_, value)| value).collect(),
            Iter::Adapted { inner, bindings, .. } => {
                inner.values().into_iter().chain(bindings.iter().map(|(_, value)| value)).collect()
            }
            Iter::Zip(a, b, _) | Iter::Chain(a, b) => [a.values(), b.values()].concat(),
            Iter::Flat(inner) | Iter::Take(inner, _) => inner.values(),
        }
    }
}

pub(super) fn indexed(source: Source, count: Atom) -> Rc<Iter> {
    Rc::new(Iter::Indexed { source, count })
}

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
                let has = |words: &[&str]| words.iter().any(|word| crate::front::mentions(expr, word));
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

    /// The items of a value that implements `IntoIterator`.
    pub(super) fn items_of(&mut self, value: Value, span: Span) -> Result<Rc<Iter>> {
        let operand = match value {
            Value::Iter(iter) => return Ok(iter),
            other => self.operand_of(other, span).map(|operand| self.with_hint(operand))?,
        };
        let traced = operand.active || self.lends(&operand);
        match (&operand.ty, operand.ty.peeled()) {
            (Ty::Ref { mutable, .. }, Ty::Seq(..)) => self.elements(&operand, *mutable),
            (Ty::Ref { mutable, .. }, Ty::Map(_)) if traced => self.entries(&operand, "iter", *mutable),
            (Ty::Ref { .. }, Ty::Option(payload)) if traced => {
                let ty = (**payload).clone().reference(operand.ty.is_mut_ref()).option();
                let method = if operand.ty.is_mut_ref() { quote!(as_mut) } else { quote!(as_ref) };
                let code = &operand.code;
                let view = self.view(&operand, quote!(#code.#method()), ty);
                self.elements_by_value(&view)
            }
            (Ty::Ref { mutable, .. }, Ty::Unknown | Ty::Named) if traced => self.elements(&operand, *mutable),
            (_, Ty::Option(_)) if traced => {
                let state = self.state(operand.into(), span)?;
                let code = quote!(match state.take() {
                    Some(item) => item,
                    None => break,
                });
                Ok(Rc::new(Iter::Generated {
                    code,
                    bindings: vec![("state", state)],
                    item: Ty::Unknown,
                    endless: false,
                }))
            }
            (_, Ty::Map(_)) if traced => self.removed_entries(operand),
            (_, Ty::Named | Ty::Iterator(_) | Ty::Result(_)) if traced => self.own_iterator(operand),
            (_, Ty::Unknown) if traced && self.is_call_result(&operand) => self.own_iterator(operand),
            _ if traced => self.elements_by_value(&operand),
            _ => {
                let code = &operand.code;
                let var = self.define(
                    "items",
                    Ty::Unknown,
                    Init::Opaque(quote_spanned!(at(span)=> ::core::iter::IntoIterator::into_iter(#code))),
                    span,
                );
                self.consume(&operand);
                self.vars[var].mutable = true;
                self.detail(var).lenders = self.lenders_of(&Operand { ty: Ty::Unknown, ..operand });
                Ok(Rc::new(Iter::Plain(var)))
            }
        }
    }

    /// A field that is iterated is taken for a sequence, unless its declaration is in sight and says otherwise.
    pub(super) fn with_hint(&mut self, operand: Operand) -> Operand {
        let field = match operand.place.as_ref().and_then(|place| place.steps.last()) {
            Some(Step::Field(_, syn::Member::Named(field))) if *operand.ty.peeled() == Ty::Unknown => field,
            _ => return operand,
        };
        let ty = match source::collection(field) {
            None => return operand,
            Some(Collection::Map) => Ty::Map(Box::default()),
            Some(Collection::Option) => Ty::Unknown.option(),
            Some(Collection::Set) => {
                let code = &operand.code;
                self.plain(quote_spanned!(at(operand.span)=> __ad::is_set(&#code)));
                Ty::Plain
            }
        };
        let ty = if let Ty::Ref { mutable, .. } = operand.ty { ty.reference(mutable) } else { ty };
        Operand { active: operand.active && !ty.is_discrete(), ty, ..operand }
    }

    /// The items of the receiver of `into_iter`. If its type is unknown, it is taken for a sequence.
    fn collection(&mut self, expr: &Expr) -> Result<Rc<Iter>> {
        if self.guess(expr) != Ty::Unknown || self.is_iterator(expr) || self.is_passive(&self.scan(expr).1) {
            return self.iterator(expr);
        }
        match self.value(expr, &Want::ANY)? {
            Value::Operand(operand) if operand.active && operand.ty == Ty::Unknown => self.elements_by_value(&operand),
            other => self.items_of(other, start(expr)),
        }
    }

    pub(super) fn is_call_result(&self, operand: &Operand) -> bool {
        operand.place.as_ref().and_then(crate::ir::Place::whole).is_some_and(|var| self.about(var).from_call)
    }

    /// Whether a method that is named like one that iterates a collection is the user's own.
    pub(super) fn is_own_source(&self, call: &syn::ExprMethodCall) -> bool {
        // `Self` is no alias, but any other name could be.
        let is_named = || *self.guess(&call.receiver).peeled() == Ty::Named && source::defines(&call.method);
        SOURCES.contains(&call.method.to_string().as_str())
            && !["by_ref", "into_iter"].iter().any(|name| call.method == name)
            && (self.is_own_self(&call.receiver) || is_named())
    }

    /// Whether `expr` is a `self` of a user's type.
    pub(super) fn is_own_self(&self, expr: &Expr) -> bool {
        as_ident(expr).is_some_and(|name| name == "self") && *self.guess(expr).peeled() == Ty::Named
    }

    /// An active value whose items only its type knows how to give.
    pub(super) fn own_iterator(&mut self, operand: Operand) -> Result<Rc<Iter>> {
        let (span, item) = match operand.ty.peeled() {
            Ty::Iterator(item) => (operand.span, (**item).clone()),
            _ => (operand.span, Ty::Unknown),
        };
        let endless = operand.ty == Ty::Named || operand.ty.is_mut_ref();
        let (next, state) = if operand.ty.is_mut_ref() {
            (quote!(__ad::next(state)), self.stable(Operand { ty: Ty::Named.reference(true), ..operand })?.into())
        } else {
            let convert = syn::parse_quote_spanned!(at(span)=> __ad::IntoItems::ad_items);
            let operand = Operand { ty: Ty::Named, ..operand };
            let items = self.emit_call(Callee::Associated(convert), vec![operand.into()], &Want::ANY, span)?;
            (quote!(__ad::NextItem::ad_next(&mut state)), self.state(items.into(), span)?)
        };
        let code = quote!(match #next {
            Some(item) => item,
            None => break,
        });
        Ok(Rc::new(Iter::Generated { code, bindings: vec![("state", state)], item, endless }))
    }

    /// The entries of a map that is iterated by value.
    fn removed_entries(&mut self, map: Operand) -> Result<Rc<Iter>> {
        let span = map.span;
        let map = self.state(map.into(), span)?;
        let code = self.operand_of(map.clone(), span)?.code;
        let keys = quote!(#code.keys().cloned().collect::<__ad::Vec<_>>());
        let inner = self.items_of(Operand::passive(keys, Ty::Unknown, Form::Effect, span).into(), span)?;
        let code = quote!({
            let value = map.remove(&item).unwrap();
            (item, value)
        });
        Ok(Rc::new(Iter::Adapted { inner, code, bindings: vec![("map", map)], shape: Shape::OneEach }))
    }

    /// A mutable variable for an adaptor's state.
    pub(super) fn state(&mut self, value: Value, span: Span) -> Result<Value> {
        let name = syn::Ident::new("state", at(span));
        let outer = self.scope.clone();
        self.bind_name(&name, true, value, None)?;
        let binding = self.scope.find(&name).cloned();
        self.scope = outer;
        Ok(match binding {
            Some(Binding::Var(var)) => Value::Variable(var),
            Some(Binding::Value(value)) => value,
            None => Operand::unit().into(),
        })
    }

    /// A reference to a sequence, in a variable.
    fn sequence(&mut self, operand: &Operand, mutable: bool) -> Result<Operand> {
        let operand = self.stable(operand.clone())?;
        if let Some(place) = operand.place.as_ref().filter(|place| self.loop_depth == 0 && place.steps.is_empty())
            && matches!(self.vars[place.root].role, Role::Param(_))
        {
            self.traversed.push(place.root);
        }
        if !mutable
            && operand.form == Form::Place
            && matches!(operand.ty, Ty::Ref { mutable: false, .. })
            && operand.code.clone().into_iter().count() == 1
            && operand
                .place
                .as_ref()
                .is_none_or(|place| self.whole_var(&operand).is_none() || !self.vars[place.root].mutable)
        {
            return Ok(operand);
        }
        let target = operand.peeled();
        let (code, borrow) = (&target.code, if mutable { quote!(&mut) } else { quote!(&) });
        let (code, ty) = match &target.ty {
            Ty::Seq(kind, element) if *kind != SeqKind::Deque => {
                (quote!(#borrow #code[..]), (**element).clone().seq(SeqKind::Slice))
            }
            // Unlike a borrow, a method call reaches through a `&mut` in an immutable variable.
            ty if mutable => (quote!(#code.ad_sequence_mut()), ty.clone()),
            ty => (quote!(&#code), ty.clone()),
        };
        let target = if mutable { self.borrow(target, true)? } else { target };
        Ok(self.view(&target, code, ty.reference(mutable)))
    }

    fn elements(&mut self, operand: &Operand, mutable: bool) -> Result<Rc<Iter>> {
        let base = self.sequence(operand, mutable)?;
        let count = self.length(&base);
        Ok(indexed(Source::Elements(base, Some(mutable)), count))
    }

    pub(super) fn elements_by_value(&mut self, operand: &Operand) -> Result<Rc<Iter>> {
        let root = operand.place.as_ref().map(|place| place.root);
        let is_shared = root.is_some_and(|root| !self.vars[root].mutable && !self.vars[root].ty.is_mut_ref());
        self.consume(operand);
        let base = if is_shared {
            self.view(operand, operand.code.clone(), operand.ty.clone())
        } else {
            self.bind(operand, "t")?
        };
        let count = self.length(&base);
        if base.ty.element().is_some_and(|element| matches!(element, Ty::Float(_) | Ty::Int)) {
            return Ok(indexed(Source::Elements(base, None), count));
        }
        let code = &base.code;
        let items = self.define(
            "items",
            Ty::Plain,
            Init::Opaque(quote!(::core::iter::IntoIterator::into_iter(#code))),
            base.span,
        );
        self.vars[items].mutable = true;
        Ok(indexed(Source::Moved(base, items), count))
    }

    /// The entries or values of a map, found again by their keys.
    fn entries(&mut self, map: &Operand, method: &str, mutable: bool) -> Result<Rc<Iter>> {
        let mut map = self.stable(map.clone())?;
        if map.ty.is_opaque() {
            map.ty = Ty::Map(Box::default());
        }
        let code = &map.code;
        let keys = if mutable { quote!(#code.keys().cloned().collect::<__ad::Vec<_>>()) } else { quote!(#code.keys()) };
        let inner = self.items_of(Operand::passive(keys, Ty::Unknown, Form::Effect, map.span).into(), map.span)?;
        let code = match (method.starts_with("iter"), mutable) {
            (true, true) => quote!((&item, __ad::entry_mut(map, &item))),
            (true, false) => quote!((item, &map[item])),
            (false, true) => quote!(__ad::entry_mut(map, &item)),
            (false, false) => quote!(&map[item]),
        };
        Ok(Rc::new(Iter::Adapted { inner, code, bindings: vec![("map", map.into())], shape: Shape::OneEach }))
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
