//! The primitive methods of `Option`, `Result`, slices, `Vec` and maps.
//!
//! Only what a loop must see through, or what cannot be written in other terms, is here. The rest
//! of std is ordinary `#[autodiff]` code in the runtime, and is called like any other method.

use super::Lowerer;
use super::operand::{Form, Operand, Value, Want};
use crate::ir::{Atom, Callee, Init, SeqKind, Step, Ty};
use crate::scalar_rules::PREDICATES;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Result};

/// Methods whose result holds no float, and which change nothing.
const QUERIES: [&str; 24] = [
    "len",
    "is_empty",
    "capacity",
    "contains",
    "contains_key",
    "is_sorted",
    "is_sorted_by",
    "is_sorted_by_key",
    "partition_point",
    "binary_search",
    "binary_search_by",
    "binary_search_by_key",
    "starts_with",
    "ends_with",
    "is_some",
    "is_none",
    "is_ok",
    "is_err",
    "is_some_and",
    "is_none_or",
    "is_ok_and",
    "is_err_and",
    "to_string",
    "cmp",
];

/// The methods that put a slice in order.
const SORTS: [&str; 6] = [
    "sort_by",
    "sort_unstable_by",
    "sort_by_key",
    "sort_unstable_by_key",
    "sort_by_cached_key",
    "select_nth_unstable_by",
];

/// Primitives that are taken to be a slice's, or a `Vec`'s, on any receiver. rustc confirms it.
const SLICE_ONLY: [&str; 8] =
    ["split_at", "split_at_mut", "split_first", "split_last", "extend", "reserve", "shrink_to_fit", "as_flattened"];

/// A combinator as code over `value` and its arguments `a` and `b`. `fallible` is `Some` if it is
/// known whether the value is a `Result`.
fn combinator(name: &str, arity: usize, is_result: Option<bool>, is_known: bool) -> Option<TokenStream> {
    let (present, absent, error) = if is_result == Some(true) {
        (quote!(Ok), quote!(Err(error)), quote!(error))
    } else {
        (quote!(Some), quote!(None), quote!())
    };
    Some(match (name, arity) {
        ("unwrap_or", 1) => quote!(match __ad::branch(value) {
            Ok(inner) => inner,
            Err(_) => a,
        }),
        ("unwrap_or_default", 0) => quote!(match __ad::branch(value) {
            Ok(inner) => inner,
            Err(_) => ::core::default::Default::default(),
        }),
        ("unwrap_or_else", 1) => quote!(match value { #present(inner) => inner, #absent => a(#error) }),
        ("map_or", 2) => quote!(match __ad::branch(value) {
            Ok(inner) => b(inner),
            Err(_) => a,
        }),
        ("map_or_else", 2) => quote!(match value { #present(inner) => b(inner), #absent => a(#error) }),
        ("and_then", 1) => quote!(match __ad::branch(value) {
            Ok(inner) => a(inner),
            Err(rest) => __ad::from_residual(rest),
        }),
        ("or_else", 1) => quote!(match value { #present(inner) => #present(inner), #absent => a(#error) }),
        _ if !is_known => return None,
        ("map", 1) if is_result == Some(true) => quote!(match value {
            Ok(inner) => Ok(a(inner)),
            Err(error) => Err(error),
        }),
        ("map", 1) => quote!(match value {
            Some(inner) => Some(a(inner)),
            None => None,
        }),
        ("filter", 1) => quote!(match value {
            Some(inner) =>
                if a(&inner) {
                    Some(inner)
                } else {
                    None
                },
            None => None,
        }),
        _ => return None,
    })
}

impl Lowerer {
    pub(super) fn std_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, span, code) = (method.to_string(), method.span(), &receiver.code);
        let ty = receiver.ty.peeled().clone();
        let takes_range = name == "get" && matches!(args, [index] if matches!(super::bare(index), Expr::Range(_)));
        // A vector is extended by a coordinate.
        let is_coordinate = name == "extend" && matches!(args, [argument] if self.guess(argument).is_float());
        let is_of_slices = takes_range || SLICE_ONLY.contains(&name.as_str()) || SORTS.contains(&name.as_str());
        let traced = receiver.active || receiver.place.as_ref().is_some_and(|place| self.is_followed(place.root));
        if *receiver.ty.peeled() == Ty::Unknown && name == "extend" {
            let hinted = self.with_hint(receiver.clone());
            if let Ty::Map(_) = hinted.ty.peeled() {
                return self.map_method(&hinted, method, args, want);
            }
        }
        if ty.is_opaque()
            && is_of_slices
            && !is_coordinate
            && (traced || args.iter().any(|argument| !self.is_passive(&self.scan(argument).1)))
        {
            let slice = Operand { ty: Ty::Unknown.seq(SeqKind::Slice), ..receiver.peeled() };
            self.plain(quote!(__ad::len(&#code)));
            return self.std_method(&slice, method, args, want);
        }
        let is_std = matches!(ty, Ty::Seq(..) | Ty::Map(_) | Ty::Option(_) | Ty::Result(_) | Ty::Tuple(_));
        let is_query = QUERIES.contains(&name.as_str()) || PREDICATES.contains(&name.as_str());
        if name == "keys" && args.is_empty() && (is_std || ty == Ty::Unknown) {
            let keys = quote!(__ad::keys((*&#code).#method()));
            return Ok(Some(Operand::passive(keys, Ty::Iterator(Box::default()), Form::Effect, span).into()));
        }
        // A vector's `len` is a float.
        if is_query && (is_std || (ty.is_opaque() && name != "len")) {
            let args = args.iter().map(|argument| Ok(self.cut(argument)?.code)).collect::<Result<Vec<_>>>()?;
            let ty = match name.as_str() {
                "len" | "capacity" | "partition_point" => Ty::Int,
                "partial_cmp" => Ty::Plain.option(),
                _ => Ty::Plain,
            };
            let by_value = name.ends_with("_and") || name.ends_with("_or");
            let code = if by_value { quote!(#code.#method(#(#args),*)) } else { quote!((*&#code).#method(#(#args),*)) };
            let code = if is_std || name.starts_with("binary") { code } else { quote!(__ad::discrete(#code)) };
            return Ok(Some(Operand::passive(code, ty, Form::Effect, span).into()));
        }
        if matches!(name.as_str(), "clone" | "to_owned") && args.is_empty() {
            let ty = match ty {
                Ty::Seq(SeqKind::Slice, element) if name == "to_owned" => element.seq(SeqKind::Vec),
                Ty::Seq(SeqKind::Slice, _) | Ty::Named => Ty::Unknown,
                ty => ty,
            };
            return self.copy(receiver, quote!(#code.#method()), ty).map(Some);
        }
        match (&ty, name.as_str(), args) {
            (Ty::View, "as_ref", []) => {
                let function = Callee::Associated(syn::parse_quote_spanned!(span=> __ad::AsSlice::ad_slice));
                let argument = if receiver.ty.is_ref() { receiver.clone() } else { receiver.borrowed(false) };
                let slice = self.emit_call(function, vec![argument.into()], want, span)?;
                Ok(Some(Operand { ty: Ty::Unknown.seq(SeqKind::Slice).reference(false), ..slice }.into()))
            }
            (_, "clone_from" | "clone_into", [other]) => {
                let other = self.operand(other, &Want::ANY).and_then(|other| self.stable(other))?;
                let argument = &other.code;
                self.plain(quote!(#code.#method(#argument)));
                let (to, from) = if name == "clone_from" { (receiver, &other) } else { (&other, receiver) };
                self.overwrite(&to.peeled(), from).map(|()| Some(Operand::unit().into()))
            }
            (Ty::Plain | Ty::Unknown, "then" | "then_some", [argument]) if !receiver.active || ty == Ty::Plain => {
                let code = if name == "then" {
                    quote!(if value { Some(a()) } else { None })
                } else {
                    quote!(if value { Some(a) } else { None })
                };
                self.expand(code, receiver, &[argument], want).map(Some)
            }
            (Ty::Option(_) | Ty::Result(_) | Ty::Unknown | Ty::Named, ..) => {
                self.fallible_method(receiver, method, args, want)
            }
            (Ty::Seq(kind, element), ..) => self.sequence_method(receiver, (*kind, element), method, args, want),
            (Ty::Map(_), ..) => self.map_method(receiver, method, args, want),
            _ => Ok(None),
        }
    }

    /// A copy of `value`, made by `code`. It does not count as moving the original.
    pub(super) fn copy(&mut self, value: &Operand, code: TokenStream, ty: Ty) -> Result<Value> {
        let var = self.define("t", ty, Init::Opaque(code), value.span);
        self.detail(var).temporary = true;
        if let Some(from) = value.source() {
            self.active.insert(var);
            self.push(crate::ir::Stmt::Move { to: self.place_of(var), from: Some(from), last_use: false });
        }
        Ok(self.read_var(var, value.span).into())
    }

    /// Lowers `code`, in which the receiver is `value` and the arguments are `a` and `b`.
    pub(super) fn expand(
        &mut self,
        code: TokenStream,
        receiver: &Operand,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Value> {
        let receiver = self.before(receiver.clone().into(), args)?;
        let mut values = vec![("value", receiver)];
        for (name, argument) in ["a", "b"].into_iter().zip(args) {
            let is_called = code.to_string().replace(' ', "").contains(&format!("{name}("));
            let value = if is_called { self.callable(argument)? } else { self.value(argument, &Want::ANY)? };
            values.push((
                name,
                match value {
                    Value::Operand(operand) if !is_called && operand.form == Form::Effect => {
                        self.bind(&operand, "t")?.into()
                    }
                    other => other,
                },
            ));
        }
        self.template(code, &values, &Want::of(&want.ty))
    }

    fn fallible_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, code, ty) = (method.to_string(), &receiver.code, receiver.ty.peeled());
        let is_known = !ty.is_opaque();
        let payload = match ty {
            Ty::Option(payload) | Ty::Result(payload) => (**payload).clone(),
            _ => Ty::Unknown,
        };
        // The closure that handles the absent case takes the error, if there is one.
        let is_result = match (ty, args.first().map(|argument| super::bare(argument))) {
            (Ty::Result(_), _) => Some(true),
            (Ty::Option(_), _) => Some(false),
            (_, Some(Expr::Closure(closure))) => Some(closure.inputs.len() == 1),
            _ => None,
        };
        if let Some(template) = combinator(&name, args.len(), is_result, is_known) {
            return self.expand(template, &receiver.peeled(), args, want).map(Some);
        }
        let passed = |this: &mut Self| -> Result<TokenStream> {
            let args = args.iter().map(|argument| Ok(this.cut(argument)?.code)).collect::<Result<Vec<_>>>()?;
            Ok(quote!(#code.#method(#(#args),*)))
        };
        Ok(Some(match (name.as_str(), args.len()) {
            ("unwrap", 0) | ("expect", 1) => passed(self).and_then(|code| self.unwrapped(receiver, code, want))?.into(),
            ("err", 0) => {
                let code = quote!(match value {
                    Ok(_) => None,
                    Err(error) => Some(error),
                });
                self.expand(code, &receiver.peeled(), args, want)?
            }
            ("ok", 0) => passed(self).and_then(|code| self.rewrapped(receiver, code, payload.option()))?.into(),
            ("ok_or" | "ok_or_else" | "map_err", 1) => {
                let code = passed(self)?;
                let result = self.tainted(code, Ty::Result(Box::new(payload)), method.span());
                let inner = |whole: &Operand| whole.project(quote!(), Step::Payload, Ty::Unknown);
                self.store_shadow(&Operand { active: false, ..inner(&result) }, &inner(receiver))?;
                result.into()
            }
            ("copied" | "cloned", 0) => {
                let ty = if is_known { payload.peeled().clone().option() } else { Ty::Unknown };
                passed(self).and_then(|code| self.copy(receiver, code, ty))?
            }
            ("as_deref", 0) => passed(self).and_then(|code| self.rewrapped(receiver, code, Ty::Unknown))?.into(),
            ("as_ref" | "as_mut" | "as_deref_mut", 0) if is_known || name != "as_ref" || *ty == Ty::Unknown => {
                let mutable = name.ends_with("mut");
                let ty = match ty {
                    Ty::Option(_) if !name.contains("deref") => payload.reference(mutable).option(),
                    _ => Ty::Unknown,
                };
                if let Some(place) = receiver.place.as_ref().filter(|_| mutable && ty == Ty::Unknown) {
                    self.detail(place.root).lent_untyped = true;
                }
                passed(self).map(|code| self.view(receiver, code, ty))?.into()
            }
            ("take", 0) | ("replace", 1) if is_known => {
                let new = args
                    .iter()
                    .map(|argument| self.value(&syn::parse_quote!(Some(#argument)), &Want::ANY))
                    .next()
                    .transpose()?;
                let new = new
                    .map(|new| self.operand_of(new, method.span()).and_then(|new| self.bind(&new, "t")))
                    .transpose()?;
                let (place, filler) =
                    (receiver.peeled(), new.as_ref().map_or(quote!(__ad::None), |new| new.code.clone()));
                let target = &place.code;
                self.replace(&place, new.as_ref(), quote!(__ad::mem::replace(&mut #target, #filler)), method.span())?
                    .into()
            }
            _ => return Ok(None),
        }))
    }

    fn sequence_method(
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
    fn overwrite(&mut self, destination: &Operand, source: &Operand) -> Result<()> {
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
