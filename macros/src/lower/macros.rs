//! The macros of std that can be seen through. Any other is refused if it is given an active value.

use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, refuse};
use crate::ir::{SeqKind, Ty};
use proc_macro2::Ident;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, LitStr, Pat, Result, Token};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MacroKind {
    /// Formats, asserts or logs: its arguments are read, and their derivatives dropped.
    Formats,
    Vec,
    Dbg,
    Matches,
    /// Takes no variables.
    Literal,
    Unknown,
}

pub(super) enum Arguments {
    List(Punctuated<Expr, Token![,]>),
    Repeat(Box<Expr>, Box<Expr>),
    Matches(Box<Expr>, Pat, Option<Box<Expr>>),
}

fn name(call: &syn::Macro) -> String {
    call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

pub(super) fn kind(call: &syn::Macro) -> MacroKind {
    match name(call).as_str() {
        "vec" => MacroKind::Vec,
        "dbg" => MacroKind::Dbg,
        "matches" => MacroKind::Matches,
        "cfg" | "stringify" | "concat" | "env" | "option_env" | "line" | "file" | "column" | "module_path" => {
            MacroKind::Literal
        }
        "print" | "println" | "eprint" | "eprintln" | "format" | "format_args" | "write" | "writeln" => {
            MacroKind::Formats
        }
        "trace" | "debug" | "info" | "warn" | "error" | "anyhow" if starts_with_text(call) => MacroKind::Formats,
        name if diverges_by_name(name) || name.split('_').any(|word| word == "assert") => MacroKind::Formats,
        _ => MacroKind::Unknown,
    }
}

fn starts_with_text(call: &syn::Macro) -> bool {
    call.tokens.clone().into_iter().next().is_some_and(|first| first.to_string().starts_with('"'))
}

fn diverges_by_name(name: &str) -> bool {
    matches!(name, "panic" | "unreachable" | "todo" | "unimplemented")
}

pub(super) fn diverges(call: &syn::Macro) -> bool {
    diverges_by_name(&name(call))
}

/// Which argument is the format string.
pub(super) fn format_position(call: &syn::Macro) -> usize {
    match name(call).as_str() {
        name if name.ends_with("_eq") || name.ends_with("_ne") => 2,
        name if name.contains("assert") || name.starts_with("write") => 1,
        _ => 0,
    }
}

pub(super) fn parse(call: &syn::Macro) -> Option<Arguments> {
    let list = || call.parse_body_with(Punctuated::parse_terminated).map(Arguments::List);
    let repeat = |input: ParseStream| {
        let element = input.parse()?;
        input.parse::<Token![;]>()?;
        Ok(Arguments::Repeat(element, input.parse()?))
    };
    let matches = |input: ParseStream| {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Arguments::Matches(value, pattern, guard))
    };
    match kind(call) {
        MacroKind::Formats | MacroKind::Dbg => list().ok(),
        MacroKind::Vec => list().or_else(|_| call.parse_body_with(repeat)).ok(),
        MacroKind::Matches => call.parse_body_with(matches).ok(),
        MacroKind::Literal | MacroKind::Unknown => None,
    }
}

/// The variables that a format string captures, as `{name}` or as a width or precision `name$`.
pub(super) fn captured_names(text: &LitStr) -> Vec<Ident> {
    let value = text.value().replace("{{", "");
    let mut names: Vec<Ident> = Vec::new();
    for (placeholder, _) in value.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
        let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let counts = spec.split_inclusive('$').filter_map(|part| part.strip_suffix('$'));
        let counts = counts.filter_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        for word in counts.map(|word| word.trim_start_matches('0')).chain([argument.trim()]) {
            if syn::parse_str::<Ident>(word).is_ok() && !word.contains('#') && !names.iter().any(|known| known == word)
            {
                names.push(Ident::new(word.trim(), text.span()));
            }
        }
    }
    names
}

impl Lowerer {
    pub(super) fn macro_call(&mut self, expr: &Expr, call: &syn::Macro, want: &Want) -> Result<Value> {
        let (path, span) = (&call.path, super::start(expr));
        if let Some(value) = self.foreign_macro(expr, call, want)? {
            return Ok(value);
        }
        let element = Want::of(want.ty.element().unwrap_or(&Ty::Unknown));
        match (kind(call), parse(call)) {
            (MacroKind::Vec, Some(Arguments::List(elements))) => {
                self.list(elements.iter(), &element, SeqKind::Vec, span, &|codes| quote!(#path![#(#codes),*]))
            }
            (MacroKind::Vec, Some(Arguments::Repeat(value, count))) => {
                let value = self.operand(&value, &element)?;
                let value = self.settle(value)?;
                let count = self.index(&count)?;
                let (code, len) = (&value.code, self.vars.code(&count));
                self.repeated(quote!(#path![#code; #len]), &value, SeqKind::Vec, span)
            }
            (MacroKind::Dbg, Some(Arguments::List(values))) if values.len() == 1 => {
                let value = self.operand(&values[0], want)?;
                let code = &value.code;
                Ok(self.bind(&value.converted(quote!(#path!(#code)), value.ty.clone()), "t")?.into())
            }
            (MacroKind::Matches, Some(Arguments::Matches(value, pattern, guard))) => {
                let guard = guard.iter();
                self.value(&syn::parse2(quote!(match #value { #pattern #(if #guard)* => true, _ => false }))?, want)
            }
            (MacroKind::Formats, Some(Arguments::List(mut arguments))) => {
                // An assertion that changes an active value, or calls a closure, is a condition like any other.
                if let Some(first) = arguments.first_mut().filter(|_| name(call) == "assert") {
                    *first = Expr::Verbatim(self.condition(first)?);
                }
                let call = syn::Macro { tokens: quote!(#arguments), ..call.clone() };
                Ok(self.cut(&Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call }))?.into())
            }
            (MacroKind::Unknown, _) if name(call).ends_with("_eq") || name(call).ends_with("_ne") => {
                let code = self.cut(expr)?.code;
                Ok(Operand::passive(quote!(__ad::test(#code)), Ty::Plain, Form::Effect, span).into())
            }
            _ => refuse(
                path,
                format!(
                    "cotangent cannot see inside the macro `{}!`, which is given an active value; \
                     write its expansion out, make it an #[autodiff] function, or wrap the call in `constant(..)`",
                    name(call)
                ),
            ),
        }
    }

    /// An array or a `Vec` from its elements.
    pub(super) fn list<'a>(
        &mut self,
        elements: impl Iterator<Item = &'a Expr>,
        want: &Want,
        kind: SeqKind,
        span: proc_macro2::Span,
        build: &dyn Fn(Vec<&proc_macro2::TokenStream>) -> proc_macro2::TokenStream,
    ) -> Result<Value> {
        let elements: Vec<(&Expr, Want)> = elements.map(|element| (element, want.clone())).collect();
        let elements = self.operands(&elements)?;
        let ty = elements.iter().fold(Ty::Unknown, |ty, element| ty.or(&element.ty)).seq(kind);
        let code = build(elements.iter().map(|element| &element.code).collect());
        let steps = (0..).map(|i| crate::ir::Step::Index(crate::ir::Atom::int(i)));
        Ok(self.aggregate(code, ty, steps.zip(elements).collect(), span)?.into())
    }

    /// An array or a `Vec`, made by `code`, in which every element is a copy of `value`.
    pub(super) fn repeated(
        &mut self,
        code: proc_macro2::TokenStream,
        value: &Operand,
        kind: SeqKind,
        span: proc_macro2::Span,
    ) -> Result<Value> {
        let whole = Operand::passive(code, value.ty.clone().seq(kind), Form::Effect, span);
        if !value.active {
            return Ok(whole.into());
        }
        let whole = self.bind(&whole, "t")?;
        self.fill_shadow(&whole, value)?;
        Ok(Operand { active: true, ..whole }.into())
    }
}
