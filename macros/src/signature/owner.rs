//! The `impl` block or trait that a method belongs to.

use super::bare;
use crate::ir::type_arguments;
use crate::names::mentions;
use proc_macro2::Ident;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, PathArguments, Type, parse_quote};

/// The `impl` block or trait that a method belongs to.
#[derive(Clone, Default)]
pub struct Owner {
    pub generics: Generics,
    pub self_ty: Option<Type>,
    pub associated: Vec<(Ident, Type)>,
    /// Whether the signature is a trait's, so that every impl must be able to repeat it.
    pub is_trait: bool,
    /// The trait that the block implements, if its variants are that trait's.
    pub interface: Option<syn::Path>,
    /// The names that the block declares Const. A type parameter among them needs no derivative.
    pub constants: Vec<Ident>,
}

impl Owner {
    /// Whether the trait's own signature has a parameter or `Self` where an impl has `ty`. rustc matches the
    /// two only if the impl's tangent is that of exactly this type, with its references and lifetimes.
    pub fn is_rigid(&self, ty: &Type) -> bool {
        let Some(last) = self.interface.as_ref().and_then(|path| path.segments.last()) else { return false };
        let text = |ty: &Type| ty.to_token_stream().to_string();
        let known =
            self.associated.iter().map(|(_, ty)| ty).chain(&self.self_ty).chain(type_arguments(&last.arguments));
        matches!(bare(ty), Type::Path(path) if path.qself.is_none() && path.path.segments[0].ident == "Self")
            || (mentions(ty, "'") && !mentions(ty, "_") && known.map(text).any(|known| known == text(ty)))
    }

    /// `ty` with `Self` and its associated types spelt out.
    pub fn resolved(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.clone().visit_type_mut(&mut ty);
        ty
    }
}

impl VisitMut for Owner {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let names = match ty {
            Type::Path(path) if path.qself.is_none() => {
                path.path.segments.iter().map(|segment| segment.ident.clone()).collect()
            }
            _ => Vec::new(),
        };
        match (&names[..], &self.self_ty) {
            ([this], Some(own)) if this == "Self" => *ty = own.clone(),
            ([this, name], _) if this == "Self" => {
                if let Some(position) = self.associated.iter().position(|(known, _)| known == name) {
                    let mut rest = self.clone();
                    *ty = rest.associated.remove(position).1;
                    rest.visit_type_mut(ty);
                }
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        if let (Some(own), None, true) = (&self.self_ty, &path.qself, path.path.segments[0].ident == "Self") {
            let (own, rest) = (own, path.path.segments.iter().skip(1));
            if path.path.segments.len() > 1 && !matches!(bare(own), Type::Path(_)) {
                *path = parse_quote!(<#own>#(::#rest)*);
                return;
            }
        }
        visit_mut::visit_expr_path_mut(self, path);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let Some(Type::Path(own)) = self.self_ty.as_ref().map(bare).filter(|_| path.segments[0].ident == "Self") {
            let mut own = own.path.clone();
            for segment in &mut own.segments {
                if let PathArguments::AngleBracketed(list) = &mut segment.arguments {
                    list.colon2_token.get_or_insert_default();
                }
            }
            own.segments.extend(path.segments.iter().skip(1).cloned());
            *path = own;
        }
        visit_mut::visit_path_mut(self, path);
    }
}
