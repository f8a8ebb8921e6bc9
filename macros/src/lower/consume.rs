//! The methods that consume an iterator.

use super::access::Demand;
use super::drive::Context;
use super::guess::ADAPTORS;
use super::iter::{Iter, Source};
use super::operand::{Operand, Value, Want};
use super::{Lowerer, bare, refuse};
use crate::ir::{Init, SeqKind, Stmt, Ty, type_arguments};
use crate::names::at;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::rc::Rc;
use syn::{Expr, Result};

/// A consumer as code over `items`, and its arguments `a` and `b`.
fn consumer(name: &str, arity: usize) -> Option<TokenStream> {
    let best = |keeps: TokenStream| {
        quote!({
                   let mut best = None;
                   for item in items {
        let item = __ad::whole(item);
                       __ad::holds_like(&best, &item);
                       best = Some(match best { Some(held) => if #keeps { held } else { item }, None => item });
                   }
                   best
               })
    };
    Some(match (name, arity) {
        ("for_each", 1) => quote!(for item in items {
            a(item);
        }),
        ("try_for_each", 1) => quote!('each: {
            for item in items {
                let outcome = a(item);
                if __ad::test(__ad::failed(&outcome)) {
                    break 'each outcome;
                }
            }
            __ad::succeed(())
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
                let item = __ad::whole(item);
                __ad::holds_like(&total, &item);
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
                let item = __ad::whole(item);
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
                let item = __ad::whole(item);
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
    let name = forwards(name).unwrap_or(name);
    matches!(name, "sum" | "product" | "collect") || (0..3).any(|arity| consumer(name, arity).is_some())
}

/// The consumer that this one is on the reversed iterator.
fn forwards(name: &str) -> Option<&'static str> {
    Some(match name {
        "rfold" => "fold",
        "try_rfold" => "try_fold",
        "rfind" => "find",
        "rposition" => "position",
        "next_back" => "next",
        "nth_back" => "nth",
        _ => return None,
    })
}

/// Whether a consumer takes `&mut self`, and so leaves the rest of the items.
fn borrows(name: &str) -> bool {
    matches!(name, "next" | "nth" | "any" | "all" | "find" | "find_map" | "position" | "try_fold" | "try_for_each")
}

/// Whether a method of this name is taken to be `Iterator`'s, whatever its receiver.
pub(super) fn only_iterators_have(name: &str) -> bool {
    matches!(
        name,
        "collect"
            | "fold"
            | "try_fold"
            | "try_for_each"
            | "rfold"
            | "find_map"
            | "max_by_key"
            | "min_by_key"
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
    /// Whether a call is taken for one of `Iterator`'s consumers. A user's type may have a method of the same name.
    pub(super) fn consumes_iterator(&self, call: &syn::ExprMethodCall) -> bool {
        let name = call.method.to_string();
        if !is_consumer(&name) || self.is_iterator(&call.receiver) || only_iterators_have(&name) {
            return is_consumer(&name);
        }
        let inner = |call: &'_ syn::ExprMethodCall| match bare(&call.receiver) {
            Expr::MethodCall(inner) if ADAPTORS.contains(&inner.method.to_string().as_str()) => Some(inner.clone()),
            _ => None,
        };
        let adaptors: Vec<_> = std::iter::successors(inner(call), inner).collect();
        let is_telling = match name.as_str() {
            "sum" | "product" if call.turbofish.is_some() => true,
            "sum" | "product" | "max" | "min" => {
                call.args.is_empty() && adaptors.iter().any(|inner| inner.method != "map")
            }
            "any" | "all" | "find" | "position" | "reduce" | "partition" => {
                call.args.first().is_some_and(|argument| self.function_value(argument).is_some())
            }
            "nth" => true,
            "unzip" => !adaptors.is_empty() && adaptors.iter().all(|inner| inner.method != "zip"),
            _ => !adaptors.is_empty(),
        };
        is_telling && self.guess(&call.receiver).is_opaque() && !self.is_own_self(&call.receiver)
    }

    pub(super) fn consume_iterator(&mut self, call: &syn::ExprMethodCall, want: &Want) -> Result<Value> {
        let (mut name, span) = (call.method.to_string(), call.method.span());
        let is_variable = self.is_place(&call.receiver);
        if name == "rposition" && !is_variable {
            let (receiver, test) = (&call.receiver, &call.args);
            let code = quote!(#receiver.enumerate().rev().find_map(|(ad_position, ad_item)| {
                if __ad::test((#test)(ad_item)) { Some(ad_position) } else { None }
            }));
            return self.value(&syn::parse2(code)?, want);
        }
        let mut items = if is_variable && borrows(&name) && self.guess(&call.receiver).is_opaque() {
            let receiver = &call.receiver;
            self.receiving_iterator(&syn::parse_quote_spanned!(span=> #receiver.by_ref()))?
        } else {
            self.receiving_iterator(&call.receiver)?
        };
        if let Some(forwards) = forwards(&name) {
            if is_variable && borrows(forwards) {
                return refuse(
                    &call.method,
                    "an iterator over active values that is held in a variable cannot be advanced from its end; \
                     collect it into a `VecDeque`",
                );
            }
            (items, name) = (self.reversed(&items, call)?, forwards.to_owned());
        }
        let arguments = call.turbofish.clone().map_or(syn::PathArguments::None, syn::PathArguments::AngleBracketed);
        let written = type_arguments(&arguments).next().filter(|written| !matches!(written, syn::Type::Infer(_)));
        let ty = written.map_or(Ty::Unknown, |written| Ty::of(written, &self.types)).or(&want.ty);
        match name.as_str() {
            "sum" | "product" if matches!(ty, Ty::Named | Ty::Option(_) | Ty::Result(_)) => {
                let value = self.compound_total(items, &call.method, written, &ty)?;
                return written.map_or(Ok(value.clone()), |written| self.ascribe(value, written, &ty, false));
            }
            "sum" | "product" => return self.total(&items, &name, written, &ty, want, span),
            "collect" => return self.collect(items, written, &ty, span),
            _ => {}
        }
        let Some(mut code) = consumer(&name, call.args.len()) else {
            return refuse(&call.method, "this is called with the wrong number of arguments");
        };
        let mut values = vec![("items", Value::Iter(items.clone()))];
        if let ("find", Iter::Indexed { source: Source::Elements(base, Some(true)), .. }) = (name.as_str(), &*items)
            && self.returns_loan()
        {
            // The borrow checker refuses a loop that returns one of its `&mut`s.
            code = quote!(match items.position(|item| a(&item)) {
                Some(position) => Some(&mut value[position]),
                None => None,
            });
            values.push(("value", base.clone().into()));
        }
        for (position, (letter, argument)) in ["a", "b"].into_iter().zip(&call.args).enumerate() {
            let is_function = position + 1 == call.args.len() && name != "nth";
            values.push((
                letter,
                if is_function { self.callable(argument)? } else { self.value(argument, &Want::of(&want.ty))? },
            ));
        }
        self.demand = Some(Demand::of(&name));
        self.template(code, &values, &Want::of(&want.ty))
    }

    /// A `sum` or `product` that is no number.
    fn compound_total(
        &mut self,
        items: Rc<Iter>,
        method: &syn::Ident,
        written: Option<&syn::Type>,
        ty: &Ty,
    ) -> Result<Value> {
        let (span, is_product) = (method.span(), method == "product");
        let (terms, code) = match ty {
            Ty::Named => {
                let target = written.map_or(quote!(_), ToTokens::to_token_stream);
                let code =
                    quote_spanned!(at(span)=> <#target as __ad::Total<_, #is_product>>::ad_total(__ad::buffer(terms)));
                (self.collect_vec(&items, None, &Ty::Unknown, span)?.into(), code)
            }
            Ty::Option(_) => (
                self.collect(items, None, &Ty::Unknown.option(), span)?,
                quote!(terms.map(|terms| terms.into_iter().#method())),
            ),
            _ => (
                self.collect(items, None, &Ty::Result(Box::default()), span)?,
                quote!(terms.map(|terms| terms.into_iter().#method())),
            ),
        };
        self.template(code, &[("terms", terms)], &Want::of(ty))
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
        let context = Context { stop: None, limits: Vec::new(), item: ty.clone(), demand: Demand::Folds, span };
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

    pub(super) fn collect(
        &mut self,
        items: Rc<Iter>,
        written: Option<&syn::Type>,
        ty: &Ty,
        span: Span,
    ) -> Result<Value> {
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
                let mut out = __ad::VecDeque::new();
                for item in items {
                    out.push_back(item);
                }
                out
            }),
            Ty::Map(_) => quote!({
                let mut out = __ad::empty_map();
                for (key, item) in items {
                    out.ad_insert(key, item);
                }
                out
            }),
            Ty::Seq(SeqKind::Vec, _) => return self.collect_vec(&items, written, ty, span).map(Value::from),
            _ => {
                let items = self.collect_vec(&items, None, &Ty::Unknown, span)?;
                let (code, target) = (&items.code, written.map_or(quote!(_), ToTokens::to_token_stream));
                let code = quote_spanned!(at(span)=> __ad::collected::<_, #target>(#code));
                return Ok(self.bind(&items.converted(code, ty.clone()), "collected")?.into());
            }
        };
        let value = self.template(code, &values, &Want::ANY)?;
        written.map_or(Ok(value.clone()), |written| self.ascribe(value, written, ty, false))
    }

    pub(super) fn collect_vec(
        &mut self,
        items: &Iter,
        written: Option<&syn::Type>,
        ty: &Ty,
        span: Span,
    ) -> Result<Operand> {
        let capacity = match items {
            Iter::Indexed { count, .. } if !self.is_unbounded(count) => self.vars.code(count),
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
        let context = Context { stop: None, limits: Vec::new(), item: element, demand: Demand::Collects, span };
        self.run(items, &context, &mut |this, item, turn| {
            let item = this.operand_of(item, span)?;
            this.push_onto(&this.read_var(out, span), &push, item, turn.position.clone())
        })?;
        self.detail(out).temporary = true;
        Ok(self.read_var(out, span))
    }
}
