//! Iterator adaptors. Those on items that can be had by position stay arithmetic on the index.

use super::access::{Access, Demand, Outline, Surplus, indexing_skips};
use super::iter::{Bindings, Iter, Shape, Source, indexed};
use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, refuse, refuse_at};
use crate::ir::{Atom, Init, Ty, VarId};
use proc_macro2::Span;
use quote::quote;
use std::rc::Rc;
use syn::{Expr, Result};

/// The first `count` items of `source`. Each of its `parts` has a length, and may have effects.
fn shortened(source: Source, count: Atom, parts: &[(&Source, &Atom, bool)]) -> Rc<Iter> {
    let longer = parts.iter().filter(|(part, len, acts)| *acts && part.has_closures() && **len != count);
    let longer: Vec<_> = longer.map(|&(part, len, _)| (part.clone(), len.clone())).collect();
    if longer.is_empty() {
        return indexed(source, count);
    }
    indexed(Source::Shortened { inner: Box::new(source), count: count.clone(), longer }, count)
}

impl Lowerer {
    pub(super) fn zip(&mut self, a: Rc<Iter>, b: Rc<Iter>, outlines: [Outline; 2], span: Span) -> Result<Rc<Iter>> {
        let ([first, second], both) = (outlines, outlines[0].with(outlines[1]));
        if let (Iter::Indexed { source: left, count: m }, Iter::Indexed { source: right, count: n }) = (&*a, &*b)
            && (!left.has_closures() || (both.access == Some(Access::Random) && (!first.acts() || indexing_skips())))
        {
            let count = self.apply("min", m, n);
            let sides =
                [(left, m, first), (right, n, second)].map(|(source, len, outline)| (source, len, outline.acts()));
            return Ok(shortened(Source::Zip(Box::new(left.clone()), Box::new(right.clone())), count, &sides));
        }
        let (a, surplus) = match (both.access, second.access, &*a) {
            _ if !first.acts() => (a, Surplus::Made),
            (Some(Access::Sequential), ..) => (a, Surplus::Made),
            (Some(Access::Random), ..) if indexing_skips() => (a, Surplus::SkippedFrom(Demand::Steps)),
            (Some(_), ..) => (a, Surplus::SkippedFrom(Demand::Collects)),
            (None, Some(access), &Iter::Plain(var)) => (self.leading(var, span), Surplus::LeftToStd(access)),
            (None, ..) if self.has_effects(&a) => {
                let message = "the closure before this `zip` has effects, and how often std runs it depends on a type \
                               that cotangent cannot see; swap the two sides, or collect one into a `Vec` first";
                return refuse_at(span, message);
            }
            (None, ..) => (a, Surplus::Made),
        };
        let (is_fresh, b) = (matches!(*b, Iter::Indexed { .. }), self.stateful(b, span)?);
        if let Iter::Cursor { position, .. } = *b {
            self.detail(position).is_fresh = is_fresh;
        }
        Ok(Rc::new(Iter::Zip(a, b, surplus)))
    }

    /// A plain iterator, in a form that can be handed to std's `zip` at the end.
    fn leading(&mut self, plain: VarId, span: Span) -> Rc<Iter> {
        let name = self.name(plain);
        let code = quote!(__ad::leading(::core::iter::IntoIterator::into_iter(#name)));
        let var = self.define("items", Ty::Unknown, Init::Opaque(code), span);
        self.vars[var].mutable = true;
        *self.detail(var) = self.about(plain).clone();
        Rc::new(Iter::Plain(var))
    }

    /// An iterator that remembers how far it has got.
    pub(super) fn stateful(&mut self, iter: Rc<Iter>, span: Span) -> Result<Rc<Iter>> {
        Ok(Rc::new(match &*iter {
            Iter::Indexed { source, count } => {
                let position = self.define("position", Ty::Int, Init::Opaque(quote!(0_usize)), span);
                self.vars[position].mutable = true;
                Iter::Cursor { source: source.clone(), count: count.clone(), position }
            }
            Iter::Adapted { inner, code, bindings, shape } => Iter::Adapted {
                inner: self.stateful(inner.clone(), span)?,
                code: code.clone(),
                bindings: bindings.clone(),
                shape: *shape,
            },
            Iter::Zip(a, b, surplus) => Iter::Zip(self.stateful(a.clone(), span)?, b.clone(), *surplus),
            Iter::Chain(a, b) => Iter::Chain(self.stateful(a.clone(), span)?, self.stateful(b.clone(), span)?),
            Iter::Take(inner, left) => Iter::Take(self.stateful(inner.clone(), span)?, *left),
            Iter::Flat(_) => return self.buffered(&iter, false, span).and_then(|items| self.stateful(items, span)),
            Iter::Cursor { .. } | Iter::Plain(_) | Iter::Generated { .. } | Iter::Stacked(_) => return Ok(iter),
        }))
    }

    pub(super) fn adapt(&mut self, inner: Rc<Iter>, call: &syn::ExprMethodCall, args: &[&Expr]) -> Result<Rc<Iter>> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let positional = match &*inner {
            Iter::Indexed { source, count } => Some((Box::new(source.clone()), count.clone())),
            _ => None,
        };
        let free = positional.clone().filter(|(source, _)| source.is_free(false));
        let counter = |this: &mut Self, start: &Atom| {
            let start = this.vars.code(start);
            this.state(
                Operand::passive(quote!(::core::convert::identity::<usize>(#start)), Ty::Int, Form::Effect, span)
                    .into(),
                span,
            )
        };
        let mut bindings: Bindings = Vec::new();
        let (code, shape) = match (name.as_str(), args) {
            ("zip", [other]) => {
                let outlines = [self.outline(&call.receiver), self.outline(other)];
                return self.iterator(other).and_then(|other| self.zip(inner, other, outlines, span));
            }
            ("chain", [other]) => return Ok(Rc::new(Iter::Chain(inner, self.iterator(other)?))),
            ("flatten", []) => return Ok(Rc::new(Iter::Flat(inner))),
            ("peekable", []) => return self.peekable(&inner, span),
            ("cycle", []) => return self.cycle(&inner, &call.method),
            ("fuse", []) => return Ok(inner),
            ("rev", []) => return self.reversed(&inner, call),
            ("enumerate", []) => match positional {
                Some((source, count)) => return Ok(indexed(Source::Enumerate(source), count)),
                None => {
                    bindings.push(("state", counter(self, &Atom::int(0))?));
                    (
                        quote!({
                            let position = state;
                            state += 1;
                            (position, item)
                        }),
                        Shape::Ordered,
                    )
                }
            },
            ("take" | "skip" | "step_by", [amount]) => {
                let amount = self.index(amount)?;
                match (name.as_str(), positional, free) {
                    ("take", Some((source, count)), _) => {
                        let whole = (&*source, &count, self.outline(&call.receiver).acts());
                        return Ok(shortened((*source).clone(), self.apply("min", &count, &amount), &[whole]));
                    }
                    ("skip", _, Some((inner, count))) => {
                        let count = self.apply("saturating_sub", &count, &amount);
                        return Ok(indexed(Source::Strided { inner, start: amount, stride: Atom::int(1) }, count));
                    }
                    ("step_by", _, Some((inner, count))) => {
                        let count = self.apply("div_ceil", &count, &amount);
                        return Ok(indexed(Source::Strided { inner, start: Atom::int(0), stride: amount }, count));
                    }
                    ("take", ..) => {
                        let Value::Variable(left) = counter(self, &amount)? else { return Ok(inner) };
                        return Ok(Rc::new(Iter::Take(inner, left)));
                    }
                    ("skip", ..) => {
                        bindings.push(("state", counter(self, &amount)?));
                        (
                            quote!({
                                if state > 0 {
                                    state -= 1;
                                    continue;
                                }
                                item
                            }),
                            Shape::Ordered,
                        )
                    }
                    _ => {
                        bindings.extend([
                            ("state", counter(self, &Atom::int(0))?),
                            ("stride", self.read_atom(&amount, Ty::Int, span).into()),
                        ]);
                        (
                            quote!({
                                if state > 0 {
                                    state -= 1;
                                    continue;
                                }
                                state = stride - 1;
                                item
                            }),
                            Shape::Ordered,
                        )
                    }
                }
            }
            ("copied", []) => (quote!(__ad::copied(item)), Shape::OneEach),
            ("cloned", []) => (quote!((*item).clone()), Shape::OneEach),
            ("scan", [start, function]) => {
                let start = self.value(start, &Want::ANY)?;
                bindings.extend([("state", self.state(start, span)?), ("a", self.callable(function)?)]);
                (
                    quote!(match a(&mut state, item) {
                        Some(item) => item,
                        None => break,
                    }),
                    Shape::Ordered,
                )
            }
            (_, [function]) => {
                bindings.push(("a", self.callable(function)?));
                match name.as_str() {
                    "map" | "flat_map" => (quote!(a(item)), Shape::OneEach),
                    "inspect" => (
                        quote!({
                            a(&item);
                            item
                        }),
                        Shape::OneEach,
                    ),
                    "filter" => (
                        quote!({
                            if !__ad::test(a(&item)) {
                                continue;
                            }
                            item
                        }),
                        Shape::AtMostOneEach,
                    ),
                    "filter_map" => (
                        quote!(match a(item) {
                            Some(item) => item,
                            None => continue,
                        }),
                        Shape::AtMostOneEach,
                    ),
                    "take_while" => (
                        quote!({
                            if !__ad::test(a(&item)) {
                                break;
                            }
                            item
                        }),
                        Shape::Ordered,
                    ),
                    "map_while" => (
                        quote!(match a(item) {
                            Some(item) => item,
                            None => break,
                        }),
                        Shape::Ordered,
                    ),
                    _ => {
                        bindings.push((
                            "state",
                            self.state(Operand::passive(quote!(true), Ty::Plain, Form::Literal, span).into(), span)?,
                        ));
                        (
                            quote!({
                                if state && __ad::test(a(&item)) {
                                    continue;
                                }
                                state = false;
                                item
                            }),
                            Shape::Ordered,
                        )
                    }
                }
            }
            _ => {
                return refuse(
                    &call.method,
                    format!(
                        "`{name}` is not supported on an iterator over active values; write the loop out, or collect it first"
                    ),
                );
            }
        };
        let adapted = match (&*inner, shape) {
            (Iter::Indexed { source, count }, Shape::OneEach) => {
                indexed(Source::Adapted(Box::new(source.clone()), code, bindings), count.clone())
            }
            _ => Rc::new(Iter::Adapted { inner, code, bindings, shape }),
        };
        Ok(if name == "flat_map" { Rc::new(Iter::Flat(adapted)) } else { adapted })
    }

    pub(super) fn reversed(&mut self, iter: &Iter, call: &syn::ExprMethodCall) -> Result<Rc<Iter>> {
        if let Iter::Zip(a, b, _) = iter
            && let (Iter::Indexed { source: left, count: m }, Iter::Cursor { source: right, count: n, position }) =
                (&**a, &**b)
            && self.about(*position).is_fresh
        {
            let pairs = Source::Zip(Box::new(left.clone()), Box::new(right.clone()));
            let pairs = shortened(pairs, self.apply("min", m, n), &[(left, m, true), (right, n, true)]);
            return self.reversed(&pairs, call);
        }
        Ok(Rc::new(match iter {
            Iter::Indexed { source, count } if source.is_free(true) => Iter::Indexed {
                source: Source::Reversed(Box::new(source.clone()), count.clone()),
                count: count.clone(),
            },
            Iter::Indexed { source: Source::Adapted(inner, code, bindings), count } if !bindings.is_empty() => {
                // The closure runs in the order of the loop, whatever its items have to do.
                let inner = self.reversed(&Iter::Indexed { source: (**inner).clone(), count: count.clone() }, call)?;
                let (code, bindings) = (code.clone(), bindings.clone());
                match &*inner {
                    Iter::Indexed { source, count } => {
                        return Ok(indexed(Source::Adapted(Box::new(source.clone()), code, bindings), count.clone()));
                    }
                    _ => Iter::Adapted { inner, code, bindings, shape: Shape::OneEach },
                }
            }
            Iter::Adapted { inner, code, bindings, shape } if *shape != Shape::Ordered => Iter::Adapted {
                inner: self.reversed(inner, call)?,
                code: code.clone(),
                bindings: bindings.clone(),
                shape: *shape,
            },
            Iter::Chain(a, b) => Iter::Chain(self.reversed(b, call)?, self.reversed(a, call)?),
            Iter::Plain(var) => {
                let (name, lenders) = (self.name(*var), self.about(*var).lenders.clone());
                let reversed = Operand {
                    lenders,
                    ..Operand::passive(quote!(#name.rev()), Ty::Unknown, Form::Effect, call.method.span())
                };
                return self.items_of(reversed.into(), call.method.span());
            }
            _ => return self.buffered_backwards(iter, call.method.span()),
        }))
    }
}
