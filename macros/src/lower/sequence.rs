//! The primitive methods of slices, arrays, `Vec` and `VecDeque`.

use super::Lowerer;
use super::operand::{Form, Operand, Value, Want};
use super::std_methods::SORTS;
use crate::ir::{Atom, Init, SeqKind, Step, Ty};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Result};

impl Lowerer {
    pub(super) fn sequence_method(
        &mut self,
        receiver: &Operand,
        (kind, element): (SeqKind, &Ty),
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, span, code) = (method.to_string(), method.span(), &receiver.code);
        let mutable = name.ends_with("_mut");
        let borrow = if mutable { quote!(&mut) } else { quote!(&) };
        let template = match (name.strip_suffix("_mut").unwrap_or(&name), args) {
            ("first" | "front", []) => Some(quote!(if value.is_empty() { None } else { Some(#borrow value[0]) })),
            ("last" | "back", []) => {
                Some(quote!({ let n = value.len(); if n == 0 { None } else { Some(#borrow value[n - 1]) } }))
            }
            ("get", [index]) if !matches!(super::bare(index), Expr::Range(_)) => {
                Some(quote!({ let i: usize = a; if i < value.len() { Some(#borrow value[i]) } else { None } }))
            }
            ("get", [_]) if !mutable => {
                let range =
                    self.discrete(args[0]).and_then(|range| self.bind(&Operand { ty: Ty::Plain, ..range }, "range"))?;
                let bounds = &range.code;
                let fits =
                    Operand::passive(quote!(#code.get(#bounds.clone()).is_some()), Ty::Plain, Form::Effect, span);
                let values = [("value", receiver.clone().into()), ("range", range.into()), ("fits", fits.into())];
                return self.template(quote!(if fits { Some(&value[range]) } else { None }), &values, want).map(Some);
            }
            ("split_first", []) if !mutable => {
                Some(quote!(if value.is_empty() { None } else { Some((&value[0], &value[1..])) }))
            }
            ("split_last", []) if !mutable => Some(quote!({
                let n = value.len();
                if n == 0 { None } else { Some((&value[n - 1], &value[..n - 1])) }
            })),
            _ => None,
        };
        if let Some(template) = template {
            return self.expand(template, receiver, args, want).map(Some);
        }
        Ok(Some(match (name.as_str(), args) {
            ("to_vec" | "into_vec", []) => {
                self.copy(receiver, quote!(#code.#method()), element.clone().seq(SeqKind::Vec))?
            }
            ("into_boxed_slice", []) => self.copy(receiver, quote!(#code.#method()), Ty::Unknown)?,
            ("as_slice" | "as_mut_slice" | "as_ref" | "as_mut", []) if kind != SeqKind::Deque => {
                let ty = element.clone().seq(SeqKind::Slice).reference(name.contains("mut"));
                self.view(receiver, quote!(#code.#method()), ty).into()
            }
            ("map", [function]) if kind == SeqKind::Array => {
                self.array_from_fn(function, Some(&receiver.peeled()), want, span)?
            }
            ("split_at" | "split_at_mut", [middle]) => self.split(receiver, method, middle)?,
            ("push" | "push_back" | "ad_push", [argument]) => {
                let value = self.operand(argument, &Want::of(element))?;
                self.push_onto(receiver, method, value, None)?;
                Operand::unit().into()
            }
            ("extend", [items]) => {
                let push = match kind {
                    SeqKind::Vec => quote!(push),
                    SeqKind::Deque => quote!(push_back),
                    _ => quote!(ad_push),
                };
                let items = Value::Iter(self.iterator(items)?);
                let code = quote!(for item in items { value.#push(__ad::owned(item)); });
                self.demand = Some(super::access::Demand::Collects);
                self.template(code, &[("value", receiver.clone().into()), ("items", items)], want)?
            }
            ("pop" | "pop_back", []) => {
                let popped = self.define("t", element.clone().option(), Init::Opaque(quote!(#code.#method())), span);
                let (popped, end) =
                    (self.read_var(popped, span), self.length(&Operand { place: None, ..receiver.clone() }));
                let (block, ()) = self.nested(|this| {
                    let shadow = this.take_shadow(&this.nth(receiver, &end))?;
                    this.store_shadow(&popped.project(quote!(), Step::Payload, element.clone()), &shadow)
                })?;
                let test = &popped.code;
                self.push(crate::ir::Stmt::Branch {
                    head: crate::ir::Head::If(quote!(#test.is_some())),
                    arms: vec![block, Vec::new()],
                });
                Operand { active: receiver.active && !element.is_discrete(), ..popped }.into()
            }
            ("swap", [i, j]) => {
                let (i, j) = (self.index(i)?, self.index(j)?);
                let (first, second) = (self.vars.code(&i), self.vars.code(&j));
                self.plain(quote!(#code.swap(#first, #second)));
                self.swap_shadows(&self.nth(receiver, &i), &self.nth(receiver, &j))?;
                Operand::unit().into()
            }
            (name, [_] | [_, _]) if SORTS.contains(&name) => self.sort(receiver, method, args, want)?,
            ("retain", [_]) => {
                let code = quote!({
                    let mut kept = 0_usize;
                    for i in 0..value.len() {
                        if __ad::test(a(&value[i])) {
                            value.swap(kept, i);
                            kept += 1;
                        }
                    }
                    value.truncate(kept);
                });
                self.expand(code, receiver, args, want)?
            }
            ("each_ref", []) if kind == SeqKind::Array => {
                self.copy(receiver, quote!(#code.#method()), element.clone().reference(false).seq(kind))?
            }
            ("as_flattened", []) => {
                let copy = self.template(quote!(value.concat()), &[("value", receiver.clone().into())], &Want::ANY)?;
                let copy = self.operand_of(copy, span)?;
                let ty = element.element().cloned().unwrap_or_default().seq(SeqKind::Slice).reference(false);
                self.view(&copy, quote!(#code.#method()), ty).into()
            }
            ("clear", []) => {
                self.plain(quote!(#code.clear()));
                self.store_shadow(&receiver.peeled(), &Operand::unit())?;
                Operand::unit().into()
            }
            ("reserve" | "reserve_exact" | "shrink_to_fit", _) => {
                let args = args.iter().map(|argument| Ok(self.discrete(argument)?.code)).collect::<Result<Vec<_>>>()?;
                Operand::passive(quote!(#code.#method(#(#args),*)), Ty::unit(), Form::Effect, span).into()
            }
            ("copy_from_slice" | "clone_from_slice", [source]) => {
                let source = self.operand(source, &Want::ANY)?;
                let source = self.stable(source)?;
                let argument = &source.code;
                self.plain(quote!(#code.#method(#argument)));
                let len = self.length(receiver);
                let whole =
                    if kind == SeqKind::Slice { receiver.peeled() } else { self.span(receiver, &Atom::int(0), &len) };
                self.overwrite(&whole, &source)?;
                Operand::unit().into()
            }
            _ => return Ok(None),
        }))
    }

    /// The shadow's part of copying `source` over `destination`, which may be parts of one variable.
    pub(super) fn overwrite(&mut self, destination: &Operand, source: &Operand) -> Result<()> {
        let root = |operand: &Operand| operand.place.as_ref().map(|place| place.root);
        let source = &Operand { is_referent: true, ..source.peeled() };
        if !source.active || root(source) != root(destination) {
            return self.store_shadow(destination, source);
        }
        let copy = self.define("t", source.ty.peeled().clone(), Init::ShadowOnly, source.span);
        self.initialise(self.place_of(copy), source)?;
        self.store_shadow(destination, &self.read_var(copy, source.span))
    }

    /// One of [`SORTS`], as the swaps that it comes to.
    fn sort(&mut self, receiver: &Operand, method: &Ident, args: &[&Expr], want: &Want) -> Result<Value> {
        let (code, span, mut values) = (&receiver.code, method.span(), vec![("value", receiver.clone().into())]);
        let (mut arguments, mut result) = (Vec::new(), TokenStream::new());
        if let [position, _] = args {
            let position = self.index(position)?;
            arguments.push(self.vars.code(&position));
            values.push(("n", self.read_atom(&position, Ty::Int, span).into()));
            result = quote! {
                let (below, rest) = value.split_at_mut(n);
                let (middle, above) = rest.split_at_mut(1);
                (below, &mut middle[0], above)
            };
        }
        arguments.extend(args.last().map(|function| self.cut(function)).transpose()?.map(|function| function.code));
        let swaps = quote!(__ad::Order(&#code[..]).#method(#(#arguments),*));
        let swaps = Operand::passive(swaps, Ty::Int.seq(SeqKind::Vec), Form::Effect, span);
        values.push(("swaps", self.bind(&swaps, "swaps")?.into()));
        self.template(quote!({ for i in 0..swaps.len() { value.swap(i, swaps[i]); } #result }), &values, want)
    }

    fn split(&mut self, receiver: &Operand, method: &Ident, middle: &Expr) -> Result<Value> {
        let (span, middle) = (method.span(), self.index(middle)?);
        let len = self.length(receiver);
        let (code, at) = (&receiver.code, self.vars.code(&middle));
        let halves = self.define("halves", Ty::Plain, Init::Opaque(quote!(#code.#method(#at))), span);
        let (halves, rest) = (self.name(halves), self.subtract(&len, &middle));
        let parts = [(quote!(#halves.0), Atom::int(0), middle.clone()), (quote!(#halves.1), middle, rest)];
        let parts = parts.map(|(code, start, len)| {
            let part = self.span(receiver, &start, &len);
            self.view(&part, code, part.ty.clone().reference(method == "split_at_mut")).into()
        });
        Ok(Value::Tuple(parts.into()))
    }

    /// `sequence.push(value)`, where the new element's position may be known.
    pub(super) fn push_onto(
        &mut self,
        sequence: &Operand,
        method: &Ident,
        value: Operand,
        position: Option<Atom>,
    ) -> Result<()> {
        let root = sequence.place.as_ref().map(|place| place.root);
        let value = if value.form == Form::Effect || value.place.as_ref().map(|place| place.root) == root {
            self.bind(&value, "t")?
        } else {
            value
        };
        if let Some(var) = self.whole_var(sequence)
            && let Ty::Seq(kind, element) = self.vars[var].ty.clone()
        {
            self.vars[var].ty = element.or(&value.ty).seq(kind);
        }
        let traced = value.active || self.lends(&value);
        let position = position.or_else(|| traced.then(|| self.length(&Operand { place: None, ..sequence.clone() })));
        let (target, code) = (&sequence.code, &value.code);
        self.plain(quote!(#target.#method(#code)));
        root.iter().for_each(|&root| self.disturb(root));
        match position.filter(|_| traced) {
            Some(position) => {
                let ty = sequence.ty.element().map_or(Ty::Unknown, |element| element.or(&value.ty));
                self.store_shadow(&sequence.project(quote!(), Step::Index(position), ty), &value)
            }
            None => Ok(()),
        }
    }
}
