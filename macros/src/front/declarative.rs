//! How the definition of an annotated `macro_rules!` gets to an item that calls it with active values.
//!
//! The macro gains a first rule, which puts `#[autodiff]` back on the item that it is given, with the definition as an
//! option. That is text, since a transcriber could not hold repetitions of its own.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;

pub fn publish(mut definition: syn::ItemMacro) -> TokenStream {
    let (rules, text) = (&definition.mac.tokens, definition.mac.tokens.to_string());
    definition.mac.tokens = quote! {
        ($message:tt $again:tt @__cotangent $name:tt [$($attribute:tt)*] ($($options:tt)*) $($item:tt)*) => {
            #[$($attribute)*(__macro($name $crate #text), $($options)*)] $($item)*
        };
        #rules
    };
    quote!(#[allow(unused_macro_rules)] #definition)
}

/// A call of that rule. A macro that lacks it makes rustc quote the `message`, as the token that no rule expects.
pub fn request(
    path: &syn::Path,
    message: &str,
    (attribute, options): (TokenStream, TokenStream),
    item: &TokenStream,
) -> TokenStream {
    let (message, name) =
        (syn::LitStr::new(message, path.span()).into_token_stream(), path.segments.last().map(|last| &last.ident));
    quote!(#path! { #message #message @__cotangent #name [#attribute] (#options) #item })
}
