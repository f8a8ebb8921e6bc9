//! The equalities in a condition, and what the condition comes to at the points nearby, where they do not hold.

use crate::ir::Code;
use crate::names;
use crate::syntax::forms::{self, bare};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::visit::Visit;
use syn::{BinOp, Expr, Lit, Pat, Token, UnOp};

/// What `!`, `&&` and `||` join.
pub fn leaves(condition: &Expr) -> Vec<&Expr> {
    match bare(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
            [leaves(&both.left), leaves(&both.right)].concat()
        }
        Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => leaves(&not.expr),
        leaf => vec![leaf],
    }
}

/// A condition with what `replace` gives in place of each leaf.
pub fn with_leaves(condition: &Expr, replace: &mut dyn FnMut(&Expr) -> Code) -> Code {
    match bare(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
            let (left, op, right) = (with_leaves(&both.left, replace), both.op, with_leaves(&both.right, replace));
            quote!((#left #op #right))
        }
        Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
            let operand = with_leaves(&not.expr, replace);
            quote!(!#operand)
        }
        leaf => {
            let leaf = replace(leaf);
            quote!((#leaf))
        }
    }
}

/// A leaf that may find a float equal to something.
pub struct Equality<'a> {
    /// What it compares. A `matches!` has its tokens for that.
    pub operands: Vec<&'a Expr>,
    /// Its value where the float has moved a little.
    pub nearby: Code,
    /// Whether its form shows that it is about floats.
    pub has_floats: bool,
}

fn is_float(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(negative) => is_float(&negative.expr),
        other => matches!(other, Expr::Lit(syn::ExprLit { lit: Lit::Float(_), .. })),
    }
}

pub fn has_float(pattern: &Pat) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_pat(&mut self, pattern: &Pat) {
            match pattern {
                Pat::Lit(literal) => self.0 |= matches!(literal.lit, Lit::Float(_)),
                _ => syn::visit::visit_pat(self, pattern),
            }
        }
    }
    let mut search = Search(false);
    search.visit_pat(pattern);
    search.0
}

/// Whether an operand is plainly no finite float: another literal, a variant, or an infinity.
fn is_other(operand: &Expr) -> bool {
    let is_variant = |path: &syn::ExprPath| {
        let name = forms::last_name(&path.path);
        let text = name.to_string();
        names::is_capitalised(name) && text.contains(char::is_lowercase) || text.contains("INF")
    };
    match bare(operand) {
        Expr::Unary(negative) => is_other(&negative.expr),
        Expr::Lit(literal) => !matches!(literal.lit, Lit::Float(_)),
        Expr::Path(path) => is_variant(path),
        Expr::Call(call) => forms::as_path(&call.func).is_some_and(is_variant),
        _ => false,
    }
}

pub fn equality(leaf: &Expr) -> Option<Equality<'_>> {
    match leaf {
        Expr::Binary(test) if matches!(test.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
            let operands = vec![&*test.left, &*test.right];
            let is_of_nan = test.left.to_token_stream().to_string() == test.right.to_token_stream().to_string();
            let (nearby, has_floats) = (matches!(test.op, BinOp::Ne(_)), operands.iter().any(|it| is_float(it)));
            (!is_of_nan && !operands.iter().any(|it| is_other(it))).then(|| Equality {
                operands,
                nearby: quote!(#nearby),
                has_floats,
            })
        }
        Expr::MethodCall(call) if call.args.is_empty() && (call.method == "is_zero" || call.method == "is_one") => {
            Some(Equality { operands: vec![&call.receiver], nearby: quote!(false), has_floats: false })
        }
        Expr::Macro(call) if names::is_std_macro(&call.mac, "matches") => {
            let parts = |input: ParseStream| {
                let (value, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
                let pattern = Pat::parse_multi_with_leading_vert(input)?;
                let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
                input.parse::<Option<Token![,]>>().map(|_| (value, pattern, guard))
            };
            let (value, pattern, guard) = call.mac.parse_body_with(parts).ok()?;
            let nearby = if has_float(&pattern) {
                quote!(false)
            } else {
                let guard = guard.filter(compares_floats)?;
                let moved = |leaf: &Expr| equality(leaf).filter(|it| it.has_floats).map(|it| it.nearby);
                let guard = with_leaves(&guard, &mut |leaf| moved(leaf).unwrap_or_else(|| quote!(#leaf)));
                quote!(::core::matches!(#value, #pattern if #guard))
            };
            Some(Equality { operands: vec![leaf], nearby, has_floats: true })
        }
        _ => None,
    }
}

pub fn compares_floats(condition: &Expr) -> bool {
    leaves(condition).into_iter().filter_map(equality).any(|equality| equality.has_floats)
}
