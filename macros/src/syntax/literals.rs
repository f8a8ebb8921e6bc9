//! Macros that list the elements of an array.
//!
//! ```text
//! matrix![a, b; c, d]
//! { let e = [a, b, c, d]; __literal(constant(matrix![e[0], e[1]; e[2], e[3]]), e, matrix![(0,), (1,); (2,), (3,)]) }
//! ```
//!
//! The name is only a guess. The second call is the proof: no arithmetic compiles on its tags, and they show where
//! each element goes.

use crate::syntax::forms;
use crate::{intrinsics, names};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, Token};

pub fn rewrite(call: &syn::Macro) -> Option<TokenStream> {
    intrinsics::lists_elements(&forms::last_name(&call.path).to_string()).then_some(())?;
    let (path, span) = (&call.path, names::reported_at(call.span()));
    let [list, literal] = ["__elements", "__literal"].map(|name| Ident::new(name, span));
    let mut elements = Vec::new();
    let values = replace(call, &mut elements, &|index| quote_spanned!(span=> #list[#index]))?;
    // The two calls that a rewrite makes stay as they are.
    let is_ours = |element: &Expr| match element {
        Expr::Index(index) => forms::as_path(&index.expr).is_some_and(|path| path.path.is_ident(&list)),
        other => matches!(other, Expr::Tuple(_)),
    };
    if elements.iter().all(is_ours) {
        return None;
    }
    let tags = replace(call, &mut Vec::new(), &|index| quote_spanned!(span=> (#index,)))?;
    Some(quote_spanned!(span=> {
        let #list = [#(#elements),*];
        #literal(__rt::constant(#path![#values]), #list, #path![#tags])
    }))
}

type Substitute<'a> = &'a dyn Fn(usize) -> TokenStream;

/// The macro's tokens, with a substitute for each element. The elements are added to `found`.
fn replace(call: &syn::Macro, found: &mut Vec<Expr>, substitute: Substitute) -> Option<TokenStream> {
    let rows = |input: ParseStream| {
        let mut tokens = TokenStream::new();
        while !input.is_empty() {
            tokens.extend(nested(input.parse()?, found, substitute));
            if input.parse::<Option<Token![;]>>()?.is_some() {
                tokens.extend(quote!(;));
            } else if !input.is_empty() {
                input.parse::<Token![,]>()?;
                tokens.extend(quote!(,));
            }
        }
        Ok(tokens)
    };
    rows.parse2(call.tokens.clone()).ok()
}

fn nested(element: Expr, found: &mut Vec<Expr>, substitute: Substitute) -> TokenStream {
    if let Expr::Array(row) = element {
        let row = row.elems.into_iter().map(|element| nested(element, found, substitute));
        return quote!([#(#row),*]);
    }
    found.push(element);
    substitute(found.len() - 1)
}
