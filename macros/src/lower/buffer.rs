//! Iterators that must exist as values, or go out of order. Their items are computed ahead, into a `Vec`.

use super::iter::{Bindings, Iter, Source, indexed};
use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, refuse, refuse_at};
use crate::ir::{Atom, Init, Ty, VarId};
use crate::names::mentions;
use proc_macro2::{Ident, Span};
use quote::quote;
use std::rc::Rc;
use syn::{Expr, Result};

/// Whether code can be seen to print, or to change a variable.
pub(super) fn shows_effects(code: &impl quote::ToTokens, uses: &super::verbatim::Uses) -> bool {
    let prints = ["print", "println", "eprint", "eprintln", "dbg"];
    uses.changes_constant || uses.may_mutate_active || prints.iter().any(|name| mentions(code, name))
}

impl Lowerer {
    /// Whether a count stands for an iterator that never ends.
    pub(super) fn is_unbounded(&self, count: &Atom) -> bool {
        count.var().map_or_else(|| self.vars.poly(count).is_none(), |var| self.about(var).endless)
    }

    fn may_be_endless(&self, items: &Iter) -> bool {
        match items {
            Iter::Indexed { count, .. } | Iter::Cursor { count, .. } => self.is_unbounded(count),
            Iter::Plain(var) => self.about(*var).endless,
            Iter::Generated { endless, .. } => *endless,
            Iter::Adapted { inner, code, .. } => self.may_be_endless(inner) && !mentions(code, "break"),
            Iter::Zip(a, b, _) => self.may_be_endless(a) && self.may_be_endless(b),
            Iter::Chain(a, b) => self.may_be_endless(a) || self.may_be_endless(b),
            Iter::Flat(inner) => self.may_be_endless(inner),
            Iter::Take(..) | Iter::Stacked(_) => false,
        }
    }

    /// Whether a closure of the chain can be seen to print, or to change what it captures.
    pub(super) fn has_effects(&self, items: &Iter) -> bool {
        items.values().into_iter().any(|value| {
            let Value::Callable(callable) = value else { return false };
            let (code, uses) = self.scan_callable(callable);
            shows_effects(&code, &uses)
        })
    }

    /// The same for the plain iterators in a chain.
    fn plain_has_effects(&self, items: &Iter) -> bool {
        match items {
            Iter::Plain(var) => self.about(*var).has_effects,
            Iter::Adapted { inner, .. } | Iter::Flat(inner) | Iter::Take(inner, _) => self.plain_has_effects(inner),
            Iter::Zip(a, b, _) | Iter::Chain(a, b) => self.plain_has_effects(a) || self.plain_has_effects(b),
            _ => false,
        }
    }

    /// The items from the last to the first, of a chain that can only run forwards.
    pub(super) fn buffered_backwards(&mut self, items: &Iter, span: Span) -> Result<Rc<Iter>> {
        if self.plain_has_effects(items) {
            let message = "this iterator over active values would have to run forwards here, and its closure has effects; \
                           collect that part into a `Vec` first, or write the loop out";
            return refuse_at(span, message);
        }
        self.buffered(items, true, span)
    }

    /// The items that remain, as a `Vec`.
    pub(super) fn run_ahead(&mut self, items: &Iter, span: Span) -> Result<Operand> {
        let problem = if self.may_be_endless(items) {
            "it may never end; limit it with `take`, or write a struct that implements `Iterator`"
        } else if self.has_effects(items) {
            "its closure has effects; collect it into a `Vec` first, or write the loop out"
        } else {
            return self.collect_vec(items, None, &Ty::Unknown, span);
        };
        refuse_at(span, format!("this iterator over active values would have to run ahead here, and {problem}"))
    }

    /// An iterator as a value of its own.
    pub(super) fn iterator_value(&mut self, items: &Iter, span: Span) -> Result<Operand> {
        let items = self.run_ahead(items, span)?;
        self.buffer(&items)
    }

    /// The iterator over a `Vec`, which has the same shadow.
    pub(super) fn buffer(&mut self, items: &Operand) -> Result<Operand> {
        let (code, item) = (&items.code, items.ty.element().cloned().unwrap_or_default());
        self.bind(&items.converted(quote!(__ad::buffer(#code)), Ty::Iterator(Box::new(item))), "items")
    }

    /// The same items, which can now be had in any order.
    pub(super) fn buffered(&mut self, items: &Iter, backwards: bool, span: Span) -> Result<Rc<Iter>> {
        let base = self.run_ahead(items, span)?;
        let (count, code) = (self.length(&base), &base.code);
        let reverse = backwards.then(|| quote!(.rev()));
        let real = self.define("items", Ty::Plain, Init::Opaque(quote!(__ad::buffer(#code)#reverse)), span);
        self.vars[real].mutable = true;
        self.consume(&base);
        let source = Source::Moved(base, real);
        Ok(indexed(if backwards { Source::Reversed(Box::new(source), count.clone()) } else { source }, count))
    }

    pub(super) fn peekable(&mut self, items: &Iter, span: Span) -> Result<Rc<Iter>> {
        let backwards = self.buffered(items, true, span)?;
        let stack = self.collect_vec(&backwards, None, &Ty::Unknown, span)?;
        Ok(Rc::new(Iter::Stacked(self.state(stack.into(), span)?)))
    }

    pub(super) fn cycle(&mut self, items: &Iter, method: &Ident) -> Result<Rc<Iter>> {
        let (source, len) = match items {
            Iter::Indexed { source, count } if source.is_free(!self.has_effects(items)) => (source, count),
            _ => return refuse(method, "this chain cannot be cycled; collect it into a `Vec`, and cycle `.iter()`"),
        };
        let code = self.vars.code(len);
        let count = self.int("count", quote!(if #code == 0 { 0 } else { usize::MAX }), &[len], None);
        count.var().into_iter().for_each(|var| self.detail(var).endless = true);
        Ok(indexed(Source::Cycled(Box::new(source.clone()), len.clone()), count))
    }

    /// The methods that look at an iterator without running it to its end.
    pub(super) fn inspect_iterator(
        &mut self,
        items: &Rc<Iter>,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Value> {
        let span = method.span();
        match (&**items, method.to_string().as_str(), args) {
            (_, "clone", []) if !self.has_effects(items) => self.duplicate(items, span).map(Value::Iter),
            (Iter::Indexed { count, .. }, "len", []) => Ok(self.read_atom(count, Ty::Int, span).into()),
            (Iter::Cursor { count, position, .. }, "len", []) => {
                let (count, position) = (self.vars.code(count), self.name(*position));
                Ok(Operand::passive(quote!((#count - #position)), Ty::Int, Form::Effect, span).into())
            }
            (Iter::Stacked(stack), name @ ("peek" | "len" | "next_if"), [] | [_]) => {
                let code = match name {
                    "peek" => quote!(stack.last()),
                    "len" => quote!(stack.len()),
                    _ => quote!(if !stack.is_empty() && __ad::test(a(&stack[stack.len() - 1])) {
                        stack.pop()
                    } else {
                        None
                    }),
                };
                let mut values = vec![("stack", stack.clone())];
                values.extend(args.first().map(|test| self.callable(test)).transpose()?.map(|test| ("a", test)));
                self.template(code, &values, want)
            }
            (
                Iter::Indexed { source: Source::Slices { base, size, .. }, count }
                | Iter::Cursor { source: Source::Slices { base, size, .. }, count, .. },
                "remainder",
                [],
            ) => {
                let (start, len) = (self.multiply(count, size), self.length(base));
                let rest = self.subtract(&len, &start);
                Ok(self.span(base, &start, &rest).borrowed(false).into())
            }
            _ => refuse(
                method,
                format!(
                    "`{method}` is not supported on this iterator over active values; \
                     write the loop out, or collect it first"
                ),
            ),
        }
    }

    /// An iterator that starts where this one is, and has a state of its own.
    fn duplicate(&mut self, items: &Iter, span: Span) -> Result<Rc<Iter>> {
        Ok(Rc::new(match items {
            Iter::Indexed { source, count } => {
                Iter::Indexed { source: self.duplicate_source(source, span), count: count.clone() }
            }
            Iter::Cursor { source, count, position } => Iter::Cursor {
                source: self.duplicate_source(source, span),
                count: count.clone(),
                position: self.duplicate_plain(*position, span),
            },
            Iter::Plain(var) => Iter::Plain(self.duplicate_plain(*var, span)),
            Iter::Generated { code, bindings, item, endless } => Iter::Generated {
                code: code.clone(),
                bindings: self.duplicate_state(bindings, span)?,
                item: item.clone(),
                endless: *endless,
            },
            Iter::Stacked(stack) => Iter::Stacked(self.duplicate_state(&vec![("", stack.clone())], span)?.remove(0).1),
            Iter::Adapted { inner, code, bindings, shape } => Iter::Adapted {
                inner: self.duplicate(inner, span)?,
                code: code.clone(),
                bindings: self.duplicate_state(bindings, span)?,
                shape: *shape,
            },
            Iter::Zip(a, b, surplus) => Iter::Zip(self.duplicate(a, span)?, self.duplicate(b, span)?, *surplus),
            Iter::Chain(a, b) => Iter::Chain(self.duplicate(a, span)?, self.duplicate(b, span)?),
            Iter::Flat(inner) => Iter::Flat(self.duplicate(inner, span)?),
            Iter::Take(inner, left) => Iter::Take(self.duplicate(inner, span)?, self.duplicate_plain(*left, span)),
        }))
    }

    fn duplicate_source(&mut self, source: &Source, span: Span) -> Source {
        let mut copy = source.clone();
        copy.real_iterators_mut().into_iter().for_each(|var| *var = self.duplicate_plain(*var, span));
        copy
    }

    fn duplicate_plain(&mut self, var: VarId, span: Span) -> VarId {
        let (name, ty) = (self.name(var), self.vars[var].ty.clone());
        let copy = self.define("items", ty, Init::Opaque(quote!(::core::clone::Clone::clone(&#name))), span);
        self.vars[copy].mutable = true;
        self.detail(copy).endless = self.about(var).endless;
        copy
    }

    fn duplicate_state(&mut self, bindings: &Bindings, span: Span) -> Result<Bindings> {
        let copies = bindings.iter().map(|(name, value)| {
            let Value::Variable(_) = value else { return Ok((*name, value.clone())) };
            let copy = self.template(quote!(state.clone()), &[("state", value.clone())], &Want::ANY)?;
            Ok((*name, self.state(copy, span)?))
        });
        copies.collect()
    }
}
