//! The text of `EXPLAIN`.

use super::label;
use crate::errors::Errors;
use crate::ir::{Datum, Loop, Program, Stage, Stmt, Var};
use crate::schedule::Passes;
use crate::signature::Signature;
use crate::syntax::Source;
use crate::{activity, compile, names};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr};

/// `source` makes what the compiler is given.
pub fn text(signature: &Signature, source: impl Fn() -> Source) -> String {
    let arguments = signature.parameters.iter().map(|it| format!("{}: {:?}", label(it), it.activity));
    let (mut text, body) = (section(&format!("fn {}", signature.name()), arguments), source().body);
    // The variant reports the mistakes.
    let after = |stage| compile::program(source(), stage, Passes::ALL, &mut Errors::default());
    let Some((lowered, program)) = after(Stage::Lowered).zip(after(Stage::Scheduled)) else { return text };
    let (active, lines) = active_values(signature, &lowered);
    let mut equalities = Equalities { active: &active, found: Vec::new() };
    equalities.visit_block(&body);
    text += &section("Active values", lines);
    text += &section("Equalities, where both sides may be tried", equalities.found);
    text += &section("Reverse sweep", reverse_sweep(&program));
    text + &section("Code", program.to_string().replace(" d ", " d_").lines().map(str::to_owned))
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("{title}\n{lines}\n") }
}

/// What the user calls a variable.
fn name(program: &Program, var: Var) -> Option<String> {
    let code = program.tables[var].code.as_ref()?.to_string().replace(names::SELF, "self");
    (!code.is_empty() && !code.contains("__")).then(|| code.replace(' ', ""))
}

/// The names of the active variables, and a line for each that is no argument.
fn active_values(signature: &Signature, program: &Program) -> (BTreeSet<String>, Vec<String>) {
    let arguments: Vec<String> = signature.parameters.iter().map(label).collect();
    let reached = |var: &Option<Var>| var.map(|var| activity::dependents(program, var)).unwrap_or_default();
    let reached: Vec<_> = program.main.parameters.iter().map(reached).collect();
    let (mut active, mut lines) = (BTreeSet::new(), Vec::new());
    for var in program.tables.vars() {
        let sources = arguments.iter().zip(&reached).filter(|(_, reached)| reached.contains(&var));
        let sources: Vec<String> = sources.map(|(argument, _)| format!("`{argument}`")).collect();
        if let Some(name) = name(program, var).filter(|name| !sources.is_empty() && active.insert(name.clone()))
            && !arguments.contains(&name)
            && syn::parse_str::<syn::Ident>(&name).is_ok()
        {
            lines.push(format!("`{name}` depends on {}", sources.join(" and ")));
        }
    }
    (active, lines)
}

struct Equalities<'a> {
    active: &'a BTreeSet<String>,
    found: Vec<String>,
}

impl Equalities<'_> {
    /// Whether an expression is a float that is made from an active variable, as far as syntax shows.
    fn is_active(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Path(path) => self.active.contains(&path.to_token_stream().to_string().replace(names::SELF, "self")),
            Expr::Binary(binary) => self.is_active(&binary.left) || self.is_active(&binary.right),
            Expr::MethodCall(call) => {
                crate::intrinsics::scalar(&call.method.to_string()).is_some() && self.is_active(&call.receiver)
            }
            Expr::Field(syn::ExprField { base: expr, .. })
            | Expr::Index(syn::ExprIndex { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.is_active(expr),
            _ => false,
        }
    }
}

impl Visit<'_> for Equalities<'_> {
    fn visit_expr_binary(&mut self, test: &syn::ExprBinary) {
        let is_integer = |side: &Expr| matches!(side, Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(_), .. }));
        let sides = [&*test.left, &*test.right];
        if matches!(test.op, BinOp::Eq(_) | BinOp::Ne(_))
            && sides.iter().any(|side| self.is_active(side))
            && !sides.into_iter().any(is_integer)
        {
            self.found.push(format!("`{}`", test.to_token_stream()).replace(names::SELF, "self"));
        }
        visit::visit_expr_binary(self, test);
    }
}

fn reverse_sweep(program: &Program) -> Vec<String> {
    let (mut lines, mut values) = (Vec::new(), std::collections::BTreeMap::new());
    program.main.body.walk(&mut |statement| match statement {
        Stmt::Loop(Loop { label, early: Some(_), .. }) => {
            lines.push(format!("loop '{} is reversed one iteration at a time", label.0));
        }
        Stmt::Compute { out, datum: Datum::Num { value, .. } } => {
            let name = value.var().and_then(|var| name(program, var)).map(|name| format!("`{name}`"));
            let name = name.or(value.var().map(|var| format!("%{}", var.0))).unwrap_or("a constant".to_owned());
            match program.tables.slots.get(out) {
                Some(frame) if *frame == program.main.label => lines.push(format!("stored once: {name}")),
                Some(_) => lines.push(format!("stored in each iteration: {name}")),
                None => {}
            }
            values.insert(*out, name);
        }
        Stmt::Compute { datum: Datum::Spare { num, .. }, .. } => {
            lines.extend(values.get(num).map(|name| format!("read again: {name}, unless the caller may change it")));
        }
        Stmt::Compute { datum: Datum::Entered { value, .. }, .. } => {
            lines.extend(values.get(value).map(|name| format!("stored in a table: {name}")));
        }
        _ => {}
    });
    lines
}
