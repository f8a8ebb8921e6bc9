//! Tells a trial where an effect may come, and where a loop that has no count starts an iteration.
//!
//! An effect through a variable needs no mark: a trial has copies of those, and none with interior mutability.

use crate::intrinsics::{self, Macro};
use crate::names;
use crate::syntax::Source;
use crate::syntax::forms::{self, bare};
use crate::syntax::fuse::macro_arguments;
use crate::syntax::scopes::{self, Scopes};
use std::cell::OnceCell;
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote};

pub fn mark_effects(source: &mut Source) {
    let mut search = Search { source, scopes: OnceCell::new(), statement: None, found: HashSet::new() };
    search.visit_block(&source.body);
    Mark(search.found).visit_block_mut(&mut source.body);
}

struct Search<'a> {
    source: &'a Source,
    scopes: OnceCell<Scopes>,
    /// The innermost around.
    statement: Option<*const Stmt>,
    found: HashSet<*const Stmt>,
}

impl Search<'_> {
    /// Whether a call whose result is dropped can have been made for nothing but an effect on a static.
    fn is_idle(&self, call: &syn::ExprCall) -> bool {
        let scopes = self.scopes.get_or_init(|| scopes::resolve(self.source));
        let is_drop = forms::as_path(&call.func).is_some_and(|it| forms::last_name(&it.path) == "drop");
        scopes.is_function(&call.func) && !is_drop && !call.args.iter().any(|argument| scopes.may_lend(argument))
    }
}

fn is_static(receiver: &Expr) -> bool {
    match forms::root(receiver) {
        Expr::MethodCall(call) => is_static(&call.receiver),
        root => forms::as_path(root).is_some_and(|path| names::is_capitalised(forms::last_name(&path.path))),
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_stmt(&mut self, statement: &Stmt) {
        let outer = self.statement.replace(statement);
        let acts = match statement {
            Stmt::Expr(Expr::Call(call), Some(_)) => self.is_idle(call),
            Stmt::Macro(syn::StmtMacro { mac, semi_token: Some(_), .. }) => {
                intrinsics::known_macro(&forms::last_name(&mac.path).to_string()).is_none()
            }
            _ => false,
        };
        self.found.extend(self.statement.filter(|_| acts));
        visit::visit_stmt(self, statement);
        self.statement = outer;
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = forms::last_name(&call.path).to_string();
        let sink = macro_arguments(call).filter(|_| intrinsics::known_macro(&name) == Some(Macro::Writes));
        let acts = intrinsics::prints(&name) || sink.is_some_and(|it| it.first().is_some_and(forms::has_calls));
        self.found.extend(self.statement.filter(|_| acts));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let acts = match expr {
            Expr::Unsafe(_) => true,
            Expr::MethodCall(call) => intrinsics::changes_a_cell(&call.method.to_string()) && is_static(&call.receiver),
            // What has no arguments gets its value from somewhere else, unless it makes one of its own type.
            Expr::Call(call) if call.args.is_empty() => forms::as_path(&call.func).is_some_and(|function| {
                let (name, owner) = (forms::last_name(&function.path), forms::qualifier(&function.path));
                let is_of_a_type = function.qself.is_some()
                    || owner.is_some_and(|it| names::is_capitalised(it) || intrinsics::is_std_type(&it.to_string()));
                name == "now" || !(is_of_a_type || names::is_capitalised(name) || names::is_local(name))
            }),
            _ => false,
        };
        self.found.extend(self.statement.filter(|_| acts));
        visit::visit_expr(self, expr);
    }
}

struct Mark(HashSet<*const Stmt>);

impl VisitMut for Mark {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_block_mut(&mut self, block: &mut Block) {
        let marked: Vec<usize> =
            (0..block.stmts.len()).filter(|at| self.0.remove(&&raw const block.stmts[*at])).collect();
        visit_mut::visit_block_mut(self, block);
        for at in marked.into_iter().rev() {
            block.stmts.insert(at, parse_quote!(__rules::shortcuts::effect::<__M>();));
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let body = match expr {
            Expr::Loop(syn::ExprLoop { body, .. }) | Expr::While(syn::ExprWhile { body, .. }) => body,
            Expr::ForLoop(each) if matches!(bare(&each.expr), Expr::Range(range) if range.end.is_none()) => {
                &mut each.body
            }
            _ => return,
        };
        body.stmts.insert(0, parse_quote!(__rules::shortcuts::turn::<__M>();));
    }
}
