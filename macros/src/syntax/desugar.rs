//! Rewrites the macros whose arguments the compiler has to see, or which have to know that they are in a variant.

use super::forms::last_name;
use super::fuse::macro_arguments;
use crate::{intrinsics, names};
use quote::quote;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote};

pub fn desugar(body: &mut Block, krate: &syn::Path) {
    Desugar { krate }.visit_block_mut(body);
}

struct Desugar<'a> {
    krate: &'a syn::Path,
}

/// Whether a condition calls anything that may write.
fn may_write(condition: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                Expr::MethodCall(call) => {
                    let name = call.method.to_string();
                    !intrinsics::shares_a_slice(&name) && intrinsics::scalar(&name).is_none()
                }
                Expr::Reference(borrow) => borrow.mutability.is_some(),
                _ => false,
            };
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut search = Search(false);
    search.visit_expr(condition);
    search.0
}

/// An assertion with its condition outside the macro, where that is lowered like any other.
fn assertion(call: &syn::Macro) -> Option<Expr> {
    let (path, holds) = (&call.path, names::local("holds"));
    let is_debug = names::is_std_macro(call, "debug_assert");
    let arguments = (is_debug || names::is_std_macro(call, "assert")).then(|| macro_arguments(call))??;
    let (condition, message) = arguments.split_first().filter(|(condition, _)| may_write(condition))?;
    let default = message.is_empty().then(|| format!("assertion failed: {}", quote!(#condition)));
    let message = default.map_or(quote!(#(#message),*), |text| quote!("{}", #text));
    let is_checked = if is_debug { quote!(::core::cfg!(debug_assertions) &&) } else { quote!() };
    Some(parse_quote!(if #is_checked !(#condition) { let #holds = false; #path!(#holds, #message); }))
}

impl VisitMut for Desugar<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement
            && let Some(expr) = assertion(&call.mac)
        {
            *statement = Stmt::Expr(expr, call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if last_name(&call.path) == "differentiable" {
            let (krate, span) = (self.krate, names::reported_at(last_name(&call.path).span()));
            let nested = syn::Ident::new(names::NESTED, span);
            (call.tokens, call.path) = (quote!(#krate, __M, #call), parse_quote!(#krate::__private::#nested));
        }
    }
}
