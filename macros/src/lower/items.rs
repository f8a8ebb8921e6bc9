//! The items of a value that is iterated: a sequence, a map, an `Option`, or an iterator of unknown type.

use super::iter::{Iter, Shape, Source, indexed};
use super::operand::{Form, Operand, Value, Want};
use super::{Binding, Lowerer, start};
use crate::ir::{Callee, Init, Role, SeqKind, Step, Ty};
use crate::names::at;
use crate::source::{self, Collection};
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use std::rc::Rc;
use syn::{Expr, Result};

impl Lowerer {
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
            (Ty::Ref { mutable: false, .. }, Ty::Named) if traced && source::iterates_a_reference(span) => {
                self.own_iterator(operand)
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
        let field = match operand.last_step() {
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
    pub(super) fn collection(&mut self, expr: &Expr) -> Result<Rc<Iter>> {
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
    pub(super) fn sequence(&mut self, operand: &Operand, mutable: bool) -> Result<Operand> {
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

    pub(super) fn elements(&mut self, operand: &Operand, mutable: bool) -> Result<Rc<Iter>> {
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
    pub(super) fn entries(&mut self, map: &Operand, method: &str, mutable: bool) -> Result<Rc<Iter>> {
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
}
