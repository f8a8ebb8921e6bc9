//! The report of `#[autodiff(explain)]`.

use super::variants::Compiled;
use crate::analysis::Analysis;
use crate::ir::{Program, Role};
use crate::names::Variant;
use crate::signature::Signature;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    format!("\n{title}\n{}", if lines.is_empty() { "  none\n" } else { &lines })
}

/// Which values are active and why, and where a branch tests one for equality.
pub fn activity(signature: &Signature, program: &Program, analysis: &Analysis) -> String {
    let locals =
        program.vars.ids().filter(|&var| program.vars[var].role == Role::Local && analysis.flow.has_shadow(var));
    let reasons = locals.filter_map(|var| {
        let mask = analysis.flow.mask(var);
        let params = signature.params.iter().take(63).enumerate().filter(|(position, _)| mask >> position & 1 == 1);
        let params: Vec<String> = params.map(|(_, param)| format!("`{}`", param.name)).collect();
        let caveat = if analysis.flow.is_sure(var) { "" } else { ", unless only through Const fields or integers" };
        (!params.is_empty())
            .then(|| format!("`{}` depends on {}{caveat}", program.vars[var].name, params.join(" and ")))
    });
    let equalities =
        program.equalities.iter().map(|test| format!("`{test}`: only the branch that runs is differentiated"));
    section("Active values", reasons) + &section("Exact comparisons of active values", equalities)
}

/// The constant `EXPLAIN` of a companion.
pub fn explanation(signature: &Signature, compiled: &Compiled) -> TokenStream {
    let arguments = signature.params.iter().map(|param| format!("{}: {:?}", param.name, param.activity));
    let mut report = format!("{}\n", signature.name) + &section("Arguments", arguments) + &compiled.activity;
    report += &section("Reverse sweep", compiled.notes.iter().rev().cloned());
    for (variant, body) in Variant::ALL.iter().zip(&compiled.bodies) {
        report.extend(body.iter().map(|body| section(&format!("{variant:?} variant"), lines(body.clone()))));
    }
    // rustdoc would print a bare literal in full.
    quote! {
        /// A report of what is active, what the reverse sweep stores, and the generated code.
        pub const EXPLAIN: &'static str = { const REPORT: &str = #report; REPORT };
    }
}

/// Code with one statement to a line, and its blocks indented.
fn lines(code: TokenStream) -> Vec<String> {
    let (mut all, mut line) = (Vec::new(), TokenStream::new());
    for token in code {
        match &token {
            TokenTree::Group(block) if block.delimiter() == Delimiter::Brace => {
                all.push(format!("{} {{", std::mem::take(&mut line)).trim_start().to_owned());
                all.extend(lines(block.stream()).into_iter().map(|inner| format!("    {inner}")));
                all.push("}".to_owned());
            }
            TokenTree::Punct(end) if end.as_char() == ';' => all.push(format!("{};", std::mem::take(&mut line))),
            _ => line.extend([token]),
        }
    }
    all.extend((!line.is_empty()).then(|| line.to_string()));
    all
}
