//! Declares several variables of a long block in one `let`. Each `let` opens a scope of debug information
//! inside the last, and LLVM overflows its stack on some thousands of them.

use super::sink::visit_names;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use std::collections::HashSet;

/// How many statements share a `let`. Their types are all pending at once, which rustc pays for.
const TOGETHER: usize = 24;

fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == word)
}

/// The binding, type and assignment of `let [mut] name [: type] = value;`.
fn parts(statement: &[TokenTree]) -> Option<(&[TokenTree], TokenStream, TokenStream)> {
    let rest = statement.split_first().filter(|(first, _)| is_word(Some(first), "let"))?.1;
    let (binding, rest) = rest.split_at_checked(1 + usize::from(is_word(rest.first(), "mut")))?;
    let Some(TokenTree::Ident(name)) = binding.last() else { return None };
    match rest {
        [sign, value @ ..] if is_word(Some(sign), "=") => Some((binding, quote!(_), quote!(#name = #(#value)*))),
        [_, ty, sign, value @ ..] if is_word(rest.first(), ":") && is_word(Some(sign), "=") => {
            Some((binding, quote!(#ty), quote!(#name = #(#value)*)))
        }
        _ => None,
    }
}

/// `code` with fewer scopes. `is_plain` tells the variables that borrow nothing and can be dropped in any order.
pub(super) fn merged(code: TokenStream, is_plain: &dyn Fn(&str) -> bool) -> TokenStream {
    let mut statements: Vec<Vec<TokenTree>> = Vec::new();
    for token in code {
        let starts = match statements.last().and_then(|last| last.last()) {
            Some(TokenTree::Group(group)) => group.delimiter() == Delimiter::Brace && is_word(Some(&token), "let"),
            last => last.is_none() || is_word(last, ";"),
        };
        statements.extend(starts.then(Vec::new));
        let token = match token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), merged(group.stream(), is_plain));
                inner.set_span(group.span());
                inner.into()
            }
            other => other,
        };
        statements.last_mut().into_iter().for_each(|last| last.push(token.clone()));
    }
    if statements.len() < 4 * TOGETHER {
        return statements.into_iter().flatten().collect();
    }
    let mut code = TokenStream::new();
    for run in statements.chunks(TOGETHER) {
        let (mut named, mut bindings, mut types, mut body) = (HashSet::new(), Vec::new(), Vec::new(), Vec::new());
        for statement in run {
            let mut names = Vec::new();
            visit_names(statement.iter().cloned(), &mut |name| names.push(name));
            // Declared early, it would hide an older variable of its name.
            let can_move = |binding: &[TokenTree]| {
                let name = binding[binding.len() - 1].to_string();
                is_plain(&name) && !named.contains(&name) && names.iter().filter(|other| **other == name).count() == 1
            };
            match parts(statement).filter(|(binding, ..)| can_move(binding)) {
                Some((binding, ty, assignment)) => {
                    bindings.push(quote!(#(#binding)*));
                    types.push(ty);
                    body.push(assignment);
                }
                None => body.push(quote!(#(#statement)*)),
            }
            named.extend(names);
        }
        code.extend((!bindings.is_empty()).then(|| quote!(let (#(#bindings,)*): (#(#types,)*);)));
        code.extend(body);
    }
    code
}
