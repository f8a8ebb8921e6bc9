//! The one sink for an item's mistakes, so that a build reports all of them.

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors {
    mistakes: Vec<syn::Error>,
    /// The macros whose definitions would mend some of them, each with its message.
    pub unseen: Vec<(syn::Path, String)>,
}

impl Errors {
    /// Reports a mistake on the user's tokens. The message names the cause, and then the fix.
    pub fn at(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn push(&mut self, error: syn::Error) {
        self.mistakes.push(error);
    }

    pub fn count(&self) -> usize {
        self.mistakes.len()
    }

    pub fn into_tokens(self) -> TokenStream {
        self.mistakes.iter().map(syn::Error::to_compile_error).collect()
    }
}

/// Runs an expansion. A bug in it is reported as an error that says so, in place of a panic.
pub fn guarded<Output: From<TokenStream>>(expand: impl FnOnce() -> TokenStream) -> Output {
    let expansion = std::panic::catch_unwind(std::panic::AssertUnwindSafe(expand)).unwrap_or_else(|_| {
        let message = "cotangent failed on this item, which is a bug in cotangent; please report it with the item";
        syn::Error::new(proc_macro2::Span::call_site(), message).to_compile_error()
    });
    expansion.into()
}
