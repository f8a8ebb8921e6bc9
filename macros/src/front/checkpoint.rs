//! The attribute `#[checkpoint]`. rustc does not know it, so it must not reach the output.

use crate::lower::{budget, loop_attributes};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr};

/// Names each budget in dead code, so that a variable that only a budget uses counts as used.
pub struct UseBudgets;

impl VisitMut for UseBudgets {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let marked = loop_attributes(expr).iter().find(|attribute| attribute.path().is_ident("checkpoint"));
        if let Some(Ok(Some(budget))) = marked.map(budget)
            && !matches!(budget, Expr::Lit(_))
        {
            *expr = syn::parse_quote!({
                if false {
                    let _: ::core::primitive::usize = #budget;
                }
                #expr
            });
        }
    }
}

fn is_checkpoint(token: Option<&TokenTree>) -> bool {
    let Some(TokenTree::Group(group)) = token else { return false };
    group.delimiter() == Delimiter::Bracket
        && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(name)) if name == "checkpoint")
}

/// `tokens` without the attribute. The first that is not on a loop leaves an error.
pub fn removed(tokens: TokenStream, misplaced: &mut Option<Error>) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut kept, mut position) = (Vec::new(), 0);
    while let Some(token) = tokens.get(position) {
        position += 1;
        match token {
            TokenTree::Punct(hash) if hash.as_char() == '#' && is_checkpoint(tokens.get(position)) => {
                if !starts_loop(&tokens[position + 1..]) {
                    let message = "`#[checkpoint]` goes on a `for`, `while` or `loop`; move it to the loop";
                    misplaced.get_or_insert(Error::new(tokens[position].span(), message));
                }
                position += 1;
            }
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), removed(group.stream(), misplaced));
                inner.set_span(group.span());
                kept.push(inner.into());
            }
            other => kept.push(other.clone()),
        }
    }
    kept.into_iter().collect()
}

fn starts_loop(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Punct(hash), _, rest @ ..] if hash.as_char() == '#' => starts_loop(rest),
        [TokenTree::Punct(label), _, _, rest @ ..] if label.as_char() == '\'' => starts_loop(rest),
        [TokenTree::Ident(word), ..] => word == "for" || word == "while" || word == "loop",
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    #[test]
    fn a_loop_that_cannot_run_again_is_refused() {
        let cases = [
            (quote!(#[checkpoint] let z = y;), "goes on a `for`"),
            (
                quote!(
                    #[checkpoint(every = 3)]
                    for _ in 0..9 {
                        y *= x;
                    }
                ),
                "snapshots = 100",
            ),
            (
                quote!(
                    #[checkpoint]
                    for _ in 0..9 {
                        y = g(y);
                    }
                ),
                "cannot keep a closure",
            ),
            (
                quote!(
                    #[checkpoint]
                    for step in steps() {
                        y *= step;
                    }
                ),
                "cannot be restarted",
            ),
        ];
        for (body, message) in cases {
            let function = quote!(fn f(x: f64, g: impl Fn(f64) -> f64) -> f64 { let mut y = x; #body y });
            let output = crate::front::autodiff(quote!(), function).to_string();
            assert!(output.contains(message) && !output.contains("# [checkpoint"), "{body}");
        }
    }
}
