//! `#[cfg]` inside a body, which rustc has not evaluated by the time that an attribute runs.
//!
//! The item is emitted twice, with the first condition taken as true and as false. Rustc drops one of the two, and
//! expands the other again.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Item};

/// The two items, each under `attribute`, if the item has a condition on a part of a function.
pub fn split(item: &Item, attribute: &TokenStream) -> Option<TokenStream> {
    let (mut without, mut strip) = (item.clone(), Strip(None));
    if !item.to_token_stream().to_string().contains("cfg") {
        return None;
    }
    strip.visit_item_mut(&mut without);
    let condition = strip.0?;
    let with = unconditional(item.to_token_stream(), &quote!(cfg(#condition)).to_string());
    Some(quote!(#[cfg(#condition)] #attribute #with #[cfg(not(#condition))] #attribute #without))
}

/// Removes whatever is under the first condition that it meets.
struct Strip(Option<TokenStream>);

impl Strip {
    fn keeps(&mut self, node: &impl ToTokens) -> bool {
        let leading = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse::<TokenStream>()?).0);
        let attributes = leading.parse2(node.to_token_stream()).unwrap_or_default();
        let lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
        !lists
            .filter(|list| list.path.is_ident("cfg"))
            .any(|list| self.0.get_or_insert_with(|| list.tokens.clone()).to_string() == list.tokens.to_string())
    }

    fn list<T: ToTokens, P>(&mut self, list: &mut Punctuated<T, P>) {
        *list = std::mem::take(list).into_pairs().filter(|pair| self.keeps(pair.value())).collect();
    }
}

impl VisitMut for Strip {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(|statement| self.keeps(statement));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.list(&mut signature.inputs);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        self.list(&mut pattern.fields);
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Match(branch) => branch.arms.retain(|arm| self.keeps(arm)),
            Expr::Struct(value) => self.list(&mut value.fields),
            Expr::Closure(closure) => self.list(&mut closure.inputs),
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Call(syn::ExprCall { args: elems, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args: elems, .. }) => self.list(elems),
            Expr::Macro(call) if crate::names::is_std_macro(&call.mac, "vec") => {
                if let Ok(mut elements) = call.mac.parse_body_with(Punctuated::<Expr, syn::Token![,]>::parse_terminated)
                {
                    self.list(&mut elements);
                    elements.iter_mut().for_each(|element| self.visit_expr_mut(element));
                    call.mac.tokens = elements.into_token_stream();
                }
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// The tokens without the attributes whose text is `attribute`.
fn unconditional(tokens: TokenStream, attribute: &str) -> TokenStream {
    let bare = |text: &str| text.replace(char::is_whitespace, "");
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let follows_hash = matches!(kept.last(), Some(TokenTree::Punct(hash)) if hash.as_char() == '#');
        match token {
            TokenTree::Group(group) if follows_hash && bare(&group.stream().to_string()) == bare(attribute) => {
                kept.pop();
            }
            TokenTree::Group(group) => {
                let mut new = Group::new(group.delimiter(), unconditional(group.stream(), attribute));
                new.set_span(group.span());
                kept.push(new.into());
            }
            other => kept.push(other),
        }
    }
    kept.into_iter().collect()
}
