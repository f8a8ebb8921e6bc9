//! The functions of the runtime that the macro's own templates call.

use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, start};
use crate::ir::{Step, Ty};
use crate::names::at;
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{Expr, Result};

impl Lowerer {
    /// The functions of the runtime that the macro's own templates call.
    pub(super) fn intrinsic(&mut self, name: &str, args: &[&Expr], call: &syn::ExprCall, want: &Want) -> Result<Value> {
        let (path, span) = (&call.func, Span::call_site());
        let argument = match (name, args) {
            ("test", [argument]) => return self.predicate(argument).map(Value::from),
            ("from_residual" | "failed" | "holds_like", _) | (_, []) => {
                return self.cut(&Expr::Call(call.clone())).map(Value::from);
            }
            (_, [argument, ..]) => argument,
        };
        let value = self.operand(argument, &Want::ANY)?;
        let code = &value.code;
        match (name, args) {
            // Borrowing a tuple builds it, which must happen only once.
            ("whole", _) => return Ok(value.into()),
            ("copied", _) => return Ok(Operand { copied: true, ..self.stable(value)?.dereferenced() }.into()),
            ("buffer", _) => return self.buffer(&value).map(Value::from),
            ("collected", _) => {
                return Ok(self.bind(&value.converted(quote!(#path(#code)), want.ty.clone()), "t")?.into());
            }
            ("next_constant", _) => {
                return Ok(Operand::passive(quote!(#path(#code)), Ty::Unknown, Form::Effect, span).into());
            }
            ("owned", _) if value.ty.is_float() => return Ok(value.peeled().into()),
            ("owned", _) => return Ok(value.converted(quote!(#path(#code)), Ty::Unknown).into()),
            ("succeed", _) => {
                return Ok(self
                    .aggregate(quote!(#path(#code)), Ty::Unknown, vec![(Step::Payload, value.clone())], span)?
                    .into());
            }
            ("next", _) => {
                return self
                    .own_method(value.clone(), &syn::Ident::new("next", value.span), None, &[], want, false)
                    .map(Value::from);
            }
            ("like", [_, other]) => {
                let other = self.operand(other, &Want::ANY)?;
                let (other_code, ty) = (&other.code, other.dereferenced().ty);
                return Ok(self.view(&value, quote!(#path(#code, #other_code)), value.ty.or(&ty)).into());
            }
            ("entry_mut", [_, key]) => {
                let key = self.operand(key, &Want::ANY)?;
                return self.map_value(&value, &key, true, span).map(Value::from);
            }
            _ => {}
        }
        let payload = match value.ty.peeled() {
            Ty::Option(payload) | Ty::Result(payload) => (**payload).clone(),
            _ => Ty::Unknown,
        };
        if name == "branch" {
            let value = if value.place.as_ref().is_some_and(|place| self.about(place.root).temporary) {
                value
            } else {
                self.bind(&value, "t")?
            };
            let code = &value.code;
            return Ok(self
                .view(&value, quote_spanned!(at(value.span)=> __ad::branch(#code)), Ty::Result(Box::new(payload)))
                .into());
        }
        let value = self.stable(value)?;
        let code = &value.code;
        Ok(self.unwrapped(&value, quote!(#path(#code)), want)?.into())
    }

    /// A condition in a template, whose closures are inlined with their derivatives dropped.
    fn predicate(&mut self, expr: &Expr) -> Result<Operand> {
        Ok(Operand::passive(self.condition(expr)?, Ty::Plain, Form::Effect, start(expr)))
    }
}
