//! Operators and casts. Known floats use the table of scalar rules; anything else asks a trait.

use super::operand::{Form, Operand, Want};
use super::verbatim::{is_arithmetic, is_assignment};
use super::{Lowerer, refuse_at, start};
use crate::ir::{Atom, Callee, Init, Stmt, Ty, VarId};
use crate::names::at;
use crate::scalar_rules::{self, Rule};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{BinOp, Expr, Result};

/// An operator's symbol, without the `=` of a compound assignment.
pub(super) fn symbol(op: BinOp) -> &'static str {
    use BinOp::*;
    match op {
        Add(_) | AddAssign(_) => "+",
        Sub(_) | SubAssign(_) => "-",
        Mul(_) | MulAssign(_) => "*",
        Div(_) | DivAssign(_) => "/",
        Rem(_) | RemAssign(_) => "%",
        BitXor(_) | BitXorAssign(_) => "^",
        BitAnd(_) | BitAndAssign(_) => "&",
        BitOr(_) | BitOrAssign(_) => "|",
        Shl(_) | ShlAssign(_) => "<<",
        _ => ">>",
    }
}

/// Each arithmetic operator, with its trait.
pub(super) const OPERATORS: [(&str, &str); 5] = [("+", "Add"), ("-", "Sub"), ("*", "Mul"), ("/", "Div"), ("%", "Rem")];

pub(super) fn operator_name(symbol: &str) -> &'static str {
    OPERATORS.iter().find(|(known, _)| *known == symbol).map_or("Rem", |(_, name)| name)
}

impl Lowerer {
    pub(super) fn binary(&mut self, expr: &Expr, binary: &syn::ExprBinary, want: &Want) -> Result<Operand> {
        let (op, span) = (symbol(binary.op), syn::spanned::Spanned::span(&binary.op));
        if is_assignment(binary.op) {
            return self.compound(&binary.left, op, &binary.right).map(|()| Operand::unit());
        }
        if matches!(binary.op, BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) | BinOp::Shl(_) | BinOp::Shr(_)) {
            let sides = self.operands(&[(&*binary.left, Want::ANY), (&*binary.right, Want::ANY)])?;
            let (left, token, right) = (&sides[0].code, binary.op, &sides[1].code);
            let ty = if sides[0].ty.is_int() { Ty::Int } else { Ty::Unknown };
            return Ok(Operand::passive(
                quote_spanned!(at(span)=> __ad::discrete(#left #token #right)),
                ty,
                Form::Effect,
                span,
            ));
        }
        if !is_arithmetic(binary.op) {
            return Ok(Operand::passive(self.condition(expr)?, Ty::Plain, Form::Effect, span));
        }
        // Both terms of a float sum are floats. Of a product's factors, one must be seen to be.
        let is_sum = matches!(op, "+" | "-");
        let float = Want::of(want.ty.peeled());
        let hint = |fits: bool| if fits && want.ty.is_float() { float.clone() } else { Want::ANY };
        let left_hint = hint(is_sum || self.has_float_factor(&binary.right) || self.has_float_factor(&binary.left));
        let left = self.value(&binary.left, &left_hint)?;
        let left = self.before(left, &[&binary.right])?;
        let left = self.operand_of(left, start(&binary.left))?;
        let right = self.operand(&binary.right, &hint(is_sum || left.ty.is_float()))?;
        self.arithmetic(op, left, right, want, span)
    }

    /// Whether a product has a factor that is plainly a float.
    fn has_float_factor(&self, expr: &Expr) -> bool {
        match super::bare(expr) {
            Expr::Binary(inner) if is_arithmetic(inner.op) => {
                self.has_float_factor(&inner.right) || self.has_float_factor(&inner.left)
            }
            Expr::MethodCall(call) if scalar_rules::find(&call.method.to_string()).is_some() => {
                self.has_float_factor(&call.receiver)
            }
            other => self.guess(other).is_float(),
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        op: &str,
        left: Operand,
        right: Operand,
        want: &Want,
        span: Span,
    ) -> Result<Operand> {
        let either = |test: fn(&Ty) -> bool| test(&left.ty) || test(&right.ty);
        if (left.ty.is_float() && right.ty.is_float())
            || (either(Ty::is_float) && either(Ty::is_opaque) && want.ty.is_float())
        {
            return self.scalar(op, &[left, right], want, span);
        }
        let token: TokenStream = op.parse().unwrap_or_default();
        let (a, b) = (&left.code, &right.code);
        if !left.active && !right.active {
            let ty = if left.ty.is_int() && right.ty.is_int() { Ty::Int } else { Ty::Unknown };
            return Ok(Operand::passive(quote!((#a #token #b)), ty, Form::Effect, span));
        }
        if either(Ty::is_int) && (!matches!(op, "*" | "/") || want.ty.is_int()) {
            return Ok(Operand::passive(
                quote_spanned!(at(span)=> __ad::discrete(#a #token #b)),
                Ty::Int,
                Form::Effect,
                span,
            ));
        }
        let operator = format_ident!("{}", operator_name(op));
        self.emit_call(Callee::Operator(quote!(__ad::ops::#operator)), vec![left.into(), right.into()], want, span)
    }

    pub(super) fn negation(&mut self, operand: &Expr, want: &Want, span: Span) -> Result<Operand> {
        let operand = self.operand(operand, &Want::of(want.ty.peeled()))?;
        self.negate(operand, want, span)
    }

    pub(super) fn negate(&mut self, operand: Operand, want: &Want, span: Span) -> Result<Operand> {
        if operand.ty.is_float() {
            return self.scalar("neg", &[operand], want, span);
        }
        if !operand.active {
            let code = &operand.code;
            return Ok(Operand::passive(quote!((-#code)), operand.ty.peeled().clone(), Form::Effect, span));
        }
        self.emit_call(
            Callee::Operator(quote!(__ad::ops::Neg)),
            vec![operand.into(), Operand::unit().into()],
            want,
            span,
        )
    }

    /// Applies a rule of the table to floats.
    pub(super) fn scalar(&mut self, name: &str, operands: &[Operand], want: &Want, span: Span) -> Result<Operand> {
        let Some(rule) = scalar_rules::find(name).filter(|rule| rule.terms.len() == operands.len()) else {
            return refuse_at(span, format!("`{name}` is called with the wrong number of arguments"));
        };
        let floats = operands.iter().map(|operand| operand.ty.peeled()).filter(|ty| ty.is_float());
        let ty = floats.fold(Ty::FLOAT, |ty, other| ty.or(other));
        let mut args = Vec::new();
        for (operand, term) in operands.iter().zip(rule.terms) {
            let is_exponent = name == "powi" && !args.is_empty();
            let (atom, active) = self.number(operand, if is_exponent { &Ty::Int } else { &ty })?;
            args.push((atom, active && !term.is_empty()));
        }
        // `x.powi(2)` is `x * x` to the bit, and the product's partials need no guard.
        let is_square = name == "powi" && args[1].0 == Atom::int(2);
        let codes: Vec<TokenStream> = args.iter().map(|(atom, _)| self.vars.code(atom)).collect();
        let (first, rest) = (&codes[0], &codes[1..]);
        let code = match name {
            "neg" => quote!(-#first),
            "+" | "-" | "*" | "/" | "%" => {
                let token: TokenStream = name.parse().unwrap_or_default();
                quote!(#first #token #(#rest)*)
            }
            _ => {
                let method = Ident::new(name, span);
                match &ty {
                    Ty::Float(Some(float)) if float == "f64" || float == "f32" => {
                        quote!(#float::#method(#(#codes),*))
                    }
                    _ => quote!(#first.#method(#(#rest),*)),
                }
            }
        };
        let inputs = args.iter().filter_map(|(atom, _)| atom.var()).collect();
        let is_cheap = rule.is_cheap() && (name != "powi" || args[1].0.var().is_none());
        let init = if is_cheap { Init::Pure(code, inputs) } else { Init::Steady(code, inputs) };
        let out = self.define(&want.base_name(), ty, init, span);
        Ok(self.result_of(out, rule, args, is_square, span))
    }

    /// Reads `out`, a new variable that `rule` relates to `args`.
    pub(super) fn result_of(
        &mut self,
        out: VarId,
        rule: &'static Rule,
        args: Vec<(Atom, bool)>,
        is_square: bool,
        span: Span,
    ) -> Operand {
        self.detail(out).temporary = true;
        if args.iter().any(|(_, active)| *active) {
            self.active.insert(out);
            self.linearise(out, rule, args, is_square);
        }
        self.read_var(out, span)
    }

    fn linearise(&mut self, out: VarId, rule: &'static Rule, mut args: Vec<(Atom, bool)>, is_square: bool) {
        let mut name = rule.name;
        if is_square || (name == "*" && args[0] == args[1]) {
            args.truncate(1);
            name = "square";
        } else if matches!(name, "max" | "min") {
            // One byte says which side won, in place of three floats.
            let (a, b, result) = (self.vars.code(&args[0].0), self.vars.code(&args[1].0), self.name(out));
            let winners = self.define(
                "winners",
                Ty::Int,
                Init::Opaque(quote!(__ad::math::winners(#a, #b, #result))),
                result.span(),
            );
            args.push((Atom::Var(winners), false));
            name = "select";
        }
        self.push(Stmt::Scalar { out, rule: scalar_rules::find(name).unwrap_or(rule), args });
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast, want: &Want) -> Result<Operand> {
        let (ty, written, span) = (Ty::of(&cast.ty, &self.types), &cast.ty, start(&cast.expr));
        let value = self.operand(&cast.expr, &Want::ANY)?;
        let code = &value.code;
        self.convert_number(&value, quote!((#code as #written)), ty, want, span)
    }

    /// A conversion between numbers, which `code` performs on `value`.
    pub(super) fn convert_number(
        &mut self,
        value: &Operand,
        code: TokenStream,
        ty: Ty,
        want: &Want,
        span: Span,
    ) -> Result<Operand> {
        let Some(from) = value.source().filter(|_| !ty.is_discrete()) else {
            return Ok(Operand::passive(code, ty, Form::Effect, span));
        };
        let to = self.define(&want.base_name(), ty, Init::Opaque(super::operand::without_parens(&code)), span);
        self.detail(to).temporary = true;
        self.active.insert(to);
        self.push(Stmt::Cast { to, from });
        Ok(self.read_var(to, span))
    }
}
