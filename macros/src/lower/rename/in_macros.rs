//! Renaming in the arguments of macros, and in the names that format strings capture.

use super::Renamer;
use crate::lower::macros::{self, MacroKind};
use crate::lower::{Binding, as_ident, bare};
use crate::names::at;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Expr, Lit, Token};

impl Renamer<'_> {
    pub(super) fn rename_in_macro(&mut self, call: &mut syn::Macro) {
        let kind = macros::kind(call);
        match (kind, macros::parse(call)) {
            (MacroKind::Formats, Some(macros::Arguments::List(arguments))) => {
                self.cut(|this| call.tokens = this.visit_format_arguments(arguments, macros::format_position(call)));
            }
            (_, Some(macros::Arguments::List(mut elements))) => {
                elements.iter_mut().for_each(|element| self.visit_expr_mut(element));
                call.tokens = elements.into_token_stream();
            }
            (_, Some(macros::Arguments::Repeat(mut element, mut count))) => {
                self.visit_expr_mut(&mut element);
                self.visit_expr_mut(&mut count);
                call.tokens = quote!(#element; #count);
            }
            (_, Some(macros::Arguments::Matches(mut value, mut pattern, mut guard))) => self.cut(|this| {
                this.visit_expr_mut(&mut value);
                this.scoped(|this| {
                    this.visit_pat_mut(&mut pattern);
                    guard.iter_mut().for_each(|guard| this.visit_expr_mut(guard));
                });
                let guard = guard.iter();
                call.tokens = quote!(#value, #pattern #(if #guard)*);
            }),
            (MacroKind::Literal, None) => {}
            (MacroKind::Formats, None) => self.cut(|this| call.tokens = this.rename_tokens(call.tokens.clone())),
            (_, None) => {
                self.uses.unknown_macro = true;
                call.tokens = self.rename_tokens(call.tokens.clone());
            }
        }
    }

    /// Renames the variables among the tokens of a macro whose syntax is unknown.
    fn rename_tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is = |position: Option<usize>, wanted: char| matches!(position.and_then(|position| tokens.get(position)), Some(TokenTree::Punct(punct)) if punct.as_char() == wanted);
        let mut renamed = TokenStream::new();
        for (i, token) in tokens.iter().enumerate() {
            renamed.extend(match token {
                TokenTree::Group(group) => {
                    let mut inner = Group::new(group.delimiter(), self.rename_tokens(group.stream()));
                    inner.set_span(group.span());
                    inner.into_token_stream()
                }
                TokenTree::Ident(name) => {
                    self.uses.escapes |= name == "return" && self.closure_depth == 0;
                    let is_member = is(i.checked_sub(1), '.') && !is(i.checked_sub(2), '.');
                    let is_path = (is(i.checked_sub(1), ':') && is(i.checked_sub(2), ':')) || is(Some(i + 1), ':');
                    let is_macro = is(Some(i + 1), '!') && !is(Some(i + 2), '=');
                    let code = (!is_member && !is_path && !is_macro).then(|| self.rename(name, true)).flatten();
                    code.unwrap_or_else(|| name.to_token_stream())
                }
                TokenTree::Literal(literal) => self.rename_captures(literal).into_token_stream(),
                other => other.to_token_stream(),
            });
        }
        renamed
    }

    /// Makes a format string in an unknown macro capture the renamed variables.
    fn rename_captures(&mut self, literal: &proc_macro2::Literal) -> proc_macro2::Literal {
        let Lit::Str(text) = Lit::new(literal.clone()) else { return literal.clone() };
        let mut renamed = text.value();
        for name in macros::captured_names(&text) {
            if let Some(Binding::Var(var)) = self.binding(&name) {
                let new = self.lowerer.name(var);
                for end in ['}', ':'] {
                    renamed = renamed.replace(&format!("{{{name}{end}"), &format!("{{{new}{end}"));
                }
            }
        }
        let mut literal = proc_macro2::Literal::string(&renamed);
        literal.set_span(at(text.span()));
        literal
    }

    fn visit_format_arguments(&mut self, mut arguments: Punctuated<Expr, Token![,]>, position: usize) -> TokenStream {
        let mut named = Vec::new();
        for (i, argument) in arguments.iter_mut().enumerate() {
            match argument {
                Expr::Assign(assign) if i > position => {
                    named.extend(as_ident(&assign.left).cloned());
                    self.visit_expr_mut(&mut assign.right);
                }
                other => self.visit_expr_mut(other),
            }
        }
        let mut captures = Vec::new();
        if let Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) = arguments.iter().nth(position).map(bare) {
            for name in macros::captured_names(text).iter().filter(|name| !named.contains(name)) {
                captures.extend(self.rename(name, false).map(|code| quote!(#name = #code)));
            }
        }
        let arguments = arguments.iter().map(ToTokens::to_token_stream).chain(captures);
        quote!(#(#arguments),*)
    }
}
