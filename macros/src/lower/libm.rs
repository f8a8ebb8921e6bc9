//! Calls of libm's functions. They have no companions, so they are known by name, and rustc checks the name.

use super::Lowerer;
use super::operand::{Operand, Value, Want};
use crate::ir::{Atom, Init, Ty};
use crate::names::at;
use crate::scalar_rules::libm::{self, Function, Results};
use crate::scalar_rules::{self, Rule};
use crate::source;
use proc_macro2::{Ident, Span};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprPath, Result};

/// The function of libm that a path seems to name, and its name there.
pub(super) fn function(path: &ExprPath) -> Option<(String, Function)> {
    if !cfg!(feature = "libm") || path.qself.is_some() {
        return None;
    }
    let name = match &path.path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>()[..] {
        [owner, name] if *owner == "libm" => name.to_string(),
        [name] => source::name_in_libm(name)?,
        _ => return None,
    };
    libm::find(&name).map(|function| (name, function))
}

impl Lowerer {
    pub(super) fn libm_call(
        &mut self,
        path: &ExprPath,
        (name, function): (String, Function),
        args: &[&Expr],
        want: &Want,
        span: Span,
    ) -> Result<Value> {
        let float = Ty::Float(Some(Ident::new(function.float, Span::call_site())));
        let mut atoms = Vec::new();
        for (position, argument) in args.iter().enumerate() {
            atoms.push(if function.integer == Some(position) {
                let integer = Operand { active: false, ..self.discrete(argument)? };
                self.number(&integer, &Ty::Int)?
            } else {
                let operand = self.operand(argument, &Want::of(&float))?;
                self.number(&operand, &float)?
            });
        }
        let (name, codes) = (Ident::new(&name, at(span)), atoms.iter().map(|(atom, _)| self.vars.code(atom)));
        let code = quote_spanned!(at(span)=> __ad::libm::confirmed(__ad::libm::functions::#name, #path)(#(#codes),*));
        let init = Init::Steady(code, atoms.iter().filter_map(|(atom, _)| atom.var()).collect());
        if function.integer == Some(0) {
            atoms.rotate_left(1);
        }
        let result = |this: &mut Self, base: &str, init, rule: &'static Rule, atoms: &[(Atom, bool)]| {
            let args =
                atoms.iter().zip(rule.terms).map(|((atom, active), term)| (atom.clone(), *active && !term.is_empty()));
            let out = this.define(base, float.clone(), init, span);
            Value::from(this.result_of(out, rule, args.collect(), false, span))
        };
        if function.results == Results::Float {
            return Ok(result(self, &want.base_name(), init, function.rule, &atoms));
        }
        // The pair itself carries no derivative. Its parts do.
        let pair = self.define("pair", Ty::Plain, init, span);
        let name = self.name(pair);
        let second = match function.results {
            Results::WithFloat(rule) => {
                let rule = scalar_rules::find(rule).expect("the table has this rule");
                result(self, "t", Init::Steady(quote!(#name.1), vec![pair]), rule, &atoms)
            }
            _ => {
                let integer = self.define("t", Ty::Int, Init::Opaque(quote!(#name.1)), span);
                atoms.push((Atom::Var(integer), false));
                self.read_var(integer, span).into()
            }
        };
        let first = result(self, "t", Init::Steady(quote!(#name.0), vec![pair]), function.rule, &atoms);
        Ok(Value::Tuple(vec![first, second]))
    }
}
