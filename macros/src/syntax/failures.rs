//! The macros and methods by which error libraries make an error. None is trusted: rustc checks that only an error
//! comes out of what runs here as written.

use super::forms::{self, bare, last_name};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote};

/// Rewrites them in a function that may return a `Result`.
pub fn rewrite(body: &mut Block) {
    if let Some(Stmt::Expr(tail, None)) = body.stmts.last_mut() {
        attempt(tail);
    }
    Rewrite.visit_block_mut(body);
}

/// The call, if this is taken for one that adds a description to a failure and lets a success pass.
pub fn as_context(expr: &Expr) -> Option<&syn::ExprMethodCall> {
    let Expr::MethodCall(call) = bare(expr) else { return None };
    let describes = match (call.method.to_string().as_str(), call.args.first().map(bare)) {
        ("context" | "wrap_err" | "ok_or_eyre", Some(text)) => {
            matches!(text, Expr::Macro(_) | Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. }))
        }
        ("with_context" | "wrap_err_with", Some(Expr::Closure(closure))) => closure.inputs.is_empty(),
        _ => false,
    };
    (describes && call.args.len() == 1).then_some(call)
}

/// Lowering knows such a call under a `?`.
fn attempt(result: &mut Expr) {
    if as_context(result).is_some() {
        *result = parse_quote!(::core::result::Result::Ok(#result?));
    }
}

fn replacement(call: &syn::Macro) -> Option<Expr> {
    let (result, error) = (quote::quote!(::core::result::Result), crate::names::local("error"));
    Some(match last_name(&call.path).to_string().as_str() {
        "anyhow" | "eyre" | "format_err" => parse_quote!(__rt::constant(#call)),
        "bail" => parse_quote!(return #result::Err(__rt::constant(__rt::body::failure((|| #call)())))),
        "ensure" => parse_quote!(if let #result::Err(#error) = __rt::constant((|| { #call; #result::Ok(()) })()) {
            return #result::Err(#error);
        }),
        _ => return None,
    })
}

struct Rewrite;

impl VisitMut for Rewrite {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement
            && let Some(expr) = replacement(&call.mac)
        {
            return *statement = Stmt::Expr(expr, call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            _ if forms::constant_call(expr).is_some() => return,
            Expr::Macro(call) => return replacement(&call.mac).into_iter().for_each(|new| *expr = new),
            Expr::Return(syn::ExprReturn { expr: Some(result), .. }) => attempt(result),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
