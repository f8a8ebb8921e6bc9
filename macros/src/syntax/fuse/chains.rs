//! Chains of iterators, and what consumes them.

use super::{Draft, Fuser, Item};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Pat, Stmt, Type, parse_quote};

/// Writes what a loop does with an item.
type Consume<'a, Fuser> = dyn FnMut(&mut Fuser, &mut Draft, Item) -> Option<TokenStream> + 'a;

/// A chain, and the method that was called on it.
type Called<'a> = (&'a Expr, Option<&'a Ident>);

pub fn as_method<'a>(expr: &'a Expr, names: &[&str]) -> Option<&'a ExprMethodCall> {
    let Expr::MethodCall(call) = bare(expr) else { return None };
    (names.iter().any(|name| call.method == name) && forms::is_chain(&call.receiver)).then_some(call)
}

pub const STAGES: &[&str] =
    &["map", "filter", "filter_map", "flat_map", "inspect", "take_while", "map_while", "scan", "enumerate", "copied"];

impl Fuser<'_> {
    pub(super) fn consumer(&mut self, call: &ExprMethodCall, ty: Option<&Type>) -> Option<TokenStream> {
        // Std's consumers may draw less from the first side of a `zip` than its `next` does.
        let is_risky = &mut |inner: &Expr| as_method(inner, &["zip"]).is_some_and(|zip| self.acts(&zip.receiver));
        if stages(&call.receiver).any(is_risky) {
            return None;
        }
        let known = ty.map(|ty| Ty::written(ty, self.floats)).unwrap_or_default();
        let (label, span) = (self.label(), names::reported_at(call.method.span()));
        let result = label.ident.clone();
        let (mut draft, arguments) = (Draft::default(), call.args.iter().collect::<Vec<_>>());
        let mut step: Box<Consume<Self>> = match (call.method.to_string().as_str(), &arguments[..], known) {
            ("sum", [], Ty::Float) => {
                draft.before = quote_spanned!(span=> let mut #result: #ty = __rt::body::empty_sum(););
                Box::new(|_, _, item| Some(quote_spanned!(span=> #result += #item;)))
            }
            ("product", [], Ty::Float) => {
                draft.before = quote_spanned!(span=> let mut #result: #ty = __rt::body::empty_product(););
                Box::new(|_, _, item| Some(quote_spanned!(span=> #result *= #item;)))
            }
            ("collect", [], Ty::Vec(_)) => {
                draft.before = quote_spanned!(span=> let mut #result: #ty = __rt::body::empty_vec(););
                Box::new(|_, _, item| Some(push(&result, &item, span)))
            }
            // The start is evaluated before the sources here, so only one of the two may have effects.
            ("fold", [start, function], _) if !forms::has_calls(start) || !has_effects(&call.receiver) => {
                draft.before = quote!(let mut #result = #start;);
                let result = &result;
                Box::new(move |this, draft, item| {
                    if let Some((method, operand, other)) = method_on_accumulator(function) {
                        let binding = item.bound_to(operand);
                        return Some(quote_spanned!(span=> { #binding #result = #result.#method(#other); }));
                    }
                    let next = this.apply(draft, function, &[Item::One(quote!(#result)), item])?;
                    Some(quote_spanned!(span=> #result = #next;))
                })
            }
            ("for_each", [function], _) => {
                draft.before = quote!(let #result = (););
                Box::new(|this, draft, item| this.apply(draft, function, &[item]).map(|call| quote!(#call;)))
            }
            (_, _, Ty::Unknown) if ty.is_none_or(|ty| matches!(ty, Type::Infer(_))) => return self.unwritten(call),
            _ => return None,
        };
        let chain = self.chain((&call.receiver, Some(&call.method)), &label, draft, &mut step)?;
        let statements = &syn::parse2::<syn::Block>(chain).ok()?.stmts;
        Some(quote!({ #(#statements)* #result }))
    }

    /// A block with the loop over `chain`, whose body `consume` writes. It may stand for a method of the chain.
    pub(super) fn chain(
        &mut self,
        chain: Called,
        label: &syn::Lifetime,
        mut draft: Draft,
        consume: &mut Consume<Self>,
    ) -> Option<TokenStream> {
        let body = self.stage(chain, label, &mut draft, consume)?;
        let (before, (items, sources)): (_, (Vec<_>, Vec<_>)) = (draft.before, draft.sources.into_iter().unzip());
        let marker = names::local("sources");
        Some(quote!({ #before #label: for (#(#items,)*) in #marker(#(#sources),*) { #body }; }))
    }

    /// The loop's body from the last stage of `chain` on.
    fn stage(
        &mut self,
        (chain, method): Called,
        label: &syn::Lifetime,
        draft: &mut Draft,
        consume: &mut Consume<Self>,
    ) -> Option<TokenStream> {
        if let Some(zip) = as_method(chain, &["zip"]).filter(|zip| zip.args.len() == 1 && self.is_lockstep(chain)) {
            return self.stage((&zip.receiver, Some(&zip.method)), label, draft, &mut |this, draft, first| {
                this.stage((&zip.args[0], None), label, draft, &mut |this, draft, second| {
                    consume(this, draft, Item::Pair(Box::new(first.clone()), Box::new(second)))
                })
            });
        }
        let Some(call) = as_method(chain, STAGES) else {
            let item = self.name("item");
            draft.sources.push((item.clone(), forms::with_fused_method(chain, method)));
            return consume(self, draft, Item::One(quote!(#item)));
        };
        let (next, span) = (self.name("item"), names::reported_at(call.method.span()));
        self.stage((&call.receiver, Some(&call.method)), label, draft, &mut |this, draft, item| {
            let (whole, shared) = (Item::One(quote!(#next)), [Item::One(quote_spanned!(span=> &#next))]);
            let mut rest = |this: &mut Self, draft: &mut Draft| consume(this, draft, whole.clone());
            Some(match (call.method.to_string().as_str(), call.args.first()) {
                ("copied", None) => {
                    let rest = rest(this, draft)?;
                    quote_spanned!(span=> let #next = *#item; #rest)
                }
                ("enumerate", None) => {
                    let counter = this.name("counter");
                    draft.sources.push((counter.clone(), parse_quote!(0_usize..)));
                    // A counter that is drawn in step with the sources is right only if no item is dropped before it.
                    this.is_lockstep(&call.receiver).then_some(())?;
                    consume(this, draft, Item::Pair(Box::new(Item::One(quote!(#counter))), Box::new(item)))?
                }
                ("map", Some(function)) => {
                    let (mapped, rest) = (this.apply(draft, function, &[item])?, rest(this, draft)?);
                    quote!(let #next = #mapped; #rest)
                }
                ("filter_map", Some(function)) => {
                    let (mapped, rest) = (this.apply(draft, function, &[item])?, rest(this, draft)?);
                    quote_spanned!(span=> if let ::core::option::Option::Some(#next) = #mapped { #rest })
                }
                ("map_while", Some(function)) => {
                    let (mapped, rest) = (this.apply(draft, function, &[item])?, rest(this, draft)?);
                    while_some(mapped, &next, label, rest)
                }
                // The state is made before the sources here, so only one of the two may have effects.
                ("scan", Some(start))
                    if call.args.len() == 2 && !(forms::has_calls(start) && has_effects(&call.receiver)) =>
                {
                    let state = this.name("state");
                    draft.before.extend(quote!(let mut #state = #start;));
                    let mapped =
                        this.apply(draft, &call.args[1], &[Item::One(quote_spanned!(span=> &mut #state)), item])?;
                    while_some(mapped, &next, label, rest(this, draft)?)
                }
                ("scan", _) => return None,
                ("flat_map", Some(function)) => {
                    let (mapped, rest) = (this.apply(draft, function, &[item])?, rest(this, draft)?);
                    // The closure's parameters stay in scope, so that its own chain can be fused in turn.
                    match syn::parse2::<syn::Block>(mapped.clone()).ok().filter(|block| is_hygienic(block, &rest)) {
                        Some(syn::Block { mut stmts, .. }) => {
                            let inner = stmts.pop();
                            quote!({ #(#stmts)* for #next in #inner { #rest } })
                        }
                        None => quote!(for #next in (#mapped) { #rest }),
                    }
                }
                (name, Some(function)) => {
                    let (test, rest) = (this.apply(draft, function, &shared)?, rest(this, draft)?);
                    match name {
                        "filter" => quote!(let #next = #item; if (#test) { #rest }),
                        "take_while" => quote!(let #next = #item; if (#test) { #rest } else { break #label; }),
                        _ => quote!(let #next = #item; #test; #rest),
                    }
                }
                _ => return None,
            })
        })
    }

    /// Whether a chain yields one item for each of its sources', and runs no closure that is fused.
    fn is_lockstep(&self, chain: &Expr) -> bool {
        match as_method(chain, &[STAGES, &["zip"]].concat()) {
            Some(call) if call.method == "zip" => {
                let mut sides = call.args.iter().chain([&*call.receiver]);
                sides.all(|side| self.is_lockstep(side)) && !self.acts(&call.receiver)
            }
            Some(call) => (call.method == "enumerate" || call.method == "copied") && self.is_lockstep(&call.receiver),
            None => true,
        }
    }

    fn acts(&self, chain: &Expr) -> bool {
        forms::acts(chain, &|variable| {
            self.declarations.iter().filter(|it| it.name == *variable).any(|it| match (&it.ty, &it.value) {
                (Some(ty), _) => !matches!(ty, Type::Reference(_)) && Ty::written(ty, self.floats) == Ty::Unknown,
                (_, value) => value.as_ref().is_some_and(|value| forms::acts(value, &|_| false)),
            })
        })
    }
}

/// Runs `rest` with what the `Option` that `mapped` gives holds, or else leaves the loop.
fn while_some(mapped: TokenStream, item: &Ident, label: &syn::Lifetime, rest: TokenStream) -> TokenStream {
    let (some, mut block) = (quote!(::core::option::Option::Some), syn::parse2(mapped.clone()).ok());
    match block.as_mut().and_then(without_some) {
        // The pattern is the proof that the name is `Option`'s.
        Some(name) => quote!(if let #name(()) = #some(()) {} let #item = #block; #rest),
        None => quote!(if let #some(#item) = #mapped { #rest } else { break #label; }),
    }
}

/// Takes the `Some` off the value of a block, and returns its name.
fn without_some(block: &mut syn::Block) -> Option<Expr> {
    let has_items = block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(_) | Stmt::Macro(_)));
    let Stmt::Expr(tail, None) = block.stmts.last_mut().filter(|_| !has_items)? else { return None };
    match tail {
        Expr::Block(inner) if inner.label.is_none() => without_some(&mut inner.block),
        Expr::Call(call) if call.args.len() == 1 && forms::as_path(&call.func)?.path.is_ident("Some") => {
            let name = (*call.func).clone();
            *tail = call.args.pop()?.into_value();
            Some(name)
        }
        _ => None,
    }
}

/// The import is for where the statement touches no active value, and so stays as it is.
pub(super) fn push(result: &Ident, item: &Item, span: Span) -> TokenStream {
    quote_spanned!(span=> use __rules::functions::fused::push as __push; __push(&mut #result, #item);)
}

/// The method, the second parameter and the argument of `|best, item| best.max(..)`, or of the same with `min`.
fn method_on_accumulator(function: &Expr) -> Option<(&Ident, &Pat, &Expr)> {
    let Expr::Closure(closure @ syn::ExprClosure { capture: None, .. }) = bare(function) else { return None };
    let (Expr::MethodCall(call), [first, second]) =
        (bare(&closure.body), &closure.inputs.iter().collect::<Vec<_>>()[..])
    else {
        return None;
    };
    let (Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }), Some(other)) = (first, call.args.first())
    else {
        return None;
    };
    let is_receiver = forms::as_path(&call.receiver).is_some_and(|path| path.path.is_ident(ident));
    let is_apart = !uses(other.to_token_stream(), ident) && !forms::exits(other) && call.args.len() == 1;
    ((call.method == "max" || call.method == "min") && is_receiver && is_apart).then_some((
        &call.method,
        *second,
        other,
    ))
}

/// A chain, and each that it is made from, down to the source.
pub fn stages(chain: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(chain), |stage| match bare(stage) {
        Expr::MethodCall(call) => Some(&*call.receiver),
        _ => None,
    })
}

/// Whether making a chain may run code other than std's.
fn has_effects(chain: &Expr) -> bool {
    match bare(chain) {
        Expr::MethodCall(call) if forms::is_chain(chain) => {
            let mut arguments = call.args.iter().filter(|argument| !matches!(argument, Expr::Closure(_)));
            has_effects(&call.receiver) || arguments.any(has_effects)
        }
        other => forms::has_calls(other),
    }
}

fn uses(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Group(group) => uses(group.stream(), name),
        proc_macro2::TokenTree::Literal(text) => text.to_string().contains(&format!("{{{name}")),
        other => *name == other.to_string(),
    })
}

/// Whether `block` ends in a value, and binds no name that `rest` uses.
fn is_hygienic(block: &syn::Block, rest: &TokenStream) -> bool {
    let patterns = block.stmts.iter().filter_map(|s| if let Stmt::Local(local) = s { Some(&local.pat) } else { None });
    forms::tail(block).is_some() && !patterns.flat_map(forms::identifiers).any(|bound| uses(rest.clone(), &bound.ident))
}
