//! The primitive methods of `Option` and `Result`.

use super::Lowerer;
use super::operand::{Operand, Value, Want};
use crate::ir::{Step, Ty};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Result};

/// A combinator as code over `value` and its arguments `a` and `b`. `fallible` is `Some` if it is
/// known whether the value is a `Result`.
fn combinator(name: &str, arity: usize, is_result: Option<bool>, is_known: bool) -> Option<TokenStream> {
    let (present, absent, error) = if is_result == Some(true) {
        (quote!(Ok), quote!(Err(error)), quote!(error))
    } else {
        (quote!(Some), quote!(None), quote!())
    };
    Some(match (name, arity) {
        ("unwrap_or", 1) => quote!(match __ad::branch(value) {
            Ok(inner) => inner,
            Err(_) => a,
        }),
        ("unwrap_or_default", 0) => quote!(match __ad::branch(value) {
            Ok(inner) => inner,
            Err(_) => ::core::default::Default::default(),
        }),
        ("unwrap_or_else", 1) => quote!(match value { #present(inner) => inner, #absent => a(#error) }),
        ("map_or", 2) => quote!(match __ad::branch(value) {
            Ok(inner) => b(inner),
            Err(_) => a,
        }),
        ("map_or_else", 2) => quote!(match value { #present(inner) => b(inner), #absent => a(#error) }),
        ("and_then", 1) => quote!(match __ad::branch(value) {
            Ok(inner) => a(inner),
            Err(rest) => __ad::from_residual(rest),
        }),
        ("or_else", 1) => quote!(match value { #present(inner) => #present(inner), #absent => a(#error) }),
        _ if !is_known => return None,
        ("map", 1) if is_result == Some(true) => quote!(match value {
            Ok(inner) => Ok(a(inner)),
            Err(error) => Err(error),
        }),
        ("map", 1) => quote!(match value {
            Some(inner) => Some(a(inner)),
            None => None,
        }),
        ("filter", 1) => quote!(match value {
            Some(inner) =>
                if a(&inner) {
                    Some(inner)
                } else {
                    None
                },
            None => None,
        }),
        _ => return None,
    })
}

impl Lowerer {
    pub(super) fn fallible_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, code, ty) = (method.to_string(), &receiver.code, receiver.ty.peeled());
        let is_known = !ty.is_opaque();
        let payload = match ty {
            Ty::Option(payload) | Ty::Result(payload) => (**payload).clone(),
            _ => Ty::Unknown,
        };
        // The closure that handles the absent case takes the error, if there is one.
        let is_result = match (ty, args.first().map(|argument| super::bare(argument))) {
            (Ty::Result(_), _) => Some(true),
            (Ty::Option(_), _) => Some(false),
            (_, Some(Expr::Closure(closure))) => Some(closure.inputs.len() == 1),
            _ => None,
        };
        if let Some(template) = combinator(&name, args.len(), is_result, is_known) {
            return self.expand(template, &receiver.peeled(), args, want).map(Some);
        }
        let passed = |this: &mut Self| -> Result<TokenStream> {
            let args = args.iter().map(|argument| Ok(this.cut(argument)?.code)).collect::<Result<Vec<_>>>()?;
            Ok(quote!(#code.#method(#(#args),*)))
        };
        Ok(Some(match (name.as_str(), args.len()) {
            ("unwrap", 0) | ("expect", 1) => passed(self).and_then(|code| self.unwrapped(receiver, code, want))?.into(),
            ("err", 0) => {
                let code = quote!(match value {
                    Ok(_) => None,
                    Err(error) => Some(error),
                });
                self.expand(code, &receiver.peeled(), args, want)?
            }
            ("ok", 0) => passed(self).and_then(|code| self.rewrapped(receiver, code, payload.option()))?.into(),
            ("ok_or" | "ok_or_else" | "map_err", 1) => {
                let code = passed(self)?;
                let result = self.tainted(code, Ty::Result(Box::new(payload)), method.span());
                let inner = |whole: &Operand| whole.project(quote!(), Step::Payload, Ty::Unknown);
                self.store_shadow(&Operand { active: false, ..inner(&result) }, &inner(receiver))?;
                result.into()
            }
            ("copied" | "cloned", 0) => {
                let ty = if is_known { payload.peeled().clone().option() } else { Ty::Unknown };
                passed(self).and_then(|code| self.copy(receiver, code, ty))?
            }
            ("as_deref", 0) => passed(self).and_then(|code| self.rewrapped(receiver, code, Ty::Unknown))?.into(),
            ("as_ref" | "as_mut" | "as_deref_mut", 0) if is_known || name != "as_ref" || *ty == Ty::Unknown => {
                let mutable = name.ends_with("mut");
                let ty = match ty {
                    Ty::Option(_) if !name.contains("deref") => payload.reference(mutable).option(),
                    _ => Ty::Unknown,
                };
                if let Some(place) = receiver.place.as_ref().filter(|_| mutable && ty == Ty::Unknown) {
                    self.detail(place.root).lent_untyped = true;
                }
                passed(self).map(|code| self.view(receiver, code, ty))?.into()
            }
            ("take", 0) | ("replace", 1) if is_known => {
                let new = args
                    .iter()
                    .map(|argument| self.value(&syn::parse_quote!(Some(#argument)), &Want::ANY))
                    .next()
                    .transpose()?;
                let new = new
                    .map(|new| self.operand_of(new, method.span()).and_then(|new| self.bind(&new, "t")))
                    .transpose()?;
                let (place, filler) =
                    (receiver.peeled(), new.as_ref().map_or(quote!(__ad::None), |new| new.code.clone()));
                let target = &place.code;
                self.replace(&place, new.as_ref(), quote!(__ad::mem::replace(&mut #target, #filler)), method.span())?
                    .into()
            }
            _ => return Ok(None),
        }))
    }
}
