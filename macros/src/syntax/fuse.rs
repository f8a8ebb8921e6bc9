//! Rewrites that leave lowering fewer forms to know, and fewer closures to call.
//!
//! ```text
//! a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>()
//! { let mut total: f64 = -0.0; for (p, q) in __sources(a.iter(), b) { let a = p; let b = q; total += a * b } total }
//! ```
//!
//! Each rewrite is marked, and is put back wherever it turns out to touch no active value.

use super::forms::{self, bare};
use super::types::{Ty, first_argument};
use super::{Source, checkpoint, parallel};
use crate::{intrinsics, names};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Pat, Stmt, Token, Type, parse_quote};

/// The user's code for each rewrite.
#[derive(Default)]
pub struct Originals(Vec<Expr>);

impl Originals {
    fn of(&self, expr: &Expr) -> Option<&Expr> {
        let Expr::Paren(marked) = expr else { return None };
        let mark = marked.attrs.first().filter(|mark| mark.path().is_ident("__rewritten"))?;
        self.0.get(mark.parse_args::<syn::LitInt>().ok()?.base10_parse::<usize>().ok()?)
    }

    /// Whether this is a rewrite, inside any parentheses of the user's.
    pub fn marks(&self, expr: &Expr) -> bool {
        self.of(expr).is_some() || matches!(expr, Expr::Paren(inner) if self.marks(&inner.expr))
    }

    pub fn restore(&self, expr: &Expr) -> Expr {
        let mut restored = expr.clone();
        Restore(self).visit_expr_mut(&mut restored);
        restored
    }

    pub fn restore_statement(&self, statement: &Stmt) -> Stmt {
        let mut restored = statement.clone();
        Restore(self).visit_stmt_mut(&mut restored);
        restored
    }
}

struct Restore<'a>(&'a Originals);

impl VisitMut for Restore<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match self.0.of(expr) {
            Some(original) => *expr = original.clone(),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// Writes what a loop does with an item.
type Consume<'a, Fuser> = dyn FnMut(&mut Fuser, &mut Draft, Item) -> Option<TokenStream> + 'a;

pub fn fuse(source: &mut Source) -> Originals {
    #[derive(Default)]
    struct Locals(Vec<(Ident, bool)>);
    impl Visit<'_> for Locals {
        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.0.push((pattern.ident.clone(), pattern.mutability.is_some()));
        }
    }
    let mut locals = Locals::default();
    source.parameters.iter().for_each(|parameter| locals.visit_pat(&parameter.pattern));
    locals.visit_block(&source.body);
    let mut fuser = Fuser {
        originals: Originals::default(),
        locals: locals.0,
        floats: &source.floats,
        expected: None,
        arity: None,
        output: Some(source.output.clone()),
        names: 0,
    };
    fuser.block(&mut source.body, fuser.output.clone());
    fuser.originals
}

struct Fuser<'a> {
    originals: Originals,
    /// The name of every variable of the function, and whether it is `mut`.
    locals: Vec<(Ident, bool)>,
    floats: &'a [Ident],
    /// The type that is written for the expression about to be visited.
    expected: Option<Type>,
    /// How many arguments it takes, if it is in the place of a closure.
    arity: Option<usize>,
    output: Option<Type>,
    names: usize,
}

/// An item on its way through a chain. A tuple is kept apart, so that its constant side stays constant.
#[derive(Clone)]
enum Item {
    One(TokenStream),
    Pair(Box<Item>, Box<Item>),
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Item::One(value) => value.clone(),
            Item::Pair(first, second) => quote!((#first, #second)),
        });
    }
}

impl Item {
    fn bound_to(&self, pattern: &Pat) -> TokenStream {
        match (self, pattern) {
            (Item::Pair(first, second), Pat::Tuple(parts))
                if parts.elems.len() == 2 && !parts.elems.iter().any(|part| matches!(part, Pat::Rest(_))) =>
            {
                [first.bound_to(&parts.elems[0]), second.bound_to(&parts.elems[1])].into_iter().collect()
            }
            _ => quote!(let #pattern = #self;),
        }
    }
}

/// A loop that is being written.
#[derive(Default)]
struct Draft {
    before: TokenStream,
    sources: Vec<(Ident, Expr)>,
}

fn as_method<'a>(expr: &'a Expr, names: &[&str]) -> Option<&'a ExprMethodCall> {
    let Expr::MethodCall(call) = bare(expr) else { return None };
    (names.iter().any(|name| call.method == name) && forms::is_chain(&call.receiver)).then_some(call)
}

const STAGES: &[&str] = &["map", "filter", "filter_map", "flat_map", "inspect", "take_while", "enumerate", "copied"];

impl Fuser<'_> {
    fn name(&mut self, stem: &str) -> Ident {
        self.names += 1;
        names::local(&format!("{stem}_{}", self.names))
    }

    fn label(&mut self) -> syn::Lifetime {
        let ident = self.name("chain");
        syn::Lifetime { apostrophe: ident.span(), ident }
    }

    fn block(&mut self, block: &mut syn::Block, expected: Option<Type>) {
        let count = block.stmts.len();
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            if let Stmt::Macro(call) = statement
                && names::is_std_macro(&call.mac, "vec")
            {
                let expr = Expr::Macro(syn::ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() });
                *statement = Stmt::Expr(expr, call.semi_token);
            }
            self.expected = match statement {
                Stmt::Local(local) => forms::untyped(&local.pat).1.cloned(),
                Stmt::Expr(_, None) if index + 1 == count => expected.clone(),
                _ => None,
            };
            self.visit_stmt_mut(statement);
        }
    }

    fn rewrite(&mut self, expr: &Expr, expected: Option<&Type>, arity: Option<usize>) -> Option<TokenStream> {
        if let Some(rewritten) = self.checkpointed(expr) {
            return Some(rewritten);
        }
        match expr {
            Expr::ForLoop(each) if forms::pseudo_call(&each.expr, "sources").is_none() => {
                as_method(&each.expr, &[STAGES, &["zip"]].concat())?;
                let (pattern, body) = (&each.pat, &each.body);
                // `flat_map` nests a loop, which the body's own `break` would leave in place of the whole.
                let nests = forms::contains(&each.expr, &mut |inner| as_method(inner, &["flat_map"]).is_some());
                if nests && forms::exits(&parse_quote!(#body)) {
                    return None;
                }
                let label = each.label.as_ref().map_or_else(|| self.label(), |label| label.name.clone());
                self.chain(&each.expr, &label, Draft::default(), &mut |_, _, item| {
                    let bindings = item.bound_to(pattern);
                    Some(quote!(#bindings #body))
                })
            }
            Expr::MethodCall(call) => {
                let written = call.turbofish.clone().map(syn::PathArguments::AngleBracketed);
                let ty = written.as_ref().and_then(first_argument).or(expected);
                if let Some(sum) = parallel::rewrite(call, ty, &mut || self.name("shared")) {
                    return Some(sum);
                }
                self.consumer(as_method(expr, &["sum", "product", "fold", "for_each", "collect"])?, ty)
            }
            Expr::Macro(call) if names::is_std_macro(&call.mac, "vec") => {
                let (tokens, span) = (&call.mac.tokens, names::reported_at(call.span()));
                let [repeat, vec_from] = ["repeat", "vec_from"].map(|name| Ident::new(&format!("__{name}"), span));
                match syn::parse2(quote!([#tokens])).ok()? {
                    Expr::Repeat(syn::ExprRepeat { expr, len, .. }) => {
                        Some(quote_spanned!(span=> #repeat(#expr, #len)))
                    }
                    array => Some(quote_spanned!(span=> #vec_from(#array))),
                }
            }
            Expr::Macro(call) => super::literals::rewrite(&call.mac),
            Expr::Path(path) => {
                let (name, owner) = (forms::last_name(&path.path).to_string(), forms::qualifier(&path.path));
                let is_float =
                    owner.is_some_and(|owner| owner == "f64" || owner == "f32" || self.floats.contains(owner));
                let arity = match intrinsics::scalar(&name) {
                    Some(scalar) if is_float => scalar.reads.len(),
                    _ if owner.is_none() && matches!(name.as_str(), "Some" | "Ok") => 1,
                    // A free function has a companion that knows its arity. A constant is in capitals throughout.
                    _ if name.chars().any(char::is_lowercase)
                        && (path.qself.is_some()
                            || path.path.segments.iter().any(|s| names::is_capitalised(&s.ident))
                            || is_float) =>
                    {
                        arity?
                    }
                    _ => return None,
                };
                let arguments: Vec<Ident> = (0..arity).map(|_| self.name("argument")).collect();
                Some(quote_spanned!(names::reported_at(path.span())=> |#(#arguments),*| #path(#(#arguments),*)))
            }
            _ => None,
        }
    }

    /// A chain is fused first, and the attribute goes to the loop over its sources.
    fn checkpointed(&mut self, expr: &Expr) -> Option<TokenStream> {
        let mut repeated = matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)).then(|| expr.clone())?;
        let mark = checkpoint::unmark(&mut repeated)?;
        if let Some(fused) = self.rewrite(&repeated, None, None) {
            let mut block: syn::Block = syn::parse2(fused).ok()?;
            let last = block.stmts.pop();
            let before = &block.stmts;
            return Some(quote!({ #(#before)* #mark #last }));
        }
        let locals: Vec<Ident> = self.locals.iter().map(|(name, _)| name.clone()).collect();
        checkpoint::rewrite(&repeated, &mark, &locals, &mut || self.name("kept"))
    }

    fn consumer(&mut self, call: &ExprMethodCall, ty: Option<&Type>) -> Option<TokenStream> {
        // Std's consumers may draw less from the first side of a `zip` than its `next` does.
        let is_risky = &mut |inner: &Expr| as_method(inner, &["zip"]).is_some_and(|zip| acts(&zip.receiver));
        if stages(&call.receiver).any(is_risky) {
            return None;
        }
        let known = ty.map(|ty| Ty::written(ty, self.floats)).unwrap_or_default();
        let (result, label, span) = (self.name("result"), self.label(), names::reported_at(call.method.span()));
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
                Box::new(|_, _, item| Some(quote_spanned!(span=> __push(&mut #result, #item);)))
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
            _ => return None,
        };
        let chain = self.chain(&call.receiver, &label, draft, &mut step)?;
        let statements = &syn::parse2::<syn::Block>(chain).ok()?.stmts;
        Some(quote!({ #(#statements)* #result }))
    }

    /// A block with the loop over `chain`, whose body `consume` writes.
    fn chain(
        &mut self,
        chain: &Expr,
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
        chain: &Expr,
        label: &syn::Lifetime,
        draft: &mut Draft,
        consume: &mut Consume<Self>,
    ) -> Option<TokenStream> {
        if let Some(zip) = as_method(chain, &["zip"]).filter(|zip| zip.args.len() == 1 && is_lockstep(chain)) {
            return self.stage(&zip.receiver, label, draft, &mut |this, draft, first| {
                this.stage(&zip.args[0], label, draft, &mut |this, draft, second| {
                    consume(this, draft, Item::Pair(Box::new(first.clone()), Box::new(second)))
                })
            });
        }
        let Some(call) = as_method(chain, STAGES) else {
            let item = self.name("item");
            draft.sources.push((item.clone(), chain.clone()));
            return consume(self, draft, Item::One(quote!(#item)));
        };
        let (next, span) = (self.name("item"), names::reported_at(call.method.span()));
        self.stage(&call.receiver, label, draft, &mut |this, draft, item| {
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
                    is_lockstep(&call.receiver).then_some(())?;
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

    /// `function(arguments)`, with a closure's body in place of its call.
    fn apply(&mut self, draft: &mut Draft, function: &Expr, arguments: &[Item]) -> Option<TokenStream> {
        let span = names::reported_at(function.span());
        match bare(function) {
            Expr::Closure(closure) => {
                let is_state = |expr: &Expr| {
                    let name = forms::as_path(expr).and_then(|path| path.path.get_ident());
                    self.locals.iter().any(|(local, is_mutable)| *is_mutable && Some(local) == name)
                };
                let has_own_state = closure.capture.is_some() && forms::contains(&closure.body, &mut { is_state });
                if has_own_state || forms::exits(&closure.body) || closure.inputs.len() != arguments.len() {
                    return None;
                }
                // All arguments are read before any parameter is bound, and they have names of their own.
                let bindings = arguments.iter().zip(&closure.inputs).map(|(argument, input)| argument.bound_to(input));
                let body = &closure.body;
                Some(match &closure.output {
                    syn::ReturnType::Default => quote!({ #(#bindings)* #body }),
                    syn::ReturnType::Type(_, ty) => {
                        let value = self.name("value");
                        quote!({ #(#bindings)* let #value: #ty = #body; #value })
                    }
                })
            }
            Expr::Path(path) if !self.locals.iter().any(|(local, _)| path.path.is_ident(local)) => {
                Some(quote_spanned!(span=> #path(#(#arguments),*)))
            }
            _ if forms::has_calls(function) => None,
            _ => {
                let name = self.name("function");
                draft.before.extend(quote!(let mut #name = #function;));
                Some(quote_spanned!(span=> #name(#(#arguments),*)))
            }
        }
    }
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

/// Whether a chain yields one item for each of its sources', and runs no closure that is fused.
fn is_lockstep(chain: &Expr) -> bool {
    match as_method(chain, &[STAGES, &["zip"]].concat()) {
        Some(call) if call.method == "zip" => {
            is_lockstep(&call.receiver) && !acts(&call.receiver) && call.args.iter().all(is_lockstep)
        }
        Some(call) => (call.method == "enumerate" || call.method == "copied") && is_lockstep(&call.receiver),
        None => true,
    }
}

/// A chain, and each that it is made from, down to the source.
fn stages(chain: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(chain), |stage| match bare(stage) {
        Expr::MethodCall(call) => Some(&*call.receiver),
        _ => None,
    })
}

/// Whether drawing from a chain runs a closure that may have an effect.
fn acts(chain: &Expr) -> bool {
    let mut may_act = |inner: &Expr| match inner {
        Expr::MethodCall(call) => intrinsics::scalar(&call.method.to_string()).is_none(),
        _ => matches!(inner, Expr::Call(_) | Expr::Macro(_)) || forms::assignment(inner).is_some(),
    };
    stages(chain).any(|stage| {
        let Expr::MethodCall(call) = bare(stage) else { return false };
        call.args.iter().any(|argument| match (bare(argument), call.method.to_string().as_str()) {
            (Expr::Closure(closure), _) => forms::contains(&closure.body, &mut may_act),
            (other, "zip" | "chain") => acts(other),
            (_, name) => intrinsics::closure_arity(name).is_some() || name == "inspect",
        })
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

impl VisitMut for Fuser<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let expected = self.expected.take();
        self.block(block, expected);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (expected, arity) = (self.expected.take(), self.arity.take());
        if let Some(Ok(mut rewritten)) = self.rewrite(expr, expected.as_ref(), arity).map(syn::parse2::<Expr>) {
            let index = proc_macro2::Literal::usize_unsuffixed(self.originals.0.len());
            let paren_token = syn::token::Paren(expr.span());
            self.originals.0.push(expr.clone());
            self.visit_expr_mut(&mut rewritten);
            let attrs = vec![parse_quote!(#[__rewritten(#index)])];
            *expr = Expr::Paren(syn::ExprParen { attrs, paren_token, expr: Box::new(rewritten) });
            return;
        }
        let visit = |this: &mut Self, expr: &mut Expr, expected: &Option<Type>| {
            this.expected.clone_from(expected);
            this.visit_expr_mut(expr);
        };
        match expr {
            Expr::Block(block) => self.block(&mut block.block, expected),
            Expr::If(branch) => {
                self.visit_expr_mut(&mut branch.cond);
                self.block(&mut branch.then_branch, expected.clone());
                branch.else_branch.iter_mut().for_each(|(_, other)| visit(self, other, &expected));
            }
            Expr::Match(branch) => {
                self.visit_expr_mut(&mut branch.expr);
                branch.arms.iter_mut().for_each(|arm| visit(self, &mut arm.body, &expected));
            }
            Expr::Return(exit) => exit.expr.iter_mut().for_each(|value| visit(self, value, &self.output.clone())),
            Expr::Closure(closure) => {
                let own = if let syn::ReturnType::Type(_, ty) = &closure.output { Some((**ty).clone()) } else { None };
                let outer = std::mem::replace(&mut self.output, own.clone());
                visit(self, &mut closure.body, &own);
                self.output = outer;
            }
            Expr::MethodCall(call) => {
                let arity = intrinsics::closure_arity(&call.method.to_string());
                self.visit_expr_mut(&mut call.receiver);
                let count = call.args.len();
                for (index, argument) in call.args.iter_mut().enumerate() {
                    self.arity = arity.filter(|_| index + 1 == count);
                    self.visit_expr_mut(argument);
                }
            }
            // A path that is called is no value.
            Expr::Call(call) if forms::as_path(&call.func).is_some() => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// The arguments of a macro, if they are expressions.
pub fn macro_arguments(call: &syn::Macro) -> Option<Vec<Expr>> {
    Punctuated::<Expr, Token![,]>::parse_terminated.parse2(call.tokens.clone()).ok().map(Vec::from_iter)
}
