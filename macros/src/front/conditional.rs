//! `#[cfg]` inside a body. The macro cannot evaluate it, so it compiles the body once for each outcome.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Stmt, parse_quote};

/// Each condition doubles the work. Beyond this many, lowering refuses those that matter.
const MOST_CONDITIONS: usize = 5;

/// Removes what is disabled, and the `#[cfg]`s of what is not.
struct Configure<'a>(&'a mut dyn FnMut(&TokenStream) -> bool);

impl Configure<'_> {
    fn keeps(&mut self, attributes: &mut Vec<Attribute>) -> bool {
        let mut enabled = true;
        attributes.retain(|attribute| match &attribute.meta {
            syn::Meta::List(list) if list.path.is_ident("cfg") => {
                enabled &= self.0(&list.tokens);
                false
            }
            _ => true,
        });
        enabled
    }
}

/// The attributes that are written before an expression statement.
fn leading(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    Some(match expr {
        Expr::Assign(inner) => return leading(&mut inner.left),
        Expr::Binary(inner) => return leading(&mut inner.left),
        Expr::Array(syn::ExprArray { attrs, .. })
        | Expr::Block(syn::ExprBlock { attrs, .. })
        | Expr::Call(syn::ExprCall { attrs, .. })
        | Expr::Field(syn::ExprField { attrs, .. })
        | Expr::ForLoop(syn::ExprForLoop { attrs, .. })
        | Expr::If(syn::ExprIf { attrs, .. })
        | Expr::Index(syn::ExprIndex { attrs, .. })
        | Expr::Loop(syn::ExprLoop { attrs, .. })
        | Expr::Macro(syn::ExprMacro { attrs, .. })
        | Expr::Match(syn::ExprMatch { attrs, .. })
        | Expr::MethodCall(syn::ExprMethodCall { attrs, .. })
        | Expr::Paren(syn::ExprParen { attrs, .. })
        | Expr::Path(syn::ExprPath { attrs, .. })
        | Expr::Return(syn::ExprReturn { attrs, .. })
        | Expr::Struct(syn::ExprStruct { attrs, .. })
        | Expr::Tuple(syn::ExprTuple { attrs, .. })
        | Expr::Unary(syn::ExprUnary { attrs, .. })
        | Expr::Unsafe(syn::ExprUnsafe { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. }) => attrs,
        _ => return None,
    })
}

impl VisitMut for Configure<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        block.stmts.retain_mut(|stmt| match stmt {
            Stmt::Local(local) => self.keeps(&mut local.attrs),
            Stmt::Macro(call) => self.keeps(&mut call.attrs),
            Stmt::Expr(expr, _) => leading(expr).is_none_or(|attributes| self.keeps(attributes)),
            Stmt::Item(_) => true,
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        choice.arms.retain_mut(|arm| self.keeps(&mut arm.attrs));
        visit_mut::visit_expr_match_mut(self, choice);
    }

    fn visit_expr_struct_mut(&mut self, literal: &mut syn::ExprStruct) {
        let mut fields: Vec<_> = std::mem::take(&mut literal.fields).into_iter().collect();
        fields.retain_mut(|field| self.keeps(&mut field.attrs));
        literal.fields = Punctuated::from_iter(fields);
        visit_mut::visit_expr_struct_mut(self, literal);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// The bodies that `body` can come to, each with the `#[cfg]` under which it does.
pub fn configurations(body: &Block) -> Vec<(Option<Attribute>, Block)> {
    let mut conditions: Vec<TokenStream> = Vec::new();
    let position = |known: &[TokenStream], condition: &TokenStream| {
        known.iter().position(|known| known.to_string() == condition.to_string())
    };
    Configure(&mut |condition| {
        if position(&conditions, condition).is_none() {
            conditions.push(condition.clone());
        }
        true
    })
    .visit_block_mut(&mut body.clone());
    if conditions.is_empty() || conditions.len() > MOST_CONDITIONS {
        return vec![(None, body.clone())];
    }
    let outcomes = (0..1_usize << conditions.len()).map(|outcome| {
        let holds = |position: usize| outcome >> position & 1 == 1;
        let mut body = body.clone();
        Configure(&mut |condition| position(&conditions, condition).is_some_and(holds)).visit_block_mut(&mut body);
        let terms = conditions.iter().enumerate();
        let terms = terms.map(|(i, condition)| if holds(i) { condition.clone() } else { quote!(not(#condition)) });
        (Some(parse_quote!(#[cfg(all(#(#terms),*))])), body)
    });
    outcomes.collect()
}

/// `items`, each under the `#[cfg]`s in `conditions`.
pub fn only_if(conditions: &impl ToTokens, items: TokenStream) -> TokenStream {
    if conditions.to_token_stream().is_empty() {
        return items;
    }
    let parsed = syn::parse2::<syn::File>(items.clone()).map(|file| file.items);
    parsed.map_or(items, |items| items.iter().map(|item| quote!(#conditions #item)).collect())
}
