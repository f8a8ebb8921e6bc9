//! Writes a loop that has `#[checkpoint]` as one iteration of it, and then the loop for the iterations that are left.
//!
//! ```text
//! #[checkpoint(n)] for p in items { body }
//! { let done = __checkpoint((n, may_leave), { for p in items.skip(__index).take(1) { body } }); for p in items.skip(done) { body } }
//! ```

use super::forms::{self, bare};
use super::scopes::{self, Scopes};
use super::types::{Context, Ty};
use crate::errors::Errors;
use crate::names;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Pat, Stmt, parse_quote};

fn is_mark(attribute: &Attribute) -> bool {
    attribute.path().is_ident("checkpoint")
}

fn loop_parts(expr: &mut Expr) -> Option<(&mut Vec<Attribute>, &mut Block)> {
    match expr {
        Expr::ForLoop(syn::ExprForLoop { attrs, body, .. })
        | Expr::While(syn::ExprWhile { attrs, body, .. })
        | Expr::Loop(syn::ExprLoop { attrs, body, .. }) => Some((attrs, body)),
        _ => None,
    }
}

/// Takes the attribute off a loop.
pub fn unmark(expr: &mut Expr) -> Option<Attribute> {
    let (attrs, _) = loop_parts(expr)?;
    attrs.iter().position(is_mark).map(|index| attrs.remove(index))
}

/// The number of snapshots, if the attribute gives one.
fn budget(mark: &Attribute) -> syn::Result<Option<Expr>> {
    if matches!(mark.meta, syn::Meta::Path(_)) {
        return Ok(None);
    }
    match mark.parse_args()? {
        Expr::Assign(option) if forms::as_path(&option.left).is_some_and(|name| name.path.is_ident("snapshots")) => {
            Ok(Some(*option.right))
        }
        Expr::Assign(option) => {
            Err(syn::Error::new_spanned(option.left, "the only option of `#[checkpoint]` is `snapshots = n`"))
        }
        budget => Ok(Some(budget)),
    }
}

/// The tokens of items without the attribute, which rustc does not know. It reports those that are misplaced.
pub fn remove_marks(items: TokenStream, errors: &mut Errors) -> TokenStream {
    struct Remove<'a>(&'a mut Errors, usize);
    impl VisitMut for Remove<'_> {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            let (mark, is_closure) = (unmark(expr), usize::from(matches!(expr, Expr::Closure(_))));
            self.1 += is_closure;
            visit_mut::visit_expr_mut(self, expr);
            self.1 -= is_closure;
            match mark.map(|mark| (budget(&mark), mark)) {
                Some((Err(error), _)) => self.0.push(error),
                Some((_, mark)) if self.1 > 0 => self.0.at(mark.path(), IN_A_CLOSURE),
                // A variable that only the budget names is used.
                Some((Ok(Some(budget)), _)) => *expr = parse_quote!({ let _ = || { let _: usize = #budget; }; #expr }),
                _ => {}
            }
        }

        fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
            for mark in attributes.extract_if(.., |attribute| is_mark(attribute)) {
                self.0.at(mark.meta, "`#[checkpoint]` goes on a `for`, `while` or `loop`; move it to the loop");
            }
        }
    }
    let Ok(mut file) = syn::parse2::<syn::File>(items.clone()) else { return items };
    Remove(errors, 0).visit_file_mut(&mut file);
    file.into_token_stream()
}

pub const IN_A_CLOSURE: &str = "a loop in a closure cannot be checkpointed; move it to an #[autodiff] function";

/// Rewrites what a checkpointed loop could not keep a copy of, where another spelling has the same effect.
pub fn prepare(source: &mut super::Source) {
    if names::mentions(&source.body, "checkpoint") {
        BorrowVecs(scopes::resolve(source)).visit_block_mut(&mut source.body);
        SinkClosures.visit_block_mut(&mut source.body);
    }
}

/// Lends a `Vec` to the loop that would consume it.
struct BorrowVecs(Scopes);

impl VisitMut for BorrowVecs {
    fn visit_expr_for_loop_mut(&mut self, each: &mut syn::ExprForLoop) {
        visit_mut::visit_expr_for_loop_mut(self, each);
        let mut source = &mut *each.expr;
        while matches!(source, Expr::MethodCall(call) if forms::is_chain(&call.receiver)) {
            let Expr::MethodCall(call) = source else { unreachable!("it was just matched") };
            source = &mut call.receiver;
        }
        let owner = match &*source {
            Expr::MethodCall(call) if call.method == "into_iter" => &call.receiver,
            other => other,
        };
        let is_vec = self.0.named(owner).is_some() && matches!(self.0.ty(owner), Ty::Vec(_));
        if is_vec && each.attrs.iter().any(is_mark) {
            *source = syn::parse_quote_spanned!(names::reported_at(owner.span())=> #owner.iter().copied());
        }
    }
}

/// Makes a closure that only borrows again in each iteration that uses it.
struct SinkClosures;

impl VisitMut for SinkClosures {
    fn visit_block_mut(&mut self, block: &mut Block) {
        // Last first, since a closure may call an earlier one.
        for index in (0..block.stmts.len()).rev() {
            let (before, after) = block.stmts.split_at_mut(index + 1);
            let Some(mut sink) = Sink::of(&before[index]) else { continue };
            after.iter_mut().for_each(|statement| sink.visit_stmt_mut(statement));
            // Without a call, the types of its parameters may not be known.
            if sink.has_sunk && !sink.is_used_outside {
                block.stmts.remove(index);
            }
        }
        visit_mut::visit_block_mut(self, block);
    }
}

struct Sink<'a> {
    definition: &'a Stmt,
    name: &'a Ident,
    /// Every word of the definition but the closure's parameters, and whether one may now mean something else.
    words: Vec<String>,
    is_hidden: bool,
    has_sunk: bool,
    is_used_outside: bool,
}

/// Those in format strings too.
fn words(syntax: &impl ToTokens) -> Vec<String> {
    let text = syntax.to_token_stream().to_string();
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).map(String::from).collect()
}

impl<'a> Sink<'a> {
    fn of(definition: &'a Stmt) -> Option<Self> {
        let Stmt::Local(syn::Local { pat: Pat::Ident(name), init: Some(init), .. }) = definition else { return None };
        let Expr::Closure(closure @ syn::ExprClosure { capture: None, .. }) = bare(&init.expr) else { return None };
        let own: Vec<_> = closure.inputs.iter().flat_map(forms::identifiers).map(|it| &it.ident).collect();
        let (name, mut words) = (&name.ident, words(closure));
        words.retain(|word| own.iter().all(|own| *own != word));
        let is_hidden = words.iter().any(|word| name == word);
        words.push(name.to_string());
        Some(Sink { definition, name, words, is_hidden, has_sunk: false, is_used_outside: false })
    }

    fn shares_a_word(&self, syntax: &impl ToTokens) -> bool {
        words(syntax).iter().any(|word| self.words.contains(word))
    }
}

impl VisitMut for Sink<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        self.is_hidden |= block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(_)));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.is_hidden |= self.shares_a_word(&pattern.ident);
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        self.is_hidden |= matches!(item, syn::Item::Macro(_));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let is_known = crate::intrinsics::known_macro(&forms::last_name(&call.path).to_string()).is_some();
        self.is_hidden |= !is_known && self.shares_a_word(&call.tokens);
        self.is_used_outside |= names::mentions(call, self.name);
    }

    fn visit_ident_mut(&mut self, name: &mut Ident) {
        self.is_used_outside |= name == self.name;
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let user =
            loop_parts(expr).filter(|(attrs, body)| attrs.iter().any(is_mark) && names::mentions(body, self.name));
        let Some((_, body)) = user else { return visit_mut::visit_expr_mut(self, expr) };
        // The head may hide a name from the start of the body, and the body cannot.
        let mut statements = std::mem::take(&mut body.stmts);
        visit_mut::visit_expr_mut(self, expr);
        if self.is_hidden {
            self.is_used_outside = true;
        } else {
            statements.insert(0, self.definition.clone());
            self.has_sunk = true;
        }
        loop_parts(expr).expect("it is a loop").1.stmts = statements;
    }
}

/// Makes each way out of a loop's body a `return`, and drops the value that it would have given.
struct Stop {
    own: Option<Ident>,
    nesting: forms::Nesting,
    /// Whether there is such a way, or may be one in a macro.
    has_stopped: bool,
}

fn stop() -> Expr {
    parse_quote!(return __rules::checkpoint::Ended(::core::option::Option::None))
}

impl VisitMut for Stop {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.has_stopped |= call.tokens.to_string().contains('?') || names::mentions(call, "return");
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.has_stopped |= matches!(expr, Expr::Try(_));
        match &*expr {
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => {}
            Expr::Return(_) => (*expr, self.has_stopped) = (stop(), true),
            Expr::Break(exit) if self.nesting.is_left_by(exit.label.as_ref()) => {
                (*expr, self.has_stopped) = (stop(), true)
            }
            Expr::Continue(syn::ExprContinue { label: Some(label), .. })
                if self.nesting.is_left_by(Some(label)) && Some(&label.ident) != self.own.as_ref() =>
            {
                (*expr, self.has_stopped) = (stop(), true);
            }
            _ => {
                let outer = self.nesting.enter(expr);
                visit_mut::visit_expr_mut(self, expr);
                self.nesting.leave(outer);
            }
        }
    }
}

/// The `locals` from outside a loop that its macros name in a format string, where name resolution does not look.
fn formatted(repeated: &Expr, locals: &[Ident]) -> Vec<Ident> {
    #[derive(Default)]
    struct Search(String, Vec<Ident>);
    impl Visit<'_> for Search {
        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0.extend(
                call.tokens
                    .clone()
                    .into_iter()
                    .filter(|it| matches!(it, TokenTree::Literal(_)))
                    .map(|it| it.to_string()),
            );
        }

        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.1.push(pattern.ident.clone());
        }
    }
    let mut search = Search::default();
    search.visit_expr(repeated);
    let is_named =
        |name: &&Ident| [format!("{{{name}}}"), format!("{{{name}:")].iter().any(|text| search.0.contains(text));
    locals.iter().filter(is_named).filter(|name| !search.1.contains(name)).cloned().collect()
}

/// A source that can be evaluated again. The ends of a range are evaluated once, by the statements that go to `before`.
fn repeatable(source: &Expr, before: &mut TokenStream, name: &mut dyn FnMut() -> Ident) -> TokenStream {
    match bare(source) {
        Expr::Range(range) => {
            let mut range = range.clone();
            for end in range.start.iter_mut().chain(&mut range.end).filter(|end| !matches!(bare(end), Expr::Lit(_))) {
                let copy = name();
                before.extend(quote!(let #copy = #end;));
                **end = parse_quote!(#copy);
            }
            quote!((#range))
        }
        Expr::MethodCall(_) if forms::is_chain(source) => quote!((#source)),
        _ => quote_spanned!(names::reported_at(source.span())=> (#source).into_iter()),
    }
}

pub fn rewrite(
    repeated: &Expr,
    mark: &Attribute,
    locals: &[Ident],
    name: &mut dyn FnMut() -> Ident,
) -> Option<TokenStream> {
    let span = names::reported_at(mark.span());
    let ([index, sources], call, done, ran) =
        (["index", "sources"].map(names::local), Ident::new("__checkpoint", span), name(), name());
    let budget = budget(mark)
        .ok()?
        .map_or(quote!(0_usize), |budget| quote_spanned!(span=> __rules::checkpoint::budget(#budget)));
    let (Expr::ForLoop(syn::ExprForLoop { label, body, .. })
    | Expr::While(syn::ExprWhile { label, body, .. })
    | Expr::Loop(syn::ExprLoop { label, body, .. })) = repeated
    else {
        return None;
    };
    let (mut stopping, mut replayed, stop) = (
        Stop { own: label.as_ref().map(|it| it.name.ident.clone()), nesting: Default::default(), has_stopped: false },
        body.clone(),
        stop(),
    );
    stopping.visit_block_mut(&mut replayed);
    let mut before = TokenStream::new();
    let (once, rest) = match repeated {
        Expr::ForLoop(each) => {
            let parts = forms::sources(each)
                .into_iter()
                .map(|(pattern, source)| (pattern, repeatable(source, &mut before, name)));
            let (patterns, items): (Vec<_>, Vec<_>) = parts.unzip();
            let head = quote!(#label for (#(#patterns,)*) in #sources);
            (
                quote!(let mut #ran = false; #head(#(#items.skip(#index).take(1)),*) { #ran = true; #replayed } #ran),
                quote!(#head(#(#items.skip(#done)),*) #body),
            )
        }
        Expr::While(syn::ExprWhile { cond, .. }) => {
            let mut condition = cond.clone();
            stopping.visit_expr_mut(&mut condition);
            (quote!(#label for _ in 0..1 { if #condition #replayed else { #stop } } true), quote!(#repeated))
        }
        _ => (quote!(#label for _ in 0..1 #replayed true), quote!(#repeated)),
    };
    let may_leave = !matches!(repeated, Expr::ForLoop(_)) || stopping.has_stopped;
    let formatted = formatted(repeated, locals);
    Some(quote!({ #before let #done = #call((#budget, #may_leave), { #(let _ = &#formatted;)* #once }); #rest }))
}
