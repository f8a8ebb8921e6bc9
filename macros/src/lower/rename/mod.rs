//! Renames the variables in code that stays as the user wrote it, and records what it does with them.

mod in_macros;
mod leaks;
mod walk;

use super::operand::Operand;
use super::verbatim::Uses;
use super::{Binding, Lowerer, Value};
use crate::ir::Ty;
use crate::names::at;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::visit_mut::VisitMut;

/// Methods that read their receiver and return nothing that borrows it mutably.
pub(super) const READERS: [&str; 22] = [
    "len",
    "is_empty",
    "iter",
    "abs",
    "is_some",
    "is_none",
    "is_ok",
    "is_err",
    "contains",
    "contains_key",
    "get",
    "first",
    "last",
    "clone",
    "is_nan",
    "is_finite",
    "windows",
    "chunks",
    "chunks_exact",
    "to_vec",
    "is_some_and",
    "is_none_or",
];

struct Renamer<'a> {
    lowerer: &'a Lowerer,
    scope: &'a super::Scope,
    uses: Uses,
    /// Names that the expression binds itself.
    inner: Vec<String>,
    /// Its own loops (`None` for one without a label) and labelled blocks.
    labels: Vec<Option<String>>,
    closure_depth: usize,
    /// Inside `constant(..)`, formatting or an assertion.
    cut_depth: usize,
    /// Inside `constant(..)`.
    is_cut_for_good: bool,
    /// Whether the expression being visited is a place that could be changed.
    mutating: bool,
    /// Inside `Err(..)`.
    in_error: bool,
    /// Set inside a path of fields, with the place of its root once that needs a guard.
    guards: Option<Option<Span>>,
    /// How many active values, and how many of its own names, reach what is being visited.
    flows: (usize, usize),
    /// Whether it reads an active value anywhere but in `constant(..)`.
    reads_active: bool,
}

impl Lowerer {
    pub(super) fn scan_in(&self, expr: &Expr, scope: &super::Scope) -> (Expr, Uses) {
        let mut renamer = Renamer {
            lowerer: self,
            scope,
            uses: Uses::default(),
            inner: Vec::new(),
            labels: Vec::new(),
            closure_depth: 0,
            cut_depth: 0,
            is_cut_for_good: false,
            mutating: false,
            in_error: false,
            guards: None,
            flows: (0, 0),
            reads_active: false,
        };
        let mut copy = expr.clone();
        renamer.visit_expr_mut(&mut copy);
        renamer.uses.leaks = renamer.uses.leaks.or(renamer.uses.may_leak.filter(|_| renamer.reads_active));
        (copy, renamer.uses)
    }
}

impl Renamer<'_> {
    fn binding(&self, name: &Ident) -> Option<Binding> {
        (!self.inner.iter().any(|inner| name == inner)).then(|| self.scope.find(name).cloned()).flatten()
    }

    /// The code for a name, if it is one of the function's variables.
    fn rename(&mut self, name: &Ident, changes: bool) -> Option<TokenStream> {
        self.flows.1 += usize::from(self.inner.iter().any(|inner| name == inner));
        let operand = match self.binding(name)? {
            Binding::Var(var) => {
                let operand = self.lowerer.read_var(var, name.span());
                self.uses.changes_constant |= changes && operand.writable && !operand.active;
                self.uses.vars.push((var, operand.writable && (changes || operand.ty.may_lend())));
                if self.lowerer.about(var).from_error && self.cut_depth == 0 {
                    self.uses.from_errors.push((var, name.span()));
                    // Passing it on as an error is no use of its value, which only lowering can tell.
                    self.uses.active = self.uses.active.or(self.in_error.then(|| name.span()));
                }
                operand
            }
            Binding::Value(value) => return Some(self.inline_value(&value, name.span(), changes)),
        };
        Some(self.guarded(&operand, changes))
    }

    fn inline_value(&mut self, value: &Value, span: Span, changes: bool) -> TokenStream {
        match value {
            Value::Operand(operand) => {
                let root = operand.place.as_ref().map(|place| place.root);
                self.uses.vars.extend(root.map(|root| (root, operand.writable && (changes || operand.ty.may_lend()))));
                return self.guarded(&Operand { span, ..operand.clone() }, changes);
            }
            Value::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.inline_value(part, span, changes)).collect();
                return quote!((#(#parts,)*));
            }
            Value::Callable(callable) => {
                let (code, uses) = self.lowerer.scan_callable(callable);
                self.uses.vars.extend(uses.vars);
                self.uses.assigns_active = self.uses.assigns_active.or(uses.assigns_active);
                self.uses.may_mutate_active |= uses.may_mutate_active;
                self.uses.changes_constant |= uses.changes_constant;
                self.uses.leaks = self.uses.leaks.or(uses.leaks).or(uses.may_leak);
                self.flows.0 += usize::from(uses.active.is_some());
                self.uses.unrepresentable = self.uses.unrepresentable.or(uses.unrepresentable);
                // Inlining it tells rustc the types of its parameters.
                if self.cut_depth == 0 {
                    self.uses.active.get_or_insert(span);
                    self.uses.calls_closure = true;
                }
                return quote!((#code));
            }
            Value::Iter(_) | Value::Variable(_) => {}
        }
        self.uses.unrepresentable.get_or_insert(span);
        quote!(())
    }

    /// An active value that could be changed is reborrowed as shared, so that rustc refuses the change.
    fn guarded(&mut self, operand: &Operand, changes: bool) -> TokenStream {
        let code = &operand.code;
        if !operand.active {
            return code.clone();
        }
        (self.flows.0, self.reads_active) = (self.flows.0 + 1, true);
        if matches!(operand.ty.peeled(), Ty::Closure(..)) {
            self.uses.unrepresentable.get_or_insert(operand.span);
        }
        if self.cut_depth == 0 {
            self.uses.active.get_or_insert(operand.span);
        }
        match (operand.writable && (changes || operand.ty.is_mut_ref()), &mut self.guards) {
            (true, None) => return quote_spanned!(at(operand.span)=> (*&#code)),
            (true, Some(pending)) => *pending = Some(operand.span),
            (false, _) => {}
        }
        code.clone()
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (names, labels) = (self.inner.len(), self.labels.len());
        visit(self);
        self.inner.truncate(names);
        self.labels.truncate(labels);
    }

    fn cut(&mut self, visit: impl FnOnce(&mut Self)) {
        let flows = self.flows;
        self.cut_depth += 1;
        visit(self);
        self.cut_depth -= 1;
        self.flows = flows;
    }

    /// Like [`Self::cut`], where the user asked for it, so that nothing can leak.
    fn cut_for_good(&mut self, visit: impl FnOnce(&mut Self)) {
        let before = (self.uses.leaks, self.uses.may_leak, self.reads_active);
        let outer = std::mem::replace(&mut self.is_cut_for_good, true);
        self.cut(visit);
        self.is_cut_for_good = outer;
        (self.uses.leaks, self.uses.may_leak, self.reads_active) = before;
    }
}
