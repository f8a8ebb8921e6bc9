//! `mem::swap`, `mem::replace` and `mem::take`.

use super::operand::{Operand, Value, Want};
use super::{Lowerer, bare, refuse};
use crate::ir::Init;
use proc_macro2::Span;
use quote::quote;
use syn::{Expr, Result};

impl Lowerer {
    /// `mem::swap`, `mem::replace` and `mem::take`.
    pub(super) fn memory(&mut self, name: &str, path: &syn::ExprPath, args: &[&Expr], span: Span) -> Result<Value> {
        let mut operands = Vec::new();
        for (position, argument) in args.iter().enumerate() {
            let operand = match bare(argument) {
                Expr::Reference(borrow) if position == 0 || name == "swap" => {
                    let destination = self.destination(&borrow.expr)?;
                    self.borrow(destination, true)?
                }
                _ => self.operand(argument, &Want::ANY)?,
            };
            operands.push(if position == 1 && name == "replace" {
                self.bind(&operand, "t")?
            } else {
                self.stable(operand)?
            });
        }
        let codes = operands.iter().map(|operand| &operand.code);
        let code = quote!(#path(#(#codes),*));
        match (name, &operands[..]) {
            ("swap", [a, b]) => {
                self.plain(code);
                self.swap_shadows(&a.dereferenced(), &b.dereferenced())?;
                Ok(Operand::unit().into())
            }
            (_, [place, new @ ..]) => Ok(self.replace(&place.dereferenced(), new.first(), code, span)?.into()),
            _ => refuse(path, "this is called with the wrong number of arguments"),
        }
    }

    /// The old value of `place`, which `code` returns after putting `new`, or a constant, there.
    pub(super) fn replace(
        &mut self,
        place: &Operand,
        new: Option<&Operand>,
        code: proc_macro2::TokenStream,
        span: Span,
    ) -> Result<Operand> {
        let old = self.define("t", place.ty.clone(), Init::Opaque(code), span);
        let shadow = self.take_shadow(place)?;
        self.initialise(self.place_of(old), &shadow)?;
        self.detail(old).temporary = true;
        new.iter().try_for_each(|new| self.store_shadow(&Operand { active: false, ..place.clone() }, new))?;
        Ok(self.read_var(old, span))
    }
}
