//! Explains the commonest pullback that borrows an argument. rustc refuses all the others.

use super::{Mode, Rule};
use crate::names::mentions;
use proc_macro2::Ident;
use syn::visit::Visit;
use syn::{Block, Error, Expr, Result, Stmt};

/// Looks for a use of a name, and for anything that may bind it anew.
struct Finder<'a> {
    name: &'a Ident,
    used: Option<Ident>,
    is_rebound: bool,
}

impl Visit<'_> for Finder<'_> {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.is_rebound |= binding.ident == *self.name;
        syn::visit::visit_pat_ident(self, binding);
    }

    fn visit_stmt_macro(&mut self, statement: &syn::StmtMacro) {
        let is_check = statement.mac.path.get_ident().is_some_and(|name| name.to_string().contains("assert"));
        self.is_rebound |= !is_check && mentions(statement, &self.name.to_string());
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        if self.used.is_none() && path.path.is_ident(self.name) {
            self.used = path.path.get_ident().cloned();
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// Fails if the closure that ends `body` names a reference argument. It is emptied then, so that
/// rustc adds no advice of its own.
pub fn refuse(rule: &Rule, body: &mut Block) -> Result<()> {
    let references = rule.signature.params.iter().filter(|param| rule.mode == Mode::Reverse && param.ty.is_ref());
    for param in references.filter(|param| !mentions(&param.written, "static")) {
        let mut finder = Finder { name: &param.name, used: None, is_rebound: false };
        finder.visit_block(body);
        let Some(Stmt::Expr(Expr::Tuple(pair), None)) = body.stmts.last_mut() else { break };
        let Some(Expr::Closure(pullback)) = pair.elems.last_mut() else { break };
        finder.used = None;
        finder.visit_expr(&pullback.body);
        if let Some(name) = finder.used.filter(|_| !finder.is_rebound) {
            let inputs = pullback.inputs.iter().map(|_| quote::quote!(_));
            *pullback = syn::parse_quote!(|#(#inputs),*| ::core::unreachable!());
            let fix = format!("add `keep({name})` to the attribute, and take `{name}` after the seed");
            let message = format!("a pullback cannot borrow `{name}`, which may change before it runs; {fix}");
            return Err(Error::new_spanned(name, message));
        }
    }
    Ok(())
}
