//! Code that stays as the user wrote it, because it touches no active value or drops the derivative.

use super::macros::{self, MacroKind};
use super::operand::{Form, Operand};
use super::rename::READERS;
use super::{Binding, Lowerer, as_ident, bare, refuse_at, start};
use crate::ir::{Ty, VarId};
use crate::names::{at, starts_uppercase};
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, Result};

/// What an expression does with the code around it.
#[derive(Default)]
pub(super) struct Uses {
    /// Each variable, and whether it could be changed.
    pub vars: Vec<(VarId, bool)>,
    /// The first active value whose derivative matters.
    pub active: Option<Span>,
    /// The first place where an active value is certainly changed.
    pub assigns_active: Option<Span>,
    /// Whether an active value that could be changed is the receiver of an unknown method.
    pub may_mutate_active: bool,
    /// Whether it assigns, borrows mutably or calls an unknown method on a constant that could be changed.
    pub changes_constant: bool,
    /// The first place where an active value may be stored in a variable that is not active.
    pub leaks: Option<Span>,
    /// The same for a value that it binds itself, which is active if it comes from one that is.
    pub may_leak: Option<Span>,
    /// Whether it has a `return`, `break`, `continue` or `?` that leaves it.
    pub escapes: bool,
    /// Whether it names a value that exists only while lowering.
    pub unrepresentable: Option<Span>,
    /// Floats that were read out of an error.
    pub from_errors: Vec<(VarId, Span)>,
    pub unknown_macro: bool,
    /// The source of each `==` or `!=` on an active value.
    pub equalities: Vec<String>,
    /// Whether it names a closure that is inlined.
    pub calls_closure: bool,
}

impl Lowerer {
    /// A copy of `expr` that can stand in a variant, and what it uses.
    pub(super) fn scan(&self, expr: &Expr) -> (Expr, Uses) {
        self.scan_in(expr, &self.scope)
    }

    /// Whether every `&mut` of this variable must be followed, though it may not be active yet.
    pub(super) fn is_followed(&self, var: VarId) -> bool {
        let root = self.place_of(var).root;
        self.about(root).site.as_ref().is_some_and(|site| self.facts.followed.contains(site))
    }

    pub(super) fn is_passive(&self, uses: &Uses) -> bool {
        let followed = uses.vars.iter().any(|&(var, changes)| changes && self.is_followed(var));
        uses.active.is_none()
            && uses.assigns_active.is_none()
            && uses.leaks.is_none()
            && !uses.escapes
            && uses.unrepresentable.is_none()
            && !followed
    }

    /// `expr` as plain Rust, if it needs no lowering.
    pub(super) fn passive(&mut self, expr: &Expr) -> Option<Operand> {
        let (copy, uses) = self.scan(expr);
        self.is_passive(&uses).then(|| {
            for (var, span) in &uses.from_errors {
                let name = self.name(*var);
                self.plain(quote_spanned!(at(*span)=> __ad::read_from_error(&#name)));
            }
            self.verbatim(expr, &copy, &uses)
        })
    }

    /// `expr` as plain Rust, with any derivative dropped.
    pub(super) fn cut(&mut self, expr: &Expr) -> Result<Operand> {
        let (copy, uses) = self.scan(expr);
        let leaks = uses.leaks.or(uses.may_leak.filter(|_| matches!(bare(expr), Expr::Closure(_))));
        if let Some(span) = uses.assigns_active.or(leaks) {
            return refuse_at(
                span,
                "an active value is changed or stored where derivatives are dropped; move this to a statement of its own",
            );
        }
        if uses.escapes {
            return refuse_at(
                start(expr),
                "`?`, `return` and `break` cannot be used here; move this to a `let` of its own",
            );
        }
        if let Some(span) = uses.unrepresentable {
            return refuse_at(
                span,
                "this iterator or closure over active values cannot be used here; use it in a `let` first",
            );
        }
        Ok(self.verbatim(expr, &copy, &uses))
    }

    fn verbatim(&mut self, expr: &Expr, copy: &Expr, uses: &Uses) -> Operand {
        self.has_unknown_macros |= uses.unknown_macro;
        self.equalities.extend(uses.equalities.iter().cloned());
        for &(var, _) in &uses.vars {
            if !self.is_only_read(expr) && self.about(var).alias.is_none() {
                self.vars[var].disturbed_at = usize::MAX;
            } else if self.vars[var].ty.is_mut_ref() {
                self.disturb(self.place_of(var).root);
            }
        }
        let code = match copy {
            Expr::Path(_) | Expr::Call(_) | Expr::MethodCall(_) | Expr::Field(_) | Expr::Index(_) | Expr::Paren(_) => {
                quote!(#copy)
            }
            Expr::Lit(_) | Expr::Array(_) | Expr::Tuple(_) | Expr::Repeat(_) => quote!(#copy),
            _ => quote_spanned!(at(start(expr))=> (#copy)),
        };
        let lenders =
            uses.vars.iter().filter(|(_, changes)| *changes).map(|&(var, _)| self.place_of(var).root).collect();
        Operand { lenders, ..Operand::passive(code, self.guess(expr), self.form_of(expr), start(expr)) }
    }

    /// Whether `expr` certainly moves nothing.
    fn is_only_read(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Binary(inner) => self.is_only_read(&inner.left) && self.is_only_read(&inner.right),
            Expr::Cast(inner) => self.is_only_read(&inner.expr),
            Expr::MethodCall(call) => call.args.is_empty() && READERS.contains(&call.method.to_string().as_str()),
            Expr::Macro(inner) => macros::kind(&inner.mac) == MacroKind::Formats,
            Expr::Lit(_) | Expr::Index(_) => true,
            other => self.guess(other).is_float() || self.guess(other).is_int(),
        }
    }

    /// Whether `expr` is a variable that `differentiable!` captures, or a field of one.
    fn is_capture(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Field(inner) => self.is_capture(&inner.base),
            other => as_ident(other)
                .is_some_and(|name| self.captures && self.scope.find(name).is_none() && !starts_uppercase(name)),
        }
    }

    fn form_of(&self, expr: &Expr) -> Form {
        let mut inputs = Vec::new();
        match bare(expr) {
            // A closure must stay where it is written, or rustc cannot infer its signature.
            Expr::Lit(_) | Expr::Closure(_) => Form::Literal,
            Expr::Unary(inner) if matches!((&inner.op, bare(&inner.expr)), (syn::UnOp::Neg(_), Expr::Lit(_))) => {
                Form::Literal
            }
            _ if self.is_capture(expr) => Form::Place,
            _ => match self.steadiness(expr, &mut inputs) {
                Some(true) => Form::Pure(inputs),
                Some(false) => Form::Steady(inputs),
                None => Form::Effect,
            },
        }
    }

    /// `Some` if `expr` only reads what never changes, with `true` if it is arithmetic on numbers.
    fn steadiness(&self, expr: &Expr, inputs: &mut Vec<VarId>) -> Option<bool> {
        match bare(expr) {
            Expr::Lit(_) => Some(true),
            Expr::Path(path) => match as_ident(expr).and_then(|name| self.scope.find(name)) {
                Some(Binding::Var(var)) if !self.vars[*var].mutable && !self.vars[*var].ty.is_mut_ref() => {
                    inputs.push(*var);
                    let ty = &self.vars[*var].ty;
                    let is_number = matches!(ty, Ty::Float(_) | Ty::Int) && *var >= self.closure_floor;
                    (!self.could_be_loan(*var)).then_some(is_number)
                }
                Some(_) => None,
                None => path.path.segments.last().is_some_and(|last| starts_uppercase(&last.ident)).then_some(true),
            },
            Expr::Binary(inner) if is_arithmetic(inner.op) => {
                let known = |side| self.guess(side).is_float() || self.guess(side).is_int();
                let parts = self.steadiness(&inner.left, inputs)? & self.steadiness(&inner.right, inputs)?;
                (known(&inner.left) || known(&inner.right)).then_some(parts)
            }
            Expr::Unary(inner) if matches!(inner.op, syn::UnOp::Neg(_)) => self.steadiness(&inner.expr, inputs),
            Expr::Cast(inner) => self.steadiness(&inner.expr, inputs),
            Expr::Field(inner) => self.steadiness(&inner.base, inputs).map(|_| false),
            Expr::MethodCall(call) if call.method == "len" && self.guess(&call.receiver).element().is_some() => {
                self.steadiness(&call.receiver, inputs).map(|_| false)
            }
            _ => None,
        }
    }
}

pub(super) fn is_arithmetic(op: BinOp) -> bool {
    matches!(op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_))
}

pub(super) fn is_assignment(op: BinOp) -> bool {
    use BinOp::*;
    matches!(op, AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_))
        || matches!(op, BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_) | ShlAssign(_) | ShrAssign(_))
}

/// Whether `call` is `constant(..)`, by any path.
pub fn is_constant_call(call: &syn::ExprCall) -> bool {
    let Expr::Path(path) = bare(&call.func) else { return false };
    let names: Vec<String> = path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let of_a_type = path.path.segments.iter().any(|segment| starts_uppercase(&segment.ident));
    call.args.len() == 1 && path.qself.is_none() && !of_a_type && names.last().is_some_and(|last| last == "constant")
}
