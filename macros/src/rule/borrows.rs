//! A pullback runs when the rule's arguments may be gone, so it must borrow nothing.

use super::model::{Owner, Rule, declared, is_closure, is_named, referent};
use crate::names::mentions;
use crate::signature::Parameter;
use crate::signature::rewrite::ReplaceSelf;
use proc_macro2::Ident;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, Lifetime, Result, ReturnType, Stmt, Type, TypeParamBound, parse_quote};

/// Makes the pullback in `written` `'static`, so that rustc refuses any borrow.
pub fn bound(rule: &Rule, written: &mut syn::Signature, owner: Owner<'_>) {
    let is_anonymous = written.inputs.iter().any(|input| mentions(input, "impl"));
    let captured = owner.into_iter().flat_map(|(generics, _)| declared(generics)).chain(rule.generics.iter().cloned());
    let precise: TypeParamBound = parse_quote!(use<#(#captured),*>);
    if let ReturnType::Type(_, ty) = &mut written.output
        && let Type::Tuple(pair) = &mut **ty
        && let Some(Type::ImplTrait(pullback)) = pair.elems.last_mut()
    {
        StaticTangents(owner).visit_type_impl_trait_mut(pullback);
        let has = |kind: fn(&TypeParamBound) -> bool| pullback.bounds.iter().any(kind);
        let is_bounded = has(|bound| matches!(bound, TypeParamBound::Lifetime(_)));
        let is_precise = has(|bound| matches!(bound, TypeParamBound::PreciseCapture(_)));
        pullback.bounds.extend((!is_bounded).then(|| -> TypeParamBound { parse_quote!('static) }));
        pullback.bounds.extend((!is_precise && !is_anonymous).then_some(precise));
    }
    for name in &rule.signature.floats {
        written.generics.make_where_clause().predicates.push(parse_quote!(#name: 'static));
    }
}

/// Names each tangent without the lifetimes of its value's type. A pullback would capture those.
struct StaticTangents<'a>(Owner<'a>);

impl VisitMut for StaticTangents<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        struct Erase;

        impl VisitMut for Erase {
            fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
                *lifetime = parse_quote!('static);
            }
        }

        if !is_named(ty, "Tangent") {
            return visit_mut::visit_type_mut(self, ty);
        }
        if let Some((_, owner)) = self.0 {
            ReplaceSelf { ty: owner, types: &[], of_trait: None }.visit_type_mut(ty);
        }
        Erase.visit_type_mut(ty);
    }
}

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

/// Explains the commonest borrow: the closure that ends `body` names a reference argument or a closure. It is
/// emptied then, so that rustc adds no advice of its own.
pub fn refuse(rule: &Rule, body: &mut Block) -> Result<()> {
    let borrows = |it: &&Parameter| is_closure(it) || (referent(it).is_some() && !mentions(&it.ty, "static"));
    let references = rule.signature.parameters.iter().filter(borrows);
    for name in references.filter_map(|parameter| parameter.name.as_ref()) {
        let mut finder = Finder { name, used: None, is_rebound: false };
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
