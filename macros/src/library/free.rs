//! The free functions and the macros of other crates, which have no method lookup to find their rules.

use crate::names;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Token};

/// The callee of the item `function`, which is called as `name`: a library's if it is that one, and else `own`.
pub fn callee(name: &str, function: &TokenStream, own: TokenStream) -> TokenStream {
    let (library, instance) = match name {
        "distance" | "distance_squared" | "center" if cfg!(feature = "nalgebra") => (quote!(nalgebra), quote!(f64, 1)),
        "arr1" | "aview1" if cfg!(feature = "ndarray") => (quote!(ndarray), quote!(f64)),
        "arr2" if cfg!(feature = "ndarray") => (quote!(ndarray), quote!(f64, 1)),
        "concatenate" | "stack" if cfg!(feature = "ndarray") => (quote!(ndarray), quote!(f64, __library::plain::Ix1)),
        _ => return own,
    };
    let name = quote::format_ident!("{name}");
    quote!(if true { ::core::default::Default::default() } else {
        use __rules::foreign::{identify::{Namesake as _, pair as __pair}, #library::functions as __library};
        __rt::witness::unreached();
        __pair(&#function, __library::plain::#name)
            .choose(__library::plain::#name::<#instance>, __library::#name::__callee(), #own)
    })
}

/// Rewrites `concatenate![Axis(i), a, b]` or `stack!` as `syntax::literals` does its macros, with views for elements.
pub fn joined(call: &syn::Macro) -> Option<TokenStream> {
    let name = &call.path.segments.last()?.ident;
    (cfg!(feature = "ndarray") && (name == "concatenate" || name == "stack")).then_some(())?;
    let mut parts = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?.into_iter();
    // The calls that this makes have a variable here, and so stay as they are.
    let Some(Expr::Call(axis)) = parts.next() else { return None };
    let Expr::Path(function) = &*axis.func else { return None };
    function.path.segments.last().filter(|last| last.ident == "Axis")?;
    let (path, span, indices) = (&call.path, names::reported_at(call.span()), 0..parts.len());
    let [along, views, tags, literal] = ["__axis", "__views", "__tags", "__literal"].map(|name| Ident::new(name, span));
    let run = |list: &Ident| {
        let indices = indices.clone();
        quote_spanned!(span=> #path![#along, #(#list[#indices]),*])
    };
    let (value, proof, library) = (run(&views), run(&tags), quote!(__rules::foreign::ndarray::functions));
    Some(quote_spanned!(span=> {
        let #along = #axis;
        match [#(#library::View::from(&#parts)),*] {
            #views => {
                let #tags = __rt::constant(#library::tagged(&#views));
                #literal(__rt::constant(#value), #views, #proof)
            }
        }
    }))
}
