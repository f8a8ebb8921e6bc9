//! Writes the sum of one of rayon's iterators as the sequential sum of a block of its items.
//!
//! ```text
//! x.par_iter().map(f).sum()
//! __parallel(count(x.par_iter()), x[__index..__end].iter().map(f).sum())
//! ```

use super::forms::{self, bare};
use crate::names;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

struct Draft<'a> {
    /// Evaluates once what each block would evaluate again.
    before: TokenStream,
    /// The parallel sources. The runtime takes only rayon's own, which is the proof of what their names mean.
    sources: Vec<TokenStream>,
    name: &'a mut dyn FnMut() -> Ident,
}

impl Draft<'_> {
    fn once(&mut self, value: TokenStream) -> Ident {
        let name = (self.name)();
        self.before.extend(quote!(let #name = #value;));
        name
    }

    fn slice(&mut self, base: &Expr) -> TokenStream {
        let base = if forms::has_calls(base) {
            quote::ToTokens::into_token_stream(self.once(quote!(&#base)))
        } else {
            quote!(#base)
        };
        quote!((#base))
    }

    fn range(&mut self, range: &syn::ExprRange) -> Option<TokenStream> {
        let ([index, end], limits) = (["index", "end"].map(names::local), range.limits);
        let [first, last] = [range.start.as_ref()?, range.end.as_ref()?].map(|bound| match bare(bound) {
            Expr::Lit(literal) => quote!(#literal),
            other => quote::ToTokens::into_token_stream(self.once(quote!(#other))),
        });
        self.sources.push(quote!((#first #limits #last)));
        Some(quote!((#first #limits #last).skip(#index).take(#end - #index)))
    }

    /// The sequential chain. A source that is only `IntoParallelIterator` is allowed as the `argument` of `zip`.
    fn block(&mut self, chain: &Expr, is_argument: bool) -> Option<TokenStream> {
        let [index, end] = ["index", "end"].map(names::local);
        let call = match bare(chain) {
            Expr::MethodCall(call) => call,
            Expr::Range(range) if is_argument => return self.range(range),
            other => {
                let slice = self.slice(is_argument.then_some(other)?);
                self.sources.push(slice.clone());
                return Some(quote!(#slice[#index..#end].iter()));
            }
        };
        let (method, receiver, span) = (&call.method, &*call.receiver, names::reported_at(call.method.span()));
        Some(match (method.to_string().as_str(), call.args.first()) {
            ("into_par_iter", None) if matches!(bare(receiver), Expr::Range(_)) => self.block(receiver, true)?,
            ("par_iter", None) => {
                let slice = self.slice(receiver);
                self.sources.push(quote!(#slice.#method()));
                quote_spanned!(span=> #slice[#index..#end].iter())
            }
            (name @ ("par_chunks" | "par_chunks_exact" | "par_windows"), Some(width)) => {
                let (slice, width) = (self.slice(receiver), self.once(quote!(#width)));
                self.sources.push(quote!(#slice.#method(#width)));
                match name {
                    "par_windows" => quote_spanned!(span=> #slice[#index..#end + #width - 1].windows(#width)),
                    "par_chunks" => quote_spanned!(span=> #slice[#index * #width..].chunks(#width).take(#end - #index)),
                    _ => quote_spanned!(span=> #slice[#index * #width..#end * #width].chunks_exact(#width)),
                }
            }
            ("with_min_len" | "with_max_len", Some(len)) => {
                let chain = self.block(receiver, false)?;
                self.once(quote!(#len));
                chain
            }
            ("enumerate", None) => {
                let chain = self.block(receiver, false)?;
                quote_spanned!(span=> (#index + 0..).zip(#chain))
            }
            ("zip", Some(other)) => {
                let (chain, other) = (self.block(receiver, false)?, self.block(other, true)?);
                quote!(#chain.#method(#other))
            }
            ("map" | "filter" | "copied" | "cloned", function) => {
                let chain = self.block(receiver, false)?;
                quote!(#chain.#method(#function))
            }
            _ => return None,
        })
    }
}

/// `ty` is that of the sum, if it is written.
pub fn rewrite(
    sum: &syn::ExprMethodCall,
    ty: Option<&syn::Type>,
    name: &mut dyn FnMut() -> Ident,
) -> Option<TokenStream> {
    (cfg!(feature = "rayon") && sum.method == "sum" && sum.args.is_empty()).then_some(())?;
    let (total, item, mut draft) = (name(), name(), Draft { before: TokenStream::new(), sources: Vec::new(), name });
    let (block, span) = (draft.block(&sum.receiver, false)?, names::reported_at(sum.span()));
    let (Draft { before, sources, .. }, call) = (draft, Ident::new("__parallel", span));
    let start = ty.map_or(quote!(= -0.0), |ty| quote!(: #ty = __rt::body::empty_sum()));
    let count =
        quote_spanned!(span=> __rt::constant(__rules::parallel::least([#(__rules::parallel::count(#sources)),*])));
    Some(quote!({ #before #call(#count, { let mut #total #start; for #item in #block { #total += #item; } #total }) }))
}
