//! `From`, `Into` and their kin.

use super::Lowerer;
use super::operand::{Form, Operand, Value, Want};
use crate::ir::{Callee, Init, SeqKind, Step, Ty};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Expr, Result};

impl Lowerer {
    /// `Type::from(argument)`.
    pub(super) fn conversion(
        &mut self,
        path: &syn::ExprPath,
        target: &Ty,
        argument: &Expr,
        want: &Want,
        span: Span,
    ) -> Result<Value> {
        if let Ty::Map(_) = target {
            return self.collect_into(path, target, argument, span);
        }
        let value = self.operand(argument, &Want::ANY)?;
        let code = &value.code;
        let code = quote!(#path(#code));
        let is_infallible = path.path.segments.last().is_some_and(|last| last.ident == "from");
        Ok(match target {
            _ if !value.active => Operand::passive(code, Ty::Unknown, Form::Effect, span),
            Ty::Float(Some(float)) if (float == "f32" || float == "f64") && is_infallible => {
                self.convert_number(&value, code, target.clone(), want, span)?
            }
            Ty::Float(_) => {
                let code = &value.code;
                let inner =
                    self.convert_number(&value, quote!(#path(#code).unwrap()), target.clone(), &Want::ANY, span)?;
                let code = &inner.code;
                self.aggregate(
                    quote!(__ad::Some(#code)),
                    target.clone().option(),
                    vec![(Step::Payload, inner.clone())],
                    span,
                )?
            }
            Ty::Int => Operand::passive(code, Ty::Int, Form::Effect, span),
            Ty::Seq(kind, _) if value.ty.element().is_some() || value.ty == Ty::Unknown => {
                let ty = value.ty.element().cloned().unwrap_or_default().seq(*kind);
                self.bind(&value.converted(code, ty), "t")?
            }
            _ => {
                // The path may leave the type's parameters out, so rustc is asked what it returns.
                let value = self.stable(value)?;
                let code = &value.code;
                self.convert(value.clone(), quote!(__ad::ops::target(&#code, #path)), want, span)?
            }
        }
        .into())
    }

    /// `From` or `Into`, through the impl that rustc selects. `target` is a `PhantomData` of the result.
    pub(super) fn convert(&mut self, value: Operand, target: TokenStream, want: &Want, span: Span) -> Result<Operand> {
        let is_slice = matches!(value.ty.peeled(), Ty::Seq(SeqKind::Slice, _)) && value.ty.is_ref();
        let value = if is_slice { self.with_own_shadow(value)? } else { value };
        let witness = self.define("target", Ty::Plain, Init::Opaque(target), span);
        let (callee, witness) = (Callee::Operator(quote!(__ad::ops::Convert<_>)), self.read_var(witness, span));
        let result = self.emit_call(callee, vec![value.into(), witness.clone().into()], want, span)?;
        let (code, witness) = (&result.code, &witness.code);
        self.plain(quote!(__ad::ops::converts(&#code, #witness)));
        Ok(result)
    }

    /// `value.into()`.
    pub(super) fn converted_into(&mut self, value: &Operand, method: &Ident, want: &Want) -> Result<Operand> {
        let (code, span) = (&value.code, method.span());
        match (value.ty.element(), &want.ty) {
            // Only std converts between its sequences, and it keeps the order.
            (Some(element), Ty::Seq(kind, _)) => {
                self.bind(&value.converted(quote!(#code.#method()), element.clone().seq(*kind)), "t")
            }
            _ => self.convert(value.clone(), quote!(::core::marker::PhantomData), want, span),
        }
    }

    /// `try_from` or `try_into`, which `code` performs on a sequence. For anything else, the shadows do not fit.
    pub(super) fn as_array(&mut self, value: &Operand, code: TokenStream) -> Result<Operand> {
        self.aggregate(code, Ty::Result(Box::default()), vec![(Step::Payload, value.clone())], value.span)
    }

    /// `Type::from_iter(items)`, where `path` names the function.
    pub(super) fn collect_into(
        &mut self,
        path: &syn::ExprPath,
        target: &Ty,
        items: &Expr,
        span: Span,
    ) -> Result<Value> {
        let items = self.iterator(items)?;
        let value = self.collect(items, None, target, span)?;
        let value = self.operand_of(value, span)?;
        // This only tells rustc the type.
        let (code, mut path) = (&value.code, path.clone());
        let constructor = if let Ty::Seq(SeqKind::Boxed, _) = target { "default" } else { "new" };
        path.path.segments.last_mut().into_iter().for_each(|last| last.ident = Ident::new(constructor, span));
        self.plain(quote!(__ad::same_type(&#code, #path)));
        Ok(value.into())
    }
}
