//! The `&mut` that a function returns, traced back to its parameters for the caller's sake.

use super::operand::Operand;
use super::{Lowerer, Origin, refuse_at};
use crate::ir::{Hop, Lending, Place, Role, Step, VarId};
use proc_macro2::Span;
use quote::quote;
use syn::{Block, Expr, Result};

/// Makes each arm of a final branch `return` its value, since a call's loans do not outlive the arm.
pub(super) fn return_from_arms(body: &mut Block) {
    fn in_block(block: &mut Block, is_arm: bool) {
        if let Some(syn::Stmt::Expr(tail, None)) = block.stmts.last_mut() {
            in_tail(tail, is_arm);
        }
    }

    fn in_tail(tail: &mut Expr, is_arm: bool) {
        match tail {
            Expr::Block(inner) if inner.label.is_none() => in_block(&mut inner.block, is_arm),
            Expr::If(branch) => {
                in_block(&mut branch.then_branch, true);
                branch.else_branch.iter_mut().for_each(|(_, other)| in_tail(other, true));
            }
            Expr::Match(branch) => branch.arms.iter_mut().for_each(|arm| in_tail(&mut arm.body, true)),
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Reference(_) if is_arm => {
                *tail = syn::parse_quote_spanned!(super::start(tail)=> return #tail);
            }
            _ => {}
        }
    }

    in_block(body, false);
}

impl Lowerer {
    /// Whether the function returns a `&mut`.
    pub(super) fn returns_loan(&self) -> bool {
        self.targets.first().is_some_and(|function| function.want.holds_mut_ref())
    }

    pub(super) fn return_loan(&mut self, result: VarId, origin: Origin, value: &Operand) -> Result<()> {
        let returns_loan = self.locates || self.vars[result].ty.holds_mut_ref();
        if !returns_loan || self.closure_floor > VarId(0) {
            self.owners.push(result);
            return Ok(());
        }
        let hops = origin.through.map(|(loans, position)| Hop { loans, position, steps: Vec::new() });
        self.trace_loan(origin.home, Vec::from_iter(hops), &origin.part, Vec::from_iter(origin.when), value.span)
    }

    /// Follows a returned reference back to a parameter, and records the way where all of `conditions` hold.
    fn trace_loan(
        &mut self,
        home: Place,
        hops: Vec<Hop>,
        part: &[Step],
        conditions: Vec<(VarId, usize)>,
        span: Span,
    ) -> Result<()> {
        if matches!(self.vars[home.root].role, Role::Param(_)) {
            let site = self.unique("ad_site", span);
            let lending = Lending { site: site.clone(), home, part: part.to_vec(), hops };
            let keys = lending.vars().into_iter().map(|var| self.name(var));
            let record = quote!(#site = __ad::Some((#(::core::clone::Clone::clone(&#keys),)*)));
            let (names, wanted): (Vec<_>, Vec<_>) =
                conditions.iter().map(|&(var, wanted)| (self.name(var), wanted)).unzip();
            self.plain(if names.is_empty() { record } else { quote!(if #(#names == #wanted)&&* { #record }) });
            self.lendings.push(lending);
            return Ok(());
        }
        let origins = self.about(home.root).origins.clone();
        // The key that an `Index` impl gives is a plain path.
        let is_traced = |own: &Origin| own.part.is_empty() && !(self.locates && own.through.is_some());
        if origins.is_empty() || !origins.iter().all(is_traced) {
            return refuse_at(
                span,
                "cotangent cannot trace this returned reference to an argument; borrow it straight from one, or return an index",
            );
        }
        origins.into_iter().try_for_each(|own| {
            let (mut outer, mut hops, steps) = (own.home, hops.clone(), home.steps.clone());
            match own.through {
                Some((loans, position)) => hops.insert(0, Hop { loans, position, steps }),
                None => {
                    outer.steps.extend(steps);
                    outer.floats = home.floats;
                }
            }
            self.trace_loan(outer, hops, part, conditions.iter().copied().chain(own.when).collect(), span)
        })
    }
}
