//! Rewrites the macros whose arguments the compiler has to see, or which have to know that they are in a variant.
//! Gives labels the distinct names that a `macro_rules!` may have left out.

use super::forms::last_name;
use super::fuse::macro_arguments;
use crate::intrinsics;
use crate::names::{self, hygiene};
use proc_macro2::Ident;
use quote::{format_ident, quote};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote};

pub fn desugar(body: &mut Block, krate: &syn::Path) {
    Desugar { krate, is_curved: names::mentions(body, "hessian") }.visit_block_mut(body);
    Labels::default().visit_block_mut(body);
}

/// Renames a label that has the name of one around it, but comes from another expansion of a `macro_rules!`.
#[derive(Default)]
struct Labels(Vec<(Ident, Ident)>);

impl VisitMut for Labels {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_label_mut(&mut self, label: &mut syn::Label) {
        let (written, name) = (label.name.ident.clone(), &mut label.name.ident);
        if self.0.iter().any(|(outer, _)| *outer == written && hygiene(outer) != hygiene(&written)) {
            *name = format_ident!("{}_{}", written, self.0.len());
        }
        self.0.push((written, name.clone()));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let around = self.0.len();
        visit_mut::visit_expr_mut(self, expr);
        self.0.truncate(around);
        if let Expr::Break(syn::ExprBreak { label: Some(label), .. })
        | Expr::Continue(syn::ExprContinue { label: Some(label), .. }) = expr
        {
            let is_meant = |written: &Ident| *written == label.ident && hygiene(written) == hygiene(&label.ident);
            if let Some((_, name)) = self.0.iter().rfind(|(written, _)| is_meant(written)) {
                label.ident = name.clone();
            }
        }
    }
}

struct Desugar<'a> {
    krate: &'a syn::Path,
    is_curved: bool,
}

/// Whether a condition calls anything that may write.
pub fn may_write(condition: &Expr) -> bool {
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
            let (nested, is_curved) = (syn::Ident::new(names::NESTED, span), self.is_curved);
            (call.tokens, call.path) =
                (quote!(#krate, #is_curved, __M, #call), parse_quote!(#krate::__private::#nested));
        }
    }
}
