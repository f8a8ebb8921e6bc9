//! Snapshots of expansions, and input that must not make the macro panic.

use expect_test::expect_file;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// The variants of `function`, without the entry points that every companion shares.
fn variants(function: TokenStream) -> String {
    let file: syn::File = syn::parse2(super::autodiff(TokenStream::new(), function)).unwrap();
    let mut shown = vec![file.items[0].clone()];
    let syn::Item::Const(companion) = &file.items[2] else { panic!("{}", prettyplease::unparse(&file)) };
    let syn::Expr::Block(companion) = &*companion.expr else { panic!("the companion is a block") };
    for stmt in &companion.block.stmts {
        if let syn::Stmt::Item(syn::Item::Impl(block)) = stmt {
            let mut block = block.clone();
            block.items.retain(
                |item| matches!(item, syn::ImplItem::Fn(f) if f.sig.ident.to_string().ends_with(char::is_numeric)),
            );
            shown.extend((!block.items.is_empty()).then(|| block.into()));
        }
    }
    prettyplease::unparse(&syn::File { items: shown, ..file })
}

#[test]
fn straight_line_code() {
    let expansion = variants(quote! {
        fn wave(x: f64, y: f64) -> f64 {
            let product = x * y;
            product.sin() + x
        }
    });
    expect_file!["../../snapshots/wave.expanded.rs"].assert_eq(&expansion);
}

#[test]
fn a_loop_that_needs_a_tape() {
    let expansion = variants(quote! {
        fn product(x: &[f64]) -> f64 {
            let mut p = 1.0;
            for &v in x {
                p *= v;
            }
            p
        }
    });
    expect_file!["../../snapshots/product.expanded.rs"].assert_eq(&expansion);
}

#[test]
fn a_sum_that_needs_none() {
    let expansion = variants(quote! {
        fn squares(x: &[f64]) -> f64 {
            x.iter().map(|v| v * v).sum()
        }
    });
    expect_file!["../../snapshots/squares.expanded.rs"].assert_eq(&expansion);
}

/// Every way of deleting one token from `tokens`, at any depth.
fn mutilations(tokens: &TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    let with = |position: usize, new: Option<TokenTree>| {
        tokens[..position].iter().cloned().chain(new).chain(tokens[position + 1..].iter().cloned()).collect()
    };
    let mut all = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        all.push(with(position, None));
        if let TokenTree::Group(group) = token {
            let regroup = |inner| proc_macro2::Group::new(group.delimiter(), inner).into();
            all.extend(mutilations(&group.stream()).into_iter().map(|inner| with(position, Some(regroup(inner)))));
        }
    }
    all
}

#[test]
fn a_half_typed_function_is_emitted_again() {
    let function = quote! {
        fn f(x: &[f64], out: &mut Vec<f64>, g: impl Fn(f64) -> f64) -> Option<f64> {
            let (a, b) = x.split_at(1);
            let scale = |v: f64| v.powi(2).max(g(a[0]));
            'rows: for (i, w) in b.windows(2).enumerate().rev() {
                match w { [p, q] if p > q => out.push(scale(*p)), _ => break 'rows }
                std::mem::swap(&mut out[i], &mut helper(w[1]));
            }
            Some(x.iter().zip(out.iter()).fold(0.0, |s, (u, v)| s + u * v) / x.first()?)
        }
    };
    for broken in mutilations(&function) {
        let output = super::autodiff(TokenStream::new(), broken.clone()).to_string();
        assert!(output.contains("Option") || !broken.to_string().contains("Option"), "lost {broken}");
    }
}
