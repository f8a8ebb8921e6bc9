//! The attribute: its options, the items that it goes on, and what it adds to each.

mod check;
pub mod checkpoint;
mod companion;
mod conditional;
pub mod differentiable;
mod entry;
mod explain;
mod methods;
mod nested;
mod operators;
pub mod primitives;
pub mod rule;
mod second;
mod std_traits;
#[cfg(test)]
mod tests;
mod variants;

use crate::signature::options::Options;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, Item, Result};

/// How deeply brackets may nest, and how many operators one expression may chain.
const MOST_NESTING: usize = 64;
const LONGEST_EXPRESSION: usize = 500;

pub fn autodiff(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = check_size(&item).map(|()| {
        // rustc reports what does not parse, and better than we could.
        let Ok(mut parsed) = syn::parse2(item.clone()) else { return item.clone() };
        KeepGroups.visit_item_mut(&mut parsed);
        if !crate::names::mentions(&item, "checkpoint") {
            return expand(Options::parse(options), parsed);
        }
        checkpoint::UseBudgets.visit_item_mut(&mut parsed);
        let expanded = expand(Options::parse(options), parsed);
        let mut misplaced = None;
        checkpoint::removed(item.clone(), &mut misplaced);
        let (expanded, error) = (checkpoint::removed(expanded, &mut None), misplaced.map(Error::into_compile_error));
        quote!(#expanded #error)
    });
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#item #error)
    })
}

/// Turns the invisible groups of `macro_rules!` into parentheses. Once they have been through a
/// procedural macro rustc ignores them, which would change the function's meaning.
struct KeepGroups;

impl VisitMut for KeepGroups {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && matches!(
                *group.expr,
                Expr::Binary(_)
                    | Expr::Cast(_)
                    | Expr::Unary(_)
                    | Expr::Reference(_)
                    | Expr::Range(_)
                    | Expr::Closure(_)
            )
        {
            let inner = &group.expr;
            *expr = syn::parse_quote!((#inner));
        }
    }
}

/// The item and its derivatives, or the item and what is wrong.
fn expand(options: Result<Options>, mut item: Item) -> TokenStream {
    let options = if matches!(item, Item::Fn(_)) { options } else { options.and_then(Options::without_companion) };
    let added = match &mut item {
        Item::Fn(function) => {
            // A function that is only differentiated is used all the same.
            function.attrs.push(syn::parse_quote!(#[allow(dead_code)]));
            Ok(companion::expand(options, function))
        }
        Item::Impl(block) => methods::expand_impl(options, block),
        Item::Trait(definition) => methods::expand_trait(options, definition),
        Item::Mod(module) => options.and_then(|options| expand_module(&options, module)).map(|()| TokenStream::new()),
        other => Err(Error::new_spanned(
            other,
            "#[autodiff] goes on a function, an `impl` block, a trait or an inline module; for a type, write #[derive(Differentiable)]",
        )),
    };
    let added = added.unwrap_or_else(Error::into_compile_error);
    quote!(#item #added)
}

fn expand_module(options: &Options, module: &mut syn::ItemMod) -> Result<()> {
    let Some((_, items)) = &mut module.content else {
        return Err(Error::new_spanned(
            &module.ident,
            "#[autodiff] cannot see a module in another file; put it on that file's items",
        ));
    };
    for item in items {
        let attributes = match item {
            Item::Fn(inner) => &mut inner.attrs,
            Item::Impl(inner) => &mut inner.attrs,
            Item::Trait(inner) => &mut inner.attrs,
            Item::Mod(inner) if inner.content.is_some() => &mut inner.attrs,
            _ => continue,
        };
        if attributes.iter().any(|attribute| attribute.path().is_ident("test") || rule::mode_of(attribute).is_some()) {
            continue;
        }
        let (own, conditions) = (options.refined(attributes), variants::conditions(attributes));
        // A disabled item takes its companions with it only if rustc expands it separately.
        *item = Item::Verbatim(if conditions.is_empty() {
            expand(own, item.clone())
        } else {
            let expanded = expand(own, item.clone());
            let items = syn::parse2::<syn::File>(expanded.clone()).map(|file| file.items);
            items.map_or(expanded, |items| items.iter().map(|item| quote!(#conditions #item)).collect())
        });
    }
    Ok(())
}

/// Refuses input that is deep enough to overflow the stack of a recursive pass.
fn check_size(item: &TokenStream) -> Result<()> {
    let mut pending = vec![(item.clone(), 0)];
    while let Some((tokens, depth)) = pending.pop() {
        let mut run = 0;
        for token in tokens {
            match &token {
                TokenTree::Group(_) if depth == MOST_NESTING => {
                    return Err(Error::new(
                        token.span(),
                        format!(
                            "#[autodiff] supports {MOST_NESTING} levels of nesting; move the inner code to a function"
                        ),
                    ));
                }
                TokenTree::Group(group) => pending.push((group.stream(), depth + 1)),
                TokenTree::Punct(punct) if matches!(punct.as_char(), ';' | ',' | '#') => run = 0,
                TokenTree::Punct(_) if run == LONGEST_EXPRESSION => {
                    return Err(Error::new(
                        token.span(),
                        "this expression is too long for #[autodiff]; split it with `let`",
                    ));
                }
                TokenTree::Punct(_) => run += 1,
                _ => {}
            }
        }
    }
    Ok(())
}
