//! An `Index` or `IndexMut` whose body is `&self.field[position]`, where that is linear in the integers of the index.

use crate::names;
use crate::signature::Options;
use crate::syntax::bare;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, FnArg, Ident, ImplItemFn, ItemImpl, Pat, Stmt, Type};

/// The term that has no component, and the factor of each. A term that is missing is zero.
type Form = Vec<Option<TokenStream>>;

fn is_usize(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if path.path.is_ident("usize"))
}

fn is_self(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Path(path) if path.path.is_ident("self"))
}

fn name(pattern: &Pat) -> Option<&Ident> {
    let Pat::Ident(syn::PatIdent { ident, by_ref: None, mutability: None, subpat: None, .. }) = pattern else {
        return None;
    };
    Some(ident)
}

/// How the body names each of the `arity` components that a pattern takes.
fn components(pattern: &Pat, arity: usize) -> Option<Vec<Vec<String>>> {
    let (Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. })) = pattern else {
        let whole = name(pattern)?;
        let spellings = |at: syn::Index| vec![quote!(#whole.#at).to_string(), quote!(#whole[#at]).to_string()];
        return Some((0..arity).map(syn::Index::from).map(spellings).collect());
    };
    elems.iter().map(|part| Some(vec![name(part)?.to_string()])).collect()
}

/// Whether an expression is a literal, a constant or a part of `self`.
fn is_fixed(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Path(path) => path.path.segments.last().is_some_and(|last| names::is_capitalised(&last.ident)),
        Expr::Field(field) => is_self(&field.base) || is_fixed(&field.base),
        _ => false,
    }
}

fn linear(expr: &Expr, components: &[Vec<String>], krate: &syn::Path) -> Option<Form> {
    let (expr, mut form) = (bare(expr), vec![None; components.len() + 1]);
    if let Some(position) = components.iter().position(|names| names.contains(&expr.to_token_stream().to_string())) {
        form[position + 1] = Some(quote!(1_usize));
        return Some(form);
    }
    let Expr::Binary(binary) = expr else {
        form[0] = Some(is_fixed(expr).then(|| quote!(#krate::runtime::body::integer(&#expr)))?);
        return Some(form);
    };
    let (mut left, mut right) = (linear(&binary.left, components, krate)?, linear(&binary.right, components, krate)?);
    let zero = || quote!(0_usize);
    let method = match binary.op {
        BinOp::Add(_) => quote!(wrapping_add),
        BinOp::Sub(_) => quote!(wrapping_sub),
        BinOp::Mul(_) => {
            if right[1..].iter().any(Option::is_some) {
                std::mem::swap(&mut left, &mut right);
            }
            let factor = right[0].clone().filter(|_| right[1..].iter().all(Option::is_none))?;
            return Some(left.into_iter().map(|term| term.map(|term| quote!(#term.wrapping_mul(#factor)))).collect());
        }
        _ => return None,
    };
    let join = |(a, b): (Option<TokenStream>, Option<TokenStream>)| {
        (a.is_some() || b.is_some())
            .then(|| (a.unwrap_or_else(zero), b.unwrap_or_else(zero)))
            .map(|(a, b)| quote!(#a.#method(#b)))
    };
    Some(left.into_iter().zip(right).map(join).collect())
}

/// The `impl` that publishes the strides, if the method has any.
pub fn publish(block: &ItemImpl, method: &ImplItemFn, options: &Options) -> Option<TokenStream> {
    let tag =
        &block.trait_.as_ref()?.1.segments.last().filter(|last| last.ident.to_string().starts_with("Index"))?.ident;
    let FnArg::Typed(index) = method.sig.inputs.iter().nth(1)? else { return None };
    let arity = match &*index.ty {
        Type::Tuple(tuple) if tuple.elems.iter().all(is_usize) => tuple.elems.len(),
        Type::Array(array) if is_usize(&array.elem) => array.len.to_token_stream().to_string().parse().ok()?,
        _ => return None,
    };
    let (Stmt::Expr(Expr::Reference(element), None), earlier) = method.block.stmts.split_last()? else { return None };
    let mut pattern = &*index.pat;
    for statement in earlier {
        match statement {
            Stmt::Macro(call)
                if names::is_std_macro(&call.mac, "assert") || names::is_std_macro(&call.mac, "debug_assert") => {}
            Stmt::Local(syn::Local { pat, init: Some(init), .. })
                if name(pattern).is_some_and(|whole| *whole == init.expr.to_token_stream().to_string()) =>
            {
                pattern = pat;
            }
            _ => return None,
        }
    }
    let Expr::Index(access) = bare(&element.expr) else { return None };
    let Expr::Field(field) = bare(&access.expr) else { return None };
    // A reference to an element may be coerced to one to a slice, which has another shadow.
    let output = block.items.iter().map(ToTokens::to_token_stream).chain([method.sig.output.to_token_stream()]);
    let is_unsized = output.map(|it| it.to_string()).any(|it| it.contains("Output = [") || it.contains("mut ["));
    (is_self(&field.base) && !is_unsized).then_some(())?;
    let (krate, owner, ty, quiet) = (&options.krate, &block.self_ty, &index.ty, names::quiet());
    let mut terms =
        linear(&access.index, &components(pattern, arity)?, krate)?.into_iter().map(|it| it.unwrap_or(quote!(0)));
    let (start, (generics, _, clause)) = (terms.next(), block.generics.split_for_impl());
    let hash = names::hash(field.member.to_token_stream().to_string().trim_start_matches("r#"));
    let this = method.sig.receiver()?.self_token;
    Some(quote! {
        #quiet
        #[doc(hidden)]
        impl #generics #krate::runtime::call::Strided<#ty, #krate::runtime::call::tag::#tag, #arity> for #owner #clause {
            type Field = #krate::runtime::call::Named<#hash>;

            #[inline]
            fn strides(&#this) -> (usize, [usize; #arity]) {
                (#start, [#(#terms),*])
            }
        }
    })
}
