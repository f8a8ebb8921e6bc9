//! The loops that are not simply run in order and taped: checkpointed ones, and rayon's sums.

use crate::ir::{Init, Role, Stmt, Ty, VarId};
use crate::lower::operand::{Value, Want};
use crate::lower::{Lowerer, bare, refuse};
use crate::names::at;
use proc_macro2::{Ident, Span};
use quote::quote;
use syn::{Attribute, Error, Expr, ExprMethodCall, Meta, Result, parse_quote_spanned};

/// The method of a slice or an iterator that does in order what one of rayon's does.
fn in_order(method: &Ident) -> Option<&'static str> {
    let names = ["iter", "chunks", "chunks_exact", "windows"];
    let method = method.to_string();
    let stem = method.strip_prefix("par_");
    names.into_iter().find(|name| stem == Some(name)).or((method == "into_par_iter").then_some("into_iter"))
}

fn is_parallel(chain: &Expr) -> bool {
    matches!(bare(chain), Expr::MethodCall(call) if in_order(&call.method).is_some() || is_parallel(&call.receiver))
}

/// `chain` as std's iterators. Each slice that it runs over gets a `let`, so that it is known to be one.
fn sequential(chain: &Expr, is_source: bool, slices: &mut Vec<syn::Stmt>) -> Expr {
    let mut slice = |source: &Expr, span: Span| -> Expr {
        let name = Ident::new(&format!("parallel_slice{}", slices.len()), at(span));
        slices.push(parse_quote_spanned!(at(span)=> let #name: &[_] = &(#source)[..];));
        parse_quote_spanned!(at(span)=> #name)
    };
    let mut call = match bare(chain) {
        Expr::MethodCall(call) if is_parallel(chain) => call.clone(),
        Expr::Reference(borrow) if is_source => return slice(&borrow.expr, borrow.and_token.span),
        _ => return chain.clone(),
    };
    let span = call.method.span();
    match in_order(&call.method) {
        Some(name) => {
            call.method = Ident::new(name, span);
            *call.receiver = if name == "into_iter" {
                sequential(&call.receiver, true, slices)
            } else {
                slice(&call.receiver, span)
            };
        }
        None => {
            *call.receiver = sequential(&call.receiver, false, slices);
            if call.method == "with_min_len" || call.method == "with_max_len" {
                return *call.receiver;
            }
            if call.method == "zip" {
                call.args.iter_mut().for_each(|other| *other = sequential(other, true, slices));
            }
        }
    }
    Expr::MethodCall(call)
}

impl Lowerer {
    /// Lowers some code, and declares `marker` right before the last loop that it makes.
    fn marked(
        &mut self,
        marker: VarId,
        init: Init,
        lower: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<(Value, bool)> {
        let start = self.blocks.last().map_or(0, Vec::len);
        let value = lower(self)?;
        let Some(block) = self.blocks.last_mut() else { return Ok((value, false)) };
        let last = block.iter().skip(start).rposition(|stmt| !stmt.blocks().is_empty()).map(|last| start + last);
        let last = last.filter(|&last| matches!(block[last], Stmt::Loop(_)));
        last.into_iter()
            .for_each(|last| block.insert(last, Stmt::Let { var: marker, annotation: None, init: init.clone() }));
        Ok((value, last.is_some()))
    }

    /// Lowers a loop, which may have `#[checkpoint]` among its attributes.
    pub(super) fn perhaps_checkpointed(
        &mut self,
        attributes: &[Attribute],
        lower: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let Some(attribute) = attributes.iter().find(|attribute| attribute.path().is_ident("checkpoint")) else {
            return lower(self);
        };
        let budget = match self::budget(attribute)? {
            Some(budget) => {
                let (span, budget) = (at(crate::lower::start(&budget)), self.index(&budget)?);
                let budget = self.vars.code(&budget);
                quote::quote_spanned!(span=> __ad::budget(#budget))
            }
            None => quote!(0_usize),
        };
        let marker = self.temp("snapshots", Ty::Int, syn::spanned::Spanned::span(attribute.path()));
        self.vars[marker].role = Role::Checkpoint;
        match self.marked(marker, Init::Opaque(budget), lower)? {
            (value, true) => Ok(value),
            _ => refuse(
                attribute,
                "this iterator makes several loops, which cannot be checkpointed as one; loop over a range",
            ),
        }
    }

    /// `sum` on one of rayon's iterators. It is lowered as a loop in order, and marked.
    pub(in crate::lower) fn parallel_sum(&mut self, call: &ExprMethodCall, want: &Want) -> Result<Option<Value>> {
        if in_order(&call.method).is_some()
            || (call.method != "sum" && is_parallel(&call.receiver) && !self.is_summed(call))
        {
            return refuse(
                &call.method,
                "a parallel iterator over active values must end in `.sum()`; sum it, or use `iter()`",
            );
        }
        if call.method != "sum" || !is_parallel(&call.receiver) {
            return Ok(None);
        }
        if !cfg!(feature = "rayon") {
            return refuse(
                &call.method,
                "differentiating a parallel sum needs cotangent's feature `rayon`; enable it, or use `iter()`",
            );
        }
        let mut stmts = Vec::new();
        let sum = sequential(&Expr::MethodCall(call.clone()), false, &mut stmts);
        stmts.push(syn::Stmt::Expr(sum, None));
        let (marker, scope) = (self.temp("parallel", Ty::Int, call.method.span()), self.scope.clone());
        self.vars[marker].role = Role::Parallel;
        let block = syn::Block { brace_token: syn::token::Brace::default(), stmts };
        let (value, _) = self.marked(marker, Init::Opaque(quote!(0_usize)), |this| this.statements(&block, want))?;
        self.scope = scope;
        Ok(Some(value))
    }

    /// Whether a method's receiver comes from the `sum` of a parallel iterator, or from one that is constant.
    fn is_summed(&self, call: &ExprMethodCall) -> bool {
        let Expr::MethodCall(receiver) = bare(&call.receiver) else { return false };
        receiver.method == "sum"
            || self.is_passive(&self.scan(&call.receiver).1)
                && call.args.iter().all(|argument| !matches!(argument, Expr::Closure(_)))
            || self.is_summed(receiver)
    }
}

/// The budget of `#[checkpoint]`, `#[checkpoint(n)]` or `#[checkpoint(snapshots = n)]`.
pub fn budget(attribute: &Attribute) -> Result<Option<Expr>> {
    let written = match &attribute.meta {
        Meta::Path(_) => return Ok(None),
        Meta::List(list) => list.parse_args::<Expr>().ok(),
        Meta::NameValue(_) => None,
    };
    match written {
        Some(Expr::Assign(named)) if matches!(&*named.left, Expr::Path(key) if key.path.is_ident("snapshots")) => {
            Ok(Some(*named.right))
        }
        Some(Expr::Assign(_)) | None => {
            Err(Error::new_spanned(attribute, "write `#[checkpoint]`, or `#[checkpoint(snapshots = 100)]`"))
        }
        budget => Ok(budget),
    }
}

pub fn loop_attributes(expr: &Expr) -> &[Attribute] {
    match expr {
        Expr::Loop(syn::ExprLoop { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. })
        | Expr::ForLoop(syn::ExprForLoop { attrs, .. }) => attrs,
        _ => &[],
    }
}
