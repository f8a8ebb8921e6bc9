//! Leaves each exact test as an `if`, and each jump that may follow one as a `break` with a label of its own.

use super::conditions::{compares_floats, equality, has_float, leaves};
use crate::names;
use crate::syntax::Source;
use crate::syntax::forms::{self, bare};
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Lifetime, Stmt, Type, parse_quote};

/// The same body in that form, unless it has no such test.
pub fn normalised(source: &Source) -> Option<Block> {
    source.body.stmts.iter().any(has_test).then_some(())?;
    let (mut body, mut pass) = (source.body.clone(), Normalise::default());
    pass.visit_block_mut(&mut body);
    if is_owned(&source.output) {
        pass.gather(&mut body, None);
    }
    Some(body)
}

/// Whether a value of a written type is sure to borrow nothing, as far as syntax shows.
pub fn is_owned(ty: &Type) -> bool {
    let text = ty.to_token_stream().to_string();
    !text.contains(['&', '\'', '!']) && !names::mentions(ty, "impl") && !names::mentions(ty, "dyn")
}

fn is_exact(arm: &syn::Arm) -> bool {
    has_float(&arm.pat) || arm.guard.as_ref().is_some_and(|(_, guard)| compares_floats(guard))
}

fn has_test(statement: &Stmt) -> bool {
    #[derive(Default)]
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_item(&mut self, _: &syn::Item) {}

        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                // A variable may hold the outcome of one.
                Expr::If(branch) => leaves(&branch.cond).into_iter().any(|leaf| forms::as_path(leaf).is_some()),
                Expr::Match(branch) => branch.arms.iter().any(is_exact),
                leaf => equality(leaf).is_some(),
            };
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut search = Search::default();
    search.visit_stmt(statement);
    search.0
}

/// Whether an expression only fails, with `None`, an `Err` or a panic.
pub fn fails(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Block(block) => ends_in_failure(&block.block),
        Expr::Return(exit) => exit.expr.as_deref().is_some_and(fails),
        Expr::Break(exit) => exit.expr.as_deref().is_some_and(fails),
        Expr::Try(attempt) => fails(&attempt.expr),
        Expr::Macro(call) => crate::syntax::lower::panics(&call.mac),
        Expr::Path(path) => forms::last_name(&path.path) == "None",
        other => forms::error_payload(other).is_some(),
    }
}

pub fn ends_in_failure(block: &Block) -> bool {
    match block.stmts.last() {
        Some(Stmt::Expr(last, _)) => fails(last),
        Some(Stmt::Macro(call)) => crate::syntax::lower::panics(&call.mac),
        _ => false,
    }
}

#[derive(Default)]
struct Normalise {
    /// The loops and labelled blocks around, each with its written label, its new one, and whether it is a loop.
    around: Vec<(Option<Lifetime>, Lifetime, bool)>,
    names: usize,
}

impl Normalise {
    fn name(&mut self, stem: &str) -> syn::Ident {
        self.names += 1;
        names::local(&format!("{stem}_{}", self.names))
    }

    fn label(&mut self) -> Lifetime {
        let ident = self.name("region");
        Lifetime { apostrophe: ident.span(), ident }
    }

    /// Puts the statements from the first test on in a block, which is left in place of the loop `of` or the function.
    fn gather(&mut self, body: &mut Block, of: Option<&Lifetime>) {
        struct Redirect<'a>(Option<&'a Lifetime>, &'a Lifetime, bool);
        impl VisitMut for Redirect<'_> {
            fn visit_item_mut(&mut self, _: &mut syn::Item) {}

            fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

            fn visit_expr_mut(&mut self, expr: &mut Expr) {
                visit_mut::visit_expr_mut(self, expr);
                let (label, value) = match &*expr {
                    Expr::Return(exit) if self.0.is_none() && !fails(expr) => (self.1, &exit.expr),
                    Expr::Continue(exit)
                        if self.0.is_some()
                            && exit.label.as_ref().map(|it| &it.ident) == self.0.map(|it| &it.ident) =>
                    {
                        (self.1, &None)
                    }
                    _ => return,
                };
                let value = value.iter();
                (*expr, self.2) = (parse_quote!(break #label #((#value))*), true);
            }
        }
        let Some(first) = body.stmts.iter().position(has_test) else { return };
        let (label, mut rest) = (self.label(), body.stmts.split_off(first));
        let mut redirect = Redirect(of, &label, false);
        rest.iter_mut().for_each(|statement| redirect.visit_stmt_mut(statement));
        if !redirect.2 {
            return body.stmts.extend(rest);
        }
        body.stmts.extend(rest.extract_if(.., |statement| matches!(statement, Stmt::Item(_))));
        body.stmts.push(Stmt::Expr(parse_quote!(#label: { #(#rest)* }), None));
    }

    /// Tests each exact arm of a `match` in an `if`, between the arms before it and those after.
    fn unmatch(&mut self, branch: &syn::ExprMatch) -> Expr {
        let (label, mut value, mut statements) = (self.label(), branch.expr.to_token_stream(), quote!());
        if forms::as_path(forms::root(&branch.expr)).is_none() || forms::has_calls(&branch.expr) {
            let name = self.name("matched");
            (statements, value) = (quote!(let mut #name = #value;), quote!(#name));
        }
        let leaving = |syn::Arm { pat, guard, body, .. }: &syn::Arm| {
            let guard = guard.iter().map(|(_, guard)| guard);
            quote!(#pat #(if #guard)* => break #label (#body),)
        };
        let last = branch.arms.iter().rposition(is_exact).map_or(0, |last| last + 1);
        for arm in &branch.arms[..last] {
            let (pattern, guard, body) = (&arm.pat, arm.guard.iter().map(|(_, guard)| guard), &arm.body);
            statements.extend(match is_exact(arm) {
                true => quote!(if ::core::matches!(#value, #pattern #(if #guard)*) {
                    break #label (match #value { #pattern => #body, _ => ::core::unreachable!() });
                }),
                false => {
                    let arm = leaving(arm);
                    quote!(match #value { #arm _ => {} })
                }
            });
        }
        let rest = &branch.arms[last..];
        parse_quote!(#label: { #statements match #value { #(#rest)* _ => ::core::unreachable!() } })
    }
}

impl VisitMut for Normalise {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (around, is_loop) = (self.around.len(), !matches!(expr, Expr::Block(_)));
        match expr {
            Expr::Loop(syn::ExprLoop { label, .. })
            | Expr::While(syn::ExprWhile { label, .. })
            | Expr::ForLoop(syn::ExprForLoop { label, .. })
            | Expr::Block(syn::ExprBlock { label: label @ Some(_), .. }) => {
                let name = self.label();
                let written = label.replace(syn::Label { name: name.clone(), colon_token: Default::default() });
                self.around.push((written.map(|label| label.name), name, is_loop));
            }
            Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. }) => {
                let is_meant = |(written, _, is_loop): &&(Option<Lifetime>, _, bool)| {
                    label.as_ref().map_or(*is_loop, |label| written.as_ref().is_some_and(|it| it.ident == label.ident))
                };
                *label = self.around.iter().rfind(is_meant).map(|(_, name, _)| name.clone());
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
        let own = self.around.drain(around..).next().map(|(_, name, _)| name);
        match expr {
            Expr::Loop(syn::ExprLoop { body, .. })
            | Expr::While(syn::ExprWhile { body, .. })
            | Expr::ForLoop(syn::ExprForLoop { body, .. }) => self.gather(body, own.as_ref()),
            Expr::Closure(closure) => {
                if let Expr::Block(syn::ExprBlock { block, label: None, .. }) = &mut *closure.body {
                    self.gather(block, None);
                }
            }
            Expr::Match(branch) if branch.arms.iter().any(is_exact) => *expr = self.unmatch(branch),
            _ => {}
        }
    }
}
