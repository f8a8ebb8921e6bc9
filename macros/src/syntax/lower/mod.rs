//! Builds the IR. Each active subexpression gets a temporary, in the order of evaluation, and the user's own blocks,
//! patterns and names stay as they are.

mod call;
mod closure;
mod collect;
mod control;
mod expression;
mod extremes;
mod for_rules;
mod loops;
mod nested;
mod order;
mod origins;
mod outlined;
mod pattern;
mod place;
mod reuse;
mod sources;
mod statement;

pub use statement::panics;

use super::Source;
use super::opaque::Facts;
use super::scopes::Id;
use crate::errors::Errors;
use crate::ir::{Atom, Body, Class, Code, Expected, Function, Label, Program, Rhs, Stmt, Tables, Var};
use crate::names;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use std::collections::HashMap;
use syn::spanned::Spanned;

/// A block that `break`, `continue` or `return` can leave.
#[derive(Clone)]
struct Target {
    label: Label,
    /// The variable for the shadow of the value that it is left with.
    out: Option<Var>,
    expected: Expected,
}

/// A loop or a labelled block of the user's.
struct Jump {
    name: Option<Ident>,
    end: Target,
    next_iteration: Option<Label>,
}

/// The statements of one of Rust's temporary scopes.
#[derive(Default)]
struct Scope {
    statements: Vec<Stmt>,
    /// Whether a value in it may be dropped at its end, so that it needs a block of its own.
    has_temporaries: bool,
}

struct Lower<'a> {
    source: &'a Source,
    facts: Facts<'a>,
    errors: &'a mut Errors,
    tables: Tables,
    vars: HashMap<Id, Var>,
    scope: Scope,
    /// Where `return` goes. Its label is that of the present function or closure.
    function: Target,
    jumps: Vec<Jump>,
    origins: origins::Origins,
    nests: reuse::Nests,
    /// How many closures are around.
    closures: usize,
    /// Whether the present value is only looked at, so that a callee needs no derivative.
    is_observed: bool,
    /// The values of the sides of branches. Closures among them have to become function pointers.
    chosen: Vec<*const syn::Expr>,
    /// The target of the compound assignment that is being lowered.
    target: Option<order::Target>,
}

pub fn function(source: &Source, facts: Facts, errors: &mut Errors) -> Program {
    let mut tables = Tables::default();
    let function = Target { label: tables.label(), out: None, expected: Expected::Nothing };
    let (vars, scope) = (HashMap::new(), Scope::default());
    let mut lower = Lower {
        source,
        facts,
        errors,
        tables,
        vars,
        scope,
        function,
        jumps: vec![],
        origins: Default::default(),
        nests: Default::default(),
        closures: 0,
        is_observed: false,
        chosen: vec![],
        target: None,
    };
    let parameters =
        source.parameters.iter().map(|parameter| (&parameter.pattern, Some(&parameter.ty), parameter.is_const));
    lower.note_body(lower.function.label);
    let main = lower.function(parameters.collect(), Some(&source.output), |lower, expected| {
        lower.statements(&source.body.stmts, expected, false)
    });
    Program { tables: lower.tables, main }
}

/// The name under which a function or a closure is given an argument.
pub fn argument(index: usize) -> Ident {
    names::local(&format!("argument{index}"))
}

fn expected_type(ty: Option<&syn::Type>) -> Expected {
    match ty.map(ToTokens::to_token_stream) {
        Some(code) if !code.to_string().contains("impl ") && code.to_string() != "!" => Expected::Type(code),
        _ => Expected::Nothing,
    }
}

impl Lower<'_> {
    /// Lowers a body whose label is already `self.function`'s. Each parameter is its pattern, type and constancy.
    fn function(
        &mut self,
        parameters: Vec<(&syn::Pat, Option<&syn::Type>, bool)>,
        output: Option<&syn::Type>,
        lower_body: impl FnOnce(&mut Self, &Expected) -> Atom,
    ) -> Function {
        let class = |ty: Option<&syn::Type>| {
            ty.map_or(Class::Unknown, |ty| super::types::Ty::written(ty, &self.source.floats).class())
        };
        let classes: Vec<Class> = parameters.iter().map(|(_, ty, _)| class(*ty)).collect();
        let result =
            self.tables.variable(self.function.label, class(output), output.map_or(Span::call_site(), Spanned::span));
        self.function = Target { label: self.function.label, out: Some(result), expected: expected_type(output) };
        let (mut vars, outer_loops) =
            (Vec::new(), std::mem::replace(&mut self.origins.loops, vec![self.function.label]));
        let body = self.body(|this| {
            for (index, (pattern, _, is_const)) in parameters.into_iter().enumerate() {
                let name = argument(index).into_token_stream();
                let var = (!is_const).then(|| this.named(name.clone(), classes[index], pattern.span()));
                if let (Some(var), true) = (var, this.closures > 0) {
                    this.push(Stmt::Declare { var, initial: None, is_exact: false });
                }
                // What a pattern leaves of its argument is dropped after the later arguments, and before the earlier.
                if !matches!(super::forms::untyped(pattern).0, syn::Pat::Ident(syn::PatIdent { by_ref: None, .. })) {
                    this.push(Stmt::Opaque(quote!(let mut #name = #name;)));
                }
                this.parameter(pattern, var, name);
                vars.push(var);
            }
            let expected = this.function.expected.clone();
            let value = lower_body(this, &expected);
            this.yielded(Some(result), value)
        });
        self.origins.loops = outer_loops;
        Function {
            plain: None,
            label: self.function.label,
            parameters: vars,
            result,
            body,
            reverse: Body::default(),
            outlined: None,
            only_reads: None,
        }
    }

    fn push(&mut self, statement: Stmt) {
        let proofs = self.origins.proofs.take();
        if !proofs.is_empty() {
            self.hint(proofs);
        }
        self.scope.statements.push(statement);
    }

    fn temporary(&mut self, class: Class, span: Span) -> Var {
        self.tables.variable(self.function.label, class, span)
    }

    /// A variable for a value that primal code already has a name for.
    fn named(&mut self, code: Code, class: Class, span: Span) -> Var {
        let var = self.temporary(class, span);
        self.tables[var].code = Some(code);
        var
    }

    /// The variable for one of the user's, from its declaration or activation on.
    fn variable(&mut self, id: Id) -> Var {
        let binding = &self.facts.scopes[id];
        let var = self.named(binding.name.to_token_stream(), binding.ty.class(), binding.name.span());
        self.tables[var].is_mutable = binding.is_mutable;
        self.tables[var].contents = binding.ty.contents();
        self.vars.insert(id, var);
        var
    }

    fn define(&mut self, rhs: Rhs, class: Class, expected: &Expected, span: Span) -> Var {
        let out = self.temporary(class, span);
        self.push(Stmt::Let { out, rhs, expected: expected.clone() });
        out
    }

    fn constant(&mut self, code: Code, has_temporaries: bool, expected: &Expected, span: Span) -> Atom {
        self.scope.has_temporaries |= has_temporaries;
        let out = self.define(Rhs::Opaque { code, has_temporaries }, Class::Unknown, expected, span);
        Atom::Constant(out.temporary().into_token_stream())
    }

    /// The statements that `lower` makes, as a body of their own.
    fn body(&mut self, lower: impl FnOnce(&mut Self) -> Atom) -> Body {
        let outer = std::mem::take(&mut self.scope);
        let tail = lower(self);
        Body { statements: std::mem::replace(&mut self.scope, outer).statements, tail: Some(tail) }
    }

    /// Runs `lower` in a temporary scope, which becomes a block if anything may be dropped at its end.
    fn scoped(&mut self, expected: &Expected, lower: impl FnOnce(&mut Self) -> Atom) -> Atom {
        let outer = std::mem::take(&mut self.scope);
        let value = lower(self);
        let inner = std::mem::replace(&mut self.scope, outer);
        if !inner.has_temporaries {
            self.scope.statements.extend(inner.statements);
            return value;
        }
        self.enclose(inner.statements, value, expected)
    }

    /// Puts statements in a block, whose value is `value`.
    fn enclose(&mut self, mut statements: Vec<Stmt>, value: Atom, expected: &Expected) -> Atom {
        let (class, span) =
            value.var().map_or((Class::Unknown, Span::call_site()), |v| (self.tables[v].class, self.tables[v].span));
        let is_unit =
            matches!(&value, Atom::Constant(code) if code.to_string() == "()") || matches!(value, Atom::Never);
        let out = (!is_unit).then(|| self.temporary(class, span));
        let result = match (out, &value) {
            (Some(to), Atom::Var(_)) => {
                statements.push(Stmt::Define { to, from: value.clone() });
                Atom::Var(to)
            }
            (Some(out), _) => Atom::Constant(out.temporary().into_token_stream()),
            (None, _) => value.clone(),
        };
        // A coercion at the end of the block would change the value's type and not its shadow's.
        let expected = if value.var().is_some() { Expected::Nothing } else { expected.clone() };
        self.push(Stmt::Block { label: None, out, expected, body: Body { statements, tail: Some(value) } });
        result
    }

    /// Makes `value` the value of a block or a branch, whose shadow is `out`'s.
    fn yielded(&mut self, out: Option<Var>, value: Atom) -> Atom {
        if let (Some(to), false) = (out, matches!(value, Atom::Never)) {
            self.push(Stmt::Define { to, from: value.clone() });
        }
        value
    }

    /// Emits the proof that `value` holds no float, which was guessed from syntax.
    fn prove_plain(&mut self, value: &Atom, span: Span) {
        let code = self.tables.code(value);
        self.push(Stmt::Opaque(quote::quote_spanned!(names::reported_at(span)=> __rt::body::plain(&#code);)));
    }

    /// Code that only serves type inference.
    fn hint(&mut self, code: Code) {
        self.push(Stmt::Opaque(quote!(if false { __rt::witness::unreached(); #code })));
    }
}
