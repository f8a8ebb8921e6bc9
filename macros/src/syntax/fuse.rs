//! Rewrites that leave lowering fewer forms to know, and fewer closures to call.
//!
//! ```text
//! a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>()
//! { let mut total: f64 = -0.0; for (p, q) in __sources(a.iter(), b) { let a = p; let b = q; total += a * b } total }
//! ```
//!
//! Each rewrite is marked, and is put back wherever it turns out to touch no active value.

mod arrays;
mod chains;
mod unwritten;

use super::forms::{self, bare};
use super::types::first_argument;
use super::{Source, checkpoint, parallel};
use crate::{intrinsics, names};
use chains::{STAGES, as_method};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, Stmt, Token, Type, parse_quote};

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

    /// Whether this has a loop that fusion wrote, but not the whole rewrite. It cannot stay as written.
    pub fn is_partial(&self, expr: &Expr) -> bool {
        struct Search<'a>(&'a Originals, bool);
        impl Visit<'_> for Search<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                self.1 |= ["sources", "stream"].iter().any(|name| forms::pseudo_call(expr, name).is_some());
                if !self.1 && self.0.of(expr).is_none() {
                    syn::visit::visit_expr(self, expr);
                }
            }
        }
        let mut search = Search(self, false);
        search.visit_expr(expr);
        search.1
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

pub fn fuse(source: &mut Source) -> Originals {
    #[derive(Default)]
    struct Locals(Vec<(Ident, bool)>, Vec<Declaration>, Vec<Ident>);
    impl Visit<'_> for Locals {
        fn visit_expr_index(&mut self, access: &syn::ExprIndex) {
            self.2.extend(forms::as_path(&access.expr).and_then(|base| base.path.get_ident()).cloned());
            syn::visit::visit_expr_index(self, access);
        }

        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.0.push((pattern.ident.clone(), pattern.mutability.is_some()));
            syn::visit::visit_pat_ident(self, pattern);
        }

        fn visit_local(&mut self, local: &syn::Local) {
            let (pattern, ty) = forms::untyped(&local.pat);
            self.1.extend(Declaration::of(pattern, ty, local.init.as_ref().map(|init| &*init.expr)));
            syn::visit::visit_local(self, local);
        }
    }
    let mut locals = Locals::default();
    source.parameters.iter().for_each(|parameter| locals.visit_pat(&parameter.pattern));
    locals.1.extend(source.parameters.iter().filter_map(|it| Declaration::of(&it.pattern, Some(&it.ty), None)));
    locals.visit_block(&source.body);
    let mut fuser = Fuser {
        originals: Originals::default(),
        locals: locals.0,
        declarations: locals.1,
        indexed: locals.2,
        copies: 0,
        floats: &source.floats,
        expected: None,
        arity: None,
        output: Some(source.output.clone()),
        names: 0,
    };
    fuser.block(&mut source.body, fuser.output.clone());
    fuser.originals
}

/// A parameter or a `let` that binds one name.
struct Declaration {
    name: Ident,
    ty: Option<Type>,
    value: Option<Expr>,
}

impl Declaration {
    fn of(pattern: &Pat, ty: Option<&Type>, value: Option<&Expr>) -> Option<Self> {
        let Pat::Ident(syn::PatIdent { ident, by_ref: None, .. }) = pattern else { return None };
        Some(Declaration { name: ident.clone(), ty: ty.cloned(), value: value.cloned() })
    }
}

struct Fuser<'a> {
    originals: Originals,
    /// The name of every variable of the function, and whether it is `mut`.
    locals: Vec<(Ident, bool)>,
    declarations: Vec<Declaration>,
    indexed: Vec<Ident>,
    /// How many of the user's calls around this code are kept beside their loops.
    copies: usize,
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

impl Fuser<'_> {
    fn name(&mut self, stem: &str) -> Ident {
        self.names += 1;
        names::local(&format!("{stem}_{}", self.names))
    }

    /// What a loop gathers has the name of its label.
    fn label(&mut self) -> syn::Lifetime {
        let ident = self.name("chain");
        syn::Lifetime { apostrophe: ident.span(), ident }
    }

    /// The declaration of a variable, if no other has its name.
    fn declaration(&self, variable: &Expr) -> Option<&Declaration> {
        let name = forms::as_path(variable)?.path.get_ident()?;
        let is_sole = self.locals.iter().filter(|(local, _)| local == name).count() == 1;
        self.declarations.iter().find(|it| is_sole && it.name == *name)
    }

    /// Code that stays as it is, and that no analysis reads. It must not run any of the user's.
    fn unread(&mut self, code: TokenStream) -> TokenStream {
        let index = proc_macro2::Literal::usize_unsuffixed(self.originals.0.len());
        self.originals.0.push(Expr::Verbatim(code));
        quote!(
            #[__rewritten(#index)]
            (UNREAD)
        )
    }

    /// Some array type, if a `let` takes the result of a `map` apart as one.
    fn indexed_map(&self, local: &syn::Local) -> Option<Type> {
        let is_indexed = match &local.pat {
            Pat::Ident(name) => self.indexed.contains(&name.ident),
            other => matches!(other, Pat::Slice(_)),
        };
        let is_map = matches!(bare(&local.init.as_ref()?.expr), Expr::MethodCall(call) if call.method == "map");
        (is_indexed && is_map).then(|| parse_quote!([_; _]))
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
                Stmt::Local(local) => forms::untyped(&local.pat).1.cloned().or_else(|| self.indexed_map(local)),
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
                self.chain((&each.expr, None), &label, Draft::default(), &mut |_, _, item| {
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
                match as_method(expr, &["sum", "product", "fold", "for_each", "collect"]) {
                    Some(call) => self.consumer(call, ty),
                    None => self.mapped(call, expected),
                }
            }
            Expr::Call(call) => self.tabulated(call, expected),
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
            Expr::Macro(call) => {
                super::literals::rewrite(&call.mac).or_else(|| crate::library::free::joined(&call.mac))
            }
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

impl VisitMut for Fuser<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let expected = self.expected.take();
        self.block(block, expected);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (expected, arity) = (self.expected.take(), self.arity.take());
        if let Expr::Paren(kept) = expr
            && kept.attrs.pop_if(|mark| mark.path().is_ident("__unfused")).is_some()
        {
            // A chain is seldom what runs, so nothing in it is kept twice again. An array of arrays is.
            let levels = if matches!(&*kept.expr, Expr::MethodCall(call) if call.method != "map") { 2 } else { 1 };
            self.copies += levels;
            self.visit_parts(&mut kept.expr, None);
            self.copies -= levels;
            return;
        }
        if let Some(Ok(mut rewritten)) = self.rewrite(expr, expected.as_ref(), arity).map(syn::parse2::<Expr>) {
            let index = proc_macro2::Literal::usize_unsuffixed(self.originals.0.len());
            let paren_token = syn::token::Paren(expr.span());
            self.originals.0.push(expr.clone());
            self.visit_expr_mut(&mut rewritten);
            let attrs = vec![parse_quote!(#[__rewritten(#index)])];
            *expr = Expr::Paren(syn::ExprParen { attrs, paren_token, expr: Box::new(rewritten) });
            return;
        }
        self.visit_parts(expr, expected);
    }
}

impl Fuser<'_> {
    fn visit_parts(&mut self, expr: &mut Expr, expected: Option<Type>) {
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
