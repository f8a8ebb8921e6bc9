//! Moves declarations down to their first use. rustc revisits every type that it has yet to infer after
//! each statement, so declaring a long function's variables at its top would take quadratic time.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashMap;

/// With fewer declarations than this, the search costs more than it saves.
const FEWEST: usize = 48;

/// The statements of a block. One that ends in a brace stays with the next.
fn statements(code: TokenStream) -> Vec<Vec<TokenTree>> {
    let mut all = vec![Vec::new()];
    for token in code {
        let is_end = matches!(&token, TokenTree::Punct(end) if end.as_char() == ';');
        all.last_mut().into_iter().for_each(|last| last.push(token.clone()));
        all.extend(is_end.then(Vec::new));
    }
    all
}

pub(super) fn visit_names(tokens: impl IntoIterator<Item = TokenTree>, visit: &mut dyn FnMut(String)) {
    for token in tokens {
        match token {
            TokenTree::Ident(name) => visit(name.to_string()),
            TokenTree::Group(group) => visit_names(group.stream(), visit),
            _ => {}
        }
    }
}

/// `code`, with each of the `let`s in `declarations` before the first statement that names its variable.
/// They must not name each other. Those that nothing names come last.
pub(super) fn declared(declarations: TokenStream, code: TokenStream) -> TokenStream {
    let mut declarations = statements(declarations);
    if declarations.len() < FEWEST {
        return declarations.into_iter().flatten().chain(code).collect();
    }
    let name = |declaration: &[TokenTree]| {
        declaration.iter().map(ToString::to_string).find(|word| word != "let" && word != "mut")
    };
    let mut pending: HashMap<String, usize> = declarations
        .iter()
        .enumerate()
        .filter_map(|(position, declaration)| Some((name(declaration)?, position)))
        .collect();
    let (mut code, mut tokens) = (statements(code), Vec::new());
    let tail = code.pop().unwrap_or_default();
    for statement in code {
        if !pending.is_empty() {
            visit_names(statement.iter().cloned(), &mut |name| {
                pending.remove(&name).into_iter().for_each(|position| tokens.append(&mut declarations[position]));
            });
        }
        tokens.extend(statement);
    }
    tokens.into_iter().chain(declarations.into_iter().flatten()).chain(tail).collect()
}
